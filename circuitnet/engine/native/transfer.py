"""The steps that move users' arrays into slots, and slots into arrays.

Packed words already have the layout of a slot, so `row_step` only copies them. Arrays of integers
must be transposed, and `field_steps` sets up the code of `transpose.py` for that. Each takes
`inward`, which is true for the direction into the slots.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import numpy as np

from circuitnet.engine.interface import Field
from circuitnet.engine.native.llvm import Processor
from circuitnet.engine.native.runtime import (
    BLOCK_VECTORS,
    COLUMNS,
    SLOT,
    SLOT_VECTORS,
    Step,
    StepFunction,
    address,
    shared,
)
from circuitnet.engine.native.transpose import (
    IntegerArguments,
    join_integers,
    most_bits_served,
    slice_integers,
)
from circuitnet.model.values import Array, bounds


class _RowArguments(NamedTuple):
    words: int  # the address of an array with a row for each bit
    stride: int  # bytes from one row to the next
    offsets: int  # the address of a list of the rows' slots, each as bytes into a column
    rows: int
    row_length: int  # in words


class _AnyOnesArguments(NamedTuple):
    offsets: int  # the address of a list of slots, each as bytes into a column
    length: int


def row_step(processor: Processor, words: Array, offsets: Array, *, inward: bool) -> Step:
    """The step that copies between each row of `words` and the slot at its offset."""
    function = shared(processor, _copy_rows, inward)
    arguments = _RowArguments(
        address(words), words.strides[0], address(offsets), len(offsets), words.shape[1]
    )
    return Step(function, arguments)


def any_ones_step(processor: Processor, offsets: Array) -> Step:
    """The step that reports a failure if any bit is 1 in the slots at `offsets`."""
    return Step(shared(processor, _any_ones), _AnyOnesArguments(address(offsets), len(offsets)))


def _any_ones() -> StepFunction:
    f = StepFunction("any_ones", _AnyOnesArguments._fields)
    offsets = f.array("offsets")
    with f.columns() as (_, slots), f.loop(0, f.number("length")) as row:
        value = f.load(SLOT, f.at(slots, f.load("i64", offsets, row)))
        seen = f.intrinsic("i64", "vector.reduce.or.v8i64", f"{SLOT} {value}")
        with f.when(f.op("icmp ne", seen, 0)):
            f.do("ret i64 1")
    f.do("ret i64 0")
    return f


def _copy_rows(inward: bool) -> StepFunction:
    """Copy a block of packed words between each row of an array and that row's slot."""
    f = StepFunction("copy_rows", _RowArguments._fields)
    stride, offsets, rows = f.number("stride"), f.array("offsets"), f.number("rows")
    start = f.at(f.array("words"), f.op("udiv", "%first", 8))

    @contextmanager
    def each_row() -> Iterator[tuple[str, str]]:
        with f.loop(0, rows) as row:
            yield f.at(start, f.op("mul", row, stride)), f.at("%slots", f.load("i64", offsets, row))

    def move(kind: str, words: str, slot: str) -> None:
        f.store(kind, f.load(kind, words if inward else slot), slot if inward else words)

    with f.when(f.op("icmp eq", "%count", BLOCK_VECTORS)):
        with each_row() as (words, slot):
            for column in range(COLUMNS):
                move(SLOT, f.at(words, column, SLOT), f.column(column, slot))
        f.do("ret i64 0")
    left = f.least(8 * COLUMNS, f.op("sub", f.number("row_length"), f.op("udiv", "%first", 64)))
    with each_row() as (words, slot), f.loop(0, left) as word:
        line = f.column(f.op("udiv", word, 8), slot)
        move("i64", f.at(words, word, "i64"), f.at(line, f.op("urem", word, 8), "i64"))
    f.do("ret i64 0")
    return f


def field_steps(
    processor: Processor, fields: list[Field], offsets: Array, *, inward: bool
) -> list[Step]:
    """A step for each field, whose bits have the slots at `offsets` in turn.

    The last axis of a field is its vectors. If it has another, that is cycles.
    """
    steps, place = [], address(offsets)
    write = slice_integers if inward else join_integers
    for values, width, checked in fields:
        function = shared(processor, write, values.dtype, most_bits_served(values.dtype, width))
        fits = (0, -1) if checked else _accepted(values.dtype, width)
        advance = values.strides[0] if values.ndim == 2 else 0
        arguments = IntegerArguments(address(values), values.strides[-1], place, width, *fits)
        steps.append(Step(function, arguments, advance))
        place += width * offsets.itemsize
    return steps


def repeated(field: Field) -> Field:
    """A field of one value as 512 copies with a stride of 0, so that every column reads them."""
    column = np.full(SLOT_VECTORS, field.values.flat[0], field.values.dtype)
    return field._replace(values=np.ndarray(column.shape, column.dtype, column, strides=(0,)))


@cache
def _accepted(dtype: np.dtype[np.integer], width: int) -> tuple[int, int]:
    """The smallest value that fits, and its distance from the largest, wrapped to an int64."""
    least, most = bounds(width)
    least, most = max(least, np.iinfo(dtype).min), min(most, np.iinfo(dtype).max)
    return least, (most - least + 2**63) % 2**64 - 2**63
