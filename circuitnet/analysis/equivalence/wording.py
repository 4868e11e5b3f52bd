"""A counterexample in words, as the commands `equiv` and `grade` print it."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, TypeVar

from circuitnet.analysis.equivalence.api import Verdict
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import printable
from circuitnet.simulation.output.radix import spell_value

T = TypeVar("T")


def difference(
    verdict: Verdict, circuit: Circuit, row: str, names: tuple[str, str], radix: str
) -> list[str]:
    """Lines that give a heading, the inputs, and then each output that differs.

    `circuit` is the first of the two, `row` is what a row of them is, and `names` stand for them.
    """
    given = verdict.counterexample or {}

    def spelled(port: str, value: Any) -> str:
        encoding, width = circuit.encodings.get(port), circuit.width(port)
        if encoding is None:
            return spell_value(value, width, radix)
        return "x" if value is None else spell_value(encoding.encode(value, width), width, encoding)

    def assigned(values: dict[str, Any]) -> str:
        return " ".join(f"{printable(port)}={spelled(port, v)}" for port, v in values.items())

    if row == "vector":
        lines = ["different"]
        if given:
            lines.append("inputs: " + assigned(given))
    else:
        lines = [f"different in {row} {verdict.cycles + 1}"]
        if verdict.clock_high:
            lines[0] += ", while the clock is 1"
        for cycles, values in _stretches(given, row):
            lines.append(f"{cycles}: " + assigned(values))
    for name, words in (verdict.memories or {}).items():
        lines += _rom_lines(name, [words] if row == "vector" else words, row)
    for port, pair in (verdict.outputs or {}).items():
        one, other = (spelled(port, value) for value in pair)
        lines.append(printable(f"{port} is {one} in {names[0]}, but {other} in {names[1]}"))
    if verdict.unsettled:
        stuck, settled = names if verdict.unsettled == "a" else names[::-1]
        lines.append(printable(f"a loop does not settle in {stuck}, but all do in {settled}"))
    return lines


def _rom_lines(name: str, cycles: list[dict[int, int]], row: str) -> Iterator[str]:
    """What is read from a ROM that is filled from outside."""
    for when, read in _stretches({name: cycles}, row):
        words = ", ".join(f"{word} at address {at}" for at, word in read[name].items())
        yield printable(f"{when + ': ' if row != 'vector' else ''}ROM {name} holds {words}")


def _stretches(given: dict[str, list[T]], row: str) -> Iterator[tuple[str, dict[str, T]]]:
    """Each run of cycles with the same inputs, and those inputs."""
    start = 1
    for values, cycles in groupby(zip(*given.values(), strict=True)):
        last = start + len(list(cycles)) - 1
        title = f"{row} {start}" if last == start else f"{row}s {start} to {last}"
        yield title, dict(zip(given, values, strict=True))
        start = last + 1
