"""`minimize`: the minimal sum of products of a circuit or a truth table."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence

from circuitnet.formats.csv.truth_tables import read_truth_table
from circuitnet.formats.equations import Equations
from circuitnet.logic.collapse import Cones
from circuitnet.logic.minimal_covers import (
    MOST_INPUTS,
    SECONDS,
    deadline_after,
    doubts_of,
    is_narrow,
    separately,
    together,
)
from circuitnet.logic.minimization import Minimum
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, CircuitWarning, listing
from circuitnet.model.names import node_names
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.system.files import PathLike
from circuitnet.transforms.dont_cares import only_outputs, with_unlisted_codes_open
from circuitnet.transforms.without_memories import without_memories


def minimize(
    source: Circuit | Neuron | PathLike,
    *,
    inputs: str | Sequence[str] = (),
    outputs: str | Sequence[str] = (),
    shared: bool = False,
    seconds: float = SECONDS,
) -> Equations:
    """Return each output bit, and each flip-flop's next value, as a minimal sum of products.

    Each has the fewest terms, and then the fewest literals, that its don't-cares allow. One that
    reads over 10 bits, or runs out of time, gets the best found, with a `CircuitWarning`.

    Args:
        source: A circuit, or the path of a CSV truth table, whose cells may be `x`.
        inputs: The names of the table's input columns. By default they come before the outputs.
        outputs: The names of its output columns.
        shared: Minimise all outputs together, so that a term which several use counts once.
        seconds: The time limit for the search.

    >>> import circuitnet as cn
    >>> cn.minimize(cn.builders.half_adder())
    sum = (~a & b) | (a & ~b)
    carry = a & b
    """
    circuit, notes = _specification(source, inputs, outputs)
    read = [*circuit.output_nodes.nodes.tolist(), *circuit.next_state.tolist()]
    nodes = list(dict.fromkeys([*read, *(n for each in circuit.properties for n in each.nodes)]))
    cones, deadline = Cones(circuit, only_outputs(circuit)), deadline_after(seconds)
    wide = [node for node in nodes if not is_narrow(cones.support(node))]
    covers = dict(zip(wide, cones.covers(wide, inverted=False), strict=True))
    narrow = [node for node in nodes if node not in covers]
    apart = deadline.within(seconds / 2) if shared and narrow[1:] else deadline
    found = separately(cones, [(node, False) for node in narrow], apart)
    minima: dict[tuple[int, ...], Minimum] = {
        (node,): minimum for node, minimum in zip(narrow, found, strict=True)
    }
    doubts = []
    if wide:
        names = listing(map(node_names(circuit).__getitem__, wide), 4)
        reason = f"{names} {'read' if wide[1:] else 'reads'} over {MOST_INPUTS} bits"
        doubts.append(f"{circuit.title} is not proved minimal: {reason}")
    if shared and narrow[1:]:
        if joint := together(cones, narrow, [each.covers[0] for each in found], deadline):
            minima = {tuple(narrow): joint}
        else:
            reason = f"its outputs read over {MOST_INPUTS} bits, so each was minimised by itself"
            doubts.append(f"{circuit.title} is not proved minimal: {reason}")
    for group, minimum in minima.items():
        covers.update(zip(group, minimum.covers, strict=True))
    if unproved := doubts_of(circuit, minima, seconds):
        doubts.append(unproved)
    for doubt in doubts:
        warnings.warn(doubt, CircuitWarning, stacklevel=2)
    return Equations(circuit, covers, not doubts, notes)


def _specification(
    source: Circuit | Neuron | PathLike, inputs: str | Sequence[str], outputs: str | Sequence[str]
) -> tuple[Circuit, tuple[str, ...]]:
    """A circuit of neurons and plain flip-flops, and any notes on its table."""
    if isinstance(source, str | os.PathLike):
        columns = ([names] if isinstance(names, str) else names for names in (inputs, outputs))
        table = read_truth_table(source, *columns)
        return table.circuit, table.notes
    circuit = as_circuit(source)
    if inputs or outputs:
        raise CircuitError(f"inputs and outputs name a table's columns; {circuit.title} has ports")
    circuit.refuse_asynchronous("a sum of products cannot describe")
    # Every output then reads those inputs, which in a wider circuit could make it too wide.
    if not circuit.is_clocked and is_narrow(circuit.input_nodes.nodes):
        circuit = with_unlisted_codes_open(circuit)
    return without_memories(circuit), ()
