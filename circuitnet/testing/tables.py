"""Checking a circuit against a table of inputs and the outputs to expect."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from circuitnet.formats.csv.vectors import VectorTable, open_vectors
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import MOST_PROBLEMS, Problem, listing
from circuitnet.model.values import Array
from circuitnet.simulation.streams import InputRows, Stream
from circuitnet.system.files import PathLike
from circuitnet.testing.results import Progress, Result, comparison, quietly


def check_table(circuit: Circuit, path: PathLike, progress: Progress = quietly) -> Result:
    """Run every row, in constant memory. One that checks no output is run, but not counted."""
    with open_vectors(path, circuit) as vectors:
        if not vectors.expected:
            raise vectors.table.error(
                f"there is nothing to check: no column is an output of {circuit.title}"
                f" ({listing(circuit.outputs)})",
                vectors.table.header.line,
            )
        return _check(circuit, vectors, progress)


def _check(circuit: Circuit, vectors: VectorTable, progress: Progress) -> Result:
    outputs = circuit.outputs
    stream = Stream(circuit, [name for name in vectors.expected if name not in outputs])
    done = checked = failed = 0
    shown: list[str] = []
    for block in vectors.blocks(expected=True):
        actual = stream.outputs(InputRows(len(block.lines), block.inputs))
        wrong, idle = np.zeros(len(block.lines), bool), np.ones(len(block.lines), bool)
        for name, values in block.expected.items():
            wrong |= (values != actual[name]) & ~block.unchecked[name]
            idle &= block.unchecked[name]
        rows = np.flatnonzero(wrong)
        for row in rows[: MOST_PROBLEMS - len(shown)].tolist():
            place = (
                f"in cycle {done + row + 1:,}" if circuit.is_clocked else f"row {done + row + 1:,}"
            )
            expected = {k: v for k, v in block.expected.items() if not block.unchecked[k][row]}
            values_in = (_row(columns, row) for columns in (block.inputs, expected, actual))
            inputs, wanted, got = values_in
            text = comparison(f"{circuit.title} fails {place}", inputs, wanted, got, vectors.widths)
            shown.append(str(Problem(text, vectors.table.source, int(block.lines[row]))))
        done += len(idle)
        checked += int(np.count_nonzero(~idle))
        failed += len(rows)
        progress(*vectors.table.position())
    absent = listing(name for name in outputs if name not in vectors.expected)
    return Result(
        circuit.title, checked - failed, failed, shown, absent and f"no column for {absent}"
    )


def _row(columns: Mapping[str, Array], row: int) -> dict[str, int]:
    return {name: int(values[row]) for name, values in columns.items()}
