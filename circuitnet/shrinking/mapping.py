"""Technology mapping: covering an and-inverter graph with threshold gates.

A cut can be one gate if its truth table is a threshold function. An XOR of two or three nodes
counts as one gate too: it is their sum less twice their carry, and such a linear gate usually
dissolves into its readers. Additions that `adders` has recognised are not covered, but become
counters, and a node that `comparisons` has recognised becomes its one gate.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import inf

from circuitnet.logic.aig import FALSE, translate
from circuitnet.logic.cuts import NO_CUT, Cut, Ranked, count_readers, priority_cuts, recover_area
from circuitnet.logic.truth_tables import counting
from circuitnet.shrinking.adders import Adders, Sum, table_of
from circuitnet.shrinking.counters import Addition, by_counters, can_count
from circuitnet.shrinking.gates import Bounds, Gate, fires, gate_of
from circuitnet.shrinking.identification import identify
from circuitnet.shrinking.network import Frame, Network
from circuitnet.system.deadline import Deadline

_PASSES = 2
# In a graph of up to so many gates, cuts of up to so many nodes are worth their time.
_WIDE = ((3000, 16), (300, 20))


class Mapping:
    """One cover of the graph of `adders`, in which these sums become counters, shallow or not."""

    def __init__(
        self,
        adders: Adders,
        sums: Sequence[Sum],
        comparisons: dict[int, Gate],
        frame: Frame,
        deadline: Deadline,
        is_shallow: bool,
    ) -> None:
        self._adders, self._aig, self._sums = adders, adders.aig, sums
        self._comparisons = comparisons
        self._frame, self._deadline, self._is_shallow = frame, deadline, is_shallow
        # For each digit, the nodes in its column and the digit below, each with a guessed delay.
        self._digits: dict[int, list[tuple[int, int]]] = {}
        for each in sums:
            for terms, digit, below in zip(
                each.terms, each.digits, [FALSE, *each.digits], strict=False
            ):
                delays = [(term >> 1, len(terms).bit_length()) for term in terms]
                self._digits[digit >> 1] = [*delays, (below >> 1, 1)]
        added = [term for each in sums for terms in each.terms for term in terms]
        self._needed = [*adders.outputs, *added]
        self._cuts = [
            frozenset((a >> 1, b >> 1)) if a and node not in self._digits else NO_CUT
            for node, (a, b) in enumerate(zip(self._aig.left, self._aig.right, strict=True))
        ]
        for node, gate in comparisons.items():
            self._cuts[node] = frozenset(gate.reads)

    def network(self, size: int, kept: int, is_wide: bool) -> Network:
        """The gates, chosen among `kept` cuts of up to `size` nodes for each gate of the graph."""
        choices = self._choices(int(min(size, self._frame.bounds.inputs)), kept, is_wide)
        self._cuts = [options[0] if options else NO_CUT for options in choices]
        for _ in range(_PASSES):
            self._deadline.check()
            if self._frame.bounds.depth < inf:
                self._recover_area_in_time(choices)
            else:
                recover_area(self._cuts, choices, self._needed, self._aig.first_gate)
        if network := self._built():
            return network
        plain = Mapping(self._adders, [], self._comparisons, self._frame, self._deadline, False)
        return plain.network(size, kept, is_wide)

    def _choices(self, size: int, kept: int, is_wide: bool) -> list[list[Cut]]:
        """Each gate's cuts. The best is the cheapest, or under a bound on depth, the earliest."""
        aig, bounds = self._aig, self._frame.bounds
        fanouts = count_readers(self._cuts, self._needed)
        level = [0, *self._frame.timing.arrives, *[0] * aig.gate_count]
        known: defaultdict[int, list[Cut]] = defaultdict(list)
        for node, cuts in self._adders.small_cuts.items() if can_count(bounds) else ():
            known[node] += [cut for cut in cuts if all(fanouts[leaf] for leaf in cut)]
        for node, cut in self._wide_cuts(fanouts, size) if is_wide else ():
            known[node].append(cut)

        def choose(node: int, ranked: Ranked) -> Ranked:
            self._deadline.check()
            if node in self._digits:
                level[node] = max(level[term] + delay for term, delay in self._digits[node])
                return []
            if node in self._comparisons:
                level[node] = 1 + max(map(level.__getitem__, self._cuts[node]))
                return []
            if bounds.depth < inf:
                ranked.sort(key=lambda pair: max(map(level.__getitem__, pair[1])))
            found: Ranked = []
            for pair in ranked:
                cut = pair[1]
                if (
                    cut == self._cuts[node]
                    or cut in known.get(node, ())
                    or (len(found) < kept and self._gate(node, cut))
                ):
                    found.append(pair)
            level[node] = 1 + max(map(level.__getitem__, found[0][1]))
            return found

        choices = priority_cuts(aig, fanouts, size, choose, known)
        for node in self._comparisons:
            choices[node] = [self._cuts[node]]
        return choices

    def _wide_cuts(self, fanouts: list[int], size: int) -> Iterator[tuple[int, Cut]]:
        """Large cuts that are one gate, though their parts may not be, as in comparators."""
        aig, shown = self._aig, {literal >> 1 for literal in self._adders.outputs}
        gates = sum(1 for readers, cut in zip(fanouts, self._cuts, strict=True) if readers and cut)

        def choose(node: int, ranked: Ranked) -> Ranked:
            self._deadline.check()
            return [] if node in self._digits or node in self._comparisons else ranked[:3]

        for most, widest in _WIDE:
            if gates <= most and widest <= self._frame.bounds.inputs:
                for node, cuts in enumerate(priority_cuts(aig, fanouts, widest, choose)):
                    if cuts and len(cuts[0]) > size and (widest <= 16 or node in shown):
                        self._deadline.check()
                        if self._gate(node, cuts[0]):
                            yield node, cuts[0]

    def _gate(self, node: int, cut: Cut) -> Gate | None:
        find = _small_gate_for if len(cut) <= 10 else _gate_for
        return find(table_of(self._aig, node, sorted(cut)), len(cut), self._frame.bounds)

    def _recover_area_in_time(self, choices: list[list[Cut]]) -> None:
        """Give each gate its cut of least area flow among those that are early enough."""
        cuts, frame = self._cuts, self._frame
        readers, due = count_readers(cuts, self._needed), [inf] * len(cuts)
        for literal, latest in zip(self._adders.outputs, frame.timing.due, strict=True):
            due[literal >> 1] = min(due[literal >> 1], latest)
        for node in reversed(range(len(cuts))):
            for leaf in cuts[node]:
                due[leaf] = min(due[leaf], due[node] - 1)
            for term, delay in self._digits.get(node, ()):
                due[term] = min(due[term], due[node] - delay)
        level, flow = [0, *frame.timing.arrives, *[0] * self._aig.gate_count], [0.0] * len(cuts)
        for node, options in enumerate(choices):
            if node in self._digits:
                level[node] = max(level[term] + delay for term, delay in self._digits[node])
            elif options:
                levels = [1 + max(map(level.__getitem__, cut)) for cut in options]
                flows = [1 + sum(map(flow.__getitem__, cut)) for cut in options]
                at = min(range(len(options)), key=lambda k: (max(levels[k], due[node]), flows[k]))
                cuts[node], level[node] = options[at], levels[at]
                flow[node] = flows[at] / max(readers[node], 1)

    def _built(self) -> Network | None:
        """Add each gate once its inputs are there, and count a sum as late as possible.

        A counter does best if it can take all the columns of its sum. But a term may depend on a
        lower digit, so when nothing else can be done, a sum gives the digits that it can. The
        result is None in the rare case that a term depends on a higher digit of its own sum.
        """
        network, cuts = Network(self._frame), self._cuts
        literals: dict[int, int] = {}
        waiting: defaultdict[int, list[int]] = defaultdict(list)
        missing = list(map(len, cuts))
        for node, readers in enumerate(count_readers(cuts, self._needed)):
            for leaf in cuts[node] if readers else ():
                waiting[leaf].append(node)

        def finish(done: list[tuple[int, int]]) -> None:
            for node, literal in done:
                self._deadline.check()
                literals[node] = literal
                for reader in waiting[node]:
                    missing[reader] -= 1
                    if not missing[reader]:
                        done.append((reader, self._add(network, reader, literals)))

        def count(total: Sum, addition: Addition, whole: bool) -> bool:
            first = ready = len(addition.digits)
            while ready < len(total.terms) and all(t >> 1 in literals for t in total.terms[ready]):
                ready += 1
            if ready == first or (whole and ready < len(total.terms)):
                return False
            for place in range(first, ready):
                addition.add(place, (translate(term, literals) for term in total.terms[place]))
            addition.settle(ready)
            pairs = zip(total.digits[first:ready], addition.digits[first:], strict=True)
            finish([(digit >> 1, literal ^ digit & 1) for digit, literal in pairs])
            return True

        finish(list(enumerate([FALSE, *network.inputs])))
        left = [
            (total, Addition(network, self._is_shallow))
            for total in sorted(self._sums, key=lambda s: s.digits[-1])
        ]
        while left := [pair for pair in left if len(pair[1].digits) < len(pair[0].digits)]:
            finished = sum(count(*pair, whole=True) for pair in left)
            if not finished and not any(count(*pair, whole=False) for pair in left):
                return None
        network.close(translate(literal, literals) for literal in self._adders.outputs)
        return network

    def _add(self, network: Network, node: int, literals: dict[int, int]) -> int:
        cut = self._cuts[node]
        if gate := self._comparisons.get(node):
            terms = [(weight, translate(term, literals)) for weight, term in gate.terms]
            return by_counters(network, gate_of(terms, gate.bias))
        if gate := self._gate(node, cut):
            reads = [FALSE, *(literals[leaf] for leaf in sorted(cut))]
            return network.add(
                gate_of([(w, translate(t, reads)) for w, t in gate.terms], gate.bias)
            )
        adder = self._adders.of_xor(node, cut)
        terms = [(1, translate(term, literals)) for term in adder.terms]
        carry = network.add(gate_of(terms, -1))
        return network.add(gate_of([*terms, (-2, carry)], 0, linear=True)) ^ adder.total & 1


def _gate_for(table: int, count: int, bounds: Bounds) -> Gate | None:
    """A gate over the nodes from 1 to `count`, that meets the bounds however they are inverted."""
    border = 0  # the rows next to one of the other value, which are all that decide the weights
    for place, column in enumerate(counting(count)[0]):
        high = table & column
        low, high = table ^ high, high >> (1 << place)
        edges = high ^ low
        if edges & high and edges & low:
            return None  # the input both raises and lowers the output
        border |= edges | edges << (1 << place)
    return _unate_gate(table, border, count, bounds)


@lru_cache(maxsize=2048)
def _unate_gate(table: int, border: int, count: int, bounds: Bounds) -> Gate | None:
    (tables, ones), rows = counting(count), border or 1
    gate = identify(table & rows, ~table & rows, dict(enumerate(tables, 1)), ones)
    if not gate or max(-gate.least, gate.most - 1, *map(abs, gate.weights)) > bounds.weight:
        return None
    columns = [tables[node - 1] for node in gate.reads]
    return gate if fires(gate.weights, gate.bias, columns, ones) == table else None


_small_gate_for = lru_cache(maxsize=1 << 14)(_gate_for)
