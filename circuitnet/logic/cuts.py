"""Cuts of an and-inverter graph, and covering the graph with few of them.

A gate's *cut* is a set of nodes through which every path from the inputs to the gate passes. If one
operation can compute the gate from its cut, the gates between them need none of their own. The
compiler's operations are tables of three inputs, and those of `shrink` are neurons.

A gate's cuts are unions of those of the two nodes that it reads. Only a few are kept, ranked by
area flow, and the choice among them is then improved by exact area, as in Mishchenko, Cho,
Chatterjee and Brayton, "Combinational and sequential mapping with priority cuts" (2007).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter

from circuitnet.logic.aig import Aig

Cut = frozenset[int]
# Cuts, each after its area flow: the cost of its nodes, each divided among those that read it.
Ranked = list[tuple[float, Cut]]

NO_CUT: Cut = frozenset()

_WALK_DEPTH = 4  # a deeper walk finds the exact area more often, and takes longer


def priority_cuts(
    aig: Aig,
    fanouts: Sequence[int],
    size: int,
    choose: Callable[[int, Ranked], Ranked],
    also: Mapping[int, list[Cut]] | None = None,
) -> list[list[Cut]]:
    """Some cuts of at most `size` nodes for each gate that has fanouts.

    `choose(node, ranked)` is given a gate's cuts, cheapest first, and returns those to keep, best
    first. A gate for which it keeps none counts as an input. `also` has more cuts for some gates.
    """
    choices: list[list[Cut]] = [[] for _ in range(len(aig))]
    flow = [0.0] * len(aig)
    flow_of, cost_of = flow.__getitem__, itemgetter(0)
    for node in range(aig.first_gate, len(aig)):
        if not fanouts[node]:
            continue
        a, b = aig.left[node] >> 1, aig.right[node] >> 1
        of_a, of_b = [frozenset((a,)), *choices[a]], [frozenset((b,)), *choices[b]]
        merged = {cut for x in of_a for y in of_b if len(cut := x | y) <= size}
        if also and node in also:
            merged.update(also[node])
        ranked = sorted([(sum(map(flow_of, cut)), cut) for cut in merged], key=cost_of)
        if kept := choose(node, ranked):
            choices[node] = [cut for _, cut in kept]
            flow[node] = (1 + kept[0][0]) / fanouts[node]
    return choices


def recover_area(
    cuts: list[Cut], choices: list[list[Cut]], outputs: Sequence[int], first_gate: int
) -> None:
    """Give each gate the cut that adds the fewest operations to those that the others need."""
    readers = count_readers(cuts, outputs)
    readers[:first_gate] = [len(cuts) * 4] * first_gate  # inputs are always there

    def take(cut: Cut, depth: int) -> int:
        added = 0
        for leaf in cut:
            readers[leaf] += 1
            if readers[leaf] == 1:
                added += 1 + (take(cuts[leaf], depth - 1) if depth else 0)
        return added

    def release(cut: Cut, depth: int) -> None:
        for leaf in cut:
            readers[leaf] -= 1
            if depth and not readers[leaf]:
                release(cuts[leaf], depth - 1)

    for node, options in enumerate(choices):
        if len(options) < 2:
            continue
        needed = readers[node] > 0
        if needed:
            release(cuts[node], _WALK_DEPTH)
        least = len(cuts)
        for cut in options:
            added = take(cut, _WALK_DEPTH)
            release(cut, _WALK_DEPTH)
            if added < least:
                least, cuts[node] = added, cut
                if not added:
                    break
        if needed:
            take(cuts[node], _WALK_DEPTH)
    # These recursive closures are reference cycles that hold `cuts`. Breaking them frees it now,
    # and not later in a long pass of the garbage collector, which Ctrl-C cannot interrupt.
    take = release = None  # type: ignore[assignment]


def count_readers(cuts: list[Cut], outputs: Sequence[int]) -> list[int]:
    """How many outputs and operations read each node, under these cuts."""
    readers = [0] * len(cuts)
    for literal in outputs:
        readers[literal >> 1] += 1
    for node in reversed(range(len(cuts))):
        if readers[node]:
            for leaf in cuts[node]:
                readers[leaf] += 1
    return readers
