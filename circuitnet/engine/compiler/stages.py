"""Cutting a program into *stages*, around the parts of a circuit that do not become gates.

Those parts are wide neurons and, in a clock cycle, the memories' read ports. What each gives is an
input of the and-inverter graph, which arrives late: once the part has run, between two stages.
Every part runs as soon as all that it reads can be known, so there are as few stages as can be.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from circuitnet.engine.compiler.program import Mapper, Pause, Program, make_program
from circuitnet.engine.compiler.sums import SumPlan, WeightedSum, plan_sums
from circuitnet.engine.wide import common_factor, summable_weights, wide_neurons
from circuitnet.logic.aig import Aig
from circuitnet.logic.lowering import lower, lower_open
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.indexing import Indices
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array


class WideNeuron(NamedTuple):
    """A neuron that reads the literals `reads`, and gives the graph's input number `out`."""

    neuron: Neuron
    reads: Array
    out: int


class Read(NamedTuple):
    """Item `port` of `Circuit.read_ports`, which gives the graph's inputs `out`."""

    port: int
    reads: Array  # the literals of its address
    out: range


Part = WideNeuron | Read


@dataclass(frozen=True)
class Graph:
    """Gates, and beside them the other parts, each after those that it depends on.

    The graph's first `given` inputs come from outside, or from a memory.
    """

    aig: Aig
    given: int
    parts: Sequence[Part] = ()


def combinational_graph(circuit: Circuit, nodes: Indices) -> tuple[Graph, list[int]]:
    """A combinational circuit, whose ROMs become gates, and the literals of `nodes`."""
    wide, given = wide_neurons(circuit), len(circuit.input_nodes.nodes)
    aig = Aig(given + len(wide.nodes))
    literals = lower(circuit, aig, aig.inputs[:given], kept=(wide.kinds, aig.inputs[given:]))
    graph = Graph(aig, given, list(_parts(circuit, literals, with_reads=False)))
    return graph, [literals[node] for node in nodes.tolist()]


def open_graph(
    circuit: Circuit, spare: int = 0, with_reads: bool = True
) -> tuple[Graph, list[int]]:
    """One cycle of a circuit, and each node's literal.

    The graph has an input for each node before the neurons, then `spare` more, and last the wide
    neurons'. Unless `with_reads`, what the memories show is known from the start.
    """
    wide, given = wide_neurons(circuit), circuit.first_neuron - FIRST_INPUT + spare
    aig = Aig(given + len(wide.nodes))
    literals = lower_open(circuit, aig, (wide.kinds, aig.inputs[given:]))
    return Graph(aig, given, list(_parts(circuit, literals, with_reads))), literals


def _parts(circuit: Circuit, literals: list[int], with_reads: bool) -> Iterator[Part]:
    """The parts in the order in which they were lowered."""
    wide = wide_neurons(circuit).nodes.tolist()
    if not wide and not (with_reads and circuit.memories):
        return
    table, done = np.array(literals, np.int32), 0
    for number, (neurons, reading) in enumerate(circuit.stages()):
        stop = bisect_left(wide, circuit.first_neuron + neurons.stop)
        reads = table[:0]
        for node in wide[done:stop]:
            # The neurons of a dense layer share one array, by which later steps know them.
            own = table.take(circuit.reads(node))
            reads = reads if np.array_equal(own, reads) else own
            yield WideNeuron(circuit.neuron(node), reads, literals[node] // 2 - 1)
        done = stop
        if reading and with_reads:
            port = reading[1]
            first = int(port.out[0]) - FIRST_INPUT
            yield Read(number, table[port.address], range(first, first + len(port.out)))


def in_stages(graph: Graph, outputs: Iterable[int]) -> list[list[Part]]:
    """The parts that the literals `outputs` depend on, by how many others must run first."""
    if not graph.parts:
        return []
    aig, left, right = graph.aig, graph.aig.left, graph.aig.right
    waits, gate = [0] * len(aig), aig.first_gate
    ranks, reads = [], None
    for part in graph.parts:
        if part.reads is not reads:
            reads, nodes = part.reads, (part.reads >> 1).tolist()
            # These gates were made before this part was lowered, so they read only earlier parts.
            for node in range(gate, gate := max(gate, 1 + max(nodes, default=0))):
                waits[node] = max(waits[left[node] >> 1], waits[right[node] >> 1])
            rank = max(map(waits.__getitem__, nodes), default=0)
        ranks.append(rank)
        for given in _gives(part):
            waits[1 + given] = rank + 1

    needed: set[int] = set()

    def need(literals: Iterable[int]) -> None:
        pending = [literal >> 1 for literal in literals]
        for node in pending:
            if node not in needed:
                needed.add(node)
                pending += left[node] >> 1, right[node] >> 1

    need(outputs)
    stages: dict[int, list[Part]] = {}
    reads = None
    for part, rank in zip(reversed(graph.parts), reversed(ranks), strict=True):
        if any(1 + given in needed for given in _gives(part)):
            stages.setdefault(rank, []).append(part)
            if part.reads is not reads:
                need((reads := part.reads).tolist())
    return [stages[rank][::-1] for rank in sorted(stages)]


def _gives(part: Part) -> Sequence[int]:
    return part.out if isinstance(part, Read) else [part.out]


@dataclass(frozen=True)
class StagedProgram:
    """A program, and the wide neurons to evaluate after each of its stages but the last."""

    program: Program
    sums: list[SumPlan | None]
    output_slots: list[int]

    @property
    def slot_count(self) -> int:
        return max([self.program.slot_count, *(plan.scratch.stop for plan in self.sums if plan)])


def staged_program(
    aig: Aig,
    outputs: Sequence[int],
    cover: Mapper,
    stages: list[list[Part]],
    addresses: Sequence[Sequence[int]] | None = None,
    state: range | None = None,
    registers: int = 0,
) -> StagedProgram:
    """Compile the gates around these stages' parts.

    `addresses` has, for each stage, the outputs by position that its memories need. `state` and
    `registers` are as for `make_program`.
    """
    neurons = [[part for part in stage if isinstance(part, WideNeuron)] for stage in stages]
    operands = list(map(_operands, neurons))
    roots = [2 * node for nodes in operands for node in nodes.tolist()]
    pauses, start = [], 0
    for number, (stage, nodes) in enumerate(zip(stages, operands, strict=True)):
        wanted = [len(roots) + index for index in addresses[number]] if addresses else []
        late = [given for part in stage for given in _gives(part)]
        pauses.append(Pause([*range(start, start := start + len(nodes)), *wanted], late))
    program = make_program(aig, [*roots, *outputs], cover, pauses, state, registers)
    slots = [program.slots[value] for value in program.outputs]
    slot_of, free = np.zeros(len(aig), np.int32), program.slot_count
    plans = []
    for own, nodes, pause in zip(neurons, operands, pauses, strict=True):
        # A flip-flop is read through a copy, of which each stage has its own.
        slot_of[nodes] = [slots[index] for index in pause.needs[: len(nodes)]]
        plans.append(plan_sums(list(_sums(own, slot_of)), free) if own else None)
    return StagedProgram(program, plans, slots[len(roots) :])


def _operands(neurons: list[WideNeuron]) -> Array:
    """The nodes that these neurons read, other than the constant."""
    if not neurons:
        return np.zeros(0, int)
    distinct = {id(neuron.reads): neuron.reads for neuron in neurons}
    nodes: Array = np.flatnonzero(np.bincount(np.concatenate([[0], *distinct.values()]) >> 1))
    return nodes[1:]


def _sums(neurons: list[WideNeuron], slot_of: Array) -> Iterator[WeightedSum]:
    """The same neurons with no constant, inverted or repeated input, and no common factor."""
    known = None
    for neuron, reads, out in neurons:
        if reads is not known:
            known, inverted = reads, np.flatnonzero(reads & 1)
            is_plain = not len(inverted) and (np.diff(reads, prepend=0) > 0).all()
            nodes, where = (reads >> 1, None) if is_plain else _distinct(reads >> 1)
            slots = slot_of[nodes]
        weights, bias = summable_weights(neuron), neuron.integer_bias
        if where is not None:
            bias += int(weights[inverted].sum())  # w·(1 - x) = w - w·x
            weights[inverted] *= -1
            merged = np.zeros(1 + len(nodes), weights.dtype)
            np.add.at(merged, where, weights)
            weights = merged[1:]
        if (unit := common_factor(weights)) > 1:
            weights, bias = weights // unit, -(-bias // unit)
        yield WeightedSum(slots, weights, bias, out)


def _distinct(nodes: Array) -> tuple[Array, Array]:
    """The distinct nodes but the constant, and each node's place among them, counted from 1."""
    distinct, where = np.unique(np.pad(nodes, (0, 1)), return_inverse=True)
    return distinct[1:], where[:-1]
