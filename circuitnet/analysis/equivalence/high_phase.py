"""Comparing what two circuits show while the clock is 1.

A cycle samples the outputs once, with the clock at 0. By then a flip-flop on the falling edge has
caught up with one on the rising edge, and a gated clock is always 0. To tell such circuits apart,
each output goes through a latch that is open while the clock is 1. The next cycle then samples what
the output was just before the clock fell.
"""

from __future__ import annotations

from circuitnet.model.circuit import Circuit
from circuitnet.model.controls import Element, StateBit
from circuitnet.model.gates import and_gate
from circuitnet.model.neuron import Neuron
from circuitnet.transforms.rebuilding import Rebuild

_SET_RESET = Neuron([1, -1, 1], bias=0)  # a latch, if its last input is its own output


def needs_high_phase(a: Circuit, b: Circuit) -> bool:
    """Whether either circuit uses the clock as a signal, and so may act when it falls."""
    return any(len(circuit.state_nodes(Element.CLOCK)) for circuit in (a, b))


class HighPhase(Rebuild):
    """A copy of a circuit, whose outputs are those of the cycle before, while its clock was 1."""

    def add_outputs(self) -> None:
        clock = self.nets.clock()
        for name, nodes in self.circuit.output_nodes.items():
            self.nets.output(name, [self._latch(net, clock) for net in self.net_of[nodes].tolist()])

    def _latch(self, data: int, clock: int) -> int:
        """Beside loops, a latch is a loop too, as `gate_loops` allows nothing else to store."""
        nets = self.nets
        if not self.circuit.has_loops:
            return nets.state_bit(StateBit(Element.LATCH, data, clock=clock))
        [held] = nets.wires()
        set_, reset = (nets.neuron(and_gate((False, low)), [clock, data]) for low in (False, True))
        nets.drive(held, latched := nets.neuron(_SET_RESET, [set_, reset, held]))
        return latched
