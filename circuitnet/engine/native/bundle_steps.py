"""What the two kinds of machine code for bundles share: their steps, memory and constants.

`permutes.py` writes the code for AVX-512 VBMI, and `shuffles.py` for AVX2. In both, the wiring and
the truth tables are *constants* in memory, with a byte for each lane.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from circuitnet.engine.compiler.bundles import BundledCycle, Level
from circuitnet.engine.native.llvm import Code, Processor
from circuitnet.engine.native.runtime import Step, StepFunction, address, aligned
from circuitnet.model.values import Array

_LINE_BYTES = 64


def memory_bytes(cycle: BundledCycle) -> int:
    """The memory that a cycle needs: its words, then its planes from the next cache line on."""
    return 8 * cycle.word_count + _LINE_BYTES * (1 + -(-8 * cycle.plane_count // _LINE_BYTES))


class BundleStep(StepFunction, ABC):
    """A step that evaluates some levels. Its arguments are its two arrays of constants."""

    # Otherwise LLVM spills registers to places that straddle two cache lines.
    attributes = "nounwind alignstack(64)"
    stretch_bundles: ClassVar[int]  # about so many make a function, as LLVM is slow on long ones
    lut_seconds: ClassVar[float]  # what a LUT would take on narrow slots, on the same processor

    def __init__(self, name: str, word_count: int) -> None:
        super().__init__(name, ("vectors", "masks"))
        self._vector_array, self._mask_array = self.array("vectors"), self.array("masks")
        self._vectors: dict[bytes, int] = {}  # each constant, and its place in its array
        self._masks: dict[bytes, int] = {}
        after_words = self.at("%slots", 8 * word_count + _LINE_BYTES - 1)
        self._planes = self.intrinsic(
            "ptr", "ptrmask.p0.i64", f"ptr {after_words}", f"i64 {-_LINE_BYTES}"
        )

    @staticmethod
    @abstractmethod
    def estimated_seconds(cycle: BundledCycle) -> float:
        """About how long a cycle takes. A wrong estimate costs time, but never changes a result."""

    @abstractmethod
    def evaluate(self, level: Level) -> None:
        """Add the code for a level, or for a part of one."""

    def finish(self) -> tuple[Array, Array]:
        """End the function, and return its constants."""
        self.do("ret i64 0")
        return _as_array(self._vectors), _as_array(self._masks)

    def _word(self, word: int) -> str:
        return self.at("%slots", word, "i64")

    def _vector(self, values: Array) -> str:
        """Load a constant that has a byte for each lane."""
        place = self._vectors.setdefault(values.astype(np.uint8).tobytes(), len(self._vectors))
        return self.load(f"<{len(values)} x i8>", self._vector_array, place)

    def _mask(self, lanes: Array) -> str:
        """Load a constant that has a bit for each of 64 lanes."""
        bits = np.packbits(lanes, bitorder="little").tobytes()
        place = self._masks.setdefault(bits, len(self._masks))
        return self.load("<64 x i1>", self.at(self._mask_array, place, "i64"))


def bundle_steps(
    cycle: BundledCycle, kind: type[BundleStep], processor: Processor
) -> tuple[list[list[Step]], object]:
    """The steps that run each stage of `cycle`, and what must outlive them."""
    code = Code(processor)
    constants: list[Array] = []

    def compiled(levels: list[Level]) -> Step:
        f = kind(f"stretch{len(constants)}", cycle.word_count)
        for level in levels:
            f.evaluate(level)
        constants.extend(own := f.finish())
        return Step(code.add(f.name, f.text()), tuple(map(address, own)))

    steps = [list(map(compiled, _stretches(stage, kind.stretch_bundles))) for stage in cycle.stages]
    return steps, (code, constants)


def _stretches(levels: list[Level], most: int) -> Iterator[list[Level]]:
    stretch: list[Level] = []
    size = 0
    for level in levels:
        for first in range(0, len(level), most):
            if size >= most:
                yield stretch
                stretch, size = [], 0
            stretch.append(level[first : first + most])
            size += len(stretch[-1])
    yield stretch


def _as_array(constants: dict[bytes, int]) -> Array:
    joined = b"".join(constants)
    array = aligned(len(joined))
    array[:] = np.frombuffer(joined, np.uint8)
    return array
