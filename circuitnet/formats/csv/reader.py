"""Reading a table's rows a block at a time, so that memory does not grow with the file.

Each block is first tried with the NumPy fast path in `grid`. If its lines are irregular or hold a
mistake, it is read again with Python's `csv` module, which is slower but handles comments and
quoting, and can name the line of each bad cell.
"""

from __future__ import annotations

import csv
import io
import os
import sys
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from typing import IO

import numpy as np

from circuitnet.formats.csv.cells import (
    UNCHECKED,
    column_of,
    is_number,
    read_cell,
    read_partly_known,
)
from circuitnet.formats.csv.decimals import cell_array
from circuitnet.formats.csv.grid import Grid, grid_of
from circuitnet.formats.csv.header import find_header, split
from circuitnet.model.errors import CircuitError, Problem, Problems, Source, printable
from circuitnet.model.limits import limits
from circuitnet.model.values import Array
from circuitnet.system.allocator import reuse_large_blocks
from circuitnet.system.files import PathLike, reading, spare

HEAD_LINES = 100  # the header must be among this many lines, not counting blank ones
BLOCK_CHARACTERS = 2**19  # more would save calls, but the work would leave the cache


@dataclass(frozen=True)
class Block:
    """Some rows, by column. Where `unchecked` is true, the cell is `x` or `-` and its value 0."""

    lines: Array
    values: list[Array]  # int64 if that holds the block's values, else uint64, else Python's
    unchecked: list[Array]
    # For an index of `values`, the rows whose cell is like `0b1x0`, each with the bits that are x.
    x_digits: dict[int, dict[int, int]] = field(default_factory=dict)


@contextmanager
def open_table(
    path: PathLike, expected: Collection[str] = (), *, streamed: bool = False
) -> Iterator[TableReader]:
    """Open a table in a file, or on standard input if the path is `-`.

    `expected` are likely column names, which help to find the header even if they are numbers. Pass
    `streamed` if the rows will not be kept, which lifts the limit on the file's size.
    """
    piped = path == "-"
    if piped and sys.stdin is None:
        raise CircuitError("cannot read standard input: it is closed")
    # `closing` keeps the caller's exceptions from `reading`, which would blame them on this file.
    with closing(ExitStack()) as stack:
        if piped:
            file: IO[bytes] = sys.stdin.buffer
            with suppress(io.UnsupportedOperation):
                spare(os.fstat(file.fileno()))
        else:
            file = stack.enter_context(reading(path, binary=True, streamed=streamed))
        text = io.TextIOWrapper(file, "utf-8-sig", "replace", newline="")
        stack.callback(text.detach)
        yield TableReader(text, "<stdin>" if piped else os.fspath(path), expected)


class TableReader:
    """An open table. `names` are its column names, and `blocks` reads its rows, once only."""

    def __init__(self, file: IO[str], name: str, expected: Collection[str] = ()) -> None:
        self.source = Source(printable(name))
        self._file = file
        # The csv module's limit on a cell is too short for a wide bus. It has no setting for one
        # reader, so the limit is raised for the process, and never lowered.
        csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.bus_bits))
        head = self._head()
        self.header = find_header(head, self.source, expected)
        self.names = self.header.names
        self._pending = "".join(head[self.header.end :])
        self._done = self.header.end  # how many lines have been read
        self._known = {*self.header.places, *([0] if self.header.numbered else [])}
        self._no_numbers: dict[int, str] = {}  # the message for each place that may hold none

    def error(self, message: str, line: int = 0) -> CircuitError:
        """An error at a line of this table."""
        return CircuitError(Problem(message, self.source, line))

    def position(self) -> tuple[int, int | None]:
        """Return the bytes read so far and the file's size, or `(0, None)` for a pipe."""
        with suppress(OSError):
            handle = self._file.fileno()
            return os.lseek(handle, 0, os.SEEK_CUR), os.fstat(handle).st_size or None
        return 0, None

    def forbid_numbers(self, column: int, message: str) -> None:
        """Make a number in this column an error, wherever `blocks` comes to it."""
        self._no_numbers[self.header.places[column]] = message

    def blocks(
        self,
        columns: Sequence[int] | None = None,
        as_text: Container[int] = (),
        with_x_digits: Container[int] = (),
    ) -> Iterator[Block]:
        """The rows, in these columns or all. Other columns may hold any text.

        So may the columns `as_text`, whose values are their cells, as bytes. In the columns
        `with_x_digits`, a binary or hexadecimal number may have `x` for some digits.
        """
        columns = range(len(self.names)) if columns is None else columns
        # Each column costs some calls a block, so a table of many columns needs longer blocks.
        size = BLOCK_CHARACTERS * min(1 + len(columns) // 100, 8)
        reuse_large_blocks()  # Without this, a million rows of 20 bits take 0.7 s, not 0.4 s.
        while text := self._pending + self._read(self._file.read, size) + self._line():
            self._pending = ""
            block = self._read_as_grid(text, columns, as_text)
            block = block or self._cell_by_cell(text, columns, as_text, with_x_digits)
            if block.lines.size:
                yield block

    def _read(self, read: Callable[[int], str], size: int) -> str:
        try:
            return read(size)
        except OSError as error:
            raise CircuitError(f"cannot read {self.source.name}: {error.strerror}") from None

    def _line(self) -> str:
        line = self._read(self._file.readline, limits.table_line + 1)
        limits.check("table_line", len(line), f"characters in a line of {self.source.name}")
        return line

    def _head(self) -> list[str]:
        lines, filled = [], 0
        for line in islice(iter(self._line, ""), 100 * HEAD_LINES):
            lines.append(line)
            filled += bool(line.strip(",; \t\r\n"))
            if filled == HEAD_LINES:
                break
        return lines

    def _read_as_grid(
        self, text: str, columns: Sequence[int], as_text: Container[int]
    ) -> Block | None:
        """The block, unless its lines are irregular or something in them is wrong."""
        grid = None if "#" in text else grid_of(text, self.header.delimiter)  # maybe a comment
        if grid is None or len(grid.starts) <= self.header.places[-1]:
            return None
        if not all(place in self._known or grid.is_empty(place) for place in range(len(grid.ends))):
            return None
        if any(map(grid.has_number, self._no_numbers)):
            return None
        if all(column in as_text for column in columns) and self._has_other_rows(grid):
            return None
        places, nothing = self.header.places, np.zeros(len(grid.lines), bool)
        try:
            read = [
                (grid.cells(places[c]), nothing) if c in as_text else grid.column(places[c])
                for c in columns
            ]
        except CircuitError:
            return None
        lines = grid.lines + self._done + 1
        self._done += grid.line_count
        return Block(lines, [values for values, _ in read], [marks for _, marks in read])

    def _has_other_rows(self, grid: Grid) -> bool:
        """Whether a row may be empty, a fence or the header. Among integers, those fail to read."""
        first = grid.cells(self.header.places[0])
        is_filled = (grid.ends > grid.starts).any(axis=0)
        is_heading = first == self.names[0].strip().encode()
        return bool(is_heading.any() or not is_filled.all()) or b"```" in grid.text

    def _cell_by_cell(
        self,
        text: str,
        columns: Sequence[int],
        as_text: Container[int],
        with_x_digits: Container[int],
    ) -> Block:
        @cache
        def read(cell: str, what: str, may_have_x: bool) -> tuple[int | None, int]:
            """The cell's value, and the bits of it that are x."""
            partly = read_partly_known(cell, what) if may_have_x else None
            return partly or (read_cell(cell, self.header.delimiter, what), 0)

        problems, holds_number, places = Problems(self.source), cache(is_number), self.header.places
        wanted = [
            (places[c], f"column {self.names[c]!r:.60}", c in with_x_digits)
            for c in columns
            if c not in as_text
        ]
        lines, cells, rows = [], [], []
        for line, row in self._rows(text):
            lines.append(line)
            rows.append(row + [""] * (places[-1] + 1 - len(row)))
            for place, cell in enumerate(row):
                if place not in self._known and cell.strip():
                    problems.add(f"cell {place + 1} is {cell[:40]!r}, but has no column name", line)
            for place, message in self._no_numbers.items():
                if place < len(row) and holds_number(row[place], self.header.delimiter):
                    raise self.error(message, line)
            for place, what, may_have_x in wanted:
                try:
                    cells.append(read("".join(row[place : place + 1]), what, may_have_x))
                except CircuitError as error:
                    problems.add(str(error), line)
        problems.check()
        by_column = (cells[index :: len(wanted)] for index in range(len(wanted)))
        block = Block(np.array(lines, np.int64), [], [])
        for index, c in enumerate(columns):
            if c in as_text:
                block.values.append(cell_array([row[places[c]].strip().encode() for row in rows]))
                block.unchecked.append(np.zeros(len(rows), bool))
            else:
                column = next(by_column)
                block.values.append(column_of([value or 0 for value, _ in column]))
                block.unchecked.append(np.array([value is None for value, _ in column], bool))
                block.x_digits[index] = {at: bits for at, (_, bits) in enumerate(column) if bits}
        return block

    def _rows(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line. A quoted cell may run on beyond the text."""
        lines, start = io.StringIO(text, newline="").readlines(), self._done
        reader = split(chain(lines, iter(self._line, "")), self.header.delimiter)
        while reader.line_num < len(lines):
            line = self._done + 1
            try:
                row = next(reader)
            except csv.Error:
                raise self.error("a cell is too long; is a quote left open?", line) from None
            self._done = start + reader.line_num
            if self._done > line and self._left_open(row):
                raise self.error("a quote is left open, and hides the rows after it", line)
            if self._holds_values(row):
                yield line, row

    def _left_open(self, row: list[str]) -> bool:
        """Whether a cell of several lines has swallowed what look like rows."""
        delimiter = self.header.delimiter
        inner = (line.split(delimiter) for cell in row for line in cell.splitlines()[1:])
        return any(
            len(cells) > self.header.places[-1] > 0
            and (not self.header.numeric or any(is_number(c, delimiter) for c in cells))
            for cells in inner
        )

    def _holds_values(self, row: list[str]) -> bool:
        """False for an empty row, a comment, and the header again, as where files were joined."""
        cells = tuple(filter(None, map(str.strip, row)))
        if cells == self.names:
            return all(is_number(c, self.header.delimiter) or c in UNCHECKED for c in cells)
        return bool(cells) and not row[0].startswith(("# ", "```"))
