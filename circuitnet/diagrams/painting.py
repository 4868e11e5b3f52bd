"""A laid-out scene, painted from back to front: columns, frames, shapes, text and lines."""

from __future__ import annotations

from math import sqrt

import graphviz

from circuitnet.diagrams import canvas as ink
from circuitnet.diagrams.boxes import BAR_ROOM, LINK_TEXT, Dress, Line
from circuitnet.diagrams.canvas import Canvas, Point
from circuitnet.diagrams.layout import FRAME_MARGIN, FRAME_TEXT, HEADING_TEXT, lay_out
from circuitnet.diagrams.legend import add_legend
from circuitnet.diagrams.lettering import short, width
from circuitnet.diagrams.overview import STORAGE_BLOCKS
from circuitnet.diagrams.scene import Group, Item, Kind, Link
from circuitnet.diagrams.storage import stores
from circuitnet.model.indexing import Indices

_PORT = {"fillcolor": "#e4e9ef", "color": "#5b6673"}
_LOOKS: dict[Kind, dict[str, str]] = {
    "input": _PORT,
    "output": _PORT,
    "constant": {"fillcolor": "white", "color": ink.WIRE},
    "echo": {"fillcolor": "white", "color": ink.WIRE, "style": "filled,dotted"},
    "neuron": {"fillcolor": "white", "color": ink.INK, "style": "filled,rounded"},
    "part": {"fillcolor": "#e9f1fa", "color": "#2c4a6b", "penwidth": "1.2"},
    "block": {"fillcolor": "white", "color": "#2c4a6b"},
    "register": ink.STORED,
    "next": ink.STORED,
    "memory": ink.STORED,
    "write": ink.STORED,
}
_BUS = {"color": "#4a5868", "penwidth": "3"}
_FRAME = "#5f7fa3"


def paint(dress: Dress) -> graphviz.Digraph:
    painter = _Painter(dress)
    scene = dress.scene
    painter.columns()
    for group in scene.groups:
        painter.frame(group)
    for item in scene.items:
        painter.item(item)
    for id, links in scene.trunks.items():
        painter.trunk(id, links)
    for link in scene.links:
        painter.link(link)
    layout = painter.layout
    add_legend(painter.canvas, dress, layout.height + 34, layout.columns[-1].right)
    return painter.canvas.graph


class _Painter:
    def __init__(self, dress: Dress) -> None:
        self.dress, self.scene, self.canvas = dress, dress.scene, Canvas()
        self.layout = lay_out(dress.scene, dress.boxes())
        self.values = dress.trace.values if dress.trace and not dress.live else None
        self.most = max((link.count for link in self.scene.links), default=0)
        self.nesting = max((len(item.groups) for item in self.scene.items), default=0)

    def columns(self) -> None:
        scene, height = self.scene, self.layout.height
        title = short(scene.title)
        self.canvas.text_from("title", title, (0, -76), 17, width(title, 17, True), ink.INK, True)
        subtitle = scene.subtitle
        if self.values is not None and self.dress.circuit.is_clocked:
            subtitle += f"; cycle {self.dress.cycle:,}"
        self.canvas.text_from("subtitle", subtitle, (0, -56), 11, width(subtitle, 11), ink.MUTED)
        for number, column in enumerate(self.layout.columns):
            if not (heading := scene.headings[number]):
                continue
            if 0 < number < len(scene.headings) - 1:
                boxes = (self.layout.boxes[i.id] for i in scene.items if i.column == number)
                across = max(width(heading, HEADING_TEXT), *(box.width for box in boxes)) + 12
                at, size = (column.middle, height / 2 - 13), (across, height + 50)
                self.canvas.shape(f"c{number}", "column", at, size, color=ink.BAND)
            self.canvas.text(f"h{number}", heading, (column.middle, -25), HEADING_TEXT, ink.MUTED)

    def frame(self, group: Group) -> None:
        layout, lane = self.layout, self.layout.lanes[f"{group.id}-top"]
        margin = FRAME_MARGIN * (self.nesting - len(lane.groups) + 1)
        start = layout.columns[lane.first].left
        left, right = start - margin, layout.columns[lane.last].right + margin
        top, bottom = layout.y[lane.id], layout.y[f"{group.id}-bottom"]
        at, size = ((left + right) / 2, (top + bottom) / 2), (right - left, bottom - top)
        look = {"color": _FRAME, "fillcolor": f"{_FRAME}12", "style": "filled,rounded"}
        self.canvas.shape(group.id, "group", at, size, penwidth="0.8", **look)
        name = short(group.name)
        room, id = width(name, FRAME_TEXT, bold=True), f"{group.id}-name"
        self.canvas.text_from(id, name, (start + 2, top + 11), FRAME_TEXT, room, "#2c4a6b", True)

    def item(self, item: Item) -> None:
        box, (x, y) = self.layout.boxes[item.id], self._middle(item.id)
        look = _LOOKS[item.kind]
        if item.id in STORAGE_BLOCKS or stores(self.dress.circuit, item):
            look = ink.STORED
        if item.kind not in ("part", "block", "write") and self._is_on(item.nodes):
            edge = look["color"] if look is ink.STORED else ink.FIRES_EDGE
            look = look | {"fillcolor": ink.FIRES, "color": edge, "penwidth": "2"}
        self.canvas.shape(item.id, item.kind, (x, y), (box.width, box.height), **look)
        for line in box.lines:
            self._text(f"{item.id}-{line.role}", line, (x, y + line.y), box.width / 2)
        step = (box.width - 16) / max(len(item.profile), 3)
        for number, share in enumerate(item.profile):
            tall = max(share * BAR_ROOM, 1)
            at = x + (number - (len(item.profile) - 1) / 2) * step, y + (box.height - tall) / 2 - 7
            look = {"fillcolor": "#3f7cb5", "penwidth": "0", "color": "transparent"}
            self.canvas.shape(f"{item.id}-bar{number}", "bar", at, (step * 0.8, tall), **look)

    def _text(self, id: str, line: Line, at: Point, half: float) -> None:
        reach = line.width / 2
        shifts = {"left": 6 + reach - half, "right": half - 6 - reach, "after": half + 5 + reach}
        colour = ink.MUTED if line.style == "muted" else ink.INK
        place = at[0] + shifts.get(line.align, 0), at[1]
        self.canvas.text(id, line.text, place, line.size, colour, line.style == "bold")

    def trunk(self, id: str, links: list[Link]) -> None:
        layout, lane = self.layout, self.layout.lanes[id]
        source, y = links[0].source, layout.y[id]
        points = self._leaving(source, layout.starts[id])
        points += [(layout.columns[lane.first].left, y), (layout.columns[lane.last].right, y)]
        looks = [self._look(link) for link in links]
        look = max(looks, key=lambda look: float(look["penwidth"]))
        if len({look["color"] for look in looks}) > 1:
            look = {"penwidth": look["penwidth"]}
        if len({node for link in links for node in link.nodes.tolist()}) > 1:
            look = _BUS
        furthest = max(links, key=lambda link: self.scene.by_id[link.target].column)
        self.canvas.line(id, "trunk", (source, furthest.target), points, False, **look)

    def link(self, link: Link) -> None:
        layout, column = self.layout, self.scene.by_id[link.target].column
        start, stop = layout.starts[link.id], layout.stops[link.id]
        if self.scene.by_id[link.source].column == column - 1:
            points = self._leaving(link.source, start)
        else:
            points = [(layout.columns[column - 1].right, start)]
        edge = self._middle(link.target)[0] - layout.boxes[link.target].width / 2
        points += [(layout.columns[column].left, stop), (edge - (0.8 if link.weight else 0), stop)]
        look = self._look(link)
        thickness = float(look["penwidth"])
        arrow = thickness < 2.5 and not link.count and self.dress.labels != "none"
        self.canvas.line(link.id, "link", (link.source, link.target), points, arrow, **look)
        if text := self.dress.link_text(link):
            at = edge - 9 - width(text, LINK_TEXT) / 2, stop - 6 - thickness / 2
            colour = ink.MUTED if link.weight is None else _sign(link)["color"]
            self.canvas.text(f"{link.id}-label", text, at, LINK_TEXT, colour)

    def _look(self, link: Link) -> dict[str, str]:
        if link.count:
            return {"color": "#8fb0cf", "penwidth": f"{0.8 + 6 * sqrt(link.count / self.most):.1f}"}
        if len(link.nodes) > 1:
            return _BUS
        look = _sign(link)
        if self.values is None:
            return look | {"penwidth": "1.7" if self.scene.is_crowded else "1.1"}
        if self._is_on(link.nodes):
            return look | {"penwidth": "2"}
        return look | {"penwidth": "0.9", "color": look["color"] + "99"}

    def _is_on(self, nodes: Indices) -> bool:
        return self.values is not None and len(nodes) == 1 and bool(self.values[nodes[0]])

    def _middle(self, id: str) -> Point:
        return self.layout.columns[self.scene.by_id[id].column].middle, self.layout.y[id]

    def _leaving(self, id: str, y: float) -> list[Point]:
        column = self.layout.columns[self.scene.by_id[id].column]
        return [(column.middle + self.layout.boxes[id].width / 2, y), (column.right, y)]


def _sign(link: Link) -> dict[str, str]:
    if not link.weight:
        return {"color": ink.WIRE}
    return ink.POSITIVE if link.weight > 0 else ink.NEGATIVE
