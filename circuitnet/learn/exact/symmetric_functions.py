"""Hidden neurons for an output that depends only on one weighted sum of the inputs.

Symmetric functions, such as parity, depend only on how many inputs are 1. The bits of an adder
depend in the same way on a sum with place values as weights. This module guesses such weights and
checks them against the table. It then decodes the sum, with one neuron for each threshold at which
the output changes, or with one for each binary digit of the sum.

Throughout, `x` has a row of input bits for each example, and `y` has one output bit for each.
`widths` says how many of the columns of `x` belong to each input port, low bit first.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from circuitnet.learn.examples import row_keys
from circuitnet.learn.step_network import StepNetwork
from circuitnet.logic.hyperplanes import Hyperplane, sums
from circuitnet.model.values import Array
from circuitnet.system.deadline import Deadline

_MOST_PAIRS = 28  # of buses whose sum and difference are tried


def determining_weights(
    x: Array, y: Array, widths: list[int], deadline: Deadline
) -> Iterator[tuple[int, ...]]:
    """Yield each guessed set of weights whose sum determines `y` on every row."""
    needed = np.zeros(x.shape[1], bool)
    for at in range(len(needed)):
        deadline.check()
        needed[at] = not _determines(row_keys(np.delete(x, at, 1)), y)
    guesses = [*_guesses(x, y, widths)]
    guesses += [guess * needed for guess in guesses]  # again, without the inputs that do not matter
    for weights in dict.fromkeys(tuple(map(int, guess)) for guess in guesses):
        deadline.check()
        if any(weights) and _determines(sums(x, weights), y):
            yield weights


def add_thresholds(
    network: StepNetwork, weights: tuple[int, ...], x: Array, y: Array, most: int
) -> bool:
    """Add a neuron for each total at which `y` changes, unless there are more than `most`."""
    totals, first = np.unique(sums(x, weights), return_index=True)
    steps = totals[:-1][y[first][1:] != y[first][:-1]].tolist()
    if len(steps) > most:
        return False
    for total in steps:
        network.add(network.inputs, Hyperplane(weights, -total))
    return True


def add_digits(network: StepNetwork, weights: tuple[int, ...], most: int) -> bool:
    """Add a neuron for each binary digit of the total. Each subtracts the digits above its own."""
    least = sum(weight for weight in weights if weight < 0)
    digits = (int(sums(network.table(network.inputs), weights).max()) - least).bit_length()
    if digits > most:
        return False
    sources = list(network.inputs)
    for place in reversed(range(digits)):
        sources.append(network.add(sources, Hyperplane(weights, 1 - least - (1 << place))))
        weights = (*weights, -(1 << place))
    return True


def _guesses(x: Array, y: Array, widths: list[int]) -> Iterator[Array]:
    """Yield likely weights, with one for each input bit."""
    yield np.ones(x.shape[1], int)  # the count of ones
    # The same, but an input counts down if it tends to be 1 when `y` is 0.
    yield np.where((y - y.mean()) @ x < 0, -1, 1)
    if (odd := _solution_modulo_two(x, y)) is not None:
        yield odd  # the count of just those inputs whose parity gives `y`
    places = np.array([1 << bit for width in widths for bit in range(width)], object)
    port_of = np.repeat(np.arange(len(widths)), widths)
    buses = [places * (port_of == port) for port, width in enumerate(widths) if width > 1]
    yield places  # the sum of all the ports, as numbers
    yield from buses  # one bus as a number
    for a, b in islice(combinations(buses, 2), _MOST_PAIRS):
        yield from (a + b, a - b)  # as in an adder, and in a subtractor or comparator


def _solution_modulo_two(x: Array, y: Array) -> Array | None:
    """Find the inputs whose parity is `y` or its inverse, by Gaussian elimination over GF(2)."""
    rows = np.column_stack([x, np.ones_like(y), y])
    pivots: dict[int, int] = {}
    free = np.ones(len(rows), bool)
    for column in range(rows.shape[1] - 1):
        holders = rows[:, column] == 1
        if (holders & free).any():
            pivots[column] = pivot = int(np.argmax(holders & free))
            holders[pivot] = free[pivot] = False
            rows[holders] ^= rows[pivot]
    if rows[free, -1].any():
        return None
    return np.array([rows[pivots[at], -1] if at in pivots else 0 for at in range(x.shape[1])], int)


def _determines(keys: Array, y: Array) -> bool:
    """Whether rows with the same key always have the same `y`."""
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return bool((y == y[first][group]).all())
