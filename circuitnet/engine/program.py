"""The lowered program that every compiled engine runs: a list of three-input operations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from circuitnet.engine.cover import Cut, count_readers
from circuitnet.engine.schedule import assign_slots, schedule
from circuitnet.logic.aig import Aig

# An operation's table, as `vpternlog` and `lop3` take it, is its function applied to these.
PATTERNS = (0xF0, 0xCC, 0xAA)
ALL = 0xFF

Cover = Callable[[Aig, Sequence[int]], list[Cut]]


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

    @property
    def slot_count(self) -> int:
        return max(self.slots, default=0) + 1


def make_program(aig: Aig, outputs: Sequence[int], cover: Cover) -> Program:
    """The program that computes the literals `outputs` from the graph's inputs."""
    input_count = len(aig.inputs)
    tables, operands, results = _operations(aig, outputs, cover(aig, outputs))
    order = schedule(input_count, operands, results)
    renamed = list(range(len(operands)))
    for position, value in enumerate(order, input_count):
        renamed[value] = position
    rename = renamed.__getitem__
    operands = [tuple(map(rename, operands[value])) for value in order]
    results = list(map(rename, results))
    slots = assign_slots(input_count, operands, results)
    return Program(input_count, [tables[value] for value in order], operands, results, slots)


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
        tables.append(_table(aig, node, known) ^ (ALL if node in inverted else 0))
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


def _table(aig: Aig, root: int, known: dict[int, int]) -> int:
    """The gate's truth table, from the `known` tables of its cut; it adds those between."""
    pending = [root]
    while pending:
        a, b = aig.left[pending[-1]], aig.right[pending[-1]]
        if a >> 1 not in known:
            pending.append(a >> 1)
        elif b >> 1 not in known:
            pending.append(b >> 1)
        else:
            known[pending.pop()] = (known[a >> 1] ^ -(a & 1)) & (known[b >> 1] ^ -(b & 1)) & ALL
    return known[root]
