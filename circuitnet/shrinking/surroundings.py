"""Taking a circuit's combinational logic out of what surrounds it, and putting a network back.

Ports, flip-flops, latches, memories and the neurons on loops stay as they are. What they show are
the logic's inputs, and what they read are its outputs.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import inf

import numpy as np

from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.controls import Element
from circuitnet.model.feedback import strong_components
from circuitnet.model.gates import NAND
from circuitnet.model.indexing import Indices, starts_of
from circuitnet.model.layering import layers_of
from circuitnet.model.names import stored_signals
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array
from circuitnet.shrinking.gates import Bounds, Gate
from circuitnet.shrinking.network import Frame, Network, Schedule
from circuitnet.shrinking.weights import SmallestWeights
from circuitnet.transforms.rebuilding import GONE, Rebuild, refuse

_RANK = 1 << 32  # levels between one memory or loop and the next: more than any logic has

# Given the logic, the nodes that are its outputs, and its frame, this gives a network.
Shrinker = Callable[[Circuit, Indices, Frame], Network]


def tidied(neuron: Neuron, bounds: Bounds, smallest: SmallestWeights | None) -> Neuron | None:
    """The neuron, with all its inputs, in small integers within the bounds; or None."""
    if smallest is None:
        return neuron
    reads, (weights, bias) = tuple(range(1, neuron.fan_in + 1)), neuron.integers
    small = smallest(Gate(reads, weights, bias))
    by_input = dict(zip(small.reads, small.weights, strict=True))
    for gate in (
        Gate(reads, tuple(by_input.get(read, 0) for read in reads), small.bias),
        Gate(reads, weights, bias),
    ):
        if bounds.allow(gate):
            return Neuron.from_integers(gate.weights, gate.bias)
    return None


class Surroundings(Rebuild):
    """`build` gives the circuit with its parts dissolved, and its logic as `shrinker` leaves it.

    Without `smallest`, every gate is a NAND. Without `shrinker`, the neurons are only tidied.
    """

    def __init__(
        self,
        circuit: Circuit,
        bounds: Bounds,
        smallest: SmallestWeights | None,
        shrinker: Shrinker | None = None,
    ) -> None:
        super().__init__(circuit, flat=True)
        self._bounds, self._shrinker, self._smallest = bounds, shrinker, smallest

    def add_looped(self, node: int) -> int:
        neuron = tidied(self.circuit.neuron(node), self._bounds, self._smallest)
        if neuron is None:
            why = "it is on a loop, where it must stay one neuron; raise the bound"
            refuse(self.circuit, node, "breaks max_weight or max_inputs", why)
        return self.nets.neuron(neuron, self.wires(self.circuit.reads(node)))

    def add_logic(self) -> None:
        if self._shrinker:
            self._add_network(self._shrinker)
        else:
            table = [tidied(each, self._bounds, self._smallest) for each in self.circuit.neurons]
            self.circuit = replace(self.circuit, neurons=tuple(filter(None, table)))
            self.copy_neurons(self.neurons)
        for name, nodes in stored_signals(self.circuit):
            self.nets.names.setdefault(name, self.net_of[nodes].tolist())

    def _add_network(self, shrinker: Shrinker) -> None:
        logic, old = self.logic()
        inputs = old[FIRST_INPUT : logic.first_neuron]
        outputs = np.unique(self.needed[self.net_of[self.needed] == GONE])
        place = np.zeros(self.circuit.node_count, np.int32)
        place[old] = np.arange(len(old))
        network = shrinker(logic, place[outputs], self._frame(inputs, outputs))
        self.nets.line = 0
        net_of = dict(enumerate([0, *self.net_of[inputs].tolist()]))
        for node in network.in_order():
            net_of[node] = self._add_gate(network.gates[node], net_of)
        self.net_of[outputs] = [net_of[each >> 1] + (each == 1) for each in network.outputs]

    def _add_gate(self, gate: Gate, net_of: dict[int, int]) -> int:
        if not self._smallest:
            return self.nets.neuron(NAND, [net_of[gate.reads[0]], net_of[gate.reads[-1]]])
        neuron = Neuron.from_integers(gate.weights, gate.bias)
        return self.nets.neuron(neuron, [net_of[read] for read in gate.reads])

    def _delays(self) -> dict[int, int]:
        return {}  # the gates that had them are gone

    def _frame(self, inputs: Indices, outputs: Indices) -> Frame:
        circuit, depth = self.circuit, self._bounds.depth
        # Each memory bit and each neuron on a loop, and the nodes that it reads.
        looped = circuit.uncut()[circuit.state_nodes(Element.LOOP)].tolist()
        memories = list(enumerate(circuit.read_addresses, circuit.first_memory_bit))
        loops = [(node, circuit.reads(node)) for node in looped]

        def schedule(arrives: Array, ends: Array, last: float) -> Schedule:
            due = np.full(circuit.node_count, float(last))
            for node, reads in (*memories, *loops):
                due[reads] = np.minimum(due[reads], ends[node] - 1)
            return Schedule(arrives[inputs].tolist(), due[outputs].tolist())

        ranks = np.zeros(circuit.node_count, np.int64)
        if late := [node for node, _ in (*memories, *loops)]:
            ranks[late] = _RANK * _ranks(circuit)[late].astype(np.int64)
        order = schedule(ranks[circuit.uncut()], ranks, inf)
        if depth == inf:
            return Frame(self._bounds, order, order)
        depth = min(depth, 2**31)  # None is deeper, and the product below must fit in 64 bits.
        # A memory keeps its share of the depth.
        layers, late = np.zeros_like(ranks), [node for node, _ in memories]
        layers[late] = np.maximum(
            circuit.layers[late] * np.int64(depth) // max(circuit.depth, 1), 1
        )
        ends = layers.copy()
        ends[looped] = depth
        return Frame(self._bounds, schedule(layers, ends, depth), order)


def _ranks(circuit: Circuit) -> Indices:
    """For each node, a number above those of the nodes that it reads. A loop's nodes share one."""
    if not circuit.has_loops:
        return circuit.layers
    addresses, count = circuit.read_addresses, circuit.node_count
    sizes = [*[0] * circuit.first_memory_bit, *map(len, addresses), *np.diff(circuit.starts)]
    sources = circuit.uncut()[np.concatenate([*addresses, circuit.sources])]
    loop_of = strong_components(starts_of(sizes), sources)
    joined = np.where(loop_of > 0, count + loop_of, np.arange(count))
    readers, sources = np.repeat(joined, sizes), joined[sources]
    kept = np.flatnonzero(readers != sources)
    kept = kept[np.argsort(readers[kept], kind="stable")]
    starts = starts_of(np.bincount(readers[kept], minlength=joined.max() + 1))
    ranks: Indices = layers_of(0, starts, sources[kept].astype(np.int32))[joined]
    return ranks
