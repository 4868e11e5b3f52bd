"""Proving two literals equal by truth tables over a small cut.

A cut is a set of nodes, its leaves, through which every path from the inputs to the two literals
passes. The leaves are treated as free inputs. Equal tables are therefore a proof, but unequal ones
show nothing, since the leaves may never take the values at which the tables differ.

Both functions start from the two nodes and grow the cut by *expanding* a leaf, which means
replacing a gate by the two nodes that it reads. They differ in which leaf they choose.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from circuitnet.logic.aig import Aig, column_of
from circuitnet.logic.truth_tables import counting

MOST_LEAVES = 13  # each one more doubles the tables
_MOST_GATES = 40
_BOTH = 3  # a leaf is marked 1 if only `a` depends on it, 2 if only `b` does, or this


def equal_nearby(aig: Aig, a: int, b: int) -> bool:
    """Expand the latest leaf that only one literal depends on, until they share every leaf."""
    left, right, first_gate = aig.left, aig.right, aig.first_gate
    sides = {a >> 1: 1, b >> 1: 2}
    unshared = set(sides)
    gates: list[int] = []
    while unshared and (node := max(unshared)) >= first_gate:
        if len(sides) > MOST_LEAVES + 2 or len(gates) > _MOST_GATES:
            return False
        unshared.remove(node)
        gates.append(node)
        side = sides.pop(node)
        for source in left[node] >> 1, right[node] >> 1:
            if sides.setdefault(source, side) == side:
                unshared.add(source)
            else:
                sides[source] = _BOTH
                unshared.discard(source)
    return len(sides) <= MOST_LEAVES and agree_always(aig, a, b, sides, gates)


def equal_on_wide_cut(aig: Aig, a: int, b: int) -> bool:
    """Expand the leaf that adds the fewest new leaves (a reconvergence-driven cut)."""
    left, right, first_gate = aig.left, aig.right, aig.first_gate
    leaves = [a >> 1, b >> 1]
    seen, gates = set(leaves), []
    for _ in range(_MOST_GATES):
        best, least = 0, 3
        for node in leaves:
            if node >= first_gate:
                growth = (left[node] >> 1 not in seen) + (right[node] >> 1 not in seen)
                if growth < least:
                    best, least = node, growth
                    if not growth:
                        break
        if not best or len(leaves) + least - 1 > MOST_LEAVES:
            break
        leaves.remove(best)
        gates.append(best)
        for source in left[best] >> 1, right[best] >> 1:
            if source not in seen:
                seen.add(source)
                leaves.append(source)
    return agree_always(aig, a, b, leaves, gates)


def agree_always(aig: Aig, a: int, b: int, leaves: Collection[int], gates: Iterable[int]) -> bool:
    """Whether two literals have the same truth table. `gates` are all that lie above the leaves."""
    columns, ones = counting(len(leaves))
    return agree(aig, a, b, dict(zip(leaves, columns, strict=True)), ones, gates)


def agree(
    aig: Aig, a: int, b: int, tables: dict[int, int], ones: int, gates: Iterable[int]
) -> bool:
    """The same for any columns of the leaves. Those of the gates are added to `tables`."""
    left, right = aig.left, aig.right
    tables[0] = 0
    for node in sorted(gates):
        i, j = left[node], right[node]
        x, y = tables[i >> 1], tables[j >> 1]
        tables[node] = (x ^ ones if i & 1 else x) & (y ^ ones if j & 1 else y)
    return column_of(a, tables, ones) == column_of(b, tables, ones)
