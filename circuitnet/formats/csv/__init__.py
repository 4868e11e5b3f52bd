"""Tables of integers, such as vectors or examples to learn from, read in constant memory."""

from circuitnet.formats.csv.header import locate
from circuitnet.formats.csv.reader import Block, TableReader, open_table

__all__ = ["Block", "TableReader", "locate", "open_table"]
