"""The layered view: a column for each layer, with every neuron, weight and bias."""

from __future__ import annotations

from fractions import Fraction
from itertools import pairwise

import graphviz
import numpy as np

from circuitnet.diagrams.rendering import label
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.gates import gate_name
from circuitnet.model.limits import limits
from circuitnet.model.names import node_names
from circuitnet.model.numbers import spell
from circuitnet.simulation.traces import Trace

# A weight's sign shows in both colour and line style, so that it survives printing in grey.
_POSITIVE = {"color": "#0072b2", "fontcolor": "#0072b2"}
_NEGATIVE = {"color": "#c05000", "fontcolor": "#c05000", "style": "dashed"}
_FIRES, _QUIET, _MUTED = "#ffe38a", "#f4f4f4", "#666666"

# Beyond this many edge segments, Graphviz trades a tidier layout for time.
_FINE_LAYOUT = 600
_ROUGH = {"nslimit": "2", "mclimit": "0.3", "splines": "polyline"}


def layered(circuit: Circuit, trace: Trace | None) -> graphviz.Digraph:
    """The graph of `circuit`. Node `i` has the id `n<i>`, and output bit `i` the id `o<i>`."""
    segments = _segments(circuit)
    limits.check("diagram_segments", segments, f"line segments to draw {circuit.title}")
    graph = _canvas(circuit.title, rough=segments > _FINE_LAYOUT)
    names = node_names(circuit)
    used = np.concatenate([circuit.sources, circuit.output_nodes.nodes])
    constants = [node for node in range(FIRST_INPUT) if node in used]

    inputs = [*range(FIRST_INPUT, circuit.first_neuron), *constants]
    columns = [("inputs", [_port(graph, f"n{n}", names[n], n, trace) for n in inputs])]
    for layer in range(1, circuit.depth + 1):
        nodes = np.flatnonzero(circuit.layers == layer).tolist()
        ids = [_neuron(graph, circuit, node, names[node], trace) for node in nodes]
        columns.append((f"layer {layer}", ids))
    columns.append(("outputs", _outputs(graph, circuit, trace)))
    _arrange(graph, columns)
    return graph


def _segments(circuit: Circuit) -> int:
    """What a layout's time depends on: a piece for each node, and each column an edge crosses."""
    layers = circuit.layers.astype(np.int64)
    readers = np.repeat(layers[circuit.first_neuron :], np.diff(circuit.starts))
    to_outputs = circuit.depth + 1 - layers[circuit.output_nodes.nodes]
    return int((readers - layers[circuit.sources]).sum() + to_outputs.sum()) + circuit.node_count


def _canvas(title: str, *, rough: bool) -> graphviz.Digraph:
    font = {"fontname": "Helvetica"}
    page = {"label": label(title), "labelloc": "t", "fontsize": "16", "pad": "0.2"}
    flow = {"rankdir": "LR", "ranksep": "0.3", "nodesep": "0.25"}
    return graphviz.Digraph(
        "circuit",
        graph_attr=font | page | flow | (_ROUGH if rough else {}),
        node_attr=font | {"fontsize": "11", "shape": "box", "style": "filled", "fillcolor": _QUIET},
        edge_attr=font | {"fontsize": "10", "arrowsize": "0.6"},
    )


def _port(graph: graphviz.Digraph, id: str, name: str, node: int, trace: Trace | None) -> str:
    is_constant = id in ("n0", "n1")  # whose name is its value
    text = name if is_constant else _valued(name, node, trace)
    graph.node(id, label(text), height="0.3", width="0.5", **_shade(node, trace))
    return id


def _neuron(
    graph: graphviz.Digraph, circuit: Circuit, node: int, name: str, trace: Trace | None
) -> str:
    neuron = circuit.neuron(node)
    gate = gate_name(neuron)
    lines = [_valued(name, node, trace), *([gate.upper()] if gate else [])]
    lines.append(f"bias {_number(neuron.bias)}")
    if trace:
        lines.append(f"w·x + b = {_number(trace.sum(node))}")
    graph.node(f"n{node}", label(*lines), style="filled,rounded", **_shade(node, trace))
    for weight, source in zip(neuron.weights, circuit.reads(node).tolist(), strict=True):
        look = _NEGATIVE if weight < 0 else _POSITIVE
        span = str(circuit.layers[node] - circuit.layers[source])
        graph.edge(f"n{source}", f"n{node}", label(_number(weight)), minlen=span, **look)
    return f"n{node}"


def _outputs(graph: graphviz.Digraph, circuit: Circuit, trace: Trace | None) -> list[str]:
    ids: list[str] = []
    for name, nodes in circuit.output_nodes.items():
        for bit, node in enumerate(nodes.tolist()):
            text = name if len(nodes) == 1 else f"{name}[{bit}]"
            ids.append(_port(graph, f"o{len(ids)}", text, node, trace))
            span = str(circuit.depth + 1 - circuit.layers[node])
            graph.edge(f"n{node}", ids[-1], minlen=span, color=_MUTED)
    return ids


def _arrange(graph: graphviz.Digraph, columns: list[tuple[str, list[str]]]) -> None:
    """Put each column's nodes under a heading, and the headings in a row."""
    for number, (heading, ids) in enumerate(columns):
        with graph.subgraph(graph_attr={"rank": "same"}) as column:
            plain = {"shape": "plaintext", "style": "", "fontcolor": _MUTED, "height": "0.2"}
            column.node(f"h{number}", heading, group="headings", **plain)
            for id in ids:
                column.node(id)
            # An edge within a column keeps its ends in order. Neurons go where they tangle least.
            ports = number in (0, len(columns) - 1)
            above = pairwise([f"h{number}", *ids]) if ports else ((f"h{number}", i) for i in ids)
            for upper, lower in above:
                column.edge(upper, lower, style="invis")
        if number:
            graph.edge(f"h{number - 1}", f"h{number}", style="invis", weight="100")


def _valued(name: str, node: int, trace: Trace | None) -> str:
    return f"{name} = {trace.values[node]}" if trace else name


def _shade(node: int, trace: Trace | None) -> dict[str, str]:
    return {"fillcolor": _FIRES, "penwidth": "2"} if trace and trace.values[node] else {}


def _number(number: Fraction) -> str:
    return spell(number).replace("-", "−")
