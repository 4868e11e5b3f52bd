"""Reading a table as test vectors for a circuit.

Columns are matched to ports by name. Every input needs one, unless the caller holds it at a fixed
value. A column that is named for an output or an inner signal gives the values to expect there.
Each value is checked against the width of its port.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from circuitnet.formats.csv.header import locate
from circuitnet.formats.csv.port_values import PortValues, is_read_as_text
from circuitnet.formats.csv.reader import Block, TableReader, open_table
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, Problems, listing, suggest
from circuitnet.model.names import find_signal
from circuitnet.model.values import Array, bounds, check_range, fits, unsigned_array, unsigned_type
from circuitnet.system.files import PathLike


@dataclass(frozen=True)
class VectorBlock:
    """Some rows, as unsigned codes that fit their ports."""

    lines: Array
    inputs: dict[str, Array]
    expected: dict[str, Array]
    unchecked: dict[str, Array]  # the bits of each expected cell that are `x` or `-`
    unknown: dict[str, Array]  # the same for each input, if unknowns were allowed


@contextmanager
def open_vectors(
    path: PathLike, circuit: Circuit, held: Collection[str] = (), optional: str | None = None
) -> Iterator[VectorTable]:
    """Open a table of any length, or `-`. It has no column for the inputs that are `held`.

    It need not have one for the input `optional`.
    """
    with open_table(path, [*circuit.inputs, *circuit.outputs], streamed=True) as table:
        yield VectorTable(table, circuit, held, optional)


class VectorTable:
    """A table matched to a circuit. `inputs` and `expected` map signals to column numbers."""

    def __init__(
        self,
        table: TableReader,
        circuit: Circuit,
        held: Collection[str],
        optional: str | None = None,
    ) -> None:
        self.table, self._circuit = table, circuit
        self.widths = circuit.inputs | circuit.outputs
        self.inputs: dict[str, int] = {}
        self.expected: dict[str, int] = {}
        problems = Problems(table.source)
        with problems.at(table.header.line):
            self._match(held, optional)
        problems.check()

    def blocks(self, *, expected: bool, unknowns: bool = False) -> Iterator[VectorBlock]:
        """Read the rows, once only. The expected values are skipped unless `expected` is true.

        An input may be `x`, or have it for some digits, only with `unknowns`.
        """
        outputs = self.expected if expected else {}
        may_be_unknown = self.inputs if unknowns else {}
        names, split = [*self.inputs, *outputs], len(self.inputs)
        columns_read, encodings = (
            [*self.inputs.values(), *outputs.values()],
            self._circuit.encodings,
        )
        encoded = {
            k: (n, encodings[n], self.widths[n]) for k, n in enumerate(names) if n in encodings
        }
        as_text = {columns_read[k] for k, port in encoded.items() if is_read_as_text(port[1])}
        port_values = PortValues(self.table, encoded)
        plain = {column for k, column in enumerate(columns_read) if k not in encoded}
        for block in self.table.blocks(columns_read, as_text, plain):
            port_values.convert(block.values, block.unchecked, block.lines)
            problems = Problems(self.table.source)
            for index, (name, values) in enumerate(zip(names, block.values, strict=True)):
                if index < split and not unknowns and (open_rows := _rows_with_x(block, index)):
                    message = f"input {name!r} needs a value; only an output can be x or -"
                    problems.add(message, int(block.lines[min(open_rows)]))
                if not fits(values, self.widths[name]):
                    least, most = bounds(self.widths[name])
                    row = np.argmax((values < least) | (values > most))
                    with problems.at(int(block.lines[row])):
                        check_range(int(values[row]), self.widths[name], f"column {name!r}")
            problems.check()
            columns = list(map(unsigned_array, block.values, map(self.widths.__getitem__, names)))
            yield VectorBlock(
                block.lines,
                dict(zip(self.inputs, columns, strict=False)),
                dict(zip(outputs, columns[split:], strict=True)),
                {name: self._x_bits(block, k, name) for k, name in enumerate(outputs, split)},
                {name: self._x_bits(block, k, name) for k, name in enumerate(may_be_unknown)},
            )

    def _x_bits(self, block: Block, index: int, name: str) -> Array:
        """For each cell of a column, the bits that it gives no value."""
        ones = (1 << self.widths[name]) - 1
        bits = np.zeros(len(block.lines), unsigned_type(self.widths[name]))
        bits[block.unchecked[index]] = ones
        for row, digits in block.x_digits.get(index, {}).items():
            bits[row] = digits & ones
        return bits

    def _match(self, held: Collection[str], optional: str | None) -> None:
        circuit, names = self._circuit, self.table.names
        ports = [*circuit.inputs, *circuit.outputs]
        found = locate(ports, names)
        split = len(circuit.inputs)
        self.inputs = _present(dict(zip(ports[:split], found, strict=False)))
        self.expected = _present(dict(zip(ports[split:], found[split:], strict=True)))
        spare = sorted(set(range(len(names))) - set(found))
        if both := [name for name in held if name in self.inputs]:
            raise CircuitError(f"input {both[0]!r} is given both as a value and as a column")
        if missing := [
            name
            for name in ports[:split]
            if name not in self.inputs and name not in (*held, optional)
        ]:
            which = f"input {missing[0]!r}" if len(missing) == 1 else f"inputs {listing(missing)}"
            hint = suggest(missing[0], (names[column] for column in spare))
            hint = hint or f"; the columns are {listing(names)}"
            raise CircuitError(f"there is no column for {which} of {circuit.title}{hint}")
        for column in spare:
            if not names[column].startswith("#"):
                self._match_signal(column)

    def _match_signal(self, column: int) -> None:
        """Match a column to an inner signal. If there is none, it must not hold numbers."""
        circuit, name = self._circuit, self.table.names[column]
        if name in self.widths:
            raise CircuitError(f"there is more than one column for {name!r}")
        try:
            self.widths[name] = len(find_signal(circuit, name))
        except CircuitError:
            hint = suggest(name, circuit.outputs.keys() - self.expected.keys())
            if circuit.encodings and not hint:  # Measurements often come with others, or an id.
                return
            message = (
                f"column {name!r} holds numbers, but {circuit.title} has no such port or signal"
                + (hint or "; remove the column, or start its name with #")
            )
            if column in self.table.header.numeric:
                raise CircuitError(message) from None
            if column in self.table.header.blank:  # only later rows can show what it holds
                self.table.forbid_numbers(column, message)
            return
        self.expected[name] = column


def _rows_with_x(block: Block, index: int) -> list[int]:
    return [*np.flatnonzero(block.unchecked[index]).tolist(), *block.x_digits.get(index, ())]


def _present(columns: Mapping[str, int | None]) -> dict[str, int]:
    return {name: column for name, column in columns.items() if column is not None}
