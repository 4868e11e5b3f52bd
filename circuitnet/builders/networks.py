"""`from_layers`: a circuit from the weight matrices of a network of perceptrons.

Each column of a matrix becomes one neuron. The class with the largest sum is found by more neurons,
in whichever of two ways needs fewer connections:

- With few classes, one neuron for each pair of them compares their sums, since a difference of two
  weighted sums is a weighted sum. A class wins if it beats all the others.
- With many, the largest sum is found a binary digit at a time from the top, by successive
  approximation. For each digit, every class has a neuron with its own weights, and negative ones
  that take away the digits found so far. The digit is 1 if any of those neurons fires.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from math import gcd, lcm
from typing import Any

import numpy as np

from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.gates import and_gate, gate
from circuitnet.model.netlist import Netlist
from circuitnet.model.nets import Nets
from circuitnet.model.neuron import Neuron
from circuitnet.model.numbers import times
from circuitnet.model.values import Array


def from_layers(
    weights: Iterable[Any], biases: Iterable[Any], *, signed: bool = False, argmax: bool = False
) -> Circuit:
    """Return the circuit `x -> y` of a layered network of perceptrons.

    A neuron fires when its weighted sum plus its bias is above 0. All arithmetic is exact, and a
    zero weight makes no connection. The hidden layers' outputs are named `layer1`, `layer2`, ...

    Args:
        weights: A matrix for each layer, shaped `[inputs, neurons]`, as in scikit-learn's `coefs_`.
            It holds integers, Fractions, or floats, which mean their shortest decimal spelling.
        biases: For each layer, a number for each neuron, or one number for them all.
        signed: Whether the bits 0 and 1 stand for -1 and +1, in the input and in every layer.
        argmax: Whether `y` is the number of the last layer's neuron with the largest sum, the
            first among equals. Otherwise `y` has a bit for each of those neurons.

    >>> import circuitnet as cn
    >>> xor = cn.from_layers([[[1, 1], [1, 1]], [[1], [-1]]], [[0, -1], [0]])
    >>> cn.simulate(xor, x=[0, 1, 2, 3])["y"].tolist()
    [0, 1, 1, 0]
    """
    layers = _checked_layers(weights, biases)
    netlist = Netlist("network")
    nets = netlist.nets
    nets.check_room(0, sum(int(np.count_nonzero(matrix)) for matrix, _ in layers))
    bits: Sequence[int] = nets.input("x", len(layers[0][0]))
    for index, (matrix, bias) in enumerate(layers):
        neurons = _neurons(matrix, bias, index)
        if signed:
            neurons = map(_for_signed_inputs, neurons)
        if index < len(layers) - 1:
            bits = add_layer(nets, neurons, bits)
            nets.name(f"layer{index + 1}", bits)
        else:
            nets.output("y", (add_argmax if argmax else add_layer)(nets, neurons, bits))
    return netlist.build()


def add_layer(nets: Nets, neurons: Iterable[Neuron], inputs: Sequence[int]) -> list[int]:
    """Add neurons that each have a weight for every input, leaving out the weights that are 0."""
    sources = np.array(inputs, np.int32)
    return [_add(nets, neuron, sources) for neuron in neurons]


def add_argmax(nets: Nets, neurons: Iterable[Neuron], inputs: Sequence[int]) -> list[int]:
    """Add the number, low bit first, of the first of these neurons that has the largest sum."""
    weights, biases = _comparable(list(neurons))
    classes = len(biases)
    if classes == 1:
        return [0]
    # The maximum is never below the greatest of the least sums, so the digits count from just
    # below that. A sum that is lower still reaches no digit, and loses.
    floor = max(int(w[w < 0].sum()) + b for w, b in zip(weights, biases, strict=True)) - 1
    ceiling = max(int(w[w > 0].sum()) + b for w, b in zip(weights, biases, strict=True))
    digits = (ceiling - floor).bit_length()
    sources = np.array(inputs, np.int32)
    if classes - 1 <= 2 * digits:
        wins = _winner_by_pairs(nets, weights, biases, sources)
    else:
        wins = _winner_by_digits(nets, weights, [b - floor for b in biases], sources, digits)[1:]
    return [
        _any(nets, [win for number, win in enumerate(wins, 1) if number >> place & 1])
        for place in range((classes - 1).bit_length())
    ]


def _winner_by_pairs(nets: Nets, weights: Array, biases: list[int], sources: Array) -> list[int]:
    """A bit for each class from 1 on, which is 1 only for the first with the largest sum."""
    classes = range(len(biases))
    later_is_larger = {
        (a, b): _add(
            nets, Neuron.from_integers(weights[b] - weights[a], biases[b] - biases[a]), sources
        )
        for a, b in combinations(classes, 2)
    }
    return add_winners(nets, later_is_larger, classes[1:])  # Class 0 sets no bit.


def add_winners(
    nets: Nets, later_is_larger: Mapping[tuple[int, int], int], wanted: range
) -> list[int]:
    """A bit for each `wanted` class that wins all its comparisons; they run to the last class."""
    if later_is_larger:
        nets.name("comparisons", list(later_is_larger.values()))
    winners = []
    for own in wanted:
        others = [other for other in range(wanted.stop) if other != own]
        pairs = [later_is_larger[min(own, other), max(own, other)] for other in others]
        winners.append(nets.neuron(and_gate(tuple(other > own for other in others)), pairs))
    return winners


def _winner_by_digits(
    nets: Nets, weights: Array, biases: list[int], sources: Array, digits: int
) -> list[int]:
    """A winner's bit for every class, if the largest sum lies between 1 and 2^digits - 1."""
    nets.check_room(digits * len(biases), digits * int(np.count_nonzero(weights)))
    running = [1] * len(biases)  # whether each sum has all of the maximum's digits so far
    taken = np.zeros(0, weights.dtype)  # minus what those digits are worth
    for place in reversed(range(digits)):
        reaches = [
            _add(nets, Neuron.from_integers(np.append(row, taken), bias - 2**place + 1), sources)
            for row, bias in zip(weights, biases, strict=True)
        ]
        digit = _any(nets, reaches)
        running = [nets.neuron(_STAYS, (*own, digit)) for own in zip(reaches, running, strict=True)]
        taken = np.append(taken, np.array(-(2**place), weights.dtype))
        sources = np.append(sources, np.int32(digit))
    return _first(nets, running)


# A class stays in the running if it reaches this digit, or if it was in and no class does.
_STAYS = Neuron([2, 1, -1], -0.5)


def _first(nets: Nets, bits: list[int]) -> list[int]:
    """The same bits with only the first 1 kept. Halving keeps the depth logarithmic."""
    if len(bits) == 1:
        return bits
    low, high = bits[: len(bits) // 2], bits[len(bits) // 2 :]
    taken = _any(nets, low)
    unless_taken = [
        nets.neuron(and_gate((False, True)), (bit, taken)) for bit in _first(nets, high)
    ]
    return _first(nets, low) + unless_taken


def _any(nets: Nets, bits: list[int]) -> int:
    return bits[0] if len(bits) == 1 else nets.neuron(gate("or", len(bits)), bits)


def _comparable(neurons: list[Neuron]) -> tuple[Array, list[int]]:
    """A row of whole weights and a whole bias for each neuron, with sums in the neurons' order."""
    scale = lcm(*(neuron.scale for neuron in neurons))
    # Sums, differences and digits all stay below four times the reach.
    is_small = all(4 * n.reach * (scale // n.scale) < 2**63 for n in neurons)
    rows = [times(n.integer_weights, scale // n.scale) for n in neurons]
    weights = np.array(rows, np.int64 if is_small else object)
    biases = [n.integer_bias * (scale // n.scale) for n in neurons]
    # Weighted sums are multiples of `step`, so what is left of a bias only settles ties between
    # them. Its rank does that as well, with fewer digits.
    step = gcd(*(int(np.gcd.reduce(row)) for row in weights)) or 1
    ranks = {left: rank for rank, left in enumerate(sorted({bias % step for bias in biases}))}
    return weights // step * len(ranks), [b // step * len(ranks) + ranks[b % step] for b in biases]


def _add(nets: Nets, neuron: Neuron, sources: Array) -> int:
    weights = neuron.integer_weights
    if not weights.all():
        used = np.flatnonzero(weights)
        neuron = Neuron.from_integers(weights[used], neuron.integer_bias, neuron.scale)
        sources = sources[used]
    return nets.many_neurons([neuron], np.zeros(1, int), sources)[0]


def _for_signed_inputs(neuron: Neuron) -> Neuron:
    """The neuron with the same sum on bits, since w·(2x - 1) + b = 2w·x + (b - Σw)."""
    weights = neuron.integer_weights
    total = int(weights.sum(dtype=np.int64 if neuron.reach < 2**63 else object))
    return Neuron.from_integers(times(weights, 2), neuron.integer_bias - total, neuron.scale)


def _neurons(matrix: Array, biases: Array, index: int) -> Iterable[Neuron]:
    for column, (weights, bias) in enumerate(zip(matrix.T, biases, strict=True)):
        try:
            yield Neuron(np.ascontiguousarray(weights), bias)
        except CircuitError as error:
            place = f"column {column} of weights[{index}], or its bias"
            raise CircuitError(f"in {place}: {error}") from None


def _checked_layers(weights: Iterable[Any], biases: Iterable[Any]) -> list[tuple[Array, Array]]:
    """Each layer's matrix and biases, as arrays whose shapes agree."""
    for name, given in (("weights", weights), ("biases", biases)):
        if isinstance(given, str | dict) or not np.iterable(given):
            raise CircuitError(f"{name} is a list with an item for each layer, not {given!r:.60}")
    matrices = [_numbers(given, f"weights[{index}]") for index, given in enumerate(weights)]
    vectors = [_numbers(given, f"biases[{index}]") for index, given in enumerate(biases)]
    if not matrices:
        raise CircuitError("a network needs at least one layer, but weights is empty")
    for index, matrix in enumerate(matrices):
        if matrix.ndim != 2 or not matrix.size:
            hint = "; for a single layer, write [weights] and [biases]" * (matrix.ndim == 1)
            raise CircuitError(
                f"weights[{index}] must be a matrix shaped [inputs, neurons],"
                f" but has shape {matrix.shape}{hint}"
            )
    if len(matrices) != len(vectors):
        raise CircuitError(
            f"there are weights for {plural(len(matrices), 'layer')}, but biases for {len(vectors)}"
        )
    for index, (matrix, bias) in enumerate(zip(matrices, vectors, strict=True)):
        inputs, neurons = matrix.shape
        hint = "; a matrix is shaped [inputs, neurons], so it may need transposing"
        if bias.shape not in ((), (neurons,)):
            raise CircuitError(
                f"weights[{index}] has shape {matrix.shape}, which is {plural(neurons, 'neuron')},"
                f" but biases[{index}] has shape {bias.shape}{hint * (bias.shape == (inputs,))}"
            )
        if index and inputs != (before := matrices[index - 1].shape[1]):
            raise CircuitError(
                f"weights[{index}] has {plural(inputs, 'row')}, but the layer before it has"
                f" {plural(before, 'neuron')}{hint}"
            )
    return [(m, np.broadcast_to(b, m.shape[1])) for m, b in zip(matrices, vectors, strict=True)]


def _numbers(given: Any, name: str) -> Array:
    """An array of exactly the numbers given. numpy would round a list's integers to floats."""
    if np.ma.is_masked(given):
        raise CircuitError(f"{name} has masked values; fill them first")
    if isinstance(given, list | tuple):
        rows = [list(row) if isinstance(row, np.ndarray) and row.ndim else row for row in given]
        if len({len(row) if isinstance(row, list | tuple) else -1 for row in rows}) > 1:
            raise CircuitError(f"{name} has rows of different lengths")
        return np.array(rows, object)
    array = np.asarray(given.toarray() if hasattr(given, "toarray") else given)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise CircuitError(f"{name}{place or ''} is {array[tuple(place)]}, not a finite number")
    return array
