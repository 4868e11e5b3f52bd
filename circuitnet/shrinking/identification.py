"""Threshold identification: finding a gate over some nodes that has a given truth table.

The table is two columns, `on` and `off`, of the rows where the gate must fire and must not. Any
other row is a don't-care. Most questions are settled without a linear program:

1. A literal that is true only on `on` rows, or only on `off` rows, can get a weight that overrules
   all others, and its rows are then out of the question. Repeating that finds a decision list
   (Rivest, 1987), and so every nest of ANDs and ORs, with a few operations on whole columns.
2. If two of the remaining `on` rows add up to the same as two `off` rows, as in XOR, there is no
   gate: a threshold function is 2-asummable.
3. What is left goes to the linear program, which leaves out most nodes by minimising the weights.

The caller checks each answer against the table, so nothing here is part of a proof.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from circuitnet.logic.linear_program import find_hyperplane
from circuitnet.model.values import Array
from circuitnet.shrinking.gates import Gate, fires, gate_of, overruled
from circuitnet.system.deadline import NEVER

_Head = tuple[int, bool, int]  # a literal, the value that it gives the gate, and its column

_PAIRED = 80  # rows of each kind whose sums are compared; more would rule out more, but slowly
_MOST_NODES = 128
# The sum of these over a row's ones is a hash of the row, and hashes add up as the rows do.
_HASHES = np.random.default_rng(0).integers(2**44, size=_MOST_NODES).astype(float)


def identify(on: int, off: int, columns: Mapping[int, int], ones: int) -> Gate | None:
    """A gate that reads some of the nodes in `columns`, where it prefers the first, or None."""
    heads, core_on, core_off, live = peel(on, off, columns, ones)
    if core_on and core_off:
        gate = _by_linear_program(core_on, core_off, live, ones)
        if gate is None:
            return None
        column = fires(gate.weights, gate.bias, [columns[node] for node in gate.reads], ones)
    else:
        gate, column = Gate((), (), int(bool(core_on)), True), ones if core_on else 0
    # From the last head to the first, keep those that put right a row that earlier ones leave open.
    open_rows = [on | off]
    for _, _, covered in heads:
        open_rows.append(open_rows[-1] & ~covered)
    for (literal, value, covered), rows in zip(heads[::-1], open_rows[-2::-1], strict=True):
        if (column ^ on) & rows:
            gate = overruled(gate, literal, value)
            column = column | covered if value else column & ~covered
    return gate


def peel(
    on: int, off: int, columns: Mapping[int, int], ones: int
) -> tuple[list[_Head], int, int, dict[int, int]]:
    """The longest decision list, the rows that it leaves, and the nodes that vary on those."""
    heads: list[_Head] = []
    live = dict(columns)
    while on and off:
        best, most, sizes = None, 0.0, (off.bit_count(), on.bit_count())
        for node, column in list(live.items()):
            in_on, in_off = column & on, column & off
            if not in_off or not in_on:
                literal, value, rows = 2 * node, not in_off, in_on or in_off
                if not rows:
                    del live[node]
                elif (share := rows.bit_count() / sizes[value]) > most:
                    best, most = (literal, value), share
            if in_on == on or in_off == off:
                value = in_off == off
                rows = on ^ in_on if value else off ^ in_off
                if not rows:
                    del live[node]
                elif (share := rows.bit_count() / sizes[value]) > most:
                    best, most = (2 * node + 1, value), share
        if best is None:
            break
        literal, value = best
        covered = live.pop(literal >> 1) ^ (ones if literal & 1 else 0)
        heads.append((literal, value, covered))
        on, off = (on & ~covered, off) if value else (on, off & ~covered)
    return heads, on, off, live


def _by_linear_program(on: int, off: int, columns: dict[int, int], ones: int) -> Gate | None:
    care = on | off
    distinct: dict[int, int] = {}
    for node, column in list(columns.items())[:_MOST_NODES]:
        distinct.setdefault(min(column & care, ~column & care), node)
    nodes = list(distinct.values())
    bits = as_bits([on, off, *map(columns.__getitem__, nodes)], ones).view(bool)
    rows = np.flatnonzero(bits[0] | bits[1])
    y, x = bits[0, rows], bits[2:, rows]
    hashes, firsts = np.unique(2 * (_HASHES[: len(nodes)] @ x) + y, return_index=True)
    y = y[firsts]
    if _is_summable(hashes[y][:_PAIRED] - 1, hashes[~y][:_PAIRED]):
        return None
    found = find_hyperplane(x[:, firsts].T.astype(np.uint8), y, NEVER)
    if found is None:
        return None
    return gate_of(zip(found.weights, (2 * node for node in nodes), strict=True), found.bias)


def _is_summable(on: Array, off: Array) -> bool:
    """Whether, by their even hashes, two rows of one kind have the sum of two of the other."""
    steps = np.subtract.outer(on, off).ravel()
    # Then two steps from an `off` row to an `on` row cancel. Mark those that go down, and sort.
    marked = np.abs(steps) + (steps < 0)
    marked.sort()
    return bool(marked[0] == 0 or (marked[1:] - marked[:-1] == 1).any())


def as_bits(columns: Sequence[int], ones: int) -> Array:
    """An array with a row for each column."""
    size = (ones.bit_length() + 7) // 8
    packed = np.frombuffer(b"".join([each.to_bytes(size, "little") for each in columns]), np.uint8)
    return np.unpackbits(packed.reshape(-1, size), axis=1, bitorder="little")


def identify_linear(target: int, columns: Mapping[int, int], ones: int) -> Gate | None:
    """A linear gate whose sum is the target on every row, or None. It prefers the first nodes.

    This is least squares, by Gaussian elimination on the columns' inner products. It stops as soon
    as the columns so far leave no error.
    """
    # A sum that is 0 or 1 is also the XOR of its terms of odd weight, which is quicker to try.
    basis, rest = [ones], min(target, target ^ ones)
    for column in columns.values():
        if not rest:
            break
        for known in basis:
            if (other := column ^ known) < column:
                column = other
        if column:
            basis.append(column)
            rest = min(rest, rest ^ column)
    if rest:
        return None
    nodes = list(columns)
    bits = as_bits([ones, *columns.values(), target], ones).astype(np.float32)
    products = (bits @ bits.T).astype(float)
    left, used = products.copy(), []
    for at in range(len(left) - 1):
        if left[at, at] > 1e-4:
            used.append(at)
            left -= np.outer(left[at], left[at] / left[at, at])
            if left[-1, -1] < 1e-4:
                break
    else:
        return None
    weights = np.rint(np.linalg.solve(products[used][:, used], products[used, -1])).astype(int)
    literals = [2 * nodes[at - 1] for at in used[1:]]
    return gate_of(zip(weights[1:].tolist(), literals, strict=True), int(weights[0]), linear=True)
