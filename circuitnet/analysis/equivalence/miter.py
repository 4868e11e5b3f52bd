"""The miter: two circuits in one graph, with the pairs of literals that should be equal.

The circuits share their inputs, so structural hashing at once merges whatever they build alike. The
textbook miter XORs each pair of outputs and ORs the results. This one keeps the pairs apart, so
that each can be proved by the method that suits it and then dropped.

A *vector* is an integer with input `i` as bit `i`. Literals and columns are as in `logic/aig.py`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from circuitnet.logic.aig import FALSE, Aig, column_of, translate
from circuitnet.model.bits import from_bits, lowest_bit

Pair = tuple[int, int]
FIRST, SECOND = 1, 2  # the bits with which `Miter.sides` marks a node


class Differs(Exception):
    """Ends the check of a miter with counterexamples: under each vector, some pair differs."""

    def __init__(self, *vectors: int) -> None:
        self.vectors = vectors


class Miter(NamedTuple):
    aig: Aig
    pairs: list[Pair]

    def unproved(self) -> Miter:
        """The same graph, without repeated pairs or those whose two literals are the same."""
        return Miter(self.aig, [(a, b) for a, b in dict.fromkeys(self.pairs) if a != b])

    def trimmed(self) -> Miter:
        """A copy with only the `unproved` pairs, and the gates that they depend on."""
        return self.part(self.unproved().pairs, range(len(self.aig.inputs)))

    def part(self, pairs: Sequence[Pair], inputs: Sequence[int]) -> Miter:
        """These pairs in a graph of their own, which has only `inputs`."""
        left, right, aig = self.aig.left, self.aig.right, Aig(len(inputs))
        copy = {0: FALSE} | {1 + old: new for old, new in zip(inputs, aig.inputs, strict=True)}
        for node in self.aig.cone(literal for pair in pairs for literal in pair):
            a, b = left[node], right[node]
            copy[node] = aig.both(copy[a >> 1] ^ a & 1, copy[b >> 1] ^ b & 1)
        return Miter(aig, [(translate(a, copy), translate(b, copy)) for a, b in pairs])

    def sides(self) -> list[int]:
        """For each node, whether the pairs' `FIRST` literals read it, their `SECOND`, or both."""
        left, right, sides = self.aig.left, self.aig.right, [0] * len(self.aig)
        for a, b in self.pairs:
            sides[a >> 1] |= FIRST
            sides[b >> 1] |= SECOND
        for node in reversed(range(self.aig.first_gate, len(sides))):
            if side := sides[node]:
                sides[left[node] >> 1] |= side
                sides[right[node] >> 1] |= side
        return sides

    def differences(self, values: Sequence[int], ones: int) -> list[int]:
        """Given every node's column, the first place at which each pair differs, if it does."""
        columns = (column_of(a, values, ones) ^ column_of(b, values, ones) for a, b in self.pairs)
        return sorted({lowest_bit(column) for column in columns if column})

    def compare(self, columns: Sequence[int], ones: int) -> list[int]:
        """Simulate these input columns. Return every node's column, or raise `Differs`."""
        values = self.aig.evaluate(columns, ones)
        if places := self.differences(values, ones):
            raise Differs(*(vector_at(columns, place) for place in places[:64]))
        return values


def vector_at(columns: Sequence[int], place: int) -> int:
    """The vector that is at one bit position of the input columns."""
    return from_bits([column >> place & 1 for column in columns])


def only_if(aig: Aig, condition: int, pairs: Sequence[Pair]) -> list[Pair]:
    """Pairs that differ only where these do and `condition` is true."""
    return [(aig.both(condition, a), aig.both(condition, b)) for a, b in pairs]


def agree(aig: Aig, pairs: Sequence[Pair]) -> int:
    """The literal that is true when every pair is equal."""
    return aig.any(aig.xor(a, b) for a, b in pairs) ^ 1
