"""What the pictures of networks share: a figure measured in inches, its text and its colours."""

from __future__ import annotations

import io
import warnings
from math import ceil, isqrt, sqrt
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from circuitnet.diagrams.labels import short
from circuitnet.diagrams.render.canvas import INK, MUTED, POSITIVE, WIRE
from circuitnet.model.values import Array

Box = tuple[float, float, float, float]  # left, top, width and height

# The orange is lighter than that of lines, so that the signs differ in small cells and in grey.
# An odd number of colours makes a zero weight exactly white.
WEIGHTS = LinearSegmentedColormap.from_list("weights", ["#f59a45", "white", POSITIVE["color"]], 255)
# Without their dates, the same picture is the same file.
NOTE = "note"  # the label of each title and note, by which `encode` can leave them out
_METADATA: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def sheet(width: float, height: float, title: str, subtitle: str) -> Axes:
    """Axes in inches, with y growing downward, and with the titles above them."""
    axes = Figure(figsize=(width, height), facecolor="white").add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, width), ylim=(height, 0), autoscale_on=False)
    axes.set_axis_off()
    write(axes, 0, -0.55, short(title), 15, INK, ha="left", weight="bold", label=NOTE)
    write(axes, 0, -0.28, subtitle, 10, MUTED, ha="left", label=NOTE)
    return axes


def write(
    axes: Axes, x: float, y: float, text: str, size: float = 9, colour: str = MUTED, **style: Any
) -> None:
    """Write text as it is, even if it has dollar signs. By default it is centred."""
    style = {"ha": "center", "va": "center"} | style
    axes.text(x, y, text, size=size, color=colour, parse_math=False, usetex=False, **style)


def heat_map(axes: Axes, box: Box, weights: Array, largest: float) -> None:
    """Show a matrix with its first row at the top. Weights of ±`largest` have full colour."""
    left, top, width, height = box
    axes.imshow(
        weights / (largest or 1),
        WEIGHTS,
        vmin=-1,
        vmax=1,
        extent=(left, left + width, top + height, top),
        origin="upper",
        aspect="auto",
        interpolation="nearest",
        interpolation_stage="data",
    )
    frame = Rectangle((left, top), width, height, fill=False, ec=WIRE, lw=0.6, clip_on=False)
    axes.add_patch(frame)


def row_length(count: int) -> int:
    """How many of `count` things to put in a row, so that the bits of a square image line up."""
    for bits in (1, 2, 3):
        if count % bits == 0 and isqrt(count // bits) ** 2 == count // bits:
            return bits * isqrt(count // bits)
    return ceil(sqrt(count))


def spell(weight: float) -> str:
    return f"{weight:.4g}".replace("-", "−")


def encode(axes: Axes, format: str, has_notes: bool = True) -> bytes:
    """The picture as `svg`, `png` or `pdf`."""
    for text in axes.texts:
        text.set_visible(has_notes or text.get_label() != NOTE)
    content = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # It is drawn as a box.
        axes.figure.savefig(
            content,
            format=format,
            dpi=144,
            metadata=_METADATA[format],
            bbox_inches="tight",
            pad_inches=0.2,
        )
    return content.getvalue()
