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
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count, product
from typing import NamedTuple

from circuitnet.analysis.equivalence.combinational.cut_proofs import equal_on_wide_cut
from circuitnet.logic.aig import FALSE, TRUE, Aig
from circuitnet.logic.cuts import Cut, Ranked, priority_cuts
from circuitnet.logic.truth_tables import counting
from circuitnet.system.deadline import Deadline

_CUTS_KEPT = 12
_MOST_TURNS = 24  # of taking one adder off each loose column; then all of them come off


class Adder(NamedTuple):
    """Three literals that add up to `total + 2·carry`. The carry is None if no gate gives it.

    A half adder has a constant for its third term. An OR of two carries that are never both 1 is
    an adder too, with a constant for its carry.
    """

    terms: tuple[int, ...]
    total: int
    carry: int | None

    @property
    def carry_node(self) -> int:
        """The gate that gives the carry, or 0."""
        return (self.carry or 0) >> 1

    def inverted(self) -> Adder:
        """With every literal inverted, the equation still holds."""
        carry = None if self.carry is None else self.carry ^ 1
        return Adder(tuple(term ^ 1 for term in self.terms), self.total ^ 1, carry)


class Column(NamedTuple):
    """Adders whose totals all lead to the first one's. `carries` leaves out any constants."""

    adders: list[Adder]
    terms: list[int]
    carries: list[int]

    @property
    def root(self) -> int:
        return self.adders[0].total

    @property
    def is_parity(self) -> bool:
        """Whether it is a tree of XORs, with no gates for the carries."""
        return self.adders[0].carry is None

    def inverted(self) -> Column:
        adders = [adder.inverted() for adder in self.adders]
        return Column(adders, [t ^ 1 for t in self.terms], [c ^ 1 for c in self.carries])


class Sum(NamedTuple):
    """The literals in `terms[k]` are worth 2^k each, and `digits` are the low bits of their sum."""

    terms: list[list[int]]
    digits: list[int]


def _tables(leaves: int) -> tuple[dict[int, int], dict[int, tuple[int, ...]]]:
    """For so many leaves: each XOR's inversion, and which of three terms each majority inverts."""
    tables, ones = counting(leaves)
    a, b, c = [*tables, 0][:3]
    majorities = {}
    for flips in product((0, 1), repeat=3):
        x, y, z = (table ^ ones * flip for table, flip in zip((a, b, c), flips, strict=True))
        majorities[x & y | x & z | y & z] = flips
    return {a ^ b ^ c: 0, a ^ b ^ c ^ ones: 1}, majorities


_TABLES = {leaves: _tables(leaves) for leaves in (2, 3)}


def table_of(aig: Aig, node: int, leaves: Sequence[int]) -> int:
    """A gate's truth table over one of its cuts."""
    tables, ones = counting(len(leaves))
    return aig.evaluate_cone(2 * node, dict(zip(leaves, tables, strict=True)), ones)


class Adders:
    """The adders of a graph. `by_total` has one for each XOR gate, a full adder if there is any.

    `small_cuts` has, for each gate, the cuts on which it is an XOR or the majority of three.
    """

    def __init__(self, aig: Aig, outputs: Sequence[int], deadline: Deadline) -> None:
        self.aig, self.outputs, self._deadline = aig, outputs, deadline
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
        aig, carry, most = self.aig, None, 0
        flips: tuple[int, ...] = 0, 0, 0
        inside = dict.fromkeys(cut, 0)
        aig.evaluate_cone(2 * node, inside, 1)
        reads = Counter(side[n] >> 1 for n in inside.keys() - cut for side in (aig.left, aig.right))
        for other, other_flips in self._carries[cut]:
            if (readers := self._fanouts[other] - reads[other]) > most:
                carry, flips, most = 2 * other, other_flips, readers
        leaves = [*(2 * leaf for leaf in sorted(cut)), FALSE][:3]
        terms = tuple(leaf ^ flip for leaf, flip in zip(leaves, flips, strict=True))
        return Adder(terms, 2 * node ^ self._xors[node, cut] ^ sum(flips) & 1, carry)

    def sums(self, cuts: Mapping[int, Iterable[int]]) -> list[Sum]:
        """The additions of more than one adder that are `needed`. No gate is a digit of two."""
        adders, readers = self.needed(self.outputs, cuts)
        columns = _columns(adders.values(), readers)
        for turn in count():
            self._deadline.check()
            above, loose = _links(columns, readers)
            if not loose:
                break
            # Without its last adder, a loose column may fall into parts that do better.
            columns = [column for column in columns if column.root not in loose]
            for column in loose.values():
                alone = 1 if turn < _MOST_TURNS else len(column.adders)
                for part in (*([adder] for adder in column.adders[:alone]), column.adders[alone:]):
                    columns += _columns(part, readers)
        inner = {column.root >> 1 for column in above.values()}
        chains = (_chain(column, above) for column in columns if column.root >> 1 not in inner)
        return [each for each in chains if sum(t > TRUE for ts in each.terms for t in ts) > 3]

    @cached_property
    def _by_node(self) -> dict[int, Adder]:
        """The adder that gives each node, as its total or else as its carry."""
        aig, by_total = self.aig, self.by_total
        found = {each.carry_node: each for each in by_total.values() if each.carry_node} | by_total
        carried = found.keys() - by_total.keys()
        for node in range(aig.first_gate, len(self._fanouts)):
            a, b = aig.left[node] ^ 1, aig.right[node] ^ 1
            is_open = self._fanouts[node] and node not in found
            if is_open and a >> 1 in carried and b >> 1 in carried and _exclude(aig, a, b):
                found[node] = Adder((a, b, FALSE), 2 * node + 1, FALSE)
                carried.add(node)
        return found

    def needed(
        self, outputs: Sequence[int], cuts: Mapping[int, Iterable[int]]
    ) -> tuple[dict[int, Adder], Counter[int]]:
        """The adders that some outputs need, and how many outputs, adders and gates read each node.

        A node in `cuts` reads the nodes that it has there, in place of its own logic.
        """
        aig, by_node = self.aig, self._by_node
        readers = Counter(literal >> 1 for literal in outputs)
        needed: dict[int, Adder] = {}
        for node in reversed(range(aig.first_gate, len(self._fanouts))):
            if readers[node]:
                adder = by_node.get(node)
                if adder is None or node in cuts:
                    readers.update(cuts.get(node, (aig.left[node] >> 1, aig.right[node] >> 1)))
                elif adder.total >> 1 not in needed:
                    needed[adder.total >> 1] = adder
                    readers.update(term >> 1 for term in adder.terms)
        for node, adder in needed.items():
            carry = adder.carry_node
            if carry and not (readers[carry] and by_node[carry] is adder and carry not in cuts):
                needed[node] = adder._replace(carry=None)
        return needed, readers


def _exclude(aig: Aig, a: int, b: int) -> bool:
    """Whether two literals are proved never to be both true. This may add an unused gate."""
    both = aig.both(a, b)
    return both == FALSE or equal_on_wide_cut(aig, both, FALSE)


def _columns(adders: Iterable[Adder], readers: Counter[int]) -> list[Column]:
    """Join each adder to the one that alone reads its total."""
    columns = []
    left = {adder.total >> 1: adder for adder in sorted(adders, key=lambda adder: adder.total)}
    while left:
        joined, terms = [left.popitem()[1]], []
        for adder in joined:
            for term in adder.terms:
                below = left.get(term >> 1) if readers[term >> 1] == 1 else None
                if below and not below.carry_node and adder.carry is None:
                    below = below._replace(carry=None)
                if below and (below.carry is None) == (adder.carry is None):
                    del left[term >> 1]
                    joined.append(below if below.total == term else below.inverted())
                else:
                    terms.append(term)
        carries = [adder.carry for adder in joined if adder.carry and adder.carry_node]
        columns.append(Column(joined, terms, carries))
    return columns


def _links(
    columns: list[Column], readers: Counter[int]
) -> tuple[dict[int, Column], dict[int, Column]]:
    """By the node of a column's root, the column that takes all its carries; and the loose columns.

    A column is loose if its carries are several and go to different places, so that each is needed,
    or if it takes the carries of two such groups.
    """
    homes = {term >> 1: (column, term) for column in columns for term in column.terms}
    above: dict[int, Column] = {}
    loose: dict[int, Column] = {}
    taken: set[int] = set()
    for column in sorted(columns, key=lambda column: -len(column.carries)):
        carries, upper = column.carries, None
        if carries and all(readers[each >> 1] == 1 and each >> 1 in homes for each in carries):
            upper = homes[carries[0] >> 1][0]
            ways = {(homes[each >> 1][0].root, homes[each >> 1][1] ^ each) for each in carries}
            # An XOR does not mind which of its terms are inverted, but an adder does.
            if len({root for root, _ in ways} if upper.is_parity else ways) > 1 or upper is column:
                upper = None
        if upper and upper.root not in taken:
            above[column.root >> 1] = upper
            taken.add(upper.root)
        elif len(carries) > 1:
            loose[(upper or column).root] = upper or column
    return above, loose


def _chain(column: Column, above: dict[int, Column]) -> Sum:
    """The addition that starts at a column."""
    terms, digits, constant = [column.terms], [column.root], 0
    while True:
        # A carry that is always 1 is left out of the next column.
        constant -= sum(adder.carry == TRUE for adder in column.adders) << len(digits)
        carries, upper = set(column.carries), above.get(column.root >> 1)
        if upper is None:
            break
        column = upper if upper.is_parity or carries.issubset(upper.terms) else upper.inverted()
        terms.append([term for term in column.terms if not {term, term ^ 1} & carries])
        digits.append(column.root ^ len(carries.difference(column.terms)) & 1)
    terms += [[]] * len(carries)
    digits += carries
    constant += sum(some.count(TRUE) << place for place, some in enumerate(terms))
    ones = ([TRUE] * (constant >> place & 1) for place in count())
    return Sum([[term for term in some if term > TRUE] + next(ones) for some in terms], digits)
