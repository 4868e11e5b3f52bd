"""A port for each column of a table: how many bits it has, and what they stand for.

A boolean is one bit, and a category is a number in a list. A measurement gets evenly spaced steps
over its range, as few as keep the rounding error small beside its spread. The more columns there
are, the more error each may have, since errors cancel in a sum. Columns that share a scale, as
the pixels of an image do, get the same steps, so that one which hardly varies is not magnified.

A skewed measurement, such as an income, has most of its values in a sliver of its range, where a
weight could not tell them apart. It gets fine steps, and *cuts* that divide its values evenly.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from math import ceil, floor, log2, log10
from typing import Any

import numpy as np

from circuitnet.learn.classifier.table import NUMBER, Table, is_missing
from circuitnet.model.encodings import MOST_STEP_BITS, BadValue, Listed, Steps, label_for
from circuitnet.model.errors import CircuitError, listing
from circuitnet.model.values import Array

MOST_CATEGORIES = 1000
_NUMERAL = re.compile(r"\s*[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)
MOST_BITS = 16
_FINEST = 1e-13  # the smallest step, as a share of the values, that floats can tell apart well
_LARGEST = 1e100  # Its square is still a float.
_FAR = 8  # A value that makes the range this many times as wide is apart from the rest.
_SURVEYED_ROWS = 10_000
_NOT_A_NUMBER = "but the column takes finite numbers"
_FEWEST_SHARING = 32  # Fewer columns with one range are more likely a coincidence than an image.
_SLIVER = 0.25  # standard deviations. A column is skewed if over half of its rows are this close.
_RANKS = 32  # into which a skewed column is cut. Each takes a neuron, which the next layer weighs.


@dataclass(frozen=True)
class Port:
    """The port of a column. `items` are its categories, as the user gave them, if it has any."""

    name: str
    width: int
    encoding: Steps | Listed | None
    items: tuple[Any, ...] = ()
    spread: float = 0.5  # the standard deviation of its codes, which training divides by
    cuts: tuple[int, ...] = ()  # if it is skewed, the code at which each rank above 0 begins


def listed_port(name: str, items: Sequence[Any]) -> Port:
    """A port for these labels. One that a `.cnet` file cannot hold as it is gets another."""
    width = max(1, (len(items) - 1).bit_length())
    try:
        return Port(name, width, Listed(items), tuple(items))
    except CircuitError:
        texts = [label_for(str(item).strip()) for item in items]
        usable = len(set(texts)) == len(texts)
        labels = [
            text if usable and text.isprintable() else repr(item)
            for text, item in zip(texts, items, strict=True)
        ]
        return Port(name, width, Listed(labels), tuple(items))


def choose_ports(table: Table, bits: int | None, random: np.random.Generator) -> list[Port]:
    """A port for each column. `bits` is the width of a measurement, or None to choose it."""
    rows = np.sort(random.choice(len(table), min(len(table), _SURVEYED_ROWS), replace=False))
    ports, samples = {}, {}
    for column, values in enumerate(table.columns):
        if values.dtype == bool:
            ports[column] = Port(table.name(column), 1, None)
        elif column in table.categories:
            if (row := next((k for k, v in enumerate(values) if is_missing(v)), None)) is not None:
                raise table.refusal(row, column, "which is no category")
            ports[column] = _category_port(table, column, table.categories[column])
        elif values.dtype.kind in "US" or _is_mostly_text(values[rows]):
            ports[column] = _category_port(table, column, _texts(table, column))
        else:
            samples[column] = _numbers(table, column, rows)
    graded = {column for column, values in samples.items() if not _has_two_values(values)}
    shared = _share_a_scale(samples, graded)
    tolerance = max(1e-4, min(0.15, (len(samples if shared else graded) / 2000) ** 2))
    for group in [list(samples)] if shared else [[column] for column in samples]:
        sample = np.array([samples[column] for column in group])
        is_skewed = not shared and _is_skewed(sample[0])
        if is_skewed and (port := _ranked_port(table.name(group[0]), sample[0], bits)):
            ports[group[0]] = port
            continue
        steps, width, spread = _steps(sample, bits, tolerance)
        ports |= {column: Port(table.name(column), width, steps, (), spread) for column in group}
    return [ports[column] for column in range(len(ports))]


def _is_mostly_text(values: Array) -> bool:
    if values.dtype != object:
        return False
    texts = sum(isinstance(value, str) and not is_missing(value) for value in values)
    return texts > sum(isinstance(value, NUMBER) and not is_missing(value) for value in values)


def _texts(table: Table, column: int) -> list[str]:
    """The distinct values of a column of text, in order."""
    first_rows: dict[str, int] = {}
    for row, value in enumerate(table.columns[column]):
        if not isinstance(value, str) or is_missing(value):
            raise table.refusal(row, column, "but the rest of the column is text")
        first_rows.setdefault(str(value), row)
    # One stray "?" makes pandas read a column of measurements as text.
    words = [text for text in first_rows if not _NUMERAL.fullmatch(text)]
    if len(first_rows) - len(words) > max(20, len(words)):
        reason = "but the rest of the column is numbers" if words else "which is a number as text"
        reason += "; make the column numeric, or else categorical"
        raise table.refusal(first_rows[words[0]] if words else 0, column, reason)
    return sorted(first_rows)


def _category_port(table: Table, column: int, items: list[Any]) -> Port:
    if len(items) > MOST_CATEGORIES:
        raise CircuitError(
            f"column {table.name(column)!r} has {len(items):,} different values, and the most for"
            f" categories is {MOST_CATEGORIES:,}; if they are names or identifiers, leave it out"
        )
    return listed_port(table.name(column), items)


def _numbers(table: Table, column: int, rows: Array) -> Array:
    """Some rows of a column of measurements, after checking that all are finite numbers."""
    values = table.columns[column]
    if values.dtype == object:
        numbers = (float(value) if isinstance(value, NUMBER) else np.nan for value in values)
        values = np.fromiter(numbers, float, len(values))
    if values.dtype.kind == "f" and not (finite := np.isfinite(values)).all():
        raise table.refusal(int(finite.argmin()), column, _NOT_A_NUMBER)
    if values.dtype == float and np.abs(values).max() > _LARGEST:
        raise table.refusal(int(np.abs(values).argmax()), column, "which is too large")
    return np.asarray(values[rows])


def _has_two_values(values: Array) -> bool:
    """Whether every value is the least or the greatest."""
    return bool(((values == values.min()) | (values == values.max())).all())


def _share_a_scale(samples: dict[int, Array], graded: set[int]) -> bool:
    """Whether most of the columns that vary span nearly the whole range of the table.

    Columns of 0 and 1 do not count beside `graded` ones, which would lose their steps among them.
    """
    ends = {column: (float(v.min()), float(v.max())) for column, v in samples.items()}
    varying = [column for column, (low, high) in ends.items() if low < high]
    if len(varying) < _FEWEST_SHARING:
        return False
    spans = np.array([ends[column] for column in varying])
    near = (np.abs(spans - [spans.min(), spans.max()]) <= np.ptp(spans) / 4).all(axis=1)
    return bool(np.mean(near & np.isin(varying, list(graded) or varying)) > 0.5)


def _finest_step(low: float, high: float) -> float:
    """The smallest difference between values in this range that is more than rounding."""
    return _FINEST * max(-low, high, 1 / _LARGEST)


def _is_skewed(values: Array) -> bool:
    """Whether most rows lie within a sliver of the spread, and the rest trail away from them."""
    ordered, half = np.sort(values).astype(float), len(values) // 2
    low, high = float(ordered[0]), float(ordered[-1])
    if len(np.unique(ordered)) < 8 or high - low <= 2**-20 * max(-low, high, 1 / _LARGEST):
        return False
    sliver = _SLIVER * ordered.clip(*_range(ordered, low, high)).std()
    distances = np.abs(ordered - ordered[half])
    if (ordered[half:] - ordered[:-half]).min() >= sliver or distances.max() <= sliver:
        return False
    # Rows that are all about equally far are a second cluster, and ranks would close the gap.
    near, far = np.quantile(distances[distances > sliver], [0.1, 0.9])
    return bool(far > 2 * near)


def _ranked_port(name: str, values: Array, bits: int | None) -> Port | None:
    """A port whose steps are fine enough to tell the column's quantiles apart, if floats can."""
    distinct, counts = np.unique(values, return_counts=True)
    # A value that fills many rows, as zero often does, must leave some ranks for the rest.
    shares = np.cumsum(np.minimum(counts, max(1, (len(values) - counts.max()) // _RANKS)))
    chosen = np.unique(shares.searchsorted((np.arange(_RANKS) + 0.5) / _RANKS * shares[-1]))
    quantiles = distinct[chosen].astype(str).astype(float)
    low, high = quantiles[[0, -1]].tolist()
    finest = max(np.diff(quantiles).min() / 2, _finest_step(low, high))
    if high - low <= finest:
        return None
    width = max(1, min(bits or MOST_STEP_BITS, ceil(log2((high - low) / finest))))
    steps = Steps(low, high)
    codes = np.unique(steps.encode(quantiles, width)).astype(np.int64)
    cuts = (codes[:-1] + codes[1:] + 1) // 2
    spread = float(cuts.searchsorted(steps.encode(values, width), "right").std())
    return Port(name, width, steps, (), max(spread, 0.5), tuple(cuts.tolist()))


def _steps(sample: Array, bits: int | None, tolerance: float) -> tuple[Steps, int, float]:
    """The steps, width and spread for `sample`, which is `[columns, rows]`.

    `tolerance` is the mean square rounding error that is allowed, as a share of the variance.
    """
    low, high = float(str(sample.min())), float(str(sample.max()))
    size = max(-low, high, 1 / _LARGEST)
    if high - low <= _FINEST * size:  # It is constant, but perhaps for errors of rounding.
        return Steps(low, low + max(1, size)), 1, 0.5
    if _has_two_values(sample):
        return Steps(low, high), 1, 0.5
    is_whole = _FINEST * size < 1 and bool((sample == np.rint(sample)).all())
    sample = sample[:, :: 1 + sample.size // 2**20] if len(sample) > 1 else sample
    low, high = _range(sample, low, high)
    sample = sample.astype(float).clip(low, high)
    variance = float(sample.var(axis=1).mean()) or (high - low) ** 2
    most = max(1, min(bits or MOST_BITS, floor(log2((high - low) / _finest_step(low, high)))))
    for width in [most] if bits else range(1, most + 1):
        top = 2**width - 1
        if is_whole and high - low <= top:
            low, width = floor(low), (ceil(high) - floor(low)).bit_length()
            return Steps(low, low + 2**width - 1), width, variance**0.5
        step = (high - low) / top
        places = (sample - low) / step
        if np.mean((places - np.rint(places)) ** 2) * step**2 <= tolerance * variance:
            break
    return Steps(low, high), width, variance**0.5 / step


def _range(sample: Array, low: float, high: float) -> tuple[float, float]:
    """Round numbers that enclose the values, except wild ones, which would squeeze the rest."""
    values = sample.astype(float)
    # A mark such as -9999 may fill many rows. Moved close to the rest, it still differs from them.
    for rest in (values > values.min(), values < values.max()):
        least, most = values.min(where=rest, initial=high), values.max(where=rest, initial=low)
        span = float(most - least)
        if _finest_step(least, most) < span < (high - low) / _FAR:
            low, high = max(low, float(least) - span), min(high, float(most) + span)
            break
    first, last = np.quantile(values, [0.02, 0.98]).tolist()
    if last - first > _finest_step(first, last):
        low, high = max(low, first - 3 * (last - first)), min(high, last + 3 * (last - first))
    places = 2 - floor(log10(high - low))
    unit = 10.0**-places
    below, above = round(low, places), round(high, places)
    return round(below - unit * (below > low), places), round(above + unit * (above < high), places)


class Encoder:
    """Turns rows of a table into the codes of its ports."""

    def __init__(self, ports: list[Port]) -> None:
        self._ports = ports
        self._type = np.min_scalar_type(2 ** max(port.width for port in ports) - 1)
        alike = defaultdict(list)
        for column, port in enumerate(ports):
            alike[port.width, port.encoding, port.items].append(column)
        self._groups = list(alike.values())

    def codes(self, table: Table, rows: Array | slice) -> Array:
        """An array `[rows, ports]`."""
        if table.matrix is not None and len(self._groups) == 1:
            return self._encoded(table, rows, self._groups[0], table.matrix[rows])
        if table.matrix is not None:
            matrix = table.matrix[rows]
            parts = [(group, matrix[:, group]) for group in self._groups]
        else:
            parts = [([c], values[rows][:, None]) for c, values in enumerate(table.columns)]
        codes = np.empty((len(parts[0][1]), len(self._ports)), self._type)
        for columns, values in parts:
            codes[:, columns] = self._encoded(table, rows, columns, values)
        return codes

    def _encoded(
        self, table: Table, rows: Array | slice, columns: list[int], values: Array
    ) -> Array:
        port = self._ports[columns[0]]
        try:
            return _encode(port, values)
        except BadValue as error:
            row, place = divmod(error.index, len(columns))
            reason = _NOT_A_NUMBER if port.encoding else "but the column takes True or False"
            if port.items:
                reason = f"which is not one of its categories ({listing(map(str, port.items))})"
            raise table.refusal(
                int(np.arange(len(table))[rows][row]), columns[place], reason
            ) from None


def _encode(port: Port, values: Array) -> Array:
    if port.items:
        numbers = {item: code for code, item in enumerate(port.items)}
        cells = (cell if cell.__hash__ else None for cell in values.reshape(-1).tolist())
        codes = np.fromiter(map(numbers.get, cells, repeat(-1)), np.int16, values.size)
        _refuse(codes < 0)
        return codes.reshape(values.shape).view(np.uint16)
    if port.encoding is None:
        return values.view(np.uint8) if values.dtype == bool else Listed((0, 1)).encode(values, 1)
    if (
        values.dtype == np.uint8
        and port.width <= 2
        and (rises := _rises(port.encoding, port.width))
    ):
        codes = (values >= rises[0]).view(np.uint8)
        for rise in rises[1:]:
            codes += (values >= rise).view(np.uint8)
        return codes
    if values.dtype.kind in "fO":
        _refuse(
            np.isin(values, (np.inf, -np.inf)) if values.dtype.kind == "f" else _infinite(values)
        )
    return np.asarray(port.encoding.encode(values, port.width))


def _infinite(values: Array) -> Array:
    return np.array([isinstance(v, float) and abs(v) == np.inf for v in values.flat], bool)


@lru_cache(maxsize=4096)
def _rises(steps: Steps | Listed, width: int) -> list[int]:
    """For each code above 0 that a byte can reach, the least byte that does.

    Comparing with a few of these is several times as quick as looking each pixel's code up.
    """
    codes = steps.encode(np.arange(256), width)
    return [int(np.argmax(codes > code)) for code in range(codes[-1])]


def _refuse(wrong: Array) -> None:
    if wrong.any():
        error = BadValue()
        error.index = int(wrong.argmax())
        raise error
