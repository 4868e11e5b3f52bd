"""Crossover: taking from a second network whichever parts it does with fewer gates.

Two networks for one circuit have many signals in common, which random simulation finds. Between
those, each has gates of its own, and these fall into independent groups. The first network takes
over a group of the second's whenever that saves gates, as in partition crossover (Whitley, Hains
and Howe, 2009). Simulation can be wrong, so the result needs a proof.
"""

from __future__ import annotations

from collections import defaultdict
from random import Random

from circuitnet.logic.aig import translate
from circuitnet.shrinking.gates import Gate, fires, gate_of
from circuitnet.shrinking.network import Network
from circuitnet.shrinking.proofs import Evidence
from circuitnet.shrinking.windows import window_of
from circuitnet.system.deadline import Deadline

# A signal that is 1, or 0, under fewer vectors than this too often only seems to equal another.
_RAREST = 4


def crossed(
    network: Network, donor: Network, evidence: Evidence, deadline: Deadline, *, inverting: bool
) -> Network:
    """A copy of the network, with those parts of the donor that make it smaller.

    With `inverting`, a signal can stand for its inverse, as it can for neurons but not for NANDs.
    """
    crossing = _Crossing(network.copy(), donor, evidence, inverting)
    groups = crossing.groups()
    for nodes in [*groups, *([node] for group in groups if len(group) > 1 for node in group)]:
        deadline.check()
        crossing.take(nodes)
    child = crossing.network
    child.measure()
    # A gate that was linear on the donor's signals has to be shown linear on these.
    for node, gate in list(child.gates.items()):
        if gate.linear and gate != network.gates.get(node):
            window = window_of(child, node, gate, (), Random(node))
            if not (window and window.proves(gate, 0, 0)):
                child.put(node, gate._replace(linear=False))
    child.commit()
    return child


def _simulate(network: Network, evidence: Evidence) -> dict[int, int]:
    columns = dict(enumerate([0, *evidence.columns]))
    for node in network.in_order():
        reads, weights, bias, _ = network.gates[node]
        columns[node] = fires(weights, bias, [columns[read] for read in reads], evidence.ones)
    return columns


class _Crossing:
    """`_twins` has, for nodes of the donor, the network's literal that seems to be the same."""

    def __init__(
        self, network: Network, donor: Network, evidence: Evidence, inverting: bool
    ) -> None:
        self.network, self._donor = network, donor
        known: dict[int, int] = {}
        for node, column in _simulate(network, evidence).items():
            if _RAREST <= column.bit_count() <= evidence.ones.bit_length() - _RAREST:
                known.setdefault(column, 2 * node)
                if inverting:
                    known.setdefault(column ^ evidence.ones, 2 * node + 1)
        columns = _simulate(donor, evidence)
        self._twins = {node: known[column] for node, column in columns.items() if column in known}
        outputs = zip(donor.outputs, network.outputs, strict=True)
        self._twins.update(
            (theirs >> 1, ours)
            for theirs, ours in outputs
            if theirs >> 1 in donor.gates and ours > 1
        )
        self._twins.update((literal >> 1, literal) for literal in network.inputs)

    def groups(self) -> list[list[int]]:
        """The donor's gates that have twins, grouped by the other gates that they share."""
        network, donor, twins = self.network, self._donor, self._twins
        leaders: dict[int, int] = {}

        def leader(key: int) -> int:
            while (above := leaders.setdefault(key, key)) != key:
                leaders[key] = key = leaders[above]
            return key

        def key_of(node: int) -> int:
            return twins[node] >> 1 if node in twins else -node

        common = {literal >> 1 for literal in twins.values()}
        for node, gate in network.gates.items():
            for read in set(gate.reads) - common:
                leaders[leader(node)] = leader(read)
        for node, gate in donor.gates.items():
            for read in set(gate.reads) - twins.keys():
                leaders[leader(key_of(node))] = leader(-read)
        groups = defaultdict(list)
        for node in donor.in_order():
            if node in twins:
                groups[leader(key_of(node))].append(node)
        return list(groups.values())

    def take(self, nodes: list[int]) -> None:
        """Give these nodes' twins the donor's gates, if that saves any."""
        network, before = self.network, self.network.cost
        for node in nodes:
            if self._twins[node] >> 1 in network.gates and not self._copy(node):
                network.undo()
                return
        network.keep_if(network.cost < before)

    def _copy(self, root: int) -> bool:
        """Copy a gate and those below it that are missing. Say whether all are allowed."""
        network, donor, twins = self.network, self._donor, self._twins
        pending, found = [root], {root}
        for node in pending:
            for read in donor.gates[node].reads:
                if read not in twins:
                    twins[read] = 2 * network.new_node()
                twin = twins[read] >> 1
                if read not in found and twin > len(network.inputs) and twin not in network.gates:
                    found.add(read)
                    pending.append(read)
        for node in sorted(pending, key=donor.level.__getitem__):
            old, twin = donor.gates[node], twins[node]
            gate = gate_of(
                [(w, translate(each, twins)) for w, each in old.terms], old.bias, old.linear
            )
            gate = (gate.inverted() if twin & 1 else gate)._replace(linear=old.linear)
            if not network.bounds.allow(gate) or self._depends(gate, twin >> 1):
                return False
            if (
                twin >> 1 in network.gates
                and network.level_of(gate) > network.latest(twin >> 1) + 1
            ):
                return False
            network.put(twin >> 1, gate)
        return True

    def _depends(self, gate: Gate, node: int) -> bool:
        """Whether a gate depends on a node, or on one that has been removed."""
        network = self.network
        pending, seen = list(gate.reads), set(gate.reads)
        for each in pending:
            if each == node or (each > len(network.inputs) and each not in network.gates):
                return True
            if (
                network.readers[node]
                and network.level[each] > network.level[node]
                and each in network.gates
            ):
                fresh = set(network.gates[each].reads) - seen
                pending += fresh
                seen |= fresh
        return False
