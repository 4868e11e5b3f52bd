"""Adders over any gate: the caller says what a bit is, and how two or three of them are added."""

from collections.abc import Callable, Sequence
from heapq import heapify, heappop, heappush
from itertools import count
from typing import TypeVar

T = TypeVar("T")


def add_columns(
    columns: Sequence[Sequence[T]],
    half_adder: Callable[[T, T], tuple[T, T]],
    full_adder: Callable[[T, T, T], tuple[T, T]],
    zero: T,
    width: int | None = None,
) -> list[T]:
    """The sum, low bit first, of bits that are each worth 2^k in `columns[k]`.

    The adders return `(sum, carry)`. Given a `width`, the sum is cut or padded to that many bits.
    Each adder takes the bits that are ready first, so a tall column becomes a shallow tree, and a
    column needs at most one half adder.
    """
    bits: list[T] = []
    order = count()  # settles ties, so that bits are never compared
    carries: list[tuple[int, int, T]] = []
    while (carries or len(bits) < len(columns)) if width is None else len(bits) < width:
        given = columns[len(bits)] if len(bits) < len(columns) else ()
        ready, carries = [(0, next(order), bit) for bit in given] + carries, []
        heapify(ready)
        while len(ready) > 1:
            (_, _, a), (time, _, b) = heappop(ready), heappop(ready)
            if len(ready) % 2:
                # Time counts gates: an XOR takes three, and the last input passes only one XOR.
                late, _, c = heappop(ready)
                time = max(time + 3, late)
                total, carry = full_adder(a, b, c)
            else:
                total, carry = half_adder(a, b)
            heappush(ready, (time + 3, next(order), total))
            carries.append((time + 2, next(order), carry))
        bits.append(ready[0][2] if ready else zero)
    return bits
