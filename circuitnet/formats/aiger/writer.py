"""A circuit as an AIGER file: its and-inverter graph, less the gates that nothing needs."""

from __future__ import annotations

import numpy as np

from circuitnet.formats.aiger.sections import Literals
from circuitnet.formats.translation.plain_gates import memory_free
from circuitnet.formats.translation.ports import Namer
from circuitnet.formats.translation.renaming import port_bits, replace_unfit
from circuitnet.logic.aig import Aig
from circuitnet.logic.lowering import lower
from circuitnet.model.circuit import UNKNOWN, Circuit
from circuitnet.model.names import node_names


def write(circuit: Circuit) -> bytes:
    """The bytes of an `.aig` file."""
    return _write(memory_free(circuit), binary=True)


def write_text(circuit: Circuit) -> bytes:
    """The bytes of an `.aag` file."""
    return _write(memory_free(circuit), binary=False)


def _write(circuit: Circuit, *, binary: bool) -> bytes:
    inputs, latches = len(circuit.input_nodes.nodes), circuit.flip_flop_count
    gates, ends = _graph(circuit, inputs + latches)
    counts = inputs + latches + len(gates), inputs, latches, len(ends) - latches, len(gates)
    lines = [" ".join(["aig" if binary else "aag", *map(str, counts)])]
    if not binary:
        lines += map(str, range(2, 2 * inputs + 2, 2))
    for index, initial in enumerate(circuit.initial.tolist()):
        own = 2 * (1 + inputs + index)
        reset = {0: "", 1: " 1", UNKNOWN: f" {own}"}[initial]
        lines.append(f"{'' if binary else f'{own} '}{ends[index]}{reset}")
    lines += map(str, ends[latches:])
    if not binary:
        lines += (f"{own} {a} {b}" for own, a, b in gates.tolist())
    steps = _seven_bits_a_byte(-np.diff(gates).ravel()) if binary else b""
    return "\n".join([*lines, ""]).encode() + steps + _symbols(circuit).encode()


def _graph(circuit: Circuit, given: int) -> tuple[Literals, list[int]]:
    """Each gate's three literals, largest first; and those of the next states and outputs."""
    aig = Aig(given)
    literals = lower(circuit, aig, aig.inputs)
    nodes = [*circuit.next_state.tolist(), *circuit.output_nodes.nodes.tolist()]
    ends = [literals[node] for node in nodes]
    kept = np.array(aig.fanouts(ends), bool)
    kept[: aig.first_gate] = True
    renumbered = (2 * np.cumsum(kept)[:, None] - [2, 1]).ravel()
    gates = np.column_stack([2 * np.arange(len(aig)), aig.right, aig.left])[kept][aig.first_gate :]
    return renumbered[gates], renumbered[ends].tolist()


def _seven_bits_a_byte(numbers: Literals) -> bytes:
    """Lowest bits first, with the top bit set in each byte that is not a number's last."""
    rests = numbers[:, None] >> np.arange(0, 35, 7)
    needed = rests > 0
    needed[:, 0] = True
    return bytes((rests & 0x7F | (rests > 0x7F) << 7)[needed].astype(np.uint8))


def _symbols(circuit: Circuit) -> str:
    inputs, outputs = port_bits(circuit, _spell, "AIGER")
    latches = []
    if circuit.flip_flop_count:
        fresh = Namer(inputs, outputs, circuit.inputs, circuit.outputs).fresh
        names = node_names(circuit)[circuit.first_flip_flop : circuit.first_neuron]
        latches = [fresh(_spell(name)) for name in names]
    kinds = ("i", inputs), ("l", latches), ("o", outputs)
    return "".join(f"{kind}{at} {name}\n" for kind, names in kinds for at, name in enumerate(names))


def _spell(name: str) -> str:
    return replace_unfit(r"^ | $", name)
