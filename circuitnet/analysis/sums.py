"""Adding the results of users' functions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from circuitnet.model.errors import CircuitError


def add(subtotal: Any, result: Any) -> Any:
    """A sum that never wraps. Tuples, lists and mappings add item by item; None is nothing."""
    if result is None:
        return subtotal
    if isinstance(result, Mapping):
        merged = result.copy() if subtotal is None and isinstance(result, dict) else subtotal or {}
        for key, value in result.items():
            merged[key] = add(None if subtotal is None else merged.get(key), value)
        return merged
    if isinstance(result, tuple | list):
        before = [None] * len(result) if subtotal is None else subtotal
        if len(before) != len(result):
            raise CircuitError(f"results of {len(before)} and {len(result)} items cannot be added")
        items = map(add, before, result)
        return getattr(result, "_make", type(result))(items)
    if isinstance(result, np.generic):
        result = result.item()
    if isinstance(result, np.ndarray):
        return _add_arrays(subtotal, result)
    return result if subtotal is None else subtotal + result


def _add_arrays(subtotal: Any, result: Any) -> Any:
    if subtotal is not None and np.shape(subtotal) != result.shape:
        raise CircuitError(
            f"results of shapes {np.shape(subtotal)} and {result.shape} cannot be added;"
            " with np.bincount, give minlength"
        )
    if result.dtype.kind in "biu":
        largest = sum(_magnitude(array) for array in (subtotal, result) if array is not None)
        result = result.astype(np.int64 if largest < 2**63 else object)
    return result.copy() if subtotal is None else subtotal + result


def _magnitude(array: Any) -> int:
    return max(int(np.max(array, initial=0)), -int(np.min(array, initial=0)))
