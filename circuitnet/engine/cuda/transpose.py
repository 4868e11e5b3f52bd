"""Kernels that turn an array of integers into a row of packed words for each bit, and back.

A thread takes 32 integers, and transposes them in its registers as a 32 by 32 matrix of bits, by
the five rounds of exchanges in Warren's "Hacker's Delight", section 7-3. So each integer is read
or written once, and nothing larger than the packed rows is stored in between.

Neighbouring threads take neighbouring integers, which lets the GPU merge their accesses. Bit `k` of
thread `t`'s word is therefore vector `k * threads + t`. That order is harmless, because gates treat
all bits alike and the way out undoes it. An index past the array's end stands for its last item.
That repeats an input of one item for every vector, and makes a spare vector store the same result
as the last one, so neither needs a branch.

Both kernels take the integers, the rows, a flag, the bytes from one row to the next, and the index
of the last integer.
"""

from __future__ import annotations

from functools import cache, reduce

import numpy as np

from circuitnet.engine.cuda.ptx import VECTORS_A_THREAD, Kernel
from circuitnet.engine.native.ir import IrValue
from circuitnet.model.values import bounds

_SELECT = 0xE4  # the table that gives its first operand where its third is 1, and else its second


@cache
def slice_ptx(dtype: np.dtype[np.generic], width: int) -> str:
    """Fill `width` rows from the integers' low bits, and set the flag if one does not fit."""
    f = _Transposer(dtype)
    with f.when(f.has_work):
        values = [f.widen(f.load(f.kind, place)) for place in f.integers()]
        for low in range(0, width, 32):
            halves = [f.resize(f.op("lshr", value, low), "i64", "i32") for value in values]
            for bit, word in zip(range(low, width), f.transposed(halves), strict=False):
                f.store("i32", word, f.word("rows", bit))
        if can_overflow(dtype, width):
            least, most = _accepted(dtype, width)
            # Unsigned subtraction puts what is below the least above the most, too.
            misfits = [f.op("icmp ugt", f.op("sub", v, least), most - least) for v in values]
            with f.when(reduce(lambda a, b: f.op("or", a, b, "i1"), misfits)):
                f.store("i32", 1, "%misfit")
    return f.ptx()


@cache
def join_ptx(dtype: np.dtype[np.generic], width: int) -> str:
    """Fill the integers with a bit from each of `width` rows: the reverse of `slice_ptx`."""
    f = _Transposer(dtype)
    with f.when(f.has_work):
        values = ["0"] * VECTORS_A_THREAD
        for low in range(0, width, 32):
            bits = range(low, low + 32)
            words = [f.load("i32", f.word("rows", bit)) if bit < width else 0 for bit in bits]
            for k, half in enumerate(f.transposed(words)):
                shifted = f.op("shl", f.resize(str(half), "i32", "i64"), low)
                values[k] = f.op("or", values[k], shifted)
        for value, place in zip(values, f.integers(), strict=True):
            f.store(f.kind, f.resize(value, "i64", f.kind), place)
    return f.ptx()


def can_overflow(dtype: np.dtype[np.generic], width: int) -> bool:
    """Whether the type has a value that a port of this width does not take."""
    return _accepted(dtype, width) != _range_of(dtype)


def _accepted(dtype: np.dtype[np.generic], width: int) -> tuple[int, int]:
    (least, most), (type_least, type_most) = bounds(width), _range_of(dtype)
    return max(least, type_least), min(most, type_most)


def _range_of(dtype: np.dtype[np.generic]) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype.str).min, np.iinfo(dtype.str).max)


class _Transposer(Kernel):
    def __init__(self, dtype: np.dtype[np.generic]) -> None:
        super().__init__(("integers", "rows", "misfit"), ("rows_pitch", "last"))
        self.kind, self._dtype = f"i{8 * dtype.itemsize}", dtype

    def integers(self) -> list[str]:
        """The addresses of this thread's integers."""
        steps = (self.op("mul", "%threads", k) for k in range(VECTORS_A_THREAD))
        indices = (self.least(self.op("add", self.thread, step), "%last") for step in steps)
        return [self.at("%integers", index, self.kind) for index in indices]

    def widen(self, value: str) -> str:
        """An item as a 64-bit integer. A Boolean is 1 if any bit of its byte is set."""
        if self._dtype.kind == "b":
            return self.resize(self.op("icmp ne", value, 0, self.kind), "i1", "i64")
        if self._dtype.kind == "i" and self.kind != "i64":
            return self.let(f"sext {self.kind} {value} to i64")
        return self.resize(value, self.kind, "i64")

    def transposed(self, words: list[IrValue] | list[str]) -> list[IrValue]:
        """Bit `k` of word `j` becomes bit `j` of word `k`. LLVM drops what no result needs."""
        rows: list[IrValue] = list(words)
        for distance in (16, 8, 4, 2, 1):
            mask = (2**32 - 1) // (2**distance + 1)  # every other field of so many bits
            for k in (k for k in range(32) if not k & distance):
                low, high = rows[k], rows[k + distance]
                if low or high:
                    up = self.op("shl", high, distance, "i32")
                    down = self.op("lshr", low, distance, "i32")
                    rows[k] = self.lop3(_SELECT, [low, up, mask])
                    rows[k + distance] = self.lop3(_SELECT, [down, high, mask])
        return rows
