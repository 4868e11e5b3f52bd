"""The wires of a schematic: the corners of each trunk and link, and the dots where they branch.

A wire is level within a column, and turns only in the gaps, which channel_routing.py fills. All
that leaves one pin is a net. Feedback turns round in the gap after its source, runs back along its
trunk, and turns round again in the gap before its target.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from circuitnet.diagrams.layout.channel_routing import Channel, Terminal, route_channel
from circuitnet.diagrams.render.canvas import Point
from circuitnet.diagrams.scene.items import Link, Scene

TRACK = 10  # the distance between vertical wires


@dataclass(frozen=True)
class Passage:
    """The way of a trunk or link through the gap before column `gap`."""

    net: str
    gap: int
    start: Terminal
    stop: Terminal


@dataclass(frozen=True)
class Wiring:
    """The `channels` before the columns, and the passage of each trunk and link, by its id."""

    channels: list[Channel]
    passages: dict[str, Passage]

    def corners(self, id: str, first_track: float) -> list[Point]:
        """Where a trunk or link turns, given the x of the first track in its gap."""
        way = self.passages[id]
        corners = self.channels[way.gap].corners(way.net, way.start, way.stop)
        return [(first_track + TRACK * track, y) for track, y in corners]

    def junctions(self, gap: int, first_track: float) -> Iterator[tuple[str, Point]]:
        """Each point of a gap where a net branches, after the net's name."""
        for net, segments in self.channels[gap].nets.items():
            for segment in segments:
                x = first_track + TRACK * segment.track
                yield from ((net, (x, y)) for y in segment.junctions)


def net_of(link: Link) -> str:
    return f"w{link.source}_{link.source_pin}"


def wire(scene: Scene, starts: dict[str, float], stops: dict[str, float]) -> Wiring:
    """Route every gap, given the heights at which each trunk's and link's hop starts and stops."""
    passages = {}
    terminals: list[dict[str, set[Terminal]]] = [defaultdict(set) for _ in scene.headings]
    for id, (link, *_) in scene.trunks.items():
        stop: Terminal = "left" if link.is_feedback else "right", stops[id]
        gap = scene.by_id[link.source].column + 1
        passages[id] = Passage(net_of(link), gap, ("left", starts[id]), stop)
        for gap in scene.trunk_columns(id)[1:]:
            terminals[gap][net_of(link)] |= {("left", stops[id]), ("right", stops[id])}
    for link in (link for link in scene.links if link.source not in scene.stubs):
        start: Terminal = "right" if link.is_feedback else "left", starts[link.id]
        gap = scene.by_id[link.target].column
        passages[link.id] = Passage(net_of(link), gap, start, ("right", stops[link.id]))
    for way in passages.values():
        terminals[way.gap][way.net] |= {way.start, way.stop}
    return Wiring([route_channel(nets) for nets in terminals], passages)
