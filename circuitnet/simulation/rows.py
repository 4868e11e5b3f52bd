"""Ports' values as lines of text, aligned or as CSV, a block of vectors at a time."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from circuitnet.model.errors import printable
from circuitnet.model.values import Array
from circuitnet.simulation.alignment import Layout, text_width
from circuitnet.simulation.radix import longest, spell_column

# What a spreadsheet would run as a formula, or rewrite as a number or a date. A short plain
# integer comes through unchanged. A name's own leading apostrophe is marked too, to read back.
_NOT_TEXT = re.compile(r"\s*[-=+@']|[\t\r\n]|(?![1-9]\d{0,10}\Z|0\Z)\.?\d[-+\d.,:/%eE ]*\Z")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|\A\s|\s\Z')


def csv_name(name: str) -> str:
    """A heading that a spreadsheet takes as text. Dropping one leading `'` gives `name` back."""
    text = f"'{name}" if _NOT_TEXT.match(name) else name
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


class RowWriter:
    """Spells columns, each a name and a width in bits, of which the first `divider` are inputs."""

    def __init__(
        self, columns: Sequence[tuple[str, int]], divider: int, radix: str = "dec", *, csv: bool
    ) -> None:
        self._bits = [bits for _, bits in columns]
        self._radix, self.is_csv = radix, csv
        fields = ["#" * longest(bits, radix) for bits in self._bits]
        if csv:
            self.heading = ",".join(csv_name(name) for name, _ in columns)
            line = ",".join(fields)
        else:
            names = [printable(name) for name, _ in columns]
            layout = Layout(list(map(max, map(text_width, names), map(len, fields))), divider)
            self.heading, line = layout.heading(names), layout.line(fields)
        self._blank = np.frombuffer(f"{line}\n".encode(), np.uint8)
        self._fields = [slice(*field.span()) for field in re.finditer("#+", line)]

    def rows(self, columns: Sequence[Array]) -> bytes:
        """A line for each vector."""
        text = np.tile(self._blank, (len(columns[0]), 1))
        for values, bits, field in zip(columns, self._bits, self._fields, strict=True):
            spell_column(values, bits, self._radix, text[:, field])
        return text.tobytes().translate(None, b" ") if self.is_csv else text.tobytes()
