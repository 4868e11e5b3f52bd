"""The methods that an engine offers, and the form in which values reach it.

A *vector* is one value for each input of a circuit. An `Engine` evaluates many independent vectors
of a combinational circuit. A `ClockedEngine` runs clock cycles, for one *run* or many, where a run
is an independent copy of the circuit with a state of its own.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from circuitnet.engine.state import State
from circuitnet.model.values import Array

# One row of a single run, from a dict of inputs to a dict of outputs. It gives None, and does
# nothing, unless the dict has just a fitting int for each input.
RowFunction = Callable[[State, dict[str, Any]], dict[str, int] | None]
# The widths of the input ports, and of the output ports, by name.
PortWidths = tuple[Mapping[str, int], Mapping[str, int]]


class Field(NamedTuple):
    """Up to 64 consecutive port bits, as the low bits of each integer in a contiguous array.

    An input with a single integer gives it to every vector.
    """

    values: Array
    width: int
    checked: bool = False  # whether the values are known to fit


def limb_widths(width: int, limb: int = 64) -> list[int]:
    """The widths of the fields that so many bits are cut into, low bits first."""
    return [min(limb, width - low) for low in range(0, width, limb)]


class Settling(NamedTuple):
    """Asks for a circuit's cycle to be repeated, as a *pass*, until it has settled in every run.

    The first three fields are numbers of flip-flops. For each of `levels`, an engine puts that
    level in `clock`, and takes passes until `busy` is 0. It samples the outputs after the first
    level. The circuit sets `stuck`, which no engine reads, in place of staying busy for ever.
    """

    clock: int
    busy: int
    stuck: int
    pulses: bool  # whether a row goes on, after the sampling, to raise and lower the clock
    passes: int  # about how many it takes to settle, for estimates of time

    def levels(self, clock: bool) -> tuple[int, ...]:
        return (0, 1, 0) if clock and self.pulses else (0,)


class Engine(Protocol):
    """Evaluates chosen nodes of one circuit. Any number of threads may call it at once."""

    least_vectors: int  # a call is efficient with a multiple of this many
    most_vectors: int  # and frugal with memory up to this many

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

        `outputs` may be empty. Without `clock`, the one cycle leaves the state as it was, or
        with `Settling`, ends at the sampling.
        """


class OneRunEngine(ClockedEngine, Protocol):
    """A clocked engine for a single run, which can also take its ports as one Python integer.

    That avoids all arrays, so it is also the quickest way to evaluate one combinational vector.
    """

    def hold(self, state: State, inputs: int, count: int, clock: bool) -> int:
        """Run `count` cycles with the inputs held, and return the last cycle's outputs.

        Inputs and outputs have all their ports' bits joined, with the first port lowest.
        """

    def quicken(self, slow: RowFunction, ports: PortWidths, clock: bool) -> RowFunction:
        """A faster function than `slow`, which takes a row through `hold`; or else `slow`."""
