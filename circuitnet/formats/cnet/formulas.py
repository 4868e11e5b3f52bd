"""Evaluating formulas: the arithmetic in widths, indices, integers and inequalities.

A formula is in postfix order, so it is evaluated with a stack. Each value on the stack is a linear
sum of signals plus a constant, held as exact fractions. A sum without signals is a number, and the
difference between the two sides of an inequality gives a neuron's weights and bias.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import gcd, log10
from operator import and_, or_, xor

import numpy as np

from circuitnet.formats.cnet.syntax import INVERT, NEGATE, SIGNAL, SIZE, Postfix
from circuitnet.model.errors import CircuitError
from circuitnet.model.limits import limits
from circuitnet.model.neuron import Neuron
from circuitnet.model.numbers import exact, spell, times

Rational = int | Fraction

_DECIMAL = r"(?:[0-9]+(?:_[0-9]+)*(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


class SizeUnknown(Exception):
    """A formula needs a size, in a circuit that is being checked for every size at once."""


@dataclass(slots=True)
class _Sum:
    """A linear expression: a weight for each operand, in written order, plus a constant."""

    weights: list[Rational]
    constant: Rational


def number(token: str) -> Rational:
    """The value of a number as written: `5`, `0.7`, `1e-3`, `0x2f` or `0b101`."""
    return _number(token, limits.number_digits)


def is_plain_integer(token: str) -> bool:
    """Whether a token is a short run of digits, which `int` can be trusted with."""
    return (
        token.isdigit()
        and token.isascii()
        and len(token) < 19
        and (token[0] != "0" or token == "0")
    )


@lru_cache(maxsize=2**14)
def _number(token: str, most_digits: int) -> Rational:
    """The limit is an argument so that a change to it is not hidden by the cache."""
    if is_plain_integer(token):
        return int(token)
    if re.fullmatch("0[xX](_?[0-9a-fA-F])+|0[bB](_?[01])+", token):
        limits.check("number_digits", len(token) - 2, "digits in a number")
        return int(token, 0)
    if re.fullmatch("0[0-9]+", token):
        binary = f"0b{token} for binary, or " if set(token) <= {"0", "1"} else ""
        raise CircuitError(f"{token} starts with a zero; write {binary}{token.lstrip('0') or 0}")
    if re.fullmatch(_DECIMAL, token):
        value = exact(token)
        return value.numerator if value.denominator == 1 else value
    product = re.fullmatch(rf"(?!0[xXbB])({_DECIMAL})([^\W\d]\w*)", token)
    hint = f"; to multiply, write {product[1]}*{product[2]}" if product and len(token) < 60 else ""
    hint = "; bits 0 to 3 are [0:4]" if ".." in token else hint
    raise CircuitError(f"{token!r:.60} is not a number{hint}")


def integer(formula: int | Postfix, sizes: Mapping[str, int]) -> int:
    """The value of a formula that reads no signal and must be whole."""
    if isinstance(formula, int):
        return formula
    return _whole(_evaluate(formula, sizes)[0].constant)


def _whole(value: Rational) -> int:
    if value.denominator != 1:
        raise CircuitError(
            f"{spell(Fraction(value)):.60} is not a whole number; fractions belong in inequalities"
        )
    return value.numerator


def neuron_of(
    formula: Postfix, sizes: Mapping[str, int], places: Sequence[Sequence[int] | Neuron]
) -> Neuron:
    """The neuron that fires when an inequality holds.

    `places` gives the value of each bit of each operand: 1, 2, 4, ... for a bus that is read as a
    number, all 1 inside `ones(...)`, and a neuron's weights for `dot(...)`.
    """
    comparison = formula[-1]
    left, right = _evaluate(formula[:-1], sizes)
    if comparison[0] == ">":
        excess = _add(left, _scale(right, -1))
    else:
        excess = _add(_scale(left, -1), right)
    neuron = _weighted(excess, places)
    if comparison[-1] != "=":
        return neuron
    # Every possible sum is a multiple of `step`, so adding half of it turns `>= 0` into `> 0`.
    weights, bias = neuron.integer_weights, neuron.integer_bias
    step = gcd(bias, *weights.tolist()) or 1
    return Neuron.from_integers(times(weights, 2), 2 * bias + step, 2 * neuron.scale)


def _weighted(excess: _Sum, places: Sequence[Sequence[int] | Neuron]) -> Neuron:
    """The neuron whose sum is `excess`. The many weights of a `dot` stay in an array."""
    # At first a `dot` has one weight, which is what each of its whole weights is worth.
    weights: list[Rational] = []
    dots: dict[int, Neuron] = {}
    for weight, bits in zip(excess.weights, places, strict=True):
        if isinstance(bits, Neuron):
            dots[len(weights)] = bits
            weights.append(Fraction(weight, bits.scale))
        else:
            weights += [_times(weight, place) for place in bits]
    short = Neuron(weights, excess.constant)
    if not dots:
        return short
    whole, bias = short.integers
    pieces = [
        times(dots[at].integer_weights if at in dots else np.ones(1, int), weight)
        for at, weight in enumerate(whole)
    ]
    return Neuron.from_integers(np.concatenate(pieces), bias, short.scale)


def sizes_in(formula: Postfix) -> list[str]:
    """The sizes that a formula uses, each once."""
    return list(dict.fromkeys(word[1:] for word in formula if word[0] == SIZE))


def _evaluate(formula: Postfix, sizes: Mapping[str, int]) -> list[_Sum]:
    stack: list[_Sum] = []
    for word in formula:
        if word == SIGNAL:
            stack.append(_Sum([1], 0))
        elif word == NEGATE:
            stack.append(_scale(stack.pop(), -1))
        elif word == INVERT:  # of a number, since the parser has made a gate of any other
            stack.append(_Sum([], ~_whole(stack.pop().constant)))
        elif word in _BITWISE:  # of numbers too
            right, left = (_whole(stack.pop().constant) for _ in range(2))
            stack.append(_Sum([], _BITWISE[word](left, right)))
        elif word in _OPERATIONS:
            last = stack.pop()
            stack.append(_OPERATIONS[word](stack.pop(), last))
        elif word[0] != SIZE:
            stack.append(_Sum([], number(word)))
        elif word[1:] in sizes:
            stack.append(_Sum([], sizes[word[1:]]))
        else:
            raise SizeUnknown
    return stack


def _add(left: _Sum, right: _Sum) -> _Sum:
    left.weights += right.weights
    if right.constant:
        left.constant = (
            _bounded(left.constant + right.constant) if left.constant else right.constant
        )
    return left


def _scale(terms: _Sum, factor: Rational) -> _Sum:
    return _Sum([_times(factor, w) for w in terms.weights], _times(factor, terms.constant))


def _times(left: Rational, right: Rational) -> Rational:
    """Nearly every product here is by 0, 1 or -1, and arithmetic on fractions is slow."""
    if type(left) is int and -1 <= left <= 1:
        left, right = right, left
    if type(right) is int and -1 <= right <= 1:
        return left if right == 1 else -left if right else 0
    return _bounded(left * right)


def _multiply(left: _Sum, right: _Sum) -> _Sum:
    if left.weights and right.weights:
        raise CircuitError(
            "a neuron cannot multiply two signals, only a signal by a number;"
            " the product of two bits is (a & b)"
        )
    return _scale(left, right.constant) if left.weights else _scale(right, left.constant)


def _divisor(terms: _Sum) -> Rational:
    if terms.weights:
        raise CircuitError("a neuron cannot divide by a signal, only by a number")
    if not terms.constant:
        raise CircuitError("this divides by zero")
    return terms.constant


def _floor_divide(left: _Sum, right: _Sum) -> _Sum:
    if left.weights:
        raise CircuitError("a neuron cannot round a signal down; write / instead of //")
    return _Sum([], left.constant // _divisor(right))


def _bounded(value: Rational) -> Rational:
    """Stops a chain of products from growing without end. Any one written number passes."""
    digits = int(max(value.numerator.bit_length(), value.denominator.bit_length()) * log10(2))
    if digits > 4 * limits.number_digits:
        limits.check("number_digits", digits, "digits in a number")
    return value


_BITWISE = {"&": and_, "^": xor, "|": or_}
_OPERATIONS = {
    "+": _add,
    "-": lambda left, right: _add(left, _scale(right, -1)),
    "*": _multiply,
    "/": lambda left, right: _scale(left, 1 / Fraction(_divisor(right))),
    "//": _floor_divide,
}
