"""Counting ones and toggles over a whole truth table without visiting all of its rows.

The first half of the table has its top input at 0, and the second half at 1. So the table can be
counted in half as many vectors on a graph that holds both *cofactors*: a copy of the circuit with
that input at 0, and one with it at 1. Structural hashing makes one gate of the two copies of any
gate that does not depend on the input, and folds the constants, so the new graph is usually much
less than twice the size. That is repeated, input by input, for as long as it saves time.

A node's counts are the sums of those of its two copies, with one more toggle if it changes between
the last row of the first half and the first row of the second.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from circuitnet.engine.native.runtime import BLOCK_VECTORS
from circuitnet.logic.aig import FALSE, TRUE, Aig
from circuitnet.model.values import Array

# Seconds for each node: to copy it, to put it on a counter's tape, and to count it in one vector.
_COPYING, _TAPING, _COUNTING = 5e-7, 4e-6, 1.4e-12
_PATIENCE = 0.1  # the share of the best time so far that may go to looking for a better one
_MOST_NODES = 2**17  # A larger graph would share more, but its slots would leave the cache.


class Cofactors(NamedTuple):
    """A graph whose truth table stands for a longer one. Input `i` is bit `places[i]` of a row."""

    aig: Aig
    places: list[int]
    copies: list[Array]  # for each input that was split on, what each node became at 0 and at 1

    @property
    def vectors(self) -> int:
        return 1 << len(self.places)

    def unfold(self, counts: Array, literals: Array) -> Array:
        """Ones and toggles of the first graph's `literals`, from those of this graph's nodes."""
        ends = np.array(self.aig.evaluate([0b10] * len(self.places), 0b11))
        table, vectors = _Table(counts[0], counts[1], ends & 1, ends >> 1), self.vectors
        for copies in reversed(self.copies):
            low, high = (table.of(half, vectors) for half in copies)
            toggles = low.toggles + high.toggles + (low.last ^ high.first)
            table, vectors = (
                _Table(low.ones + high.ones, toggles, low.first, high.last),
                2 * vectors,
            )
        return np.array(table.of(literals, vectors)[:2])


class _Table(NamedTuple):
    """Each signal's counts over a truth table, and its values in the first and last rows."""

    ones: Array
    toggles: Array
    first: Array
    last: Array

    def of(self, literals: Array, vectors: int) -> _Table:
        ones, toggles, first, last = (column[literals >> 1] for column in self)
        inverted = literals & 1
        ones = np.where(inverted, vectors - ones, ones)
        return _Table(ones, toggles, first ^ inverted, last ^ inverted)


def quickest_cofactors(aig: Aig, places: Sequence[int], threads: int) -> Cofactors:
    """Split on as many top inputs as should let so many threads finish counting soonest."""

    def seconds(choice: Cofactors) -> float:
        return len(choice.aig) * (_TAPING + _COUNTING * choice.vectors / threads)

    best = latest = Cofactors(aig, list(places), [])
    while latest.vectors > BLOCK_VECTORS and len(latest.aig) <= _MOST_NODES // 2:
        if 2 * len(latest.aig) * _COPYING > _PATIENCE * seconds(best):
            break
        latest = split_top(latest)
        best = min(best, latest, key=seconds)
    return best


def split_top(whole: Cofactors) -> Cofactors:
    """Both cofactors for the input that changes most slowly, in one graph."""
    top = whole.places.index(len(whole.places) - 1)
    aig, nodes = Aig(len(whole.places) - 1), range(0, 2 * len(whole.aig), 2)
    copies = [
        aig.include(whole.aig, [*aig.inputs[:top], value, *aig.inputs[top:]], nodes)
        for value in (FALSE, TRUE)
    ]
    places = whole.places[:top] + whole.places[top + 1 :]
    return Cofactors(aig, places, [*whole.copies, np.array(copies, np.int32)])
