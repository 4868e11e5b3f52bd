"""The `tape` and `jit` engines for one run of a clocked circuit, or for one vector.

`layouts.py` compiles the gates of a cycle, and `clock_loop.py` the loop around them. This module
brings the ports' values to that loop, from arrays, from one integer, or from a dict.
"""

from __future__ import annotations

import ctypes

import numpy as np

from circuitnet.engine.compiler.clocked import WORD_BITS, cycle_graph
from circuitnet.engine.interface import Field, PortWidths, RowFunction, Settling, limb_widths
from circuitnet.engine.native.clock_loop import clock_loop, hold_function
from circuitnet.engine.native.dict_calls import can_compile, row_function
from circuitnet.engine.native.layouts import choose_layout
from circuitnet.engine.native.llvm import Code, Processor
from circuitnet.engine.native.runtime import SLOT_BYTES, Workspaces, address
from circuitnet.engine.native.transfer import field_steps, repeated
from circuitnet.engine.state import State
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array


class OneRun:
    """A `OneRunEngine`. Its loop takes and gives port bits in words of 32.

    `words[k, cycle]` holds the bits from `32*k`. If the inputs have a single column, they are held
    for all cycles. If the outputs have a single column, it receives the last cycle's.
    """

    least_vectors = most_vectors = 1

    def __init__(
        self, name: str, circuit: Circuit, nodes: Indices, settling: Settling | None
    ) -> None:
        self._processor = Processor.host()
        self._layout = layout = choose_layout(name, cycle_graph(circuit, nodes), self._processor)
        self.pass_seconds = layout.pass_seconds
        self._steps = np.array([step for stage in layout.stages for step in stage], np.int64)
        self._code = Code(self._processor)
        loop = self._code.add("loop", clock_loop(layout, address(self._steps), settling).text())
        # The layout's memory follows the outputs, and must start at a multiple of eight bytes.
        output_words = len(layout.wiring.outputs) + len(layout.wiring.outputs) % 2
        self._hold_address = self._code.add("hold", hold_function(loop, output_words).text())
        # With no argument types declared, ctypes passes bytes, buffers and small ints soonest.
        self._hold = ctypes.CFUNCTYPE(None)(self._hold_address)
        self._loop = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8)(loop)
        self._input_bits, self._output_bits = len(layout.wiring.inputs), len(nodes)
        self._input_bytes = 4 * -(-self._input_bits // WORD_BITS)
        self._output_bytes = 4 * output_words
        self._buffer = ctypes.c_char * (self._output_bytes + layout.size)
        self._offsets = SLOT_BYTES * np.arange(max(self._input_bits, self._output_bits, 1))
        self._workspaces = Workspaces(self._processor, len(self._offsets))

    def hold(self, state: State, inputs: int, count: int, clock: bool) -> int:
        buffer = self._buffer()
        given = inputs.to_bytes(self._input_bytes, "little")
        self._hold(buffer, state.addresses, given, count, clock)
        return int.from_bytes(buffer.raw[: self._output_bytes], "little")

    def quicken(self, slow: RowFunction, ports: PortWidths, clock: bool) -> RowFunction:
        if not can_compile(ports):
            return slow
        size = ctypes.sizeof(self._buffer)
        return row_function(self._hold_address, size, ports, clock, slow, owner=self)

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
        """Copy bits between fields of different widths, by transposing into slots and out again."""
        steps = field_steps(self._processor, sources, self._offsets, inward=True)
        steps += field_steps(self._processor, targets, self._offsets, inward=False)
        with self._workspaces.lend() as workspace:
            workspace.run(steps, count)


def _words(bits: int, cycles: int) -> tuple[Array, list[Field]]:
    widths = limb_widths(bits, WORD_BITS)
    words = np.empty((len(widths), cycles), np.uint32)
    return words, [Field(row, width, True) for row, width in zip(words, widths, strict=True)]


def _column(field: Field) -> Field:
    return Field(field.values[:, 0], field.width, field.checked)
