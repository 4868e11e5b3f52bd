"""The smallest integer weights for a gate: those with the least sum of sizes.

An input that overrules all the others needs just enough weight for that. What is left without such
inputs goes to an integer program over its truth table. A wide gate has too many rows for that, so
its inputs of equal weight stay equal, and a row says only how many of each kind are 1. A gate that
is too wide even so keeps its weights, less any common factor.
"""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from math import prod

import numpy as np

from circuitnet.logic.linear_program import find_hyperplane
from circuitnet.shrinking.gates import Gate, gate_of, given_false, overruled, overruling
from circuitnet.system.deadline import Deadline, OutOfTime

_MOST_SEPARATE = 12  # inputs, up to which each gets a weight of its own
_MOST_ROWS = 1 << 16
_BRANCHES = 200  # nearly every program is whole at its root, and needs none


class SmallestWeights:
    """Call it with a gate. Once the deadline has passed, it solves no new programs."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self._known: dict[tuple[tuple[int, ...], int], tuple[tuple[int, ...], int]] = {}

    def __call__(self, gate: Gate) -> Gate:
        gate, heads = gate_of(gate.terms, gate.bias), []
        while found := overruling(gate):
            heads += found
            gate = given_false(gate, [literal for literal, _ in found])
        # With inputs inverted and sorted, many gates share one program.
        terms = sorted((abs(weight), literal ^ (weight < 0)) for weight, literal in gate.terms)
        key = tuple(weight for weight, _ in terms), gate.least
        if key not in self._known:
            self._known[key] = key
            with suppress(OutOfTime):
                self._known[key] = self._solve(*key)
        weights, bias = self._known[key]
        gate = gate_of(zip(weights, (literal for _, literal in terms), strict=True), bias)
        for literal, value in reversed(heads):
            gate = overruled(gate, literal, value)
        return gate

    def _solve(self, weights: tuple[int, ...], bias: int) -> tuple[tuple[int, ...], int]:
        """Smaller weights and their bias, for positive ones in rising order."""
        kinds = list(Counter(weights).items())
        if len(kinds) < 2 or weights[-1] >= 2**56:
            return weights, bias
        if len(weights) <= _MOST_SEPARATE:
            kinds = [(weight, 1) for weight in weights]
        shape = [count + 1 for _, count in kinds]
        if prod(shape) > _MOST_ROWS:
            return weights, bias
        self.deadline.check()
        x = np.indices(shape).reshape(len(shape), -1).T
        y = x @ np.array([weight for weight, _ in kinds]) + bias > 0
        found = find_hyperplane(x, y, self.deadline, _BRANCHES)
        if found is None:
            return weights, bias
        new = np.repeat(found.weights, [count for _, count in kinds]).tolist()
        return (tuple(new), found.bias) if sum(new) <= sum(weights) else (weights, bias)
