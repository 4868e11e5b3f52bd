"""Checks on the numbers that steer learning."""

from __future__ import annotations

from math import isfinite
from numbers import Real
from typing import Any

import numpy as np

from circuitnet.model.errors import CircuitError


def whole_number(value: object, name: str, least: int) -> int:
    if not isinstance(value, int | np.integer) or value < least:
        raise CircuitError(f"{name} must be a whole number, at least {least}, not {value!r:.60}")
    return int(value)


def amount(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not isfinite(value) or not float(value) > 0:
        raise CircuitError(f"{name} must be a number above 0, not {value!r:.60}")
    return float(value)
