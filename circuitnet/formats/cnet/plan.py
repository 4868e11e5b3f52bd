"""The compiler's intermediate representation, between width inference and elaboration.

A `Plan` describes one circuit at given sizes: the width of each signal, and the `Operation` that
each expression stands for. It takes room in proportion to the text, however large the circuit is.
So its `Footprint` can be added up, and a circuit over the limits refused, before any of it is made.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from circuitnet.formats.cnet.syntax import Expression, Instance, Slice
from circuitnet.model.circuit import Circuit
from circuitnet.model.immutable import cached_property
from circuitnet.model.limits import limits
from circuitnet.model.netlist import constant
from circuitnet.model.nets import Nets
from circuitnet.model.neuron import Neuron

# The width of a signal that depends on a mistake already reported, or on a size that is not given.
UNKNOWN_WIDTH = -1
_BYTES_A_MEMORY = 1024  # added for each memory, so that very many tiny ones are refused too


@dataclass
class Footprint:
    """What a component holds once it is flat.

    `nesting` counts the levels of parts inside a circuit, and is -1 for any other component.
    """

    neurons: int = 0
    connections: int = 0
    flip_flops: int = 0
    memory_bytes: int = 0
    nesting: int = -1

    @property
    def effort(self) -> int:
        """Roughly the time that building takes, counted in connections."""
        return self.connections + self.flip_flops

    def add(self, part: Footprint, times: int) -> None:
        self.neurons += times * part.neurons
        self.connections += times * part.connections
        self.flip_flops += times * part.flip_flops
        self.memory_bytes += times * part.memory_bytes
        self.nesting = max(self.nesting, part.nesting + 1)


class Constant(NamedTuple):
    """An integer argument, which has no width of its own.

    A mask, which is made by `~ & ^ |`, may have any number of leading ones. So `~12` has the value
    -13, but fits wherever 12 does.
    """

    value: int
    is_mask: bool = False

    def bits(self, width: int, place: str) -> list[int]:
        """Its bits in a place of this width, which an error names if they do not fit."""
        if self.is_mask and self.value < 0:
            return [1 - bit for bit in constant(~self.value, width, place)]
        return constant(self.value, width, place)


class Device(ABC):
    """What a checked call of a built-in makes, such as a row of flip-flops."""

    @abstractmethod
    def footprint(self) -> Footprint:
        """What the device counts toward the limits."""

    @abstractmethod
    def add_to(self, nets: Nets, inputs: Sequence[int]) -> Sequence[int]:
        """Add the device, given all of its input bits, and return all of its output bits."""


Symbol = str | Expression  # what has a width: a named signal, or the result of a nested expression
WidthOrValue = int | Constant  # all that a check needs of an argument: its width, or its value
Component = Neuron | Circuit | Instance | Device


@dataclass(eq=False, slots=True)
class Operation:
    """What an expression makes: `copies` of `component`, or with none, its operands joined.

    `outputs` holds the width of each result. `inputs` holds, for each input port, the index of
    its operand or a list of constant bits. It is None if the operands go in as they are written.
    Expressions that differ only in the names of their signals share one operation.
    """

    outputs: tuple[int, ...]
    component: Component | None = None
    copies: int = 1
    inputs: list[int | list[int]] | None = None


@dataclass
class Plan:
    """All that elaboration needs to build one instance.

    `spans` holds the bits that each slice selects, and `faults` each error with its line.
    """

    instance: Instance
    widths: dict[Symbol, int]
    operations: dict[Expression, Operation] = field(default_factory=dict)
    spans: dict[Slice, range] = field(default_factory=dict)
    faults: dict[tuple[str, int], None] = field(default_factory=dict)

    @cached_property
    def callees(self) -> dict[Instance, int]:
        """The `.cnet` circuits that this one calls, each with the line of one call."""
        return {
            operation.component: expression.line
            for expression, operation in self.operations.items()
            if isinstance(operation.component, Instance)
        }


def checked_footprint(plan: Plan, callees: Mapping[Instance, Footprint]) -> Footprint:
    """Add up a plan's components, and raise an error if the sum is over one of the limits."""
    total, wires = Footprint(nesting=0), sum(plan.widths.values())
    for operation, uses in Counter(plan.operations.values()).items():
        total.add(_footprint_of(operation.component, callees), uses * operation.copies)
        wires += 0 if isinstance(operation.component, Neuron) else uses * sum(operation.outputs)
    title = plan.instance.title
    limits.check("neurons", total.neurons, f"neurons in {title}")
    limits.check("wires", total.flip_flops, f"flip-flops in {title}")
    limits.check("result_bytes", total.memory_bytes, f"bytes of memories in {title}")
    limits.check("connections", total.connections, f"connections in {title}")
    limits.check("hierarchy_depth", total.nesting, f"levels of hierarchy in {title}")
    limits.check("connections", wires, f"wires in {title}")
    return total


def _footprint_of(part: Component | None, callees: Mapping[Instance, Footprint]) -> Footprint:
    if isinstance(part, Neuron):
        return Footprint(1, part.fan_in)
    if isinstance(part, Device):
        return part.footprint()
    if isinstance(part, Circuit):
        footprint = Footprint(
            part.neuron_count, len(part.sources), len(part.next_state), 0, part.nesting
        )
        for memory in part.memories:
            footprint.add(memory_footprint(memory.address_bits, memory.width), 1)
        return footprint
    return Footprint() if part is None else callees[part]


def memory_footprint(address_bits: int, width: int) -> Footprint:
    """The footprint of one RAM or ROM."""
    word_bytes = 1 << ((width - 1) // 8).bit_length()
    size = (word_bytes << address_bits) + _BYTES_A_MEMORY
    return Footprint(connections=address_bits * width, memory_bytes=size)
