"""Training a multilayer perceptron by full-batch gradient descent.

This module checks the options and runs the epochs. `backpropagation` computes each gradient, and
`hardening` turns the trained sigmoid units into the step neurons of a circuit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from circuitnet.learn.examples import Examples, examples_of
from circuitnet.learn.fit import Fit, Progress
from circuitnet.learn.gradient.backpropagation import SigmoidNetwork, weights_and_biases
from circuitnet.learn.gradient.hardening import harden
from circuitnet.learn.matrix_threads import matrix_threads
from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.limits import limits
from circuitnet.model.values import Array, positive_number, whole_number


@dataclass(frozen=True)
class Epoch:
    """The network in one epoch, before its step. The arrays are copies, so they can be kept.

    The inputs, and so the first layer's weights, are those after standardising.
    """

    number: int  # from 0
    cost: float
    activations: list[Array]  # [rows, units] for the inputs, and then for each layer
    weights: list[Array]
    biases: list[Array]
    weight_gradients: list[Array]
    bias_gradients: list[Array]


def mlp(
    x: Any,
    y: Any = None,
    hidden: int | Iterable[int] = (8,),
    epochs: int = 10_000,
    lr: float = 0.1,
    seed: int = 0,
    callback: Callable[[Epoch], object] | None = None,
    *,
    log_every: int | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Train a multilayer perceptron of sigmoid units, and return a `Fit` with its circuit.

    `x` and `y` are the examples (see `examples_of`), and `hidden` gives each hidden layer's size.
    Weights start standard normal, drawn from `seed`, and biases at zero. The cost is the binary
    cross-entropy, averaged over all rows, and each of the `epochs` subtracts `lr` times its
    gradient. A column of numbers is one input, standardised for training; the fit's weights are for
    the numbers as given.

    `callback` is given each `Epoch`. `log_every` prints the cost every so many epochs, and
    `progress` is called with the share that is done. The circuit can miss rows: see `Fit.missed`.

    >>> mlp([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], hidden=8).accuracy
    1.0
    """
    examples = examples_of(x, y)
    given = hidden if isinstance(hidden, Iterable) else [hidden]
    sizes = [whole_number(size, "the size of a hidden layer", 1) for size in given]
    epochs, lr = whole_number(epochs, "epochs", 1), positive_number(lr, "lr")
    log_every = whole_number(log_every or 0, "log_every", 0)
    _check_room(examples, sizes, epochs)
    examples.check_fits_floats("backpropagation")
    model = SigmoidNetwork(examples, sizes, whole_number(seed, "seed", 0))
    costs, rate = np.empty(epochs), np.array(lr)
    parameters, gradient = model.parameters, model.gradient
    rows, callers = len(examples), np.geterr()
    stride = max(1, 1000 // rows)
    try:
        with np.errstate(over="raise", invalid="raise"), matrix_threads(rows, len(parameters)):
            for number in range(epochs):
                costs[number] = cost = model.forward()
                model.backward()
                if callback:
                    with np.errstate(**callers):
                        callback(_epoch(number, cost, model))
                if log_every and (number % log_every == 0 or number == epochs - 1):
                    print(f"epoch {number}: cost {cost:.6f}")
                if progress and number % stride == 0:
                    progress(number / epochs)
                parameters -= np.multiply(gradient, rate, gradient)
            weights, biases = model.for_features()
            network, repair = harden(model, examples)
    except FloatingPointError:
        raise CircuitError(f"the weights overflowed; try a learning rate below {lr:g}") from None
    if progress:
        progress(1.0)
    shape = "-".join(map(str, [len(examples.inputs), *sizes, examples.y.shape[1]]))
    method = (
        f"Sigmoid units in layers of {shape} were trained for {plural(epochs, 'epoch')},"
        f" to a cost of {costs[-1]:.3g}, and turned into steps{repair}."
    )
    return Fit(network.circuit(examples), examples, method, weights, biases, costs, sigmoid=True)


def _check_room(examples: Examples, hidden: list[int], epochs: int) -> None:
    sizes = [len(examples.inputs), *hidden, examples.y.shape[1]]
    weights = sum(inputs * units for inputs, units in pairwise(sizes))
    limits.check("connections", weights, "weights")
    numbers = 3 * len(examples) * sum(sizes) + 5 * weights + epochs
    limits.check("result_bytes", 8 * numbers, "bytes for training")


def _epoch(number: int, cost: float, model: SigmoidNetwork) -> Epoch:
    activations = [values.T.copy() for values in model.activations]
    return Epoch(
        number,
        cost,
        activations,
        *weights_and_biases(model.layers),
        *weights_and_biases(model.layer_gradients),
    )
