"""One clock cycle of a circuit, as a graph and as a program.

The graph's inputs are the circuit's inputs, its flip-flops and the words read from its memories.
Its outputs are the chosen nodes, the memories' buses and the flip-flops' next values. Memories do
not become gates: the engine reads them between two stages of the program (`stages.py`).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from circuitnet.engine.compiler.program import Mapper
from circuitnet.engine.compiler.stages import (
    Part,
    Read,
    StagedProgram,
    in_stages,
    open_graph,
    staged_program,
)
from circuitnet.logic.aig import FALSE, Aig
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.indexing import Indices

WORD_BITS = 32

Bus = tuple[int, ...]


class ReadBuses(NamedTuple):
    memory: int
    address: Bus
    out: range


class WriteBuses(NamedTuple):
    memory: int
    address: Bus
    data: Bus
    enables: Bus  # one for each bit of the data


@dataclass(frozen=True)
class Wiring:
    """Where values enter and leave a cycle: by ranges of bits, and by buses.

    In a graph, a range numbers its inputs and a bus holds literals. In a program, both say where
    the values are kept.
    """

    inputs: range
    state: range
    reads: list[list[ReadBuses]]  # the ports to read after each stage but the last
    writes: list[WriteBuses]  # in order, since the later one wins
    outputs: Bus

    @property
    def enables(self) -> Bus:
        """The distinct enables of all the write ports."""
        return tuple(dict.fromkeys(bit for port in self.writes for bit in port.enables))

    def buses(self) -> list[list[Bus]]:
        """For each stage, the buses that leave at its end, apart from the enables."""
        written = [bus for port in self.writes for bus in (port.address, port.data)]
        addresses = [[port.address for port in ports] for ports in self.reads]
        return [*addresses, [*written, self.outputs]]

    def placed(
        self, given: Callable[[range], range], bus: Callable[[Bus], Bus], enables: Bus
    ) -> Wiring:
        """The wiring of a program, from where it keeps each range, each bus and the `enables`."""
        place_of = dict(zip(self.enables, enables, strict=True)).__getitem__
        reads = [
            [ReadBuses(memory, bus(address), given(out)) for memory, address, out in ports]
            for ports in self.reads
        ]
        writes = [
            WriteBuses(memory, bus(address), bus(data), tuple(map(place_of, lanes)))
            for memory, address, data, lanes in self.writes
        ]
        return Wiring(given(self.inputs), given(self.state), reads, writes, bus(self.outputs))


@dataclass(frozen=True)
class CycleGraph:
    """The gates of one cycle, and the parts that run after each stage but the last."""

    aig: Aig
    stages: list[list[Part]]
    wiring: Wiring
    next_state: Bus
    spare: range  # inputs that no gate reads, for `cycle_program` to gather words with


def cycle_graph(circuit: Circuit, nodes: Indices) -> CycleGraph:
    """One cycle that shows `nodes`."""
    graph, literals = open_graph(circuit, WORD_BITS)

    def of(bus: Indices) -> Bus:
        return tuple(map(literals.__getitem__, bus.tolist()))

    writes = [
        WriteBuses(number, of(port.address), of(port.data), of(port.enables))
        for number, memory in enumerate(circuit.memories)
        for port in memory.writes
        if set(of(port.enables)) != {FALSE}
    ]
    outputs, next_state = of(nodes), of(circuit.next_state)
    written = (chain(port.address, port.data, port.enables) for port in writes)
    stages = in_stages(graph, chain(outputs, next_state, *written))
    reads = [
        [
            ReadBuses(circuit.read_ports[part.port][0], tuple(part.reads.tolist()), part.out)
            for part in stage
            if isinstance(part, Read)
        ]
        for stage in stages
    ]
    state = range(circuit.first_state_bit - FIRST_INPUT, circuit.first_memory_bit - FIRST_INPUT)
    wiring = Wiring(range(state.start), state, reads, writes, outputs)
    spare = range(graph.given - WORD_BITS, graph.given)
    return CycleGraph(graph.aig, stages, wiring, next_state, spare)


def cycle_program(cycle: CycleGraph, cover: Mapper, narrow: bool) -> tuple[StagedProgram, Wiring]:
    """The cycle as three-input operations. The graph's input number `n` has slot `n`.

    With the `narrow` slots of a single run, each bus but the enables is *gathered* into words of 32
    bits, a slot each. The slots `cycle.spare` must then hold 1, 2, 4, ...: gathering is just more
    logic, `bit & place | ...`.
    """
    aig, wiring = cycle.aig, cycle.wiring
    places = [aig.inputs[number] for number in cycle.spare]
    roots: list[int] = []
    found: dict[Bus, slice] = {}
    waits = []
    for buses in wiring.buses():
        first = len(roots)
        for bus in buses:
            if bus not in found:
                start = len(roots)
                roots += _gather(aig, bus, places) if narrow else bus
                found[bus] = slice(start, len(roots))
        waits.append(range(first, len(roots)))
    enables = slice(len(roots), len(roots) + len(wiring.enables))
    roots += wiring.enables + cycle.next_state
    staged = staged_program(aig, roots, cover, cycle.stages, waits, wiring.state)
    slots = tuple(staged.output_slots)
    return staged, wiring.placed(lambda bits: bits, lambda bus: slots[found[bus]], slots[enables])


def _gather(aig: Aig, bits: Bus, places: Sequence[int]) -> list[int]:
    """Gates that join bits into words, as ORs of four so that the longest path stays short."""
    words = []
    for low in range(0, len(bits), WORD_BITS):
        terms = list(map(aig.both, bits[low : low + WORD_BITS], places))
        while len(terms) > 1:
            terms = [aig.any(terms[k : k + 4]) for k in range(0, len(terms), 4)]
        words += terms
    return words
