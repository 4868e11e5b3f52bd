"""Recognising sums of bits in an and-inverter graph, from its logic alone.

A full adder is a cut of three nodes on which one gate is their XOR and another their majority, each
with any inversions. Adders that feed each other their sums form a *column*, for which

    the sum of the column's terms = its root + 2 × the sum of its carries.

If all those carries are terms of one other column, and nothing else reads them, then only their sum
matters. A chain of such columns is one addition, however its adders were arranged, and its roots
are the binary digits of the result. A tree of XORs is a column whose carries nobody needs.

Each adder is proved by its truth table, and the rest is adding up their equations.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from circuitnet.logic.aig import FALSE, Aig
from circuitnet.logic.cuts import Cut, Ranked, priority_cuts
from circuitnet.logic.truth_tables import counting
from circuitnet.system.deadline import Deadline

_CUTS_KEPT = 12


class Adder(NamedTuple):
    """Three literals that add up to `total + 2·carry`. The carry is None if no gate gives it."""

    terms: tuple[int, ...]
    total: int
    carry: int | None

    def inverted(self) -> Adder:
        """With every literal inverted, the equation still holds."""
        carry = None if self.carry is None else self.carry ^ 1
        return Adder(tuple(term ^ 1 for term in self.terms), self.total ^ 1, carry)


@dataclass
class Column:
    """`carries` is None in a tree of XORs."""

    root: int
    terms: list[int]
    carries: list[int] | None
    adders: list[Adder] = field(default_factory=list)

    def invert(self) -> None:
        self.root, self.terms = self.root ^ 1, [term ^ 1 for term in self.terms]
        self.carries = self.carries and [carry ^ 1 for carry in self.carries]


class Sum(NamedTuple):
    """The literals in `terms[k]` are worth 2^k each, and `digits` are the low bits of their sum."""

    terms: list[list[int]]
    digits: list[int]


def _tables(count: int) -> tuple[dict[int, int], dict[int, tuple[int, ...]]]:
    """For so many leaves: each XOR's inversion, and which of three terms each majority inverts."""
    tables, ones = counting(count)
    a, b, c = [*tables, 0][:3]
    majorities = {}
    for flips in product((0, 1), repeat=3):
        x, y, z = (table ^ ones * flip for table, flip in zip((a, b, c), flips, strict=True))
        majorities[x & y | x & z | y & z] = flips
    return {a ^ b ^ c: 0, a ^ b ^ c ^ ones: 1}, majorities


_TABLES = {count: _tables(count) for count in (2, 3)}


def table_of(aig: Aig, node: int, leaves: Sequence[int]) -> int:
    """A gate's truth table over one of its cuts."""
    tables, ones = counting(len(leaves))
    return aig.evaluate_cone(2 * node, dict(zip(leaves, tables, strict=True)), ones)


class Adders:
    """The adders of a graph. `by_total` has one for each XOR gate, a full adder if there is any.

    `small_cuts` has, for each gate, the cuts on which it is an XOR or the majority of three.
    """

    def __init__(self, aig: Aig, outputs: Sequence[int], deadline: Deadline) -> None:
        self.aig, self.outputs = aig, outputs
        self._fanouts = aig.fanouts(outputs)
        self.small_cuts: defaultdict[int, list[Cut]] = defaultdict(list)
        self._xors: dict[tuple[int, Cut], int] = {}  # whether each is inverted
        self._carries: defaultdict[Cut, list[tuple[int, tuple[int, ...]]]] = defaultdict(list)

        def classify(node: int, ranked: Ranked) -> Ranked:
            deadline.check()
            for _, cut in ranked[:_CUTS_KEPT]:
                if len(cut) > 1:
                    table, (parities, majorities) = (
                        table_of(aig, node, sorted(cut)),
                        _TABLES[len(cut)],
                    )
                    if table in parities:
                        self._xors[node, cut] = parities[table]
                    if table in majorities:
                        self._carries[cut].append((node, majorities[table]))
                    if table in parities or (len(cut) == 3 and table in majorities):
                        self.small_cuts[node].append(cut)
            return ranked[:_CUTS_KEPT]

        priority_cuts(aig, self._fanouts, 3, classify)
        self.by_total: dict[int, Adder] = {}
        for node, cut in sorted(self._xors, key=lambda xor: len(xor[1])):
            adder = self.of_xor(node, cut)
            if adder.carry is not None or node not in self.by_total:
                self.by_total[node] = adder

    def of_xor(self, node: int, cut: Cut) -> Adder:
        """The adder of an XOR gate, with the carry that has the most readers outside the XOR."""
        aig, carry, flips, most = self.aig, None, (0, 0, 0), 0
        inside = dict.fromkeys(cut, 0)
        aig.evaluate_cone(2 * node, inside, 1)
        reads = Counter(side[n] >> 1 for n in inside.keys() - cut for side in (aig.left, aig.right))
        for other, other_flips in self._carries[cut]:
            if (readers := self._fanouts[other] - reads[other]) > most:
                carry, flips, most = 2 * other, other_flips, readers
        leaves = [*(2 * leaf for leaf in sorted(cut)), FALSE][:3]
        terms = tuple(leaf ^ flip for leaf, flip in zip(leaves, flips, strict=True))
        return Adder(terms, 2 * node ^ self._xors[node, cut] ^ sum(flips) & 1, carry)

    def sums(self) -> list[Sum]:
        """The additions of more than one adder. No gate is a digit of two of them."""
        adders, readers = self._needed()
        columns = _columns(adders, readers)
        while True:
            above = _links(columns, readers)
            # Several carries that go elsewhere are each needed, and so is each of their adders.
            loose = [
                c for c in columns if c.carries and len(c.carries) > 1 and c.root >> 1 not in above
            ]
            if not loose:
                break
            gone = {column.root for column in loose}
            columns = [column for column in columns if column.root not in gone]
            columns += [_column(adder) for column in loose for adder in column.adders]
        inner = {column.root >> 1 for column in above.values()}
        chains = [_chain(column, above) for column in columns if column.root >> 1 not in inner]
        return [each for each in chains if sum(map(len, each.terms)) > 3]

    def _needed(self) -> tuple[dict[int, Adder], Counter[int]]:
        """The adders that the outputs need, and how many outputs, adders and gates read each node."""
        aig = self.aig
        by_carry = {each.carry >> 1: each for each in self.by_total.values() if each.carry}
        readers = Counter(literal >> 1 for literal in self.outputs)
        needed: dict[int, Adder] = {}
        for node in reversed(range(aig.first_gate, len(aig))):
            if readers[node]:
                adder = self.by_total.get(node) or by_carry.get(node)
                if adder is None:
                    readers.update((aig.left[node] >> 1, aig.right[node] >> 1))
                elif adder.total >> 1 not in needed:
                    needed[adder.total >> 1] = adder
                    readers.update(term >> 1 for term in adder.terms)
        for node, adder in needed.items():
            if adder.carry and not (
                readers[adder.carry >> 1]
                and by_carry[adder.carry >> 1] is adder
                and adder.carry >> 1 not in self.by_total
            ):
                needed[node] = adder._replace(carry=None)
        return needed, readers


def _column(adder: Adder) -> Column:
    carries = None if adder.carry is None else [adder.carry]
    return Column(adder.total, list(adder.terms), carries, [adder])


def _columns(adders: dict[int, Adder], readers: Counter[int]) -> list[Column]:
    """Join each adder to the one that alone reads its total."""
    columns, left = [], dict(sorted(adders.items()))
    while left:
        column = _column(left.popitem()[1])
        pending, column.terms = column.terms, []
        for term in pending:
            adder = left.get(term >> 1)
            if (
                adder
                and readers[term >> 1] == 1
                and (adder.carry is None) == (column.carries is None)
            ):
                del left[term >> 1]
                adder = adder if adder.total == term else adder.inverted()
                pending += adder.terms
                column.adders.append(adder)
                if column.carries and adder.carry:
                    column.carries.append(adder.carry)
            else:
                column.terms.append(term)
        columns.append(column)
    return columns


def _links(columns: list[Column], readers: Counter[int]) -> dict[int, Column]:
    """By the node of its root, the column that takes all of a column's carries. It takes no others'."""
    homes = {term >> 1: (column, term) for column in columns for term in column.terms}
    above: dict[int, Column] = {}
    taken: set[int] = set()
    for column in sorted(columns, key=lambda column: -len(column.carries or ())):
        carries = column.carries
        if carries and all(readers[each >> 1] == 1 and each >> 1 in homes for each in carries):
            upper = homes[carries[0] >> 1][0]
            ways = {(homes[each >> 1][0].root, homes[each >> 1][1] ^ each) for each in carries}
            # An XOR does not mind which of its terms are inverted, but an adder does.
            is_alike = len(ways if upper.carries else {root for root, _ in ways}) == 1
            if is_alike and upper.root not in taken and upper is not column:
                above[column.root >> 1] = upper
                taken.add(upper.root)
    return above


def _chain(column: Column, above: dict[int, Column]) -> Sum:
    """The addition that starts at a column."""
    found = Sum([column.terms], [column.root])
    while upper := above.get(column.root >> 1):
        carries = set(column.carries or ())
        if upper.carries and not carries.issubset(upper.terms):
            upper.invert()
        inversions = len(carries.difference(upper.terms))
        found.terms.append(
            [term for term in upper.terms if term not in carries and term ^ 1 not in carries]
        )
        found.digits.append(upper.root ^ inversions & 1)
        column = upper
    if column.carries:
        found.terms.append([])
        found.digits.extend(column.carries)
    return found
