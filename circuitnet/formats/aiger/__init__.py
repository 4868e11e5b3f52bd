"""AIGER 1.9, the format of and-inverter graphs: `.aag` in text and `.aig` in binary."""

from circuitnet.formats.aiger.reader import read

__all__ = ["read"]
