"""Trying every input vector on a GPU, for `engine/search.py`.

Each thread works out its inputs from its own number, in registers, and reports only a vector that
makes the output 1. So no vector is ever in memory, and one integer comes back for a whole piece of
the search.
"""

from __future__ import annotations

import numpy as np

from circuitnet.engine.cuda.device import started_cupy
from circuitnet.engine.cuda.engine import LoadedProgram
from circuitnet.engine.cuda.ptx import VECTORS_A_THREAD, ProgramKernel
from circuitnet.engine.native.ir import IrValue
from circuitnet.logic.aig import Aig
from circuitnet.logic.truth_tables import counting

_INPUTS_IN_A_WORD = 5  # these vary among a thread's 32 vectors, and the others between threads
_NONE = 2**63 - 1  # beyond every vector


class CudaSearch:
    """Looks for a vector that makes the literal `output` 1. Input `i` is bit `i` of a vector."""

    def __init__(self, aig: Aig, output: int) -> None:
        self._program = LoadedProgram(aig, [output], _SearchKernel)

    def first_true(self, start: int, stop: int) -> int | None:
        """The least such vector from `start` up to `stop`, which are multiples of 32."""
        found = started_cupy().full(1, _NONE, np.uint64)
        step = self._program.vectors_a_launch(rows=0)
        for first in range(start, stop, step):
            threads = min(step, stop - first) // VECTORS_A_THREAD
            self._program.launch(threads, found, first // VECTORS_A_THREAD)
        [vector] = found.get().tolist()
        return None if vector == _NONE else int(vector)


class _SearchKernel(ProgramKernel):
    def __init__(self) -> None:
        super().__init__(("found",), ("first_word",))
        self._word = self.op("add", "%first_word", self.thread)

    def input(self, bit: int) -> IrValue:
        if bit < _INPUTS_IN_A_WORD:
            return counting(_INPUTS_IN_A_WORD)[0][bit]
        on_top = self.op("shl", self._word, 63 - (bit - _INPUTS_IN_A_WORD))
        return self.resize(self.op("ashr", on_top, 63), "i64", "i32")

    def output(self, bit: int, value: IrValue) -> None:
        with self.when(self.op("icmp ne", value, 0, "i32")):
            place = self.resize(
                self.intrinsic("i32", "cttz.i32", f"i32 {value}", "i1 true"), "i32", "i64"
            )
            vector = self.op("add", self.op("mul", self._word, VECTORS_A_THREAD), place)
            self.let(f"atomicrmw umin {self.pointer} %found, i64 {vector} monotonic")
