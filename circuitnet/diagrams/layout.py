"""Where everything goes, in points, with y growing downward.

Lines run level through a column and curve only in the gap between two, and all text lies within
columns. So no line runs through a shape, and no text meets other text.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from circuitnet.diagrams.boxes import Box
from circuitnet.diagrams.lanes import Lane, feeder, lanes_of
from circuitnet.diagrams.lettering import short, width
from circuitnet.diagrams.levelling import Levelling
from circuitnet.diagrams.ordering import order
from circuitnet.diagrams.scene import Link, Scene

HEADING_TEXT = 11
FRAME_TEXT = 10
FRAME_MARGIN = 5


@dataclass(frozen=True)
class Column:
    left: float
    middle: float
    right: float


@dataclass(frozen=True)
class Layout:
    boxes: dict[str, Box]
    lanes: dict[str, Lane]
    columns: list[Column]
    y: dict[str, float]  # of each lane's middle
    starts: dict[str, float]  # the height at which each trunk and each link's last hop begins
    stops: dict[str, float]  # and at which it ends
    height: float


def lay_out(scene: Scene, boxes: dict[str, Box]) -> Layout:
    lanes = lanes_of(scene)
    columns = order(lanes.values(), len(scene.headings))
    hops = _hops(scene, boxes, columns)
    y = _heights(scene, boxes, lanes, columns, hops)
    starts = {id: y[hop.start] + hop.exit for id, hop in hops.items()}
    stops = {id: y[hop.stop] + hop.entry for id, hop in hops.items()}
    drops = [0.0] * len(columns)
    for id, hop in hops.items():
        gap = lanes[hop.stop].first
        drops[gap] = max(drops[gap], abs(stops[id] - starts[id]))
    height = max((y[id] + _reach(lane, boxes) for id, lane in lanes.items()), default=0)
    return Layout(boxes, lanes, _columns(scene, boxes, lanes, drops), y, starts, stops, height)


@dataclass(frozen=True)
class _Hop:
    start: str
    exit: float
    stop: str
    entry: float


def _hops(scene: Scene, boxes: dict[str, Box], columns: list[list[Lane]]) -> dict[str, _Hop]:
    """Each trunk's first hop and each link's last. Links enter a pin in the order they arrive."""

    def exit(link: Link, lane: str) -> float:
        return boxes[lane].exits[link.source_pin] if lane in boxes else 0

    hops = {
        id: _Hop(link.source, exit(link, link.source), id, 0)
        for id, (link, *_) in scene.trunks.items()
    }
    places = [{lane.id: place for place, lane in enumerate(column)} for column in columns]
    pins: dict[tuple[str, int], list[Link]] = defaultdict(list)
    for link in scene.links:
        pins[link.target, link.target_pin].append(link)
    for (target, pin), links in pins.items():
        before = places[scene.by_id[target].column - 1]
        links.sort(key=lambda link: (before[feeder(scene, link)], link.source_pin))
        for link, entry in zip(links, boxes[target].entries[pin], strict=True):
            start = feeder(scene, link)
            hops[link.id] = _Hop(start, exit(link, start), target, entry)
    return hops


def _reach(lane: Lane, boxes: dict[str, Box]) -> float:
    return boxes[lane.id].height / 2 if lane.kind == "item" else 0


def _heights(
    scene: Scene,
    boxes: dict[str, Box],
    lanes: dict[str, Lane],
    columns: list[list[Lane]],
    hops: dict[str, _Hop],
) -> dict[str, float]:
    if not lanes:
        return {}
    number = {id: index for index, id in enumerate(lanes)}
    program = Levelling(len(lanes))
    between_trunks = {"layers": 9, "parts": 10, "overview": 19}[scene.view]
    between_boxes = 14
    if scene.is_crowded and not scene.groups:
        between_trunks, between_boxes = 6, 7
    for column in columns:
        for upper, lower in pairwise(column):
            clear = between_trunks if upper.kind == lower.kind == "trunk" else between_boxes
            clear += 8 if upper.kind == "top" else -5 if lower.kind == "bottom" else 0
            gap = _reach(upper, boxes) + clear + _reach(lower, boxes)
            program.keep_apart(number[upper.id], number[lower.id], gap)
    for hop in hops.values():
        ends, offset = (number[hop.start], number[hop.stop]), hop.exit - hop.entry
        # A tie would leave a trunk halfway, with a bend at each end.
        program.pull(*ends, offset, 1.1 if lanes[hop.stop].kind == "trunk" else 1)
    for low, high in pairwise(item for item in scene.items if item.kind in ("input", "register")):
        if low.name.rpartition("[")[0] == high.name.rpartition("[")[0] != "":
            program.pull(number[low.id], number[high.id], 0, 2.5)  # a bus's bits stay together
    for group in scene.groups:
        program.pull(number[f"{group.id}-top"], number[f"{group.id}-bottom"], 0, 2)
    y = dict(zip(lanes, program.solve(), strict=True))
    top = min(y[id] - _reach(lane, boxes) for id, lane in lanes.items())
    return {id: height - top for id, height in y.items()}


def _columns(
    scene: Scene, boxes: dict[str, Box], lanes: dict[str, Lane], drops: list[float]
) -> list[Column]:
    """Make like boxes in a column equally wide, and a gap wider where its lines are steep."""
    widest: dict[tuple[int, str], float] = defaultdict(float)
    for item in scene.items:
        widest[item.column, item.kind] = max(widest[item.column, item.kind], boxes[item.id].width)
    before = [width(heading, HEADING_TEXT) / 2 + 4 for heading in scene.headings]
    after, nesting = [*before], [0] * len(before)
    for item in scene.items:
        box, column = boxes[item.id], item.column
        box.width = widest[column, item.kind]
        before[column] = max(before[column], box.width / 2 + box.before)
        after[column] = max(after[column], box.width / 2 + box.after)
    for group in scene.groups:
        frame = lanes[f"{group.id}-top"]
        name = width(short(group.name), FRAME_TEXT, bold=True) + 4
        after[frame.first] = max(after[frame.first], name - before[frame.first])
        nesting[frame.first] = max(nesting[frame.first], len(frame.groups))
    columns, x, frames = [], 0.0, 2 * FRAME_MARGIN * max(nesting)
    widest_gap = 70 if scene.is_crowded else 170
    for number, drop in enumerate(drops):
        x += min(22 + frames + drop * 0.36, max(widest_gap, drop * 0.1)) if number else 0
        columns.append(Column(x, x + before[number], x + before[number] + after[number]))
        x = columns[-1].right
    return columns
