"""The right side of a statement: calls, joins, slices and inequalities, parsed into steps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NoReturn

from circuitnet.formats.cnet.formulas import is_plain_integer, number
from circuitnet.formats.cnet.slips import unexpected
from circuitnet.formats.cnet.syntax import (
    COMPARISONS,
    JOIN,
    NEGATE,
    SIGNAL,
    SIZE,
    STORAGE,
    Call,
    Definition,
    Formula,
    Inequality,
    Integer,
    Open,
    Operand,
    Slice,
    Step,
    Text,
    Words,
)
from circuitnet.formats.cnet.tokens import END, Unreadable, is_number, is_text, name_of
from circuitnet.model.errors import CircuitError, suggest

_RANKS = dict.fromkeys(COMPARISONS, 1) | {"+": 2, "-": 2, "*": 3, "/": 3, "//": 3}
_BINDING = _RANKS | {NEGATE: 4}
_AFTER_VALUE = frozenset({",", ")", "]", END})
_WHOLE_ONLY = "a width or an index takes whole numbers and + - * //"


class ExpressionParser:
    """Reads one statement's tokens, and adds the steps that they spell to `circuit`.

    A level of brackets costs at most four Python frames, which the limit on brackets relies on.
    """

    def __init__(self, circuit: Definition) -> None:
        self.circuit = circuit
        self.tokens = [END]
        self.at = 0
        self.line = 0
        self.in_header = False  # where any name in a width declares a size
        self._numbers: set[str] = set()

    def take(self, token: str) -> bool:
        if self.tokens[self.at] != token:
            return False
        self.at += 1
        return True

    def expect(self, token: str, wanted: str = "") -> None:
        if not self.take(token):
            self.refuse(wanted or repr(token))

    def refuse(self, wanted: str) -> NoReturn:
        self.fail(unexpected(self.tokens, self.at, wanted))

    def fail(self, message: str) -> NoReturn:
        raise Unreadable(message, self.at)

    def name(self, wanted: str) -> str:
        name = name_of(self.tokens[self.at]) or self.refuse(wanted)
        self.at += 1
        return name

    def items(self, closer: str) -> Iterator[None]:
        """Yields at each item of a list that has been opened, and passes its commas and its end."""
        tokens = self.tokens
        while tokens[self.at] != closer:
            yield
            if tokens[self.at] == ",":
                self.at += 1
            elif tokens[self.at] != closer:
                self.refuse(f"',' or {closer!r}")
        self.at += 1

    def value(self) -> Operand:
        """Whatever can be an argument."""
        token = self.tokens[self.at]
        if is_text(token):
            self.at += 1
            return Text(token[1:-1])
        is_name = token.isidentifier() and token != "_" and token not in self.circuit.sizes
        if is_name and self.tokens[self.at + 1] in _AFTER_VALUE:  # by far the most usual
            self.at += 1
            self.circuit.reads.setdefault(token, self.line)
            return token
        first = None
        if is_name and self.tokens[self.at + 1] == "(":  # the next most usual: a call by itself
            first = self._signal()
            if self.tokens[self.at] in _AFTER_VALUE:
                return first
        words, operands = self._arithmetic(signals=True, first=first)
        if not operands:
            return Integer(tuple(words))
        if len(words) > 1:
            if self.tokens[self.at] not in _AFTER_VALUE:
                self.refuse("a comparison such as '> 0'")
            if "//" in words and len(operands) > 1:
                self.fail("unexpected '//'; a comment starts with #")
            self.fail("a sum of signals is not a bit; add a comparison such as '> 0' for a neuron")
        return operands[0]

    def constant(self) -> Formula:
        """Arithmetic on numbers and sizes."""
        return tuple(self._arithmetic(signals=False)[0])

    def whole(self) -> int | Formula:
        """A width or an index."""
        token = self.tokens[self.at]
        if is_plain_integer(token) and self.tokens[self.at + 1] in ("]", ":"):
            self.at += 1
            return int(token)
        formula = self.constant()
        if "/" in formula or any(is_number(w) and number(w).denominator != 1 for w in formula):
            self.fail(_WHOLE_ONLY)
        return formula

    def slice(self, name: str) -> Slice:
        """What follows `name[`."""
        start = 0 if self.tokens[self.at] == ":" else self.whole()
        if self.take("]"):
            return Slice(name, start, None, is_bit=True)
        self.expect(":", "':' or ']'")
        stop = None if self.tokens[self.at] == "]" else self.whole()
        self.expect("]")
        return Slice(name, start, stop)

    def step(self, action: Call | Inequality | str, operands: list[Operand]) -> Step:
        step = Step(action, operands, self.line)
        self.circuit.steps.append(step)
        return step

    def _arithmetic(
        self, *, signals: bool, first: Operand | None = None
    ) -> tuple[list[str], list[Operand]]:
        """A formula and its operands, by operator precedence. An inequality becomes one operand.

        Its `first` operand may have been read already.
        """
        tokens = self.tokens
        words: list[str] = []
        operands: list[Operand] = []
        waiting: list[str] = []
        while True:
            while (token := tokens[self.at]) in ("-", "+") and first is None:
                waiting += [NEGATE] * (token == "-")
                self.at += 1
            if first is not None:
                words, operands, first = [SIGNAL], [first], None
            elif token in self._numbers:
                words.append(token)
                self.at += 1
            elif token == "(":
                self.at += 1
                inner_words, inner_operands = self._arithmetic(signals=signals)
                words += inner_words
                operands += inner_operands
                self.expect(")")
            elif is_number(token):
                words.append(self._number(token))
            elif not signals or (self.circuit.sizes and self._at_size()):
                words.append(SIZE + self._size())
            else:
                words.append(SIGNAL)
                operands.append(self._signal())
            token = tokens[self.at]
            rank = _RANKS.get(token, 0)
            if rank == 1 and not signals:
                rank = 0
            while waiting and _BINDING[waiting[-1]] >= rank:
                words.append(waiting.pop())
            if words[-1] in COMPARISONS:
                if rank:
                    self.fail("a neuron makes one comparison; join two with and(a < b, b < c)")
                return [SIGNAL], [self.step(Inequality(tuple(words)), operands)]
            if not rank:
                return words, operands
            waiting.append(token)
            self.at += 1

    def _number(self, token: str) -> str:
        if token not in self._numbers:
            try:
                number(token)
            except CircuitError as error:
                self.fail(str(error))
            self._numbers.add(token)
        self.at += 1
        return token

    def _at_size(self) -> bool:
        named = name_of(self.tokens[self.at]) in self.circuit.sizes
        return named and self.tokens[self.at + 1] not in ("(", "[")

    def _size(self) -> str:
        name, sizes = self.name("a number"), self.circuit.sizes
        if name not in sizes and not self.circuit.broken:
            if not self.in_header:
                hint = suggest(name, sizes)
                self.fail(f"expected a number or a size from the header, not {name!r}{hint}")
            sizes.append(name)
        return name

    def _signal(self) -> Operand:
        operands: list[Operand] = []
        if self.take("["):
            for _ in self.items("]"):
                operands.append(self.value())
            return self.step(JOIN, operands)
        name = self.name("a signal, a number or a call")
        after = self.tokens[self.at]
        if after != "(":
            self.circuit.reads.setdefault(name, self.line)
            return self.slice(name) if after == "[" and self.take("[") else name
        self.at += 1
        keywords: list[str] = []
        for _ in self.items(")"):
            if self.tokens[self.at] != END and self.tokens[self.at + 1] == "=":
                keywords.append(self.name("the name of an input"))
                if keywords[-1] in keywords[:-1]:
                    self.fail(f"{keywords[-1]!r} is given twice")
                self.at += 1
            elif keywords:
                self.fail("an argument without a name cannot follow one with a name")
            if name in STORAGE:
                operands.append(self._setting(name, keywords[-1] if keywords else len(operands)))
            else:
                operands.append(self.value())
        self.circuit.calls.setdefault(name, self.line)
        return self.step(Call(name, tuple(keywords)), operands)

    def _setting(self, callee: str, argument: str | int) -> Operand:
        """An argument of `dff`, `ram` or `rom`, known by its name or its position."""
        if callee == "dff" and argument in ("init", 1) and self.take("_"):
            return Open()
        if callee == "rom" and argument in ("data", 2) and self.take("["):
            return Words([self._word() for _ in self.items("]")])
        return self.value()

    def _word(self) -> int | Formula:
        token = self.tokens[self.at]
        if is_plain_integer(token) and self.tokens[self.at + 1] in (",", "]"):
            self.at += 1
            return int(token)
        return self.constant()
