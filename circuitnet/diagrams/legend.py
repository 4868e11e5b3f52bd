"""Under the picture: a key to what it uses, and notes on what it leaves out."""

from __future__ import annotations

from collections.abc import Iterator
from textwrap import wrap

from circuitnet.diagrams import canvas as ink
from circuitnet.diagrams.boxes import Dress
from circuitnet.diagrams.canvas import Canvas
from circuitnet.diagrams.lettering import gate_of, number, width
from circuitnet.diagrams.storage import stores

_TEXT = 10
_NARROWEST = 480  # points, however narrow the picture is


def add_legend(canvas: Canvas, dress: Dress, y: float, room: float) -> None:
    room, x = max(room, _NARROWEST), 0.0
    for index, (text, look) in enumerate(_keys(dress)):
        id, across = f"key{index}", width(text, _TEXT)
        if x and x + 32 + across > room:
            x, y = 0, y + 18
        canvas.text_from(f"{id}-text", text, (x + 32, y), _TEXT, across, ink.MUTED)
        if "fillcolor" in look:
            canvas.shape(id, "key", (x + 13, y), (24, 12), **look)
        else:
            canvas.line(id, "key", (f"{id}-text",) * 2, [(x, y), (x + 26, y)], False, **look)
        x += 32 + across + 20
    y += 20 if x else 0
    lines = [
        line
        for note in notes(dress)
        for line in wrap(note, int(room / 5.4), break_on_hyphens=False)
    ]
    for index, line in enumerate(lines):
        at = 0, y + 14 * index
        canvas.text_from(f"note{index}", line, at, _TEXT, width(line, _TEXT), ink.MUTED)


def _keys(dress: Dress) -> Iterator[tuple[str, dict[str, str]]]:
    links = dress.scene.links
    if any(link.weight and link.weight > 0 for link in links):
        yield "positive weight", ink.POSITIVE
    if any(link.weight and link.weight < 0 for link in links):
        yield "negative weight", ink.NEGATIVE
    if dress.trace and any(item.kind == "neuron" for item in dress.scene.items):
        yield "fires: its sum, w·x + bias, is above 0", {"fillcolor": ink.FIRES, "color": ink.INK}
    kinds = {item.kind for item in dress.scene.items}
    if "register" in kinds:
        yield "flip-flop: takes its next value at the clock edge", ink.STORED
    if any(stores(dress.circuit, item) for item in dress.scene.items):
        yield "holds flip-flops or memory", ink.STORED
    if "write" in kinds:
        yield "RAM: read at once, written at the clock edge", ink.STORED
    if "echo" in kinds:
        yield (
            "fed back from further right, marked ↺",
            {"fillcolor": "white", "style": "filled,dotted"},
        )


def notes(dress: Dress) -> list[str]:
    """The scene's own notes, after those on the labels that were thinned out."""
    nodes = (int(item.nodes[0]) for item in dress.scene.items if item.kind == "neuron")
    neurons = dict.fromkeys(map(dress.circuit.neuron, nodes))
    found = []
    if neurons and dress.labels == "none":
        found.append("Names, weights and biases are left out; --labels full shows them.")
    elif dress.labels == "names" and (gates := [n for n in neurons if gate_of(n)]):
        gates.sort(key=lambda gate: (gate_of(gate), len(gate.weights)))
        told = [
            f"{gate_of(gate)}{f' of {len(gate.weights)}' * (len(gate.weights) > 2)}:"
            f" weights {number(gate.weights[0])}, bias {number(gate.bias)}."
            for gate in gates[:12]
        ]
        found.append(" ".join([*told, "--labels full writes them on every gate."]))
    return [*found, *dress.scene.notes]
