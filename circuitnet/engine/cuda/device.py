"""Finding CuPy and a GPU, and the few array operations that run there beside our kernels."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from circuitnet.engine.sources import GOLDEN, ROUNDS, Source
from circuitnet.model.errors import CircuitError
from circuitnet.system.extras import require

OnDevice = Any  # a CuPy array


def cupy() -> Any:
    """The CuPy module, if it is installed and has a GPU to work with."""
    module = require("cupy", 'engine "cuda"', "It also needs an NVIDIA GPU.")
    try:
        module.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        raise CircuitError(f'engine "cuda" found no NVIDIA GPU that works: {error}') from None
    return module


def load(texts: Sequence[str]) -> list[Any]:
    """The kernel in each PTX text, compiled for the present device. CuPy takes PTX only by path."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.ptx") for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, "ascii")
        loaded = [cupy().RawModule(path=str(path)).get_function("stretch") for path in paths]
        for kernel in loaded:
            kernel.compile()
    return loaded


def generate(source: Source, start: int, count: int) -> OnDevice:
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


def slice_words(values: OnDevice, width: int) -> OnDevice:
    """The low bits of up to 64-bit integers, as packed rows."""
    xp = cupy()
    padded = xp.zeros(-(-len(values) // 64) * 64, np.uint64)
    padded[: len(values)] = values.astype(np.uint64)
    bits = padded >> xp.arange(width, dtype=np.uint64)[:, None] & np.uint64(1)
    return xp.packbits(bits.astype(np.uint8), bitorder="little").view(np.uint64).reshape(width, -1)


def join_words(words: OnDevice, count: int) -> OnDevice:
    """The reverse, for the first `count` vectors."""
    xp = cupy()
    bits = xp.unpackbits(words.ravel().view(np.uint8), bitorder="little").reshape(len(words), -1)
    places = xp.arange(len(words), dtype=np.uint64)[:, None]
    return (bits[:, :count].astype(np.uint64) << places).sum(axis=0, dtype=np.uint64)
