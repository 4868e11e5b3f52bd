"""Good set covers without a proof: a greedy start, and local search with row weights.

The search keeps a selection that is just smaller than the best cover so far. Each step adds a
column for a row that is uncovered, and drops the columns that will be missed least. Rows that stay
uncovered gain weight, which drives the search out of a local minimum. This is known as row
weighting local search.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from heapq import heapify, heappop, heappush
from random import Random

from circuitnet.system.deadline import Deadline


class CoverSearch:
    """A selection of columns, with what each would gain if added, or lose if dropped.

    `best` is the smallest cover that has been seen: by its number of columns, then by their cost.
    """

    def __init__(
        self,
        rows_of: Mapping[int, Set[int]],
        columns_of: Mapping[int, Set[int]],
        costs: Sequence[int],
    ) -> None:
        self._rows_of, self._columns_of, self._costs = rows_of, columns_of, costs
        self._chosen: set[int] = set()
        self._uncovered, self._cost = set(columns_of), 0
        self._weights = dict.fromkeys(columns_of, 1)
        self._counts = dict.fromkeys(columns_of, 0)
        # The XOR of a row's chosen columns, which is the column itself where there is only one.
        self._owners = dict.fromkeys(columns_of, 0)
        self._scores = {column: len(rows) for column, rows in rows_of.items()}
        self._moved = dict.fromkeys(rows_of, 0)  # the step at which each was last added or dropped
        self._step, self._random = 0, Random(0)
        self._choose_greedily()
        self.best = sorted(self._chosen)

    @property
    def size(self) -> tuple[int, int]:
        return self._size_of(self.best)

    def offer(self, cover: list[int]) -> None:
        """Take a cover that was found elsewhere, if it is better."""
        self.best = min(self.best, cover, key=self._size_of)

    def lower_count(self, fewest: int, deadline: Deadline) -> None:
        """Look for covers of fewer columns, until there are only `fewest`."""
        while len(self.best) > fewest and self._find((len(self.best), 0), deadline):
            pass

    def lower_cost(self, cheapest: int, deadline: Deadline) -> None:
        """Look for cheaper covers of no more columns, until the cost is `cheapest`."""
        while self.size[1] > cheapest and self._find(self.size, deadline):
            pass

    def _size_of(self, columns: list[int]) -> tuple[int, int]:
        return len(columns), sum(self._costs[column] for column in columns)

    def _choose_greedily(self) -> None:
        queue = [(-score, self._costs[column], column) for column, score in self._scores.items()]
        heapify(queue)
        while self._uncovered:
            promised, cost, column = heappop(queue)
            if self._scores[column] == -promised:
                self._add(column)
            else:
                heappush(queue, (-self._scores[column], cost, column))
        for column in sorted(self._chosen):
            if not self._scores[column]:
                self._drop(column)

    def _find(self, limit: tuple[int, int], deadline: Deadline) -> bool:
        """Start from `best`, and say whether a cover below this size was found in time."""
        scores, moved, costs = self._scores, self._moved, self._costs
        for column in self._chosen.symmetric_difference(self.best):
            (self._drop if column in self._chosen else self._add)(column)

        def worth(column: int) -> tuple[float, int]:
            return scores[column] / (costs[column] + 1 if limit[1] else 1), moved[column]

        added = None
        while not deadline.passed:
            self._step += 1
            while (len(self._chosen), self._cost) >= limit:
                self._drop(min(self._chosen - {added} or self._chosen, key=worth))
            if not self._uncovered:
                self.best = sorted(self._chosen)
                return True
            for row in self._uncovered:
                self._weights[row] += 1
                for column in self._columns_of[row]:
                    scores[column] += 1
            rivals = self._columns_of[self._random.choice(list(self._uncovered))]
            # What has only just been dropped comes last, and of equals the longest unused first.
            added = max(rivals, key=lambda c: (moved[c] < self._step, worth(c)[0], -moved[c]))
            self._add(added)
        return False

    def _add(self, column: int) -> None:
        self._chosen.add(column)
        self._move(column, 1)

    def _drop(self, column: int) -> None:
        self._chosen.remove(column)
        self._move(column, -1)

    def _move(self, column: int, change: int) -> None:
        scores, counts, owners = self._scores, self._counts, self._owners
        own = scores[column]  # What it gains by coming is what it would lose by going.
        for row in self._rows_of[column]:
            others = counts[row] - (change < 0)
            if others == 0:
                self._uncovered ^= {row}
                weight = change * self._weights[row]
                for rival in self._columns_of[row]:
                    scores[rival] -= weight
            elif others == 1:
                scores[owners[row] ^ column * (change < 0)] -= change * self._weights[row]
            counts[row] += change
            owners[row] ^= column
        scores[column], self._moved[column] = own, self._step
        self._cost += change * self._costs[column]
