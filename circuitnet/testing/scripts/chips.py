"""Finding the chip that a script loads, in a student's folder. A shipped one never stands in."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from circuitnet.formats.files import FORMATS
from circuitnet.formats.hdl.folders import Folder
from circuitnet.formats.hdl.reader import NotBuilt, load_chip
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, listing
from circuitnet.testing.search import visible_folders


@dataclass(frozen=True)
class Chips:
    """Looks in `folder`. With a `place`, it looks there first, and last in every subfolder."""

    folder: Path
    place: Path | None = None
    shipped_parts: bool = False

    def __call__(self, file: str) -> Circuit:
        written = PureWindowsPath(file)  # which takes either slash
        name, suffix = written.stem, written.suffix.lower()
        if suffix not in (".hdl", ".cnet"):
            raise CircuitError(f"a script loads a chip, a .hdl or .cnet file, not {file!r}")
        near = [self.folder.joinpath(*written.parent.parts)]
        if self.place is not None:
            near = [self.folder / self.place, self.folder]

        def within(path: Path) -> Path | None:
            folder = Folder(path)
            return (suffix == ".cnet" and folder.file(written.name)) or folder.chip(name)

        found = next(([path] for path in map(within, near) if path), [])
        if not found and self.place is not None:
            found = [path for path in map(within, self._below()) if path]
        if not found:
            raise NotBuilt(f"there is no {name}.hdl, or .cnet circuit {name}, in {self.folder}")
        if len(found) > 1:
            raise NotBuilt(f"there are several chips named {name}: {listing(map(str, found))}")
        return load_chip(found[0], name, shipped_parts=self.shipped_parts)

    def _below(self) -> list[Path]:
        return [Path(parent) for parent, _ in visible_folders(os.fspath(self.folder))]


def refuse_as_output(path: str | Path) -> None:
    """Which chips and scripts a run reads shows only as it goes, so none is ever written over."""
    for name in (path, os.path.realpath(path)):
        suffix = Path(name).suffix.lower()
        if suffix[1:] in (*FORMATS, "tst", "cmp", "hack") and os.path.exists(name):
            raise CircuitError(f"cannot write {path}: a {suffix} file is an input of tests")
