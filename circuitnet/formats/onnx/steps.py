"""A circuit as dense steps over a table of signals, whose rows are reused once they are spent."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from circuitnet.formats.matrices import connections
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import starts_of
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array
from circuitnet.transforms.nand import to_nand
from circuitnet.transforms.rebuilding import Rebuild
from circuitnet.transforms.without_memories import without_memories

# Some runtimes add integers as doubles, which are exact up to here.
_LARGEST_SUM = 2**53


@dataclass(frozen=True)
class Steps:
    """A step evaluates those neurons of a layer that have equally many inputs.

    The table starts with a row for each constant and input bit, and has `rows` in all.
    """

    neuron_bounds: Array  # where each step starts in `thresholds` and `targets`, and the last ends
    connection_bounds: Array  # the same for `sources` and `weights`
    sources: Array
    weights: Array
    thresholds: Array
    targets: Array
    outputs: dict[str, Array]  # each port's rows at the end
    rows: int

    def __len__(self) -> int:
        return len(self.neuron_bounds) - 1


def steps_of(circuit: Circuit) -> Steps:
    circuit = without_memories(circuit)
    if not all(map(_is_plain, circuit.neurons)):
        circuit = _Plain(circuit, flat=True).build()
    first, fan_ins = circuit.first_neuron, np.diff(circuit.starts)
    keys = circuit.layers[first:].astype(np.int64) << 32 | fan_ins
    order = np.argsort(keys, kind="stable")
    bounds = np.append(np.flatnonzero(np.diff(keys[order], prepend=-1)), len(order))
    connection_bounds = starts_of(fan_ins[order])[bounds]
    sources, weights, biases = connections(circuit, order)

    last_read = np.zeros(circuit.node_count, np.int64)
    last_read[first + order] = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds)) + 1
    readers = np.repeat(np.arange(len(bounds) - 1), np.diff(connection_bounds))
    np.maximum.at(last_read, sources, readers)
    last_read[circuit.output_nodes.nodes] = len(bounds)
    row_of = _rows(first + order, bounds, last_read)

    sums = np.int32 if all(neuron.reach < 2**31 for neuron in circuit.neurons) else np.int64
    return Steps(
        bounds,
        connection_bounds,
        row_of[sources].astype(np.int32),
        weights.astype(sums),
        (-biases).astype(sums),
        row_of[first + order],
        {port: row_of[nodes] for port, nodes in circuit.output_nodes.items()},
        int(row_of.max()) + 1,
    )


def _rows(nodes: Array, bounds: Array, last_read: Array) -> Array:
    """A row for each node. A step may write to rows that it is the last to read."""
    row_of = np.arange(len(last_read))
    spent = np.argsort(last_read, kind="stable")
    spent_bounds = last_read[spent].searchsorted(np.arange(len(bounds))).tolist()
    free: list[int] = []
    count = len(last_read) - len(nodes)
    for (a, b), (i, j) in zip(pairwise(bounds.tolist()), pairwise(spent_bounds), strict=True):
        free += row_of[spent[i:j]].tolist()
        fresh = max(0, b - a - len(free))
        free += range(count, count + fresh)
        count += fresh
        row_of[nodes[a:b]] = free[a - b :]
        del free[a - b :]
    return row_of


def _is_plain(neuron: Neuron) -> bool:
    return bool(neuron.weights) and neuron.reach <= _LARGEST_SUM


class _Plain(Rebuild):
    """A neuron whose sum is too large becomes gates, and one without inputs a constant."""

    def add_logic(self) -> None:
        circuit, neurons = self.circuit, self.neurons
        gates = [None if _is_plain(neuron) else to_nand(neuron) for neuron in circuit.neurons]
        plain = np.array([part is None for part in gates])[circuit.kinds]
        for node in neurons[~plain].tolist():
            part = gates[circuit.kinds[node - circuit.first_neuron]]
            assert part is not None
            self.net_of[node] = self.nets.part(part, self.wires(circuit.reads(node)))[0]
        self.copy_neurons(neurons[plain])
