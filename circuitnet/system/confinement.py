"""Keeping the readers of a stranger's files from reading any others.

A netlist can name other files, as by `use` or `` `include ``, and a file can be a link. Every
reader opens them through `files.reading`, which calls `check_readable`. Inside `with confined(...)`
that refuses whatever lies outside the given bounds. Yosys opens files itself, and
formats/yosys/program.py confines it.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from circuitnet.model.errors import CircuitError, printable


@dataclass(frozen=True)
class Bounds:
    """What may be read: the file or folder `home`, less any that are `barred`, and `shared` files.

    All are absolute paths.
    """

    home: Path
    barred: tuple[Path, ...] = ()
    shared: tuple[Path, ...] = ()

    def holds(self, path: str | os.PathLike[str]) -> bool:
        """Whether the path, once its links are followed, is in `home` and is not barred."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.home):
            return False
        inside = [real, *real.parents][: len(real.parts) - len(self.home.parts) + 1]
        # Identity also catches a hard link, and another spelling where case does not matter.
        existing = filter(os.path.exists, inside)
        return not any(step.samefile(other) for step in existing for other in self.barred)


_bounds: ContextVar[Bounds | None] = ContextVar("bounds", default=None)
_read: ContextVar[list[Path] | None] = ContextVar("read", default=None)


@contextmanager
def confined(bounds: Bounds | None) -> Iterator[None]:
    """Within this block, only files in these bounds can be read. None lifts any bounds."""
    token = _bounds.set(bounds)
    try:
        yield
    finally:
        _bounds.reset(token)


@contextmanager
def noting_reads() -> Iterator[list[Path]]:
    """Collect the real path of each file that is read within this block."""
    token = _read.set(paths := list[Path]())
    try:
        yield paths
    finally:
        _read.reset(token)


def is_confined() -> bool:
    return _bounds.get() is not None


def is_readable(path: str | os.PathLike[str]) -> bool:
    """Whether the bounds in force, if any, allow this path."""
    bounds = _bounds.get()
    return bounds is None or bounds.holds(path) or Path(os.path.realpath(path)) in bounds.shared


def check_readable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that is out of bounds, in the same words whether or not it exists."""
    if not is_readable(path):
        cause = "it is a link that leads" if os.path.islink(path) else "it is"
        name = printable(os.fspath(path))
        raise CircuitError(f"cannot read {name}: {cause} outside the submission")
    if is_confined() and os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)):
        raise CircuitError(f"cannot read {printable(os.fspath(path))}: it is not a file")
    if (paths := _read.get()) is not None and os.path.isfile(path):
        paths.append(Path(os.path.realpath(path)))
