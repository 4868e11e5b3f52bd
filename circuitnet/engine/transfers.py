"""The steps that move packed words into slots, and slots into packed words."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from circuitnet.engine.steps import (
    BLOCK_VECTORS,
    COLUMNS,
    SLOT,
    StepFunction,
)


def copy_rows(inward: bool) -> StepFunction:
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
    with each_row() as (words, slot), f.loop(0, f.op("udiv", "%count", 64)) as word:
        line = f.column(f.op("udiv", word, 8), slot)
        move("i64", f.at(words, word, "i64"), f.at(line, f.op("urem", word, 8), "i64"))
    f.do("ret i64 0")
    return f
