"""Merging neurons into the symbols that a textbook draws for them.

- A group that computes an XOR, an XNOR or a multiplexer becomes that symbol.
- The neurons of a three-state wire become a buffer for each driver, and the wire that joins them.
- An inverter after a flip-flop becomes its inverted output, and one before its clock, enable, reset
  or set becomes a bubble on that pin.

Symbols are chosen from the outputs backward. So a neuron inside one symbol is also drawn by itself
if something else reads it, as the NAND that a full adder's sum shares with its carry is.

What was written on purpose is left alone: a group stays apart if it would hide a signal that has a
name, or if it is spelled out in AND, OR and NOT.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from dataclasses import replace

import numpy as np

from circuitnet.diagrams.scene.items import SINKS, Item, ItemPin, Symbol
from circuitnet.diagrams.scene.recognition import Match, group_matches
from circuitnet.diagrams.scene.subcircuit import Subcircuit
from circuitnet.model.gates import NAND, gate_name
from circuitnet.model.indexing import Indices
from circuitnet.model.unknowns import THREE_STATE, Marked, driver_neurons, drivers_of

_NOT = Symbol("buffer", inverts=True)


def merged(subcircuit: Subcircuit, items: list[Item], named: Set[int]) -> list[Item]:
    """Return the items with groups of neurons replaced. The nodes in `named` have names to keep."""
    items = _with_inverters_on_pins(subcircuit, items, named)
    merger = _Merger(subcircuit, items, named)
    merger.cover(node for item in merger.others for node in _read_by(subcircuit, item))
    merger.cover(node for node in merger.neurons if not merger.readers[node])
    # What is left is on a loop that nothing outside it reads.
    inside = {node for item in merger.drawn.values() for node in item.nodes.tolist()}
    merger.cover(node for node in merger.neurons if node not in inside)
    merger.join_carries()
    return [*merger.others, *(merger.drawn[node] for node in sorted(merger.drawn))]


def _read_by(subcircuit: Subcircuit, item: Item) -> list[int]:
    if item.kind == "neuron":
        buses = [subcircuit.circuit.reads(int(item.nodes[0]))]
    else:
        buses = [pin.nodes for pin in item.inputs] or [item.nodes] * (item.kind in SINKS)
    return [node for bus in buses for node in subcircuit.drawn_as[bus].tolist()]


def _nodes(nodes: Iterable[int]) -> Indices:
    return np.fromiter(nodes, np.int32)


class _Merger:
    """Chooses an item, in `drawn`, for each of the `neurons` that is needed. The `others` stay."""

    def __init__(self, subcircuit: Subcircuit, items: list[Item], named: Set[int]) -> None:
        self.subcircuit, self.circuit, self.named = subcircuit, subcircuit.circuit, named
        self.neurons = {int(item.nodes[0]): item for item in items if _is_bare_neuron(item)}
        self.others = [item for item in items if not _is_bare_neuron(item)]
        self.readers = _readers(subcircuit, items)
        self.fan_outs = np.bincount(self.circuit.sources, minlength=self.circuit.node_count)
        self.drawn: dict[int, Item] = {}

    def cover(self, needed: Iterable[int]) -> None:
        """Choose symbols for these nodes, and for all that those symbols read."""
        pending = list(needed)
        for node in pending:
            if node in self.neurons and node not in self.drawn:
                for item in self._three_state(node) or [self._group(node)]:
                    self.drawn[int(item.shown[0])] = item
                    pending += _read_by(self.subcircuit, item)

    def _group(self, root: int) -> Item:
        frames = self.neurons[root].frames

        def can_join(node: int) -> bool:
            is_loose = node in self.neurons and self.neurons[node].frames == frames
            return is_loose and _is_plain(self.subcircuit, node)

        matches = group_matches(self.circuit, root, can_join) if can_join(root) else ()
        # An XOR of five gates holds a multiplexer of four, between a signal and its inverse.
        for match in sorted(matches, key=lambda match: match.symbol.shape != "xor"):
            if self._is_worth_merging(root, match.inside):
                return self._item(root, match)
        return self.neurons[root]

    def _is_worth_merging(self, root: int, group: frozenset[int]) -> bool:
        ids = {self.neurons[node].id for node in group}
        private = {node for node in group if self.readers[node] <= ids} - {root}
        gates = {gate_name(self.circuit.neuron(node)) for node in group}
        # What a cone leaves out counts as a reader here, so that a cone has the same symbols.
        inner = Counter(read for node in group for read in self.circuit.reads(node).tolist())
        hides_name = any(inner[node] == self.fan_outs[node] for node in private & self.named)
        if hides_name or gates <= {"and", "or", "not"}:
            return False
        # If the root is a gate and its sources must be drawn anyway, a symbol only repeats them.
        sources = group.intersection(self.circuit.reads(root).tolist())
        return sources <= private or not self.neurons[root].symbol

    def _item(self, root: int, match: Match) -> Item:
        pins = zip(match.symbol.pin_names(len(match.pins)), match.pins, strict=True)
        return replace(
            self.neurons[root],
            kind="part",
            nodes=_nodes(sorted(match.inside)),
            details=(match.symbol.title,),
            inputs=tuple(ItemPin(name, _nodes(nodes)) for name, nodes in pins),
            outputs=(ItemPin("y", _nodes([root])),),
            symbol=match.symbol,
        )

    def _three_state(self, wire: int) -> list[Item]:
        """A buffer for each driver of a three-state wire, and their joint if there are several."""
        if self.circuit.neuron(wire) != THREE_STATE:
            return []
        highs, lows = driver_neurons(self.circuit, wire)
        terms = self.subcircuit.drawn_as[self.circuit.reads(wire)].tolist()
        if not self.neurons.keys() >= {*highs, *lows}:
            return []
        pins = [((each.data,), (each.enable,)) for each in drivers_of(self.circuit, wire)]
        own = frozenset([wire, *terms])
        if len(pins) == 1:
            return [self._item(wire, Match(Symbol("driver"), pins[0], own))]
        drivers = [
            self._item(high, Match(Symbol("driver"), each, frozenset([high, low])))
            for high, low, each in zip(highs, lows, pins, strict=True)
        ]
        joint = Match(Symbol("wire"), tuple((high,) for high in highs), own)
        return [*drivers, self._item(wire, joint)]

    def join_carries(self) -> None:
        """Make one AND of a NAND inside an XOR and the inverter that alone reads it.

        That is the carry of a half adder, which is then drawn as in a textbook.
        """
        items = [*self.drawn.values()]
        in_symbols = {node for i in items if i.kind == "part" for node in i.nodes.tolist()}
        readers = _readers(self.subcircuit, [*self.others, *items])
        for item in items:
            reads = set(_read_by(self.subcircuit, item))
            if item.kind != "neuron" or len(reads) != 1 or not _is_inverter(item):
                continue
            [nand], root = reads, int(item.nodes[0])
            source = self.drawn.get(nand)
            is_nand = source and source.kind == "neuron" and self.circuit.neuron(nand) == NAND
            if is_nand and nand in in_symbols and readers[nand] == {item.id}:
                pins = tuple((node,) for node in self.circuit.reads(nand).tolist())
                match = Match(Symbol("and"), pins, frozenset([nand, root]))
                self.drawn[root] = self._item(root, match)
                del self.drawn[nand]


def _readers(subcircuit: Subcircuit, items: list[Item]) -> dict[int, set[str]]:
    """For each node, the ids of the items that read it."""
    readers: dict[int, set[str]] = defaultdict(set)
    for item in items:
        for node in _read_by(subcircuit, item):
            readers[node].add(item.id)
    return readers


def _is_bare_neuron(item: Item) -> bool:
    """Whether it is a neuron with no delay line. One that has a delay is never merged."""
    return item.kind == "neuron" and len(item.nodes) == 1


def _is_plain(subcircuit: Subcircuit, node: int) -> bool:
    """Whether a neuron has few inputs, no mark, and no place on a loop."""
    neuron = subcircuit.circuit.neuron(node)
    return neuron.fan_in <= 4 and not isinstance(neuron, Marked) and node not in subcircuit.looped


def _is_inverter(item: Item) -> bool:
    """Whether a gate inverts, given that all its inputs are tied together."""
    return bool(item.symbol and item.symbol.inverts and not any(item.symbol.inverted))


def _with_inverters_on_pins(
    subcircuit: Subcircuit, items: list[Item], named: Set[int]
) -> list[Item]:
    inverters = {
        int(item.nodes[0]): _read_by(subcircuit, item)[0]
        for item in items
        if _is_bare_neuron(item) and item.symbol == _NOT
    }
    # An inverter becomes bubbles only if nothing but control pins reads it.
    bubbles = inverters.keys() - named
    for item in items:
        data = replace(item, inputs=item.inputs[:1]) if item.kind == "register" else item
        bubbles -= set(_read_by(subcircuit, data))
        bubbles -= {n for pin in item.inputs if len(pin.nodes) > 1 for n in pin.nodes.tolist()}
    opposite = {read: node for node, read in reversed(inverters.items()) if node not in bubbles}
    absorbed: set[int] = set()

    def with_bubbles(item: Item, symbol: Symbol) -> Item:
        firsts = [int(subcircuit.drawn_as[pin.nodes[0]]) for pin in item.inputs]
        pins = tuple(
            replace(pin, nodes=_nodes([inverters[node]])) if node in bubbles else pin
            for pin, node in zip(item.inputs, firsts, strict=True)
        )
        absorbed.update(bubbles.intersection(firsts))
        inverted = tuple(node in bubbles for node in firsts)
        item = replace(item, inputs=pins, symbol=replace(symbol, inverted=inverted))
        if len(item.nodes) > 1 or (node := opposite.get(int(item.nodes[0]))) is None:
            return item
        absorbed.add(node)
        outputs = *item.outputs, ItemPin(subcircuit.names[node], _nodes([node]))
        return replace(item, nodes=_nodes([*item.nodes, node]), outputs=outputs)

    items = [with_bubbles(i, i.symbol) if i.kind == "register" and i.symbol else i for i in items]
    return [item for item in items if item.kind != "neuron" or item.nodes[0] not in absorbed]
