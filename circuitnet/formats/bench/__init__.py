"""ISCAS `.bench` netlists."""

from circuitnet.formats.bench.reader import read
from circuitnet.formats.bench.writer import write

__all__ = ["read", "write"]
