"""A neuron's integer weights and bias, seen as a hyperplane, and exact arithmetic on tables.

Here and in `learn`, `x` is a table with a row for each example and a column for each input, and `y`
says on which rows the neuron must fire. Sums use 64-bit integers where they cannot overflow, and
Python's integers otherwise, so nothing here rounds by accident.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from circuitnet.model.values import Array


class Hyperplane(NamedTuple):
    """The boundary of a neuron, which fires where `weights·x + bias > 0`."""

    weights: tuple[int, ...]
    bias: int

    @property
    def size(self) -> int:
        """The sum of the weights' absolute values (the L1 norm), which learning keeps small."""
        return sum(map(abs, self.weights))


def holds_bits(x: Array) -> bool:
    """Whether a table holds only bits. Exactly those tables have the type `uint8`."""
    return bool(x.dtype == np.uint8)


def largest(x: Array) -> int:
    """A bound, at least 1, on the size of the numbers in a table."""
    return 1 if holds_bits(x) else int(np.abs(x).max(initial=1))


def sums(x: Array, weights: Sequence[int]) -> Array:
    """`w·x` for each row, exactly."""
    reach = sum(map(abs, weights)) * largest(x)
    total: Array = x @ np.array(weights, np.int64 if reach < 2**62 else object)
    return total


def with_fitting_bias(x: Array, y: Array, weights: Sequence[int]) -> Hyperplane | None:
    """These weights with the bias nearest zero that fits every row, if any does."""
    totals, fires = sums(x, weights), y.astype(bool)
    least = 1 - int(totals[fires].min()) if fires.any() else None
    most = -int(totals[~fires].max()) if not fires.all() else None
    bias = 0 if least is None else max(least, 0)
    bias = bias if most is None else min(bias, most)
    return Hyperplane(tuple(weights), bias) if least is None or least <= bias else None


def scaled_down(x: Array, y: Array, hyperplane: Hyperplane) -> Hyperplane:
    """Divide and round the weights of a fitting hyperplane, as far as it still fits every row."""
    top, size = max(map(abs, hyperplane.weights)), 1
    while size < top:
        if smaller := with_fitting_bias(
            x, y, [(2 * w * size + top) // (2 * top) for w in hyperplane.weights]
        ):
            return smaller
        size += 1 + size // 8
    return hyperplane
