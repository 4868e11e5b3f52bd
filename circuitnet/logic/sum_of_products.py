"""Sums of products: a function as an OR of ANDs.

Each AND is called a cube, and the list of them a cover. `cover_of` finds a cover from a truth table
by Minato and Morreale's method, whose result is irredundant: no cube, and no operand of a cube, can
be left out. That is quick at any width, but only `minimization` finds the fewest cubes. `all_of`
gives the single neuron that computes a cube.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from circuitnet.model.gates import and_gate, gate
from circuitnet.model.neuron import Neuron

# An AND of operands, each given as its position and whether it is inverted.
Cube = tuple[tuple[int, bool], ...]


@dataclass(frozen=True)
class Cover:
    """A function that is 1 where any cube is or, if `inverted`, where none is."""

    cubes: tuple[Cube, ...]
    inverted: bool = False

    def renumbered(self, positions: Sequence[int]) -> Cover:
        """The same cover, with operand `k` at `positions[k]`."""
        moved = {(k, sign): (at, sign) for k, at in enumerate(positions) for sign in (False, True)}
        cubes = tuple(tuple(map(moved.__getitem__, cube)) for cube in self.cubes)
        return Cover(cubes, self.inverted)


@dataclass(frozen=True)
class PartialFunction:
    """Two truth tables that have no row in common: where it is 1, and where it may be anything."""

    inputs: int
    ones: int
    dont_cares: int = 0

    def __invert__(self) -> PartialFunction:
        zeros = (self.ones | self.dont_cares) ^ (1 << (1 << self.inputs)) - 1
        return PartialFunction(self.inputs, zeros, self.dont_cares)


@lru_cache(maxsize=4096)
def cover_of(table: int, inputs: int, inverted: bool = True, dont_cares: int = 0) -> Cover:
    """A short cover of the function whose value for the input combination `k` is bit `k`.

    Where `inverted` allows it and that is shorter, the cover is of the function's zeros.
    """
    ones = _irredundant(table, table | dont_cares, inputs)[0]
    if inverted:
        others = (~PartialFunction(inputs, table, dont_cares)).ones
        zeros = _irredundant(others, others | dont_cares, inputs)[0]
        if sum(len(cube) > 1 for cube in zeros) < sum(len(cube) > 1 for cube in ones):
            return Cover(tuple(zeros), inverted=True)
    return Cover(tuple(ones))


def _irredundant(must: int, may: int, inputs: int) -> tuple[list[Cube], int]:
    """Cubes that cover all of the table `must` and stay within `may`, and the table they cover.

    This is Minato and Morreale's method. It calls itself only as deep as there are inputs.
    """
    every = (1 << (1 << inputs)) - 1
    if not must:
        return [], 0
    if may == every:
        return [()], every
    top = inputs - 1
    half = 1 << top
    low = every >> half
    must_0, must_1, may_0, may_1 = must & low, must >> half, may & low, may >> half
    when_0, done_0 = _irredundant(must_0 & ~may_1, may_0, top)
    when_1, done_1 = _irredundant(must_1 & ~may_0, may_1, top)
    cubes, done = _irredundant(must_0 & ~done_0 | must_1 & ~done_1, may_0 & may_1, top)
    cubes += [(*cube, (top, True)) for cube in when_0] + [(*cube, (top, False)) for cube in when_1]
    return cubes, done_0 | done | (done_1 | done) << half


@lru_cache(maxsize=4096)
def all_of(signs: tuple[bool, ...], inverted: bool) -> Neuron:
    """The AND, or if `inverted` the NAND, of inputs that are inverted where `signs` says so."""
    if all(signs):
        return gate("or" if inverted else "nor", len(signs))
    neuron = and_gate(signs)
    # Its sum is never zero, so negating the sum inverts the output.
    return Neuron([-weight for weight in neuron.weights], -neuron.bias) if inverted else neuron
