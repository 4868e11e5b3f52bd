"""A threshold gate in small integers, and what can be done to one by arithmetic alone.

Nothing here looks at a truth table, so it works for gates of any width. Nodes and literals are
numbered as in an and-inverter graph. An inverted input is just a negative weight, so inverters
cost nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from circuitnet.logic.aig import Aig
from circuitnet.logic.threshold import Term, gates_of
from circuitnet.model.neuron import Neuron

_WIDEST_SUMS = 1 << 16  # the largest total of weights whose partial sums `merged` lists


class Gate(NamedTuple):
    """A neuron and the nodes that it reads. It fires when `weights·reads + bias > 0`.

    The sum of a *linear* gate is only ever 0 or 1, so the gate equals its sum. A full adder's
    `a + b + c - 2·carry` is one. Its readers can add that sum up themselves, and need no neuron.
    """

    reads: tuple[int, ...]
    weights: tuple[int, ...]
    bias: int
    linear: bool = False

    @property
    def terms(self) -> list[Term]:
        return [(weight, 2 * node) for weight, node in zip(self.weights, self.reads, strict=True)]

    @property
    def least(self) -> int:
        """The least that the sum could be, if the inputs were independent."""
        return self.bias + sum(weight for weight in self.weights if weight < 0)

    @property
    def most(self) -> int:
        return self.bias + sum(weight for weight in self.weights if weight > 0)

    def inverted(self) -> Gate:
        return Gate(self.reads, tuple(-w for w in self.weights), 1 - self.bias, self.linear)

    def without(self, node: int) -> tuple[Gate, int]:
        """The gate while one of its inputs is 0, and that input's weight."""
        at, (reads, weights, bias, linear) = self.reads.index(node), self
        rest = Gate(reads[:at] + reads[at + 1 :], weights[:at] + weights[at + 1 :], bias, linear)
        return rest, weights[at]


class Bounds(NamedTuple):
    """The limits that a user has set. Each is infinite if there is none."""

    weight: float
    inputs: float
    depth: float

    def allow(self, gate: Gate) -> bool:
        largest = max(map(abs, (gate.bias, *gate.weights)))
        return largest <= self.weight and len(gate.reads) <= self.inputs


def gate_of(terms: Iterable[Term], bias: int, linear: bool = False) -> Gate:
    """The gate that adds up these weighted literals, which may be constant or repeated."""
    weights: dict[int, int] = {}
    for weight, literal in terms:
        if literal & 1:
            weight, bias = -weight, bias + weight
        weights[literal >> 1] = weights.get(literal >> 1, 0) + weight
    reads = tuple(sorted(node for node, weight in weights.items() if node and weight))
    gate = Gate(reads, tuple(map(weights.__getitem__, reads)), bias, linear)
    return gate if linear and len(reads) > 1 else _reduced(gate)


def _reduced(gate: Gate) -> Gate:
    """The same function, with no weight larger than it takes to decide, and no common factor."""
    needed, spare = 1 - gate.least, gate.most
    if needed <= 0 or spare <= 0:
        return Gate((), (), int(needed <= 0), True)
    cap = min(needed, spare)
    sizes = [min(abs(weight), cap) for weight in gate.weights]
    if spare < needed:
        needed = sum(sizes) - spare + 1
    unit = gcd(*sizes)
    weights = tuple(
        s // unit if w > 0 else -s // unit for s, w in zip(sizes, gate.weights, strict=True)
    )
    bias = 1 + needed // -unit - sum(weight for weight in weights if weight < 0)
    return Gate(gate.reads, weights, bias, len(weights) == 1)


def overruled(gate: Gate, literal: int, value: bool) -> Gate:
    """A gate that gives `value` while the literal is true, and otherwise what this one gives."""
    weight = max(1 - gate.least, 0) if value else min(-gate.most, 0)
    return gate_of([*gate.terms, (weight, literal)], gate.bias)


def overruling(gate: Gate) -> list[tuple[int, bool]]:
    """Each literal that decides the gate alone while it is true, and the value that it gives."""
    needed, spare = 1 - gate.least, gate.most
    pairs = list(zip(gate.reads, gate.weights, strict=True))
    found = [(2 * node + (weight < 0), True) for node, weight in pairs if abs(weight) >= needed]
    return found or [(2 * node + (w > 0), False) for node, w in pairs if abs(w) >= spare]


def given_false(gate: Gate, literals: Iterable[int]) -> Gate:
    """What is left of the gate while these literals are false."""
    constants = {literal & ~1: literal & 1 for literal in literals}
    return gate_of([(w, constants.get(literal, literal)) for w, literal in gate.terms], gate.bias)


def merged(gate: Gate, node: int, inner: Gate) -> Gate | None:
    """One gate that does the work of this gate and of `inner`, which it reads as `node`.

    There is one if `inner` is linear, or decides the gate as part of an AND or OR, or only ever
    breaks a tie. Otherwise this returns None, though a search of truth tables may still find one.
    """
    rest, weight = gate.without(node)
    if inner.linear:
        terms = [(weight * w, literal) for w, literal in inner.terms]
        return gate_of([*rest.terms, *terms], rest.bias + weight * inner.bias, gate.linear)
    if weight < 0:
        rest, weight, inner = rest._replace(bias=rest.bias + weight), -weight, inner.inverted()
    if (tie := _only_tie(rest, weight)) is not None:
        # The other inputs count for so much that the inner sum matters only when they are level.
        level, below, above = tie
        scale = max(-(-inner.most // below), -((inner.least - 1) // above), 1)
        terms = [(scale * w, literal) for w, literal in rest.terms]
        return gate_of([*terms, *inner.terms], scale * (rest.bias - level) + inner.bias)
    heads = overruling(inner)
    if len(heads) < len(inner.reads) or not heads:
        return None
    value = heads[0][1]
    rest = rest._replace(bias=rest.bias + weight * (not value), linear=False)
    if (rest.least + weight <= 0) if value else (rest.most - weight > 0):
        return None
    for literal, _ in heads:
        rest = overruled(rest, literal, value)
    return rest


def _only_tie(rest: Gate, weight: int) -> tuple[int, int, int] | None:
    """The one sum at which adding `weight` makes the gate fire, and the gaps below and above it."""
    least, span = rest.least, rest.most - rest.least
    if weight == 1:
        return 0, 1, 1
    if span > _WIDEST_SUMS or least > 0:
        return None
    sums = 1  # bit k says that the sum can be `least + k`
    for each in rest.weights:
        sums |= sums << abs(each)
    low, high = sums & (1 << 1 - least) - 1, sums >> 1 - least
    level = least + low.bit_length() - 1
    next_down = (low ^ 1 << level - least).bit_length()
    below = level - (least + next_down - 1) if next_down else _WIDEST_SUMS
    above = (high & -high).bit_length() - level if high else _WIDEST_SUMS
    return (level, below, above) if level - below + weight <= 0 < level + weight else None


@lru_cache(maxsize=8192)
def graph_of_weights(weights: tuple[int, ...], bias: int) -> tuple[Aig, int]:
    """A gate as an and-inverter graph, and its output."""
    return gates_of(Neuron.from_integers(weights, bias))


def fires(weights: tuple[int, ...], bias: int, columns: Sequence[int], ones: int) -> int:
    """A gate's column, given the column of each input."""
    graph, output = graph_of_weights(weights, bias)
    column = graph.evaluate(columns, ones)[output >> 1]
    return column ^ ones if output & 1 else column
