"""What a planned circuit will hold once it is flat, held to the limits before it is built."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from circuitnet.formats.cnet.calls import FlipFlops, Part, Store
from circuitnet.formats.cnet.planning import Plan
from circuitnet.formats.cnet.syntax import Instance
from circuitnet.model.circuit import Circuit
from circuitnet.model.limits import limits
from circuitnet.model.neuron import Neuron

_BYTES_A_MEMORY = 1024  # beside its words, so that very many tiny ones are refused too


@dataclass
class Cost:
    """`nesting` is -1 for what is not a part."""

    neurons: int = 0
    connections: int = 0
    flip_flops: int = 0
    memory_bytes: int = 0
    nesting: int = -1

    @property
    def effort(self) -> int:
        """Roughly the time that building takes, counted in connections."""
        return self.connections + self.flip_flops

    def add(self, part: Cost, times: int) -> None:
        self.neurons += times * part.neurons
        self.connections += times * part.connections
        self.flip_flops += times * part.flip_flops
        self.memory_bytes += times * part.memory_bytes
        self.nesting = max(self.nesting, part.nesting + 1)


def checked_cost(plan: Plan, callees: Mapping[Instance, Cost]) -> Cost:
    """The sum of a plan's parts, or an error that names the limit which it passes."""
    total, wires = Cost(nesting=0), sum(plan.widths.values())
    for shape, uses in Counter(plan.shapes.values()).items():
        total.add(_cost_of(shape.part, callees), uses * shape.copies)
        wires += 0 if isinstance(shape.part, Neuron) else uses * sum(shape.outputs)
    title = plan.instance.title
    limits.check("neurons", total.neurons, f"neurons in {title}")
    limits.check("wires", total.flip_flops, f"flip-flops in {title}")
    limits.check("result_bytes", total.memory_bytes, f"bytes of memories in {title}")
    limits.check("connections", total.connections, f"connections in {title}")
    limits.check("hierarchy_depth", total.nesting, f"levels of hierarchy in {title}")
    limits.check("connections", wires, f"wires in {title}")
    return total


def _cost_of(part: Part | None, callees: Mapping[Instance, Cost]) -> Cost:
    if isinstance(part, Neuron):
        return Cost(1, len(part.weights))
    if isinstance(part, FlipFlops):
        return Cost(flip_flops=len(part.initial))
    if isinstance(part, Store):
        return _memory(max(0, part.address_bits), part.width)
    if isinstance(part, Circuit):
        cost = Cost(part.neuron_count, len(part.sources), part.flip_flop_count, 0, part.nesting)
        for memory in part.memories:
            cost.add(_memory(len(memory.address), len(memory.out)), 1)
        return cost
    return Cost() if part is None else callees[part]


def _memory(address_bits: int, width: int) -> Cost:
    word_bytes = 1 << ((width - 1) // 8).bit_length()
    size = (word_bytes << address_bits) + _BYTES_A_MEMORY
    return Cost(connections=address_bits * width, memory_bytes=size)
