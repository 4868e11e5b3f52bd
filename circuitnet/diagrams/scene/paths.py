"""Marking a path through a scene, in whichever view it is."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from circuitnet.diagrams.labels import short
from circuitnet.diagrams.scene.items import SINKS, Link, Scene
from circuitnet.diagrams.scene.subcircuit import Subcircuit
from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.names import find_signal
from circuitnet.timing.arrival import arrival_times, critical_nodes


def longest_path(subcircuit: Subcircuit) -> list[int]:
    """The nodes of a longest path among those that are drawn."""
    times = np.where(subcircuit.kept, arrival_times(subcircuit.circuit), -1)
    return critical_nodes(subcircuit.circuit, times)


def named_path(subcircuit: Subcircuit, names: Iterable[str]) -> list[int]:
    """The nodes of a path that is given as `critical_path` returns it."""
    signals = [find_signal(subcircuit.circuit, name) for name in names]
    if any(len(nodes) != 1 for nodes in signals):
        raise CircuitError("critical_path is True, or a list of the names of one-bit signals")
    return [int(nodes[0]) for nodes in signals]


def with_path(scene: Scene, subcircuit: Subcircuit, nodes: list[int]) -> Scene:
    """The scene with the items and links along these nodes marked, and a note on their number."""
    path = subcircuit.drawn_as[nodes].tolist()
    if not path:
        return scene
    hops = set(pairwise(path))
    held = {item.id: set(item.nodes[np.isin(item.nodes, path)].tolist()) for item in scene.items}

    def is_on_path(link: Link) -> bool:
        carried = held[link.source] if link.count else set(link.nodes.tolist())
        target = scene.by_id[link.target]
        if target.kind in SINKS or target.column == len(scene.headings) - 1:
            return path[-1] in carried and (not link.count or path[-1] in held[target.id])
        if target.kind == "register":  # A schematic's flip-flop ends one path, and starts another.
            return path[-1] in carried and link.target_pin == 0
        return any(one in carried and other in held[target.id] for one, other in hops)

    links = [link for link in scene.links if is_on_path(link)]
    # In a schematic, a neuron inside one symbol may also be drawn by itself, and lead nowhere.
    if scene.style == "gates":
        going_on = {link.source for link in links} | {id for id in held if path[-1] in held[id]}
        ends = (*SINKS, "register")
        links = [k for k in links if k.target in going_on or scene.by_id[k.target].kind in ends]
    marked = {id for link in links for id in (link.id, link.source, link.target)}
    first, last = (short(subcircuit.names[node]) for node in (path[0], path[-1]))
    # A path that starts on a loop starts at a gate, and not at an input or a stored bit.
    starts_at_gate = path[0] >= subcircuit.circuit.first_neuron or path[0] in subcircuit.delay_bits
    gates = len(path) - 1 + starts_at_gate
    noun = "neuron" if scene.style == "gates" else "gate"  # A symbol may stand for several.
    note = f"The path from {first} to {last} has {plural(gates, noun)}."
    return replace(scene, path=frozenset(marked), notes=(note, *scene.notes))
