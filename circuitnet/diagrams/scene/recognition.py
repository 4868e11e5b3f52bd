"""Telling which standard symbol a neuron, a part or a group of neurons stands for.

The answer comes from what the logic computes, and never from a name. A neuron's weights show
whether it is an AND or an OR of plain and inverted inputs. A part or a group is known by its truth
table, which is a Python integer with a bit for each row.

Groups are found by cut enumeration, as in technology mapping. A cut of a neuron is a set of signals
that separates it from the inputs. Starting from the signals that the neuron reads, one at a time is
replaced by those that it reads in turn, until the neuron is an XOR or a multiplexer of the cut.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import and_, or_, xor

from circuitnet.diagrams.scene.items import Symbol
from circuitnet.logic.aig import column_of
from circuitnet.logic.threshold import gates_of
from circuitnet.logic.truth_tables import counting
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.unknowns import Marked, has_marks

_MOST_INPUTS = 11  # of one bit of a part. An 8-to-1 multiplexer has this many.
_MOST_IN_PART = 64  # neurons behind one bit of a part; a gate of that many inputs needs fewer
_MOST_IN_GROUP = 5  # An XNOR takes five NANDs.
_WIDEST_CUT = 4  # A multiplexer's cut has four signals until its inverter joins the group.


@dataclass(frozen=True)
class Match:
    """A symbol, with the nodes on each of its pins. `inside` has the neurons that it stands for."""

    symbol: Symbol
    pins: tuple[tuple[int, ...], ...]
    inside: frozenset[int] = frozenset()


@lru_cache(maxsize=1024)
def neuron_symbol(neuron: Neuron) -> Symbol | None:
    """The gate that a neuron computes, with a bubble on each input of negative weight.

    So a product term is an AND, as in its expression. Only if every input would have a bubble is
    the gate a NAND or a NOR instead.
    """
    weights, bias = neuron.integers
    if isinstance(neuron, Marked) or not weights or not all(weights):
        return None
    least = min(map(abs, weights))
    highest = bias + sum(weight for weight in weights if weight > 0)
    lowest = bias + sum(weight for weight in weights if weight < 0)
    is_and, is_or = 0 < highest <= least, -least < lowest <= 0
    negative = tuple(weight < 0 for weight in weights)
    if is_and and is_or:
        return Symbol("buffer", negative[0])
    if not is_and and not is_or:
        return None
    if not all(negative):
        return Symbol("and" if is_and else "or", False, negative)
    return Symbol("or" if is_and else "and", True, (False,) * len(weights))


def part_match(part: Circuit) -> Match | None:
    """The gate or multiplexer that a part is, with the part's own input nodes on its pins.

    A part with a bus for its output must do the same to each bit, as a 16-bit multiplexer does.
    """
    if len(part.outputs) != 1 or part.first_neuron > part.first_state_bit or has_marks(part):
        return None
    matches: list[Match] = []
    for node in part.output_nodes.nodes.tolist():
        match = _output_match(part, node)
        if match is None or (matches and match.symbol != matches[0].symbol):
            return None
        matches.append(match)
    if (
        len({node for match in matches for pin in match.pins for node in pin})
        < sum(part.inputs.values())
        or len({len(match.pins) for match in matches}) > 1
    ):
        return None
    if len(matches) == 1:
        return matches[0]
    # Each pin must then be a whole port, which is either shared or gives a bit to each output.
    ports = {tuple(nodes.tolist()) for nodes in part.input_nodes.values()}
    pins = tuple(
        bits[0] if len(set(bits)) == 1 else sum(bits, ())
        for bits in zip(*(match.pins for match in matches), strict=True)
    )
    return Match(matches[0].symbol, pins) if ports == set(pins) else None


def _output_match(part: Circuit, output: int) -> Match | None:
    reads: dict[int, list[int]] = {}
    pending = [output]
    for node in pending:
        if node >= part.first_neuron and node not in reads:
            if len(reads) == _MOST_IN_PART or part.neuron(node).fan_in > _MOST_INPUTS:
                return None
            reads[node] = part.reads(node).tolist()
            pending += reads[node]
    cut = sorted({node for node in pending if FIRST_INPUT <= node < part.first_neuron})
    if not reads or not 0 < len(cut) <= _MOST_INPUTS:
        return None
    return _table_match(_truth_table(part, reads, cut), cut)


def group_matches(circuit: Circuit, root: int, can_join: Callable[[int], bool]) -> Iterator[Match]:
    """Each XOR, XNOR or multiplexer of several neurons that ends at `root`, the smallest first.

    `can_join` says which neurons may be in the group. None of them may be on a loop.
    """
    groups = [frozenset([root])]
    for group in groups:
        reads = {node: circuit.reads(node).tolist() for node in group}
        cut = sorted({read for nodes in reads.values() for read in nodes} - group)
        if len(cut) > _WIDEST_CUT:
            continue
        # Both symbols need some signal to reach the root by two paths.
        connections = sum(len(set(nodes)) for nodes in reads.values())
        if 1 < len(cut) < _WIDEST_CUT and connections >= len(group) + len(cut):
            match = _table_match(_truth_table(circuit, reads, cut), cut)
            if match and match.symbol.shape in ("xor", "mux"):
                yield Match(match.symbol, match.pins, group)
        if len(group) < _MOST_IN_GROUP:
            larger = (group | {node} for node in cut if can_join(node))
            groups += [each for each in larger if each not in groups]


def _truth_table(circuit: Circuit, reads: Mapping[int, list[int]], cut: Sequence[int]) -> int:
    """The last of the neurons in `reads`, as a function of the nodes of `cut`."""
    columns, ones = counting(len(cut))
    tables = {0: 0, 1: ones} | dict(zip(cut, columns, strict=True))
    for node in sorted(reads):
        aig, fires = gates_of(circuit.neuron(node))
        values = aig.evaluate([tables[read] for read in reads[node]], ones)
        tables[node] = column_of(fires, values, ones)
    return tables[max(reads)]


def _table_match(table: int, cut: Sequence[int]) -> Match | None:
    columns, ones = counting(len(cut))
    pins = tuple((node,) for node in cut)
    gates = {Symbol("and"): and_, Symbol("or"): or_, Symbol("xor"): xor}
    for gate, operator in gates.items():
        if (plain := reduce(operator, columns)) in (table, table ^ ones):
            return Match(Symbol(gate.shape if len(cut) > 1 else "buffer", plain != table), pins)
    return _multiplexer(table, dict(zip(cut, columns, strict=True)), ones)


def _multiplexer(table: int, columns: dict[int, int], ones: int) -> Match | None:
    """The multiplexer with this table. Its pins are the data, from number 0, and then the select.

    Raising a data input never lowers the output, and raising a select input sometimes does.
    """
    select = []
    for node, column in columns.items():
        distance = (column & -column).bit_length() - 1  # between rows that differ only in it
        if (table & ~column) << distance & ~table:
            select.append(node)
    data = [node for node in columns if node not in select]
    if not select or len(data) != 1 << len(select):
        return None
    chosen = []
    for number in range(len(data)):
        literals = (columns[n] ^ (0 if number >> bit & 1 else ones) for bit, n in enumerate(select))
        rows = reduce(and_, literals)
        chosen += [node for node in data if not (table ^ columns[node]) & rows]
    if sorted(chosen) != data:
        return None
    return Match(Symbol("mux"), (*((node,) for node in chosen), tuple(select)))
