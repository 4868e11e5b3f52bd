"""The `cuda` engine: launching a program's kernels on packed words.

Words that are on the GPU already are used in place, and integers there are packed by the kernels of
`transpose.py`. Values in host memory are packed by the processor into pinned (page-locked) memory,
copied over, evaluated and copied back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

import numpy as np

from circuitnet.engine.compiler.lut_mapping import tight_cover
from circuitnet.engine.compiler.program import make_program
from circuitnet.engine.cuda.device import Kernels, OnDevice, blocks_for, started_cupy
from circuitnet.engine.cuda.ptx import THREADS_A_BLOCK, PackedKernel, ProgramKernel, program_ptx
from circuitnet.engine.cuda.transpose import can_overflow, join_ptx, slice_ptx
from circuitnet.engine.interface import Field
from circuitnet.engine.native.llvm import Processor
from circuitnet.engine.native.runtime import BLOCK_VECTORS, SLOT_BYTES, Workspaces
from circuitnet.engine.native.transfer import field_steps, repeated, row_step
from circuitnet.logic.aig import Aig
from circuitnet.model.values import Array

# A launch needs some millions of vectors to fill a large GPU; these bound the memory for it.
_DEVICE_BYTES = 2**30
_PINNED_BYTES = 2**25


class LoadedProgram:
    """The kernels that compute the literals `outputs` of a graph."""

    def __init__(
        self, aig: Aig, outputs: Sequence[int], new_kernel: Callable[[], ProgramKernel]
    ) -> None:
        self._xp = started_cupy()
        texts, self._slots = program_ptx(make_program(aig, outputs, tight_cover), new_kernel)
        self._kernels = Kernels(texts)
        self._kernels.on_present_device()  # now, and not in each thread that finds them missing

    def vectors_a_launch(self, rows: int) -> int:
        """How many vectors there is memory for, if each has so many bits beside its slots."""
        return _whole_blocks(_DEVICE_BYTES, 1 + rows + self._slots)

    def launch(self, threads: int, *arguments: OnDevice | int) -> None:
        slots = self._xp.empty((blocks_for(threads), self._slots, THREADS_A_BLOCK), np.uint32)
        # CuPy's pool gives this memory next only to work that is queued later on the same stream.
        self._kernels.launch(threads, slots, *arguments)


class Cuda:
    """Each calling thread has a stream of its own, so one's transfers overlap another's work."""

    least_vectors = BLOCK_VECTORS

    def __init__(self, aig: Aig, outputs: Sequence[int]) -> None:
        self._xp = started_cupy()
        self._device = self._xp.cuda.Device()
        self._program = LoadedProgram(aig, outputs, PackedKernel)
        self._transposers: dict[str, Kernels] = {}  # by their text
        self._inputs, self._outputs = len(aig.inputs), len(outputs)
        ports = self._inputs + self._outputs + 1
        self.launch_vectors = self._program.vectors_a_launch(ports)
        self.most_vectors = min(self.launch_vectors, _whole_blocks(_PINNED_BYTES, ports))
        self._processor, self._offsets = Processor.host(), SLOT_BYTES * np.arange(ports)
        self._workspaces = Workspaces(self._processor, ports)

    def on_device(self, words: OnDevice, out: OnDevice = None) -> OnDevice:
        """Packed words to packed words, on the present device and stream. Rows are contiguous."""
        xp = started_cupy()
        columns, step = words.shape[1], self.launch_vectors // 64
        out = xp.empty((self._outputs, columns), np.uint64) if out is None else out
        for start in range(0, columns, step):
            arrays = words[:, start : start + step], out[:, start : start + step]
            threads = 2 * min(step, columns - start)
            self._program.launch(threads, *arrays, *(array.strides[0] for array in arrays))
        return out

    def integers_on_device(self, inputs: list[Field], outputs: list[Field], count: int) -> bool:
        """`integers` for CuPy arrays, on the present device and stream.

        It waits for the GPU only if an input has to be checked, and then once.
        """
        xp = started_cupy()
        misfit = xp.zeros(1, np.uint32)
        for start in range(0, count, self.launch_vectors):
            piece = range(start, min(start + self.launch_vectors, count))
            words = xp.empty((self._inputs, -(-len(piece) // 64)), np.uint64)
            self._transpose(slice_ptx, inputs, piece, words, misfit)
            self._transpose(join_ptx, outputs, piece, self.on_device(words), misfit)
        unchecked = (field for field in inputs if not field.checked)
        return not (any(can_overflow(f.values.dtype, f.width) for f in unchecked) and misfit.get())

    def _transpose(
        self,
        write: Callable[..., str],
        fields: list[Field],
        piece: range,
        words: OnDevice,
        misfit: OnDevice,
    ) -> None:
        """Launch the kernel from `write` for each field, on a piece of it and its rows of words."""
        row = 0
        for values, width, _ in fields:
            if (text := write(values.dtype, width)) not in self._transposers:
                self._transposers.setdefault(text, Kernels([text]))
            part = values if len(values) == 1 else values[piece.start : piece.stop]
            arguments = part, words[row : row + width], misfit, words.strides[0], len(part) - 1
            self._transposers[text].launch(2 * words.shape[1], *arguments)
            row += width

    def packed(self, words: Array, out: Array) -> None:
        staged = _pinned(words.shape)
        staged[:] = words
        out[:] = self._there_and_back(staged)

    def integers(self, inputs: list[Field], outputs: list[Field], count: int) -> bool:
        """The processor packs the bits, so that only those travel."""
        processor, offsets, padded = self._processor, self._offsets, -(-count // 512) * 8
        inputs = [field if len(field.values) == count else repeated(field) for field in inputs]
        staged = _pinned((self._inputs, padded))
        with self._workspaces.lend() as workspace:
            steps = field_steps(processor, inputs, offsets, inward=True)
            steps.append(row_step(processor, staged, offsets[: self._inputs], inward=False))
            if not workspace.run(steps, count):
                return False
            result = self._there_and_back(staged)
            steps = [row_step(processor, result, offsets[: self._outputs], inward=True)]
            return workspace.run(
                steps + field_steps(processor, outputs, offsets, inward=False), count
            )

    @contextmanager
    def own_stream(self) -> Iterator[None]:
        started_cupy()  # the engine may have come here through a fork
        with self._device, self._xp.cuda.Stream.ptds:
            yield

    def _there_and_back(self, staged: Array) -> Array:
        result = _pinned((self._outputs, staged.shape[1]))
        with self.own_stream():
            words = self._xp.empty(staged.shape, np.uint64)
            words.set(staged)
            self.on_device(words).get(out=result)
        return result


def _pinned(shape: tuple[int, ...]) -> Array:
    started_cupy()
    array: Array = import_module("cupyx").empty_pinned(shape, np.uint64)
    return array


def _whole_blocks(size: int, rows: int) -> int:
    return BLOCK_VECTORS * max(1, 8 * size // rows // BLOCK_VECTORS)
