"""Deciding whether a student's circuit is a right answer, given the reference.

That is nearly what `equivalent` proves, which is that two simulations agree row by row. But a right
answer may start in another state (starts.py). And a wrong one may agree only because a row hides
the clock's edges (clock_edges.py), or because an unknown or floating wire is simulated as 0.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from circuitnet.analysis.equivalence.api import Verdict, equivalent
from circuitnet.analysis.equivalence.pairing import Pairing
from circuitnet.analysis.equivalence.wording import difference
from circuitnet.formats.common.bit_ports import Namer
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import plural
from circuitnet.model.neuron import Neuron
from circuitnet.model.unknowns import DONT_CARE, THREE_STATE, UNDRIVEN, has_marks, replacing_marks
from circuitnet.system.deadline import Deadline
from circuitnet.testing.grading.clock_edges import in_steps, stores_only_as_clock_rises
from circuitnet.testing.grading.starts import after_reset, reset_of, with_other_ties

_SEARCH_SECONDS = 5  # after a proof, the most that is spent on each fault that it cannot show
_ONE = Neuron([], 1)
_PULLED_UP = Neuron([1, -1, 0], 1)  # a three-state wire that is 1 unless it is driven low
_REFERENCE_HIGH: dict[Neuron, Neuron] = {THREE_STATE: _PULLED_UP, UNDRIVEN: DONT_CARE}
_SUBMISSION_HIGH: dict[Neuron, Neuron] = {THREE_STATE: _PULLED_UP, UNDRIVEN: _ONE, DONT_CARE: _ONE}


class Outcome(NamedTuple):
    result: str
    reasons: list[str]

    def after(self, reason: str) -> Outcome:
        """The same outcome, with one more reason before the others."""
        return Outcome(self.result, [reason, *self.reasons])


@dataclass(frozen=True)
class Comparison:
    """How ports pair, whether inputs stay steady for whole cycles, and when to give up."""

    match: str
    whole_cycles: bool
    deadline: Deadline

    def outcome(self, reference: Circuit, submitted: Circuit) -> Outcome:
        outcome = self._as_they_start(reference, submitted)
        if outcome.result != "fail":
            return outcome
        reset = reset_of(reference)
        if reset and (pair := after_reset(Pairing.of(reference, submitted, self.match), *reset)):
            outcome = self._as_they_start(*pair)
            when = f"after a {reference.row} with {reset[0]}={reset[1]}"
            return outcome.after(f"note: equal only {when}" if outcome.result == "pass" else when)
        for pair in with_other_ties(reference, submitted):
            if (other := self._as_they_start(*pair)).result == "pass":
                return other.after("note: equal only if a race between gates ends the other way")
        return outcome

    def _as_they_start(self, reference: Circuit, submitted: Circuit) -> Outcome:
        proof = self._compare(reference, submitted, self.deadline.left)
        if proof.result != "pass":
            return proof
        if has_marks(submitted) or THREE_STATE in reference.neurons:
            high = self._search(
                replacing_marks(reference, lambda each: _REFERENCE_HIGH.get(each, each)),
                replacing_marks(submitted, lambda each: _SUBMISSION_HIGH.get(each, each)),
            )
            if high.result == "fail":
                return high.after("equal if x and z are read as 0, but not if they are read as 1")
        if not self._edges_may_differ(reference, submitted):
            return proof
        namer = Namer(*(ports for c in (reference, submitted) for ports in (c.inputs, c.outputs)))
        port = namer.fresh([*reference.clock_names, *submitted.clock_names, "clock"][0])
        has_time = self.deadline.left >= _SEARCH_SECONDS
        finer = self._search(in_steps(reference, port), in_steps(submitted, port))
        if finer.result == "fail":
            return finer.after("equal over whole cycles, but not between the clock's edges")
        if finer.result == "pass":
            return proof
        partly = "proved for whole cycles, but not between the clock's edges"
        return proof.after(f"note: {partly}") if has_time else Outcome("undecided", [partly])

    def _edges_may_differ(self, reference: Circuit, submitted: Circuit) -> bool:
        """Inputs stay steady for whole cycles under `--clock`, and under constraints on cycles."""
        if reference.row != "cycle" or self.whole_cycles or reference.constraints:
            return False
        return not all(map(stores_only_as_clock_rises, (reference, submitted)))

    def _search(self, reference: Circuit, submitted: Circuit) -> Outcome:
        return self._compare(reference, submitted, min(self.deadline.left, _SEARCH_SECONDS))

    def _compare(self, reference: Circuit, submitted: Circuit, seconds: float) -> Outcome:
        verdict = Verdict("unknown")
        if seconds > 0:  # One thread is enough, since other rows keep the other cores busy.
            verdict = equivalent(reference, submitted, self.match, seconds, threads=1)
        return _in_words(verdict, reference, submitted)


def _in_words(verdict: Verdict, reference: Circuit, submitted: Circuit) -> Outcome:
    """The result that a verdict earns, and the reasons for it."""
    row = reference.row if reference.is_clocked else submitted.row
    if verdict.status == "different":
        names = "the reference", "the submission"
        heading, *lines = difference(verdict, reference, row, names, "dec")
        # The outputs go before the inputs, which may be too many to show.
        count = len(verdict.outputs or ()) + bool(verdict.unsettled)
        when = [heading] if row != "vector" else []
        return Outcome("fail", [*when, *lines[len(lines) - count :], *lines[: len(lines) - count]])
    if verdict.status == "unknown":
        so_far = [f"the first {plural(verdict.cycles, row)} cannot differ"] * bool(verdict.cycles)
        return Outcome("undecided", ["no proof and no difference in the time allowed", *so_far])
    unsettled = f"note: nothing is compared after a {row} that settles in neither circuit"
    return Outcome("pass", [unsettled] if verdict.unsettled else [])
