"""Training one neuron by the perceptron learning rule (Rosenblatt, 1958).

The rows are visited in order. A row that should have fired and did not is added to the weights, and
one that fired wrongly is subtracted. This ends if the rows are linearly separable. If they are not,
the best weights at the end of any epoch are kept, much as in Gallant's pocket algorithm.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from circuitnet.learn.examples import Examples, examples_of
from circuitnet.learn.fit import Fit, Progress, Update
from circuitnet.learn.one_neuron.separation import separate
from circuitnet.learn.step_network import StepNetwork
from circuitnet.logic.hyperplanes import Hyperplane, largest
from circuitnet.model.errors import plural
from circuitnet.model.values import Array, whole_number
from circuitnet.system.deadline import NEVER

_BATCH = 64  # rows that are checked at once for the next mistake
_HOPELESS_UPDATES = 10_000  # after which the rule is stopped on rows that no line separates


def perceptron(
    x: Any, y: Any = None, epochs: int = 1000, *, progress: Progress | None = None
) -> Fit:
    """Train one neuron for each output bit by the perceptron rule, and return a `Fit`.

    `x` and `y` are the examples (see `examples_of`). Training starts from zero weights and makes at
    most `epochs` passes over the rows. `progress` is called with the share that is done.

    The fit's `costs` count each epoch's mistakes, and its `history` has every correction. If the
    rule does not converge, the fit has the best epoch's weights, and its `method` says why.

    >>> perceptron([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1]).accuracy
    1.0
    """
    examples, epochs = examples_of(x, y), whole_number(epochs, "epochs", 1)
    # With decimals, the inputs, the bias's input of 1 and so the weights are all `scale` times
    # too large, which keeps the rule in integers and changes none of its decisions.
    scale = examples.scale
    ones = np.full(len(examples), scale, np.int64 if scale < 2**62 else object)
    x, y = np.column_stack([examples.features, ones]), examples.y.astype(int)
    # No sum can pass this bound, even if every row is a mistake in every epoch.
    if epochs * x.size * largest(x) ** 2 >= 2**63:
        x = x.astype(object)
    best = weights = np.zeros((x.shape[1], y.shape[1]), x.dtype)
    obstacle, fewest = _why_inseparable(examples), len(x) + 1
    history: list[Update] = []
    costs, seen = [], {tuple(weights.flat)}
    for epoch in range(epochs):
        before = len(history)
        for row, corrected in _corrections(x, y, examples.known, weights):
            weights = corrected
            history.append(Update(epoch, row, *_as_given(weights, scale)))
        costs.append(len(history) - before)
        if (wrong := int((((x @ weights > 0) != y) & examples.known).any(axis=1).sum())) < fewest:
            best, fewest = weights, wrong
        if tuple(weights.flat) in seen or (obstacle and len(history) > _HOPELESS_UPDATES):
            break
        seen.add(tuple(weights.flat))
        if progress:
            progress(epoch / epochs)
    if progress:
        progress(1.0)
    effort = f"{plural(len(history), 'correction')} in {plural(len(costs), 'epoch')}"
    method = f"The perceptron rule converged after {effort}."
    if fewest:
        reason = obstacle or "a line separates these rows, so more epochs would find one"
        method = f"The perceptron rule was stopped after {effort}: {reason}."
    network = StepNetwork.over(examples.features)
    for bit, (*column, bias) in enumerate(best.T.tolist()):
        network.outputs[bit] = network.add(network.inputs, Hyperplane(tuple(column), bias * scale))
    circuit = network.over_bits(examples).circuit(examples)
    weights, biases = _as_given(best, scale)
    return Fit(circuit, examples, method, [weights], [biases], np.array(costs), history)


def _as_given(weights: Array, scale: int) -> tuple[Array, Array]:
    """The weights and the biases for the columns' own values."""
    if scale > 1:
        weights = (weights / scale).astype(float)
    return weights[:-1], weights[-1]


def _corrections(x: Array, y: Array, known: Array, weights: Array) -> Iterator[tuple[int, Array]]:
    """One epoch: each row that is wrong when its turn comes, and the weights after it."""
    row = 0
    while row < len(x):
        batch = slice(row, row + _BATCH)
        errors = (y[batch] - (x[batch] @ weights > 0)) * known[batch]
        wrong = errors.nonzero()[0]
        if not wrong.size:
            row += _BATCH
            continue
        row += int(wrong[0])
        weights = weights + x[row, :, None] * errors[wrong[0]]
        yield row, weights
        row += 1


def _why_inseparable(examples: Examples) -> str | None:
    for column, known in zip(examples.y.T, examples.known.T, strict=True):
        rows = np.flatnonzero(known)
        x, y = examples.features[rows], column[rows]
        if rows.size and isinstance(found := separate(x, y, NEVER), list):
            return f"no line separates {examples.place(rows[found])}"
    return None
