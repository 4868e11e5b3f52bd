"""Reading cells as the codes of a port that has `values`: decimals, labels or signed numbers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from circuitnet.formats.csv.cells import UNCHECKED, as_label, is_missing, read_integer
from circuitnet.formats.csv.decimals import Marks, cell_array, combined, distinct, read_decimals
from circuitnet.model.encodings import BadValue, Encoding, Listed, Steps, label_for
from circuitnet.model.errors import CircuitError, Problems
from circuitnet.model.values import Array, unsigned_type

if TYPE_CHECKING:  # A value on the command line needs no reader of tables.
    from circuitnet.formats.csv.reader import TableReader


def is_read_as_text(encoding: Encoding | None) -> bool:
    """Whether a port's cells may be other than integers, and lose nothing as floats."""
    if isinstance(encoding, Listed):
        return encoding.has_labels or max(map(abs, encoding.items)) < 2**53
    return isinstance(encoding, Steps)


def label_of(text: str, listed: Listed) -> str:
    """The label that a text means, if any. Case is ignored unless it decides."""
    for spelling in map(label_for, (text.removeprefix("'"), text, as_label(text))):
        if spelling in listed.codes:
            return spelling
    folded = as_label(text).casefold()
    alike = [label for label in listed.texts if as_label(label).casefold() == folded]
    return alike[0] if len(alike) == 1 and text not in UNCHECKED else text


def read_one(text: str, encoding: Encoding | None, what: str) -> int | float | str | None:
    """A value outside any table, spelled as a cell between commas may be. None is `x` or `-`.

    Text that is no value of the port is returned, for the encoding to refuse in its own words.
    """
    text = text.strip()
    if not is_read_as_text(encoding):
        return read_integer(text, ",", what)
    if isinstance(encoding, Listed) and encoding.has_labels:
        if (label := label_of(text, encoding)) in encoding.codes:
            return label
    else:
        read = read_decimals(cell_array([text.encode(errors="replace") or b" "]), marks := Marks())
        if fault := read.settle(marks, marks, ","):
            raise CircuitError(f"{what} is {text}, {fault[1]}")
        if not np.isnan(number := float(read.numbers[0])):
            return int(number) if number.is_integer() and abs(number) < 2**53 else number
    return None if text in UNCHECKED else text


class PortValues:
    """Converts the blocks of one table, and remembers what they showed of its decimal mark."""

    def __init__(self, table: TableReader, ports: Mapping[int, tuple[str, Encoding, int]]) -> None:
        """`ports` has a name, an encoding and a width for some of the columns of each block."""
        self._table, self._ports = table, ports
        self._marks = {index: Marks() for index in ports}

    def convert(self, values: list[Array], unchecked: list[Array], lines: Array) -> None:
        """Replace those columns' cells by codes, and mark their `x` and `-` in `unchecked`."""
        problems = Problems(self._table.source)
        decimals = {
            index: read_decimals(values[index], self._marks[index])
            for index, (_, encoding, _) in self._ports.items()
            if is_read_as_text(encoding) and not getattr(encoding, "has_labels", False)
        }
        shown = combined(self._marks.values())
        for index, (name, encoding, width) in self._ports.items():
            cells = given = values[index]
            what, odd = f"column {name!r:.60}", np.zeros(0, np.intp)
            if index in decimals:
                read = decimals[index]
                if fault := read.settle(self._marks[index], shown, self._table.header.delimiter):
                    row, reason = fault
                    problems.add(f"{what} is {cells[row].decode()}, {reason}", int(lines[row]))
                    continue
                given, odd = read.numbers, np.flatnonzero(np.isnan(read.numbers))
            elif isinstance(encoding, Listed) and encoding.has_labels:
                texts, which = distinct(cells)
                labels = [label_of(text, encoding) for text in texts]
                given = np.array(labels, object)[which]
                odd = np.flatnonzero(np.array([t not in encoding.codes for t in labels])[which])
            skipped = unchecked[index] = unchecked[index].copy()
            skipped[odd] = True
            texts, which = distinct(cells[odd])
            for row in odd[np.array([text not in UNCHECKED for text in texts], bool)[which]]:
                with problems.at(int(lines[row])):
                    _refuse(cells[row].decode().strip(), encoding, width, what)
            values[index] = np.zeros(len(lines), unsigned_type(width))
            try:
                values[index][~skipped] = encoding.encode(given[~skipped], width)
            except BadValue as error:
                with problems.at(int(lines[~skipped][error.index])):
                    encoding.encode(given[~skipped][error.index], width, what)
        problems.check()


def _refuse(text: str, encoding: Encoding, width: int, what: str) -> None:
    if is_missing(text):
        raise BadValue(f"{what} is {repr(text) if text else 'empty'}, but needs a value")
    encoding.encode(text, width, what)
