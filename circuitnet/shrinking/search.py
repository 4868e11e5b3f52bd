"""The search for the smallest network, in rounds that go on while they help and time remains.

Resubstitution soon reaches a network that no single move improves, and which one depends on the
structure that it started from. So the search opens by trying a few very different structures, and
goes on with the best. Each round then has ABC give the logic another structure, makes a new network
of that, and keeps the better parts of the new and the old (`crossover`). Last in each round, the
result wanders by moves that cost nothing. `targets` has what differs between neurons and NANDs.

The network in hand is proved at all times. What comes from ABC, from guesses at adders or from
crossover goes to the prover before it is taken up, and every other step is its own proof.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from math import inf
from random import Random
from typing import NamedTuple

from circuitnet.model.errors import CircuitError
from circuitnet.shrinking.crossover import crossed
from circuitnet.shrinking.network import Frame, Logic, Network
from circuitnet.shrinking.proofs import Evidence
from circuitnet.shrinking.restructuring import restructured
from circuitnet.system.deadline import Deadline, OutOfTime

Score = tuple[float, int]  # by how many levels a network is too deep, and its gates

_OPENING, _ROUNDS = 0.4, 0.9  # the shares of the time by which these stages end
_ABC_SHARE, _PROOF_SHARE = 0.15, 0.4  # of the time that is left, the most for one call
_RESTART = 5  # rounds for which the structure drifts, before it starts again
_MOST_IDLE = 40  # rounds without a gain, after which even a large circuit is left alone
_BLOATED = 3  # a graph that ABC has made so many times larger is not worth mapping
_FOR_DEPTH = 5000  # gates that it may have besides, while no network is shallow enough
# A new network is improved unless it is so much larger than the best opening was, and it wanders if
# it is then so close to the network in hand.
_HOPELESS, _CLOSE = 1.15, 1.08


class Start(NamedTuple):
    """One way to a network: commands for ABC, if any, and how to map the graph that they give."""

    script: str = ""
    cut_size: int = 8
    finds_sums: bool = True
    is_shallow: bool = False  # whether the sums' counters have two layers
    finds_comparisons: bool = False


class _Ticking(Deadline):
    """A deadline that reports progress whenever it is checked."""

    def __init__(self, seconds: float, report: Callable[[], None]) -> None:
        super().__init__(seconds)
        self._report = report

    def check(self) -> None:
        self._report()
        super().check()


class Search(ABC):
    """`best` is the best finished network so far, and `tick` is called often, with its size."""

    inverts_freely = False  # whether a gate can read or give an inverse at no cost

    def __init__(
        self, frame: Frame, deadline: Deadline, seed: int, tick: Callable[[int], None]
    ) -> None:
        self.frame, self.deadline, self.random = frame, deadline, Random(seed)
        self.evidence = Evidence(len(frame.timing.arrives), self.random)
        self.best: Network | None = None
        self.best_score: Score = inf, 0
        self._tick = tick
        self._held = Network(frame)  # the network in hand
        self._proved: Logic | None = None  # the latest graph that is known to be right
        self._failed: set[str] = set()  # scripts that are of no use on this circuit

    @abstractmethod
    def openings(self) -> Sequence[Start]:
        """The first starts to try, the likeliest first."""

    @abstractmethod
    def random_start(self) -> Start:
        """The start for one round."""

    def shaped(self, logic: Logic, start: Start) -> Logic:
        """What ABC gave, in the form to make a network of. It may be wrong."""
        return logic

    @abstractmethod
    def network_of(self, logic: Logic, start: Start) -> Network:
        """A network for a graph, with no more work than it takes to tell how good it is."""

    @abstractmethod
    def simplify(self, network: Network) -> None:
        """Make the quickest of the moves that save gates."""

    @abstractmethod
    def descend(self, network: Network) -> None:
        """Make the moves that save gates."""

    @abstractmethod
    def wander(self, network: Network) -> None:
        """Make any moves that cost nothing."""

    def finished(self, network: Network) -> Network:
        """A copy whose every gate counts in its cost. This is quick, and ignores the time."""
        return network.copy()

    def polish(self, network: Network) -> None:
        """Make the moves that save gates in a finished network."""
        self.descend(network)

    def run(self, first: Network, source: Logic | None) -> None:
        """Improve on a proved network, with others made from `source` if that is given."""
        self._held, self._proved, seconds = first, source, self.deadline.left
        self._offer()
        # No opening begins after its share of the time, but one that has begun may run on.
        opening = partial(self._open, source, Deadline(_OPENING * seconds))
        early, late = (_Ticking(share * seconds, self._report) for share in (_ROUNDS, 1))
        rounds = partial(self._rounds, source)
        for stage, deadline in (opening, early), (rounds, early), (self._polish, late):
            self.deadline = deadline
            with suppress(OutOfTime):
                deadline.check()
                stage()
            self._held.undo()
            self._offer()

    def _report(self) -> None:
        self._tick(self.best_score[1])

    def sweep(self, network: Network, move: Callable[[int], object]) -> None:
        """Try a move on each gate, from the inputs to the outputs."""
        for done, node in enumerate(network.in_order(), 1):
            self.deadline.check()
            if node in network.gates:
                move(node)
            if self.frame.bounds.depth < inf and done % (1 + len(network.gates) // 16) == 0:
                network.measure()
        network.measure()

    def _open(self, source: Logic | None, end: Deadline) -> None:
        self.simplify(self._held)
        self._offer()
        for start in self.openings():
            if source is None or end.passed or self._is_least():
                return
            logic = self._restructured(source, start) if start.script else source
            if logic:
                logic = self.shaped(logic, start) if start.script else logic
                self._adopt(self.network_of(logic, start), logic, source)

    def _rounds(self, source: Logic | None) -> None:
        if self._is_least():
            return
        logic, idle, usual = source, 0, self._held.cost
        self.descend(self._held)
        for turn in count():
            before, start = self.best_score, self.random_start()
            if turn % _RESTART == 0:
                logic = self.random.choice([source, self._proved])
            if source and logic:
                logic = self._restructured(logic, start) or logic
                shaped = self.shaped(logic, start)
                donor = self.network_of(shaped, start)
                if donor.cost <= _HOPELESS * usual + 3 or before[0]:
                    self.descend(donor)
                # Once the network in hand has stalled, a close rival gets its turns to wander.
                while idle > 1 and (cost := donor.cost) <= _CLOSE * self._held.cost:
                    self.wander(donor)
                    if donor.cost == cost:
                        break
                self._take_parts(self._adopt(donor, shaped, source))
            if idle < 2 or idle % 2:
                self.wander(self._held)
            self._offer()
            idle = 0 if self.best_score < before else idle + 1
            patience = min(2 + self.best_score[1] // 2, _MOST_IDLE) if source else 0
            if idle > (_MOST_IDLE if source and before[0] else patience) or self._is_least():
                return

    def _polish(self) -> None:
        assert self.best
        self._held, before = self.best.copy(), None
        while before != self.best_score:
            before = self.best_score
            self.polish(self._held)
            self._offer()

    def _is_least(self) -> bool:
        """Whether only the outputs' own gates are left."""
        assert self.best
        return self.best_score <= (0, len(self.best.shown & self.best.gates.keys()))

    def _score(self, network: Network) -> Score:
        frame = self.frame
        if min(frame.order.due, default=inf) < inf and network.lateness(frame.order):
            return inf, network.cost
        return network.lateness(frame.timing) if frame.bounds.depth < inf else 0, network.cost

    def _offer(self) -> None:
        """Keep the network in hand, if it is the best so far."""
        if (score := self._score(network := self.finished(self._held))) < self.best_score:
            self.best, self.best_score = network, score

    def _restructured(self, logic: Logic, start: Start) -> Logic | None:
        """The graph for a start, or None if ABC cannot give a useful one in time."""
        if start.script not in self._failed:
            with suppress(CircuitError):
                made = restructured(logic, start.script, _ABC_SHARE * self.deadline.left)
                spare = _FOR_DEPTH if self.best_score[0] else 0
                if made.aig.gate_count <= _BLOATED * logic.aig.gate_count + spare:
                    return made
            self._failed.add(start.script)
        return None

    def _adopt(self, fresh: Network, logic: Logic, source: Logic) -> Network:
        """Hold a new network instead, if it is better and its graph is proved. Return the other."""
        proved, until = self._proved or source, Deadline(_PROOF_SHARE * self.deadline.left)
        if self._score(fresh) < self._score(self._held) and (
            logic is source or logic is proved or self.evidence.compare(proved, logic, until)
        ):
            fresh, self._held, self._proved = self._held, fresh, logic
            self._offer()
        return fresh

    def _take_parts(self, donor: Network) -> None:
        held, evidence = self._held, self.evidence
        child = crossed(held, donor, evidence, self.deadline, inverting=self.inverts_freely)
        until = Deadline(_ABC_SHARE * self.deadline.left)
        if self._score(child) < self._score(held) and evidence.compare_nodes(held, child, until):
            self._held = child
