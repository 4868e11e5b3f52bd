"""From a PLA to two layers of neurons: an AND for each cube, and an OR for each output."""

from __future__ import annotations

import numpy as np

from circuitnet.formats.pla.table import Table, read_table
from circuitnet.formats.ports import Namer, add_inputs, add_outputs
from circuitnet.logic.covers import all_of
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import Problems, Source
from circuitnet.model.gates import gate
from circuitnet.model.netlist import Netlist
from circuitnet.model.nets import Nets
from circuitnet.system.collector import collector_paused


@collector_paused()
def read(text: str, name: str, source: Source) -> Circuit:
    """The circuit whose outputs are 1 on the on-set, and 0 elsewhere."""
    table = read_table(text, source)
    netlist, problems = Netlist(name, source=source), Problems(source)
    fresh = Namer(*table.names.values()).fresh
    input_names, output_names = (
        table.names.get(word) or [fresh(f"{side}{at}") for at in range(table.sizes[f".{side}"])]
        for word, side in ((".ilb", "i"), (".ob", "o"))
    )
    with problems.at(0):
        inputs = add_inputs(netlist.nets, input_names, output_names)
        bits = _add_layers(netlist.nets, table, list(inputs.values()))
        outputs = [(name, bit, 0) for name, bit in zip(output_names, bits, strict=True)]
        add_outputs(netlist.nets, outputs, inputs)
    problems.check()
    return netlist.build()


def _add_layers(nets: Nets, table: Table, inputs: list[int]) -> list[int]:
    """Add the neurons, and return each output's net."""
    width = sum(table.sizes.values())
    cells = np.frombuffer("".join(table.cubes).encode(), np.uint8).reshape(len(table.cubes), width)
    # A file that lists no on-set gives it as whatever the other sets leave.
    marks = {"r": b"0", "dr": b"0-2"}.get(table.type, b"14")
    inverted = "f" not in table.type
    chosen = np.isin(cells[:, len(inputs) :], list(marks))
    terms = np.ones(len(cells), int)
    for row in np.flatnonzero(chosen.any(axis=1)).tolist():
        cube, nets.line = table.cubes[row][: len(inputs)], table.lines[row]
        if sources := [net for net, bit in zip(inputs, cube, strict=True) if bit in "01"]:
            signs = tuple(bit == "0" for bit in cube if bit in "01")
            terms[row] = nets.neuron(all_of(signs, False), sources)
    nets.line, kind = 0, "nor" if inverted else "or"
    sums = (terms[column].tolist() for column in chosen.T)
    return [nets.neuron(gate(kind, len(s)), s) if s else int(inverted) for s in sums]
