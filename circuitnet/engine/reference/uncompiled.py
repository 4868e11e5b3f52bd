"""The `layers` engine, which fits `Layers` to the protocols in `engine/interface.py`.

It converts inputs to bit rows, calls `Layers.settle`, and converts the results back. For a clocked
circuit it does that once a cycle, and then stores the next state and writes the RAMs.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from circuitnet.engine.bit_rows import (
    join_bits,
    join_column,
    pack_bits,
    slice_bits,
    unpack_bits,
)
from circuitnet.engine.interface import Field, PortWidths, RowFunction, Settling
from circuitnet.engine.reference.layers import Layers
from circuitnet.engine.state import State
from circuitnet.engine.wide import wide_neurons
from circuitnet.engine.words import write_words
from circuitnet.model.bits import to_bits
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices, starts_of
from circuitnet.model.values import Array, fits

# A call should bring each group of neurons enough sums to hide numpy's own cost, and no more,
# since a larger one leaves the cache. A port costs numpy about as much as a group.
_SUMS_A_GROUP = 2**17
_BYTES_A_CALL = 2**26
_MOST_VECTORS = 2**14
_VECTORS_A_MATRIX = 512  # With fewer, a product spends much of its time on reading the weights.


def vectors_a_call(circuit: Circuit, groups: int) -> int:
    """How many vectors to evaluate at once: a multiple of 64."""
    ports = len(circuit.input_nodes) + len(circuit.output_nodes)
    enough = _SUMS_A_GROUP * (groups + ports + 1) // (circuit.neuron_count + 1)
    wide = wide_neurons(circuit)
    fetched = len(circuit.sources) - wide.weights
    if wide.weights:
        enough = max(enough, _VECTORS_A_MATRIX)
        fetched += wide.weights // 8
    affordable = _BYTES_A_CALL // (circuit.node_count + fetched // 4)
    return 64 * max(1, min(enough, affordable, _MOST_VECTORS) // 64)


class Uncompiled:
    """The `layers` engine for independent vectors."""

    def __init__(self, circuit: Circuit, nodes: Indices) -> None:
        self._layers = Layers(circuit, nodes)
        self.least_vectors = self.most_vectors = vectors_a_call(circuit, len(self._layers.groups))

    def packed(self, words: Array, out: Array) -> None:
        out[:] = pack_bits(self._layers.settle(unpack_bits(words)))

    def integers(self, inputs: list[Field], outputs: list[Field], count: int) -> bool:
        if not all(checked or fits(values, width) for values, width, checked in inputs):
            return False
        join_bits(self._layers.settle(slice_bits(inputs, count)), outputs)
        return True


class UncompiledCycles:
    """The `layers` engine for clock cycles, of one run or of many."""

    def __init__(self, circuit: Circuit, nodes: Indices, settling: Settling | None) -> None:
        self._settling = settling
        self._input_bits = len(circuit.input_nodes.nodes)
        ports = [(k, port) for k, memory in enumerate(circuit.memories) for port in memory.writes]
        self._written = [number for number, _ in ports]
        writes = [bus for _, port in ports for bus in (port.address, port.data, port.enables)]
        buses = [nodes, circuit.next_state, *writes]
        self._rows = [slice(*ends) for ends in pairwise(starts_of(map(len, buses)).tolist())]
        self._layers = Layers(circuit, np.concatenate(buses))
        self.least_vectors = self.most_vectors = vectors_a_call(circuit, len(self._layers.groups))

    def hold(self, state: State, inputs: int, count: int, clock: bool) -> int:
        given = np.array(to_bits(inputs, self._input_bits), np.uint8)[:, None]
        results = self._run(state, np.broadcast_to(given, (len(given), count)), clock)
        return join_column(results[:, -1])

    def quicken(self, slow: RowFunction, ports: PortWidths, clock: bool) -> RowFunction:
        return slow

    def cycles(
        self, state: State, inputs: list[Field], outputs: list[Field], count: int, clock: bool
    ) -> None:
        runs = state.runs
        flat = [field._replace(values=field.values.ravel()) for field in inputs]
        results = self._run(state, slice_bits(flat, count * runs), clock)
        filled = [Field(np.empty(count * runs, f.values.dtype), f.width) for f in outputs]
        join_bits(results, filled)
        for field, result in zip(outputs, filled, strict=True):
            field.values[:] = result.values.reshape(count, runs)

    def _run(self, state: State, given: Array, clock: bool) -> Array:
        """The output bits, from input bits with a column for each run in each cycle."""
        stored = state.bits()
        results = np.empty((self._rows[0].stop, given.shape[1]), np.uint8)
        for start in range(0, given.shape[1], state.runs):
            now = slice(start, start + state.runs)
            if (settling := self._settling) is None:
                results[:, now], stored = self._pass(state, given[:, now], stored, clock)
                continue
            for phase, level in enumerate(settling.levels(clock)):
                stored[settling.clock], stored[settling.busy] = level, 1
                while stored[settling.busy].any():
                    shown, stored = self._pass(state, given[:, now], stored, True)
                if not phase:
                    results[:, now] = shown
        if clock or self._settling:
            state.set_bits(stored)
        return results

    def _pass(self, state: State, given: Array, stored: Array, write: bool) -> tuple[Array, Array]:
        """Evaluate the circuit once, maybe `write` its RAMs, and return outputs and next state."""
        values = self._layers.settle(np.concatenate([given, stored]), state.memories)
        shown, following, *writes = (values[rows] for rows in self._rows)
        for k, index in enumerate(self._written if write else ()):
            write_words(state.memories[index], *writes[3 * k : 3 * k + 3])
        return shown, following
