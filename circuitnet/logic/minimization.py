"""Exact two-level minimisation: the sum of products with the fewest terms, then fewest literals.

This is the method of Quine and McCluskey. A *prime implicant* is a cube that holds no 0 of the
function, and would if it lost any literal. Some minimum is made only of primes, so all are listed,
and `set_cover` chooses among them. Ten inputs have only 3^10 cubes, so one array holds them all.

Several functions of the same inputs can be minimised together, so that a term which they share
counts once. Each cube then carries the set of functions that it suits, and is prime if losing any
literal would make that set smaller.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from circuitnet.logic.set_cover import minimum_cover
from circuitnet.logic.sum_of_products import Cover, Cube, PartialFunction
from circuitnet.model.bits import to_bits
from circuitnet.model.values import Array
from circuitnet.system.deadline import Deadline

_ABSENT = 2  # A cube has a digit for each input: the value that it needs, or this.


@dataclass(frozen=True)
class Minimum:
    """A cover of each function. No covers have fewer distinct terms than `lower_bound`."""

    covers: tuple[Cover, ...]
    lower_bound: int
    proved: bool


def size_of(covers: Iterable[Cover]) -> tuple[int, int]:
    """How many distinct terms there are, and how many literals those have."""
    terms = {cube for cover in covers for cube in cover.cubes}
    return len(terms), sum(map(len, terms))


def minimum_of(functions: Sequence[PartialFunction], deadline: Deadline) -> Minimum:
    """The least covers of one or more functions of the same inputs, or the best found in time."""
    inputs = functions[0].inputs
    vectors = np.arange(1 << inputs)
    ones = np.array([to_bits(each.ones, len(vectors)) for each in functions], bool)
    digits, suited = _primes(functions)
    cubes: list[Cube] = [
        tuple((at, not digit) for at, digit in enumerate(prime) if digit != _ABSENT)
        for prime in digits.tolist()
    ]
    # The chart has a row for each 1 of each function, numbered as in the flattened `ones`.
    places, columns = 1 << np.arange(inputs), []
    masks, values = (digits != _ABSENT) @ places, (digits == 1) @ places
    for mask, value, users in zip(masks, values, suited.tolist(), strict=True):
        rows = np.flatnonzero(to_bits(users, len(functions)))[:, None] << inputs
        rows = rows | vectors[vectors & mask == value]
        columns.append(rows[ones.flat[rows]].tolist())
    costs = list(map(len, cubes))
    chosen = minimum_cover(columns, costs, deadline)

    def cover(number: int) -> Cover:
        """One function takes as few of the chosen terms as it needs."""
        own = [[row for row in columns[c] if row >> inputs == number] for c in chosen.columns]
        needed = minimum_cover(own, [costs[c] for c in chosen.columns], deadline).columns
        return Cover(tuple(cubes[chosen.columns[at]] for at in needed))

    return Minimum(tuple(map(cover, range(len(functions)))), chosen.lower_bound, chosen.proved)


def _primes(functions: Sequence[PartialFunction]) -> tuple[Array, Array]:
    """Each prime implicant's digits, and an integer with a bit for each function that it suits."""
    inputs, kind = functions[0].inputs, np.min_scalar_type((1 << len(functions)) - 1)
    suited = np.zeros(1 << inputs, kind)
    for number, function in enumerate(functions):
        allowed = to_bits(function.ones | function.dont_cares, 1 << inputs)
        suited |= np.array(allowed, kind) << number
    suited = suited.reshape((2,) * inputs, order="F")
    for axis in range(inputs):  # A cube without an input suits what both of its halves do.
        suited = np.concatenate([suited, suited.take([0], axis) & suited.take([1], axis)], axis)
    is_prime = suited != 0
    for axis in range(inputs):
        grows = suited == suited.take([_ABSENT], axis)
        np.moveaxis(grows, axis, 0)[_ABSENT] = False
        is_prime &= ~grows
    return np.argwhere(is_prime), suited[is_prime]
