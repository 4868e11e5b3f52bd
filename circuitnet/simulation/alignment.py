"""Text in columns that line up on a terminal, in any script."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


def text_width(text: str) -> int:
    """The terminal cells that `text` fills: two for a Korean letter, none for an accent."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def pad(text: str, width: int, *, left: bool = False) -> str:
    """`text` at the right of `width` cells, or at the left."""
    spaces = " " * (width - text_width(text))
    return text + spaces if left else spaces + text


def widths_of(rows: Iterable[Sequence[str]]) -> list[int]:
    """The width of each column's widest cell."""
    return [max(map(text_width, column)) for column in zip(*rows, strict=True)]


@dataclass(frozen=True)
class Layout:
    """A table's lines: columns of these widths, with a bar after the first `divider` of them."""

    widths: Sequence[int]
    divider: int = 0

    def line(self, cells: Sequence[str]) -> str:
        return self._join(list(map(pad, cells, self.widths)), "  ", " | ")

    def heading(self, names: Sequence[str]) -> str:
        """The names, over a rule."""
        rule = self._join(["-" * width for width in self.widths], "--", "-+-")
        return f"{self.line(names)}\n{rule}"

    def _join(self, cells: list[str], gap: str, bar: str) -> str:
        sides = cells[: self.divider], cells[self.divider :]
        return bar.join(gap.join(side) for side in sides if side)
