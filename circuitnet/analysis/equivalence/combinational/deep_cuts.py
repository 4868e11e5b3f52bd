"""Proving two literals equal over a cut that lies hundreds of gates below them.

Adders, counters and wide neurons add up the same bits in different orders, and so have no inner
signals in common. SAT solvers are poor at such sums. But a truth table can cover about twenty
leaves, and a binary decision diagram (BDD) of a sum often stays small for many more.

As in `cut_proofs`, the leaves are free inputs, so only agreement proves anything. The cut moves
down towards the inputs until random values of its leaves no longer tell the two literals apart.
"""

from __future__ import annotations

from collections.abc import Iterator
from heapq import heappop, heappush
from random import Random

from circuitnet.analysis.equivalence.combinational.cut_proofs import agree, agree_always
from circuitnet.analysis.equivalence.miter import FIRST, SECOND
from circuitnet.logic.aig import FALSE, Aig, translate
from circuitnet.logic.bdd import Bdd, TooLarge

_MOST_GATES, _MOST_CUTS = 1600, 60  # bounds on the search for a cut
_MOST_PROOFS = 2  # on cuts where random values agreed, before giving up
_TABLE_LEAVES = 19  # a table over so many takes about 30 µs a gate
_SAMPLES = 1020  # random values of the leaves


def equal_on_deep_cut(aig: Aig, a: int, b: int, steps: int) -> bool:
    """Whether a cut proves two literals equal, with a BDD of at most `steps` steps if need be."""
    random, ones, proofs = Random(0), (1 << _SAMPLES) - 1, 0
    for leaves, gates in _shared_cuts(aig, a, b):
        columns = {leaf: random.getrandbits(_SAMPLES) for leaf in leaves}
        if not agree(aig, a, b, columns, ones, gates):
            continue
        try:
            if len(leaves) <= _TABLE_LEAVES:
                is_equal = agree_always(aig, a, b, leaves, gates)
            else:
                is_equal = _same_diagram(aig, a, b, gates, steps)
        except TooLarge:
            return False
        proofs += 1
        if is_equal or proofs == _MOST_PROOFS:
            return is_equal
    return False


def _shared_cuts(aig: Aig, a: int, b: int) -> Iterator[tuple[list[int], set[int]]]:
    """Ever deeper cuts whose leaves both literals read, each with the gates above it."""
    left, right, first_gate = aig.left, aig.right, aig.first_gate
    sides: dict[int, int] = {}  # of each leaf
    gates: set[int] = set()
    unshared: list[int] = []  # a heap of negated nodes, so that the latest comes first

    def reach(node: int, side: int) -> None:
        if node not in gates:
            if node not in sides and node >= first_gate:
                heappush(unshared, -node)
            sides[node] = sides.get(node, 0) | side

    def expand(node: int) -> None:
        side = sides.pop(node)
        gates.add(node)
        reach(left[node] >> 1, side)
        reach(right[node] >> 1, side)

    def cost(node: int) -> tuple[int, int]:
        """How many leaves expanding this one would add. Among equals, the latest is first."""
        sources = left[node] >> 1, right[node] >> 1
        return sum(source not in sides and source not in gates for source in sources), -node

    reach(a >> 1, FIRST)
    reach(b >> 1, SECOND)
    for _ in range(_MOST_CUTS):
        while unshared:
            if len(gates) > _MOST_GATES:
                return
            if sides[node := -heappop(unshared)] != FIRST | SECOND:
                expand(node)
        yield list(sides), gates
        if not (inner := [node for node in sides if node >= first_gate]):
            return
        expand(min(inner, key=cost))


def _same_diagram(aig: Aig, a: int, b: int, gates: set[int], steps: int) -> bool:
    """Whether two literals have the same BDD over the leaves. This may raise `TooLarge`.

    Leaves are tested in the order in which a depth-first walk from `a` meets them, which keeps
    related ones together.
    """
    pending, seen = [b >> 1, a >> 1], {}
    while pending:
        if (node := pending.pop()) not in seen:
            seen[node] = node in gates
            if node in gates:
                pending += aig.right[node] >> 1, aig.left[node] >> 1
    bdd = Bdd()
    bdd.steps_left = steps
    functions = {node: bdd.variable(node) for node in reversed(seen) if not seen[node]}
    functions[0] = FALSE
    for node in sorted(gates):
        operands = translate(aig.left[node], functions), translate(aig.right[node], functions)
        functions[node] = bdd.both(*operands)
    return translate(a, functions) == translate(b, functions)
