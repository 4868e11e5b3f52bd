"""A shortcut for long loops that only look like feedback, such as a datapath that shares a shifter.

Stepping such a loop takes as many passes as it is deep, and each pass evaluates the whole circuit.
So a copy of the loops, and of the gates between them, runs beside them on two rails (rails.py). It
starts with every neuron unknown, and in each pass evaluates them all in order, each seeing the new
values of those before it. If every neuron becomes known, the loops must come to those values
whatever they held and however they step, and can take them at once. If one stays unknown, they go
on stepping as they would have. This is Malik's test of whether a cyclic circuit is combinational.
"""

from __future__ import annotations

import numpy as np

from circuitnet.model.circuit import Circuit
from circuitnet.model.controls import Element
from circuitnet.model.indexing import Indices, positions
from circuitnet.model.nets import Nets
from circuitnet.model.values import Array
from circuitnet.timing.dependence import reading
from circuitnet.timing.gate_arrays import GateArrays
from circuitnet.timing.rail_gates import has_negative_weight

# Shorter loops settle in so few steps that the copy would cost more than it saves.
_LEAST_NEURONS = 32


def with_shortcut(
    nets: Nets, circuit: Circuit, of: Indices, stepped: Indices, is_moving: Indices
) -> Indices:
    """The loops' next values: their final ones if those are known, and else `stepped`.

    `of` has each node's net. `is_moving` is 0 in a pass after which the loops' inputs may change.
    """
    looped = circuit.state_nodes(Element.LOOP)
    bits = looped - circuit.first_state_bit
    neurons = circuit.next_state[bits]
    if len(bits) < _LEAST_NEURONS or neurons.min() < circuit.first_neuron:
        return stepped
    read, reader = _connections(circuit, neurons - circuit.first_neuron)
    if _has_latch(looped[reader], read):
        return stepped
    if (between := _between_loops(circuit, neurons, read)) is None:
        return stepped
    rows = np.concatenate([neurons, between]) - circuit.first_neuron
    loop = np.concatenate([circuit.all_controls.loops[bits], -1 - np.arange(len(between))])
    number = np.full(circuit.node_count, -1)  # of each node that is copied, among `rows`
    number[np.concatenate([looped, between])] = np.arange(len(rows))
    read, reader = _connections(circuit, rows)
    is_inner = number[read] >= 0
    source, reader = number[read[is_inner]], reader[is_inner]

    gates, reserved = GateArrays(nets), nets.reserve(2 * len(rows))
    rails = np.arange(reserved.start, reserved.stop, dtype=np.int32).reshape(2, -1)
    low, high = rails
    # What is read before its turn comes from the last pass, and is unknown at first.
    is_early = (loop[source] == loop[reader]) & (source >= reader)
    kept, last = np.unique(source[is_early]), rails.copy()
    last[:, kept] = [gates.flip_flops(np.full(len(kept), rail, np.int8)) for rail in (0, 1)]
    gates.store(last[0, kept], gates.both(low[kept], is_moving))
    gates.store(last[1, kept], gates.either(high[kept], gates.invert(is_moving)))
    seen = np.stack([of[read]] * 2)
    seen[:, is_inner] = np.where(is_early, last[:, source], rails[:, source])
    sources = np.where(has_negative_weight(circuit, rows), seen[::-1], seen)
    nets.many_neurons(circuit.neurons, np.tile(circuit.kinds[rows], 2), sources, reserved=reserved)
    # Every loop passes through a kept neuron, so once those were known, all are.
    is_unsure = gates.any(gates.unless(last[1, kept], last[0, kept]))
    return gates.mux(is_unsure, low[: len(bits)], stepped)


def _connections(circuit: Circuit, rows: Array) -> tuple[Array, Array]:
    """For each input of these neurons, the node that it reads, and the neuron's place in `rows`."""
    readers = np.arange(len(rows)).repeat(np.diff(circuit.starts)[rows])
    return circuit.sources[positions(circuit.starts, rows)], readers


def _has_latch(readers: Array, sources: Array) -> bool:
    """Whether two neurons read each other, as in a latch, whose value its inputs seldom decide."""
    readers, sources = readers.astype(np.int64), sources.astype(np.int64)
    return bool(np.isin(readers << 32 | sources, sources << 32 | readers).any())


def _between_loops(circuit: Circuit, neurons: Indices, read: Array) -> Array | None:
    """The other neurons through which the loops' `neurons`, which read `read`, read a loop.

    It is None if a loop reads what the copy cannot follow: a memory, or a loop's value before it is
    stored.
    """
    looped = circuit.state_nodes(Element.LOOP)
    is_looped, is_memory = np.zeros((2, circuit.node_count), bool)
    is_looped[looped] = is_memory[circuit.first_memory_bit : circuit.first_neuron] = True
    moves = reading(circuit, is_looped, read)
    if moves[neurons].any() or (circuit.memories and reading(circuit, is_memory, read)[read].any()):
        return None
    return np.flatnonzero(moves & ~is_looped)
