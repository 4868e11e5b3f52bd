"""What every engine offers: three ways in, all to the same function of bits."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from circuitnet.model.values import Array


class Field(NamedTuple):
    """Up to 64 consecutive port bits, as the low bits of each integer in a contiguous array.

    An input with a single integer gives it to every vector.
    """

    values: Array
    width: int
    checked: bool = False  # whether the values are known to fit


class Engine(Protocol):
    """Evaluates chosen nodes of one circuit. Any number of threads may call it at once."""

    least_vectors: int  # a call is efficient with a multiple of this many
    most_vectors: int  # and frugal with memory up to this many

    def one(self, bits: Sequence[int]) -> list[int]:
        """The output bits for one vector."""

    def packed(self, words: Array, out: Array) -> None:
        """Fill `out` from `words`: a row for each bit, and 64 vectors in each word."""

    def integers(self, inputs: list[Field], outputs: list[Field], count: int) -> bool:
        """Fill `outputs` with `count` results. False if an input does not fit its width."""
