"""Two-level logic: a circuit as a sum of products, in two layers of neurons or of NANDs.

Each output gets a cover, which is a list of ANDs of inputs whose OR is the output or its inverse.
In `two_layer` each AND becomes one neuron, and each OR another. An inverted input needs no neuron
of its own, because it is just a negative weight. In `nand_nand` it needs an inverter, and by De
Morgan's law both the ANDs and the ORs become NANDs.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from operator import itemgetter

import numpy as np

from circuitnet.logic.collapse import Cones
from circuitnet.logic.minimal_covers import (
    SECONDS,
    deadline_after,
    doubts_of,
    is_narrow,
    separately,
    together,
)
from circuitnet.logic.minimization import Minimum, size_of
from circuitnet.logic.sum_of_products import Cover, Cube, all_of
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.controls import Element
from circuitnet.model.errors import CircuitWarning
from circuitnet.model.gates import gate
from circuitnet.model.names import stored_signals
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.properties import warn_of_dropping
from circuitnet.system.deadline import Deadline
from circuitnet.transforms.dont_cares import only_outputs
from circuitnet.transforms.rebuilding import Rebuild, refuse


def two_layer(circuit: Circuit | Neuron, *, seconds: float = SECONDS) -> Circuit:
    """Return an equivalent circuit that is at most two neurons deep.

    For up to 10 inputs it has the fewest terms, then the fewest literals, and a term that outputs
    share counts once. Don't-cares take whichever value helps. If the minimum is not proved within
    `seconds`, the result is the best found, and a `CircuitWarning` says so.

    Flip-flops and memories stay, and depth is counted from and to them as it is for ports. Parts
    are dissolved. Outputs that are within two layers already keep their neurons, unless terms would
    be fewer. The number of terms can double with each input, and more than `limits.terms` raises
    `CircuitError`.

    >>> import circuitnet as cn
    >>> cn.two_layer(cn.builders.equal(64))
    <Circuit equal(a[64], b[64]) -> y: 129 neurons, depth 2>
    """
    circuit = as_circuit(circuit)
    if circuit.has_loops:
        why = "it is on a loop, where each gate takes a step"
        refuse(circuit, int(circuit.state_nodes(Element.LOOP)[0]), "cannot be collapsed", why)
    inner = (each for part in circuit.hierarchy()[:-1] for each in part.properties)
    warn_of_dropping(inner, "two_layer dissolves the parts that have them")
    rebuild = _TwoLayers(circuit, deadline_after(seconds))
    made = rebuild.build()
    if doubts := doubts_of(circuit, rebuild.minima, seconds):
        warnings.warn(doubts, CircuitWarning, stacklevel=2)
    return made


def nand_nand(circuit: Circuit, covers: Mapping[int, Cover]) -> Circuit:
    """The circuit as NANDs, given a plain cover of each node that a port or flip-flop reads."""
    inner = (each for part in circuit.hierarchy()[:-1] for each in part.properties)
    warn_of_dropping(inner, "nand_nand dissolves the parts that have them")
    return _NandNand(circuit, covers).build()


class _Dissolved(Rebuild):
    """The parts are gone, but their registers and memories keep their paths."""

    def __init__(self, circuit: Circuit) -> None:
        super().__init__(circuit, flat=True)

    def name_what_is_stored(self) -> None:
        if self.circuit.first_neuron > self.circuit.first_state_bit:
            for name, nodes in stored_signals(self.circuit):
                self.nets.names.setdefault(name, self.net_of[nodes].tolist())


class _TwoLayers(_Dissolved):
    def __init__(self, circuit: Circuit, deadline: Deadline) -> None:
        super().__init__(circuit)
        self._deadline = deadline
        self.minima: dict[tuple[int, ...], Minimum] = {}

    def add_logic(self) -> None:
        circuit, first = self.circuit, self.circuit.first_neuron
        # Without parts the nodes keep their numbers, so an error can use the circuit's names.
        logic = replace(self.logic()[0], output_nodes=circuit.output_nodes, signals=circuit.signals)
        needed = [node for node in dict.fromkeys(self.needed.tolist()) if node >= first]
        covers = self._covers(logic, needed)
        kept = _neurons_of(logic, (node for node in needed if node not in covers))
        self.copy_neurons(np.array(sorted(kept), np.int32))
        self.nets.line = 0
        given = self.net_of[FIRST_INPUT:first].tolist()
        self.net_of[list(covers)] = add_covers(list(covers.values()), given, self.nets.neuron)
        self.name_what_is_stored()

    def _covers(self, logic: Circuit, needed: list[int]) -> dict[int, Cover]:
        """A cover for each node that is too deep, and for those of depth 2 if that is smaller."""
        cones = Cones(logic, only_outputs(self.circuit))
        deep = [node for node in needed if logic.layers[node] > 2]
        wide = [node for node in deep if not is_narrow(cones.support(node))]
        covers = dict(zip(wide, cones.covers(wide, inverted=True), strict=True))
        shallow = [
            node for node in needed if logic.layers[node] == 2 and is_narrow(_bits_of(logic, node))
        ]
        narrow = [node for node in deep if node not in covers] + shallow
        plain, either = _in_both_polarities(cones, narrow, self._deadline)
        # A neuron can do more than an AND or an OR, and then no cover may be as small.
        for node in shallow:
            if len(_neurons_of(logic, [node])) < _cost(either[node].covers)[0]:
                del plain[node], either[node]
        self.minima = _sharing_terms(cones, [plain, either], self._deadline)
        for nodes, minimum in self.minima.items():
            covers.update(zip(nodes, minimum.covers, strict=True))

        def cost(choice: dict[int, Cover]) -> tuple[int, int]:
            kept = _neurons_of(logic, (node for node in shallow if node not in choice))
            neurons, weights = _cost(choice[node] for node in narrow if node in choice)
            return neurons + len(kept), weights + sum(len(logic.reads(node)) for node in kept)

        unchanged = {node: covers[node] for node in deep}
        return min(unchanged, covers, key=cost)


def _neurons_of(logic: Circuit, shallow: Iterable[int]) -> set[int]:
    """These nodes of the first two layers, and the neurons that they read."""
    found = (each for node in shallow for each in (node, *logic.reads(node).tolist()))
    return {node for node in found if node >= logic.first_neuron}


def _bits_of(logic: Circuit, node: int) -> set[int]:
    """What a node of the second layer depends on. This spares lowering a wide network."""
    reads = np.unique(np.concatenate(list(map(logic.reads, _neurons_of(logic, [node])))))
    return set(reads[(reads >= FIRST_INPUT) & (reads < logic.first_neuron)].tolist())


def _in_both_polarities(
    cones: Cones, nodes: list[int], deadline: Deadline
) -> tuple[dict[int, Minimum], dict[int, Minimum]]:
    """Each node's minimum as an OR, and then as an OR or a NOR, whichever takes fewer neurons."""
    found = separately(cones, [(node, sign) for node in nodes for sign in (False, True)], deadline)
    plain = dict(zip(nodes, found[::2], strict=True))
    return plain, dict(zip(nodes, map(_cheapest, found[::2], found[1::2]), strict=True))


def _sharing_terms(
    cones: Cones, starts: list[dict[int, Minimum]], deadline: Deadline
) -> dict[tuple[int, ...], Minimum]:
    """Minimise the nodes together in the polarities of each start, or else keep the last start."""
    nodes, found = tuple(starts[-1]), []
    distinct = dict.fromkeys(tuple(each.covers[0] for each in start.values()) for start in starts)
    for done, covers in enumerate(distinct):
        share = deadline.within(deadline.left / (len(distinct) - done))
        if minimum := together(cones, nodes, covers, share):
            found.append(minimum)
    if found:
        return {nodes: _cheapest(*found)}
    return {(node,): minimum for node, minimum in starts[-1].items()}


def _cheapest(*rivals: Minimum) -> Minimum:
    """The one of fewest neurons. It is proved only if no rival could still turn out as small."""
    best = min(rivals, key=lambda each: (_cost(each.covers)[0], size_of(each.covers)))
    terms = size_of(best.covers)[0]
    bounds = [each.lower_bound for each in rivals if not each.proved and each.lower_bound <= terms]
    return replace(best, lower_bound=min(bounds, default=terms), proved=not bounds)


def _cost(covers: Iterable[Cover]) -> tuple[int, int]:
    """How many neurons and weights `add_covers` makes of these covers."""
    fan_ins = []

    def count(_: Neuron, sources: Sequence[int]) -> int:
        fan_ins.append(len(sources))
        return -len(fan_ins)

    add_covers(list(covers), range(sys.maxsize), count)
    return len(fan_ins), sum(fan_ins)


class _NandNand(_Dissolved):
    def __init__(self, circuit: Circuit, covers: Mapping[int, Cover]) -> None:
        super().__init__(circuit)
        self._covers = covers

    def add_logic(self) -> None:
        self.nets.line = 0
        given = self.net_of[FIRST_INPUT : self.circuit.first_neuron].tolist()

        @cache
        def nand(*sources: int) -> int:
            pins = sources * 2 if len(sources) == 1 else sources  # an inverter
            return self.nets.neuron(gate("nand", len(pins)), pins)

        def literal(at: int, inverted: bool) -> int:
            return nand(given[at]) if inverted else given[at]

        def inverse(cube: Cube) -> int:
            if len(cube) == 1:
                return literal(cube[0][0], not cube[0][1])
            return nand(*(literal(*each) for each in cube))

        for node, cover in self._covers.items():
            if not cover.cubes or not all(cover.cubes):
                self.net_of[node] = bool(cover.cubes)
            elif size_of([cover]) == (1, 1):
                self.net_of[node] = literal(*cover.cubes[0][0])
            else:
                self.net_of[node] = nand(*map(inverse, cover.cubes))
        self.name_what_is_stored()


def add_covers(
    covers: Sequence[Cover], inputs: Sequence[int], add: Callable[[Neuron, Sequence[int]], int]
) -> list[int]:
    """Each cover's net, made by calls of `add(neuron, sources)`. Equal ANDs are made once."""
    made: dict[tuple[Cube, bool], int] = {}

    def conjunction(literals: Sequence[tuple[int, bool]], inverted: bool) -> int:
        if len(literals) == 1 and literals[0][1] == inverted:
            return literals[0][0]
        # With the inverted ones last, a million terms share a few dozen sets of weights.
        key = (tuple(sorted(literals, key=itemgetter(1, 0))), inverted)
        if key not in made:
            sources, signs = zip(*key[0], strict=True)
            made[key] = add(all_of(signs, inverted), sources)
        return made[key]

    @cache
    def wired(literal: tuple[int, bool]) -> tuple[int, bool]:
        return inputs[literal[0]], literal[1]

    def disjunction(cover: Cover) -> int:
        if not cover.cubes or not all(cover.cubes):
            return int(bool(cover.cubes) != cover.inverted)
        cubes = (list(map(wired, cube)) for cube in cover.cubes)
        if len(cover.cubes) == 1:
            return conjunction(next(cubes), cover.inverted)
        terms = (cube[0] if len(cube) == 1 else (conjunction(cube, False), False) for cube in cubes)
        # An OR is a NAND of its inputs inverted.
        return conjunction([(net, not sign) for net, sign in terms], not cover.inverted)

    return [disjunction(cover) for cover in covers]
