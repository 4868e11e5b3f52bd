"""The steps that move users' arrays into slots, and slots into results."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from circuitnet.engine.steps import (
    BLOCK_VECTORS,
    COLUMNS,
    SLOT,
    SLOT_BYTES,
    SLOT_VECTORS,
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


def slice_integers(dtype: np.dtype[np.integer]) -> StepFunction:
    """Spread the low bits of an array's integers over a slot each, and check their range."""
    f = _Transposer("slice_integers", dtype)
    least, span = (f.splat(f.field(name), 8) for name in ("least", "span"))
    worst = f.let(f"alloca {SLOT}")
    f.store(SLOT, "zeroinitializer", worst)
    with f.columns() as (vector, slots):
        items, size, short = f.items(vector)
        with f.when(short):
            f.clear(f.spare, SLOT_VECTORS * dtype.itemsize)
            f.copy(f.spare, items, size)
        items = f.let(f"select i1 {short}, ptr {f.spare}, ptr {items}")
        with f.loop(0, 8) as group:
            values = [f.widen(f.load(f.packet, items, index)) for index in f.neighbours(group)]
            most = f.load(SLOT, worst)
            for value in values:
                above = f.op("sub", value, least, SLOT)
                most = f.intrinsic(SLOT, "umax.v8i64", f"{SLOT} {most}", f"{SLOT} {above}")
            f.store(SLOT, most, worst)
            for index, row in zip(f.eighths(group), f.exchange(values, 32), strict=True):
                f.store(SLOT, row, f.matrix, index)
        f.transpose_within_bytes()
        with f.each_bit(slots) as (row, slot):
            f.store(SLOT, f.load(SLOT, row), slot)
    over = f.let(f"bitcast <8 x i1> {f.op('icmp ugt', f.load(SLOT, worst), span, SLOT)} to i8")
    f.do(f"ret i64 {f.let(f'zext i8 {over} to i64')}")
    return f


def join_integers(dtype: np.dtype[np.integer]) -> StepFunction:
    """The reverse: gather a bit from each slot into an array's integers."""
    f = _Transposer("join_integers", dtype)
    f.clear(f.matrix, 64 * SLOT_BYTES)
    with f.columns() as (vector, slots):
        f.clear(f.at(f.matrix, f.op("and", f.op("sub", f.width, 1), -8), SLOT), 8 * SLOT_BYTES)
        with f.each_bit(slots) as (row, slot):
            f.store(SLOT, f.load(SLOT, slot), row)
        f.transpose_within_bytes()
        items, size, short = f.items(vector)
        target = f.let(f"select i1 {short}, ptr {f.spare}, ptr {items}")
        with f.loop(0, 8) as group:
            rows = [f.load(SLOT, f.matrix, index) for index in f.eighths(group)]
            for index, value in zip(f.neighbours(group), f.exchange(rows, 32), strict=True):
                f.store(f.packet, f.narrow(value), target, index)
        with f.when(short):
            f.copy(items, f.spare, size)
    f.do("ret i64 0")
    return f


class _Transposer(StepFunction):
    """Turns 512 integers into 64 slots or back: eight 64 × 64 bit matrices, one in each lane.

    Six rounds of exchanges transpose a matrix. Three move whole bytes, among rows that are eight
    apart; three move bits, among neighbouring rows, and only the port's own rows need those.
    Vectors land in a slot's bits out of order, which no one sees: the way back is the same.
    """

    def __init__(self, name: str, dtype: np.dtype[np.integer]) -> None:
        super().__init__(name)
        self.dtype = dtype
        self.packet = f"<8 x i{8 * dtype.itemsize}>"
        self.width = self.field("length")
        self.matrix = self.let(f"alloca [64 x {SLOT}]")
        self.spare = self.let(f"alloca [64 x {SLOT}]")  # stands in for a column that is short

    def items(self, vector: str) -> tuple[str, str, str]:
        """A column's integers: their address, their size in bytes, and whether they are few."""
        skipped = self.op("mul", self.op("add", "%first", vector), self.field("stride"))
        left = self.op("sub", "%count", vector)
        size = self.op("mul", left, self.dtype.itemsize)
        return self.at(self.field("data"), skipped), size, self.op("icmp slt", left, SLOT_VECTORS)

    def neighbours(self, group: str) -> list[str]:
        return [self.op("add", self.op("mul", group, 8), k) for k in range(8)]

    def eighths(self, group: str) -> list[str]:
        return [self.op("add", group, 8 * k) for k in range(8)]

    @contextmanager
    def each_bit(self, slots: str) -> Iterator[tuple[str, str]]:
        """Loop over the port's bits: each one's row in the matrix, and its slot."""
        offsets = self.field("offsets")
        with self.loop(0, self.width) as bit:
            yield self.at(self.matrix, bit, SLOT), self.at(slots, self.load("i64", offsets, bit))

    def transpose_within_bytes(self) -> None:
        with self.loop(0, self.width, 8) as first:
            start = self.at(self.matrix, first, SLOT)
            rows = [self.load(SLOT, start, k) for k in range(8)]
            for k, row in enumerate(self.exchange(rows, 4)):
                self.store(SLOT, row, start, k)

    def exchange(self, rows: list[str], shift: int) -> list[str]:
        """Three rounds on eight rows, trading fields of `shift` bits, then half, then a quarter."""
        for distance in (4, 2, 1):
            mask = f"splat (i64 {(2**64 - 1) // (2**shift + 1)})"  # every other field
            by = f"splat (i64 {shift})"
            for k in (k for k in range(8) if not k & distance):
                low, high = rows[k], rows[k + distance]
                differ = self.op("xor", self.op("lshr", low, by, SLOT), high, SLOT)
                differ = self.op("and", differ, mask, SLOT)
                rows[k] = self.op("xor", low, self.op("shl", differ, by, SLOT), SLOT)
                rows[k + distance] = self.op("xor", high, differ, SLOT)
            shift //= 2
        return rows

    def widen(self, value: str) -> str:
        extend = "sext" if self.dtype.kind == "i" else "zext"
        return (
            value if self.packet == SLOT else self.let(f"{extend} {self.packet} {value} to {SLOT}")
        )

    def narrow(self, value: str) -> str:
        return value if self.packet == SLOT else self.let(f"trunc {SLOT} {value} to {self.packet}")
