"""Reading, without Yosys, the modules that hold only gates, flip-flops and instances.

Netlists of a million gates are of this kind, and Yosys would take many times as long over them. The
reader gives up at the first thing that it does not know, even a mistake, and slang then reads the
module and words the error. User-defined primitives are read here too, since slang refuses them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import NamedTuple, TypeVar

from circuitnet.formats.verilog.identifiers import KEYWORDS
from circuitnet.formats.verilog.scanning import NAME, Definition, blank, names_in, refuse
from circuitnet.formats.yosys.modules import (
    FIRST_WIRE,
    INVERTED,
    PRIMITIVES,
    Bits,
    Cell,
    Module,
    Wire,
    X,
    constant,
    declared_range,
)
from circuitnet.model.errors import CircuitError
from circuitnet.model.limits import limits

T = TypeVar("T")

_TOKEN = re.compile(rf"{NAME}|\d*\s*'[bodhBODH]\s*[\w?]+|\d+(?:\.\d+)?|~\^|\^~|\S", re.ASCII)
_SPECIFY = re.compile(r"\bspecify\b.*?\bendspecify\b", re.DOTALL)
_DIRECTIONS = ("input", "output", "inout")
_NET_TYPES = ("wire", "tri", "logic", "reg", "supply0", "supply1")
# Each operator's gate and precedence. Those with a higher one bind more tightly.
_OPERATORS = {
    "|": ("or", 1),
    "^": ("xor", 2),
    "~^": ("xnor", 2),
    "^~": ("xnor", 2),
    "&": ("and", 3),
}
_DIGIT_BITS = {"b": 1, "o": 3, "h": 4}


class _NotStructuralError(Exception):
    pass


class _Term(NamedTuple):
    """An expression whose outermost gate has no cell yet. With no `kind`, it is just `bits`."""

    bits: Bits
    inverted: bool = False
    kind: str = ""
    signs: tuple[bool, ...] = ()  # which of a gate's bits are inverted


def read_structural(definition: Definition) -> Module | None:
    """The module, or None if it holds anything else."""
    if definition.is_primitive:
        return _primitive(definition)
    if any(at in definition.span for at, _ in definition.file.includes):
        return None
    try:
        return _Reader(definition).read()
    except (_NotStructuralError, ValueError, KeyError, IndexError, RecursionError) as error:
        if isinstance(error, CircuitError):
            raise
        return None


def _require(condition: object) -> None:
    if not condition:
        raise _NotStructuralError


class _Reader:
    """Reads a statement at a time from `tokens`, a stack whose top is the next token."""

    def __init__(self, definition: Definition) -> None:
        self.definition, self.source = definition, definition.file.source
        self.line = definition.problem("").line
        self.module = Module(definition.name, self.source, self.line)
        self.wires, self.cells = self.module.wires, self.module.cells
        self.tokens: list[str] = []
        self.count = FIRST_WIRE
        self.typed: set[str] = set()  # the names that have been declared as nets
        self.unstored: set[int] = set()  # the bits of each `reg` that have no flip-flop yet
        self.clock: int | None = None  # of the `always` block that is being read

    def read(self) -> Module:
        code = self.definition.code
        if "specify" in code:
            code = _SPECIFY.sub(lambda found: blank(found[0]), code)
        # An escaped name may hold a semicolon.
        header, *statements, last = (
            re.findall(r"((?:\\\S*|[^;\\]+)*+)(?:;|\Z)", code)[:-1]
            if "\\" in code
            else code.split(";")
        )
        lines = self.line + header.count("\n")
        self._begin(header)
        self._header()
        for text in statements:
            self.line = lines + text.count("\n", 0, len(text) - len(text.lstrip()))
            lines += text.count("\n")
            self._begin(text)
            self._statement()
            _require(self.tokens == [";"])
        _require(last.split() == ["end"] * (self.clock is not None) + ["endmodule"])
        _require(all(self.module.ports.values()))
        return self.module

    def _begin(self, text: str) -> None:
        self.tokens = _TOKEN.findall(text + " ;")
        self.tokens.reverse()

    def _accept(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def _expect(self, token: str) -> None:
        if self.tokens.pop() != token:
            raise _NotStructuralError

    def _list(self, item: Callable[[], T]) -> list[T]:
        items = [item()]
        while self.tokens[-1] == ",":
            self.tokens.pop()
            items.append(item())
        return items

    def _name(self) -> str:
        token = self.tokens.pop()
        if token[0] == "\\":
            return token[1:]
        if token in KEYWORDS or not (token[0].isalpha() or token[0] == "_") or not token.isascii():
            raise _NotStructuralError
        return token

    def _integer(self) -> int:
        return (-1 if self._accept("-") else 1) * int(self.tokens.pop())

    def _header(self) -> None:
        del self.tokens[-2:]
        ports = self.module.ports
        if self._accept("(") and not self._accept(")"):
            direction, indices = "", range(1)
            while not ports or self._accept(","):
                if self.tokens[-1] in _DIRECTIONS:
                    direction = self.tokens.pop()
                    _ = self._accept("wire") or self._accept("logic")
                    indices = self._range()
                _require((name := self._name()) not in ports)
                ports[name] = direction
                if direction:
                    self._declare(name, indices)
            self._expect(")")
        _require(self.tokens == [";"])

    def _statement(self) -> None:
        if self.clock is not None and self._accept("end"):
            self.clock = None
        word = self.tokens[-1]
        if self.clock is not None:
            self._flip_flops(self.clock)
        elif word in PRIMITIVES:
            self.tokens.pop()
            delay = self._delay()
            self._list(lambda: self._gate(word, delay))
        elif word in _DIRECTIONS or word in _NET_TYPES:
            self._declaration(self.tokens.pop())
        elif self._accept("assign"):
            self._list(self._assignment)
        elif self._accept("always"):
            self._always()
        else:
            kind = self._name()
            self._list(lambda: self._instance(kind))

    def _range(self) -> range:
        if not self._accept("["):
            return range(1)
        left = self._integer()
        self._expect(":")
        indices = declared_range(left, self._integer())
        self._expect("]")
        return indices

    def _declaration(self, word: str) -> None:
        if word in _DIRECTIONS:
            self._accept("wire")
        indices = self._range()
        for name in self._list(self._name):
            if word in _DIRECTIONS:
                _require(not self.module.ports[name])
                self.module.ports[name] = word
            else:
                _require(name not in self.typed)
                self.typed.add(name)
            wire = self.wires.get(name) or self._declare(name, indices)
            _require(wire.indices == indices)
            if word.startswith("supply"):
                self._cell("$buf", wire.bits, A=[int(word[-1])] * len(indices))
            elif word == "reg":
                self.unstored.update(wire.bits)
        if word == "reg" and self._accept("="):
            start = zip(wire.bits, _number(self.tokens.pop()), strict=True)
            self.module.initial.update((bit, value) for bit, value in start if value >= 0)

    def _declare(self, name: str, indices: range) -> Wire:
        _require(len(indices) <= limits.bus_bits)
        wire = self.wires[name] = Wire(self._fresh(len(indices)), indices, self.source, self.line)
        return wire

    def _fresh(self, width: int) -> range:
        self.count += width
        return range(self.count - width, self.count)

    def _cell(self, kind: str, result: Bits, **pins: Bits) -> Bits:
        self.cells.append(Cell(kind, {"Y": result, **pins}, self.source, self.line))
        return result

    def _signal(self, implicit: bool = True) -> Bits:
        """A name with any selection, a number, or a concatenation of such."""
        tokens = self.tokens
        if self._accept("{"):
            items = self._list(lambda: self._signal(implicit=False))
            self._expect("}")
            return [bit for item in reversed(items) for bit in item]
        if tokens[-1][0].isdigit():
            return _number(tokens.pop())
        name = self._name()
        if (wire := self.wires.get(name)) is None:
            _require(
                implicit and "default_nettype" not in self.source.text[: self.definition.start]
            )
            wire = self._declare(name, range(1))
        if tokens[-1] != "[":
            return wire.bits
        tokens.pop()
        high = low = wire.indices.index(self._integer())
        if self._accept(":"):
            low = wire.indices.index(self._integer())
        self._expect("]")
        _require(low <= high)
        return wire.bits[low : high + 1]

    def _assignment(self) -> None:
        """A connection, an inversion, or gates on single bits, such as `y = ~(a & b) | c`."""
        target = self._signal()
        _require(min(target) >= FIRST_WIRE)
        self._expect("=")
        self._drive(target, self._expression())

    def _drive(self, target: Bits, term: _Term) -> Bits:
        if not term.kind:
            _require(len(target) == len(term.bits))
            return self._cell("$not" if term.inverted else "$buf", target, A=term.bits)
        _require(len(target) == 1)
        kind, parameters = _gate_of(term.kind, term.signs, term.inverted)
        pins = {"Y": target, "A": term.bits}
        self.cells.append(Cell(kind, pins, self.source, self.line, parameters, -1))
        return target

    def _expression(self) -> _Term:
        term = self._operations(1)
        if not self._accept("?"):
            return term
        high = self._expression()
        self._expect(":")
        low, high_bit, select = (
            self._drive(self._fresh(1), each) for each in (self._expression(), high, term)
        )
        return _Term(self._cell("$mux", self._fresh(1), A=low, B=high_bit, S=select))

    def _operations(self, least: int) -> _Term:
        """Operands joined by operators of at least this precedence, by precedence climbing."""
        term, tokens = self._operand(), self.tokens
        while (operator := tokens[-1]) in _OPERATORS and _OPERATORS[operator][1] >= least:
            kind, precedence = _OPERATORS[operator]
            terms = [term]
            # An AND or an OR of any number of bits is one neuron.
            while (len(terms) == 1 or kind in ("and", "or")) and self._accept(operator):
                terms.append(self._operations(precedence + 1))
            signs = tuple([each.inverted for each in terms])
            term = _Term(list(map(self._plain_bit, terms)), False, kind, signs)
        return term

    def _operand(self) -> _Term:
        inverted = self._accept("~")
        if not self._accept("("):
            return _Term(self._signal(implicit=False), inverted)
        term = self._expression()
        self._expect(")")
        return term._replace(inverted=not term.inverted) if inverted else term

    def _plain_bit(self, term: _Term) -> int:
        """The one bit that a term gives, before any inversion."""
        bits = term.bits
        if term.kind:
            bits = self._drive(self._fresh(1), _Term(bits, False, term.kind, term.signs))
        _require(len(bits) == 1 and bits[0] >= FIRST_WIRE)
        return bits[0]

    def _always(self) -> None:
        """The start of a block that only lists flip-flops, as netlists have them."""
        for token in "@", "(", "posedge":
            self._expect(token)
        [clock] = self._signal(implicit=False)
        self._expect(")")
        self.clock = clock if self._accept("begin") else None
        self._flip_flops(clock)

    def _flip_flops(self, clock: int) -> None:
        q = self._signal(implicit=False)
        self._expect("<")
        self._expect("=")
        d = self._signal(implicit=False)
        _require(len(q) == len(d) and self.unstored.issuperset(q))
        self.unstored.difference_update(q)
        pins = {"CLK": [clock], "D": d, "Q": q}
        self.cells.append(Cell("$dff", pins, self.source, self.line, {"CLK_POLARITY": "1"}))

    def _delay(self) -> int:
        """A whole number of units, or -1 if there is none."""
        if not self._accept("#"):
            return -1
        bracketed = self._accept("(")
        delay = int(self.tokens.pop())
        _require(not bracketed or self._accept(")"))
        return delay

    def _open(self) -> str:
        """Read up to an instance's connections, and return its name, if it has one."""
        name = "" if self.tokens[-1] == "(" else self._name()
        _require(name not in self.wires)
        self._expect("(")
        return name

    def _gate(self, kind: str, delay: int) -> None:
        self._open()
        bits = [bit for [bit] in self._list(self._signal)]
        self._expect(")")
        outputs = len(bits) - 1 if kind in ("buf", "not") else 1
        _require(len(bits) == 3 if "if" in kind else len(bits) > 1)
        _require(min(bits[:outputs]) >= FIRST_WIRE)
        pins = {"Y": bits[:outputs], "A": bits[outputs:]}
        self.cells.append(Cell(kind, pins, self.source, self.line, delay=delay))

    def _instance(self, kind: str) -> None:
        def connection() -> Bits:
            return () if self.tokens[-1] in ",)" else self._signal()

        def named() -> tuple[str, Bits]:
            self._expect(".")
            pin = self._name()
            self._expect("(")
            bits = connection()
            self._expect(")")
            return pin, bits

        name = self._open()
        if self.tokens[-1] == ".":
            pairs = self._list(named)
            cell = Cell(kind, dict(pairs), self.source, self.line, instance=name)
            _require(len(cell.pins) == len(pairs))
        else:
            given = [] if self.tokens[-1] == ")" else self._list(connection)
            cell = Cell(kind, dict(enumerate(given)), self.source, self.line, instance=name)
        self._expect(")")
        self.cells.append(cell)


@lru_cache(maxsize=256)
def _gate_of(kind: str, signs: tuple[bool, ...], inverted: bool) -> tuple[str, Mapping[str, str]]:
    """The kind and parameters of a gate whose result, or some of whose operands, are inverted."""
    if kind in ("xor", "xnor"):
        return "xnor" if (kind == "xnor") ^ inverted ^ signs[0] ^ signs[1] else "xor", {}
    if inverted:  # De Morgan's laws move the inversion to the operands.
        kind = "or" if kind == "and" else "and"
    return kind, {INVERTED: "".join(f"{sign != inverted:d}" for sign in signs)}


def _number(token: str) -> list[int]:
    """The bits of a number that has a size, such as `4'b10x1`."""
    size, rest = "".join(token.split()).lower().replace("_", "").split("'")
    width, base, text = int(size), rest[0], rest[1:]
    _require(0 < width <= limits.bus_bits)
    if base == "d":
        digits = f"{int(text):b}"
    else:
        each = _DIGIT_BITS[base]
        digits = "".join(d * each if d in "xz" else f"{int(d, 1 << each):0{each}b}" for d in text)
    return constant(digits.rjust(width, "0" if digits[0] == "1" else digits[0])[-width:])


_MOST_TABLE_INPUTS = 16


def _primitive(definition: Definition) -> Module:
    """A primitive's table as a neuron for each row that gives 1, and one for their OR."""
    file, line = definition.file, definition.problem("").line
    ports = [name for name in names_in(definition.port_list) if name not in _DIRECTIONS]
    if re.search(r"\breg\b", definition.code):
        message = f"the primitive {definition.name!r} has state, and only tables without are read"
        raise refuse(file, definition.start, f"{message}; give a Liberty library for such cells")
    if not 1 < len(ports) <= _MOST_TABLE_INPUTS + 1:
        message = f"a primitive has an output and from 1 to {_MOST_TABLE_INPUTS} inputs"
        raise refuse(file, definition.start, message)
    reader = _Reader(definition)
    module = reader.module
    module.ports = dict.fromkeys(ports, "input") | {ports[0]: "output"}
    output, *inputs = (reader._declare(name, range(1)).bits[0] for name in ports)

    def gate(kind: str, operands: Bits) -> int:
        return reader._cell(kind, reader._fresh(1), A=operands)[0]

    rows: dict[str, list[int]] = {"0": [], "1": []}
    covered: set[tuple[str, ...]] = set()
    for levels, value in _rows(definition, len(inputs)):
        pairs = [(bit, level) for bit, level in zip(inputs, levels, strict=True) if level in "01"]
        operands = [bit if level == "1" else gate("$not", [bit]) for bit, level in pairs]
        rows[value].append(gate("$reduce_and", operands))
        covered.update(product(*(level if level in "01" else "01" for level in levels)))
    if len(covered) < 1 << len(inputs):  # what no row covers is unknown
        rows["1"].append(gate("$reduce_and", [gate("$logic_not", rows["0"]), X]))
    module.cells.append(Cell("$reduce_or", {"Y": [output], "A": rows["1"]}, file.source, line))
    return module


def _rows(definition: Definition, inputs: int) -> Iterator[tuple[str, str]]:
    """The levels and the output of each row that is not about unknown values."""
    table = re.search(r"\btable\b(.*)\bendtable\b", definition.code, re.DOTALL)
    if table is None:
        raise refuse(definition.file, definition.start, "this primitive has no table")
    for row in re.finditer(r"[^;\s][^;]*", table[1]):
        text = "".join(row[0].split()).lower()
        if not re.fullmatch(rf"[01?bx]{{{inputs}}}:[01x]", text):
            message = "a row has 0, 1, x, b or ? for each input, then a colon, then 0, 1 or x"
            raise refuse(definition.file, definition.start + table.start(1) + row.start(), message)
        if "x" not in text:
            yield text[:-2], text[-1]
