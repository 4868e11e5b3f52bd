"""Having Yosys turn behaviour into cells.

Yosys works in a scratch folder, on numbered copies of the files. The modules to build, parameters
and defines reach it as Verilog text in two more such files. So no user's text is ever in a command.

Its slang front end goes first. What stops that is often something that we can supply, such as a
file for `$readmemh`, or the keywords of Verilog-2005, and then it runs again. A few designs are
sound but beyond it, such as a flip-flop with both a set and a reset. Those go to Yosys's own front
end, which knows less SystemVerilog and is much slower at constant functions.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from circuitnet.formats.cells.library import POWER_PINS
from circuitnet.formats.cells.physical import BY_POSITION
from circuitnet.formats.verilog.declared_types import Types, needs_types
from circuitnet.formats.verilog.file_access import without_outside_files
from circuitnet.formats.verilog.identifiers import escape
from circuitnet.formats.verilog.project import Project
from circuitnet.formats.verilog.rewriting import HERE, PRIORITY, Edit, edited, with_floating_wire
from circuitnet.formats.verilog.scanning import Definition, File, Scan
from circuitnet.formats.yosys.design import why_undefined
from circuitnet.formats.yosys.json_netlist import PULL, read_modules
from circuitnet.formats.yosys.modules import Module
from circuitnet.formats.yosys.program import MERGE_EQUAL_MODULES, can_confine, run_yosys
from circuitnet.model.errors import (
    CircuitError,
    CircuitWarning,
    Problem,
    Problems,
    Source,
    listing,
    printable,
)
from circuitnet.model.limits import limits
from circuitnet.system.confinement import is_confined
from circuitnet.system.deadline import OutOfTime
from circuitnet.system.files import extension_of, read_source

_TOP = "circuitnet_top"
_SLANG = (
    "read_slang -j 1 --single-unit --no-proc --compat vcs"
    " --timescale 1ns/1ns --ignore-timing --ignore-assertions --allow-use-before-declare"
    " --error-limit 0 --diag-json diagnostics.json --diag-column-unit byte"
    " --max-constexpr-steps 100000000"
)
_TO_JSON = [
    "proc -norom -noopt",  # A `case` is to stay gates, and `x` is to stay `x`.
    # `proc` tests each nested branch's conditions anew at every level. These two undo that, and
    # leave alone whatever has a name.
    "opt_merge c:$procmux*",
    "opt_muxtree",
    "write_json netlist.json",
]
_FOLDERS_DEEP = 8  # so that a file named as ../../data.hex can be put where Yosys will look
_FEW_TURNS = 1000
_PLACE = re.compile(r"(?<![\w.])([0-9]+)\.s?v:([0-9]+)(?:[.:]([0-9]+))?")
_NESTED_MACROS = re.compile(r"`\w+\s*\([^;\n]*`|`define(?:\\\n|.)*`")
_MISSING_FILE = re.compile(
    r"failed to open file '(.*)'|'(.*)': No such file|Can not open file `(.*)` "
)
_NONBLOCKING_START = "non-blocking assignments unsupported in design initialization"
_NUMBER_TO_ARRAY = re.compile(r"(?:cannot be assigned to type|conversion from .* to) '[^']*\$\[")
_ZERO = re.compile(r"\A(<?=\s*)(?:[0-9]*'[bodh]?)?0+(?=\s*;)")
# The warnings of slang's that are about a wrong result, and not about style.
_SERIOUS = ("SignedIntegerOverflow", "DuplicateDefinition", "ParameterDoesNotExist")
_LOST_Z = "(Z) will be treated as undefined"
_BEYOND_SLANG = (
    *("asynchronous load", "blocking assignment", "if-else pattern", "condition cannot"),
    *("net type", "memory", "language feature", "does not resolve to a constant"),
)
_REWORDED = {
    r"unroll limit of .*": "this loop never ends, or its number of turns is not"
    " constant, or is too large (circuitnet.limits.verilog_turns)",
    r"reading net state during.*": "an initial value must be constant",
    r"failed to open file '(?:\./)?(.*)": r"there is no file '\1 for $readmemh or"
    " $readmemb to read",
    r"unsupported system task '(\$(?:finish|stop|error|fatal))'": r"the design stops itself with \1"
    " as it starts; check its parameters",
    r"unsupported language feature": "this statement cannot be made into gates",
    r"hierarchical reference across.*": "a hierarchical name can only reach down, into an instance"
    " that has no inout; bring the signal out through a port",
    r" *[(\[](?:ignore with |override with |use )?'?--.*": "",
}


class _Diagnostic(NamedTuple):
    problem: Problem
    code: str
    is_error: bool
    place: tuple[int, int, int]  # the number of the copy, the line and the column


def elaborate(
    project: Project,
    scan: Scan,
    tops: Sequence[Definition],
    edits: Mapping[File, list[Edit]],
    used: Sequence[Definition],
    *,
    merges: bool,
) -> dict[str, Module]:
    """The modules of these definitions, by name, and all that they use.

    The first of them gets the project's parameters. `used` has every module of the design. With
    `merges`, each that has no `inout` is merged into the one that uses it.
    """
    with tempfile.TemporaryDirectory(prefix="circuitnet-") as scratch:
        job = _Job(project, scan, Path(scratch), merges)
        job.stage(tops, edits)
        job.note_unused_files(used)
        try:
            netlist = job.run()
        except OutOfTime as error:
            raise CircuitError(Problem(str(error), Source(project.name))) from None
    places: dict[str, tuple[Source, int, int]] = {}

    def locate(src: str) -> tuple[Source, int, int]:
        if src not in places:
            number, line, column = _place(src)
            places[src] = job.sources[number], line, column
        return places[src]

    job.types.annotate(netlist["modules"], _TOP)
    instances = netlist["modules"].pop(_TOP)["cells"]
    modules = read_modules(netlist, locate)
    for at, top in enumerate(tops):
        if (module := modules.get(instances.get(f"t{at}", {}).get("type"))) is None:
            raise CircuitError(
                top.problem(f"{top.name!r} is a black box, or has an interface port")
            )
        modules[top.name] = module
    return modules


def stub(name: str, ports: Mapping[str, tuple[str, int]]) -> str:
    """An empty module with these ports' directions and widths, for one that we build ourselves."""
    declared = (
        f"{way} wire [{width - 1}:0] {escape(port)}" for port, (way, width) in ports.items()
    )
    return f"(* blackbox *) module {escape(name)}({', '.join(declared)}); endmodule "


def _place(text: str) -> tuple[int, int, int]:
    found = _PLACE.search(text)
    return (int(found[1]), int(found[2]), int(found[3] or 0)) if found else (0, 0, 0)


class _Job:
    """The copies of the files. Copy 0 has the defines, and the last has the top module."""

    def __init__(self, project: Project, scan: Scan, scratch: Path, merges: bool) -> None:
        self.project, self.scan, self.scratch, self.merges = project, scan, scratch, merges
        self.folder = scratch.joinpath(*"d" * _FOLDERS_DEEP)
        self.folder.mkdir(parents=True)
        self.sources: list[Source] = []
        self.names: list[str] = []
        self.roots: list[str] = []
        self.stubs: set[str] = set()
        self.types, self.needs_types = Types(), needs_types(scan)
        self.turns = int(limits.verilog_turns)
        self.is_older = False  # whether `.v` files have only the keywords of Verilog-2005
        self.unused: set[int] = set()  # the copies that the design may do without
        self.passed_over: list[_Diagnostic] = []  # the first error of each that it does without

    def stage(self, tops: Sequence[Definition], edits: Mapping[File, list[Edit]]) -> None:
        whole = Source(self.project.name)
        defines = {**self.project.defines, PRIORITY: "priority"}
        self._copy(whole, "".join(f"`define {name} {value}\n" for name, value in defines.items()))
        names = {file: _name(at, file.source) for at, file in enumerate(self.scan.files, 1)}
        for file in self.scan.files:
            includes = [Edit(*span, f'"{names[inner]}"') for span, inner in file.includes.items()]
            self._copy(file.source, edited(file.source.text, [*includes, *edits.get(file, ())]))
        values = ", ".join(
            f".{escape(name)}({text})" for name, text in self.project.parameters.items()
        )
        values = f"#({values})" if values else ""
        uses = "".join(
            f"{escape(top.name)} {values * (not at)} t{at}();\n" for at, top in enumerate(tops)
        )
        pulls = "".join(stub(f"{PULL}{level}", {"a": ("input", 1)}) for level in (0, 1))
        self._copy(whole, f"module {_TOP};\n{uses}endmodule\n{pulls}\n")
        self.roots = [self.names[0], *(names[file] for file in self.scan.roots), self.names[-1]]

    def note_unused_files(self, used: Sequence[Definition]) -> None:
        """Find the files that hold no module of the design, and include none."""
        needed = {definition.file for definition in used}
        for file in reversed(self.scan.files):  # a file comes before those that it includes
            if not needed.isdisjoint(file.includes.values()):
                needed.add(file)
        unused = set(self.scan.roots) - needed
        self.unused = {at for at, file in enumerate(self.scan.files, 1) if file in unused}

    def run(self) -> Any:
        self._try_macros()
        first_errors = None
        while True:
            then = [MERGE_EQUAL_MODULES, *_TO_JSON]
            log, diagnostics = self._slang(_TOP, then, limits.verilog_seconds)
            errors = [each for each in diagnostics if each.is_error]
            if self.needs_types and (log is None or all(map(_is_beyond_slang, errors))):
                self.types = Types(self.folder / "yosys.log")
            if log is None:
                lost = {each.place for each in diagnostics if _LOST_Z in each.problem.message}
                if [at for at in sorted(lost)[::-1] if self._change(at, with_floating_wire)]:
                    continue
                self._warn(diagnostics)
                break
            if not errors and not _last_error(log) and self.turns > _FEW_TURNS:
                self.turns = _FEW_TURNS  # an endless loop can crash it before it says where
                continue
            # From the last, since a repair may move what comes later on its line.
            if [each for each in sorted(errors, key=lambda e: e.place)[::-1] if self._repair(each)]:
                continue
            if self._pass_over(errors):
                continue
            if all(map(_is_beyond_slang, errors)):
                if (other := self._own_front_end()) is None:
                    break
                self._fail(errors, other if not errors else log)
            if self.is_older or not any(name.endswith(".v") for name in self.names[1:-1]):
                # The language in which it got further is the one that was meant.
                both = filter(None, [first_errors, errors])
                self._fail(max(both, key=lambda found: (-len(found), found[0].place)), log)
            self.is_older, first_errors = True, errors
            with (self.folder / self.roots[0]).open("a", encoding="utf-8") as file:
                file.write(f"`undef {PRIORITY}\n`define {PRIORITY}\n")
        return json.loads(
            (self.folder / "netlist.json").read_text("utf-8", "replace"), strict=False
        )

    def _pass_over(self, errors: list[_Diagnostic]) -> bool:
        """Keep only the macros of each unused file that has an error. Return whether any had.

        A project's folder often holds such files: fragments to include, and tests that `bind`.
        """
        first = {e.place[0]: e for e in reversed(errors) if e.place[0] in self.unused}
        for number, error in first.items():
            macros = "\n".join([*_macros_of(self.scan.files[number - 1]), ""])
            (self.folder / self.names[number]).write_text(macros, "utf-8", "replace")
            self.unused.remove(number)
            self.passed_over.append(error)
        return bool(first)

    def _warn(self, diagnostics: list[_Diagnostic]) -> None:
        if files := [self.sources[each.place[0]].name for each in self.passed_over]:
            names = listing(sorted(map(os.path.basename, files)))
            message = f"the design does not use {names}, which could not be read"
            warnings.warn(message, CircuitWarning, stacklevel=8)
        for problem, code, _, place in dict.fromkeys(diagnostics):
            if code == "ParameterDoesNotExist" and place[0] == len(self.names) - 1:
                raise CircuitError(problem)  # it is one that the user gave
            if code in _SERIOUS or _LOST_Z in problem.message:
                warnings.warn(str(problem), CircuitWarning, stacklevel=8)

    def _copy(self, source: Source, text: str) -> None:
        self.names.append(_name(len(self.names), source))
        self.sources.append(source)
        text = self._harmless(text, source)
        (self.folder / self.names[-1]).write_text(text + "\n", "utf-8", "replace", newline="")

    def _harmless(self, text: str, source: Source) -> str:
        """Where Yosys should be confined but cannot be, take away the text's means to get out."""
        if is_confined() and not can_confine():
            return without_outside_files(text, source, _FOLDERS_DEEP)
        return text

    def _try_macros(self) -> None:
        """Macros that use macros can double without end, so time a run that only parses."""
        texts = [*(file.source.text for file in self.scan.files), *self.project.defines.values()]
        if any("`" in text and _NESTED_MACROS.search(text) for text in texts):
            seconds = limits.macro_seconds + sum(map(len, texts)) / 1e6
            try:
                self._slang("circuitnet_nothing", [], seconds)
            except OutOfTime:
                message = f"its macros were still expanding after {seconds:.3g} s"
                raise OutOfTime(f"{message} (circuitnet.limits.macro_seconds)") from None

    def _yosys(self, commands: list[str], seconds: float) -> str | None:
        try:
            return run_yosys(commands, self.folder, seconds, self.scratch)
        except OutOfTime as error:
            raise OutOfTime(f"{error} (circuitnet.limits.verilog_seconds)") from None

    def _slang(
        self, top: str, then: list[str], seconds: float
    ) -> tuple[str | None, list[_Diagnostic]]:
        report = self.folder / "diagnostics.json"
        report.unlink(missing_ok=True)
        options = f"--top {top} --unroll-limit {self.turns}"
        options += " --best-effort-hierarchy" * (not self.merges)
        options += f" --max-hierarchy-depth {int(limits.hierarchy_depth)}"
        options += " --dump-ast" * (self.needs_types and top == _TOP)
        files = list(self._in_their_languages()) if self.is_older else self.roots
        log = self._yosys([f"{_SLANG} {options} {' '.join(files)}", *then], seconds)
        text = report.read_text("utf-8", "replace") if report.exists() else ""
        found = []
        for item in json.loads(text or "[]", strict=False):
            place = _place(item.get("location", ""))
            problem = self._problem(item["message"], place)
            found.append(_Diagnostic(problem, item["code"], item["severity"] != "warning", place))
        return log, found

    def _in_their_languages(self) -> Iterator[str]:
        """The files to read, each after a small one that says which keywords it has."""
        for name in self.roots:
            version = "1364-2005" if name.endswith(".v") else "1800-2017"
            (self.folder / f"before{name}").write_text(f'`begin_keywords "{version}"\n')
            yield from (f"before{name}", name)

    def _own_front_end(self) -> str | None:
        """Like `run_yosys`, with `read_verilog`."""
        read = f"read_verilog {'-sv' * (not self.is_older)} -defer {{}} {' '.join(self.roots)}"
        # It would call any C function that a file names, so look at the text that it will see.
        log = self._yosys([read.format("-ppdump")], limits.verilog_seconds)
        if log is not None:
            return log
        if '"DPI' in (self.folder / "yosys.log").read_text("utf-8", "replace"):
            return "ERROR: functions that are imported through DPI are not supported"
        commands = [read.format(""), f"hierarchy -top {_TOP}", *_TO_JSON]
        while (log := self._yosys(commands, limits.verilog_seconds)) is not None:
            missing = _MISSING_FILE.search(said := _last_error(log))
            if not (missing and self._supply(missing, self.sources[_place(said)[0]])):
                break
        return log

    def _repair(self, error: _Diagnostic) -> bool:
        """Remove the cause of an error, if that can be done."""
        message, number = error.problem.message, error.place[0]
        if missing := _MISSING_FILE.search(message):
            return self._supply(missing, self.sources[number])
        if error.code == "UnknownModule":
            return self._add_stub(message.partition("'")[2][:-1])
        if _NUMBER_TO_ARRAY.search(message):
            return self._change(error.place, lambda rest: _ZERO.sub(r"\1'{default: 0}", rest))
        if error.code == "MisplacedTrailingSeparator":
            return self._change(error.place, lambda rest: re.sub(r"\A,", " ", rest))
        if message == _NONBLOCKING_START:
            return self._change(error.place, lambda rest: rest.replace("<=", " =", 1))
        return False

    def _change(self, place: tuple[int, int, int], change: Callable[[str], str]) -> bool:
        """Change a copy from a place to the end of its line. Return whether that did anything."""
        number, line, column = place
        if not line:
            return False
        path = self.folder / self.names[number]
        lines = path.read_bytes().split(b"\n")
        old = lines[line - 1]
        new = old[: column - 1] + change(old[column - 1 :].decode(errors="replace")).encode()
        path.write_bytes(b"\n".join([*lines[: line - 1], new, *lines[line:]]))
        return new != old

    def _supply(self, missing: re.Match[str], beside: Source) -> bool:
        """Copy a file that Yosys did not find to where it looks."""
        name = missing[missing.lastindex or 0]
        path = self.scan.find(name.removeprefix(HERE), beside)
        target = Path(os.path.normpath(self.folder / name))
        if path is None or not target.is_relative_to(self.scratch) or target.exists():
            return False
        for folder in Path(name).parents:  # also those that the name goes into and out of again
            if (way := Path(os.path.normpath(self.folder / folder))).is_relative_to(self.scratch):
                way.mkdir(parents=True, exist_ok=True)
        source = read_source(path)
        target.write_text(self._harmless(source.text, source), "utf-8")
        return True

    def _add_stub(self, name: str) -> bool:
        if name in self.stubs or (part := self.project.library(name)) is None:
            return False
        self.stubs.add(name)
        ports = {
            port: (
                "inout" if ins and outs else "output" if outs else "input",
                len(ins or outs) or 1,
            )
            for port, (ins, outs) in part.pins.items()
        }
        ports |= {pin: ("input", 1) for pin in POWER_PINS if pin not in ports}
        if not self.project.library.has_pin_order(name):
            ports = {BY_POSITION: ("input", 1)} | ports
        with (self.folder / self.roots[-1]).open("a", encoding="utf-8") as file:
            file.write(stub(name, ports) + "\n")
        return True

    def _problem(self, message: str, place: tuple[int, int, int]) -> Problem:
        source = self.sources[place[0]] if place[0] < len(self.sources) else self.sources[0]
        return Problem(printable(message[:500]), source, place[1] if source.text else 0)

    def _fail(self, errors: list[_Diagnostic], log: str) -> NoReturn:
        if not errors:
            said = _last_error(log)
            cause = said.partition("ERROR: ")[2] or "it stopped, perhaps for lack of memory"
            raise CircuitError(self._problem(f"Yosys cannot read this: {cause}", _place(said)))
        if any(each.code.startswith(("Undeclared", "Unknown")) for each in errors):
            errors = [*self.passed_over, *errors]  # one of those may have been needed after all
        problems = Problems(None)
        for problem, code, *_ in errors:
            message = problem.message
            if code == "UnknownModule":
                known = dict.fromkeys(each.name for each in self.scan.definitions)
                message = why_undefined(message.partition("'")[2][:-1], known, self.project.library)
            for pattern, words in _REWORDED.items():
                message = re.sub(pattern, words, message)
            problems.add(Problem(message, problem.source, problem.line))
        problems.check()
        raise AssertionError


def _macros_of(file: File) -> Iterator[str]:
    """The text of each `` `define `` in a file and in those that it includes, in order."""
    for span in sorted([*file.macros, *file.includes]):
        inner = file.includes.get(span)
        yield from _macros_of(inner) if inner else [file.source.text[slice(*span)]]


def _last_error(log: str) -> str:
    return next((line for line in reversed(log.splitlines()) if "ERROR: " in line), "")


def _name(number: int, source: Source) -> str:
    return f"{number}.sv" if extension_of(source.name) in ("sv", "svh") else f"{number}.v"


def _is_beyond_slang(error: _Diagnostic) -> bool:
    """Whether this is sound Verilog that Yosys's own front end is known to read."""
    message = error.problem.message
    if error.code == "UnknownModule":
        return message.startswith("unknown module '$")
    return error.code == "<user-diag>" and any(words in message for words in _BEYOND_SLANG)
