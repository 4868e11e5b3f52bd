"""One round of settling as a synchronous circuit, which an engine repeats while it is busy.

A pass evaluates the gates once, and moves every neuron on a loop on by one step. If none of them
changes, the loops have settled, and the same pass updates the flip-flops, latches and memories.
All the bookkeeping is gates too, so each engine, and each of many runs, decides alike:

- Loops that come back to values that they have had before will swing for ever. Brent's method
  (1980) notices that, with one copy of their values that is renewed at steps 0, 2, 4, 8, ...
- The neurons of each loop are then evaluated one at a time, in the order in which they were
  written, each seeing the new values of those before it. That breaks a tie, as in a latch at
  power-up.
- If they swing even so, or there have been too many steps or rounds, the circuit is *stuck*. It is
  then never busy again, but each further pass still moves it on, which shows what is swinging.
- On two rails (rails.py), unknowns can change when a swing is noticed, and so where in the swing
  the tie is broken. That is harmless for a swing of two steps, which is always noticed at an even
  one. After a longer swing the rails are *widened* instead: they may move apart but not together,
  until they enclose every value of the swing, and so every way to break the tie.
- A long loop whose inputs alone decide its values jumps to them (false_loops.py).

Gates are added an array at a time, so a million of them take a fraction of a second.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from circuitnet.engine.interface import Settling
from circuitnet.model.circuit import Circuit
from circuitnet.model.controls import Element
from circuitnet.model.indexing import Indices
from circuitnet.model.limits import limits
from circuitnet.timing.dependence import racing_bits
from circuitnet.timing.false_loops import with_shortcut
from circuitnet.timing.gate_arrays import GateArrays
from circuitnet.timing.lowered import (
    Lowered,
    begin,
    finish,
    next_values,
    on_implicit_clock,
    own_clocks,
)

# A round can be set off by each clock, reset and latch in turn, and a few times over. Only a
# circuit that clocks itself needs more, and it is told so, rather than kept waiting.
_FEWEST_ROUNDS, _ROUNDS_A_CONTROL = 64, 4
# A loop's state bit has no reset, so this `reset_to` marks it as the high rail of the bit before.
HIGH_RAIL = 1


class _Loops(NamedTuple):
    """Whether the loops have settled in this pass, and whether they never will."""

    are_stable: Indices
    have_failed: Indices


def as_rounds(circuit: Circuit, nodes: Indices, levels: Sequence[int]) -> Lowered:
    """The circuit as one round a pass. `levels` has the first level of each of its own clocks."""
    return _Rounds(circuit, levels).build(nodes)


class _Rounds:
    def __init__(self, circuit: Circuit, levels: Sequence[int]) -> None:
        self.circuit, self.controls = circuit, circuit.all_controls
        self.nets = begin(circuit)
        self.gates = gates = GateArrays(self.nets)
        self.state = gates.flip_flops(circuit.initial)
        self.last_levels = gates.flip_flops(np.array(levels, np.int8))
        # The engine sets the first and reads the next two.
        flags = gates.flip_flops(np.zeros(6, np.int8)).reshape(-1, 1)
        self.driven_clock, self.busy, self.stuck, self.held_clock, self.last_clock = flags[:5]
        self.one_at_a_time = flags[5]
        # The clock stops when the circuit gets stuck, so that the same loop goes on swinging.
        self.clock = gates.mux(self.stuck, self.driven_clock, self.held_clock)
        gates.store(self.held_clock, self.clock)
        gates.store(self.driven_clock, self.driven_clock)
        # Each node's net.
        self.of = np.arange(circuit.node_count, dtype=np.int32)
        self.computed = self.nets.reserve(circuit.node_count - circuit.first_memory_bit)
        self.of[circuit.first_memory_bit :] += self.computed.start - circuit.first_memory_bit
        self.of[circuit.state_nodes(Element.CLOCK)] = self.clock

    def build(self, nodes: Indices) -> Lowered:
        gates = self.gates
        self._copy_neurons()
        loops = self._step_loops()
        edges = self._edges(loops.are_stable)
        has_changed = gates.wire()
        data = self._data(loops.are_stable, has_changed)
        changes = [self._update_storage(data, edges, loops.are_stable), self._write_memories(edges)]
        gates.drive(has_changed, gates.any(np.concatenate(changes)))
        is_busy = gates.either(has_changed, gates.invert(loops.are_stable))
        rounds = gates.counter(self._most_rounds(), has_changed, is_busy)
        is_stuck = gates.any(np.concatenate([self.stuck, loops.have_failed, rounds[-1:]]))
        gates.store(self.stuck, is_stuck)
        gates.store(self.busy, gates.unless(is_busy, is_stuck))
        first = self.circuit.first_state_bit
        clock, busy, stuck = (
            int(flag[0]) - first for flag in (self.driven_clock, self.busy, self.stuck)
        )
        looped = len(self.circuit.state_nodes(Element.LOOP))
        settling = Settling(clock, busy, stuck, self.circuit.uses_clock, passes=2 + min(looped, 32))
        return finish(self.nets, self.circuit, self.of[nodes].tolist(), settling)

    def _copy_neurons(self) -> None:
        """Add the circuit's neurons. One at a time, they read the new values of earlier ones."""
        circuit, of = self.circuit, self.of
        sources, looped = of[circuit.sources], circuit.state_nodes(Element.LOOP)
        bits = looped - circuit.first_state_bit
        neurons = circuit.next_state[bits]
        # A loop's neuron and its state bit both get the bit's node, which ranks them, and the loop.
        rank, loop = np.zeros((2, circuit.node_count), np.int32)
        rank[neurons] = rank[looped] = looped
        loop[neurons] = loop[looped] = self.controls.loops[bits]
        places = np.flatnonzero(loop[circuit.sources])
        read = circuit.sources[places]
        readers = circuit.first_neuron + circuit.starts.searchsorted(places, "right") - 1
        is_earlier = (loop[read] == loop[readers]) & (rank[read] < rank[readers])
        newest = of.copy()
        newest[looped] = self.gates.mux(self.one_at_a_time, of[looped], of[neurons])
        sources[places[is_earlier]] = newest[read[is_earlier]]
        reserved = self.computed[circuit.first_neuron - circuit.first_memory_bit :]
        self.nets.many_neurons(circuit.neurons, circuit.kinds, sources, reserved=reserved)

    def _step_loops(self) -> _Loops:
        gates, looped = self.gates, self.circuit.state_nodes(Element.LOOP)
        if not len(looped):
            return _Loops(np.ones(1, np.int32), np.zeros(1, np.int32))
        old = self.of[looped]
        new = self.of[self.circuit.next_state[looped - self.circuit.first_state_bit]]
        is_high = self.controls.reset_to[looped - self.circuit.first_state_bit] == HIGH_RAIL
        if is_high.any():
            widening = gates.flip_flops(np.zeros(1, np.int8))
            wider = np.where(is_high, gates.either(old, new), gates.both(old, new))
            new = gates.mux(widening, new, wider)
        is_moving = gates.any(gates.differ(old, new))
        gates.store(old, with_shortcut(self.nets, self.circuit, self.of, new, is_moving))
        copy = gates.flip_flops(np.zeros(len(looped), np.int8))
        is_counting = gates.wire()
        steps = gates.counter(limits.settle_steps, is_counting, is_counting)
        is_near_copy = gates.at_most_one(steps[1:])
        is_due = gates.unless(is_near_copy, steps[:1])
        kept = gates.mux(is_due, copy, old)
        gates.store(copy, kept)
        swings = gates.unless(is_moving, gates.any(gates.differ(kept, new)))
        gates.drive(is_counting, gates.unless(is_moving, swings))
        is_tie = swings
        if is_high.any():
            is_unsure = self._has_been_unknown(old, new, np.flatnonzero(is_high), is_moving)
            is_long = gates.unless(swings, gates.both(is_near_copy, steps[:1]))
            widens = gates.unless(gates.both(is_long, is_unsure), self.one_at_a_time)
            gates.store(widening, gates.both(is_moving, gates.either(widens, widening)))
            is_tie = gates.unless(swings, widens)
        gates.store(
            self.one_at_a_time, gates.both(is_moving, gates.either(is_tie, self.one_at_a_time))
        )
        have_failed = gates.either(gates.both(swings, self.one_at_a_time), steps[-1:])
        return _Loops(gates.invert(is_moving), have_failed)

    def _has_been_unknown(
        self, old: Indices, new: Indices, highs: NDArray[np.intp], is_moving: Indices
    ) -> Indices:
        """A net that is 1 if any loop's two rails have differed since the loops began to move."""
        gates = self.gates
        before = gates.flip_flops(np.zeros(1, np.int8))
        unknown = [gates.unless(bits[highs], bits[highs - 1]) for bits in (old, new)]
        so_far = gates.any(np.concatenate([before, *unknown]))
        gates.store(before, gates.both(so_far, is_moving))
        return so_far

    def _edges(self, is_updating: Indices) -> Indices:
        """For each node, a net that is 1 if it is a clock that rises in this round.

        One more item, at the end, is for the implicit clock.
        """
        gates, clocks = self.gates, own_clocks(self.circuit)
        now = np.concatenate([self.of[clocks], self.clock])
        before = np.concatenate([self.last_levels, self.last_clock])
        gates.store(before, gates.mux(is_updating, before, now))
        edges = np.zeros(self.circuit.node_count + 1, np.int32)
        edges[[*clocks, -1]] = gates.both(gates.unless(now, before), is_updating)
        return edges

    def _data(self, is_updating: Indices, has_changed: Indices) -> Indices:
        """Each state bit's data, or its own value in the round after a late reset or set came on.

        What is remembered for that is 0 again after a round that changes nothing.
        """
        gates, data = self.gates, self.of[self.circuit.next_state]
        bits = racing_bits(self.circuit)
        if not len(bits):
            return data
        controls = self.controls.select(bits)
        pins, places = np.unique(np.append(controls.resets, controls.sets), return_inverse=True)
        was_off, came_on = gates.flip_flops(np.zeros(2 * len(pins), np.int8)).reshape(2, -1)
        is_off, comes_on = gates.invert(self.of[pins]), gates.both(self.of[pins], was_off)
        for last, now in (was_off, is_off), (came_on, comes_on):
            gates.store(last, gates.mux(is_updating, last, gates.both(now, has_changed)))
        is_blocked = gates.either(*came_on[places].reshape(2, -1))
        data[bits] = gates.mux(is_blocked, data[bits], self.state[bits])
        return data

    def _update_storage(self, data: Indices, edges: Indices, is_updating: Indices) -> Indices:
        """Give each flip-flop and latch its next value, and return nets that say if it differs."""
        gates, of = self.gates, self.of
        bits = np.flatnonzero(self.controls.elements <= Element.LATCH)
        controls, old = self.controls.select(bits), self.state[bits]

        def acting(pins: Indices) -> Indices:
            distinct, places = np.unique(pins, return_inverse=True)
            return gates.both(of[distinct], is_updating)[places]

        new = next_values(gates, controls, old, data[bits], edges, acting)
        gates.store(old, new)
        return gates.differ(old, new)

    def _write_memories(self, edges: Indices) -> Indices:
        """Add the memories, and return nets of which one is 1 if any is written."""
        added = [on_implicit_clock(self.gates, m, self.of, edges) for m in self.circuit.memories]
        self.nets.memories += added
        enables = [port.enables for memory in added for port in memory.writes]
        return np.unique(np.concatenate([np.zeros(0, np.int32), *enables]))

    def _most_rounds(self) -> int:
        latches = np.count_nonzero(self.controls.elements == Element.LATCH)
        controls = len(np.unique(self.controls.pins)) + int(latches)
        return min(limits.settle_steps, max(_FEWEST_ROUNDS, _ROUNDS_A_CONTROL * controls))
