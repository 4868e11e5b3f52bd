"""Leaving out of a count the gates that stand still, when the vectors are in counting order.

Over a *span* of some blocks, the high bits of a vector's number do not change, and neither do many
gates. At the start of each span, one pass of three-valued logic over the tape of `toggles.py` finds
those gates, counts them for the whole span, and copies the others to a shorter tape.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from circuitnet.engine.native.llvm import Processor
from circuitnet.engine.native.runtime import SLOT, Step, StepFunction, address, shared
from circuitnet.model.values import Array

# A longer span repays the pass more often, but fewer gates stand still in it.
_SPAN_BITS = 15
_MOST_KEPT = 0.9  # If a larger share of the gates changes, the pass costs more than it saves.
# In this order, an AND is the lesser of two, and an inverse is `_ALWAYS` minus the value.
_NEVER, _CHANGING, _ALWAYS = range(3)
# An entry of `toggles.py`, and then its place on the whole tape.
NUMBERED_ENTRY = "[6 x i32]"


class _Tables(NamedTuple):
    """The step has too many arguments for its own row, so it is given the address of these."""

    first: int  # the number of the call's first vector
    vectors: int  # how many the call has
    inputs: int
    length: int
    # The rest are addresses.
    places: int  # which bit of a vector's number each input is
    reads: int  # the two literals of each entry, with the entries numbered from 1
    levels: int  # a byte for each literal
    tape: int
    short_tape: int
    short_length: int
    tallies: int
    lasts: int


class Pruner:
    """One thread's short tape, and the step that fills it. `tape` has numbered entries."""

    def __init__(self, processor: Processor, tape: Array, reads: Array, places: Array) -> None:
        self._function, self._whole = shared(processor, _prune), (tape, reads, places)
        self.tape, self.length = np.empty(tape.shape, np.int32), np.zeros(1, np.int64)
        self._levels = np.empty(2 * (1 + len(tape)), np.uint8)
        self._tables = np.empty(len(_Tables._fields), np.int64)

    @property
    def pays(self) -> bool:
        """Whether the latest span, if there has been one, left out enough gates."""
        return bool(self.length[0] <= _MOST_KEPT * len(self.tape))

    def step(self, start: int, count: int, tallies: Array, lasts: Array) -> Step:
        tape, reads, places = self._whole
        arrays = places, reads, self._levels, tape, self.tape, self.length, tallies, lasts
        self._tables[:] = start, count, len(places), len(tape), *map(address, arrays)
        return Step(self._function, (address(self._tables),))


def _prune() -> StepFunction:
    f = StepFunction("prune", ("tables",))
    given = {name: f.load("i64", f.array("tables"), k) for k, name in enumerate(_Tables._fields)}
    at = {name: f.let(f"inttoptr i64 {given[name]} to ptr") for name in _Tables._fields[4:]}
    number = f.op("add", given["first"], "%first")
    into_span = f.op("and", number, 2**_SPAN_BITS - 1)

    def set_level(position: str, level: str) -> None:
        pair = f.at(at["levels"], f.op("add", position, 1), "[2 x i8]")
        for inverted, value in enumerate((level, f.op("sub", _ALWAYS, level))):
            f.store("i8", f.resize(value, "i64", "i8"), pair, inverted)

    def level_read(position: str, side: int) -> str:
        literal = f.load("i32", f.at(at["reads"], position, "[2 x i32]"), side)
        return f.resize(f.load("i8", at["levels"], f.resize(literal, "i32", "i64")), "i8", "i64")

    with f.when(f.op("icmp eq", f.least(into_span, "%first"), 0)):
        vectors = f.least(
            f.op("sub", 2**_SPAN_BITS, into_span), f.op("sub", given["vectors"], "%first")
        )
        with f.loop(0, given["inputs"]) as position:
            place = f.load("i64", at["places"], position)
            steady = f.op("mul", f.op("and", f.op("lshr", number, place), 1), _ALWAYS)
            is_low = f.op("icmp slt", place, _SPAN_BITS)
            set_level(position, f.let(f"select i1 {is_low}, i64 {_CHANGING}, i64 {steady}"))
        # No branch depends on the levels, since it would often be mispredicted.
        kept = ["0"]
        with f.loop_carrying(kept, "i64", 0, given["length"]) as position:
            levels = [level_read(position, side) for side in range(2)]
            set_level(position, level := f.least(*levels))
            target = f.at(at["short_tape"], kept[0], NUMBERED_ENTRY)
            _copy_entry(f, f.at(at["tape"], position, NUMBERED_ENTRY), target, levels)
            kept[0] = f.op("add", kept[0], f.op("and", level, _CHANGING))
            tally, last = f.at(at["tallies"], position, SLOT), f.at(at["lasts"], position, "i64")
            _count_if_steady(f, level, vectors, tally, last)
        f.store("i64", kept[0], at["short_length"])
    f.do("ret i64 0")
    return f


def _count_if_steady(f: StepFunction, level: str, vectors: str, tally: str, last: str) -> None:
    """A node that is always 1 has a one in each vector, and can rise only at the start."""
    is_one, before = f.op("lshr", level, 1), f.op("lshr", f.load("i64", last), 63)
    gained = f.op("add", vectors, f.op("shl", f.op("xor", before, 1), 32))
    f.store("i64", f.op("add", f.load("i64", tally), f.op("mul", gained, is_one)), tally)
    latest = f.op("or", is_one, f.op("and", before, level))  # one that changes keeps its value
    f.store("i64", f.op("shl", latest, 63), last)


def _copy_entry(f: StepFunction, entry: str, target: str, levels: list[str]) -> None:
    """An operand that is always 1 will have nothing in its slot, so the other is taken twice."""
    f.copy(target, entry, 24)
    for side, level in enumerate(levels):
        chosen = f.at(entry, f.op("xor", f.op("lshr", level, 1), side), "i32")
        for field in 0, 3:  # its slot, and whether it is inverted
            f.store("i32", f.load("i32", chosen, field), target, field + side)
