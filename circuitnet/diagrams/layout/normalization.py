"""Normalization: rewriting a scene so that every edge joins two neighbouring columns.

Sugiyama's method does this with a dummy node in each column that a long edge crosses. Here one
whole chain of dummy nodes is a single lane, so that it can be drawn as a straight line. A lane is
anything that keeps one height: an item in its column, a trunk across several columns, or the top or
bottom edge of a frame. A hop is an edge between two lanes, from one column to the next. A cross
link makes no hop, since it stays in its column. Feedback has a turn at each end instead: an edge
between its trunk and an item of the same column, on one side of that column.
"""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass, field
from typing import Literal

from circuitnet.diagrams.scene.items import Item, Kind, Link, Scene


@dataclass(eq=False)
class Lane:
    """Something that keeps one height from column `first` to `last`, inside the frames `frames`."""

    id: str
    kind: Literal["item", "trunk", "top", "bottom"]
    first: int
    last: int
    frames: tuple[str, ...]
    series: str = ""  # lanes of one series keep their order: the ports, or a register's bits
    coupled: str = ""  # shared by the lanes that cross links join
    # The hops to the left and to the right, by column. Each is an offset on this lane, the other
    # lane, and an offset on that one. Offsets run from -0.5 to 0.5, and tell a part's ports apart.
    left: dict[int, list[tuple[float, Lane, float]]] = field(default_factory=dict)
    right: dict[int, list[tuple[float, Lane, float]]] = field(default_factory=dict)
    # The turns, in the same form, by their column and side: -1 for left and 1 for right.
    turns: dict[tuple[int, int], list[tuple[float, Lane, float]]] = field(default_factory=dict)

    @property
    def columns(self) -> range:
        return range(self.first, self.last + 1)


def lanes_of(scene: Scene, free: Container[Kind] = ()) -> dict[str, Lane]:
    """Make the lanes, by the id of their item or trunk. A frame's id gets `-top` or `-bottom`.

    In a schematic, the ports of the `free` kinds need not keep their order.
    """
    ends = (0, len(scene.headings) - 1)

    def series(item: Item) -> str:
        return _schematic_series(item, free) if scene.style == "gates" else _series(item, ends)

    lanes = {
        item.id: Lane(item.id, "item", item.column, item.column, item.frames, series(item))
        for item in scene.items
        if item.id not in scene.stubs
    }
    for item in scene.items:
        for depth, frame in enumerate(item.frames, 1):
            for kind in ("top", "bottom"):
                id = f"{frame}-{kind}"
                edge = Lane(id, kind, item.column, item.column, item.frames[:depth])
                edge = lanes.setdefault(id, edge)
                edge.first, edge.last = min(edge.first, item.column), max(edge.last, item.column)
    for id, links in scene.trunks.items():
        source = scene.by_id[links[0].source]
        targets = [scene.by_id[link.target] for link in links]
        first, last = scene.trunk_columns(id)[0], scene.trunk_columns(id)[-1]
        frames = _enclosing_frames(lanes, targets, first, last)
        lanes[id] = trunk = Lane(id, "trunk", first, last, frames)
        offset = _pin_offset(links[0].source_pin, len(source.outputs))
        if links[0].is_feedback:
            _turn(lanes[source.id], offset, trunk, side=1)
        else:
            _hop(lanes[source.id], offset, trunk, 0, first)
        for column in trunk.columns[1:]:
            _hop(trunk, 0, trunk, 0, column)
    _couple(scene, lanes)
    ends_of_links = _entries(scene)
    for link in scene.links:
        if scene.is_cross(link) or link.source in scene.stubs:
            continue
        source, target = scene.by_id[link.source], scene.by_id[link.target]
        start = lanes[last_lane(scene, link)]
        if link.is_feedback:
            _turn(lanes[target.id], ends_of_links[link.id], start, side=-1)
            continue
        share = _pin_offset(link.source_pin, len(source.outputs)) if start.kind == "item" else 0
        _hop(start, share, lanes[target.id], ends_of_links[link.id], target.column)
    return lanes


def _couple(scene: Scene, lanes: dict[str, Lane]) -> None:
    groups: dict[str, set[str]] = {}
    for link in scene.cross_links:
        joined = {other for id in (link.source, link.target) for other in groups.get(id, [id])}
        groups |= dict.fromkeys(joined, joined)
    for id, group in groups.items():
        lanes[id].coupled = min(group)


def _series(item: Item, ends: tuple[int, int]) -> str:
    if item.kind in ("register", "next"):
        return f"bits of {item.name.rpartition('[')[0] or item.name}"
    return "ports" if item.column in ends and item.kind not in ("echo", "write") else ""


def _schematic_series(item: Item, free: Container[Kind]) -> str:
    """The bits of one port keep their order even if the ports are free."""
    if item.kind not in ("input", "output"):
        return ""
    if item.kind not in free:
        return "ports"
    return f"bits of {item.name.rpartition('[')[0]}" if "[" in item.name else ""


def _entries(scene: Scene) -> dict[str, float]:
    """The offset at which each link arrives. Only the pieces of a bus have an order to keep."""
    arriving: dict[str, list[Link]] = {}
    for link in scene.links:
        arriving.setdefault(link.target, []).append(link)
    offsets = dict.fromkeys((link.id for link in scene.links), 0.0)
    for id, links in arriving.items():
        if not scene.by_id[id].is_gate and links[0].weight is None and not links[0].count:
            links.sort(key=lambda link: scene.by_id[link.target].pin_place(link.target_pin))
            offsets |= {link.id: _pin_offset(n, len(links)) for n, link in enumerate(links)}
    return offsets


def last_lane(scene: Scene, link: Link) -> str:
    """The lane from which a link makes its last hop."""
    return link.trunk if scene.has_trunk(link) else link.source


def _enclosing_frames(
    lanes: dict[str, Lane], targets: list[Item], first: int, last: int
) -> tuple[str, ...]:
    """The innermost frame that spans a trunk and holds all its targets."""
    shared = targets[0].frames
    while any(target.frames[: len(shared)] != shared for target in targets):
        shared = shared[:-1]
    while shared and not (
        (frame := lanes[f"{shared[-1]}-top"]).first <= first and last <= frame.last
    ):
        shared = shared[:-1]
    return shared


def _pin_offset(pin: int, pins: int) -> float:
    return (pin + 0.5) / pins - 0.5 if pins else 0


def _turn(item: Lane, offset: float, trunk: Lane, side: int) -> None:
    item.turns.setdefault((item.first, side), []).append((offset, trunk, 0))
    trunk.turns.setdefault((item.first, side), []).append((0, item, offset))


def _hop(start: Lane, start_end: float, stop: Lane, stop_end: float, column: int) -> None:
    start.right.setdefault(column - 1, []).append((start_end, stop, stop_end))
    stop.left.setdefault(column, []).append((stop_end, start, start_end))
