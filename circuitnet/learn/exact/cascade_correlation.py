"""Choosing the next hidden neuron for a network: the one that best explains its errors.

This follows cascade correlation (Fahlman and Lebiere, 1990). Logistic regression on the present
signals leaves an error on each row. A pool of smooth candidate neurons is trained to correlate with
those errors. Each is rounded to integer weights at several scales, and the step neuron that would
help the regression most is chosen.
"""

from __future__ import annotations

import numpy as np

from circuitnet.logic.hyperplanes import Hyperplane
from circuitnet.model.values import Array
from circuitnet.system.deadline import Deadline

# More of each finds slightly better neurons, and leaves time for fewer attempts.
_CANDIDATES, _STEPS, _MOST_ROWS = 32, 60, 2048
_LARGEST_WEIGHTS = (1, 2, 3, 5, 8, 13, 21)


def next_neuron(x: Array, y: Array, random: np.random.Generator, deadline: Deadline) -> Hyperplane:
    """Return a hidden neuron over the columns of `x` that helps an output neuron to give `y`."""
    signs = np.column_stack([2.0 * x - 1, np.ones(len(x))])
    errors, variances = _residuals(signs, y, deadline)
    if len(x) > _MOST_ROWS:  # sample the rows, preferring those that are wrong or uncertain
        chance = np.minimum(1, (share := np.abs(errors) + variances) * _MOST_ROWS / share.sum())
        rows = random.random(len(x)) < chance
        signs, errors, variances = signs[rows], (errors / chance)[rows], (variances / chance)[rows]
    real = _train_candidates(signs.astype(np.float32), errors.astype(np.float32), random, deadline)
    unit = real / np.abs(real[:-1]).max(axis=0)
    whole = np.hstack([unit * largest for largest in _LARGEST_WEIGHTS])
    whole[:-1] = np.rint(whole[:-1])
    fires = (signs @ whole > 0).astype(float)
    # Score each candidate by how far one Newton step of the logistic regression would lower the
    # loss if the candidate were one more column.
    weighed = signs.T * variances
    shared = weighed @ fires
    known = shared * np.linalg.solve(weighed @ signs + 1e-3 * np.eye(len(whole)), shared)
    gains = (errors @ fires) ** 2 / (variances @ fires - known.sum(axis=0) + 0.1)
    *weights, bias = whole[:, np.argmax(gains.round(6))].tolist()
    return Hyperplane(tuple(map(int, weights)), int(np.ceil((bias - sum(weights)) / 2)))


def _residuals(signs: Array, y: Array, deadline: Deadline) -> tuple[Array, Array]:
    """What logistic regression leaves unexplained on each row, and its variance there."""
    weights, decay = np.zeros(signs.shape[1]), 0.02
    for _ in range(8):
        deadline.check()
        chance = 0.5 + 0.5 * np.tanh(signs @ weights / 2)
        errors, variances = y - chance, chance * (1 - chance) + 1e-4
        curvature = (signs.T * variances) @ signs + decay * np.eye(len(weights))
        weights += np.linalg.solve(curvature, errors @ signs - decay * weights)
    return errors, variances


def _train_candidates(
    signs: Array, errors: Array, random: np.random.Generator, deadline: Deadline
) -> Array:
    """Train random tanh neurons to correlate with the errors, making them steeper as they go."""
    weights = random.standard_normal((signs.shape[1], _CANDIDATES), np.float32)
    weighed, momentum = signs.T * errors, np.zeros_like(weights)
    for steepness in np.geomspace(1, 8, _STEPS).tolist():
        deadline.check()
        weights /= np.linalg.norm(weights, axis=0)
        outputs = np.tanh(signs @ (steepness * weights))
        slope = weighed @ (1 - outputs * outputs)
        momentum = 0.7 * momentum + slope / (np.linalg.norm(slope, axis=0) + 1e-12)
        weights += 0.2 / steepness * momentum
    return weights.astype(float)
