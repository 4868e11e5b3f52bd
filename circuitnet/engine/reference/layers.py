"""The definition of simulation: w·x + b > 0 in exact integers, one layer after another.

Every node has a row of values, with a column for each vector. For each group of neurons, numpy
fetches the rows that they read, multiplies by the weights, adds up and compares. A memory is read
as soon as its address is known. All other engines are tested against this one.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from circuitnet.engine.reference.groups import arrange, limb_bits, stages_of
from circuitnet.engine.words import first_contents, read_words
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array

BitRows = NDArray[np.uint8]


class Layers:
    """Evaluates a circuit with numpy alone, so there is nothing to wait for."""

    def __init__(self, circuit: Circuit, nodes: Indices | slice = slice(None)) -> None:
        self.circuit = circuit
        self.row_of, self.groups = arrange(circuit)
        self.wanted = self.row_of[nodes]
        self.stages = list(stages_of(circuit, self.groups))

    def settle(self, given: BitRows, memories: Sequence[Array] | None = None) -> BitRows:
        """A row for each of `nodes`, from one for each input bit and flip-flop.

        A column is one vector. `memories` are as a `State` keeps them, and as at reset by default.
        """
        values = np.empty((self.circuit.node_count, given.shape[1]), np.int8)
        values[0], values[1] = 0, 1
        values[FIRST_INPUT : self.circuit.first_memory_bit] = given
        fires = values.view(np.bool_)
        stored = memories or list(map(first_contents, self.circuit.memories))
        for groups, reading in self.stages:
            for rows, sources, w, minus_b in groups:
                x = values.take(sources, axis=0)
                if x.ndim == 2:  # wide neurons, which all read the same rows
                    w_dot_x = w @ x.astype(w.dtype)
                else:
                    w_dot_x = np.add.reduce(w * x, dtype=w.dtype)
                if w_dot_x.ndim == 2:
                    np.greater(w_dot_x, minus_b, out=fires[rows])  # w·x + b > 0
                else:
                    fires[rows] = _is_negative(minus_b - w_dot_x, limb_bits(len(x)))
            if reading:
                number, port = reading
                address = values[self.row_of[port.address]]
                values[port.out] = read_words(stored[number], address, len(port.out))
        return values.view(np.uint8).take(self.wanted, axis=0)


def _is_negative(limbs: Array, bits: int) -> Array:
    """Whether each number is below 0. Its limbs lie along the first axis, and have yet to carry."""
    total: Array = limbs[0]
    for limb in limbs[1:]:
        total = np.floor(total / 2**bits) + limb
    return total < 0
