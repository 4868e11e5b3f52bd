"""Width inference: it finds the width of every signal in a circuit, and makes the circuit's plan.

The header, and slices on the left of statements, give the first widths. Statements may come in any
order, so a worklist holds each expression back until its operands have widths. Checking it then
gives the widths of its targets, which may release others.

Expressions that are still waiting at the end are on or after a feedback loop. Some results are
certain anyway: an inequality is one bit, and a circuit without sizes declares its outputs. If a
loop is still open after those, one signal on it is taken to be one bit, and inference goes on.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from circuitnet.formats.cnet.checking import Checker, port_width, span_of
from circuitnet.formats.cnet.formulas import SizeUnknown
from circuitnet.formats.cnet.plan import UNKNOWN_WIDTH, Plan, Symbol
from circuitnet.formats.cnet.resolution import Report, Scope, check_drivers
from circuitnet.formats.cnet.syntax import Call, Expression, Inequality, Instance, Slice, Target
from circuitnet.model.errors import MOST_PROBLEMS, CircuitError, printable
from circuitnet.model.netlist import wrong_width

_GUESSED = "; feedback is one bit unless a slice on the left says more, as in q[0:8] = dff(d)"


def infer_widths(instance: Instance, scope: Scope) -> Plan:
    """Check an instance and return its plan, which lists any errors in `faults`.

    An instance without its sizes is checked for whatever does not depend on them.
    """
    inference = _Inference(instance, scope)
    try:
        inference.declare()
        inference.infer(instance.definition.expressions)
        inference.checker.check_ranges()
    except _TooManyFaults:
        pass
    return inference.plan


class _TooManyFaults(Exception):
    """More faults have been found than are shown."""


class _Worklist(ABC):
    """The order of inference: each expression is visited once, when its operands have widths.

    Every signal that is needed must be driven by some expression, or have a width beforehand.
    """

    def __init__(self) -> None:
        self.widths: dict[Symbol, int] = {}
        self.assumed: set[Symbol] = set()  # left open by feedback, and so taken to be one bit
        self._ready: list[tuple[Expression, Iterator[Symbol]]] = []
        self._waiting: dict[Symbol, list[tuple[Expression, Iterator[Symbol]]]] = {}
        self._readers = defaultdict[Symbol, list[Expression]](
            list
        )  # filled only if there is feedback
        self._to_predict: dict[Expression, None] = {}

    @abstractmethod
    def needs(self, expression: Expression) -> Iterable[Symbol]:
        """The signals whose widths the expression depends on."""

    @abstractmethod
    def drives(self, expression: Expression) -> Iterable[Symbol]:
        """The signals whose widths depend on the expression."""

    @abstractmethod
    def visit(self, expression: Expression) -> None:
        """Check an expression whose needs are met, and learn the width of all that it drives."""

    @abstractmethod
    def predict(self, expression: Expression) -> None:
        """Learn the widths that are certain even though some operands have none yet."""

    def learn(self, key: Symbol, width: int) -> None:
        """Record a width, and wake the expressions that were waiting for it."""
        self.widths[key] = width
        if key in self._waiting:
            self._ready += self._waiting.pop(key)
        if key in self._readers:
            self._to_predict.update(dict.fromkeys(self._readers.pop(key)))

    def infer(self, expressions: Sequence[Expression]) -> None:
        """Visit every expression."""
        for expression in expressions:
            self._ready.append((expression, iter(self.needs(expression))))
            self._advance()
        if self._waiting:
            stuck = {expression for waiting in self._waiting.values() for expression, _ in waiting}
            self._break_feedback([expression for expression in expressions if expression in stuck])

    def _advance(self) -> None:
        ready, widths = self._ready, self.widths
        while ready:
            entry = expression, needed = ready.pop()
            for key in needed:
                if key not in widths:
                    self._waiting.setdefault(key, []).append(entry)
                    break
            else:
                self.visit(expression)

    def _break_feedback(self, stuck: list[Expression]) -> None:
        drivers = {key: expression for expression in stuck for key in self.drives(expression)}
        widths, readers = self.widths, self._readers
        for expression in stuck:
            for key in self.needs(expression):
                if key not in widths:
                    readers[key].append(expression)
        self._to_predict = dict.fromkeys(stuck)
        self._predict_all()
        # Follow unknown widths back to their drivers. A signal that is met twice is on a loop.
        for start in drivers:
            trail = {} if start in widths else {start: None}
            while trail:
                key = next(reversed(trail))
                if key in self.widths:
                    trail.popitem()
                    continue
                needed = next(k for k in self.needs(drivers[key]) if k not in self.widths)
                if needed in trail:
                    self.assumed.add(needed)
                    self.learn(needed, 1)
                    self._predict_all()
                trail[needed] = None

    def _predict_all(self) -> None:
        self._advance()
        while self._to_predict:
            batch, self._to_predict = self._to_predict, {}
            for expression in batch:
                if any(key not in self.widths for key in self.drives(expression)):
                    self.predict(expression)
                    self._advance()


class _Inference(_Worklist):
    def __init__(self, instance: Instance, scope: Scope) -> None:
        super().__init__()
        self.definition, self.sizes, self.scope = instance.definition, instance.values, scope
        self.plan = Plan(instance, self.widths)
        self.checker = Checker(instance, scope, self.widths, self.plan.spans, self._fail)

    def report(self, message: str, line: int) -> None:
        self.plan.faults[printable(message), line] = None
        if len(self.plan.faults) > MOST_PROBLEMS:
            raise _TooManyFaults

    def declare(self) -> None:
        """Learn the widths that the header and the slices on the left give."""
        definition, widths = self.definition, self.widths
        for name, formula in [*definition.inputs.items(), *definition.outputs.items()]:
            try:
                width = port_width(name, formula, self.sizes)
            except (CircuitError, SizeUnknown) as error:
                width = self._fail(error, definition.line)
            if widths.setdefault(name, width) != width and UNKNOWN_WIDTH not in (
                width,
                widths[name],
            ):
                message = f"output {name!r} is the input of that name, so it must be as wide"
                self.report(message, definition.line)
        widths.update(dict.fromkeys(check_drivers(definition, self.report), UNKNOWN_WIDTH))
        pieces: dict[str, list[tuple[range, int]]] = {}
        for expression in definition.expressions:
            for target in expression.targets or ():
                if isinstance(target, Slice) and widths.get(target.name) != UNKNOWN_WIDTH:
                    try:
                        bits = span_of(target, self.sizes, widths.get(target.name))
                        self.plan.spans[target] = bits
                        pieces.setdefault(target.name, []).append((bits, expression.line))
                    except (CircuitError, SizeUnknown) as error:
                        widths[target.name] = self._fail(error, expression.line)
        for name, driven in pieces.items():
            widths.setdefault(name, max(bits.stop for bits, _ in driven))
            if not definition.may_float:
                _check_overlaps(name, driven, self.report)

    def needs(self, expression: Expression) -> Iterator[Symbol]:
        for operand in expression.operands:
            if isinstance(operand, (str, Expression)):
                yield operand
            elif isinstance(operand, Slice) and operand.stop is None and not operand.is_bit:
                yield operand.name

    def drives(self, expression: Expression) -> list[Symbol]:
        return [
            target for target in _targets_of(expression) if isinstance(target, (str, Expression))
        ]

    def visit(self, expression: Expression) -> None:
        try:
            operation = self.checker.check(expression)
            if operation is not None:
                self.plan.operations[expression] = operation
                self._assign(expression, operation.outputs)
                return
        except (CircuitError, SizeUnknown) as error:
            self._fail(error, expression.line, self._hiding(expression))
        for key in self.drives(expression):
            if key not in self.widths:
                self.learn(key, UNKNOWN_WIDTH)

    def predict(self, expression: Expression) -> None:
        outputs: Sequence[int] = (1,) if isinstance(expression, Inequality) else ()
        if isinstance(expression, Call):
            try:
                operation = self.checker.check(expression)
                outputs = operation.outputs if operation else ()
            except (CircuitError, SizeUnknown):
                return  # `visit` reports it
        for key, width in zip(_targets_of(expression), outputs, strict=False):
            if isinstance(key, (str, Expression)) and key not in self.widths:
                self.learn(key, width)

    def _fail(self, error: Exception, line: int, note: str = "") -> int:
        if isinstance(error, CircuitError):
            self.report(f"{error}{note}", line)
        return UNKNOWN_WIDTH

    def _hiding(self, expression: Expression) -> str:
        return self.scope.hiding(expression.name) if type(expression) is Call else ""

    def _assign(self, expression: Expression, outputs: tuple[int, ...]) -> None:
        """Give each output's width to its target, or check it against the width that it has."""
        for target, width in zip(_targets_of(expression), outputs, strict=True):
            wanted = self.checker.width_of(target)
            if wanted is None and isinstance(target, (str, Expression)):
                self.learn(target, width)
            elif wanted in (width, UNKNOWN_WIDTH) or target is None:
                continue
            elif isinstance(target, Expression) or target in self.assumed:
                example = target if isinstance(target, str) else "q"
                self.report(
                    "the width of this feedback depends on itself; state it with a slice on the"
                    f" left, as in {example}[0:8] = ...",
                    expression.line,
                )
            else:
                message = wrong_width(self.checker.spell(target), wanted or 0, width)
                guessed = width == 1 and self.assumed and self._rests_on_a_guess(expression)
                self.report(
                    message + (_GUESSED if guessed else self._hiding(expression)), expression.line
                )

    def _rests_on_a_guess(self, expression: Expression) -> bool:
        """Whether the expression's width goes back to feedback that was taken to be one bit."""
        drivers = {
            key: other for other in self.definition.expressions for key in self.drives(other)
        }
        pending = [expression]
        for reader in pending:
            for key in self.needs(reader):
                if key in self.assumed:
                    return True
                pending += [drivers.pop(key)] if key in drivers else []
        return False


def _targets_of(expression: Expression) -> Sequence[Target | Expression]:
    return [expression] if expression.targets is None else expression.targets


def _check_overlaps(name: str, pieces: list[tuple[range, int]], report: Report) -> None:
    """Report bits that two of a signal's slices drive. Each slice comes with its line."""
    reach, reached_on = 0, 0
    for bits, line in sorted(pieces, key=lambda piece: piece[0].start):
        if bits.start < reach:
            bit, (first, second) = f"{name}[{bits.start}]", sorted([line, reached_on])
            report(f"{bit!r} is driven twice: first on line {first}", second)
        if bits.stop > reach:
            reach, reached_on = bits.stop, line
