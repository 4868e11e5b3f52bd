"""Keeping the matrix products of a small network on one thread.

numpy's BLAS shares even small products among threads, which then wait for each other in a loop. On
two idle cores that gains nothing for scikit-learn's digits. With one other busy process, training
takes three times as long, and with several it can take twenty times.

Some libraries have one setting for the whole process, and others one for each thread. Either way,
only the thread that lowers a setting restores it. So of two fits that overlap, the later may get
its threads back early, but it never saves the other's limit as if that were the caller's.
The number of threads can change how a product is rounded, and so what a seed gives.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController

from circuitnet.system.forks import no_fork

_WORTH_SHARING = 20_000_000  # multiplications in one pass through the network


@contextmanager
def matrix_threads(rows: int, weights: int) -> Iterator[None]:
    """A block in which to train so many weights, on so many rows at a time."""
    with ExitStack() as stack:
        if rows * weights < _WORTH_SHARING:
            with no_fork:  # No other fit may lower a setting between the reading and the saving.
                blas = ThreadpoolController().select(user_api="blas")
                threaded = [each["filepath"] for each in blas.info() if each["num_threads"] != 1]
                libraries = blas.select(filepath=threaded)
                stack.enter_context(libraries.limit())  # only saves, in case Ctrl-C comes next
                libraries.limit(limits=1)
        yield
