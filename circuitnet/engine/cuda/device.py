"""Starting CUDA through CuPy, loading and launching kernels, and making arrays on the GPU.

CUDA is started as late as possible, since it does not work in a process that is forked afterwards.
"""

from __future__ import annotations

import os
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from circuitnet.engine.cuda.ptx import KERNEL_NAME, THREADS_A_BLOCK
from circuitnet.engine.native.generators import GOLDEN, ROUNDS, Generator
from circuitnet.model.errors import CircuitError
from circuitnet.system.extras import install_command, require

OnDevice = Any  # a CuPy array

_started_by: int | None = None  # the id of the process in which CUDA was started


def cupy() -> Any:
    """The CuPy module. Importing it does not start CUDA, so a process may still fork afterwards."""
    return require("cupy", 'engine "cuda"', "It also needs an NVIDIA GPU.")


def started_cupy() -> Any:
    """The CuPy module, with CUDA started and known to work. Call it only where work is done."""
    global _started_by
    xp = cupy()
    if _started_by == os.getpid():
        return xp
    after_fork = (
        "CUDA does not work in a process that was forked after it started;"
        ' give a process pool mp_context=multiprocessing.get_context("spawn")'
    )
    if _started_by is not None:
        raise CircuitError(after_fork)
    try:
        xp.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        # A fork gives this error too, if another library had started CUDA in the parent.
        hint = f"\n{after_fork}" if "cudaErrorInitializationError" in str(error) else ""
        raise CircuitError(f'engine "cuda" found no NVIDIA GPU that works: {error}{hint}') from None
    try:
        xp.arange(1)  # CuPy compiles even this, with the toolkit's NVRTC and headers
    except (RuntimeError, xp.cuda.compiler.CompileException) as error:
        cause = str(error).strip().partition("\n")[0]
        raise CircuitError(
            f'engine "cuda" found a GPU, but CuPy cannot run on it: {cause}\n'
            f"If the CUDA Toolkit is missing, install it with:\n  {install_command('cupy')}"
        ) from None
    _started_by = os.getpid()
    return xp


class Kernels:
    """The kernels of some PTX texts, loaded on each device that asks, and unloaded with this.

    They go through `cupy.cuda.Module`, because `cupy.RawModule` caches what it loads for ever.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        self._loaded: dict[int, list[Any]] = {}
        self._lifetime = np.empty(0)  # It goes after any `__del__` has run, as in `llvm.Code`.
        weakref.finalize(self._lifetime, _unload, cupy(), self._loaded).atexit = False

    def on_present_device(self) -> list[Any]:
        xp = started_cupy()
        device = xp.cuda.Device().id
        if device not in self._loaded:
            self._loaded.setdefault(device, [_load(xp, text) for text in self._texts])
        return self._loaded[device]

    def launch(self, threads: int, *arguments: OnDevice | int) -> None:
        """Queue each kernel in turn on the present stream. `ptx.Kernel` has their parameters."""
        typed = tuple(np.int64(a) if isinstance(a, int) else a for a in (*arguments, threads))
        for kernel in self.on_present_device():
            kernel((blocks_for(threads),), (THREADS_A_BLOCK,), typed)


def blocks_for(threads: int) -> int:
    return -(-threads // THREADS_A_BLOCK)


def _load(xp: Any, text: str) -> Any:
    module = xp.cuda.Module()
    module.load(text.encode("ascii"))
    return module.get_function(KERNEL_NAME)  # which holds the only reference to the module


def _unload(xp: Any, loaded: dict[int, list[Any]]) -> None:
    """A launch returns at once, so wait for those in flight before dropping their code."""
    if _started_by == os.getpid():
        for device, kernels in loaded.items():
            with xp.cuda.Device(device) as present:
                present.synchronize()
                kernels.clear()


def as_cupy(array: Any, what: str) -> OnDevice:
    """Any library's GPU array as a CuPy array that shares its memory."""
    xp = started_cupy()
    if isinstance(array, xp.ndarray):
        return array
    try:
        # DLPack comes first, since with it the array's library waits for its own pending work.
        return xp.from_dlpack(array) if hasattr(array, "__dlpack__") else xp.asarray(array)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise CircuitError(f"{what} is a GPU array that CuPy cannot read: {error}") from None


def generate(source: Generator, start: int, count: int) -> OnDevice:
    """`source.words(start, count)`, made on the device."""
    xp = cupy()
    word = xp.arange(start // 64, (start + count) // 64, dtype=np.uint64)
    table = xp.asarray(source.table)
    key, bit = table[:, :1], table[:, 1:]
    if not source.is_random:
        return xp.where(word & bit, ~key, key)
    value = key + word * np.uint64(GOLDEN)
    for shift, factor in ROUNDS:
        value = (value ^ value >> np.uint64(shift)) * np.uint64(factor)
    return value
