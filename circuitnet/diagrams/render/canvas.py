"""Graphviz as a drawing surface, and the colours that diagrams use.

A `Canvas` collects shapes, text and lines as a DOT graph in which every position is fixed, so
Graphviz lays nothing out. `render` turns that DOT into a picture in a child process, which can be
stopped if it takes too long.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from math import dist

import graphviz
from graphviz.quoting import quote

from circuitnet.diagrams.labels import label
from circuitnet.model.limits import limits
from circuitnet.system.child import installed, python, run_child
from circuitnet.system.deadline import OutOfTime

Point = tuple[float, float]

INK, MUTED, WIRE, BAND = "#1c2530", "#5b6673", "#7d8793", "#f3f5f8"
FIRES, FIRES_EDGE = "#ffdf70", "#6b4e00"
STORED = {"fillcolor": "#ece4f8", "color": "#6a3fb0", "penwidth": "1.6"}
UNKNOWN = {"fillcolor": "#fbe3e0", "color": "#b3261e", "style": "filled,rounded,dashed"}
# A weight's sign shows in both colour and line style, so that it survives printing in grey.
POSITIVE = {"color": "#0067a8"}
NEGATIVE = {"color": "#c4500a", "style": "dashed"}
PATH = "#d6008f"  # the critical path
ON_PATH = {"color": PATH, "penwidth": "2.4"}
ARROW = 6  # points
_CORNER = 8  # points

# The cache tells types apart, because only its type marks a label such as `<b>` as plain text.
_quoted = lru_cache(maxsize=1024, typed=True)(quote)


class Canvas:
    """A DOT graph to draw on, in points, with y growing downward. Later shapes lie on top.

    Lines lie on top of all shapes and text, or with `lines_behind` under them.
    """

    def __init__(self, lines_behind: bool = False) -> None:
        order = "edgesfirst" if lines_behind else "nodesfirst"
        # `layout` makes any Graphviz program keep the given positions.
        page = {"layout": "nop2", "outputorder": order, "pad": "0.2", "bgcolor": "white"}
        node = {"shape": "plain", "fontname": "Helvetica", "fontcolor": INK, "class": "text"}
        self.graph = graphviz.Digraph(
            "circuit", graph_attr=page, node_attr=node, edge_attr={"color": WIRE}
        )

    def shape(self, id: str, role: str, at: Point, size: Point, **style: str) -> None:
        """Draw a box centred on `at`. `role` is its SVG class, and `style` its DOT attributes."""
        across, down = (f"{points / 72:.4f}" for points in size)
        plain = {"shape": "box", "fixedsize": "true", "style": "filled", "class": role}
        self._add([id], label="", id=id, pos=_place(at), width=across, height=down, **plain | style)

    def outline(self, id: str, role: str, at: Point, path: Sequence[Point], **style: str) -> None:
        """Draw any shape, as Bézier curves whose points are measured from `at`.

        A node can only have one of Graphviz's own shapes. So the outline is an edge of an invisible
        node, and since an edge cannot be filled, the fill is part of the graph's background.
        """
        self._add([id], label="", pos=_place(at), style="invis")
        self.mark(id, role, id, at, path, color=style["color"], penwidth=style["penwidth"])
        if (fill := style["fillcolor"]) != "white":
            points = " ".join(_place((at[0] + x, at[1] + y)).replace(",", " ") for x, y in path)
            drawn = self.graph.graph_attr.get("_background", "c 9 -#ffffff00")
            self.graph.graph_attr["_background"] = f"{drawn} C 7 -{fill} b {len(path)} {points}"

    def mark(
        self, id: str, role: str, owner: str, at: Point, path: Sequence[Point], **style: str
    ) -> None:
        """Draw Bézier curves that belong to the shape `owner`, with points measured from `at`."""
        self._spline(
            id, role, (owner, owner), [(at[0] + x, at[1] + y) for x, y in path], None, style
        )

    def wire(
        self, id: str, role: str, ends: tuple[str, str], points: Sequence[Point], **style: str
    ) -> None:
        """A line that is straight between `points`, with sharp corners."""
        self._spline(id, role, ends, straight(*points), None, style)

    def text(
        self, id: str, text: str, at: Point, size: float, colour: str = INK, bold: bool = False
    ) -> None:
        """Write one line of text, centred on `at`."""
        style = {"fontname": "Helvetica-Bold"} if bold else {}
        style |= {"fontcolor": colour} if colour != INK else {}
        self._add([id], label=label(text), id=id, pos=_place(at), fontsize=f"{size:g}", **style)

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
        """Write one line of text that starts at `at`, and is at most `room` wide."""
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
        **style: str,
    ) -> None:
        """A line that is level at each of `points`, and curves between them where it must."""
        *points, (x, y) = points
        points.append((x - ARROW * arrow, y))
        path = [points[0]]
        for (x0, y0), (x1, y1) in pairwise(points):
            if (x0, y0) != (x1, y1):
                path += [((x0 + x1) / 2, y0), ((x0 + x1) / 2, y1), (x1, y1)]
        self._spline(id, role, ends, path, (x, y) if arrow else None, style)

    def polyline(
        self,
        id: str,
        role: str,
        ends: tuple[str, str],
        points: Sequence[Point],
        arrow: bool,
        **style: str,
    ) -> None:
        """A line that is straight between `points`, with round corners, and ends heading right."""
        *points, (x, y) = points
        points.append((x - ARROW * arrow, y))
        path = [points[0]]
        for before, corner, after in zip(points, points[1:], points[2:], strict=False):
            start = _towards(corner, before)
            path += [path[-1], start, start, corner, corner, _towards(corner, after)]
        path += [path[-1], points[-1], points[-1]]
        self._spline(id, role, ends, path, (x, y) if arrow else None, style)

    def _spline(
        self,
        id: str,
        role: str,
        ends: tuple[str, str],
        path: list[Point],
        arrow: Point | None,
        style: dict[str, str],
    ) -> None:
        """Add an edge of cubic Bézier curves, with the tip of any arrowhead at `arrow`."""
        tip = [f"e,{_place(arrow)}"] if arrow else []
        head = {"arrowsize": "0.55"} if arrow else {"arrowhead": "none"}
        pos = " ".join([*tip, *map(_place, path)])
        self._add(ends, id=id, pos=pos, **{"class": role}, **head, **style)

    def _add(self, ends: Sequence[str], /, pos: str, **style: str) -> None:
        """Add a node or an edge. `Digraph.node` is slower, since it quotes each value afresh."""
        pairs = " ".join(f"{key}={_quoted(value)}" for key, value in style.items())
        self.graph.body.append(f'\t{" -> ".join(map(_quoted, ends))} [{pairs} pos="{pos}"]\n')


def straight(*corners: Point) -> list[Point]:
    """Bézier curves that are straight between these corners: a start, and three points for each."""
    pieces = ((one, other, other) for one, other in pairwise(corners) if one != other)
    return [corners[0], *(point for piece in pieces for point in piece)]


def _towards(corner: Point, other: Point) -> Point:
    """Where the rounding of a corner ends, on the way to the next point."""
    share = min(0.5, _CORNER / max(dist(corner, other), 1))
    return corner[0] + share * (other[0] - corner[0]), corner[1] + share * (other[1] - corner[1])


def _place(point: Point) -> str:
    return f"{point[0]:.1f},{-point[1]:.1f}"


# This resolution is sharp on a slide. The size, in inches, keeps a bitmap small enough to open.
_OPTIONS = {"png": ["-Gdpi=144", "-Gsize=100,40"]}

# The pygraphviz wheel holds Graphviz as a library, with no program to run it.
_BUNDLED_DOT = """
import re, sys, pygraphviz
for source in re.split(r"(?m)(?<=^}\\n)(?=digraph )", sys.stdin.buffer.read().decode()):
    graph = pygraphviz.AGraph(string=source)
    graph.graph_attr.update(option[2:].split("=") for option in sys.argv[2:])
    sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""


def render(source: str, format: str) -> bytes:
    """DOT text as `svg`, `png` or `pdf`, by the installed Graphviz or the bundled one.

    Several graphs give as many SVG documents, one after another, for the price of one process.
    """
    dot = installed("dot")
    command = [dot, f"-T{format}"] if dot else python(_BUNDLED_DOT, format)
    command += _OPTIONS.get(format, [])
    try:
        return run_child(command, source.encode(), limits.layout_seconds, "Graphviz")
    except OutOfTime as error:
        raise OutOfTime(
            f"{error} (circuitnet.limits.layout_seconds); --cone or --overview draws less"
        ) from None
