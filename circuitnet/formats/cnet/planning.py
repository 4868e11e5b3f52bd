"""One circuit at given sizes: every width and every part, found without making a neuron."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from circuitnet.formats.cnet.calls import (
    UNKNOWN,
    Constant,
    Given,
    Shape,
    check_targets,
    output_names,
    port_width,
    shape_of_call,
    shape_of_join,
)
from circuitnet.formats.cnet.drivers import check_drivers, check_overlaps, span_of
from circuitnet.formats.cnet.formulas import SizeUnknown, integer, neuron_of
from circuitnet.formats.cnet.scopes import ONES, Scope
from circuitnet.formats.cnet.storage import NOT_A_SIGNAL, StorageCall
from circuitnet.formats.cnet.syntax import (
    CONNECT,
    JOIN,
    STORAGE,
    Call,
    Definition,
    Inequality,
    Instance,
    Integer,
    Operand,
    Setting,
    Slice,
    Step,
    Target,
)
from circuitnet.formats.widths import WidthInference
from circuitnet.model.errors import MOST_PROBLEMS, CircuitError, brief, printable
from circuitnet.model.limits import limits
from circuitnet.model.netlist import constant, wrong_width

Key = str | Step  # a signal, or the result of a nested step


@dataclass
class Plan:
    """All that building needs. `faults` holds each message with its line."""

    instance: Instance
    widths: dict[Key, int]
    shapes: dict[Step, Shape] = field(default_factory=dict)
    spans: dict[Slice, range] = field(default_factory=dict)
    faults: dict[tuple[str, int], None] = field(default_factory=dict)

    @cached_property
    def callees(self) -> dict[Instance, int]:
        """The circuits of `.cnet` files that this one calls, each with a line that does."""
        shapes = self.shapes.items()
        return {s.part: step.line for step, s in shapes if isinstance(s.part, Instance)}


def plan(instance: Instance, scope: Scope) -> Plan:
    """With its sizes left out, a circuit is checked for whatever does not depend on them."""
    planner = _Planner(instance, scope)
    try:
        planner.declare()
        planner.infer(instance.definition.steps)
        planner.check_ranges()
    except _Enough:
        pass
    return planner.plan


class _Enough(Exception):
    """More faults have been found than are shown."""


class _Planner(WidthInference[Step, Key]):
    def __init__(self, instance: Instance, scope: Scope) -> None:
        super().__init__()
        self.definition, self.sizes, self.scope = instance.definition, instance.values, scope
        self.plan = Plan(instance, self.widths)
        self._moot = _moot_steps(self.definition, scope)
        self._counts: set[Step] = set()  # the calls of `ones`
        self._unchecked: list[tuple[Slice, int]] = []  # read before their signal's width was known
        self._known: dict[tuple[object, ...], Shape | None] = {}

    def report(self, message: str, line: int) -> None:
        self.plan.faults[printable(message), line] = None
        if len(self.plan.faults) > MOST_PROBLEMS:
            raise _Enough

    def declare(self) -> None:
        """Learn the widths that the header and the slices on the left give."""
        definition, widths = self.definition, self.widths
        for name, formula in [*definition.inputs.items(), *definition.outputs.items()]:
            try:
                width = port_width(name, formula, self.sizes)
            except (CircuitError, SizeUnknown) as error:
                width = self._fail(error, definition.line)
            if widths.setdefault(name, width) != width and UNKNOWN not in (width, widths[name]):
                message = f"output {name!r} is the input of that name, so it must be as wide"
                self.report(message, definition.line)
        widths.update(dict.fromkeys(check_drivers(definition, self.report), UNKNOWN))
        pieces: dict[str, list[tuple[range, int]]] = {}
        for step in definition.steps:
            for target in step.targets or ():
                if isinstance(target, Slice) and widths.get(target.name) != UNKNOWN:
                    try:
                        bits = span_of(target, self.sizes, widths.get(target.name))
                        self.plan.spans[target] = bits
                        pieces.setdefault(target.name, []).append((bits, step.line))
                    except (CircuitError, SizeUnknown) as error:
                        widths[target.name] = self._fail(error, step.line)
        for name, driven in pieces.items():
            widths.setdefault(name, max(bits.stop for bits, _ in driven))
            check_overlaps(name, driven, self.report)

    def needs(self, step: Step) -> Iterator[Key]:
        for operand in step.operands:
            if isinstance(operand, (str, Step)):
                yield operand
            elif isinstance(operand, Slice) and operand.stop is None and not operand.is_bit:
                yield operand.name

    def drives(self, step: Step) -> list[Key]:
        return [target for target in _receivers(step) if isinstance(target, str | Step)]

    def settle(self, step: Step) -> None:
        try:
            shape = self._shape(step)
            if shape is not None:
                self.plan.shapes[step] = shape
                self._deliver(step, shape.outputs)
                return
        except (CircuitError, SizeUnknown) as error:
            self._fail(error, step.line, self._hiding(step))
        for key in self.drives(step):
            if key not in self.widths:
                self.learn(key, UNKNOWN)

    def foresee(self, step: Step) -> None:
        outputs: Sequence[int] = (1,) if isinstance(step.action, Inequality) else ()
        if isinstance(step.action, Call):
            try:
                shape = self._shape(step)
                outputs = shape.outputs if shape else ()
            except (CircuitError, SizeUnknown):
                return  # `settle` reports it
        for key, width in zip(_receivers(step), outputs, strict=False):
            if isinstance(key, str | Step) and key not in self.widths:
                self.learn(key, width)

    def check_ranges(self) -> None:
        for piece, line in self._unchecked:
            if self.widths[piece.name] != UNKNOWN:
                try:
                    span_of(piece, self.sizes, self.widths[piece.name])
                except CircuitError as error:
                    self._fail(error, line)

    def _fail(self, error: Exception, line: int, note: str = "") -> int:
        if isinstance(error, CircuitError):
            self.report(f"{error}{note}", line)
        return UNKNOWN

    def _hiding(self, step: Step) -> str:
        return self.scope.hiding(step.action.name) if isinstance(step.action, Call) else ""

    def _shape(self, step: Step) -> Shape | None:
        action, widths = step.action, self.widths
        if step in self._moot:
            return None
        if isinstance(action, Call) and action.name in STORAGE:
            return self._shape_of_storage(step, action)
        given = [
            widths.get(operand, UNKNOWN) if isinstance(operand, str) else self._given(operand, step)
            for operand in step.operands
        ]
        if action == CONNECT and isinstance(given[0], Constant):
            return self._shape_of_constant(step, given[0].value)
        counted = [operand in self._counts for operand in step.operands] if self._counts else []
        if isinstance(action, Call) and self.scope.callees[action.name] == ONES:
            return self._shape_of_count(step, given)
        if any(counted) and not isinstance(action, Inequality):
            raise CircuitError(_COUNT_OUTSIDE)
        wanted = self._stated_width(step) if Constant in map(type, given) else 1
        key = (
            action,
            wanted,
            None if step.targets is None else len(step.targets),
            len(given),
            *given,
            *counted,
        )
        shape = self._known.get(key)
        if shape is None and key not in self._known:
            counted = counted or [False] * len(given)
            shape = self._known[key] = self._work_out(step, given, counted, wanted)
        return shape

    def _stated_width(self, step: Step) -> int:
        """The width that the header or a slice gives the step's left side, or else 1."""
        for target in step.targets or ():
            if isinstance(target, Slice) or target in self.definition.outputs:
                return self._width_of(target) or 1
        return 1

    def _given(self, operand: Operand, step: Step) -> Given:
        try:
            if isinstance(operand, Setting):
                raise CircuitError(NOT_A_SIGNAL)
            if isinstance(operand, Integer):
                return Constant(integer(operand.formula, self.sizes))
            if not isinstance(operand, Slice):
                return self.widths.get(operand, UNKNOWN)
            width = self.widths.get(operand.name)
            if width == UNKNOWN or (width is None and operand.stop is None and not operand.is_bit):
                return UNKNOWN
            bits = self.plan.spans[operand] = span_of(operand, self.sizes, width)
            if width is None:
                self._unchecked.append((operand, step.line))
            return len(bits)
        except (CircuitError, SizeUnknown) as error:
            return self._fail(error, step.line)

    def _work_out(
        self, step: Step, given: list[Given], counted: list[bool], wanted: int
    ) -> Shape | None:
        action = step.action
        if isinstance(action, Call):
            callee = self.scope.callees[action.name]
            check_targets(step, action.name, output_names(callee))
            return shape_of_call(callee, action, given, wanted)
        check_targets(step, "", [""])
        if not isinstance(action, Inequality):
            return shape_of_join(given)
        places = []
        for width, is_count in zip(given, counted, strict=True):
            assert isinstance(width, int)  # numbers in an inequality are part of its formula
            limits.check("inequality_bus_bits", width, "bits in a bus inside an inequality")
            places.append([1 if is_count else 1 << bit for bit in range(width)])
        return Shape((1,), neuron_of(action.formula, self.sizes, places))

    def _shape_of_storage(self, step: Step, action: Call) -> Shape | None:
        check_targets(step, action.name, ["q" if action.name == "dff" else "word"])
        if self._counts and any(isinstance(o, Step) and o in self._counts for o in step.operands):
            raise CircuitError(_COUNT_OUTSIDE)
        given = [
            operand if isinstance(operand, Setting) else self._given(operand, step)
            for operand in step.operands
        ]
        wanted = self._stated_width(step) if Constant in map(type, given) else 1
        key = (action, wanted, *given)
        if key not in self._known:
            self._known[key] = StorageCall(action, given, self.sizes).shape(wanted, self.scope)
        return self._known[key]

    def _shape_of_count(self, step: Step, given: list[Given]) -> Shape | None:
        if step.targets is not None:
            raise CircuitError(_COUNT_OUTSIDE)
        inner = step.operands[0] if step.action == (ONES, ()) and len(given) == 1 else None
        if inner is None or isinstance(inner, Integer) or inner in self._counts:
            raise CircuitError("ones takes one bus; join loose bits, as in ones([a, b, c])")
        self._counts.add(step)
        return shape_of_join(given)

    def _shape_of_constant(self, step: Step, value: int) -> Shape | None:
        check_targets(step, "", [""])
        target = (step.targets or [None])[0]
        width = self._width_of(target)
        if width == UNKNOWN or target is None:
            return None if target else Shape((1,), inputs=[[0]])
        if width is None and value not in (0, 1):
            raise CircuitError(
                f"nothing says how wide {target!r} is; give its bits, as in"
                f" {target}[0:{max(8, value.bit_length() + (value < 0))}] = {brief(value)}"
            )
        return Shape((width or 1,), inputs=[constant(value, width or 1, self._spell(target))])

    def _deliver(self, step: Step, outputs: tuple[int, ...]) -> None:
        """Give each output's width to its target, or check it against the width that it has."""
        for target, width in zip(_receivers(step), outputs, strict=True):
            wanted = self._width_of(target)
            if wanted is None and isinstance(target, (str, Step)):
                self.learn(target, width)
            elif wanted in (width, UNKNOWN) or target is None:
                continue
            elif isinstance(target, Step) or target in self.assumed:
                example = target if isinstance(target, str) else "q"
                self.report(
                    "the width of this feedback depends on itself; state it with a slice on the"
                    f" left, as in {example}[0:8] = ...",
                    step.line,
                )
            else:
                message = wrong_width(self._spell(target), wanted or 0, width)
                guessed = width == 1 and self.assumed and self._rests_on_a_guess(step)
                self.report(message + (_GUESSED if guessed else self._hiding(step)), step.line)

    def _rests_on_a_guess(self, step: Step) -> bool:
        """Whether the step's width goes back to feedback that was taken to be one bit."""
        drivers = {key: other for other in self.definition.steps for key in self.drives(other)}
        pending = [step]
        for reader in pending:
            for key in self.needs(reader):
                if key in self.assumed:
                    return True
                pending += [drivers.pop(key)] if key in drivers else []
        return False

    def _width_of(self, target: Target | Step) -> int | None:
        if isinstance(target, Slice):
            return len(self.plan.spans[target]) if target in self.plan.spans else UNKNOWN
        return None if target is None else self.widths.get(target)

    def _spell(self, target: str | Slice) -> str:
        if isinstance(target, str):
            return f"output {target!r}" if target in self.definition.outputs else repr(target)
        bits = self.plan.spans[target]
        return repr(f"{target.name}[{bits.start}{'' if target.is_bit else f':{bits.stop}'}]")


_GUESSED = "; feedback is one bit unless a slice on the left says more, as in q[0:8] = dff(d)"
_COUNT_OUTSIDE = "ones counts only inside an inequality; for the count as a bus, write popcount(x)"


def _moot_steps(definition: Definition, scope: Scope) -> set[Step]:
    """The calls of names that mean nothing, and their lists, which need not be lists of bits."""
    lost = definition.calls.keys() - scope.callees.keys()
    steps = definition.steps if lost else ()
    calls = [step for step in steps if isinstance(step.action, Call) and step.action.name in lost]
    nested = (operand for call in calls for operand in call.operands if isinstance(operand, Step))
    return {*calls, *(step for step in nested if step.action == JOIN)}


def _receivers(step: Step) -> Sequence[Target | Step]:
    return [step] if step.targets is None else step.targets
