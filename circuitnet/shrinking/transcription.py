"""The source's own neurons as a network: the first result, which the search then has to beat."""

from __future__ import annotations

from circuitnet.logic.aig import FALSE, TRUE, translate
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.shrinking.counters import by_counters, can_count
from circuitnet.shrinking.gates import Gate, gate_of, graph_of_weights
from circuitnet.shrinking.network import Frame, Network
from circuitnet.shrinking.weights import SmallestWeights


def transcribed(
    circuit: Circuit, outputs: Indices, frame: Frame, smallest: SmallestWeights
) -> Network:
    """Inverters and buffers vanish, and a neuron that breaks a bound becomes several."""
    network, bounds = Network(frame), frame.bounds
    literals = [FALSE, TRUE, *network.inputs]
    sources, starts = circuit.sources.tolist(), circuit.starts.tolist()
    for kind, start, stop in zip(circuit.kinds.tolist(), starts, starts[1:], strict=False):
        weights, bias = circuit.neurons[kind].integers
        reads = map(literals.__getitem__, sources[start:stop])
        gate = gate_of(zip(weights, reads, strict=True), bias)
        gate = gate if bounds.allow(gate) else smallest(gate)
        if bounds.allow(gate) or bounds.allow(gate.inverted()):
            literals.append(network.add(gate))
        else:
            literals.append((by_counters if can_count(bounds) else _by_ands)(network, gate))
    network.close(literals[node] for node in outputs.tolist())
    return network


def _by_ands(network: Network, gate: Gate) -> int:
    """The literal of a gate, made of two-input ANDs, which any bounds allow."""
    aig, output = graph_of_weights(gate.weights, gate.bias)
    literals = [FALSE, *(2 * read for read in gate.reads)]
    for pair in list(zip(aig.left, aig.right, strict=True))[aig.first_gate :]:
        literals.append(network.add(gate_of([(1, translate(each, literals)) for each in pair], -1)))
    return translate(output, literals)
