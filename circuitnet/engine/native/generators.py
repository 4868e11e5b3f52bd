"""Generating input vectors inside the compiled block: every one in turn, or random ones.

Writing them straight into the slots saves building arrays and transposing them. Random bits come
from a counter-based generator, the SplitMix64 hash of a key and a word's number. So in both cases a
vector depends only on its number, and any thread or worker can make any range of them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from circuitnet.engine.interface import Field
from circuitnet.engine.native.llvm import Processor
from circuitnet.engine.native.runtime import (
    SLOT,
    SLOT_BYTES,
    Step,
    StepFunction,
    Workspace,
    address,
    shared,
)
from circuitnet.engine.native.transfer import field_steps, row_step
from circuitnet.model.errors import CircuitError
from circuitnet.model.values import Array

# Three orders for the 4,096 vectors of a block. In each, bit `i` of a vector's number becomes bit
# `order[i]` of its position in the block.
PACKED = tuple(range(12))
AS_INTEGERS = (6, 7, 8, 3, 4, 5, 0, 1, 2, 9, 10, 11)  # in order once they have been transposed
ACROSS_COLUMNS = (9, 10, 11, *range(9))  # each followed by its neighbour in the next column

# SplitMix64 (Steele, Lea and Flood, 2014): a word is this hash of its row's key and its number.
GOLDEN = 0x9E3779B97F4A7C15
ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1))
# The swaps that transpose a word as a matrix of 8 by 8 bits.
_TRANSPOSE_BYTES = ((7, 0x00AA00AA00AA00AA), (14, 0x0000CCCC0000CCCC), (28, 0xF0F0F0F0))


@dataclass(frozen=True)
class Generator:
    """A numbered sequence of input vectors. `table` has two words for each input bit.

    When counting, word `w` of a bit is its first table word, inverted if `w` shares a 1 with the
    second. For random vectors, the first table word is the bit's key, and the hash gives words in
    the order `ACROSS_COLUMNS`. With `as_integers` they are rearranged, so that a seed means the
    same vectors in both orders.
    """

    is_random: bool
    table: Array
    as_integers: bool = False

    @staticmethod
    def counting(places: Sequence[int], order: Sequence[int] = PACKED) -> Generator:
        """Input bit `i` is bit `places[i]` of the vector's number."""
        moved = [order[place] if place < len(order) else place for place in places]
        rows = [
            ((2**64 - 1) // (2**2**place + 1) << 2**place, 0) if place < 6 else (0, 1 << place - 6)
            for place in moved
        ]
        return Generator(False, np.array(rows, np.uint64).reshape(-1, 2))

    @staticmethod
    def of(widths: Mapping[str, int], seed: int | None, order: Sequence[int] = PACKED) -> Generator:
        """Random vectors for these ports or, with no seed, the rows of their truth table in
        order.
        """
        if seed is None:
            return Generator.counting(table_places(widths), order)
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise CircuitError(f"a seed is a whole number from 0, not {seed!r:.60}")
        keys = np.random.SeedSequence(seed).generate_state(2 * sum(widths.values()), np.uint64)
        return Generator(True, keys.reshape(-1, 2), order == AS_INTEGERS)

    def step(self, processor: Processor, offsets: Array, start: int) -> Step:
        """The step that fills the slots at `offsets`, with vectors numbered from `start`."""
        function = shared(processor, _generate, self.is_random, self.as_integers)
        arguments = _GenerateArguments(
            address(self.table), address(offsets), len(offsets), start // 64
        )
        return Step(function, arguments)

    def words(self, start: int, count: int) -> Array:
        """So many vectors from `start`, both multiples of 64, as packed words."""
        processor, offsets = Processor.host(), SLOT_BYTES * np.arange(len(self.table))
        words = np.empty((len(offsets), count // 64), np.uint64)
        steps = [self.step(processor, offsets, start)]
        steps.append(row_step(processor, words, offsets, inward=False))
        Workspace(processor, len(offsets)).run(steps, count)
        return words

    def fill(self, fields: list[Field], start: int, count: int) -> None:
        """Put so many vectors from `start`, a multiple of 512, in an array for each port."""
        processor, offsets = Processor.host(), SLOT_BYTES * np.arange(len(self.table))
        steps = [self.step(processor, offsets, start)]
        steps += field_steps(processor, fields, offsets, inward=False)
        Workspace(processor, len(offsets)).run(steps, count)


def table_places(widths: Mapping[str, int]) -> list[int]:
    """Which bit of a truth table's row number each input bit is. The first port is the highest."""
    bits, ends = sum(widths.values()), accumulate(widths.values())
    lows = [bits - end for end in ends]
    return [
        low + bit for low, width in zip(lows, widths.values(), strict=True) for bit in range(width)
    ]


class _GenerateArguments(NamedTuple):
    table: int  # the address of a generator's table
    offsets: int  # the address of a list of the input bits' slots, each as bytes into a column
    bits: int
    first_word: int  # the first vector's number, divided by 64


def _generate(is_random: bool, as_integers: bool) -> StepFunction:
    f = StepFunction("generate", _GenerateArguments._fields)
    table, offsets = f.array("table"), f.array("offsets")
    lanes = "<" + ", ".join(f"i64 {lane}" for lane in range(8)) + ">"
    with f.columns() as (vector, slots):
        first = f.op("add", f.number("first_word"), f.op("udiv", f.op("add", "%first", vector), 64))
        word = f.op("add", f.splat(first, 8), lanes, SLOT)
        if as_integers:  # a word's lane and its column change places
            word = _swap_bits(f, word, 3, 0b111)
        if is_random:
            word = f.op("mul", word, f"splat (i64 {GOLDEN})", SLOT)
        with f.loop(0, f.number("bits")) as row:
            entry = f.at(table, row, "[2 x i64]")
            key, bit = (f.splat(f.load("i64", entry, k), 8) for k in range(2))
            value = (
                _hash(f, f.op("add", key, word, SLOT)) if is_random else _count(f, key, bit, word)
            )
            for distance, mask in _TRANSPOSE_BYTES if as_integers else ():
                value = _swap_bits(f, value, distance, mask)
            f.store(SLOT, value, f.at(slots, f.load("i64", offsets, row)))
    f.do("ret i64 0")
    return f


def _swap_bits(f: StepFunction, value: str, distance: int, mask: int) -> str:
    """In each lane, exchange the bits in `mask` with those `distance` above: a delta swap."""
    shift = f"splat (i64 {distance})"
    differ = f.op("xor", value, f.op("lshr", value, shift, SLOT), SLOT)
    differ = f.op("and", differ, f"splat (i64 {mask})", SLOT)
    return f.op("xor", value, f.op("or", differ, f.op("shl", differ, shift, SLOT), SLOT), SLOT)


def _hash(f: StepFunction, value: str) -> str:
    for shift, factor in ROUNDS:
        value = f.op("xor", value, f.op("lshr", value, f"splat (i64 {shift})", SLOT), SLOT)
        value = f.op("mul", value, f"splat (i64 {factor})", SLOT)
    return value


def _count(f: StepFunction, pattern: str, bit: str, word: str) -> str:
    is_set = f.op("icmp ne", f.op("and", word, bit, SLOT), "zeroinitializer", SLOT)
    return f.op("xor", pattern, f.let(f"sext <8 x i1> {is_set} to {SLOT}"), SLOT)
