"""The order of the lanes in each column, chosen so that few hops cross.

Sweeps put each lane near the mean of its neighbours, and swaps then mend what they can. Lanes
that share several columns have one order in all of them, so that each can be drawn level.
"""

from __future__ import annotations

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable
from math import inf
from random import Random

from circuitnet.diagrams.lanes import Lane

# Fresh starts, times the square of the lanes in columns. Small scenes get many, which is where a
# single needless crossing shows; large ones gain little from a second.
_EFFORT = 1_500_000
_MOST_STARTS = 24
_SWEEPS = 4
_SWAP_ROUNDS = 10


def order(lanes: Iterable[Lane], count: int) -> list[list[Lane]]:
    """Each of the `count` columns, from the top. The same lanes always give the same order."""
    columns: list[list[Lane]] = [[] for _ in range(count)]
    for lane in lanes:
        for column in lane.columns:
            columns[column].append(lane)
    size, random = sum(map(len, columns)), Random(0)
    best, fewest = columns, inf
    for start in range(max(1, min(_MOST_STARTS, _EFFORT // max(size, 1) ** 2))):
        trial = _Order(columns, random, noise=0 if start < 2 else 1.5)
        trial.settle(backward_first=bool(start % 2))
        if (crossings := trial.crossings()) < fewest:
            best, fewest = trial.columns, crossings
        if not fewest:
            break
    return best


class _Order:
    def __init__(self, columns: list[list[Lane]], random: Random, noise: float) -> None:
        self.random, self.noise = random, noise
        self._adopt(columns)

    def _adopt(self, columns: list[list[Lane]]) -> None:
        self.columns = [[*column] for column in columns]
        self.places = [{lane: place for place, lane in enumerate(column)} for column in columns]

    def settle(self, backward_first: bool) -> None:
        best, fewest = self.columns, inf
        for sweep in range(2 * _SWEEPS):
            self._sweep(-1 if sweep % 2 != backward_first else 1)
            self.noise /= 2
            if (crossings := self.crossings()) < fewest:
                best, fewest = [[*column] for column in self.columns], crossings
        self._adopt(best)
        idle = 0
        for round in range(_SWAP_ROUNDS):
            idle = 0 if self._swaps(on_ties=round % 2 == 1) else idle + 1
            if idle == 3:
                break
        if self.crossings() == fewest:  # nothing was gained, so keep the order as it was written
            self._adopt(best)

    def crossings(self) -> int:
        total = 0
        for number, column in enumerate(self.columns[:-1]):
            after = self.places[number + 1]
            hops = sorted(
                (place + own, after[other] + end)
                for place, lane in enumerate(column)
                for own, other, end in lane.right.get(number, ())
            )
            ends: list[float] = []
            for _, end in hops:
                total += len(ends) - bisect_right(ends, end)
                insort(ends, end)
        return total

    def _sweep(self, step: int) -> None:
        for number in range(len(self.columns))[::step][1:]:
            series = {lane.series for lane in self.columns[number]}
            if len(series) > 1 or not any(series):
                self._sort(number, step)

    def _sort(self, number: int, step: int) -> None:
        """Order one column by the one just swept, keeping each frame's lanes together."""
        column, before = self.columns[number], self.places[number - step]
        keys: dict[Lane, float] = {}
        members: dict[str, list[float]] = defaultdict(list)
        borders: dict[str, list[float]] = defaultdict(list)
        key = 0.0
        for lane in column:
            hops = (lane.left if step > 0 else lane.right).get(number)
            if lane in before:
                key = before[lane]
                if lane.kind != "trunk":
                    borders[lane.groups[-1]].append(key)
            elif hops:
                key = sum(before[other] + end for _, other, end in hops) / len(hops)
                key += self.random.uniform(-self.noise, self.noise)
            keys[lane] = key  # a lane with no neighbour stays with the one above it
            for group in lane.groups if hops else ():
                members[group].append(key)
        frames = {group: sum(found) / len(found) for group, found in (members | borders).items()}

        def path(lane: Lane) -> list[tuple[float, str]]:
            own = {"top": -inf, "bottom": inf}.get(lane.kind, keys[lane])
            return [*((frames.get(group, 0), group) for group in lane.groups), (own, "")]

        queues: dict[str, list[Lane]] = defaultdict(list)
        for lane in reversed(column):
            queues[lane.series].append(lane)
        column[:] = [
            queues[at.series].pop() if at.series else at for at in sorted(column, key=path)
        ]
        self.places[number] = {lane: place for place, lane in enumerate(column)}

    def _swaps(self, on_ties: bool) -> bool:
        """Try each pair of neighbours once, and say whether any crossing went."""
        gained = False
        for number, column in enumerate(self.columns):
            places = range(len(column) - 1)
            for place in reversed(places) if self.random.random() < 0.5 else places:
                upper, lower = column[place], column[place + 1]
                if number != max(upper.first, lower.first) or not _movable(upper, lower):
                    continue
                shared = range(number, min(upper.last, lower.last) + 1)
                if any(self.places[c][lower] != self.places[c][upper] + 1 for c in shared):
                    continue
                gain = self._gain(upper, lower, shared)
                if gain > 0 or (on_ties and not gain):
                    self._swap(upper, lower, shared)
                    gained |= gain > 0
        return gained

    def _swap(self, upper: Lane, lower: Lane, shared: range) -> None:
        for number in shared:
            places, place = self.places[number], self.places[number][upper]
            self.columns[number][place : place + 2] = lower, upper
            places[lower], places[upper] = place, place + 1

    def _gain(self, upper: Lane, lower: Lane, shared: range) -> int:
        """How many fewer crossings there would be with the two lanes swapped."""
        gain = 0
        for number in shared:
            for step, ours, theirs in ((-1, upper.left, lower.left), (1, upper.right, lower.right)):
                for _, one, one_end in ours.get(number, ()):
                    places = self.places[number + step]
                    for _, other, other_end in theirs.get(number, ()):
                        if one is not upper or other is not lower:
                            lead = places[one] + one_end - places[other] - other_end
                            gain += (lead > 0) - (lead < 0)
        return gain


def _movable(upper: Lane, lower: Lane) -> bool:
    free = all(lane.kind in ("item", "trunk") for lane in (upper, lower))
    free &= not upper.series or upper.series != lower.series
    return free and upper.groups == lower.groups
