"""Deciding exactly whether a table is linearly separable, so that one neuron can fit it.

The floating-point solver goes first, because it is fast, and its weights count once they are
checked in integers. If it finds none, the exact simplex method in `certificates` starts from the
rows that the solver found infeasible, and gives either weights or rows that conflict.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from circuitnet.learn.examples import Examples, examples_of
from circuitnet.learn.one_neuron.certificates import crossing_rows, decide, opposed_rows
from circuitnet.learn.step_network import StepNetwork
from circuitnet.logic.hyperplanes import (
    Hyperplane,
    holds_bits,
    scaled_down,
    sums,
    with_fitting_bias,
)
from circuitnet.logic.linear_program import LinearProgram, suits_floats
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError
from circuitnet.model.immutable import cached_property
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array
from circuitnet.system.deadline import NEVER, Deadline

# Proving weights smallest can take exponential time, so that search has limits.
_BRANCHES, _SECONDS = 20_000, 5


@dataclass(frozen=True, repr=False)
class Separation:
    """The answer from `separable`. It is true if one neuron fits the examples.

    If so, `neuron` has one weight for each column of `x`, and `smallest` says whether its weights
    were proved smallest. If not, `conflict` lists rows, counted from 0, that no neuron fits.
    """

    examples: Examples
    neuron: Neuron | None = None
    conflict: list[int] | None = None
    smallest: bool = False  # whether no integer weights have a smaller sum of sizes

    @cached_property
    def circuit(self) -> Circuit | None:
        """The neuron as a circuit, with a port for each column, or None if there is no neuron."""
        if self.neuron is None:
            return None
        network = StepNetwork.over(self.examples.features)
        weights, bias = self.neuron.weights, self.neuron.bias * self.examples.scale
        hyperplane = Hyperplane(tuple(map(int, weights)), int(bias))
        network.outputs[0] = network.add(network.inputs, hyperplane)
        return network.over_bits(self.examples).circuit(self.examples)

    def __bool__(self) -> bool:
        return self.neuron is not None

    def __repr__(self) -> str:
        if self.conflict is None:
            return f"<Separable by {self.neuron}>"
        return f"<Not separable: no neuron fits {self.examples.place(self.conflict)}>"

    def _repr_png_(self) -> bytes | None:
        from circuitnet.learn.plots import notebook_picture

        return notebook_picture(self)


def separable(x: Any, y: Any = None) -> Separation:
    """Decide whether one neuron can fit the examples, and return a `Separation`.

    `x` has a row of inputs for each example, and `y` has one of two values (see `examples_of`).
    The result holds a neuron with the smallest integer weights found, or rows that prove that there
    is no neuron.

    >>> separable([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).conflict
    [0, 1, 2, 3]
    """
    examples = examples_of(x, y)
    if (bits := examples.y.shape[1]) != 1:
        several = len(examples.outputs) > 1
        advice = "ask about each in turn" if several else "write y as 0 and 1, or as two labels"
        raise CircuitError(f"a neuron has one output bit, but y has {bits}; {advice}")
    rows = np.flatnonzero(examples.known)
    found = separate(examples.features[rows], examples.y[rows, 0], NEVER)
    if isinstance(found, list):
        return Separation(examples, conflict=rows[found].tolist())
    hyperplane, program = found
    smallest = False
    if program is not None:
        program.deadline = Deadline(_SECONDS)
        hyperplane, smallest = program.smallest(hyperplane, _BRANCHES)
    neuron = Neuron(hyperplane.weights, Fraction(hyperplane.bias, examples.scale))
    return Separation(examples, neuron, smallest=smallest)


def separate(
    x: Array, y: Array, deadline: Deadline
) -> tuple[Hyperplane, LinearProgram | None] | list[int]:
    """Return a fitting hyperplane, or else a list of conflicting rows.

    The hyperplane comes with the linear program that found it, which can go on to shrink its
    weights, or with None if exact arithmetic was needed.
    """
    if not suits_floats(x):
        return _in_integers(x, y, [0], deadline)
    if holds_bits(x) and (conflict := opposed_rows(x, y)):
        return conflict
    program = LinearProgram(x, y, deadline)
    real = program.solve()
    if real is not None and (hyperplane := program.rounded(real)):
        return hyperplane, program
    if holds_bits(x) and (conflict := crossing_rows(x, y)):
        return conflict
    return _in_integers(x, y, program.infeasible_rows() if real is None else program.rows, deadline)


def _in_integers(
    x: Array, y: Array, rows: list[int], deadline: Deadline
) -> tuple[Hyperplane, None] | list[int]:
    """Decide on these rows, and add the worst of the others until the answer holds for all."""
    while True:
        weights, conflict = decide(x[rows], y[rows], deadline)
        if weights is None:
            return sorted(rows[at] for at in conflict)
        if hyperplane := with_fitting_bias(x, y, weights):
            return scaled_down(x, y, hyperplane), None
        totals = sums(x, weights)
        for side, sign in ((np.flatnonzero(y), 1), (np.flatnonzero(y == 0), -1)):
            worst = side[np.argsort(sign * totals[side], kind="stable")[: x.shape[1]]]
            rows = sorted({*rows, *worst.tolist()})
