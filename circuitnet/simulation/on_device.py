"""Simulating on GPU arrays, of CuPy or of another library, on the device that holds them.

This is the counterpart of `ports.py` and `dispatch.py` for such arrays. They are checked, packed,
evaluated and unpacked on the GPU, and the results stay there.
"""

from __future__ import annotations

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np

from circuitnet.engine.gpu import Cuda, OnDevice, as_cupy, cupy
from circuitnet.engine.interface import Field
from circuitnet.model.errors import CircuitError
from circuitnet.model.values import check_range, common_shape, on_gpu, whole
from circuitnet.simulation.ports import result_type


def simulate_on_device(
    engine: Cuda,
    given: Mapping[str, Any],
    inputs: Mapping[str, int],
    outputs: Mapping[str, int],
    compact: bool,
) -> dict[str, OnDevice]:
    """The outputs as CuPy arrays, on the device of the first input that is on one."""
    for name, width in (*inputs.items(), *outputs.items()):
        if width > 64:
            raise CircuitError(
                f"{name!r} has {width:,} bits, and a GPU array's integers have at most 64;"
                " use simulate_packed, or numpy arrays"
            )
    on_device = {
        name: as_cupy(given[name], f"input {name!r}") for name in inputs if on_gpu(given[name])
    }
    values = {
        name: _checked(on_device.get(name, given[name]), width, f"input {name!r}")
        for name, width in inputs.items()
    }
    with next(iter(on_device.values())).device:
        return _simulate(engine, values, inputs, outputs, compact)


def _simulate(
    engine: Cuda,
    values: Mapping[str, Any],
    inputs: Mapping[str, int],
    outputs: Mapping[str, int],
    compact: bool,
) -> dict[str, OnDevice]:
    xp = cupy()
    shape = common_shape(values)
    results = {
        name: xp.empty(shape, result_type(width, compact)) for name, width in outputs.items()
    }
    given = [_field(values[name], width) for name, width in inputs.items()]
    wanted = [Field(results[name].ravel(), width) for name, width in outputs.items()]
    if not engine.integers_on_device(given, wanted, prod(shape)):
        for name, width in inputs.items():
            if isinstance(values[name], xp.ndarray):
                check_range(values[name].get(), width, f"input {name!r}")
    return results


def packed_on_device(engine: Cuda, words: Any, out: Any) -> Any:
    """`out`, filled with the results, or a new CuPy array if it is None."""
    xp, source = cupy(), as_cupy(words, "words")
    with source.device:
        if source.strides[1] != 8:
            source = xp.ascontiguousarray(source)
        if out is None:
            return engine.on_device(source)
        target = as_cupy(out, "out")
        if target.device != source.device:
            raise CircuitError(
                f"words is on GPU {source.device.id}, but out is on GPU {target.device.id}"
            )
        if _is_read_only(out):
            raise CircuitError("out must be writable, but its library marks it as read-only")
        if target.strides[1] != 8 or xp.may_share_memory(source, target):
            target[:] = engine.on_device(source)
        else:
            engine.on_device(source, target)
    return out


def _is_read_only(array: Any) -> bool:
    """CuPy has no read-only arrays, so it would write into one of JAX's, which must not change."""
    interface = getattr(array, "__cuda_array_interface__", None)
    return bool(interface and interface["data"][1])


def _checked(value: Any, width: int, what: str) -> Any:
    """An input's value. The range of an array on the GPU is checked later, as it is packed."""
    if not isinstance(value, cupy().ndarray):
        value = whole(value, what)
        check_range(value, width, what)
    elif value.dtype.kind not in "biu":
        raise CircuitError(f"{what} is on the GPU, where it must hold integers, not {value.dtype}")
    return value


def _field(value: Any, width: int) -> Field:
    """A checked value as an array on the present device."""
    xp = cupy()
    on_host = not isinstance(value, xp.ndarray)
    if isinstance(value, int) or value.dtype == object:
        value = np.asarray(value % 2**width).astype(np.uint64)
    # Unlike numpy's, CuPy's `ravel` may give a view with gaps, which no kernel expects.
    return Field(xp.ascontiguousarray(xp.asarray(value)).ravel(), width, checked=on_host)
