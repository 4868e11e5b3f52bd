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
# since a larger one leaves the cache. A port costs numpy about as much as a group.
_SUMS_A_GROUP = 2**17
_BYTES_A_CALL = 2**26
_MOST_VECTORS = 2**14

_MASKS = (1 << np.arange(8)).astype(np.uint8)[:, None]  # each bit of a byte


def vectors_a_call(circuit: Circuit, groups: int) -> int:
    ports = len(circuit.input_nodes) + len(circuit.output_nodes)
    enough = _SUMS_A_GROUP * (groups + ports + 1) // (circuit.neuron_count + 1)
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
        if width <= 8:
            np.bitwise_and(values.astype(np.uint8), _MASKS[:width], out=bits[row : row + width])
        else:
            octets = values.astype("<u8").view(np.uint8).reshape(-1, 8).T[: -(-width // 8)].copy()
            masked = octets[:, None] & _MASKS
            bits[row : row + width] = masked.reshape(8 * len(octets), len(values))[:width]
        row += width
    return np.not_equal(bits, 0, out=bits.view(np.bool_)).view(np.uint8)


def join_bits(bits: Array, fields: list[Field]) -> None:
    """The reverse: fill the fields from their rows."""
    row = 0
    for values, width, _ in fields:
        values[:] = bits[row] if width == 1 else _integers(bits[row : row + width])
        row += width


def _integers(bits: Array) -> Array:
    """An integer for each column of up to 64 rows, in the smallest type that holds it."""
    dtype = np.min_scalar_type((1 << len(bits)) - 1).newbyteorder("<")
    octets = np.zeros((bits.shape[1], dtype.itemsize), np.uint8)
    for low in range(0, len(bits), 8):
        rows = bits[low : low + 8]
        octets[:, low // 8] = np.bitwise_or.reduce(rows * _MASKS[: len(rows)])
    return octets.view(dtype)[:, 0]


def pack_bits(bits: Array) -> Array:
    """Rows of bytes as rows of words, padded with zeros."""
    octets = np.zeros((len(bits), -(-bits.shape[1] // 64) * 8), np.uint8)
    octets[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1, bitorder="little")
    return octets.view("<u8")


def unpack_bits(words: Array) -> Array:
    octets = np.ascontiguousarray(words, "<u8").view(np.uint8)
    return np.unpackbits(octets, axis=1, bitorder="little")
