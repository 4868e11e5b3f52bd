"""The miter: two circuits in one graph, with the pairs of literals that should be equal.

A vector is an integer with input `i` as bit `i`. A column is an integer with one signal's value
under many vectors, a bit for each.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from circuitnet.logic.aig import FALSE, Aig
from circuitnet.model.bits import from_bits, lowest_bit

Pair = tuple[int, int]


class Differs(Exception):
    """The search is over: under each of these vectors, some pair differs."""

    def __init__(self, *vectors: int) -> None:
        self.vectors = vectors


def check_time(deadline: float) -> None:
    if time.monotonic() > deadline:
        raise TimeoutError


class Miter(NamedTuple):
    aig: Aig
    pairs: list[Pair]

    @property
    def gate_count(self) -> int:
        return len(self.aig) - self.aig.first_gate

    def trimmed(self) -> Miter:
        """Without the pairs that are one literal, and the gates that only those need."""
        pairs = [(a, b) for a, b in dict.fromkeys(self.pairs) if a != b]
        return self.part(pairs, range(len(self.aig.inputs)))

    def part(self, pairs: Sequence[Pair], inputs: Sequence[int]) -> Miter:
        """These pairs in a graph of their own, which has only `inputs`."""
        left, right, aig = self.aig.left, self.aig.right, Aig(len(inputs))
        copy = {0: FALSE} | {1 + old: new for old, new in zip(inputs, aig.inputs, strict=True)}
        for node in cone(self.aig, (literal >> 1 for pair in pairs for literal in pair)):
            a, b = left[node], right[node]
            copy[node] = aig.both(copy[a >> 1] ^ a & 1, copy[b >> 1] ^ b & 1)
        return Miter(aig, [(copy[a >> 1] ^ a & 1, copy[b >> 1] ^ b & 1) for a, b in pairs])

    def differences(self, values: Sequence[int], ones: int) -> list[int]:
        """Given every node's column, the first place at which each pair differs, if it does."""
        columns = (values[a >> 1] ^ values[b >> 1] ^ ones * ((a ^ b) & 1) for a, b in self.pairs)
        return sorted({lowest_bit(column) for column in columns if column})

    def compare(self, columns: Sequence[int], ones: int) -> list[int]:
        """Every node's column, unless these input columns show a difference."""
        values = evaluate(self.aig, columns, ones)
        if places := self.differences(values, ones):
            raise Differs(*(vector_at(columns, place) for place in places[:64]))
        return values


def cone(aig: Aig, roots: Iterable[int]) -> list[int]:
    """The gates that the nodes `roots` need, in order."""
    left, right, first_gate = aig.left, aig.right, aig.first_gate
    found: set[int] = set()
    pending = list(roots)
    for node in pending:
        if node >= first_gate and node not in found:
            found.add(node)
            pending += left[node] >> 1, right[node] >> 1
    return sorted(found)


def evaluate(aig: Aig, columns: Sequence[int], ones: int) -> list[int]:
    """Every node's column, from the inputs'. `ones` is the column that is 1 throughout."""
    values = [0, *columns]
    add = values.append
    for a, b in islice(zip(aig.left, aig.right, strict=True), aig.first_gate, None):
        x, y = values[a >> 1], values[b >> 1]
        if a & 1:
            add((x | y) ^ ones if b & 1 else (x ^ ones) & y)
        else:
            add(x & (y ^ ones) if b & 1 else x & y)
    return values


def columns_of(literals: Iterable[int], values: Sequence[int], ones: int) -> list[int]:
    return [values[a >> 1] ^ ones if a & 1 else values[a >> 1] for a in literals]


def vector_at(columns: Sequence[int], place: int) -> int:
    return from_bits([column >> place & 1 for column in columns])
