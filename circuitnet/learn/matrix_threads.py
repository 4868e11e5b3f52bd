"""Keeping the matrix products of a small network on one thread.

numpy's BLAS shares even small products among threads, which then wait for each other in a loop. On
two idle cores that gains nothing for scikit-learn's digits. With one other busy process, training
takes three times as long, and with several it can take twenty times.
"""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import cast

from threadpoolctl import threadpool_limits

_WORTH_SHARING = 20_000_000  # multiplications in one pass through the network


def matrix_threads(rows: int, weights: int) -> AbstractContextManager[object]:
    """A block in which to train so many weights, on so many rows at a time."""
    if rows * weights >= _WORTH_SHARING:
        return nullcontext()
    return cast(AbstractContextManager[object], threadpool_limits(1, "blas"))
