"""Checking a circuit against a CSV table of input vectors and expected outputs.

The table is read and simulated a block at a time, so it may be larger than memory. If a file holds
several circuits, the table's name and columns choose among them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from circuitnet.formats.api import Settings, format_of, load_all
from circuitnet.formats.csv.vectors import VectorBlock, VectorTable, open_vectors
from circuitnet.formats.lookup import examples, find
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import MOST_PROBLEMS, CircuitError, Problem, listing
from circuitnet.model.values import Array
from circuitnet.simulation.partial import Partial, with_unknown
from circuitnet.simulation.streams import InputRows, Stream
from circuitnet.system.files import PathLike, read_source
from circuitnet.testing.results import OnProgress, Result, comparison, differs, quietly, row_of
from circuitnet.testing.unsettled import Unsettled, stretches
from circuitnet.timing.pulsing import pulsed


def circuit_for(
    spec: str, table: str, clocks: Sequence[str], settings: Settings
) -> tuple[Circuit, bool]:
    """The circuit that a table is for, and whether it was picked from among others in its file.

    It is the first of these whose ports fit the columns: the circuit of the table's name, the one
    that the file stands for, and the only other one. If none fits, `check_table` will say why.
    The inputs in `clocks` will be pulsed, so they need no column.
    """
    file = spec if os.path.isfile(spec) else examples().get(spec)
    # A table that comes through a pipe can be opened only once.
    if not (file and os.path.isfile(table) and format_of(str(file), None, "read").several):
        return find(spec, **settings), False
    name = Path(table).stem
    # Building a file's other circuits takes time, so it is done only if one could be meant.
    is_mentioned = re.search(rf"\b{re.escape(name)}\b", read_source(file).text, re.IGNORECASE)
    try:
        usual = [find(spec, **settings)]
    except CircuitError:  # the last circuit may need a size, which is no fault of the named one
        if not is_mentioned:
            raise
        usual = []
    if usual and (usual[0].name == name or not is_mentioned) and _fits(usual[0], table, clocks):
        return usual[0], False
    circuits = load_all(file, **settings)
    named = [c for c in circuits if c.name == name]
    named = named or [c for c in circuits if c.name.casefold() == name.casefold()]
    for group in (named, usual, circuits):
        fitting = [circuit for circuit in group if _fits(circuit, table, clocks)]
        if len(fitting) > 1:
            titles = listing(circuit.title for circuit in fitting)
            raise CircuitError(f"{table} fits several circuits of {spec} ({titles}); give --top")
        if fitting:
            return fitting[0], group is not usual and len(circuits) > 1
    return (named or usual or [find(spec, **settings)])[0], False


def _fits(circuit: Circuit, table: str, clocks: Sequence[str]) -> bool:
    try:
        with open_vectors(table, pulsed(circuit, clocks)) as vectors:
            return bool(vectors.expected)
    except CircuitError:
        return False


def check_table(
    circuit: Circuit,
    path: PathLike,
    progress: OnProgress = quietly,
    clocks: Sequence[str] = (),
    *,
    unknowns: bool = False,
) -> Result:
    """Simulate every row, and count passes and failures. A row with no output is neither.

    The inputs in `clocks` are pulsed once a row. A row that does not settle ends the run.
    With `unknowns`, an input may be `x`, and an unknown output matches no number.
    """
    ports, circuit = circuit.inputs.keys() - circuit.outputs.keys(), pulsed(circuit, clocks)
    with open_vectors(path, circuit) as vectors:
        if given := [name for name in vectors.expected if name in ports]:
            raise vectors.table.error(
                f"input {given[0]!r} is pulsed by --clock, so it takes no column;"
                " remove one of the two",
                vectors.table.header.line,
            )
        if not vectors.expected:
            raise vectors.table.error(
                f"there is nothing to check: no column is an output of {circuit.title}"
                f" ({listing(circuit.outputs)})",
                vectors.table.header.line,
            )
        return _check(circuit, vectors, progress, unknowns)


def _check(circuit: Circuit, vectors: VectorTable, progress: OnProgress, unknowns: bool) -> Result:
    outputs, source = circuit.outputs, vectors.table.source
    stream = Stream(
        circuit, [name for name in vectors.expected if name not in outputs], unknowns=unknowns
    )
    absent = listing(name for name in outputs if name not in vectors.expected)
    notes = [f"no column for {absent}"] if absent else []
    done = passed = failed = 0
    shown: list[str] = []

    def title(row: int) -> str:
        unit = f"in {circuit.row}" if circuit.is_clocked else "row"
        return f"{circuit.title} fails {unit} {done + row + 1:,}"

    for block in vectors.blocks(expected=True, unknowns=unknowns):
        inputs = with_unknown(block.inputs, block.unknown)
        try:
            for rows, actual in stretches(stream, InputRows(len(block.lines), inputs)):
                wrong, checked = _compare(block, rows, actual, vectors.widths)
                for row in (rows.start + np.flatnonzero(wrong))[: MOST_PROBLEMS - len(shown)]:
                    expected = {
                        name: column
                        for name, column in with_unknown(block.expected, block.unchecked).items()
                        if int(column.unknown[row]).bit_count() < vectors.widths[name]
                    }
                    given, wanted = row_of(inputs, row), row_of(expected, row)
                    got = row_of(actual, row - rows.start)
                    text = comparison(
                        title(row), given, wanted, got, vectors.widths, circuit.encodings
                    )
                    shown.append(str(Problem(text, source, int(block.lines[row]))))
                passed += int(np.count_nonzero(checked & ~wrong))
                failed += int(np.count_nonzero(wrong))
        except Unsettled as stuck:
            line = int(block.lines[stuck.row])
            shown[MOST_PROBLEMS - 1 :] = [stuck.describe(title(stuck.row), source, line)]
            notes.append(f"stopped at line {line:,}")
            failed += 1
            break
        done += len(block.lines)
        progress(*vectors.table.position())
    return Result(circuit.title, passed, failed, shown, "; ".join(notes))


def _compare(
    block: VectorBlock,
    rows: slice,
    actual: Mapping[str, Array | Partial],
    widths: Mapping[str, int],
) -> tuple[Array, Array]:
    """Which of these rows are wrong, and which check anything."""
    wrong, checked = np.zeros((2, rows.stop - rows.start), bool)
    for name, values in block.expected.items():
        skipped = block.unchecked[name][rows]
        # Most columns need no mask, which is slow for ports of over 64 bits.
        wanted = skipped ^ ((1 << widths[name]) - 1) if skipped.any() else None
        wrong |= differs(actual[name], values[rows], wanted)
        checked |= wanted is None or wanted != 0
    return wrong, checked
