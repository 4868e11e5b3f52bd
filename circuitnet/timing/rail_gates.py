"""Gates and state bits for signals that have two rails, added an array at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from circuitnet.model.circuit import Circuit
from circuitnet.model.controls import Controls, Element
from circuitnet.model.indexing import Indices, positions, starts_of
from circuitnet.model.nets import Nets
from circuitnet.timing.gate_arrays import GateArrays


class Pair(NamedTuple):
    """The nets that say of some bits that they surely are 1, and that they may be."""

    low: Indices
    high: Indices

    def select(self, places: Indices | list[int]) -> Pair:
        return Pair(self.low[places], self.high[places])


def has_negative_weight(circuit: Circuit, neurons: NDArray[np.integer]) -> NDArray[np.bool_]:
    """For each input of these neurons, whether it crosses over from one rail to the other."""
    signs = [neuron.integer_weights < 0 for neuron in circuit.neurons]
    places = positions(starts_of(map(len, signs)), circuit.kinds[neurons])
    return np.concatenate([np.zeros(0, bool), *signs])[places]


class RailGates(GateArrays):
    """Every state bit is added as a plain flip-flop, and `controls` says what each should be.

    That stops `flatten` from finding the loops afresh, which would change how ties are broken.
    `followers` has groups of latches that must start at the value of their data, in order.
    """

    def __init__(self, nets: Nets) -> None:
        super().__init__(nets)
        self.nets = nets
        self.followers: list[Indices] = []
        self._controlled: list[tuple[Indices, Controls]] = []

    def blurred(self, values: Indices, unknown: Indices) -> Pair:
        """The rails of bits that have these values, except where they are unknown."""
        return Pair(self.unless(values, unknown), self.either(values, unknown))

    def unknown(self, bits: Pair) -> Indices:
        return self.unless(bits.high, bits.low)

    def rising(self, clocks: Pair) -> Pair:
        """Whether each clock is 1 in this round, and was 0 in the round before."""
        low, high = np.split(self.previous(np.concatenate(clocks)), 2)
        return Pair(self.unless(clocks.low, high), self.unless(clocks.high, low))

    def previous(self, bits: Indices) -> Indices:
        """What these were in the round before."""
        latches = self.flip_flops(np.zeros(len(bits), np.int8))
        self.store(latches, bits)
        self.clock_by(latches, Element.LATCH, 1)
        if len(latches):
            self.followers.append(latches)
        return latches

    def clock_by(self, bits: Indices, element: Element, clock: int) -> None:
        """Make these flip-flops another kind of state bit, with this clock or enable."""
        controls = Controls.plain(len(bits))
        controls.elements[:], controls.clocks[:] = element, clock
        self.control(bits, controls)

    def control(self, bits: Indices, controls: Controls) -> None:
        self._controlled.append((bits, controls))

    def controls(self) -> Controls:
        """The controls of all the state bits, over nets."""
        nets = np.array(self.nets.flip_flops)
        result = Controls.plain(len(nets))
        for bits, controls in self._controlled:
            places = nets.searchsorted(bits)
            for name, array in vars(result).items():
                array[places] = getattr(controls, name)
        return result
