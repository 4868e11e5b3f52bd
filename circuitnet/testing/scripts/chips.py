"""Finding the file of the chip or program that a script loads, among one student's files."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from circuitnet.formats.api import FORMATS
from circuitnet.formats.hdl.folders import Folder, shipped_chip
from circuitnet.formats.hdl.reader import NotBuilt, load_chip
from circuitnet.formats.yosys.written import noting_written
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, listing
from circuitnet.system.confinement import Bounds, check_readable, confined
from circuitnet.testing.discovery import visible_folders
from circuitnet.testing.primitives import refusal, refusal_of_work
from circuitnet.testing.results import Result

PROGRAMS = (".asm", ".hack")


class Missing(NotBuilt):
    """The student has no file for what a script loads."""


@dataclass(frozen=True)
class Chips:
    """Finds chips and programs in `folder`.

    When grading, `place` is the subfolder in which a script's chip is expected. The search then
    tries that subfolder, then `folder`, then all subfolders. With `shipped_parts`, the chip's parts
    come from circuitnet's own chips. With `bounds`, the files are a student's, and read no others.
    """

    folder: Path
    place: Path | None = None
    shipped_parts: bool = False
    bounds: Bounds | None = None

    def chip(self, file: str, only: Collection[str] | None) -> tuple[Circuit, Result | None]:
        """The circuit that a name such as `Xor.hdl` stands for, and its failure under `only`."""
        with confined(self.bounds), noting_written() as written:
            circuit = self._load(file)
        if only is None or self.bounds is None:
            return circuit, refusal(circuit, only)
        return circuit, refusal_of_work(circuit, only, self.bounds, written, self._is_lent)

    def _is_lent(self, part: Circuit) -> bool:
        return self.shipped_parts and shipped_chip(part.name) is part

    def _load(self, file: str) -> Circuit:
        """A shipped chip never stands in for a missing one."""
        written = PureWindowsPath(file)  # which takes either slash
        name, suffix = written.stem, written.suffix.lower()
        if suffix not in (".hdl", ".cnet"):
            raise CircuitError(
                f"a script loads a chip (.hdl or .cnet) or a program (.asm or .hack), not {file!r}"
            )

        def within(folder: Folder) -> Path | None:
            return (suffix == ".cnet" and folder.file(written.name)) or folder.chip(name)

        if not (found := self._search(written, within)):
            raise Missing(f"there is no {name}.hdl, or .cnet circuit {name}, in {self.folder}")
        if len(found) > 1:
            raise NotBuilt(f"there are several chips named {name}: {listing(map(str, found))}")
        return load_chip(found[0], name, shipped_parts=self.shipped_parts)

    def program(self, file: str) -> Path:
        """The file that a name such as `Mult.asm` stands for."""
        written = PureWindowsPath(file)
        with confined(self.bounds):
            found = self._search(written, lambda folder: folder.file(written.name))
            for path in found:
                check_readable(path)
        if not found:
            raise Missing(f"there is no {written.name} in {self.folder}")
        if len(found) > 1:
            files = listing(map(str, found))
            raise NotBuilt(f"there are several programs named {written.name}: {files}")
        return found[0]

    def _search(
        self, written: PureWindowsPath, within: Callable[[Folder], Path | None]
    ) -> list[Path]:
        """The first file that `within` finds nearby, or else all that it finds in subfolders."""
        check_readable(self.folder)
        near = [self.folder.joinpath(*written.parent.parts)]
        if self.place is not None:
            near = [self.folder / self.place, self.folder]
        found = next(([path] for path in map(within, map(Folder, near)) if path), [])
        if not found and self.place is not None:
            found = [path for path in map(within, map(Folder, self._below())) if path]
        return found

    def _below(self) -> list[Path]:
        return [Path(parent) for parent, _ in visible_folders(os.fspath(self.folder))]


def refuse_as_output(path: str | Path) -> None:
    """Refuse to overwrite any chip, program or script, since a later test may yet read it."""
    for name in (path, os.path.realpath(path)):
        suffix = Path(name).suffix.lower()
        if suffix[1:] in (*FORMATS, "tst", "cmp", "asm", "hack") and os.path.exists(name):
            raise CircuitError(f"cannot write {path}: a {suffix} file is an input of tests")
