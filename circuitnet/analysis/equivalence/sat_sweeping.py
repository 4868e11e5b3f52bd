"""Sweeping with a SAT solver for what small cuts cannot prove. This is the child process's work."""

from __future__ import annotations

import gc
import pickle
import sys
import time

from circuitnet.analysis.equivalence.miter import Differs, Miter
from circuitnet.analysis.equivalence.patterns import near
from circuitnet.analysis.equivalence.sat import Prover
from circuitnet.analysis.equivalence.sweeping import Sweep
from circuitnet.analysis.equivalence.windows import equal_nearby, equal_on_wide_cut
from circuitnet.model.bits import from_bits

_NEIGHBOURS = 30  # vectors simulated for each counterexample: one digit of a Python integer
_BATCH = 64  # counterexamples that may wait for one simulation of the whole miter
_WINDOW_GATES = 150
_MOST_TRIES = 3  # members of its class that a gate may fail to be compared with
# An answer costs time for every gate that the solver knows, and so does loading a new solver.
_RECYCLE_QUESTIONS, _RECYCLE_VARIABLES = 100, 1000


class SatSweep(Sweep):
    """A counterexample waits in `_waiting`, and is simulated only where a question needs it.

    Once that has cost as much as simulating everything, all that wait refine the classes.
    """

    def __init__(self, miter: Miter, deadline: float, conflicts: int) -> None:
        super().__init__(miter, deadline, seed=conflicts)
        self._conflicts, self._prover = conflicts, Prover(self.aig)
        self._forget()

    def find_twin(self, node: int, literal: int) -> int | None:
        aig, label = self.aig, self.classes.label
        first = self.members[label[node]][0]
        if first > 1 and equal_nearby(aig, literal, first):
            return first
        if self._work > 2 * len(self.miter.aig) or self._count >= _BATCH:
            self.refine()
        tries = 0
        for other in self.members.get(label[node], ()):
            if self._count and self._column(literal) != self._column(other):
                continue
            answer = self._equal(literal, other)
            if answer:
                return other
            tries += answer is None
            if tries == _MOST_TRIES:
                break
        return None

    def refine(self) -> None:
        if self._count:
            ones = (1 << _NEIGHBOURS * self._count) - 1
            self.classes.refine(self.miter.compare(self._waiting[1:], ones), ones)
            self.regroup()
            self._forget()

    def _forget(self) -> None:
        self._waiting = [0] * self.aig.first_gate
        self._columns: dict[int, int] = {}
        self._count = self._work = 0

    def _equal(self, a: int, b: int) -> bool | None:
        if equal_on_wide_cut(self.aig, a, b):
            return True
        window = Prover(self.aig)
        window.load(a, b, _WINDOW_GATES)
        if window.equal(a, b, self._conflicts, self.deadline):
            return True
        prover = self._prover
        if prover.questions > _RECYCLE_QUESTIONS and len(prover.variables) > _RECYCLE_VARIABLES:
            prover = self._prover = Prover(self.aig)
        prover.load(a, b)
        answer = prover.equal(a, b, self._conflicts, self.deadline)
        if answer is False:
            self._remember(prover.witness())
        return answer

    def _remember(self, witness: dict[int, int]) -> None:
        columns, draw = near(witness, _NEIGHBOURS, self.random), self.random.getrandbits
        for node in range(1, self.aig.first_gate):
            column = columns[node] if node in columns else draw(_NEIGHBOURS)
            self._waiting[node] = self._waiting[node] << _NEIGHBOURS | column
        self._columns = dict(enumerate(self._waiting))
        self._count += 1

    def _column(self, literal: int) -> int:
        """A literal's values under the waiting counterexamples."""
        left, right, known = self.aig.left, self.aig.right, self._columns
        ones, before = (1 << _NEIGHBOURS * self._count) - 1, len(known)
        pending = [] if literal >> 1 in known else [literal >> 1]
        while pending:
            a, b = left[pending[-1]], right[pending[-1]]
            if (x := known.get(a >> 1)) is None:
                pending.append(a >> 1)
            elif (y := known.get(b >> 1)) is None:
                pending.append(b >> 1)
            else:
                known[pending.pop()] = (x ^ ones if a & 1 else x) & (y ^ ones if b & 1 else y)
        self._work += len(known) - before + 1
        return known[literal >> 1] ^ ones * (literal & 1)


def settle_pairs(miter: Miter, deadline: float, conflicts: int) -> Miter:
    """Put each pair to a solver with all of its techniques on, and keep the undecided."""
    prover, undecided = Prover(miter.aig, quick=False), []
    for a, b in miter.pairs:
        answer = None
        if time.monotonic() < deadline:
            prover.load(a, b)
            answer = prover.equal(a, b, conflicts, deadline)
        if answer is None:
            undecided.append((a, b))
        elif not answer:
            bits = prover.witness()
            raise Differs(from_bits(bits.get(node, 0) for node in range(1, miter.aig.first_gate)))
    return Miter(miter.aig, undecided).trimmed()


def reduce(miter: Miter, seconds: float, conflicts: int) -> Miter:
    """What is left after a sweep and a harder try at the pairs. It may raise `Differs`."""
    deadline = time.monotonic() + seconds
    sweep = SatSweep(miter, deadline, conflicts)
    rest = sweep.run()
    sweep.refine()
    return settle_pairs(rest, deadline, 10 * conflicts)


def serve() -> None:
    """Read the arguments of `reduce`, and write the smaller miter or the vectors that differ."""
    gc.disable()
    answer: Miter | list[int]
    try:
        answer = reduce(*pickle.load(sys.stdin.buffer))
    except Differs as found:
        answer = list(found.vectors)
    pickle.dump(answer, sys.stdout.buffer)
