"""From an AIGER file to a circuit: a neuron for each AND gate and each inverted output."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from circuitnet.formats.aiger.sections import Literals, Sections, split
from circuitnet.formats.ports import Namer, add_inputs, add_outputs
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, Problem, Problems, Source
from circuitnet.model.gates import NOT, and_gate
from circuitnet.model.netlist import Netlist
from circuitnet.model.nets import Nets

# Indexed by which operands are inverted, the first being the low bit.
_ANDS = [and_gate((first, second)) for second in (False, True) for first in (False, True)]


def read(data: bytes, name: str, source: Source) -> Circuit:
    """The circuit in the bytes of an `.aag` or `.aig` file."""
    file = split(data, source.name)
    if count := len(file.latches):
        latches = "1 latch" if count == 1 else f"{count:,} latches"
        message = f"clocked circuits are not supported, and this one has {latches}"
        raise CircuitError(Problem(message, file.source, int(file.latches.lines[0])))
    netlist = Netlist(name, source=file.source)
    gates = _add_logic(netlist.nets, file)
    try:
        return netlist.build()
    except CircuitError:
        # Naming every gate is too dear for each load, but a loop is told best by its literals.
        netlist.nets.outputs.clear()
        for literal, net in zip(file.gates.literals[:, 0].tolist(), gates, strict=True):
            netlist.nets.name(f"literal {literal}", (net,))
    return netlist.build()


def _add_logic(nets: Nets, file: Sections) -> range:
    """Add the ports and the neurons, and return the gates' nets."""
    namer = Namer(*(file.symbols[kind].values() for kind in "iob"))

    def names(kind: str, count: int) -> list[str]:
        return [file.symbols[kind].get(at) or namer.fresh(f"{kind}{at}") for at in range(count)]

    output_names = names("o", len(file.outputs)) + names("b", len(file.bad_states))
    inputs = add_inputs(nets, names("i", len(file.inputs)), output_names)
    defined = np.concatenate([[0, *inputs.values()], nets.count + np.arange(len(file.gates))])
    problems = Problems(file.source)
    place_of = _index_variables(file, problems)

    operands = file.gates.literals[:, 1:]
    literals = np.concatenate([file.outputs.literals, file.bad_states.literals])
    lines = np.concatenate([file.outputs.lines, file.bad_states.lines])
    bits, literals = defined[place_of(literals, lines)].ravel(), literals.ravel()
    sources = defined[place_of(operands, file.gates.lines)]
    problems.check()

    kinds = operands[:, 0] & 1 | (operands[:, 1] & 1) << 1
    gates = nets.many_neurons(_ANDS, kinds, sources, file.gates.lines)
    bits[literals == 1] = 1
    inverted = np.flatnonzero((literals & 1 == 1) & (literals > 1))
    kinds = np.zeros_like(inverted)
    bits[inverted] = nets.many_neurons([NOT], kinds, bits[inverted], lines[inverted])
    add_outputs(nets, list(zip(output_names, bits.tolist(), lines.tolist(), strict=True)), inputs)
    return gates


def _index_variables(
    file: Sections, problems: Problems
) -> Callable[[Literals, Literals], Literals]:
    """A function from rows of literals, and their lines, to where each variable is defined.

    Place 0 is the constant; the inputs follow, then the gates.
    """
    own = np.concatenate([[0], file.inputs.literals[:, 0], file.gates.literals[:, 0]])
    own_lines = np.concatenate([[0], file.inputs.lines, file.gates.lines])
    for place in 1 + np.flatnonzero((own[1:] < 2) | (own[1:] & 1 == 1)):
        message = f"an input or a gate needs an even literal of 2 or more, not {own[place]}"
        problems.add(message, int(own_lines[place]))
    problems.check()
    # A text file may number its variables sparsely and in any order, so no table is made of them.
    order = np.argsort(own, kind="stable")
    variables = own[order] >> 1
    for rank in np.flatnonzero(variables[1:] == variables[:-1]):
        first, second = order[rank : rank + 2]
        message = f"literal {own[first]} is defined twice: first on line {own_lines[first]}"
        problems.add(message, int(own_lines[second]))
    problems.check()
    dense = variables[-1] == len(variables) - 1

    def place_of(literals: Literals, lines: Literals) -> Literals:
        wanted = literals >> 1
        ranks = (wanted if dense else np.searchsorted(variables, wanted)).clip(max=len(order) - 1)
        for row, column in np.argwhere(variables[ranks] != wanted):
            message = f"literal {literals[row, column]} is read, but no input or gate defines it"
            problems.add(message, int(lines[row]))
        places: Literals = order[ranks]
        return places

    return place_of
