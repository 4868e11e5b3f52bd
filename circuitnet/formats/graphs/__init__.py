"""networkx graphs, whose edges are weights and whose nodes are inputs, neurons and storage."""

from circuitnet.formats.graphs.reader import from_networkx
from circuitnet.formats.graphs.writer import to_networkx

__all__ = ["from_networkx", "to_networkx"]
