"""What both styles of picture draw alike: the titles, frames, text and legend.

Painting goes from back to front: column bands, frames, items, lines, and last the legend.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping

import graphviz

from circuitnet.diagrams.labels import short, width
from circuitnet.diagrams.layout import lay_out
from circuitnet.diagrams.layout.boxes import Box, LabelledScene, TextLine
from circuitnet.diagrams.layout.coordinate_assignment import FRAME_MARGIN, FRAME_TEXT
from circuitnet.diagrams.render import canvas as colours
from circuitnet.diagrams.render.canvas import Canvas, Point
from circuitnet.diagrams.render.legend import add_legend
from circuitnet.diagrams.scene.items import Frame, Item
from circuitnet.model.indexing import Indices

_FRAME = "#5f7fa3"


class Painter(ABC):
    """Lays a scene out, given the box of each item. A subclass draws the items and lines."""

    frame_style = "filled,rounded"

    def __init__(self, labelled: LabelledScene, boxes: Mapping[str, Box], canvas: Canvas) -> None:
        self.labelled, self.scene, self.canvas = labelled, labelled.scene, canvas
        self.layout = lay_out(labelled.scene, boxes)
        self.values = labelled.trace.values if labelled.trace and not labelled.live else None
        self.nesting = max((len(item.frames) for item in self.scene.items), default=0)

    def paint(self) -> graphviz.Digraph:
        """Draw everything, and return it as a Graphviz graph with every position set."""
        if self.labelled.has_notes:
            self.titles()
        self.columns()
        for frame in self.scene.frames:
            self.frame(frame)
        for item in self.scene.items:
            self.item(item)
        self.lines()
        if self.labelled.has_notes:
            below, across = self.layout.height + 34, self.layout.columns[-1].right
            add_legend(self.canvas, self.labelled, below, across)
        return self.canvas.graph

    @abstractmethod
    def columns(self) -> None: ...

    @abstractmethod
    def item(self, item: Item) -> None: ...

    @abstractmethod
    def lines(self) -> None: ...

    def titles(self) -> None:
        scene = self.scene
        title, y = short(scene.title), -76 if any(scene.headings) else -50
        self.canvas.text_from("title", title, (0, y), 17, width(title, 17, True), colours.INK, True)
        subtitle = scene.subtitle
        if self.values is not None and self.labelled.circuit.is_clocked:
            subtitle += f"; {self.labelled.circuit.row} {self.labelled.cycle:,}"
        self.canvas.text_from(
            "subtitle", subtitle, (0, y + 20), 11, width(subtitle, 11), colours.MUTED
        )

    def frame(self, frame: Frame) -> None:
        layout, lane = self.layout, self.layout.lanes[f"{frame.id}-top"]
        margin = FRAME_MARGIN * (self.nesting - len(lane.frames) + 1)
        start = layout.columns[lane.first].left
        left, right = start - margin, layout.columns[lane.last].right + margin
        top, bottom = layout.y[lane.id], layout.y[f"{frame.id}-bottom"]
        at, size = ((left + right) / 2, (top + bottom) / 2), (right - left, bottom - top)
        style = {"color": _FRAME, "fillcolor": f"{_FRAME}12", "style": self.frame_style}
        self.canvas.shape(frame.id, "group", at, size, penwidth="0.8", **style)
        name = short(frame.name)
        room, id = width(name, FRAME_TEXT, bold=True), f"{frame.id}-name"
        self.canvas.text_from(id, name, (start + 2, top + 11), FRAME_TEXT, room, "#2c4a6b", True)

    def texts(self, item: Item) -> None:
        box, (x, y) = self.layout.boxes[item.id], self.middle(item.id)
        for line in box.lines:
            self._text(f"{item.id}-{line.role}", line, (x, y + line.y), box.width / 2)

    def _text(self, id: str, line: TextLine, at: Point, half: float) -> None:
        reach = line.width / 2
        shifts = {"left": 6 + reach - half, "right": half - 6 - reach, "after": half + 5 + reach}
        colour = colours.MUTED if line.style == "muted" else colours.INK
        place = at[0] + shifts.get(line.align, 0), at[1]
        self.canvas.text(id, line.text, place, line.size, colour, line.style == "bold")

    def is_on(self, nodes: Indices) -> bool:
        return self.values is not None and len(nodes) == 1 and bool(self.values[nodes[0]])

    def middle(self, id: str) -> Point:
        return self.layout.columns[self.scene.by_id[id].column].middle, self.layout.y[id]
