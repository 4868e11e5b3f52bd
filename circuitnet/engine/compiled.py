"""The engines that run machine code: from a circuit to steps, and from arrays to a run of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from circuitnet.engine.cover import quick_cover, tight_cover
from circuitnet.engine.fields import field_steps, repeated
from circuitnet.engine.interface import Field
from circuitnet.engine.jit import jit_steps
from circuitnet.engine.machine import Processor
from circuitnet.engine.program import make_program
from circuitnet.engine.steps import (
    BLOCK_VECTORS,
    SLOT_BYTES,
    Step,
    Workspaces,
    address,
    shared,
)
from circuitnet.engine.tape import tape_steps
from circuitnet.engine.transfers import copy_rows
from circuitnet.logic.aig import Aig
from circuitnet.logic.lowering import lower
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array
from circuitnet.system.collector import collector_paused

RECIPES = {"tape": (quick_cover, tape_steps), "jit": (tight_cover, jit_steps)}


class Compiled:
    """The `tape` or `jit` engine, for the values of `nodes`."""

    least_vectors = BLOCK_VECTORS
    most_vectors = 2**24

    @collector_paused()
    def __init__(self, name: str, circuit: Circuit, nodes: Indices) -> None:
        cover, make_steps = RECIPES[name]
        aig = Aig(len(circuit.input_nodes.nodes))
        literals = lower(circuit, aig, aig.inputs)
        program = make_program(aig, [literals[node] for node in nodes.tolist()], cover)
        self._processor = Processor.host()
        (self._steps,), self._keep_alive = make_steps(program, self._processor)
        offsets = np.array(program.slots, np.int64) * SLOT_BYTES
        self._input_offsets = offsets[: program.input_count].copy()
        self._output_offsets = offsets[program.outputs]
        self._workspaces = Workspaces(self._processor, program.slot_count)

    def one(self, bits: Sequence[int]) -> list[int]:
        out = np.empty((len(self._output_offsets), 1), np.uint64)
        self.packed(np.array(bits, np.uint64)[:, None], out)
        return list((out.astype(np.uint8) & 1).tobytes())

    def packed(self, words: Array, out: Array) -> None:
        load = self._rows(words, self._input_offsets, inward=True)
        save = self._rows(out, self._output_offsets, inward=False)
        self._run([load, *self._steps, save], 64 * words.shape[1])

    def integers(self, inputs: list[Field], outputs: list[Field], count: int) -> bool:
        inputs = [field if len(field.values) == count else repeated(field) for field in inputs]
        load = field_steps(self._processor, inputs, self._input_offsets, inward=True)
        save = field_steps(self._processor, outputs, self._output_offsets, inward=False)
        return self._run([*load, *self._steps, *save], count)

    def _run(self, steps: list[Step], vectors: int) -> bool:
        with self._workspaces.lend() as workspace:
            return workspace.run(steps, vectors)

    def _rows(self, words: Array, offsets: Array, *, inward: bool) -> Step:
        function = shared(self._processor, copy_rows, inward)
        return Step(function, address(words), words.strides[0], address(offsets), len(offsets))
