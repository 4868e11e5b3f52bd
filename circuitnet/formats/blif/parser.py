"""Parsing BLIF text into models.

A file is a sequence of directives, which are lines that start with a dot. Those from `.model` to
`.end` make up one model, and `.search` brings in the models of another file. The rows below a
`.names` directive are the cubes of a sum of products, which `read_cover` parses.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from circuitnet.logic.sum_of_products import Cover, all_of
from circuitnet.model.errors import CircuitError, Problem, Problems, Source, plural
from circuitnet.model.neuron import Neuron
from circuitnet.system.confinement import check_readable
from circuitnet.system.files import read_source

# A line number, the words of that line (the first without its dot), and the text below it up to the
# next directive. This is a plain tuple because a large file has one for each gate.
Directive = tuple[int, list[str], str]

# Within a word, `#` is part of a name.
_COMMENT = re.compile(r"#(?<!\S#).*")
_INDENT = re.compile(r"\n[^\S\n]++(?=\.)")
_CONTINUATION = re.compile(r"\\[^\S\n]*+\n")
_CONTINUED = re.compile(r"\\[^\S\n]*+\n(?:.*\\[^\S\n]*+\n)*+.*")
_OUTSIDE = {"model", "end", "search", "exdc"}


@dataclass(eq=False)
class Model:
    """The directives from `.model` to `.end`. `calls` repeats those that use another model.

    `dont_cares` is the network after `.exdc`, which is 1 where the output of that name is open.
    """

    name: str
    source: Source
    line: int
    directives: list[Directive] = field(default_factory=list)
    calls: list[Directive] = field(default_factory=list)
    is_blackbox: bool = False
    dont_cares: Model | None = None


def find_models(text: str, source: Source) -> dict[str, Model]:
    """Return the models of this file and of those that it searches, by name.

    This file's models come first. If two files define a name, the one that is read first wins.
    """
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
    check_readable(path)
    if not os.path.isfile(path):
        raise CircuitError(f"there is no file {path!r:.200} to search")
    return read_source(path)


def _split(source: Source) -> tuple[dict[str, Model], list[tuple[int, str]]]:
    """A file's own models, and the line and file name of each `.search`."""
    models: dict[str, Model] = {}
    searches, problems = [], Problems(source)
    model: Model | None = None
    for directive in _directives(source):
        line, words, below = directive
        word = words[0]
        if word in _OUTSIDE and below.strip():
            problems.add(stray_text(directive, source))
        if word == "search":
            searches.append((line, " ".join(words[1:]).strip('"')))
        elif word == "end":
            model = None
        elif word == "model" or not (model or models):
            name = " ".join(words[1:] if word == "model" else ()) or Path(source.name).stem
            name = "circuit" if name == "<text>" else name
            if name in models:
                problems.add(f"model {name!r} is already on line {models[name].line}", line)
            model = models[name] = Model(name, source, line)
        elif not model:
            problems.add(f"expected .model after .end, not {'.' + word!r:.60}", line)
        if model and word == "exdc":
            model.dont_cares = Model("exdc", source, line)
        elif model and word not in _OUTSIDE:
            (model.dont_cares or model).directives.append(directive)
            if word != "names":
                model.is_blackbox |= word == "blackbox"
                if word in ("subckt", "gate") and len(words) > 1:
                    model.calls.append(directive)
    problems.check()
    return models, searches


def _directives(source: Source) -> list[Directive]:
    text = _INDENT.sub("\n", _CONTINUED.sub(_joined, _COMMENT.sub("", f"\n{source.text}\n")))
    before, *pieces = text.split("\n.")
    if before.strip():
        raise CircuitError(stray_text((0, [], before[1:]), source))
    line, directives = before.count("\n") + 1, []
    for piece in pieces:
        head, _, below = piece.partition("\n")
        directives.append((line, head.split() or [""], below))
        line += piece.count("\n") + 1
    return directives


def _joined(lines: re.Match[str]) -> str:
    """Join continued lines, and add empty ones so that later lines keep their numbers."""
    text, count = _CONTINUATION.subn("", lines[0])
    return text + "\n" * count


def stray_text(directive: Directive, source: Source) -> Problem:
    """Describe the mistake of text below a directive that takes none."""
    line, _, below = directive
    text = below.lstrip()
    line += 1 + below.count("\n", 0, len(below) - len(text))
    message = f"expected a directive such as .names, not {text.split()[0]!r:.60}"
    return Problem(message, source, line)


def read_cover(rows: str, inputs: int, source: Source, line: int) -> Cover | Neuron:
    """Parse the rows of the `.names` at `line`.

    The result is one neuron if the rows are just an AND or an OR of all the inputs in order, as
    most are. Otherwise it is a cover.
    """
    cubes, value = [], None
    for number, row in enumerate(rows.split("\n"), line + 1):
        words = row.partition("#")[0].split()
        if not words:
            continue
        cube, output = "".join(words[:-1]), words[-1]
        if len(cube) != inputs or cube.strip("01-") or output not in (value or ("0", "1")):
            raise CircuitError(Problem(_why_wrong(cube, output, inputs), source, number))
        value = (output,)
        cubes.append(tuple((at, bit == "0") for at, bit in enumerate(cube) if bit != "-"))
    inverted = value == ("0",)
    places, signs = [at for c in cubes for at, _ in c], [sign for c in cubes for _, sign in c]
    if inputs and places == list(range(inputs)) and all(cubes):
        if len(cubes) == 1:
            return all_of(tuple(signs), inverted)
        if len(cubes) == inputs:
            return all_of(tuple(not sign for sign in signs), not inverted)
    return Cover(tuple(cubes), inverted)


def _why_wrong(cube: str, output: str, inputs: int) -> str:
    if wrong := cube.strip("01-"):
        return f"a row's inputs are each 0, 1 or -, not {wrong[0]!r}"
    if inputs and not cube and not output.strip("01-"):
        return f"expected {plural(inputs, 'input column')}, a space, and the output, 0 or 1"
    if output not in ("0", "1"):
        return f"a .names table has one output, so a row ends in 0 or 1, not {output!r:.60}"
    if len(cube) != inputs:
        return f"this .names has {plural(inputs, 'input')}, but the row has {len(cube):,}"
    return "the rows of one .names must all end in 1, or all in 0"
