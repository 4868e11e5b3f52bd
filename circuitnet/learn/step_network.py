"""The network of step neurons that learning builds and edits, and its conversion to a `Circuit`.

A `Circuit` cannot be changed, so learning works on a `StepNetwork`. It keeps each node's value on
every example, so that a neuron can be fitted to existing signals without simulating them again.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, repeat
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from circuitnet.learn.examples import Examples
from circuitnet.logic.hyperplanes import Hyperplane, holds_bits, sums
from circuitnet.model.circuit import FIRST_INPUT, Circuit, Expectation
from circuitnet.model.netlist import Netlist
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array


class Unit(NamedTuple):
    """A neuron in a network: the nodes that it reads, a weight for each, and its bias."""

    sources: tuple[int, ...]
    weights: tuple[int, ...]
    bias: int

    @classmethod
    def of(cls, sources: Iterable[int], hyperplane: Hyperplane) -> Unit:
        """A neuron that reads only those sources whose weight is not zero."""
        read = [
            source for source, weight in zip(sources, hyperplane.weights, strict=True) if weight
        ]
        return cls(tuple(read), tuple(filter(None, hyperplane.weights)), hyperplane.bias)


@dataclass
class StepNetwork:
    """Nodes are numbered as in a circuit: the two constants, the inputs, then the neurons.

    The inputs are either the examples' bits or their features, which may be any integers.
    """

    values: list[Array]  # of each node, on every row
    units: dict[int, Unit] = field(default_factory=dict)
    outputs: dict[int, int] = field(default_factory=dict)  # a node for each output bit

    @classmethod
    def over(cls, x: Array) -> StepNetwork:
        constants = [np.full(len(x), value, np.uint8) for value in range(FIRST_INPUT)]
        columns = [
            column.astype(np.uint8) if holds_bits(x) or np.isin(column, (0, 1)).all() else column
            for column in np.ascontiguousarray(x.T)
        ]
        return cls([*constants, *columns])

    @property
    def inputs(self) -> range:
        return range(FIRST_INPUT, len(self.values) - len(self.units))

    @property
    def signals(self) -> range:
        """The inputs and the neurons."""
        return range(FIRST_INPUT, len(self.values))

    def copy(self) -> StepNetwork:
        return StepNetwork(list(self.values), dict(self.units), dict(self.outputs))

    def table(self, nodes: Sequence[int]) -> Array:
        """A row for each example and a column for each node."""
        columns = np.array([self.values[node] for node in nodes], None if nodes else np.uint8)
        return columns.reshape(len(nodes), len(self.values[0])).T

    def add(self, sources: Sequence[int], hyperplane: Hyperplane) -> int:
        """Add a neuron, and return its node."""
        node = len(self.values)
        self.units[node] = unit = Unit.of(sources, hyperplane)
        fires = sums(self.table(unit.sources), unit.weights) > -unit.bias
        self.values.append(fires.astype(np.uint8))
        return node

    def replace(self, old: int, new: int, *, inverted: bool = False) -> None:
        """Make every neuron that reads `old` read `new`, which is the same or its inverse."""
        for node, (sources, weights, bias) in self.units.items():
            if old in sources:
                terms = dict(zip(sources, weights, strict=True))
                weight = terms.pop(old)
                terms[new] = terms.get(new, 0) + (-weight if inverted else weight)
                terms.pop(0, None)
                bias += weight * inverted + terms.pop(1, 0)
                self.units[node] = Unit.of(terms, Hyperplane(tuple(terms.values()), bias))

    def invert(self, node: int) -> None:
        """Make a hidden neuron fire where it did not, with no change to the others' values."""
        sources, weights, bias = self.units[node]
        self.units[node] = Unit(sources, tuple(-weight for weight in weights), 1 - bias)
        self.values[node] = self.values[node] ^ 1
        self.replace(node, node, inverted=True)

    def live(self) -> list[int]:
        """The neurons that an output depends on, in order."""
        needed = set(self.outputs.values())
        for node in reversed(self.units):
            if node in needed:
                needed.update(self.units[node].sources)
        return [node for node in self.units if node in needed]

    def over_bits(self, examples: Examples) -> StepNetwork:
        """This network over features as one over bits, where each bit has its share of a weight."""
        network = StepNetwork.over(examples.x)
        bits = iter(network.inputs)
        shares = {node: {node: 1} for node in range(FIRST_INPUT)}
        for node, places in zip(self.inputs, examples.place_values, strict=True):
            shares[node] = {next(bits): place for place in places}
        offsets = dict(zip(self.inputs, examples.offsets, strict=True))
        for node in self.live():
            sources, weights, bias = self.units[node]
            bias += sum(w * offsets.get(s, 0) for s, w in zip(sources, weights, strict=True))
            terms = {
                bit: weight * place
                for source, weight in zip(sources, weights, strict=True)
                for bit, place in shares[source].items()
            }
            shares[node] = {network.add(list(terms), Hyperplane(tuple(terms.values()), bias)): 1}
        network.outputs = {bit: next(iter(shares[node])) for bit, node in self.outputs.items()}
        return network

    def circuit(self, examples: Examples) -> Circuit:
        """The circuit of a network over the examples' bits."""
        neurons = {n: (with_margin(*self.units[n][1:]), self.units[n].sources) for n in self.live()}
        return circuit_of(examples, neurons, [node for _, node in sorted(self.outputs.items())])


def with_margin(weights: Sequence[int], bias: int) -> Neuron:
    """Return the same function of bits, with its boundary halfway between two integer sums."""
    return Neuron(weights, bias - Fraction(1, 2))


def circuit_of(
    examples: Examples, neurons: Mapping[int, tuple[Neuron, Sequence[int]]], outputs: Sequence[int]
) -> Circuit:
    """The neurons with the examples' ports, the names `h1, h2, ...`, and a test for each row."""
    net = Netlist(examples.name, source=examples.source)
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
    for port, column in examples.ports.items():
        if column.encoding:
            net.values(port, column.encoding)
    nets.tests += _tests(examples)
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
            weights[-1][rows, at], biases[-1][at] = _integers(circuit.neuron(node))
    return weights, biases


def _integers(neuron: Neuron) -> tuple[Sequence[int], int]:
    if all(weight.denominator == 1 for weight in neuron.weights):
        return list(map(int, neuron.weights)), ceil(neuron.bias)
    return neuron.integers


def _tests(examples: Examples) -> Iterable[Expectation]:
    columns: dict[str, list[Any]] = {port: each.codes for port, each in examples.ports.items()}
    for port, is_open in examples.open_rows().items():
        for row in np.flatnonzero(is_open).tolist():
            columns[port][row] = None
    given, wanted = (
        zip(*map(columns.__getitem__, ports), strict=True)
        for ports in (examples.inputs, examples.outputs)
    )
    return map(Expectation, given, wanted, repeat(0) if examples.lines is None else examples.lines)
