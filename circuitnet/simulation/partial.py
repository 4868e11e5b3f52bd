"""`Partial`: values of which some bits are unknown, and numpy's masked arrays as such values."""

from __future__ import annotations

from collections.abc import Mapping
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from circuitnet.model.bit_arrays import is_bit_array, with_bit_arrays
from circuitnet.model.values import Array, is_masked_array, whole


class Partial(NamedTuple):
    """Two integers, or two arrays of them. `unknown` has a 1 in each bit that is unknown.

    A `Simulator` with `unknowns="bits"` gives these, with a 0 in `values` for each unknown bit. Any
    that follows unknowns takes them as inputs.

    >>> import circuitnet as cn
    >>> adder = cn.Simulator(cn.builders.adder(4), unknowns="bits")
    >>> adder.simulate(a=cn.Partial(0b0000, unknown=0b0100), b=1)["sum"]
    Partial(values=1, unknown=4)
    """

    values: Any
    unknown: Any


def with_unknown(values: Mapping[str, Array], unknown: Mapping[str, Array]) -> dict[str, Any]:
    """The columns, each as a `Partial` if `unknown` has bits under its name."""
    return {**values, **{name: Partial(values[name], bits) for name, bits in unknown.items()}}


def with_partial_bits(given: Mapping[str, Any], widths: Mapping[str, int]) -> Mapping[str, Any]:
    """Like `with_bit_arrays`, for boolean arrays that are masked or are halves of a `Partial`."""
    values, unknown = dict(given), {}
    for name, value in given.items():
        if isinstance(value, Partial):
            values[name], unknown[name] = value
        elif is_masked_array(value) and value.dtype == bool:
            values[name], unknown[name] = np.ma.getdata(value), np.ma.getmaskarray(value)
    if not unknown:
        return given
    found = dict(with_bit_arrays(values, widths))
    masks = with_bit_arrays(values | unknown, widths)
    for name in unknown:
        has_bits = is_bit_array(found[name]) or is_bit_array(masks[name])
        found[name] = Partial(found[name], masks[name]) if has_bits else given[name]
    return found


def as_partial(value: Any, width: int, what: str, clear: bool = True) -> Partial:
    """Whole numbers for a value that is a `Partial`, masked or None, or a list that holds such.

    The unknown bits may be -1, for all of them. Unless asked to `clear` them, values under a mask
    stay as they are, and may not fit in `width` bits.
    """
    if isinstance(value, Partial):
        return Partial(whole(value.values, what), whole(value.unknown, f"{what} (unknown bits)"))
    if value is None:
        return Partial(0, (1 << width) - 1)
    if isinstance(value, list | tuple):
        types = _types_in(value)
        if NoneType in types or _any_masked(types):
            value = as_objects(value)
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = np.ma.masked_where(np.equal(np.ma.getdata(value), np.array(None)), value)
    if not is_masked_array(value):
        return Partial(whole(value, what), 0)
    mask = np.ma.getmask(value)
    values = whole(np.ma.filled(value, 0) if clear else np.ma.getdata(value), what)
    if not mask.ndim:
        return Partial(values, (1 << width) - 1 if mask else 0)
    return Partial(values, mask.view(np.uint8) if width == 1 else -mask.view(np.int8))


def masked(value: Partial, width: int = 0) -> Any:
    """An integer or None, or a masked array. A value is masked if any of its bits is unknown.

    Given a `width` of 1, the unknown bits must be bytes, which then serve as the mask.
    """
    values, unknown = value
    if isinstance(values, int):
        return None if unknown else values
    return np.ma.MaskedArray(values, unknown.view(bool) if width == 1 else unknown != 0)


def as_objects(items: list[Any] | tuple[Any, ...]) -> Array:
    """A list as an array. It is masked only if an item is, since that takes ten times as long."""
    return np.ma.array(items, object) if _any_masked(_types_in(items)) else np.array(items, object)


def _any_masked(types: set[type]) -> bool:
    return any(issubclass(kind, np.ma.MaskedArray) for kind in types)


def _types_in(items: list[Any] | tuple[Any, ...]) -> set[type]:
    """The types of a list's items, and of those of its rows."""
    types = set(map(type, items))
    if any(issubclass(kind, list | tuple) for kind in types):
        types.update(*(map(type, row) for row in items if isinstance(row, list | tuple)))
    return types
