"""Running a circuit's `test` lines."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from circuitnet.model.circuit import Circuit, Expectation
from circuitnet.model.errors import Problem
from circuitnet.simulation.radix import assignments
from circuitnet.simulation.simulator import simulate


@dataclass(frozen=True)
class Failure:
    """A test line, and the outputs that the circuit gave instead."""

    circuit: Circuit
    test: Expectation
    outputs: Mapping[str, int]

    def __str__(self) -> str:
        circuit, test = self.circuit, self.test
        inputs = dict(zip(circuit.inputs, test.inputs, strict=True))
        wanted = zip(circuit.outputs, test.outputs, strict=True)
        expected = {name: value for name, value in wanted if value is not None}
        actual = {name: self.outputs[name] for name in expected}
        lines = [
            f"{circuit.title} fails this test",
            " ".join(["    inputs:  ", *assignments(inputs, circuit.inputs)]).rstrip(),
            " ".join(["    expected:", *assignments(expected, circuit.outputs)]),
            " ".join(["    actual:  ", *assignments(actual, circuit.outputs)]),
        ]
        return str(Problem("\n".join(lines), circuit.source, test.line))


def failures(circuit: Circuit) -> list[Failure]:
    """The circuit's own test lines that do not hold, in order."""
    tests = circuit.tests
    if not tests:
        return []
    columns = zip(*(test.inputs for test in tests), strict=True)
    results = simulate(circuit, dict(zip(circuit.inputs, columns, strict=True)))
    # A circuit without inputs gives single values.
    outputs = {name: np.broadcast_to(v, len(tests)).tolist() for name, v in results.items()}
    return [
        Failure(circuit, test, {name: column[row] for name, column in outputs.items()})
        for row, test in enumerate(tests)
        if any(
            expected is not None and expected != column[row]
            for expected, column in zip(test.outputs, outputs.values(), strict=True)
        )
    ]
