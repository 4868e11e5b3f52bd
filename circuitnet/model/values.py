"""Checking the values that users give to ports and neurons.

A value may be an integer, a list, or an array of almost any type. numpy would silently round a
fraction, wrap an overflow or drop a mask, so each value is checked before it is cast. `whole` makes
it integers, and `check_range` sees that they fit the port. In each function, `what` names the value
in an error message.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import isfinite
from numbers import Real
from typing import Any, TypeGuard, cast

import numpy as np
from numpy.typing import NDArray

from circuitnet.model.bit_arrays import integers_of, is_bit_array
from circuitnet.model.errors import CircuitError, brief, plural

Array = NDArray[Any]
Value = int | Array

_INTEGERS = (int, np.integer, np.bool_)
_DLPACK_CUDA = (2, 13)  # the device types kDLCUDA and kDLCUDAManaged


def on_gpu(value: object) -> bool:
    """Whether this is any library's array in CUDA memory, by DLPack or by CUDA's own interface."""
    if hasattr(type(value), "__dlpack_device__"):
        with suppress(BufferError, ValueError):  # DLPack has no name for where the array is
            return cast(Any, value).__dlpack_device__()[0] in _DLPACK_CUDA
    return hasattr(value, "__cuda_array_interface__")


def whole(value: object, what: str) -> Value:
    """`value` as an int, or as an array of numpy's or Python's integers, with nothing rounded."""
    if isinstance(value, int):
        return int(value)
    if type(value) is np.ndarray and value.ndim and value.dtype.kind in "iu":
        return value  # the usual case, which needs none of the checks below
    if on_gpu(value):
        raise CircuitError(
            f"{what} is on the GPU; copy it to a numpy array first. Only simulate and"
            ' simulate_packed of a Simulator with engine="cuda" take GPU arrays'
        )
    _refuse_masked(value, what)
    array = np.asarray(value) if hasattr(value, "dtype") else _from_sequence(value, what)
    if array.dtype.kind == "b":
        array = array.view(np.uint8)
        if array.max(initial=0) > 1:  # Pillow, for one, stores True as 255
            array = (array != 0).astype(np.uint8)
    elif array.dtype.kind == "f":
        array = _from_floats(array, what)
    elif array.dtype.kind == "O":
        array = _from_objects(array, what)
    elif is_bit_array(array):
        array = integers_of(array)
    elif array.dtype.kind not in "iu":
        raise CircuitError(f"{what} must hold whole numbers, not {array.dtype} values")
    return array if array.ndim else int(array)


def is_masked_array(value: object) -> TypeGuard[Array]:
    """Whether this is a masked array. Plain values avoid the slow import of `numpy.ma`."""
    is_subclass = isinstance(value, np.ndarray) and type(value) is not np.ndarray
    return is_subclass and isinstance(value, np.ma.MaskedArray)


def _refuse_masked(value: object, what: str) -> None:
    """numpy drops the mask of an array that it converts, also of one that is a row in a list."""
    pending = [value]
    seen = set()  # a list can hold itself
    for item in pending:
        if is_masked_array(item) and np.ma.is_masked(item):
            raise CircuitError(f"{what} has masked values; fill or drop them first")
        if isinstance(item, list | tuple) and item and not np.isscalar(item[0]):
            pending += [] if id(item) in seen else item
            seen.add(id(item))


def _from_sequence(value: object, what: str) -> Array:
    if isinstance(value, list | tuple) and value and on_gpu(value[0]):
        raise CircuitError(f"{what} is a list of GPU arrays; stack them into one array")
    try:
        array = np.asarray(value)
    except CircuitError:
        raise
    except ValueError:
        raise CircuitError(f"{what} has rows of different lengths") from None
    # Left to itself, numpy rounds [2**63 + 1, 1] to floats.
    return array if array.dtype.kind in "biuO" else np.array(value, object)


def _from_floats(array: Array, what: str) -> Array:
    # Beyond this, neighbouring integers share a float, so the intended one may be lost already.
    exact_below = 2.0 ** min(np.finfo(array.dtype).nmant + 1, 63)
    if -exact_below < array.min(initial=0) and array.max(initial=0) < exact_below:
        integers = array.astype(np.int64)
        if (integers == array).all():
            return integers
    first = array[(np.floor(array) != array) | ~(np.abs(array) < exact_below)].flat[0]
    if np.isfinite(first) and first == np.floor(first):
        raise CircuitError(f"{what} is {first}, too large for a float to hold; use integers")
    raise CircuitError(f"{what} must be a whole number, not {first}")


def _from_objects(array: Array, what: str) -> Array:
    """Convert Python numbers to int64 or uint64 if either holds them all, else to `int`s."""
    items = array.ravel().tolist()
    types = set(map(type, items))
    if types == {float}:
        return _from_floats(array.astype(np.float64), what)
    if types != {int}:
        array = np.array([_from_object(item, what) for item in items], object).reshape(array.shape)
    with suppress(OverflowError):
        return array.astype(np.int64)
    with suppress(OverflowError):
        return array.astype(np.uint64)
    return array


def _from_object(value: Any, what: str) -> int:
    if isinstance(value, _INTEGERS):
        return int(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 2.0**53:
        return int(value)
    if isinstance(value, float | np.floating):
        return int(_from_floats(np.array(value), what))
    with suppress(AttributeError, OverflowError, ValueError):  # no number, infinite, or NaN
        if value.as_integer_ratio()[1] == 1:
            return int(value)
    raise CircuitError(f"{what} must be a whole number, not {value!r:.60}")


def bounds(width: int) -> tuple[int, int]:
    """The least and greatest value of a port. Only a bus takes negative ones."""
    return (-(1 << width - 1) if width > 1 else 0), (1 << width) - 1


def fits(value: Value, width: int) -> bool:
    """Whether a port of `width` bits can hold the value, or every value in the array."""
    least, most = bounds(width)
    if isinstance(value, int):
        return least <= value <= most
    if not value.size or is_bit_array(value):
        return True
    return (value.dtype.kind == "u" or least <= int(value.min())) and int(value.max()) <= most


def check_range(value: Value, width: int, what: str) -> None:
    """Refuse what does not fit, naming the first such value."""
    if fits(value, width):
        return
    least, most = bounds(width)
    if isinstance(value, int):
        wrong, place = value, ""
    else:
        index = np.unravel_index(np.argmax((value < least) | (value > most)), value.shape)
        wrong, place = int(value[index]), f" at index {', '.join(map(str, index))}"
    room = "0 or 1" if width == 1 else f"{brief(least)} to {brief(most)}"
    raise CircuitError(
        f"{what} is {brief(wrong)}{place}, which does not fit in {plural(width, 'bit')} ({room})"
    )


def unsigned(value: int, width: int, what: str) -> int:
    """A checked value as a port holds it: a negative one becomes its two's complement."""
    check_range(value, width, what)
    return value & (1 << width) - 1


def unsigned_type(width: int) -> np.dtype[np.generic]:
    """The smallest type for a port's values."""
    return np.dtype(object) if width > 64 else np.min_scalar_type((1 << width) - 1)


def unsigned_array(values: Array, width: int) -> Array:
    """Values that fit a port, as it holds them, in the smallest type."""
    mask = (1 << width) - 1
    if width > 64 or values.dtype == object:
        return np.asarray(values.astype(object) & mask, unsigned_type(width))
    return values.astype(unsigned_type(width)) & mask


def whole_number(value: object, name: str, least: int) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise CircuitError(f"{name} must be a whole number, at least {least}, not {value!r:.60}")
    return int(value)


def positive_number(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not isfinite(value) or not float(value) > 0:
        raise CircuitError(f"{name} must be a number above 0, not {value!r:.60}")
    return float(value)


def cycle_count(cycles: object) -> int:
    """A checked number of cycles to run."""
    if not isinstance(cycles, int | np.integer) or cycles < 1:
        raise CircuitError(f"cycles is a whole number from 1, not {cycles!r:.60}")
    return int(cycles)


def common_shape(values: Mapping[str, Value]) -> tuple[int, ...]:
    """The one shape that all arrays among `values` have. Only scalars broadcast."""
    shapes = {v.shape: name for name, v in values.items() if not isinstance(v, int)}
    if len(shapes) > 1:
        (one, first), (other, second), *_ = shapes.items()
        raise CircuitError(
            f"{first!r} has shape {one} but {second!r} has shape {other};"
            " arrays must have the same shape, and only single values are repeated"
        )
    return next(iter(shapes), ())


def neuron_inputs(inputs: Sequence[Any], count: int, reach: int) -> Sequence[Any]:
    """Check a neuron's `count` inputs, and cast arrays to a type that holds sums up to `reach`."""
    if len(inputs) != count:
        raise CircuitError(f"this neuron has {plural(count, 'input')}, not {len(inputs)}")
    for x in inputs:
        if type(x) is not int or not 0 <= x <= 1:
            return _bit_arrays(inputs, np.min_scalar_type(-reach - 1))
    return inputs


def _bit_arrays(inputs: Sequence[Any], dtype: np.dtype[Any]) -> list[Value]:
    bits = {f"x{i}": whole(x, f"input x{i}") for i, x in enumerate(inputs, 1)}
    common_shape(bits)
    for name, x in bits.items():
        check_range(x, 1, f"input {name}")
    return [x if isinstance(x, int) else x.astype(dtype) for x in bits.values()]
