"""Exact rational numbers: from Python values and text, and back to text."""

from __future__ import annotations

from decimal import Decimal, InvalidOperation
from fractions import Fraction
from numbers import Rational

import numpy as np

from circuitnet.model.errors import CircuitError
from circuitnet.model.limits import limits

Number = int | float | str | Fraction | Decimal | np.integer | np.floating | np.bool_


def exact(number: Number) -> Fraction:
    """A number's exact value. A float means its shortest decimal spelling; text may be `p/q`."""
    if isinstance(number, Fraction):
        return number
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if isinstance(number, np.bool_):
        return Fraction(int(number))
    top, slash, bottom = str(number).partition("/")
    try:
        return _decimal(top) / _decimal(bottom) if slash else _decimal(top)
    except ZeroDivisionError:
        raise CircuitError(f"{number} divides by zero") from None


def _decimal(text: str) -> Fraction:
    try:
        value = Decimal(text)
    except InvalidOperation:
        value = Decimal("nan")
    _, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        raise CircuitError(f"{text[:40]!r} is not a finite number")
    limits.check("number_digits", max(len(digits), abs(exponent)), "digits in a number")
    return Fraction(value)


def spell(number: Fraction) -> str:
    """Text that `exact` reads back: a decimal where one is exact, else `p/q`."""
    top, bottom = number.as_integer_ratio()
    places = bottom.bit_length() - 1
    if pow(10, places, bottom):
        return f"{Decimal(top):f}/{Decimal(bottom):f}"
    digits = f"{Decimal(abs(top) * 10**places // bottom):f}".rjust(places + 1, "0")
    point = len(digits) - places
    return "-" * (top < 0) + f"{digits[:point]}.{digits[point:]}".rstrip("0").rstrip(".")
