"""Drawing a dense network: a dot for each neuron, and lines or a heat map between the layers.

A small layer is a column of dots, and a large one a grid, in which an input image can be seen. Two
columns are joined by a line for each weight that is not zero, while those are few enough to tell
apart. Any other two layers have their matrix between them, as a heat map.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Rectangle

from circuitnet.diagrams.labels import bus_value, layer_range, short
from circuitnet.diagrams.networks.figures import NOTE, heat_map, row_length, sheet, spell, write
from circuitnet.diagrams.networks.layers import Network, sources_of
from circuitnet.diagrams.render import canvas as colours
from circuitnet.model.bits import from_bits
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import listing, plural
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array
from circuitnet.simulation.traces import Trace

_MOST_IN_COLUMN, _MOST_LINES = 64, 400
_MOST_NAMED, _MOST_PORTS = 24, 8
_MOST_CELLS = 128  # along each side of a heat map. Smaller cells would blur into one colour.
_MOST_DOTS = 4096  # A larger layer is an image, with a pixel for each neuron.
# These are in inches.
_TOP, _PITCH, _GRID, _LINES, _MAP, _GAP = 0.6, 0.36, 1.7, 2.2, 1.6, 0.3


@dataclass(frozen=True, eq=False)
class _Dots:
    """The centres of a layer's dots, which are `pitch` apart, in rows of `across`."""

    x: Array
    y: Array
    pitch: float
    across: int

    @property
    def right(self) -> float:
        return float(self.x.max()) + self.pitch / 2


def network_picture(network: Network, trace: Trace | None) -> Axes:
    """Draw the network, with the values in `trace` if there is one."""
    values = trace.values if trace else None
    subcircuit, columns = network.subcircuit, network.columns
    matrices = [network.matrix(layer) for layer in range(1, len(columns))]
    has_lines = [
        max(matrix.shape) <= _MOST_IN_COLUMN and int(np.count_nonzero(matrix)) <= _MOST_LINES
        for matrix in matrices
    ]
    at_lines = np.convolve(has_lines, [1, 1]) > 0
    is_column = [
        joined or len(nodes) <= 16 for joined, nodes in zip(at_lines, columns, strict=True)
    ]
    tallest = max([len(n) for n, is_one in zip(columns, is_column, strict=True) if is_one] or [0])
    height = min(max(tallest * _PITCH, 2.4), 5.5)
    across = network.across or (1 if is_column[0] else row_length(len(columns[0])))
    dots = [_place(len(columns[0]), across, 0.5 * (across == 1), height)]
    for nodes, is_one, lines in zip(columns[1:], is_column[1:], has_lines, strict=True):
        left = dots[-1].right + (_LINES if lines else _MAP + 2 * _GAP)
        dots.append(_place(len(nodes), 1 if is_one else ceil(sqrt(len(nodes))), left, height))

    connections = len(sources_of(subcircuit.circuit, subcircuit.neurons))
    subtitle = f"{subcircuit.subtitle}, {plural(connections, 'weight')}"
    axes = sheet(dots[-1].right + 0.1, _TOP + height, subcircuit.circuit.title, subtitle)
    for layer, (matrix, lines) in enumerate(zip(matrices, has_lines, strict=True)):
        if lines:
            lit = None if values is None else values[columns[layer]]
            _lines(axes, matrix, dots[layer], dots[layer + 1], lit)
        else:
            _matrix(axes, matrix, dots[layer].right + _GAP, _TOP + height / 2)
    for layer, (nodes, places) in enumerate(zip(columns, dots, strict=True)):
        _layer(
            axes, layer, _heading(network, layer), places, None if values is None else values[nodes]
        )
    _input_names(axes, network, dots[0])
    _outputs(axes, network, dots[-1], values, _TOP + height / 2)
    notes = "\n".join(_notes(network, matrices, has_lines, values is not None))
    write(axes, 0, _TOP + height + 0.25, notes, ha="left", va="top", linespacing=1.5, label=NOTE)
    return axes


def _place(count: int, across: int, left: float, height: float) -> _Dots:
    is_column = across == 1
    down = ceil(count / across)
    pitch = min(_PITCH, height / down) if is_column else min(0.16, _GRID / down, 2 * _GRID / across)
    row, column = np.divmod(np.arange(count), across)
    x, y = left + (column + 0.5) * pitch, _TOP + height / 2 + (row + (1 - down) / 2) * pitch
    return _Dots(x, y, pitch, across)


def _heading(network: Network, layer: int) -> str:
    """The layer's number, with the name of the signal that it forms, if that says more."""
    signals, nodes = network.subcircuit.circuit.signals, network.columns[layer]
    names = (name for name, bus in signals.items() if np.array_equal(np.sort(bus), nodes))
    heading = f"layer {layer}" if layer else "inputs"
    name = next(names, heading)
    return heading if name in (heading, f"layer{layer}") else f"{heading}: {short(name)}"


def _layer(axes: Axes, layer: int, heading: str, dots: _Dots, bits: Array | None) -> None:
    count, middle = len(dots.x), float(dots.x.min() + dots.x.max()) / 2
    write(axes, middle, 0.08, heading, 10, colours.INK)
    size = plural(count, "neuron" if layer else "bit")
    size += "" if bits is None else f"\n{np.count_nonzero(bits):,} {'firing' if layer else 'at 1'}"
    write(axes, middle, 0.2, size, va="top")
    lit = np.zeros(count, int) if bits is None else bits
    if count > _MOST_DOTS:
        pixels = np.ones((ceil(count / dots.across) * dots.across, 4))
        pixels[:count] = to_rgba_array(["#e4e9ef", colours.FIRES_EDGE])[lit]
        extent = dots.x[0], dots.x.max(), dots.y[-1], dots.y[0]
        axes.imshow(
            pixels.reshape(-1, dots.across, 4), extent=extent, origin="upper", aspect="auto"
        )
        return
    resting = colours.INK if dots.pitch > 0.1 else colours.WIRE
    axes.scatter(
        dots.x,
        dots.y,
        (72 * 0.72 * dots.pitch) ** 2,
        to_rgba_array(["white", colours.FIRES])[lit],
        edgecolors=to_rgba_array([resting, colours.FIRES_EDGE])[lit].tolist(),
        linewidths=min(1, 5 * dots.pitch) * (1 + lit),
        zorder=3,
        clip_on=False,
        gid=f"layer{layer}",
    )


def _lines(axes: Axes, matrix: Array, before: _Dots, after: _Dots, lit: Array | None) -> None:
    targets, sources = np.nonzero(matrix)
    weights = matrix[targets, sources]
    sizes = abs(weights) / abs(weights).max(initial=0)
    ends = [(before.x[sources], before.y[sources]), (after.x[targets], after.y[targets])]
    tints = to_rgba_array([colours.NEGATIVE["color"], colours.POSITIVE["color"]])[1 * (weights > 0)]
    boldness = min(1, (40 / max(len(weights), 1)) ** 0.4)  # Many lines must be thin.
    tints[:, 3] = (0.45 + 0.5 * sizes) * (1 if lit is None else 0.15 + 0.85 * lit[sources])
    lines = LineCollection(
        list(np.transpose(ends, (2, 0, 1))),
        colors=tints,
        linewidths=(0.4 + 1.8 * sizes) * boldness,
        gid=f"weights{len(axes.collections) + len(axes.images) + 1}",
    )
    axes.add_collection(lines)


def _matrix(axes: Axes, matrix: Array, left: float, middle: float) -> None:
    tall = _MAP * min(max(len(matrix) / matrix.shape[1], 0.5), 1.25)
    top = middle - tall / 2
    sample = np.ix_(*(np.linspace(0, n - 1, min(n, _MOST_CELLS), dtype=int) for n in matrix.shape))
    heat_map(axes, (left, top, _MAP, tall), matrix[sample], abs(matrix).max())
    write(axes, left + _MAP / 2, top - 0.13, f"{len(matrix):,} × {matrix.shape[1]:,} weights")
    extent = f"{spell(matrix.min())} to {spell(matrix.max())}"
    write(axes, left + _MAP / 2, top + tall + 0.15, extent)
    for x in left - _GAP / 2, left + _MAP + _GAP / 2:
        write(axes, x, middle, "→", 11)


def _input_names(axes: Axes, network: Network, dots: _Dots) -> None:
    if dots.across == 1 and len(dots.x) <= _MOST_NAMED:
        circuit = network.subcircuit.circuit
        names = circuit.named_bits(circuit.input_nodes)
        for (_, name), x, y in zip(names, dots.x, dots.y, strict=True):
            write(axes, x - dots.pitch / 2 - 0.03, y, short(name), ha="right")


def _outputs(axes: Axes, network: Network, dots: _Dots, values: Array | None, y: float) -> None:
    """Show the neurons after the last layer as one box, and then the output ports."""
    subcircuit, x = network.subcircuit, dots.right
    if network.rest:
        write(axes, x + _GAP / 2, y, "→", 11)
        box = Rectangle((x + _GAP, y - 0.35), 1.4, 0.7, fc=colours.BAND, ec=colours.WIRE)
        axes.add_patch(box).set_clip_on(False)
        layers = layer_range(len(network.columns), subcircuit.depth)
        text = f"{plural(network.rest, 'more neuron')}\n{layers}"
        write(axes, x + _GAP + 0.7, y, text, linespacing=1.5)
        x += _GAP + 1.4
    ports = [
        _port(subcircuit.circuit, name, nodes, values) for name, nodes in subcircuit.outputs.items()
    ]
    if len(ports) > _MOST_PORTS:
        ports[_MOST_PORTS - 1 :] = [f"and {len(ports) - _MOST_PORTS + 1:,} more"]
    write(axes, x + _GAP / 2, y, "→", 11)
    write(axes, x + _GAP, y, "\n".join(ports), 11, colours.INK, ha="left", weight="bold")


def _port(circuit: Circuit, name: str, nodes: Indices, values: Array | None) -> str:
    if values is None:
        return short(name) + f" ({len(nodes):,} bits)" * (len(nodes) > 1)
    if name in circuit.encodings and len(nodes) == circuit.width(name):
        value = circuit.encodings[name].spell(from_bits(values[nodes].tolist()), len(nodes))
        return f"{short(name)} = {short(value)}"
    ones = np.flatnonzero(values[nodes]).tolist()
    text = f"{short(name)} = {bus_value(from_bits(values[nodes].tolist()), len(nodes))}"
    # A wide port often has a bit for each class, and then its number says little.
    if len(nodes) > 4 and 0 < len(ones) <= 3:
        text += f" (bit{'s' * (len(ones) > 1)} {listing(map(str, ones))})"
    return text


def _notes(
    network: Network, matrices: list[Array], has_lines: list[bool], has_values: bool
) -> list[str]:
    subcircuit, circuit = network.subcircuit, network.subcircuit.circuit
    notes = ["Blue weights are positive and orange ones negative. Biases are left out."]
    if any(has_lines):
        notes.append("A thicker line is a larger weight, and a zero weight has no line.")
    if not all(has_lines):
        notes.append(
            "A heat map has a row for each neuron on its right, and a column for each on its left."
            " Zero is white."
            + " A large one shows a sample."
            * any(max(m.shape) > _MOST_CELLS for m in matrices)
        )
    if has_values:
        notes.append("A yellow dot is 1." + " Lines from a 0 are faint." * any(has_lines))
    skipping = sum(
        np.count_nonzero(circuit.layers[sources_of(circuit, nodes)] != before)
        for before, nodes in enumerate(network.columns[1:])
    )
    if skipping:
        notes.append(f"Left out for skipping a layer: {plural(int(skipping), 'weight')}.")
    example = short(subcircuit.names[network.columns[1][0]])
    return [*notes, *subcircuit.notes, f"The first neuron is called {example}."]
