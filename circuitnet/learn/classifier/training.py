"""Training a step network in minibatches, until the rows that are held back say to stop.

The rate of learning falls along half a cosine, and pruning takes the first half of the run. Noise
on the features makes a few rows stand for many. Dropout makes the last hidden layer an ensemble,
whose many steps add up to a smooth boundary.

The loss on a few held-back rows is itself noisy, and one epoch may be lucky. So the latest network
is kept unless it is worse than the best few epochs in a row by more than a standard error, and
training stops once that has lasted a while. That loss has smoothed labels, as training's has.
Without them, a first epoch that is too sure of the commonest class could beat every later one.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil, cos, pi

import numpy as np

from circuitnet.learn.classifier.network import IntegerNetwork, Shape, StepNetwork
from circuitnet.model.values import Array

BATCH = 256
_FEWEST_BATCHES = 16  # in an epoch, which goes through a small table several times
_PRUNE_EVERY = 8  # batches, and at the end of an epoch, when the count must be exact
_ROWS_AT_ONCE = 4096  # whose features are worked out together
_CELLS_AT_ONCE = 2**22  # which makes those rows fewer if they are very wide


@dataclass(frozen=True)
class Data:
    """`features` gives those of any rows, so that they are never all in memory at once."""

    features: Callable[[Array], Array]
    spread: float
    classes: Array
    taught: Array  # the numbers of the rows to learn from
    held_back: Array


@dataclass(frozen=True)
class Plan:
    """What to train, for how long at most, and with how much noise on the features."""

    shapes: list[Shape]
    epochs: int
    noise: float


@dataclass(frozen=True)
class Outcome:
    """The network of epoch number `epoch`, counted from 1, and the mean losses in each epoch."""

    network: IntegerNetwork
    epoch: int
    losses: list[float]
    held_back_losses: list[float]


def batches_in_epoch(rows: int) -> int:
    """The minibatches in an epoch, for so many rows to learn from."""
    return max(_FEWEST_BATCHES, ceil(rows / BATCH))


def split(classes: Array, share: float, random: np.random.Generator) -> tuple[Array, Array]:
    """The rows to learn from and those to hold back, which are `share` of each class or less."""
    held = np.zeros(len(classes), bool)
    for number in range(int(classes.max()) + 1):
        rows = np.flatnonzero(classes == number)
        held[random.choice(rows, int(share * len(rows)), replace=False)] = True
    return np.flatnonzero(~held), np.flatnonzero(held)


def train(
    data: Data, plan: Plan, random: np.random.Generator, progress: Callable[[float], object]
) -> Outcome:
    """Train a network. `progress` is told the share of the planned work that is done."""
    batches = _Batches(data, plan.noise, random)
    steps = plan.epochs * batches.in_epoch
    network = StepNetwork(plan.shapes, len(data.taught), steps, random)
    pruning_steps = steps // 2 if any(shape.kept < 1 for shape in plan.shapes) else 0
    stopping = _Stopping(patience=max(3, plan.epochs // 4))
    losses, held_back_losses, step = [], [], 0
    for epoch in range(1, plan.epochs + 1):
        total = 0.0
        for x, classes in batches.epoch():
            total += network.learn(x, classes, pace=(1 + cos(pi * step / steps)) / 2)
            step += 1
            if pruning_steps and (step % _PRUNE_EVERY == 0 or step % batches.in_epoch == 0):
                network.prune(min(1, step / pruning_steps))
            progress(step / steps)
        losses.append(total / batches.in_epoch)
        latest = network.in_integers(batches.sample(), batches.centre, data.spread)
        if len(data.held_back):
            each = _held_back_losses(latest, data)
            held_back_losses.append(float(each.mean()))
        if not len(data.held_back) or step < pruning_steps or stopping.accepts(each):
            kept = latest, epoch
        elif stopping.is_over:
            break
    return Outcome(*kept, losses, held_back_losses)


def _held_back_losses(network: IntegerNetwork, data: Data) -> Array:
    pieces = np.array_split(data.held_back, ceil(len(data.held_back) / _ROWS_AT_ONCE))
    return np.concatenate([network.losses(data.features(p), data.classes[p]) for p in pieces])


class _Stopping:
    """Compares each epoch's losses on the held-back rows with the best so far, row by row."""

    def __init__(self, patience: int) -> None:
        self._patience, self._refused = patience, 0
        self._recent: deque[Array] = deque(maxlen=4)
        self._best: Array | None = None

    def accepts(self, losses: Array) -> bool:
        self._recent.append(losses)
        average = np.mean(self._recent, axis=0)
        if self._best is None or average.mean() < self._best.mean():
            self._best = average
        excess = losses - self._best
        is_close = bool(excess.mean() <= excess.std() / len(excess) ** 0.5)
        self._refused = 0 if is_close else self._refused + 1
        return is_close

    @property
    def is_over(self) -> bool:
        return self._refused >= self._patience


class _Batches:
    """Shuffled rows, as centred and scaled features with noise."""

    def __init__(self, data: Data, noise: float, random: np.random.Generator) -> None:
        self._data, self._random = data, random
        self.in_epoch = batches_in_epoch(len(data.taught))
        width = data.features(data.taught[:1]).size
        self._at_once = max(2, min(_ROWS_AT_ONCE, _CELLS_AT_ONCE // width) // BATCH)  # batches
        count = min(self._at_once * BATCH, max(1024, len(data.taught)))
        self._sample = data.features(np.resize(random.permutation(data.taught), count))
        self.centre = self._sample.mean(axis=0)
        # Drawing new noise for each batch would take as long as learning from it.
        self._noises = random.standard_normal((2 * self._at_once * BATCH, width), np.float32)
        self._noises *= noise

    def epoch(self) -> Iterator[tuple[Array, Array]]:
        order = np.resize(self._random.permutation(self._data.taught), (self.in_epoch, BATCH))
        for start in range(0, len(order), self._at_once):
            rows = order[start : start + self._at_once]
            x = self._noisy(self._data.features(rows.reshape(-1)))
            yield from zip(x.reshape(*rows.shape, -1), self._data.classes[rows], strict=True)

    def sample(self) -> Array:
        """Rows that stand for all, in the means and deviations of sums."""
        return self._noisy(self._sample.copy())

    def _noisy(self, x: Array) -> Array:
        x -= self.centre
        x *= 1 / self._data.spread
        start = self._random.integers(len(self._noises) - len(x))
        x += self._noises[start : start + len(x)]
        return x
