"""Loading and saving circuits in any file format.

`FORMATS` maps each extension to the module that reads or writes it. `load`, `parse` and `save` look
the format up there and do what all formats need: they open and decode the file, and refuse or
warn of anything that a format cannot hold.
"""

from __future__ import annotations

import io
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, TypedDict, Unpack

from circuitnet.formats.common.losses import Holds, refuse_timing, warn_of_losses
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, Source, listing, printable, suggest
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.system.collector import collector_paused
from circuitnet.system.confinement import check_readable
from circuitnet.system.files import (
    PathLike,
    extension_of,
    read_source,
    reading,
    spare,
    without_gz,
    writing,
)

if TYPE_CHECKING:
    from circuitnet.formats.cells.library import Library, Models
    from circuitnet.formats.verilog import Project


@dataclass(frozen=True)
class Format:
    """A kind of file, and the module in this package that handles it, imported on first use.

    The module has `read(content, name, source)`, where the content is text or, for a `binary`
    format, bytes. If a file can hold `several` circuits, it has `read(text, source, top, load)`
    and `read_all(text, source, load)` instead. If it `writes`, it has `write(circuit)`.
    If its files have `clock_ports`, both also take `keep_clock` and `library`. Verilog is read
    as a project, and has no `read_all`.
    """

    name: str
    title: str  # what messages call it
    binary: bool = False
    several: bool = False
    writes: bool = False
    writer: str = "write"  # the name of the function, since AIGER has one for each form
    clock_ports: bool = False
    holds: Holds = Holds.NOTHING
    heading: str = ""  # the first line of each file that `save` writes

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__package__}.{self.name}")


_EVERYTHING = Holds.TIMING | Holds.UNKNOWNS
_AIGER = Format(
    "aiger", "AIGER", binary=True, writes=True, holds=Holds.PROPERTIES | Holds.UNKNOWN_START
)
_VERILOG = Format(
    "verilog",
    "Verilog",
    several=True,
    writes=True,
    clock_ports=True,
    holds=_EVERYTHING,
    heading="// Written by circuitnet.\n",
)
_BLIF = Holds.CLOCKS | Holds.UNKNOWN_START | Holds.DONT_CARES

# The formats, by file extension.
FORMATS = {
    "cnet": Format(
        "cnet",
        ".cnet",
        several=True,
        writes=True,
        holds=_EVERYTHING | Holds.EXTERNAL_ROMS | Holds.VALUES,
    ),
    "bench": Format("bench", ".bench", writes=True),
    "blif": Format("blif", "BLIF", several=True, writes=True, clock_ports=True, holds=_BLIF),
    "pla": Format("pla", "a PLA", writes=True, holds=Holds.DONT_CARES),
    "v": _VERILOG,
    "sv": _VERILOG,
    "f": replace(_VERILOG, writes=False),
    "json": Format("yosys_json", "Yosys's JSON", several=True, clock_ports=True),
    "hdl": Format("hdl", "HDL", several=True),
    "aag": replace(_AIGER, writer="write_text"),
    "aig": _AIGER,
    "onnx": Format("onnx", "ONNX", binary=True, writes=True),
}


class Settings(TypedDict, total=False):
    """The keyword arguments of `load`, for the functions that pass them on."""

    parameters: Mapping[str, object] | None
    defines: Mapping[str, object] | None
    include: PathLike | Sequence[PathLike]
    library: PathLike | Sequence[PathLike] | None
    keep_clock: bool


def is_verilog(path: str) -> bool:
    """Whether `load` takes this path for Verilog: a source file, a `.f` list or a folder."""
    kind = FORMATS.get(extension_of(path))
    return os.path.isdir(path) or (kind is not None and kind.name == _VERILOG.name)


def takes_library(path: str) -> bool:
    """Whether this path is in a format that can use a library's cells."""
    kind = FORMATS.get(extension_of(path))
    return os.path.isdir(path) or (kind is not None and kind.clock_ports)


def load(
    path: PathLike | Sequence[PathLike],
    top: str | None = None,
    format: str | None = None,
    *,
    parameters: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
    include: PathLike | Sequence[PathLike] = (),
    library: PathLike | Sequence[PathLike] | None = None,
    keep_clock: bool = False,
) -> Circuit:
    """Read a circuit from a file, which may be gzipped, or from a Verilog project.

    The file's extension gives its format, unless `format` names one, such as "blif". If the file
    defines several circuits, `top` is the name of the one to return. Without it, the result is the
    last circuit of a `.cnet` file, the first model of a BLIF file, or the last Verilog module that
    no other uses.

    A project is a list of files, a folder, or a `.f` file that lists them. `parameters` gives
    values to those of the top module, `defines` gives macros, and `include` names more folders in
    which to look for included files.

    `library` is one file or several that define the cells of a Verilog, BLIF or JSON netlist: in
    Liberty, in genlib, or as Verilog models.

    The one clock port of a BLIF or Verilog file becomes the implicit clock. With `keep_clock` it
    stays a port, and a row of inputs is a step.

    A file that is missing or malformed raises `CircuitError`, which says where the mistake is.
    """
    paths = [_name(each) for each in (path if isinstance(path, list | tuple) else [path])]
    if not paths:
        raise CircuitError("expected a file's path, not an empty list")
    others = [
        each
        for each in paths
        if not os.path.isdir(each) and _format_to_read(each, format).name != _VERILOG.name
    ]
    if not others:
        from circuitnet.formats.verilog import read_project

        project = _project(paths, parameters, defines, include, library)
        with collector_paused():
            return read_project(project, top, keep_clock=keep_clock)
    if len(paths) > 1 or parameters or defines or include:
        what = "come in several files" if len(paths) > 1 else "have parameters, defines or includes"
        raise CircuitError(f"{printable(others[0])} is not Verilog, and only that can {what}")
    kind, content, source = _open(paths[0], format)
    return _read(kind, content, without_gz(paths[0]).stem, source, top, keep_clock, library)


def _project(
    paths: list[str],
    parameters: Mapping[str, object] | None = None,
    defines: Mapping[str, object] | None = None,
    include: PathLike | Sequence[PathLike] = (),
    library: PathLike | Sequence[PathLike] | None = None,
) -> Project:
    from circuitnet.formats.verilog import Project

    project = Project(name=paths[0] if len(paths) == 1 else listing(paths, 3))
    for each in paths:
        project.add(each)
    project.configure(parameters, defines, include)
    texts = [*project.parameters.values(), *project.defines.values()]
    _spare_named_files([*texts, *(source.text for source in project.sources)])
    project.library = _library(library, project.defines, project.include)
    return project


def _spare_named_files(texts: Sequence[str]) -> None:
    """Count the files that Verilog names by a whole path as inputs, since Yosys opens those."""
    for name in {name for text in texts for name in re.findall(r'"([^"\n\0]*)"', text)}:
        if os.path.isabs(name) and os.path.isfile(name):
            spare(os.stat(name))


def _library(
    paths: PathLike | Sequence[PathLike] | None, defines: Mapping[str, str], include: Sequence[str]
) -> Library:
    """Open a cell library. Any Verilog models in it get the design's defines and folders."""
    from circuitnet.formats.cells.library import open_library

    def read_models(files: list[str]) -> Models:
        from circuitnet.formats.verilog import Models, Project

        project = Project(defines=dict(defines), include=list(include), name=listing(files, 3))
        for file in files:
            project.add(file)
        return Models(project)

    return open_library(paths, read_models)


def _format_to_read(name: str, format: str | None) -> Format:
    check_readable(name)
    if not os.path.exists(name):  # checked first, as the clearer error
        raise CircuitError(f"cannot read {printable(name)}: there is no such file")
    return format_of(name, format, "read")


def load_all(
    path: PathLike, format: str | None = None, **settings: Unpack[Settings]
) -> list[Circuit]:
    """Read every circuit that a file defines. The other arguments are as for `load`.

    A folder or a list of files has only its top circuit. In a file, that one gets `parameters`.
    """
    name, keep_clock = _name(path), settings.get("keep_clock", False)
    if extension_of(name) == "f" or os.path.isdir(name):
        return [load(path, format=format, **settings)]
    parameters, defines = settings.get("parameters"), settings.get("defines")
    include, library = settings.get("include", ()), settings.get("library")
    kind = _format_to_read(name, format)
    if kind.name == _VERILOG.name:
        from circuitnet.formats.verilog import read_all_of_project

        project = _project([name], parameters, defines, include, library)
        with collector_paused():
            return read_all_of_project(project, keep_clock=keep_clock)
    if parameters or defines or include or (library and not kind.clock_ports):
        return [load(path, format=format, **settings)]  # which says why these do not apply
    kind, content, source = _open(path, format)
    if kind.several:
        options = (
            {"keep_clock": keep_clock, "library": _library(library, {}, ())}
            if kind.clock_ports
            else {}
        )
        with collector_paused():
            return list(kind.module.read_all(content, source, load, **options))
    return [_read(kind, content, without_gz(path).stem, source, None)]


def parse(
    text: str | bytes,
    format: str = "cnet",
    top: str | None = None,
    *,
    library: PathLike | Sequence[PathLike] | None = None,
    keep_clock: bool = False,
) -> Circuit:
    """Read a circuit from a string or bytes, as `load` reads one from a file.

    `format` is a file extension, such as "cnet", "v" or "bench", and `top` picks one of several
    circuits by name. `library` and `keep_clock` are as for `load`.

    >>> gate = parse("INPUT(a)\\nOUTPUT(y)\\ny = NOT(a)", "bench")
    >>> gate.inputs, gate.outputs
    ({'a': 1}, {'y': 1})
    """
    if not isinstance(text, str | bytes):
        hint = "; circuitnet.load reads a file" if isinstance(text, os.PathLike) else ""
        raise CircuitError(f"expected a netlist's text, not {text!r:.60}{hint}")
    kind = format_of("", format, "read")
    content = text.encode(errors="replace") if isinstance(text, str) else text
    if kind.binary:
        return _read(kind, content, "circuit", Source("<text>"), top, library=library)
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()
    return _read(kind, text, "circuit", Source("<text>", text), top, keep_clock, library)


def save(circuit: Circuit | Neuron, path: PathLike, format: str | None = None) -> None:
    """Write a circuit, or a single neuron, to a file.

    The path's extension gives the format, unless `format` names one, such as "blif". If writing
    fails, a file that was already there is left as it was. A `CircuitWarning` tells of ports that
    had to be renamed, and of properties, `values` and unknown values that the format cannot hold.
    A loop, latch, clock or reset that it cannot hold raises `CircuitError`.
    """
    circuit = as_circuit(circuit)
    kind = format_of(_name(path), format, "write")
    refuse_timing(circuit, kind.title, kind.holds)
    # As in `_read`: the EPFL divider is written as BLIF in 0.11 s, against 0.15 s.
    with collector_paused():
        content = getattr(kind.module, kind.writer)(circuit)
    warn_of_losses(circuit, kind.title, kind.holds)
    with writing(path, binary=kind.binary) as file:
        file.write(kind.heading + content if kind.heading else content)


def _open(path: PathLike, format: str | None) -> tuple[Format, str | bytes, Source]:
    name = _name(path)
    kind = _format_to_read(name, format)
    if not kind.binary:
        source = read_source(name)
        return kind, source.text, source
    with reading(name, binary=True) as file:
        return kind, file.read(), Source(name, "")


def _read(
    kind: Format,
    content: str | bytes,
    name: str,
    source: Source,
    top: str | None,
    keep_clock: bool = False,
    library: PathLike | Sequence[PathLike] | None = None,
) -> Circuit:
    if not kind.several and top not in (None, name):
        raise CircuitError(f"{source.name} has no circuit {top!r}; its only one is {name!r}")
    arguments = (source, top, load) if kind.several else (name, source)
    options: dict[str, object] = {"keep_clock": keep_clock} if kind.clock_ports else {}
    if library and not kind.clock_ports:
        raise CircuitError(f"{source.name} has no cells, so it takes no library")
    if library:
        options["library"] = _library(library, {}, ())
    # A reader makes many objects and little garbage, so the collector's passes are wasted. With
    # it paused, the EPFL divider (57,340 gates) loads from BLIF in 0.14 s, against 0.24 s.
    with collector_paused():
        circuit: Circuit = kind.module.read(content, *arguments, **options)
    return circuit


def _name(path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise CircuitError(f"expected a file's path, not {path!r:.60}")
    name = os.fspath(path)
    if "\0" in name or ("\n" in name and not os.path.exists(name)):
        raise CircuitError(f"{name[:40]!r} is not a path; circuitnet.parse reads a netlist's text")
    return name


def format_of(path: str, format: str | None, verb: str) -> Format:
    """Look up a format by its name or, if that is None, by the path's extension.

    `verb` is "read" or "write". It is an error if the format does not support that.
    """
    able = {key: f for key, f in FORMATS.items() if verb == "read" or f.writes}
    suffix = extension_of(path) if verb == "read" else Path(path).suffix
    wanted = str(suffix if format is None else format).lower().removeprefix(".")
    named = {kind.name: kind for kind in able.values()} | able
    if wanted in named:
        return named[wanted]
    cause = f"the format {wanted!r}" if wanted else "a file without an extension"
    known = ", ".join(f".{extension}" for extension in able)
    place = f"{printable(path)}: " if path else ""
    raise CircuitError(f"{place}cannot {verb} {cause}, only {known}{suggest(wanted, able)}")
