"""A circuit as a networkx graph, and a graph as a circuit."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import count
from typing import Any

import networkx as nx
import numpy as np

from circuitnet.formats.graph_storage import Storage, describe_storage
from circuitnet.formats.ports import add_inputs, add_outputs, distinct
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.errors import CircuitError, Problems, suggest
from circuitnet.model.limits import limits
from circuitnet.model.names import node_names
from circuitnet.model.netlist import Netlist, as_circuit
from circuitnet.model.nets import Nets
from circuitnet.model.neuron import Neuron
from circuitnet.model.numbers import exact


def to_networkx(circuit: Circuit | Neuron) -> nx.DiGraph:
    """A node for each input bit and neuron, under its name, and an edge for each connection.

    Nodes have a `layer`, neurons a `bias`, and edges a `weight`. The graph's `inputs` and
    `outputs` map each port to its nodes, low bit first. A flip-flop names the node that it
    `stores`, and has no edge from it, so the graph has no cycle.
    """
    circuit = as_circuit(circuit)
    names = node_names(circuit)
    # The constants come last here, so that an input named `1` keeps its name.
    names = distinct(names[FIRST_INPUT:] + names[:FIRST_INPUT])
    names = names[-FIRST_INPUT:] + names[:-FIRST_INPUT]
    graph = nx.DiGraph(name=circuit.name)
    for side, ports in (("inputs", circuit.input_nodes), ("outputs", circuit.output_nodes)):
        graph.graph[side] = {port: [names[n] for n in bus.tolist()] for port, bus in ports.items()}
    for constant in range(FIRST_INPUT):
        if any(constant in nodes for nodes in _reads(circuit)):
            graph.add_node(names[constant], layer=0, constant=constant)
    graph.add_nodes_from(names[FIRST_INPUT : circuit.first_flip_flop], layer=0)
    describe_storage(circuit, graph, names)

    biases = [_plain(neuron.bias) for neuron in circuit.neurons]
    weights = [[{"weight": _plain(w)} for w in neuron.weights] for neuron in circuit.neurons]
    layers, starts = circuit.layers.tolist(), circuit.starts.tolist()
    sources, edges = [names[node] for node in circuit.sources.tolist()], []
    for node, kind, start in zip(count(circuit.first_neuron), circuit.kinds.tolist(), starts):
        graph.add_node(names[node], layer=layers[node], bias=biases[kind])
        reads = sources[start : start + len(weights[kind])]
        merged = dict(zip(reads, weights[kind], strict=True))
        if len(merged) < len(reads):
            merged = _merge(reads, circuit.neurons[kind])
        edges += [(source, names[node], data) for source, data in merged.items()]
    graph.add_edges_from(edges)
    return graph


def _reads(circuit: Circuit) -> Iterator[Container[int]]:
    yield from (circuit.sources, circuit.output_nodes.nodes, circuit.next_state)
    for memory in circuit.memories:
        yield from (memory.address, memory.data, [memory.write] * memory.is_ram)


def _merge(reads: list[str], neuron: Neuron) -> dict[str, dict[str, Any]]:
    """One edge from each source, though the neuron reads some of them several times."""
    weights: dict[str, list[Fraction]] = {source: [] for source in reads}
    for source, weight in zip(reads, neuron.weights, strict=True):
        weights[source].append(weight)
    return {source: _edge(*each) for source, each in weights.items()}


@lru_cache(maxsize=256)
def _edge(*weights: Fraction) -> dict[str, Any]:
    repeats = {"repeats": len(weights)} if len(set(weights)) == 1 < len(weights) else {}
    return {"weight": _plain(sum(weights, Fraction(0))), **repeats}


def _plain(number: Fraction) -> int | float | Fraction:
    """An int or a float, which other libraries expect, wherever one stands for `number` exactly."""
    if number.denominator == 1:
        return number.numerator
    return float(number) if abs(number) < 2**53 and exact(float(number)) == number else number


def from_networkx(graph: nx.DiGraph) -> Circuit:
    """The circuit of a graph whose edges have a `weight` and whose neurons have a `bias`.

    Unless the graph lists its `inputs` and `outputs`, they are its sources and its sinks.
    """
    if not isinstance(graph, nx.DiGraph):
        raise CircuitError(f"expected a networkx DiGraph, not a {type(graph).__name__}")
    netlist = Netlist(str(graph.name or "circuit"))
    nets = netlist.nets
    names = dict(zip(graph, distinct([str(node) for node in graph]), strict=True))
    net_of = _constants(graph)
    storage = Storage(graph, netlist)
    net_of |= storage.net_of
    inputs = _add_inputs(nets, graph, names, net_of)
    neurons = [node for node in graph if node not in net_of]
    net_of.update(zip(neurons, count(nets.count)))
    _add_neurons(nets, graph, neurons, net_of)
    storage.connect(net_of)
    inner = [*storage.net_of, *neurons]

    if "outputs" in graph.graph:
        for port, nodes in _listed(graph, "outputs").items():
            nets.output(port, [net_of[node] for node in nodes])
    else:
        unread = (node for node in inner if not graph.succ[node] and node not in storage.read)
        sinks = {names[node]: net_of[node] for node in unread}
        others = set(names.values()) - sinks.keys()
        add_outputs(nets, [(name, net, 0) for name, net in sinks.items()], inputs, others)
    port_bits = {net for bus in nets.outputs.values() for net in bus}
    for node in inner:
        taken = names[node] in nets.inputs or names[node] in nets.outputs
        if net_of[node] not in port_bits and not taken:
            nets.name(names[node], (net_of[node],))
    return netlist.build()


def _constants(graph: nx.DiGraph) -> dict[Hashable, int]:
    constants = {node: bit for node, bit in graph.nodes(data="constant") if bit is not None}
    for node, bit in constants.items():
        if not isinstance(bit, int | np.integer) or bit not in (0, 1) or graph.pred[node]:
            raise CircuitError(f"node {node!r} is a constant: it must be 0 or 1, with no edge in")
    return {node: int(bit) for node, bit in constants.items()}


def _add_inputs(
    nets: Nets, graph: nx.DiGraph, names: dict[Hashable, str], net_of: dict[Hashable, int]
) -> dict[str, int]:
    """Declare the inputs and enter them in `net_of`. Returns each bit's net by its name."""
    if "inputs" not in graph.graph:
        sources = [
            node
            for node, data in graph.nodes.items()
            if not graph.pred[node] and node not in net_of and not _is_neuron(data)
        ]
        bits = [names[node] for node in sources]
        inputs = add_inputs(nets, bits, set(names.values()))
        net_of.update(zip(sources, inputs.values(), strict=True))
        return inputs
    for port, nodes in _listed(graph, "inputs").items():
        for node, net in zip(nodes, nets.input(port, len(nodes)), strict=True):
            if node in net_of or graph.pred[node]:
                raise CircuitError(f"node {node!r} cannot be in input {port!r}: it has a driver")
            net_of[node] = net
    return {port: bus[0] if len(bus) == 1 else -1 for port, bus in nets.inputs.items()}


def _is_neuron(data: Mapping[str, Any]) -> bool:
    """Whether a node with no edge in is a neuron. People often give their inputs a bias of 0."""
    return "bias" in data and bool(np.any(data["bias"]) or np.any(data.get("layer")))


def _listed(graph: nx.DiGraph, side: str) -> dict[str, list[Hashable]]:
    """The ports that the graph lists: a name for each list of nodes, or just a list of nodes."""
    listed = graph.graph[side]
    if isinstance(listed, list | tuple):
        listed = {str(node): [node] for node in listed}
    if not isinstance(listed, Mapping):
        raise CircuitError(f"the graph's {side} must map each port's name to a list of nodes")
    ports = {port: nodes if isinstance(nodes, list) else [nodes] for port, nodes in listed.items()}
    for port, nodes in ports.items():
        for node in nodes:
            if node not in graph:
                hint = suggest(str(node), map(str, graph))
                raise CircuitError(f"{side[:-1]} {port!r} lists {node!r}, which is no node{hint}")
    return ports


def _add_neurons(
    nets: Nets, graph: nx.DiGraph, neurons: list[Hashable], net_of: dict[Hashable, int]
) -> None:
    problems, several = Problems(None), graph.is_multigraph()
    for node in neurons:
        try:
            edges = graph.pred[node].items()
            if several:
                edges = [(source, data) for source, each in edges for data in each.values()]
            numbers, sources = [_attribute(graph.nodes[node], "bias", "it")], []
            for source, data in edges:
                weight, repeats = _weight(data, source)
                numbers += [weight] * repeats
                sources += [net_of[source]] * repeats
            nets.neuron(_neuron(*numbers), sources)
        except CircuitError as error:
            problems.add(f"node {node!r}: {error}")
    problems.check()


def _weight(data: Mapping[str, Any], source: Hashable) -> tuple[Any, int]:
    """An edge as so many connections of one weight."""
    weight, repeats = _attribute(data, "weight", "its edge from", source), data.get("repeats", 1)
    if not isinstance(repeats, int) or repeats < 1:
        raise CircuitError(f"repeats is a count of at least 1, not {repeats!r:.60}")
    if repeats == 1:
        return weight, 1
    limits.check("bus_bits", repeats, "repeats of an edge")
    return exact(weight) / repeats, repeats


def _attribute(data: Mapping[str, Any], name: str, holder: str, *which: Hashable) -> Any:
    value = data.get(name)
    if value is None or not isinstance(value, Hashable):
        fault = f"has no {name}" if value is None else f"needs one number as its {name}"
        raise CircuitError(" ".join([holder, *map(repr, which), fault]))
    return value


@lru_cache(maxsize=1024, typed=True)
def _neuron(bias: Any, *weights: Any) -> Neuron:
    return Neuron(weights, bias)
