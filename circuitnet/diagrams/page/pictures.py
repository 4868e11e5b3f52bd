"""The page's pictures: the diagram that was asked for, and the inside of every distinct part.

A part is drawn once however many copies there are, with its own parts closed, and in its own node
numbers. The script maps those to the nodes of whichever copy is open. So the layout is made only
here, and the page grows with the number of different parts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from circuitnet.diagrams.layout.boxes import LabelledScene
from circuitnet.diagrams.page.packing import Record, gaps, signal
from circuitnet.diagrams.render.canvas import render
from circuitnet.diagrams.render.painting import paint
from circuitnet.diagrams.scene.items import Item, Link, Scene, Style
from circuitnet.diagrams.scene.overview import overview
from circuitnet.diagrams.scene.subcircuit import select
from circuitnet.diagrams.scene.views import Expand, build, labels_for
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import printable
from circuitnet.model.limits import limits
from circuitnet.simulation.traces import Trace

# A larger picture would be slow to answer a click, so its part is drawn as an overview.
_MOST_SEGMENTS = 4000
_MOST_FLATTENED = 100  # A part of up to this many neurons is also drawn with no boxes.
_MOST_COLUMNS = 8  # With more, the text of a picture that fills the screen is hard to read.
# The work that the pictures of parts may take, in segments. It trades the time to write a page
# for the number of parts that have a picture. The rest are explored through their lists.
_BUDGET = 40_000
_SEGMENTS_A_PICTURE = 60  # what even an empty picture costs
_NODES_A_SEGMENT = 200  # how many nodes can be named in the time that one segment takes
# Graphviz writes ids as comments and tooltips too, and a title that the page's header has.
_UNWANTED = re.compile(
    r'<!--.*?-->\n|<title>.*?</title>\n|<g id="(?:sub)?title".*?</g>\n', re.DOTALL
)


def pictures(asked: LabelledScene, levels: Sequence[Circuit]) -> dict[Circuit, list[Record]]:
    """The pictures of each level, with the one to show first at the front.

    `levels` begins with the circuit of `asked`, and the later ones are the first to go without.
    """
    chosen = _outermost(asked)
    budget = _BUDGET
    for level in levels[1:]:
        work = _SEGMENTS_A_PICTURE + level.node_count * (level.nesting + 1) // _NODES_A_SEGMENT
        if work <= budget:
            scenes = [*_scenes(level, asked.scene.style, budget)]
            budget -= sum(work + scene.segments for scene in scenes)
            chosen += [_labelled(asked, level, scene) for scene in scenes]
    drawings = render("".join(paint(_live(each)).source for each in chosen), "svg").decode()
    svgs = re.findall(r"<svg.*?</svg>", _UNWANTED.sub("", drawings), re.DOTALL)
    found: dict[Circuit, list[Record]] = {level: [] for level in levels}
    for each, svg in zip(chosen, svgs, strict=True):
        found[each.circuit].append(_picture(each) | {"svg": svg})
    return found


def _outermost(asked: LabelledScene) -> list[LabelledScene]:
    """The picture that was asked for, and those of the whole circuit that add to it.

    If no option chose the view, the page opens with the parts closed where that is clearer.
    """
    scene = asked.scene
    whole = _scenes(asked.circuit, scene.style, _BUDGET)
    others = [other for other in whole if _label(other) != _label(scene)]
    found = [asked, *(_labelled(asked, asked.circuit, other) for other in others)]
    if scene.is_default and others and others[0].view == "parts":
        is_wide = len(scene.headings) > max(_MOST_COLUMNS, len(others[0].headings))
        if is_wide or scene.view == "overview":
            found[:2] = found[1], asked
    return found


def _scenes(level: Circuit, style: Style, budget: int) -> Iterator[Scene]:
    """One level with its parts closed, or else an overview. A small one comes as neurons too."""
    whole, most = select(level, None), min(budget, _MOST_SEGMENTS, limits.diagram_segments)

    def fitting(style: Style, expand: Expand) -> Scene | None:
        scene = build(whole, style, expand, most)
        return scene if scene and scene.segments <= most else None

    closed = fitting(style, 0) or overview(whole)
    bodies = [item for item in closed.items if item.kind in ("neuron", "part")]
    if closed.view == "gates" and len(bodies) == 1 and not bodies[0].depth:
        # Whoever opens an XOR wants to see its gates, and not the same symbol again.
        closed = fitting(style, "all") or closed
    yield closed
    is_small = 0 < level.neuron_count <= _MOST_FLATTENED
    if closed.view in ("parts", "gates") and is_small and (neurons := fitting("neurons", "all")):
        yield neurons


def _labelled(asked: LabelledScene, level: Circuit, scene: Scene) -> LabelledScene:
    labels = labels_for(scene, None)
    labels = "names" if labels == "none" else labels  # A page can zoom in to read them.
    return replace(asked, scene=scene, circuit=level, labels=labels, trace=None)


def _live(labelled: LabelledScene) -> LabelledScene:
    """The scene with room for any values. The script writes the real ones.

    A screen runs out of width first, so a narrower picture is shown with larger text.
    """
    circuit = labelled.circuit
    zeros = np.zeros(circuit.node_count, np.uint8)
    trace = labelled.trace or Trace(circuit, zeros, zeros[circuit.next_state])
    return replace(labelled, scene=replace(labelled.scene, is_compact=True), trace=trace, live=True)


def _label(scene: Scene) -> str:
    """The picture's name on the button that chooses it."""
    if scene.is_cone:
        return "Cone"
    if scene.view == "parts":
        return "Opened parts" if scene.frames else "Parts"
    return {"overview": "Overview", "gates": "Gates", "layers": "Neurons"}[scene.view]


def _picture(labelled: LabelledScene) -> Record:
    scene = labelled.scene
    trunks = {link.id: trunk for trunk, links in scene.trunks.items() for link in links}
    return {
        "label": _label(scene),
        "view": scene.view,
        "style": scene.style,
        "summary": printable(scene.subtitle),
        "items": [_item(item, labelled) for item in scene.items],
        "links": [_link(link, trunks.get(link.id)) for link in scene.links],
    }


def _item(item: Item, labelled: LabelledScene) -> Record:
    name = item.name or labelled.scene.headings[item.column]
    return signal(name, item.shown, labelled.encoding_of(item)) | {
        "neuron": int(item.nodes[0]) if item.kind == "neuron" else None,
        "delay": len(item.nodes) - 1 if item.kind == "neuron" else 0,
        "isBit": item.is_bit,
        "id": item.id,
        "kind": item.kind,
        "column": item.column,
        "depth": item.depth,
        "symbol": item.symbol and {"title": item.symbol.title, "nodes": gaps(item.nodes)},
        "details": item.details,
        "inputs": [signal(pin.name, pin.nodes) for pin in item.inputs],
        "outputs": [signal(pin.name, pin.nodes) for pin in item.outputs],
    }


def _link(link: Link, trunk: str | None) -> Record:
    """A link and the trunk that it branches from. In an overview, it carries no nodes."""
    ends = {"source": link.source, "target": link.target}
    return {"id": link.id, "trunk": trunk, "nodes": gaps(link.nodes)} | ends
