"""`CircuitError`, the one exception for anything that a user can get wrong, and its messages.

An error holds one or more problems, each of which may point at a line of a source file. Readers
collect them in `Problems`, so that one run reports every mistake in a file. The functions at the
end word the phrases that many messages share.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice, takewhile
from types import TracebackType

from circuitnet.model.immutable import cached_property

MOST_PROBLEMS = 20
_LONGEST_QUOTE = 200


@dataclass(frozen=True)
class Source:
    """A netlist's file name and text, from which an error quotes its line."""

    name: str
    text: str = field(default="", repr=False)

    def quote(self, line: int) -> str:
        """Line number `line`, counted from 1, made safe for a terminal."""
        text = self._lines[line - 1].strip() if 0 < line <= len(self._lines) else ""
        if len(text) > _LONGEST_QUOTE:
            text = text[:_LONGEST_QUOTE] + " ..."
        return printable(text.replace("\t", " "))

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.split("\n")


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong, and where. Line 0 means the file as a whole."""

    message: str
    source: Source | None = None
    line: int = 0

    def __str__(self) -> str:
        if self.source is None:
            return self.message
        if not self.line:
            return f"{self.source.name}: {self.message}"
        cause, *details = self.message.split("\n")
        quote = self.source.quote(self.line)
        shown = [f"    {quote}"] if quote else []
        return "\n".join([f"{self.source.name}:{self.line}: {cause}", *shown, *details])


class CircuitError(ValueError):
    """A mistake in a circuit, a file or an argument. It is a kind of `ValueError`.

    `problems` lists everything that was found wrong. Each has a `message` and, if it is in a file,
    a `source` and a `line`.
    """

    def __init__(self, *problems: str | Problem) -> None:
        super().__init__(*problems)
        self.problems = tuple(Problem(p) if isinstance(p, str) else p for p in problems)

    def __str__(self) -> str:
        shown = [str(problem) for problem in self.problems[:MOST_PROBLEMS]]
        if len(self.problems) > MOST_PROBLEMS:
            shown.append(f"... and more: these are the first {MOST_PROBLEMS} problems")
        return "\n".join(shown)


class CircuitWarning(UserWarning):
    """The job was done, but with a change that the user should know of, such as a new name."""


class Problems:
    """Gathers a file's problems, to report them together and in line order.

    `with problems.at(line): ...` records a `CircuitError` raised inside, and goes on.
    """

    def __init__(self, source: Source | None) -> None:
        self.source = source
        self._found: dict[Problem, None] = {}
        self._line = 0

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, problem: str | Problem, line: int = 0) -> None:
        """Record a problem, at `line` unless it has a place. Raise once there are too many."""
        if isinstance(problem, str):
            problem = Problem(problem)
        if problem.source is None:
            problem = Problem(problem.message, self.source, line)
        self._found[problem] = None
        if len(self._found) > MOST_PROBLEMS:
            self.check()

    def check(self) -> None:
        """Raise what has been gathered, if anything."""
        if self._found:
            found = sorted(self._found, key=lambda p: (p.source.name if p.source else "", p.line))
            raise CircuitError(*found) from None

    def at(self, line: int) -> Problems:
        """Return a context in which a `CircuitError` is recorded at `line` instead of raised."""
        self._line = line
        return self

    def __enter__(self) -> None:
        pass

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if not isinstance(error, CircuitError):
            return False
        for problem in error.problems:
            self.add(problem, self._line)
        return True


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message, `; did you mean 'x'?`, or nothing if no known name is near."""
    from difflib import get_close_matches

    # Matching is slow, so it looks only at so many names, and only at those of a like length.
    alike = (other for other in known if other != name and abs(len(other) - len(name)) <= 4)
    folded = {other.casefold(): other for other in islice(alike, 5000)}
    best = get_close_matches(name.casefold(), folded, n=8) if len(name) <= 200 else []
    near = [folded[other] for other in best if _is_near(name.casefold(), other)]
    return f"; did you mean {near[0]!r}?" if near else ""


def _is_near(first: str, second: str) -> bool:
    """Whether two names differ only by a slip of the fingers, or one is short for the other.

    Merely sharing many letters is not enough: `tristate` shares five with `register`.
    """
    from difflib import SequenceMatcher

    # A folder, a part or an extension that both have does not make the rest any more alike.
    steps = _differing(re.split("[./]", first), re.split("[./]", second))
    short, long = sorted(map(".".join, steps), key=len)
    if not short or SequenceMatcher(None, short, long).ratio() >= 0.88:
        return True
    dropped, added = map("".join, _differing(list(short), list(long)))
    if len(dropped) == 2 and dropped == added[::-1]:
        return True
    # In a short name, another first letter makes another word: `dig` and `aig`, `csv` and `sv`.
    if len(added) == 1 and len(short) >= (3 if short[0] == long[0] else 5):
        return True
    letters = iter(long)
    if 2 * len(short) < len(long) or not all(letter in letters for letter in short):
        return False
    keeps_both_ends = (short[0], short[-1]) == (long[0], long[-1])  # as `clk` does of `clock`
    return keeps_both_ends or (len(short) >= 3 and long.startswith(short))


def _differing(first: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """What is left of two lists without the start and the end that they share."""
    for _ in range(2):
        shared = sum(takewhile(bool, map(operator.eq, first, second)))
        first, second = first[shared:][::-1], second[shared:][::-1]
    return first, second


def plural(count: int, noun: str) -> str:
    """A count with its noun, as in `1 bit` or `2,048 bits`."""
    return (
        f"{brief(count, ',')} {noun}{'' if count == 1 else 'es' if noun.endswith('tch') else 's'}"
    )


def brief(number: int, style: str = "") -> str:
    """An integer for a message. A huge one is given as the power of two below it."""
    if number.bit_length() <= 256:
        return format(number, style)
    return f"about {'-' if number < 0 else ''}2^{number.bit_length() - 1}"


def listing(names: Iterable[str], most: int = 8) -> str:
    """Names joined as `a, b, c`, with `...` in place of any after the first `most`."""
    shown = [printable(name) for name in islice(names, most + 1)]
    return ", ".join([*shown[:most], "..."] if len(shown) > most else shown)


def printable(text: str) -> str:
    """Users' text with control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
