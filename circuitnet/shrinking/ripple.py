"""Bringing hidden adders to light, by rewriting them as full adders in a row.

A fast adder computes its carries by lookahead, or selects between two sums, and an optimiser blurs
even plain adders. `adders` cannot see those. But their signals still have the values of sums and
carries, which shows on samples. So this looks for gates that seem to equal the XOR of two nodes
near them, the majority of an XOR's terms, the XOR of a majority's terms and one more node, or the
next sum along, and gives them just that structure.

Samples can mislead, so the result needs a proof.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import product

from circuitnet.logic.aig import FALSE, Aig, column_of, translate
from circuitnet.shrinking.adders import Adders
from circuitnet.shrinking.network import Logic
from circuitnet.shrinking.proofs import Evidence
from circuitnet.system.deadline import Deadline

_NEAR = 14  # nodes below a gate, among which it may be the XOR of two
_RAREST = 16  # samples on which a signal must take each value, for a match to be believed
_FEW = (1 << 60) - 1  # samples for a first look; they must be among the uniformly random ones


def as_ripple_adders(logic: Logic, evidence: Evidence, deadline: Deadline) -> Logic:
    """The logic, probably, with its adders in plain sight. It is the same object if all were."""
    graph = None
    for find in _Guesses.find_xors, _Guesses.find_totals, _Guesses.find_carries:
        graph = graph or _Guesses(logic, evidence, deadline)
        find(graph)
        if graph.instead:
            logic, graph = graph.rebuilt(), None
    return logic


class _Guesses:
    """A copy of the graph, with more gates. `instead` has a new literal for some old gates."""

    def __init__(self, logic: Logic, evidence: Evidence, deadline: Deadline) -> None:
        self._aig = aig = Aig(len(logic.aig.inputs))
        self._outputs = aig.include(logic.aig, aig.inputs, logic.outputs)
        self._ones, self._deadline = evidence.ones, deadline
        self._columns = aig.evaluate(evidence.columns, evidence.ones)
        self._gates = aig.cone(self._outputs)
        self._adders = Adders(aig, self._outputs, deadline)
        self._alike = defaultdict(list)
        for node in self._gates:
            if self._is_common(self._columns[node]):
                self._alike[self._key(self._columns[node])].append(node)
        self._glances = set(map(self._glance, self._alike))
        # By a glance at its column, each XOR of two nodes, and those nodes.
        self._pairs: defaultdict[int, list[tuple[int, ...]]] = defaultdict(list)
        self._settled: set[int] = set()  # gates that are a full adder's already
        self.instead: dict[int, int] = {}

    def _key(self, column: int) -> int:
        """The same for a column and its inverse."""
        return column ^ self._ones if column & 1 else column

    def _glance(self, column: int) -> int:
        """The first few bits of the key."""
        return ~(column & _FEW) & _FEW if column & 1 else column & _FEW

    def _is_common(self, column: int) -> bool:
        return _RAREST <= column.bit_count() <= self._ones.bit_length() - _RAREST

    def _column(self, literal: int) -> int:
        aig, columns, ones = self._aig, self._columns, self._ones
        for node in range(len(columns), len(aig)):
            columns.append(
                column_of(aig.left[node], columns, ones) & column_of(aig.right[node], columns, ones)
            )
        return column_of(literal, columns, ones)

    def _are_independent(self, x: int, y: int) -> bool:
        return all(map(self._is_common, (x & y, x & ~y, ~x & y, x | y)))

    def _replace(self, nodes: list[int], literal: int) -> None:
        for node in nodes:
            if node != literal >> 1:
                self.instead.setdefault(
                    node, literal ^ (self._columns[node] ^ self._column(literal)) & 1
                )

    def find_xors(self) -> None:
        """Replace each OR of two ANDs that seems to be an XOR of nodes near it."""
        aig, columns = self._aig, self._columns
        for node in self._gates:
            if aig.left[node] & aig.right[node] & 1 and node not in self._adders.by_total:
                self._deadline.check()
                near = [node]
                for each in near:
                    if each >= aig.first_gate and len(near) <= _NEAR:
                        near += {aig.left[each] >> 1, aig.right[each] >> 1}.difference(near)
                keys = {self._glance(columns[each]): each for each in near[1:]}
                for a in near[1:]:
                    b = keys.get(self._glance(columns[node]) ^ self._glance(columns[a]))
                    if (
                        b
                        and not self._key(columns[node] ^ columns[a] ^ columns[b])
                        and self._are_independent(columns[a], columns[b])
                    ):
                        self._replace([node], aig.xor(2 * a, 2 * b))
                        break

    def find_totals(self) -> None:
        """Give each majority its adder's total, if an XOR gate seems to be that and one more node.

        An optimiser regroups the XORs of two adders in a row, so that no gate is the first's total.
        """
        adders, aig, columns = self._adders, self._aig, self._columns
        nodes = {self._glance(columns[n]): n for n in [*range(1, aig.first_gate), *self._gates]}
        xors = {self._glance(columns[node]): node for node in adders.by_total}
        for node, cuts in adders.small_cuts.items():
            for cut in cuts if node not in adders.by_total else ():
                self._deadline.check()
                a, b, c = sorted(cut)
                column = columns[a] ^ columns[b] ^ columns[c]
                glance = self._glance(column)
                if self._key(column) in self._alike or not self._is_common(column):
                    continue
                for found in sorted(nodes.keys() & map(glance.__xor__, xors)):
                    xor, other = xors[found ^ glance], nodes[found]
                    if (
                        other < xor
                        and other not in cut
                        and not self._key(column ^ columns[xor] ^ columns[other])
                        and self._are_independent(column, columns[other])
                    ):
                        total = aig.full_adder(2 * a, 2 * b, 2 * c)[0]
                        self._replace([xor], aig.xor(total, 2 * other))

    def find_carries(self) -> None:
        """Give each XOR of three nodes its carry, and follow up carries that no adder reads."""
        adders = self._adders
        xors = {node: cuts for node, cuts in adders.small_cuts.items() if node in adders.by_total}
        for node, cuts in xors.items():
            pairs = [(node, *sorted(cut)) for cut in cuts if len(cut) == 2]
            self._pairs[self._glance(self._columns[node])] += pairs
        added = {leaf for cuts in xors.values() for cut in cuts for leaf in cut}
        full = [each for each in adders.by_total.values() if each.carry and min(each.terms) > 1]
        self._settled = {node for each in full for node in (each.total >> 1, each.carry_node)}
        loose_ends = [each.carry for each in adders.by_total.values() if each.carry]
        for node, cuts in xors.items():
            for cut in cuts if node not in self._settled else ():
                if len(cut) == 3:
                    loose_ends += [carry for carry in self._majorities(*cut) if self._take(carry)]
        for carry in loose_ends:
            if added.isdisjoint(self._alike.get(self._key(self._column(carry)), ())):
                self._extend(carry)

    def _majorities(self, a: int, b: int, c: int) -> list[int]:
        """The carries that an adder of these nodes could have."""
        self._deadline.check()
        flips = product((0, 1), repeat=2)
        return [self._aig.full_adder(2 * a + i, 2 * b + j, 2 * c)[1] for i, j in flips]

    def _take(self, literal: int) -> bool:
        """Make a new gate stand for the old ones that seem equal to it, and say whether any do."""
        alike = self._alike.get(self._key(self._column(literal)), [])
        if not self._settled.isdisjoint(alike):
            return False
        self._settled.update(alike)
        self._replace(alike, literal)
        return bool(alike)

    def _extend(self, carry: int) -> None:
        """Add full adders after a carry, for as long as their sums seem to be in the graph."""
        pending = [carry]
        for carry in pending:
            self._deadline.check()
            column = self._column(carry)
            glance = self._glance(column)
            for found in sorted(self._glances.intersection(map(glance.__xor__, self._pairs))):
                for xor, a, b in self._pairs[found ^ glance]:
                    other = self._columns[xor]
                    is_sum = self._key(column ^ other) in self._alike
                    if (
                        is_sum
                        and self._are_independent(column, other)
                        and self._take(self._aig.full_adder(2 * a, 2 * b, carry)[0])
                    ):
                        following = self._majorities(a, b, carry >> 1)
                        for each in following:
                            self._take(each)
                        pending += following

    def rebuilt(self) -> Logic:
        """The graph with the replacements, less any that would make a gate depend on itself."""
        old, instead, aig = self._aig, dict(self.instead), Aig(len(self._aig.inputs))
        copies = dict(enumerate([FALSE, *aig.inputs]))
        for output in self._outputs:
            path = {output >> 1: None}
            while output >> 1 not in copies:
                node = next(reversed(path))
                reads = (
                    [instead[node]] * 2 if node in instead else [old.left[node], old.right[node]]
                )
                missing = next((each >> 1 for each in reads if each >> 1 not in copies), None)
                if missing is None:
                    copies[path.popitem()[0]] = aig.both(
                        *(translate(each, copies) for each in reads)
                    )
                elif missing not in path:
                    path[missing] = None
                else:
                    while next(reversed(path)) not in instead:
                        path.popitem()
                    del instead[next(reversed(path))]
        return Logic(aig, [translate(output, copies) for output in self._outputs])
