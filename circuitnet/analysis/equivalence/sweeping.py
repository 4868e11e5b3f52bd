"""Sweeping: rebuilding a miter from its inputs on, merging each gate with any equal earlier one.

Simulation proposes the merges and only a proof makes one. After a merge, the gates that read the
two signals are often the same gate, so most of two similar circuits cancels with no proof at all.
"""

from __future__ import annotations

import time
from random import Random

from circuitnet.analysis.equivalence.classes import Classes
from circuitnet.analysis.equivalence.miter import Miter
from circuitnet.analysis.equivalence.patterns import varied
from circuitnet.analysis.equivalence.windows import equal_nearby, equal_on_wide_cut
from circuitnet.logic.aig import FALSE, Aig

_PATIENCE = 50  # failed proofs, after which truth tables alone are unlikely to finish


class Sweep:
    """Merges what truth tables on small cuts can prove. Simulation may raise `Differs`."""

    def __init__(self, miter: Miter, deadline: float, seed: int = 0) -> None:
        self.miter, self.deadline, self.random = miter, deadline, Random(seed)
        self.aig = Aig(len(miter.aig.inputs))
        self.stopped = False
        self._failures = 0
        width = 16 * max(4, min(256, 2**26 // len(miter.aig)))  # at most 128 MB of columns
        ones = (1 << width) - 1
        columns = varied(len(self.aig.inputs), width, self.random)
        self.classes = Classes(miter.compare(columns, ones), ones)
        self.copy = [FALSE, *self.aig.inputs]
        self.kept = list(range(self.aig.first_gate))  # the old nodes that new ones stand for
        self.regroup()

    def regroup(self) -> None:
        """List each class's new literals, each turned so that it is 0 under the first vector."""
        label, phase, copy = self.classes.label, self.classes.phase, self.copy
        self.members: dict[int, list[int]] = {}
        self.shared = set(self.classes.shared)
        self.kept = [node for node in self.kept if node in self.shared]
        for node in self.kept:
            self.members.setdefault(label[node], []).append(copy[node] ^ phase[node])

    def run(self) -> Miter:
        """What is left to prove. When time is up, the other gates are copied as they are."""
        old, copy, both, gates = self.miter.aig, self.copy, self.aig.both, self.aig.left
        merged: dict[int, int] = {}
        for node in range(old.first_gate, len(old)):
            a, b, count = old.left[node], old.right[node], len(gates)
            literal = both(copy[a >> 1] ^ a & 1, copy[b >> 1] ^ b & 1)
            if len(gates) == count:
                literal = merged.get(literal & ~1, literal & ~1) ^ literal & 1
            elif node in self.shared and not self.stopped:
                fresh, literal = literal, self._place(node, literal)
                merged[fresh] = literal
            copy.append(literal)
        pairs = [(copy[a >> 1] ^ a & 1, copy[b >> 1] ^ b & 1) for a, b in self.miter.pairs]
        return Miter(self.aig, pairs).trimmed()

    def _place(self, node: int, literal: int) -> int:
        """An earlier literal that equals this new one; failing that, it joins its class."""
        label, phase = self.classes.label, self.classes.phase[node]
        if label[node] in self.members:
            self.stopped = time.monotonic() > self.deadline
            twin = self.find_twin(node, literal ^ phase)
            if twin is not None:
                return twin ^ phase
        self.kept.append(node)
        self.members.setdefault(label[node], []).append(literal ^ phase)
        return literal

    def find_twin(self, node: int, literal: int) -> int | None:
        for other in self.members[self.classes.label[node]][:2]:
            if equal_nearby(self.aig, literal, other) or equal_on_wide_cut(
                self.aig, literal, other
            ):
                return other
        self._failures += 1
        self.stopped |= self._failures > _PATIENCE
        return None
