"""Channel routing: right-angled wires through the gap between two columns.

Each net meets the gap at some heights on its left side and some on its right. One vertical segment
joins them, and lies on a numbered track. The order of the tracks decides how many wires cross, so
the segments are put in order one by one, each where it crosses the fewest (Sander, 2004). Segments
that do not overlap in height then share a track.

If one net enters at the height at which another leaves, the first must turn before the second, or
the two would run along one line. Where such vertical constraints form a cycle, one net gets a
dogleg (Deutsch, 1976): it has two vertical segments, and a level piece between them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Side = Literal["left", "right"]
Terminal = tuple[Side, float]  # a side of the gap, and a height on it

_CLEARANCE = 6  # Level wires that are closer than this many points would look like one.
_IMPROVEMENTS = 3  # how often each segment may move to a better place in the order


@dataclass(eq=False)
class Segment:
    """A vertical piece of a net, with the heights at which level wires leave it on each side."""

    left: set[float] = field(default_factory=set)
    right: set[float] = field(default_factory=set)
    track: int = 0

    @property
    def heights(self) -> list[float]:
        return sorted(self.left | self.right)

    @property
    def junctions(self) -> list[float]:
        """The heights at which three or four wires meet."""
        ends, heights = self.left & self.right, self.heights
        return [y for y in heights if len(heights) > 1 and (y in ends or y in heights[1:-1])]


@dataclass(frozen=True)
class Channel:
    """The routed gap. A net has one segment, or a left and a right one if it has a dogleg."""

    nets: Mapping[str, list[Segment]]
    tracks: int
    crossings: int

    def corners(self, net: str, start: Terminal, stop: Terminal) -> list[tuple[int, float]]:
        """The track and height of each corner on a net's way from one terminal to another."""
        segments = self.nets[net]
        first, last = (segments[0 if side == "left" else -1] for side, _ in (start, stop))
        if len(segments) == len(first.heights) == 1:
            return []
        if first is last:
            return [(first.track, start[1]), (first.track, stop[1])]
        [jog] = segments[0].right
        return [
            (first.track, start[1]),
            (first.track, jog),
            (last.track, jog),
            (last.track, stop[1]),
        ]


def route_channel(terminals: Mapping[str, set[Terminal]]) -> Channel:
    """Route the nets, by name. Terminals on one side must be at least 10 points apart."""
    nets = {
        net: [Segment(_heights_on("left", ends), _heights_on("right", ends))]
        for net, ends in terminals.items()
    }
    before = _break_cycles(nets)
    turning = [s for s in TopologicalSorter(before).static_order() if len(s.heights) > 1]
    costs = _crossing_costs(turning)
    order = _ordered(turning, before, costs)
    placed: list[tuple[float, float, Segment]] = []
    for segment in (turning[index] for index in order):
        top, *_, bottom = segment.heights
        in_the_way = (
            other.track
            for high, low, other in placed
            if top - _CLEARANCE <= low and high <= bottom + _CLEARANCE
        )
        segment.track = 1 + max(in_the_way, default=-1)
        placed.append((top, bottom, segment))
    through = np.array([s.heights[0] for s in before if len(s.heights) == 1])
    crossings = int(np.triu(costs[np.ix_(order, order)], 1).sum())
    crossings += sum(int(((top < through) & (through < low)).sum()) for top, low, _ in placed)
    return Channel(nets, 1 + max((s.track for s in turning), default=-1), crossings)


def _heights_on(side: Side, terminals: set[Terminal]) -> set[float]:
    return {y for at, y in terminals if at == side}


def _break_cycles(nets: dict[str, list[Segment]]) -> dict[Segment, list[Segment]]:
    """Add doglegs in place, and return for each segment those that must lie to its left."""
    while True:
        before = _constraints([*nets.values()])
        try:
            TopologicalSorter(before).prepare()
            return before
        except CycleError as error:
            whole = {each[0]: net for net, each in nets.items() if len(each) == 1}
            segment = min((s for s in error.args[1] if s in whole), key=lambda s: len(s.heights))
            jog = _jog_height(segment, sorted({y for s in before for y in s.heights}))
            nets[whole[segment]] = [Segment(segment.left, {jog}), Segment({jog}, segment.right)]


def _constraints(nets: list[list[Segment]]) -> dict[Segment, list[Segment]]:
    entering: dict[int, list[tuple[float, Segment]]] = defaultdict(list)
    for first, *_ in nets:
        for y in sorted(first.left):
            entering[int(y // _CLEARANCE)].append((y, first))

    def near(height: float) -> Iterator[Segment]:
        for bucket in range(int(height // _CLEARANCE) - 1, int(height // _CLEARANCE) + 2):
            yield from (other for y, other in entering[bucket] if abs(y - height) < _CLEARANCE)

    before: dict[Segment, list[Segment]] = {}
    for *firsts, last in nets:
        before |= {first: [] for first in firsts}
        before[last] = firsts + [s for y in sorted(last.right) for s in near(y) if s is not last]
    return before


def _jog_height(segment: Segment, taken: list[float]) -> float:
    """A height for a dogleg that is clear of all `taken`, and near the segment's middle."""
    if through := segment.left & segment.right:
        return min(through)
    free = [(a + b) / 2 for a, b in pairwise(taken) if b - a >= 2 * _CLEARANCE]
    middle = (segment.heights[0] + segment.heights[-1]) / 2
    return min([*free, taken[0] - 10, taken[-1] + 10], key=lambda y: abs(y - middle))


def _crossing_costs(segments: list[Segment]) -> NDArray[np.int64]:
    """Item `[a, b]` is how often segments `a` and `b` cross each other's wires if `a` is left."""
    tops, bottoms = (np.array([s.heights[end] for s in segments]) for end in (0, -1))

    def spanning(heights: set[float]) -> NDArray[np.int64]:
        y = np.array([*heights])[:, None]
        counts: NDArray[np.int64] = ((tops < y) & (y < bottoms)).sum(axis=0)
        return counts

    costs = np.zeros((len(segments), len(segments)), np.int64)
    for index, segment in enumerate(segments):
        costs[index] += spanning(segment.right)
        costs[:, index] += spanning(segment.left)
    return costs


def _ordered(
    segments: list[Segment], before: Mapping[Segment, list[Segment]], costs: NDArray[np.int64]
) -> list[int]:
    """The segments' numbers from left to right. They come in an order that `before` allows."""
    number = {segment: index for index, segment in enumerate(segments)}
    costs = costs.copy()
    for segment in segments:
        for other in before[segment]:  # This is more than any number of crossings.
            costs[number[segment], number[other]] += 1 << 32
    order: list[int] = []
    for index in [*range(len(segments))] * (1 + _IMPROVEMENTS):
        if index in order:
            order.remove(index)
        # Moving it right past another trades one of their two costs for the other.
        changes = np.cumsum([0, *(costs[order, index] - costs[index, order])])
        order.insert(int(changes.argmin()), index)
    return order
