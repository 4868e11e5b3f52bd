"""Choosing the view: the one that was asked for, or else the most detailed that stays readable.

The choice is made by building scenes and measuring them. Every neuron is shown if that fits on a
slide. Failing that, parts become boxes, or every neuron is shown for a screen that can zoom. The
overview is the last resort, since it fits any circuit.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from circuitnet.diagrams.scene.items import Scene, Style
from circuitnet.diagrams.scene.network import network
from circuitnet.diagrams.scene.overview import overview
from circuitnet.diagrams.scene.schematic import schematic
from circuitnet.diagrams.scene.subcircuit import Subcircuit
from circuitnet.model.errors import CircuitError
from circuitnet.model.limits import limits

Expand = int | Literal["all"] | None
Labels = Literal["full", "names", "none"]
LABELS: tuple[Labels, ...] = ("full", "names", "none")
STYLES: tuple[Style, ...] = ("neurons", "gates")

# The largest scenes that stay readable on a slide, and on a screen with zooming. Each pair is a
# number of neurons, parts and memories, and a number of segments (see `Scene.segments`).
_FITS_SLIDE, _FITS_SCREEN = (40, 400), (260, 2000)
_FEWEST_BOXES = 3  # A schematic shows the parts as they were written, unless they are fewer.
_MOST_FRAMES = 2  # Frames that are nested more deeply than this are hard to follow.


def choose(
    subcircuit: Subcircuit, expand: Expand, as_overview: bool, style: Style = "neurons"
) -> Scene:
    """Build the scene that `draw`'s options ask for, or refuse one that is too large."""
    if expand not in (None, "all") and (type(expand) is not int or expand < 0):
        raise CircuitError(f"expand is a number of levels, from 0, or 'all', not {expand!r:.60}")
    if style not in STYLES:
        raise CircuitError(f"style is one of {', '.join(STYLES)}, not {style!r:.60}")
    if as_overview and expand is not None:
        raise CircuitError("an overview has no parts to expand: ask for one or the other")
    if as_overview:
        return overview(subcircuit)
    if expand is None and (scene := next(_readable(subcircuit, style), None)):
        return scene
    if expand is None and style == "neurons":
        return overview(subcircuit)
    most = limits.diagram_segments
    scene = build(subcircuit, style, expand, most)
    if scene is None or scene.segments > most:
        fewer = (
            "--expand 0 for the outer parts, " if expand != 0 and subcircuit.circuit.nesting else ""
        )
        raise CircuitError(
            f"this view of {subcircuit.circuit.title} ({subcircuit.subtitle}) is too large: it has"
            f" over {most:,} shapes and line segments (circuitnet.limits.diagram_segments)."
            f" Use {fewer}--cone NAME for what feeds one signal, or --overview"
        )
    return scene


def build(subcircuit: Subcircuit, style: Style, expand: Expand, most: int) -> Scene | None:
    """The scene with so many levels opened. With None, they all are, and have no frames."""
    if style == "gates":
        return schematic(subcircuit, expand, most)
    return network(subcircuit, None if expand == "all" else expand, most)


def _readable(subcircuit: Subcircuit, style: Style) -> Iterator[Scene]:
    """Yield the scenes that are small enough to read, the best first."""

    def within(size: tuple[int, int], expand: int | None) -> Scene | None:
        most = min(size[1], limits.diagram_segments)
        scene = build(subcircuit, style, expand, most)
        return scene if scene and _gate_count(scene) <= size[0] and scene.segments <= most else None

    nesting = subcircuit.circuit.nesting
    # A textbook frames no gates, but it does draw a wide register as one box.
    has_frames = nesting <= (_MOST_FRAMES if style == "neurons" else 0)
    if scene := (has_frames and within(_FITS_SLIDE, nesting)) or within(_FITS_SLIDE, None):
        yield scene
    deepest = None
    for expand in range(min(nesting, _MOST_FRAMES + 1)):
        scene = within(_FITS_SLIDE if expand else _FITS_SCREEN, expand)
        if scene is None or (expand and _gate_count(scene) > _FITS_SLIDE[0] // 2):
            break
        deepest = scene
        if style == "gates" and _gate_count(scene) >= _FEWEST_BOXES:
            break
    # Boxes that hide only a few of the neurons are not worth the loss of the layers.
    bodies = len(subcircuit.neurons) + len(subcircuit.stored_bits)
    if deepest and 2 * _gate_count(deepest) <= bodies:
        yield deepest
    if scene := within(_FITS_SCREEN, None) or deepest:
        yield scene


def _gate_count(scene: Scene) -> int:
    return sum(item.kind in ("neuron", "part", "memory") for item in scene.items)


def labels_for(scene: Scene, asked: Labels | None) -> Labels:
    """How much text the neurons carry: what was asked for, or else less as there are more."""
    if asked is None:
        neurons = sum(item.kind == "neuron" and not item.symbol for item in scene.items)
        return "full" if neurons <= 24 else "names" if neurons <= 300 else "none"
    if asked not in LABELS:
        raise CircuitError(f"labels is one of {', '.join(LABELS)}, not {asked!r:.60}")
    return asked
