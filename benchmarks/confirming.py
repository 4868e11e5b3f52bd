"""Having ABC confirm that a shrunk circuit equals its source, by whichever of its methods can.

`cec` needs inner signals that the two circuits share. Where `shrink` has left too few, ABC compares
them on every vector, or builds a binary decision diagram (BDD) of their difference. Nothing direct
finishes on a majority of 1001 bits that are added in two orders, so that takes two steps.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import circuitnet as cn
from benchmarks.equivalence import abc
from circuitnet.logic.arithmetic import add_columns

SHORT_SECONDS = 45
LONG_SECONDS = 600  # enough for all 2^32 vectors of a 16-bit multiplier
MOST_SIMULATED = 32  # inputs

CEC = "cec -n -T {seconds} {0} {1}"
EVERY_VECTOR = "&cec -t {0} {1}"
BDD = "miter -n {0} {1}; collapse; strash; sat"

# EPFL's voter counts these runs of its inputs, and adds up the counts in this order.
VOTER_RUNS = [
    range(7),
    range(997, 1000),
    range(991, 997),
    range(7, 31),
    range(31, 79),
    range(943, 991),
    range(847, 943),
    range(79, 463),
    range(463, 847),
    range(1000, 1001),
]


def proves(script: str, first: cn.Circuit, second: cn.Circuit, seconds: int) -> bool:
    """Whether ABC proves two circuits equal in time. It is an error if it finds a difference."""
    with TemporaryDirectory() as folder:
        files = Path(folder, "a.aig"), Path(folder, "b.aig")
        cn.save(first, files[0])
        cn.save(second, files[1])
        report = abc(script.format(*files, seconds=seconds), seconds)
    assert "NOT EQUIVALENT" not in report.upper(), report
    assert "SATISFIABLE" not in report.split(), report
    return "are equivalent" in report or "UNSATISFIABLE" in report


def confirmed(source: cn.Circuit, small: cn.Circuit, runs: Sequence[range] = ()) -> str:
    """How ABC confirms that two circuits are equal.

    Given `runs`, the source should be their `majority`. Then each circuit may be compared with a
    majority that is added up in its own order. That the order does not matter is taken on trust.
    """
    # The two steps never put the circuits side by side, so ABC would not notice other ports.
    assert (source.inputs, source.outputs) == (small.inputs, small.outputs)
    if proves(CEC, source, small, SHORT_SECONDS):
        return "`cec` confirms"
    if runs:
        steps = (source, majority(runs)), over_counts(small)
        if all(proves(CEC, *pair, LONG_SECONDS) for pair in steps):
            return "`cec` confirms in 2 steps"
    elif sum(source.inputs.values()) <= MOST_SIMULATED:
        if proves(EVERY_VECTOR, source, small, LONG_SECONDS):
            return "`&cec -t` confirms"
    elif proves(BDD, source, small, SHORT_SECONDS):
        return "ABC's BDD confirms"
    elif proves(CEC, source, small, LONG_SECONDS):
        return "`cec` confirms"
    return "ABC is UNDECIDED"


def majority(runs: Sequence[range]) -> cn.Circuit:
    """The majority of all the bits in these runs, each of which is counted by halves."""
    net, indices = cn.Netlist("majority"), sorted(index for run in runs for index in run)
    assert indices == list(range(len(indices)))
    x = net.input("x", len(indices))
    half, full = cn.builders.half_adder(), cn.builders.full_adder()

    def added(*words: list[cn.Signal]) -> list[cn.Signal]:
        columns = [[bit for bit in bits if bit is not None] for bits in zip_longest(*words)]
        return add_columns(
            columns, lambda *bits: net.add(half, *bits), lambda *bits: net.add(full, *bits), x[0]
        )

    def counted(run: range) -> list[cn.Signal]:
        if len(run) <= 3:
            return added(*([x[index]] for index in run))
        return added(counted(run[: len(run) // 2]), counted(run[len(run) // 2 :]))

    digits = reduce(added, map(counted, runs))
    weights = [1 << place for place in range(len(digits))]
    net.output("y", net.add(cn.Neuron(weights, threshold=len(indices) // 2), *digits))
    return net.build()


def over_counts(circuit: cn.Circuit) -> tuple[cn.Circuit, cn.Circuit]:
    """A circuit of one output, and the majority of its inputs, as functions of a few counts.

    Inputs that have the same weight in every neuron form a group, and only its count matters. Both
    results read each count in binary, and give 0 if a count exceeds the size of its group.
    """
    nodes, inputs = range(circuit.first_neuron, circuit.node_count), circuit.input_nodes.nodes
    weights = np.zeros((len(nodes), circuit.node_count), np.int64)
    for row, node in zip(weights, nodes, strict=True):
        np.add.at(row, circuit.reads(node), circuit.neuron(node).integers[0])
    groups, sizes = np.unique(weights[:, inputs], axis=1, return_counts=True)

    def built(is_majority: bool) -> cn.Circuit:
        net = cn.Netlist("counted")
        counts = [net.input(f"n{at}", size.bit_length()) for at, size in enumerate(sizes.tolist())]

        def neuron(terms: Iterable[tuple[int, Any]], bias: int) -> cn.Signal:
            bits = [(int(w) << at, bit) for w, word in terms if w for at, bit in enumerate(word)]
            return net.add(cn.Neuron([w for w, _ in bits], bias=bias), *(bit for _, bit in bits))

        made: dict[int, cn.Signal] = {}
        for node, row, of_counts in zip(nodes, weights, groups, strict=True):
            terms = [*zip(of_counts, counts, strict=True), *((row[n], made[n]) for n in made)]
            made[node] = neuron(terms, circuit.neuron(node).integers[1])
        vote = neuron([(1, count) for count in counts], -(len(inputs) // 2))
        [output] = circuit.output_nodes.nodes.tolist()
        fits = [neuron([(-1, n)], size + 1) for n, size in zip(counts, sizes.tolist(), strict=True)]
        wanted = [vote if is_majority else made[output], *fits]
        net.output("y", neuron([(1, each) for each in wanted], 1 - len(wanted)))
        return net.build()

    assert not weights[:, : inputs.min()].any(), "a neuron reads a constant"
    return built(False), built(True)
