"""Coordinate assignment: turning the order of the lanes into positions.

Heights come from a linear program, as in Gansner and others (1993), which HiGHS solves. Its
constraints keep neighbouring lanes apart, and it minimizes the total vertical distance that lines
travel. Each column is then made as wide as its boxes and their labels.

Lines run level through a column and curve only in the gap between two, and all text lies within
columns. So no line runs through a shape, and no text meets other text. A cross link returns
through the room below or above its source. Positions are in points, with y growing downward.

In a schematic the heights lie on a grid, and each gap is as wide as the wires that turn in it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil, floor, sqrt

import numpy as np
from numpy.typing import NDArray

from circuitnet.diagrams.labels import short, width
from circuitnet.diagrams.layout.boxes import Box
from circuitnet.diagrams.layout.normalization import Lane, last_lane
from circuitnet.diagrams.layout.symbols import GRID
from circuitnet.diagrams.layout.wires import TRACK, Wiring, wire
from circuitnet.diagrams.scene.items import TERMINALS, Link, Scene
from circuitnet.model.errors import CircuitError
from circuitnet.model.limits import limits
from circuitnet.system.deadline import Deadline, OutOfTime
from circuitnet.system.highs import solve_in_slices

# A cost on every height, which breaks ties but is too weak to bend a line.
_DRIFT = 1e-4
_STRAIGHTENINGS = 2  # see `_HeightProgram.solve`
HEADING_TEXT = 11  # the font size of a column's heading
FRAME_TEXT = 10  # the font size of a frame's name
FRAME_MARGIN = 5
CROSS_ROOM = 44  # between two boxes, for cross links to pass
CROSS_STEP = 5  # between cross links that run side by side


@dataclass(frozen=True)
class ColumnExtent:
    """The x of a column's two edges, and of the line on which its boxes are centred."""

    left: float
    middle: float
    right: float
    first_track: float = 0  # in a schematic, the x of the first vertical wire in the gap before it


@dataclass(frozen=True)
class Layout:
    """The position of everything in a scene, by id."""

    boxes: Mapping[str, Box]
    lanes: dict[str, Lane]
    columns: list[ColumnExtent]
    y: dict[str, float]  # of each lane's middle
    starts: dict[str, float]  # the height at which each trunk and each link's last hop begins
    stops: dict[str, float]  # and at which it ends
    height: float
    wiring: Wiring | None = None  # only for a schematic


def assign_coordinates(
    scene: Scene, boxes: Mapping[str, Box], lanes: dict[str, Lane], columns: list[list[Lane]]
) -> Layout:
    """Place the lanes, given their order in each of the `columns`."""
    hops = _hops(scene, boxes, columns)
    y = _heights(scene, boxes, lanes, columns, hops)
    starts = {id: y[hop.start] + hop.exit for id, hop in hops.items()}
    stops = {id: y[hop.stop] + hop.entry for id, hop in hops.items()}
    height = max((y[id] + _extent(lane, boxes)[1] for id, lane in lanes.items()), default=0)
    for link in scene.cross_links:
        height = max(height, y[link.source] + boxes[link.source].height / 2 + CROSS_ROOM / 4)
    if scene.style == "gates":
        wiring = wire(scene, starts, stops)
        extents = _columns(scene, boxes, lanes, [TRACK * (c.tracks + 1) for c in wiring.channels])
        return Layout(boxes, lanes, extents, y, starts, stops, height, wiring)
    drops = [0.0] * len(columns)  # the most that a line rises or falls in the gap before each
    for id, hop in hops.items():
        gap = lanes[hop.stop].first
        if not hop.is_cross:
            drops[gap] = max(drops[gap], abs(stops[id] - starts[id]))
    _equalize_widths(scene, boxes)
    return Layout(boxes, lanes, _columns(scene, boxes, lanes, drops), y, starts, stops, height)


@dataclass(frozen=True)
class _Hop:
    """A line from lane `start` to lane `stop`, with its offset from the middle of each."""

    start: str
    exit: float
    stop: str
    entry: float
    is_cross: bool = False
    strength: float = 1  # how much it matters that the line is level


def _hops(scene: Scene, boxes: Mapping[str, Box], columns: list[list[Lane]]) -> dict[str, _Hop]:
    """Each trunk's first hop and each link's last. Links enter a pin in the order they arrive."""

    def exit(link: Link, lane: str) -> float:
        return boxes[lane].exits[link.source_pin] if lane in boxes else 0

    readers = Counter((link.source, link.source_pin) for link in scene.links)

    def strength(link: Link) -> float:
        """In a schematic, the links of a net share their corners, and feedback has them anyway."""
        if scene.style != "gates":
            return 1
        if link.is_feedback:
            return 0.1
        # Symbols line up along their data, so wires to outputs and control pins give way.
        source, target = scene.by_id[link.source], scene.by_id[link.target]
        is_control = target.kind == "register" and link.target_pin > 0
        gives_way = target.kind == "output" or (is_control and source.kind != "register")
        return (0.3 if gives_way else 1) / sqrt(readers[link.source, link.source_pin])

    hops = {
        id: _Hop(link.source, exit(link, link.source), id, 0, strength=strength(link))
        for id, (link, *_) in scene.trunks.items()
    }
    places = [{lane.id: place for place, lane in enumerate(column)} for column in columns]
    pins: dict[tuple[str, int], list[Link]] = defaultdict(list)
    for link in scene.links:
        pins[link.target, 0 if scene.by_id[link.target].is_gate else link.target_pin].append(link)
    for (target, pin), links in pins.items():
        column = scene.by_id[target].column
        links.sort(key=lambda link: _arrival(scene, link, places[column - 1], places[column]))
        for link, entry in zip(links, boxes[target].entries[pin], strict=True):
            start = last_lane(scene, link)
            if start in scene.stubs:
                hops[link.id] = _Hop(target, entry, target, entry)
                continue
            is_cross = scene.is_cross(link)
            hops[link.id] = _Hop(start, exit(link, start), target, entry, is_cross, strength(link))
    return hops


def _arrival(
    scene: Scene, link: Link, before: dict[str, int], beside: dict[str, int]
) -> tuple[int, int, int]:
    """A key that orders a pin's links. Those that turn are first from above, last from below."""
    start = last_lane(scene, link)
    if not scene.is_cross(link) and not link.is_feedback:
        return 0, before.get(start, len(before)), link.source_pin
    return -1 if beside[start] < beside[link.target] else 1, -beside[start], 0


def _extent(lane: Lane, boxes: Mapping[str, Box]) -> tuple[float, float]:
    """How far a lane reaches above and below its middle."""
    if lane.kind != "item":
        return 0, 0
    box = boxes[lane.id]
    return box.height / 2 + box.above, box.height / 2 + box.below


def _heights(
    scene: Scene,
    boxes: Mapping[str, Box],
    lanes: dict[str, Lane],
    columns: list[list[Lane]],
    hops: dict[str, _Hop],
) -> dict[str, float]:
    if not lanes:
        return {}
    number = {id: index for index, id in enumerate(lanes)}
    program = _HeightProgram(len(lanes))
    between_trunks = {"layers": 9, "overview": 19}.get(scene.view, 10)
    is_schematic = scene.style == "gates"
    between_boxes = 10 if is_schematic else 14
    if scene.is_crowded and not scene.frames:
        between_trunks, between_boxes = 6, 7
    terminals = {item.id for item in scene.items if item.kind in TERMINALS}
    self_reading = {link.source for link in scene.cross_links if link.source == link.target}
    for column in columns:
        for upper, lower in pairwise(column):
            clear = between_trunks if upper.kind == lower.kind == "trunk" else between_boxes
            clear += 8 if upper.kind == "top" else -5 if lower.kind == "bottom" else 0
            if upper.id in self_reading or upper.coupled == lower.coupled != "":
                clear = CROSS_ROOM
            if is_schematic:
                clear = max(clear, between_trunks) + 6 * (upper.kind == "top")
                clear = 2 if {upper.id, lower.id} & terminals else clear
            gap = _extent(upper, boxes)[1] + clear + _extent(lower, boxes)[0]
            gap = GRID * ceil(gap / GRID) if is_schematic else gap
            program.keep_apart(number[upper.id], number[lower.id], gap)
    for hop in hops.values():
        if hop.start == hop.stop:
            continue
        ends, offset = (number[hop.start], number[hop.stop]), hop.exit - hop.entry
        # A tie would leave a trunk halfway, with a bend at each end.
        program.pull(*ends, offset, (1.1 if lanes[hop.stop].kind == "trunk" else 1) * hop.strength)
    for low, high in pairwise(item for item in scene.items if item.kind in ("input", "register")):
        if low.name.rpartition("[")[0] == high.name.rpartition("[")[0] != "" and not is_schematic:
            program.pull(number[low.id], number[high.id], 0, 2.5)  # a bus's bits stay together
    for frame in scene.frames:
        program.pull(number[f"{frame.id}-top"], number[f"{frame.id}-bottom"], 0, 2)
    y = dict(zip(lanes, program.solve(_STRAIGHTENINGS * is_schematic), strict=True))
    top = min(y[id] - _extent(lane, boxes)[0] for id, lane in lanes.items())
    if is_schematic:  # All gaps and offsets are on the grid, so rounding down keeps every one.
        return {id: GRID * (floor(at / GRID + 0.01) - floor(top / GRID)) for id, at in y.items()}
    return {id: height - top for id, height in y.items()}


def _equalize_widths(scene: Scene, boxes: Mapping[str, Box]) -> None:
    """Make like boxes in a column equally wide."""
    widest: dict[tuple[int, str], float] = defaultdict(float)
    for item in scene.items:
        widest[item.column, item.kind] = max(widest[item.column, item.kind], boxes[item.id].width)
    for item in scene.items:
        boxes[item.id].width = widest[item.column, item.kind]


def _columns(
    scene: Scene, boxes: Mapping[str, Box], lanes: dict[str, Lane], needs: Sequence[float]
) -> list[ColumnExtent]:
    """Place the columns, given what the gap before each `needs`.

    In a schematic that is a width. Otherwise it is how far a line drops there, and steep lines get
    a wider gap.
    """
    before = [width(heading, HEADING_TEXT) / 2 + 4 for heading in scene.headings]
    after, nesting = [*before], [0] * len(before)
    for item in scene.items:
        box, column = boxes[item.id], item.column
        before[column] = max(before[column], box.width / 2 + box.before)
        after[column] = max(after[column], box.width / 2 + box.after)
    groups = Counter((lane.first, lane.coupled) for lane in lanes.values() if lane.coupled)
    largest_group = {column: count for (column, _), count in groups.most_common()[::-1]}
    for column, count in largest_group.items():
        before[column] += CROSS_STEP * count  # Cross links turn on both sides of the boxes.
        after[column] += 3 * CROSS_STEP
    for frame in scene.frames:
        top = lanes[f"{frame.id}-top"]
        name = width(short(frame.name), FRAME_TEXT, bold=True) + 4
        after[top.first] = max(after[top.first], name - before[top.first])
        nesting[top.first] = max(nesting[top.first], len(top.frames))
    columns, x, margins = [], 0.0, 2 * FRAME_MARGIN * max(nesting)
    widest_gap = 70 if scene.is_crowded else 170
    least_gap, slope = (14, 0.15) if scene.is_compact else (22, 0.36)
    for number, need in enumerate(needs):
        first_track = ceil(x + margins / 2) + 5 + TRACK
        if number and scene.style == "gates":
            x = first_track + need - TRACK + 5 + margins / 2
        elif number:
            x += min(least_gap + margins + need * slope, max(widest_gap, need * 0.1))
        middle = x + before[number]
        columns.append(ColumnExtent(x, middle, middle + after[number], first_track))
        x = columns[-1].right
    return columns


@dataclass
class _HeightProgram:
    """A linear program over `count` heights, which are numbered from 0 and grow downward."""

    count: int
    gaps: dict[tuple[int, int], float] = field(default_factory=dict)
    pulls: list[tuple[int, int, float, float]] = field(default_factory=list)

    def keep_apart(self, upper: int, lower: int, gap: float) -> None:
        """Require `lower` to be at least `gap` points below `upper`."""
        self.gaps[upper, lower] = gap

    def pull(self, one: int, other: int, offset: float, strength: float) -> None:
        """Charge `strength` for each point by which `other - one` misses `offset`."""
        self.pulls.append((one, other, offset, strength))

    def solve(self, straightenings: int = 0) -> list[float]:
        """Return the mean of the highest and lowest optimum, which centres whatever can slide.

        A right-angled wire has two corners however little it drops. So each straightening solves
        again, with the lines that are nearly level pulling hardest. That is the reweighted L1
        minimization of Candès, Wakin and Boyd (2008).
        """
        import highspy

        solver = highspy.Highs()  # type: ignore[no-untyped-call]
        solver.silent()
        # A presolved program starts afresh in every slice of time, and so might never finish.
        solver.setOptionValue("presolve", "off")
        count, slacks = self.count, 2 * len(self.pulls)
        solver.addVars(count + slacks, np.zeros(count + slacks), np.full(count + slacks, np.inf))
        strengths = np.repeat([pull[3] for pull in self.pulls], 2)
        for (upper, lower), gap in self.gaps.items():
            solver.addRow(gap, np.inf, 2, np.array([lower, upper]), np.array([1.0, -1.0]))
        for number, (one, other, offset, _) in enumerate(self.pulls):
            terms = np.array([other, one, count + 2 * number, count + 2 * number + 1])
            solver.addRow(offset, offset, 4, terms, np.array([1.0, -1.0, 1.0, -1.0]))

        deadline = Deadline(limits.layout_seconds)

        def check_time() -> None:
            if deadline.passed:
                raise OutOfTime(
                    f"the layout was stopped after {limits.layout_seconds:g} s"
                    " (circuitnet.limits.layout_seconds); --cone or --overview draws less"
                )

        heights = np.arange(count, dtype=np.int32)

        def centred(costs: NDArray[np.float64]) -> list[float]:
            solver.changeColsCost(slacks, count + np.arange(slacks, dtype=np.int32), costs)
            answers: list[np.ndarray] = []
            for drift in (_DRIFT, -_DRIFT):
                lowest = answers[0].max() if answers else np.inf
                solver.changeColsBounds(count, heights, np.zeros(count), np.full(count, lowest))
                solver.changeColsCost(count, heights, np.full(count, drift))
                if not solve_in_slices(solver, check_time):
                    status = solver.modelStatusToString(solver.getModelStatus())
                    raise CircuitError(f"the layout failed: {status}")
                answers.append(np.array(solver.getSolution().col_value[:count]))
            middle: list[float] = np.mean(answers, axis=0).tolist()
            return middle

        y = centred(strengths)
        for _ in range(straightenings):
            misses = [abs(y[other] - y[one] - offset) for one, other, offset, _ in self.pulls]
            y = centred(strengths * (0.2 + 20 / (np.repeat(misses, 2) + GRID)))
        return y
