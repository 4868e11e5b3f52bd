"""Type checking of one expression, where a signal's type is its width.

Given the widths of an expression's operands, the `Checker` raises an error or returns the
`Operation` that the expression stands for, with the widths of its results. For a call, that means
binding the arguments to ports, solving for the callee's sizes, and counting how often a one-bit
part is repeated. Width inference decides the order in which expressions are checked.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from circuitnet.formats.cnet.built_ins import NOT_A_SIGNAL, Arguments, BuiltIn
from circuitnet.formats.cnet.formulas import SizeUnknown, integer, neuron_of, sizes_in
from circuitnet.formats.cnet.hints import DOT_EXAMPLE
from circuitnet.formats.cnet.plan import (
    UNKNOWN_WIDTH,
    Component,
    Constant,
    Operation,
    Symbol,
    WidthOrValue,
)
from circuitnet.formats.cnet.resolution import ONES, Scope
from circuitnet.formats.cnet.syntax import (
    INVERT,
    SIZE,
    Call,
    Concatenation,
    Definition,
    Dot,
    Expression,
    Inequality,
    Instance,
    Integer,
    Operand,
    Operator,
    Passthrough,
    Postfix,
    Setting,
    Slice,
    Target,
)
from circuitnet.formats.cnet.weight_lists import read_weights
from circuitnet.formats.common.exclusive_or import exclusive_or
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, brief, listing, plural
from circuitnet.model.gates import NOT, gate
from circuitnet.model.limits import limits
from circuitnet.model.netlist import bind, repeats, repetitions, wrong_width
from circuitnet.model.neuron import Neuron

if TYPE_CHECKING:
    from circuitnet.builders import Builder


_Callable: TypeAlias = "Definition | Circuit | Builder | str"  # any callee but a built-in
_COUNT_OUTSIDE = "ones counts only inside an inequality; for the count as a bus, write popcount(x)"


class Checker:
    """Checks the expressions of one instance, against the `widths` that are known so far.

    It records the bits of each slice in `spans`. `fail` reports an error at a line, and returns
    the unknown width.
    """

    def __init__(
        self,
        instance: Instance,
        scope: Scope,
        widths: dict[Symbol, int],
        spans: dict[Slice, range],
        fail: Callable[[Exception, int], int],
    ) -> None:
        self.definition, self.sizes, self.scope = instance.definition, instance.values, scope
        self.widths, self.spans, self._fail = widths, spans, fail
        self._skipped = _unresolved(self.definition, scope)
        self._counts: set[Expression] = set()  # the calls of `ones`
        self._dots: dict[Operand, Neuron] = {}  # the weights of each `dot`
        self._unchecked: list[tuple[Slice, int]] = []  # slices of signals of open width
        # Most lines repeat an earlier one in all but the names, so results are remembered.
        self._known: dict[tuple[object, ...], Operation | None] = {}

    def check(self, expression: Expression) -> Operation | None:
        """Return what the expression makes, or None if that depends on an unknown width."""
        if expression in self._skipped:
            return None
        if isinstance(expression, Operator):
            return self._check_call(expression, expression.name, self._operands(expression))
        if isinstance(expression, Call):
            callee = self.scope.callees[expression.name]
            if isinstance(callee, BuiltIn):
                return self._check_built_in(expression, callee.form_of(expression))
            given = self._operands(expression)
            if callee == ONES:
                return self._check_ones(expression, given)
            return self._check_call(expression, callee, given)
        given = self._operands(expression)
        if isinstance(expression, Dot):
            return self._check_dot(expression, given[0])
        if isinstance(expression, Inequality):
            return self._check_inequality(expression, given)
        if isinstance(expression, Passthrough) and isinstance(given[0], Constant):
            return self._check_constant(expression, given[0])
        return self._check_concatenation(expression, given)  # a connection joins just one operand

    def _operands(self, expression: Expression) -> list[WidthOrValue]:
        widths = self.widths
        return [
            widths.get(operand, UNKNOWN_WIDTH)
            if isinstance(operand, str)
            else self._given(operand, expression)
            for operand in expression.operands
        ]

    def _check_call(
        self, call: Call, callee: _Callable, given: list[WidthOrValue]
    ) -> Operation | None:
        self._refuse_counts(call)
        wanted = self._stated_width(call) if Constant in map(type, given) else 1
        targets = None if call.targets is None else len(call.targets)
        key = (type(call), call.name, call.keywords, wanted, targets, *given)
        if key not in self._known:
            _check_targets(call, call.name, _output_names(callee))
            self._known[key] = _apply(callee, call, given, wanted)
        return self._known[key]

    def _check_built_in(self, call: Call, built_in: BuiltIn) -> Operation | None:
        _check_targets(call, call.name, built_in.outputs)
        self._refuse_counts(call)
        given = [
            operand if isinstance(operand, Setting) else self._given(operand, call)
            for operand in call.operands
        ]
        wanted = self._stated_width(call) if not given or Constant in map(type, given) else 1
        key = (call.name, call.keywords, wanted, *given)
        if key not in self._known:
            arguments = Arguments(call, given, wanted, self.sizes, self.scope.words)
            self._known[key] = built_in.check(arguments)
        return self._known[key]

    def _check_inequality(
        self, inequality: Inequality, given: list[WidthOrValue]
    ) -> Operation | None:
        _check_one_target(inequality)
        counted = [operand in self._counts for operand in inequality.operands]
        dots = list(map(self._dots.get, inequality.operands))
        key = (inequality.formula, *given, *counted, *dots)
        if key not in self._known:
            places: list[list[int] | Neuron] = []
            for width, is_count, dot in zip(given, counted, dots, strict=True):
                if dot is not None:
                    places.append(dot)
                    continue
                assert isinstance(width, int)  # numbers in an inequality are part of its formula
                limits.check("inequality_bus_bits", width, "bits in a bus inside an inequality")
                places.append([1 if is_count else 1 << bit for bit in range(width)])
            self._known[key] = Operation((1,), neuron_of(inequality.formula, self.sizes, places))
        return self._known[key]

    def _check_concatenation(
        self, expression: Expression, given: list[WidthOrValue]
    ) -> Operation | None:
        self._refuse_counts(expression)
        _check_one_target(expression)
        key = (Concatenation, *given)
        if key not in self._known:
            self._known[key] = _concatenate(given)
        return self._known[key]

    def _check_ones(self, expression: Call, given: list[WidthOrValue]) -> Operation | None:
        if expression.targets is not None:
            raise CircuitError(_COUNT_OUTSIDE)
        inner = expression.operands[0] if not expression.keywords and len(given) == 1 else None
        if inner is None or isinstance(inner, Integer) or inner in self._counts:
            raise CircuitError("ones takes one bus; join loose bits, as in ones([a, b, c])")
        self._refuse_counts(expression)
        self._counts.add(expression)
        return _concatenate(given)

    def _check_dot(self, dot: Dot, width: WidthOrValue) -> Operation | None:
        self._refuse_counts(dot)
        if dot.targets is not None or isinstance(width, Constant):
            raise CircuitError(DOT_EXAMPLE)
        if width == UNKNOWN_WIDTH:
            return None
        self._dots[dot], operation = read_weights(dot.weights, width)
        return operation

    def _check_constant(self, expression: Expression, given: Constant) -> Operation | None:
        _check_one_target(expression)
        target, value = (expression.targets or [None])[0], given.value
        width = self.width_of(target)
        if width == UNKNOWN_WIDTH or target is None:
            return None if target else Operation((1,), inputs=[[0]])
        if width is None and not _is_bit(given):
            raise CircuitError(
                f"nothing says how wide {target!r} is; give its bits, as in"
                f" {target}[0:{max(8, value.bit_length() + (value < 0))}] = {brief(value)}"
            )
        return Operation((width or 1,), inputs=[given.bits(width or 1, self.spell(target))])

    def _refuse_counts(self, expression: Expression) -> None:
        if self._counts and not self._counts.isdisjoint(expression.operands):
            raise CircuitError(_COUNT_OUTSIDE)
        if self._dots and not self._dots.keys().isdisjoint(expression.operands):
            raise CircuitError(DOT_EXAMPLE)

    def _stated_width(self, expression: Expression) -> int:
        """The width that the header or a slice gives the expression's left side, or else 1."""
        for target in expression.targets or ():
            if isinstance(target, Slice) or target in self.definition.outputs:
                return self.width_of(target) or 1
        return 1

    def _given(self, operand: Operand, expression: Expression) -> WidthOrValue:
        if isinstance(operand, (str, Expression)):
            return self.widths.get(operand, UNKNOWN_WIDTH)
        try:
            if isinstance(operand, Setting):
                raise CircuitError(NOT_A_SIGNAL)
            if isinstance(operand, Integer):
                is_mask = operand.formula[-1] in (INVERT, "&", "^", "|")
                return Constant(integer(operand.formula, self.sizes), is_mask)
            width = self.widths.get(operand.name)
            if width == UNKNOWN_WIDTH or (
                width is None and operand.stop is None and not operand.is_bit
            ):
                return UNKNOWN_WIDTH
            bits = self.spans[operand] = span_of(operand, self.sizes, width)
            if width is None:
                self._unchecked.append((operand, expression.line))
            return len(bits)
        except (CircuitError, SizeUnknown) as error:
            return self._fail(error, expression.line)

    def check_ranges(self) -> None:
        """Check the slices that were read before their signal's width was known."""
        for piece, line in self._unchecked:
            if self.widths[piece.name] != UNKNOWN_WIDTH:
                try:
                    span_of(piece, self.sizes, self.widths[piece.name])
                except CircuitError as error:
                    self._fail(error, line)

    def width_of(self, target: Target | Expression) -> int | None:
        if isinstance(target, Slice):
            return len(self.spans[target]) if target in self.spans else UNKNOWN_WIDTH
        return None if target is None else self.widths.get(target)

    def spell(self, target: str | Slice) -> str:
        """The target as an error message names it."""
        if isinstance(target, str):
            return f"output {target!r}" if target in self.definition.outputs else repr(target)
        bits = self.spans[target]
        return repr(f"{target.name}[{bits.start}{'' if target.is_bit else f':{bits.stop}'}]")


def _unresolved(definition: Definition, scope: Scope) -> set[Expression]:
    """The calls of undefined names, which have been reported, and the lists passed to them.

    The lists are skipped too, since `rom` misspelt would make its data look like a faulty bus.
    """
    lost = definition.calls.keys() - scope.callees.keys()
    expressions = definition.expressions if lost else ()
    calls = [
        expression
        for expression in expressions
        if isinstance(expression, Call) and expression.name in lost
    ]
    nested = (
        operand for call in calls for operand in call.operands if isinstance(operand, Expression)
    )
    return {*calls, *(expression for expression in nested if isinstance(expression, Concatenation))}


@dataclass(frozen=True)
class _Ports:
    title: str
    inputs: Mapping[str, int]
    outputs: Mapping[str, int] = field(default_factory=lambda: {"y": 1})
    repeats: bool = True


def _apply(
    callee: _Callable, call: Call, given: Sequence[WidthOrValue], wanted: int
) -> Operation | None:
    """Check a call of a gate or a circuit, and infer the callee's sizes from its arguments.

    A part whose ports are all one bit is repeated for each bit of the buses that it is given.
    Integers given to it are as wide as those buses, or else `wanted` bits wide.
    """
    widths, size_names = _declared(callee, call, len(given))
    positional, named = call.argument_indices()
    stated = {name: given[named.pop(name)] for name in size_names if name in named}
    operand_of = bind(call.name, widths, positional, named)
    arguments = {port: given[operand] for port, operand in operand_of.items()}
    sizes = _sizes(call.name, size_names, widths, arguments, stated)
    if sizes is None:
        return None
    part, ports = _instantiate(callee, list(widths), sizes)
    signals = {port: width for port, width in arguments.items() if isinstance(width, int)}
    copies = repetitions(call.name, signals) if ports.repeats else 1
    if ports.repeats and copies == 1:
        copies = wanted
        if UNKNOWN_WIDTH in (wanted, *given):
            return None
    inputs: list[int | list[int]] = []
    for port, argument in arguments.items():
        width, place = ports.inputs[port] * copies, f"input {port!r} of {ports.title}"
        if isinstance(argument, Constant):
            inputs.append(argument.bits(width, place))
        elif ports.repeats or argument in (width, UNKNOWN_WIDTH):
            inputs.append(operand_of[port])
        else:
            raise CircuitError(wrong_width(place, width, argument))
    as_written = copies == 1 and inputs == list(range(len(given)))
    outputs = tuple(width * copies for width in ports.outputs.values())
    return Operation(outputs, part, copies, None if as_written else inputs)


def _check_targets(expression: Expression, callee: str, outputs: Sequence[str]) -> None:
    """Refuse a left side that does not name each output once."""
    count = 1 if expression.targets is None else len(expression.targets)
    if count == len(outputs):
        return
    if callee == "write" and not outputs:
        raise CircuitError("write gives no signal, so it stands on a line of its own, with no '='")
    has = f"{callee} has {plural(len(outputs), 'output')} ({listing(outputs)})"
    if expression.targets is None:
        raise CircuitError(f"{has}, so it needs a line of its own, with a name for each")
    hint = "; '_' drops one" if count < len(outputs) else ""
    raise CircuitError(f"{has}, but the left side names {count}{hint}")


def _check_one_target(expression: Expression) -> None:
    if expression.targets is not None and (count := len(expression.targets)) != 1:
        raise CircuitError(f"the right side is one signal, but the left side names {count}")


def _is_bit(given: Constant) -> bool:
    return given.value in (0, 1) or (given.is_mask and ~given.value in (0, 1))


def _concatenate(given: list[WidthOrValue]) -> Operation | None:
    if not given:
        raise CircuitError("[] joins nothing, and a signal has at least one bit")
    inputs: list[int | list[int]] = []
    for index, item in enumerate(given):
        if isinstance(item, Constant) and not _is_bit(item):
            raise CircuitError(f"only 0 and 1 can be joined into a bus, not {brief(item.value)}")
        inputs.append([item.value & 1] if isinstance(item, Constant) else index)
    if UNKNOWN_WIDTH in given:
        return None
    width = sum(item if isinstance(item, int) else 1 for item in given)
    limits.check("bus_bits", width, "bits in a bus")
    return Operation((width,), inputs=inputs)


def _output_names(callee: _Callable) -> list[str]:
    """The callee's outputs, whatever its size."""
    if isinstance(callee, Definition | Circuit):
        return list(callee.outputs)
    if isinstance(callee, str):
        return ["y"]
    return [port.partition("[")[0] for port in callee.signature.partition("-> ")[2].split(", ")]


def port_width(name: str, formula: Postfix, sizes: Mapping[str, int]) -> int:
    width = integer(formula, sizes)
    if width < 1:
        raise CircuitError(f"port {name!r} must have at least one bit, not {brief(width)}")
    limits.check("bus_bits", width, f"bits in port {name!r}")
    return width


def _declared(callee: _Callable, call: Call, count: int) -> tuple[dict[str, Postfix], list[str]]:
    """The callee's inputs, each with the formula of its width where sizes matter, and its sizes."""
    if isinstance(callee, Definition):
        return callee.inputs, callee.sizes
    if isinstance(callee, Circuit):
        return dict.fromkeys(callee.inputs, ()), []
    if isinstance(callee, str):
        return dict.fromkeys(_gate_inputs(call, count), ()), []
    widths = {
        port: (*(SIZE + size for size in sizes), *["*"] * (len(sizes) - 1))
        for port, sizes in callee.input_sizes.items()
    }
    return widths, list(callee.sizes)


def _gate_inputs(call: Call, count: int) -> list[str]:
    name = call.name
    if name == "not":
        count = 1
    elif count < 2:
        across = {"and": "and_reduce", "or": "or_reduce", "xor": "parity"}.get(name)
        hint = f"; for the bits of one bus, write {across}(x)" if across and count else ""
        raise CircuitError(f"{name} takes two or more inputs, but is given {count}{hint}")
    numbered = [f"x{number + 1}" for number in range(count)]
    return ["a", "b"][:count] if count <= 2 and not {*call.keywords} & {*numbered} else numbered


def _sizes(
    callee: str,
    names: list[str],
    widths: Mapping[str, Postfix],
    arguments: Mapping[str, WidthOrValue],
    stated: Mapping[str, WidthOrValue],
) -> tuple[int, ...] | None:
    """Each size as its keyword states it, or else as solved from the width of an argument."""
    if not names:
        return ()
    sizes: dict[str, int] = {}
    for name, size in stated.items():
        if size == UNKNOWN_WIDTH:
            return None
        if not isinstance(size, Constant) or size.value < 1:
            raise CircuitError(f"size {name!r} of {callee} is a whole number, at least 1")
        sizes[name] = size.value
    # Two values of n give the same `n // 2`, so ports of such widths are tried last.
    for port in sorted(widths, key=lambda port: "//" in widths[port]) * len(names):
        width = arguments[port]
        unknown = [name for name in sizes_in(widths[port]) if name not in sizes]
        if len(unknown) == 1 and isinstance(width, int) and width != UNKNOWN_WIDTH:
            solved = _solve(widths[port], unknown[0], width, sizes)
            if solved is None:
                raise CircuitError(
                    f"no value of {unknown[0]!r} makes input {port!r} of {callee}"
                    f" {plural(width, 'bit')} wide"
                )
            sizes[unknown[0]] = solved
    missing = [name for name in names if name not in sizes]
    if missing and UNKNOWN_WIDTH not in arguments.values():
        raise CircuitError(
            f"no argument's width gives size {missing[0]!r} of {callee};"
            f" state it, as in {callee}(..., {missing[0]}=8)"
        )
    return None if missing else tuple(sizes[name] for name in names)


def _solve(formula: Postfix, name: str, width: int, sizes: Mapping[str, int]) -> int | None:
    """The least size at which a monotonic formula equals `width`, found by bisection."""
    if len(formula) == 1:
        return width

    def excess(size: int) -> int:
        return integer(formula, {**sizes, name: size}) - width

    sign = 1 if excess(limits.bus_bits) >= excess(1) else -1
    size = bisect_left(range(limits.bus_bits), 0, lo=1, key=lambda size: sign * excess(size))
    return None if excess(size) else size


def _instantiate(
    callee: _Callable, inputs: list[str], sizes: tuple[int, ...]
) -> tuple[Component, _Ports]:
    if isinstance(callee, str):
        return _gate(callee, len(inputs)), _Ports(callee, dict.fromkeys(inputs, 1))
    if not isinstance(callee, Definition):
        part = callee if isinstance(callee, Circuit) else callee.make(*sizes)
        return part, _Ports(part.title, part.inputs, part.outputs, repeats(part))
    instance = Instance(callee, sizes)
    title, values = instance.title, instance.values
    try:
        ins, outs = (
            {name: port_width(name, formula, values) for name, formula in ports.items()}
            for ports in (callee.inputs, callee.outputs)
        )
    except CircuitError as error:
        raise CircuitError(f"in {title}, {error}") from None
    return instance, _Ports(title, ins, outs, not sizes and {*ins.values(), *outs.values()} <= {1})


def _gate(name: str, fan_in: int) -> Neuron | Circuit:
    if name in ("xor", "xnor"):
        return exclusive_or(name, fan_in)
    return NOT if name == "not" else gate(name, fan_in)


def span_of(piece: Slice, sizes: Mapping[str, int], width: int | None) -> range:
    """The bits that a slice means, checked against its signal's width if that is known."""
    start = integer(piece.start, sizes)
    if piece.is_bit:
        stop = start + 1
    elif piece.stop is not None:
        stop = integer(piece.stop, sizes)
    elif width is None:
        raise CircuitError(
            f"this slice needs an end, since nothing says how wide {piece.name!r} is"
        )
    else:
        stop = width
    if 0 <= start < stop <= (limits.bus_bits if width is None else width):
        return range(start, stop)
    ends = f"{brief(start)}:{'' if piece.stop is None else brief(stop)}"
    written = repr(f"{piece.name}[{brief(start) if piece.is_bit else ends}]")
    if start < 0 or stop < 0:
        raise CircuitError(f"{written} is out of range: bits are counted from 0")
    if start == stop and piece.stop is not None:
        raise CircuitError(f"{written} is empty: a slice stops before its second number")
    if start > stop and piece.stop is not None:
        raise CircuitError(
            f"{written} is reversed: bits {brief(stop)} to {brief(start)} are"
            f" [{brief(stop)}:{brief(start + 1)}]"
        )
    if width is None:
        limits.check("bus_bits", stop, f"bits in {piece.name!r}")
    raise CircuitError(f"{written} is out of range: {piece.name!r} has {plural(width or 0, 'bit')}")
