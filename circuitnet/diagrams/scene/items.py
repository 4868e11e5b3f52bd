"""The `Scene`: one view of a circuit, as items in columns and the links between them.

An item is a shape, such as a neuron, a port or a closed part. A link is a line between two items,
and runs from left to right, unless it is a cross link between two neurons of a loop that share a
column. Links that leave one source and skip a column share a line, their trunk. A frame surrounds
the items of an opened part.

In the "gates" style, an item may have a symbol, and a link may run backward as feedback. The
feedback from one source shares a trunk too. Several neurons under one symbol are a "part".

Each item, link, trunk and frame has an id, which is also the id of its `<g>` in the SVG. Text is
drawn apart from shapes, each line in a `<g class="node text">` whose id is its owner's id, a dash
and its role: `n7-name`, `n7-bias`, `e3-label`.

The web page's SVG leaves room for any values, in lines that hold a placeholder:

- `<item>-value`, for ports, registers and neurons: a bare number, such as `1` or `200`
- `<item>-sum`, for neurons, unless labels are thinned out: `sum 0.2`
- `<item>-value<pin>`, for each output pin of a part or a memory: a bare number
- `<item>-value`, for overview blocks: `12 at 1`
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from circuitnet.model.immutable import cached_property
from circuitnet.model.indexing import Indices

# A "part" is a closed box, and a "block" sums up many nodes in an overview. An "echo" repeats a
# signal by name where a link would otherwise have to run from right to left. A "register" is one
# flip-flop or latch or a bus of them, and its "next" is what it stores, with a pin for each control
# if it has any. Likewise, a "memory" is the reading of a RAM or ROM, and a "write" is what a RAM
# stores. A "clock" is the implicit clock, where it is read as a signal.
Kind = Literal[
    "input", "output", "constant", "clock", "neuron", "part", "block", "echo",
    "register", "next", "memory", "write",
]  # fmt: skip
SOURCES: tuple[Kind, ...] = ("input", "constant", "clock", "register")  # in the first column
SINKS: tuple[Kind, ...] = ("output", "next", "write")  # in the last
TERMINALS: tuple[Kind, ...] = ("input", "output", "clock", "constant")  # in a schematic, only names
View = Literal["layers", "gates", "parts", "overview"]
Style = Literal["neurons", "gates"]
# A "driver" is a three-state buffer, and a "wire" is the joint of several of them.
Shape = Literal["and", "or", "xor", "buffer", "mux", "driver", "wire", "flip-flop", "latch"]


@dataclass(frozen=True)
class Symbol:
    """How a schematic draws an item: its shape, and which pins have a bubble."""

    shape: Shape
    inverts: bool = False  # at its output
    inverted: tuple[bool, ...] = ()  # for each input pin, or each of a neuron's weights

    @property
    def title(self) -> str:
        """What to call it, such as `XNOR`."""
        inverse = {"and": "NAND", "or": "NOR", "xor": "XNOR", "buffer": "NOT"}
        return inverse[self.shape] if self.inverts else self.shape.upper()

    def pin_names(self, count: int) -> list[str]:
        if self.shape == "mux":
            return [*map(str, range(count - 1)), "select"]
        return ["data", "enable"] if self.shape == "driver" else [f"x{n + 1}" for n in range(count)]


@dataclass(frozen=True, eq=False)
class ItemPin:
    """A port of a part, with the outer circuit's nodes on it, low bit first."""

    name: str
    nodes: Indices
    is_echoed: bool = False
    indices: range | None = None  # as a part declares them, low bit first
    is_implicit: bool = False  # whether it is a schematic's pin for the implicit clock


@dataclass(frozen=True, eq=False)
class Item:
    """One shape. `nodes` are a port's bits, low first, or all that the shape stands for.

    A neuron's are its own node, and then those of its delay line if it has one.
    """

    id: str
    kind: Kind
    name: str
    column: int
    nodes: Indices
    details: tuple[str, ...] = ()  # further lines of text
    inputs: tuple[ItemPin, ...] = ()
    outputs: tuple[ItemPin, ...] = ()
    frames: tuple[str, ...] = ()  # the ids of the frames around it, outermost first
    profile: tuple[float, ...] = ()  # a block's layer sizes, as shares of the largest anywhere
    is_echoed: bool = False  # for a neuron; a part says so of each pin
    depth: int = 0  # for a closed part or a stack of them, its level: 1 for an outermost one
    symbol: Symbol | None = None
    signals: tuple[str, ...] = ()  # in a schematic, the name to write on each wire that leaves it

    @property
    def is_gate(self) -> bool:
        """Whether it has a symbol whose inputs can be drawn in any order."""
        return bool(self.symbol and self.symbol.shape in ("and", "or", "xor", "buffer", "wire"))

    def pin_place(self, pin: int) -> int:
        """A key that orders its input pins from the top. A set or enable may be on the top edge."""
        on_top = {"flip-flop": "set", "latch": "set", "driver": "enable"}
        return -1 if self.symbol and self.inputs[pin].name == on_top.get(self.symbol.shape) else pin

    @property
    def shown(self) -> Indices:
        """The nodes whose value it shows. For a delayed neuron, that is its delay line's end."""
        if self.symbol and self.outputs:
            return self.outputs[0].nodes
        return self.nodes[-1:] if self.kind == "neuron" else self.nodes

    @property
    def is_bit(self) -> bool:
        """Whether it shows a single bit, and so is filled when that is 1."""
        has_pins = self.kind in ("part", "write") or (self.kind == "next" and self.inputs)
        return len(self.shown) == 1 and self.kind != "block" and bool(self.symbol or not has_pins)


@dataclass(frozen=True, eq=False)
class Link:
    """A line between two items, which carries `nodes`; in an overview, `count` connections."""

    id: str
    source: str
    target: str
    nodes: Indices
    weight: Fraction | None = None  # only into a neuron
    label: str = ""
    source_pin: int = 0
    target_pin: int = 0
    count: int = 0
    is_feedback: bool = False  # whether it ends in its source's column, or further left
    is_inverted: bool = False  # whether it ends in a bubble

    @property
    def trunk(self) -> str:
        """The id of the line that it shares with its source's other links, if it has one."""
        return f"{'b' if self.is_feedback else 't'}{self.source}_{self.source_pin}"


@dataclass(frozen=True)
class Frame:
    """A frame around an opened part."""

    id: str
    name: str
    path: str


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything that a diagram shows, but with no sizes or positions.

    In the "layers" view, a neuron's column is its layer, unless there are loops. `notes` say what
    is left out, and `path` has the ids of the items and links along a highlighted path.
    """

    title: str
    view: View
    headings: tuple[str, ...]  # one for each column
    items: tuple[Item, ...]
    links: tuple[Link, ...]
    frames: tuple[Frame, ...] = ()
    notes: tuple[str, ...] = ()
    subtitle: str = ""
    path: frozenset[str] = frozenset()
    style: Style = "neurons"
    is_cone: bool = False
    is_compact: bool = False  # whether to save width at the price of steeper lines
    is_default: bool = False  # whether no option of `draw` had a say in it

    @property
    def is_crowded(self) -> bool:
        """Whether the picture will be seen scaled down, and so needs small gaps and bold lines."""
        return self.view == "layers" and len(self.items) > 100

    @cached_property
    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items}

    def is_cross(self, link: Link) -> bool:
        """Whether a link stays within one column, and has no trunk to return on."""
        is_level = self.by_id[link.source].column == self.by_id[link.target].column
        return is_level and not link.is_feedback

    def has_trunk(self, link: Link) -> bool:
        skips = self.by_id[link.target].column > self.by_id[link.source].column + 1
        return skips or link.is_feedback

    @cached_property
    def stubs(self) -> dict[str, Link]:
        """The link of each constant of a schematic, by the constant's id. It stands at its pin."""
        links = self.links if self.style == "gates" else ()
        return {link.source: link for link in links if self.by_id[link.source].kind == "constant"}

    @cached_property
    def cross_links(self) -> list[Link]:
        return [link for link in self.links if self.is_cross(link)]

    @cached_property
    def trunks(self) -> dict[str, list[Link]]:
        """The links that branch from each trunk: those that skip a column, and feedback."""
        trunks: dict[str, list[Link]] = {}
        for link in self.links:
            if self.has_trunk(link):
                trunks.setdefault(link.trunk, []).append(link)
        return trunks

    @cached_property
    def segments(self) -> int:
        """The size that limits apply to: items, links, and each column that a trunk crosses."""
        passes = sum(len(self.trunk_columns(id)) for id in self.trunks)
        return len(self.items) + len(self.links) + passes

    def trunk_columns(self, id: str) -> range:
        """The columns that a trunk crosses. Feedback also passes its source and its targets."""
        links = self.trunks[id]
        start = self.by_id[links[0].source].column
        stops = [self.by_id[link.target].column for link in links]
        return (
            range(min(stops), start + 1) if links[0].is_feedback else range(start + 1, max(stops))
        )
