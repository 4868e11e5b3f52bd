"""Espresso's `.pla`: a table of cubes, which is a two-layer network as it stands."""

from circuitnet.formats.pla.reader import read
from circuitnet.formats.pla.writer import write

__all__ = ["read", "write"]
