"""The steps that move packed words into slots, and slots into packed words."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from circuitnet.engine.machine import Processor
from circuitnet.engine.steps import (
    BLOCK_VECTORS,
    COLUMNS,
    SLOT,
    Step,
    StepFunction,
    address,
    shared,
)
from circuitnet.model.values import Array


def row_step(processor: Processor, words: Array, offsets: Array, *, inward: bool) -> Step:
    """The step that copies between each row of `words` and the slot at its offset."""
    function = shared(processor, _copy_rows, inward)
    place = address(words), words.strides[0], address(offsets), len(offsets)
    return Step(function, *place, span=words.shape[1])


def any_ones() -> StepFunction:
    """A step that fails if any bit of its slots is 1."""
    f = StepFunction("any_ones")
    offsets = f.field("offsets")
    with f.columns() as (_, slots), f.loop(0, f.field("length")) as row:
        value = f.load(SLOT, f.at(slots, f.load("i64", offsets, row)))
        seen = f.intrinsic("i64", "vector.reduce.or.v8i64", f"{SLOT} {value}")
        with f.when(f.op("icmp ne", seen, 0)):
            f.do("ret i64 1")
    f.do("ret i64 0")
    return f


def _copy_rows(inward: bool) -> StepFunction:
    """Copy a block of packed words between each row of an array and that row's slot."""
    f = StepFunction("copy_rows")
    stride, offsets, rows = f.field("stride"), f.field("offsets"), f.field("length")
    start = f.at(f.field("data"), f.op("udiv", "%first", 8))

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
    left = f.least(8 * COLUMNS, f.op("sub", f.field("span"), f.op("udiv", "%first", 64)))
    with each_row() as (words, slot), f.loop(0, left) as word:
        line = f.column(f.op("udiv", word, 8), slot)
        move("i64", f.at(words, word, "i64"), f.at(line, f.op("urem", word, 8), "i64"))
    f.do("ret i64 0")
    return f
