"""Test discovery: finding the files under a folder that can hold tests."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from circuitnet.model.errors import CircuitError

# What archivers and file managers leave in a folder, and so in a download.
CLUTTER = frozenset({"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"})


def is_visible(name: str) -> bool:
    return not name.startswith(".") and name not in CLUTTER


def files_with_tests(
    folder: str, on_error: Callable[[CircuitError], None], *suffixes: str
) -> Iterator[str]:
    """Yield the files below `folder` that have these suffixes, by name, skipping hidden ones."""

    def unreadable(error: OSError) -> None:
        on_error(CircuitError(f"cannot read {error.filename}: {error.strerror}"))

    for parent, files in visible_folders(folder, unreadable):
        for name in sorted(files):
            if name.lower().endswith(suffixes):
                yield os.path.normpath(os.path.join(parent, name))


def visible_folders(
    folder: str, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[str, list[str]]]:
    """Yield `folder` and each folder below it with its files, by name, skipping hidden ones."""
    for parent, folders, files in os.walk(folder, onerror=on_error):
        folders[:] = sorted(filter(is_visible, folders))
        yield parent, list(filter(is_visible, files))
