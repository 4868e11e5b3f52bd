"""A combinational network of threshold gates that can be edited in place, and the edits undone.

Node 0 is the constant 0, the inputs come next, and gates get the numbers after those, in no
particular order. A gate that nothing reads any more is removed at once, so `cost` always says what
an edit has saved.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from circuitnet.logic.aig import FALSE, Aig, translate
from circuitnet.shrinking.gates import Bounds, Gate, gate_of, graph_of_weights


class Logic(NamedTuple):
    """An and-inverter graph with a network's inputs, and the literal of each output."""

    aig: Aig
    outputs: list[int]


class Schedule(NamedTuple):
    """The level at which each input arrives, and the highest that each output may have."""

    arrives: Sequence[int]
    due: Sequence[float]


class Frame(NamedTuple):
    """What a network must fit into.

    Some inputs come from memories and loops, which in turn read outputs. A network that keeps to
    `order` never feeds one of those from itself. `timing` is the same, unless the depth is bounded.
    """

    bounds: Bounds
    timing: Schedule
    order: Schedule


class Network:
    """`gates` has the gate of each node, and `outputs` a literal for each output.

    A node's `level` is above those of the nodes that it reads. If the depth is bounded, `due` has
    the highest level that it may have. Edits only tighten both, and `measure` makes them exact.
    """

    def __init__(self, frame: Frame) -> None:
        self.frame, self.bounds = frame, frame.bounds
        self.gates: dict[int, Gate] = {}
        self.readers: defaultdict[int, set[int]] = defaultdict(set)
        self.outputs: list[int] = []
        self.shown: set[int] = set()  # the nodes of the outputs
        self.level = [0, *frame.timing.arrives]
        self.due = [inf] * len(self.level)
        self.cost = 0  # the gates, other than linear ones that are no outputs
        self._journal: list[tuple[int, Gate | None]] = []
        self._known: dict[Gate, int] = {}

    @property
    def inputs(self) -> range:
        return range(2, 2 * len(self.frame.timing.arrives) + 2, 2)

    def new_node(self) -> int:
        self.level.append(0)
        self.due.append(inf)
        return len(self.level) - 1

    def add(self, gate: Gate) -> int:
        """While building, the literal for a gate, which is added only if no node will do.

        A gate that breaks the bounds is added inverted, or if that is no better, as two-input ANDs.
        """
        if len(gate.reads) < 2:
            return 2 * sum(gate.reads) + gate.bias
        if not self.bounds.allow(gate):
            opposite = gate.inverted()
            return self.add(opposite) ^ 1 if self.bounds.allow(opposite) else self._add_ands(gate)
        if gate not in self._known:
            if (other := self._known.get(gate.inverted())) is not None:
                return 2 * other + 1
            self._known[gate] = node = self.new_node()
            self._store(node, gate)
        return 2 * self._known[gate]

    def _add_ands(self, gate: Gate) -> int:
        aig, output = graph_of_weights(gate.weights, gate.bias)
        literals = [FALSE, *(2 * read for read in gate.reads)]
        for pair in list(zip(aig.left, aig.right, strict=True))[aig.first_gate :]:
            literals.append(
                self.add(gate_of([(1, translate(each, literals)) for each in pair], -1))
            )
        return translate(output, literals)

    def close(self, outputs: Iterable[int]) -> None:
        """End the building. Each output gets a node that has its value, not the inverse."""
        self.outputs, self._known = list(outputs), {}
        self.shown = {literal >> 1 for literal in self.outputs}
        self._remove_unread(list(self.gates))
        wanted = set(self.outputs)
        plain = {
            each: self._inverse(each >> 1, each ^ 1 in wanted)
            for each in sorted(wanted)
            if each & 1 and each > 1
        }
        self.show([plain.get(literal, literal) for literal in self.outputs])

    def _inverse(self, node: int, is_wanted: bool) -> int:
        """The literal of a gate for the node's inverse. If it can, it takes the node's place."""
        gate = self.gates.get(node)
        if gate is None or not self.bounds.allow(gate := gate.inverted()):
            gate = gate_of([(1, 2 * node + 1)], 0)
        elif not is_wanted:
            flipped = {each: self.reading(each, node, 2 * node + 1) for each in self.readers[node]}
            if all(map(self.bounds.allow, flipped.values())):
                for each, new in {**flipped, node: gate}.items():
                    self._store(each, new)
                return 2 * node
        self._store(new_node := self.new_node(), gate)
        return 2 * new_node

    def reading(self, reader: int, node: int, literal: int) -> Gate:
        """What a gate would be if it read a literal in place of a node."""
        gate = self.gates[reader]
        terms = [(weight, literal if old == 2 * node else old) for weight, old in gate.terms]
        return gate_of(terms, gate.bias, gate.linear)

    def show(self, outputs: list[int]) -> None:
        """Change the outputs. This cannot be undone."""
        self.outputs, self.shown = outputs, {literal >> 1 for literal in outputs}
        self._remove_unread(list(self.gates))
        self.cost = sum(not gate.linear or node in self.shown for node, gate in self.gates.items())
        self.commit()
        self.measure()

    def bypass_buffers(self) -> None:
        """An output whose gate is a constant, or only copies a node, shows that instead."""
        outputs = list(self.outputs)
        for at, literal in enumerate(outputs):
            while (gate := self.gates.get(literal >> 1)) and gate.weights in ((), (1,)):
                outputs[at] = literal = 2 * sum(gate.reads) + gate.bias
        if outputs != self.outputs:
            self.show(outputs)

    def put(self, node: int, gate: Gate) -> None:
        """Give a node a new gate, and remove what only the old one needed."""
        old = self.gates.get(node)
        self._journal.append((node, old))
        self._store(node, gate)
        if old:
            self._remove_unread(list(old.reads))

    def commit(self) -> None:
        self._journal.clear()

    def are_edits_allowed(self) -> bool:
        """Whether each gate that has been put since the last `commit` meets the bounds."""
        edited = (node for node, _ in self._journal if node in self.gates)
        return all(
            self.bounds.allow(self.gates[n]) and self.level[n] <= self.due[n] for n in edited
        )

    def keep_if(self, is_better: bool) -> bool:
        """Commit or undo, and return which."""
        (self.commit if is_better else self.undo)()
        return is_better

    def undo(self) -> None:
        """Take back every `put` since the last `commit`."""
        while self._journal:
            self._store(*self._journal.pop())

    def _remove_unread(self, nodes: list[int]) -> None:
        for node in nodes:
            if not self.readers[node] and node not in self.shown and node in self.gates:
                self._journal.append((node, self.gates[node]))
                nodes += self.gates[node].reads
                self._store(node, None)

    def _store(self, node: int, gate: Gate | None) -> None:
        if old := self.gates.pop(node, None):
            self.cost -= not old.linear or node in self.shown
            for read in old.reads:
                self.readers[read].remove(node)
        if gate:
            self.gates[node] = gate
            self.cost += not gate.linear or node in self.shown
            for read in gate.reads:
                self.readers[read].add(node)
            self._raise_levels(node)
            if self.outputs and self.bounds.depth < inf:
                self._lower_dues(node)

    def level_of(self, gate: Gate) -> int:
        return 1 + max(map(self.level.__getitem__, gate.reads), default=0)

    def latest(self, node: int) -> float:
        """The highest level that a node's gate may read, without making any output later."""
        return max(self.due[node], self.level_of(self.gates[node])) - 1

    def _raise_levels(self, node: int) -> None:
        level, pending = self.level, [(node, self.level_of(self.gates[node]))]
        for node, least in pending:
            if level[node] < least:
                level[node] = least
                pending += [
                    (each, least + 1) for each in self.readers[node] if level[each] <= least
                ]

    def _lower_dues(self, node: int) -> None:
        due, pending = self.due, [node]
        for node in pending:
            for read in self.gates[node].reads:
                if due[read] > due[node] - 1:
                    due[read] = due[node] - 1
                    pending += [read] * (read in self.gates)

    def in_order(self) -> list[int]:
        """The gates' nodes, each after those that it reads."""
        return sorted(self.gates, key=lambda node: (self.level[node], node))

    def measure(self) -> None:
        """Make the levels and dues exact."""
        order, level = self.in_order(), self.level
        for node in order:
            level[node] = self.level_of(self.gates[node])
        if self.bounds.depth < inf:
            self.due = due = [inf] * len(level)
            for literal, latest in zip(self.outputs, self.frame.timing.due, strict=True):
                due[literal >> 1] = min(due[literal >> 1], latest)
            for node in reversed(order):
                latest = due[node] - 1
                for read in self.gates[node].reads:
                    if due[read] > latest:
                        due[read] = latest

    def lateness(self, schedule: Schedule) -> float:
        """By how many levels the latest output misses a schedule, or 0."""
        level = dict(enumerate([0, *schedule.arrives]))
        for node in self.in_order():
            level[node] = 1 + max(map(level.__getitem__, self.gates[node].reads), default=-1)
        pairs = zip(self.outputs, schedule.due, strict=True)
        return max([0, *(level[literal >> 1] - due for literal, due in pairs)])

    def copy(self) -> Network:
        other = Network(self.frame)
        other.gates, other.cost = dict(self.gates), self.cost
        other.readers.update((node, set(readers)) for node, readers in self.readers.items())
        other.outputs, other.shown = list(self.outputs), set(self.shown)
        other.level, other.due = list(self.level), list(self.due)
        return other

    def lower(self, aig: Aig, wanted: Sequence[int]) -> list[int]:
        """Add the gates to a graph that has the same inputs, and return some literals there."""
        literals = dict(enumerate([FALSE, *aig.inputs]))
        for node in self.in_order():
            gate = self.gates[node]
            graph, output = graph_of_weights(gate.weights, gate.bias)
            [literals[node]] = aig.include(graph, [literals[read] for read in gate.reads], [output])
        return [translate(literal, literals) for literal in wanted]
