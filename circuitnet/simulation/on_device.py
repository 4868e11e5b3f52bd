"""Simulating on CuPy arrays, which never leave the GPU."""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from circuitnet.engine.cuda.device import OnDevice, cupy, join_words, slice_words
from circuitnet.engine.cuda.engine import Cuda
from circuitnet.model.errors import CircuitError
from circuitnet.model.values import check_range, common_shape, fits, whole
from circuitnet.simulation.columns import result_type

_VECTORS_A_PIECE = 2**20  # each is spread over 8 bytes a bit on its way to being packed


def simulate_on_device(
    engine: Cuda,
    given: Mapping[str, Any],
    inputs: Mapping[str, int],
    outputs: Mapping[str, int],
    compact: bool,
) -> dict[str, OnDevice]:
    xp = cupy()
    for name, width in (*inputs.items(), *outputs.items()):
        if width > 64:
            raise CircuitError(
                f"{name!r} has {width:,} bits, and a CuPy array's integers have at most 64;"
                " use simulate_packed, or numpy arrays"
            )
    values = {
        name: _checked(given[name], width, f"input {name!r}") for name, width in inputs.items()
    }
    shape = common_shape(values)
    results = {
        name: xp.empty(shape, result_type(width, compact)) for name, width in outputs.items()
    }
    flat = {name: v if isinstance(v, int) else xp.asarray(v).ravel() for name, v in values.items()}
    for start in range(0, prod(shape), _VECTORS_A_PIECE):
        count = min(_VECTORS_A_PIECE, prod(shape) - start)
        piece = slice(start, start + count)
        rows = [
            slice_words(
                xp.full(count, v % 2**64, np.uint64) if isinstance(v, int) else v[piece], width
            )
            for v, width in zip(flat.values(), inputs.values(), strict=True)
        ]
        words, row = engine.on_device(xp.concatenate(rows)), 0
        for name, width in outputs.items():
            joined = join_words(words[row : row + width], count)
            results[name].ravel()[piece] = joined.astype(results[name].dtype)
            row += width
    return results


def packed_on_device(engine: Cuda, words: OnDevice, out: OnDevice) -> OnDevice:
    xp = cupy()
    if out is not None and (out.strides[1] != 8 or xp.may_share_memory(words, out)):
        out[:] = packed_on_device(engine, words, None)
        return out
    return engine.on_device(words if words.strides[1] == 8 else xp.ascontiguousarray(words), out)


def _checked(value: Any, width: int, what: str) -> Any:
    if not isinstance(value, cupy().ndarray):
        value = whole(value, what)
        check_range(value, width, what)
        return (
            value
            if isinstance(value, int) or value.dtype != object
            else (value % 2**64).astype("u8")
        )
    if value.dtype.kind not in "biu":
        raise CircuitError(f"{what} is on the GPU, where it must hold integers, not {value.dtype}")
    if not fits(value, width):
        check_range(value.get(), width, what)
    return value
