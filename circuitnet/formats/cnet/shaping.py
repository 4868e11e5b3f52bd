"""What one step takes and gives, from the widths that are known so far."""

from __future__ import annotations

from collections.abc import Callable

from circuitnet.formats.cnet.calls import (
    UNKNOWN,
    Constant,
    Given,
    Shape,
    check_targets,
    output_names,
    shape_of_call,
    shape_of_join,
)
from circuitnet.formats.cnet.drivers import span_of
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
from circuitnet.model.errors import CircuitError, brief
from circuitnet.model.limits import limits
from circuitnet.model.netlist import constant

Key = str | Step  # a signal, or the result of a nested step
_COUNT_OUTSIDE = "ones counts only inside an inequality; for the count as a bus, write popcount(x)"


class Shaper:
    """Reads `widths` and adds to `spans`. `fail` reports an error at a line, and gives UNKNOWN."""

    def __init__(
        self,
        instance: Instance,
        scope: Scope,
        widths: dict[Key, int],
        spans: dict[Slice, range],
        fail: Callable[[Exception, int], int],
    ) -> None:
        self.definition, self.sizes, self.scope = instance.definition, instance.values, scope
        self.widths, self.spans, self._fail = widths, spans, fail
        self._moot = _moot_steps(self.definition, scope)
        self._counts: set[Step] = set()  # the calls of `ones`
        self._unchecked: list[tuple[Slice, int]] = []  # read before their signal's width was known
        self._known: dict[tuple[object, ...], Shape | None] = {}

    def shape(self, step: Step) -> Shape | None:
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
                return self.width_of(target) or 1
        return 1

    def _given(self, operand: Operand, step: Step) -> Given:
        if isinstance(operand, (str, Step)):
            return self.widths.get(operand, UNKNOWN)
        try:
            if isinstance(operand, Setting):
                raise CircuitError(NOT_A_SIGNAL)
            if isinstance(operand, Integer):
                return Constant(integer(operand.formula, self.sizes))
            width = self.widths.get(operand.name)
            if width == UNKNOWN or (width is None and operand.stop is None and not operand.is_bit):
                return UNKNOWN
            bits = self.spans[operand] = span_of(operand, self.sizes, width)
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
        width = self.width_of(target)
        if width == UNKNOWN or target is None:
            return None if target else Shape((1,), inputs=[[0]])
        if width is None and value not in (0, 1):
            raise CircuitError(
                f"nothing says how wide {target!r} is; give its bits, as in"
                f" {target}[0:{max(8, value.bit_length() + (value < 0))}] = {brief(value)}"
            )
        return Shape((width or 1,), inputs=[constant(value, width or 1, self.spell(target))])

    def check_ranges(self) -> None:
        for piece, line in self._unchecked:
            if self.widths[piece.name] != UNKNOWN:
                try:
                    span_of(piece, self.sizes, self.widths[piece.name])
                except CircuitError as error:
                    self._fail(error, line)

    def width_of(self, target: Target | Step) -> int | None:
        if isinstance(target, Slice):
            return len(self.spans[target]) if target in self.spans else UNKNOWN
        return None if target is None else self.widths.get(target)

    def spell(self, target: str | Slice) -> str:
        if isinstance(target, str):
            return f"output {target!r}" if target in self.definition.outputs else repr(target)
        bits = self.spans[target]
        return repr(f"{target.name}[{bits.start}{'' if target.is_bit else f':{bits.stop}'}]")


def _moot_steps(definition: Definition, scope: Scope) -> set[Step]:
    """The calls of names that mean nothing, and their lists, which need not be lists of bits."""
    lost = definition.calls.keys() - scope.callees.keys()
    steps = definition.steps if lost else ()
    calls = [step for step in steps if isinstance(step.action, Call) and step.action.name in lost]
    nested = (operand for call in calls for operand in call.operands if isinstance(operand, Step))
    return {*calls, *(step for step in nested if step.action == JOIN)}
