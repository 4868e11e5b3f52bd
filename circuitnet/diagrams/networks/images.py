"""Drawing the weights of some neurons as images, with a pixel for each bit that they could read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from matplotlib.axes import Axes

from circuitnet.diagrams.labels import number, short
from circuitnet.diagrams.networks.figures import NOTE, heat_map, row_length, sheet, spell, write
from circuitnet.diagrams.networks.layers import buses_read, checked_shape, weight_matrix
from circuitnet.diagrams.render.canvas import FIRES, INK
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.indexing import Indices
from circuitnet.model.names import find_signals, node_names
from circuitnet.simulation.traces import Trace

_MOST_IMAGES = 64


@dataclass(frozen=True, eq=False)
class Images:
    """The neurons to show, and the nodes that are their pixels, in rows of `across`."""

    circuit: Circuit
    neurons: Indices
    pixels: Indices
    across: int


def choose_images(
    circuit: Circuit, signals: str | Iterable[str], shape: Sequence[int] | None
) -> Images:
    """Look up the neurons that `signals` names, and check the shape of their images."""
    found = find_signals(circuit, signals)
    for name, nodes in found.items():
        if (nodes < circuit.first_neuron).any():
            raise CircuitError(
                f"{name!r} is not a neuron or a bus of neurons, so it has no weights"
            )
    count = sum(map(len, found.values()))
    if not 1 <= count <= _MOST_IMAGES:
        hint = f"; name a slice, such as {next(iter(found))}[0:16]" if len(found) == 1 else ""
        raise CircuitError(
            f"the weights of 1 to {_MOST_IMAGES} neurons can be drawn, not of {count:,}{hint}"
        )
    neurons = np.concatenate([*found.values()])
    pixels = buses_read(circuit, neurons)
    if not len(pixels):
        raise CircuitError(f"{next(iter(found))!r} is constant, so it has no weights")
    if shape is None:
        return Images(circuit, neurons, pixels, row_length(len(pixels)))
    rows, columns = checked_shape(shape, len(pixels))
    return Images(circuit, neurons, pixels[: rows * columns], columns)


def weights_picture(images: Images, trace: Trace | None) -> Axes:
    """Draw an image for each neuron, all on one scale of colours."""
    circuit, count, across = images.circuit, len(images.neurons), images.across
    weights = weight_matrix(circuit, images.neurons, images.pixels)
    down, largest = ceil(len(images.pixels) / across), abs(weights).max()
    padded = np.pad(weights, [(0, 0), (0, down * across - len(images.pixels))])
    in_row = min(count, max(4, ceil(sqrt(2 * count))))
    pitch = max(1.4, 4 / in_row) / max(across, down)
    width, height = across * pitch, down * pitch
    step_x, step_y = max(width, 1.4) + 0.25, height + 0.75
    bottom = ceil(count / in_row) * step_y
    subtitle = f"the weights of {plural(count, 'neuron')}, in rows of {across:,}"
    axes = sheet(max(in_row * step_x, 3), bottom + 0.2, circuit.title, subtitle)
    names = node_names(circuit)
    for at, node in enumerate(images.neurons.tolist()):
        left, top = at % in_row * step_x, at // in_row * step_y + 0.25
        heat_map(axes, (left, top, width, height), padded[at].reshape(down, across), largest)
        write(axes, left, top - 0.13, short(names[node]), 10, INK, ha="left")
        text = f"bias {number(circuit.neuron(node).bias)}"
        if trace:
            text += f"\nsum {number(trace.sum(node))}: {'fires' if trace.values[node] else 'rests'}"
            row, column = np.divmod(np.flatnonzero(trace.values[images.pixels]), across)
            x, y = left + (column + 0.5) * pitch, top + (row + 0.5) * pitch
            axes.scatter(x, y, min(36 * pitch, 12) ** 2, FIRES, edgecolors=INK, linewidths=0.4)
        write(axes, left, top + height + 0.07, text, ha="left", va="top")
    heat_map(axes, (0, bottom + 0.05, 2.4, 0.12), np.linspace(-1, 1, 255)[None], 1)
    for place, weight, side in (0, -largest, "left"), (1.2, 0, "center"), (2.4, largest, "right"):
        write(axes, place, bottom + 0.3, spell(weight), ha=side)
    notes = ["A yellow dot marks an input that is 1."] * bool(trace)
    if left_out := len(buses_read(circuit, images.neurons)) - len(images.pixels):
        notes.append(f"The shape leaves out the last {plural(left_out, 'input')}.")
    write(axes, 0, bottom + 0.5, "\n".join(notes), ha="left", va="top", linespacing=1.5, label=NOTE)
    return axes
