"""Reading a whole table of measurements, when no circuit says what its columns hold.

A column is numbers if all its cells are, apart from the missing ones, and otherwise labels. One
that is nearly numbers, such as `5.1`, `4.9`, `4..7`, is neither, since taking it for labels would
hide the mistake. It has a `problem`, which matters only to a caller that uses the column.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from circuitnet.formats.csv.cells import UNCHECKED, as_label, is_missing
from circuitnet.formats.csv.decimals import Decimals, Marks, combined, distinct, read_decimals
from circuitnet.formats.csv.header import Header, locate
from circuitnet.formats.csv.reader import open_table
from circuitnet.model.errors import CircuitError, Problem, Source, listing, suggest
from circuitnet.model.immutable import cached_property
from circuitnet.model.values import Array
from circuitnet.system.files import PathLike

_FEW_LABELS = 12  # With more distinct cells than this, what looks like numbers is taken for them.
_WITH_UNIT = re.compile(
    r"[-+(<>~]?[$€£¥]? ?-?[0-9][0-9.,\s]*(\s[^\d\s]{1,6}|[%°$€£)]\w?|[a-zµ]{1,3})?"
)


@dataclass(frozen=True, eq=False)
class Column:
    """A column of a table. `numbers` is None if it holds labels, and has NaN where it is `missing`.

    `true`, `yes`, `false` and `no` are the numbers 1 and 0. Among numbers, `x` is missing too.
    """

    name: str
    cells: Array  # as bytes
    numbers: Array | None
    missing: Array
    problem: Problem | None = None

    @cached_property
    def labels(self) -> Array:
        """Every cell as text, whatever the column holds."""
        texts, which = distinct(self.cells)
        return np.array([as_label(text) for text in texts], object)[which]


@dataclass(frozen=True, eq=False)
class Columns:
    """A table's columns, and the line of the file that each row is on."""

    columns: tuple[Column, ...]
    lines: Array
    header: Header
    source: Source

    def error(self, message: str, row: int | None = None) -> CircuitError:
        """An error at a row, or else at the header."""
        line = self.header.line if row is None else int(self.lines[row])
        return CircuitError(Problem(message, self.source, line))

    def named(self, asked: Sequence[str]) -> list[Column]:
        """Find the named columns. Text that is not a column's name is split at its commas."""
        known = self.header.names
        lists = ([text] if text in known else text.split(",") for text in asked)
        names = list(dict.fromkeys(name for names in lists for name in names))
        found = []
        for name, column in zip(names, locate(names, known), strict=True):
            if column is None:
                hint = suggest(name, known) or f"; the columns are {listing(known)}"
                raise self.error(f"there is no column {name!r}{hint}")
            found.append(self.columns[column])
        return found

    def check(self, column: Column, *, complete: bool = True) -> None:
        """Raise a column's `problem` or, if it must be `complete`, name its missing cells."""
        if column.problem:
            raise CircuitError(column.problem)
        if complete and len(rows := np.flatnonzero(column.missing)):
            more = f", as in {len(rows) - 1:,} more of its rows" * (len(rows) > 1)
            cell = column.labels[rows[0]]
            shown = repr(cell) if cell else "empty"
            message = f"column {column.name!r:.60} is {shown}{more}, but needs a value"
            raise self.error(message, rows[0])


def read_columns(path: PathLike, expected: Collection[str] = ()) -> Columns:
    """Read a table from a file, or `-`. `expected` are likely names, as for `open_table`."""
    with open_table(path, expected) as table:
        blocks = list(table.blocks(as_text=range(len(table.names))))
    if not blocks:
        raise table.error("the table has no rows below its header", table.header.line)
    lines = np.concatenate([block.lines for block in blocks])
    cells = [np.concatenate(parts) for parts in zip(*(b.values for b in blocks), strict=True)]
    marks = [Marks() for _ in cells]
    read = list(map(read_decimals, cells, marks))
    shown = combined(own for own, each in zip(marks, read, strict=True) if _is_numeric(each))
    columns = []
    for name, texts, decimals, own in zip(table.names, cells, read, marks, strict=True):
        missing, is_numbers, fault = _classify(texts, decimals.numbers)
        if is_numbers:
            fault = decimals.settle(own, shown, table.header.delimiter) or _binary(texts, decimals)
        problem = None
        if fault:
            row, reason = fault
            message = f"column {name!r:.60} is {texts[row].decode()[:40]!r}, {reason}"
            problem = Problem(message, table.source, int(lines[row]))
        numbers = decimals.numbers if is_numbers else None
        columns.append(Column(name, texts, numbers, missing, problem))
    return Columns(tuple(columns), lines, table.header, table.source)


def _is_numeric(decimals: Decimals) -> bool:
    return 2 * int(np.isnan(decimals.numbers).sum()) <= len(decimals.numbers)


def _classify(cells: Array, numbers: Array) -> tuple[Array, bool, tuple[int, str] | None]:
    """Which cells are missing, whether the rest are numbers, and any row that is at fault."""
    missing = np.isnan(numbers)
    rows = np.flatnonzero(missing)
    texts, which = distinct(cells[rows])
    is_gap = np.array([is_missing(text) for text in texts], bool)
    counted = len(cells) - len(rows)
    if counted and all(gap or text in UNCHECKED for gap, text in zip(is_gap, texts, strict=True)):
        return missing, True, None
    missing[rows] = is_gap[which]
    words, uses = rows[~is_gap[which]], np.bincount(which, minlength=len(texts))
    for number, text in enumerate(texts):
        if "\ufffd" in text:
            row = int(rows[np.argmax(which == number)])
            return missing, False, (row, "which is not UTF-8; save as 'CSV UTF-8'")
    values = np.unique(numbers[~np.isnan(numbers)])
    is_varied = len(values) + len(texts) > _FEW_LABELS
    # `2`, `4` and `more` are labels, but a word that comes only once among numbers is a slip.
    if counted > len(words) and (is_varied or (values % 1).any() or uses[~is_gap].min() == 1):
        return missing, False, (int(words[0]), "but most of its cells are numbers")
    with_units = sum(uses[k] for k, text in enumerate(texts) if _WITH_UNIT.fullmatch(text))
    if is_varied and 2 * (with_units + counted) > len(words) + counted:
        return missing, False, (int(words[0]), "which is not a plain number; leave out any unit")
    return missing, False, None


def _binary(cells: Array, decimals: Decimals) -> tuple[int, str] | None:
    """The first cell such as `011`, if the column has no digit to show that it is decimal."""
    if cells.dtype == object or np.nanmax(decimals.numbers % 10) > 1:
        return None
    cells = cells[rows := np.flatnonzero(~np.isnan(decimals.numbers))]
    padded = np.strings.startswith(cells, b"0") & (np.strings.str_len(cells) > 1)
    if padded.any() and not np.strings.strip(cells, b"01").any():
        reason = "which could be binary or decimal; start it with 0b, or without zeros"
        return int(rows[padded.argmax()]), reason
    return None
