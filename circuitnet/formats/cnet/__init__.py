"""The `.cnet` language. Text becomes definitions, then plans, and only then circuits."""

from circuitnet.formats.cnet.reader import read, read_all
from circuitnet.formats.cnet.writer import write

__all__ = ["read", "read_all", "write"]
