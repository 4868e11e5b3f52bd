"""Reading one cell of a table as an integer.

A cell may be an integer, a word such as `true`, or a whole number as a spreadsheet saves it, such
as `1,024` or `3.0`. `x` and `-` mean that an output is not checked. A cell that could mean two
numbers is an error. This module is the definition, and the fast path in `grid` must agree with it.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np

from circuitnet.formats.csv.decimals import is_decimal
from circuitnet.model.errors import CircuitError
from circuitnet.model.numbers import read_value
from circuitnet.model.values import Array

UNCHECKED = ("x", "X", "-")
_MISSING = frozenset({"", "-", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"})
SURE_DIGITS = 640  # the lowest value that Python's limit on digits in `int(text)` can have
_WORDS = {"true": 1, "false": 0, "yes": 1, "no": 0} | dict.fromkeys(UNCHECKED)
_FLOAT = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,4})?")
_PARTLY_KNOWN = re.compile(r"0b[01_]*x[01x_]*|0x[0-9a-f_]*x[0-9a-fx_]*")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,. '\xa0\u202f’])[0-9]{3}(\1[0-9]{3})*")  # noqa: RUF001


def read_cell(cell: str, delimiter: str, what: str = "the cell") -> int | None:
    """The cell's integer, or None for `x` and `-`."""
    if cell.isascii() and cell.isdigit() and cell[0] != "0" and len(cell) <= SURE_DIGITS:
        return int(cell)
    if re.fullmatch(r"0[01]+", text := _bare(cell)):  # if 011 is binary, a 10 below it is not ten
        raise CircuitError(
            f"{what} is {text[:40]}, which could be binary or decimal;"
            " start binary values with 0b, and decimal ones without zeros"
        )
    return read_integer(cell, delimiter, what)


def read_integer(cell: str, delimiter: str, what: str) -> int | None:
    """As `read_cell`, for a value that is in no column, so that `01` is in no doubt."""
    if not (text := _bare(cell)):
        raise CircuitError(f"{what} is empty")
    if (word := text.lower()) in _WORDS:
        return _WORDS[word]
    if (grouped := _GROUPED.fullmatch(text)) and (digits := _ungroup(grouped, delimiter, what)):
        text = digits
    elif _FLOAT.fullmatch(word) and not word.lstrip("+-").isdigit():
        return _from_float(text, what)
    return read_value(text, what)


def read_partly_known(cell: str, what: str) -> tuple[int, int] | None:
    """The bits that are 1 and those that are unknown, if the cell is like `0b1x0x` or `0xx7`."""
    if not _PARTLY_KNOWN.fullmatch(text := _bare(cell).lower()):
        return None
    prefix, digits = text[:2], text[2:]
    least, most = (
        read_value(prefix + digits.replace("x", digit), what)
        for digit in ("0", "1" if prefix == "0b" else "f")
    )
    return least, least ^ most


def is_number(cell: str, delimiter: str) -> bool:
    """Whether the cell is meant as a number, even if not as one that a port can hold."""
    with suppress(CircuitError):
        return read_cell(cell, delimiter) is not None
    return is_decimal(cell) or bool(_FLOAT.fullmatch(cell.strip().lower()))


def as_label(cell: str) -> str:
    """A cell's text without a spreadsheet's leading `'`, or differences that cannot be seen."""
    return unicodedata.normalize("NFC", cell.removeprefix("'")).replace("\xa0", " ")


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or is what some program writes for a value that it lacks."""
    return cell.strip().lower() in _MISSING


def column_of(values: Sequence[int]) -> Array:
    """Make an array of int64 if the values fit, else of uint64, else of Python integers."""
    least, most = min(values, default=0), max(values, default=0)
    if least >= -(2**63) and most < 2**63:
        return np.array(values, np.int64)
    return np.array(values, np.uint64 if least >= 0 and most < 2**64 else object)


def _bare(cell: str) -> str:
    return cell.strip().removeprefix("'").replace("−", "-")


def _ungroup(grouped: re.Match[str], delimiter: str, what: str) -> str | None:
    """The digits of a number with separators for thousands; None if it has a decimal point."""
    text, mark = grouped[0], grouped[1]
    if mark in ",." and not grouped[2]:
        if delimiter != ",":  # only commas between cells show that the decimal mark is a point
            raise CircuitError(
                f"{what} is {text}, where {mark!r} could mark thousands or decimals;"
                " write the number without it"
            )
        if mark == ".":
            return None
    return text.replace(mark, "")


def _from_float(text: str, what: str) -> int:
    number = Decimal(text.replace(",", "."))
    if number != number.to_integral_value():
        raise CircuitError(f"{what} must be a whole number, not {text[:40]}")
    # A spreadsheet saves 123456789012 as 1.23457E+11.
    if number and (int(number.as_tuple().exponent) > 0 or abs(number) >= 2**53):
        raise CircuitError(
            f"{what} is {text[:40]}, which may have been rounded; write it as an integer"
        )
    return int(number)
