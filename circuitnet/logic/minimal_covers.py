"""Minimising a circuit's nodes, one by one or together, within a time limit.

`collapse` gives the truth tables, and `minimization` their least covers. This module shares out the
time, and words the warning for whatever was not proved minimal in it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from numbers import Real

from circuitnet.logic.collapse import Cones
from circuitnet.logic.minimization import Minimum, minimum_of, size_of
from circuitnet.logic.sum_of_products import Cover, PartialFunction
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, listing, plural
from circuitnet.model.names import node_names
from circuitnet.system.deadline import Deadline

MOST_INPUTS = 10
SECONDS = 10  # the default time limit
_MOST_ONES = 8192  # in functions that share terms; with more, just the chart takes seconds to make
_LEAST_SHARE = 0.5  # seconds for one function among many, most of which will need almost none
_MOST_DOUBTS = 3  # that a warning spells out


def deadline_after(seconds: float) -> Deadline:
    if not isinstance(seconds, Real) or not seconds > 0:
        raise CircuitError(f"the time limit is a number of seconds above 0, not {seconds!r:.60}")
    return Deadline(seconds)


def is_narrow(support: Sized) -> bool:
    """Whether a function of these bits is minimised exactly."""
    return len(support) <= MOST_INPUTS


def separately(
    cones: Cones, wanted: Sequence[tuple[int, bool]], deadline: Deadline
) -> list[Minimum]:
    """The minimum of each narrow node, given with whether its cover is to be of its zeros."""
    functions = [_function(cones, node, sign, cones.support(node)) for node, sign in wanted]
    found = _each(functions, deadline)
    return [
        _placed(found[function], cones.support(node), [sign])
        for function, (node, sign) in zip(functions, wanted, strict=True)
    ]


def together(
    cones: Cones, nodes: Sequence[int], covers: Sequence[Cover], deadline: Deadline
) -> Minimum | None:
    """Improve on several nodes' `covers` by sharing terms, unless they read too many bits."""
    support = sorted({bit for node in nodes for bit in cones.support(node)})
    if len(nodes) < 2 or not is_narrow(support):
        return None
    known, signs = Minimum(tuple(covers), 0, False), [cover.inverted for cover in covers]
    functions = [_function(cones, *each, support) for each in zip(nodes, signs, strict=True)]
    if deadline.passed or sum(function.ones.bit_count() for function in functions) > _MOST_ONES:
        return known
    return _better(_placed(minimum_of(functions, deadline), support, signs), known)


def doubts_of(circuit: Circuit, minima: Mapping[tuple[int, ...], Minimum], seconds: float) -> str:
    """A warning of the groups of nodes whose covers are not proved minimal, or "" if all are."""
    unproved = {nodes: minimum for nodes, minimum in minima.items() if not minimum.proved}
    if not unproved:
        return ""
    names, clauses = node_names(circuit), []
    for nodes, minimum in list(unproved.items())[:_MOST_DOUBTS]:
        terms, bound = size_of(minimum.covers)[0], minimum.lower_bound
        clause = listing((names[node] for node in nodes), 4)
        clause += f" {'share' if nodes[1:] else 'has'} {plural(terms, 'term')}"
        if bound == terms:
            clause += ", which is the fewest, but fewer literals may do"
        elif bound > 1:
            clause += f", and at least {bound:,} are needed"
        clauses.append(clause)
    if more := len(unproved) - len(clauses):
        clauses.append(f"and {plural(more, 'other')}")
    return f"{circuit.title} is not proved minimal within {seconds:g} s: {'; '.join(clauses)}"


def _function(cones: Cones, node: int, inverted: bool, support: list[int]) -> PartialFunction:
    function = cones.function(node, support)
    return ~function if inverted else function


def _placed(minimum: Minimum, support: list[int], signs: Sequence[bool]) -> Minimum:
    """A minimum of truth tables, as covers over the circuit's bits."""
    covers = (cover.renumbered(support) for cover in minimum.covers)
    return replace(minimum, covers=tuple(map(Cover, (cover.cubes for cover in covers), signs)))


def _each(
    functions: Sequence[PartialFunction], deadline: Deadline
) -> dict[PartialFunction, Minimum]:
    """Give each function a share of the time, and then the hard ones what the easy ones left."""
    found: dict[PartialFunction, Minimum] = {}
    pending = list(dict.fromkeys(functions))
    for _ in range(2):
        had = {}
        for done, function in enumerate(pending):
            had[function] = max(deadline.left / (len(pending) - done), _LEAST_SHARE)
            minimum = minimum_of([function], deadline.within(had[function]))
            found[function] = _better(minimum, found.get(function, minimum))
        # A search starts afresh, so another is worth it only with more time.
        pending = [function for function in pending if not found[function].proved]
        pending = [each for each in pending if deadline.left > had[each] * len(pending)]
    return found


def _better(one: Minimum, other: Minimum) -> Minimum:
    """The smaller of two answers to one problem, with what both have shown."""
    best = min(one, other, key=lambda minimum: size_of(minimum.covers))
    bound = max(one.lower_bound, other.lower_bound)
    return replace(best, lower_bound=bound, proved=one.proved or other.proved)
