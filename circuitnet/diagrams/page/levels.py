"""The hierarchy as the page's script reads it: each distinct circuit's names, parts and wiring.

Everything about a level is in its own node numbers, and each part comes with the map from its
nodes to the level's, as in `Circuit.copies`. No path such as `cpu.alu.out` is stored.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from circuitnet.diagrams.page.packing import Record, gaps
from circuitnet.diagrams.scene.delay_lines import delay_lines
from circuitnet.diagrams.scene.subcircuit import STORING
from circuitnet.model.circuit import Circuit, Part
from circuitnet.model.controls import Element
from circuitnet.model.errors import printable
from circuitnet.model.indexing import Indices

# Wires into one kind of pin: the pin's name, the nodes that read, and the node that each reads.
Wires = tuple[str, Indices, Indices]


def outermost_first(circuit: Circuit) -> list[Circuit]:
    """Each distinct circuit in the hierarchy, breadth first."""
    levels, seen = [circuit], {circuit}
    for level in levels:
        inside = [group.circuit for group in level.copies if group.circuit not in seen]
        seen.update(inside)
        levels += dict.fromkeys(inside)
    return levels


def level_records(levels: list[Circuit]) -> list[Record]:
    """Describe the result of `outermost_first`. Parts refer to their levels by position in it."""
    numbers = {level: number for number, level in enumerate(levels)}
    return [
        {
            "title": printable(level.title),
            "size": level.node_count,
            "nesting": level.nesting,
            "firstStateBit": level.first_state_bit,
            "firstMemoryBit": level.first_memory_bit,
            "firstNeuron": level.first_neuron,
            "layers": gaps(level.layers),
            "hasLoops": level.has_loops,
            "signals": _signals(level),
            "copies": [*_copies(level, numbers)],
            "wires": [
                {"pin": pin, "readers": gaps(readers), "sources": gaps(sources)}
                for pin, readers, sources in _wires(level, is_outermost=not number)
                if len(readers)
            ],
        }
        for level, number in numbers.items()
    ]


def _signals(level: Circuit) -> Record:
    """The inputs, the outputs and then the other named signals, as columns."""
    sides = level.input_nodes, level.output_nodes, level.signals
    names = [name for buses in sides for name in buses]
    return {
        "inputCount": len(level.input_nodes),
        "outputCount": len(level.output_nodes),
        "names": [*map(printable, names)],
        "widths": np.concatenate([np.diff(buses.starts) for buses in sides]).tolist(),
        "nodes": gaps(np.concatenate([buses.nodes for buses in sides])),
        "numberings": {
            number: {
                "first": numbering.indices.start,
                "step": numbering.indices.step,
                "bitNames": numbering.shape and [*map(printable, numbering.shape.bit_names(name))],
            }
            for number, name in enumerate(names)
            if (numbering := level.numberings.get(name))
        },
    }


def _copies(level: Circuit, numbers: dict[Circuit, int]) -> Iterator[Record]:
    """The parts of each kind. A part's alias is the name that a file gave that instance."""
    aliases = {part: name for name, part in level.parts_by_instance.items()}
    kinds: dict[Circuit, list[Part]] = defaultdict(list)
    for part in level.parts.values():
        kinds[part.circuit].append(part)
    for circuit, parts in kinds.items():
        yield {
            "level": numbers[circuit],
            "names": [printable(part.name) for part in parts],
            "aliases": [printable(aliases.get(part, "")) for part in parts],
            # Node by node across the copies, the differences are far more regular than in one copy.
            "nodes": gaps(np.stack([part.nodes for part in parts], axis=1)),
        }


def _wires(level: Circuit, is_outermost: bool) -> Iterator[Wires]:
    """What the level's own neurons, flip-flops, latches and memories read, with its loops mended.

    The outermost level gives all that is in its parts too, since cones run through them. It leaves
    out the neurons, which the simulator has already.
    """
    own = np.ones(level.node_count, bool) if is_outermost else level.outside_parts()
    found = [*_state_wires(level, own), *_memory_wires(level, own)]
    if not is_outermost:
        neurons = np.arange(level.first_neuron, level.node_count, dtype=np.int32)
        readers = np.repeat(neurons, np.diff(level.starts))
        found.append(("", readers[own[readers]], level.sources[own[readers]]))
    uncut = level.uncut()
    return ((pin, readers, uncut[sources]) for pin, readers, sources in found)


def _state_wires(level: Circuit, own: NDArray[np.bool_]) -> Iterator[Wires]:
    nodes = level.state_nodes(*STORING)
    nodes = nodes[own[nodes]]
    bits = nodes - level.first_state_bit
    data, controls = level.next_state[bits], level.all_controls.select(bits)
    is_delay = np.isin(nodes, [bit for line in delay_lines(level).values() for bit in line])
    is_latch = controls.elements == Element.LATCH
    for pin, sources, is_there in (
        ("delay", data, is_delay),
        ("d", data, ~is_delay),
        ("clock", controls.clocks, controls.elements == Element.OWN_CLOCK),
        ("enable", controls.clocks, is_latch),
        ("reset", controls.resets, controls.resets != 0),
        ("set", controls.sets, controls.sets != 0),
    ):
        yield pin, nodes[is_there], sources[is_there]


def _memory_wires(level: Circuit, own: NDArray[np.bool_]) -> Iterator[Wires]:
    """Each bit that is read depends on its address, and on whatever writes that bit."""

    def to_every_bit(pin: str, out: Indices, bus: Indices) -> Wires:
        return pin, np.repeat(out, len(bus)), np.tile(bus, len(out))

    for number, read in level.read_ports:
        if not own[read.out[0]]:
            continue
        yield to_every_bit("address", read.out, read.address)
        for write in level.memories[number].writes:
            yield "data", read.out, write.data
            yield "write", read.out, write.enables
            if not np.array_equal(write.address, read.address):
                yield to_every_bit("write address", read.out, write.address)
            if write.clock is not None:
                yield to_every_bit("clock", read.out, np.array([write.clock], np.int32))
