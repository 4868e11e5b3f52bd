"""The built-in calls that make memories and their ports: `ram`, `rom`, `read` and `write`.

`ram` and `rom` have two forms. Given an address, one makes a memory with ports at that address.
Given `words=` instead, it declares a memory that has a name and as yet no ports.

Statements may come in any order, so a `Port` is attached only once all of them have been added.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from circuitnet.formats.cnet.formulas import integer
from circuitnet.formats.cnet.plan import (
    UNKNOWN_WIDTH,
    Constant,
    Device,
    Footprint,
    Operation,
    memory_footprint,
)
from circuitnet.formats.cnet.syntax import Text, UnknownValue, WordList
from circuitnet.model.errors import CircuitError, brief, plural
from circuitnet.model.limits import limits
from circuitnet.model.memory import check_memory
from circuitnet.model.netlist import bit_enables, wrong_mask_width, wrong_width
from circuitnet.model.nets import Nets
from circuitnet.model.values import unsigned

if TYPE_CHECKING:
    from circuitnet.formats.cnet.built_ins import Arguments


@dataclass(frozen=True)
class Declaration(Device):
    """A memory with no ports. It drives nothing."""

    address_bits: int
    width: int
    contents: list[int]
    starts_unknown: bool
    indices: range | None = None

    def footprint(self) -> Footprint:
        return memory_footprint(max(0, self.address_bits), self.width)

    def declare(self, nets: Nets) -> int:
        shape = self.address_bits, self.width, self.contents, self.indices
        return nets.new_memory(*shape, starts_unknown=self.starts_unknown)

    def add_to(self, nets: Nets, inputs: Sequence[int]) -> Sequence[int]:
        self.declare(nets)
        return []


@dataclass(frozen=True)
class _RamOrRom(Device):
    """A memory that is read, and perhaps written, at one address."""

    memory: Declaration

    def footprint(self) -> Footprint:
        return self.memory.footprint()

    def add_to(self, nets: Nets, inputs: Sequence[int]) -> Sequence[int]:
        bits, width = self.memory.address_bits, self.memory.width
        number, address = self.memory.declare(nets), inputs[:bits]
        if data := inputs[bits : bits + width]:
            write, *clock = inputs[bits + width :]
            nets.write_port(number, address, data, [write] * width, *clock)
        return nets.read_port(number, address)


@dataclass(frozen=True)
class Port(Device):
    """A `read` or a `write`. Its first input is the memory, which elaboration looks up."""

    name: str
    width: int
    address: int | Constant  # its width, or its value
    lanes: int = 0  # bits in a write's mask

    def footprint(self) -> Footprint:
        return Footprint(neurons=self.lanes, connections=self.width + 2 * self.lanes)

    def add_to(self, nets: Nets, inputs: Sequence[int]) -> Sequence[int]:
        """Return wires for the word that is read, which `attach` drives."""
        return nets.wires(self.width) if self.name == "read" else []

    def attach(self, nets: Nets, number: int, inputs: Sequence[int], word: Sequence[int]) -> None:
        """Add the port to a memory. `inputs` omit the memory, and an address that is a number."""
        bits, place = nets.memories[number].address_bits, f"input 'address' of {self.name}"
        address: Sequence[int]
        if isinstance(self.address, Constant):
            address = self.address.bits(bits, place) if bits else []
            if self.address.value and not bits:
                raise CircuitError(f"{place} can only be 0, since this memory has one word")
        elif self.address != bits:
            raise CircuitError(wrong_width(place, bits, self.address))
        else:
            address, inputs = inputs[:bits], inputs[bits:]
        if self.name == "read":
            for wire, net in zip(word, nets.read_port(number, address), strict=True):
                nets.drive(wire, net)
            return
        data, (enable, *rest) = inputs[: self.width], inputs[self.width :]
        enables = bit_enables(nets, enable, rest[: self.lanes] or [1], self.width)
        nets.write_port(number, address, data, enables, *rest[self.lanes :])


def check_ram(arguments: Arguments) -> Operation | None:
    address_bits = arguments.connect("address", None)
    width = arguments.connect("data", arguments.stated_width)
    _connect_bits(arguments, "write", "clock")
    words, _ = _initial_words(arguments)
    if width == UNKNOWN_WIDTH:
        return None
    memory = _declaration(arguments, address_bits, width, words)
    return Operation((width,), _RamOrRom(memory), inputs=arguments.inputs)


def check_rom(arguments: Arguments) -> Operation | None:
    address_bits = arguments.connect("address", None)
    words, width = _words_and_width(arguments)
    memory = _declaration(arguments, address_bits, width, words)
    return Operation((width,), _RamOrRom(memory), inputs=arguments.inputs)


def check_declaration(arguments: Arguments) -> Operation | None:
    words, width = _words_and_width(arguments)
    count, first = _at_least(arguments, "words", 1, 1), arguments.integer("first", 0)
    limits.check("memory_words", count, f"words in this {arguments.name}")
    if (step := arguments.integer("step", 1)) not in (1, -1):
        raise CircuitError(f"'step' of {arguments.name} is 1 or -1, not {brief(step)}")
    fewest = (count - 1).bit_length()
    address_bits = _at_least(arguments, "address_bits", fewest, fewest)
    limits.check("bus_bits", address_bits, "bits in an address")
    if len(words) > count:
        has = f"this {arguments.name} has {plural(count, 'word')}"
        raise CircuitError(f"{has}, but is given {len(words):,}")
    memory = _declaration(arguments, address_bits, width, words)
    indices = range(first, first + step * count, step)
    return Operation((width,), replace(memory, indices=indices), inputs=[])


def check_read(arguments: Arguments) -> Operation | None:
    port = _port(arguments)
    if port.width == UNKNOWN_WIDTH:
        return None
    return Operation((port.width,), port, inputs=arguments.inputs)


def check_write(arguments: Arguments) -> Operation | None:
    port = _port(arguments)
    if (width := port.width) == UNKNOWN_WIDTH:
        return None
    if (given := arguments.connect("data", width)) not in (width, UNKNOWN_WIDTH):
        raise CircuitError(wrong_width("input 'data' of write", width, given))
    _connect_bits(arguments, "enable")
    lanes = 0 if arguments.get("mask") is None else arguments.connect("mask", width)
    if lanes > 0 and width % lanes:
        raise CircuitError(wrong_mask_width(width, lanes))
    _connect_bits(arguments, "clock")
    return Operation((), replace(port, lanes=lanes), inputs=arguments.inputs)


def not_a_memory(callee: str) -> str:
    return (
        f"{callee} adds a port to a memory, so its first argument must be the left side"
        " of a ram or rom in this same circuit"
    )


def _port(arguments: Arguments) -> Port:
    if isinstance(arguments.get("memory"), Constant):
        raise CircuitError(not_a_memory(arguments.name))
    width, given = arguments.connect("memory", None), arguments.get("address")
    address = given if isinstance(given, Constant) else arguments.connect("address", None)
    return Port(arguments.name, width, address)


def _connect_bits(arguments: Arguments, *names: str) -> None:
    """Connect those of these one-bit inputs that are given."""
    for name in names:
        bits = 1 if arguments.get(name) is None else arguments.connect(name, 1)
        if bits not in (1, UNKNOWN_WIDTH):
            raise CircuitError(wrong_width(f"input {name!r} of {arguments.name}", 1, bits))


def _at_least(arguments: Arguments, name: str, default: int, least: int) -> int:
    if (value := arguments.integer(name, default)) < least:
        raise CircuitError(f"{name!r} of {arguments.name} is at least {least}, not {brief(value)}")
    return value


def _initial_words(arguments: Arguments) -> tuple[list[int], int]:
    """The words from a list or a file, with the width that a file gives them, or else 0."""
    callee = arguments.name
    key = "data" if callee == "rom" else "init"
    listed, file = arguments.get(key), arguments.get("file")
    if listed is not None and file is not None:
        raise CircuitError(f"a {callee} takes its words from {key!r} or from 'file', not from both")
    if not isinstance(listed, WordList | UnknownValue | None):
        raise CircuitError(f"{key!r} of {callee} is a list of integers, as in {key}=[1, 2, 3]")
    if not isinstance(file, Text | None) or (file and "\0" in file.text):
        raise CircuitError(f"'file' of {callee} is a path in double quotes, as in file=\"a.hack\"")
    if file:
        return arguments.read_words(file.text)
    words = listed.words if isinstance(listed, WordList) else ()
    return [integer(word, arguments.sizes) for word in words], 0


def _words_and_width(arguments: Arguments) -> tuple[list[int], int]:
    if arguments.get("file") is None and arguments.get("width") is None:
        raise CircuitError(f"{arguments.name} needs 'width', as in {arguments.example}")
    words, width = _initial_words(arguments)
    width = _at_least(arguments, "width", width, 1)
    limits.check("bus_bits", width, f"bits in a word of this {arguments.name}")
    return words, width


def _declaration(
    arguments: Arguments, address_bits: int, width: int, words: Sequence[int]
) -> Declaration:
    callee, rest = arguments.name, arguments.get("rest")
    if address_bits != UNKNOWN_WIDTH:
        check_memory(address_bits, len(words), callee)
    if not isinstance(rest, UnknownValue | None):
        raise CircuitError(f"'rest' of {callee} can only be _, which leaves later words unknown")
    contents = [unsigned(word, width, f"word {i} of this {callee}") for i, word in enumerate(words)]
    is_unknown = rest is not None or isinstance(arguments.get("init"), UnknownValue)
    return Declaration(address_bits, width, contents, is_unknown)
