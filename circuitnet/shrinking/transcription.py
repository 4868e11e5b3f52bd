"""The source's own neurons as a network: the first result, which the search then has to beat."""

from __future__ import annotations

from circuitnet.logic.aig import FALSE, TRUE
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.shrinking.counters import by_counters, can_count
from circuitnet.shrinking.gates import gate_of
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
        literals.append(by_counters(network, gate) if can_count(bounds) else network.add(gate))
    network.close(literals[node] for node in outputs.tolist())
    return network
