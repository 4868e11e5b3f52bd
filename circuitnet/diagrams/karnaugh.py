"""Karnaugh maps: each output's truth table as a grid, with a loop around each of its terms.

The first half of the variables choose the row and the rest the column, both in Gray code, so that
neighbouring cells differ in one variable. A term is then a rectangle, if opposite edges count as
neighbours. One that wraps around is drawn in pieces, each open where it leaves the grid.

Lengths are in inches, and y grows downward.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, cycle, product
from math import ceil

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import FancyBboxPatch, Rectangle

from circuitnet.diagrams.labels import width
from circuitnet.diagrams.networks.figures import encode, sheet, write
from circuitnet.diagrams.render.canvas import INK, MUTED, WIRE
from circuitnet.diagrams.waves.diagram import picture_format
from circuitnet.formats.equations import Equation, Equations
from circuitnet.logic.collapse import Cones
from circuitnet.logic.sum_of_products import Cube
from circuitnet.model.errors import CircuitError, listing, plural, printable
from circuitnet.system.files import PathLike, writing
from circuitnet.transforms.dont_cares import only_outputs

_MOST_VARIABLES, _MOST_MAPS, _MAPS_IN_A_ROW = 4, 64, 4
_CELL, _LINE, _GAP = 0.62, 0.26, 0.45  # a cell's side, a line of text, and between maps
_HEADING = 0.72  # above the grid, for the variables and their values
_INSET, _NESTING = 0.07, 0.037  # from a cell's edge to a loop, and on to a loop that it meets
_OVERHANG = 0.07  # of a loop that wraps around
_NAME_SIZE, _TERM_SIZE = 12, 12
_BACKING = {"fc": "white", "ec": "none", "pad": 0.3, "alpha": 0.85}  # where a loop crosses text
# Four variables need at most eight terms, unless those are shared between outputs.
_COLOURS = ("#0072b2", "#d55e00", "#008a5e", "#b0439a", "#b98300", "#1aa3c4", "#6a3fb0", "#7a4a2b")


@dataclass(frozen=True)
class _Group:
    """A term, and the rows and columns of the grid in which it is 1."""

    text: str
    rows: tuple[int, ...]
    columns: tuple[int, ...]

    def meets(self, other: _Group) -> bool:
        return bool({*self.rows} & {*other.rows} and {*self.columns} & {*other.columns})


@dataclass(frozen=True)
class _Map:
    """`cells` has "0", "1" or "x" for each minterm, whose high bit is the first variable."""

    name: str
    down: Sequence[str]
    across: Sequence[str]
    cells: Sequence[str]
    groups: Sequence[_Group]

    @property
    def grid(self) -> tuple[float, float]:
        return _CELL * 2 ** len(self.across), _CELL * 2 ** len(self.down)

    @property
    def margin(self) -> float:
        """The room on the left of the grid, for the variables of the rows and for the name."""
        names = _inches(", ".join(self.down), _NAME_SIZE) + 0.3
        return max(0.6, names, _inches(f"{self.name} =", _TERM_SIZE) + 0.1)

    @property
    def size(self) -> tuple[float, float]:
        terms = (_inches(group.text, _TERM_SIZE) + 0.35 for group in self.groups)
        across = max(self.grid[0], _inches(", ".join(self.across), _NAME_SIZE), *terms)
        return self.margin + across, _HEADING + self.grid[1] + _LINE * (1.5 + len(self.groups))


@dataclass(frozen=True, eq=False, repr=False)
class KarnaughMaps:
    """The picture that `karnaugh` makes. A notebook shows it, and `save` writes it."""

    title: str
    maps: Sequence[_Map]

    def save(self, path: PathLike) -> None:
        """Write the picture to `path`, which ends in .svg, .png or .pdf."""
        content = encode(self._draw(), map_format(path))
        with writing(path, binary=True) as file:
            file.write(content)

    def _repr_svg_(self) -> str:
        return encode(self._draw(), "svg").decode()

    def __repr__(self) -> str:
        return f"<{plural(len(self.maps), 'Karnaugh map')} of {self.title}>"

    def _draw(self) -> Axes:
        in_a_row = ceil(len(self.maps) / ceil(len(self.maps) / _MAPS_IN_A_ROW))
        pitch = max(each.size[0] for each in self.maps) + _GAP
        rows = [self.maps[at : at + in_a_row] for at in range(0, len(self.maps), in_a_row)]
        heights = [max(each.size[1] for each in row) for row in rows]
        note = "Each loop is a term, and the small numbers are the minterms."
        note += " An x is a don't-care." * any("x" in each.cells for each in self.maps)
        axes = sheet(pitch * in_a_row - _GAP + _OVERHANG, sum(heights), self.title, note)
        for number, row in enumerate(rows):
            for place, each in enumerate(row):
                _draw_map(axes, each, pitch * place + each.margin, sum(heights[:number]) + _HEADING)
        return axes


def karnaugh(equations: Equations) -> KarnaughMaps:
    """Draw a Karnaugh map for each line of what `minimize` returned, with a loop for each term.

    A map has up to four variables: all of the circuit's, or else those that its output reads.

    >>> import circuitnet as cn
    >>> cn.karnaugh(cn.minimize(cn.builders.full_adder()))
    <2 Karnaugh maps of full_adder>
    """
    if not isinstance(equations, Equations):
        raise CircuitError("karnaugh draws what minimize returns: karnaugh(minimize(circuit))")
    circuit = equations.circuit
    if not 0 < len(equations.lines) <= _MOST_MAPS:
        raise CircuitError(
            f"{circuit.title} needs {len(equations.lines):,} Karnaugh maps, but a picture has"
            f" from 1 to {_MOST_MAPS}"
        )
    cones = Cones(circuit, only_outputs(circuit))
    return KarnaughMaps(circuit.title, [_map(equations, cones, line) for line in equations.lines])


def map_format(path: PathLike) -> str:
    """The format that a file's name asks for."""
    return picture_format(path, "a Karnaugh map")


def _map(equations: Equations, cones: Cones, line: Equation) -> _Map:
    bits = list(equations.variables)
    if len(bits) > _MOST_VARIABLES:
        # A shared term may have a variable that this output could do without.
        in_terms = (bit for cube in equations.cubes(line.node) for bit, _ in cube)
        read = {*cones.support(line.node), *in_terms}
        bits = [bit for bit in bits if bit in read]
    names = [printable(equations.variables[bit]) for bit in bits]
    if len(bits) > _MOST_VARIABLES:
        raise CircuitError(
            f"a Karnaugh map has at most {_MOST_VARIABLES} variables, but {line.name!r} has"
            f" {len(bits):,}: {listing(names)}"
        )
    function, half = cones.function(line.node, bits[::-1]), len(bits) // 2
    cells = [
        "x" if function.dont_cares >> minterm & 1 else str(function.ones >> minterm & 1)
        for minterm in range(1 << len(bits))
    ]
    groups = [
        _Group(equations.product(cube), _places(cube, bits[:half]), _places(cube, bits[half:]))
        for cube in equations.cubes(line.node)
    ]
    name = printable(line.name if line.initial is None else f"next {line.name}")
    return _Map(name, names[:half], names[half:], cells, groups)


def _gray_code(variables: int) -> list[int]:
    return [place ^ place >> 1 for place in range(1 << variables)]


def _places(cube: Cube, bits: Sequence[int]) -> tuple[int, ...]:
    """The places along one side of the grid, whose variables are `bits`, that suit a term."""
    needs = [(len(bits) - 1 - bits.index(bit), not sign) for bit, sign in cube if bit in bits]
    codes = enumerate(_gray_code(len(bits)))
    return tuple(at for at, code in codes if all(code >> k & 1 == value for k, value in needs))


def _draw_map(axes: Axes, shown: _Map, left: float, top: float) -> None:
    _draw_grid(axes, shown, left, top)
    across, down = shown.grid
    corner = left - _OVERHANG, top - _OVERHANG
    window = Rectangle(
        corner, across + 2 * _OVERHANG, down + 2 * _OVERHANG, transform=axes.transData
    )
    y = top + down + 0.3
    write(axes, left - 0.1, y, f"{shown.name} =", _TERM_SIZE, INK, ha="right")
    if not shown.groups:
        write(axes, left, y, "0", _TERM_SIZE, INK, ha="left")
    depths = _depths(shown.groups)
    for number, (group, colour) in enumerate(zip(shown.groups, cycle(_COLOURS))):
        inset = _INSET + _NESTING * depths[group]
        for xs, ys in product(_stretches(group.columns), _stretches(group.rows)):
            (x0, x1), (y0, y1) = ((_CELL * a + inset, _CELL * b - inset) for a, b in (xs, ys))
            loop = _loop(axes, left + x0, top + y0, x1 - x0, y1 - y0, colour)
            loop.set_clip_path(window)
        if number:
            write(axes, left - 0.13, y, "|", _TERM_SIZE, INK, ha="right")
        _loop(axes, left + 0.01, y - 0.075, 0.24, 0.15, colour)
        write(axes, left + 0.33, y, group.text, _TERM_SIZE, colour, ha="left")
        y += _LINE


def _draw_grid(axes: Axes, shown: _Map, left: float, top: float) -> None:
    rows, columns = _gray_code(len(shown.down)), _gray_code(len(shown.across))
    for (i, row), (j, column) in product(enumerate(rows), enumerate(columns)):
        x, y, minterm = left + _CELL * j, top + _CELL * i, row * len(columns) + column
        axes.add_patch(Rectangle((x, y), _CELL, _CELL, fill=False, ec=WIRE, lw=0.7, clip_on=False))
        value = shown.cells[minterm]
        write(axes, x + _CELL / 2, y + _CELL / 2, value, 14, WIRE if value == "0" else INK)
        write(axes, x + 0.03, y + 0.03, str(minterm), 6, MUTED, ha="left", va="top", bbox=_BACKING)
    for i, row in enumerate(rows if shown.down else ()):
        code = f"{row:0{len(shown.down)}b}"
        write(axes, left - 0.12, top + _CELL * (i + 0.5), code, 11, INK, ha="right")
    for j, column in enumerate(columns if shown.across else ()):
        write(
            axes, left + _CELL * (j + 0.5), top - 0.19, f"{column:0{len(shown.across)}b}", 11, INK
        )
    axes.plot([left - 0.45, left], [top - 0.45, top], color=WIRE, lw=0.7, clip_on=False)
    write(axes, left - 0.3, top - 0.1, ", ".join(shown.down), _NAME_SIZE, INK, ha="right")
    write(axes, left - 0.25, top - 0.47, ", ".join(shown.across), _NAME_SIZE, INK, ha="left")


def _depths(groups: Sequence[_Group]) -> dict[_Group, int]:
    """How far in each loop is drawn, so that two which meet share no edge. Larger ones go first."""
    depths: dict[_Group, int] = {}
    for group in sorted(groups, key=lambda group: -len(group.rows) * len(group.columns)):
        taken = {depth for other, depth in depths.items() if group.meets(other)}
        depths[group] = next(depth for depth in count() if depth not in taken)
    return depths


def _stretches(places: tuple[int, ...]) -> list[tuple[int, int]]:
    """Where a loop starts and stops along one side. One that wraps runs off both ends."""
    first, last = places[0], places[-1]
    if last - first < len(places):
        return [(first, last + 1)]
    return [(first - 1, first + 1), (last, last + 2)]


def _loop(
    axes: Axes, left: float, top: float, across: float, down: float, colour: str
) -> FancyBboxPatch:
    corners = f"round,pad=0,rounding_size={min(0.19, across / 2, down / 2)}"
    fill = to_rgba(colour, 0.1)
    loop = FancyBboxPatch((left, top), across, down, corners, ec=colour, fc=fill, lw=1.5)
    axes.add_patch(loop)
    return loop


def _inches(text: str, size: float) -> float:
    return width(text, size) / 72
