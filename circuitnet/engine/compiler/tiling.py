"""Reordering a program so that each value which is loaded into a register serves many operations.

A processor computes about twice as fast as it loads, and a depth-first order loads an operand for
nearly every operation. In an array of cells, such as a multiplier, it is better to work on a small
tile at a time. Tiles come about here by greedy list scheduling: with the registers modelled as a
cache of the latest values, the next piece of work is the one that misses it least.

A piece is a small *tree*: an operation, with those that only it needs. Work that is merely ready is
thus not done early, when its result would have to be stored.
"""

from __future__ import annotations

from collections import Counter
from heapq import heappop, heappush

from circuitnet.engine.compiler.schedule import Operands, spread

# The operations that are reordered together. Over a longer way, so many results would be left
# waiting that they overflowed the processor's second cache.
_WINDOW = 3000
# The share of the loads and stores below which the new order is kept. It overlaps fewer chains of
# operations than the given one, so a small saving is a loss. Irregular logic has no tiles at all.
_WORTH = 0.7
_TREE = 8  # operations at most. Larger trees no longer fit in the registers.
# The operations between a result and its use, and the most by which one is put off for that. More
# hide more latency, and need more registers.
_GAP, _DELAY = 4, 16
_HEAD_START = 1  # in misses, for the given order, which keeps few values alive in the long run
# A value that more trees than this read does not draw them, so the time stays linear.
_MOST_READERS = 300


def tiled(order: list[int], operands: Operands, registers: int) -> list[int]:
    """The same operations, each still after its operands, in an order that suits the registers."""
    capacity = registers - 2  # An operation itself needs some.
    result = []
    for start in range(0, len(order), _WINDOW):
        given = order[start : start + _WINDOW]
        tiles = _greedy_order(given, operands, capacity)
        pays = _traffic(tiles, operands, capacity) < _WORTH * _traffic(given, operands, capacity)
        result += spread(tiles, operands, _GAP, _DELAY) if pays else given
    return result


def _traffic(order: list[int], operands: Operands, capacity: int) -> int:
    """The loads that an order needs, and its stores, which each take as long as two."""
    unread = Counter(operand for value in order for operand in operands[value])
    cache: dict[int, None] = {}
    loaded = []
    for value in order:
        for operand in operands[value]:
            if cache.pop(operand, True):
                loaded.append(operand)
            unread[operand] -= 1
            if unread[operand]:
                cache[operand] = None
        cache[value] = None
        while len(cache) > capacity:
            del cache[next(iter(cache))]
    return len(loaded) + 2 * len(set(loaded))


def _greedy_order(order: list[int], operands: Operands, capacity: int) -> list[int]:
    trees = _trees(order, operands)
    numbers = {tree[-1]: number for number, tree in enumerate(trees)}
    reads = [{o for value in tree for o in operands[value]}.difference(tree) for tree in trees]
    readers: dict[int, set[int]] = {}  # the trees that have yet to read each value
    for number, values in enumerate(reads):
        for value in values:
            readers.setdefault(value, set()).add(number)
    waits = [sum(value in numbers for value in values) for values in reads]  # -1 once it is done
    # A tree costs one for each value that it must load, less one for each result that it finishes.
    costs = list(map(len, reads))
    drawn = {value: each for value, each in readers.items() if len(each) <= _MOST_READERS}
    cache: dict[int, None] = {}
    queue: list[tuple[int, int]] = []

    def change(value: int, by: int) -> None:
        for number in drawn.get(value, ()):
            costs[number] += by
            if not waits[number] and (by < 0 or not cache.keys().isdisjoint(reads[number])):
                heappush(queue, (costs[number], number))

    for value in numbers.keys() & readers.keys():
        costs[min(readers[value])] -= len(readers[value]) == 1
    result, first = [], 0
    for _ in trees:
        while waits[first]:
            first += 1
        while queue and (waits[queue[0][1]] or queue[0][0] != costs[queue[0][1]]):
            heappop(queue)
        is_better = queue and queue[0][0] < costs[first] - _HEAD_START
        number = heappop(queue)[1] if is_better else first
        waits[number], root = -1, trees[number][-1]
        result += trees[number]
        for reader in readers.get(root, ()):
            waits[reader] -= 1
        for value in (*reads[number], root):
            left = readers.get(value, set())
            left.discard(number)
            is_new = cache.pop(value, True)
            if left:
                cache[value] = None
                finishes = len(left) == 1 and value != root and value in numbers
                if is_new or finishes:
                    change(value, -bool(is_new) - finishes)
        while len(cache) > capacity:
            del cache[oldest := next(iter(cache))]
            change(oldest, 1)
    return result


def _trees(order: list[int], operands: Operands) -> list[list[int]]:
    """Group the operations into trees. Each ends with its root, and they come in that order."""
    trees: list[list[int]] = []
    read_in: dict[int, list[int] | None] = {}  # the tree that reads a value, or None for several
    for value in reversed(order):
        tree = read_in.get(value)
        if tree is None or len(tree) == _TREE:
            trees.append(tree := [])
        tree.append(value)
        for operand in operands[value]:
            read_in[operand] = tree if read_in.get(operand, tree) is tree else None
    return [tree[::-1] for tree in reversed(trees)]
