"""Name resolution: what each called name means, and whether each signal has one driver.

`open_scopes` follows the `use` lines, parses each file once, and gives each file a `Scope`. A name
is looked up among the file's own circuits, then those of the files it uses, then the gates and
built-ins, and last the builders. Only the primitives cannot be shadowed. Circuits that call
themselves, and files that use themselves, are reported here.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from circuitnet.formats.cnet.built_ins import BUILT_INS, PRIMITIVES, BuiltIn
from circuitnet.formats.cnet.hints import DOT_EXAMPLE, meant_by
from circuitnet.formats.cnet.parser import parse
from circuitnet.formats.cnet.syntax import Definition, File
from circuitnet.formats.common.hierarchy import parts_first
from circuitnet.formats.hack_binary import read_words
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import (
    CircuitError,
    Problem,
    Problems,
    Source,
    printable,
    suggest,
)
from circuitnet.model.limits import limits
from circuitnet.model.unknowns import UNDRIVEN
from circuitnet.system.files import read_source

if TYPE_CHECKING:
    from circuitnet.builders import Builder

GATES = frozenset({"nand", "and", "or", "nor", "xor", "xnor", "not"})
ONES = "ones"
_PREDEFINED = GATES | {ONES, *BUILT_INS}

Report = Callable[[str, int], None]  # takes a message and its line
Load = Callable[[Path], Circuit]
Callee: TypeAlias = "Definition | Circuit | Builder | BuiltIn | str"  # a string is a gate, or ONES

_MOST_HOPS = 12  # the names of a cycle that a message shows


@dataclass(eq=False)
class Scope:
    """The names that one file can call.

    `used` holds the circuits that its `use` lines bring in, by name and then by path.
    """

    file: File
    used: dict[str, dict[str, Definition | Circuit]] = field(default_factory=dict)
    callees: dict[str, Callee] = field(default_factory=dict)  # only the names that resolve
    _words: dict[str, tuple[list[int], int]] = field(default_factory=dict)

    def find(self, name: str) -> Definition | Circuit | None:
        """The file's own circuit of that name, or else a used one."""
        if name in self.file.definitions:
            return self.file.definitions[name]
        paths = {circuit: path for path, circuit in self.used.get(name, {}).items()}
        if len(paths) > 1:
            first, second, *_ = paths.values()
            raise CircuitError(f"{name!r} is a circuit of both {first!r} and {second!r}")
        return next(iter(paths), None)

    def hiding(self, name: str) -> str:
        """A note for the end of an error, if the called name shadows another, or else nothing."""
        if name in self.file.definitions:
            place = f"the circuit on line {self.file.definitions[name].line}"
        elif name in self.used and name not in PRIMITIVES:
            place = f"the circuit in {next(iter(self.used[name]))!r}"
        else:
            return ""
        if name in self.file.definitions and name in self.used:
            hidden = f"the one in {next(iter(self.used[name]))!r}"
        elif name in _PREDEFINED or name in _builders():
            hidden = "the built-in one"
        else:
            return ""
        return f"; {name!r} here is {place}, which hides {hidden}"

    def words(self, written: str) -> tuple[list[int], int]:
        """The words of a rom's file, whose path is relative to this one, and their width."""
        if written not in self._words:
            self._words[written] = read_words(Path(self.file.source.name).parent / written)
        return self._words[written]

    def resolve(self, name: str, caller: Definition) -> None:
        """Find what a name that `caller` calls means, and record it in `callees`."""
        found = None if name in PRIMITIVES else self.find(name)
        callee = (
            found or BUILT_INS.get(name) or (name if name in _PREDEFINED else _builders().get(name))
        )
        if callee is None and not self.file.incomplete:
            known = [*_builders(), *sorted(_PREDEFINED), *self.used, *self.file.definitions]
            hint = suggest(name, known)
            if not hint and name in caller.inputs:
                hint = f"; AND is written {name} & (...)"
            message = f"there is no gate or circuit named {name!r}{printable(hint)}"
            raise CircuitError(DOT_EXAMPLE if name == "dot" else message)
        if callee is not None and not (isinstance(callee, Definition) and callee.broken):
            self.callees[name] = callee


def open_scopes(text: str, source: Source, load: Load, problems: Problems) -> list[Scope]:
    """Parse `text` and all the files that it uses, and resolve their calls.

    There is a scope for each file, and that of `text` comes last.
    """
    scopes = _Files(load, problems).open(text, source)
    for scope in scopes:
        for definition in scope.file.definitions.values():
            for name, line in definition.calls.items():
                try:
                    scope.resolve(name, definition)
                except CircuitError as error:
                    problems.add(Problem(str(error), definition.source, line))
        for definition in _refuse_recursion(scope, problems):
            callees = (scope.callees[name] for name in definition.calls if name in scope.callees)
            definition.may_float = any(map(_may_float, callees))
    return scopes


def _may_float(callee: Callee) -> bool:
    if isinstance(callee, Circuit):
        return UNDRIVEN in callee.neurons
    return isinstance(callee, Definition | BuiltIn) and callee.may_float


def _builders() -> dict[str, Builder]:
    from circuitnet.builders import catalogue

    return catalogue


class _Files:
    """Reads each used file once, depth first."""

    def __init__(self, load: Load, problems: Problems) -> None:
        self.load, self.problems = load, problems
        self.done: dict[str, Scope | Circuit] = {}  # by real path
        self.reading: dict[str, Scope] = {}  # by real path; each of these uses the next

    def open(self, text: str, source: Source) -> list[Scope]:
        self._parse(text, source)
        for real in parts_first([*self.reading], self._follow_uses):
            self.done[real] = self.reading.pop(real)
        return [scope for scope in self.done.values() if isinstance(scope, Scope)]

    def _follow_uses(self, user: str) -> Iterator[str]:
        """Bring used circuits into a file's scope, first yielding each `.cnet` file that is new."""
        scope = self.reading[user]
        for written, line in scope.file.uses:
            path = Path(scope.file.source.name).parent / written
            real = os.path.realpath(path)
            if real not in self.done:
                try:
                    self._read(path, real)
                except CircuitError as error:
                    scope.file.incomplete = True
                    for problem in error.problems:
                        at_use = Problem(printable(str(problem)), scope.file.source, line)
                        self.problems.add(problem if problem.line else at_use)
                    continue
                if real in self.reading:
                    yield real
            self._bring(scope, written, self.done[real])

    def _parse(self, text: str, source: Source) -> None:
        file = parse(text, source, self.problems)
        self.reading[os.path.realpath(source.name)] = Scope(file)

    def _read(self, path: Path, real: str) -> None:
        if real in self.reading:
            names = [scope.file.source.name for scope in self.reading.values()]
            raise CircuitError(
                f"a file uses itself: {_cycle_text(names[[*self.reading].index(real) :])}"
            )
        limits.check("use_depth", len(self.reading), "levels of 'use'")
        if path.suffix.lower() != ".cnet":
            self.done[real] = self.load(path)
            return
        source = read_source(path)
        self._parse(source.text, source)

    def _bring(self, scope: Scope, written: str, used: Scope | Circuit) -> None:
        if isinstance(used, Circuit):
            scope.used.setdefault(used.name, {})[written] = used
            return
        scope.file.incomplete |= used.file.incomplete
        for name, definition in used.file.definitions.items():
            scope.used.setdefault(name, {})[written] = definition


def _refuse_recursion(scope: Scope, problems: Problems) -> list[Definition]:
    """Report and cut each cycle of calls, and return the file's circuits, callees first."""
    definitions = scope.file.definitions

    def callees_of(caller: str) -> Iterator[str]:
        calls = definitions[caller].calls
        return (name for name in calls if name in definitions and name in scope.callees)

    def cut(cycle: list[str]) -> None:
        name, caller = cycle[0], definitions[cycle[-1]]
        through = f": {_cycle_text(cycle)}" if len(cycle) > 1 else ""
        message = f"{name!r} calls itself{through}{scope.hiding(name)}"
        problems.add(Problem(message, scope.file.source, caller.calls[name]))
        del scope.callees[name]

    return [definitions[name] for name in parts_first(definitions, callees_of, cut)]


def _cycle_text(names: list[str]) -> str:
    shown = names if len(names) <= _MOST_HOPS else [*names[: _MOST_HOPS - 1], "...", names[-1]]
    return printable(" -> ".join([*shown, names[0]]))


def check_drivers(definition: Definition, report: Report) -> set[str]:
    """Report signals that are driven twice or never, whatever the sizes, and return their names.

    Where drivers may be three-state, only elaboration can tell which of them may share a signal.
    """
    whole: dict[str, int] = {}
    driven: dict[str, int] = {}
    faulty = set(definition.maybe_driven)
    for expression in definition.expressions:
        for target in expression.targets or ():
            if target is None:
                continue
            name = target if isinstance(target, str) else target.name
            if name in definition.inputs:
                report(
                    f"{name!r} is an input, so nothing in the circuit can drive it", expression.line
                )
                faulty.add(name)
            elif name in driven and not definition.may_float and (name is target or name in whole):
                report(f"{name!r} is driven twice: first on line {driven[name]}", expression.line)
                faulty.add(name)
            driven.setdefault(name, expression.line)
            if name is target:
                whole[name] = expression.line

    known = {*definition.inputs, *driven, *faulty}
    for name in definition.outputs:
        if name not in known:
            spare = (other for other in driven if other not in definition.outputs)
            report(f"nothing drives output {name!r}{suggest(name, spare)}", definition.line)
            faulty.add(name)
    for name, line in definition.reads.items():
        if name not in known and name not in faulty:
            report(_why_unknown(name, definition, driven), line)
            faulty.add(name)
    return faulty


def _why_unknown(name: str, definition: Definition, driven: Mapping[str, int]) -> str:
    if name in definition.sizes:
        return f"{name!r} is a size, not a signal"
    signals = dict.fromkeys([*definition.inputs, *driven])
    near = meant_by(name, signals) or suggest(name, signals)
    if not near and name.lower() in ("clk", "clock"):
        near = f"; dff(d) needs no clock, and dff(d, clock={name}) needs it among the inputs"
    return f"{name!r} is read, but nothing drives it{near}"
