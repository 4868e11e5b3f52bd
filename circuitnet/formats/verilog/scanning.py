"""A first look at Verilog files: which modules they define, and which files they include.

This is no parser. It follows `` `ifdef `` and `` `include ``, and blanks out what does not count,
so that regular expressions can then find their way about the text. Blanking keeps every offset.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from circuitnet.model.errors import CircuitError, Problem, Problems, Source
from circuitnet.model.limits import limits
from circuitnet.system.files import read_source

NAME = r"(?:[A-Za-z_][\w$]*|\\\S+)"

_OFF = r"/[/*]\s*(?:synopsys|synthesis|pragma|cadence|xilinx)\s+(?:translate|synthesis)_"
_NOT_CODE = re.compile(
    r'(?=[\\"/(])(?:'
    r'(\\\S+)|("(?:\\.|[^"\\\n])*")'
    rf"|{_OFF}off\b.*?{_OFF}on\b(?:\s*\*/|[^\n]*)"
    r"|//[^\n]*|/\*.*?(?:\*/|\Z)"
    r'|\(\*(?!\s*\)|\s*init\b)(?:"(?:\\.|[^"\\\n])*"|[^";])*?\*\))',
    re.DOTALL,
)
_DIRECTIVE = re.compile(
    r"`(?:(?P<test>ifdef|ifndef|elsif|undef)\s+(?P<name>\w+)|(?P<end>else|endif)\b"
    r"|define[ \t]+(?P<macro>\w+)(?:\\\n|.)*"
    r'|include\s*(?P<file>"[^"\n]*")'
    r"|timescale[\s\d]+\w+\s*/[\s\d]+\w+|default_nettype\s+\w+|(?:end)?celldefine|resetall)"
)
_BOUNDARY = re.compile(
    rf"(?=[mpe])(?<![\w$\\`.])(?:(?P<kind>module|macromodule|primitive)\s+"
    rf"(?:(?:automatic|static)\s+)?(?P<name>{NAME})|end(?:module|primitive)\b(?:\s*:\s*{NAME})?)"
)
_CALL = re.compile(
    rf"(?<![\w$.'`])((?>{NAME}))\s*(?:(?=[#`]|{NAME}\s*[\[(`])(?:{NAME}\s*\(|)|(\())"
)
_BRACKETS = re.compile(r"\\\S+|[][(){}]")


@dataclass(eq=False)
class File:
    """One reading of a file. `code` lacks its comments, attributes, strings and directives."""

    source: Source
    code: str = ""
    includes: dict[tuple[int, int], File] = field(default_factory=dict)  # by the span of the name
    macros: list[tuple[int, int]] = field(default_factory=list)  # the span of each definition
    # For each stretch that uses macros: where it starts, and what follows each macro's name there.
    scopes: list[tuple[int, Mapping[str, str]]] = field(default_factory=list)

    def problem(self, message: str, offset: int) -> Problem:
        return Problem(message, self.source, self.code.count("\n", 0, offset) + 1)


@dataclass(eq=False)
class Definition:
    """Where a module or a user-defined primitive is. Its name ends at `header`."""

    name: str
    is_primitive: bool
    file: File
    start: int
    header: int
    stop: int

    @cached_property
    def code(self) -> str:
        return self.file.code[self.start : self.stop]

    @cached_property
    def calls(self) -> dict[str, bool]:
        """What it and its included files seem to have instances of, and if those are named."""
        files = [inner for (at, _), inner in self.file.includes.items() if at in self.span]
        for file in files:
            files += file.includes.values()
        body = " ; ".join([self.file.code[self.header : self.stop], *(file.code for file in files)])
        found = sorted(dict.fromkeys(_CALL.findall(body)), key=lambda call: not call[1])
        return {name.removeprefix("\\"): not bracket for name, bracket in found}

    @property
    def span(self) -> range:
        return range(self.start, self.stop)

    @cached_property
    def port_span(self) -> tuple[int, int]:
        """What lies between the brackets that follow its name and parameters, if any do."""
        code, at = self.file.code, self.header
        while opening := re.compile(r"\s*(?:import\b[^;]*;\s*)*(#\s*)?\(").match(code, at):
            at = closing(code, opening.end() - 1)
            if not opening[1]:
                return opening.end(), at - 1
        return at, at

    @cached_property
    def port_list(self) -> str:
        """The text of its ports, which is a backtick if a macro gives them."""
        code, (start, stop) = self.file.code, self.port_span
        return code[start:stop] or "`" * code[stop : self.stop].lstrip().startswith("`")

    def problem(self, message: str) -> Problem:
        return self.file.problem(message, self.start)


class Scan:
    """The files of a project, in order, with all that they include and define."""

    def __init__(
        self, sources: Sequence[Source], macros: Mapping[str, object], folders: Sequence[str]
    ):
        self.files: list[File] = []
        self.definitions: list[Definition] = []
        self.folders = [*folders, *dict.fromkeys(os.path.dirname(s.name) for s in sources), ""]
        self._macros = {"SYNTHESIS": " 1"} | {name: f" {text}" for name, text in macros.items()}
        self._size = 0
        self.roots = [self.add(source) for source in sources]

    def find(self, name: str, beside: Source) -> str | None:
        """The path of a file that another names."""
        paths = (os.path.join(f, name) for f in [os.path.dirname(beside.name), *self.folders])
        return next(filter(os.path.isfile, paths), None)

    def add(self, source: Source, depth: int = 0) -> File:
        file = File(source)
        self.files.append(file)
        code = _NOT_CODE.sub(_masked, source.text)
        pieces, done = [], 0
        # For each open `ifdef`: whether the text counts now, and whether a branch has been taken.
        open_tests = [(True, True)]
        for found in _DIRECTIVE.finditer(code):
            counts, before = open_tests[-1][0], code[done : found.start()]
            pieces += [before if counts else blank(before), blank(found[0])]
            self._note_scope(file, done, pieces[-2])
            done, word = found.end(), found["test"] or found["end"]
            defined = found["name"] in self._macros
            if word in ("ifdef", "ifndef"):
                holds = counts and defined == (word == "ifdef")
                open_tests.append((holds, holds or not counts))
            elif word in ("elsif", "else", "endif") and len(open_tests) > 1:
                _, taken = open_tests.pop()
                holds = not taken and (defined or word == "else")
                open_tests += [(holds, holds or taken)] * (word != "endif")
            elif counts and word == "undef":
                self._macros.pop(found["name"], None)
            elif counts and found["macro"]:
                self._macros[found["macro"]] = code[found.end("macro") : found.end()]
                file.macros.append(found.span())
            elif counts and found["file"]:
                self._include(file, found.span("file"), depth)
        self._note_scope(file, done, code[done:])
        file.code = "".join([*pieces, code[done:]])
        self.definitions += _definitions(file)
        return file

    def _note_scope(self, file: File, start: int, code: str) -> None:
        """Keep the macros that a stretch of code uses, and those that they use, as they are now."""
        texts, used = [code] * ("`" in code), dict[str, str]()
        for text in texts:
            for name in set(re.findall(r"\w+", text)).difference(used) & self._macros.keys():
                used[name] = self._macros[name]
                texts.append(used[name])
        if used:
            file.scopes.append((start, used))

    def _include(self, file: File, span: tuple[int, int], depth: int) -> None:
        source = file.source
        path = self.find(source.text[span[0] + 1 : span[1] - 1], source)
        if path is None:  # slang reports it
            return
        problems = Problems(source)
        with problems.at(source.text.count("\n", 0, span[0]) + 1):
            limits.check("use_depth", depth + 1, "files that include one another")
            included = read_source(path)
            self._size += len(included.text) + _BYTES_A_FILE
            limits.check("file_bytes", self._size, "bytes in included files")
            file.includes[span] = self.add(included, depth + 1)
        problems.check()


_BYTES_A_FILE = 100_000  # what an include counts for beyond its text, so that few can be endless


def _definitions(file: File) -> Iterator[Definition]:
    opened: list[re.Match[str]] = []
    for found in _BOUNDARY.finditer(file.code):
        if found["kind"]:
            opened.append(found)
        elif opened and (first := opened.pop()) and not opened:
            yield _definition(file, first, found.end())
    if opened:  # it never ends, which slang reports
        yield _definition(file, opened[0], len(file.code))


def _definition(file: File, first: re.Match[str], stop: int) -> Definition:
    name, is_primitive = first["name"].removeprefix("\\"), first["kind"] == "primitive"
    return Definition(name, is_primitive, file, first.start(), first.end(), stop)


def _masked(found: re.Match[str]) -> str:
    return found[1] or (f'"{blank(found[2][1:-1])}"' if found[2] else blank(found[0]))


def blank(text: str) -> str:
    """Spaces in place of all but the line ends."""
    return "\n".join([" " * len(line) for line in text.split("\n")])


def names_in(code: str) -> dict[str, None]:
    """The distinct names and keywords, in order, less those that follow a dot."""
    found = dict.fromkeys(re.findall(rf"(?<![\w$.']){NAME}", code))
    return dict.fromkeys(name.removeprefix("\\") for name in found)


def closing(code: str, opening: int) -> int:
    """The offset just after the bracket that closes the one at `opening`."""
    depth = 0
    for found in _BRACKETS.finditer(code, opening):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if not depth:
            return found.end()
    return len(code)


def refuse(file: File, offset: int, message: str) -> CircuitError:
    return CircuitError(file.problem(message, offset))
