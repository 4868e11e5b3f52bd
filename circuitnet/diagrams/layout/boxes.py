"""The box of each item: its lines of text, its size, and where links enter and leave it.

A box is made just large enough for its text and its links, so this step also decides what each
label says. With a trace, that includes the value of each signal. The web page changes those values
without a new layout, so its boxes leave room for the widest that can appear. Sizes are in points.

Three terms come from `scene/`. An *echo* is a small item that repeats a signal's name, in place of
a link that would run backward. A *frame* is the outline around an opened part. A *profile* is the
size of each layer in a block of an overview, which is drawn as a bar chart.
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from circuitnet.diagrams.labels import (
    bus_value,
    gate_of,
    is_standard,
    number,
    short,
    width,
    wrapped,
)
from circuitnet.diagrams.scene.items import SINKS, Item, Link, Scene
from circuitnet.diagrams.scene.stateful import is_latch
from circuitnet.diagrams.scene.views import Labels
from circuitnet.model.bits import from_bits
from circuitnet.model.circuit import Circuit
from circuitnet.model.encodings import Encoding
from circuitnet.model.errors import plural
from circuitnet.model.immutable import cached_property
from circuitnet.model.indexing import Indices
from circuitnet.model.neuron import Neuron
from circuitnet.model.unknowns import DONT_CARE, DRIVER, UNDRIVEN, inside_three_state
from circuitnet.simulation.traces import Trace

LINK_TEXT = 10  # the font size of a link's label
BAR_ROOM = 96  # the height of an overview's tallest bar
_LEADING = 1.3  # the height of a line, as a multiple of its font size
_GENERATED_NAME = re.compile(r".*\.n\d+_*", re.DOTALL)


@dataclass(frozen=True)
class TextLine:
    """One line of text, whose middle is `y` points below the middle of its box.

    `role` says what the line shows, such as "name" or "sum". The line's id in the SVG is its item's
    id followed by the role. `widest` is the widest text that the web page may put in its place.
    """

    role: str
    text: str
    size: float = 10
    style: Literal["plain", "bold", "muted"] = "plain"
    align: Literal["left", "middle", "right", "after"] = "middle"
    y: float = 0
    widest: str = ""

    @property
    def width(self) -> float:
        return max(
            width(text, self.size, self.style == "bold") for text in (self.text, self.widest)
        )


@dataclass
class Box:
    """The size and text of one item.

    `entries` and `exits` are the heights at which links meet it, measured down from its middle.
    `before` and `after` are the room that labels need outside it, on the left and on the right.
    A schematic also needs room `above` and `below` it.
    """

    width: float
    height: float
    lines: list[TextLine] = field(default_factory=list)
    entries: list[list[float]] = field(default_factory=list)  # for each pin, one for each link
    exits: list[float] = field(default_factory=lambda: [0.0])
    before: float = 0
    above: float = 0
    below: float = 0

    @property
    def after(self) -> float:
        return max((line.width + 7 for line in self.lines if line.align == "after"), default=0)


@dataclass(frozen=True)
class LabelledScene:
    """A scene, with all that decides its text: how much to write, and which values to show.

    A `live` one is for the web page. It leaves room for any values, and shows nothing as firing.
    """

    scene: Scene
    circuit: Circuit
    labels: Labels
    trace: Trace | None
    live: bool = False
    cycle: int = 1  # the cycle or step that `trace` shows
    has_notes: bool = True  # whether the picture has a title, a legend and notes

    def boxes(self) -> dict[str, Box]:
        """Make the box of each item, by its id."""
        arriving: dict[str, list[Link]] = defaultdict(list)
        for link in self.scene.links:
            arriving[link.target].append(link)
        makers = {"neuron": self.neuron_box, "part": self._part, "block": self._block}
        makers |= {"memory": self._part}
        boxes = {}
        for item in self.scene.items:
            links = arriving[item.id]
            boxes[item.id] = box = makers.get("part" if item.inputs else item.kind, self._port)(
                item, links
            )
            texts = (width(self.link_text(link), LINK_TEXT) for link in links)
            box.before = max(texts, default=0) + (12 if links else 0)
        return boxes

    def link_text(self, link: Link) -> str:
        if self.scene.style == "gates" and link.label == plural(len(link.nodes), "bit"):
            return str(len(link.nodes))
        if link.weight is None or self.scene.by_id[link.target].symbol:
            return short(link.label)
        neuron = self.circuit.neuron(int(self.scene.by_id[link.target].nodes[0]))
        shown = self.labels == "full" or (self.labels == "names" and not is_standard(neuron))
        return " × ".join(filter(None, [short(link.label), number(link.weight) if shown else ""]))

    def _link_spacing(self, links: list[Link]) -> float:
        if any(link.count for link in links):
            return 19
        return 17 if any(map(self.link_text, links)) else 4 if self.labels == "none" else 8

    def value(self, nodes: Indices, role: str = "value", y: float = -8) -> list[TextLine]:
        if not self.trace:
            return []
        bits = len(nodes)
        text = bus_value(from_bits(self.trace.values[nodes].tolist()), bits)
        # In hexadecimal the largest value is all f's, but those are narrower than the other digits.
        widest = bus_value(2**bits - 1, bits).replace("f", "0") if self.live else ""
        return [TextLine(role, text, 11, "bold", "after", y, widest)]

    def encoding_of(self, item: Item) -> Encoding | None:
        """What the item's bits stand for, if it is the whole of a port that has `values`."""
        encoding = (
            self.circuit.encodings.get(item.name) if item.kind in ("input", "output") else None
        )
        return encoding if encoding and len(item.nodes) == self.circuit.width(item.name) else None

    def port_value(self, item: Item, y: float) -> list[TextLine]:
        encoding, bits = self.encoding_of(item), len(item.nodes)
        if not self.trace or not encoding:
            return self.value(item.nodes, y=y)
        count = encoding.count(bits)
        codes = {*range(min(count, 256)), count // 2, *range(max(0, count - 16), count)}
        texts = (short(encoding.spell(code, bits)) for code in sorted(codes) if self.live)
        widest = max(texts, key=lambda text: width(text, 11, True), default="")
        text = short(encoding.spell(from_bits(self.trace.values[item.nodes].tolist()), bits))
        return [TextLine("value", text, 11, "bold", "after", y, widest)]

    def _port(self, item: Item, links: list[Link]) -> Box:
        lines = _named(item.name, 12, "muted" if item.kind == "echo" else "bold")
        noun = "bit"
        if item.kind == "register":
            noun = "latch" if is_latch(self.circuit, item) else "flip-flop"
        if len(item.nodes) > 1:
            lines.append(TextLine("width", plural(len(item.nodes), noun), 9, "muted"))
        elif noun == "latch":
            lines.append(TextLine("width", noun, 9, "muted"))
        lines += _details(item)
        box = _around(lines, len(links), self._link_spacing(links), least=30)
        if item.kind != "constant":
            above = -14 if self.scene.view == "overview" else -9
            box.lines += self.port_value(item, 0 if item.kind in SINKS else above)
        return box

    def neuron_box(self, item: Item, links: list[Link]) -> Box:
        node = int(item.nodes[0])
        neuron, lines = self.circuit.neuron(node), []
        if self.labels != "none":
            lines += _named(self._name(item), 12 if self.labels == "full" else 10)
            lines.append(TextLine("gate", self._gate(node), 10))
        has_sum = neuron not in (DONT_CARE, UNDRIVEN)
        if self.labels == "full" and has_sum:
            lines.append(TextLine("bias", f"bias {number(neuron.bias)}", 10, "muted"))
        if self.labels != "none" and (delay := len(item.nodes) - 1):
            lines.append(TextLine("delay", f"delay {delay:,}", 10, "muted"))
        if self.trace and self.labels != "none" and has_sum:
            widest = f"sum {_widest_sum(neuron)}" if self.live else ""
            lines.append(TextLine("sum", f"sum {number(self.trace.sum(node))}", 10, widest=widest))
        if self.scene.is_crowded and [line.role for line in lines] == ["name", "gate"]:
            box = _side_by_side(lines[0], lines[1], len(links), self._link_spacing(links))
        else:
            box = _around(lines, len(links), self._link_spacing(links), least=14)
        box.lines += self.value(item.shown)
        return box

    def _name(self, item: Item) -> str:
        """The neuron's name without its frame's path. Generated names inside parts are left out."""
        if item.is_echoed:
            return f"{item.name} ↺"
        if _GENERATED_NAME.fullmatch(item.name) and self.circuit.nesting:
            return ""
        paths = [f"{frame.path}." for frame in self.scene.frames if frame.id in item.frames]
        return min((item.name.removeprefix(path) for path in paths), key=len, default=item.name)

    def _gate(self, node: int) -> str:
        """What kind of neuron it is. A three-state driver is two, one for each level."""
        neuron = self.circuit.neuron(node)
        if neuron == DRIVER:
            return "DRIVES 1"
        return gate_of(neuron) or ("DRIVES 0" if self._drives[node] else self._inequality(node))

    @cached_property
    def _drives(self) -> NDArray[np.bool_]:
        return inside_three_state(self.circuit)

    @cached_property
    def _uncut(self) -> Indices:
        return self.circuit.uncut()

    def _inequality(self, node: int) -> str:
        """When the neuron fires, as in `a + b > 1`, or `w·x > 1` if that would be too long."""
        neuron = self.circuit.neuron(node)
        names = [self.scene.by_id.get(f"n{n}") for n in self._uncut[self.circuit.reads(node)[:5]]]
        terms = [
            f"{number(weight)}·{item.name}".removeprefix("1·").replace("−1·", "−", weight == -1)
            for weight, item in zip(neuron.weights, names, strict=False)
            if item and len(item.shown) == 1
        ]
        left = "".join(f" − {t[1:]}" if t[0] == "−" else f" + {t}" for t in terms[1:])
        left = "".join(terms[:1]) + left
        fits = self.labels == "full" and len(terms) == len(neuron.weights) and 0 < len(left) <= 24
        return f"{short(left) if fits else 'w·x'} > {number(-neuron.bias)}"

    def _part(self, item: Item, links: list[Link]) -> Box:
        head = [*_named(item.name, 11), *_details(item)]
        counts = [0] * len(item.inputs)
        for link in links:
            counts[link.target_pin] += 1
        rows = [18 * max(count, 1) for count in counts]
        body, title = max(sum(rows), 18 * len(item.outputs)), _height(head)
        box = Box(0, title + body + 12, entries=[], exits=[])
        top = -box.height / 2 + 4
        box.lines, y = _stacked(head, top), top + title + 3 + (body - sum(rows)) / 2
        for index, (pin, row) in enumerate(zip(item.inputs, rows, strict=True)):
            box.lines.append(TextLine(f"in{index}", short(pin.name), align="left", y=y + row / 2))
            box.entries.append([y + step + 9 for step in range(0, row, 18)])
            y += row
        for index, pin in enumerate(item.outputs):
            y = top + title + 3 + body * (index + 0.5) / len(item.outputs)
            name = short(pin.name) + (" ↺" if pin.is_echoed else "")
            box.lines.append(TextLine(f"out{index}", name, align="right", y=y))
            box.lines += self.value(pin.nodes, f"value{index}", y - 9)
            box.exits.append(y)
        left, middle, right = (
            max((line.width for line in box.lines if line.align == align), default=0)
            for align in ("left", "middle", "right")
        )
        box.width = max(middle, left + right + 12) + 16
        return box

    def _block(self, item: Item, links: list[Link]) -> Box:
        lines = [TextLine("name", item.name, 12, "bold")] if item.name else []
        lines += _details(item, headline=not item.name)
        if self.trace:
            ones = int(self.trace.values[item.nodes].sum())
            lines.append(TextLine("value", f"{ones:,} at 1", widest=f"{len(item.nodes):,} at 1"))
        if not item.profile:
            return _around(lines, len(links), self._link_spacing(links), least=30)
        box = _around(lines, len(links), 19, least=112, spare=BAR_ROOM + 12)
        box.lines = _stacked(lines, -box.height / 2 + 6)
        return box


@lru_cache(maxsize=1024)
def _widest_sum(neuron: Neuron) -> str:
    """Text at least as wide as any sum that the neuron can have."""
    step = number(Fraction(1, neuron.scale))
    digits = len(number(Fraction(neuron.reach // (1 if "/" in step else neuron.scale))))
    return "−" + "0" * min(digits + len(step) - 1, 14)


def _named(name: str, size: float, style: Literal["bold", "muted"] = "bold") -> list[TextLine]:
    return [TextLine(f"name{n or ''}", text, size, style) for n, text in enumerate(wrapped(name))]


def _details(item: Item, headline: bool = False) -> list[TextLine]:
    return [
        TextLine(f"detail{n}", text, *((11, "bold") if headline and not n else (9, "muted")))
        for n, text in enumerate(item.details)
    ]


def _height(lines: list[TextLine]) -> float:
    return sum(line.size * _LEADING for line in lines)


def _stacked(lines: list[TextLine], top: float) -> list[TextLine]:
    placed = []
    for line in lines:
        y = top + line.size * _LEADING / 2
        placed.append(
            TextLine(line.role, line.text, line.size, line.style, line.align, y, line.widest)
        )
        top += line.size * _LEADING
    return placed


def _side_by_side(left: TextLine, right: TextLine, links: int, spacing: float) -> Box:
    """A low box, since a crowded picture runs out of height before it runs out of width."""
    box = _around([left], links, spacing, least=left.width + right.width + 15)
    box.lines = [replace(left, align="left"), replace(right, align="right")]
    return box


def _around(
    lines: list[TextLine], links: int, spacing: float, least: float, spare: float = 0
) -> Box:
    """A box that holds `lines` in its middle, with its links spread along its left side."""
    height = max(_height(lines) + 8 + spare, links * spacing + 6, 14)
    spacing = max(spacing, min((height - 6) / max(links, 1), 24))
    entries = [(index - (links - 1) / 2) * spacing for index in range(links)]
    across = max([least, *(line.width + 14 for line in lines)])
    return Box(across, height, _stacked(lines, -_height(lines) / 2), [entries])
