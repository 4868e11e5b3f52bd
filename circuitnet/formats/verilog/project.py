"""What a user says of a Verilog design: its files, folders and `.f` lists, and its settings."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path

from circuitnet.formats.cells.library import Library
from circuitnet.formats.verilog.scanning import blank
from circuitnet.model.errors import CircuitError, Problem, Problems, Source, printable
from circuitnet.model.limits import limits
from circuitnet.system.confinement import check_readable, is_confined
from circuitnet.system.files import PathLike, extension_of, read_source

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")
_NUMBER = re.compile(
    r"-?(?:[0-9][0-9_]*(?:\.[0-9]+)?|[0-9]*'[sS]?[bodhBODH][0-9a-fA-FxXzZ_]+|'[01])"
)


@dataclass
class Project:
    """The files in order. `parameters` and `defines` hold Verilog text."""

    sources: list[Source] = field(default_factory=list)
    parameters: dict[str, str] = field(default_factory=dict)
    defines: dict[str, str] = field(default_factory=dict)
    include: list[str] = field(default_factory=list)
    library: Library = field(default_factory=Library)
    name: str = ""  # what messages call the whole

    def add(self, path: str, depth: int = 0) -> None:
        """Add a file, all the Verilog in and below a folder, or all that a `.f` list names."""
        check_readable(path)
        if os.path.isdir(path):
            self._add_folder(path)
        elif extension_of(path) == "f":
            limits.check("use_depth", depth + 1, "lists of files that name one another")
            self._add_list(read_source(path), depth + 1)
        elif not any(_same_file(path, source.name) for source in self.sources):
            self.sources.append(read_source(path))

    def configure(
        self,
        parameters: Mapping[str, object] | None,
        defines: Mapping[str, object] | None,
        include: PathLike | Iterable[PathLike],
    ) -> None:
        """Take the settings that `load` was given. They win over those of a `.f` list."""
        for name, value in _checked(parameters, "parameter"):
            self.parameters[name] = _parameter_text(name, value)
        for name, value in _checked(defines, "define"):
            self.define(name, value)
        folders = [include] if isinstance(include, str | os.PathLike) else list(include)
        for folder in folders:
            if not isinstance(folder, str | os.PathLike) or not os.path.isdir(folder):
                raise CircuitError(f"there is no folder {printable(str(folder))} to include from")
        self.include[:0] = [os.fspath(folder) for folder in folders]

    def define(self, name: str, value: object) -> None:
        text = "1" if value is None else str(int(value) if isinstance(value, bool) else value)
        if not _IDENTIFIER.fullmatch(name):
            raise CircuitError(f"{name!r:.60} cannot be the name of a define")
        if not text.isprintable() or text.endswith("\\"):
            raise CircuitError(f"the value of the define {name!r} must be one line of text")
        self.defines[name] = text

    def _add_folder(self, folder: str) -> None:
        before = len(self.sources)
        self.include.append(folder)
        for inner, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            names = sorted(name for name in names if not name.startswith("."))
            paths = [os.path.join(inner, n) for n in names if extension_of(n) in ("v", "sv")]
            self.sources += map(read_source, paths)
            if any(extension_of(name) in ("vh", "svh") for name in names):
                # A header may be named by its path from any folder above it.
                steps = Path(inner).relative_to(folder).parts
                self.include += (os.path.join(folder, *steps[:n]) for n in range(len(steps), 0, -1))
        if not (found := self.sources[before:]):
            cause = "it is a folder with no Verilog; name one of the netlists in it"
            raise CircuitError(f"cannot read {printable(folder)}: {cause}")
        # A folder has no order, so the files that only define macros and packages go first.
        has_module = re.compile(r"^\s*module\b", re.MULTILINE).search
        self.sources[before:] = sorted(found, key=lambda source: bool(has_module(source.text)))

    def _add_list(self, source: Source, depth: int) -> None:
        def path(word: str) -> str:
            if not is_confined():  # or an error would show a stranger the variable's value
                word = os.path.expandvars(re.sub(r"\$\((\w+)\)", r"${\1}", word))
            beside = os.path.join(os.path.dirname(source.name), word)
            return word if os.path.exists(word) and not os.path.exists(beside) else beside

        problems, words = Problems(source), _words(source)
        for line, word in words:
            with problems.at(line):
                if word in ("-f", "-F", "-v", "-y", "-I", "-D"):
                    word += next(words, (line, ""))[1]
                if word.startswith(("+incdir+", "-I")):
                    self.include += map(path, _values(word))
                elif word.startswith(("+define+", "-D")):
                    for name, given, value in (each.partition("=") for each in _values(word)):
                        self.define(name, value if given else None)
                elif word.startswith(("-f", "-F")):
                    limits.check("use_depth", depth + 1, "lists of files that name one another")
                    self._add_list(read_source(path(word[2:])), depth + 1)
                elif word.startswith(("-v", "-y")):
                    self.add(path(word[2:]), depth)
                elif not word.startswith(("-", "+")):
                    self.add(path(word), depth)
                elif not word.startswith(("+libext+", "-sv", "-W")):
                    raise CircuitError(
                        f"{word!r:.60} is not understood; a list has files, +incdir+, +define+,"
                        " -I, -D, -f, -v and -y"
                    )
            problems.check()


def _words(source: Source) -> Iterator[tuple[int, str]]:
    comments = re.compile(r"(?<!\S)(?:(?://|#)[^\n]*|/\*.*?\*/)", re.DOTALL)
    text = comments.sub(lambda found: blank(found[0]), source.text)
    for line, content in enumerate(text.split("\n"), 1):
        lexer = shlex.shlex(content, posix=True)
        # A backslash is part of a path on Windows, and an apostrophe part of a number.
        lexer.whitespace_split, lexer.commenters, lexer.escape, lexer.quotes = True, "", "", '"'
        try:
            yield from ((line, word) for word in list(lexer))
        except ValueError:
            raise CircuitError(Problem("a quotation mark is not closed", source, line)) from None


def _values(option: str) -> list[str]:
    return list(filter(None, option.split("+")[2:])) if option[0] == "+" else [option[2:]]


def _same_file(path: str, other: str) -> bool:
    return os.path.basename(path) == os.path.basename(other) and (
        os.path.realpath(path) == os.path.realpath(other)
    )


def _checked(given: Mapping[str, object] | None, what: str) -> Iterator[tuple[str, object]]:
    if not isinstance(given, Mapping | None):
        raise CircuitError(f"{what}s go in a dictionary, such as {{'N': 8}}, not {given!r:.60}")
    for name, value in (given or {}).items():
        if not isinstance(name, str) or not _IDENTIFIER.fullmatch(name):
            raise CircuitError(f"{name!r:.60} cannot be the name of a {what}")
        yield name, value


def _parameter_text(name: str, value: object) -> str:
    """A number as it is, also if it is spelled as in Verilog, and any other text as a string."""
    if isinstance(value, Integral):
        whole = int(value)
        return f"{'-' * (whole < 0)}{max(whole.bit_length() + 1, 32)}'sh{abs(whole):x}"
    if isinstance(value, Real):
        return repr(float(value))
    if not isinstance(value, str | os.PathLike):
        raise CircuitError(f"the parameter {name!r} takes a number or text, not {value!r:.60}")
    text = str(os.fspath(value))
    if _NUMBER.fullmatch(text):
        return text
    text = text[1:-1] if re.fullmatch('".*"', text) else text
    plain = (
        chr(b) if 32 <= b < 127 and chr(b) not in '"\\`' else f"\\{b:03o}" for b in text.encode()
    )
    return f'"{"".join(plain)}"'
