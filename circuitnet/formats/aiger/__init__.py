"""AIGER 1.9, the format of and-inverter graphs: `.aag` in text and `.aig` in binary."""

from circuitnet.formats.aiger.reader import read
from circuitnet.formats.aiger.writer import write, write_text

__all__ = ["read", "write", "write_text"]
