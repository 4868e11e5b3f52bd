"""The and-inverter graph (AIG): logic as two-input AND gates, whose wires may be inverted.

The compiled engines, the equivalence prover and several writers all work on this form. As gates are
added, constants are folded, and a gate that exists already is reused (structural hashing).

Node 0 is the constant 0, the inputs come next, and each gate follows the two nodes that it reads.
As in the AIGER format, a *literal* is twice a node's number, plus one if it is inverted. So
`literal >> 1` is its node, and `literal ^ 1` is its inverse.

A graph is simulated on many input vectors at once with Python's big integers. A *column* is an
integer that holds one signal's value under each vector, a bit for each, and `ones` is the column
that is 1 under them all. A truth table is a column over every vector.

The loops here that visit each gate spell out `translate` and `column_of`, to save two calls a gate.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import islice

FALSE, TRUE = 0, 1


# A literal or a column for each node, or for some of the nodes.
ByNode = Sequence[int] | Mapping[int, int]


def translate(literal: int, copies: ByNode) -> int:
    """What a literal becomes in another graph, in which node `n` has become `copies[n]`."""
    return copies[literal >> 1] ^ literal & 1


def column_of(literal: int, columns: ByNode, ones: int) -> int:
    """A literal's column, given the column of its node."""
    return columns[literal >> 1] ^ ones if literal & 1 else columns[literal >> 1]


class Aig:
    """A graph that only grows. Gate `n` is the AND of the literals `left[n]` and `right[n]`."""

    def __init__(self, input_count: int) -> None:
        self.first_gate = 1 + input_count
        self.inputs = range(2, 2 * self.first_gate, 2)
        self.left = [FALSE] * self.first_gate
        self.right = [FALSE] * self.first_gate
        self._gates: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self.left)

    @property
    def gate_count(self) -> int:
        return len(self.left) - self.first_gate

    def both(self, a: int, b: int) -> int:
        """The literal for `a AND b`. This adds a gate only if no existing literal will do."""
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

    def reassociated(self, outputs: Sequence[int]) -> tuple[Aig, list[int]]:
        """A copy that has `(a & c) & b` for `(a & b) & c` wherever `a & c` exists already.

        Synthesis tools spell one product in several ways, which hides that it is shared. The copy
        comes with what `outputs` have become.
        """
        new, fanouts = Aig(len(self.inputs)), self.fanouts(outputs)
        copy, known = [FALSE, *new.inputs], new._gates

        def existing(a: int, b: int) -> int | None:
            return known.get(b * b + a if a < b else a * a + b)

        def both(a: int, b: int) -> int:
            for gate, c in () if existing(a, b) else ((a, b), (b, a)):
                if gate >= 2 * new.first_gate and not gate & 1:
                    left, right = new.left[gate >> 1], new.right[gate >> 1]
                    if shared := existing(left, c):
                        return new.both(shared, right)
                    if shared := existing(right, c):
                        return new.both(shared, left)
            return new.both(a, b)

        for node in range(self.first_gate, len(self)):
            a, b = self.left[node], self.right[node]
            copy.append(fanouts[node] and both(copy[a >> 1] ^ a & 1, copy[b >> 1] ^ b & 1))
        return new, [translate(literal, copy) for literal in outputs]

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

    def cone(self, literals: Iterable[int]) -> list[int]:
        """The nodes of the gates that these literals depend on (their fan-in cone), in order."""
        left, right, first_gate = self.left, self.right, self.first_gate
        found: set[int] = set()
        pending = [literal >> 1 for literal in literals]
        for node in pending:
            if node >= first_gate and node not in found:
                found.add(node)
                pending += left[node] >> 1, right[node] >> 1
        return sorted(found)

    def evaluate(self, inputs: Sequence[int], ones: int) -> list[int]:
        """The column of every node, given a column for each input."""
        columns = [0, *inputs]
        add = columns.append
        for a, b in islice(zip(self.left, self.right, strict=True), self.first_gate, None):
            x, y = columns[a >> 1], columns[b >> 1]
            if a & 1:
                add((x | y) ^ ones if b & 1 else (x ^ ones) & y)
            else:
                add(x & (y ^ ones) if b & 1 else x & y)
        return columns

    def evaluate_cone(self, literal: int, known: dict[int, int], ones: int) -> int:
        """One literal's column, evaluating only the gates between it and the `known` nodes.

        Every path from the literal back to an input must meet a node that has a column in `known`.
        The columns of the gates on the way are added to `known`.
        """
        left, right = self.left, self.right
        pending = [] if literal >> 1 in known else [literal >> 1]
        while pending:
            a, b = left[pending[-1]], right[pending[-1]]
            if (x := known.get(a >> 1)) is None:
                assert a > TRUE, "the known nodes do not cut the literal off from the inputs"
                pending.append(a >> 1)
            elif (y := known.get(b >> 1)) is None:
                pending.append(b >> 1)
            else:
                known[pending.pop()] = (x ^ ones if a & 1 else x) & (y ^ ones if b & 1 else y)
        return known[literal >> 1] ^ ones if literal & 1 else known[literal >> 1]
