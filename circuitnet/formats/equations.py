"""Sums of products as text: a line for each output bit and flip-flop, as `.cnet` would have it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from circuitnet.formats.cnet.lexer import quote
from circuitnet.formats.common.bit_ports import BIT
from circuitnet.logic.minimization import size_of
from circuitnet.logic.sum_of_products import Cover, Cube
from circuitnet.model.circuit import FIRST_INPUT, UNKNOWN, Circuit
from circuitnet.model.immutable import cached_property
from circuitnet.model.names import node_names
from circuitnet.transforms.two_layer import nand_nand

_INITIAL = {0: "", 1: ", init=1", UNKNOWN: ", init=_"}


@dataclass(frozen=True)
class Equation:
    """An output bit or, if it has an `initial` value, a flip-flop, and the node that drives it."""

    name: str
    node: int
    initial: int | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Equations:
    """A circuit as sums of products, made by `minimize`. As text, they are lines of a .cnet file.

    `circuit` is what was minimised, and `proved` says whether they are known to be its minimum.
    `notes` say how a table was understood.
    """

    circuit: Circuit
    covers: Mapping[int, Cover]  # by node
    proved: bool
    notes: tuple[str, ...] = ()

    @property
    def terms(self) -> int:
        """How many different product terms there are."""
        return size_of(self.covers[each.node] for each in self.lines)[0]

    @property
    def literals(self) -> int:
        """How many literals those terms have. A literal is a variable or its inverse."""
        return size_of(self.covers[each.node] for each in self.lines)[1]

    @property
    def expressions(self) -> dict[str, str]:
        """The expression of each output bit, and of each flip-flop's next value, by its name."""
        return {each.name: self._expression(each.node) for each in self.lines}

    def nand_nand(self) -> Circuit:
        """Return the circuit as a NAND for each term and one for each sum, after any inverters."""
        return nand_nand(self.circuit, {node: Cover(self.cubes(node)) for node in self.covers})

    def __str__(self) -> str:
        return "\n".join(map(self._line, self.lines))

    def __repr__(self) -> str:
        return str(self)

    @cached_property
    def variables(self) -> dict[int, str]:
        """The name of each input and stored bit, by position. A bus has its high bit first."""
        names = node_names(self.circuit)[FIRST_INPUT : self.circuit.first_memory_bit]
        buses: dict[str, list[int]] = {}
        for at, name in enumerate(names):
            buses.setdefault(self._split(name)[0], []).append(at)
        return {at: names[at] for bus in buses.values() for at in reversed(bus)}

    @cached_property
    def lines(self) -> list[Equation]:
        """The outputs, other than those that only show a variable of their name, and flip-flops."""
        circuit, first = self.circuit, self.circuit.first_state_bit - FIRST_INPUT
        outputs = [
            Equation(name, node)
            for node, name in circuit.named_bits(circuit.output_nodes)
            if self.variables.get(node - FIRST_INPUT) != name
        ]
        stored = zip(circuit.next_state.tolist(), circuit.initial.tolist(), strict=True)
        return outputs + [
            Equation(self.variables[at], *bit) for at, bit in enumerate(stored, first)
        ]

    def cubes(self, node: int) -> tuple[Cube, ...]:
        """A node's terms and their literals, in the order in which they are written."""
        ranks = self._ranks
        cubes = (sorted(cube, key=lambda each: ranks[each[0]]) for cube in self.covers[node].cubes)
        ordered = sorted(cubes, key=lambda cube: [(ranks[at], not sign) for at, sign in cube])
        return tuple(map(tuple, ordered))

    def product(self, cube: Cube) -> str:
        """One term as text."""
        return " & ".join("~" * sign + self._spelled[at] for at, sign in cube) or "1"

    @cached_property
    def _ranks(self) -> dict[int, int]:
        return {at: rank for rank, at in enumerate(self.variables)}

    @cached_property
    def _spelled(self) -> dict[int, str]:
        return {at: self._spell(name) for at, name in self.variables.items()}

    def _expression(self, node: int) -> str:
        cubes = self.cubes(node)
        terms = (f"({self.product(c)})" if c[1:] and cubes[1:] else self.product(c) for c in cubes)
        return " | ".join(terms) or "0"

    def _line(self, equation: Equation) -> str:
        value = self._expression(equation.node)
        if equation.initial is not None:
            value = f"dff({value}{_INITIAL[equation.initial]})"
        return f"{self._spell(equation.name)} = {value}"

    def _spell(self, name: str) -> str:
        bus, index = self._split(name)
        return quote(bus) + index

    def _split(self, name: str) -> tuple[str, str]:
        """A bit's bus and its `[index]`, unless the brackets are just a part of its name."""
        circuit, bit = self.circuit, BIT.fullmatch(name)
        if bit and any(
            bit[1] in each for each in (circuit.inputs, circuit.outputs, circuit.signals)
        ):
            return bit[1], f"[{bit[2]}]"
        return name, ""
