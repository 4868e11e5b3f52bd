"""Comparing what two circuits show while the clock is 1.

A cycle samples the outputs once, with the clock at 0. By then a flip-flop on the falling edge has
caught up with one on the rising edge, and a gated clock is always 0. To tell such circuits apart,
each output goes through a latch that is open while the clock is 1. The next cycle then samples what
the output was just before the clock fell.
"""

from __future__ import annotations

from circuitnet.model.circuit import Circuit
from circuitnet.model.controls import Element, StateBit
from circuitnet.transforms.rebuilding import Rebuild


def needs_high_phase(a: Circuit, b: Circuit) -> bool:
    """Whether either circuit uses the clock as a signal, and so may act when it falls.

    Circuits with loops of gates are left out, since the methods for those allow no latches.
    """
    if a.has_loops or b.has_loops:
        return False
    return any(len(circuit.state_nodes(Element.CLOCK)) for circuit in (a, b))


class HighPhase(Rebuild):
    """A copy of a circuit, whose outputs are those of the cycle before, while its clock was 1."""

    def add_outputs(self) -> None:
        nets, clock = self.nets, self.nets.clock()
        for name, nodes in self.circuit.output_nodes.items():
            latches = (StateBit(Element.LATCH, n, clock=clock) for n in self.net_of[nodes].tolist())
            nets.output(name, list(map(nets.state_bit, latches)))
