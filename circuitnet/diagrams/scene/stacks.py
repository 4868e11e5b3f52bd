"""Merging repeated one-bit parts or gates into one box, a stack, such as `mux × 8`.

Boxes are visited in order of layer. Two join the same stack if they are of one kind and, port for
port, read the same bus or the same earlier stack. The first box of a stack is its leader, and
stands for it. A long chain in which each copy reads the one before, such as a ripple-carry adder,
becomes a stack as well.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from circuitnet.diagrams.labels import gate_of
from circuitnet.diagrams.scene.items import SOURCES, Item, ItemPin
from circuitnet.diagrams.scene.stateful import part_details
from circuitnet.model.circuit import Circuit

_FEWEST = 3  # Fewer copies than this are drawn one by one.
_LONGEST_CHAIN = 12  # So is a chain of up to this many, such as a short ripple-carry adder.


def stacked(circuit: Circuit, items: list[Item]) -> list[Item]:
    """Return the items with each set of repeated parts or gates replaced by one stack."""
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
        elif (
            box.nodes.min() < circuit.first_memory_bit
        ):  # Its flip-flops may be read before its turn.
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
    """What copies have in common. Different parts may share a name, so ports count too."""
    pins = (tuple(pin.name for pin in side) for side in (box.inputs, box.outputs))
    return box.name, box.frames, box.symbol, *pins


def _is_one_bit(box: Item) -> bool:
    return all(len(pin.nodes) == 1 for pin in (*box.inputs, *box.outputs))


def _note_origins(
    origin: dict[int, tuple[str, int]], box: Item, leader: str, below: float = np.inf
) -> None:
    """Record the stack and port that drive each of the box's output nodes under `below`."""
    for number, pin in enumerate(box.outputs):
        for node in pin.nodes[pin.nodes < below].tolist():
            origin.setdefault(node, (leader, number))


def _chains(boxes: list[Item]) -> dict[str, str]:
    """Map each part of a long chain to the first part of that chain, by id."""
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
    """Give an item ports, and the name of its kind. A name of "" means that it never stacks."""
    if item.kind == "part" and item.symbol:
        return replace(item, name=item.symbol.title)
    if item.kind == "part":
        numbered = item.name.endswith("]")
        return replace(item, name=item.name.rpartition("[")[0] if numbered else "")
    node = int(item.nodes[0])
    reads = circuit.reads(node)
    inputs = tuple(ItemPin(f"x{n + 1}", reads[n : n + 1]) for n in range(len(reads)))
    name = gate_of(circuit.neuron(node))
    return replace(item, name=name, inputs=inputs, outputs=(ItemPin("y", item.nodes),))


def _stack(circuit: Circuit, copies: list[Item]) -> Item:
    def joined(sides: list[tuple[ItemPin, ...]]) -> tuple[ItemPin, ...]:
        return tuple(
            ItemPin(pins[0].name, np.concatenate([pin.nodes for pin in pins]))
            for pins in zip(*sides, strict=True)
        )

    first, nodes = copies[0], np.concatenate([copy.nodes for copy in copies])
    return Item(
        f"s{first.id}",
        "part",
        f"{first.name} × {len(copies):,}",
        0,
        nodes,
        part_details(circuit, nodes),
        joined([copy.inputs for copy in copies]),
        joined([copy.outputs for copy in copies]),
        first.frames,
        depth=first.depth,
        symbol=first.symbol,
    )
