"""Instruction scheduling and slot allocation for a straight-line program.

`schedule` orders the operations so that few values are live at once, which keeps them in registers
and in cache. `assign_slots` then gives each value a *slot*, its place in memory, in one linear scan
that reuses a slot after the last read of its value.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import inf

Operands = Sequence[tuple[int, ...]]


def schedule(
    input_count: int,
    operands: Operands,
    stages: Sequence[tuple[Sequence[int], Sequence[int]]],
    overwrites: Mapping[int, int] | None = None,
) -> list[list[int]]:
    """For each stage, the operations that its outputs need, each after its operands.

    A stage is given as its outputs, and the inputs that arrive only once those are known, as a
    memory's word arrives after its address. `overwrites` maps an operation to the input whose slot
    it should take. Where possible it waits for all readers of that input, which saves a copy.

    The walk is depth first from each output. On the way, it takes any operation that is ready and
    is the last to read some value, since that frees a register for the one that it fills.
    """
    readers: list[list[int]] = [[] for _ in operands]
    for value, read in enumerate(operands):
        for operand in read:
            readers[operand].append(value)
    unread = list(map(len, readers))
    done = [value < input_count for value in range(len(operands))]
    for _, late in stages:
        for value in late:
            done[value] = False
    deferred = {value: old for value, old in (overwrites or {}).items() if not readers[value]}
    is_done = done.__getitem__
    started: set[int] = set()
    orders: list[list[int]] = []

    def must_wait(value: int) -> bool:
        return value in deferred and unread[deferred[value]] > (deferred[value] in operands[value])

    def take(first: int) -> None:
        ready = [first]
        while ready:
            value = ready.pop()
            if done[value]:
                continue
            done[value] = True
            orders[-1].append(value)
            for operand in operands[value]:
                unread[operand] -= 1
            for near in (*operands[value], value):
                if unread[near] == 1:
                    for reader in readers[near]:
                        if (
                            not done[reader]
                            and all(map(is_done, operands[reader]))
                            and not must_wait(reader)
                        ):
                            ready.append(reader)

    for outputs, late in stages:
        orders.append([])
        pending = list(reversed(outputs))
        while pending:
            waiting = [operand for operand in operands[pending[-1]] if not done[operand]]
            if waiting:
                pending += waiting
            elif must_wait(pending[-1]):  # only once each, or a ring of waits would never end
                started.add(pending[-1])
                pending += [r for r in readers[deferred.pop(pending[-1])] if r not in started]
            else:
                take(pending.pop())
        for value in late:
            done[value] = True
    return orders


def spread(order: list[int], operands: Operands, gap: int, delay: float = inf) -> list[int]:
    """Reorder so that each operation comes at least about `gap` places after its operands.

    None moves back by more than about `delay` places.
    """
    due: dict[int, float] = {}
    for position, value in enumerate(order):
        wanted = max([position, *(due.get(operand, -gap) + gap for operand in operands[value])])
        due[value] = min(wanted, position + delay)
    return sorted(order, key=due.__getitem__)


def assign_slots(
    input_count: int, operands: Operands, kept: Sequence[int], homes: Mapping[int, int]
) -> list[int]:
    """A slot for each value. The most recently freed is reused first, as it is still in cache.

    Values in `kept` never free theirs, and those in `homes` go where it says.
    """
    last_read = last_reads(input_count, operands, kept)
    slots = list(range(input_count))
    free: list[int] = []
    used = input_count
    for position, read in enumerate(operands):
        for operand in read:
            if last_read[operand] == position:
                free.append(slots[operand])
        if len(slots) in homes:
            slots.append(homes[len(slots)])
        elif free:
            slots.append(free.pop())
        else:
            slots.append(used)
            used += 1
    return slots


def last_reads(input_count: int, operands: Operands, outputs: Sequence[int]) -> list[int]:
    """For each value, the last operation that reads it; for an output, one past the end."""
    last = [-1] * (input_count + len(operands))
    for position, read in enumerate(operands):
        for operand in read:
            last[operand] = position
    for output in outputs:
        last[output] = len(operands)
    return last
