"""The nodes that a picture shows: the whole circuit, or the fan-in cone of some signals.

A signal's fan-in cone is everything that it depends on, back to the inputs and whatever stores.

A picture shows the netlist as it was written. The state bits at which loops are cut for simulation
are never drawn: whatever reads one is joined to the neuron that it stands for.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from circuitnet.diagrams.labels import short
from circuitnet.diagrams.scene.delay_lines import delay_lines
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.controls import Element
from circuitnet.model.errors import CircuitError, listing, plural
from circuitnet.model.immutable import cached_property
from circuitnet.model.indexing import Indices
from circuitnet.model.memory import Memory, ReadPort
from circuitnet.model.names import find_signals, memory_labels, node_names

STORING = Element.FLIP_FLOP, Element.OWN_CLOCK, Element.LATCH


@dataclass(frozen=True, eq=False)
class Subcircuit:
    """The nodes to draw, which `kept` marks, and the `outputs` that stand in the last column.

    `updated` marks the flip-flops, latches and memory bits whose next values are drawn too.
    """

    circuit: Circuit
    kept: NDArray[np.bool_]
    updated: NDArray[np.bool_]
    outputs: Mapping[str, Indices]
    is_cone: bool
    delay_lines: Mapping[int, list[int]]  # by the neuron that each delays

    @cached_property
    def neurons(self) -> Indices:
        first = self.circuit.first_neuron
        return (first + np.flatnonzero(self.kept[first:])).astype(np.int32)

    @cached_property
    def stored_bits(self) -> Indices:
        """The flip-flops and latches, other than those of delay lines."""
        return np.setdiff1d(self.state_nodes(*STORING), self.delay_bits, assume_unique=True)

    @cached_property
    def delay_bits(self) -> Indices:
        bits = np.array([bit for line in self.delay_lines.values() for bit in line], np.int32)
        return bits[self.kept[bits]]

    def state_nodes(self, *elements: Element) -> Indices:
        nodes = self.circuit.state_nodes(*elements)
        return nodes[self.kept[nodes]]

    @cached_property
    def drawn_as(self) -> Indices:
        """For each node, the one that shows it: a loop's neuron, or the first of the clocks."""
        nodes, clocks = self.circuit.uncut(), self.circuit.state_nodes(Element.CLOCK)
        nodes[clocks] = clocks[:1]
        return nodes

    @cached_property
    def looped(self) -> frozenset[int]:
        """The neurons that lie on loops."""
        return frozenset(self.drawn_as[self.circuit.state_nodes(Element.LOOP)].tolist())

    @cached_property
    def is_layered(self) -> bool:
        """Whether the neurons' layers follow the wires as they are drawn."""
        return not len(self.state_nodes(Element.LOOP)) and not self.delay_lines

    @cached_property
    def memories(self) -> list[Memory]:
        return [m for m in self.circuit.memories if not self.is_cone or self.kept[m.outs].any()]

    @cached_property
    def read_ports(self) -> list[tuple[int, ReadPort]]:
        """The read ports that are drawn, each after its memory's number."""
        return [(k, port) for k, port in self.circuit.read_ports if self.kept[port.out[0]]]

    def is_single_port(self, memory: Memory) -> bool:
        """Whether it has one address as it is drawn, where a loop's state bit is its neuron."""
        return memory.renumbered(self.drawn_as, memory.line).is_single_port

    def shows_writes(self, memory: Memory) -> bool:
        return not self.is_cone or bool(self.updated[memory.outs].any())

    @cached_property
    def memory_labels(self) -> list[str]:
        return memory_labels(self.circuit, self.names)

    @cached_property
    def depth(self) -> int:
        return int(self.circuit.layers[self.kept].max(initial=0))

    @cached_property
    def inputs(self) -> dict[str, Indices]:
        """The input ports of which any bit is drawn."""
        ports = self.circuit.input_nodes
        return {name: nodes for name, nodes in ports.items() if self.kept[nodes].any()}

    @cached_property
    def port_bits(self) -> int:
        inputs = self.kept[FIRST_INPUT : self.circuit.first_state_bit]
        return int(inputs.sum()) + sum(map(len, self.outputs.values()))

    @cached_property
    def names(self) -> list[str]:
        return node_names(self.circuit)

    @property
    def subtitle(self) -> str:
        rams = sum(memory.is_ram for memory in self.memories)
        stores = count_stored(self.circuit, self.stored_bits)
        stores |= {"RAM": rams, "ROM": len(self.memories) - rams}
        counts = [plural(count, noun) for noun, count in stores.items() if count]
        size = plural(len(self.neurons), "neuron")
        if self.is_layered:
            size += f" in {plural(self.depth, 'layer')}"
        else:
            size += " with delays" if self.delay_lines else " with feedback"
        return ", ".join([size, *counts])

    @property
    def notes(self) -> tuple[str, ...]:
        timing = "A cycle is one unit of time. A neuron's output follows its sum after its delay."
        return (timing,) * bool(self.delay_lines) + self._cone_notes()

    def _cone_notes(self) -> tuple[str, ...]:
        if not self.is_cone:
            return ()
        rest = plural(self.circuit.neuron_count - len(self.neurons), "other neuron")
        shown = listing((short(name) for name in self.outputs), 4)
        note = f"Only what feeds {shown} is drawn, without the {rest}."
        rams = [memory for memory in self.memories if memory.is_ram]
        if self.updated[self.stored_bits].all() and all(map(self.shows_writes, rams)):
            return (note,)
        reach = "covers one cycle" if self.circuit.is_synchronous else "stops at whatever stores"
        return note, f"The cone {reach}."


def count_stored(circuit: Circuit, nodes: Indices) -> dict[str, int]:
    """How many of these state bits are flip-flops, and how many are latches, by that noun."""
    elements = circuit.all_controls.elements[nodes - circuit.first_state_bit]
    latches = int((elements == Element.LATCH).sum())
    return {"flip-flop": int(np.isin(elements, STORING).sum()) - latches, "latch": latches}


def control_nodes(circuit: Circuit, bits: Indices) -> Indices:
    """The clocks, enables, resets and sets that these state bits have."""
    pins = circuit.all_controls.select(bits - circuit.first_state_bit).pins
    return pins[np.flatnonzero(pins)]


def select(circuit: Circuit, cone: str | Iterable[str] | None) -> Subcircuit:
    """The whole circuit, or the signals that `cone` names and all that they read in one cycle.

    A flip-flop, latch or RAM that is named also brings what it stores, and what controls it.
    """
    lines = delay_lines(circuit)
    if cone is None:
        kept = _in_use(circuit) if lines else np.ones(circuit.node_count, bool)
        return Subcircuit(
            circuit, kept, kept, circuit.output_nodes, is_cone=False, delay_lines=lines
        )
    signals = find_signals(circuit, cone)
    if not signals:
        raise CircuitError("cone needs the name of at least one signal")
    updated = np.zeros(circuit.node_count, bool)
    updated[np.concatenate([*signals.values()])] = True
    kept = updated.copy()
    named = circuit.state_nodes(*STORING)
    named = named[updated[named]]
    kept[circuit.next_state[named - circuit.first_state_bit]] = True
    kept[control_nodes(circuit, named)] = True
    for memory in circuit.memories:
        for port in memory.writes if updated[memory.outs].any() else ():
            kept[port.pins] = True
    before = {bit: read for node, line in lines.items() for read, bit in pairwise([node, *line])}
    _keep_sources(circuit, kept, before)
    return Subcircuit(circuit, kept, updated, signals, is_cone=True, delay_lines=lines)


def _in_use(circuit: Circuit) -> NDArray[np.bool_]:
    """The nodes of a delayed circuit, less any that `with_delays` added and did not need."""
    kept = np.zeros(circuit.node_count, bool)
    kept[: circuit.first_state_bit] = True
    kept[circuit.output_nodes.nodes] = kept[circuit.signals.nodes] = True
    for memory in circuit.memories:
        kept[memory.outs] = kept[memory.pins] = True
    stored = dict(enumerate(circuit.next_state.tolist(), circuit.first_state_bit))
    _keep_sources(circuit, kept, stored)
    return kept


def _keep_sources(circuit: Circuit, kept: NDArray[np.bool_], before: Mapping[int, int]) -> None:
    """Extend `kept`, in place, to the fan-in cone of the nodes that it marks.

    The cone goes on through the flip-flops in `before`, each to the node that it stores.
    """
    flags, starts, sources = kept.data, circuit.starts.data, circuit.sources.data
    first, uncut = circuit.first_neuron, circuit.uncut().data
    port_of = {node: port for _, port in circuit.read_ports for node in port.out.tolist()}
    pending = np.flatnonzero(kept).tolist()
    while pending:
        node = pending.pop()
        reads: Iterable[int]
        if node >= first:
            reads = sources[starts[node - first] : starts[node - first + 1]]
        elif port := port_of.get(node):
            reads = [*port.out.tolist(), *port.address.tolist()]
        else:
            reads = [before.get(node, uncut[node])]
        for source in reads:
            if not flags[source]:
                flags[source] = True
                pending.append(source)
    clocks = circuit.state_nodes(Element.CLOCK)
    kept[clocks] = kept[clocks].any()
