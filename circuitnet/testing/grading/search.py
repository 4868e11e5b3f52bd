"""Finding the circuit to grade among one student's files.

A submission may hold helper circuits, test benches, older versions and files that are no circuits.
So every circuit of every file is a candidate, and they are ranked without being built: first those
that have the reference's name, then the main circuit of each file, then the rest, and among equals
those in fewer subfolders. The first whose ports fit is the one. What it computes plays no part, so
handing in many tries earns nothing.
"""

from __future__ import annotations

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from circuitnet.formats.api import FORMATS, Settings, is_verilog, load, takes_library
from circuitnet.formats.yosys.written import Written, noting_written
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, CircuitWarning, Problems, listing
from circuitnet.system.confinement import check_readable, is_readable
from circuitnet.system.files import extension_of, read_source, without_gz
from circuitnet.testing.discovery import visible_folders

if TYPE_CHECKING:
    from circuitnet.formats.verilog.scanning import Definition

_ARCHIVES = ("zip", "7z", "rar", "tar", "tgz")


class Misfit(CircuitError):
    """A circuit's ports are not those of the reference."""


class NothingFound(CircuitError):
    """A submission has no file in any format that can be read."""


@dataclass(frozen=True)
class Wanted:
    """What to look for. `names` are the reference's, and `sizes` those to try in a sized circuit.

    `fitted` returns a circuit as it will be compared, or raises `Misfit`.
    """

    names: Sequence[str]
    sizes: Sequence[tuple[int, ...]]
    settings: Settings
    fitted: Callable[[Circuit], Circuit]


@dataclass(frozen=True)
class Found:
    """A circuit as it was loaded and as it will be compared, and what loading noted."""

    file: str
    circuit: Circuit
    fitted: Circuit
    written: list[Written]
    notes: list[str]


@dataclass(frozen=True)
class _Candidate:
    file: str
    name: str = ""  # if the file gives it one
    top: str | None = None
    is_main: bool = True
    more_files: Sequence[str] = ()  # those of Verilog that it needs
    settings: Settings = field(default_factory=Settings)


def find_circuit(submission: str, wanted: Wanted) -> Found:
    """The student's circuit, or else the error of the likeliest candidate."""
    files, names = _files_of(submission), set(map(plain, wanted.names))

    def rank(candidate: _Candidate) -> tuple[int, int, bool]:
        file = Path(candidate.file)
        is_file_named = plain(without_gz(file).stem) in names
        is_named = plain(candidate.name) in names or (is_file_named and candidate.is_main)
        tier = 0 if is_named else 1 if candidate.is_main else 2
        return tier, len(file.parts), not (is_file_named and plain(candidate.name) in {*names, ""})

    misfits: list[CircuitError] = []
    broken: dict[str, CircuitError] = {}  # by file
    strays: list[CircuitError] = []
    is_named_broken = False
    for (tier, *_), group in groupby(sorted(_candidates(files, wanted), key=rank), rank):
        # No helper or older version stands in for a circuit that may be the one, but is broken.
        if broken and (tier == 2 or is_named_broken):
            break
        fitting = []
        for candidate in group:
            try:
                fitting.append(_load(candidate, wanted))
            except Misfit as error:
                misfits.append(error)
            except CircuitError as error:
                if extension_of(candidate.file) == "json":  # other programs leave these too
                    strays.append(error)
                else:
                    broken.setdefault(candidate.file, error)
        if fitting:
            found = _only_one(fitting)
            if unread := [os.path.basename(file) for file in broken if file != found.file]:
                found.notes.append(f"{listing(unread)} could not be read")
            return found
        is_named_broken = bool(broken) and tier == 0
    errors = [*broken.values(), *misfits, *strays]
    raise errors[0] if errors else NothingFound("this Verilog has no module with ports")


def plain(name: str) -> str:
    """A name without what varies as people type it, so that `FullAdder` is `full_adder`."""
    return re.sub(r"[\W_]", "", name.casefold())


def _files_of(submission: str) -> list[str]:
    """All of a submission's files, at least one of which is in a format that can be read."""
    check_readable(submission)
    files = [submission]
    if os.path.isdir(submission):
        files = [
            os.path.normpath(os.path.join(folder, name))
            for folder, names in visible_folders(submission)
            for name in sorted(names)
        ]
        # The reference itself, or another student's file, may lie in this folder.
        own = [file for file in files if is_readable(file) or os.path.islink(file)]
        if files and not own:
            raise NothingFound("this holds only the reference, or the work of others")
        files = own
    if any(extension_of(file) in FORMATS for file in files):
        return files
    if not files:
        raise NothingFound("there is no file here")
    is_packed = any(extension_of(file) in _ARCHIVES for file in files)
    raise NothingFound(
        f"there is no circuit in a known format, only {listing(map(os.path.basename, files), 4)}"
        + "; unpack it first" * is_packed
    )


def _candidates(files: Sequence[str], wanted: Wanted) -> Iterator[_Candidate]:
    if verilog := [file for file in files if extension_of(file) in ("v", "sv")]:
        folders = sorted({folder for file in files for folder in Path(file).parents})
        include = [str(folder) for folder in folders if is_readable(folder)]
        yield from _verilog_candidates(verilog, include, wanted.settings)
    for file in files:
        kind, found = extension_of(file), []
        # A `.f` list would only give the same modules again.
        if kind not in FORMATS or (verilog and is_verilog(file)):
            continue
        with suppress(CircuitError):  # loading the file's main circuit will report it
            if kind == "cnet":
                found = list(_cnet_candidates(file, wanted.sizes))
            elif kind == "blif":
                found = list(_blif_candidates(file))
        yield from found or [_Candidate(file)]


def _cnet_candidates(file: str, sizes: Sequence[tuple[int, ...]]) -> Iterator[_Candidate]:
    from circuitnet.formats.cnet.parser import parse

    source = read_source(file)
    definitions = list(parse(source.text, source, Problems(source)).definitions.values())
    for each in definitions:
        tries = [tried for tried in [(), *sizes] if len(tried) == len(each.sizes)] or [()]
        for tried in tries:
            top = ":".join([each.name, *map(str, tried)])
            yield _Candidate(file, each.name, top, each is definitions[-1])


def _blif_candidates(file: str) -> Iterator[_Candidate]:
    from circuitnet.formats.blif.parser import find_models

    source = read_source(file)
    for place, (name, model) in enumerate(find_models(source.text, source).items()):
        if model.source.name == source.name and not model.is_blackbox:
            yield _Candidate(file, name, name, place == 0)


def _verilog_candidates(
    files: Sequence[str], folders: Sequence[str], given: Settings
) -> Iterator[_Candidate]:
    """Each module with ports, together with the nearest files that define what it uses."""
    from circuitnet.formats.verilog.scanning import Scan, names_in

    defines, modules = given.get("defines") or {}, dict[str, list["Definition"]]()
    for file in files:
        try:
            modules[file] = Scan([read_source(file)], defines, folders).definitions
        except CircuitError:
            yield _Candidate(file)  # loading it will report that
    homes: dict[str, list[str]] = defaultdict(list)
    for file, definitions in modules.items():
        for each in definitions:
            homes[each.name].append(file)
    used = {
        name
        for definitions in modules.values()
        for each in definitions
        for name in (each.calls if each.port_list.strip() else ())
        if name != each.name
    }
    # These have only macros and packages.
    preludes = [file for file, definitions in modules.items() if not definitions]
    for file, definitions in modules.items():
        for each in definitions:
            if each.port_list.strip() and not each.is_primitive:
                more = [*preludes, *_needed_files(file, each, modules, homes)]
                declared = names_in(each.code)
                parameters = {
                    name: value
                    for name, value in (given.get("parameters") or {}).items()
                    if name in declared
                }
                settings = Settings(parameters=parameters, defines=defines, include=folders)
                yield _Candidate(file, each.name, each.name, each.name not in used, more, settings)
    if preludes and len(preludes) == len(modules):
        yield _Candidate(preludes[0])


def _needed_files(
    file: str,
    top: Definition,
    modules: Mapping[str, Sequence[Definition]],
    homes: Mapping[str, Sequence[str]],
) -> list[str]:
    """The other files that define the modules below `top`. Of several, the nearest is taken."""

    def distance(other: str) -> tuple[int, int]:
        shared = Path(os.path.commonpath(list(map(os.path.abspath, (file, other)))))
        return -len(shared.parts), len(Path(other).parts)

    needed, pending = [file], [top]
    seen = {top.name}
    for module in pending:
        for name in sorted(module.calls.keys() & homes.keys() - seen):
            seen.add(name)
            home = min(
                [each for each in homes[name] if each in needed] or homes[name], key=distance
            )
            needed += [home] * (home not in needed)
            pending += [each for each in modules[home] if each.name == name]
    return needed[1:]


def _load(candidate: _Candidate, wanted: Wanted) -> Found:
    settings = candidate.settings.copy()
    settings["keep_clock"] = wanted.settings.get("keep_clock", False)
    if takes_library(candidate.file):
        settings["library"] = wanted.settings.get("library")
    check_readable(candidate.file)
    with noting_written() as written, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CircuitWarning)
        circuit = load([*candidate.more_files, candidate.file], candidate.top, **settings)
    notes = [str(each.message) for each in caught if each.category is CircuitWarning]
    return Found(candidate.file, circuit, wanted.fitted(circuit), written, notes)


def _only_one(fitting: list[Found]) -> Found:
    """The one circuit that is no part of another."""

    def identity(circuit: Circuit) -> tuple[str, str]:
        return os.path.realpath(circuit.source.name) if circuit.source else "", circuit.name

    inner = {identity(part) for found in fitting for part in found.circuit.hierarchy()[:-1]}
    outer = [found for found in fitting if identity(found.circuit) not in inner] or fitting
    if outer[1:]:
        which = listing(f"{found.circuit.title} in {found.file}" for found in outer)
        raise CircuitError(f"several circuits have the right ports, so leave only one: {which}")
    return outer[0]
