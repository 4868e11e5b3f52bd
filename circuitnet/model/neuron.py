"""The perceptron: it fires exactly when w·x + b > 0."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import compress
from math import lcm
from typing import Any

import numpy as np

from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.numbers import Number, exact, spell
from circuitnet.model.values import check_range, common_shape, whole


@dataclass(frozen=True, init=False, repr=False)
class Neuron:
    """Exact weights and a bias. `threshold=t` is another way to say `bias=-t`."""

    weights: tuple[Fraction, ...]
    bias: Fraction

    def __init__(
        self,
        weights: Iterable[Number],
        bias: Number | None = None,
        *,
        threshold: Number | None = None,
    ) -> None:
        if bias is not None and threshold is not None:
            raise CircuitError("give a neuron a bias or a threshold, not both")
        if isinstance(weights, str | Mapping | Set) or not np.iterable(weights):
            raise CircuitError(f"weights are a list with a number for each input, not {weights!r}")
        offset = -exact(0 if threshold is None else threshold) if bias is None else exact(bias)
        object.__setattr__(self, "weights", tuple(map(exact, weights)))
        object.__setattr__(self, "bias", offset)

    def __call__(self, *inputs: object) -> Any:
        """1 where the neuron fires and 0 where it does not, for bits or arrays of bits."""
        return (self._scaled_sum(inputs) > 0) * 1

    def sum(self, *inputs: object) -> Any:
        """w·x + b, as a Fraction or an array of them."""
        sums = self._scaled_sum(inputs)
        if isinstance(sums, int):
            return Fraction(sums, self.scale)
        # A fraction is slow to make, and few of the sums differ.
        distinct, places = np.unique(sums, return_inverse=True)
        fractions = np.array([Fraction(n, self.scale) for n in distinct.tolist()], object)
        return fractions[places].reshape(sums.shape)

    @cached_property
    def scale(self) -> int:
        """The least factor that makes the weights and the bias whole."""
        return lcm(self.bias.denominator, *(weight.denominator for weight in self.weights))

    @cached_property
    def integers(self) -> tuple[tuple[int, ...], int]:
        """The weights and the bias times `scale`: the same neuron, in integers."""
        *weights, bias = (
            n.numerator * (self.scale // n.denominator) for n in (*self.weights, self.bias)
        )
        return tuple(weights), bias

    @cached_property
    def reach(self) -> int:
        """A bound on the size of any partial sum of `integers`."""
        weights, bias = self.integers
        return sum(map(abs, weights)) + abs(bias)

    def _scaled_sum(self, inputs: tuple[object, ...]) -> Any:
        weights, bias = self.integers
        if len(inputs) != len(weights):
            raise CircuitError(
                f"this neuron has {plural(len(weights), 'input')}, not {len(inputs)}"
            )
        if all(type(x) is int and 0 <= x <= 1 for x in inputs):
            return sum(compress(weights, inputs), bias)
        bits = {f"x{i}": whole(x, f"input x{i}") for i, x in enumerate(inputs, 1)}
        common_shape(bits)
        safe = np.min_scalar_type(-self.reach - 1)
        total: Any = bias
        for weight, (name, x) in zip(weights, bits.items(), strict=True):
            check_range(x, 1, f"input {name}")
            total = total + weight * (x if isinstance(x, int) else x.astype(safe))
        return total

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # Hashing fractions is slow, and a netlist looks its neuron up once for every gate.
        return hash(self.integers)

    def __repr__(self) -> str:
        *weights, bias = (
            repr(text) if "/" in text or len(text) > 15 else text
            for text in map(spell, (*self.weights, self.bias))
        )
        return f"Neuron([{', '.join(weights)}], bias={bias})"
