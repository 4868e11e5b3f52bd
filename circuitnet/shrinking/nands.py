"""Networks of two-input NANDs, and resubstitution in them.

A gate is replaced by a divisor, by one NAND of divisors, or by two, wherever that leaves no more
gates than before. Replacements that save nothing keep the network moving, which is how five NANDs
of an XOR become four, and how adders come to share theirs.
"""

from __future__ import annotations

from collections.abc import Iterator
from random import Random

from circuitnet.logic.aig import FALSE
from circuitnet.shrinking.gates import Gate
from circuitnet.shrinking.network import Frame, Logic, Network
from circuitnet.shrinking.windows import window_of

_MOST_TRIED = 4  # replacements for one gate in one window


def nand(a: int, b: int) -> Gate:
    """The NAND of two nodes. Of one node with itself, it is an inverter."""
    return Gate((a,), (-1,), 1) if a == b else Gate((min(a, b), max(a, b)), (-1, -1), 2)


def as_nands(logic: Logic, frame: Frame) -> Network:
    """A NAND for each gate of the graph, and an inverter for each node that is needed both ways."""
    aig, network = logic.aig, Network(frame)
    nodes = {literal: literal >> 1 for literal in (FALSE, *aig.inputs)}

    def add(gate: Gate) -> int:
        network.put(node := network.new_node(), gate)
        return node

    def node_of(literal: int) -> int:
        if literal not in nodes:
            nodes[literal] = add(nand(nodes[literal ^ 1], nodes[literal ^ 1]))
        return nodes[literal]

    for gate in aig.cone(logic.outputs):
        nodes[2 * gate + 1] = add(nand(node_of(aig.left[gate]), node_of(aig.right[gate])))
    network.show([2 * node_of(each) if each > 1 else each for each in logic.outputs])
    return network


def resubstitute(network: Network, node: int, random: Random) -> bool:
    """Replace a NAND, if that adds none, and say whether it did."""
    old, before = network.gates[node], network.cost
    window = window_of(network, node, old, (), random)
    assert window
    column, care = window.column_of(old), window.care()
    on, off, latest = column & care, ~column & care, network.latest(node)
    # A NAND is 0 only where all that it reads is 1.
    divisors = window.divisors((), latest)
    operands = [(each, table) for each, table in divisors.items() if table & off == off]
    if node not in network.shown:
        for each, table in divisors.items():
            if table & care == on:
                _bypass(network, node, each)
                return network.keep_if(True)
    pairs = [new for new in _covering(operands, on) if new != old]
    for new in pairs[:_MOST_TRIED]:
        network.put(node, new)
        if network.keep_if(network.cost < before):
            return True
    early = [(each, table) for each, table in divisors.items() if network.level[each] < latest]
    is_own = [len(network.readers[read]) == 1 and read in network.gates for read in old.reads]
    if any(is_own) and (not pairs or random.random() < 0.5):
        for outer, table in operands[: 2 * _MOST_TRIED]:
            # The second operand must be 0 on the `on` rows that the first leaves, and 1 on `off`.
            zeros = on & table
            inner = [pair for pair in early if pair[1] & zeros == zeros]
            for new in _covering(inner, off):
                network.put(helper := network.new_node(), new)
                network.put(node, nand(outer, helper))
                if network.keep_if(network.cost <= before):
                    return True
                break
    if pairs:
        network.put(node, pairs[0])
    return network.keep_if(bool(pairs))


def _covering(operands: list[tuple[int, int]], rows: int) -> Iterator[Gate]:
    """The NANDs of these nodes, each given with its column, that are 1 on all these rows."""
    for at, (a, first) in enumerate(operands):
        left = first & rows
        for b, second in operands[at:]:
            if not left & second:
                yield nand(a, b)


def _bypass(network: Network, node: int, other: int) -> None:
    """Make a node's readers read another."""
    for reader in sorted(network.readers[node], key=network.level.__getitem__):
        if reader in network.gates:
            reads = [other if read == node else read for read in network.gates[reader].reads]
            network.put(reader, nand(reads[0], reads[-1]))
