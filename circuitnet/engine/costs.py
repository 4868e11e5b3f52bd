"""Estimates of each engine's time on a circuit.

`runner.py` uses them to choose an engine for `auto`, and to cut a job into pieces of a suitable
length. They are linear in the circuit's size, with rates in seconds that are fitted to
`benchmarks/`. A wrong estimate costs time, but never changes a result.
"""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

import numpy as np

from circuitnet.engine.reference.uncompiled import vectors_a_call
from circuitnet.engine.wide import WideNeurons, wide_neurons
from circuitnet.model.circuit import Circuit
from circuitnet.model.neuron import Neuron
from circuitnet.system.forks import no_fork


class Cost(NamedTuple):
    """Seconds to build an engine, and then for each call, traversal of the circuit, and vector."""

    build: float
    call: float
    traversal: float  # the fixed part of a pass, paid once a call, or once a cycle
    vector: float
    of_sums: float = 0  # the part of `vector` that goes to the loop for wide neurons

    def running(self, calls: int, traversals: int, vectors: int) -> float:
        return calls * self.call + traversals * self.traversal + vectors * self.vector


# Paid once in a process: importing LLVM, and compiling the steps that all circuits share.
STARTING_LLVM = 0.03


def estimate(circuit: Circuit, output_bits: int, *, cycles: bool = False) -> dict[str, Cost]:
    """Each engine's cost, from the soonest ready to the fastest. `cycles` is for clocked
    engines.
    """
    wide = wide_neurons(circuit)
    counts = np.bincount(circuit.kinds, minlength=len(circuit.neurons)) * ~wide.kinds
    uses = [(n, neuron) for n, neuron in zip(counts.tolist(), circuit.neurons, strict=True) if n]
    gates = sum(n * _gates(neuron) for n, neuron in uses)
    sums = sum(n * _sum_cost(neuron) for n, neuron in uses)
    if not cycles:  # then a ROM is compiled into gates
        gates += sum(len(m.contents) * m.width * len(m.reads) for m in circuit.memories)
    bits = len(circuit.input_nodes.nodes) + output_bits
    neurons = circuit.neuron_count
    fan_ins = np.diff(circuit.starts)
    fan_ins[wide.nodes - circuit.first_neuron] = 0  # A layer's wide neurons go together.
    shapes = np.sort(circuit.layers[circuit.first_neuron :] + (fan_ins << 32))
    groups = int(np.count_nonzero(np.diff(shapes, prepend=0)))
    traversal = 2.5e-6 * groups + 1e-5 * sum(len(m.reads + m.writes) for m in circuit.memories)
    costs = compiled_costs(gates, bits)
    if cycles:  # every call chooses afresh, until the last engine is built
        costs["tape"] = costs["tape"]._replace(call=3e-6)
    costs = {
        "layers": Cost(
            1.5e-4 + 6e-8 * neurons + 1e-6 * groups,
            2e-5,
            traversal + 1e-5 * cycles,
            sums + 2e-10 * bits + traversal / vectors_a_call(circuit, groups),
        ),
    } | costs
    return _with_wide(costs, circuit, wide, cycles) if len(wide.nodes) else costs


def _with_wide(
    costs: dict[str, Cost], circuit: Circuit, wide: WideNeurons, cycles: bool
) -> dict[str, Cost]:
    """Add the time for wide neurons: matrix products, the loop over terms, or gates on a GPU."""
    count = len(wide.nodes)
    layers = costs["layers"]
    entries = wide.weights + 4 * wide.in_limbs  # such a weight is two or three doubles
    costs["layers"] = layers._replace(
        build=layers.build + 5e-6 * count + 1e-8 * wide.weights + 2e-7 * wide.in_limbs,
        traversal=layers.traversal + 1e-10 * entries,
        vector=layers.vector + 2e-11 * entries + 1e-9 * count,
    )
    planning = 0.02 + 2e-5 * count + 1.5e-5 * wide.places + 1e-8 * wide.terms
    planning += 4e-6 * wide.in_limbs  # These are Python's integers.
    each = 2e-13 * wide.terms + 3e-11 * wide.places
    for name in ("tape", "jit"):
        build, call, traversal, vector, _ = costs[name]
        traversal += 200 * each * cycles  # One run takes as long as so many side by side.
        costs[name] = Cost(build + planning, call, traversal, vector + each, each)
    costs["cuda"] = costs["cuda"]._replace(vector=costs["cuda"].vector + 6e-14 * wide.terms)
    return costs


def compiled_costs(gates: float, bits: int) -> dict[str, Cost]:
    """The costs for so many AND gates, with so many bits to move in and out for each vector."""
    moving = 4e-12 * bits
    return {
        "tape": Cost(1e-4 + 3.5e-6 * gates, 1e-6, 2e-8 + 1.5e-9 * gates, 1.2e-12 * gates + moving),
        "jit": Cost(2e-3 + 2e-5 * gates, 1e-6, 2e-8 + 2e-10 * gates, 1.6e-13 * gates + moving),
        # Never chosen by `auto`: a guess, which only sizes the pieces of a job.
        "cuda": Cost(1e-4 * gates, 1e-4, 0, 1e-14 * gates),
    }


def for_this_processor(costs: dict[str, Cost]) -> dict[str, Cost]:
    """Adjust costs, which assume AVX-512, if the processor lacks it. This starts LLVM."""
    with no_fork:
        from circuitnet.engine.native.llvm import Processor

    if Processor.host().has_avx512:
        return costs
    tape, jit = costs["tape"], costs["jit"]
    slower = 1.5 if Processor.host().has_avx2 else 4  # where LLVM allocates the registers
    return costs | {
        "tape": tape._replace(vector=1.6 * tape.vector + tape.of_sums),
        "jit": jit._replace(
            build=tape.build + slower * (jit.build - tape.build),
            vector=2.2 * jit.vector + 0.4 * jit.of_sums,
        ),
    }


def _gates(neuron: Neuron) -> float:
    """About how many AND gates the neuron becomes: a chain if it is a plain gate, else adders."""
    weights, bias = neuron.integers
    weights = tuple(filter(None, weights))
    sizes = set(map(abs, weights))
    least = bias + sum(weight for weight in weights if weight < 0)
    most = bias + sum(weight for weight in weights if weight > 0)
    if len(weights) < 3 or min(sizes) > -least or min(sizes) >= most:
        return max(len(weights) - 1, 0.2)
    unit = gcd(*sizes)
    adders = sum((weight // unit).bit_count() for weight in weights)
    return min(6 * adders, 2 << min(len(weights), 64) // 2)  # a few inputs make a small diagram


def _sum_cost(neuron: Neuron) -> float:
    bits = neuron.reach.bit_length()
    return (neuron.fan_in + 1) * (2.5e-8 if bits > 63 else 6e-11 * (1 + bits // 8))
