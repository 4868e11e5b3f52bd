"""Shapes, text and lines at given places, as a Graphviz graph that needs no further layout."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import graphviz
from graphviz.quoting import quote

from circuitnet.diagrams.lettering import label

Point = tuple[float, float]

INK, MUTED, WIRE, BAND = "#1c2530", "#5b6673", "#7d8793", "#f3f5f8"
FIRES, FIRES_EDGE = "#ffdf70", "#6b4e00"
STORED = {"fillcolor": "#ece4f8", "color": "#6a3fb0", "penwidth": "1.6"}
# A weight's sign shows in both colour and line style, so that it survives printing in grey.
POSITIVE = {"color": "#0067a8"}
NEGATIVE = {"color": "#c4500a", "style": "dashed"}
ARROW = 6  # points

_quoted = lru_cache(maxsize=1024, typed=True)(quote)  # a label's type says that it is not HTML


class Canvas:
    """Places are in points, with y growing downward. Later shapes cover earlier ones."""

    def __init__(self) -> None:
        # `layout` makes any Graphviz program keep the given positions.
        page = {"layout": "nop2", "outputorder": "nodesfirst", "pad": "0.2", "bgcolor": "white"}
        node = {"shape": "plain", "fontname": "Helvetica", "fontcolor": INK, "class": "text"}
        self.graph = graphviz.Digraph(
            "circuit", graph_attr=page, node_attr=node, edge_attr={"color": WIRE}
        )

    def shape(self, id: str, role: str, at: Point, size: Point, **look: str) -> None:
        across, down = (f"{points / 72:.4f}" for points in size)
        plain = {"shape": "box", "fixedsize": "true", "style": "filled", "class": role}
        self._add([id], label="", id=id, pos=_place(at), width=across, height=down, **plain | look)

    def text(
        self, id: str, text: str, at: Point, size: float, colour: str = INK, bold: bool = False
    ) -> None:
        """One line, centred on `at`."""
        look = {"fontname": "Helvetica-Bold"} if bold else {}
        look |= {"fontcolor": colour} if colour != INK else {}
        self._add([id], label=label(text), id=id, pos=_place(at), fontsize=f"{size:g}", **look)

    def text_from(
        self,
        id: str,
        text: str,
        at: Point,
        size: float,
        room: float,
        colour: str,
        bold: bool = False,
    ) -> None:
        """One line that starts at `at`, and is at most `room` wide."""
        room *= 1.05  # a node that its text outgrows would widen to the left as well
        self._add(
            [id],
            label=graphviz.nohtml(label(text) + "\\l"),
            id=id,
            pos=_place((at[0] + room / 2, at[1])),
            fontsize=f"{size:g}",
            fontcolor=colour,
            fontname="Helvetica-Bold" if bold else "Helvetica",
            shape="plaintext",
            margin="0",
            width=f"{room / 72:.4f}",
            height="0.02",
        )

    def line(
        self,
        id: str,
        role: str,
        ends: tuple[str, str],
        points: Sequence[Point],
        arrow: bool,
        **look: str,
    ) -> None:
        """A line that is level at each of `points`, and curves between them where it must."""
        *points, (x, y) = points
        tip = [f"e,{_place((x, y))}"] if arrow else []
        points.append((x - ARROW * arrow, y))
        path = [points[0]]
        for (x0, y0), (x1, y1) in pairwise(points):
            if (x0, y0) != (x1, y1):
                path += [((x0 + x1) / 2, y0), ((x0 + x1) / 2, y1), (x1, y1)]
        head = {"arrowsize": "0.55"} if arrow else {"arrowhead": "none"}
        pos = " ".join([*tip, *map(_place, path)])
        self._add(ends, id=id, pos=pos, **{"class": role}, **head, **look)

    def _add(self, ends: Sequence[str], /, pos: str, **look: str) -> None:
        """A node or an edge. `Digraph.node` would quote the same few values over and over."""
        pairs = " ".join(f"{key}={_quoted(value)}" for key, value in look.items())
        self.graph.body.append(f'\t{" -> ".join(map(_quoted, ends))} [{pairs} pos="{pos}"]\n')


def _place(point: Point) -> str:
    return f"{point[0]:.1f},{-point[1]:.1f}"
