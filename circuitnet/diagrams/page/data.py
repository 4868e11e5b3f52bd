"""What the page's script knows: the whole network, and what each shape in the picture stands for.

Node numbers are stored as differences, which repeat, and so compress well.
"""

from __future__ import annotations

from decimal import Decimal
from typing import Any

import numpy as np

from circuitnet.diagrams.scene import Item, Link, Scene
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.errors import printable
from circuitnet.model.gates import gate_name
from circuitnet.model.indexing import Indices
from circuitnet.model.names import node_names
from circuitnet.model.neuron import Neuron
from circuitnet.simulation.traces import Trace

Record = dict[str, Any]

_EXACT_IN_A_DOUBLE = 2**53


def page_data(circuit: Circuit, scene: Scene, trace: Trace | None) -> Record:
    """Plain data, ready for JSON. `trace` gives the inputs to start from."""
    return {
        "network": _network(circuit),
        "inputs": [_signal(*port) for port in circuit.input_nodes.items()],
        "outputs": [_signal(*port) for port in circuit.output_nodes.items()],
        "start": trace.values[FIRST_INPUT : circuit.first_neuron].tolist() if trace else [],
        "names": _names(circuit, scene),
        "items": [_item(item, scene) for item in scene.items],
        "links": [
            *(_link(link.id, [link]) for link in scene.links),
            *(_link(trunk, links) for trunk, links in scene.trunks.items()),
        ],
    }


def _network(circuit: Circuit) -> Record:
    neurons = np.arange(circuit.first_neuron, circuit.node_count)
    return {
        "first": circuit.first_neuron,
        "neurons": [_neuron(neuron) for neuron in circuit.neurons],
        "kinds": circuit.kinds.tolist(),
        "distances": (np.repeat(neurons, np.diff(circuit.starts)) - circuit.sources).tolist(),
        "layers": _gaps(circuit.layers),
    }


def _neuron(neuron: Neuron) -> Record:
    weights, bias = neuron.integers
    return {
        "weights": [_digits(weight) for weight in weights],
        "bias": _digits(bias),
        "scale": _digits(neuron.scale),
        "small": neuron.reach <= _EXACT_IN_A_DOUBLE,
        "gate": gate_name(neuron),
    }


def _names(circuit: Circuit, scene: Scene) -> dict[int, str]:
    """The names of the nodes that a drawn neuron reads, since its card lists them."""
    reads = [circuit.reads(int(item.nodes[0])) for item in scene.items if item.kind == "neuron"]
    if not reads:
        return {}
    names = node_names(circuit)
    return {node: printable(names[node]) for nodes in reads for node in nodes.tolist()}


def _item(item: Item, scene: Scene) -> Record:
    return _signal(item.name or scene.headings[item.column], item.nodes) | {
        "id": item.id,
        "kind": item.kind,
        "column": item.column,
        "inputs": [_signal(pin.name, pin.nodes) for pin in item.inputs],
        "outputs": [_signal(pin.name, pin.nodes) for pin in item.outputs],
    }


def _link(id: str, links: list[Link]) -> Record:
    """A line that `links` run along. A bundle of connections has no value of its own."""
    carried = dict.fromkeys(n for link in links if not link.count for n in link.nodes.tolist())
    return {"id": id, "source": links[0].source, "nodes": _gaps(np.array(list(carried), np.int32))}


def _signal(name: str, nodes: Indices) -> Record:
    return {"name": printable(name), "nodes": _gaps(nodes)}


def _gaps(numbers: Indices) -> Record:
    return {"gaps": np.diff(numbers, prepend=0).tolist()}


def _digits(number: int) -> str:
    """JSON would round a large integer, and `str` refuses a very large one."""
    return f"{Decimal(number):f}"
