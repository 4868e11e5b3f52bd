"""Adding up weighted bits with one neuron for each digit of the result.

The top digit of a sum is a threshold on it. Each lower digit is a threshold on what is left after
the higher digits are taken away (Kautz, 1961), so a *counter* of n bits has about log2(n) neurons.
A sum that is too large for the bounds takes several counters, from the low digits up. The digits
that a counter gives above those that it settles become terms of the next.

Where depth matters more, a counter has two layers instead, and a neuron for every other value.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from circuitnet.logic.aig import FALSE, TRUE
from circuitnet.logic.threshold import Term
from circuitnet.shrinking.gates import Bounds, Gate, gate_of
from circuitnet.shrinking.network import Network


def can_count(bounds: Bounds) -> bool:
    """Whether the bounds allow the smallest counter, a full adder."""
    return bounds.weight >= 2 and bounds.inputs >= 4


class Addition:
    """A sum in the making. `terms[k]` has the uncounted literals that are worth 2^k."""

    def __init__(self, network: Network, is_shallow: bool = False) -> None:
        self._network, self._is_shallow = network, is_shallow
        self.terms: defaultdict[int, list[int]] = defaultdict(list)
        self.digits: list[int] = []

    def add(self, place: int, literals: Iterable[int]) -> None:
        self.terms[place] += [literal for literal in literals if literal != FALSE]

    def settle(self, places: int) -> None:
        """Find so many digits. Every term that is worth less than 2^places must have been added."""
        while len(self.digits) < places:
            self._count(places)

    def _count(self, places: int) -> None:
        """Add one counter, which takes as many of the lowest terms as it can."""
        bounds, first = self._network.bounds, len(self.digits)
        taken: list[Term] = []
        total, place, settled = 0, first, 0
        while place < places:
            weight, waiting = 1 << place - first, self.terms[place]
            count = 0
            while count < len(waiting):
                more = total + weight
                if more > max(bounds.weight, 3) or len(taken) + more.bit_length() > bounds.inputs:
                    break
                taken.append((weight, waiting[count]))
                total, count = more, count + 1
            del waiting[:count]
            if waiting:
                break
            place, settled = place + 1, settled + 1
        digits = (_in_two_layers if self._is_shallow else _in_a_cascade)(
            self._network, taken, total
        )
        digits += [FALSE] * (settled - len(digits))
        self.digits += digits[:settled]
        for at in range(settled, len(digits)):
            self.add(first + at, [digits[at]])


def _in_a_cascade(network: Network, terms: list[Term], total: int) -> list[int]:
    """The digits of a sum that is at most `total`, each of which reads those above it."""
    digits: list[int] = []
    for place in reversed(range(total.bit_length())):
        digits.append(network.add(gate_of(terms, 1 - (1 << place), linear=not place)))
        terms = [*terms, (-1 << place, digits[-1])]
    return digits[::-1]


def _in_two_layers(network: Network, terms: list[Term], total: int) -> list[int]:
    """The same digits, as sums of gates that say whether each even number is reached."""
    reaches = {n: network.add(gate_of(terms, 1 - n)) for n in range(2, total + 1, 2)}
    sums = [[*terms, *((-2, literal) for literal in reaches.values())]]
    for place in range(1, total.bit_length()):
        steps = range(1 << place, total + 1, 1 << place)
        sums.append([(1 if n >> place & 1 else -1, reaches[n]) for n in steps])
    gates = [gate_of(each, 0, linear=True) for each in sums]
    if not all(map(network.bounds.allow, gates)):
        return _in_a_cascade(network, terms, total)
    return list(map(network.add, gates))


def by_counters(network: Network, gate: Gate) -> int:
    """The literal of a gate. If it breaks the bounds, counters add up some of its terms first."""
    if network.bounds.allow(gate) or network.bounds.allow(gate.inverted()):
        return network.add(gate)
    addition, offset = Addition(network), gate.least - 1  # it fires if terms + offset >= 0
    for weight, literal in gate.terms:
        for place in range(abs(weight).bit_length()):
            if abs(weight) >> place & 1:
                addition.add(place, [literal ^ (weight < 0)])
    while True:
        # The digits that are settled cannot change the sign of the rest.
        first = len(addition.digits)
        terms = [(1 << k - first, each) for k, some in addition.terms.items() for each in some]
        rest = gate_of(terms, (offset >> first) + 1)
        if network.bounds.allow(rest) or network.bounds.allow(rest.inverted()):
            return network.add(rest)
        addition.add(first, [TRUE] * (offset >> first & 1))
        addition.settle(first + 1)
