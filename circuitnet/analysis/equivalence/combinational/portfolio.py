"""Deciding a miter with a portfolio of methods, each of which works on what the last one left.

A miter with few inputs is tried on every vector at once. For any other, a quick sweep goes first
(`sat_sweeping`), since it is cheap and usually enough. Then rounds repeat until no pair is left.
A round tries every vector for the pairs where that is affordable (`exhaustive`), looks for a
difference with random vectors, and makes a thorough sweep. Each round may spend more than the one
before, so no method that is hopeless for these circuits can take much longer than the one that
succeeds. A sweep that is cut short while it is on course to finish first keeps its turn.
"""

from __future__ import annotations

import time

from circuitnet.analysis.equivalence.combinational.exhaustive import (
    support_groups,
    try_random,
    whole_group,
)
from circuitnet.analysis.equivalence.combinational.sat_sweeping import (
    reduce_in_child,
    reduce_quickly,
)
from circuitnet.analysis.equivalence.miter import Miter
from circuitnet.engine.runner import DEFAULT, Options
from circuitnet.system.deadline import Deadline

# The solver's limit on conflicts for one question in the first round, and its growth each round.
_FIRST_CONFLICTS, _MORE_CONFLICTS = 200, 8
# Rough seconds for a gate in a quick sweep and in a thorough one, and to start the child process.
_QUICK, _BY_SAT, _STARTING_SAT = 8e-6, 2e-5, 0.05
# Where trying every vector would finish in time, SAT first gets this share of that time, in the
# hope of a much quicker proof.
_SAT_SHARE = 0.15


def decide(miter: Miter, deadline: Deadline, options: Options = DEFAULT) -> None:
    """Return once every pair is proved equal. Otherwise raise `Differs` or `OutOfTime`."""
    miter = miter.unproved()
    if not miter.pairs:
        return
    whole, gates = whole_group(miter, options), miter.aig.gate_count
    if whole.seconds <= _QUICK * gates:
        whole.exhaust(deadline)
        return
    deadline.check()
    miter = reduce_quickly(miter, deadline, max(whole.seconds * _SAT_SHARE, _BY_SAT * gates))
    spent, attempt = 0.0, 0
    while miter.pairs:
        deadline.check()
        least = _STARTING_SAT + _BY_SAT * miter.aig.gate_count
        miter, needed = _exhaust(miter, max(least, spent / _SAT_SHARE), deadline, options)
        start = time.monotonic()
        seconds = deadline.left
        if attempt and miter.pairs:
            try_random(miter, min(spent, seconds) / 4, attempt, deadline)
        if needed < seconds:
            seconds = min(seconds, max(least, needed * _SAT_SHARE - spent))
        before = miter.aig.gate_count
        if miter.pairs:
            conflicts = min(_FIRST_CONFLICTS * _MORE_CONFLICTS**attempt, 10**8)
            miter = reduce_in_child(miter, seconds, conflicts, deadline)
        taken, removed = time.monotonic() - start, before - miter.aig.gate_count
        # At this rate, would the sweep remove the other gates before every vector has been tried?
        is_on_course = removed > 0 and taken * miter.aig.gate_count < needed * removed
        if taken < seconds or not is_on_course:
            spent, attempt = spent + taken, attempt + 1


def _exhaust(
    miter: Miter, seconds: float, deadline: Deadline, options: Options
) -> tuple[Miter, float]:
    """Try every vector for as many pairs as `seconds` allow.

    Return the miter of the other pairs, and the seconds that the same would take for those.
    """
    groups, rest = support_groups(miter, deadline, options)
    needed = float("inf") if rest else 0.0
    for group in sorted(groups, key=lambda group: group.seconds):
        if group.seconds <= min(seconds, deadline.left):
            group.exhaust(deadline)
            seconds -= group.seconds
        else:
            rest += group.pairs
            needed += group.seconds
    return miter if len(rest) == len(miter.pairs) else Miter(miter.aig, rest).trimmed(), needed
