"""The steps that bring fields of integers into slots, or take them out."""

from __future__ import annotations

from functools import cache

import numpy as np

from circuitnet.engine.interface import Field
from circuitnet.engine.machine import Processor
from circuitnet.engine.steps import SLOT_VECTORS, Step, address, shared
from circuitnet.engine.transposers import join_integers, slice_integers
from circuitnet.model.values import Array, bounds


def field_steps(
    processor: Processor, fields: list[Field], offsets: Array, *, inward: bool
) -> list[Step]:
    """A step for each field, whose bits have the slots at `offsets` in turn.

    The last axis of a field is its vectors. If it has another, that is cycles.
    """
    steps, place = [], address(offsets)
    write = slice_integers if inward else join_integers
    for values, width, checked in fields:
        function = shared(processor, write, values.dtype, values.itemsize == 1 and width <= 8)
        fits = (0, -1) if checked else _accepted(values.dtype, width)
        advance = values.strides[0] if values.ndim == 2 else 0
        stride = values.strides[-1]
        steps.append(Step(function, address(values), stride, place, width, *fits, advance))
        place += width * offsets.itemsize
    return steps


def repeated(field: Field) -> Field:
    """A single value as one column's worth with no stride, which is read for every column."""
    column = np.full(SLOT_VECTORS, field.values.flat[0], field.values.dtype)
    return field._replace(values=np.ndarray(column.shape, column.dtype, column, strides=(0,)))


@cache
def _accepted(dtype: np.dtype[np.integer], width: int) -> tuple[int, int]:
    """The least value that fits, and how far above it the greatest is, as an int64 holds that."""
    least, most = bounds(width)
    least, most = max(least, np.iinfo(dtype).min), min(most, np.iinfo(dtype).max)
    return least, (most - least + 2**63) % 2**64 - 2**63
