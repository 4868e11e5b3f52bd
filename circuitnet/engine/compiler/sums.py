"""Planning the weighted sums of wide neurons as counts of slots, which `native/sums.py` runs.

A neuron's weights are written in two's complement. Each binary place then picks a subset of the
inputs, and the neuron needs only the number of ones in each subset. Equal subsets are counted once.
So neurons with the same weights share all their counts, and a layer with weights of ±1, which are
01 and 11 in binary, shares the total of its inputs and needs one more count for each neuron.

Subsets that overlap share work too, as in Liberty and Zucker's mailman algorithm, the transpose of
the method of Four Russians. A *batch* of k subsets sorts the inputs into 2^k buckets, by which of
the subsets hold them, and one running count passes over the buckets. Each input is thus added once
for the whole batch. The buckets come in the order of a Gray code, so between two of them exactly
one subset begins or ends a stretch. At such a *checkpoint*, that subset's count becomes the running
count minus itself, which leaves the sum of its stretches at the end.

The neurons of a pruned network have too few inputs in common for that to pay. Each is then
*tallied* on its own, in one count that never leaves the registers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from circuitnet.model.values import Array

# The slots that the inner loop adds at a turn, and then for a bucket's remainder. Longer chunks
# need fewer half adders, and shorter ones less padding.
CHUNKS = (16, 8)
# What a checkpoint costs, with its bucket's padding, in slots added. It decides a batch's size.
_CHECKPOINT = 24
_PLACE = 16  # the same, for combining a neuron's count with that of its next place
_MOST_SUBSETS = 8  # in a batch, so that a bucket's number is a byte

_GRAY = np.arange(2**_MOST_SUBSETS) ^ np.arange(2**_MOST_SUBSETS) >> 1
_PLACE_IN_GRAY = np.argsort(_GRAY).astype(np.uint8)


class WeightedSum(NamedTuple):
    """A neuron whose inputs are distinct slots. It sets `out` if the sum plus `bias` is above 0."""

    slots: Array
    weights: Array  # int64, or Python's integers
    bias: int
    out: int


@dataclass(frozen=True)
class Batches:
    """The tables for neurons that share counts. A count takes `bits` slots in a row.

    The slots of `scratch` hold the counts, and the first count there is always zero.
    """

    bits: int
    scratch: range
    terms: Array  # the slots of all buckets, each padded with zeros to whole chunks
    checkpoints: Array  # rows: a bucket's start and stop in `terms`, the old count, the new one
    places: Array  # rows: a count, and -1 to add one to it; for each place but a neuron's top one
    # Rows: a start and stop in `places`, the top place's count, the output, and then the number
    # to add at the end, as a carry and `bits + 1` bits that are each 0 or -1.
    neurons: Array
    batches: Array  # rows: a start and stop in `checkpoints`, and then in `neurons`


@dataclass(frozen=True)
class Tallies:
    """The tables for neurons that are each counted alone. `scratch` is one slot of zeros.

    A neuron's count starts at its bias less one, gains its positive terms, is inverted, and gains
    its negative terms. That leaves minus the neuron's sum, so its top bit is the neuron's value.
    """

    bits: int
    scratch: range
    terms: Array  # each slot as many times as its weight says, padded with zeros to whole chunks
    # Rows: where in `terms` the positive ones start, the negative ones start, and those stop; the
    # output; and then the first count, as bits that are each 0 or -1.
    neurons: Array


SumPlan = Batches | Tallies


def plan_sums(sums: Sequence[WeightedSum], first_free: int) -> SumPlan:
    """Plan neurons that do not read each other, using the slots from `first_free` on as scratch."""
    plan = _plan_batches(sums, first_free)
    budget = len(plan.terms) + _CHECKPOINT * len(plan.checkpoints) + _PLACE * len(plan.places)
    for each in sums:
        budget -= sum(map(abs, each.weights.tolist())) + CHUNKS[-1]
        if budget < 0:
            return plan
    return _plan_tallies(sums, first_free)


def _plan_tallies(sums: Sequence[WeightedSum], zero: int) -> Tallies:
    terms, rows, stop = [], [], 0
    for slots, weights, bias, out in sums:
        sides = [slots.repeat((sign * weights).clip(0).astype(int)) for sign in (1, -1)]
        bounds = [stop]
        for side in sides:
            terms += [side, np.full(-len(side) % CHUNKS[-1], zero, np.int32)]
            bounds.append(stop := stop + len(side) + len(terms[-1]))
        # A bias beyond these limits would only need more bits to say the same.
        bias = min(max(bias, -len(sides[0])), len(sides[1]) + 1)
        largest = max(len(sides[0]) + bias - 1, len(sides[1]) - bias)
        rows.append((bounds, out, bias - 1, largest))
    bits = 1 + max(CHUNKS[0] - 1, *(row[-1] for row in rows)).bit_length()
    neurons = [
        [*bounds, out, *(-(first >> place & 1) for place in range(bits))]
        for bounds, out, first, _ in rows
    ]
    return Tallies(bits, range(zero, zero + 1), np.concatenate(terms), np.array(neurons, np.int32))


def _plan_batches(sums: Sequence[WeightedSum], first_free: int) -> Batches:
    numbers = {b"": 0}  # of the distinct subsets, in order of first use
    uses = [[numbers.setdefault(key, len(numbers)) for key in _subsets(each)] for each in sums]
    subsets = [np.frombuffer(key, np.int32) for key in numbers]
    bits = max(CHUNKS[0] - 1, *map(len, subsets)).bit_length()
    last_use = {number: neuron for neuron, used in enumerate(uses) for number in used if number}
    homes, free, end = [first_free], list[int](), first_free + bits
    terms, checkpoints = [np.zeros(0, np.int32)], list[tuple[int, ...]]()
    places, neurons, batches = list[tuple[int, int]](), list[list[int]](), []

    for size, slots, lengths in _batches(subsets[1:], first_free):
        starts = len(checkpoints), len(neurons)
        first_term = checkpoints[-1][1] if checkpoints else 0
        while len(free) < size:
            free.append(end)
            end += bits
        counts = [free.pop() for _ in range(size)]
        homes += counts
        terms.append(slots)
        checkpoints += _checkpoints(lengths, counts, first_free, first_term)
        # A neuron is decided as soon as it can be, so that few counts take room in the cache.
        while (neuron := len(neurons)) < len(sums) and max(uses[neuron]) < len(homes):
            *low, top = (homes[number] for number in uses[neuron])
            carries, addend = _constant(sums[neuron].bias, len(low), bits)
            neurons.append([len(places), len(places) + len(low), top, sums[neuron].out, *addend])
            places += zip(low, carries, strict=True)
            free += [homes[n] for n in set(uses[neuron]) if last_use.get(n) == neuron]
        batches.append((starts[0], len(checkpoints), starts[1], len(neurons)))
    tables = (np.array(rows, np.int32) for rows in (checkpoints, places, neurons, batches))
    return Batches(bits, range(first_free, end), np.concatenate(terms), *tables)


def _subsets(neuron: WeightedSum) -> Iterator[bytes]:
    """For each place of the weights, the slots that have a 1 there. The last place is negative."""
    weights = neuron.weights
    width = max(int(weights.max(initial=0)), ~int(weights.min(initial=0))).bit_length()
    for place in range(width + 1):
        yield neuron.slots.compress((weights >> place & 1).astype(bool)).tobytes()


def _constant(bias: int, top: int, bits: int) -> tuple[list[int], list[int]]:
    """The bias as a carry into each place below `top`, and a number to add to the top place.

    The top count is subtracted by adding its inverse. The last addition overflows if the neuron
    fires. All bits are given as 0 or -1.
    """
    constant, overflow = bias - 1, 2 << bits
    addend = min(max(overflow + (constant >> top) - (2**bits - 1), 0), overflow)
    carry = int(addend > 0)
    return (
        [-(constant >> place & 1) for place in range(top)],
        [-carry, *(-(addend - carry >> place & 1) for place in range(bits + 1))],
    )


def _batches(subsets: list[Array], zero: int) -> Iterator[tuple[int, Array, list[int]]]:
    """Cut the subsets into batches: each one's size, its buckets' slots, and their lengths.

    A batch grows while that lowers its cost for each subset. The slot `zero` pads the buckets.
    """
    member_of = np.zeros(zero, np.uint8)  # for each slot, a bit for each subset of the batch
    pending = subsets[::-1] or [np.zeros(0, np.int32)]  # Constant neurons too need a batch.
    while pending:
        parts: list[Array] = []
        cost = 0
        while pending and (size := len(parts)) < _MOST_SUBSETS:
            held = member_of[pending[-1]]
            fresh = pending[-1].compress(held == 0)
            extra = len(fresh) + (_CHECKPOINT << size)
            if size * extra > cost:
                break
            member_of[pending.pop()] = held | 1 << size
            parts.append(fresh)
            cost += extra
        slots = np.concatenate(parts)
        buckets = _PLACE_IN_GRAY[member_of[slots]]
        member_of[slots] = 0
        sizes = np.bincount(buckets, minlength=2 ** len(parts))
        padding = -sizes % CHUNKS[-1]
        buckets = np.concatenate([buckets, np.arange(len(sizes), dtype=np.uint8).repeat(padding)])
        slots = np.concatenate([slots, np.full(len(buckets) - len(slots), zero, np.int32)])
        yield len(parts), slots[buckets.argsort(kind="stable")], (sizes + padding)[1:].tolist()


def _checkpoints(
    lengths: list[int], counts: list[int], zero: int, start: int
) -> Iterator[tuple[int, ...]]:
    """The rows for a batch whose buckets begin at `start`, and whose subsets have these counts."""
    old = [zero] * len(counts)
    for following, length in enumerate(lengths, 2):
        # The bit in which the Gray code changes next, or the top one on the way back to zero.
        subset = min((following & -following).bit_length(), len(counts)) - 1
        yield start, start + length, old[subset], counts[subset]
        old[subset], start = counts[subset], start + length
