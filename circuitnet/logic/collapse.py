"""Collapsing a circuit to two levels: a sum of products for each chosen node, over the input bits.

PLA files and `two_layer` need this form, which can be exponentially larger than the circuit. The
method depends on how many inputs a node has. A narrow one gets a truth table. A wider one gets a
binary decision diagram, and if that grows too large, a truth table after all or, for the widest,
its gates multiplied out. The result is refused if it would pass `limits.terms`.

These covers are short, but seldom the shortest. `minimization` finds those, from the truth tables
that `Cones` also gives.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from circuitnet.logic.aig import FALSE, TRUE, Aig, column_of, translate
from circuitnet.logic.bdd import Bdd, CubeSet, TooLarge
from circuitnet.logic.lowering import lower
from circuitnet.logic.sum_of_products import Cover, Cube, PartialFunction, cover_of
from circuitnet.logic.truth_tables import counting
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.errors import CircuitError
from circuitnet.model.immutable import cached_property
from circuitnet.model.limits import limits
from circuitnet.model.names import node_names
from circuitnet.model.unknowns import DONT_CARE

# Up to the first width a truth table is quickest; up to the second it is the last resort.
_NARROW, _WIDEST_TABLE = 14, 20


@dataclass(frozen=True)
class _Cone:
    """What a literal depends on. `order` has each input and gate after all that it reads."""

    aig: Aig
    literal: int
    order: list[int]
    inputs: list[int]
    unknowns: list[int]  # the explicit x's, where the graph has them as further inputs


def covers_of(circuit: Circuit, nodes: Iterable[int], *, inverted: bool = True) -> list[Cover]:
    """A short cover of each node of a combinational circuit, in which every unknown value is 0.

    With `inverted=False` every cover lists where its node is 1, as a PLA must.
    """
    circuit.refuse_clocked("they are no function of its inputs alone")
    return Cones(circuit).covers(list(nodes), inverted=inverted)


class Cones:
    """A circuit's nodes as functions of its input bits, and then of its state bits.

    A cube's positions count those bits from 0. The `open_nodes` have a don't-care wherever the
    value of some explicit x changes them, which is also the rule of `equivalent`. To every other
    node, an x is 0.
    """

    def __init__(self, circuit: Circuit, open_nodes: Container[int] = ()) -> None:
        self._circuit, self._bits = circuit, circuit.first_memory_bit - FIRST_INPUT
        self._open_nodes = open_nodes if DONT_CARE in circuit.neurons else ()
        self._supports: dict[int, list[int]] = {}

    def support(self, node: int) -> list[int]:
        """The positions of the bits that a node reads, in order."""
        if node not in self._supports:
            self._supports[node] = sorted(each - 1 for each in self._cone_of(node).inputs)
        return self._supports[node]

    def function(self, node: int, positions: Sequence[int]) -> PartialFunction:
        """A node's truth table over the bits at these positions, which include its support."""
        return _function(self._cone_of(node), [at + 1 for at in positions])

    def covers(self, nodes: Sequence[int], *, inverted: bool) -> list[Cover]:
        """An irredundant cover of each node, or of its zeros if `inverted` and that is shorter."""
        keys = [(self._plain[1][node], node if node in self._open_nodes else 0) for node in nodes]
        found: dict[tuple[int, int], Cover | tuple[CubeSet, bool]] = {}
        terms = 0
        # The latest logic first, since it is the most likely to be refused.
        for key, node in sorted(dict(zip(keys, nodes, strict=True)).items(), reverse=True):
            cover = _collapse(self._cone_of(node), inverted)
            if cover is None:
                raise CircuitError(
                    f"too many terms: {node_names(self._circuit)[node]!r} has no cover that can"
                    f" be found within the limit of {limits.terms:,} (circuitnet.limits.terms)"
                )
            terms += len(cover.cubes) if isinstance(cover, Cover) else cover[0].size
            limits.check("terms", terms, "terms")
            found[key] = cover
        covers = {
            key: cover if isinstance(cover, Cover) else Cover(tuple(cover[0].expanded()), cover[1])
            for key, cover in found.items()
        }
        return [covers[key] for key in keys]

    def as_written(self, nodes: Sequence[int]) -> list[Cover] | None:
        """Each node's gates multiplied out, which for a sum of products gives its own terms."""
        covers = [_by_multiplying(self._cone_of(node), inverted=False) for node in nodes]
        return None if None in covers else list(filter(None, covers))

    def _cone_of(self, node: int) -> _Cone:
        if node in self._open_nodes:
            aig, literals = self._with_unknowns
            if len((cone := _cone(aig, literals[node], self._bits)).inputs) <= _WIDEST_TABLE:
                return cone
        aig, literals = self._plain
        return _cone(aig, literals[node], self._bits)

    @cached_property
    def _plain(self) -> tuple[Aig, list[int]]:
        aig = Aig(self._bits)
        return aig, lower(self._circuit, aig, aig.inputs)

    @cached_property
    def _with_unknowns(self) -> tuple[Aig, list[int]]:
        is_unknown = np.array([neuron == DONT_CARE for neuron in self._circuit.neurons])
        aig = Aig(self._bits + int(is_unknown[self._circuit.kinds].sum()))
        given, unknowns = aig.inputs[: self._bits], aig.inputs[self._bits :]
        return aig, lower(self._circuit, aig, given, kept=(is_unknown, unknowns))


def _collapse(cone: _Cone, inverted: bool) -> Cover | tuple[CubeSet, bool] | None:
    if len(cone.inputs) > _NARROW and not cone.unknowns:
        with suppress(TooLarge):
            return _by_decisions(cone, inverted)
    if len(cone.inputs) > _WIDEST_TABLE:
        return _by_multiplying(cone, inverted)
    return _by_table(cone, inverted)


def _cone(aig: Aig, literal: int, bits: int) -> _Cone:
    """Unlike `Aig.cone`, this is depth first, which gives a BDD a good order of variables."""
    order, seen, pending = [], {0}, [literal >> 1]
    while pending:
        node = pending.pop()
        if node < 0:
            order.append(~node)
        elif node not in seen:
            seen.add(node)
            pending += [~node, aig.left[node] >> 1, aig.right[node] >> 1]
    unknowns = [node for node in order if bits < node < aig.first_gate]
    return _Cone(aig, literal, order, [node for node in order if node <= bits], unknowns)


def _function(cone: _Cone, inputs: list[int]) -> PartialFunction:
    """The x's are further columns of the table, and a row is open if they change its value.

    Where there are too many, some share a column. That may miss a don't-care, but invents none.
    """
    aig, width = cone.aig, len(inputs)
    extra = min(len(cone.unknowns), max(_WIDEST_TABLE - width, 2))
    columns, every = counting(width + extra)
    tables = {0: 0, **dict(zip(inputs, columns, strict=False))}
    tables.update(zip(cone.unknowns, cycle(columns[width:])))
    # A table can take 128 kB, so each is dropped after the last gate that reads it.
    gates = [node for node in cone.order if node >= aig.first_gate]
    last_reader = {side[gate] >> 1: gate for gate in gates for side in (aig.left, aig.right)}
    for gate in gates:
        a, b = aig.left[gate], aig.right[gate]
        tables[gate] = column_of(a, tables, every) & column_of(b, tables, every)
        for spent in (node for node in (a >> 1, b >> 1) if last_reader[node] == gate):
            del tables[spent]
    always = ever = column_of(cone.literal, tables, every)
    for column in reversed(range(width, width + extra)):
        half = 1 << column
        always, ever = always & always >> half, ever & (1 << half) - 1 | ever >> half
    return PartialFunction(width, always, ever ^ always)


def _by_table(cone: _Cone, inverted: bool) -> Cover:
    inputs = sorted(cone.inputs)
    function = _function(cone, inputs)
    # Large covers are not worth the memory of a cache.
    find = cover_of if len(inputs) <= 8 else cover_of.__wrapped__
    cover = find(function.ones, len(inputs), inverted, function.dont_cares)
    return cover.renumbered([node - 1 for node in inputs])


def _by_decisions(cone: _Cone, inverted: bool) -> tuple[CubeSet, bool]:
    aig, bdd, made = cone.aig, Bdd(), {0: 0}
    # Where a truth table is the fallback, the diagram gets only a fraction of the time of that.
    width = len(cone.inputs)
    steps = max(limits.terms, 2**20) // 2 if width > _WIDEST_TABLE else 2 ** max(width - 5, 10)
    bdd.steps_left = steps
    for node in cone.order:
        a, b = aig.left[node], aig.right[node]
        if node < aig.first_gate:
            made[node] = bdd.variable(node - 1)
        else:
            made[node] = bdd.both(translate(a, made), translate(b, made))
    function = translate(cone.literal, made)
    options = []
    for flip in (False, True)[: 1 + inverted]:
        bdd.steps_left = steps // 2
        with suppress(TooLarge):
            options.append((bdd.cubes(function ^ flip), flip))
    if not options:
        raise TooLarge
    return min(options, key=lambda option: option[0].size)


def _by_multiplying(cone: _Cone, inverted: bool) -> Cover | None:
    """Multiply the gates out. This suits logic that is nearly a cover already, however wide."""
    aig, work = cone.aig, 0
    # A term is a set of literals. None stands for more terms than are worth keeping.
    terms: dict[int, list[frozenset[int]] | None] = {FALSE: [], TRUE: [frozenset()]}
    for node in cone.order:
        if node < aig.first_gate:
            terms |= {literal: [frozenset([literal])] for literal in (2 * node, 2 * node + 1)}
            continue
        terms[2 * node] = terms[2 * node + 1] = None
        a, b = terms[aig.left[node]], terms[aig.right[node]]
        if a is not None and b is not None:
            cost = len(a) * len(b)
            if cost <= 1 or (cost <= limits.terms >> 8 and (work := work + cost) <= limits.terms):
                products = (p | q for p in a for q in b if not any(n ^ 1 in p for n in q))
                terms[2 * node] = list(dict.fromkeys(products))
        a, b = terms[aig.left[node] ^ 1], terms[aig.right[node] ^ 1]
        if a is not None and b is not None and len(a) + len(b) <= limits.terms >> 4:
            terms[2 * node + 1] = a + b
    options = [
        Cover(tuple(map(_cube, dict.fromkeys(found))), flip)
        for flip in (False, True)[: 1 + inverted]
        if (found := terms[cone.literal ^ flip]) is not None
    ]
    return min(options, key=lambda cover: len(cover.cubes), default=None)


def _cube(literals: frozenset[int]) -> Cube:
    return tuple((literal // 2 - 1, bool(literal & 1)) for literal in sorted(literals))
