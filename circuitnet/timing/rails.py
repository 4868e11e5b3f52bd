"""Three-valued logic as an ordinary circuit, in which each bit has two rails.

A bit's *low* rail is 1 if the bit is surely 1, and its *high* rail is 1 if it may be. So the bit is
unknown where they differ. A neuron's low rail is the same neuron at its least possible sum: it
reads the low rail where a weight is positive, and the high rail where it is negative. Its high rail
reads the others. A node that no unknown can reach is its own two rails.

The rule for whatever stores is that the rails enclose every possible value after every round:

- A flip-flop on a clock that is always known is two flip-flops. Resets and sets push a bit one
  way, so each takes the rail that pushes it further.
- Under an unknown enable, a latch's low rail takes only a 0, and its high rail only a 1.
- A flip-flop whose clock can be unknown is such a latch, enabled by the clock's rising edge. A
  latch that is always open supplies the clock's level in the round before.
- So is one whose edge a late reset can block (rows.py), if that reset can be unknown. Its data is
  then what the reset stored.
- rail_memories.py does the memories.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from circuitnet.model.circuit import UNKNOWN, Buses, Circuit
from circuitnet.model.controls import Element
from circuitnet.model.flatten import flatten
from circuitnet.model.gates import BUFFER
from circuitnet.model.indexing import Indices, positions, starts_of
from circuitnet.model.names import node_names
from circuitnet.model.unknowns import DONT_CARE, UNDRIVEN, marked_nodes, without_marks
from circuitnet.timing.dependence import racing_bits
from circuitnet.timing.lowered import begin
from circuitnet.timing.rail_gates import Pair, RailGates, has_negative_weight
from circuitnet.timing.rail_memories import RamParts, add_known, add_partial
from circuitnet.timing.rounds import HIGH_RAIL
from circuitnet.timing.rows import at_rest


@dataclass(frozen=True, eq=False)
class Rails:
    """A two-valued `circuit` that follows another's unknown values.

    Its inputs are the original's and then, if those can be unknown, the unknown bits of each, under
    its name plus `suffix`. Its outputs are the signals that were asked for, with a 0 in each
    unknown bit, and then the unknown bits of each, named in the same way.
    """

    circuit: Circuit
    low: Indices  # for each of the original's nodes, the node that is 1 if that surely is
    high: Indices  # the node that is 1 if it may be
    suffix: str
    memories: tuple[int | RamParts, ...]  # for each of the original's, its number or its parts
    followers: tuple[
        Indices, ...
    ]  # groups of latches that hold the round before's values, in order


def two_rails(circuit: Circuit, shown: Mapping[str, Indices] | None = None) -> Rails:
    """Follow every kind of unknown. Any input, flip-flop, latch or word of a RAM can be one.

    `shown` has the signals to make outputs of, by default the circuit's own outputs.
    """
    sources = marked_nodes(circuit, DONT_CARE, UNDRIVEN)
    seeds = _no_seeds(circuit)
    seeds[circuit.input_nodes.nodes] = seeds[sources] = True
    seeds[circuit.state_nodes(Element.FLIP_FLOP, Element.OWN_CLOCK, Element.LATCH)] = True
    seeds[circuit.node_count :] = [m.is_ram or m.starts_unknown for m in circuit.memories]
    return _Doubling(circuit, seeds, sources, circuit.initial).build(shown)


def explicit_rails(circuit: Circuit, shown: Mapping[str, Indices] | None = None) -> Rails:
    """Follow only explicit `x`s and don't-cares. Other unknowns are 0, and the inputs stay.

    The state bits of a synchronous circuit stay plain flip-flops, and keep their numbers as the
    low rails.
    """
    sources, seeds = marked_nodes(circuit, DONT_CARE), _no_seeds(circuit)
    seeds[sources] = True
    if any(memory.starts_unknown for memory in circuit.memories):
        known = (replace(memory, starts_unknown=False) for memory in circuit.memories)
        circuit = replace(circuit, memories=tuple(known))
    return _Doubling(circuit, seeds, sources, circuit.initial.clip(0)).build(shown)


def _no_seeds(circuit: Circuit) -> NDArray[np.bool_]:
    """A flag for each node, and then one for the words of each memory."""
    return np.zeros(circuit.node_count + len(circuit.memories), bool)


def _reached(circuit: Circuit, seeds: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The seeds, and every node that depends on one, in this row or a later one."""
    controls, bits = circuit.all_controls, np.arange(len(circuit.initial))
    neurons = np.arange(circuit.first_neuron, circuit.node_count)
    read: list[NDArray[np.integer]] = [circuit.sources, circuit.next_state, controls.pins]
    readers: list[NDArray[np.integer]] = [neurons.repeat(np.diff(circuit.starts))]
    readers.append(np.tile(circuit.first_state_bit + bits, 4))
    for words, memory in enumerate(circuit.memories, circuit.node_count):
        for port in memory.writes:
            read.append(port.pins)
            readers.append(np.full(len(port.pins), words))
        for address, out in ((port.address, port.out) for port in memory.reads):
            read += [np.append(address, np.int32(words)), out[:1].repeat(len(out))]
            readers += [out[:1].repeat(len(address) + 1), out]
    tails = np.concatenate(read)
    heads = np.concatenate(readers)[np.argsort(tails, kind="stable")]
    starts = starts_of(np.bincount(tails, minlength=len(seeds)))
    reached, frontier = seeds.copy(), np.flatnonzero(seeds)
    while len(frontier):
        found = heads[positions(starts, frontier)]
        frontier = np.unique(found[~reached[found]])
        reached[frontier] = True
    return reached


class _Doubling:
    """`low` and `high` hold the nets of each node's rails."""

    def __init__(
        self,
        circuit: Circuit,
        seeds: NDArray[np.bool_],
        sources: Indices,
        initial: NDArray[np.int8],
    ) -> None:
        seeds[circuit.state_nodes(Element.LOOP)] = True  # rounds.py may widen any of them
        self.circuit, self.is_double = without_marks(circuit), _reached(circuit, seeds)
        self.original, self.initial, self.sources = circuit, initial, sources
        self.nets = begin(circuit)
        self.gates = RailGates(self.nets)
        self.low = np.arange(circuit.node_count, dtype=np.int32)
        self.high = self.low.copy()
        self.memories: list[int | RamParts] = []

    def build(self, shown: Mapping[str, Indices] | None) -> Rails:
        circuit = self.circuit
        shown = circuit.output_nodes if shown is None else shown
        suffix, names = " (unknown bits)", [*circuit.inputs, *shown]
        while any(suffix in name for name in names):
            suffix += "'"
        self._add_inputs(suffix)
        self._add_state_bits()
        for _, port in circuit.read_ports:
            self.low[port.out] = self.high[port.out] = self.nets.wires(len(port.out))
            if self.is_double[port.out[0]]:
                self.high[port.out] = self.nets.wires(len(port.out))
        self._add_neurons()
        self._connect_state_bits()
        self._add_memories()
        return self._finish(shown, suffix)

    def _rails(self, nodes: Indices | list[int]) -> Pair:
        return Pair(self.low[nodes], self.high[nodes])

    def _add_inputs(self, suffix: str) -> None:
        nodes = self.circuit.input_nodes.nodes
        if self.is_double[nodes].any():
            for name, width in self.circuit.inputs.items():
                self.nets.input(name + suffix, width)
            self.low[nodes], self.high[nodes] = self.gates.blurred(nodes, nodes + len(nodes))

    def _add_state_bits(self) -> None:
        """Add the low rails and then the high ones, but each loop's two rails side by side.

        That keeps the order in which the neurons of a loop are taken to break a tie.
        """
        circuit, initial = self.circuit, self.initial
        bits = np.arange(len(initial))
        doubled = bits[self.is_double[circuit.first_state_bit + bits]]
        on_loop = circuit.all_controls.elements[doubled] == Element.LOOP
        keys = np.concatenate([bits, doubled + len(bits) * ~on_loop])
        order = np.argsort(keys, kind="stable")
        values = np.concatenate([initial == 1, np.isin(initial[doubled], (1, UNKNOWN))])
        nets = np.empty(len(keys), np.int32)
        nets[order] = self.gates.flip_flops(values[order].astype(np.int8))
        nodes = circuit.first_state_bit + bits
        self.low[nodes] = self.high[nodes] = nets[: len(bits)]
        self.high[nodes[doubled]] = nets[len(bits) :]

    def _add_neurons(self) -> None:
        circuit, first = self.circuit, self.circuit.first_neuron
        is_source = np.zeros(circuit.node_count, bool)
        is_source[self.sources] = True
        lows = np.flatnonzero(~is_source[first:])
        highs = lows[self.is_double[first + lows]]
        # A neuron's rails go side by side, so that each still comes after all that it reads.
        rows = np.concatenate([lows, highs])
        order = np.argsort(rows, kind="stable")
        rows, is_high = rows[order], order >= len(lows)
        reserved = self.nets.reserve(len(rows))
        nets = np.arange(reserved.start, reserved.stop, dtype=np.int32)
        self.low[first + lows] = self.high[first + lows] = nets[~is_high]
        self.high[first + highs] = nets[is_high]
        self.low[self.sources], self.high[self.sources] = 0, 1

        kinds, fan_ins = circuit.kinds[rows], np.diff(circuit.starts)[rows]
        is_negative = has_negative_weight(circuit, rows)
        read, in_high = circuit.sources[positions(circuit.starts, rows)], is_high.repeat(fan_ins)
        sources = np.where(is_negative != in_high, self.high[read], self.low[read])
        if circuit.has_loops:
            reads_itself = circuit.uncut()[read] == (first + rows).repeat(fan_ins)
            places = np.flatnonzero(reads_itself & is_negative & in_high)
            sources[places] = self._last_low_rails(read[places])
        self.nets.many_neurons(circuit.neurons, kinds, sources, reserved=reserved)

    def _last_low_rails(self, looped: Indices) -> Indices:
        """Copies of these state bits' low rails, each on a loop of its own.

        While a tie is broken, a neuron sees the new value of those before it on its loop. A high
        rail comes after its own low rail, but must see the old value of that.
        """
        circuit, gates = self.circuit, self.gates
        copies = gates.flip_flops(np.zeros(len(looped), np.int8))
        gates.store(copies, gates.add(BUFFER, self.low[circuit.uncut()[looped]]))
        controls = circuit.all_controls.select(looped - circuit.first_state_bit)
        gates.control(copies, replace(controls, loops=controls.loops + circuit.node_count))
        return copies

    def _connect_state_bits(self) -> None:
        circuit, gates, controls = self.circuit, self.gates, self.circuit.all_controls
        nodes = np.arange(circuit.first_state_bit, circuit.first_memory_bit, dtype=np.int32)
        data, clocks = self._rails(circuit.next_state), self._rails(controls.clocks)
        resets, sets = self._rails(controls.resets), self._rails(controls.sets)
        is_unsure = self.is_double[controls.clocks]
        racing = racing_bits(circuit)
        racing = racing[self.is_double[controls.select(racing).pins].reshape(3, -1).any(axis=0)]
        if len(racing):
            is_unsure[racing] = True
            data.low[racing], data.high[racing] = self._unless_blocked(racing, data.select(racing))
        on_edges = is_unsure & (controls.elements == Element.OWN_CLOCK)
        distinct, places = np.unique(controls.clocks[on_edges], return_inverse=True)
        edges = gates.rising(self._rails(distinct))
        clocks.low[on_edges], clocks.high[on_edges] = edges.low[places], edges.high[places]
        surely, maybe = clocks.low[is_unsure], clocks.high[is_unsure]
        clocks.low[is_unsure] = gates.either(surely, gates.unless(maybe, data.low[is_unsure]))
        clocks.high[is_unsure] = gates.either(surely, gates.both(maybe, data.high[is_unsure]))
        elements = np.where(is_unsure, np.int8(Element.LATCH), controls.elements)
        for rail, bits in enumerate([np.arange(len(nodes)), np.flatnonzero(self.is_double[nodes])]):
            reset = np.where(controls.reset_to == 1, resets[rail], resets[1 - rail])
            pins = replace(
                controls, elements=elements, clocks=clocks[rail], resets=reset, sets=sets[rail]
            )
            if rail:
                marks = np.where(elements == Element.LOOP, np.int8(HIGH_RAIL), controls.reset_to)
                pins = replace(pins, reset_to=marks)
            nets = self._rails(nodes)[rail][bits]
            gates.store(nets, data[rail][bits])
            gates.control(nets, pins.select(bits))

    def _unless_blocked(self, bits: Indices, data: Pair) -> Pair:
        """These flip-flops' data, or in the round after a late reset or set, what that stored."""
        circuit, gates = self.circuit, self.gates
        controls = circuit.all_controls.select(bits)
        # Only in the first round of a settling can an input or the implicit clock have changed.
        given = np.append(circuit.input_nodes.nodes, circuit.state_nodes(Element.CLOCK))
        given = np.unique(self._rails(given))
        is_first = gates.any(gates.differ(given, gates.previous(given)))
        pins, places = np.unique(np.append(controls.resets, controls.sets), return_inverse=True)
        resets, sets = places.reshape(2, -1)
        came_on = [
            gates.unless(gates.previous(gates.unless(rises, is_first)), is_first)
            for rises in gates.rising(self._rails(pins))
        ]
        surely, maybe = (gates.either(rail[resets], rail[sets]) for rail in came_on)
        last = Pair(*map(gates.previous, self._rails(pins)))
        low, high = (
            np.where(
                controls.reset_to == 1, 1, gates.unless(last[rail][sets], last[1 - rail][resets])
            )
            for rail in (0, 1)
        )
        # Where it may or may not be blocked, a rail is the further of the two.
        low = gates.mux(maybe, data.low, gates.both(low, gates.either(surely, data.low)))
        high = gates.mux(maybe, data.high, gates.either(high, gates.unless(data.high, surely)))
        return Pair(low, high)

    def _add_memories(self) -> None:
        for words, memory in enumerate(self.circuit.memories, self.circuit.node_count):
            add = add_partial if self.is_double[words] else add_known
            reads, parts = add(self.gates, memory, Pair(self.low, self.high))
            self.memories.append(parts)
            for port, read in zip(memory.reads, reads, strict=True):
                wires = np.ravel(self._rails(port.out)).tolist()
                for wire, net in dict(zip(wires, np.ravel(read).tolist(), strict=True)).items():
                    self.nets.drive(wire, net)

    def _finish(self, shown: Mapping[str, Indices], suffix: str) -> Rails:
        nodes = np.concatenate([np.zeros(0, np.int32), *shown.values()])
        unknown, is_double = np.zeros_like(nodes), self.is_double[nodes]
        unknown[is_double] = self.gates.unknown(self._rails(nodes[is_double]))
        self.nets.name("\0", range(self.nets.count))
        built = flatten(self.nets, self.circuit.name, self.circuit.sizes)
        node_of = built.signals["\0"]
        low, high = node_of[self.low], node_of[self.high]
        outputs = Buses(
            (*shown, *(name + suffix for name in shown)),
            starts_of([len(bus) for bus in shown.values()] * 2),
            np.concatenate([low[nodes], node_of[unknown]]),
        )
        built = replace(
            built,
            output_nodes=outputs,
            signals=self._names(low, high),
            source=self.circuit.source,
            controls=self.gates.controls().renumbered(node_of).unless_plain(),
        )
        for latches in self.gates.followers:
            bits, initial = node_of[latches] - built.first_state_bit, built.initial.copy()
            initial[bits] = at_rest(built, built.next_state[bits])
            built = replace(built, initial=initial)

        def located(parts: int | RamParts) -> int | RamParts:
            if isinstance(parts, int):
                return parts
            epoch, is_in_use = (node_of[bits] - built.first_state_bit for bits in parts[3:])
            return parts._replace(epoch=epoch, is_in_use=is_in_use)

        followers = tuple(node_of[latches] for latches in self.gates.followers)
        return Rails(built, low, high, suffix, tuple(map(located, self.memories)), followers)

    def _names(self, low: Indices, high: Indices) -> Buses:
        """The name of each state bit on both its rails, for the error if they do not settle."""
        circuit = self.original
        nodes = circuit.uncut()[circuit.first_state_bit : circuit.first_memory_bit]
        if circuit.is_synchronous:
            return Buses((), starts_of([]), nodes[:0])
        names = tuple(map(node_names(circuit).__getitem__, nodes.tolist())) * 2
        return Buses(names, starts_of([1] * len(names)), np.concatenate([low[nodes], high[nodes]]))
