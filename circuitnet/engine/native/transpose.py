"""The code that turns 512 integers into a slot for each of their bits, and back.

That is a bit-matrix transpose, done by rounds of masked exchanges between rows, as in Warren's
"Hacker's Delight", section 7-3. Three rounds move bits within bytes, among eight neighbouring rows,
and only the rows that a port uses need them. Three more move whole bytes within 64-bit lanes; an
array of bytes, for a port of up to eight bits, skips those. For a port of one bit, a shift of each
row takes the place of the first three as well.

Vectors land in a slot's bits out of order. That is harmless, because gates treat all bits alike and
the way out undoes it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from circuitnet.engine.native.runtime import SLOT, SLOT_BYTES, SLOT_VECTORS, StepFunction

_BYTES = "<64 x i8>"
_LOW_BITS = f"splat (i64 {0x0101010101010101})"  # of each byte


class IntegerArguments(NamedTuple):
    values: int  # the address of an array of integers
    stride: int  # bytes from one integer to the next
    offsets: int  # the address of a list of the bits' slots, each as bytes into a column
    width: int  # how many bits
    least: int  # the smallest input value to accept
    span: int  # how far above that the largest is


def most_bits_served(dtype: np.dtype[np.integer], width: int) -> int:
    """The widest port that the code for this one serves. Arrays of bytes have two quicker kinds."""
    return 64 if dtype.itemsize > 1 or width > 8 else 1 if width == 1 else 8


def slice_integers(dtype: np.dtype[np.integer], most_bits: int) -> StepFunction:
    """Spread the low bits of an array's integers over a slot each, and check their range."""
    f, in_bytes = _Transposer("slice_integers", dtype), most_bits <= 8
    lanes, lane = (64, "i8") if in_bytes else (8, "i64")
    kind = f"<{lanes} x {lane}>"
    least, span = (
        f.splat(f.resize(f.number(n), "i64", lane), lanes, lane) for n in ("least", "span")
    )
    worst = f.let(f"alloca {kind}")
    f.store(kind, "zeroinitializer", worst)

    def check(values: list[str]) -> None:
        most = f.load(kind, worst)
        for value in values:
            above = f.op("sub", value, least, kind)
            most = f.intrinsic(kind, f"umax.v{lanes}{lane}", f"{kind} {most}", f"{kind} {above}")
        f.store(kind, most, worst)

    with f.columns() as (vector, slots):
        items, size, short = f.items(vector)
        with f.when(short):
            f.clear(f.spare, SLOT_VECTORS * dtype.itemsize)
            f.copy(f.spare, items, size)
        items = f.let(f"select i1 {short}, ptr {f.spare}, ptr {items}")
        if in_bytes:
            check([f.load(_BYTES, items, k) for k in range(8)])
            (f.stack_low_bits if most_bits == 1 else f.transpose_eight)(items, f.matrix)
        else:
            with f.loop(0, 8) as group:
                values = [f.widen(f.load(f.packet, items, index)) for index in f.neighbours(group)]
                check(values)
                for index, row in zip(f.eighths(group), f.exchange(values, 32), strict=True):
                    f.store(SLOT, row, f.matrix, index)
            f.transpose_within_bytes()
        with f.each_bit(slots) as (row, slot):
            f.move(row, slot, in_bytes)
    over = f.op("icmp ugt", f.load(kind, worst), span, kind)
    over = f.let(f"bitcast <{lanes} x i1> {over} to i{lanes}")
    f.do(f"ret i64 {f.resize(over, f'i{lanes}', 'i64')}")
    return f


def join_integers(dtype: np.dtype[np.integer], most_bits: int) -> StepFunction:
    """Gather a bit from each slot into an array's integers: the reverse of `slice_integers`."""
    f, in_bytes = _Transposer("join_integers", dtype), most_bits <= 8
    if not in_bytes:
        f.clear(f.matrix, 64 * SLOT_BYTES)
    with f.columns() as (vector, slots):
        if most_bits > 1:
            f.clear(f.at(f.matrix, f.op("and", f.op("sub", f.width, 1), -8), SLOT), 8 * SLOT_BYTES)
        with f.each_bit(slots) as (row, slot):
            f.move(slot, row, in_bytes)
        items, size, short = f.items(vector)
        target = f.let(f"select i1 {short}, ptr {f.spare}, ptr {items}")
        if in_bytes:
            (f.unstack_low_bits if most_bits == 1 else f.transpose_eight)(f.matrix, target)
        else:
            f.transpose_within_bytes()
            with f.loop(0, 8) as group:
                rows = [f.load(SLOT, f.matrix, index) for index in f.eighths(group)]
                for index, value in zip(f.neighbours(group), f.exchange(rows, 32), strict=True):
                    f.store(f.packet, f.narrow(value), target, index)
        with f.when(short):
            f.copy(items, f.spare, size)
    f.do("ret i64 0")
    return f


class _Transposer(StepFunction):
    def __init__(self, name: str, dtype: np.dtype[np.integer]) -> None:
        super().__init__(name, IntegerArguments._fields)
        self.dtype = dtype
        self.packet = f"<8 x i{8 * dtype.itemsize}>"
        self.width = self.number("width")
        self.matrix = self.let(f"alloca [64 x {SLOT}]")
        self.spare = self.let(f"alloca [64 x {SLOT}]")  # stands in for a column that is short

    def items(self, vector: str) -> tuple[str, str, str]:
        """A column's integers: their address, their bytes, and whether they are fewer than 512."""
        skipped = self.op("mul", self.op("add", "%first", vector), self.number("stride"))
        left = self.op("sub", "%count", vector)
        size = self.op("mul", left, self.dtype.itemsize)
        return self.at(self.array("values"), skipped), size, self.op("icmp slt", left, SLOT_VECTORS)

    def neighbours(self, group: str) -> list[str]:
        return [self.op("add", self.op("mul", group, 8), k) for k in range(8)]

    def eighths(self, group: str) -> list[str]:
        return [self.op("add", group, 8 * k) for k in range(8)]

    @contextmanager
    def each_bit(self, slots: str) -> Iterator[tuple[str, str]]:
        """Loop over the port's bits: each one's row in the matrix, and its slot."""
        offsets = self.array("offsets")
        with self.loop(0, self.width) as bit:
            yield self.at(self.matrix, bit, SLOT), self.at(slots, self.load("i64", offsets, bit))

    def move(self, source: str, target: str, in_bytes: bool) -> None:
        """Copy a slot. One from or for an array of bytes has its 8 × 8 bytes transposed."""
        value = self.load(_BYTES, source)
        if in_bytes:
            order = ", ".join(f"i32 {byte % 8 * 8 + byte // 8}" for byte in range(64))
            value = self.let(
                f"shufflevector {_BYTES} {value}, {_BYTES} poison, <64 x i32> <{order}>"
            )
        self.store(_BYTES, value, target)

    def transpose_within_bytes(self) -> None:
        with self.loop(0, self.width, 8) as first:
            rows = self.at(self.matrix, first, SLOT)
            self.transpose_eight(rows, rows)

    def transpose_eight(self, source: str, target: str) -> None:
        for k, row in enumerate(self.exchange([self.load(SLOT, source, k) for k in range(8)], 4)):
            self.store(SLOT, row, target, k)

    def stack_low_bits(self, source: str, target: str) -> None:
        """The first row that `transpose_eight` would give."""
        row = "zeroinitializer"
        for k in range(8):
            bits = self.op("and", self.load(SLOT, source, k), _LOW_BITS, SLOT)
            row = self.op("or", row, self.op("shl", bits, f"splat (i64 {k})", SLOT), SLOT)
        self.store(SLOT, row, target)

    def unstack_low_bits(self, source: str, target: str) -> None:
        """What `transpose_eight` would give if all rows but the first were zero."""
        row = self.load(SLOT, source)
        for k in range(8):
            shifted = self.op("lshr", row, f"splat (i64 {k})", SLOT)
            self.store(SLOT, self.op("and", shifted, _LOW_BITS, SLOT), target, k)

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
