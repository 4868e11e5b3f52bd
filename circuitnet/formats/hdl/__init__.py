"""The hardware description language of the nand2tetris course."""

from circuitnet.formats.hdl.reader import read, read_all

__all__ = ["read", "read_all"]
