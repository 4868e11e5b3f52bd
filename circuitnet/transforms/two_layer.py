"""Any function in two layers of neurons: one for each AND of inputs, and one for their OR."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter

from circuitnet.logic.collapse import covers_of
from circuitnet.logic.covers import Cover, Cube, all_of
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.netlist import Netlist, as_circuit
from circuitnet.model.neuron import Neuron


def two_layer(circuit: Circuit | Neuron) -> Circuit:
    """The same function, ports and tests, at most two neurons deep.

    An output that is no deeper than that already keeps its neurons.
    """
    circuit = as_circuit(circuit)
    net = Netlist(circuit.name, sizes=circuit.sizes)
    nets = net.nets
    inputs = [bit for port, width in circuit.inputs.items() for bit in nets.input(port, width)]
    made = dict(enumerate([*range(FIRST_INPUT), *inputs]))
    outputs = dict.fromkeys(circuit.output_nodes.nodes.tolist())
    deep = [node for node in outputs if circuit.layers[node] > 2]
    covers = covers_of(circuit, deep) if deep else []
    kept = {node for node in outputs.keys() - deep if node not in made}
    kept |= {source for node in kept for source in circuit.reads(node).tolist()}
    for node in sorted(kept - made.keys()):
        sources = [made[source] for source in circuit.reads(node).tolist()]
        made[node] = nets.neuron(circuit.neuron(node), sources)
    made.update(zip(deep, add_covers(covers, inputs, nets.neuron), strict=True))
    for port, nodes in circuit.output_nodes.items():
        nets.output(port, [made[node] for node in nodes.tolist()])
    for test in circuit.tests:
        net.test(test.inputs, test.outputs)
    return net.build()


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

    wired = {(at, sign): (net, sign) for at, net in enumerate(inputs) for sign in (False, True)}

    def disjunction(cover: Cover) -> int:
        if not cover.cubes or not all(cover.cubes):
            return int(bool(cover.cubes) != cover.inverted)
        cubes = ([wired[literal] for literal in cube] for cube in cover.cubes)
        if len(cover.cubes) == 1:
            return conjunction(next(cubes), cover.inverted)
        terms = (cube[0] if len(cube) == 1 else (conjunction(cube, False), False) for cube in cubes)
        # An OR is a NAND of its inputs inverted.
        return conjunction([(net, not sign) for net, sign in terms], not cover.inverted)

    return [disjunction(cover) for cover in covers]
