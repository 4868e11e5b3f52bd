"""The `layers` engine's ways in: each spreads its input over a byte for every bit."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from circuitnet.engine.interface import Field
from circuitnet.engine.layers import Layers
from circuitnet.engine.state import State, write_words
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices, starts_of
from circuitnet.model.values import Array, fits, to_bits

# A call should bring each group of neurons enough sums to hide numpy's own cost, and no more,
# since a larger one leaves the cache.
_SUMS_A_GROUP = 2**17
_BYTES_A_CALL = 2**26
_MOST_VECTORS = 2**14


def vectors_a_call(circuit: Circuit, groups: int) -> int:
    enough = _SUMS_A_GROUP * (groups + 1) // (circuit.neuron_count + 1)
    affordable = _BYTES_A_CALL // (circuit.node_count + len(circuit.sources) // 4)
    return 64 * max(1, min(enough, affordable, _MOST_VECTORS) // 64)


class Uncompiled:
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
    def __init__(self, circuit: Circuit, nodes: Indices) -> None:
        self._input_bits = len(circuit.input_nodes.nodes)
        self._rams = [(k, memory) for k, memory in enumerate(circuit.memories) if memory.is_ram]
        writes = [bus for _, ram in self._rams for bus in (ram.address, ram.data, [ram.write])]
        buses = [nodes, circuit.next_state, *writes]
        self._rows = [slice(*ends) for ends in pairwise(starts_of(map(len, buses)).tolist())]
        self._layers = Layers(circuit, np.concatenate(buses))
        self.least_vectors = self.most_vectors = vectors_a_call(circuit, len(self._layers.groups))

    def hold(self, state: State, inputs: int, count: int, clock: bool) -> int:
        given = np.array(to_bits(inputs, self._input_bits), np.uint8)[: self._input_bits, None]
        results = self._run(state, np.broadcast_to(given, (len(given), count)), clock)
        return int.from_bytes(np.packbits(results[:, -1], bitorder="little").tobytes(), "little")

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
            values = self._layers.settle(np.concatenate([given[:, now], stored]), state.memories)
            results[:, now], stored, *writes = (values[rows] for rows in self._rows)
            for k, (index, _) in enumerate(self._rams if clock else ()):
                write_words(state.memories[index], *writes[3 * k : 3 * k + 3])
        if clock:
            state.set_bits(stored)
        return results


def slice_bits(fields: list[Field], count: int) -> Array:
    """A row of `count` bytes for each bit of each field."""
    bits, row = np.empty((sum(field.width for field in fields), count), np.uint8), 0
    for values, width, _ in fields:
        octets = values.astype("<u8").view(np.uint8).reshape(-1, 8)[:, : -(-width // 8)].T.copy()
        places = np.arange(width, dtype=np.uint8)
        bits[row : row + width] = octets[places >> 3] >> (places[:, None] & 7) & 1
        row += width
    return bits


def join_bits(bits: Array, fields: list[Field]) -> None:
    """The reverse: fill the fields from their rows."""
    row = 0
    for values, width, _ in fields:
        places = np.arange(width, dtype=np.uint8)
        shifted = bits[row : row + width] << (places[:, None] & 7)
        octets = np.zeros((len(values), 8), np.uint8)
        for octet in range(-(-width // 8)):
            octets[:, octet] = np.bitwise_or.reduce(shifted[8 * octet : 8 * octet + 8])
        values[:] = octets.view("<u8")[:, 0]
        row += width


def pack_bits(bits: Array) -> Array:
    """Rows of bytes as rows of words, padded with zeros."""
    octets = np.zeros((len(bits), -(-bits.shape[1] // 64) * 8), np.uint8)
    octets[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return octets.view("<u8")


def unpack_bits(words: Array) -> Array:
    octets = np.ascontiguousarray(words, "<u8").view(np.uint8)
    return np.unpackbits(octets, axis=1, bitorder="little")
