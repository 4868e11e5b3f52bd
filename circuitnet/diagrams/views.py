"""Which scene to draw: the one that was asked for, or the most detailed that stays readable."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from circuitnet.diagrams.network import network
from circuitnet.diagrams.overview import overview
from circuitnet.diagrams.scene import Scene
from circuitnet.diagrams.selection import Selection
from circuitnet.model.errors import CircuitError
from circuitnet.model.limits import limits

Expand = int | Literal["all"] | None
Labels = Literal["full", "names", "none"]
LABELS: tuple[Labels, ...] = ("full", "names", "none")

# The most neurons and parts, and the most segments: on a slide; and on a screen, with zooming.
_SLIDE, _SCREEN = (40, 400), (260, 2000)
_MOST_FRAMES = 2  # one inside another


def choose(selection: Selection, expand: Expand, summary: bool) -> Scene:
    """The overview if `summary`, else the network with `expand` levels opened."""
    if expand not in (None, "all") and (type(expand) is not int or expand < 0):
        raise CircuitError(f"expand is a number of levels, from 0, or 'all', not {expand!r:.60}")
    if summary and expand is not None:
        raise CircuitError("an overview has no parts to expand: ask for one or the other")
    if summary:
        return overview(selection)
    if expand is None:
        return next(_readable(selection), None) or overview(selection)
    most = limits.diagram_segments
    scene = network(selection, None if expand == "all" else expand, most)
    if scene is None or scene.segments > most:
        fewer = "--expand 0 for the outer parts, " if expand and selection.circuit.nesting else ""
        raise CircuitError(
            f"this view of {selection.circuit.title} ({selection.subtitle}) is too large: it has"
            f" over {most:,} shapes and line segments (circuitnet.limits.diagram_segments)."
            f" Use {fewer}--cone NAME for what feeds one signal, or --overview"
        )
    return scene


def _readable(selection: Selection) -> Iterator[Scene]:
    """Scenes that are small enough, the best first."""

    def within(size: tuple[int, int], expand: int | None) -> Scene | None:
        most = min(size[1], limits.diagram_segments)
        scene = network(selection, expand, most)
        return scene if scene and _bodies(scene) <= size[0] and scene.segments <= most else None

    nesting = selection.circuit.nesting
    if scene := (nesting <= _MOST_FRAMES and within(_SLIDE, nesting)) or within(_SLIDE, None):
        yield scene
    deepest = None
    for expand in range(min(nesting, _MOST_FRAMES + 1)):
        scene = within(_SLIDE if expand else _SCREEN, expand)
        if scene is None or (expand and _bodies(scene) > _SLIDE[0] // 2):
            break
        deepest = scene
    # Boxes that hide only a few of the neurons are not worth the loss of the layers.
    if deepest and 2 * _bodies(deepest) <= len(selection.neurons) + len(selection.flip_flops):
        yield deepest
    if scene := within(_SCREEN, None) or deepest:
        yield scene


def _bodies(scene: Scene) -> int:
    return sum(item.kind in ("neuron", "part", "memory") for item in scene.items)


def labels_for(scene: Scene, asked: Labels | None) -> Labels:
    """How much text the neurons carry."""
    if asked is None:
        neurons = sum(item.kind == "neuron" for item in scene.items)
        return "full" if neurons <= 24 else "names" if neurons <= 300 else "none"
    if asked not in LABELS:
        raise CircuitError(f"labels is one of {', '.join(LABELS)}, not {asked!r:.60}")
    return asked
