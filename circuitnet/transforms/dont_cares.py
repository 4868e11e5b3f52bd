"""Don't-cares: making a bit unknown on some rows, and telling which nodes may use that freedom."""

from __future__ import annotations

import numpy as np

from circuitnet.model.circuit import Circuit
from circuitnet.model.gates import AND, gate
from circuitnet.model.nets import Nets
from circuitnet.model.neuron import Neuron
from circuitnet.transforms.rebuilding import Rebuild

_RAISED_OR_LOWERED = Neuron([1, 1, -2], 0)


def opened(nets: Nets, bit: int, where: int) -> int:
    """A net that is `bit`, but unknown while `where` is 1.

    One unknown may raise it and another may lower it, so it is open even where `bit` is 1.
    Espresso, too, takes a row that is in both the on-set and the don't-care set as a don't-care.
    """
    if not where:
        return bit
    up, down = (nets.neuron(AND, [where, nets.unknown()]) for _ in range(2))
    return nets.neuron(_RAISED_OR_LOWERED, [bit, up, down])


def only_outputs(circuit: Circuit) -> set[int]:
    """The nodes that may use their don't-cares: outputs that nothing stores or assumes.

    Stored bits may depend on one x together, so that choosing each alone could change an output.
    """
    read = [circuit.next_state, circuit.all_controls.pins, *circuit.read_addresses]
    read += [port.pins for memory in circuit.memories for port in memory.writes]
    assumed = (node for each in circuit.properties for node in each.nodes)
    return set(circuit.output_nodes.nodes.tolist()).difference(np.concatenate(read), assumed)


def with_unlisted_codes_open(circuit: Circuit) -> Circuit:
    """The circuit with its outputs unknown while an input has a code that stands for no value."""
    return _UnlistedOpen(circuit).build() if _listed_counts(circuit) else circuit


def _listed_counts(circuit: Circuit) -> dict[str, int]:
    """How many values each input lists, if that is fewer than it has codes."""
    widths = {port: circuit.inputs[port] for port in circuit.encodings if port in circuit.inputs}
    counts = {port: circuit.encodings[port].count(width) for port, width in widths.items()}
    return {port: count for port, count in counts.items() if count < 1 << widths[port]}


class _UnlistedOpen(Rebuild):
    def add_outputs(self) -> None:
        nets, unlisted = self.nets, []
        for port, count in _listed_counts(self.circuit).items():
            bits = list(nets.inputs[port])
            unlisted.append(
                nets.neuron(Neuron([1 << k for k in range(len(bits))], 1 - count), bits)
            )
        where = nets.neuron(gate("or", len(unlisted)), unlisted)
        for port, nodes in self.circuit.output_nodes.items():
            bits = self.net_of[nodes].tolist()
            nets.output(
                port, bits if port in nets.inputs else [opened(nets, b, where) for b in bits]
            )
