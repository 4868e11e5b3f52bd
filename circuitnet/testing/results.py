"""The results that every kind of test returns, and the text that describes a mismatch."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from circuitnet.model.encodings import Encoding
from circuitnet.model.errors import CircuitError
from circuitnet.model.values import Array
from circuitnet.simulation.output.radix import assignments
from circuitnet.simulation.partial import Partial

# A runner calls this now and then, with how much it has done, and of how much if that is known.
OnProgress = Callable[[float, float | None], None]


def quietly(done: float, total: float | None) -> None:
    """Ignore a report of progress. This is the default `OnProgress`."""


@dataclass(frozen=True)
class Result:
    """The counts for one circuit, table or script. `failures` describes the first few failures."""

    name: str
    passed: int = 0
    failed: int = 0
    failures: Sequence[str] = ()
    note: str = ""  # what was left unchecked


@dataclass(frozen=True)
class Suite:
    """The results from one file, or the error that stopped it.

    `unit` is what a report calls each check: "test" or "row".
    """

    path: str
    results: Sequence[Result] = ()
    error: CircuitError | None = None
    unit: str = "test"
    seconds: float = 0

    @property
    def passed(self) -> int:
        return sum(result.passed for result in self.results)

    @property
    def failed(self) -> int:
        return sum(result.failed for result in self.results)


def row_of(columns: Mapping[str, Array | Partial], row: int) -> dict[str, int | Partial]:
    """One value from each column."""
    return {
        name: Partial(*(int(each[row]) for each in column))
        if isinstance(column, Partial)
        else int(column[row])
        for name, column in columns.items()
    }


def differs(actual: Array | Partial, expected: Array | int, bits: Array | None = None) -> Array:
    """Where a column, or these `bits` of it, is not as expected. An unknown bit matches nothing."""
    values, unknown = actual if isinstance(actual, Partial) else (actual, 0)
    if bits is not None:
        values, unknown = values & bits, unknown & bits
    wrong: Array = (values != expected) | (unknown != 0)
    return wrong


def comparison(
    title: str,
    inputs: Mapping[str, int | Partial],
    expected: Mapping[str, int | Partial],
    actual: Mapping[str, int | Partial],
    widths: Mapping[str, int],
    encodings: Mapping[str, Encoding],
) -> str:
    """A failure in words: the inputs, then expected above actual, each port under itself."""
    rows = [
        assignments({name: row[name] for name in expected}, widths, "dec", encodings)
        for row in (expected, actual)
    ]
    room = [max(map(len, pair)) for pair in zip(*rows, strict=True)]

    def line(label: str, cells: Iterable[str]) -> str:
        return " ".join([f"    {label:9}", *cells]).rstrip()

    wanted, got = (map(str.ljust, row, room) for row in rows)
    given = line("inputs:", assignments(inputs, widths, "dec", encodings))
    return "\n".join([title, given, line("expected:", wanted), line("actual:", got)])
