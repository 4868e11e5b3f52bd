"""What the search does for neurons, and what for NANDs: its scripts for ABC, mapping and moves."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from math import inf

from circuitnet.shrinking.adders import Adders
from circuitnet.shrinking.comparisons import comparisons
from circuitnet.shrinking.counters import can_count
from circuitnet.shrinking.mapping import Mapping
from circuitnet.shrinking.nands import as_nands, resubstitute
from circuitnet.shrinking.network import Logic, Network
from circuitnet.shrinking.resubstitution import Resubstitution
from circuitnet.shrinking.ripple import as_ripple_adders
from circuitnet.shrinking.search import Search, Start
from circuitnet.system.deadline import Deadline, OutOfTime

_CLEAN = "dc2; resub -K 8 -N 2; dc2; resub -K 10 -N 2 -z; dc2"
# These two forget the structure altogether, and fail if the decision diagram grows too large.
_MULTIPLEXERS = "collapse -B 20000; muxes"
_TWO_LEVELS = "collapse -B 2000; sop -C 2000"
# Mapping to lookup tables, and optimising those, changes the structure more than rewriting does.
_FOR_SIZE = (
    "dch; if -a -K 3; mfs2; strash; dch; if -a -K 3; mfs2",
    "dch; if -a -K 4; mfs2; strash; dc2",
    f"dch; if -a -K 5; mfs2; lutpack; strash; {_CLEAN}",
    "dch; if -a -K 6; mfs2; sop; fx; strash; dc2",
    "dch; if -a -K 8; mfs2; sop; fx",
    "&get; &syn2; &syn3; &put",
    "&get; &syn4; &put",
    "&get; &dsdb; &b; &put; dc2",
    f"{_TWO_LEVELS}; fx; strash; dc2",
)
_FOR_DEPTH = (
    "dch; if -K 4; mfs2",
    "dch; if -K 6; mfs2; sop; fx; strash; dc2 -b",
    "&get; &dch; &if -g -K 4; &st; &put",
    "&get; &syn2; &sopb; &st; &put",
    _TWO_LEVELS,
)
_NAND_MAPPERS = ("amap", "dch; amap -m", "&get; &dch; &nf -R 1000; &put")
_CUTS_KEPT = 4  # more find a little more, and take longer
_GUESS_SHARE = 0.3  # of the time that is left, the most for finding hidden adders, or comparisons
_ROOMY = 16  # bounds of at least this nearly always let a linear gate dissolve


def _random_script(search: Search) -> str:
    is_late = search.best_score[0] > 0
    is_timed = search.frame.bounds.depth < inf
    return search.random.choice(_FOR_DEPTH if is_late else _FOR_SIZE + _FOR_DEPTH[:2] * is_timed)


class NeuronSearch(Search):
    """The search for few neurons."""

    inverts_freely = True

    def openings(self) -> Sequence[Start]:
        if self.frame.bounds.depth < inf:
            return (
                Start("", 12, finds_comparisons=True),
                Start("", 12, False),
                Start(_CLEAN, 12, False),
                Start("", 12, True, True),
            )
        return (
            Start(finds_comparisons=True),
            Start(_CLEAN, finds_comparisons=True),
            Start("", 3),
            Start(_MULTIPLEXERS),
        )

    def random_start(self) -> Start:
        random, is_timed = self.random, self.frame.bounds.depth < inf
        size = random.choice((8, 12) if is_timed else (3, 4, 6, 8, 12))
        finds_sums = random.random() < (0.5 if is_timed else 0.75)
        script, is_shallow = _random_script(self), is_timed and random.random() < 0.5
        finds_comparisons = random.random() < 0.5
        return Start(script, size, finds_sums, is_shallow, finds_comparisons)

    def shaped(self, logic: Logic, start: Start) -> Logic:
        if start.finds_sums:
            with suppress(OutOfTime):
                until = Deadline(_GUESS_SHARE * self.deadline.left)
                return as_ripple_adders(logic, self.evidence, until)
        return logic

    def network_of(self, logic: Logic, start: Start) -> Network:
        adders = Adders(logic.aig, logic.outputs, self.deadline)
        counts, gates = can_count(self.frame.bounds), {}
        if counts and start.finds_comparisons:
            until = Deadline(_GUESS_SHARE * self.deadline.left)
            gates = comparisons(adders, self.evidence, self.random, until)
        cuts = {node: gate.reads for node, gate in gates.items()}
        sums = adders.sums(cuts) if counts and start.finds_sums else []
        mapping = Mapping(adders, sums, gates, self.frame, self.deadline, start.is_shallow)
        network = mapping.network(start.cut_size, _CUTS_KEPT, is_wide=start.cut_size >= 8)
        moves = self._moves(network)
        self.sweep(network, moves.linearise)
        self.sweep(network, lambda node: network.gates[node].linear or moves.dissolve(node))
        self.sweep(network, moves.compare_words)
        self.simplify(network)
        if self.frame.bounds.depth < inf:
            # Any sooner, and gates that only seem late would be merged into many readers.
            self._hasten(network)
            self.simplify(network)
        return network

    def simplify(self, network: Network) -> None:
        self.sweep(network, self._moves(network).dissolve)

    def descend(self, network: Network) -> None:
        self._hasten(network)
        self.sweep(network, self._moves(network).eliminate)

    def wander(self, network: Network) -> None:
        self._hasten(network)
        self.sweep(network, self._moves(network).wander)

    def finished(self, network: Network) -> Network:
        network = network.copy()
        network.bypass_buffers()
        moves = Resubstitution(network, self.random)
        for node in network.in_order():
            if node in network.gates and network.gates[node].linear and not moves.dissolve(node):
                network.put(node, network.gates[node]._replace(linear=False))
                network.commit()
        return network

    def polish(self, network: Network) -> None:
        moves = Resubstitution(network, self.random)
        self.sweep(network, lambda node: moves.eliminate(node) or moves.linearise(node))

    def _moves(self, network: Network) -> Resubstitution:
        weight, inputs, depth = self.frame.bounds
        return Resubstitution(network, self.random, depth == inf and min(weight, inputs) >= _ROOMY)

    def _hasten(self, network: Network) -> None:
        """Move late gates to earlier layers, for as long as that helps."""
        before = inf
        while self.frame.bounds.depth < inf:
            late = sum(max(network.level[node] - network.due[node], 0) for node in network.gates)
            if not 0 < late < before:
                return
            before = late
            self.sweep(network, self._moves(network).hasten)


class NandSearch(Search):
    """The search for few NANDs. ABC does the mapping."""

    def openings(self) -> Sequence[Start]:
        return Start("dc2; amap"), Start(f"{_CLEAN}; dch; amap -m")

    def random_start(self) -> Start:
        mapper = "dch; map" if self.best_score[0] else self.random.choice(_NAND_MAPPERS)
        return Start(f"{_random_script(self)}; strash; {mapper}")

    def network_of(self, logic: Logic, start: Start) -> Network:
        return as_nands(logic, self.frame)

    def simplify(self, network: Network) -> None:
        """Nothing: hashing the graph has done what is quick."""

    def descend(self, network: Network) -> None:
        for _ in range(3):
            self.sweep(network, partial(resubstitute, network, random=self.random))

    def wander(self, network: Network) -> None:
        self.descend(network)
