"""Proposing merges for a sweep: which earlier nodes may equal this one?

A node's *signature* is a hash of its values under all vectors that have been simulated, inverted if
the first value is 1 (its *phase*). Nodes with one signature form a candidate class. Nothing here is
a proof, so a wrong proposal only costs time.

Random vectors cannot tell apart signals that are rarely 1, or that rarely differ, so some classes
are crowded with false candidates. Two things help. Within a crowd, nodes that depend on the same
inputs are proposed first. And each counterexample from the solver is simulated, with some
neighbouring vectors, to rule out other false candidates without asking.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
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

    Simulating the whole miter for each counterexample would be slow. So counterexamples collect in
    `waiting`, and the sweep evaluates only the cones in question until it calls `refine`.
    """

    def __init__(self, miter: Miter, seed: int) -> None:
        self._miter, self._random = miter, Random(seed)
        self._width = 240 * max(1, min(_WIDTH, _COLUMN_BITS // len(miter.aig)) // 240)
        self.ones = ones = (1 << self._width) - 1
        self._draw()
        columns = miter.compare(self.waiting, ones)
        self.phases = [column & 1 for column in columns]
        self._signatures = [hash(column ^ ones if column & 1 else column) for column in columns]
        self._regroup(range(miter.aig.first_gate))
        self.waiting_count = 0

    def _draw(self) -> None:
        """Start `waiting`, a column for each input, as random vectors."""
        self.waiting = random_columns(len(self._miter.aig.inputs), self._width, self._random)

    def _regroup(self, nodes: Iterable[int]) -> None:
        self._sizes = Counter(self._signatures)
        self._classes: dict[int, list[int]] = {}
        self._crowds: dict[tuple[int, int], list[int]] = {}
        for node in nodes:
            self.add(node)

    def add(self, node: int) -> None:
        """From now on, propose this node to later ones."""
        signature = self._signatures[node]
        if (size := self._sizes[signature]) > 1:
            self._classes.setdefault(signature, []).append(node)
            if size > _CROWD:
                self._crowds.setdefault((signature, self._supports[node]), []).append(node)

    def members(self, node: int) -> list[int] | None:
        """The nodes of this one's class that have been added, if there are any."""
        return self._classes.get(self._signatures[node])

    def likely(self, node: int) -> list[int]:
        """The same, but of a crowd only those with this node's support, and then the first."""
        signature = self._signatures[node]
        members = self._classes.get(signature, [])
        if self._sizes[signature] <= _CROWD:
            return members
        return self._crowds.get((signature, self._supports[node]), [])[-_CROWD:] + members[:1]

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
        """Split the classes by the waiting vectors."""
        ones = self.ones
        columns = self._miter.compare(self.waiting, ones)
        self._signatures = [
            hash((signature, column ^ ones if phase else column))
            for signature, column, phase in zip(self._signatures, columns, self.phases, strict=True)
        ]
        self._regroup([node for members in self._classes.values() for node in members])
        self._draw()
        self.waiting_count = 0
