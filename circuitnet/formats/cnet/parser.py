"""Statements: `use`, headers, `test` lines and assignments. A bad one does not stop the rest."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, takewhile

from circuitnet.formats.cnet.expressions import ExpressionParser
from circuitnet.formats.cnet.formulas import integer, sizes_in
from circuitnet.formats.cnet.syntax import (
    CONNECT,
    PRIMITIVES,
    Definition,
    File,
    Formula,
    Step,
    Target,
    TestLine,
)
from circuitnet.formats.cnet.tokens import (
    END,
    KEYWORDS,
    Statement,
    Unreadable,
    bracket_fault,
    check_bracket_depth,
    is_number,
    is_text,
    name_of,
    quote,
    statements,
)
from circuitnet.model.errors import (
    CircuitError,
    Problem,
    Problems,
    Source,
    listing,
    printable,
    suggest,
)
from circuitnet.model.limits import limits

_HEADER = "'circuit name(a, b) -> y'"
_HABITS = {
    word: advice
    for words, advice in {
        "def module chip function entity": f"a circuit starts with {_HEADER}",
        "import include from": 'to call another file\'s circuits, write use "file.cnet"',
        "return": "outputs are named in the header, and driven like any signal: y = ...",
        "wire let var assign reg": "a signal needs no declaration: write y = ...",
        "input output inputs outputs in out": f"ports are declared in the header: {_HEADER}",
        "end endmodule endcircuit": "a circuit ends at the next one, or with the file",
        "if else": "to choose between signals, write y = mux(sel, a, b)",
        "always posedge clock clk": "the clock is implicit: q = dff(d) stores d at each edge",
        "for while": "a call on buses is repeated for each bit, so there are no loops",
    }.items()
    for word in words.split()
}


def parse(text: str, source: Source, problems: Problems) -> File:
    """Everything in `text` that can be read. The rest goes to `problems`."""
    parser = _Parser(File(source))
    for statement in statements(text):
        steps = parser.circuit.steps
        kept = len(steps)
        try:
            parser.statement(statement)
            continue
        except Unreadable as error:
            message, index = _first_fault(statement.tokens, error)
        except CircuitError as error:
            message, index = str(error), 0
        except RecursionError:
            message, index = "these brackets are nested deeper than Python can follow", 0
        del steps[kept:]
        parser.forgive(statement)
        problems.add(Problem(printable(message), source, statement.line_of(index)))
    return parser.file


def _first_fault(tokens: list[str], error: Unreadable) -> tuple[str, int]:
    """Unbalanced brackets are the better explanation, unless they are a result of the error."""
    fault = bracket_fault(tokens)
    caused = tokens[error.index] in (END, ")", "]") or error.index > (fault or ("", 0))[1]
    stray_quote = "`" in tokens or '"' in tokens
    return fault if fault and caused and not stray_quote else (str(error), error.index)


class _Parser(ExpressionParser):
    def __init__(self, file: File) -> None:
        self.file = file
        self.outside = Definition("", file.source, 0)  # stands in before the first header
        super().__init__(self.outside)

    def statement(self, statement: Statement) -> None:
        self.tokens, self.line, self.at = statement.tokens, statement.line, 0
        first, second = self.tokens[:2]
        if first in KEYWORDS and second not in ("=", ",", "["):
            self.at = 1
            read = {"circuit": self._header, "use": self._use, "test": self._test}[first]
        else:
            read = self._assignment
        if len(self.tokens) > limits.bracket_depth:
            check_bracket_depth(self.tokens)
        read()
        if self.tokens[self.at] != END:
            self.refuse("the end of the line")

    def forgive(self, statement: Statement) -> None:
        """Note what a bad statement may have meant, so that it causes no further errors."""
        tokens = statement.tokens
        for seen in (self.circuit.reads, self.circuit.calls):
            while seen and next(reversed(seen.values())) == statement.line:
                seen.popitem()
        if tokens[0] == "test" and "=" not in tokens[:2]:
            return
        if self.in_header:
            self.in_header, self.circuit.broken = False, True
        elif "=" not in tokens and (tokens[0] == "use" or any(map(is_text, tokens))):
            self.file.incomplete = True
        elif "=" not in tokens and ("->" in tokens or self.circuit is self.outside):
            self.file.incomplete = True  # this may have been a header
            self.circuit = Definition("", self.file.source, self.line, broken=True)
        else:
            left = takewhile("=".__ne__, tokens)
            self.circuit.doubtful.update(filter(None, map(name_of, left)))
            self.circuit.doubtful.update(name_of(a) or "" for a, b in pairwise(tokens) if b == "=")
            if "=" not in tokens:
                self.circuit.doubtful.update(self.circuit.outputs)

    def _use(self) -> None:
        token = self.tokens[self.at]
        if not is_text(token):
            self.refuse('a path in double quotes, as in use "adder.cnet"')
        self.at += 1
        if token == '""' or "\0" in token:
            self.fail(f"{token[1:-1]!r} is not a path")
        self.file.uses.append((token[1:-1], self.line))

    def _header(self) -> None:
        self.in_header = True
        self.circuit = circuit = Definition("", self.file.source, self.line)
        circuit.name = self.name("the circuit's name")
        if circuit.name in PRIMITIVES:
            self.fail(f"{circuit.name!r} is a primitive, so no circuit can take its name")
        first = self.file.definitions.setdefault(circuit.name, circuit)
        if first is not circuit:
            self.fail(f"there is already a circuit named {circuit.name!r}, on line {first.line}")
        self.expect("(", "'(' and the inputs")
        for _ in self.items(")"):
            self._port(circuit.inputs, "input")
        self.expect("->", "'->' and the outputs")
        for _ in self._list():
            self._port(circuit.outputs, "output")
        if self.tokens[self.at] == ":":
            self.fail("a header ends without a colon")
        for size in circuit.sizes:
            if size in circuit.inputs or size in circuit.outputs:
                self.fail(f"{size!r} is both a port and a size; rename one of them")
        if self.tokens[self.at] != END:
            self.refuse("',' or the end of the line")
        self.in_header = False

    def _port(self, ports: dict[str, Formula], side: str) -> None:
        name = self.name(f"the name of an {side}")
        if name in ports:
            self.fail(f"there is already an {side} named {name!r}")
        width: int | Formula = 1
        if self.take("["):
            width = self.whole()
            if self.tokens[self.at] == ":":
                self.fail(f"a header gives a width, not a range: {quote(name)}[8] is eight bits")
            self.expect("]")
        ports[name] = (str(width),) if isinstance(width, int) else width

    def _list(self) -> Iterator[None]:
        """Yields at each item. In brackets, a list may be empty or run over several lines."""
        if self.take("("):
            yield from self.items(")")
            return
        yield
        while self.take(","):
            yield

    def _test(self) -> None:
        self._check_inside("a test")
        sizes = self._test_sizes() if "=" in self.tokens else ()
        if self.tokens[self.at] == "reset" and "reset" not in self.circuit.sizes:
            self.at += 1
            if self.tokens[self.at] != END:
                self.fail("'test reset' stands alone; the next test line is the first cycle again")
            self.circuit.tests.append(TestLine(sizes, [], [], self.line, is_reset=True))
            return
        inputs = [] if self.tokens[self.at] == "->" else self._test_values()
        if None in inputs:
            self.fail("a test needs a value for every input; only an output can be '_'")
        self.expect("->", "'->' or ','")
        outputs = [] if self.tokens[self.at] in (END, "for") else self._test_values()
        if self.tokens[self.at] not in (END, "for"):
            self.refuse("',' or the end of the line")
        cycles = self.constant() if self.take("for") else 1
        given = list(filter(None, inputs))
        self.circuit.tests.append(TestLine(sizes, given, outputs, self.line, cycles))

    def _test_values(self) -> list[Formula | None]:
        values: list[Formula | None] = []
        while not values or self.take(","):
            values.append(None if self.take("_") else self.constant())
        return values

    def _test_sizes(self) -> tuple[int, ...]:
        """The `n=8:` before the values."""
        known, given = self.circuit.sizes, {}
        if ":" not in self.tokens:
            form = "test n=8: 1, 0 -> 1" if known else "test 1, 0 -> 1"
            self.fail(f"a test gives its values in port order, without names: {form}")
        for _ in self.items(":"):
            name = self.name("the name of a size")
            if name not in known and not self.circuit.broken:
                self.fail(f"{name!r} is not a size of this circuit{suggest(name, known)}")
            if name in given:
                self.fail(f"{name!r} is given twice")
            self.expect("=")
            size = self.constant()
            if sizes_in(size) or integer(size, {}) < 1:
                self.fail("a size is a whole number, at least 1")
            given[name] = integer(size, {})
        if missing := [name for name in known if name not in given]:
            self.fail(f"this test gives no value for {listing(missing)}")
        return tuple(given[name] for name in known)

    def _assignment(self) -> None:
        tokens = self.tokens
        if "=" not in tokens or (tokens[1] != "=" and name_of(tokens[1])):
            self._explain_stray_line()
        targets = [self._target()] if tokens[1] == "=" else [self._target() for _ in self._list()]
        self.expect("=")
        self._check_inside("a statement")
        value = self.value()
        if tokens[self.at] == ",":
            if (
                len(targets) == 1
                and tokens[self.at - 1].isdigit()
                and is_number(tokens[self.at + 1])
            ):
                self.fail("a number has a decimal point, not a comma: write 0.5")
            self.fail("a statement has one right side; drive each signal on a line of its own")
        if tokens[self.at] == "=":
            self.fail("a statement has one '='; to compare two values, write equal(a, b)")
        (value if isinstance(value, Step) else self.step(CONNECT, [value])).targets = targets

    def _target(self) -> Target:
        if self.take("_"):
            return None
        name = self.name("the name of a signal")
        if name in self.circuit.sizes:
            self.fail(f"{name!r} is a size, so it cannot also be a signal")
        return self.slice(name) if self.take("[") else name

    def _explain_stray_line(self) -> None:
        first, second = self.tokens[:2]
        if advice := _HABITS.get(first.lower()):
            self.fail(f"unexpected {first!r}; {advice}")
        if name_of(first) is None:
            return
        if second == "(" and "->" not in self.tokens and self.circuit is not self.outside:
            self.fail(f"the result of a call needs a name: write y = {first}(...)")
        if second == "(":
            self.fail(f"a circuit starts with {_HEADER}")
        if "=" not in self.tokens and (hint := suggest(first, sorted(KEYWORDS))):
            self.fail(f"unexpected {first!r}{hint}")

    def _check_inside(self, what: str) -> None:
        if self.circuit is self.outside:
            self.circuit = Definition("", self.file.source, self.line, broken=True)
            self.fail(f"{what} belongs inside a circuit; start one with {_HEADER}")
