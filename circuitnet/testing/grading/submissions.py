"""Telling which files are whose: each student has one file or folder, and may read only that."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from circuitnet.system.confinement import Bounds
from circuitnet.testing.discovery import CLUTTER


@dataclass(frozen=True)
class Submission:
    """One student's file or folder, as the teacher named it."""

    path: str
    bounds: Bounds


def submissions(
    paths: Iterable[str], teachers: Sequence[Path] = (), shared: Sequence[Path] = ()
) -> list[Submission]:
    """A submission for each path, other than a download's clutter and the teacher's own files.

    `teachers` has the real paths of the reference and its files. Any student may read the files
    in `shared`.
    """
    barred = [path for path in teachers if path not in shared]
    kept = [
        path
        for path in paths
        if Path(path).name not in CLUTTER and _unfollowed(path) not in (*barred, *shared)
    ]
    homes = list(map(_unfollowed, kept))
    inner: dict[Path, list[Path]] = defaultdict(list)  # the submissions inside each folder
    for home in homes:
        for folder in home.parents if os.path.exists(home) and not home.is_symlink() else ():
            inner[folder].append(home)
    return [
        Submission(path, Bounds(home, (*barred, *inner[home]), tuple(shared)))
        for path, home in zip(kept, homes, strict=True)
    ]


def _unfollowed(path: str) -> Path:
    """The real path, except that a link stays a link, so that nothing lies in it.

    A student may have handed it in. A teacher who means to follow a link writes `link/.`.
    """
    if os.path.basename(path.rstrip("/" + os.sep)) != os.curdir and os.path.islink(Path(path)):
        return Path(os.path.realpath(Path(path).parent), Path(path).name)
    return Path(os.path.realpath(path))
