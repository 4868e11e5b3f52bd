"""A network of step neurons with small integer weights, and the gradient by which it learns.

Going forward, weights are rounded and neurons are steps, just as in the circuit. Neither has a
useful slope, so going backward the rounding is ignored and a step counts as a ramp. That is the
straight-through estimator (Bengio and others, 2013; Courbariaux and others, 2016). Adam moves the
real numbers behind the weights. Batch normalisation keeps each neuron's sums near its step, and
ends up in the neuron's bias.

Several neurons may share one weighted sum, with evenly spaced thresholds, and the next layer then
weighs them alike. Such a *unit* counts how many thresholds its sum passes. That is a staircase,
which learns smooth boundaries from far fewer rows than a single step does.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from circuitnet.model.values import Array

_RATE = 0.02  # Adam's, at the start
# Weights shrink by this share of the rate in each step. That keeps them nimble, but in a
# long run they would never settle, so the sum of those shares has a limit too.
_DECAY, _DECAY_IN_ALL = 0.15, 400
_DROPOUT = 0.1
_SMOOTHING = 0.05  # of the labels, which keeps rows that are already right from being ignored
# A network that is pruned to one weight for this many rows cannot learn them by heart. Dropout and
# smoothing would only waste what weights it has.
_ROWS_A_WEIGHT = 4
_TINY = 1e-12


class Shape(NamedTuple):
    """The size of one layer."""

    inputs: int
    units: int
    largest_weight: int
    thresholds: int = 1  # the neurons in each unit
    kept: float = 1  # the share of the weights that pruning leaves


@dataclass(frozen=True)
class IntegerNetwork:
    """For each layer, whole weights `[inputs, units]` and biases `[thresholds, units]`.

    `temperature` divides the last layer's sums to make them logarithms of odds, and `smoothing` is
    that of the labels which it learned.
    """

    weights: list[Array]
    biases: list[Array]
    temperature: float
    smoothing: float

    def losses(self, features: Array, classes: Array) -> Array:
        """The loss of each row, by the same measure as in training."""
        for weights, biases in zip(self.weights, self.biases, strict=True):
            sums = features @ weights.astype(np.float32)
            features = np.zeros_like(sums)
            for bias in biases.astype(np.float32):
                features += sums > -bias
        return _cross_entropy((sums + bias) / self.temperature, classes, self.smoothing)[0]

    def layers(self) -> Iterator[tuple[Array, Array]]:
        """Each layer's weights `[inputs, neurons]` and biases, with a column for every neuron."""
        shared = 1
        for weights, biases in zip(self.weights, self.biases, strict=True):
            yield weights.repeat(shared, axis=0).repeat(len(biases), axis=1), biases.T.reshape(-1)
            shared = len(biases)


class _Adam:
    """An array of real numbers, with the running averages by which Adam moves it."""

    def __init__(self, values: Array) -> None:
        self.values = values.astype(np.float32)
        self._mean, self._square = np.zeros_like(self.values), np.zeros_like(self.values)
        self._scratch, self._steps = np.empty_like(self.values), 0

    def descend(self, gradient: Array, rate: float) -> None:
        """Take a step. The averages are kept as sums and worked on in place, which is quicker."""
        self._steps += 1
        scratch = self._scratch
        self._mean *= 0.9
        self._mean += gradient
        np.multiply(gradient, gradient, out=scratch)
        scratch += _TINY**2
        self._square *= 0.99
        self._square += scratch
        np.divide(self._mean, np.sqrt(self._square, out=scratch), out=scratch)
        scratch *= rate * (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self.values -= scratch


class _Weights:
    """A layer's weights, as the real numbers that learn and the whole ones that they stand for.

    In a pruned layer, the largest real weights stand for -1 or +1 and the rest for 0. The rest go
    on learning, and may come back (Lin and others, "Dynamic model pruning with feedback", 2020).
    """

    def __init__(self, shape: Shape, spread: float, random: np.random.Generator) -> None:
        self.shape = shape
        self._real = _Adam(random.normal(0, spread, (shape.inputs, shape.units)))
        self._cutoff = 0.0

    def rounded(self) -> tuple[Array, float]:
        """The matrix of whole weights, and the real weight that 1 stands for."""
        real, largest = self._real.values, self.shape.largest_weight
        if self.shape.kept < 1:
            signs = (real > self._cutoff).view(np.int8) - (real < -self._cutoff).view(np.int8)
            return signs.astype(np.float32), 1
        unit = float(np.sqrt(np.vdot(real, real) / real.size)) * 4 / (largest + 3) + _TINY
        matrix = real * (1 / unit)
        return np.rint(matrix, out=matrix).clip(-largest, largest, out=matrix), unit

    def descend(self, gradient: Array, rate: float, decay: float) -> None:
        self._real.descend(gradient, rate)
        self._real.values *= 1 - rate * decay

    def prune(self, progress: float) -> None:
        """Choose the cutoff. The share that passes falls quickly at first (Zhu and Gupta, 2017)."""
        if (kept := self.shape.kept) < 1:
            sizes = np.abs(self._real.values).reshape(-1)
            count = max(1, int(sizes.size * (kept + (1 - kept) * (1 - progress) ** 3)))
            place = max(0, sizes.size - 1 - count)
            sizes.partition(place)
            self._cutoff = float(sizes[place])


class _HiddenLayer:
    """Units whose thresholds divide a ramp evenly. Each normalises its sum, and shifts it.

    A unit's output is its count of thresholds less a half, times the space between them.
    """

    def __init__(self, shape: Shape, random: np.random.Generator) -> None:
        # Weights that start large turn slowly, which suits few rows. Pruning needs them to start
        # small, so that their sizes come from what was learned.
        self.weights = _Weights(shape, 0.1 if shape.kept < 1 else 0.7, random)
        self._count = shape.thresholds
        self.spacing = min(2, 3 / self._count)  # in standard deviations of a sum
        self._shift = _Adam(random.normal(self.spacing / 2, 0.5, shape.units))

    def forward(self, inputs: Array) -> Array:
        self._inputs = inputs
        self.matrix = self.weights.rounded()[0]
        sums = inputs @ self.matrix
        self._mean = sums.mean(axis=0)
        sums -= self._mean
        self._deviation = np.sqrt(np.einsum("ij,ij->j", sums, sums) / len(sums) + 1e-4)
        sums *= 1 / self._deviation
        self._normal = sums
        levels = sums + self._shift.values
        levels *= 1 / self.spacing
        outputs: Array = levels.clip(0, self._count)
        self._on_ramp = outputs == levels
        np.rint(outputs, out=outputs)
        outputs -= 0.5
        outputs *= self.spacing
        return outputs

    def thresholds(self) -> Array:
        """The sums `[thresholds, units]` above which the neurons fired in the last `forward`."""
        levels = (np.arange(self._count)[:, None] + 0.5) * self.spacing
        return np.asarray(self._mean + (levels - self._shift.values) * self._deviation)

    def backward(self, gradient: Array, rate: float, decay: float) -> Array:
        """Learn from the gradient at the outputs, and return the gradient at the sums."""
        gradient *= self._on_ramp
        mean = gradient.mean(axis=0)
        self._normal *= np.einsum("ij,ij->j", gradient, self._normal) / len(gradient)
        gradient -= self._normal
        gradient -= mean
        gradient *= 1 / self._deviation
        self._shift.descend(mean, rate)
        self.weights.descend(self._inputs.T @ gradient, rate, decay)
        return gradient


class StepNetwork:
    """The network while it learns from so many `rows`. Its inputs are real, with a mean of 0."""

    def __init__(
        self, shapes: list[Shape], rows: int, steps: int, random: np.random.Generator
    ) -> None:
        self._random = random
        weights = sum(shape.inputs * shape.units * shape.kept for shape in shapes)
        is_starved = shapes[0].kept < 1 and rows > _ROWS_A_WEIGHT * weights
        self._dropout = 0 if is_starved else _DROPOUT
        self._smoothing = 0 if is_starved else _SMOOTHING
        self._decay = min(_DECAY, _DECAY_IN_ALL / steps)
        self._hidden = [_HiddenLayer(shape, random) for shape in shapes[:-1]]
        self._last = _Weights(shapes[-1], 0.1, random)
        self._biases = _Adam(np.zeros(shapes[-1].units))
        self._log_gain = _Adam(np.array([np.log(4 / shapes[-1].inputs ** 0.5)]))

    def learn(self, x: Array, classes: Array, pace: float) -> float:
        """Learn from a minibatch at the share `pace` of the full rate, and return its loss."""
        rate = _RATE * pace
        for layer in self._hidden:
            x = layer.forward(x)
        is_present = self._random.random(x.shape, np.float32) >= self._dropout
        present = is_present / np.float32(1 - self._dropout)
        x *= present
        matrix, gain = self._scores()
        sums = x @ matrix * gain
        losses, gradient = _cross_entropy(sums + self._biases.values, classes, self._smoothing)
        self._biases.descend(gradient.sum(axis=0), rate)
        self._log_gain.descend(np.vdot(gradient, sums), rate)
        self._last.descend(x.T @ gradient, rate, self._decay)
        gradient = gradient @ matrix.T * present
        for layer in reversed(self._hidden):
            gradient = layer.backward(gradient, rate, self._decay)
            if layer is not self._hidden[0]:
                gradient = gradient @ layer.matrix.T
        return float(losses.mean())

    def prune(self, progress: float) -> None:
        """Remove weights, so that each layer has its final number when `progress` is 1."""
        for weights in (*(layer.weights for layer in self._hidden), self._last):
            weights.prune(progress)

    def in_integers(self, sample: Array, centre: Array, scale: float) -> IntegerNetwork:
        """The network for whole features, which it knows as `(features - centre) / scale`.

        Each neuron's sum is normalised as it is over the rows of `sample`.
        """
        weights, biases = [], []
        for layer in self._hidden:
            sample = layer.forward(sample)
            weights.append(layer.matrix.astype(np.int64))
            biases.append(
                -np.floor(layer.thresholds() * scale + centre @ weights[-1]).astype(np.int64)
            )
            centre, scale = np.full(layer.matrix.shape[1], 0.5), 1 / layer.spacing
        matrix, gain = self._scores()
        weights.append(matrix.astype(np.int64))
        last = self._biases.values / gain * scale - centre @ matrix
        biases.append(np.rint(last[None]).astype(np.int64))
        return IntegerNetwork(weights, biases, scale / gain, self._smoothing)

    def _scores(self) -> tuple[Array, float]:
        """The last layer's whole weights, and what 1 in its sums adds to a logarithm of odds."""
        matrix, unit = self._last.rounded()
        return matrix, unit * float(np.exp(self._log_gain.values[0]))


def _cross_entropy(scores: Array, classes: Array, smoothing: float) -> tuple[Array, Array]:
    """Each row's loss against its smoothed label, and the gradient of that at its scores."""
    # The floor keeps gradients clear of subnormal numbers, which processors are slow with.
    scores = np.maximum(scores - scores.max(axis=1, keepdims=True), -25)
    powers = np.exp(scores)
    totals = powers.sum(axis=1)
    labelled = np.arange(len(scores)), classes
    losses = np.log(totals) - (1 - smoothing) * scores[labelled] - smoothing * scores.mean(axis=1)
    gradient = powers / totals[:, None]
    gradient[labelled] -= 1 - smoothing
    gradient -= smoothing / gradient.shape[1]
    return losses, gradient
