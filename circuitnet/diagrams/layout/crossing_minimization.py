"""Crossing minimization: ordering the lanes in each column so that few lines cross.

Finding the best order is NP-hard, so this uses the two usual heuristics. The barycentre heuristic
sweeps across the columns, and sorts each by the mean position of its lanes' neighbours in the
column before. The transpose heuristic (Gansner and others, 1993) then swaps adjacent lanes wherever
that removes a crossing. Both are restarted with seeded noise, and the best result wins.

Lanes that share several columns have the same order in all of them, so that each can be straight.
Lanes that cross links join are kept together, in the order in which they were written.
A turn of feedback crosses every line that meets its side of the column between its two ends.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from random import Random

from circuitnet.diagrams.layout.normalization import Lane

# The number of restarts is this, divided by the square of the scene's size. Small scenes get many,
# because a single needless crossing shows there. Large ones are slow, and gain little from two.
_EFFORT = 1_500_000
_MOST_STARTS = 24
_SWEEPS = 4
_SWAP_ROUNDS = 10
_CLOSE = 1e-6  # Barycentres that differ by this little have no other between them.


def minimize_crossings(lanes: Iterable[Lane], count: int) -> list[list[Lane]]:
    """Return the lanes of each of `count` columns, from the top. The result is repeatable."""
    best, fewest = None, inf
    for crossings, columns in orders(lanes, count):
        if crossings < fewest:
            best, fewest = columns, crossings
        if not fewest:
            break
    assert best is not None
    return best


def orders(lanes: Iterable[Lane], count: int) -> Iterator[tuple[int, list[list[Lane]]]]:
    """Yield the order that each restart ends with, after its number of crossings."""
    columns: list[list[Lane]] = [[] for _ in range(count)]
    for lane in lanes:
        for column in lane.columns:
            columns[column].append(lane)
    size, random = sum(map(len, columns)), Random(0)
    for start in range(max(1, min(_MOST_STARTS, _EFFORT // max(size, 1) ** 2))):
        trial = _Order(columns, random, noise=0 if start < 2 else 1.5)
        trial.settle(backward_first=bool(start % 2))
        yield trial.crossings(), trial.columns


class _Order:
    """One attempt at an order. `places` gives each lane's position in each of its columns."""

    def __init__(self, columns: list[list[Lane]], random: Random, noise: float) -> None:
        self.random, self.noise = random, noise
        self.coupled: list[dict[str, list[Lane]]] = [defaultdict(list) for _ in columns]
        for lane in (lane for column in columns for lane in column if lane.coupled):
            self.coupled[lane.first][lane.coupled].append(lane)
        self.turning = {number for column in columns for lane in column for number, _ in lane.turns}
        self._adopt(columns)

    def _adopt(self, columns: list[list[Lane]]) -> None:
        self.columns = [[*column] for column in columns]
        self.places = [{lane: place for place, lane in enumerate(column)} for column in columns]

    def settle(self, backward_first: bool) -> None:
        """Run the barycentre sweeps, and then improve the best of them by swaps."""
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
        """Count crossings: the inversions among the hops' right ends, sorted by their left ends."""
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
        return total + sum(self._turn_crossings(n, self.columns[n]) for n in self.turning)

    def _turn_crossings(self, number: int, lanes: Sequence[Lane]) -> int:
        """How often the turns of these lanes in one column cross their hops, or each other.

        Going round an item counts as two crossings, which keeps a latch's wires between its gates.
        """
        places, total = self.places[number], 0
        for side in (-1, 1):
            spans = {
                (min(ends), max(ends))
                for lane in lanes
                for own, other, end in lane.turns.get((number, side), ())
                if (ends := (places[lane] + own, places[other] + end))
            }
            if not spans:
                continue
            hops = sorted(
                {
                    places[lane] + own
                    for lane in lanes
                    for own, _, _ in (lane.left if side < 0 else lane.right).get(number, ())
                }
            )
            total += sum(_between(hops, top, low) for top, low in spans)
            items = sorted(places[lane] for lane in lanes if lane.kind == "item")
            total += 2 * sum(_between(items, top + 0.5, low - 0.5) for top, low in spans)
            lows: list[float] = []  # Two turns cross if one ends between the ends of the next.
            for top, low in sorted(spans, key=lambda span: (span[0], -span[1])):
                total += _between(lows, top, low)
                insort(lows, low)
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
                    borders[lane.frames[-1]].append(key)
            elif hops:
                key = sum(before[other] + end for _, other, end in hops) / len(hops)
                key += self.random.uniform(-self.noise, self.noise)
            keys[lane] = key  # a lane with no neighbour stays with the one above it
            for frame in lane.frames if hops else ():
                members[frame].append(key)
        for lane in column:
            turns = lane.turns.get((number, -step))
            if (
                turns
                and lane not in before
                and not (lane.left if step > 0 else lane.right).get(number)
            ):
                keys[lane] = sum(keys[other] for _, other, _ in turns) / len(turns)
                keys[lane] += self.random.choice((-_CLOSE, _CLOSE))
        for lanes in self.coupled[number].values():
            key = sum(keys[lane] for lane in lanes) / len(lanes)
            keys |= {lane: key + _CLOSE * n for n, lane in enumerate(lanes)}
        centres = {frame: sum(found) / len(found) for frame, found in (members | borders).items()}

        def path(lane: Lane) -> list[tuple[float, str]]:
            own = {"top": -inf, "bottom": inf}.get(lane.kind, keys[lane])
            return [*((centres.get(frame, 0), frame) for frame in lane.frames), (own, "")]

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
            if any((number, side) in lane.turns for lane in (upper, lower) for side in (-1, 1)):
                here = range(number, number + 1)
                gain += self._turn_crossings(number, (upper, lower))
                self._swap(upper, lower, here)
                gain -= self._turn_crossings(number, (upper, lower))
                self._swap(lower, upper, here)
        return gain


def _between(places: Sequence[float], top: float, low: float) -> int:
    """How many of the sorted `places` lie strictly between two others."""
    return max(0, bisect_left(places, low) - bisect_right(places, top))


def _movable(upper: Lane, lower: Lane) -> bool:
    free = all(lane.kind in ("item", "trunk") for lane in (upper, lower))
    free &= not upper.series or upper.series != lower.series
    free &= not upper.coupled and not lower.coupled
    return free and upper.frames == lower.frames
