"""What the learning methods share: the `Fit` that they return."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from circuitnet.learn.examples import Examples
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.immutable import cached_property
from circuitnet.model.values import Array
from circuitnet.simulation.simulator import Simulator

# Called now and then with the share of the work that is done, from 0 to 1.
Progress = Callable[[float], object]


class Update(NamedTuple):
    """One correction by the perceptron rule: the row that was wrong, and the weights after it."""

    epoch: int
    row: int
    weights: Array  # [input columns, output bits]
    biases: Array


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A learned circuit, with how it was found and how well it does on the examples.

    `circuit` has a port for each column and a test for each row. `weights` has an array `[inputs,
    neurons]` for each layer, and `biases` an array `[neurons]`. `costs` has a number for each epoch
    of training, and `history` has the perceptron rule's updates. Print a fit for a summary, or pass
    it to `circuitnet.plot`.
    """

    circuit: Circuit
    examples: Examples
    method: str  # a sentence on how it was found
    weights: list[Array]
    biases: list[Array]
    costs: Array = field(default_factory=lambda: np.empty(0))  # one for each epoch
    history: Sequence[Update] = ()
    sigmoid: bool = False  # whether `weights` and `biases` are those of sigmoid units

    @cached_property
    def missed(self) -> list[int]:
        """The rows, counted from 0, on which the simulated circuit is wrong."""
        examples = self.examples
        given = {port: examples.ports[port].numbers for port in examples.inputs}
        results = Simulator(self.circuit).in_codes().simulate(given)
        wanted = np.array([test.outputs for test in self.circuit.tests], object)
        actual = np.array([results[port].tolist() for port in examples.outputs], object).T
        is_open = np.column_stack(list(examples.open_rows().values()))
        rows: list[int] = np.flatnonzero(((wanted != actual) & ~is_open).any(axis=1)).tolist()
        return rows

    @property
    def accuracy(self) -> float:
        """The share of rows on which every output of the circuit is right."""
        return 1 - len(self.missed) / len(self.examples)

    def probability(self, x: Any) -> Array:
        """The sigmoid network's outputs for real inputs, whose last axis holds the columns.

        The result has an axis for the output bits only if there are several.
        """
        if not self.sigmoid:
            raise CircuitError("only a fit from learn.mlp has probabilities")
        values = self._real_inputs(x)
        for weights, biases in zip(self.weights, self.biases, strict=True):
            values = np.exp(-np.logaddexp(0, -(values @ weights + biases)))
        return values[..., 0] if values.shape[-1] == 1 else values

    def _real_inputs(self, x: Any) -> Array:
        ports = self.examples.inputs
        named = isinstance(x, Mapping) or hasattr(x, "columns")
        try:
            if named and all(port in x for port in ports):
                x = np.stack([np.asarray(x[port], float) for port in ports], axis=-1)
            values = np.asarray(x, float)
        except (TypeError, ValueError):
            values = np.empty(0)
        if len(ports) == 1 and values.ndim == 1 and len(values) > 1:  # one column, as in training
            values = values[:, None]
        if values.shape[-1:] != (len(ports),):
            numbers = plural(len(ports), "number")
            raise CircuitError(f"x needs {numbers} in each row, or a column for each input port")
        return values

    def __str__(self) -> str:
        rows, circuit = len(self.examples), self.circuit
        return (
            f"{plural(circuit.neuron_count, 'neuron')}, depth {circuit.depth},"
            f" right on {rows - len(self.missed):,} of {plural(rows, 'row')}. {self.method}"
        )

    def __repr__(self) -> str:
        return f"<Fit: {self}>"

    def _repr_png_(self) -> bytes | None:
        from circuitnet.learn.plots import notebook_picture

        return notebook_picture(self)
