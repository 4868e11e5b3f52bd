"""Letting the C allocator reuse the memory of large temporary arrays."""

from functools import cache

import numpy as np


@cache
def reuse_large_blocks() -> None:
    """Free one large block, untouched, as most programs that use numpy soon do anyway.

    Until it has seen that, glibc gives every block over 128 kB back to the system (mallopt(3)),
    and work done piece by piece spends most of its time faulting the same memory in again.
    """
    np.empty(2**24, np.uint8)
