"""Recognising a gate that compares a weighted sum with a constant, as a vote does.

Such a gate is one neuron, however many adders lie below it. But an optimiser mixes the last adders
with the comparison, and drops the digits that it does not need, so `adders` cannot see the whole
sum. This module goes by what the gate computes instead:

1. The gate's *leaves* are the largest parts of its logic that share no input with the rest.
2. Going up from the leaves, the adders that are in plain sight gather them into a few *tallies*.
   By the adders' equations, each tally is both a sum of leaves and a sum of higher nodes.
3. A linear program guesses each tally's weight, from samples on which one leaf decides the gate.
4. A binary decision diagram (BDD) over the higher nodes proves the guess. It stays small, because
   the weights say which variables belong side by side.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from math import lcm
from random import Random
from typing import NamedTuple

import numpy as np

from circuitnet.logic.aig import FALSE, TRUE, Aig, translate
from circuitnet.logic.bdd import Bdd, TooLarge
from circuitnet.logic.linear_program import find_hyperplane
from circuitnet.logic.threshold import Term, decision_diagram
from circuitnet.shrinking.adders import Adder, Adders
from circuitnet.shrinking.gates import Gate, gate_of
from circuitnet.shrinking.identification import as_bits
from circuitnet.shrinking.proofs import Evidence
from circuitnet.system.deadline import Deadline, OutOfTime

_FEWEST_LEAVES = 8  # a gate with fewer is found among the cuts
_MOST_TALLIES = 128  # with more, the linear program is slow and the BDD is hopeless
_HEAVIEST = 1 << 20  # the largest weight in a tally, so that the solver's floats stay exact
_STEPS = 400_000  # for one BDD, which then takes about a second
_TRIES = 8  # each of which leaves out another layer of adders


class _Tally(NamedTuple):
    """Two lists of weighted literals that always have the same sum. A weight may be negative."""

    leaves: list[Term]
    digits: list[Term]


def comparisons(
    adders: Adders, evidence: Evidence, random: Random, deadline: Deadline
) -> dict[int, Gate]:
    """Some nodes of the graph, each with a gate over lower nodes that is proved to equal it.

    The outputs are tried, and then their leaves in turn, for as long as the time lasts.
    """
    aig, found = adders.aig, {}
    columns = aig.evaluate(evidence.columns, evidence.ones)
    needed = adders.needed(adders.outputs, {})[0]
    # A carry is a comparison too, but it costs no more as a digit of its sum.
    seen = {*range(aig.first_gate), *needed, *(adder.carry_node for adder in needed.values())}
    pending = [literal >> 1 for literal in adders.outputs]
    with suppress(OutOfTime):
        for node in pending:
            if node in seen:
                continue
            deadline.check()
            seen.add(node)
            leaves, gates = _leaves(aig, node)
            pending += leaves
            # Adding up takes about two XORs for each leaf, though an optimiser hides some.
            if _FEWEST_LEAVES <= len(leaves) <= 2 * len(adders.by_total.keys() & gates):
                samples = {leaf: columns[leaf] for leaf in leaves}
                pairs = _borderline(aig, node, samples, evidence.ones, random)
                if pairs and (gate := _as_one_gate(adders, node, *pairs, deadline)):
                    found[node] = gate
    return found


def _leaves(aig: Aig, root: int) -> tuple[list[int], list[int]]:
    """A gate's leaves, and the gates between them and it.

    Each input sends up one unit of flow, and each node shares out its flow among its readers. A
    leaf gets all the flow of its inputs. Rounding may choose a wrong one, but any cut is sound.
    """
    reads = {node: (aig.left[node] >> 1, aig.right[node] >> 1) for node in aig.cone([2 * root])}
    readers = Counter(read for pair in reads.values() for read in pair)
    flow = dict.fromkeys(readers, 1.0)
    support = {node: 1 << node for node in readers if node < aig.first_gate}
    for node, (a, b) in reads.items():
        flow[node] = flow[a] / readers[a] + flow[b] / readers[b]
        support[node] = support[a] | support[b]
    gates, leaves = [], set(reads.pop(root))
    for node in reversed(reads):
        if node in leaves and flow[node] < support[node].bit_count() - 1e-9:
            leaves.remove(node)
            leaves.update(reads[node])
            gates.append(node)
    return sorted(leaves), gates


def _borderline(
    aig: Aig, node: int, samples: dict[int, int], ones: int, random: Random
) -> tuple[dict[int, int], int] | None:
    """Columns of the leaves that lie close to the gate's threshold, and their column of ones.

    Pairs of samples, one on each side, close in by bisection until most differ in just one leaf.
    The result is None if the gate seems constant, or if some leaf both raises and lowers it.
    """
    fires, width = aig.evaluate_cone(2 * node, dict(samples), ones), ones.bit_length()
    if fires in (0, ones):
        return None

    def only(side: int) -> dict[int, int]:
        """The samples on one side, with the first of them in place of all the others."""
        return {n: c & side | (ones ^ side if c & side & -side else 0) for n, c in samples.items()}

    low, high = only(ones ^ fires), only(fires)
    for _ in range(len(samples).bit_length() + 2):
        mixed = {n: low[n] ^ (low[n] ^ high[n]) & random.getrandbits(width) for n in samples}
        fires = aig.evaluate_cone(2 * node, dict(mixed), ones)
        low = {n: low[n] & fires | mixed[n] & ~fires for n in samples}
        high = {n: mixed[n] & fires | high[n] & ~fires for n in samples}
        once = twice = 0  # the pairs that differ in at least one leaf, and in at least two
        for n in samples:
            twice |= once & (low[n] ^ high[n])
            once |= low[n] ^ high[n]
        if any(low[n] & ~high[n] & ~twice and high[n] & ~low[n] & ~twice for n in samples):
            return None
    return {n: low[n] | high[n] << width for n in samples}, ones | ones << width


def _as_one_gate(
    adders: Adders, node: int, samples: dict[int, int], ones: int, deadline: Deadline
) -> Gate | None:
    """A gate over the leaves in `samples` that is proved to equal the node, or None."""
    fires = adders.aig.evaluate_cone(2 * node, dict(samples), ones)
    y, *rows = as_bits([fires, *samples.values()], ones)[:, : ones.bit_length()]
    bits = dict(zip(samples, rows, strict=True))
    needed, readers = adders.needed([2 * node], dict.fromkeys(samples, ()))
    plain = [
        adder
        for adder in sorted(needed.values(), key=lambda adder: max(adder.terms))
        if adder.carry is not None and all(readers[t >> 1] == 1 for t in adder.terms if t > TRUE)
    ]
    for _ in range(_TRIES):
        tallies, plain = _tallies(samples, plain)
        if len(tallies) > _MOST_TALLIES:
            break
        x = [sum(w * bits[t >> 1].astype(np.int64) for w, t in each.leaves) for each in tallies]
        if guess := find_hyperplane(np.transpose(x), y, deadline):
            whole = _combined(zip(guess.weights, tallies, strict=True))
            try:
                if _agrees(adders.aig, node, whole.digits, guess.bias, tallies, deadline):
                    return gate_of(whole.leaves, guess.bias)
            except TooLarge:
                break
        if not plain:
            break
        # The logic may rely on values that the highest adders never give, so look below those.
        read = {term >> 1 for adder in plain for term in adder.terms if term > TRUE}
        plain = [adder for adder in plain if {adder.total >> 1, adder.carry_node} & read]
    return None


def _combined(parts: Iterable[tuple[int, _Tally]]) -> _Tally:
    """The sum of some tallies, each times a factor."""
    whole = _Tally([], [])
    for factor, part in parts:
        whole.leaves.extend((factor * weight, literal) for weight, literal in part.leaves)
        whole.digits.extend((factor * weight, literal) for weight, literal in part.digits)
    return whole


def _tallies(leaves: Iterable[int], adders: list[Adder]) -> tuple[list[_Tally], list[Adder]]:
    """Pass the leaves up through as many adders as can take them, and say which those were."""
    homes = {leaf: _Tally([(1, 2 * leaf)], [(1, 2 * leaf)]) for leaf in leaves}  # of each digit
    passed = []
    for adder in adders:
        terms = {term >> 1: term for term in adder.terms if term > TRUE}
        if not terms.keys() <= homes.keys():
            continue
        # Each tally is scaled so that all the terms have one weight. An inverse is 1 less the term.
        parts = {id(homes[node]): homes[node] for node in terms}
        weights = {
            (key, weight if literal == terms[literal >> 1] else -weight)
            for key, part in parts.items()
            for weight, literal in part.digits
            if literal >> 1 in terms
        }
        unit = lcm(*(weight for _, weight in weights))
        if len(weights) > len(parts) or unit > _HEAVIEST:
            continue
        new = _combined((unit // dict(weights)[key], part) for key, part in parts.items())
        constant = sum(w for w, t in new.digits if t == TRUE or t ^ 1 in terms.values())
        new.digits[:] = [
            *((w, t) for w, t in new.digits if t > TRUE and t >> 1 not in terms),
            (unit, adder.total),
            (2 * unit, adder.carry or FALSE),
            (constant - unit * adder.terms.count(TRUE), TRUE),
        ]
        for node in terms:
            del homes[node]
        homes.update((literal >> 1, new) for _, literal in new.digits if literal > TRUE)
        passed.append(adder)
    return list({id(each): each for each in homes.values()}.values()), passed


def _agrees(
    aig: Aig, node: int, terms: list[Term], bias: int, tallies: list[_Tally], deadline: Deadline
) -> bool:
    """Whether a node equals a gate over the digits, wherever each tally is within its range."""
    bdd = Bdd()
    bdd.steps_left = _STEPS
    digits = [literal >> 1 for _, literal in sorted(terms, key=lambda t: (abs(t[0]), t[1]))]
    inputs = sorted(set(range(aig.first_gate)).difference(digits))
    functions = {each: each and bdd.variable(each) for each in dict.fromkeys([*inputs, *digits])}
    cone = dict.fromkeys(functions, 0)
    aig.evaluate_cone(2 * node, cone, 1)
    for each in list(cone)[len(functions) :]:
        deadline.check()
        a, b = translate(aig.left[each], functions), translate(aig.right[each], functions)
        functions[each] = bdd.both(a, b)

    def fires(terms: list[Term], bias: int) -> int:
        gate = gate_of(terms, bias)
        positive = [(abs(w), translate(literal, functions) ^ (w < 0)) for w, literal in gate.terms]
        positive.sort(key=lambda term: -term[1])  # the first variable to be tested is the newest
        if (function := decision_diagram(bdd.both, positive, 1 - gate.least, _STEPS // 8)) is None:
            raise TooLarge
        return function

    ours, theirs = fires(terms, bias), functions[node]
    wrong = bdd.both(bdd.both(ours, theirs) ^ 1, bdd.both(ours ^ 1, theirs ^ 1) ^ 1)
    for tally in tallies:
        least, most = (sum(pick(w, 0) for w, _ in tally.leaves) for pick in (min, max))
        wrong = wrong and bdd.both(wrong, fires(tally.digits, 1 - least))
        wrong = wrong and bdd.both(wrong, fires(tally.digits, -most) ^ 1)
    return wrong == FALSE
