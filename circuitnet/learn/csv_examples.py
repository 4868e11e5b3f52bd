"""A CSV table to learn from: which columns are its inputs and outputs, and what kind it is.

Columns that the caller names come first. If no output is named, it is the last column left, or one
headed `label` or `target` among measurements. If no input is named, all the rest are inputs. Notes
and identifiers are neither, since a circuit that read them would only learn which row is which. A
truth table becomes `Examples`, to be fitted exactly, and measurements go to `evaluation`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np

from circuitnet.formats.csv.cells import UNCHECKED, column_of, is_number, read_cell
from circuitnet.formats.csv.columns import Column, Columns, read_columns
from circuitnet.formats.csv.decimals import distinct
from circuitnet.learn.examples import Examples, examples_of
from circuitnet.model.errors import CircuitError, Problems, listing
from circuitnet.model.values import Array
from circuitnet.system.files import PathLike

ROWS_PER_CLASS = 5  # With fewer on average, a column's values are not taken for classes.
_SAMPLE_ROWS = 50  # With fewer, a table that has no decimals is a truth table.
_MOST_BUSES = 16  # More columns of whole numbers than this are counts or pixels.
_DECIMAL = re.compile(r"-?[0-9]*[.,][0-9]*[1-9][0-9]*")
_NOTES = re.compile(r"(?i:notes?|comments?|remarks?)")
_LABELS = re.compile(r"(?i:labels?|target)")
_ID = re.compile(r"(?i:(.*[\W_])?id([\W_].*)?)|.*[a-z]I[Dd]")
# Names that mean an identifier only if nearly every row has a number of its own.
_SERIAL = re.compile(
    r"(?i)#|unnamed: 0|(.*[\W_])?(no|nr|num|number|index|key|code|serial)\.?"
    r"|row|record|case|sample|subject|patient"
)


@dataclass(frozen=True)
class Table:
    """A table whose columns have their roles. `left_out` says why each of the others has none."""

    read: Columns
    name: str  # for the circuit
    inputs: list[Column]
    outputs: list[Column]
    left_out: dict[str, str]
    is_measured: bool

    def error(self, message: str, row: int | None = None) -> CircuitError:
        """An error at a row, or else at the header."""
        return self.read.error(message, row)


def read_table(
    path: PathLike,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    *,
    is_measured: bool | None = None,
) -> Table:
    """Read a CSV file, or standard input if `path` is `-`.

    `inputs` and `outputs` name columns. `is_measured` says whether the rows are measurements or a
    truth table, and None decides that from the values.
    """
    read = read_columns(path, [*inputs, *outputs])
    given, wanted = read.named(inputs), read.named(outputs)
    if both := [column for column in given if column in wanted]:
        raise CircuitError(f"column {both[0].name!r} cannot be both input and output")
    rest = [column for column in read.columns if column not in given + wanted]
    left_out = {
        column: "empty" if column.missing.all() else "notes"
        for column in rest
        if _holds_notes(column, read.header.delimiter)
    }
    rest = [column for column in rest if column not in left_out]
    wanted = wanted or _default_output(rest, given, is_measured)
    rest = [] if given else [column for column in rest if column not in wanted]
    if not wanted or not given + rest:
        raise read.error(
            f"no column is left for the {'inputs' if wanted else 'output'}: the columns are"
            f" {listing(read.header.names)} (commas, semicolons or tabs separate them)",
        )
    features = given or [column for column in rest if not _identifies_rows(column)] or rest
    if is_measured is None:
        is_measured = _are_measurements(features, wanted)
    if not (given or is_measured):
        # A truth table's input may well count from 0, so here only a name marks an identifier.
        named = [c for c in rest if c not in features and _has_identifier_name(c)]
        features = [column for column in rest if column not in named]
        if named and _count_distinct_rows(features) < _count_distinct_rows(features + wanted):
            features = rest
    left_out |= {column: "identifiers" for column in rest if column not in features}
    names = [column.name for column in features + wanted]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise read.error(f"two columns are named {twice!r}; rename one")
    name = "learned" if path == "-" else re.sub(r"\W+", "_", Path(path).stem)
    reasons = {column.name: left_out[column] for column in read.columns if column in left_out}
    return Table(read, name, features, wanted, {} if given and outputs else reasons, is_measured)


def truth_table_of(table: Table) -> Examples:
    """The rows as examples. One whose outputs are all left open, with `x` or `-`, is dropped."""
    values, open_cells = zip(
        *(_exact_values(table, column) for column in table.inputs + table.outputs), strict=True
    )
    split = len(table.inputs)
    for column, marks in zip(table.inputs, open_cells, strict=False):
        if marks.any():
            message = f"input {column.name!r} needs a value; only an output can be left open"
            raise table.error(f"{message} with x or -", int(marks.argmax()))
    unchecked = np.column_stack(open_cells[split:])
    if not (kept := ~unchecked.all(axis=1)).any():
        raise table.error("there are no examples to learn from: every output is left open")
    return examples_of(
        {column.name: each[kept] for column, each in zip(table.inputs, values, strict=False)},
        {c.name: each[kept] for c, each in zip(table.outputs, values[split:], strict=True)},
        name=table.name,
        unchecked=unchecked[kept],
        source=table.read.source,
        lines=table.read.lines[kept].tolist(),
    )


def count_values(column: Column) -> int:
    """How many different values a column has, apart from missing ones."""
    values = column.cells if column.numbers is None else column.numbers
    return len(np.unique(values[~column.missing]))


def has_decimals(column: Column) -> bool:
    """Whether a column holds numbers that are not all whole."""
    return column.numbers is not None and bool((column.numbers[~column.missing] % 1).any())


def _exact_values(table: Table, column: Column) -> tuple[Array, Array]:
    """A column's values and its open cells. Whole numbers keep every digit, which floats do not."""
    texts, which = distinct(column.cells)
    is_open = np.array([text in UNCHECKED for text in texts])[which]
    delimiter = table.read.header.delimiter
    is_text = column.numbers is None and not any(is_number(text, delimiter) for text in texts)
    if is_text or has_decimals(column):
        table.read.check(column, complete=False)
        if (gaps := column.missing & ~is_open).any():
            raise table.error(f"column {column.name!r} has no value", int(gaps.argmax()))
        return column.labels if column.numbers is None else column.numbers, is_open
    problems, numbers = Problems(table.read.source), []
    for text, row in zip(texts, np.unique(which, return_index=True)[1].tolist(), strict=True):
        try:
            numbers.append(read_cell(text, delimiter, f"column {column.name!r:.60}") or 0)
        except CircuitError as error:
            if column.problem and any(_DECIMAL.fullmatch(each) for each in texts):
                raise CircuitError(column.problem) from None
            problems.add(str(error), int(table.read.lines[row]))
    problems.check()
    return column_of(numbers)[which], is_open


def _default_output(
    rest: list[Column], given: list[Column], is_measured: bool | None
) -> list[Column]:
    """The last column, unless it is one more measurement, as in `label,pixel1,pixel2,...`."""
    usable = [column for column in rest if not _ID.fullmatch(column.name)] or rest
    named = [column for column in usable if _LABELS.fullmatch(column.name)]
    if len(named) == 1 and usable[-1].numbers is not None and is_measured is not False:
        others = given or [column for column in usable if column not in named]
        if others and (is_measured or _are_measurements(others, named)):
            return named
    return usable[-1:]


def _holds_notes(column: Column, delimiter: str) -> bool:
    """Whether a column is text that does not sort the rows into classes, as on and off would."""
    if column.numbers is not None:
        return False
    texts, rows = distinct(column.cells)[0], len(column.cells)
    if _NOTES.fullmatch(column.name):
        return True
    words = [text for text in texts if text and text not in UNCHECKED]
    if column.problem or 2 * sum(is_number(text, delimiter) for text in words) > len(words):
        return False
    if not words:
        return texts == [""]
    empty = np.count_nonzero(column.labels == "")
    varied = len(words) == rows or (rows >= _SAMPLE_ROWS and 2 * len(words) > rows)
    # In a short table one gap marks notes. In a long one, a few are more likely lost labels.
    sparse = empty > (rows // 4 if rows >= _SAMPLE_ROWS else 0)
    return bool(sparse or (rows > 2 and (varied or len(texts) == 1)))


def _has_identifier_name(column: Column) -> bool:
    return bool(_ID.fullmatch(column.name) or _SERIAL.fullmatch(column.name))


def _identifies_rows(column: Column) -> bool:
    if has_decimals(column):
        return False
    rows, values = len(column.cells), count_values(column)
    if _ID.fullmatch(column.name):
        return values > 2
    if _SERIAL.fullmatch(column.name):
        return values >= 0.9 * rows
    return column.numbers is not None and rows > 10 and bool((np.diff(column.numbers) > 0).all())


def _count_distinct_rows(columns: Sequence[Column]) -> int:
    return len(set(zip(*(column.cells.tolist() for column in columns), strict=True)))


def _are_measurements(inputs: Sequence[Column], outputs: Sequence[Column]) -> bool:
    """Decimals are measurements, and so is a long, sparse sample of columns unlike buses."""
    if any(map(has_decimals, inputs)):
        return True
    rows = len(outputs[0].cells)
    if len(outputs) > 1 or rows < max(_SAMPLE_ROWS, ROWS_PER_CLASS * count_values(outputs[0])):
        return False
    counts = list(map(count_values, inputs))
    if 2 * _count_distinct_rows(inputs) >= prod(counts):
        return False
    wide = [column for column, count in zip(inputs, counts, strict=True) if count > 2]
    return len(wide) > _MOST_BUSES or 2 * sum(map(_fills_a_bus, wide)) < len(wide)


def _fills_a_bus(column: Column) -> bool:
    """Whether the numbers span most of the range of their bits, as test vectors do."""
    if column.numbers is None:
        return column.problem is not None  # They may be too wide for floats.
    least, most = (int(end(column.numbers)) for end in (np.nanmin, np.nanmax))
    width = max(most, ~least).bit_length() + (least < 0)
    return 4 * (most - least + 1) >= 3 << width
