"""One neuron as AND gates, in a size that stays polynomial whatever its weights are.

A neuron is a threshold function: it fires when a weighted sum of its inputs reaches some value.
Inputs are first inverted where needed to make every weight a positive integer. The gates then come
from a decision diagram over the partial sums, which is smallest for ordinary gates. If that grows
too large, they come from adders and a comparator. Both encodings are described in Eén and
Sörensson, "Translating pseudo-Boolean constraints into SAT" (2006).
"""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from math import gcd

from circuitnet.logic.aig import FALSE, TRUE, Aig
from circuitnet.logic.arithmetic import add_columns
from circuitnet.model.neuron import Neuron

Term = tuple[int, int]  # a positive weight, and the literal that it multiplies
Span = tuple[int, int, int]  # a lowest and a highest threshold, and the literal for them all


@lru_cache(maxsize=1024)
def gates_of(neuron: Neuron) -> tuple[Aig, int]:
    """A graph with an input for each weight, and its literal that is true when the neuron fires."""
    aig = Aig(len(neuron.weights))
    terms, threshold = _positive_form(neuron, aig)
    # A decision node costs about as much as half an adder, and each set bit needs one adder.
    budget = 8 + 2 * sum(weight.bit_count() for weight, _ in terms)
    fires = decision_diagram(aig.both, terms, threshold, budget)
    if fires is None:
        aig = Aig(len(neuron.weights))
        fires = _adder_tree(aig, terms, threshold)
    return aig, fires


def _positive_form(neuron: Neuron, aig: Aig) -> tuple[list[Term], int]:
    """The neuron as `sum(weight * literal) >= threshold`, with the heaviest term first."""
    weights, bias = neuron.integers
    threshold = 1 - bias - sum(weight for weight in weights if weight < 0)
    if threshold <= 0:
        return [], 0
    terms = [
        (min(abs(weight), threshold), literal ^ (weight < 0))
        for weight, literal in zip(weights, aig.inputs, strict=True)
        if weight
    ]
    unit = gcd(*(weight for weight, _ in terms)) or 1
    terms = [(weight // unit, literal) for weight, literal in terms]
    return sorted(terms, key=lambda term: -term[0]), -(-threshold // unit)


def decision_diagram(
    both: Callable[[int, int], int], terms: list[Term], threshold: int, budget: int
) -> int | None:
    """Decide one term at a time; None if that takes more than `budget` nodes.

    A node asks whether the terms from `level` on reach `need`. All needs in some interval have
    the same answer, and share the node. `both` makes the AND of two literals.
    """
    most = [*accumulate((weight for weight, _ in reversed(terms)), initial=0)][::-1]
    known: list[list[Span]] = [[] for _ in terms]

    def find(level: int, need: int) -> Span | None:
        if need <= 0:
            return -most[0], 0, TRUE
        if need > most[level]:
            return most[level] + 1, 2 * most[0] + need, FALSE
        index = bisect_right(known[level], (need + 1,))
        return known[level][index - 1] if index and need <= known[level][index - 1][1] else None

    pending = [(0, threshold)]
    while (root := find(0, threshold)) is None:
        level, need = pending[-1]
        weight, literal = terms[level]
        without, given = find(level + 1, need), find(level + 1, need - weight)
        if without is None or given is None:
            pending.append((level + 1, need if without is None else need - weight))
            continue
        budget -= 1
        if budget < 0:
            return None
        low, high = max(without[0], given[0] + weight), min(without[1], given[1] + weight)
        if without[2] == given[2]:
            node = without[2]
        else:
            node = both(without[2] ^ 1, both(literal, given[2]) ^ 1) ^ 1
        insort(known[level], (low, high, node))
        pending.pop()
    return root[2]


def _adder_tree(aig: Aig, terms: list[Term], threshold: int) -> int:
    """Add the weights up in binary, and compare the total with the threshold."""
    columns: list[list[int]] = [[] for _ in range(terms[0][0].bit_length())]
    for weight, literal in terms:
        for column, digit in zip(columns, reversed(f"{weight:b}"), strict=False):
            if digit == "1":
                column.append(literal)
    reaches = TRUE
    for place, bit in enumerate(add_columns(columns, aig.half_adder, aig.full_adder, FALSE)):
        reaches = (aig.both if threshold >> place & 1 else aig.either)(bit, reaches)
    return reaches
