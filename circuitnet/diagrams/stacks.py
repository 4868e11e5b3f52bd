"""Copies of a one-bit part or gate that work side by side on buses, as one box: `mux × 8`."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from circuitnet.diagrams.lettering import gate_of
from circuitnet.diagrams.scene import SOURCES, Item, Pin
from circuitnet.diagrams.storage import contents_of
from circuitnet.model.circuit import Circuit

_FEWEST = 3
_LONGEST_CHAIN = 12  # that is drawn box by box


def stacked(circuit: Circuit, items: list[Item]) -> list[Item]:
    """Items of one kind become a stack if, pin for pin, they read the same buses or stacks."""
    origin = {
        node: (item.id, 0)
        for item in items
        if item.kind in (*SOURCES, "memory")
        for node in item.nodes.tolist()
    }
    boxes = {i.id: _as_part(circuit, i) for i in items if i.kind in ("neuron", "part")}
    chains = _chains([*boxes.values()])
    for box in boxes.values():
        if box.id in chains or not _is_one_bit(box):
            _note_origins(origin, box, chains.get(box.id, box.id))
        elif box.nodes.min() < circuit.first_memory_bit:  # it may be read before it is placed
            _note_origins(origin, box, repr(_kind(box)), below=circuit.first_memory_bit)
    leaders: dict[object, str] = {}
    leader_of: dict[str, str] = {}
    for box in sorted(boxes.values(), key=lambda box: circuit.layers[box.nodes].max()):
        reads = tuple(origin.get(int(pin.nodes[0])) for pin in box.inputs)
        repeats = box.name and _is_one_bit(box) and all(reads)
        likeness = (_kind(box), reads) if repeats else box.id
        leader_of[box.id] = chains.get(box.id) or leaders.setdefault(likeness, box.id)
        _note_origins(origin, box, leader_of[box.id])
    copies: dict[str, list[Item]] = defaultdict(list)
    for id, box in boxes.items():
        copies[leader_of[id]].append(box)
    result = []
    for item in items:
        alike = copies[leader_of[item.id]] if item.id in boxes else []
        if len(alike) < _FEWEST:
            result.append(item)
        elif item.id == alike[0].id:
            result.append(_stack(circuit, alike))
    return result


def _kind(box: Item) -> object:
    """Unlike parts may share a name, so their pins count too."""
    pins = (tuple(pin.name for pin in side) for side in (box.inputs, box.outputs))
    return box.name, box.groups, *pins


def _is_one_bit(box: Item) -> bool:
    return all(len(pin.nodes) == 1 for pin in (*box.inputs, *box.outputs))


def _note_origins(
    origin: dict[int, tuple[str, int]], box: Item, leader: str, below: float = np.inf
) -> None:
    for number, pin in enumerate(box.outputs):
        for node in pin.nodes[pin.nodes < below].tolist():
            origin.setdefault(node, (leader, number))


def _chains(boxes: list[Item]) -> dict[str, str]:
    """For each part in a long row where every copy reads the one before: the row's first."""
    rows: dict[object, list[Item]] = defaultdict(list)
    for box in boxes:
        if box.kind == "part" and box.name and _is_one_bit(box):
            rows[_kind(box)].append(box)
    return {
        box.id: row[0].id
        for row in rows.values()
        if len(row) > _LONGEST_CHAIN
        and all(any(pin.nodes[0] in one.nodes for pin in two.inputs) for one, two in pairwise(row))
        for box in row
    }


def _as_part(circuit: Circuit, item: Item) -> Item:
    """With pins, and named for its kind. A neuron that is no standard gate has no name."""
    if item.kind == "part":
        numbered = item.name.endswith("]")
        return replace(item, name=item.name.rpartition("[")[0] if numbered else "")
    node = int(item.nodes[0])
    reads = circuit.reads(node)
    inputs = tuple(Pin(f"x{n + 1}", reads[n : n + 1]) for n in range(len(reads)))
    name = gate_of(circuit.neuron(node))
    return replace(item, name=name, inputs=inputs, outputs=(Pin("y", item.nodes),))


def _stack(circuit: Circuit, copies: list[Item]) -> Item:
    def joined(sides: list[tuple[Pin, ...]]) -> tuple[Pin, ...]:
        return tuple(
            Pin(pins[0].name, np.concatenate([pin.nodes for pin in pins]))
            for pins in zip(*sides, strict=True)
        )

    first, nodes = copies[0], np.concatenate([copy.nodes for copy in copies])
    return Item(
        f"s{first.id}",
        "part",
        f"{first.name} × {len(copies):,}",
        0,
        nodes,
        contents_of(circuit, nodes),
        joined([copy.inputs for copy in copies]),
        joined([copy.outputs for copy in copies]),
        first.groups,
    )
