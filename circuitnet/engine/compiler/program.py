"""The program that every compiled engine runs: a straight line of three-input operations.

`make_program` makes it from an and-inverter graph in four steps. It covers the graph with cuts
(`lut_mapping.py`), works out each cut's 8-bit truth table, orders the operations, and gives each
value a slot (`schedule.py`). For a clock cycle, it also arranges that each flip-flop's next value
ends up in the slot of its present one, so that the program can simply be run again.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

from circuitnet.engine.compiler.schedule import assign_slots, last_reads, schedule
from circuitnet.engine.compiler.tiling import tiled
from circuitnet.logic.aig import Aig
from circuitnet.logic.cuts import Cut, count_readers

# An operation's table, as `vpternlog` and `lop3` take it, is its function applied to these.
PATTERNS = (0xF0, 0xCC, 0xAA)
ALL = 0xFF

Mapper = Callable[[Aig, Sequence[int]], list[Cut]]


@dataclass(frozen=True)
class Program:
    """Values are numbered: the input bits first, then each operation's result, in order.

    Operation `i` applies `tables[i]` to up to three earlier values, `operands[i]`. Value `v` is
    kept in `slots[v]`. Input `i` is in slot `i` at the start; outputs keep their slots to the end.
    """

    input_count: int
    tables: list[int]
    operands: list[tuple[int, ...]]
    outputs: list[int]
    slots: list[int]
    stages: list[range]  # of operations; between two, memories are read and wide neurons evaluated

    @property
    def slot_count(self) -> int:
        return max(self.slots, default=0) + 1


class Pause(NamedTuple):
    """The end of a stage. Some outputs are needed by then, and some inputs arrive only then."""

    needs: Sequence[int]  # positions among the outputs
    late: Sequence[int]


def make_program(
    aig: Aig,
    outputs: Sequence[int],
    cover: Mapper,
    pauses: Sequence[Pause] = (),
    state: range | None = None,
    registers: int = 0,
) -> Program:
    """The program that computes the literals `outputs` from the graph's inputs.

    With `state`, it is one cycle of a loop. The last outputs are stored into those inputs for the
    next cycle, and all inputs keep their slots. With `registers`, more time goes into sharing
    gates, and into an order that suits so many.
    """
    input_count = len(aig.inputs)
    if registers:
        aig, outputs = aig.reassociated(outputs)
    tables, operands, results = _operations(aig, outputs, cover(aig, outputs))
    if state is not None:
        _separate_state(tables, operands, results, state, input_count)
    reads = [([results[index] for index in needs], late) for needs, late in pauses]
    overwrites = dict(zip(reversed(results), reversed(state or ()), strict=False))
    for value in chain.from_iterable(needs for needs, _ in reads):
        overwrites.pop(value, None)  # what a stage needs cannot wait
    orders = schedule(input_count, operands, [*reads, (results, range(0))], overwrites)
    if registers:
        orders = [tiled(order, operands, registers) for order in orders]
    order = list(chain.from_iterable(orders))
    renamed = list(range(len(operands)))
    for position, value in enumerate(order, input_count):
        renamed[value] = position
    rename = renamed.__getitem__
    tables = [tables[value] for value in order]
    operands = [tuple(map(rename, operands[value])) for value in order]
    results = list(map(rename, results))
    homes = _store_state(tables, operands, results, state, input_count) if state else {}
    kept = results if state is None else [*results, *range(input_count)]
    slots = assign_slots(input_count, operands, kept, homes)
    ends = [0, *accumulate(map(len, orders[:-1])), len(tables)]
    return Program(input_count, tables, operands, results, slots, list(map(range, ends, ends[1:])))


def _separate_state(
    tables: list[int],
    operands: list[tuple[int, ...]],
    results: list[int],
    state: range,
    input_count: int,
) -> None:
    """Add copies, so that no output is a flip-flop's old value, and no next values are shared."""
    stored: set[int] = set()
    for index, value in enumerate(results):
        is_state = index >= len(results) - len(state)
        if value in state or (is_state and (value < input_count or value in stored)):
            results[index] = len(tables)
            tables.append(PATTERNS[0])
            operands.append((value,))
        elif is_state:
            stored.add(value)


def _store_state(
    tables: list[int],
    operands: list[tuple[int, ...]],
    results: list[int],
    state: range,
    input_count: int,
) -> dict[int, int]:
    """Map each next value to its flip-flop's slot, through a copy if the old one is still read."""
    last_read = last_reads(input_count, operands, ())
    homes = {}
    for index, flip_flop in enumerate(state, len(results) - len(state)):
        if last_read[flip_flop] > results[index] - input_count:
            tables.append(PATTERNS[0])
            operands.append((results[index],))
            results[index] = input_count + len(tables) - 1
        homes[results[index]] = flip_flop
    return homes


def _operations(
    aig: Aig, outputs: Sequence[int], cuts: list[Cut]
) -> tuple[list[int], list[tuple[int, ...]], list[int]]:
    """A table and operands for each value, inputs included, and the value of each output."""
    readers = count_readers(cuts, outputs)
    # Readers invert for free, so a gate is stored the way that an output wants it.
    inverted = {literal >> 1 for literal in outputs if literal & 1 and cuts[literal >> 1]}
    value_of = list(range(-1, len(aig) - 1))
    tables = [0] * len(aig.inputs)
    operands: list[tuple[int, ...]] = [()] * len(aig.inputs)
    cones: dict[Cut, dict[int, int]] = {}
    for node in range(aig.first_gate, len(aig)):
        if not readers[node]:
            continue
        leaves = sorted(cuts[node])
        known = cones.get(cuts[node])
        if known is None:
            known = cones[cuts[node]] = {
                leaf: pattern ^ ALL if leaf in inverted else pattern
                for leaf, pattern in zip(leaves, PATTERNS, strict=False)
            }
        value_of[node] = len(tables)
        tables.append(aig.evaluate_cone(2 * node, known, ALL) ^ (ALL if node in inverted else 0))
        operands.append(tuple([value_of[leaf] for leaf in leaves]))

    results: dict[int, int] = {}
    for literal in dict.fromkeys(outputs):
        node = literal >> 1
        if node and (node in inverted) == literal & 1:
            results[literal] = value_of[node]
        else:
            results[literal] = len(tables)
            tables.append(PATTERNS[0] ^ ALL if node else ALL * literal)
            operands.append((value_of[node],) if node else ())
    return tables, operands, [results[literal] for literal in outputs]
