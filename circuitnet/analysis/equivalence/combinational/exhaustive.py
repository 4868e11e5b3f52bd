"""Deciding pairs by simulating every vector of the inputs that they depend on (their support).

This settles circuits such as multipliers, which defeat SAT but have few inputs. Pairs are grouped
by support, and each group runs on Python's big integers or in a compiled engine, whichever is
estimated to be quicker. `try_random` uses the engines to look for a difference in wider pairs.
"""

from __future__ import annotations

from typing import NamedTuple

from circuitnet.analysis.equivalence.miter import Differs, Miter, Pair
from circuitnet.engine.costs import compiled_costs
from circuitnet.engine.runner import DEFAULT, Options
from circuitnet.logic.truth_tables import counting
from circuitnet.system.deadline import Deadline

_WIDEST = 48  # inputs; no computer could try every vector of more
_MOST_GROUPS = 256
_COLUMN_INPUTS = 16  # inputs that vary within a column; the others are constant in each pass
_COLUMN_BITS = 2**30  # the memory for the columns of all nodes together
_STARTING_LLVM = 0.08  # seconds


class SupportGroup(NamedTuple):
    """Pairs that depend only on `inputs`, and a `miter` of just those pairs and inputs."""

    pairs: list[Pair]
    miter: Miter
    inputs: list[int]
    options: Options

    @property
    def seconds(self) -> float:
        """About how long `exhaust` takes."""
        return min(self._integer_seconds(), self._compiled_seconds())

    def _integer_seconds(self) -> float:
        return self.miter.aig.gate_count * (2e-7 + 7e-11 * 2.0 ** min(len(self.inputs), 100))

    def _compiled_seconds(self) -> float:
        if self.options.engine == "layers":
            return float("inf")
        if self._integer_seconds() < _STARTING_LLVM:
            return _STARTING_LLVM
        vectors: int = 2 ** min(len(self.inputs), 100) // self.options.thread_count
        costs = compiled_costs(self.miter.aig.gate_count, 0)
        names = ("cuda",) if self.options.engine == "cuda" else ("tape", "jit")
        return _STARTING_LLVM + min(costs[n].build + costs[n].vector * vectors for n in names)

    def exhaust(self, deadline: Deadline) -> None:
        """Return if the pairs are equal. Otherwise raise `Differs` or `OutOfTime`."""
        if self._integer_seconds() <= self._compiled_seconds():
            vector = _by_integers(self.miter, deadline)
        else:
            vector = _compiled(self.miter, deadline, self.options)
        if vector is not None:
            raise Differs(sum((vector >> at & 1) << bit for at, bit in enumerate(self.inputs)))


def whole_group(miter: Miter, options: Options) -> SupportGroup:
    """All the pairs as one group, without the cost of finding their supports."""
    return SupportGroup(miter.pairs, miter, list(range(len(miter.aig.inputs))), options)


def support_groups(
    miter: Miter, deadline: Deadline, options: Options = DEFAULT
) -> tuple[list[SupportGroup], list[Pair]]:
    """Group the pairs whose support is narrow. Return the groups, and the remaining pairs."""
    supports, wide = _supports(miter), []
    groups: dict[frozenset[int], list[Pair]] = {}
    narrow = []
    for a, b in miter.pairs:
        one, other = supports[a >> 1], supports[b >> 1]
        if one is None or other is None or len(one | other) > _WIDEST:
            wide.append((a, b))
        else:
            narrow.append((one | other, (a, b)))
    for support, pair in sorted(narrow, key=lambda entry: -len(entry[0])):
        home = next((other for other in groups if support <= other), support)
        if home in groups or len(groups) < _MOST_GROUPS:
            groups.setdefault(home, []).append(pair)
        else:
            wide.append(pair)
    made = []
    for support, pairs in groups.items():
        deadline.check()
        made.append(
            SupportGroup(pairs, miter.part(pairs, sorted(support)), sorted(support), options)
        )
    return made, wide


def _supports(miter: Miter) -> list[frozenset[int] | None]:
    """The inputs that each node depends on, or None where they are more than `_WIDEST`."""
    aig = miter.aig
    supports: list[frozenset[int] | None] = [frozenset()]
    supports += [frozenset([bit]) for bit in range(len(aig.inputs))]
    for node in range(aig.first_gate, len(aig)):
        one, other = supports[aig.left[node] >> 1], supports[aig.right[node] >> 1]
        if one is None or other is None:
            supports.append(None)
        elif one is other or one <= other:
            supports.append(other)
        else:
            both = one if other <= one else one | other
            supports.append(both if len(both) <= _WIDEST else None)
    return supports


def _by_integers(miter: Miter, deadline: Deadline) -> int | None:
    count = len(miter.aig.inputs)
    inner = min(count, _COLUMN_INPUTS, (_COLUMN_BITS // len(miter.aig)).bit_length())
    columns, ones = counting(inner)
    for high in range(1 << count - inner):
        deadline.check()
        held = [ones * (high >> bit & 1) for bit in range(count - inner)]
        try:
            miter.compare([*columns, *held], ones)
        except Differs as found:
            return found.vectors[0]
    return None


def _compiled(miter: Miter, deadline: Deadline, options: Options = DEFAULT) -> int | None:
    from circuitnet.engine.search import find_true

    return find_true(miter.aig, _mismatches(miter), options, deadline.check)


def try_random(miter: Miter, seconds: float, seed: int, deadline: Deadline) -> None:
    """Raise `Differs` if about so many seconds of random vectors, in compiled code, show it."""
    cost = compiled_costs(miter.aig.gate_count, len(miter.aig.inputs))["tape"]
    if seconds < cost.build + _STARTING_LLVM:
        return
    from circuitnet.engine.search import find_true_at_random

    outputs = _mismatches(miter)
    vector = find_true_at_random(miter.aig, outputs, seconds, seed, deadline.check)
    if vector is not None:
        raise Differs(vector)


def _mismatches(miter: Miter) -> list[int]:
    return [miter.aig.xor(a, b) for a, b in miter.pairs]
