"""BLIF text as models, each a list of statements, from a file and from those that it searches."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from circuitnet.model.errors import CircuitError, Problem, Problems, Source
from circuitnet.system.files import read_source

# Its line; its words, of which the first is the directive less its dot; and the lines below it.
Statement = tuple[int, list[str], str]

# Within a word, `#` is part of a name.
_COMMENT = re.compile(r"#(?<!\S#).*")
_INDENT = re.compile(r"\n[^\S\n]++(?=\.)")
_CONTINUATION = re.compile(r"\\[^\S\n]*+\n")
_CONTINUED = re.compile(r"\\[^\S\n]*+\n(?:.*\\[^\S\n]*+\n)*+.*")
_OUTSIDE = {"model", "end", "search", "exdc"}


@dataclass(eq=False)
class Model:
    """What lies between `.model` and `.end`. `calls` repeats the statements that use another."""

    name: str
    source: Source
    line: int
    statements: list[Statement] = field(default_factory=list)
    calls: list[Statement] = field(default_factory=list)
    is_blackbox: bool = False


def find_models(text: str, source: Source) -> dict[str, Model]:
    """Each model by name, this file's first. A nearer one hides one that is searched for."""
    models: dict[str, Model] = {}
    files, seen = [Source(source.name, text)], {os.path.realpath(source.name)}
    for file in files:
        own, searches = _split(file)
        models |= {name: model for name, model in own.items() if name not in models}
        problems = Problems(file)
        for line, name in searches:
            with problems.at(line):
                if not name or "\0" in name:
                    raise CircuitError(".search needs the name of a file")
                path = os.path.join(os.path.dirname(file.name), name)
                if os.path.realpath(path) not in seen:
                    seen.add(os.path.realpath(path))
                    files.append(_searched(path))
        problems.check()
    return models


def _searched(path: str) -> Source:
    if not os.path.isfile(path):
        raise CircuitError(f"there is no file {path!r:.200} to search")
    return read_source(path)


def _split(source: Source) -> tuple[dict[str, Model], list[tuple[int, str]]]:
    """A file's own models, and the line and file name of each `.search`."""
    models: dict[str, Model] = {}
    searches, problems = [], Problems(source)
    model, dont_cares = None, False
    for statement in _statements(source):
        line, words, below = statement
        word = words[0]
        if word in _OUTSIDE and below.strip():
            problems.add(stray_text(statement, source))
        if word == "search":
            searches.append((line, " ".join(words[1:]).strip('"')))
        elif word == "end":
            model, dont_cares = None, False
        elif word == "model" or not (model or models):
            name = " ".join(words[1:] if word == "model" else ()) or Path(source.name).stem
            name = "circuit" if name == "<text>" else name
            if name in models:
                problems.add(f"model {name!r} is already on line {models[name].line}", line)
            model = models[name] = Model(name, source, line)
            dont_cares = False
        elif not model:
            problems.add(f"expected .model after .end, not {'.' + word!r:.60}", line)
        # The network after .exdc says where the outputs do not matter, which leaves them as is.
        dont_cares = dont_cares or word == "exdc"
        if model and not dont_cares and word not in _OUTSIDE:
            model.statements.append(statement)
            if word != "names":
                model.is_blackbox |= word == "blackbox"
                if word in ("subckt", "gate") and len(words) > 1:
                    model.calls.append(statement)
    problems.check()
    return models, searches


def _statements(source: Source) -> list[Statement]:
    text = _INDENT.sub("\n", _CONTINUED.sub(_joined, _COMMENT.sub("", f"\n{source.text}\n")))
    before, *pieces = text.split("\n.")
    if before.strip():
        raise CircuitError(stray_text((0, [], before[1:]), source))
    line, statements = before.count("\n") + 1, []
    for piece in pieces:
        head, _, below = piece.partition("\n")
        statements.append((line, head.split() or [""], below))
        line += piece.count("\n") + 1
    return statements


def _joined(lines: re.Match[str]) -> str:
    """Continued lines as one, then empty ones so that later lines keep their numbers."""
    text, count = _CONTINUATION.subn("", lines[0])
    return text + "\n" * count


def stray_text(statement: Statement, source: Source) -> Problem:
    """The problem with text below a statement that takes none."""
    line, _, below = statement
    text = below.lstrip()
    line += 1 + below.count("\n", 0, len(below) - len(text))
    message = f"expected a directive such as .names, not {text.split()[0]!r:.60}"
    return Problem(message, source, line)
