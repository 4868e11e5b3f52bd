"""Verilog: its synthesisable part is read, and gate primitives are written."""

from circuitnet.formats.verilog.reader import read, read_all
from circuitnet.formats.verilog.writer import write

__all__ = ["read", "read_all", "write"]
