"""Telling a flip-flop from a latch, or from one on the other edge.

A cycle holds the inputs for a whole pulse of the clock, so from cycle to cycle all three look
alike. They differ once the clock is an input, and the others may change while it is 1.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from circuitnet.model.circuit import Circuit
from circuitnet.model.controls import Element
from circuitnet.model.netlist import Netlist
from circuitnet.timing.clock_input import with_clock_input


def stores_only_as_clock_rises(circuit: Circuit) -> bool:
    """Whether it has no latch, no loop, and no clock but the implicit one."""
    controls = circuit.all_controls
    clocks = controls.clocks[controls.elements == Element.OWN_CLOCK].tolist()
    clocks += (p.clock for memory in circuit.memories for p in memory.writes if p.clock is not None)
    is_implicit = np.isin(clocks, circuit.state_nodes(Element.CLOCK))
    return bool(is_implicit.all()) and not circuit.latch_count and not circuit.has_loops


def in_steps(circuit: Circuit, port: str) -> Circuit:
    """The circuit with an input `port` for its clock, which changes after the step's other inputs.

    So no flip-flop of gates loses a race that a built-in one would win. The clock is delayed by a
    latch that is always open, since latches wait until gates and loops have settled.
    """
    net = Netlist(circuit.name)
    inputs = [net.input(name, width) for name, width in circuit.inputs.items()]
    outputs = net.add(with_clock_input(circuit, port), *inputs, net.latch(net.input(port), 1))
    for name, signal in zip(
        circuit.outputs, outputs if len(circuit.outputs) > 1 else [outputs], strict=True
    ):
        net.output(name, signal)
    ports = {*circuit.inputs, *circuit.outputs}
    numberings = {name: each for name, each in circuit.numberings.items() if name in ports}
    return replace(net.build(), numberings=numberings, encodings=circuit.encodings)
