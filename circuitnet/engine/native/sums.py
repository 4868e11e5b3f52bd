"""The loops that evaluate wide neurons, from the tables of `compiler/sums.py`.

Numbers are bit-sliced here: a list of registers, low bit first, holds one number for each vector.
The inner loop adds sixteen slots to the running count with carry-save adders (Harley and Seal),
which takes little more than one full adder for each slot. A neuron then combines its counts from
the lowest place up, halving as it goes. The bits that drop out cannot change the sign of the sum,
so weights of any size need only one register more than a count. A tallied neuron has one count,
and stores nothing but its top bit.

A single run has nothing to put side by side, so the same loops then add ordinary integers.

The code depends only on the width of a count, so nothing is compiled for a weight or a neuron.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from typing import NamedTuple

import numpy as np

from circuitnet.engine.compiler.program import ALL, PATTERNS
from circuitnet.engine.compiler.sums import CHUNKS, SumPlan, Tallies
from circuitnet.engine.native.llvm import Processor
from circuitnet.engine.native.runtime import (
    SLOT_BYTES,
    Step,
    StepFunction,
    address,
    shared,
)
from circuitnet.model.values import Array

_ZERO = "zeroinitializer"
_A, _B, _C = PATTERNS


class _BatchArguments(NamedTuple):
    terms: int  # this and the next four are the addresses of a plan's tables
    checkpoints: int
    places: int
    neurons: int
    batches: int
    length: int  # how many batches there are


class _TallyArguments(NamedTuple):
    terms: int  # this and the next are the addresses of a plan's tables
    neurons: int
    length: int  # how many neurons there are
    zero: int  # the slot that pads the terms


def sum_step(plan: SumPlan, processor: Processor, narrow: bool) -> tuple[Step, list[Array]]:
    """The step that runs a plan, and what must outlive it."""
    # An address can scale a term by eight for free. Short terms leave more of the cache to slots.
    terms = plan.terms * (1 if narrow else SLOT_BYTES // 8)
    terms = terms.astype(np.uint16 if terms.max(initial=0) < 2**16 else np.uint32)
    sizes = plan.bits, 1 if narrow else 2 * processor.lanes, 8 * terms.itemsize
    if isinstance(plan, Tallies):
        tables = [terms, plan.neurons]
        own = _TallyArguments._make([*map(address, tables), len(plan.neurons), plan.scratch.start])
        return Step(shared(processor, _tallies, *sizes), own), tables
    tables = [terms, plan.checkpoints, plan.places, plan.neurons, plan.batches]
    arguments = _BatchArguments._make([*map(address, tables), len(plan.batches)])
    return Step(shared(processor, _batches, *sizes), arguments), tables


def _tallies(bits: int, lanes: int, term_bits: int) -> StepFunction:
    f = (_Integers if lanes == 1 else _BitSlices)(_TallyArguments._fields, bits, lanes, term_bits)
    neurons = f.array("neurons")
    with f.each_register():
        f.store_count(f.number("zero"), f.zero()[:1])
        with f.loop(0, f.number("length")) as neuron:
            row = f.at(neurons, neuron, f"[{bits + 4} x i32]")
            count = f.constant([f.mask(row, column) for column in range(4, bits + 4)])
            f.add_terms(count, f.entry(row, 0), f.entry(row, 1))
            count = f.inverse(count)
            f.add_terms(count, f.entry(row, 1), f.entry(row, 2))
            f.store_count(f.entry(row, 3), [f.top_bit(count)])
    f.do("ret i64 0")
    return f


def _batches(bits: int, lanes: int, term_bits: int) -> StepFunction:
    f = (_Integers if lanes == 1 else _BitSlices)(_BatchArguments._fields, bits, lanes, term_bits)
    checkpoints, places, neurons, batches = map(f.array, _BatchArguments._fields[1:5])

    def count(batch: str) -> None:
        """Pass over a batch's buckets, and stop at each checkpoint."""
        running = f.zero()
        with f.loop_carrying(running, f.kind, f.entry(batch, 0), f.entry(batch, 1)) as index:
            row = f.at(checkpoints, index, "[4 x i32]")
            f.add_terms(running, f.entry(row, 0), f.entry(row, 1))
            f.store_count(f.entry(row, 3), f.difference(running, f.load_count(f.entry(row, 2))))

    def decide(row: str) -> None:
        """Combine a neuron's counts and its bias, and store whether it fires."""
        low = f.zero()
        with f.loop_carrying(low, f.kind, f.entry(row, 0), f.entry(row, 1)) as index:
            place = f.at(places, index, "[2 x i32]")
            low[:] = f.half_sum(low, f.load_count(f.entry(place, 0)), f.mask(place, 1))
        carry, *addend = (f.mask(row, column) for column in range(4, bits + 6))
        fires = f.overflows(low, f.load_count(f.entry(row, 2)), addend, carry)
        f.store_count(f.entry(row, 3), [fires])

    with f.each_register():
        # The first checkpoint's old count is the one that must be zero.
        f.store_count(f.entry(checkpoints, 2), f.zero())
        with f.loop(0, f.number("length")) as number:
            batch = f.at(batches, number, "[4 x i32]")
            count(batch)
            with f.loop(f.entry(batch, 2), f.entry(batch, 3)) as neuron:
                decide(f.at(neurons, neuron, f"[{bits + 6} x i32]"))
    f.do("ret i64 0")
    return f


class _Counts(StepFunction, ABC):
    """Arithmetic on counts of so many bits. A count is a list of registers of 32-bit lanes."""

    def __init__(self, arguments: tuple[str, ...], bits: int, lanes: int, term_bits: int) -> None:
        super().__init__("sums", arguments)
        self.bits, self.lanes, self.term_bits = bits, lanes, term_bits
        self.kind = "i32" if lanes == 1 else f"<{lanes} x i32>"
        self.pieces = 1 if lanes == 1 else SLOT_BYTES // 4 // lanes  # the registers in a slot
        self.slots = "%slots"  # the address of slot 0's part that is being worked on
        self.ones = "-1" if lanes == 1 else self.op("xor", _ZERO, "splat (i32 -1)", self.kind)
        self._table = self.array("terms")

    @abstractmethod
    def zero(self) -> list[str]: ...

    @abstractmethod
    def constant(self, masks: list[str]) -> list[str]:
        """The count whose bits these are."""

    @abstractmethod
    def top_bit(self, count: list[str]) -> str: ...

    @abstractmethod
    def add_bits(self, count: list[str], bits: Iterator[str]) -> None:
        """Add a chunk of slots to `count`, which may wrap around."""

    @abstractmethod
    def difference(self, a: list[str], b: list[str]) -> list[str]: ...

    @abstractmethod
    def half_sum(self, a: list[str], b: list[str], carry: str) -> list[str]:
        """`(a + b + carry) // 2`."""

    @abstractmethod
    def overflows(self, a: list[str], b: list[str], addend: list[str], carry: str) -> str:
        """Whether `a + ~b + addend + carry` needs more bits than `addend` has, which are masks."""

    @contextmanager
    def each_register(self) -> Iterator[None]:
        """Loop over the block's vectors, as many at a time as a register holds."""
        with self.columns() as (_, column), self.loop(0, self.pieces) as piece:
            self.slots = self.at(column, piece, self.kind)
            yield

    def inverse(self, count: list[str]) -> list[str]:
        return [self.op("xor", register, self.ones, self.kind) for register in count]

    def add_terms(self, count: list[str], start: str, stop: str) -> None:
        """Add the slots that a stretch of the table of terms lists."""
        for size in CHUNKS:
            end = self.op("add", start, self.op("and", self.op("sub", stop, start), -size))
            with self.loop_carrying(count, self.kind, start, end, size) as first:
                chunk = self.at(self._table, first, f"i{self.term_bits}")
                self.add_bits(count, self._terms(chunk, size))
            start = end

    def entry(self, row: str, column: int) -> str:
        return self.resize(self.load("i32", row, column), "i32", "i64")

    def mask(self, row: str, column: int) -> str:
        value = self.load("i32", row, column)
        return value if self.lanes == 1 else self.splat(value, self.lanes, "i32")

    def _terms(self, chunk: str, length: int) -> Iterator[str]:
        """Load the slots that a chunk lists. Reading the list by whole words saves loads."""
        unit, width = "i32" if self.lanes == 1 else "i64", self.term_bits
        for index in range(length * width // 64):
            word = self.load("i64", chunk, index)
            for shift in range(0, 64, width):
                offset = self.op("and", self.op("lshr", word, shift), 2**width - 1)
                yield self.load(self.kind, self.at(self.slots, offset, unit))

    def load_count(self, slot: str) -> list[str]:
        first = self._slot(slot)
        return [self.load(self.kind, first, k * self.pieces) for k in range(len(self.zero()))]

    def store_count(self, slot: str, count: list[str]) -> None:
        first = self._slot(slot)
        for k, value in enumerate(count):
            self.store(self.kind, value, first, k * self.pieces)

    def _slot(self, slot: str) -> str:
        return self.at(self.slots, slot, f"[{self.pieces} x {self.kind}]")


class _Integers(_Counts):
    """For narrow slots, a count is one integer. A bit is 0 or -1, so adding it is subtracting."""

    def zero(self) -> list[str]:
        return ["0"]

    def constant(self, masks: list[str]) -> list[str]:
        digits = (self.op("and", mask, 1 << place, "i32") for place, mask in enumerate(masks))
        return [self._total(*digits)]

    def top_bit(self, count: list[str]) -> str:
        return self.op("ashr", self.op("shl", count[0], 32 - self.bits, "i32"), 31, "i32")

    def add_bits(self, count: list[str], bits: Iterator[str]) -> None:
        count[:] = self.difference(count, [self._total(*bits)])

    def difference(self, a: list[str], b: list[str]) -> list[str]:
        return [self.op("sub", a[0], b[0], "i32")]

    def half_sum(self, a: list[str], b: list[str], carry: str) -> list[str]:
        [total] = self.difference([self._total(*a, *b)], [carry])
        return [self.op("lshr", total, 1, "i32")]

    def overflows(self, a: list[str], b: list[str], addend: list[str], carry: str) -> str:
        inverse = self.op("xor", b[0], 2**self.bits - 1, "i32")
        [total] = self.difference([self._total(*a, inverse, *self.constant(addend))], [carry])
        return self.op("sub", 0, self.op("lshr", total, len(addend), "i32"), "i32")

    def _total(self, *values: str) -> str:
        return reduce(lambda a, b: self.op("add", a, b, "i32"), values)


class _BitSlices(_Counts):
    """A count is a register for each of its bits."""

    def zero(self) -> list[str]:
        return [_ZERO] * self.bits

    def constant(self, masks: list[str]) -> list[str]:
        return masks

    def top_bit(self, count: list[str]) -> str:
        return count[-1]

    def difference(self, a: list[str], b: list[str]) -> list[str]:
        return self._add(a, b, self.ones, invert=True)[:-1]

    def half_sum(self, a: list[str], b: list[str], carry: str) -> list[str]:
        return self._add(a, b, carry)[1:]

    def overflows(self, a: list[str], b: list[str], addend: list[str], carry: str) -> str:
        return self._add(self._add(a, b, _ZERO, invert=True), addend, carry)[-1]

    def add_bits(self, count: list[str], bits: Iterator[str]) -> None:
        # The count's own bit joins each column last, so that the next chunk need not wait long.
        column, place = deque(bits), 0
        while len(column) > 1:
            carries: deque[str] = deque()
            while len(column) > 1:
                if len(column) == 2:
                    column.append(count[place])
                total, carry = self._full_adder(
                    column.popleft(), column.popleft(), column.popleft()
                )
                column.append(total)
                carries.append(carry)
            count[place], column, place = column.pop(), carries, place + 1
        carry = column.pop()
        for higher, bit in enumerate(count[place:], place):
            count[higher] = self.op("xor", bit, carry, self.kind)
            carry = self.op("and", bit, carry, self.kind)

    def _add(self, a: list[str], b: list[str], carry: str, invert: bool = False) -> list[str]:
        """`a + b + carry`, one bit longer, or with `invert` the same for the inverse of `b`."""
        total = []
        for x, y in zip(a, b, strict=True):
            bit, carry = self._full_adder(y, x, carry, invert)
            total.append(bit)
        return [*total, carry]

    def _full_adder(self, a: str, b: str, c: str, invert: bool = False) -> tuple[str, str]:
        """The sum and the carry of three bits, with `a` inverted first if `invert` is set."""
        kind = self.kind
        if self.lanes < 16:
            a = self.op("xor", a, self.ones, kind) if invert else a
            differ = self.op("xor", a, b, kind)
            carry = self.op("or", self.op("and", a, b, kind), self.op("and", differ, c, kind), kind)
            return self.op("xor", differ, c, kind), carry
        # With AVX-512, each is one instruction.
        x = _A ^ ALL * invert
        carry = self._ternary(a, b, c, x & _B | x & _C | _B & _C)
        return self._ternary(a, b, c, x ^ _B ^ _C), carry

    def _ternary(self, a: str, b: str, c: str, table: int) -> str:
        operands = (f"{self.kind} {value}" for value in (a, b, c))
        return self.intrinsic(self.kind, "x86.avx512.pternlog.d.512", *operands, f"i32 {table}")
