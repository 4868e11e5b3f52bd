"""The perceptron: it fires exactly when w·x + b > 0."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from math import lcm
from operator import mul
from typing import Any

from circuitnet.model.caching import cached_property
from circuitnet.model.numbers import Number, as_python, divided, exact_bias, exact_weights, scaled
from circuitnet.model.values import neuron_inputs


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
        object.__setattr__(self, "bias", exact_bias(bias, threshold))
        object.__setattr__(self, "weights", exact_weights(weights))

    def __call__(self, *inputs: object) -> Any:
        """1 where the neuron fires and 0 where it does not, for bits or arrays of bits."""
        return (self._scaled_sum(inputs) > 0) * 1

    def sum(self, *inputs: object) -> Any:
        """w·x + b, as a Fraction or an array of them."""
        return divided(self._scaled_sum(inputs), self.scale)

    def _scaled_sum(self, inputs: tuple[object, ...]) -> Any:
        w, b = self.integers
        x = neuron_inputs(inputs, len(w), self.reach)
        return sum(map(mul, w, x), b)  # w·x + b

    @cached_property
    def scale(self) -> int:
        """The least factor that makes the weights and the bias whole."""
        return lcm(self.bias.denominator, *(weight.denominator for weight in self.weights))

    @cached_property
    def integers(self) -> tuple[tuple[int, ...], int]:
        """The weights and the bias times `scale`: the same neuron, in integers."""
        *weights, bias = scaled((*self.weights, self.bias), self.scale)
        return tuple(weights), bias

    @cached_property
    def reach(self) -> int:
        """A bound on the size of any partial sum of `integers`."""
        weights, bias = self.integers
        return sum(map(abs, weights)) + abs(bias)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        # Hashing fractions is slow, and a netlist looks its neuron up once for every gate.
        return hash(self.integers)

    def __repr__(self) -> str:
        return f"Neuron([{', '.join(map(as_python, self.weights))}], bias={as_python(self.bias)})"
