"""Building the scene that shows a circuit's own structure, with parts opened to some depth.

A breadth-first walk of the hierarchy puts a frame around each opened part, and makes one box of
each part that stays closed. If the scene has such boxes, it is a "parts" view, whose links carry
whole buses. Otherwise it is a "layers" view: each neuron stands in the column of its layer, with
one link for each weight. Loops and delays leave no such layers, and the columns are then worked out
as those of parts are.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from circuitnet.diagrams.scene.items import SINKS, Frame, Item, ItemPin, Kind, Link, Scene
from circuitnet.diagrams.scene.layer_assignment import assign_columns
from circuitnet.diagrams.scene.stacks import stacked
from circuitnet.diagrams.scene.stateful import (
    clock_items,
    end_headings,
    part_details,
    read_item,
    register_items,
    registers,
    write_items,
)
from circuitnet.diagrams.scene.subcircuit import Subcircuit
from circuitnet.model.bits import indexed_names
from circuitnet.model.circuit import FIRST_INPUT, Buses, Circuit, Part
from circuitnet.model.controls import Element
from circuitnet.model.errors import plural
from circuitnet.model.indexing import Indices
from circuitnet.model.memory import ReadPort
from circuitnet.model.names import declared_indices

_WIDE = 8  # A register or memory word of at least this many bits reads better as one box.


@dataclass
class Contents:
    """What is visible once some levels of parts are opened."""

    stored_bits: Indices = field(default_factory=lambda: np.empty(0, np.int32))
    # Each read port, after its memory's number, with its frames.
    reads: dict[tuple[int, ReadPort], tuple[str, ...]] = field(default_factory=dict)
    unread: list[int] = field(default_factory=list)  # the memories that have no read port
    parts: list[Item] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    neurons: dict[int, tuple[str, ...]] = field(default_factory=dict)  # each with its frames
    closed: list[Part] = field(default_factory=list)  # one for each of `parts`
    # The circuit of each opened part, with the node that each of its own nodes is.
    opened: list[tuple[Circuit, Indices]] = field(default_factory=list)

    def fits(self, subcircuit: Subcircuit, buses: bool, most: int) -> bool:
        """Whether its ports, neurons and weights are no more than `most`."""
        ports = len(subcircuit.inputs) + len(subcircuit.outputs) if buses else subcircuit.port_bits
        return ports + sum(1 + len(subcircuit.circuit.reads(n)) for n in self.neurons) <= most


def network(subcircuit: Subcircuit, expand: int | None, most: int) -> Scene | None:
    """Build the scene with `expand` levels of parts opened. None shows all neurons, unframed.

    The result is None as soon as it is plain that there are more than `most` items and links.
    """
    contents = visible(subcircuit, expand, most)
    if contents is None:
        return None
    circuit, buses = subcircuit.circuit, bool(contents.parts)
    buses = buses or (expand == 0 and stores_words(subcircuit, contents))
    if not contents.fits(subcircuit, buses, most):
        return None
    items = items_of(subcircuit, contents, buses)
    items = stacked(circuit, items) if buses else items
    links = links_of(subcircuit, items)
    read = {link.source for link in links}
    items = [item for item in items if item.kind not in ("constant", "clock") or item.id in read]
    in_layers = not buses and subcircuit.is_layered
    if not in_layers:
        items, links = assign_columns(subcircuit, items, links)
    items, last = with_last_column(items)
    middle = (f"layer {layer}" * in_layers for layer in range(1, last))
    kinds = {item.kind for item in items}
    left, right = end_headings(subcircuit, "register" in kinds, bool(kinds & {"next", "write"}))
    return Scene(
        circuit.title,
        "parts" if buses else "layers",
        (left, *middle, right),
        tuple(items),
        tuple(links),
        tuple(contents.frames),
        subcircuit.notes + _notes(circuit, items),
        subcircuit.subtitle,
    )


def items_of(subcircuit: Subcircuit, contents: Contents, buses: bool) -> list[Item]:
    """An item for all that is visible. With `buses`, a port or register is one, however wide."""
    return [
        *_inputs(subcircuit, buses),
        *(Item(f"n{n}", "constant", str(n), 0, _one(n)) for n in range(FIRST_INPUT)),
        *clock_items(subcircuit),
        *_neurons(subcircuit, contents),
        *contents.parts,
        *_ports(subcircuit.circuit, "output", subcircuit.outputs, subcircuit.depth + 1, buses),
        *register_items(subcircuit, contents.stored_bits, buses),
        *_memories(subcircuit, contents),
    ]


def with_last_column(items: list[Item]) -> tuple[list[Item], int]:
    """The items, with all that only read moved to a column after the rest; and that column."""
    last = max([1, *(item.column + 1 for item in items if item.kind not in SINKS)])
    return [replace(item, column=last) if item.kind in SINKS else item for item in items], last


def stores_words(subcircuit: Subcircuit, contents: Contents) -> bool:
    """Whether a visible register or memory is wide enough to be drawn as a bus."""
    buses = [port.out for _, port in contents.reads]
    if len(contents.stored_bits) >= _WIDE:
        found = registers(subcircuit.circuit, subcircuit.names, contents.stored_bits)
        buses += [nodes for _, nodes in found]
    return any(len(nodes) >= _WIDE for nodes in buses)


def _notes(circuit: Circuit, items: list[Item]) -> tuple[str, ...]:
    parts = (item.nodes for item in items if item.kind == "part")
    hidden = sum(int((nodes >= circuit.first_neuron).sum()) for nodes in parts)
    return (f"The boxes hide {plural(hidden, 'neuron')}.",) * bool(hidden)


def visible(
    subcircuit: Subcircuit,
    expand: int | None,
    most: int,
    stays_closed: Callable[[Circuit], bool] = lambda _: False,
) -> Contents | None:
    """Open `expand` levels of parts, or return None if more than `most` things appear."""
    circuit, found = subcircuit.circuit, Contents()
    bodies = subcircuit.kept.copy()
    bodies[: circuit.first_state_bit] = False
    bodies[circuit.state_nodes(Element.LOOP, Element.CLOCK)] = bodies[subcircuit.delay_bits] = False
    loose = bodies.copy()
    around: list[tuple[str, ...]] = [()]
    innermost = np.zeros(circuit.node_count, np.int32)
    boxed: set[int] = set()  # the memories inside closed parts
    every = np.arange(len(circuit.memories))
    levels = [("", circuit, np.arange(circuit.node_count, dtype=np.int32), every, around[0])]
    for prefix, level, nodes, memories, frames in levels if expand is not None else ():
        for part in level.parts.values():
            outer = nodes[part.nodes]
            inside = outer[part.circuit.first_state_bit :]
            inside = inside[bodies[inside]]
            if not len(inside):
                continue
            if len(frames) == expand or stays_closed(part.circuit):
                box = replace(_part(subcircuit, part, outer, inside), depth=len(frames) + 1)
                found.parts.append(replace(box, id=f"p{len(found.parts)}", frames=frames))
                found.closed.append(part)
                loose[inside] = False
                boxed.update(memories[part.memories].tolist())
            else:
                found.frames.append(Frame(f"g{len(found.frames)}", part.name, prefix + part.name))
                found.opened.append((part.circuit, outer))
                around.append((*frames, found.frames[-1].id))
                innermost[inside] = len(around) - 1
                path, held = f"{prefix}{part.name}.", memories[part.memories]
                levels.append((path, part.circuit, outer, held, around[-1]))
            if len(found.parts) + len(found.frames) > most:
                return None
    if loose.sum() > most:
        return None
    nodes = np.flatnonzero(loose).astype(np.int32)
    found.stored_bits = nodes[nodes < circuit.first_memory_bit]
    ports = [(k, port) for k, port in subcircuit.read_ports if loose[port.out[0]]]
    found.reads = {(k, port): around[innermost[port.out[0]]] for k, port in ports}
    if not subcircuit.is_cone:
        found.unread = [k for k, m in enumerate(circuit.memories) if not m.reads and k not in boxed]
    found.neurons = {n: around[innermost[n]] for n in nodes[nodes >= circuit.first_neuron].tolist()}
    # A part that holds only flip-flops has nothing to frame, as they stand in the first column.
    framed = [*found.neurons.values(), *found.reads.values(), *(p.frames for p in found.parts)]
    used = {id for frames in framed for id in frames}
    found.frames = [frame for frame in found.frames if frame.id in used]
    return found


def _memories(subcircuit: Subcircuit, contents: Contents) -> Iterator[Item]:
    """The boxes of the visible memories. Write ports follow their memory's first read port."""
    seen = set()
    for (number, port), frames in contents.reads.items():
        yield read_item(subcircuit, number, port, frames)
        if number not in seen:
            seen.add(number)
            yield from write_items(subcircuit, number)
    for number in contents.unread:
        yield from write_items(subcircuit, number)


def _part(subcircuit: Subcircuit, part: Part, outer: Indices, inside: Indices) -> Item:
    def pins(ports: Buses) -> tuple[ItemPin, ...]:
        return tuple(
            ItemPin(name, subcircuit.drawn_as[outer[nodes]], indices=part.circuit.indices(name))
            for name, nodes in ports.items()
        )

    details = part_details(subcircuit.circuit, inside)
    inputs, outputs = pins(part.circuit.input_nodes), pins(part.circuit.output_nodes)
    return Item("", "part", part.name, 0, inside, details, inputs, outputs)


def _one(node: int) -> Indices:
    return np.array([node], np.int32)


def _inputs(subcircuit: Subcircuit, buses: bool) -> Iterator[Item]:
    for item in _ports(subcircuit.circuit, "input", subcircuit.inputs, 0, buses):
        if subcircuit.kept[item.nodes].any():
            yield replace(item, id=f"n{item.nodes[0]}")


def _ports(
    circuit: Circuit, kind: Kind, ports: Mapping[str, Indices], column: int, buses: bool
) -> Iterator[Item]:
    position = 0
    for name, nodes in ports.items():
        if buses:
            yield Item(f"o{position}", kind, name, column, nodes)
        else:
            indices = declared_indices(circuit, name, len(nodes))
            for bit, label in enumerate(indexed_names([name], [indices])):
                yield Item(f"o{position + bit}", kind, label, column, nodes[bit : bit + 1])
        position += len(nodes)


def _neurons(subcircuit: Subcircuit, contents: Contents) -> Iterator[Item]:
    for node, frames in contents.neurons.items():
        layer = int(subcircuit.circuit.layers[node])
        nodes = np.array([node, *subcircuit.delay_lines.get(node, ())], np.int32)
        name = subcircuit.names[nodes[-1]]
        yield Item(f"n{nodes[-1]}", "neuron", name, layer, nodes, frames=frames)


def links_of(subcircuit: Subcircuit, items: list[Item]) -> list[Link]:
    """Make a link for each weight, and one for all the bits that go from one port to another."""
    circuit, drawn_as, origins = subcircuit.circuit, subcircuit.drawn_as, _origins(items)
    links: list[Link] = []

    def indices(item: Item, pin: ItemPin) -> range:
        width = len(pin.nodes)
        # A port's or register's own pin, and a memory's word, are named after their signals.
        if (
            width > 1
            and item.kind != "part"
            and (any(pin is each for each in item.outputs) or pin.name == item.name)
        ):
            declared = declared_indices(circuit, pin.name, width)
            return declared if len(declared) == width else range(width)
        return pin.indices or range(width)

    def add(bits: list[int], target: Item, pin: int, weight: Fraction | None, end: str) -> None:
        source, source_pin, _ = origins[bits[0]]
        leaving = (source.outputs or _own_pin(source))[source_pin]
        name = leaving.name
        start = _slice([origins[bit][2] for bit in bits], indices(source, leaving))
        text = " → ".join(filter(None, [name + start if start else "", end]))
        text = text or (plural(len(bits), "bit") if len(bits) > 1 else "")
        nodes = np.array(bits, np.int32)
        id = f"e{len(links)}"
        links.append(Link(id, source.id, target.id, nodes, weight, text, source_pin, pin))

    for item in items:
        if item.kind == "neuron":
            node = int(item.nodes[0])
            weights = circuit.neuron(node).weights
            for weight, read in zip(weights, drawn_as[circuit.reads(node)].tolist(), strict=True):
                add([read], item, 0, weight, "")
        for number, pin in enumerate(_input_pins(item)):
            if pin.is_implicit:
                continue
            bundles: dict[tuple[str, int], list[int]] = defaultdict(list)
            for bit, node in enumerate(drawn_as[pin.nodes].tolist()):
                if subcircuit.kept[node] and node in origins:
                    bundles[origins[node][0].id, origins[node][1]].append(bit)
            for bits in bundles.values():
                nodes = drawn_as[pin.nodes[bits]].tolist()
                add(
                    nodes[:1] if len(set(nodes)) == 1 else nodes,
                    item,
                    number,
                    None,
                    _slice(bits, indices(item, pin)),
                )
    return links


def _input_pins(item: Item) -> tuple[ItemPin, ...]:
    return item.inputs or (_own_pin(item) if item.kind in SINKS else ())


def _own_pin(item: Item) -> tuple[ItemPin, ...]:
    return (ItemPin(item.name, item.shown),)


def _origins(items: list[Item]) -> dict[int, tuple[Item, int, int]]:
    """Where each node leaves its item: the item, the pin, and the bit."""
    origins: dict[int, tuple[Item, int, int]] = {}
    for item in items:
        if item.kind in SINKS:
            continue
        for number, pin in enumerate(item.outputs or _own_pin(item)):
            # A part may hand on one of its inputs, which then keeps its own origin.
            for bit in np.flatnonzero(np.isin(pin.nodes, item.nodes)).tolist():
                origins.setdefault(int(pin.nodes[bit]), (item, number, bit))
    return origins


def _slice(places: list[int], indices: range) -> str:
    """Which of a bus's bits these are: nothing for all of them in order, else `[3]` or `[0:4]`."""
    if len(indices) == 1 or places == [*range(len(indices))]:
        return ""
    bits = [indices[place] for place in places]
    if len(set(bits)) == 1:
        return f"[{bits[0]}]"
    if places == [*range(places[0], places[-1] + 1)]:
        return f"[{min(bits)}:{max(bits) + 1}]"
    shown = bits if len(bits) <= 4 else [*bits[:2], "…", bits[-1]]
    return f"[{','.join(map(str, shown))}]"
