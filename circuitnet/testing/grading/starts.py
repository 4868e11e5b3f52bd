"""Other ways for two circuits to start, where the first state is no part of the assignment.

A simulation starts every flip-flop without a first value at 0, and breaks a tie between gates by
their order. A right answer may differ in both: a one-hot state machine is in no state until it is
reset, and the two gates of a latch can be written either way round.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from circuitnet.analysis.equivalence.pairing import Pairing
from circuitnet.model.bits import from_bits
from circuitnet.model.circuit import FIRST_INPUT, UNKNOWN, Circuit
from circuitnet.model.controls import Element
from circuitnet.model.neuron import Neuron
from circuitnet.simulation.simulator import Simulator
from circuitnet.transforms.rebuilding import Rebuild

# What an input does cannot tell, since a 0 on its data also sends a sequence detector to its start.
_RESET = re.compile(r"reset|(?<!fi)(?<!bu)rst|clear|clr", re.IGNORECASE)


def reset_of(circuit: Circuit) -> tuple[str, int] | None:
    """The input that resets the circuit, and the level at which it does.

    It has a reset's name and, of those that do, gives the most stored bits a known value in one
    row, whatever they and the other inputs were.
    """
    ports = [name for name, width in circuit.inputs.items() if width == 1 and _RESET.search(name)]
    stored = circuit.state_nodes(Element.FLIP_FLOP, Element.OWN_CLOCK, Element.LATCH)
    if not ports or not len(stored):
        return None
    bits, initial = stored - circuit.first_state_bit, circuit.initial.copy()
    initial[bits] = UNKNOWN
    simulator = Simulator(replace(circuit, initial=initial), unknowns=True)

    def known_bits(reset: tuple[str, int]) -> int:
        simulator.reset()
        inputs = dict.fromkeys(circuit.inputs) | dict([reset])
        simulator.simulate(inputs)
        unknown = simulator.trace(inputs).unknown
        assert unknown is not None
        return int(np.count_nonzero(unknown[stored] == 0))

    best = max(((port, level) for port in ports for level in (1, 0)), key=known_bits)
    return best if known_bits(best) > known_bits((best[0], 1 - best[1])) else None


def after_reset(pairing: Pairing, port: str, level: int) -> tuple[Circuit, Circuit] | None:
    """Both circuits, starting as one row of the reference's reset leaves them.

    It is None if that changes neither, or if the reference was given another start on purpose.
    """
    reference, submitted = pairing.first, pairing.second
    bits = [0] * len(reference.input_nodes.nodes)
    bits[reference.input_nodes[port][0] - FIRST_INPUT] = level
    first, second = _after_row(reference, bits), _after_row(submitted, pairing.for_second(bits))
    is_given = (reference.initial != UNKNOWN) & (reference.all_controls.elements != Element.LOOP)
    if (first.initial != reference.initial)[is_given].any():
        return None
    pairs = (first, reference), (second, submitted)
    is_changed = any((new.initial != old.initial.clip(0)).any() for new, old in pairs)
    return (first, second) if is_changed else None


def _after_row(circuit: Circuit, bits: list[int]) -> Circuit:
    simulator = Simulator(replace(circuit, encodings={}))
    spans = circuit.input_nodes.spans
    simulator.simulate({name: from_bits(bits[span]) for name, span in spans.items()})
    state = simulator.state.bits().ravel()[: len(circuit.initial)]
    return replace(circuit, initial=state.astype(circuit.initial.dtype))


def with_other_ties(reference: Circuit, submitted: Circuit) -> Iterator[tuple[Circuit, Circuit]]:
    """Both circuits, with the loops of one and then of the other reversed."""
    if submitted.has_loops:
        yield reference, _Reversed(submitted).build()
    if reference.has_loops:
        yield _Reversed(reference).build(), submitted


class _Reversed(Rebuild):
    """The same circuit, with the gates of its loops in the opposite order."""

    def __init__(self, circuit: Circuit) -> None:
        super().__init__(circuit, flat=True)
        self._postponed: list[tuple[int, Neuron, list[int]]] = []  # a wire, and what will drive it

    def add_looped(self, node: int) -> int:
        [wire], sources = self.nets.wires(1), self.wires(self.circuit.reads(node))
        self._postponed.append((wire, self.circuit.neuron(node), sources))
        return wire

    def add_logic(self) -> None:
        super().add_logic()
        for wire, neuron, sources in reversed(self._postponed):
            self.nets.drive(wire, self.nets.neuron(neuron, sources))
