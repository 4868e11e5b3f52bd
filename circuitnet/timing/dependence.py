"""What each node depends on, in this row or an earlier one, and how far back that can reach."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from circuitnet.model.circuit import Circuit
from circuitnet.model.controls import Element
from circuitnet.model.indexing import Indices, Starts, starts_of
from circuitnet.model.layering import layers_of


def data_reads(circuit: Circuit) -> tuple[Starts, Indices]:
    """For every node, in CSR form: a state bit's data, a memory's address or a neuron's sources."""
    addresses = circuit.read_addresses
    fan_ins = np.zeros(circuit.node_count, np.int64)
    fan_ins[circuit.first_state_bit : circuit.first_memory_bit] = 1
    fan_ins[circuit.first_memory_bit : circuit.first_neuron] = list(map(len, addresses))
    fan_ins[circuit.first_neuron :] = np.diff(circuit.starts)
    return starts_of(fan_ins), np.concatenate([circuit.next_state, *addresses, circuit.sources])


def racing_bits(circuit: Circuit) -> Indices:
    """The numbers of the flip-flops for which it can matter that a late reset blocks an edge.

    Such a bit's clock comes from stored bits. Its reset or set reads a bit that can change after
    the first round, or else it would still be on when the edge comes. rows.py has the rule.
    """
    controls, first = circuit.all_controls, circuit.first_state_bit
    has_both = (controls.elements == Element.OWN_CLOCK) & ((controls.resets | controls.sets) != 0)
    if not has_both.any():
        return np.zeros(0, np.int32)
    is_stored = np.zeros(circuit.node_count, bool)
    is_stored[first : circuit.first_neuron] = True
    is_stored[circuit.state_nodes(Element.CLOCK)] = False
    is_late = reading(circuit, is_stored, controls.pins)[controls.pins].reshape(3, -1)
    changes_late = is_stored.copy()
    is_early = (controls.elements <= Element.OWN_CLOCK) & ~is_late.any(axis=0)
    changes_late[first + np.flatnonzero(is_early)] = False
    is_brief = reading(circuit, changes_late, controls.pins)
    races = has_both & is_late[0] & (is_brief[controls.resets] | is_brief[controls.sets])
    return np.flatnonzero(races).astype(np.int32)


def reading(circuit: Circuit, marked: NDArray[np.bool_], nodes: Indices) -> NDArray[np.bool_]:
    """`marked`, and also those of `nodes` that read a marked node through gates."""
    reads = marked.copy()
    cone, pending = set(), nodes.tolist()
    while pending:
        if (node := pending.pop()) >= circuit.first_neuron and node not in cone:
            cone.add(node)
            pending += circuit.reads(node).tolist()
    for node in sorted(cone):
        reads[node] = reads[circuit.reads(node)].any()
    return reads


def settling_time(circuit: Circuit) -> int | None:
    """The most flip-flops on any path, or None if the circuit may depend on all of its past."""
    if not circuit.is_clocked:
        return 0
    if not circuit.is_synchronous or any(memory.is_ram for memory in circuit.memories):
        return None
    if settling_time not in circuit.derived:
        circuit.derived[settling_time] = _most_flip_flops(circuit)
    cycles: int | None = circuit.derived[settling_time]
    return cycles


def _most_flip_flops(circuit: Circuit) -> int | None:
    starts, sources = data_reads(circuit)
    layers = layers_of(0, starts, sources)
    if layers.min() < 0:
        return None
    flip_flops = range(circuit.first_state_bit, circuit.first_memory_bit)
    most, ends, reads = [0] * circuit.node_count, starts.tolist(), sources.tolist()
    for node in np.argsort(layers).tolist():
        before = max(map(most.__getitem__, reads[ends[node] : ends[node + 1]]), default=0)
        most[node] = before + (node in flip_flops)
    return max(most)
