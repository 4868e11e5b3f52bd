"""What a `.cnet` file says, once parsed. Nested expressions are flat lists of steps."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from circuitnet.model.errors import Source, brief, printable

# Arithmetic in postfix order: operators, numbers as written, sizes after SIZE, and SIGNAL for
# each operand in turn. Like lines give equal formulas, so each is worked out only once.
Formula = tuple[str, ...]
SIGNAL, SIZE, NEGATE = "@", "$", "negate"
COMPARISONS = frozenset({">", ">=", "<", "<="})

STORAGE = frozenset({"dff", "ram", "rom"})
PRIMITIVES = STORAGE | {"nand"}  # which no circuit can hide


@dataclass(eq=False, slots=True)
class Slice:
    """`name[start:stop]`, or the bit `name[start]`. No `stop` means up to the end."""

    name: str
    start: int | Formula
    stop: int | Formula | None
    is_bit: bool = False


@dataclass(frozen=True, slots=True)
class Integer:
    """A number that stands for constant bits, as many as its place needs."""

    formula: Formula


@dataclass(frozen=True, slots=True)
class Text:
    """An argument in double quotes."""

    text: str


@dataclass(eq=False, slots=True)
class Words:
    """The `data` of a rom."""

    words: list[int | Formula]


class Open:
    """The `_` of `init=_`: an initial value that is not known."""


Setting = Text | Words | Open  # the arguments that are neither signals nor integers


class Call(NamedTuple):
    """A gate or a circuit. The last operands are given by name, one for each of `keywords`."""

    name: str
    keywords: tuple[str, ...]


class Inequality(NamedTuple):
    """One neuron."""

    formula: Formula


JOIN, CONNECT = "join", "connect"  # `[a, b]`; and `y = a`

Operand: TypeAlias = "str | Slice | Integer | Setting | Step"
Target = str | Slice | None


@dataclass(eq=False, slots=True)
class Step:
    """One action on operands. A nested step has no `targets`: it is itself an operand."""

    action: Call | Inequality | str
    operands: list[Operand]
    line: int
    targets: list[Target] | None = None


@dataclass(frozen=True, slots=True)
class TestLine:
    """A value for each port. `sizes` holds the `n=8` of `test n=8: ...`, in the header's order."""

    sizes: tuple[int, ...]
    inputs: list[Formula]
    outputs: list[Formula | None]
    line: int
    cycles: int | Formula = 1
    is_reset: bool = False  # `test reset`, which has no values


@dataclass(eq=False)
class Definition:
    """A circuit as written. It is `broken` if its header could not be read."""

    name: str
    source: Source
    line: int
    inputs: dict[str, Formula] = field(default_factory=dict)
    outputs: dict[str, Formula] = field(default_factory=dict)
    sizes: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    tests: list[TestLine] = field(default_factory=list)
    reads: dict[str, int] = field(default_factory=dict)  # each signal read, with its first line
    calls: dict[str, int] = field(default_factory=dict)  # each name called, with its first line
    doubtful: set[str] = field(default_factory=set)  # what unreadable lines may have driven
    broken: bool = False


class Instance(NamedTuple):
    """A definition with a value for each of its sizes."""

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
    incomplete: bool = False  # a header or a `use` was lost, so an unknown name may not be wrong
