"""The `tape` and `jit` engines for many independent vectors.

The constructor compiles a graph into steps. Each method puts those between steps that load the
inputs and steps that save the outputs, in the form that its caller has, and runs the list.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from circuitnet.engine.compiler.lut_mapping import quick_cover
from circuitnet.engine.compiler.program import Mapper
from circuitnet.engine.compiler.stages import Graph, StagedProgram, in_stages, staged_program
from circuitnet.engine.interface import Field
from circuitnet.engine.native.generators import Generator
from circuitnet.engine.native.jit import jit_mapper, jit_steps
from circuitnet.engine.native.llvm import Processor
from circuitnet.engine.native.runtime import (
    BLOCK_VECTORS,
    SLOT_BYTES,
    Step,
    Workspaces,
)
from circuitnet.engine.native.sums import sum_step
from circuitnet.engine.native.tape import tape_steps
from circuitnet.engine.native.transfer import any_ones_step, field_steps, repeated, row_step
from circuitnet.model.values import Array


def mapper(name: str, narrow: bool = False) -> Mapper:
    """What covers a graph with operations for the engine `tape` or `jit`."""
    return quick_cover if name == "tape" else jit_mapper(Processor.host(), narrow)


def stage_steps(
    name: str, staged: StagedProgram, processor: Processor, narrow: bool = False
) -> tuple[list[list[Step]], object]:
    """The steps of each stage, its wide neurons last; and what must outlive them."""
    stages, code = (tape_steps if name == "tape" else jit_steps)(staged.program, processor, narrow)
    keep_alive = [code]
    for steps, plan in zip(stages, staged.sums, strict=False):
        if plan:
            step, tables = sum_step(plan, processor, narrow)
            steps.append(step)
            keep_alive.append(tables)
    return stages, keep_alive


class Compiled:
    """The `tape` or `jit` engine, for the literals `outputs` of a graph."""

    least_vectors = BLOCK_VECTORS
    most_vectors = 2**24

    def __init__(self, name: str, graph: Graph, outputs: Sequence[int]) -> None:
        self._processor = Processor.host()
        registers = 0 if name == "tape" else 32 if self._processor.has_avx512 else 16
        parts = in_stages(graph, outputs)
        staged = staged_program(graph.aig, outputs, mapper(name), parts, registers=registers)
        stages, self._keep_alive = stage_steps(name, staged, self._processor)
        self._steps = [step for stage in stages for step in stage]
        self._input_offsets = np.arange(graph.given, dtype=np.int64) * SLOT_BYTES
        self._output_offsets = np.array(staged.output_slots, np.int64) * SLOT_BYTES
        self._workspaces = Workspaces(self._processor, staged.slot_count)

    def packed(self, words: Array, out: Array) -> None:
        load = row_step(self._processor, words, self._input_offsets, inward=True)
        save = row_step(self._processor, out, self._output_offsets, inward=False)
        self._run([load, *self._steps, save], 64 * words.shape[1])

    def integers(self, inputs: list[Field], outputs: list[Field], count: int) -> bool:
        inputs = [field if len(field.values) == count else repeated(field) for field in inputs]
        load = field_steps(self._processor, inputs, self._input_offsets, inward=True)
        save = field_steps(self._processor, outputs, self._output_offsets, inward=False)
        return self._run([*load, *self._steps, *save], count)

    def generated(
        self, source: Generator, start: int, inputs: list[Field], outputs: list[Field], count: int
    ) -> None:
        """Fill both `inputs` and `outputs` for the source's vectors from `start` on."""
        make = source.step(self._processor, self._input_offsets, start)
        tell = field_steps(self._processor, inputs, self._input_offsets, inward=False)
        save = field_steps(self._processor, outputs, self._output_offsets, inward=False)
        self._run([make, *tell, *self._steps, *save], count)

    def fires(self, source: Generator, start: int, count: int) -> bool:
        """Whether any output is 1 for any of these vectors, whose count is rounded up to 512."""
        make = source.step(self._processor, self._input_offsets, start)
        look = any_ones_step(self._processor, self._output_offsets)
        return not self._run([make, *self._steps, look], count)

    def _run(self, steps: list[Step], vectors: int) -> bool:
        with self._workspaces.lend() as workspace:
            return workspace.run(steps, vectors)
