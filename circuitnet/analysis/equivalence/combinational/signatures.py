"""Proposing merges for a sweep: which earlier nodes may equal this one?

A node's *signature* is its values under the vectors that have been simulated, inverted if the first
value is 1 (its *phase*). Nodes with one signature form a candidate class, and the earliest of them
is its *leader*. Nothing here is a proof, so a wrong proposal only costs time.

Random vectors cannot tell apart signals that are rarely 1, or that rarely differ, so some classes
are crowded with false candidates. Two things help. Within a crowd, nodes that depend on the same
inputs are proposed first. And each counterexample from the solver is simulated, with some
neighbouring vectors, to rule out other false candidates without asking.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress, islice
from random import Random

from circuitnet.analysis.equivalence.candidates import random_columns
from circuitnet.analysis.equivalence.miter import Miter

_WIDTH = 960  # vectors in one simulation; more would cost more than the questions that they save
_NEIGHBOURS = 30  # vectors for each counterexample: one digit of a Python integer
_COLUMN_BITS = 2**30  # the memory for the columns of all nodes together
_CROWD = 12  # nodes in a class
_SUPPORT_BITS = 1020  # in a mask of inputs; any further inputs share them


class Signatures:
    """The candidate classes of a miter's nodes. Whatever simulates the miter may raise `Differs`.

    `leaders` has the leader of each node's class. Nodes that nothing reads are never proposed.

    Simulating the whole miter for each counterexample would be slow. So counterexamples collect in
    `waiting`, and the sweep evaluates only the cones in question until it calls `refine`.
    """

    def __init__(self, miter: Miter, is_read: Sequence[int], seed: int) -> None:
        self._miter, self._random = miter, Random(seed)
        self._width = 240 * max(1, min(_WIDTH, _COLUMN_BITS // len(miter.aig)) // 240)
        self.ones = ones = (1 << self._width) - 1
        self._draw()
        columns = miter.compare(self.waiting, ones)
        self.phases = [column & 1 for column in columns]
        signatures = [
            (column ^ ones if phase else column) if read else -1
            for column, phase, read in zip(columns, self.phases, is_read, strict=True)
        ]
        signatures[0] = 0  # The constant leads its class, even if nothing reads it.
        self.leaders = _leaders(signatures, range(len(columns)))
        # The nodes whose classes may yet be split.
        self._doubtful = [0, *compress(range(1, len(columns)), is_read[1:])]
        self._regroup(n for n in range(miter.aig.first_gate) if is_read[n])
        self.waiting_count = 0

    def _draw(self) -> None:
        """Start `waiting`, a column for each input, as random vectors."""
        self.waiting = random_columns(len(self._miter.aig.inputs), self._width, self._random)

    def _regroup(self, nodes: Iterable[int]) -> None:
        self._classes: dict[int, list[int]] = {}
        self._crowds: dict[tuple[int, int], list[int]] = {}
        for node in nodes:
            self.add(node)

    def add(self, node: int) -> None:
        """From now on, propose this node to later ones, as its leader always is."""
        if (leader := self.leaders[node]) == node:
            return
        members = self._classes.setdefault(leader, [leader])
        members.append(node)
        if len(members) > _CROWD:
            for each in members if len(members) == _CROWD + 1 else [node]:
                self._crowds.setdefault((leader, self._supports[each]), []).append(each)

    def members(self, node: int) -> list[int]:
        """The leader of this node's class, and the others of it that have been added."""
        return self._classes.get(self.leaders[node]) or [self.leaders[node]]

    def likely(self, node: int) -> list[int]:
        """The same, but of a crowd only those with this node's support, and then the leader."""
        members = self.members(node)
        if len(members) <= _CROWD:
            return members
        return self._crowds.get((members[0], self._supports[node]), [])[-_CROWD:] + members[:1]

    @cached_property
    def _supports(self) -> list[int]:
        """For each node, a mask of the inputs that it depends on."""
        aig = self._miter.aig
        masks = [0, *(1 << bit % _SUPPORT_BITS for bit in range(len(aig.inputs)))]
        for a, b in islice(zip(aig.left, aig.right, strict=True), aig.first_gate, None):
            masks.append(masks[a >> 1] | masks[b >> 1])
        return masks

    @property
    def is_full(self) -> bool:
        return self.waiting_count * _NEIGHBOURS == self._width

    def remember(self, witness: Mapping[int, int]) -> None:
        """Put a value for some input nodes into `waiting`, and neighbours that differ in one."""
        if self.is_full or not witness:
            return
        waiting, start = self.waiting, self.waiting_count * _NEIGHBOURS
        places = (1 << _NEIGHBOURS) - 1 << start
        others = self.ones ^ places
        for node, bit in witness.items():
            waiting[node - 1] = waiting[node - 1] | places if bit else waiting[node - 1] & others
        flipped = self._random.choices(list(witness), k=_NEIGHBOURS - 1)
        for place, node in enumerate(flipped, start + 1):
            waiting[node - 1] ^= 1 << place
        self.waiting_count += 1

    def refine(self) -> None:
        """Split the classes by the waiting vectors.

        A class of two is nearly always a true pair, one from each circuit, and is left alone.
        """
        ones, leaders, phases = self.ones, self.leaders, self.phases
        columns = self._miter.compare(self.waiting, ones)
        sizes = Counter(map(leaders.__getitem__, self._doubtful))
        nodes = self._doubtful = [node for node in self._doubtful if sizes[leaders[node]] > 2]
        signatures = [(leaders[n], columns[n] ^ ones if phases[n] else columns[n]) for n in nodes]
        for node, leader in zip(nodes, _leaders(signatures, nodes), strict=True):
            leaders[node] = leader
        self._regroup([node for members in self._classes.values() for node in members])
        self._draw()
        self.waiting_count = 0


def _leaders(signatures: Iterable[Hashable], nodes: Iterable[int]) -> list[int]:
    """For each node, the first that has the same signature."""
    firsts: dict[Hashable, int] = {}
    return list(map(firsts.setdefault, signatures, nodes))
