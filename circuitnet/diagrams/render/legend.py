"""The legend under a picture: a key to its colours, and notes on what it leaves out."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import wrap

from circuitnet.diagrams.labels import gate_of, is_standard, number, width
from circuitnet.diagrams.layout.boxes import LabelledScene
from circuitnet.diagrams.render import canvas as colours
from circuitnet.diagrams.render.canvas import Canvas
from circuitnet.diagrams.scene.items import Symbol
from circuitnet.diagrams.scene.stateful import CLOCK_PIN, holds_state, is_latch
from circuitnet.model.neuron import Neuron
from circuitnet.model.unknowns import DONT_CARE, THREE_STATE, UNDRIVEN

_TEXT = 10
_NARROWEST = 480  # The legend may be this many points wide, however narrow the picture is.


def add_legend(canvas: Canvas, labelled: LabelledScene, y: float, room: float) -> None:
    """Draw the legend from height `y` downward, wrapped to a width of `room` points."""
    room, x = max(room, _NARROWEST), 0.0
    for index, (text, style) in enumerate(_keys(labelled)):
        id, across = f"key{index}", width(text, _TEXT)
        if x and x + 32 + across > room:
            x, y = 0, y + 18
        canvas.text_from(f"{id}-text", text, (x + 32, y), _TEXT, across, colours.MUTED)
        if "fillcolor" in style:
            canvas.shape(id, "key", (x + 13, y), (24, 12), **style)
        else:
            canvas.line(id, "key", (f"{id}-text",) * 2, [(x, y), (x + 26, y)], False, **style)
        x += 32 + across + 20
    y += 20 if x else 0
    lines = [
        line
        for note in notes(labelled)
        for line in wrap(note, int(room / 5.4), break_on_hyphens=False)
    ]
    for index, line in enumerate(lines):
        at = 0, y + 14 * index
        canvas.text_from(f"note{index}", line, at, _TEXT, width(line, _TEXT), colours.MUTED)


def _keys(labelled: LabelledScene) -> Iterator[tuple[str, dict[str, str]]]:
    if labelled.scene.style == "gates":
        if labelled.trace:
            yield "its value is 1", {"fillcolor": colours.FIRES, "color": colours.INK}
    else:
        yield from _neuron_keys(labelled)
    if {DONT_CARE, UNDRIVEN} & _neurons(labelled).keys():
        yield "unknown: simulated here as 0", colours.UNKNOWN
    if labelled.scene.path:
        yield "critical path", colours.ON_PATH
    if any(item.kind == "echo" for item in labelled.scene.items):
        yield (
            "fed back from further right, marked ↺",
            {"fillcolor": "white", "style": "filled,dotted"},
        )


def _neuron_keys(labelled: LabelledScene) -> Iterator[tuple[str, dict[str, str]]]:
    links = labelled.scene.links
    if any(link.weight and link.weight > 0 for link in links):
        yield "positive weight", colours.POSITIVE
    if any(link.weight and link.weight < 0 for link in links):
        yield "negative weight", colours.NEGATIVE
    if labelled.trace and any(item.kind == "neuron" for item in labelled.scene.items):
        yield (
            "fires: its sum, w·x + bias, is above 0",
            {"fillcolor": colours.FIRES, "color": colours.INK},
        )
    yield from ((text, colours.STORED) for text in _stores(labelled))


def _stores(labelled: LabelledScene) -> Iterator[str]:
    """Say what each kind of violet box does."""
    circuit, items = labelled.circuit, labelled.scene.items
    latches = {is_latch(circuit, item) for item in items if item.kind == "register"}
    pins = {pin.name for item in items if item.kind in ("next", "write") for pin in item.inputs}
    edge = "when its clock rises" if CLOCK_PIN in pins else "at the clock edge"
    if False in latches:
        yield f"flip-flop: takes its next value {edge}"
    if True in latches:
        yield "latch: follows d while enable is 1"
    if acting := [pin for pin in ("reset", "set") if pin in pins]:
        yield f"{' or '.join(acting)}: acts at once, while it is 1"
    if any(holds_state(circuit, item) for item in items):
        yield f"holds flip-flops{', latches' * bool(circuit.latch_count)} or memory"
    if any(item.kind == "write" for item in items):
        yield f"RAM: read at once, written {edge}"


def _neurons(labelled: LabelledScene) -> dict[Neuron, None]:
    """The distinct neurons that are drawn as boxes, in order."""
    items = labelled.scene.items
    nodes = (int(item.nodes[0]) for item in items if item.kind == "neuron" and not item.symbol)
    return dict.fromkeys(map(labelled.circuit.neuron, nodes))


def notes(labelled: LabelledScene) -> list[str]:
    """Say which labels were left out, and then give the scene's own notes."""
    neurons = _neurons(labelled)
    found = []
    if neurons and labelled.labels == "none":
        found.append("Names, weights and biases are left out.")
    elif labelled.labels == "names" and (gates := [n for n in neurons if is_standard(n)]):
        gates.sort(key=lambda gate: (gate_of(gate), len(gate.weights)))
        told = [
            f"{gate_of(gate)}{f' of {len(gate.weights)}' * (len(gate.weights) > 2)}:"
            f" weights {number(gate.weights[0])}, bias {number(gate.bias)}."
            for gate in gates[:12]
        ]
        found.append(" ".join(told))
    if neurons and labelled.scene.style == "gates" and labelled.labels != "none":
        found.append(
            "A rounded box is a neuron: it is 1 if its weighted inputs and bias sum to over 0."
        )
    if labelled.trace and any(item.symbol == Symbol("driver") for item in labelled.scene.items):
        found.append("A wire that no buffer drives, or on which two disagree, is shown as 0.")
    if THREE_STATE in neurons:
        found.append(
            "A TRISTATE wire has the value that it is driven to. If no driver is enabled, or two"
            " disagree, it is as unknown as UNDRIVEN."
        )
    return [*found, *labelled.scene.notes]
