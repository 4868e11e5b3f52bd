"""`draw` and the `Diagram` that it returns: a picture to save, or to show in a notebook.

`draw` chooses the scene, and simulates the circuit if it is given inputs. Layout and rendering wait
until the picture is first saved or shown.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import graphviz

from circuitnet.diagrams.labels import short
from circuitnet.diagrams.layout.boxes import LabelledScene
from circuitnet.diagrams.networks.layers import Network, checked_shape, dense_network
from circuitnet.diagrams.render.canvas import render
from circuitnet.diagrams.render.painting import paint
from circuitnet.diagrams.scene.items import Scene, Style
from circuitnet.diagrams.scene.paths import longest_path, named_path, with_path
from circuitnet.diagrams.scene.subcircuit import Subcircuit, select
from circuitnet.diagrams.scene.views import Expand, Labels, choose, labels_for
from circuitnet.model.bits import from_bits
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, listing
from circuitnet.model.immutable import cached_property
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import cycle_count
from circuitnet.simulation.simulator import Simulator, trace
from circuitnet.simulation.traces import Trace
from circuitnet.system.files import PathLike, writing

if TYPE_CHECKING:
    from circuitnet.diagrams.networks.images import Images

FORMATS = ("svg", "png", "pdf", "dot", "html")
_MOST_LIVE_CONNECTIONS = 400_000  # With more, a page would add megabytes to a notebook.


def draw(
    circuit: Circuit | Neuron,
    inputs: Mapping[str, Any] | None = None,
    *,
    style: Style = "neurons",
    notes: bool = True,
    expand: Expand = None,
    cone: str | Iterable[str] | None = None,
    overview: bool = False,
    labels: Labels | None = None,
    cycles: int | None = None,
    critical_path: bool | Iterable[str] = False,
    weights: str | Iterable[str] | None = None,
    shape: Sequence[int] | None = None,
) -> Diagram:
    """Draw a circuit from left to right, and return the `Diagram`.

    With no options, it is the most detailed view that stays readable. A dense neural network
    is drawn as layers of dots, with lines or heat maps between them.

    Args:
        circuit: A circuit, or a single neuron.
        inputs: A value for each input port. The picture then shows each sum, and what fires.
        style: "neurons" shows weights and layers, and "gates" is a schematic as in a textbook.
        notes: False leaves out the title, the legend and the notes.
        expand: How many levels of parts to open, or "all" to put every neuron in its layer.
        cone: The names of one or more signals. Only what feeds them is drawn.
        overview: Draw the sizes of the layers in place of single neurons.
        labels: How much text the neurons carry: "full", "names" or "none".
        cycles: Run a clocked circuit with the inputs held, and show this cycle or step.
        critical_path: Highlight a longest path, or the one whose signals are listed.
        weights: The names of one or more neurons, whose weights are drawn as images instead.
        shape: The rows and columns of those images, or of a network's inputs. By default, square.

    >>> import circuitnet as cn
    >>> cn.draw(cn.example("full_adder"), {"a": 1, "b": 1, "cin": 0})
    <Diagram of full_adder: layers view>
    """
    circuit = as_circuit(circuit)
    subcircuit = select(circuit, cone)
    is_plain = (expand, labels) == (None, None) and not overview
    is_plain = is_plain and critical_path is False and style == "neurons"
    network = _network_view(subcircuit, is_plain and cycles is None, weights, shape)
    scene = choose(subcircuit, expand, overview, style)
    if isinstance(critical_path, Iterable):
        scene = with_path(scene, subcircuit, named_path(subcircuit, critical_path))
    elif critical_path:
        scene = with_path(scene, subcircuit, longest_path(subcircuit))
    scene = replace(scene, is_cone=subcircuit.is_cone, is_default=is_plain and cone is None)
    labels = labels_for(scene, labels)
    if cycles is None:
        values = None if inputs is None else trace(circuit, inputs)
        return Diagram(circuit, scene, values, labels, network=network, has_notes=notes)
    cycles = cycle_count(cycles)
    simulator = Simulator(circuit)
    held = simulator.trace(inputs).inputs
    if cycles > 1:
        simulator.run(cycles - 1, held)
    values = simulator.trace(held)
    return Diagram(circuit, scene, values, labels, cycles, simulator, has_notes=notes)


def _values(trace: Trace) -> str:
    """What the ports that have `values` show, as `length = 4.5 → species = setosa`."""
    circuit, sides = trace.circuit, []
    for ports in (circuit.input_nodes, circuit.output_nodes):
        shown = (
            f"{short(name)} = {short(encoding.spell(from_bits(bits), len(bits)))}"
            for name, encoding in circuit.encodings.items()
            if name in ports and (bits := trace.values[ports[name]].tolist())
        )
        sides.append(listing(shown, 4))
    return " → ".join(filter(None, sides))


def _network_view(
    subcircuit: Subcircuit,
    is_plain: bool,
    weights: str | Iterable[str] | None,
    shape: Sequence[int] | None,
) -> Network | Images | None:
    """The images of `weights`, or a dense network if no option asks for another view."""
    if weights is not None:
        from circuitnet.diagrams.networks.images import choose_images  # matplotlib loads slowly

        if not is_plain or subcircuit.is_cone:
            raise CircuitError("a picture of weights takes no other option but shape")
        return choose_images(subcircuit.circuit, weights, shape)
    network = dense_network(subcircuit) if is_plain else None
    if shape is None:
        return network
    if network is None:
        raise CircuitError("shape is only for a picture of weights, or of a dense network")
    return replace(network, across=checked_shape(shape, len(network.columns[0]))[1])


@dataclass(frozen=True, eq=False, repr=False)
class Diagram:
    """A picture of a circuit, made by `draw`. A notebook shows it, and `save` writes it."""

    circuit: Circuit
    scene: Scene
    trace: Trace | None
    labels: Labels
    cycle: int = 1
    simulator: Simulator | None = None  # It stands at the start of `cycle`, if `cycles` was given.
    network: Network | Images | None = None  # It takes the place of `scene` in SVG, PNG and PDF.
    has_notes: bool = True

    @property
    def inputs(self) -> dict[str, Any] | None:
        """The value that is shown on each input port, or None if no values are shown."""
        return self.trace.inputs if self.trace else None

    @cached_property
    def graph(self) -> graphviz.Digraph:
        """The picture as a Graphviz graph with every position set. Changes to it are saved too."""
        return self._painted.copy()

    @cached_property
    def _painted(self) -> graphviz.Digraph:
        labelled = self._labelled
        if self.trace and self.circuit.encodings:  # A view of single bits would not show them.
            caption = f"{self.scene.subtitle}; {_values(self.trace)}"
            labelled = replace(labelled, scene=replace(self.scene, subtitle=caption))
        return paint(labelled)

    @property
    def _labelled(self) -> LabelledScene:
        labelled = LabelledScene(self.scene, self.circuit, self.labels, self.trace)
        return replace(labelled, cycle=self.cycle, has_notes=self.has_notes)

    def save(self, path: PathLike) -> None:
        """Write the picture to `path`, which ends in .svg, .png, .pdf, .dot or .html.

        An .html file is an interactive page, on which the inputs can be changed.
        """
        format = os.path.splitext(path)[1][1:].lower()
        formats = FORMATS[:3] if self._view == "weights" else FORMATS
        if format not in formats:
            extensions = ", ".join(f".{known}" for known in formats)
            raise CircuitError(
                f"cannot write {os.fspath(path)}: a diagram's name ends in one of {extensions}"
            )
        with writing(path, binary=True) as file:
            file.write(self._encode(format))

    def _encode(self, format: str) -> bytes:
        if format == "html":
            from circuitnet.diagrams.page.document import page

            return page(self._labelled, self.simulator).encode()
        if self.network and format != "dot":
            return self._encode_network(self.network, format)
        source: str = self.graph.source
        return source.encode() if format == "dot" else render(source, format)

    def _encode_network(self, network: Network | Images, format: str) -> bytes:
        from circuitnet.diagrams.networks.figures import encode
        from circuitnet.diagrams.networks.images import weights_picture
        from circuitnet.diagrams.networks.picture import network_picture

        if isinstance(network, Network):
            return encode(network_picture(network, self.trace), format, self.has_notes)
        return encode(weights_picture(network, self.trace), format, self.has_notes)

    def _repr_svg_(self) -> str:
        return self._encode("svg").decode()

    def _repr_html_(self) -> str | None:
        """The interactive page, unless the picture shows what the page would not."""
        from circuitnet.diagrams.page.document import embedded

        is_edited = self.graph.source != self._painted.source
        if self.network or is_edited or len(self.circuit.sources) > _MOST_LIVE_CONNECTIONS:
            return None
        return embedded(self._encode("html").decode(), self.scene.title, self._repr_svg_())

    @property
    def _view(self) -> str:
        if self.network is None:
            return self.scene.view
        return "network" if isinstance(self.network, Network) else "weights"

    def __repr__(self) -> str:
        return f"<Diagram of {self.scene.title}: {self._view} view>"
