"""One clock cycle of a single run as *bundles*: 64 unrelated lookup tables, evaluated at once.

A single run has no vectors to put side by side, so its gates go side by side instead, one in each
*lane* of a register. The graph is covered with lookup tables (LUTs) of four inputs, and list
scheduling puts them in *levels*, each of which reads only what earlier levels gave.

A level takes as long as a dozen dependent instructions, so there must be few. A LUT that is *unate*
in one operand, which means that it never inverts it or always does, can only give 0, give 1, or
pass that operand on. That is what a bit of an adder does with its carry, so one 64-bit addition
evaluates a whole *chain* of such LUTs in neighbouring lanes. Adders, comparators, wide ANDs and
cascades of multiplexers then take one level, however long they are.

The 64 results of a bundle are a *plane*, and a bit's *position* is `64 * plane + lane`. Values
enter and leave through *words* of 64 bits in memory. `native/permutes.py` and
`native/shuffles.py` write the code for the bundles.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import chain, pairwise
from typing import NamedTuple

from circuitnet.engine.compiler.clocked import WORD_BITS, Bus, CycleGraph, Wiring
from circuitnet.engine.compiler.lut_mapping import tight_cover
from circuitnet.logic.aig import FALSE, Aig
from circuitnet.logic.cuts import NO_CUT, Cut
from circuitnet.logic.truth_tables import counting

LANES = 64
# With three inputs there are more LUTs and levels. With five, the tables outgrow the cache sooner.
LUT_INPUTS = 4
# A carry comes out one lane higher, so a bundle with chains leaves its last lane empty.
_CHAIN_LANES = LANES - 1
# What a link of a chain counts for, in levels. It is not 0, since not every link can be made.
_LINK = 0.05


class Lut(NamedTuple):
    """What one lane computes. Operand `k` is bit `k` of the row to look up in each table."""

    operands: tuple[int, ...]  # positions
    gives: int  # the rows in which the result is 1, whatever the lane before gave
    passes: int  # the rows in which it is what the lane before gave


class Load(NamedTuple):
    """Makes a plane of a word."""

    word: int
    plane: int


class Compute(NamedTuple):
    """A bundle that makes a plane. If it has chains, each result is in the lane after its LUT."""

    luts: list[Lut]
    plane: int


class Store(NamedTuple):
    """A bundle, without chains, that makes a word."""

    luts: list[Lut]
    word: int


Level = list[Load | Compute | Store]
Chain = list[int]  # nodes, each of which reads the one before


@dataclass(frozen=True)
class BundledCycle:
    """The levels of each stage. `wiring` numbers the bits of the words, and buses by half words."""

    stages: list[list[Level]]
    wiring: Wiring
    word_count: int
    plane_count: int

    def bundles(self) -> Iterator[list[Lut]]:
        for level in chain.from_iterable(self.stages):
            yield from (item.luts for item in level if not isinstance(item, Load))


def bundled_cycle(cycle: CycleGraph) -> BundledCycle:
    """Give words to all that enters and leaves a cycle, and schedule the gates between them."""
    wiring, word_count = cycle.wiring, 0

    def reserve(bits: int) -> range:
        nonlocal word_count
        first = LANES * word_count
        word_count += -(-bits // LANES)
        return range(first, first + bits)

    entering = [[wiring.inputs, wiring.state]]
    entering += [[port.out for port in ports] for ports in wiring.reads]
    given = {bits: reserve(len(bits)) for bits in chain.from_iterable(entering)}

    leaving = wiring.buses()
    leaving[-1].append(wiring.enables)
    found: dict[Bus, range] = {}
    stores = []
    for buses in leaving:
        literals: list[int] = []
        for bus in buses:
            if bus not in found:
                first = LANES * word_count + len(literals)
                found[bus] = range(first, first + len(bus))
                literals += [*bus, *[FALSE] * (-len(bus) % WORD_BITS)]
        stores.append(_by_word(reserve(len(literals)), literals))
    # The state is in planes from the start of a cycle, so its words can be overwritten at any time.
    stores[-1] |= _by_word(given[wiring.state], cycle.next_state)

    scheduler = _Scheduler(cycle.aig, stores)
    stages = []
    for ranges, words in zip(entering, stores, strict=True):
        loads: Level = [
            scheduler.load(word, [1 + number for number in inputs])
            for bits in ranges
            for word, inputs in _by_word(given[bits], bits).items()
        ]
        stages.append([loads, *scheduler.levels_until(words)])
    placed = wiring.placed(
        given.__getitem__,
        lambda bus: tuple(bit // WORD_BITS for bit in found[bus][::WORD_BITS]),
        tuple(found[wiring.enables]),
    )
    return BundledCycle(stages, placed, word_count, scheduler.plane_count)


def _by_word(places: range, items: Sequence[int]) -> dict[int, Sequence[int]]:
    return {places[low] // LANES: items[low : low + LANES] for low in range(0, len(items), LANES)}


class _Rank(NamedTuple):
    """How urgent a LUT is. The least is scheduled first."""

    stage: int  # the first that needs it
    start: float  # the level by which it must be done, counting back from 0 at the stores
    node: int


class _Scheduler:
    """List scheduling of the LUTs that some words need. `stores` has each stage's, as literals.

    A stored bit gets a LUT of its own, in the lane where it belongs, so nothing is moved after.
    """

    def __init__(self, aig: Aig, stores: list[dict[int, Sequence[int]]]) -> None:
        self._aig = aig
        self._stores = {word: bits for words in stores for word, bits in words.items()}
        self._cuts = tight_cover(aig, list(chain(*self._stores.values())), LUT_INPUTS)
        self._cuts[1 : aig.first_gate] = [frozenset((node,)) for node in range(1, aig.first_gate)]
        self.plane_count = 0
        self._position = [-1] * len(aig)
        self._inverted = [False] * len(aig)  # whether a node's plane holds its inverse

        # Which LUTs and words read each node, and how many nodes each of those still waits for.
        self._readers: list[list[int]] = [[] for _ in self._cuts]
        self._missing = list(map(len, self._cuts))
        self._word_readers: dict[int, list[int]] = {}
        self._word_missing: dict[int, int] = {}
        self._ready: list[_Rank] = []  # a heap

        self._ranks: dict[int, _Rank] = {}
        self._unate: dict[int, dict[int, bool]] = {}
        for stage, words in enumerate(stores):
            for word, bits in words.items():
                leaves = NO_CUT.union(*(self._cuts[bit >> 1] for bit in bits))
                self._word_missing[word] = len(leaves)
                for leaf in leaves:
                    self._word_readers.setdefault(leaf, []).append(word)
                    self._ranks.setdefault(leaf, _Rank(stage, 0, leaf))
        self._ready_words = [word for word, count in self._word_missing.items() if not count]
        for node in reversed(range(aig.first_gate, len(aig))):
            if node in self._ranks:
                self._rank_leaves(node)

    def _rank_leaves(self, node: int) -> None:
        stage, start, _ = self._ranks[node]
        self._unate[node] = unate = _unate_leaves(self._aig, node, self._cuts[node])
        for leaf in self._cuts[node]:
            self._readers[leaf].append(node)
            rank = _Rank(stage, start - (_LINK if leaf in unate else 1), leaf)
            self._ranks[leaf] = min(rank, self._ranks.get(leaf, rank))

    def load(self, word: int, nodes: list[int]) -> Load:
        """Take these inputs of the graph from a word."""
        plane = self._new_plane(nodes, 0)
        self._release(nodes)
        return Load(word, plane)

    def levels_until(self, words: Iterable[int]) -> Iterator[Level]:
        """The levels that store these words. Spare lanes do the work of later stages."""
        waiting = {word for word in words if word in self._stores}
        while waiting:
            stored, self._ready_words = self._ready_words, []
            waiting.difference_update(stored)
            stores = [Store([self._lut(bit) for bit in self._stores.pop(w)], w) for w in stored]
            chains = self._choose_chains()
            computes = list(map(self._compute, _fill_bundles(sorted(chains, key=self._likeness))))
            self._release(chain.from_iterable(chains))
            # What the next level waits for comes first: these results, or else a memory's address.
            yield [*computes, *stores] if waiting else [*stores, *computes]

    def _choose_chains(self) -> list[Chain]:
        """The work of one level: all that is urgent, and as much more as fills whole bundles."""
        ready, room = self._ready, 0
        urgent = ready[0]._replace(start=ready[0].start + 1) if ready else None
        chains: list[Chain] = []
        while ready and urgent:
            if room <= 0:
                if ready[0] > urgent and len(ready) < LANES:
                    break
                room += _CHAIN_LANES
            chains.append(self._chain_from(heappop(ready).node))
            room -= len(chains[-1])
        return chains

    def _chain_from(self, node: int) -> Chain:
        """Follow the most urgent LUT that waits only for the last one, and is unate in it."""
        nodes = [node]
        while len(nodes) < _CHAIN_LANES:
            options = [
                self._ranks[reader]
                for reader in self._readers[node]
                if self._missing[reader] == 1 and node in self._unate[reader]
            ]
            if not options:
                break
            nodes.append(node := min(options).node)
        return nodes

    def _likeness(self, nodes: Chain) -> tuple[int, list[int]]:
        """A bundle is cheapest if its LUTs have equally many operands, from the same planes."""
        planes = [self._position[leaf] // LANES for leaf in self._cuts[nodes[0]]]
        return -len(planes), sorted(planes, reverse=True)

    def _compute(self, chains: list[Chain]) -> Compute:
        luts, inverted = [], self._inverted
        for nodes in chains:
            luts.append(self._lut(2 * nodes[0]))
            for before, node in pairwise(nodes):
                # An addition cannot invert its carry, so the lane holds whichever form follows it.
                inverted[node] = inverted[before] ^ self._unate[node][before]
                luts.append(self._lut(2 * node + inverted[node], before))
        first_lane = int(len(luts) > len(chains))
        return Compute(luts, self._new_plane(chain.from_iterable(chains), first_lane))

    def _lut(self, literal: int, before: int = 0) -> Lut:
        """The LUT for a literal. `before` is the node in the lane before, if it is chained."""
        position, inverted = self._position, self._inverted
        leaves = sorted(self._cuts[literal >> 1] - {before}, key=position.__getitem__, reverse=True)
        columns, ones = counting(LUT_INPUTS + 1)
        operands = [*zip(leaves, columns, strict=False), (before, columns[-1])]
        known = {node: column ^ ones * inverted[node] for node, column in operands} | {0: 0}
        table = self._aig.evaluate_cone(literal, known, ones)
        after_one, after_zero = divmod(table, 1 << 2**LUT_INPUTS)
        return Lut(tuple([position[leaf] for leaf in leaves]), after_zero, after_one ^ after_zero)

    def _new_plane(self, nodes: Iterable[int], first_lane: int) -> int:
        for position, node in enumerate(nodes, LANES * self.plane_count + first_lane):
            self._position[node] = position
        self.plane_count += 1
        return self.plane_count - 1

    def _release(self, nodes: Iterable[int]) -> None:
        """Make ready whatever waited only for these nodes."""
        for node in nodes:
            for reader in self._readers[node]:
                self._missing[reader] -= 1
                if not self._missing[reader] and self._position[reader] < 0:
                    heappush(self._ready, self._ranks[reader])
            for word in self._word_readers.get(node, ()):
                self._word_missing[word] -= 1
                if not self._word_missing[word]:
                    self._ready_words.append(word)


def _unate_leaves(aig: Aig, node: int, leaves: Cut) -> dict[int, bool]:
    """The leaves in which a gate is unate, and for each, whether the gate inverts it.

    A leaf that makes no difference is left out, so that a link always passes something on.
    """
    columns, ones = counting(len(leaves))
    table = aig.evaluate_cone(2 * node, dict(zip(leaves, columns, strict=True)), ones)
    found = {}
    for place, (leaf, column) in enumerate(zip(leaves, columns, strict=True)):
        low, high = table & ~column, (table & column) >> (1 << place)
        falls, rises = bool(low & ~high), bool(high & ~low)
        if falls != rises:
            found[leaf] = falls
    return found


def _fill_bundles(chains: list[Chain]) -> Iterator[list[Chain]]:
    """Share out chains among bundles, in order. Those of one LUT fill the gaps that are left."""
    long = [nodes for nodes in reversed(chains) if len(nodes) > 1]
    single = [nodes for nodes in reversed(chains) if len(nodes) == 1]
    while long or single:
        bundle, room = [], _CHAIN_LANES if long else LANES
        for pending in long, single:
            while pending and len(pending[-1]) <= room:
                bundle.append(pending.pop())
                room -= len(bundle[-1])
        yield bundle
