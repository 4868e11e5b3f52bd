"""The syntax tree: what a `.cnet` file says, before any name is resolved or any width is known.

A `File` holds a `Definition` for each circuit, and a definition holds expressions and test lines.
An expression is a `Call`, an `Inequality`, a `Dot`, a `Concatenation` or a `Passthrough`. A
definition lists its nested expressions too, each before the one that uses it, so later passes need
no recursion.

A *size* is a parameter of a circuit, such as the `n` of `circuit ripple(a[n], b[n]) -> ...`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from circuitnet.model.encodings import Encoding
from circuitnet.model.errors import Source, brief, printable

# A formula is arithmetic in postfix order. Its items are operators, numbers as written, sizes
# (SIZE and then the name), and SIGNAL, which stands for the expression's next operand. Since a
# formula names no signal, lines that differ only in their signals share the work of evaluating it.
Postfix = tuple[str, ...]
SIGNAL, SIZE, NEGATE, INVERT = "@", "$", "negate", "~"
COMPARISONS = frozenset({">", ">=", "<", "<="})


@dataclass(eq=False, slots=True)
class Slice:
    """`name[start:stop]`, or the bit `name[start]`. No `stop` means up to the end."""

    name: str
    start: int | Postfix
    stop: int | Postfix | None
    is_bit: bool = False


@dataclass(frozen=True, slots=True)
class Integer:
    """A number that stands for constant bits, as many as its place needs."""

    formula: Postfix


@dataclass(frozen=True, slots=True)
class Text:
    """An argument in double quotes."""

    text: str


@dataclass(eq=False, slots=True)
class WordList:
    """The `data` of a rom, or the `init` of a ram."""

    words: list[int | Postfix]


class UnknownValue:
    """The `_` of `init=_`: an initial value that is not known."""


Setting = Text | WordList | UnknownValue  # the arguments that are neither signals nor integers


Operand: TypeAlias = "str | Slice | Integer | Setting | Expression"  # a string is a signal's name
Target = str | Slice | None  # None is `_`, which drops an output


@dataclass(eq=False, slots=True)
class Expression:
    """The base of the five kinds of expression.

    The right side of a statement has the statement's left side as its `targets`. A nested
    expression has None there, because it is an operand of another expression.
    """

    operands: list[Operand]
    line: int
    targets: list[Target] | None


@dataclass(eq=False, slots=True)
class Call(Expression):
    """`name(a, b, key=c)`. The last operands are the keyword arguments, one for each keyword."""

    name: str
    keywords: tuple[str, ...]

    def argument_indices(self) -> tuple[range, dict[str, int]]:
        """The indices in `operands` of the positional arguments, and of the keyword arguments."""
        positional = range(len(self.operands) - len(self.keywords))
        return positional, {name: at for at, name in enumerate(self.keywords, len(positional))}


@dataclass(eq=False, slots=True)
class Operator(Call):
    """`~a` or `a & b & c`: a call of the built-in gate `name`, which no circuit can hide."""


@dataclass(eq=False, slots=True)
class Inequality(Expression):
    """`2*a - b > 0.5`, which is one neuron."""

    formula: Postfix


@dataclass(eq=False, slots=True)
class Concatenation(Expression):
    """`[a, b]`, which joins its operands into a bus, low bits first."""


@dataclass(eq=False, slots=True)
class Dot(Expression):
    """`dot(bus, "2 -1 _")`, a weighted sum of its one operand's bits, inside an inequality."""

    weights: str


@dataclass(eq=False, slots=True)
class Passthrough(Expression):
    """The right side of `y = a` or `y = 1`, whose one operand passes through unchanged."""


@dataclass(frozen=True, slots=True)
class Literal:
    """A value in a test of a port that has `values`: a number or a label."""

    value: Fraction | str


@dataclass(frozen=True, slots=True)
class TestLine:
    """A `test` line, with a value for each port. An output that is None is not checked.

    `sizes` holds the 8 of `test n=8: ...`, with the sizes in the order of the header.
    """

    sizes: tuple[int, ...]
    inputs: list[Postfix | Literal]
    outputs: list[Postfix | Literal | None]
    line: int
    cycles: int | Postfix = 1
    is_reset: bool = False  # `test reset`, which has no values


@dataclass(eq=False)
class Definition:
    """A circuit as written. It is `broken` if its header could not be read."""

    name: str
    source: Source
    line: int
    inputs: dict[str, Postfix] = field(default_factory=dict)
    outputs: dict[str, Postfix] = field(default_factory=dict)
    sizes: list[str] = field(default_factory=list)
    expressions: list[Expression] = field(default_factory=list)  # inner ones first
    tests: list[TestLine] = field(default_factory=list)
    encodings: dict[str, tuple[Encoding, int]] = field(default_factory=dict)  # with their lines
    reads: dict[str, int] = field(default_factory=dict)  # each signal read, with its first line
    calls: dict[str, int] = field(default_factory=dict)  # each name called, with its first line
    maybe_driven: set[str] = field(default_factory=set)  # by lines with syntax errors
    feedback: bool = False  # whether it has the line `feedback`, which allows loops
    may_float: bool = False  # whether it or a part has three-state drivers; resolution says
    broken: bool = False


class Instance(NamedTuple):
    """A definition with a value for each of its sizes, such as `ripple` with n=8.

    An instance of a sized definition may have no values. It is then only checked, never built.
    """

    definition: Definition
    sizes: tuple[int, ...]

    @property
    def values(self) -> dict[str, int]:
        return dict(zip(self.definition.sizes, self.sizes, strict=False))

    @property
    def title(self) -> str:
        """For messages: `ripple:8`."""
        return printable(":".join([self.definition.name, *map(brief, self.sizes)]))

    @property
    def equations(self) -> str:
        """For messages: `n=8`."""
        return printable(", ".join(f"{name}={brief(size)}" for name, size in self.values.items()))


@dataclass
class File:
    """A file's own circuits, and the paths that it uses, each with its line."""

    source: Source
    definitions: dict[str, Definition] = field(default_factory=dict)
    uses: list[tuple[str, int]] = field(default_factory=list)
    incomplete: bool = False  # a header or a `use` failed, so unknown names are not reported
