"""Finding the file that defines a nand2tetris chip.

A chip names its parts but not their files. A part may be an `.hdl` file in the same folder, a
circuit in a `.cnet` file there, or one of the course's chips that ship with circuitnet.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from circuitnet.formats.api import load, load_all
from circuitnet.formats.lookup import examples
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, listing
from circuitnet.model.immutable import cached_property
from circuitnet.system.confinement import confined, is_readable
from circuitnet.system.files import reading

_CIRCUIT = re.compile(r"^[ \t]*circuit[ \t]+(\w+)", re.MULTILINE)


class Folder:
    """The chips in a folder. Names match in any case, as they do on Windows and macOS."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._files: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            # Beside a student's one file lie those of others, which are none of its parts.
            for name in sorted(os.listdir(path)) if is_readable(path) else ():
                self._files.setdefault(name.casefold(), []).append(name)

    def file(self, name: str) -> Path | None:
        """The file of this name; the exact spelling wins."""
        found = self._files.get(name.casefold())
        return self.path / (name if name in found else found[0]) if found else None

    def chip(self, name: str) -> Path | None:
        """Find `name.hdl`, or else the `.cnet` file with a circuit `name`, or else `name.cnet`."""
        if hdl := self.file(f"{name}.hdl"):
            return hdl
        own, files = self.file(f"{name}.cnet"), self._circuits.get(name, [])
        if own in files or (own and not files and own.stem == name):
            return own
        if len(files) > 1:
            raise CircuitError(f"{name} is defined in several files: {listing(map(str, files))}")
        return files[0] if files else None

    def load_cnet(self, path: Path, name: str) -> Circuit:
        """The file's circuit of this name, or else its last."""
        return load(path, name if path in self._circuits.get(name, []) else None)

    def names(self) -> list[str]:
        """The chips that are here."""
        return [*(path.stem for path in self._with_suffix(".hdl")), *self._circuits]

    @cached_property
    def _circuits(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in filter(is_readable, filter(Path.is_file, self._with_suffix(".cnet"))):
            with reading(path) as file:
                for name in dict.fromkeys(_CIRCUIT.findall(file.read())):
                    found.setdefault(name, []).append(path)
        return found

    def _with_suffix(self, suffix: str) -> list[Path]:
        alike = (names for key, names in self._files.items() if key.endswith(suffix))
        return [self.path / name for names in alike for name in names if not name.startswith(".")]


@cache
def shipped_folder() -> Folder:
    """The course's chips, as `.cnet` circuits."""
    with confined(None):
        folder = Folder(examples()["hack/cpu"].parent)
        folder.names()  # which reads its files now, whatever bounds are in force later
    return folder


def shipped_chip(name: str) -> Circuit | None:
    """The course's chip of this name, if circuitnet ships one."""
    with confined(None):
        path = shipped_folder().chip(name)
        return _circuits_in(path).get(name) if path else None


@cache
def _circuits_in(path: Path) -> dict[str, Circuit]:
    return {circuit.name: circuit for circuit in load_all(path)}
