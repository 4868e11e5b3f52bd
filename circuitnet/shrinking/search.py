"""The search for the smallest network, in rounds that go on while they help and time remains.

Resubstitution soon reaches a network that no single move improves. So each round has ABC give the
logic another structure, makes a new network of that, and keeps the better parts of the new and the
old (`crossover`). It then lets the result wander by moves that cost nothing.

The network in hand is proved at all times. What comes from ABC or from crossover goes to the prover
before it is taken up, and every other step is its own proof.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from math import inf
from random import Random

from circuitnet.model.errors import CircuitError
from circuitnet.shrinking.abc import Logic, restructured
from circuitnet.shrinking.adders import Adders
from circuitnet.shrinking.counters import can_count
from circuitnet.shrinking.crossover import crossed
from circuitnet.shrinking.mapping import Mapping
from circuitnet.shrinking.nands import as_nands, resubstitute
from circuitnet.shrinking.network import Frame, Network
from circuitnet.shrinking.proofs import Evidence
from circuitnet.shrinking.ripple import as_ripple_adders
from circuitnet.shrinking.resubstitution import Resubstitution
from circuitnet.system.deadline import Deadline, OutOfTime

Score = tuple[float, int]  # by how many levels a network is too deep, and its gates

_CLEAN = "dc2; resub -K 8 -N 2; dc2; resub -K 10 -N 2 -z; dc2"
# Mapping to lookup tables, and optimising those, changes the structure more than rewriting does.
_FOR_SIZE = (
    "dch; if -a -K 3; mfs2; strash; dch; if -a -K 3; mfs2",
    "&get; &syn4; &put",
    "dch; if -a -K 4; mfs2; strash; dc2",
    "dch; if -a -K 6; mfs2; sop; fx; strash; dc2",
    "&get; &syn2; &syn3; &put",
    "dch; if -a -K 8; mfs2; sop; fx",
    "&get; &dsdb; &b; &put; dc2",
    "dch; if -a -K 5; mfs2; lutpack; strash; " + _CLEAN,
)
_FOR_DEPTH = (
    "dch; if -K 4; mfs2",
    "&get; &dch; &if -g -K 4; &st; &put",
    "dch; if -K 6; mfs2; sop; fx; strash; dc2 -b",
    "&get; &syn2; &sopb; &st; &put",
)
_NAND_MAPPERS = ("amap", "dch; amap -m", "&get; &dch; &nf -R 1000; &put")
_SHARE = 0.3  # of the time that is left, the most for one run of ABC or one proof
_RESTART = 5
_MOST_IDLE = 40  # rounds without a gain, after which even a large circuit is left alone


class Search:
    """The rounds. A subclass says how a graph becomes a network, and which moves improve one.

    `best` is the best finished network so far, and `tick` is called often, with its size.
    """

    inverts_freely = False  # whether a gate can read or give an inverse at no cost

    def __init__(
        self, frame: Frame, deadline: Deadline, seed: int, tick: Callable[[int], None]
    ) -> None:
        self.frame, self.deadline, self.random = frame, deadline, Random(seed)
        self.best: Network | None = None
        self.best_score: Score = inf, 0
        self.evidence = Evidence(len(frame.timing.arrives), self.random)
        self._tick = tick
        self._held = Network(frame)  # the network in hand
        self._proved: Logic | None = None  # the latest graph that is known to be right

    def network_of(self, logic: Logic, attempt: int) -> Network:
        raise NotImplementedError

    def descend(self, network: Network) -> None:
        """Make the moves that save gates."""
        raise NotImplementedError

    def wander(self, network: Network) -> None:
        """Make any moves that cost nothing."""
        raise NotImplementedError

    def finished(self, network: Network) -> Network:
        """A copy whose every gate is counted in its cost. This is quick, and ignores the time."""
        return network.copy()

    def score(self, network: Network) -> Score:
        frame = self.frame
        if min(frame.order.due, default=inf) < inf and network.lateness(frame.order):
            return inf, network.cost
        return network.lateness(frame.timing) if frame.bounds.depth < inf else 0, network.cost

    def offer(self, network: Network) -> None:
        """Keep a proved network, if it is the best so far."""
        if (score := self.score(network := self.finished(network))) < self.best_score:
            self.best, self.best_score = network, score

    def run(self, first: Network, logic: Logic | None) -> None:
        """Improve on a proved network, with others made from `logic` if that is given."""
        self._held = first
        self.offer(first)
        try:
            self._rounds(logic)
        except OutOfTime:
            self._held.undo()
            self.offer(self._held)

    def sweep(self, network: Network, move: Callable[[int], object]) -> None:
        """Try a move on each gate, from the inputs to the outputs."""
        for done, node in enumerate(network.in_order(), 1):
            self.deadline.check()
            self._tick(self.best_score[1])
            if node in network.gates:
                move(node)
            if self.frame.bounds.depth < inf and done % (1 + len(network.gates) // 16) == 0:
                network.measure()
        network.measure()

    def _rounds(self, source: Logic | None) -> None:
        self._proved = logic = source
        if source:
            self._adopt(self.network_of(source, 0), source)
        idle = 0
        for attempt in count(1):
            before = self.best_score
            if before <= (0, len(self._held.shown & self._held.gates.keys())):
                return  # only the outputs are left
            # The structure drifts from round to round, and now and then starts again.
            start = logic if attempt % _RESTART else self.random.choice([source, self._proved])
            logic, donor = start and self._restructured(start, attempt), None
            if logic:
                shaped = self.shaped(logic, attempt)
                donor = self.network_of(shaped, attempt)
                if attempt > 1:
                    self.descend(donor)
                donor = self._adopt(donor, shaped)
                logic = shaped if shaped is self._proved else logic
            if attempt == 1:
                self.descend(self._held)
                self.offer(self._held)
            if donor:
                self._take_parts(donor)
            self.wander(self._held)
            self.offer(self._held)
            idle = 0 if self.best_score < before else idle + 1
            if idle > min(2 + self.best_score[1] // 2, _MOST_IDLE if source else 1):
                return

    def _restructured(self, logic: Logic, attempt: int) -> Logic | None:
        """The next structure to try, or None if ABC cannot give one in time."""
        try:
            return restructured(logic, self.script(attempt), _SHARE * self.deadline.left)
        except OutOfTime:
            return None
        except CircuitError:
            return logic  # some of ABC's commands fail on some graphs

    def shaped(self, logic: Logic, attempt: int) -> Logic:
        """What ABC gave, in the form to make a network of. It may be wrong."""
        return logic

    def script(self, attempt: int) -> str:
        """The commands for ABC in one round."""
        scripts: Sequence[str] = _FOR_SIZE
        if self.frame.bounds.depth < inf:
            scripts = _FOR_DEPTH if self.best_score[0] else (*_FOR_SIZE, *_FOR_DEPTH)
        return _CLEAN if attempt == 1 else self.random.choice(scripts)

    def _adopt(self, fresh: Network, logic: Logic) -> Network:
        """Hold a new network instead, if it is better and its graph is proved. Return the other."""
        assert self._proved
        is_better = self.score(fresh) < self.score(self._held)
        if is_better and (logic is self._proved or self._proves(self._proved, logic)):
            fresh, self._held, self._proved = self._held, fresh, logic
            self.offer(self._held)
        return fresh

    def _take_parts(self, donor: Network) -> None:
        child = crossed(
            self._held, donor, self.evidence, self.deadline, inverting=self.inverts_freely
        )
        if self.score(child) < self.score(self._held) and self._proves(self._held, child):
            self._held = child

    def _proves(self, first: Logic | Network, second: Logic | Network) -> bool:
        return bool(
            self.evidence.compare(first, second, self.deadline.within(_SHARE * self.deadline.left))
        )


class NeuronSearch(Search):
    """The search for few neurons."""

    inverts_freely = True

    @property
    def _defers(self) -> bool:
        """Whether the bounds leave room to count on dissolving linear gates."""
        bounds = self.frame.bounds
        return bounds.depth == inf and min(bounds.weight, bounds.inputs) >= 16

    def network_of(self, logic: Logic, attempt: int) -> Network:
        bounds = self.frame.bounds
        adders = Adders(logic.aig, logic.outputs, self.deadline)
        # The first tries are the likeliest. Later ones vary, to give crossover a choice.
        random, size, kept, counts = self.random, 8, 4, not self.best_score[0] or attempt == 0
        if attempt > 1:
            size, kept = random.choice([(4, 4), (6, 4), (8, 4), (10, 6)])
            counts = random.random() < (0.75 if bounds.depth == inf else 0.3)
        if bounds.depth < inf:
            size, kept = 12, 8
        sums = adders.sums() if counts and can_count(bounds) else []
        is_wide = attempt < 2 or random.random() < 0.5
        return Mapping(adders, sums, self.frame, self.deadline).network(size, kept, is_wide)

    def shaped(self, logic: Logic, attempt: int) -> Logic:
        if self.frame.bounds.depth < inf and (self.best_score[0] or attempt % 2):
            return logic
        return as_ripple_adders(logic, self.evidence, self.deadline)

    def descend(self, network: Network) -> None:
        moves = Resubstitution(network, self.random, self._defers)
        self._hasten(network, moves)
        self.sweep(network, moves.compare_words)
        self.sweep(network, moves.linearise)
        self.sweep(network, moves.eliminate)

    def wander(self, network: Network) -> None:
        moves = Resubstitution(network, self.random, self._defers)
        self._hasten(network, moves)
        self.sweep(
            network, lambda n: moves.linearise(n) or moves.eliminate(n, True) or moves.rewire(n)
        )

    def _hasten(self, network: Network, moves: Resubstitution) -> None:
        """Move late gates to earlier layers, for as long as that helps."""
        before = inf
        while 0 < (late := sum(network.level[n] > network.due[n] for n in network.gates)) < before:
            before = late
            self.sweep(
                network,
                lambda n: network.level_of(network.gates[n]) > network.due[n] and moves.hasten(n),
            )

    def finished(self, network: Network) -> Network:
        network = network.copy()
        moves = Resubstitution(network, self.random)
        for node in network.in_order():
            if node in network.gates and network.gates[node].linear and not moves.dissolve(node):
                network.put(node, network.gates[node]._replace(linear=False))
        network.commit()
        return network


class NandSearch(Search):
    """The search for few NANDs."""

    def script(self, attempt: int) -> str:
        if self.best_score[0]:
            return f"{super().script(attempt)}; strash; dch; map"
        if attempt == 1:
            return "dc2; amap"
        return f"{super().script(attempt)}; strash; {self.random.choice(_NAND_MAPPERS)}"

    def network_of(self, logic: Logic, attempt: int) -> Network:
        return as_nands(logic, self.frame)

    def descend(self, network: Network) -> None:
        for _ in range(3):
            self.sweep(network, lambda node: resubstitute(network, node, self.random))

    wander = descend
