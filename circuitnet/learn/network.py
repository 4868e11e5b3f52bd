"""Step neurons with integer weights, as learning builds them, and the circuit that they become."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from circuitnet.learn.examples import Examples
from circuitnet.learn.weights import Line, sums
from circuitnet.model.circuit import FIRST_INPUT, Circuit, Expectation
from circuitnet.model.netlist import Netlist
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array


class Unit(NamedTuple):
    sources: tuple[int, ...]
    weights: tuple[int, ...]
    bias: int

    @classmethod
    def of(cls, sources: Iterable[int], line: Line) -> Unit:
        """A neuron that reads only those sources whose weight is not zero."""
        read = [source for source, weight in zip(sources, line.weights, strict=True) if weight]
        return cls(tuple(read), tuple(filter(None, line.weights)), line.bias)


@dataclass
class Network:
    """Nodes are numbered as in a circuit: the two constants, the input bits, then the neurons."""

    values: list[Array]  # of each node, on every row
    units: dict[int, Unit] = field(default_factory=dict)
    outputs: dict[int, int] = field(default_factory=dict)  # a node for each output bit

    @classmethod
    def over(cls, x: Array) -> Network:
        constants = [np.full(len(x), value, np.uint8) for value in range(FIRST_INPUT)]
        return cls([*constants, *np.ascontiguousarray(x.T)])

    @property
    def inputs(self) -> range:
        return range(FIRST_INPUT, len(self.values) - len(self.units))

    @property
    def signals(self) -> range:
        """The input bits and the neurons."""
        return range(FIRST_INPUT, len(self.values))

    def copy(self) -> Network:
        return Network(list(self.values), dict(self.units), dict(self.outputs))

    def table(self, nodes: Sequence[int]) -> Array:
        """A row for each example and a column for each node."""
        columns = np.array([self.values[node] for node in nodes], np.uint8)
        return columns.reshape(len(nodes), len(self.values[0])).T

    def add(self, sources: Sequence[int], line: Line) -> int:
        """Add a neuron, and return its node."""
        node = len(self.values)
        self.units[node] = unit = Unit.of(sources, line)
        fires = sums(self.table(unit.sources), unit.weights) > -unit.bias
        self.values.append(fires.astype(np.uint8))
        return node

    def live(self) -> list[int]:
        """The neurons that an output depends on, in order."""
        needed = set(self.outputs.values())
        for node in reversed(self.units):
            if node in needed:
                needed.update(self.units[node].sources)
        return [node for node in self.units if node in needed]

    def circuit(self, examples: Examples) -> Circuit:
        neurons = {n: (Neuron(*self.units[n][1:]), self.units[n].sources) for n in self.live()}
        return circuit_of(examples, neurons, [node for _, node in sorted(self.outputs.items())])


def circuit_of(
    examples: Examples, neurons: Mapping[int, tuple[Neuron, Sequence[int]]], outputs: Sequence[int]
) -> Circuit:
    """The neurons with the examples' ports, the names `h1, h2, ...`, and a test for each row."""
    net = Netlist(examples.name)
    nets = net.nets
    inputs = [bit for port, width in examples.inputs.items() for bit in nets.input(port, width)]
    made = dict(enumerate([*range(FIRST_INPUT), *inputs]))
    names = (name for number in count(1) if (name := f"h{number}") not in examples.columns)
    for node, (neuron, sources) in neurons.items():
        made[node] = nets.neuron(neuron, [made[source] for source in sources])
        if node not in outputs:
            nets.name(next(names), [made[node]])
    bits = iter(outputs)
    for port, width in examples.outputs.items():
        nets.output(port, [made[next(bits)] for _ in range(width)])
    given, wanted = (
        zip(*(_unsigned(examples.columns[p], n) for p, n in ports.items()), strict=True)
        for ports in (examples.inputs, examples.outputs)
    )
    nets.tests += map(Expectation, given, wanted)
    return net.build()


def layer_arrays(circuit: Circuit) -> tuple[list[Array], list[Array]]:
    """Each layer's integer weights, with a row for every node of earlier layers, and its biases."""
    order = FIRST_INPUT + np.argsort(circuit.layers[FIRST_INPUT:], kind="stable")
    row_of = np.zeros(circuit.node_count, int)
    row_of[order] = np.arange(len(order))
    kind = np.int64 if all(neuron.reach < 2**63 for neuron in circuit.neurons) else object
    weights, biases = [], []
    for layer in range(1, circuit.depth + 1):
        nodes = np.flatnonzero(circuit.layers == layer).tolist()
        weights.append(np.zeros((row_of[nodes[0]], len(nodes)), kind))
        biases.append(np.zeros(len(nodes), kind))
        for at, node in enumerate(nodes):
            rows = row_of[circuit.reads(node)]
            weights[-1][rows, at], biases[-1][at] = circuit.neuron(node).integers
    return weights, biases


def _unsigned(column: Array, width: int) -> list[int]:
    mask = (1 << width) - 1
    return [value & mask for value in column.tolist()]
