"""Compiled cycles for a single run, on narrow slots."""

from __future__ import annotations

import ctypes

import numpy as np

from circuitnet.engine.clock_loop import clock_loop, hold_function
from circuitnet.engine.compiled import RECIPES
from circuitnet.engine.cycle import WORD_BITS, cycle_program
from circuitnet.engine.fields import field_steps, repeated
from circuitnet.engine.interface import Field, limb_widths
from circuitnet.engine.machine import Code, Processor
from circuitnet.engine.state import State
from circuitnet.engine.steps import SLOT_BYTES, Workspaces, address
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array
from circuitnet.system.collector import collector_paused


class OneRun:
    """The loop takes and gives all port bits in words: `words[k, cycle]` has 32 from bit `32*k`.

    Inputs for one cycle only are held, and outputs for one cycle only are the last one's.
    """

    least_vectors = most_vectors = 1

    @collector_paused()
    def __init__(self, name: str, circuit: Circuit, nodes: Indices) -> None:
        cover, make_steps = RECIPES[name]
        cycle = cycle_program(circuit, nodes, cover, narrow=True)
        self._processor = Processor.host()
        stages, self._keep_alive = make_steps(cycle.program, self._processor, narrow=True)
        self._steps = np.array([step for stage in stages for step in stage], np.int64)
        self._code = Code(self._processor)
        loop = self._code.add("loop", clock_loop(cycle, stages, address(self._steps)).text())
        # With no argument types declared, ctypes passes bytes, buffers and small ints soonest.
        self._hold = ctypes.CFUNCTYPE(None)(
            self._code.add("hold", hold_function(loop, len(cycle.outputs)).text())
        )
        self._loop = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8)(loop)
        self._input_bytes = 4 * -(-cycle.state.start // WORD_BITS)
        self._output_bytes = 4 * len(cycle.outputs)
        self._buffer = ctypes.c_char * (self._output_bytes + 4 * cycle.program.slot_count)
        self._input_bits, self._output_bits = cycle.state.start, len(nodes)
        self._offsets = SLOT_BYTES * np.arange(max(self._input_bits, self._output_bits, 1))
        self._workspaces = Workspaces(self._processor, len(self._offsets))

    def hold(self, state: State, inputs: int, count: int, clock: bool) -> int:
        buffer = self._buffer()
        given = inputs.to_bytes(self._input_bytes, "little")
        self._hold(buffer, state.addresses, given, count, clock)
        return int.from_bytes(buffer.raw[: self._output_bytes], "little")

    def cycles(
        self, state: State, inputs: list[Field], outputs: list[Field], count: int, clock: bool
    ) -> None:
        moving = count > 1 and any(field.values.strides[0] for field in inputs)
        length = count if moving else 1
        given, given_fields = _words(self._input_bits, length)
        inputs = [_column(f) if f.values.strides[0] else repeated(f) for f in inputs]
        self._regroup(inputs, given_fields, length)
        results, result_fields = _words(self._output_bits, count if outputs else 1)
        ports = address(given), length, address(results), results.shape[1]
        self._loop(self._buffer(), state.addresses, *ports, count, clock)
        if outputs:
            self._regroup(result_fields, list(map(_column, outputs)), count)

    def _regroup(self, sources: list[Field], targets: list[Field], count: int) -> None:
        """Give the same bits other boundaries, with cycles in the place of vectors."""
        steps = field_steps(self._processor, sources, self._offsets, inward=True)
        steps += field_steps(self._processor, targets, self._offsets, inward=False)
        with self._workspaces.lend() as workspace:
            workspace.run(steps, count)


def _words(bits: int, cycles: int) -> tuple[Array, list[Field]]:
    widths = limb_widths(bits, WORD_BITS)
    words = np.empty((len(widths), cycles), np.uint32)
    return words, [Field(row, width, True) for row, width in zip(words, widths, strict=True)]


def _column(field: Field) -> Field:
    return field._replace(values=field.values[:, 0])
