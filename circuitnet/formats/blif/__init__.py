"""BLIF, the Berkeley Logic Interchange Format, as SIS, ABC and Yosys write it."""

from circuitnet.formats.blif.reader import read, read_all
from circuitnet.formats.blif.writer import write

__all__ = ["read", "read_all", "write"]
