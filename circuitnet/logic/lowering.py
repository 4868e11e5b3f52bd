"""A whole circuit as an and-inverter graph."""

from __future__ import annotations

from collections.abc import Sequence

from circuitnet.logic.aig import FALSE, TRUE, Aig
from circuitnet.logic.threshold import gates_of
from circuitnet.model.circuit import Circuit


def lower(circuit: Circuit, aig: Aig, inputs: Sequence[int]) -> list[int]:
    """Add the circuit to `aig`, with a literal on each input bit; return each node's literal."""
    recipes = [gates_of(neuron) for neuron in circuit.neurons]
    shortcuts = [_as_one_gate(*recipe) for recipe in recipes]
    literals, both = [FALSE, TRUE, *inputs], aig.both
    sources = circuit.sources.tolist()
    for kind, start in zip(circuit.kinds.tolist(), circuit.starts.tolist(), strict=False):
        if shortcut := shortcuts[kind]:
            i, invert_i, j, invert_j, invert = shortcut
            a, b = literals[sources[start + i]], literals[sources[start + j]]
            literals.append(both(a ^ invert_i, b ^ invert_j) ^ invert)
        else:
            gates, fires = recipes[kind]
            read = [literals[source] for source in sources[start : start + len(gates.inputs)]]
            literals += aig.include(gates, read, [fires])
    return literals


def _as_one_gate(gates: Aig, fires: int) -> tuple[int, int, int, int, int] | None:
    """Most neurons are a single AND: which two inputs it reads, and what it inverts."""
    node = fires >> 1
    if not 0 < node <= gates.first_gate:
        return None
    a, b = (gates.left[node], gates.right[node]) if node == gates.first_gate else (2 * node,) * 2
    return a // 2 - 1, a & 1, b // 2 - 1, b & 1, fires & 1
