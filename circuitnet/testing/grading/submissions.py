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

    `teachers` has the real paths of the reference and its files, or of the folder of scripts.
    Any student may read the files in `shared`.
    """
    barred = [path for path in teachers if path.is_file() and path not in shared]
    kept = [
        path
        for path in paths
        if Path(path).name not in CLUTTER and _unfollowed(path) not in (*barred, *shared)
    ]
    places = {*map(_unfollowed, kept), *teachers}
    homes = [_home(path, places) for path in kept]
    inner: dict[Path, list[Path]] = defaultdict(list)  # the submissions inside each folder
    for home in homes:
        for folder in home.parents if os.path.exists(home) and not home.is_symlink() else ():
            inner[folder].append(home)
    return [
        Submission(path, Bounds(home, (*barred, *inner[home]), tuple(shared)))
        for path, home in zip(kept, homes, strict=True)
    ]


def _unfollowed(path: str) -> Path:
    """The real path, except that a link stays a link."""
    given = Path(path)
    if os.path.islink(given):
        return Path(os.path.realpath(given.parent), given.name)
    return Path(os.path.realpath(given))


def _home(path: str, places: Iterable[Path]) -> Path:
    """Where a submission's files must lie.

    A teacher may name a folder by a link, but a student may also hand one in. So a link is followed
    only to a folder that overlaps none of the other `places`. Otherwise nothing lies in it.
    """
    real, place = Path(os.path.realpath(path)), _unfollowed(path)
    if real == place or not os.path.isdir(real):
        return place
    others = (other for other in places if other != place)
    return place if any(real.is_relative_to(o) or o.is_relative_to(real) for o in others) else real
