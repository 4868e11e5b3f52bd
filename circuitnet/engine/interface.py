"""What every engine offers: three ways to a combinational circuit, and one to a clocked one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from circuitnet.engine.state import State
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


class ClockedEngine(Protocol):
    """Runs cycles of one circuit. It keeps no state itself, so engines can take turns."""

    least_vectors: int  # here a vector is one independent run
    most_vectors: int

    def cycles(
        self, state: State, inputs: list[Field], outputs: list[Field], count: int, clock: bool
    ) -> None:
        """Run `count` cycles. Each field is `[count, state.runs]`; inputs fit, and may broadcast.

        `outputs` may be empty. Without `clock`, the one cycle leaves the state as it was.
        """
