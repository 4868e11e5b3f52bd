"""One circuit at given sizes: every width and every part, found without making a neuron."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from circuitnet.formats.cnet.calls import (
    UNKNOWN,
    Shape,
    port_width,
)
from circuitnet.formats.cnet.drivers import check_drivers, check_overlaps, span_of
from circuitnet.formats.cnet.formulas import SizeUnknown
from circuitnet.formats.cnet.scopes import Scope
from circuitnet.formats.cnet.shaping import Key, Shaper
from circuitnet.formats.cnet.syntax import (
    Call,
    Inequality,
    Instance,
    Slice,
    Step,
    Target,
)
from circuitnet.formats.cnet.widths import WidthInference
from circuitnet.model.caching import cached_property
from circuitnet.model.errors import MOST_PROBLEMS, CircuitError, printable
from circuitnet.model.netlist import wrong_width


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
        planner.shaper.check_ranges()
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
        self.shaper = Shaper(instance, scope, self.widths, self.plan.spans, self._fail)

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
        return [target for target in _receivers(step) if isinstance(target, (str, Step))]

    def settle(self, step: Step) -> None:
        try:
            shape = self.shaper.shape(step)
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
                shape = self.shaper.shape(step)
                outputs = shape.outputs if shape else ()
            except (CircuitError, SizeUnknown):
                return  # `settle` reports it
        for key, width in zip(_receivers(step), outputs, strict=False):
            if isinstance(key, (str, Step)) and key not in self.widths:
                self.learn(key, width)

    def _fail(self, error: Exception, line: int, note: str = "") -> int:
        if isinstance(error, CircuitError):
            self.report(f"{error}{note}", line)
        return UNKNOWN

    def _hiding(self, step: Step) -> str:
        return self.scope.hiding(step.action.name) if isinstance(step.action, Call) else ""

    def _deliver(self, step: Step, outputs: tuple[int, ...]) -> None:
        """Give each output's width to its target, or check it against the width that it has."""
        for target, width in zip(_receivers(step), outputs, strict=True):
            wanted = self.shaper.width_of(target)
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
                message = wrong_width(self.shaper.spell(target), wanted or 0, width)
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


_GUESSED = "; feedback is one bit unless a slice on the left says more, as in q[0:8] = dff(d)"


def _receivers(step: Step) -> Sequence[Target | Step]:
    return [step] if step.targets is None else step.targets
