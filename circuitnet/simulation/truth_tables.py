"""A circuit's outputs for every input vector, counting upward with the first port slowest."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from circuitnet.model.circuit import Circuit
from circuitnet.model.limits import limits
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array, unsigned_type
from circuitnet.simulation.columns import item_bytes, result_type
from circuitnet.simulation.streams import InputRows, Stream
from circuitnet.simulation.table import Table


def truth_table(circuit: Circuit | Neuron, probes: str | Iterable[str] = ()) -> Table:
    """A column for each input, output and probed signal, and a row for each input vector."""
    rows = TruthRows(as_circuit(circuit), probes)
    row_bytes = sum(item_bytes(result_type(bits), bits) for _, bits in rows.columns)
    limits.check("result_bytes", rows.count * row_bytes, "bytes in a truth table")
    columns: list[Array] = [np.empty(rows.count, result_type(bits)) for _, bits in rows.columns]
    start = 0
    for block in rows:
        for column, values in zip(columns, block, strict=True):
            column[start : start + len(values)] = values
        start += len(block[0])
    names = [name for name, _ in rows.columns]
    return Table(dict(zip(names, columns, strict=True)), divider=len(rows.inputs))


class TruthRows:
    """A truth table in constant memory: iterating gives blocks of rows, an array for each column.

    `columns` holds each one's name and bits. An input that is also an output is there twice.
    """

    def __init__(self, circuit: Circuit, probes: str | Iterable[str] = ()) -> None:
        circuit.refuse_clocked("it has no truth table")
        self.inputs = circuit.inputs
        self._bits = sum(self.inputs.values())
        what = f"input bits for a truth table of {circuit.title}"
        limits.check("truth_table_bits", self._bits, what)
        self._stream = Stream(circuit, probes)
        self.columns = self._stream.columns
        self.count = 1 << self._bits

    def __iter__(self) -> Iterator[list[Array]]:
        if not self.columns:
            return
        for start in range(0, self.count, self._stream.block_rows):
            stop = min(start + self._stream.block_rows, self.count)
            yield self._stream.rows(InputRows(stop - start, self._vectors(start, stop)))

    def _vectors(self, start: int, stop: int) -> dict[str, Array]:
        rows = np.arange(start, stop, dtype=np.min_scalar_type(self.count))
        vectors, below = {}, self._bits
        for name, width in self.inputs.items():
            below -= width
            mask = (1 << width) - 1
            vectors[name] = (rows >> below).astype(unsigned_type(width)) & mask
        return vectors
