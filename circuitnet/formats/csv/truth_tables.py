"""Reading a truth table as a circuit.

An `x` in an input's cell stands for both of its values, so one row may list many vectors. An `x` in
an output's cell is a don't-care, and so is every vector that no row lists. But a table in which no
output is ever 0 is a list of minterms, so there those vectors give 0. The circuit is a sum of
products for each output bit, which is unknown on its don't-cares.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from circuitnet.formats.common.bit_ports import add_inputs, add_outputs
from circuitnet.formats.csv.cells import UNCHECKED, is_number, read_cell, read_partly_known
from circuitnet.formats.csv.columns import Column, Columns, read_columns
from circuitnet.formats.csv.decimals import distinct
from circuitnet.logic.sum_of_products import cover_of
from circuitnet.model.bits import bit_names, from_bits, to_bits
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, Problems, listing
from circuitnet.model.limits import limits
from circuitnet.model.netlist import Netlist
from circuitnet.model.nets import Nets
from circuitnet.model.values import Array
from circuitnet.system.files import PathLike
from circuitnet.transforms.dont_cares import opened
from circuitnet.transforms.two_layer import add_covers

MOST_INPUT_BITS = 16
_X = 2  # A bit of a cell is 0, 1 or this.


@dataclass(frozen=True)
class TruthTable:
    """A table's circuit, and sentences that say how the table was understood."""

    circuit: Circuit
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class _Bus:
    """A column as bits: `[rows, width]`, low bit first."""

    name: str
    bits: Array

    @property
    def names(self) -> list[str]:
        return bit_names([self.name], [self.bits.shape[1]])


def read_truth_table(
    path: PathLike, inputs: Sequence[str] = (), outputs: Sequence[str] = ()
) -> TruthTable:
    """Read a file, or `-`. `inputs` and `outputs` name columns, and the table suggests the rest."""
    table = read_columns(path, [*inputs, *outputs])
    given, wanted = _roles(table, inputs, outputs)
    cubes, values = (np.hstack([bus.bits for bus in side]) for side in (given, wanted))
    if cubes.shape[1] > MOST_INPUT_BITS:
        raise table.error(
            f"the inputs ({_names(given)}) have {cubes.shape[1]:,} bits, but a"
            f" truth table has at most {MOST_INPUT_BITS}; a .pla file may have any number"
        )
    limits.check("result_bytes", 16 * values.shape[1] << cubes.shape[1], "bytes in a truth table")
    name = "table" if path == "-" else re.sub(r"\W+", "_", Path(path).stem)
    netlist = Netlist(name, source=table.source)
    input_names, output_names = ([n for bus in side for n in bus.names] for side in (given, wanted))
    if len(set(names := input_names + output_names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise table.error(f"two columns are named {twice!r}; rename one")
    zeros, ones = (_first_rows(cubes, values == value) for value in (0, 1))
    _refuse_contradictions(table, given, output_names, zeros, ones)
    ports = add_inputs(netlist.nets, input_names, output_names)
    is_one, is_open = ones < len(cubes), np.minimum(zeros, ones) == len(cubes)
    notes = [f"Inputs: {_names(given)}. Outputs: {_names(wanted)}."]
    if not (is_listed := _listed(cubes)).all():
        missing = f"{np.count_nonzero(~is_listed):,} of the {len(is_listed):,} rows"
        if (values == 0).any():
            notes.append(f"The table lacks {missing}, and any value will do there.")
        else:
            is_open[~is_listed] = False
            notes.append(f"The table lacks {missing}. It lists only ones, so the rest are 0.")
        if not inputs and len(given + wanted) > 2:
            notes[0] += " If that guess is wrong, give --inputs and --outputs."
    bits = _add_logic(netlist.nets, list(ports.values()), is_one, is_open)
    add_outputs(netlist.nets, [(n, b, 0) for n, b in zip(output_names, bits, strict=True)], ports)
    return TruthTable(netlist.build(), tuple(notes))


def _names(buses: list[_Bus]) -> str:
    return listing((bus.name for bus in buses), MOST_INPUT_BITS)


def _roles(
    table: Columns, inputs: Sequence[str], outputs: Sequence[str]
) -> tuple[list[_Bus], list[_Bus]]:
    """The input columns and the output columns."""
    named = table.named(inputs), table.named(outputs)
    if both := [column for column in named[0] if column in named[1]]:
        raise CircuitError(f"column {both[0].name!r} cannot be both input and output")
    given, wanted = ([_bus(table, column) for column in side] for side in named)
    if not (given and wanted):
        others = (c for c in table.columns if c not in named[0] + named[1] and _has_bits(table, c))
        rest = _without_row_numbers([_bus(table, column) for column in others])
        split = 0 if given else len(rest) if wanted else _count_inputs(rest)
        given, wanted = given or rest[:split], wanted or rest[split:]
    if not (given and wanted):
        raise table.error(
            f"no column of numbers is left for the {'inputs' if wanted else 'outputs'}: the columns"
            f" are {listing(table.header.names)} (commas, semicolons or tabs separate them)"
        )
    return given, wanted


def _has_bits(table: Columns, column: Column) -> bool:
    """False for notes. Mistyped numbers count, and so do two words, such as L and H, in every row.

    Reading those is an error, where leaving them out would give the wrong function.
    """
    cells = Counter(column.labels.tolist())
    empty, delimiter = cells.pop("", 0), table.header.delimiter
    numbers = sum(count for cell, count in cells.items() if _is_bits(cell, delimiter))
    words = [cell for cell in cells if cell not in UNCHECKED]
    is_two_words = not empty and len(words) == 2 < cells.total()
    return column.name[:1] != "#" and (2 * numbers >= max(cells.total(), 1) or is_two_words)


def _is_bits(cell: str, delimiter: str) -> bool:
    return cell in UNCHECKED or is_number(cell, delimiter) or bool(read_partly_known(cell, ""))


def _bus(table: Columns, column: Column) -> _Bus:
    """The bus is as wide as its largest cell needs."""
    texts, which = distinct(column.cells)
    problems, cells = Problems(table.source), []
    for text, row in zip(texts, np.unique(which, return_index=True)[1], strict=True):
        with problems.at(int(table.lines[row])):
            cells.append(_cell(text, table.header.delimiter, f"column {column.name!r:.60}"))
    problems.check()
    if (ten := _bits_without_zeros(texts)) is not None:
        message = (
            f"column {column.name!r:.60} has {texts[ten]:.40}, which could be binary or decimal;"
            " give each bit a column, or start binary values with 0b and write ten as 0xa"
        )
        raise table.error(message, int(np.argmax(which == ten)))
    width = max(1, *((ones | max(unknown, 0)).bit_length() for ones, unknown in cells))
    limits.check("result_bytes", width * len(which), f"bits in column {column.name!r}")
    ones, unknown = (
        np.array([to_bits(cell[side], width) for cell in cells], np.uint8) for side in (0, 1)
    )
    return _Bus(column.name, (ones + _X * unknown)[which])


def _bits_without_zeros(texts: Sequence[str]) -> int | None:
    """The place of a cell such as `10`, if all have only the digits 0 and 1.

    A spreadsheet saves 00, 01, 10 and 11 as 0, 1, 10 and 11, and those are not ten and eleven.
    """
    digits = [text.strip().removeprefix("'") for text in texts]
    if not all(re.fullmatch("[01]+", text) or text in UNCHECKED for text in digits):
        return None
    return next((at for at, text in enumerate(digits) if len(text) > 1), None)


def _cell(text: str, delimiter: str, what: str) -> tuple[int, int]:
    """The bits that are 1, and those that are `x`."""
    if bits := read_partly_known(text, what):
        return bits
    if not _is_bits(text, delimiter):
        found = f"is {text!r:.40}" if text.strip() else "is empty"
        raise CircuitError(f"{what} {found}; write 0, 1, a larger number, or x for a don't-care")
    if (value := read_cell(text, delimiter, what)) is None:
        return 0, -1
    if value < 0:
        raise CircuitError(f"{what} is {text[:40]}, but a truth table has no negative numbers")
    return value, 0


def _without_row_numbers(buses: list[_Bus]) -> list[_Bus]:
    """Drop a first column that numbers the minterms, from 0 or 1, as the next ones spell them."""
    if not buses or buses[0].bits.shape[1] > MOST_INPUT_BITS + 1 or _X in buses[0].bits:
        return buses
    counted = buses[0].bits @ (1 << np.arange(buses[0].bits.shape[1]))
    for numbers in counted, counted - 1:
        if 1 < (width := int(numbers.max()).bit_length()) < len(buses) - 1:
            spelled = np.hstack([bus.bits for bus in buses[width:0:-1]])
            is_binary = spelled.shape[1] == width and _X not in spelled
            if is_binary and np.array_equal(numbers, spelled @ (1 << np.arange(width))):
                return buses[1:]
    return buses


def _count_inputs(buses: list[_Bus]) -> int:
    """The inputs end where the rows list most vectors, each once, or else at the last column."""
    lists_minterms = bool(buses) and buses[-1].bits.all()
    for count in () if lists_minterms else range(1, len(buses) - 1):
        cubes = np.hstack([bus.bits for bus in buses[:count]])
        if cubes.shape[1] > MOST_INPUT_BITS:
            break
        vectors, following = int((1 << (cubes == _X).sum(axis=1)).sum()), buses[count].bits
        is_enough = 2 < vectors <= 1 << cubes.shape[1] < 2 * vectors and (following != _X).any()
        if is_enough and _listed(cubes).sum() == vectors:
            return count
    return max(len(buses) - 1, 0)


def _listed(cubes: Array) -> Array:
    """For each vector, whether some row lists it."""
    return _first_rows(cubes, np.ones((len(cubes), 1), bool))[:, 0] < len(cubes)


def _first_rows(cubes: Array, marks: Array) -> Array:
    """For each vector and each column of `marks`, the first row that lists it and has the mark.

    If there is none, it is the number of rows. Column `k` of `cubes` is bit `k` of a vector.
    """
    count, width = cubes.shape
    rows = np.where(marks, np.arange(count, dtype=np.int32)[:, None], count)
    first = np.full((1 << width, marks.shape[1]), count, np.int32)
    is_single = (cubes != _X).all(axis=1)
    np.minimum.at(first, cubes[is_single] @ (1 << np.arange(width)), rows[is_single])
    by_bits = first.reshape((2,) * width + (-1,))
    for cube, row in zip(cubes[~is_single, ::-1].tolist(), rows[~is_single], strict=True):
        listed = by_bits[tuple(slice(None) if bit == _X else bit for bit in cube)]
        np.minimum(listed, row, out=listed)
    return first


def _refuse_contradictions(
    table: Columns, given: list[_Bus], outputs: list[str], zeros: Array, ones: Array
) -> None:
    later = np.maximum(zeros, ones)
    vector, bit = map(int, np.unravel_index(later.argmin(), later.shape))
    if later[vector, bit] == len(table.lines):
        return
    rows = zeros[vector, bit], ones[vector, bit]
    values = []
    for bus in given:
        vector, value = divmod(vector, 1 << bus.bits.shape[1])
        values.append(f"{bus.name}={value}")
    is_one = int(rows[1] > rows[0])
    message = (
        f"this row makes {outputs[bit]!r} {is_one} for {listing(values, MOST_INPUT_BITS)}, but line"
        f" {table.lines[min(rows)]} makes it {1 - is_one}"
    )
    raise table.error(message, max(rows))


def _add_logic(nets: Nets, inputs: list[int], is_one: Array, is_open: Array) -> list[int]:
    """Add the neurons for tables of `[vectors, output bits]`, and return each output's net."""
    tables = (from_bits(column.tolist()) for column in np.hstack([is_one, is_open]).T)
    covers = [cover_of.__wrapped__(table, len(inputs)) for table in tables]
    sums, count = add_covers(covers, inputs, nets.neuron), is_one.shape[1]
    return [opened(nets, *pair) for pair in zip(sums[:count], sums[count:], strict=True)]
