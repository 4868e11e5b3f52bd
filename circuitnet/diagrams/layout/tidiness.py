"""Choosing the tidiest of several layouts of a schematic.

Crossing minimization counts as if every link were a straight line of its own. Wires that share a
net and turn at right angles cross differently, and their corners matter too. So a small schematic
is laid out and wired in several of the best orders, and the results are compared as they are drawn.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise

from circuitnet.diagrams.layout.boxes import Box
from circuitnet.diagrams.layout.coordinate_assignment import Layout, assign_coordinates
from circuitnet.diagrams.layout.crossing_minimization import orders
from circuitnet.diagrams.layout.normalization import lanes_of
from circuitnet.diagrams.scene.items import Kind, Scene

# The number of layouts that are compared is this, divided by the scene's size. It trades time for
# tidiness, which shows most in a picture that is small enough for an exam sheet.
_EFFORT = 3000
_MOST_LAYOUTS = 36
# What each blemish costs, in crossings.
_CORNER, _PORT_OUT_OF_ORDER, _POINT_OF_WIRE = 0.25, 1, 1 / 150


def tidiest_layout(scene: Scene, boxes: Mapping[str, Box]) -> Layout:
    """Place and wire a schematic. Its ports leave their declared order if that pays."""
    return min(_layouts(scene, boxes), key=lambda layout: _untidiness(scene, layout))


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


def _untidiness(scene: Scene, layout: Layout) -> float:
    assert layout.wiring
    channels = layout.wiring.channels
    segments = [segment for c in channels for net in c.nets.values() for segment in net]
    corners = sum(len(s.heights) - len(s.junctions) for s in segments if len(s.heights) > 1)
    length = sum(segment.heights[-1] - segment.heights[0] for segment in segments)
    out_of_order = sum(
        layout.y[one.id] > layout.y[other.id]
        for kind in ("input", "output")
        for one, other in pairwise(item for item in scene.items if item.kind == kind)
    )
    crossings = sum(channel.crossings for channel in channels)
    blemishes = _CORNER * corners + _PORT_OUT_OF_ORDER * out_of_order
    return crossings + blemishes + _POINT_OF_WIRE * (length + layout.height)
