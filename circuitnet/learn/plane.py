"""The plane of two inputs: where a network fires, its neurons' lines, and the four points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.errors import printable
from circuitnet.model.limits import limits
from circuitnet.model.numbers import spell
from circuitnet.model.values import Array

LOW, HIGH = -0.5, 1.5
STEPS = np.linspace(LOW, HIGH, 601)
CORNERS = ((0, 0), (0, 1), (1, 0), (1, 1))
INK, FIRES, WRONG = "#1c2530", "#ffdf70", "#c81e1e"
COLOURS = ("#0067a8", "#c4500a", "#00795a", "#8e44ad", "#7a5200", "#c2387d", "#3a9ad9", "#5b6673")
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for text with users' names
_FIELD = LinearSegmentedColormap.from_list("probability", ["#7fb2dc", "white", "#ffd23f"])
_ARROW = 0.25


@dataclass(frozen=True)
class Line:
    """Where a neuron's sum is zero. It fires on the side to which `weights` points."""

    label: str
    weights: Array
    bias: float


def short(name: str, most: int = 24) -> str:
    """A user's name, fit for a label. What the font lacks is spelled out, not drawn as a box."""
    font = get_font(findfont(FontProperties()))
    letters = printable(name[: most + 1])
    text = "".join(c if font.get_char_index(ord(c)) else ascii(c)[1:-1] for c in letters)
    return text if len(text) <= most else text[: most - 3] + "..."


def first_layer(circuit: Circuit, output: int, names: Sequence[str]) -> list[Line]:
    """A line for each neuron behind `output` that reads only inputs and constants."""
    behind = np.arange(circuit.node_count) == output
    for node in range(output, circuit.first_neuron - 1, -1):
        behind[circuit.reads(node)] |= behind[node]
    lines = []
    for node in np.flatnonzero(behind & (circuit.layers == 1)).tolist():
        neuron, reads = circuit.neuron(node), circuit.reads(node).tolist()
        totals = [neuron.bias * 0] * circuit.first_neuron
        for weight, source in zip(neuron.weights, reads, strict=True):
            totals[source] += weight
        numbers = [*totals[FIRST_INPUT:], neuron.bias + totals[1]]
        if any(numbers[:2]):
            w1, w2, b = (short(spell(number), 12).replace("-", "−") for number in numbers)
            *weights, bias = (float(n / max(map(abs, numbers))) for n in numbers)
            label = f"{short(names[node], 16)}:  w = ({w1}, {w2}),  bias = {b}"
            lines.append(Line(label, np.array(weights), bias))
    return lines


def firing(circuit: Circuit) -> list[Array]:
    """For each output bit, where it is 1 when the inputs are real numbers: `[second, first]`."""
    limits.check("result_bytes", circuit.node_count * STEPS.size**2, "bytes to plot this circuit")
    values: list[Any] = [0, 1, STEPS[None, :], STEPS[:, None]]
    for node in range(circuit.first_neuron, circuit.node_count):
        neuron = circuit.neuron(node)
        (weights, bias), reach = neuron.integers, neuron.reach or 1
        terms = zip(weights, circuit.reads(node).tolist(), strict=True)
        # The margin keeps a sum of exactly zero from firing through a rounding error.
        values.append(sum((w / reach * values[s] for w, s in terms), bias / reach) > 1e-12)
    shape = (STEPS.size, STEPS.size)
    return [np.broadcast_to(values[node] > 0.5, shape) for node in circuit.output_nodes.nodes]


def frame(axes: Axes, title: str, inputs: Sequence[str]) -> None:
    axes.set(xlim=(LOW, HIGH), ylim=(LOW, HIGH), xticks=[0, 1], yticks=[0, 1], aspect="equal")
    axes.set_title(title, **LITERAL)
    axes.set_xlabel(short(inputs[0]), **LITERAL)
    axes.set_ylabel(short(inputs[1]), **LITERAL)
    axes.grid(color=INK, alpha=0.12)


def draw_region(axes: Axes, fires: Array, output: str, lines: Sequence[Line]) -> None:
    """Shade where the output is 1, and draw each line with its weight vector."""
    colours = LinearSegmentedColormap.from_list("fires", ["white", FIRES])
    _image(axes, fires.astype(float), colours)
    keys: list[Any] = [Patch(color=FIRES, label=f"{short(output)} = 1")]
    for number, (line, colour) in enumerate(zip(lines, cycle(COLOURS))):
        _draw_line(axes, line, colour, number)
        if number < len(COLOURS):
            keys.append(Line2D([], [], color=colour, label=line.label))
    if len(lines) > len(COLOURS):
        keys.append(Patch(color="none", label=f"and {len(lines) - len(COLOURS):,} more"))
    if any(abs(line.weights @ at + line.bias) < 1e-12 for line in lines for at in CORNERS):
        keys.append(Patch(color="none", label="On its line, a neuron gives 0."))
    _legend(axes, keys)


def draw_field(axes: Axes, probability: Array) -> None:
    """Colour the plane by probability, and draw the curve on which it is one half."""
    image = _image(axes, probability, _FIELD)
    axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), ticks=[0, 0.5, 1])
    if probability.min() < 0.5 < probability.max():
        axes.contour(STEPS, STEPS, probability, [0.5], colors=INK, linewidths=1.6)
        _legend(axes, [Line2D([], [], color=INK, label="probability 0.5")])


def draw_point(axes: Axes, corner: Sequence[int], value: int, *, missed: bool = False) -> None:
    """A disc with the value in it, and a red ring if the circuit gives the other one."""
    face, text = (INK, "white") if value else ("white", INK)
    axes.scatter(corner[0], corner[1], s=330, c=face, edgecolors=INK, linewidths=1.4, zorder=5)
    axes.text(corner[0], corner[1], str(value), c=text, ha="center", va="center_baseline", zorder=6)
    if missed:
        axes.scatter(corner[0], corner[1], s=700, c="none", edgecolors=WRONG, lw=2.2, zorder=5)
        axes.text(corner[0], corner[1] - 0.25, "missed", c=WRONG, ha="center", zorder=6)


def _image(axes: Axes, values: Array, colours: LinearSegmentedColormap) -> Any:
    extent = (LOW, HIGH, LOW, HIGH)
    return axes.imshow(values, colours, vmin=0, vmax=1, origin="lower", extent=extent)


def _draw_line(axes: Axes, line: Line, colour: str, number: int) -> None:
    length = float(np.hypot(*line.weights))
    if length < 1e-6:  # the bias is so much the larger that the line is far out of sight
        return
    across = line.weights / length
    along = np.array([-across[1], across[0]])
    foot = 0.5 - (across.sum() / 2 + line.bias / length) * across  # nearest to the middle
    axes.plot(*np.transpose([foot - 2 * along, foot + 2 * along]), color=colour, linewidth=1.8)
    # Arrows start at different places, so that those of parallel lines do not cover each other.
    start = foot + along * (0.2, 0.3, 0.4, -0.25)[number % 4]
    style = {"arrowstyle": "-|>", "color": colour, "linewidth": 1.6, "shrinkA": 0, "shrinkB": 0}
    if start.min() > LOW and start.max() < HIGH:
        axes.annotate("", tuple(start + _ARROW * across), tuple(start), arrowprops=style, zorder=7)


def _legend(axes: Axes, keys: Sequence[Any]) -> None:
    labels = [f" {key.get_label()}" for key in keys]  # a leading _ would hide the entry
    legend = axes.legend(
        keys, labels, loc="upper center", bbox_to_anchor=(0.5, -0.13), frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set(**LITERAL)
