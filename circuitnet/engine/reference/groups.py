"""Sorting a circuit's neurons into groups that numpy can evaluate in one call each.

The neurons of a group lie in the same layer, have equally many inputs, and need the same integer
type for their sums. Nodes are renumbered as *rows*, so that a group's results are one slice.

The wide neurons of a layer form a matrix instead, with a column for each row that they read.
numpy multiplies only floats quickly, so the matrix has a float type that holds every partial sum
exactly. The order of the additions then makes no difference. If no float can hold the sums, as with
weights that were floats themselves, each weight is cut into *limbs*, with a matrix for each.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from circuitnet.engine.wide import EXACT_IN_FLOAT32, EXACT_IN_FLOAT64, wide_neurons
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import starts_of
from circuitnet.model.memory import ReadPort
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array

_SUM_TYPES = (np.int8, np.int16, np.int32, np.int64, object)
_ANY_FAN_IN = -1
# Multiplying by a zero in a matrix costs about this many times less than fetching a row.
_ENTRIES_A_WEIGHT = 32


class NeuronGroup(NamedTuple):
    """Neurons of one layer that numpy can evaluate together.

    If they share one list of sources, `sources` is `[inputs]` and `weights` is `[neurons, inputs]`.
    If they are in limbs too, `weights` and `thresholds` have a first axis for those, lowest first.
    """

    rows: slice
    sources: Array  # [fan-in, neurons]
    weights: Array  # [fan-in, neurons, 1], in the narrowest type that holds every sum
    thresholds: Array  # [neurons, 1]: minus the bias


def stages_of(
    circuit: Circuit, groups: list[NeuronGroup]
) -> Iterator[tuple[list[NeuronGroup], tuple[int, ReadPort] | None]]:
    """The groups to evaluate before each port is read, and last those after them all."""
    first = 0
    for neurons, reading in circuit.stages():
        stop = bisect_left(groups, circuit.first_neuron + neurons.stop, key=lambda g: g.rows.start)
        yield groups[first:stop], reading
        first = stop


def arrange(circuit: Circuit) -> tuple[Array, list[NeuronGroup]]:
    """A row for each node, such that every group's rows lie together; and the groups, in order."""
    first = circuit.first_neuron
    shapes = list(map(_shape, circuit.neurons, wide_neurons(circuit).kinds.tolist()))
    distinct = {shape: index for index, shape in enumerate(dict.fromkeys(shapes))}
    shape_of = np.array([distinct[shape] for shape in shapes], np.int64)[circuit.kinds]
    order = np.argsort(circuit.layers[first:] * np.int64(len(distinct)) + shape_of, kind="stable")
    row_of = np.arange(circuit.node_count)
    row_of[first + order] = np.arange(first, circuit.node_count)

    by_shape = order[np.argsort(shape_of[order], kind="stable")]
    alike = np.split(by_shape, starts_of(np.bincount(shape_of))[1:-1])
    groups = chain.from_iterable(
        _matrices(circuit, neurons, row_of, sum_type)
        if fan_in == _ANY_FAN_IN
        else _groups(circuit, neurons, row_of, fan_in, sum_type)
        for (fan_in, sum_type), neurons in zip(distinct, alike, strict=False)
    )
    return row_of, sorted(groups, key=lambda group: group.rows.start)


def _groups(
    circuit: Circuit, neurons: Array, row_of: Array, fan_in: int, sum_type: type
) -> Iterator[NeuronGroup]:
    """Split `neurons`, which are alike in shape and sorted by layer, into one group a layer."""
    kinds = np.flatnonzero(np.bincount(circuit.kinds[neurons]))
    integers = [circuit.neurons[kind].integers for kind in kinds]
    table: Array = np.array([(*weights, -bias) for weights, bias in integers], sum_type).T
    numbers = table.take(np.searchsorted(kinds, circuit.kinds[neurons]), axis=1)[:, :, None]
    sources = row_of[circuit.sources[np.add.outer(np.arange(fan_in), circuit.starts[neurons])]]
    nodes = circuit.first_neuron + neurons
    starts = np.flatnonzero(np.diff(circuit.layers[nodes], prepend=0))
    ends = [*starts[1:].tolist(), len(nodes)]
    for a, b, row in zip(starts.tolist(), ends, row_of[nodes[starts]].tolist(), strict=True):
        yield NeuronGroup(
            slice(row, row + b - a), sources[:, a:b], numbers[:-1, a:b], numbers[-1, a:b]
        )


def _matrices(
    circuit: Circuit, neurons: Array, row_of: Array, sum_type: type
) -> Iterator[NeuronGroup]:
    """A matrix for each layer of these wide neurons, or several if one would be nearly empty."""
    nodes = circuit.first_neuron + neurons
    pending = np.split(nodes, np.flatnonzero(np.diff(circuit.layers[nodes])) + 1)
    column_of = np.empty(circuit.node_count, np.intp)
    while pending:
        own = pending.pop()
        reads = np.concatenate(list(map(circuit.reads, own.tolist())))
        least = reads.min()
        sources = least + np.flatnonzero(np.bincount(reads - least))
        if len(own) * len(sources) > _ENTRIES_A_WEIGHT * len(reads):
            pending += np.array_split(own, 2)
            continue
        column_of[sources] = np.arange(len(sources))
        members = list(map(circuit.neuron, own.tolist()))
        first = int(row_of[own[0]])
        rows = slice(first, first + len(own))
        if sum_type is object:
            columns = [column_of[circuit.reads(node)] for node in own.tolist()]
            yield NeuronGroup(rows, row_of[sources], *_in_limbs(members, columns, len(sources)))
            continue
        weights: Array = np.empty((len(own), len(sources)), sum_type)
        for row, node, neuron in zip(weights, own.tolist(), members, strict=True):
            # This adds up the weights of an input that is read twice.
            row[:] = np.bincount(column_of[circuit.reads(node)], neuron.integer_weights, len(row))
        thresholds: Array = np.array([[-neuron.integer_bias] for neuron in members], sum_type)
        yield NeuronGroup(rows, row_of[sources], weights, thresholds)


def _in_limbs(neurons: list[Neuron], columns: list[Array], inputs: int) -> tuple[Array, Array]:
    """The weights and thresholds of neurons whose sums no float holds. The top limb is signed."""
    table = np.zeros((len(neurons), inputs + 1), object)
    for row, neuron, own in zip(table, neurons, columns, strict=True):
        np.add.at(row, own, neuron.integer_weights.astype(object))
        row[-1] = -neuron.integer_bias
    bits, limbs = limb_bits(inputs), []
    for _ in range(max(neuron.reach for neuron in neurons).bit_length() // bits):
        limbs.append((table & (1 << bits) - 1).astype(np.float64))
        table >>= bits
    stacked = np.array([*limbs, table.astype(np.float64)])
    return np.ascontiguousarray(stacked[..., :-1]), stacked[..., -1:]


def limb_bits(inputs: int) -> int:
    """The widest limbs for which a float holds any sum of so many weights, a bias and a carry."""
    return (EXACT_IN_FLOAT64 // (inputs + 2)).bit_length() - 1


def _shape(neuron: Neuron, is_wide: bool) -> tuple[int, type]:
    """The fan-in and the type of sum that a neuron's group has."""
    if is_wide and neuron.reach < EXACT_IN_FLOAT64:
        return _ANY_FAN_IN, np.float32 if neuron.reach < EXACT_IN_FLOAT32 else np.float64
    if is_wide:
        return _ANY_FAN_IN, object
    return neuron.fan_in, _SUM_TYPES[sum(neuron.reach >= 2**bits for bits in (7, 15, 31, 63))]
