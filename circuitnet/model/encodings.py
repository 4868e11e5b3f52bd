"""What a port's bits stand for: a measurement, a signed number, or one item of a list.

The number that the bits spell is a *code*, and what it stands for is a *value*. Engines know only
codes. An encoding turns users' values into codes on the way in, and codes into values on the way
out. Each has `encode` and `decode`, which take one item or an array, and `spell`, which writes the
value of one code as text. diagrams/page/values.js does the same for the web page.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import repeat
from math import floor, lcm
from numbers import Real
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from circuitnet.model.errors import CircuitError, brief, listing, plural, suggest
from circuitnet.model.immutable import cached_property
from circuitnet.model.numbers import Number, exact, spell
from circuitnet.model.values import Array, is_masked_array, unsigned_array, unsigned_type, whole

if TYPE_CHECKING:
    from circuitnet.model.circuit import Circuit

MOST_STEP_BITS = 32  # With more, a float could no longer tell most values from a halfway point.
_PIECE = 2**15  # values converted at a time, so that the arrays in between stay in cache
_FEW_ITEMS = 16  # up to which comparing with each item is quicker than a binary search


class BadValue(CircuitError):
    """A value that an encoding has no code for. `index` is its place in the flattened array."""

    index = 0


class Encoding:
    """The base class of `Steps`, `Signed` and `Listed`."""

    def check(self, width: int, what: str) -> None:
        """Raise an error if a port of `width` bits cannot have these values."""

    def count(self, width: int) -> int:
        """How many codes, counting from 0, stand for a value."""
        return 1 << width

    def encode(self, values: Any, width: int, what: str = "the value") -> Any:
        """The code of a value, or an array of codes in the smallest unsigned type.

        `what` names the values in an error.
        """
        if is_masked_array(values) and np.ma.is_masked(values):
            raise CircuitError(f"{what} has masked values; fill or drop them first")
        array = np.asarray(values, None if hasattr(values, "dtype") else object)
        flat = array.reshape(-1)
        if array.dtype.kind in "biu" and array.itemsize == 1 and len(flat) > 256:
            codes, wrong = self._encode_bytes(flat, width)
        else:
            codes, wrong = self._encode(flat, width)
        if wrong is not None and wrong.any():
            first = int(wrong.argmax())
            place = ", ".join(map(str, np.unravel_index(first, array.shape)))
            [value] = flat[first : first + 1].tolist()
            shown = brief(value) if type(value) is int else f"{value!r:.60}"
            error = BadValue(
                f"{what} is {shown}{place and f' at index {place}'}, {self._refusal(value, width)}"
            )
            error.index = first
            raise error
        return codes.reshape(array.shape) if array.ndim else int(codes[0])

    def decode(self, codes: Any, width: int) -> Any:
        """The value of a code, or an array of values. An unlisted code is None, or masked."""
        array = np.asarray(codes, None if hasattr(codes, "dtype") else unsigned_type(width))
        values = self._decode(array.reshape(-1), width)
        return values.reshape(array.shape) if array.ndim else values.tolist()[0]

    def spell(self, code: int, width: int) -> str:
        """Text for the value of a code, which encodes to that code again."""
        raise NotImplementedError

    def _encode(self, values: Array, width: int) -> tuple[Array, Array | None]:
        """The codes of a flat array, and a mask of the values that have none, if there may be."""
        raise NotImplementedError

    def _decode(self, codes: Array, width: int) -> Array:
        raise NotImplementedError

    def _refusal(self, value: object, width: int) -> str:
        raise NotImplementedError

    def _encode_bytes(self, values: Array, width: int) -> tuple[Array, Array | None]:
        codes, wrong = _byte_table(self, width, values.dtype)
        octets = values.view(np.uint8)
        return _looked_up(codes, octets), None if wrong is None else _looked_up(wrong, octets)


@lru_cache(maxsize=4096)
def _byte_table(encoding: Encoding, width: int, dtype: np.dtype[Any]) -> tuple[Array, Array | None]:
    codes, wrong = encoding._encode(np.arange(256).astype(dtype), width)
    return codes, wrong if wrong is not None and wrong.any() else None


def _looked_up(table: Array, octets: Array) -> Array:
    if table.itemsize > 1:
        return table.take(octets)
    # `take` would first widen each byte to an index, which costs more than the lookup.
    return np.frombuffer(bytearray(np.ascontiguousarray(octets)).translate(table.data), table.dtype)


@dataclass(frozen=True, init=False)
class Steps(Encoding):
    """A measurement: code 0 is `low`, the last code is `high`, and the rest are evenly spaced.

    A value gets the nearest step, or the higher one if it is exactly halfway, and a value beyond
    either end gets that end. A float means its shortest decimal spelling, so 0.15 is halfway
    between 0.1 and 0.2.

    >>> import circuitnet as cn
    >>> cn.Steps(0, 0.3).encode([-5, 0.14, 0.15, 9], 2).tolist()
    [0, 1, 2, 3]
    """

    low: float
    high: float

    def __init__(self, low: float | Fraction, high: float | Fraction) -> None:
        object.__setattr__(self, "low", float(_number(low)))
        object.__setattr__(self, "high", float(_number(high)))
        if not 1e-290 < self.high - self.low < 1e290:
            raise CircuitError(f"a range of values goes from low to high, unlike {self}")

    def __str__(self) -> str:
        return f"{_spelled(self.low)} to {_spelled(self.high)}"

    def check(self, width: int, what: str) -> None:
        if width > MOST_STEP_BITS:
            raise CircuitError(
                f"{what} has {width:,} bits, but a range of values has at most {MOST_STEP_BITS}"
            )
        if (self.high - self.low) / 2**width < 1e-14 * max(-self.low, self.high):
            raise CircuitError(f"{what} would have steps too fine for a float; use fewer bits")

    def fractions(self, width: int) -> tuple[int, int, int]:
        """Whole numbers `first, step, scale`, such that code k is `(first + k*step) / scale`."""
        low, high = self._ends
        step = (high - low) / ((1 << width) - 1)
        scale = lcm(low.denominator, step.denominator)
        return int(low * scale), int(step * scale), scale

    def places(self, width: int) -> int:
        """The decimal places that `spell` keeps: enough for a thousandth of a step."""
        _, step, scale = self.fractions(width)
        return len(str(1000 * scale // step)) if 1000 * scale >= step else 0

    def spell(self, code: int, width: int) -> str:
        first, step, scale, unit = _spelling(self, width)
        return spell(Fraction((2 * (first + code * step) * unit + scale) // (2 * scale), unit))

    @cached_property
    def _ends(self) -> tuple[Fraction, Fraction]:
        return exact(self.low), exact(self.high)

    def _encode(self, values: Array, width: int) -> tuple[Array, Array | None]:
        # Floats decide nearly every value. Those that their rounding errors could have carried
        # across a halfway point are worked out again in fractions.
        values, top = _real_numbers(values), (1 << width) - 1
        codes = np.empty(len(values), unsigned_type(width))
        if values.dtype.kind == "f" and np.isnan(values.min(initial=0)):
            return codes, np.isnan(values)
        scale = top / (self.high - self.low)
        floats = np.finfo(values.dtype if values.dtype.kind == "f" else np.float64)
        precision, smallest = float(floats.eps), float(floats.smallest_normal)
        largest = max(-self.low, self.high)
        doubt = (precision + 2.0**-48) * largest * scale
        doubtful = []
        for start in range(0, len(values), _PIECE):
            places = values[start : start + _PIECE].astype(np.float64)
            places.clip(self.low, self.high, out=places)
            places -= self.low
            places *= scale
            nearest = np.rint(places)
            codes[start : start + _PIECE] = nearest
            places -= nearest
            if np.abs(places, out=places).max() >= 0.5 - doubt:
                # A small value in a wide range is known much more closely than the range's ends.
                piece = values[start : start + _PIECE].astype(np.float64)
                sizes = np.abs(piece.clip(self.low, self.high)) + smallest
                places += (precision * sizes + 2.0**-48 * largest) * scale
                doubtful.append(start + np.flatnonzero(places >= 0.5))
        if doubtful:
            rows = np.concatenate(doubtful)
            rows = rows[np.isfinite(values[rows])]
            distinct, which = np.unique(values[rows], return_inverse=True)
            low, high = self._ends
            steps = [floor((exact(x) - low) * top / (high - low) + _HALF) for x in distinct]
            codes[rows] = np.array([min(max(k, 0), top) for k in steps], codes.dtype)[which]
        return codes, None

    def _decode(self, codes: Array, width: int) -> Array:
        first, step, scale = self.fractions(width)
        if max(abs(first) + (step << width), scale) < 2**53:  # then only the division rounds
            return (codes * np.float64(step) + first) / scale
        distinct, which = np.unique(codes, return_inverse=True)
        return np.array([(first + code * step) / scale for code in distinct.tolist()])[which]

    def _refusal(self, value: object, width: int) -> str:
        return f"but it takes a number, from {self}"


_HALF = Fraction(1, 2)


@lru_cache(maxsize=4096)
def _spelling(steps: Steps, width: int) -> tuple[int, int, int, int]:
    return *steps.fractions(width), 10 ** steps.places(width)


@dataclass(frozen=True)
class Signed(Encoding):
    """A whole number in two's complement. One that does not fit is an error, and never wraps.

    >>> import circuitnet as cn
    >>> cn.Signed().decode([7, 8, 15], 4).tolist()
    [7, -8, -1]
    """

    def __str__(self) -> str:
        return "signed"

    def spell(self, code: int, width: int) -> str:
        return str(Decimal(code - (code >> width - 1 << width)))

    def _encode(self, values: Array, width: int) -> tuple[Array, Array | None]:
        try:
            numbers = np.asarray(whole(values, "a value"))
        except CircuitError:
            return values, np.array([not _is_whole(value) for value in values.tolist()])
        half = 1 << width - 1
        wrong = (numbers < -half) | (numbers >= half)
        return unsigned_array(numbers, width), wrong

    def _decode(self, codes: Array, width: int) -> Array:
        if width > 64:
            numbers = codes.astype(object)
            return np.asarray(numbers - (numbers >> width - 1 << width))
        return codes.astype(np.int64) << 64 - width >> 64 - width

    def _refusal(self, value: object, width: int) -> str:
        half = 1 << width - 1
        return f"but it takes a whole number from {brief(-half)} to {brief(half - 1)}"


@dataclass(frozen=True, init=False)
class Listed(Encoding):
    """A list of numbers or of labels, whose codes count from 0. Any other value is an error.

    If any item is text, all are labels. `x` and `-` cannot be labels, since they mean "unknown".
    Tables and the command line read them as the labels `(x)` and `(-)`, where those are listed.

    >>> import circuitnet as cn
    >>> cn.Listed(["cat", "dog"]).encode(["dog", "dog", "cat"], 1).tolist()
    [1, 1, 0]
    """

    items: tuple[Any, ...]

    def __init__(self, items: Iterable[Any]) -> None:
        if isinstance(items, str | Set) or not np.iterable(items) or not (given := list(items)):
            raise CircuitError(f"values are a list of numbers or labels, not {items!r:.60}")
        has_text = any(isinstance(item, str) for item in given)
        checked = tuple(map(_label if has_text else _number, given))
        object.__setattr__(self, "items", checked)
        if len(self.codes) < len(checked):
            twice = next(item for k, item in enumerate(checked) if self.codes[item] != k)
            raise CircuitError(f"{twice!r} is listed twice")

    def __str__(self) -> str:
        return ", ".join(self.texts)

    @property
    def has_labels(self) -> bool:
        """Whether the items are text, and not numbers."""
        return isinstance(self.items[0], str)

    @cached_property
    def codes(self) -> Mapping[Any, int]:
        """The code of each item."""
        return {item: code for code, item in enumerate(self.items)}

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """Each item as text."""
        return self.items if self.has_labels else tuple(map(_spelled, self.items))

    def check(self, width: int, what: str) -> None:
        if (needed := (len(self.items) - 1).bit_length()) > width:
            raise CircuitError(
                f"{what} has {plural(width, 'bit')}, but {len(self.items):,} values need {needed}"
            )

    def count(self, width: int) -> int:
        return len(self.items)

    def spell(self, code: int, width: int) -> str:
        return self.texts[code] if code < len(self.items) else "x"

    @cached_property
    def _array(self) -> Array:
        array = np.array(self.items)
        return array if tuple(array.tolist()) == self.items else np.array(self.items, object)

    def _encode(self, values: Array, width: int) -> tuple[Array, Array | None]:
        items, kinds = self._array, values.dtype.kind + self._array.dtype.kind
        if kinds in ("ff", "fi") and values.itemsize < 8:  # Each means its shortest spelling.
            distinct, which = np.unique(values, return_inverse=True)
            codes, wrong = self._encode(distinct.astype(str).astype(np.float64), width)
            return codes[which], None if wrong is None else wrong[which]
        if kinds not in ("ii", "ff", "UU") and not (
            kinds in ("ui", "bi", "fi", "if", "uf", "bf") and np.abs(items).max() < 2**53
        ):
            found = self._find_objects(values.tolist())
            return found.astype(unsigned_type(width)), found < 0
        if len(items) <= _FEW_ITEMS and kinds != "UU":
            found = np.zeros(len(values), np.uint8)
            for number, item in enumerate(items, 1):
                found += (values == item).view(np.uint8) * number
            return (found - 1).astype(unsigned_type(width), copy=False), found == 0
        order = np.argsort(items)
        found = order.take(items[order].searchsorted(values), mode="clip")
        return found.astype(unsigned_type(width)), items[found] != values

    def _find_objects(self, values: list[Any]) -> Array:
        """Each value's code, or -1. A number or a boolean also finds the label that spells it."""
        try:
            found = np.fromiter(map(self.codes.get, values, repeat(-1)), np.int64, len(values))
        except TypeError:  # Something, such as a row of another length, cannot be hashed.
            return self._find_objects([v if isinstance(v, str | Real) else None for v in values])
        for row in np.flatnonzero(found < 0).tolist():
            if abs(_float(value := values[row])) < 1e290:
                found[row] = self.codes.get((_text if self.has_labels else _number)(value), -1)
            if found[row] < 0:
                break
        return found

    def _decode(self, codes: Array, width: int) -> Array:
        count = len(self.items)
        if not len(codes) or (codes.max() < count and codes.dtype != object):
            return self._array.take(codes.astype(np.intp, copy=False))
        unlisted = codes >= count
        values = self._array.take(np.where(unlisted, 0, codes).astype(np.intp))
        return np.ma.MaskedArray(values, unlisted) if unlisted.any() else values

    def _refusal(self, value: object, width: int) -> str:
        hint = suggest(value, self.texts) if isinstance(value, str) and self.has_labels else ""
        return f"which is not one of its values ({listing(self.texts)}){hint}"


def with_encodings(circuit: Circuit, encodings: Mapping[str, Encoding | None]) -> Circuit:
    """Return the same circuit, with these values on the ports that are named.

    Other ports keep what they have, and None makes a port plain bits again.

    >>> import circuitnet as cn
    >>> adder = cn.with_encodings(cn.builders.adder(4), {"a": cn.Signed(), "sum": cn.Signed()})
    >>> cn.simulate(adder, a=-5, b=2)["sum"]
    -3
    """
    widths, merged = circuit.inputs | circuit.outputs, {**circuit.encodings, **encodings}
    for name, encoding in encodings.items():
        check_port(circuit.title, widths, name, Signed() if encoding is None else encoding)
    kept = {name: each for name, each in merged.items() if each is not None}
    # A test keeps its codes, so one that has a code with no value could no longer be written.
    counts = {name: each.count(widths[name]) for name, each in kept.items()}
    for test in circuit.tests:
        codes = zip((*circuit.inputs, *circuit.outputs), test.inputs + test.outputs, strict=True)
        for name, code in codes:
            if code is not None and code >= counts.get(name, code + 1):
                raise CircuitError(f"a test gives {name!r} the code {code}, which is not listed")
    return replace(circuit, encodings=kept)


def check_port(title: str, widths: Mapping[str, int], name: str, encoding: Encoding) -> None:
    """Raise an error unless there is a port `name` among `widths` that can have these values."""
    if name not in widths:
        hint = suggest(str(name), widths) or f"; its ports are {listing(widths)}"
        raise CircuitError(f"{title} has no port {name!r}{hint}")
    if not isinstance(encoding, Encoding):
        raise CircuitError(
            f"the values of {name!r} are Steps(low, high), Signed() or Listed(items),"
            f" not {encoding!r:.60}"
        )
    encoding.check(widths[name], f"port {name!r}")


def label_for(text: str) -> str:
    """The label that stands for a text: itself, but `(x)` and `(-)` for the marks of an unknown."""
    return f"({text})" if text in ("x", "-") else text


def _number(item: Any) -> int | float:
    """A finite number, as an int if it is whole."""
    if not isinstance(item, Real | Decimal | np.bool_):
        raise CircuitError(f"a value is a number or a label, not {item!r:.60}")
    number = exact(cast(Number, item))
    if abs(number) > 1e290:
        raise CircuitError(f"{item!s:.60} is too large for a value")
    return int(number) if number.denominator == 1 else float(number)


def _spelled(number: float) -> str:
    return spell(exact(number))


def _text(item: Any) -> str:
    return str(item) if isinstance(item, str | bool | np.bool_) else _spelled(_number(item))


def _label(item: Any) -> str:
    label = _text(item)
    if label != label_for(label):
        raise CircuitError(
            f"{label!r} cannot be a label, since it means a value that is unknown;"
            f' list "{label_for(label)}", which a table may then spell as {label}'
        )
    if not label or label != label.strip() or any(c < " " or "\x7f" <= c <= "\x9f" for c in label):
        raise CircuitError(
            f"a label is one line of text, with no space at either end, unlike {label!r:.60}"
        )
    return label


def _is_whole(value: object) -> bool:
    try:
        return isinstance(whole(value, "a value"), int)
    except CircuitError:
        return False


def _real_numbers(values: Array) -> Array:
    """The values as an array of numbers, with NaN for each that is not a number."""
    if values.dtype.kind in "biuf":
        return values
    items = values.tolist() if values.dtype == object else [None] * len(values)
    if set(map(type, items)) == {float}:
        return values.astype(np.float64)
    return np.array(list(map(_float, items)), np.float64)


def _float(item: Any) -> float:
    if isinstance(item, np.floating):
        return float(str(item))
    if isinstance(item, int | Fraction):
        return float(min(max(item, -1e300), 1e300))
    return float(item) if isinstance(item, Real | Decimal | np.bool_) else np.nan
