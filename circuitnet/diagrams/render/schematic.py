"""Drawing a scene in the "gates" style: symbols and right-angled wires, in black on white.

Items, links and trunks have the ids and classes that they have in the other style. Given values, a
symbol whose output is 1 is filled, and a wire that carries 1 is bold.
"""

from __future__ import annotations

from math import dist

from circuitnet.diagrams.labels import width
from circuitnet.diagrams.layout.boxes import LINK_TEXT, LabelledScene
from circuitnet.diagrams.layout.symbols import BUBBLE, figures
from circuitnet.diagrams.layout.wires import net_of
from circuitnet.diagrams.render import canvas as colours
from circuitnet.diagrams.render.canvas import Canvas, Point, straight
from circuitnet.diagrams.render.painter import Painter
from circuitnet.diagrams.scene.items import TERMINALS, Item, Link
from circuitnet.model.unknowns import DONT_CARE, UNDRIVEN

_OUTLINE = {"color": colours.INK, "penwidth": "1.5"}
_BUS = {"color": colours.INK, "penwidth": "3"}


class SchematicPainter(Painter):
    """Paints a schematic."""

    frame_style = "rounded,dashed"

    def __init__(self, labelled: LabelledScene) -> None:
        self.figures = figures(labelled)
        super().__init__(labelled, self.figures, Canvas(lines_behind=True))
        assert self.layout.wiring
        self.wiring = self.layout.wiring
        self.nets: dict[str, list[Link]] = {}
        for link in self.scene.links:
            self.nets.setdefault(net_of(link), []).append(link)
        # From such a net, a thin wire branches for each bit or slice that is read.
        self.buses = {
            net for net, links in self.nets.items() if len(self._leaving_nodes(links[0])) > 1
        }

    def _leaving_nodes(self, link: Link) -> list[int]:
        source = self.scene.by_id[link.source]
        nodes = source.outputs[link.source_pin].nodes if source.outputs else source.shown
        return [*nodes]

    def middle(self, id: str) -> Point:
        """Where an item is. The ends of the ports' wires line up, whatever their names' lengths."""
        if link := self.scene.stubs.get(id):
            target = self.figures[link.target]
            left = self.middle(link.target)[0] - target.width / 2 - target.before
            return left + self.figures[id].width / 2, self.layout.stops[link.id]
        (x, y), item = super().middle(id), self.scene.by_id[id]
        if item.kind not in TERMINALS:
            return x, y
        column, figure = self.layout.columns[item.column], self.figures[id]
        if item.kind == "output":
            return column.left + figure.before + figure.width / 2, y
        return column.right - figure.after - figure.width / 2, y

    def columns(self) -> None:
        """A schematic's columns are not layers, so nothing marks them."""

    def item(self, item: Item) -> None:
        figure, (x, y) = self.figures[item.id], self.middle(item.id)
        style = _OUTLINE | {"fillcolor": "white"}
        if item.kind in TERMINALS:
            style |= {"color": "transparent", "style": "filled,rounded"}
        elif item.kind == "neuron" and not item.symbol:
            is_unknown = self.labelled.circuit.neuron(int(item.nodes[0])) in (DONT_CARE, UNDRIVEN)
            style |= colours.UNKNOWN if is_unknown else {"style": "filled,rounded"}
        elif figure.dots:
            style["penwidth"] = "1"
        if item.is_bit and item.kind != "constant" and self.is_on(item.shown):
            style = style | {"fillcolor": colours.FIRES}
        if item.id in self.scene.path:
            style = style | colours.ON_PATH
        pen = {
            "color": colours.INK if item.kind in TERMINALS else style["color"],
            "penwidth": "1.5",
        }
        if figure.outline:
            self.canvas.outline(item.id, item.kind, (x, y), figure.outline, **style)
        else:
            self.canvas.shape(item.id, item.kind, (x, y), (figure.width, figure.height), **style)
        for number, mark in enumerate(figure.marks):
            self.canvas.mark(f"{item.id}-mark{number}", "mark", item.id, (x, y), mark, **pen)
        for across, down in figure.bubbles:
            self._bubble(item.id, (x + across, y + down), pen)
        for number, (across, down) in enumerate(figure.dots):
            self._dot(f"{item.id}-dot{number}", "joint", (x + across, y + down))
        self.texts(item)

    def _bubble(self, owner: str, at: Point, pen: dict[str, str]) -> None:
        size = 2 * BUBBLE, 2 * BUBBLE
        self.canvas.shape(
            f"{owner}-bubble", "bubble", at, size, shape="circle", fillcolor="white", **pen
        )

    def lines(self) -> None:
        """Draw the trunks, the links and the junction dots. A highlighted path lies on top."""
        for id, links in self.scene.trunks.items():
            style = _BUS if net_of(links[0]) in self.buses else self._wire_style(links[0])
            self._wire(id, "trunk", links[0], self._trunk(id), style)
        for link in sorted(self.scene.links, key=lambda link: link.id in self.scene.path):
            self._link(link)
        for gap, column in enumerate(self.layout.columns):
            for number, (net, at) in enumerate(self.wiring.junctions(gap, column.first_track)):
                self._dot(f"j{gap}_{number}", "junction", at, is_bus=net in self.buses)

    def _dot(self, id: str, role: str, at: Point, is_bus: bool = False) -> None:
        size = 8 if is_bus else 6 if self.labelled.trace else 5
        style = {"shape": "circle", "color": colours.INK, "penwidth": "0"}
        self.canvas.shape(id, role, at, (size, size), **style)

    def _link(self, link: Link) -> None:
        points, style = self._last_hop(link), self._wire_style(link)
        if link.is_inverted:
            (x0, y0), (x, y) = points[-2:]
            share = BUBBLE / dist((x0, y0), (x, y))
            points[-1] = x + 2 * share * (x0 - x), y + 2 * share * (y0 - y)
            self._bubble(link.id, (x + share * (x0 - x), y + share * (y0 - y)), _OUTLINE)
        if link.id in self.scene.path:
            style = colours.ON_PATH
            points = [*self._trunk_up_to(link), *points]
        elif net_of(link) in self.buses and len(link.nodes) == 1 and self._corners(link.id):
            shared = 1 + len(self._corners(link.id))  # The bus goes on to its last corner.
            self._wire(f"{link.id}-bus", "bus", link, points[:shared], _BUS)
            points = points[shared - 1 :]
        self._wire(link.id, "link", link, points, style)
        if text := self.labelled.link_text(link):
            figure = self.figures[link.target]
            x = self.middle(link.target)[0] - figure.width / 2 - 7 - 2 * BUBBLE * link.is_inverted
            across, y = width(text, LINK_TEXT), self.layout.stops[link.id]
            colour = colours.MUTED if link.weight is None else colours.INK
            self.canvas.text(f"{link.id}-label", text, (x - across / 2, y - 8), LINK_TEXT, colour)
            if text == str(len(link.nodes)) and link.weight is None:  # A slash marks a bus's width.
                at, slash = (x - across - 2, y), straight((-3, 5), (3, -5))
                self.canvas.mark(f"{link.id}-slash", "mark", link.target, at, slash, **_OUTLINE)

    def _wire(
        self, id: str, role: str, link: Link, points: list[Point], style: dict[str, str]
    ) -> None:
        self.canvas.wire(id, role, (link.source, link.target), points, **style)

    def _wire_style(self, link: Link) -> dict[str, str]:
        if len(link.nodes) > 1:
            return _BUS
        if self.values is None:
            return {"color": colours.INK, "penwidth": "1"}
        if self.is_on(link.nodes):
            return {"color": colours.INK, "penwidth": "1.8"}
        return {"color": colours.WIRE, "penwidth": "1"}

    def _corners(self, id: str) -> list[Point]:
        way = self.wiring.passages.get(id)  # The wire of a constant has none.
        return self.wiring.corners(id, self.layout.columns[way.gap].first_track) if way else []

    def _exit(self, link: Link) -> Point:
        (x, y), figure = self.middle(link.source), self.figures[link.source]
        return x + figure.width / 2, y + figure.exits[link.source_pin]

    def _trunk(self, id: str) -> list[Point]:
        """From the source to the far side of the last column that the trunk crosses."""
        link, lane, columns = self.scene.trunks[id][0], self.layout.lanes[id], self.layout.columns
        end = columns[lane.first].left if link.is_feedback else columns[lane.last].right
        return [self._exit(link), *self._corners(id), (end, self.layout.y[id])]

    def _trunk_up_to(self, link: Link) -> list[Point]:
        return self._trunk(link.trunk)[:-1] if self.scene.has_trunk(link) else []

    def _last_hop(self, link: Link) -> list[Point]:
        """From a link's source, or from its trunk, to where it touches its target."""
        columns, column = self.layout.columns, self.scene.by_id[link.target].column
        start = self._exit(link)
        if self.scene.has_trunk(link):
            edge = columns[column].left if link.is_feedback else columns[column - 1].right
            start = edge, self.layout.starts[link.id]
        (x, y), figure = self.middle(link.target), self.figures[link.target]
        entry = self.layout.stops[link.id] - y
        lead = figure.leads.get(entry, [(-figure.width / 2, entry)])
        return [start, *self._corners(link.id), *((x + across, y + down) for across, down in lead)]
