"""SAT sweeping: rebuilding a miter gate by gate, and merging each gate with an equal earlier one.

The result is a functionally reduced and-inverter graph, or FRAIG (Mishchenko, Chatterjee, Jiang and
Brayton, 2005). Simulation proposes the merges (`signatures`), and only a proof makes one. After a
merge, the gates that read the two signals often hash to the same gate, so most of two similar
circuits cancels with no proof at all.

A candidate pair gets the cheapest proof that works: truth tables over a small cut (`cut_proofs`),
then a solver that knows only the nearest gates, then one that knows their whole cones, and then a
much deeper cut (`deep_cuts`). Pairs of outputs that are still apart after the sweep go to the
solver with a larger budget.

A *quick* sweep asks only short questions, so it runs in the caller's process, and it skips merges
that are unlikely to repay their cost. A *thorough* one tries them all, in a child process. Nothing
that this module imports loads numpy, so that the child starts quickly.
"""

from __future__ import annotations

import gc
from collections.abc import Callable
from math import inf

from circuitnet.analysis.equivalence.combinational.cut_proofs import equal_nearby, equal_on_wide_cut
from circuitnet.analysis.equivalence.combinational.deep_cuts import equal_on_deep_cut
from circuitnet.analysis.equivalence.combinational.sat import Prover, QuickProver
from circuitnet.analysis.equivalence.combinational.signatures import Signatures
from circuitnet.analysis.equivalence.miter import SECOND, Differs, Miter, Pair
from circuitnet.logic.aig import FALSE, TRUE, Aig, translate
from circuitnet.model.bits import from_bits
from circuitnet.system.child import call_in_child
from circuitnet.system.deadline import Deadline

# The solver's limits on conflicts in a quick sweep: for a merge, and for a pair of outputs.
_QUICK_CONFLICTS, _QUICK_OUTPUT_CONFLICTS = 100, 5000
_UNDECIDED_SECONDS = 0.005  # roughly, for a merge that uses up those conflicts
# The limits for a merge within the first circuit. In arithmetic, larger questions mostly stay
# undecided, and loading their gates can take a third of the whole proof.
_EASY_GATES, _EASY_CONFLICTS = 3000, 10
_OUTPUT_EFFORT = 10  # times a thorough sweep's limit, for a pair of outputs
# A BDD's steps for each conflict that the solver is allowed, and at most, which bounds its memory.
_BDD_STEPS, _MOST_BDD_STEPS = 100, 2_000_000
_WINDOW_GATES = 100  # the nearest gates, which a first, small solver is given
# After this many undecided comparisons a gate is left unmerged. Each uses up the whole budget of
# conflicts, and on the EPFL log2 circuit they are most of the time. Fewer tries may miss merges.
_MOST_TRIES = 2
# Any answer but "equal" costs time for every gate that the solver knows, so a solver that has given
# this many is replaced by an empty one. A lower limit would spend more on loading gates again.
_RECYCLE_FAILURES = 50
_FREE_FAILURES = 2  # in a row, before a `Backoff` starts to skip


class Backoff:
    """Skips an optional step while it keeps failing, for twice as long after each failure."""

    def __init__(self) -> None:
        self._failures = self._skips = 0

    def is_due(self) -> bool:
        self._skips -= 1
        return self._skips < 0

    def record(self, has_succeeded: bool) -> None:
        self._failures = 0 if has_succeeded else self._failures + 1
        self._skips = 2**self._failures >> _FREE_FAILURES + 1


class Sweeper:
    """A thorough sweep, which spends at most `conflicts` of the solver's on each question.

    `aig` is the new graph, and `copy` has the new literal of each old node so far.
    """

    new_prover: Callable[[Aig], Prover] = Prover

    def __init__(self, miter: Miter, deadline: Deadline, conflicts: int) -> None:
        self.miter, self.deadline, self.conflicts = miter, deadline, conflicts
        self.sides = miter.sides()
        self.signatures = Signatures(miter, self.sides, seed=conflicts)
        self.aig = Aig(len(miter.aig.inputs))
        self.copy = [FALSE, *self.aig.inputs]
        self.prover: Prover | None = None  # the solver for whole cones, once one is needed
        self._failures = 0  # its answers other than "equal"
        self._window, self._deep_cut = Backoff(), Backoff()
        self._prefers_deep_cut = False  # whether the last one that was tried gave a proof
        self._columns: dict[int, int] = {}  # of new nodes, under the waiting counterexamples
        self._evaluated = 0  # gates, since the classes were last refined

    def run(self) -> Miter:
        """The miter that is left to prove. Once time is up, gates are copied without merging."""
        old, copy, both, sides = self.miter.aig, self.copy, self.aig.both, self.sides
        left, right, leaders = old.left, old.right, self.signatures.leaders
        merged: dict[int, int] = {}
        fresh = 2 * len(self.aig)
        for node in range(old.first_gate, len(old)):
            if not sides[node]:  # nothing reads it
                copy.append(FALSE)
                continue
            a, b = left[node], right[node]
            literal = both(copy[a >> 1] ^ a & 1, copy[b >> 1] ^ b & 1)
            if literal != fresh:  # the gate exists already, and may have been merged since
                copy.append(merged.get(literal, literal))
                continue
            fresh += 2
            copy.append(literal)
            if leaders[node] == node:
                continue
            if (equal := self.find_equal(node)) is None:
                self.signatures.add(node)
            else:
                copy[node] = merged[literal] = equal
        if self.signatures.waiting_count:
            self.miter.compare(self.signatures.waiting, self.signatures.ones)
        pairs = [(translate(a, copy), translate(b, copy)) for a, b in self.miter.pairs]
        return Miter(self.aig, pairs).unproved()

    def candidates(self, node: int) -> list[int]:
        """The old nodes to compare this one with, the likeliest first."""
        return [*dict.fromkeys(self.signatures.likely(node) + self.signatures.members(node))]

    def find_equal(self, node: int) -> int | None:
        """An earlier literal that is proved to equal the old node's new one, if any is."""
        if self.deadline.passed:
            return None
        signatures, literal = self.signatures, self.copy[node]
        first = self._proposed(signatures.likely(node)[0], node)
        if self._equal_by_tables(literal, first):
            return first
        if signatures.is_full or self._evaluated > 2 * len(self.miter.aig):
            signatures.refine()
            self._columns, self._evaluated = {}, 0
            if signatures.leaders[node] == node:
                return None
        tries = 0
        for candidate in self.candidates(node):
            other = self._proposed(candidate, node)
            if signatures.waiting_count and self._column(literal) != self._column(other):
                continue
            if other != first and self._equal_by_tables(literal, other):
                return other
            if answer := self.prove(literal, other):
                return other
            tries += answer is None
            if tries == _MOST_TRIES or self.deadline.passed:
                break
        return None

    def _proposed(self, candidate: int, node: int) -> int:
        """The candidate's new literal, inverted if it seems to be the opposite of `node`."""
        phases = self.signatures.phases
        return self.copy[candidate] ^ phases[candidate] ^ phases[node]

    def _equal_by_tables(self, a: int, b: int) -> bool:
        return (b > TRUE and equal_nearby(self.aig, a, b)) or equal_on_wide_cut(self.aig, a, b)

    def prove(self, a: int, b: int) -> bool | None:
        """Whether two new literals are equal, or None if that is left undecided.

        A deep cut is for what defeats the solver, but it goes first for as long as it succeeds.
        """
        if self._prefers_deep_cut:
            return self._equal_on_deep_cut(a, b) or self._equal_by_sat(a, b, self.conflicts)
        answer = self._equal_by_sat(a, b, self.conflicts)
        if answer is None and self._deep_cut.is_due() and self._equal_on_deep_cut(a, b):
            return True
        return answer

    def _equal_on_deep_cut(self, a: int, b: int) -> bool:
        steps = min(_BDD_STEPS * self.conflicts, _MOST_BDD_STEPS)
        self._prefers_deep_cut = equal_on_deep_cut(self.aig, a, b, steps)
        self._deep_cut.record(self._prefers_deep_cut)
        return self._prefers_deep_cut

    def _equal_by_sat(self, a: int, b: int, conflicts: int) -> bool | None:
        if self._window.is_due():
            window = self.new_prover(self.aig)
            window.load(a, b, _WINDOW_GATES)
            is_equal = bool(window.equal(a, b, conflicts, self.deadline))
            self._window.record(is_equal)
            if is_equal:
                return True
        prover = self.prover = self.prover or self.new_prover(self.aig)
        prover.load(a, b)
        answer = prover.equal(a, b, conflicts, self.deadline)
        if answer is False:
            self.signatures.remember(prover.witness())
            self._columns = {}
        if not answer:
            self._failures += 1
            if not self._failures % _RECYCLE_FAILURES:
                self.prover = None
        return answer

    def _column(self, literal: int) -> int:
        """A new literal's values under the waiting counterexamples."""
        known = self._columns = self._columns or dict(enumerate([0, *self.signatures.waiting]))
        before = len(known)
        column = self.aig.evaluate_cone(literal, known, self.signatures.ones)
        self._evaluated += len(known) - before + 1
        return column


class QuickSweeper(Sweeper):
    """A sweep that concentrates on merging the second circuit into the first.

    A merge within the first circuit helps only where the second has lost that redundancy, so such
    merges get only the easiest proofs, and are tried less and less often while they keep failing.
    After `patience` undecided questions, no more merges are tried at all.
    """

    new_prover = QuickProver

    def __init__(self, miter: Miter, deadline: Deadline, patience: float) -> None:
        super().__init__(miter, deadline, _QUICK_CONFLICTS)
        self._patience = patience
        self._within_first, self._is_within_first = Backoff(), False
        self._undecided: set[int] = set()

    def candidates(self, node: int) -> list[int]:
        return self.signatures.likely(node)

    def find_equal(self, node: int) -> int | None:
        if len(self._undecided) > self._patience:
            return None
        self._is_within_first = self.sides[node] != SECOND
        if not self._is_within_first:
            return super().find_equal(node)
        if not self._within_first.is_due():
            return None
        equal = super().find_equal(node)
        self._within_first.record(equal is not None)
        return equal

    def prove(self, a: int, b: int) -> bool | None:
        """As in a thorough sweep, but a literal that once defeated the solver is not retried."""
        if b >> 1 in self._undecided:
            return None
        if self._is_within_first:
            is_easy = len(self.aig.cone((a, b))) <= _EASY_GATES
            return self._equal_by_sat(a, b, _EASY_CONFLICTS) if is_easy else None
        answer = super().prove(a, b)
        if answer is None:
            self._undecided.add(b >> 1)
        return answer


def prove_pairs(
    miter: Miter, prover: Prover, conflicts: int, deadline: Deadline, patience: float = inf
) -> Miter:
    """Put each pair to the solver. Return the undecided ones, or raise `Differs`.

    Once `patience` pairs are undecided, the rest are not tried.
    """
    undecided: list[Pair] = []
    for a, b in miter.pairs:
        answer = None
        if len(undecided) < patience and not deadline.passed:
            prover.load(a, b)
            answer = prover.equal(a, b, conflicts, deadline)
        if answer is None:
            undecided.append((a, b))
        elif not answer:
            bits = prover.witness()
            raise Differs(from_bits(bits.get(node, 0) for node in range(1, miter.aig.first_gate)))
    return Miter(miter.aig, undecided)


def reduce_quickly(miter: Miter, deadline: Deadline, to_waste: float = inf) -> Miter:
    """What is left after a quick sweep and a harder try at the pairs. It may raise `Differs`.

    About `to_waste` seconds may go on questions that stay undecided. The sweep counts those instead
    of timing them, so that a busy machine does not cut short one that is going well.
    """
    patience = to_waste / _UNDECIDED_SECONDS
    sweeper = QuickSweeper(miter, deadline, patience)
    rest = sweeper.run()
    if rest.pairs:
        conflicts = int(min(_QUICK_OUTPUT_CONFLICTS, _QUICK_CONFLICTS * (1 + patience)))
        prover = sweeper.prover or QuickProver(rest.aig)
        rest = prove_pairs(rest, prover, conflicts, deadline, patience=1).trimmed()
    return rest


def reduce_thoroughly(miter: Miter, deadline: Deadline, conflicts: int) -> Miter:
    """The same for a thorough sweep, which only a child process may make."""
    rest = Sweeper(miter, deadline, conflicts).run()
    return prove_pairs(rest, Prover(rest.aig), _OUTPUT_EFFORT * conflicts, deadline).trimmed()


def reduce_in_child(miter: Miter, seconds: float, conflicts: int, deadline: Deadline) -> Miter:
    """As `reduce_thoroughly`, in a child that is killed if it is still running at the deadline."""
    answer = call_in_child(
        _answer, miter, seconds, conflicts, seconds=deadline.left, what="the SAT solver"
    )
    if isinstance(answer, Differs):
        raise answer
    return answer


def _answer(miter: Miter, seconds: float, conflicts: int) -> Miter | Differs:
    gc.disable()  # the child is our own process, and ends with this call
    try:
        return reduce_thoroughly(miter, Deadline(seconds), conflicts)
    except Differs as found:
        return found
