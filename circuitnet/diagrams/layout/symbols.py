"""The shape of each item of a schematic: the distinctive-shape symbols of IEEE Std 91, and boxes.

Coordinates are in points from the item's middle, with y growing downward. Every pin lies on a grid,
so that a wire between two pins can be straight. A link always arrives level, from the left. To
reach a pin on the top or bottom of a symbol, it goes on along a lead that belongs to the symbol.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from math import ceil

from circuitnet.diagrams.labels import short, width, wrapped
from circuitnet.diagrams.layout.boxes import LINK_TEXT, Box, LabelledScene, TextLine
from circuitnet.diagrams.render.canvas import Point, straight
from circuitnet.diagrams.scene.items import Item, Link, Symbol
from circuitnet.diagrams.scene.stateful import CLOCK_PIN

Path = list[Point]  # a start, and then three points for each cubic Bézier curve

GRID = 5
BUBBLE = 4  # a bubble's radius
_PITCH, _WIDE_PITCH = 10, 20  # between pins; the second leaves room for text
_HALF = 18  # half the height of a gate's body
_NAME_TEXT = 11
_CONSTANT_ROOM = 28  # for a constant and its short wire
_PIN_LETTERS = {"d": "D", "enable": "EN", "reset": "R", "set": "S"}


@dataclass
class Figure(Box):
    """A box that is drawn as `outline`. A port, and a neuron that is no gate, have none.

    `marks` are further lines. `leads` continues a link from an entry, by that entry's height, to
    where it touches the symbol. Without one, a link ends on the box's left side.
    """

    outline: Path = field(default_factory=list)
    marks: list[Path] = field(default_factory=list)
    dots: list[Point] = field(default_factory=list)
    bubbles: list[Point] = field(default_factory=list)  # on outputs; those on inputs go with links
    leads: dict[float, list[Point]] = field(default_factory=dict)


def figures(labelled: LabelledScene) -> dict[str, Figure]:
    """Make the figure of each item, by its id."""
    arriving: dict[str, list[Link]] = defaultdict(list)
    for link in labelled.scene.links:
        arriving[link.target].append(link)
    made = {}
    for item in labelled.scene.items:
        links = arriving[item.id]
        texts = [labelled.link_text(link) for link in links]
        counts = [sum(k.target_pin == pin for k in links) for pin in range(len(item.inputs) or 1)]
        has_constants = any(link.source in labelled.scene.stubs for link in links)
        pitch = _WIDE_PITCH if any(texts) or has_constants else _PITCH
        made[item.id] = figure = _figure(labelled, item, links, counts, pitch)
        if item.symbol or item.outputs:
            _label_exits(labelled, item, figure)
        figure.before = max((width(text, LINK_TEXT) + 12 for text in texts if text), default=0)
        figure.before += 2 * BUBBLE * any(link.is_inverted for link in links)
        figure.before += _CONSTANT_ROOM * has_constants
        if pitch == _WIDE_PITCH:  # The label of the top link stands above it.
            top = min(y for pin in figure.entries for y in pin)
            figure.above = max(figure.above, 10 - top - figure.height / 2)
    return made


def _figure(
    labelled: LabelledScene, item: Item, links: list[Link], counts: list[int], pitch: int
) -> Figure:
    symbol = item.symbol
    if symbol and symbol.shape == "wire":
        return _joint(len(links))
    if symbol and item.is_gate:
        return _gate(symbol, len(links), pitch)
    if symbol and symbol.shape == "mux":
        return _multiplexer(counts, pitch)
    if symbol and symbol.shape == "driver":
        return _driver(counts, pitch)
    if symbol:
        return _flip_flop(item, counts, pitch)
    if item.inputs or item.outputs:
        return _block(item, counts)
    if item.kind != "neuron":
        return _terminal(labelled, item, len(links))
    box = labelled.neuron_box(item, links)
    height = max(box.height, _WIDE_PITCH * len(links))
    return Figure(box.width, height, box.lines, [_spread(len(links), _WIDE_PITCH)])


def _spread(count: int, pitch: int, middle: float = 0) -> list[float]:
    return [middle + pitch * (index - (count - 1) / 2) for index in range(count)]


def _rectangle(figure: Figure) -> Path:
    x, y = figure.width / 2, figure.height / 2
    return straight((0, -y), (x, -y), (x, y), (-x, y), (-x, -y), (0, -y))


def _gate(symbol: Symbol, count: int, pitch: int) -> Figure:
    """A gate of `count` inputs. Its body has one size, and its back grows to take them all."""
    entries = _spread(count, _WIDE_PITCH if count == 2 else pitch)
    reach = entries[-1] if entries else 0  # A cone may leave out all that a part reads.
    body = {"and": 42, "or": 46, "xor": 52, "buffer": 26}[symbol.shape]
    across = body + 2 * BUBBLE * symbol.inverts
    back, tip = -across / 2, body - across / 2
    half = 14 if symbol.shape == "buffer" else _HALF if reach <= 10 else _HALF + 3
    figure = Figure(across, 2 * max(half, reach + 3), [], [entries])
    figure.bubbles = [(tip + BUBBLE, 0)] * symbol.inverts
    if symbol.shape == "buffer":
        figure.outline = straight((back, -half), (tip, 0), (back, half), (back, -half))
    elif symbol.shape == "and":
        figure.outline = _and_outline(back, tip, half)
    else:
        figure.outline = _or_outline(back + 6 * (symbol.shape == "xor"), tip, half)
        figure.marks = [_or_back(back, half)] * (symbol.shape == "xor")
        figure.leads = {y: [(back + _or_depth(y / half), y)] for y in entries if abs(y) < half}
    if reach >= half:
        figure.marks += [straight((back, s * half), (back, s * (reach + 3))) for s in (-1, 1)]
    return figure


def _joint(count: int) -> Figure:
    """The wire that three-state buffers share. Its entries are as far apart as the buffers."""
    entries = _spread(count, 3 * _WIDE_PITCH)
    bar = straight((0, entries[0]), (0, entries[-1]))
    dots = [(0.0, y) for y in sorted({0, *entries[1:-1]})]
    return Figure(0, 2 * entries[-1], [], [entries], outline=bar, dots=dots)


def _and_outline(back: float, tip: float, half: float) -> Path:
    shoulder, pull = tip - half, 0.5523 * half  # That pull makes a curve a quarter of a circle.
    return [
        *straight((shoulder, half), (back, half), (back, -half), (shoulder, -half)),
        *((shoulder + pull, -half), (tip, -pull), (tip, 0)),
        *((tip, pull), (shoulder + pull, half), (shoulder, half)),
    ]


def _or_outline(back: float, tip: float, half: float) -> Path:
    return [
        *_or_back(back, half),
        *((back + 22, half), (tip - 10, half - 1), (tip, 0)),
        *((tip - 10, 1 - half), (back + 22, -half), (back, -half)),
    ]


def _or_back(back: float, half: float) -> Path:
    """The hollow back of an OR, from top to bottom. It is the parabola of `_or_depth`."""
    pull = back + _or_depth(0) * 4 / 3
    return [(back, -half), (pull, -half / 3), (pull, half / 3), (back, half)]


def _or_depth(share: float) -> float:
    return 7 * (1 - share**2)


def _rows(figure: Figure, counts: list[int], names: list[str], middle: float = 0) -> float:
    """Give each pin a row on the left side for each of its links, and return their total height."""
    heights = _spread(sum(max(count, 1) for count in counts), _WIDE_PITCH, middle)
    total = _WIDE_PITCH * len(heights)
    for count, name in zip(counts, names, strict=True):
        own, heights = heights[: max(count, 1)], heights[max(count, 1) :]
        _side_pin(figure, own[:count], name, (own[0] + own[-1]) / 2)
    return total


def _side_pin(figure: Figure, entries: list[float], name: str, y: float) -> None:
    """Add a pin on the left side. A wedge marks a clock, and a bracket the pieces of one bus."""
    left = -figure.width / 2
    if name == CLOCK_PIN:
        figure.marks += [straight((left, at - 5), (left + 8, at), (left, at + 5)) for at in entries]
    else:
        figure.lines.append(TextLine(f"in{len(figure.entries)}", name, align="left", y=y))
        if len(entries) > 1:
            top, bottom = entries[0] - 4, entries[-1] + 4
            figure.marks.append(
                straight((left, top), (left + 3, top), (left + 3, bottom), (left, bottom))
            )
    figure.entries.append(entries)


def _end_pin(figure: Figure, count: int, edge: float, pitch: int, slope: float = 0) -> None:
    """Add a pin in the middle of the top or bottom edge, which is at the height `edge`.

    Each of its links has a lead. The one that passes nearest the symbol turns first, so none cross.
    """
    down = 1 if edge > 0 else -1
    clear = figure.height / 2 + (figure.below if down > 0 else figure.above)
    nearest = GRID * ceil((clear + pitch) / GRID) + GRID * (pitch == _PITCH)
    entries = [down * (nearest + pitch * index) for index in range(count)]
    for x, y in zip(
        _spread(count, min(_PITCH, int(figure.width - 10) // max(count, 1)) or 1),
        entries,
        strict=True,
    ):
        figure.leads[y] = [(x, y), (x, edge + slope * x)]
    figure.entries.append(sorted(entries))
    room = max(map(abs, entries), default=0) - figure.height / 2
    figure.above, figure.below = max(figure.above, -down * room), max(figure.below, down * room)


def _multiplexer(counts: list[int], pitch: int) -> Figure:
    figure = Figure(max(30, _PITCH * counts[-1] + 10), 0)
    figure.height = _rows(figure, counts[:-1], [*map(str, range(len(counts) - 1))]) + 14
    right, tall = figure.width / 2, figure.height / 2
    low = tall - 12
    figure.outline = straight(
        (-right, -tall), (right, -low), (right, low), (-right, tall), (-right, -tall)
    )
    _end_pin(figure, counts[-1], (tall + low) / 2, pitch, (low - tall) / figure.width)
    return figure


def _driver(counts: list[int], pitch: int) -> Figure:
    figure = _gate(Symbol("buffer"), counts[0], pitch)
    _end_pin(figure, counts[1], -7, pitch, 14 / figure.width)
    return figure


def _flip_flop(item: Item, counts: list[int], pitch: int) -> Figure:
    """Data and clock on the left, Q and any inverse on the right, set above and reset below."""
    pins = [*zip((pin.name for pin in item.inputs), counts, strict=False)]
    data, clock = (max(count, 1) for _, count in pins[:2]) if pins else (1, 1)
    height = _WIDE_PITCH * (data + clock) + 30
    figure = Figure(max([50, *(_PITCH * count + 10 for _, count in pins[2:])]), height)
    middles = 15 - height / 2 + _PITCH * data - 5, height / 2 - 15 - _PITCH * clock + 5
    for (name, count), y in zip(pins[:2], middles, strict=False):
        _side_pin(figure, _spread(count, _WIDE_PITCH, y), _PIN_LETTERS.get(name, name), y)
    for name, count in pins[2:]:
        down = 1 if name == "reset" else -1
        # Of two sets, the second is written below, where nothing else can then be.
        down = 1 if figure.above else down
        _end_pin(figure, count, down * height / 2, pitch)
        role, y = f"in{len(figure.entries) - 1}", down * (height / 2 - 8)
        figure.lines.append(TextLine(role, _PIN_LETTERS[name], 9, y=y))
    figure.exits = [*middles[: len(item.outputs)]]
    figure.lines += [
        TextLine(f"out{n}", "Q", align="right", y=y) for n, y in enumerate(figure.exits)
    ]
    right = figure.width / 2
    figure.marks += [straight((right - 15, y - 7), (right - 6, y - 7)) for y in figure.exits[1:]]
    for number, text in enumerate(item.details):
        y = -height / 2 - figure.above - 7
        figure.lines.append(TextLine(f"detail{number}", text, 9, "muted", y=y))
        figure.above += 12
    figure.outline = _rectangle(figure)
    return figure


def _block(item: Item, counts: list[int]) -> Figure:
    """A part or memory: a rectangle with its name at the top, and named pins on both sides."""
    head = [
        TextLine(f"name{n or ''}", text, 11, "bold") for n, text in enumerate(wrapped(item.name))
    ]
    if item.kind != "part":
        head += [TextLine(f"detail{n}", text, 9, "muted") for n, text in enumerate(item.details)]
    inputs, outputs = ([short(pin.name) for pin in side] for side in (item.inputs, item.outputs))
    sides = sum(max((width(name, 10) for name in side), default=0) for side in (inputs, outputs))
    figure = Figure(max(sides + 12, *(line.width for line in head)) + 16, 0)
    title = _PITCH * ceil(1.4 * len(head))
    body = _rows(figure, counts[: len(inputs)], inputs, title / 2)
    figure.height = title + max(body, _WIDE_PITCH * len(outputs)) + 8
    figure.exits = _spread(len(outputs), _WIDE_PITCH, title / 2)
    figure.lines += [
        replace(line, y=11 + 14 * n - figure.height / 2) for n, line in enumerate(head)
    ]
    for number, (name, y) in enumerate(zip(outputs, figure.exits, strict=True)):
        figure.lines.append(TextLine(f"out{number}", name, align="right", y=y))
    figure.outline = _rectangle(figure)
    return figure


def _terminal(labelled: LabelledScene, item: Item, count: int) -> Figure:
    """A port or a constant: its name at the end of a wire. A bus may arrive in `count` pieces."""
    names = wrapped(item.name)
    lines = [
        TextLine(f"name{n or ''}", text, 13, y=y)
        for n, (text, y) in enumerate(zip(names, _spread(len(names), 16), strict=True))
    ]
    across = max((line.width for line in lines), default=0) + 8
    height = max(16 * len(lines) + 2, _WIDE_PITCH * count - 2)
    figure = Figure(across, height, lines, [_spread(count, _WIDE_PITCH)])
    if count > 1:
        figure.marks = [straight((-across / 2, -height / 2 + 5), (-across / 2, height / 2 - 5))]
    if item.kind != "constant":
        figure.lines += labelled.port_value(item, 0 if count else -8)
    return figure


def _label_exits(labelled: LabelledScene, item: Item, figure: Figure) -> None:
    """Write each output's name above its wire, and its value after that."""
    signals = item.signals if labelled.labels != "none" else ()
    for pin, (signal, y) in enumerate(zip(signals, figure.exits, strict=False)):
        for number, text in enumerate(reversed(wrapped(signal))):
            at = y - 8 - 13 * number
            figure.lines.append(
                TextLine(f"signal{pin}_{number}", text, _NAME_TEXT, align="after", y=at)
            )
            figure.above = max(figure.above, 3 - at - figure.height / 2)
    if item.kind in ("neuron", "register"):
        values = [(item.shown, "value")]
    elif item.symbol == Symbol("driver"):  # While it is off, it has no value to write.
        values = []
    else:
        values = [(pin.nodes, f"value{number}") for number, pin in enumerate(item.outputs)]
    for (nodes, role), y in zip(values, figure.exits, strict=False):
        figure.lines += labelled.value(nodes, role, y + 9 if any(signals) else y - 8)
    if item.kind == "neuron" and labelled.labels != "none" and (delay := len(item.nodes) - 1):
        y = figure.height / 2 + 7
        figure.lines.append(TextLine("delay", f"delay {delay:,}", 9, "muted", y=y))
        figure.below = 12
