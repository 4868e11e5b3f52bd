"""Between users' values and codes, for all the ports of a circuit at once.

model/encodings.py converts one array. This module finds the ports that need it, and carries
unknown values across: None, masked arrays, and the bits of a `Partial`.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from circuitnet.model.bit_arrays import is_bit_array, with_bit_arrays
from circuitnet.model.circuit import Circuit
from circuitnet.model.encodings import Encoding
from circuitnet.model.errors import CircuitError
from circuitnet.model.values import is_masked_array, on_gpu
from circuitnet.simulation.partial import Partial, as_objects

_ROWS = 4096  # copied from each column at a time, so that the next finds those rows in cache


def encoded(circuit: Circuit, given: Any, unknowns: bool = False, side: str = "input ") -> Any:
    """A mapping or DataFrame of values as codes. The simulator reports any other mistake in it."""
    if not circuit.encodings or not hasattr(given, "keys") or not len(given.keys()):
        return given
    codes = dict(given)
    if hasattr(inner := codes.get("inputs"), "columns") or isinstance(inner, Mapping):
        codes["inputs"] = encoded(circuit, inner, unknowns)
        names = [name for name in codes if name in circuit.encodings and name != "inputs"]
    else:
        names = [name for name in codes if name in circuit.encodings]
    widths = {name: circuit.width(name) if name in circuit.inputs else 1 for name in codes}
    bits = with_bit_arrays(codes, widths)
    values = {name: codes[name] for name in names if not is_bit_array(bits[name])}
    for name, value in _contiguous(values).items():
        what = f"{side}{name!r}"
        codes[name] = _codes(circuit.encodings[name], value, circuit.width(name), what, unknowns)
    return codes


def decoded(circuit: Circuit, results: dict[str, Any]) -> dict[str, Any]:
    """The same results, with values in place of codes."""
    return {name: value_of(circuit, name, codes) for name, codes in results.items()}


def value_of(circuit: Circuit, name: str, codes: Any) -> Any:
    """What a signal's code, or array of codes, stands for. A `Partial` stays bits."""
    encoding = circuit.encodings.get(name)
    if encoding is None or codes is None or isinstance(codes, Partial):
        return codes
    if type(codes) is int:
        return _one_value(encoding, codes, circuit.width(name))
    if not is_masked_array(codes):
        if on_gpu(codes):
            raise CircuitError(f"{name!r} has values, so its results cannot stay on the GPU")
        return encoding.decode(codes, circuit.width(name))
    values = encoding.decode(np.ma.getdata(codes), circuit.width(name))
    return np.ma.MaskedArray(values, np.ma.getmaskarray(codes))


def _codes(encoding: Encoding, value: Any, width: int, what: str, unknowns: bool) -> Any:
    if isinstance(value, Partial) or (unknowns and value is None):
        return value
    if type(value) in (int, float, str):
        return _one_code(encoding, value, width, what)
    if on_gpu(value):
        raise CircuitError(f"{what} has values, so it takes a numpy array, not one on the GPU")
    if not unknowns or np.isscalar(value):
        return encoding.encode(value, width, what)
    if isinstance(value, list | tuple):
        value = as_objects(value)
    array: Any = np.ma.asarray(value, None if hasattr(value, "dtype") else object)
    data, unknown = np.ma.getdata(array), np.ma.getmaskarray(array)
    if data.dtype == object:
        unknown = unknown | np.equal(data, np.array(None))
    if unknown.all():
        return np.ma.MaskedArray(np.zeros(data.shape, np.uint8), unknown)
    filled = np.where(unknown, data.flat[unknown.argmin()], data)  # so that errors keep their index
    return np.ma.MaskedArray(encoding.encode(filled, width, what), unknown)


# One value takes as many numpy calls as an array does, and a loop of calls often repeats values.
@lru_cache(maxsize=4096, typed=True)
def _one_code(encoding: Encoding, value: float | str, width: int, what: str) -> Any:
    return encoding.encode(value, width, what)


@lru_cache(maxsize=4096)
def _one_value(encoding: Encoding, code: int, width: int) -> Any:
    return encoding.decode(code, width)


def _contiguous(values: dict[str, Any]) -> dict[str, Any]:
    """Copy the columns of a matrix some rows at a time, so that it is read from memory once."""
    columns = {
        name: value
        for name, value in values.items()
        if type(value) is np.ndarray and value.ndim == 1 and value.strides[0] >= 64
    }
    copies = {name: np.empty(len(column), column.dtype) for name, column in columns.items()}
    pairs = list(zip(copies.values(), columns.values(), strict=True))
    for start in range(0, max(map(len, columns.values()), default=0), _ROWS):
        rows = slice(start, start + _ROWS)
        for copy, column in pairs:
            copy[rows] = column[rows]
    return values | copies
