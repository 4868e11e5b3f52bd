"""The and-inverter graph: logic as two-input ANDs, with constants folded and equal gates shared.

A literal is twice a node's number, plus one if it is inverted. Node 0 is the constant 0, the
inputs come next, and each gate follows the two nodes that it reads.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce

FALSE, TRUE = 0, 1


class Aig:
    def __init__(self, input_count: int) -> None:
        self.first_gate = 1 + input_count
        self.inputs = range(2, 2 * self.first_gate, 2)
        self.left = [FALSE] * self.first_gate
        self.right = [FALSE] * self.first_gate
        self._gates: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self.left)

    def both(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a <= TRUE:
            return b if a else FALSE
        if a ^ b <= 1:
            return a if a == b else FALSE
        fresh = 2 * len(self.left)
        gate = self._gates.setdefault(b * b + a, fresh)
        if gate == fresh:
            self.left.append(a)
            self.right.append(b)
        return gate

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def mux(self, select: int, a: int, b: int) -> int:
        """`a` when `select` is false, else `b`."""
        return a if a == b else self.either(self.both(select ^ 1, a), self.both(select, b))

    def xor(self, a: int, b: int) -> int:
        return self.mux(a, b, b ^ 1)

    def any(self, literals: Iterable[int]) -> int:
        """Their OR, as a chain."""
        return reduce(self.either, literals, FALSE)

    def half_adder(self, a: int, b: int) -> tuple[int, int]:
        carry = self.both(a, b)
        return self.both(self.either(a, b), carry ^ 1), carry

    def full_adder(self, a: int, b: int, c: int) -> tuple[int, int]:
        partial, first = self.half_adder(a, b)
        total, second = self.half_adder(partial, c)
        return total, self.either(first, second)

    def include(self, other: Aig, inputs: Sequence[int], outputs: Sequence[int]) -> list[int]:
        """Copy `other` in, reading `inputs`; the result is what its `outputs` have become."""
        copy, both = [FALSE, *inputs], self.both
        for node in range(other.first_gate, len(other)):
            a, b = other.left[node], other.right[node]
            copy.append(both(copy[a >> 1] ^ a & 1, copy[b >> 1] ^ b & 1))
        return [copy[literal >> 1] ^ literal & 1 for literal in outputs]

    def fanouts(self, outputs: Sequence[int]) -> list[int]:
        """How many outputs, and gates that they need, read each node. A dead gate has none."""
        counts, left, right = [0] * len(self), self.left, self.right
        for literal in outputs:
            counts[literal >> 1] += 1
        for node in reversed(range(self.first_gate, len(self))):
            if counts[node]:
                counts[left[node] >> 1] += 1
                counts[right[node] >> 1] += 1
        return counts
