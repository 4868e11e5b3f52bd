"""The engines that run machine code: from a circuit to steps, and from arrays to a run of them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from circuitnet.engine.cover import quick_cover, tight_cover
from circuitnet.engine.interface import Field
from circuitnet.engine.jit import jit_steps
from circuitnet.engine.machine import Processor
from circuitnet.engine.program import make_program
from circuitnet.engine.steps import (
    BLOCK_VECTORS,
    SLOT_BYTES,
    SLOT_VECTORS,
    Step,
    Workspace,
    address,
    shared,
)
from circuitnet.engine.tape import tape_steps
from circuitnet.engine.transfers import copy_rows, join_integers, slice_integers
from circuitnet.logic.aig import Aig
from circuitnet.logic.lowering import lower
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array, bounds
from circuitnet.system.collector import collector_paused

_RECIPES = {"tape": (quick_cover, tape_steps), "jit": (tight_cover, jit_steps)}


class Compiled:
    """The `tape` or `jit` engine, for the values of `nodes`."""

    least_vectors = BLOCK_VECTORS
    most_vectors = 2**24

    @collector_paused()
    def __init__(self, name: str, circuit: Circuit, nodes: Indices) -> None:
        cover, make_steps = _RECIPES[name]
        aig = Aig(len(circuit.input_nodes.nodes))
        literals = lower(circuit, aig, aig.inputs)
        program = make_program(aig, [literals[node] for node in nodes.tolist()], cover)
        self._processor = Processor.host()
        self._steps, self._keep_alive = make_steps(program, self._processor)
        self._slot_count = program.slot_count
        offsets = np.array(program.slots, np.int64) * SLOT_BYTES
        self._input_offsets = offsets[: program.input_count].copy()
        self._output_offsets = offsets[program.outputs]
        self._idle: list[Workspace] = []

    def one(self, bits: Sequence[int]) -> list[int]:
        out = np.empty((len(self._output_offsets), 1), np.uint64)
        self.packed(np.array(bits, np.uint64)[:, None], out)
        return list((out.astype(np.uint8) & 1).tobytes())

    def packed(self, words: Array, out: Array) -> None:
        load = self._rows(words, self._input_offsets, inward=True)
        save = self._rows(out, self._output_offsets, inward=False)
        self._run([load, *self._steps, save], 64 * words.shape[1])

    def integers(self, inputs: list[Field], outputs: list[Field], count: int) -> bool:
        inputs = [field if len(field.values) == count else _repeated(field) for field in inputs]
        load = self._fields(inputs, self._input_offsets, inward=True)
        save = self._fields(outputs, self._output_offsets, inward=False)
        return self._run([*load, *self._steps, *save], count)

    def _run(self, steps: list[Step], vectors: int) -> bool:
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace(self._processor, self._slot_count)
        fits = workspace.run(steps, vectors)
        self._idle.append(workspace)
        return fits

    def _rows(self, words: Array, offsets: Array, *, inward: bool) -> Step:
        function = shared(self._processor, copy_rows, inward)
        return Step(function, address(words), words.strides[0], address(offsets), len(offsets))

    def _fields(self, fields: list[Field], offsets: Array, *, inward: bool) -> list[Step]:
        steps, place = [], address(offsets)
        write = slice_integers if inward else join_integers
        for values, width, checked in fields:
            function = shared(self._processor, write, values.dtype)
            fits = (0, -1) if checked else _accepted(values.dtype, width)
            steps.append(Step(function, address(values), values.strides[0], place, width, *fits))
            place += width * offsets.itemsize
        return steps


def _repeated(field: Field) -> Field:
    """A single value as one column's worth with no stride, which is read for every column."""
    column = field.values.repeat(SLOT_VECTORS)
    return field._replace(values=np.ndarray(column.shape, column.dtype, column, strides=(0,)))


@cache
def _accepted(dtype: np.dtype[np.integer], width: int) -> tuple[int, int]:
    """The least value that fits, and how far above it the greatest is, as an int64 holds that."""
    least, most = bounds(width)
    least, most = max(least, np.iinfo(dtype).min), min(most, np.iinfo(dtype).max)
    return least, (most - least + 2**63) % 2**64 - 2**63
