"""Machine code for the bundles of `compiler/bundles.py`, from the byte shuffles of AVX2.

A register has a byte for each of 32 lanes, so a bundle is computed in two halves. A shuffle reaches
only 16 bytes, so planes stay in memory as bits, and each two of them form a *chunk* of that size.

1. For each operand, `vpshufb` brings every lane a byte from each chunk that some lane needs.
2. A tree of `vpblendvb` picks the right one of those, and the wanted bit is tested.
3. Each operand shifts the lane's truth table or not, until the entry is in the byte's sign.
4. The signs become an integer. If there are chains, adding two such integers resolves the carries.

The processor runs this as fast as it can decode it, so the time goes with the chunks that are read.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import permutations, zip_longest

import numpy as np

from circuitnet.engine.compiler.bundles import LUT_INPUTS, BundledCycle, Compute, Level, Load, Lut
from circuitnet.engine.native.bundle_steps import BundleStep
from circuitnet.model.values import Array

_LANES = 32
_BYTES, _MASK, _PAIRS = f"<{_LANES} x i8>", f"<{_LANES} x i1>", "<16 x i16>"
_ZERO = "zeroinitializer"
_CHUNK_BYTES, _CHUNK_BITS = 16, 128
# The low four bits of a shuffle's index choose a byte, and its sign asks for 0 instead. The three
# between them are ignored, so they can choose among eight chunks.
_TREE_CHUNKS, _NO_BYTE = 8, 0x80
_ROW_BITS = 3  # the operands that choose a bit within one byte of a table
_ABSENT = -1  # the position of an operand that a LUT does not have
# The delay of a level, and the time for half a bundle and for each chunk that an operand reads.
_LEVEL_SECONDS, _HALF_SECONDS, _CHUNK_SECONDS = 6e-9, 2e-9, 3e-10


class Shuffles(BundleStep):
    """A step for processors with AVX2."""

    stretch_bundles = 32
    lut_seconds = 4e-10

    @staticmethod
    def estimated_seconds(cycle: BundledCycle) -> float:
        seconds = _LEVEL_SECONDS * sum(map(len, cycle.stages))
        for luts in cycle.bundles():
            for _, half in _halves(luts):
                reads = {(k, p // _CHUNK_BITS) for lut in half for k, p in enumerate(lut.operands)}
                seconds += _HALF_SECONDS + _CHUNK_SECONDS * len(reads)
        return seconds

    def evaluate(self, level: Level) -> None:
        for item in level:
            if isinstance(item, Load):
                self.store("i64", self.load("i64", self._word(item.word)), self._planes, item.plane)
            elif isinstance(item, Compute):
                self.store("i64", self._bundle(item.luts), self._planes, item.plane)
            else:
                self.store("i64", self._bundle(item.luts), self._word(item.word))

    def _bundle(self, luts: list[Lut]) -> str:
        """An integer with a bit for each lane's result."""
        gives = passes = "0"
        for first, half in _halves(luts):
            half = _with_aligned_operands(half)
            columns = zip_longest(*(lut.operands for lut in half), fillvalue=_ABSENT)
            zeros = [self._gather(np.array(positions)) for positions in columns]
            gives = self.op("or", gives, self._look_up([lut.gives for lut in half], zeros, first))
            if any(tables := [lut.passes for lut in half]):
                passes = self.op("or", passes, self._look_up(tables, zeros, first))
        if passes == "0":
            return gives
        # Adding 1 + 1 makes a carry, and 0 + 1 passes one on. The XOR leaves just the carries.
        return self.op("xor", self.op("add", gives, self.op("or", gives, passes)), passes)

    def _gather(self, positions: Array) -> str:
        """A byte of ones in each lane whose position holds 0."""
        positions = np.resize(np.where(positions == _ABSENT, positions.max(), positions), _LANES)
        chunks, places = np.divmod(positions // 8, _CHUNK_BYTES)
        used, ranks = np.unique(chunks, return_inverse=True)
        trees, leaves = np.divmod(ranks, _TREE_CHUNKS)
        value = _ZERO
        for tree, first in enumerate(range(0, len(used), _TREE_CHUNKS)):
            index = self._vector(np.where(trees == tree, _CHUNK_BYTES * leaves + places, _NO_BYTE))
            sources = used[first : first + _TREE_CHUNKS].tolist()
            found = [self._avx2("pshuf.b", self._chunk(chunk), index) for chunk in sources]
            for to_sign in (3, 2, 1):
                pairs = zip_longest(found[::2], found[1::2])
                chooser = self._shift(index, to_sign)
                found = [self._avx2("pblendvb", a, b, chooser) if b else a for a, b in pairs]
            value = self.op("or", value, found[0], _BYTES)
        wanted = self.op("and", value, self._vector(1 << positions % 8), _BYTES)
        return self.let(f"sext {_MASK} {self.op('icmp eq', wanted, _ZERO, _BYTES)} to {_BYTES}")

    def _look_up(self, tables: list[int], zeros: list[str], first: int) -> str:
        """Each lane's entry in its table, as the bits of an integer from bit `first` on."""
        high, low = np.divmod(np.pad(tables, (0, _LANES - len(tables))), 256)
        rows = self._vector(low)
        if len(zeros) > _ROW_BITS:
            rows = self._avx2("pblendvb", self._vector(high), rows, zeros[_ROW_BITS])
        for operand, is_zero in reversed(list(enumerate(zeros[:_ROW_BITS]))):
            rows = self._avx2("pblendvb", rows, self._shift(rows, 1 << operand), is_zero)
        signs = self.let(f"bitcast {_MASK} {self.op('icmp slt', rows, _ZERO, _BYTES)} to i32")
        return self.op("shl", self.resize(signs, "i32", "i64"), first)

    def _chunk(self, chunk: int) -> str:
        """A register with the chunk in both its halves."""
        kind, order = "<16 x i8>", ", ".join(f"i32 {lane % _CHUNK_BYTES}" for lane in range(_LANES))
        value = self.load(kind, self._planes, chunk)
        return self.let(f"shufflevector {kind} {value}, {kind} poison, <{_LANES} x i32> <{order}>")

    def _shift(self, value: str, left: int) -> str:
        """AVX2 shifts only pairs of bytes, so the bits that come in mean nothing."""
        pairs = self.let(f"bitcast {_BYTES} {value} to {_PAIRS}")
        shifted = self.op("shl", pairs, f"splat (i16 {left})", _PAIRS)
        return self.let(f"bitcast {_PAIRS} {shifted} to {_BYTES}")

    def _avx2(self, name: str, *operands: str) -> str:
        return self.intrinsic(_BYTES, f"x86.avx2.{name}", *(f"{_BYTES} {x}" for x in operands))


def _halves(luts: list[Lut]) -> Iterator[tuple[int, list[Lut]]]:
    return ((first, luts[first : first + _LANES]) for first in range(0, len(luts), _LANES))


def _with_aligned_operands(luts: list[Lut]) -> list[Lut]:
    """The same LUTs, with each operand moved to a place that reads its chunk anyway if one does."""
    read: list[set[int]] = [set() for _ in range(max(len(lut.operands) for lut in luts))]
    aligned = list(luts)
    for lane, lut in sorted(enumerate(luts), key=lambda each: -len(each[1].operands)):
        misses = [[p // _CHUNK_BITS not in chunks for chunks in read] for p in lut.operands]
        places = min(
            permutations(range(len(read)), len(misses)),
            key=lambda places: sum(map(list.__getitem__, misses, places)),
        )
        operands = [_ABSENT] * len(read)
        for position, place in zip(lut.operands, places, strict=True):
            operands[place] = position
            read[place].add(position // _CHUNK_BITS)
        aligned[lane] = Lut(tuple(operands), _moved(lut.gives, places), _moved(lut.passes, places))
    return aligned


@cache
def _moved(table: int, places: tuple[int, ...]) -> int:
    """The same function, once operand `k` has become operand `places[k]`."""
    result = 0
    for row in range(2**LUT_INPUTS):
        old_row = sum((row >> place & 1) << k for k, place in enumerate(places))
        result |= (table >> old_row & 1) << row
    return result
