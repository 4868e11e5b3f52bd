"""The built-in calls that make something other than gates: storage, the clock, three-state drivers
and unknown values.

All that the reader knows of one is here, or for memories in `memories`.

To add a built-in, write a `Device` that adds it to the
nets, a function that checks a call's `Arguments` and returns an `Operation`, and an entry in
`BUILT_INS`. The parser, name resolution, the limits and elaboration all work from those three.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, repeat

from circuitnet.formats.cnet import memories
from circuitnet.formats.cnet.formulas import SizeUnknown
from circuitnet.formats.cnet.plan import (
    UNKNOWN_WIDTH,
    Constant,
    Device,
    Footprint,
    Operation,
    WidthOrValue,
)
from circuitnet.formats.cnet.syntax import Call, Setting, UnknownValue
from circuitnet.model import circuit
from circuitnet.model.controls import Element, StateBit
from circuitnet.model.errors import CircuitError, brief, plural
from circuitnet.model.limits import limits
from circuitnet.model.netlist import (
    bind,
    constant,
    wrong_control_width,
    wrong_enable_width,
)
from circuitnet.model.nets import Nets

# No circuit may take one of these names. Any other built-in can be shadowed by a circuit, so that
# adding a built-in never breaks a file that already uses its name.
PRIMITIVES = frozenset({"nand", "dff", "ram", "rom"})
NOT_A_SIGNAL = "text in quotes is not a signal; an odd name goes in backticks"


@dataclass(frozen=True)
class BuiltIn:
    """A built-in's signature, and the function that checks a call of it.

    `check` returns None while a width that it needs is unknown.
    """

    check: Callable[[Arguments], Operation | None]
    required: tuple[str, ...]
    optional: tuple[str, ...]
    outputs: tuple[str, ...]
    example: str  # a right call, for error messages
    may_be_unknown: tuple[str, ...] = ()  # the parameters that accept `_`
    word_lists: tuple[str, ...] = ()  # the parameters where `[1, 2]` is a list, not a bus
    by_name: tuple[str, ...] = ()  # further optional parameters, which have no position
    may_float: bool = False  # whether its output can share a signal with others like it
    declaration: BuiltIn | None = None  # the form that a call with `words=` has instead

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.required + self.optional + self.by_name

    def parameter_at(self, position: int) -> str | None:
        return self.parameters[position] if position < len(self.parameters) else None

    def form_of(self, call: Call) -> BuiltIn:
        return self.declaration if self.declaration and "words" in call.keywords else self


class Arguments:
    """The arguments of one call of a built-in, by the names of their parameters.

    `stated_width` is the width that the left side of the statement asks for, or else 1.
    `read_words` reads a file of words, and returns them with their width.
    """

    def __init__(
        self,
        call: Call,
        given: Sequence[WidthOrValue | Setting],
        stated_width: int,
        sizes: Mapping[str, int],
        read_words: Callable[[str], tuple[list[int], int]],
    ) -> None:
        self.stated_width, self.sizes, self.read_words = stated_width, sizes, read_words
        # The inputs that are connected so far, as an `Operation` lists them.
        self.inputs: list[int | list[int]] = []
        self.name, built_in = call.name, BUILT_INS[call.name].form_of(call)
        self.example = built_in.example
        positional, named = call.argument_indices()
        if call.operands and not built_in.parameters:
            raise CircuitError(f"{call.name} takes no arguments; write {built_in.example}")
        if len(positional) > len(built_in.required + built_in.optional):
            others = "".join(f", and give a {name} as {name}=x" for name in built_in.by_name[:1])
            if not built_in.required + built_in.optional:
                others = ", with every argument by name"
            raise CircuitError(
                f"{call.name} is given {plural(len(positional), 'argument')};"
                f" write {built_in.example}{others}"
            )
        optional = built_in.optional + built_in.by_name
        self._indices = bind(
            call.name, built_in.parameters, positional, named, optional, built_in.example
        )
        self._given = {name: given[at] for name, at in self._indices.items()}

    def get(self, name: str) -> WidthOrValue | Setting | None:
        """The argument for a parameter, or None if it was left out."""
        return self._given.get(name)

    def connect(self, name: str, width: int | None) -> int:
        """Connect an input, and return its width. An integer takes `width`, or what it needs."""
        given = self._given[name]
        if isinstance(given, Setting):
            raise CircuitError(NOT_A_SIGNAL)
        if not isinstance(given, Constant):
            self.inputs.append(self._indices[name])
            return given
        width = width or max(1, given.value.bit_length())
        if width != UNKNOWN_WIDTH:
            self.inputs.append(given.bits(width, f"input {name!r} of {self.name}"))
        return width

    def control(self, name: str, bits: int) -> int:
        """Connect an input that has one bit, or one for each of `bits`, and return its width.

        If the argument is left out, the input is the constant 0.
        """
        if name not in self._given:
            self.inputs.append([0])
            return 1
        width = self.connect(name, 1)
        if width not in (1, bits, UNKNOWN_WIDTH) and bits != UNKNOWN_WIDTH:
            raise CircuitError(wrong_control_width(f"input {name!r} of {self.name}", bits, width))
        return width

    def integer(self, name: str, default: int, hint: str = "") -> int:
        """The value of an argument that must be an integer. `hint` ends the error if it is not."""
        given = self._given.get(name, Constant(default))
        if isinstance(given, Constant):
            return given.value
        if given == UNKNOWN_WIDTH:
            raise SizeUnknown  # a size is missing, or the mistake has been reported already
        raise CircuitError(f"{name!r} of {self.name} is an integer, not a signal{hint}")


def _for_each_bit(inputs: Sequence[int], widths: Sequence[int]) -> Iterator[Sequence[int]]:
    """Split a device's input bits into buses, and spread each as wide as the first."""
    for end, width in zip(accumulate(widths), widths, strict=True):
        yield [*inputs[end - width : end]] * (widths[0] // width)


@dataclass(frozen=True)
class _Register(Device):
    """A row of flip-flops or latches."""

    element: Element
    widths: tuple[int, ...]  # of the data, the clock or enable, the reset and the set
    initial: list[int]
    reset_to: list[int]

    def footprint(self) -> Footprint:
        return Footprint(flip_flops=len(self.initial))

    def add_to(self, nets: Nets, inputs: Sequence[int]) -> Sequence[int]:
        data, *controls = _for_each_bit(inputs, self.widths)
        if self.element == Element.FLIP_FLOP and not any(inputs[len(data) :]):
            return [*map(nets.flip_flop, data, self.initial)]  # the common case, and faster
        bits = map(StateBit, repeat(self.element), data, self.initial, *controls, self.reset_to)
        return [*map(nets.state_bit, bits)]


def _check_dff(arguments: Arguments) -> Operation | None:
    element = Element.FLIP_FLOP if arguments.get("clock") is None else Element.OWN_CLOCK
    hint = "; a clock or a reset goes by name, as in dff(d, clock=clk)"
    return _register(arguments, element, "clock", hint)


def _check_latch(arguments: Arguments) -> Operation | None:
    hint = "; a reset goes by name, as in latch(d, enable, reset=r)"
    return _register(arguments, Element.LATCH, "enable", hint)


def _register(arguments: Arguments, element: Element, clock: str, hint: str) -> Operation | None:
    """Check a `dff` or a `latch`. `hint` is for someone who gave a signal as `init`."""
    width = arguments.connect("d", arguments.stated_width)
    controls = [arguments.control(name, width) for name in (clock, "reset", "set")]
    is_unknown = isinstance(arguments.get("init"), UnknownValue)
    init = 0 if is_unknown else arguments.integer("init", 0, hint)
    reset_to = arguments.integer("reset_to", init)
    if arguments.get("reset_to") is not None and arguments.get("reset") is None:
        raise CircuitError(f"this {arguments.name} has 'reset_to', but no 'reset' to act on")
    if width == UNKNOWN_WIDTH:
        return None
    initial = constant(init, width, f"the init of this {arguments.name}")
    register = _Register(
        element,
        (width, *controls),
        [circuit.UNKNOWN] * width if is_unknown else initial,
        constant(reset_to, width, f"the reset_to of this {arguments.name}"),
    )
    return Operation((width,), register, inputs=arguments.inputs)


class _Clock(Device):
    def footprint(self) -> Footprint:
        return Footprint(flip_flops=1)

    def add_to(self, nets: Nets, inputs: Sequence[int]) -> Sequence[int]:
        return [nets.clock()]


@dataclass(frozen=True)
class _Drivers(Device):
    """A row of three-state drivers."""

    widths: tuple[int, int]  # of the data and the enable

    def footprint(self) -> Footprint:
        # At most: a driver that has a wire to itself takes four neurons.
        return Footprint(neurons=4 * self.widths[0], connections=7 * self.widths[0])

    def add_to(self, nets: Nets, inputs: Sequence[int]) -> Sequence[int]:
        return [*map(nets.tristate, *_for_each_bit(inputs, self.widths))]


def _check_tristate(arguments: Arguments) -> Operation | None:
    width, enables = arguments.connect("d", arguments.stated_width), arguments.connect("enable", 1)
    if width == UNKNOWN_WIDTH:
        return None
    if enables not in (1, width, UNKNOWN_WIDTH):
        raise CircuitError(wrong_enable_width(width, enables))
    return Operation((width,), _Drivers((width, enables)), inputs=arguments.inputs)


@dataclass(frozen=True)
class _Unknowns(Device):
    add_bit: Callable[[Nets], int]
    width: int

    def footprint(self) -> Footprint:
        return Footprint(neurons=self.width)

    def add_to(self, nets: Nets, inputs: Sequence[int]) -> Sequence[int]:
        return [self.add_bit(nets) for _ in range(self.width)]


def _check_unknowns(add_bit: Callable[[Nets], int], arguments: Arguments) -> Operation | None:
    if arguments.get("width") is None and arguments.stated_width == UNKNOWN_WIDTH:
        return None
    if (width := arguments.integer("width", arguments.stated_width)) < 1:
        raise CircuitError(f"'width' of {arguments.name} is at least 1, not {brief(width)}")
    limits.check("bus_bits", width, "bits in a bus")
    return Operation((width,), _Unknowns(add_bit, width), inputs=[])


def _declaration(callee: str, contents: str) -> BuiltIn:
    return BuiltIn(
        memories.check_declaration,
        required=(),
        optional=(),
        outputs=("memory",),
        example=f"{callee}(words=32, width=8)",
        by_name=("words", "width", contents, "file", "rest", "first", "step", "address_bits"),
    )


BUILT_INS = {
    "dff": BuiltIn(
        _check_dff,
        required=("d",),
        optional=("init",),
        outputs=("q",),
        example="dff(d, init=0)",
        may_be_unknown=("init",),
        by_name=("clock", "reset", "set", "reset_to"),
    ),
    "latch": BuiltIn(
        _check_latch,
        required=("d", "enable"),
        optional=("init",),
        outputs=("q",),
        example="latch(d, enable, init=0)",
        may_be_unknown=("init",),
        by_name=("reset", "set", "reset_to"),
    ),
    "clock": BuiltIn(
        lambda arguments: Operation((1,), _Clock()),
        required=(),
        optional=(),
        outputs=("level",),
        example="clock()",
    ),
    "tristate": BuiltIn(
        _check_tristate,
        required=("d", "enable"),
        optional=(),
        outputs=("y",),
        example="tristate(d, enable)",
        may_float=True,
    ),
    "unknown": BuiltIn(
        partial(_check_unknowns, Nets.unknown),
        required=(),
        optional=("width",),
        outputs=("y",),
        example="unknown(width=8)",
    ),
    "undriven": BuiltIn(
        partial(_check_unknowns, Nets.undriven),
        required=(),
        optional=("width",),
        outputs=("y",),
        example="undriven(width=8)",
        may_float=True,
    ),
    "ram": BuiltIn(
        memories.check_ram,
        required=("address", "data", "write"),
        optional=(),
        outputs=("word",),
        example="ram(address, data, write)",
        may_be_unknown=("init", "rest"),
        word_lists=("init",),
        by_name=("clock", "init", "file", "rest"),
        declaration=_declaration("ram", "init"),
    ),
    "rom": BuiltIn(
        memories.check_rom,
        required=("address",),
        optional=("width", "data", "file"),
        outputs=("word",),
        example="rom(address, width=8, data=[1, 2, 3])",
        may_be_unknown=("rest",),
        word_lists=("data",),
        by_name=("rest",),
        declaration=_declaration("rom", "data"),
    ),
    "read": BuiltIn(
        memories.check_read,
        required=("memory", "address"),
        optional=(),
        outputs=("word",),
        example="read(memory, address)",
    ),
    "write": BuiltIn(
        memories.check_write,
        required=("memory", "address", "data", "enable"),
        optional=(),
        outputs=(),
        example="write(memory, address, data, enable)",
        by_name=("mask", "clock"),
    ),
}
