"""Counting, in machine code, how often every node is 1 and how often it toggles.

LUT mapping would hide inner nodes, so the graph's two-input gates are interpreted one by one, and
each result's bits are counted while it is in registers. Within a block, each vector's successor is
the same bit of the next column (`ACROSS_COLUMNS`), so only one column in eight needs a shift to be
compared with the vectors before it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from circuitnet.engine.compiler.program import ALL, PATTERNS
from circuitnet.engine.compiler.schedule import assign_slots, schedule, spread
from circuitnet.engine.native.generators import Generator
from circuitnet.engine.native.jit import emit_operation
from circuitnet.engine.native.llvm import Processor
from circuitnet.engine.native.runtime import (
    COLUMNS,
    SLOT,
    SLOT_BYTES,
    Step,
    StepFunction,
    Workspace,
    address,
    aligned,
    shared,
)
from circuitnet.engine.native.steady_gates import NUMBERED_ENTRY, Pruner
from circuitnet.engine.native.transfer import row_step
from circuitnet.logic.aig import Aig
from circuitnet.model.values import Array

# A gate that directly follows its operand waits for a store; a wider gap keeps more slots alive.
_GAP = 8
_X, _Y, _Z = PATTERNS
# The bits that go from 0 to 1 in three successive values, which can happen only once.
_RISES = (~_X & _Y | ~_Y & _Z) & ALL


class _CountArguments(NamedTuple):
    tape: int  # the address of the entries
    length: int  # the address of their number
    tallies: int  # the address of each entry's running counts
    lasts: int  # the address of each entry's last word, whose top bit is its latest value


class GateTape(NamedTuple):
    """Every node of a graph but the constant, as an entry. The inputs come first.

    An entry has where two operands and the result are, and then -1 for each inverted operand.
    """

    entries: Array
    places: Array  # each node's place on the tape, from 1
    slot_count: int
    input_offsets: Array


def gate_tape(first: int, reads: Array) -> GateTape:
    """The tape for a graph in which each node from `first` on reads two earlier literals."""
    # The constant counts as an input here, so that a value's number is its node's.
    operands: list[tuple[int, ...]] = [*[()] * first, *_distinct(reads[first:] >> 1)]
    sinks = np.flatnonzero(np.bincount(reads.ravel() >> 1, minlength=len(reads)) == 0).tolist()
    [gates] = schedule(first, operands, [(sinks, range(0))])
    order = np.array([*range(first), *spread(gates, operands, _GAP)])
    position = np.argsort(order)
    read = reads[order]
    read[:first] = 2 * order[:first, None]  # an input is counted as the AND of itself
    values = position[read >> 1]
    unread = [value for value in position[sinks].tolist() if value >= first]
    slots = np.array(assign_slots(first, _distinct(values[first:]), (), dict.fromkeys(unread, 0)))
    slots[unread] = slots.max() + 1  # what no gate reads shares one slot
    places = np.column_stack([slots[values], slots]) * (COLUMNS * SLOT_BYTES // 8)
    entries = np.column_stack([places, -(read & 1)]).astype(np.int32)[1:]
    input_offsets = COLUMNS * SLOT_BYTES * np.arange(1, first)
    return GateTape(entries, position, int(slots.max()) + 1, input_offsets)


def _distinct(pairs: Array) -> list[tuple[int, ...]]:
    return [(a,) if a == b else (a, b) for a, b in pairs.tolist()]


class CompiledCounter:
    """Counts for each of a graph's `literals`.

    `counting` promises that input `i` of every generated vector is bit `counting[i]` of its number,
    which lets `steady_gates.py` skip some gates.
    """

    def __init__(self, aig: Aig, literals: Array, counting: Sequence[int] = ()) -> None:
        reads = np.array([aig.left, aig.right]).T
        tape, places, self.slot_count, self.input_offsets = gate_tape(aig.first_gate, reads)
        self.tape = np.ascontiguousarray(np.column_stack([tape, np.arange(len(tape))]), np.int32)
        reads[: aig.first_gate] = 2 * np.arange(aig.first_gate)[:, None]
        self.reads = (2 * places[reads >> 1] + (reads & 1))[places.argsort()[1:]].astype(
            np.int32, "C"
        )
        self.counting = np.array(counting, np.int64)
        self.entries, self.inverted = places[literals >> 1], literals & 1
        self.processor = Processor.host()

    def start(self) -> _Counting:
        return _Counting(self)


class _Counting:
    def __init__(self, counter: CompiledCounter) -> None:
        self._counter, length = counter, len(counter.tape)
        self._workspace = Workspace(counter.processor, counter.slot_count, side_by_side=True)
        # Ones are in the low half of each lane, and rises in the high half. Row 0 is the constant.
        self._lanes = aligned((1 + length) * SLOT_BYTES).view("<u8").reshape(-1, 8)
        self._last = np.zeros(1 + length, np.uint64)
        self._length = np.array([length], np.int64)
        tables = counter.tape, counter.reads, counter.counting
        self._pruner = Pruner(counter.processor, *tables) if len(counter.counting) else None

    @property
    def values(self) -> Array:
        values: Array = self._nodes() ^ self._counter.inverted
        return values

    def generated(self, source: Generator, start: int, count: int) -> Array:
        counter = self._counter
        fill = source.step(counter.processor, counter.input_offsets, start)
        if not (pruner := self._pruner) or not pruner.pays:
            return self._run([fill, self._step(counter.tape, self._length)], count)
        prune = pruner.step(start, count, self._lanes[1:], self._last[1:])
        return self._run([fill, prune, self._step(pruner.tape, pruner.length)], count)

    def packed(self, words: Array) -> Array:
        fill = row_step(self._counter.processor, words, self._counter.input_offsets, inward=True)
        return self._run([fill, self._step(self._counter.tape, self._length)], 64 * words.shape[1])

    def _step(self, tape: Array, length: Array) -> Step:
        processor, arrays = self._counter.processor, (tape, length, self._lanes[1:], self._last[1:])
        return Step(shared(processor, _count, processor), _CountArguments(*map(address, arrays)))

    def _run(self, steps: list[Step], vectors: int) -> Array:
        before = self._nodes()
        self._lanes[:] = 0
        self._workspace.run(steps, vectors)
        totals = np.einsum("ij->i", self._lanes)[self._counter.entries]
        ones, rises = totals.view("<u4").reshape(-1, 2).T.astype(np.int64)
        # Rises and falls alternate, so the falls follow from the rises and the end values.
        toggles = 2 * rises - self._nodes() + before
        return np.array([np.where(self._counter.inverted, vectors - ones, ones), toggles])

    def _nodes(self) -> Array:
        tops: Array = self._last[self._counter.entries] >> 63
        return tops.astype(np.int64)


def _count(processor: Processor) -> StepFunction:
    f = StepFunction("count", _CountArguments._fields)
    tape, tallies, lasts = f.array("tape"), f.array("tallies"), f.array("lasts")
    with f.loop(0, f.load("i64", f.array("length"))) as index:
        entry = f.at(tape, index, NUMBERED_ENTRY)
        values, _ = evaluate_entry(f, entry)
        position = f.resize(f.load("i32", entry, 5), "i32", "i64")
        in_time_order = [one_earlier(f, values[-1], f.at(lasts, position, "i64")), *values]
        rises = (_rises(f, processor, in_time_order[k : k + 3]) for k in range(0, COLUMNS, 2))
        add_counts(f, f.at(tallies, position, SLOT), values, rises)
    f.do("ret i64 0")
    return f


def evaluate_entry(f: StepFunction, entry: str) -> tuple[list[str], str]:
    """Store a gate's value in each column, and return those values and their address."""
    numbers = [f.let(f"sext i32 {f.load('i32', entry, k)} to i64") for k in range(5)]
    a, b, result = (f.at("%slots", place, "i64") for place in numbers[:3])
    invert_a, invert_b = (f.splat(mask, 8) for mask in numbers[3:])
    values = []
    for column in range(COLUMNS):
        x = f.op("xor", f.load(SLOT, a, column), invert_a, SLOT)
        y = f.op("xor", f.load(SLOT, b, column), invert_b, SLOT)
        values.append(f.op("and", x, y, SLOT))
        f.store(SLOT, values[-1], result, column)
    return values, result


def add_counts(f: StepFunction, tally: str, low: Iterable[str], high: Iterable[str]) -> None:
    """Add the ones in `low` to the low half of each of a tally's lanes, and `high` to the other."""
    shifted = f.op("shl", _ones(f, high), "splat (i64 32)", SLOT)
    gained = f.op("add", _ones(f, low), shifted, SLOT)
    f.store(SLOT, f.op("add", f.load(SLOT, tally), gained, SLOT), tally)


def one_earlier(f: StepFunction, value: str, last: str) -> str:
    """The 512 bits moved up by one. The bit that enters, and the one that leaves, are at `last`."""
    order = ", ".join(f"i32 {lane}" for lane in range(7, 15))
    entering = f.splat(f.load("i64", last), 8)
    below = f.let(f"shufflevector {SLOT} {entering}, {SLOT} {value}, <8 x i32> <{order}>")
    f.store("i64", f.let(f"extractelement {SLOT} {value}, i32 7"), last)
    carried = f.op("lshr", below, "splat (i64 63)", SLOT)
    return f.op("or", f.op("shl", value, "splat (i64 1)", SLOT), carried, SLOT)


def _rises(f: StepFunction, processor: Processor, values: list[str]) -> str:
    """Left to find the one `vpternlog` for this itself, LLVM takes two instructions."""
    if not processor.has_avx512:
        return emit_operation(f, _RISES, values, SLOT, "splat (i64 -1)")
    typed = (f"{SLOT} {value}" for value in values)
    return f.intrinsic(SLOT, "x86.avx512.pternlog.q.512", *typed, f"i32 {_RISES}")


def _ones(f: StepFunction, values: Iterable[str]) -> str:
    counts = [f.intrinsic(SLOT, "ctpop.v8i64", f"{SLOT} {value}") for value in values]
    return reduce(lambda a, b: f.op("add", a, b, SLOT), counts)
