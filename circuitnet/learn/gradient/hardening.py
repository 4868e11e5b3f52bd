"""Turning a trained sigmoid network into step neurons that are right wherever it was right.

Each hidden unit becomes a step with rounded weights, and each output neuron is refitted to those
steps by linear programming. That fails if the network relied on activations between 0 and 1. The
sigmoids are then made steeper and trained further, for a few rounds. As a last resort, extra
neurons overrule the output on the rows that are still wrong. The result is pruned.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import mul

import numpy as np

from circuitnet.learn.exact.greedy_cover import GreedyCover
from circuitnet.learn.examples import Examples
from circuitnet.learn.gradient.backpropagation import SigmoidNetwork
from circuitnet.learn.pruning import merge, prune_within_layers, shrink
from circuitnet.learn.step_network import StepNetwork
from circuitnet.logic.hyperplanes import Hyperplane, holds_bits, largest, sums
from circuitnet.logic.linear_program import find_hyperplane
from circuitnet.model.values import Array
from circuitnet.system.deadline import NEVER, Deadline

# Each round of sharpening multiplies the hidden weights by the gain, then trains for the epochs.
_ROUNDS, _EPOCHS, _GAIN = 8, 200, 1.6
_SHARPENING_SECONDS, _TIDYING_SECONDS = 10, 5


def harden(model: SigmoidNetwork, examples: Examples) -> tuple[StepNetwork, str]:
    """Return the step network over bits, and words on any repair. This alters `model`."""
    model.forward()
    y = examples.y
    right = ((model.activations[-1].T > 0.5) == y) & examples.known
    network, hidden = _stepped(model, examples, right)
    repair, deadline = "", Deadline(_SHARPENING_SECONDS)
    for _ in range(_ROUNDS):
        if len(network.outputs) == y.shape[1] or deadline.passed:
            break
        _sharpen(model, deadline)
        network, hidden = _stepped(model, examples, right)
        repair = ", after sharpening and further training"
    for bit in sorted(set(range(y.shape[1])) - network.outputs.keys()):
        hyperplane = _step(model, len(model.layers) - 1, bit, network.table(hidden))
        network.outputs[bit] = _patched(network, hidden, hyperplane, y[:, bit], right[:, bit])
        repair = ", with neurons added for the rows that this broke"
    deadline = Deadline(_TIDYING_SECONDS)
    prune_within_layers(network, deadline)
    shrink(network, deadline)
    merge(network)
    prune_within_layers(network, deadline)
    shrink(network, deadline)
    return network.over_bits(examples), repair


def _stepped(
    model: SigmoidNetwork, examples: Examples, right: Array
) -> tuple[StepNetwork, Sequence[int]]:
    """The hidden layers as steps, with each output that can be refitted to the last of them."""
    network = StepNetwork.over(examples.features)
    sources: Sequence[int] = network.inputs
    for depth, layer in enumerate(model.layers[:-1]):
        table, units = network.table(sources), range(layer.shape[1])
        sources = [network.add(sources, _step(model, depth, unit, table)) for unit in units]
    table = network.table(sources)
    columns = zip(examples.y.T, examples.known.T, right.T, strict=True)
    for bit, (wanted, known, rows) in enumerate(columns):
        hyperplane = find_hyperplane(table[known], wanted[known], NEVER)
        if hyperplane is None and ((rows != known).any() or not holds_bits(table)):
            hyperplane = _step(model, len(model.layers) - 1, bit, table)
            if ((sums(table, hyperplane.weights) > -hyperplane.bias) != wanted)[rows].any():
                hyperplane = find_hyperplane(table[rows], wanted[rows], NEVER)
        if hyperplane:
            network.outputs[bit] = network.add(sources, hyperplane)
    return network, sources


def _step(model: SigmoidNetwork, depth: int, unit: int, table: Array) -> Hyperplane:
    """One unit of the layer at `depth` as a step neuron, given that layer's inputs."""
    if depth:
        return _rounded(model.layers[depth][:, unit], table)
    weights, bias = _rounded(model.unscaled()[:, unit], model.centred)
    return Hyperplane(weights, bias - sum(map(mul, weights, model.centres)))


def _rounded(unit: Array, table: Array) -> Hyperplane:
    """Integers that fire on the rows where the unit, whose bias comes last, is above a half."""
    fires = table @ unit[:-1] + unit[-1] > 0
    for bits in range(1, 39 + largest(table).bit_length()):
        *weights, bias = map(int, np.rint(unit / (np.abs(unit).max() or 1) * 2.0**bits))
        if np.array_equal(sums(table, weights) > -bias, fires):
            break
    return Hyperplane(tuple(weights), bias)


def _sharpen(model: SigmoidNetwork, deadline: Deadline) -> None:
    """Steepen the hidden units, then train further with Adam, less its bias correction."""
    for layer in model.layers[:-1]:
        layer *= _GAIN
    momentum, mean_square = np.zeros_like(model.gradient), np.zeros_like(model.gradient)
    for _ in range(_EPOCHS):
        if deadline.passed:
            return
        model.forward()
        model.backward()
        momentum += 0.1 * (model.gradient - momentum)
        mean_square += 0.01 * (model.gradient**2 - mean_square)
        model.parameters -= 0.05 * momentum / (np.sqrt(mean_square) + 1e-9)


def _patched(
    network: StepNetwork, hidden: Sequence[int], hyperplane: Hyperplane, y: Array, right: Array
) -> int:
    """Add an output neuron, and AND gates that overrule it on the rows where it would be wrong."""
    broken = ((sums(network.table(hidden), hyperplane.weights) > -hyperplane.bias) != y) & right
    literals = _literals(network, broken)
    greedy = GreedyCover(network.table(literals), Deadline(_TIDYING_SECONDS))
    sources, weights = list(hidden), list(hyperplane.weights)
    force = hyperplane.size + abs(hyperplane.bias) + 1
    for value in (0, 1):
        for cube in greedy.cubes(broken & (y == value), right & (y != value)):
            signs = tuple(-1 if inverted else 1 for _, inverted in cube)
            reads = [literals[at] for at, _ in cube]
            sources.append(network.add(reads, Hyperplane(signs, 1 - signs.count(1))))
            weights.append(force if value else -force)
    return network.add(sources, Hyperplane(tuple(weights), hyperplane.bias))


def _literals(network: StepNetwork, rows: Array) -> list[int]:
    """Return one-bit nodes that can tell these rows from all others.

    An input bit serves as it is. A column of numbers gets comparisons with the rows' values.
    """
    nodes = []
    for node in network.inputs:
        if holds_bits(column := network.values[node]):
            nodes.append(node)
        else:
            levels = {value - below for value in column[rows].tolist() for below in (0, 1)}
            nodes += [network.add([node], Hyperplane((1,), -level)) for level in sorted(levels)]
    return nodes
