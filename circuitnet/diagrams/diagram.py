"""A picture of a circuit, to save or to show in a notebook."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import graphviz

from circuitnet.diagrams.layered import layered
from circuitnet.diagrams.rendering import render
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.simulation.traces import trace
from circuitnet.system.files import PathLike, writing

FORMATS = ("svg", "png", "pdf", "dot")


def draw(circuit: Circuit | Neuron, inputs: Mapping[str, Any] | None = None) -> Diagram:
    """The circuit's layers from left to right. Given `inputs`, it shows each sum and what fires."""
    circuit = as_circuit(circuit)
    return Diagram(layered(circuit, None if inputs is None else trace(circuit, inputs)))


@dataclass(frozen=True, eq=False)
class Diagram:
    """Changes to `graph` show in what is saved."""

    graph: graphviz.Digraph

    def save(self, path: PathLike) -> None:
        """Write the picture as svg, png, pdf or dot, by the extension of `path`."""
        format = os.path.splitext(path)[1][1:].lower()
        if format not in FORMATS:
            extensions = ", ".join(f".{known}" for known in FORMATS)
            raise CircuitError(
                f"cannot write {os.fspath(path)}: a diagram's name ends in one of {extensions}"
            )
        source = self.graph.source
        with writing(path, binary=True) as file:
            file.write(source.encode() if format == "dot" else render(source, format))

    def _repr_svg_(self) -> str:
        return render(self.graph.source, "svg").decode()
