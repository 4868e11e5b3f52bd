"""The parser: it turns the lexer's logical lines into a syntax tree.

Statements (`use`, a header, `feedback`, `values`, `test` or an assignment) and calls are parsed by
recursive descent, and arithmetic by Dijkstra's shunting-yard algorithm, into postfix order. The
operators `~ & ^ |` become calls of gates. After a syntax error the parser goes on with the next
statement. It notes what the bad one may have defined, so that one mistake gives one message.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise, takewhile
from typing import NoReturn

from circuitnet.formats.cnet.built_ins import BUILT_INS, PRIMITIVES, BuiltIn
from circuitnet.formats.cnet.formulas import integer, is_plain_integer, number, sizes_in
from circuitnet.formats.cnet.hints import (
    DOT_EXAMPLE,
    FOREIGN_KEYWORDS,
    HEADER_EXAMPLE,
    not_a_bit,
    unexpected,
)
from circuitnet.formats.cnet.lexer import (
    END,
    KEYWORDS,
    LogicalLine,
    ParseError,
    bracket_fault,
    check_bracket_depth,
    is_number,
    is_text,
    label_of,
    logical_lines,
    name_of,
    quote,
)
from circuitnet.formats.cnet.syntax import (
    COMPARISONS,
    INVERT,
    NEGATE,
    SIGNAL,
    SIZE,
    Call,
    Concatenation,
    Definition,
    Dot,
    Expression,
    File,
    Inequality,
    Integer,
    Literal,
    Operand,
    Operator,
    Passthrough,
    Postfix,
    Slice,
    Target,
    TestLine,
    Text,
    UnknownValue,
    WordList,
)
from circuitnet.model.encodings import Encoding, Listed, Signed, Steps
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

_BINARY_PRECEDENCE = dict.fromkeys(COMPARISONS, 1) | {"+": 2, "-": 2, "*": 3, "/": 3, "//": 3}
_PREFIXES = {"+": [], "-": [NEGATE], "~": [INVERT]}
_GATE_OF = {"&": "and", "^": "xor", "|": "or"}  # from the one that binds most tightly
_INVERSE_OF = {"and": "nand", "xor": "xnor", "or": "nor"}
_AFTER_VALUE = frozenset({",", ")", "]", END})
_VALUES_FORMS = "'=' and then a range such as 0 to 9.5, 'signed', or a list such as red, green"
# Python and Verilog disagree on what `x > 2 & y` means, so either reading would surprise someone.
_NEEDS_BRACKETS = "a comparison beside & ^ or | needs brackets, as in (x > 2) & y or (x & m) > 2"
_WHOLE_ONLY = "a width or an index takes whole numbers and + - * //"


def parse(text: str, source: Source, problems: Problems) -> File:
    """Parse a file. A statement with a syntax error is reported to `problems` and left out."""
    parser = _Parser(File(source))
    for statement in logical_lines(text):
        expressions = parser.circuit.expressions
        kept = len(expressions)
        try:
            parser.statement(statement)
            continue
        except ParseError as error:
            message, index = _first_fault(statement.tokens, error)
        except CircuitError as error:
            message, index = str(error), 0
        except RecursionError:
            message, index = "these brackets are nested deeper than Python can follow", 0
        del expressions[kept:]
        parser.recover(statement)
        problems.add(Problem(printable(message), source, statement.line_of(index)))
    return parser.file


def _first_fault(tokens: list[str], error: ParseError) -> tuple[str, int]:
    """Choose the message and the token to blame: an unbalanced bracket, if it caused the error."""
    fault = bracket_fault(tokens)
    caused = tokens[error.index] in (END, ")", "]") or error.index > (fault or ("", 0))[1]
    stray_quote = "`" in tokens or '"' in tokens
    return fault if fault and caused and not stray_quote else (str(error), error.index)


class _ExpressionParser:
    """A cursor in one statement's tokens, which adds the expressions it parses to `circuit`.

    A level of brackets costs at most four Python frames, which the limit on brackets relies on.
    """

    def __init__(self, circuit: Definition) -> None:
        self.circuit = circuit
        self.tokens = [END]
        self.at = 0
        self.line = 0
        self.in_header = False  # in a header, a new name in a width declares a size
        self._numbers: set[str] = set()  # tokens already found to be valid numbers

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
        raise ParseError(message, self.at)

    def name(self, wanted: str) -> str:
        name = name_of(self.tokens[self.at]) or self.refuse(wanted)
        self.at += 1
        return name

    def items(self, closer: str) -> Iterator[None]:
        """Yield once for each item of an open list, and consume its commas and its `closer`."""
        tokens = self.tokens
        while tokens[self.at] != closer:
            yield
            if tokens[self.at] == ",":
                self.at += 1
            elif tokens[self.at] != closer:
                self.refuse(f"',' or {closer!r}")
        self.at += 1

    def value(self) -> Operand:
        """Parse an argument, or the right side of a statement."""
        token = self.tokens[self.at]
        if is_text(token):
            self.at += 1
            return Text(token[1:-1])
        is_name = token.isidentifier() and token != "_" and token not in self.circuit.sizes
        if is_name and self.tokens[self.at + 1] in _AFTER_VALUE:  # shortcut for a bare name
            self.at += 1
            self.circuit.reads.setdefault(token, self.line)
            return token
        first = None
        if is_name and self.tokens[self.at + 1] == "(":  # shortcut for a call by itself
            first = self._signal()
            if self.tokens[self.at] in _AFTER_VALUE:
                return first
        return self._single(*self._arithmetic(signals=True, first=first))

    def _single(self, postfix: list[str], operands: list[Operand]) -> Operand:
        """The one signal or integer that some arithmetic must come to."""
        if not operands:
            return Integer(tuple(postfix))
        if len(postfix) > 1:
            if self.tokens[self.at] not in (*_AFTER_VALUE, *_GATE_OF):
                self.refuse("a comparison such as '> 0'")
            if "//" in postfix and len(operands) > 1:
                self.fail("unexpected '//'; a comment starts with #")
            self.fail(not_a_bit(postfix))
        return operands[0]

    def constant(self) -> Postfix:
        """Arithmetic on numbers and sizes."""
        return tuple(self._arithmetic(signals=False)[0])

    def whole(self) -> int | Postfix:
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

    def add(self, expression: Expression) -> Expression:
        self.circuit.expressions.append(expression)
        return expression

    def _arithmetic(
        self, *, signals: bool, first: Operand | None = None
    ) -> tuple[list[str], list[Operand]]:
        """Parse arithmetic by the shunting-yard algorithm, into a formula and its operands.

        A comparison makes the whole an inequality, and `& ^ |` make it a gate. Either is returned
        as a single operand. Names are signals only if `signals` allows them. `first` is an operand
        that is already parsed.
        """
        tokens = self.tokens
        postfix: list[str] = []
        operands: list[Operand] = []
        operators: list[str] = []
        chains: dict[str, list[Operand]] = {}  # the inputs so far of each gate that is still open
        while True:
            prefixes: list[str] = []
            while (token := tokens[self.at]) in _PREFIXES and first is None:
                prefixes += _PREFIXES[token]
                self.at += 1
            term: list[str] = [SIGNAL]
            read: list[Operand] = []
            if first is not None:
                read, first = [first], None
            elif token == "(":
                self.at += 1
                term, read = self._arithmetic(signals=signals)
                self.expect(")")
            elif token in self._numbers or is_number(token):
                term = [self._number(token)]
            elif not signals or (self.circuit.sizes and self._at_size()):
                term = [SIZE + self._size()]
            else:
                read = [self._signal()]
            for prefix in reversed(prefixes):
                if prefix == INVERT and read:
                    read = [self._inverted(self._single(term, read))]
                else:
                    term.append(prefix)
            postfix += term
            operands += read
            token = tokens[self.at]
            rank = _BINARY_PRECEDENCE.get(token, 0)
            if rank == 1 and not signals:
                rank = 0
            while operators and _BINARY_PRECEDENCE[operators[-1]] >= rank:
                postfix.append(operators.pop())
            if postfix[-1] in COMPARISONS:
                if rank:
                    self.fail("a neuron makes one comparison; join two with (a < b) & (b < c)")
                if chains or token in _GATE_OF:
                    self.fail(_NEEDS_BRACKETS)
                return [SIGNAL], [self.add(Inequality(operands, self.line, None, tuple(postfix)))]
            if rank:
                operators.append(token)
            elif signals and (chains or token in _GATE_OF):
                gate = self._join(chains, self._single(postfix, operands), token)
                if isinstance(gate, Integer):
                    return list(gate.formula), []
                if gate is not None:
                    return [SIGNAL], [gate]
                postfix, operands = [], []
            else:
                return postfix, operands
            self.at += 1

    def _join(
        self, chains: dict[str, list[Operand]], operand: Operand, following: str
    ) -> Operand | None:
        """Add an operand to the open gates, and close those that bind tighter than what follows.

        If no operator follows, that closes them all, and the outermost is returned.
        """
        for symbol, name in _GATE_OF.items():
            if symbol == following:
                chains.setdefault(symbol, []).append(operand)
                return None
            if symbol in chains:
                inputs = [*chains.pop(symbol), operand]
                formulas = [each.formula for each in inputs if isinstance(each, Integer)]
                if len(formulas) == len(inputs):  # as a gate, `1 | 0` would be just one bit wide
                    rest = (word for formula in formulas[1:] for word in (*formula, symbol))
                    operand = Integer((*formulas[0], *rest))
                else:
                    operand = self.add(Operator(inputs, self.line, None, name, ()))
        return operand

    def _inverted(self, operand: Operand) -> Operand:
        """What `~` makes of a signal: `~(a & b)` is one NAND, and not an AND and a NOT."""
        if isinstance(operand, Operator) and operand.name in _INVERSE_OF:
            operand.name = _INVERSE_OF[operand.name]
            return operand
        return self.add(Operator([operand], self.line, None, "not", ()))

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
            return self.add(Concatenation(operands, self.line, None))
        name = self.name("a signal, a number or a call")
        after = self.tokens[self.at]
        if after != "(":
            self.circuit.reads.setdefault(name, self.line)
            return self.slice(name) if after == "[" and self.take("[") else name
        self.at += 1
        keypostfix: list[str] = []
        for _ in self.items(")"):
            if self.tokens[self.at] != END and self.tokens[self.at + 1] == "=":
                keypostfix.append(self.name("the name of an input"))
                if keypostfix[-1] in keypostfix[:-1]:
                    self.fail(f"{keypostfix[-1]!r} is given twice")
                self.at += 1
            elif keypostfix:
                self.fail("an argument without a name cannot follow one with a name")
            if name in BUILT_INS:
                built_in = BUILT_INS[name]
                parameter = keypostfix[-1] if keypostfix else built_in.parameter_at(len(operands))
                operands.append(self._built_in_argument(built_in, parameter))
            else:
                operands.append(self.value())
        texts = [operand.text for operand in operands if isinstance(operand, Text)]
        if name == "dot" and texts:  # No circuit takes text, so this hides none of that name.
            if keypostfix or len(texts) != len(operands) - 1 or isinstance(operands[0], Text):
                self.fail(DOT_EXAMPLE)
            return self.add(Dot(operands[:1], self.line, None, " ".join(texts)))
        self.circuit.calls.setdefault(name, self.line)
        return self.add(Call(operands, self.line, None, name, tuple(keypostfix)))

    def _built_in_argument(self, built_in: BuiltIn, parameter: str | None) -> Operand:
        """Parse an argument of a built-in, some of whose parameters take `_` or a list."""
        if parameter in built_in.may_be_unknown and self.take("_"):
            return UnknownValue()
        if parameter in built_in.word_lists and self.take("["):
            return WordList([self._word() for _ in self.items("]")])
        return self.value()

    def _word(self) -> int | Postfix:
        token = self.tokens[self.at]
        if is_plain_integer(token) and self.tokens[self.at + 1] in (",", "]"):
            self.at += 1
            return int(token)
        return self.constant()


class _Parser(_ExpressionParser):
    def __init__(self, file: File) -> None:
        self.file = file
        self.outside = Definition("", file.source, 0)  # stands in before the first header
        super().__init__(self.outside)

    def statement(self, statement: LogicalLine) -> None:
        self.tokens, self.line, self.at = statement.tokens, statement.line, 0
        first, second = self.tokens[:2]
        if first in KEYWORDS and second not in ("=", ",", "["):
            self.at = 1
            read = {"circuit": self._header, "use": self._use, "test": self._test}[first]
        elif first == "feedback" and "=" not in self.tokens and second not in (",", "["):
            self.at, read = 1, self._feedback
        elif first == "values" and name_of(second):
            self.at, read = 1, self._values
        elif (first, second) == ("write", "("):
            read = self._write
        else:
            read = self._assignment
        if len(self.tokens) > limits.bracket_depth:
            check_bracket_depth(self.tokens)
        read()
        if self.tokens[self.at] != END:
            self.refuse("the end of the line")

    def recover(self, statement: LogicalLine) -> None:
        """Note what a bad statement may have meant, so that it causes no further errors."""
        tokens = statement.tokens
        for seen in (self.circuit.reads, self.circuit.calls):
            while seen and next(reversed(seen.values())) == statement.line:
                seen.popitem()
        if tokens[0] == "test" and "=" not in tokens[:2]:
            return
        if tokens[0] == "values" and (port := name_of(tokens[1])):
            self.circuit.encodings.setdefault(port, (Encoding(), statement.line))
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
            self.circuit.maybe_driven.update(filter(None, map(name_of, left)))
            self.circuit.maybe_driven.update(
                name_of(a) or "" for a, b in pairwise(tokens) if b == "="
            )
            if "=" not in tokens:
                self.circuit.maybe_driven.update(self.circuit.outputs)

    def _use(self) -> None:
        token = self.tokens[self.at]
        if not is_text(token):
            self.refuse('a path in double quotes, as in use "adder.cnet"')
        self.at += 1
        if token == '""' or "\0" in token:
            self.fail(f"{token[1:-1]!r} is not a path")
        self.file.uses.append((token[1:-1], self.line))

    def _feedback(self) -> None:
        self._check_inside("'feedback'")
        self.circuit.feedback = True
        if self.tokens[self.at] != END:
            self.fail("'feedback' stands alone on its line, and allows every loop of its circuit")

    def _values(self) -> None:
        self._check_inside("'values'")
        circuit, port = self.circuit, self.name("the name of a port")
        ports = [*circuit.inputs, *circuit.outputs] if port not in circuit.inputs else [port]
        if port not in ports and not circuit.broken:
            self.fail(
                f"only a port has values, and there is none named {port!r}{suggest(port, ports)}"
            )
        if port in circuit.encodings:
            self.fail(f"{port!r} has values already, on line {circuit.encodings[port][1]}")
        if circuit.tests:
            self.fail("'values' lines come before the circuit's tests")
        self.expect("=", _VALUES_FORMS)
        circuit.encodings[port] = self._encoding(), self.line

    def _encoding(self) -> Encoding:
        if self.tokens[self.at :] == ["signed", END]:
            self.at += 1
            return Signed()
        items = [self._literal() for _ in self._list()]
        if self.tokens[self.at] == "to":
            if len(items) > 1:
                self.fail("a range has one number at each end, with a decimal point: 0.5 to 2")
            self.at += 1
            low, high = items[0], self._literal()
            if isinstance(low, str) or isinstance(high, str) or self.tokens[self.at] == ",":
                self.fail("a range has one number at each end, with a decimal point: 0.5 to 2")
            return Steps(low, high)
        if self.tokens[self.at] != END:
            self.refuse("',' or 'to'; a label of several words goes in double quotes")
        return Listed(items)

    def _literal(self) -> Fraction | str:
        """A label, or a number with its sign."""
        if (label := label_of(self.tokens[self.at])) is not None:
            self.at += 1
            return label
        sign = -1 if self.take("-") else 1
        if sign > 0:
            self.take("+")
        if not is_number(self.tokens[self.at]):
            self.refuse("a number or a label")
        return Fraction(sign * number(self._number(self.tokens[self.at])))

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

    def _port(self, ports: dict[str, Postfix], side: str) -> None:
        name = self.name(f"the name of an {side}")
        if name in ports:
            self.fail(f"there is already an {side} named {name!r}")
        width: int | Postfix = 1
        if self.take("["):
            width = self.whole()
            if self.tokens[self.at] == ":":
                self.fail(f"a header gives a width, not a range: {quote(name)}[8] is eight bits")
            self.expect("]")
        ports[name] = (str(width),) if isinstance(width, int) else width

    def _list(self) -> Iterator[None]:
        """Yield once for each item of a list, which needs brackets only if it is empty or long."""
        if self.take("("):
            yield from self.items(")")
            return
        yield
        while self.take(","):
            yield

    def _test(self) -> None:
        self._check_inside("a test")
        sizes = self._test_sizes() if "=" in self.tokens else ()
        if (
            self.tokens[self.at] == "reset"
            and not self._starts_with_label()
            and "reset" not in self.circuit.sizes
        ):
            self.at += 1
            if self.tokens[self.at] != END:
                self.fail("'test reset' stands alone; the next test line is the first cycle again")
            self.circuit.tests.append(TestLine(sizes, [], [], self.line, is_reset=True))
            return
        inputs = [] if self.tokens[self.at] == "->" else self._test_values(self.circuit.inputs)
        if None in inputs:
            self.fail("a test needs a value for every input; only an output can be '_'")
        self.expect("->", "'->' or ','")
        outputs = (
            [] if self.tokens[self.at] in (END, "for") else self._test_values(self.circuit.outputs)
        )
        if self.tokens[self.at] not in (END, "for"):
            self.refuse("',' or the end of the line")
        cycles = self.constant() if self.take("for") else 1
        given = list(filter(None, inputs))
        self.circuit.tests.append(TestLine(sizes, given, outputs, self.line, cycles))

    def _starts_with_label(self) -> bool:
        first = next(iter(self.circuit.inputs), "")
        return first in self.circuit.encodings and self.tokens[self.at + 1] != END

    def _test_values(self, ports: Iterable[str]) -> list[Postfix | Literal | None]:
        values: list[Postfix | Literal | None] = []
        names = iter(ports)
        while not values or self.take(","):
            encoding, _ = self.circuit.encodings.get(next(names, ""), (Signed(), 0))
            if self.take("_"):
                values.append(None)
            else:
                is_integer = isinstance(encoding, Signed)
                values.append(self.constant() if is_integer else Literal(self._literal()))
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

    def _write(self) -> None:
        """A `write(...)`, which is the one call that has no left side."""
        self._check_inside("a statement")
        call = self.value()
        if type(call) is not Call:
            self.fail("write gives no signal, so it stands on a line of its own")
        call.targets = []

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
        if isinstance(value, Expression):
            value.targets = targets
        else:
            self.add(Passthrough([value], self.line, targets))

    def _target(self) -> Target:
        if self.take("_"):
            return None
        name = self.name("the name of a signal")
        if name in self.circuit.sizes:
            self.fail(f"{name!r} is a size, so it cannot also be a signal")
        return self.slice(name) if self.take("[") else name

    def _explain_stray_line(self) -> None:
        first, second = self.tokens[:2]
        if advice := FOREIGN_KEYWORDS.get(first.lower()):
            self.fail(f"unexpected {first!r}; {advice}")
        if name_of(first) is None:
            return
        if second == "(" and "->" not in self.tokens and self.circuit is not self.outside:
            self.fail(f"the result of a call needs a name: write y = {first}(...)")
        if second == "(":
            self.fail(f"a circuit starts with {HEADER_EXAMPLE}")
        if "=" not in self.tokens and (hint := suggest(first, sorted({*KEYWORDS, "feedback"}))):
            self.fail(f"unexpected {first!r}{hint}")

    def _check_inside(self, what: str) -> None:
        if self.circuit is self.outside:
            self.circuit = Definition("", self.file.source, self.line, broken=True)
            self.fail(f"{what} belongs inside a circuit; start one with {HEADER_EXAMPLE}")
