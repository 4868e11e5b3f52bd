"""Choosing the tidiest of several layouts of a schematic.

Crossing minimization counts as if every link were a straight line of its own. Wires that share a
net and turn at right angles cross differently, and their corners matter too. So a small schematic
is laid out and wired in several of the best orders, and the results are compared as they are drawn.
A local search then tries moves that the straight lines argue against, such as taking the clock
round the edge of the picture, and keeps each that helps.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from math import inf

from circuitnet.diagrams.layout.boxes import Box
from circuitnet.diagrams.layout.coordinate_assignment import Layout, assign_coordinates
from circuitnet.diagrams.layout.crossing_minimization import orders
from circuitnet.diagrams.layout.normalization import Lane, lanes_of
from circuitnet.diagrams.scene.items import Item, Kind, Scene

# The number of layouts that are compared is this, divided by the scene's size. It trades time for
# tidiness, which shows most in a picture that is small enough for an exam sheet.
_EFFORT = 3000
_MOST_LAYOUTS = 6
_SEARCH_EFFORT, _ROUNDS = 6000, 2  # likewise for the local search, and its passes over the moves
# What each blemish costs, in crossings.
_CORNER, _PORT_OUT_OF_ORDER, _LOOP_OUTSIDE, _POINT_OF_WIRE = 0.25, 1, 3, 1 / 150
_BIT_OUT_OF_ORDER = 10  # how much worse the wrong order is within a bus

_Move = Callable[[Layout], dict[str, float]]  # new heights for some lanes


def tidiest_layout(scene: Scene, boxes: Mapping[str, Box]) -> Layout:
    """Place and wire a schematic. Its ports leave their declared order if that pays."""
    best = min(_layouts(scene, boxes), key=lambda layout: _untidiness(scene, layout))
    if scene.frames:  # A move could take a lane out of its frame.
        return best
    least, tried = _untidiness(scene, best), {_order(scene, best, {})}
    budget = _SEARCH_EFFORT // max(scene.segments, 1)
    for _ in range(_ROUNDS):
        for move in _moves(scene, best):
            if len(tried) > budget:
                return best
            if (order := _order(scene, best, move(best))) in tried:
                continue
            tried.add(order)
            layout = assign_coordinates(scene, boxes, best.lanes, [*map(list, order)])
            if (untidiness := _untidiness(scene, layout)) < least:
                best, least = layout, untidiness
    return best


def _moves(scene: Scene, layout: Layout) -> Iterator[_Move]:
    """Changes to try, the likeliest to help first."""
    sources = {id: links[0].source for id, links in scene.trunks.items()}
    for id, source in sorted(sources.items(), key=lambda pair: -len(scene.trunks[pair[0]])):
        if scene.trunks[id][0].is_feedback:
            yield partial(_mirrored, id, source)
        elif scene.by_id[source].column == 0 and len(scene.trunks[id]) > 1:
            yield from (partial(_to_edge, (id, source), side) for side in (1, -1))
    for column in _order(scene, layout, {}):
        yield from (partial(_exchanged, one.id, other.id) for one, other in pairwise(column))


def _mirrored(trunk: str, source: str, layout: Layout) -> dict[str, float]:
    """Feedback passes on the other side of its source."""
    return {trunk: layout.y[source] + (1 if layout.y[trunk] < layout.y[source] else -1)}


def _to_edge(ids: tuple[str, ...], side: int, layout: Layout) -> dict[str, float]:
    return dict.fromkeys(ids, side * inf)


def _exchanged(one: str, other: str, layout: Layout) -> dict[str, float]:
    return {one: layout.y[other], other: layout.y[one]}


def _order(scene: Scene, layout: Layout, moved: dict[str, float]) -> tuple[tuple[Lane, ...], ...]:
    """The lanes of each column from the top, if some were `moved` to these heights."""
    y = layout.y | moved
    columns: list[list[Lane]] = [[] for _ in scene.headings]
    for lane in sorted(layout.lanes.values(), key=lambda lane: y[lane.id]):
        for column in lane.columns:
            columns[column].append(lane)
    return tuple(map(tuple, columns))


def _layouts(scene: Scene, boxes: Mapping[str, Box]) -> Iterator[Layout]:
    count = min(_MOST_LAYOUTS, _EFFORT // max(scene.segments, 1))
    freedoms: list[tuple[Kind, ...]] = [(), ("input",), ("input", "output")]
    freedoms = freedoms if count >= 2 * len(freedoms) else freedoms[-1:]
    for free in freedoms:
        lanes = lanes_of(scene, free)
        found = sorted(orders(lanes.values(), len(scene.headings)), key=lambda pair: pair[0])
        distinct = {tuple(map(tuple, columns)): columns for _, columns in found}
        for columns in [*distinct.values()][: max(1, count // len(freedoms))]:
            yield assign_coordinates(scene, boxes, lanes, columns)


def _goes_round(scene: Scene, layout: Layout, trunk: str) -> bool:
    """Whether feedback between the gates of one column passes outside them, unlike a textbook's."""
    links = scene.trunks[trunk]
    gates = {links[0].source, *(link.target for link in links)}
    if not links[0].is_feedback or len(scene.trunk_columns(trunk)) > 1 or len(gates) == 1:
        return False
    heights = [layout.y[id] for id in gates]
    return not min(heights) < layout.y[trunk] < max(heights)


def _are_bits(one: Item, other: Item) -> bool:
    """Whether two ports are bits of one bus."""
    return one.name.rpartition("[")[0] == other.name.rpartition("[")[0] != ""


def _untidiness(scene: Scene, layout: Layout) -> float:
    assert layout.wiring
    channels = layout.wiring.channels
    segments = [segment for c in channels for net in c.nets.values() for segment in net]
    corners = sum(len(s.heights) - len(s.junctions) for s in segments if len(s.heights) > 1)
    length = sum(segment.heights[-1] - segment.heights[0] for segment in segments)
    out_of_order = sum(
        (layout.y[one.id] > layout.y[other.id])
        * (_BIT_OUT_OF_ORDER if _are_bits(one, other) else 1)
        for kinds in (("input", "clock"), ("output",))
        for one, other in pairwise(item for item in scene.items if item.kind in kinds)
    )
    crossings = sum(channel.crossings for channel in channels)
    blemishes = _CORNER * corners + _PORT_OUT_OF_ORDER * out_of_order
    blemishes += _LOOP_OUTSIDE * sum(_goes_round(scene, layout, id) for id in scene.trunks)
    return crossings + blemishes + _POINT_OF_WIRE * (length + layout.height)
