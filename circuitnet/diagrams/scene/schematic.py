"""Building the scene of a textbook schematic, which is the "gates" style.

It starts from the same items as network.py makes, and differs in these ways:

- An item has a `symbol` if it computes a standard gate (recognition.py and merging.py). A part that
  is one gate is not opened.
- A flip-flop or latch is one item, between what it stores and what reads it. So is a memory with
  one address. The implicit clock is a wire like any other.
- A link that runs backward stays, and is marked as feedback.
- A constant stands beside each pin that reads it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Literal

import numpy as np

from circuitnet.diagrams.scene import network
from circuitnet.diagrams.scene.items import Item, ItemPin, Link, Scene, Symbol
from circuitnet.diagrams.scene.layer_assignment import assign_columns_with_feedback
from circuitnet.diagrams.scene.merging import merged
from circuitnet.diagrams.scene.recognition import Match, neuron_symbol, part_match
from circuitnet.diagrams.scene.stacks import stacked
from circuitnet.diagrams.scene.stateful import CLOCK_PIN, is_latch
from circuitnet.diagrams.scene.subcircuit import Subcircuit
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.controls import Element

_MOST_PORT_BITS = 32  # Beside closed parts, more bits than this are drawn as buses.


def schematic(
    subcircuit: Subcircuit, expand: int | Literal["all"] | None, most: int
) -> Scene | None:
    """Build the scene with `expand` levels of parts opened, or None if it is too large.

    With None, all parts are opened, and have no frames. "all" also keeps every neuron apart.
    """
    circuit, match_of = subcircuit.circuit, cache(part_match)

    def is_gate(part: Circuit) -> bool:
        return (expand is not None or len(part.output_nodes.nodes) == 1) and bool(match_of(part))

    levels = None if expand == "all" else circuit.nesting if expand is None else expand
    contents = network.visible(subcircuit, levels, most, stays_closed=is_gate)
    if contents is None:
        return None
    contents.parts = [
        _with_symbol(item, match_of(part.circuit))
        for item, part in zip(contents.parts, contents.closed, strict=True)
    ]
    buses = _has_buses(subcircuit, contents, expand)
    if not contents.fits(subcircuit, buses, most):
        return None
    items = [*_joined(subcircuit, network.items_of(subcircuit, contents, buses))]
    names = _names(subcircuit, contents if expand is not None else None)
    if expand is None:
        items = [replace(item, frames=()) for item in items]
    if expand != "all":
        items = merged(subcircuit, items, names.keys())
    items = [_with_signal_names(item, names) for item in items]
    items = stacked(circuit, items) if buses else items
    items, links = _with_clock(subcircuit, items, network.links_of(subcircuit, items))
    items, links = _with_bubbles(items, links)
    items = _without_port_names(items, links)
    items, links = assign_columns_with_feedback(subcircuit, items, links)
    items, last = network.with_last_column(items)
    items, links = _with_local_constants(items, links)
    framed = {id for item in items for id in item.frames}
    return Scene(
        circuit.title,
        "parts" if buses or any(i.kind == "part" and not i.symbol for i in items) else "gates",
        ("",) * (last + 1),
        tuple(items),
        tuple(links),
        tuple(frame for frame in contents.frames if frame.id in framed),
        subcircuit.notes,
        subcircuit.subtitle,
        style="gates",
    )


def _has_buses(subcircuit: Subcircuit, contents: network.Contents, expand: object) -> bool:
    """Whether ports and registers are drawn whole, and not bit by bit."""
    pins = (pin for part in contents.parts for pin in (*part.inputs, *part.outputs))
    if any(len(pin.nodes) > 1 and pin.name != "select" for pin in pins):
        return True
    if expand not in (None, "all") and contents.parts and subcircuit.port_bits > _MOST_PORT_BITS:
        return True
    return expand == 0 and network.stores_words(subcircuit, contents)


def _with_symbol(item: Item, match: Match | None) -> Item:
    """A closed part, with the pins of its symbol if it has one."""
    if match is None:
        return item
    outer = np.concatenate([pin.nodes for pin in item.inputs])
    pins = zip(match.symbol.pin_names(len(match.pins)), match.pins, strict=True)
    inputs = tuple(ItemPin(name, outer[np.array(nodes) - FIRST_INPUT]) for name, nodes in pins)
    return replace(item, inputs=inputs, symbol=match.symbol)


def _joined(subcircuit: Subcircuit, items: list[Item]) -> Iterator[Item]:
    """The items with symbols for neurons, and with the two halves of whatever stores made one."""
    circuit, by_id = subcircuit.circuit, {item.id: item for item in items}
    for item in items:
        other_half = by_id.get({"n": "d", "d": "n"}.get(item.id[0], "") + item.id[1:])
        if item.kind == "neuron":
            yield replace(item, symbol=neuron_symbol(circuit.neuron(int(item.nodes[0]))))
        elif item.kind == "register":
            yield _register(circuit, item, other_half)
        elif item.kind == "memory" and other_half:
            yield replace(item, inputs=item.inputs + _clocked(other_half.inputs))
        elif item.kind == "write" and not other_half:
            yield replace(item, inputs=_clocked(item.inputs))
        elif item.kind not in ("next", "write"):
            yield item


def _register(circuit: Circuit, item: Item, stored: Item | None) -> Item:
    """A flip-flop, latch or register. It has no inputs if a cone leaves out what it `stored`."""
    symbol = Symbol("latch" if is_latch(circuit, item) else "flip-flop")
    item = replace(item, outputs=(ItemPin(item.name, item.nodes),), symbol=symbol)
    if stored is None:
        return item
    pins = stored.inputs or (ItemPin("d", stored.nodes),)
    resets = stored.details[1:]
    if resets and len(item.nodes) == 1:  # A reset to 1 is what a textbook calls a set.
        pins = tuple(replace(pin, name="set") if pin.name == "reset" else pin for pin in pins)
        resets = ()
    pins = pins if symbol.shape == "latch" else _clocked(pins, at=1)
    return replace(item, inputs=pins, details=item.details + resets)


def _clocked(pins: tuple[ItemPin, ...], at: int | None = None) -> tuple[ItemPin, ...]:
    """These pins, with one for the implicit clock unless they have a clock of their own.

    No node stands for that clock, so the pin has the constant 0, which is its level in a picture.
    """
    if any(pin.name == CLOCK_PIN for pin in pins):
        return pins
    at = len(pins) if at is None else at
    return *pins[:at], ItemPin(CLOCK_PIN, np.zeros(1, np.int32), is_implicit=True), *pins[at:]


def _with_clock(
    subcircuit: Subcircuit, items: list[Item], links: list[Link]
) -> tuple[list[Item], list[Link]]:
    """Wire the implicit clock to its pins, and leave it out if nothing reads it."""
    clock = next((item for item in items if item.kind == "clock"), None)
    items = [item for item in items if item is not clock]
    name = ", ".join(subcircuit.circuit.clock_names) or "clock"
    clock = replace(clock or Item("clock", "clock", name, 0, np.zeros(1, np.int32)), details=())
    items = _with_clocked_parts(subcircuit.circuit, items)
    pins = [(i.id, n) for i in items for n, pin in enumerate(i.inputs) if pin.is_implicit]
    links = links + [
        Link(f"k{number}", clock.id, id, clock.nodes, target_pin=pin)
        for number, (id, pin) in enumerate(pins)
    ]
    return items + [clock] * any(link.source == clock.id for link in links), links


def _with_clocked_parts(circuit: Circuit, items: list[Item]) -> list[Item]:
    """Give a pin for the implicit clock to each closed part that reads it."""
    reads_clock = np.zeros(circuit.node_count, bool)
    reads_clock[circuit.state_nodes(Element.FLIP_FLOP)] = True
    for memory in circuit.memories:
        reads_clock[memory.outs] = any(port.clock is None for port in memory.writes)
    return [
        replace(item, inputs=_clocked(item.inputs))
        if item.kind == "part" and reads_clock[item.nodes].any()
        else item
        for item in items
    ]


def _with_bubbles(items: list[Item], links: list[Link]) -> tuple[list[Item], list[Link]]:
    """Mark the links that end in a bubble. A gate whose operand comes in pieces becomes a box."""
    arrivals = Counter((link.target, link.target_pin) for link in links)
    by_id = {
        item.id: replace(item, symbol=None)
        if item.is_gate and any(arrivals[item.id, pin] > 1 for pin in range(len(item.inputs)))
        else item
        for item in items
    }
    seen: Counter[str] = Counter()
    marked = []
    for link in links:
        target = by_id[link.target]
        pin = seen[target.id] if target.kind == "neuron" else link.target_pin
        seen[target.id] += 1
        inverted = target.symbol.inverted if target.symbol else ()
        marked.append(replace(link, is_inverted=any(inverted[pin : pin + 1])))
    return [*by_id.values()], marked


def _with_local_constants(items: list[Item], links: list[Link]) -> tuple[list[Item], list[Link]]:
    """Give each link from a constant a copy of it, which is drawn beside the link's target."""
    by_id = {item.id: item for item in items}
    items, local = [item for item in items if item.kind != "constant"], []
    for link in links:
        source, target = by_id[link.source], by_id[link.target]
        if source.kind == "constant":
            id = f"{source.id}{link.id}"
            items.append(replace(source, id=id, column=target.column - 1))
            link = replace(link, source=id)
        local.append(link)
    return items, local


def _without_port_names(items: list[Item], links: list[Link]) -> list[Item]:
    """Leave out a wire's name where the wire ends at an output of that name."""
    outputs = {item.id: item.name for item in items if item.kind == "output"}
    written = {(link.source, outputs[link.target]) for link in links if link.target in outputs}
    return [
        replace(
            item, signals=tuple(name * ((item.id, name) not in written) for name in item.signals)
        )
        for item in items
    ]


def _names(subcircuit: Subcircuit, contents: network.Contents | None) -> dict[int, str]:
    """The names that users gave to nodes, at the top level and inside the frames of `contents`."""
    circuit, names = subcircuit.circuit, {}
    levels = [(circuit, np.arange(circuit.node_count))] + (contents.opened if contents else [])
    for level, outer in reversed(levels):
        for node, name in level.named_bits(level.signals):
            names[int(subcircuit.drawn_as[outer[node]])] = name
    return names


def _with_signal_names(item: Item, names: dict[int, str]) -> Item:
    """The item with a name for each wire that leaves it, if it has one."""
    if item.kind not in ("neuron", "part", "register") or (item.kind == "part" and not item.symbol):
        return item
    buses = [pin.nodes for pin in item.outputs] or [item.shown]
    signals = [names.get(int(nodes[0]), "") if len(nodes) == 1 else "" for nodes in buses]
    if item.kind == "register":
        signals[0] = signals[0] or item.name
    return replace(item, signals=tuple(signals))
