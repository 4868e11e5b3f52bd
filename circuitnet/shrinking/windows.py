"""Windows: a few gates around one node, with a complete truth table for each.

A window starts from some nodes, its *leaves*, which count as free inputs. It grows by replacing a
leaf with the nodes that it reads, where that adds few leaves (a reconvergence-driven cut). Any
other gate that reads only the window's nodes joins it too. These nodes are the *divisors*: what a
new gate for the node may read. See Mishchenko and Brayton, "Scalable logic synthesis using a simple
circuit structure" (2006).

The tables cover every value of the leaves, so a gate that matches the node on them is proved able
to replace it. The deeper the window, the more combinations of divisors are seen never to occur.
"""

from __future__ import annotations

from collections.abc import Collection
from random import Random

from circuitnet.logic.truth_tables import counting
from circuitnet.shrinking.gates import Gate, fires
from circuitnet.shrinking.network import Network

_MOST_LEAVES = 15  # each one more doubles the tables
SIZES = (6, 8, 9, 10, 11, 12)  # each window draws its size, so asking again may help
# Larger windows find a little more, and take longer.
_MOST_INNER, _MOST_DIVISORS, _MOST_READERS = 24, 64, 48


class Window:
    """The window of `node`, grown from `seeds` to about `size` leaves. None may depend on it.

    `columns` has the truth table of each divisor. The nodes in `opened` read only seeds and each
    other, and are in the window too.
    """

    def __init__(
        self,
        network: Network,
        node: int,
        seeds: Collection[int],
        opened: Collection[int],
        size: int,
        random: Random,
    ) -> None:
        self._network, self._node, self._random = network, node, random
        leaves, inner = _grow(network, seeds, opened, size, random)
        tables, self.ones = counting(len(leaves))
        self.columns = dict(zip(leaves, tables, strict=True))
        for each in sorted(inner, key=network.level.__getitem__):
            self.columns[each] = self.column_of(network.gates[each])
        self._add_side_divisors()

    def column_of(self, gate: Gate) -> int:
        columns = self.columns
        return fires(gate.weights, gate.bias, [columns[read] for read in gate.reads], self.ones)

    def divisors(self, unwanted: Collection[int], latest: float) -> dict[int, int]:
        """The columns of the other nodes up to a level, in random order."""
        level = self._network.level
        nodes = [each for each in self.columns if level[each] <= latest and each not in unwanted]
        self._random.shuffle(nodes)
        return {each: self.columns[each] for each in nodes}

    def _add_side_divisors(self) -> None:
        gates, readers, columns = self._network.gates, self._network.readers, self.columns
        pending, known = list(columns), set(columns)
        for node in pending:
            if len(readers[node]) <= _MOST_READERS:
                for reader in readers[node] - known:
                    if known.issuperset(gates[reader].reads) and reader != self._node:
                        columns[reader] = self.column_of(gates[reader])
                        known.add(reader)
                        pending.append(reader)
                if len(columns) >= _MOST_DIVISORS:
                    return

    def care(self) -> int:
        """The rows on which the node's value can matter: all but its observability don't-cares.

        On the other rows, each reader is decided by its other inputs in the window, whatever those
        outside it are. So no other node changes if this one does there.
        """
        network, columns, ones, care = self._network, self.columns, self.ones, 0
        if self._node in network.shown:
            return ones
        for reader in network.readers[self._node]:
            reads, weights, bias, linear = network.gates[reader]
            inside, tables, least, most = [], [], bias, bias
            for read, weight in zip(reads, weights, strict=True):
                if read in columns:
                    inside.append(weight)
                    tables.append(columns[read])
                elif weight < 0:
                    least += weight
                else:
                    most += weight
            if linear or not inside:
                return ones
            known = tuple(inside)
            care |= fires(known, most, tables, ones) ^ fires(known, least, tables, ones)
            if care == ones:
                break
        return care

    def proves(self, gate: Gate, on: int, off: int) -> bool:
        """Whether a gate fires on all these rows and none of those, and is linear if it says so."""
        column = self.column_of(gate)
        if column & on != on or column & off:
            return False
        if not gate.linear:
            return True
        above, not_below = (self.column_of(gate._replace(bias=gate.bias + by)) for by in (-1, 1))
        return not above and not_below == self.ones


def leaves_of(network: Network, gate: Gate, opened: Collection[int]) -> set[int]:
    """What a gate reads, directly or through the gates of some of its inputs."""
    return set(gate.reads).union(*(network.gates[each].reads for each in opened)).difference(opened)


def window_of(
    network: Network, node: int, gate: Gate, opened: Collection[int], random: Random
) -> Window | None:
    """A random window for a node, which holds this gate's inputs, or None if they are too many."""
    seeds, size = leaves_of(network, gate, opened), random.choice(SIZES)
    if len(seeds) > _MOST_LEAVES:
        return None
    # The inputs of a neighbour bring in that neighbour, or the don't-cares that it causes.
    neighbours = [each for read in (node, *opened) for each in network.readers[read]]
    if neighbours and random.random() < 0.5:
        level, known = network.level, {node, *seeds, *opened}
        reads = network.gates[random.choice(neighbours)].reads
        more = [each for each in reads if level[each] <= level[node] and each not in known]
        seeds.update(random.sample(more, min(len(more), max(size - len(seeds), 0))))
    return Window(network, node, seeds, opened, size, random)


def _grow(
    network: Network, seeds: Collection[int], opened: Collection[int], size: int, random: Random
) -> tuple[list[int], list[int]]:
    """A window's leaves, and the gates between them and the seeds."""
    gates, inner = network.gates, list(opened)
    seen, leaves = {*seeds, *opened}, sorted(seeds)
    random.shuffle(leaves)
    while len(inner) < _MOST_INNER:
        best, least = 0, max(size - len(leaves), 0) + 2
        for leaf in leaves:
            if gate := gates.get(leaf):
                growth = len(gate.reads) - len(seen.intersection(gate.reads))
                if growth < least:
                    best, least = leaf, growth
        if not best:
            break
        leaves.remove(best)
        inner.append(best)
        leaves += [read for read in gates[best].reads if read not in seen]
        seen.update(gates[best].reads)
    return leaves, inner
