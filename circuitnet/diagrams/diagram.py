"""A picture of a circuit, to save or to show in a notebook."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import graphviz

from circuitnet.diagrams.boxes import Dress
from circuitnet.diagrams.painting import paint
from circuitnet.diagrams.rendering import render
from circuitnet.diagrams.scene import Scene
from circuitnet.diagrams.selection import select
from circuitnet.diagrams.views import Expand, Labels, choose, labels_for
from circuitnet.model.caching import cached_property
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import cycle_count
from circuitnet.simulation.simulator import Simulator
from circuitnet.simulation.traces import Trace, trace
from circuitnet.system.files import PathLike, writing

FORMATS = ("svg", "png", "pdf", "dot", "html")


def draw(
    circuit: Circuit | Neuron,
    inputs: Mapping[str, Any] | None = None,
    *,
    expand: Expand = None,
    cone: str | Iterable[str] | None = None,
    overview: bool = False,
    labels: Labels | None = None,
    cycles: int | None = None,
) -> Diagram:
    """The circuit from left to right, in the most detailed view that stays readable.

    Given `inputs`, it shows each sum and what fires. `expand` opens that many levels of parts, or
    with "all" puts every neuron in its layer. `cone` keeps only what feeds the named signals.
    `overview` sums up the layers. `labels` is "full", "names" or "none". A clocked circuit is
    shown in its first cycle, or in the last of so many `cycles` with the inputs held.
    """
    circuit = as_circuit(circuit)
    scene = choose(select(circuit, cone), expand, overview)
    labels = labels_for(scene, labels)
    if cycles is None:
        return Diagram(circuit, scene, None if inputs is None else trace(circuit, inputs), labels)
    cycles = cycle_count(cycles)
    simulator = Simulator(circuit)
    held = simulator.trace(inputs).inputs
    if cycles > 1:
        simulator.run(cycles - 1, held)
    return Diagram(circuit, scene, simulator.trace(held), labels, cycles, simulator)


@dataclass(frozen=True, eq=False, repr=False)
class Diagram:
    """One view of `circuit`. Changes to `graph` show in the pictures that are saved."""

    circuit: Circuit
    scene: Scene
    trace: Trace | None
    labels: Labels
    cycle: int = 1
    simulator: Simulator | None = None  # at the start of `cycle`, if it was run there

    @property
    def inputs(self) -> dict[str, int] | None:
        """The values that are shown, if any."""
        return self.trace.inputs if self.trace else None

    @cached_property
    def graph(self) -> graphviz.Digraph:
        """The picture, with every position set."""
        return paint(Dress(self.scene, self.circuit, self.labels, self.trace, cycle=self.cycle))

    def live_svg(self) -> str:
        """An SVG in which nothing is shown as firing, with room for a script to write values."""
        values = self.trace or trace(self.circuit, dict.fromkeys(self.circuit.inputs, 0))
        graph = paint(Dress(self.scene, self.circuit, self.labels, values, live=True))
        return render(graph.source, "svg").decode()

    def save(self, path: PathLike) -> None:
        """Write svg, png, pdf, dot or html, by the extension of `path`."""
        format = os.path.splitext(path)[1][1:].lower()
        if format not in FORMATS:
            extensions = ", ".join(f".{known}" for known in FORMATS)
            raise CircuitError(
                f"cannot write {os.fspath(path)}: a diagram's name ends in one of {extensions}"
            )
        with writing(path, binary=True) as file:
            file.write(self._as(format))

    def _as(self, format: str) -> bytes:
        if format == "html":
            from circuitnet.diagrams.page import page

            return page(self).encode()
        source: str = self.graph.source
        return source.encode() if format == "dot" else render(source, format)

    def _repr_svg_(self) -> str:
        return self._as("svg").decode()

    def __repr__(self) -> str:
        return f"<Diagram of {self.scene.title}: {self.scene.view} view>"
