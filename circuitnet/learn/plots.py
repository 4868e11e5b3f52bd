"""`plot`: a neuron, a circuit or a fit as a row of panels."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from circuitnet.learn import plane
from circuitnet.learn.fit import Fit
from circuitnet.learn.network import with_margin
from circuitnet.learn.separation import Separation
from circuitnet.model.bits import bit_names
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.errors import CircuitError, plural, printable
from circuitnet.model.names import node_names
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array
from circuitnet.system.files import PathLike, writing
from circuitnet.transforms.without_memories import without_memories

# Without their dates, the same plot is the same file.
_FORMATS = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_MOST_OUTPUTS = 16
_MOST_NEURONS = 200
_MOST_LABELS = 24

Panel = Callable[[Axes], None]


class Plot(Figure):
    """A matplotlib figure that needs neither pyplot nor a display, and shows in a notebook."""

    def save(self, path: PathLike) -> None:
        """Write a .png, .svg or .pdf file, whole or not at all."""
        content = self._render(plot_format(path), 144)
        with writing(path, binary=True) as file:
            file.write(content)

    def _repr_png_(self) -> bytes:
        return self._render("png", 96)

    def _render(self, format: str, dpi: int) -> bytes:
        content = io.BytesIO()
        self.savefig(
            content, format=format, dpi=dpi, metadata=_FORMATS[format], bbox_inches="tight"
        )
        return content.getvalue()


def plot(subject: Neuron | Circuit | Fit | Separation, path: PathLike | None = None) -> Plot:
    """Show on a plane how two inputs decide each output; for a fit, also how training went."""
    if path is not None:
        plot_format(path)
    if isinstance(subject, Separation):
        if subject.neuron is None:
            raise CircuitError(
                "no line separates these rows; plot what learn.circuit makes of them"
            )
        weights, bias = subject.neuron.integers
        subject = with_margin(weights, bias)
    if isinstance(subject, Fit):
        panels = list(_fit_panels(subject))
    else:
        panels = list(_planes(as_circuit(subject)))
    columns = len(panels) if len(panels) <= 3 else 2 if len(panels) <= 6 else 4  # keeps pairs
    rows = -(-len(panels) // columns)
    figure = Plot(figsize=(4.4 * columns, 5.2 * rows), facecolor="white")
    figure.set_layout_engine("compressed", wspace=0.07)
    for number, panel in enumerate(panels, 1):
        panel(figure.add_subplot(rows, columns, number))
    if path is not None:
        figure.save(path)
    return figure


def plot_format(path: PathLike) -> str:
    """The format that a file's extension names."""
    if (format := Path(path).suffix.lower().removeprefix(".")) not in _FORMATS:
        raise CircuitError(f"{printable(str(path))}: a plot is a .png, .svg or .pdf file")
    return format


def _fit_panels(fit: Fit) -> Iterator[Panel]:
    bits, outputs = fit.examples.x.shape[1], fit.examples.y.shape[1]
    if bits == 2 and outputs <= _MOST_OUTPUTS:
        yield from _planes(fit.circuit, fit)
    else:
        yield partial(_weights, fit)
    if len(fit.costs):
        yield partial(_costs, fit)


def _planes(circuit: Circuit, fit: Fit | None = None) -> Iterator[Panel]:
    circuit.refuse_clocked("no plane can show them; circuitnet.draw shows any circuit")
    inputs, outputs = (bit_names(side, side.values()) for side in (circuit.inputs, circuit.outputs))
    if len(inputs) != 2 or not 0 < len(outputs) <= _MOST_OUTPUTS:
        raise CircuitError(
            f"a plot needs 2 input bits and 1 to {_MOST_OUTPUTS} output bits, but {circuit.title}"
            f" has {len(inputs):,} and {len(outputs):,}; circuitnet.draw shows any circuit"
        )
    circuit = without_memories(circuit)
    names = node_names(circuit)
    actual = _corner_outputs(circuit)

    def points(bit: int) -> list[tuple[tuple[int, ...], int]]:
        """The examples that give this output a value, or else what the circuit gives."""
        if not fit:
            return [(corner, values[bit]) for corner, values in actual.items()]
        rows = np.column_stack([fit.examples.x, fit.examples.y[:, bit]])[fit.examples.known[:, bit]]
        return [((x1, x2), value) for x1, x2, value in np.unique(rows, axis=0).tolist()]

    def field(bit: int, probability: Array, axes: Axes) -> None:
        plane.frame(axes, f"Network: probability of {plane.short(outputs[bit], 16)}", inputs)
        plane.draw_field(axes, probability)
        for corner, value in points(bit):
            plane.draw_point(axes, corner, value)

    def region(bit: int, fires: Array, axes: Axes) -> None:
        name = "Circuit" if fit else plane.short(circuit.title)
        plane.frame(axes, f"{name}: {plural(circuit.neuron_count, 'neuron')}", inputs)
        lines = plane.first_layer(circuit, int(circuit.output_nodes.nodes[bit]), names)
        plane.draw_region(axes, fires, outputs[bit], lines)
        for corner, value in points(bit):
            plane.draw_point(axes, corner, value, missed=value != actual[corner][bit])

    grid = np.stack(np.meshgrid(plane.STEPS, plane.STEPS), axis=-1)
    fields = None
    if fit and fit.sigmoid:  # a row at a time, since hidden layers can be wide
        fields = np.atleast_3d([fit.probability(row) for row in grid])
    for bit, fires in enumerate(plane.firing(circuit)):
        if fields is not None:
            yield partial(field, bit, fields[..., bit])
        yield partial(region, bit, fires)


def _corner_outputs(circuit: Circuit) -> dict[tuple[int, ...], list[int]]:
    """The exact output bits at each corner."""
    found: dict[tuple[int, ...], list[int]] = {}
    for corner in plane.CORNERS:
        values = [0, 1, *corner]
        for node in range(circuit.first_neuron, circuit.node_count):
            values.append(circuit.neuron(node)(*(values[s] for s in circuit.reads(node))))
        found[corner] = [values[node] for node in circuit.output_nodes.nodes]
    return found


def _weights(fit: Fit, axes: Axes) -> None:
    """Beyond two inputs there is no plane, so this shows how each neuron weighs each input."""
    circuit = fit.circuit
    nodes = list(range(circuit.first_neuron, circuit.node_count)[:_MOST_NEURONS])
    first = f"the first {len(nodes)} of " if len(nodes) < circuit.neuron_count else ""
    axes.set_title(f"Weights of {first}{plural(circuit.neuron_count, 'neuron')}")
    if not nodes:
        axes.set_axis_off()
        axes.text(0.5, 0.5, "It needs no neuron.", ha="center")
        return
    table = np.zeros((len(nodes), nodes[-1] + 1))
    for row, node in zip(table, nodes, strict=True):
        np.add.at(row, circuit.reads(node), list(map(float, circuit.neuron(node).weights)))
    end = max([circuit.first_neuron, *np.flatnonzero(table.any(axis=0)) + 1])
    table, names = table[:, FIRST_INPUT:end], node_names(circuit)
    inputs = names[FIRST_INPUT:end]
    reach = float(np.abs(table).max()) or 1
    image = axes.imshow(table, "RdBu", CenteredNorm(0, 1.4 * reach), aspect="auto")
    axes.set_box_aspect(min(1, max(len(nodes) / len(inputs), 0.15)))
    axes.set(xlabel="signal that is read", ylabel="neuron")
    if len(inputs) <= _MOST_LABELS:
        labels = [plane.short(name, 12) for name in inputs]
        turn = 90 * (len(labels) * max(map(len, labels)) > 36)
        axes.set_xticks(range(len(labels)), labels, rotation=turn, **plane.LITERAL)
    if len(nodes) <= _MOST_LABELS:
        labels = [plane.short(names[node], 12) for node in nodes]
        axes.set_yticks(range(len(labels)), labels, **plane.LITERAL)
    if max(table.shape) > _MOST_LABELS // 2:
        axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)))
        return
    for (row, column), weight in np.ndenumerate(table):
        colour = "white" if abs(weight) > 0.75 * reach else plane.INK
        axes.text(column, row, f"{weight:g}".replace("-", "−"), c=colour, ha="center", va="center")


def _costs(fit: Fit, axes: Axes) -> None:
    epochs = np.arange(len(fit.costs))
    axes.plot(epochs, fit.costs, color=plane.COLOURS[0], marker="o" if len(epochs) <= 30 else "")
    what = "cross-entropy" if fit.sigmoid else "mistakes"
    top = 1.08 * fit.costs.max() or 1
    axes.set(title="Cost", xlabel="epoch", ylabel=what, ylim=(-top / 50, top), box_aspect=1)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.grid(color=plane.INK, alpha=0.12)
