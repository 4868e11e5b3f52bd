"""The data that the page's script reads: the whole circuit, its ports and where it starts.

The script simulates every neuron, also those that the picture hides in a box.

A circuit that is not synchronous comes with the synchronous one that stands for its rows, from
`circuitnet.timing`. The script runs that one for the state, and the circuit itself for the picture.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from circuitnet.diagrams.labels import gate_of
from circuitnet.diagrams.layout.boxes import LabelledScene
from circuitnet.diagrams.page.levels import level_records, outermost_first
from circuitnet.diagrams.page.packing import Record, digits, gaps, signal
from circuitnet.diagrams.page.pictures import pictures
from circuitnet.diagrams.scene.stateful import registers
from circuitnet.diagrams.scene.subcircuit import select
from circuitnet.engine.words import from_limbs
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.controls import Element
from circuitnet.model.errors import printable
from circuitnet.model.indexing import Indices
from circuitnet.model.memory import WritePort
from circuitnet.model.names import declared_indices, memory_labels, node_names
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array
from circuitnet.simulation.simulator import Simulator
from circuitnet.timing.lowered import own_clocks
from circuitnet.timing.rows import lower_rows

_EXACT_IN_A_DOUBLE = 2**53
_MOST_REGISTERS = 64  # The panel lists no more than this many.


def page_data(labelled: LabelledScene, simulator: Simulator | None) -> Record:
    """Return plain data for JSON. `simulator`, if given, holds the state to start from."""
    circuit, trace = labelled.circuit, labelled.trace
    names = node_names(circuit) if circuit.is_clocked else []
    buses = registers(circuit, names, select(circuit, None).stored_bits)
    levels = outermost_first(circuit)
    drawn = pictures(labelled, levels)
    return {
        "network": _network(circuit),
        "loops": gaps(circuit.state_nodes(Element.LOOP)),
        "rows": None if circuit.is_synchronous else _rows(circuit),
        "row": circuit.row,
        "stores": "Latches"
        if circuit.latch_count and not circuit.flip_flop_count
        else "Flip-flops" + " and latches" * bool(circuit.latch_count),
        "inputs": [_port(circuit, *port) for port in circuit.input_nodes.items()],
        "outputs": [_port(circuit, *port) for port in circuit.output_nodes.items()],
        "registers": [_port(circuit, *bus) for bus in buses[:_MOST_REGISTERS]],
        "unlisted": sum(len(nodes) for _, nodes in buses[_MOST_REGISTERS:]),
        "memories": [*_memories(circuit, names)],
        "start": {
            "cycle": labelled.cycle,
            "inputs": trace.values[FIRST_INPUT : circuit.first_state_bit].tolist() if trace else [],
            "state": _state(simulator) if simulator else [],
            "rams": _rams(simulator) if simulator else {},
        },
        "levels": [
            record | {"pictures": drawn[level]}
            for level, record in zip(levels, level_records(levels), strict=True)
        ],
    }


def _port(circuit: Circuit, name: str, nodes: Indices) -> Record:
    """A signal with the index of its low bit, and the step from each index to the next."""
    indices = declared_indices(circuit, name, len(nodes))
    numbering = {"first": indices.start, "step": indices.step}
    return signal(name, nodes, circuit.encodings.get(name)) | numbering


def _memories(circuit: Circuit, names: list[str]) -> Iterator[Record]:
    """Each memory's name and size, and how its words are numbered."""
    for label, memory in zip(memory_labels(circuit, names), circuit.memories, strict=True):
        words = memory.indices
        numbering = {"count": len(words), "first": words.start, "step": words.step}
        yield {"name": printable(label), "width": memory.width} | numbering


def _rows(circuit: Circuit) -> Record:
    """The synchronous circuits for a whole row and, if it differs, for one up to the sampling."""
    whole, first_half = lower_rows(circuit, np.empty(0, np.int32))
    settling = whole.settling
    return {
        "networks": [_network(each.circuit) for each in dict.fromkeys([whole, first_half])],
        "settling": settling
        and settling._asdict() | {"whole": settling.levels(True), "half": settling.levels(False)},
    }


def _state(simulator: Simulator) -> list[int]:
    """The state bits and the clocks' levels, with which every lowering of the circuit begins."""
    circuit = simulator.circuit
    bits: list[int] = simulator.state.bits()[:, 0].tolist()
    return bits[: len(circuit.initial) + len(own_clocks(circuit))]


def _network(circuit: Circuit) -> Record:
    neurons = np.arange(circuit.first_neuron, circuit.node_count)
    return {
        "first": circuit.first_neuron,
        "neurons": [_neuron(neuron) for neuron in circuit.neurons],
        "kinds": circuit.kinds.tolist(),
        "distances": (np.repeat(neurons, np.diff(circuit.starts)) - circuit.sources).tolist(),
        "firstFlipFlop": circuit.first_state_bit,
        "next": circuit.next_state.tolist(),
        "initial": np.maximum(circuit.initial, 0).tolist(),
        "memories": [
            {"contents": _words(memory.contents), "writes": list(map(_write_port, memory.writes))}
            for memory in circuit.memories
        ],
        "readPorts": [
            {
                "before": circuit.first_neuron + run.stop,
                "memory": reading[0],
                "address": reading[1].address.tolist(),
                "out": reading[1].out.tolist(),
            }
            for run, reading in circuit.stages()
            if reading
        ],
    }


def _write_port(port: WritePort) -> Record:
    buses = {"address": port.address, "data": port.data, "enables": port.enables}
    return {role: nodes.tolist() for role, nodes in buses.items()}


def _rams(simulator: Simulator) -> dict[int, Record]:
    """What the cycles before the diagram's have left in each RAM, by the memory's number."""
    held = zip(simulator.circuit.memories, simulator.state.memories, strict=True)
    return {
        number: _words(from_limbs(words[0], memory.width))
        for number, (memory, words) in enumerate(held)
        if memory.is_ram
    }


def _words(words: Array) -> Record:
    """A memory's nonzero words and their addresses. Words are text, since JSON would round them."""
    addresses = np.flatnonzero(words).astype(np.int32)
    return {"addresses": gaps(addresses), "words": [*map(digits, words[addresses].tolist())]}


def _neuron(neuron: Neuron) -> Record:
    weights, bias = neuron.integers
    return {
        "weights": [digits(weight) for weight in weights],
        "bias": digits(bias),
        "scale": digits(neuron.scale),
        "small": neuron.reach <= _EXACT_IN_A_DOUBLE,
        "gate": gate_of(neuron),
    }
