"""Drawing a scene on a canvas, and the colours and line styles of the "neurons" style.

Given values, a neuron that fires is filled, and a line that carries 1 is bold.
"""

from __future__ import annotations

from collections import defaultdict
from math import sqrt

import graphviz

from circuitnet.diagrams.labels import width
from circuitnet.diagrams.layout.boxes import BAR_ROOM, LINK_TEXT, LabelledScene
from circuitnet.diagrams.layout.coordinate_assignment import CROSS_ROOM, CROSS_STEP, HEADING_TEXT
from circuitnet.diagrams.render import canvas as colours
from circuitnet.diagrams.render.canvas import Canvas, Point
from circuitnet.diagrams.render.painter import Painter
from circuitnet.diagrams.render.schematic import SchematicPainter
from circuitnet.diagrams.scene.items import Item, Kind, Link
from circuitnet.diagrams.scene.overview import STATE_BLOCKS
from circuitnet.diagrams.scene.stateful import holds_state
from circuitnet.model.unknowns import DONT_CARE, UNDRIVEN

_PORT = {"fillcolor": "#e4e9ef", "color": "#5b6673"}
_STYLES: dict[Kind, dict[str, str]] = {
    "input": _PORT,
    "output": _PORT,
    "clock": _PORT,
    "constant": {"fillcolor": "white", "color": colours.WIRE},
    "echo": {"fillcolor": "white", "color": colours.WIRE, "style": "filled,dotted"},
    "neuron": {"fillcolor": "white", "color": colours.INK, "style": "filled,rounded"},
    "part": {"fillcolor": "#e9f1fa", "color": "#2c4a6b", "penwidth": "1.2"},
    "block": {"fillcolor": "white", "color": "#2c4a6b"},
    "register": colours.STORED,
    "next": colours.STORED,
    "memory": colours.STORED,
    "write": colours.STORED,
}
_BUS = {"color": "#4a5868", "penwidth": "3"}


def paint(labelled: LabelledScene) -> graphviz.Digraph:
    """Lay the scene out in its style, and return it as a Graphviz graph with every position set."""
    painter = SchematicPainter if labelled.scene.style == "gates" else _NeuronPainter
    return painter(labelled).paint()


class _NeuronPainter(Painter):
    def __init__(self, labelled: LabelledScene) -> None:
        super().__init__(labelled, labelled.boxes(), Canvas())
        self.most = max((link.count for link in self.scene.links), default=0)
        self.coupled: dict[str, list[str]] = defaultdict(list)
        for lane in self.layout.lanes.values():
            self.coupled[lane.coupled].append(lane.id)

    def lines(self) -> None:
        for id, links in self.scene.trunks.items():
            self.trunk(id, links)
        for link in self.scene.links:
            self.link(link)

    def columns(self) -> None:
        scene, height = self.scene, self.layout.height
        for number, column in enumerate(self.layout.columns):
            if not (heading := scene.headings[number]):
                continue
            if 0 < number < len(scene.headings) - 1:
                boxes = (self.layout.boxes[i.id] for i in scene.items if i.column == number)
                across = max(width(heading, HEADING_TEXT), *(box.width for box in boxes)) + 12
                at, size = (column.middle, height / 2 - 13), (across, height + 50)
                self.canvas.shape(f"c{number}", "column", at, size, color=colours.BAND)
            self.canvas.text(
                f"h{number}", heading, (column.middle, -25), HEADING_TEXT, colours.MUTED
            )

    def _item_style(self, item: Item) -> dict[str, str]:
        circuit, style = self.labelled.circuit, _STYLES[item.kind]
        if item.id in STATE_BLOCKS or holds_state(circuit, item):
            style = colours.STORED
        if item.kind == "neuron" and circuit.neuron(int(item.nodes[0])) in (DONT_CARE, UNDRIVEN):
            style = colours.UNKNOWN
        if item.is_bit and self.is_on(item.shown):
            edge = style["color"] if style is colours.STORED else colours.FIRES_EDGE
            style = style | {"fillcolor": colours.FIRES, "color": edge, "penwidth": "2"}
        return style | colours.ON_PATH if item.id in self.scene.path else style

    def item(self, item: Item) -> None:
        box, (x, y) = self.layout.boxes[item.id], self.middle(item.id)
        size = box.width, box.height
        self.canvas.shape(item.id, item.kind, (x, y), size, **self._item_style(item))
        self.texts(item)
        step = (box.width - 16) / max(len(item.profile), 3)
        for number, share in enumerate(item.profile):
            tall = max(share * BAR_ROOM, 1)
            at = x + (number - (len(item.profile) - 1) / 2) * step, y + (box.height - tall) / 2 - 7
            style = {"fillcolor": "#3f7cb5", "penwidth": "0", "color": "transparent"}
            self.canvas.shape(f"{item.id}-bar{number}", "bar", at, (step * 0.8, tall), **style)

    def trunk(self, id: str, links: list[Link]) -> None:
        layout, lane = self.layout, self.layout.lanes[id]
        source, y = links[0].source, layout.y[id]
        points = self._leaving(source, layout.starts[id])
        points += [(layout.columns[lane.first].left, y), (layout.columns[lane.last].right, y)]
        styles = [self._style(link) for link in links]
        style = max(styles, key=lambda style: float(style["penwidth"]))
        if len({style["color"] for style in styles}) > 1:
            style = {"penwidth": style["penwidth"]}
        if len({node for link in links for node in link.nodes.tolist()}) > 1:
            style = _BUS
        if any(link.id in self.scene.path for link in links):
            style = style | colours.ON_PATH
        furthest = max(links, key=lambda link: self.scene.by_id[link.target].column)
        self.canvas.line(id, "trunk", (source, furthest.target), points, False, **style)

    def link(self, link: Link) -> None:
        layout, column = self.layout, self.scene.by_id[link.target].column
        start, stop = layout.starts[link.id], layout.stops[link.id]
        edge = self.middle(link.target)[0] - layout.boxes[link.target].width / 2
        draw = self.canvas.line
        if self.scene.is_cross(link):
            draw, points = self.canvas.polyline, self._crossing(link)
        elif self.scene.by_id[link.source].column == column - 1:
            points = [*self._leaving(link.source, start), (layout.columns[column].left, stop)]
        else:
            points = [
                (layout.columns[column - 1].right, start),
                (layout.columns[column].left, stop),
            ]
        points.append((edge - (0.8 if link.weight else 0), stop))
        style = self._style(link)
        thickness = float(style["penwidth"])
        arrow = thickness < 2.5 and not link.count and self.labelled.labels != "none"
        draw(link.id, "link", (link.source, link.target), points, arrow, **style)
        if text := self.labelled.link_text(link):
            at = edge - 9 - width(text, LINK_TEXT) / 2, stop - 6 - thickness / 2
            colour = colours.MUTED if link.weight is None else _sign(link)["color"]
            self.canvas.text(f"{link.id}-label", text, at, LINK_TEXT, colour)

    def _crossing(self, link: Link) -> list[Point]:
        """The corners of a cross link: out to the right, back past its source, and in at the left.

        It slopes on the way back, so that the links of two neighbours form an X.
        """
        layout, source = self.layout, self.scene.by_id[link.source]
        column, y, stop = layout.columns[source.column], layout.y[source.id], layout.stops[link.id]
        down = 1 if layout.y[link.target] >= y else -1
        near = y + down * (layout.boxes[source.id].height / 2 + 6)
        far = near + down * (CROSS_ROOM - 12) * (link.source != link.target)
        # A link that passes other boxes runs outside the links of those.
        low, high = sorted((y, layout.y[link.target]))
        group = self.coupled[layout.lanes[source.id].coupled]
        passed = sum(low < layout.y[id] < high for id in group)
        left, right = column.left + CROSS_STEP * (len(group) - 1 - passed), column.right - 3
        start = self._leaving(source.id, y)[0]
        return [start, (right, y), (right, near), (left, far), (left, stop)]

    def _style(self, link: Link) -> dict[str, str]:
        style = self._plain_style(link)
        if link.id not in self.scene.path:
            return style
        return style | (colours.ON_PATH if len(link.nodes) == 1 else {"color": colours.PATH})

    def _plain_style(self, link: Link) -> dict[str, str]:
        if link.count:
            return {"color": "#8fb0cf", "penwidth": f"{0.8 + 6 * sqrt(link.count / self.most):.1f}"}
        if len(link.nodes) > 1:
            return _BUS
        style = _sign(link)
        if self.values is None:
            return style | {"penwidth": "1.7" if self.scene.is_crowded else "1.1"}
        if self.is_on(link.nodes):
            return style | {"penwidth": "2"}
        return style | {"penwidth": "0.9", "color": style["color"] + "99"}

    def _leaving(self, id: str, y: float) -> list[Point]:
        column = self.layout.columns[self.scene.by_id[id].column]
        return [(column.middle + self.layout.boxes[id].width / 2, y), (column.right, y)]


def _sign(link: Link) -> dict[str, str]:
    if not link.weight:
        return {"color": colours.WIRE}
    return colours.POSITIVE if link.weight > 0 else colours.NEGATIVE
