"""Arithmetic on gates, identification and smallest weights, against brute force."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from circuitnet.logic.truth_tables import counting
from circuitnet.shrinking.gates import Gate, gate_of, merged
from circuitnet.shrinking.identification import identify
from circuitnet.shrinking.weights import SmallestWeights
from circuitnet.system.deadline import NEVER


def gates(nodes):
    weights = st.tuples(*[st.integers(-6, 6).filter(bool)] * len(nodes))
    return st.builds(Gate, st.just(nodes), weights, st.integers(-8, 8))


def value(gate, bits):
    pairs = zip(gate.weights, gate.reads, strict=True)
    return int(sum(weight * bits[node] for weight, node in pairs) + gate.bias > 0)


def rows(count):
    return [[0, *(row >> at & 1 for at in range(count))] for row in range(1 << count)]


def table(gate, count):
    return sum(value(gate, bits) << row for row, bits in enumerate(rows(count)))


@settings(max_examples=150)
@given(gates((1, 2, 3, 6)), gates((3, 4, 5)))
def test_a_merged_gate_does_the_work_of_both(outer, inner):
    if both := merged(outer, 6, gate_of(inner.terms, inner.bias)):
        for bits in rows(5):
            assert value(both, bits) == value(outer, [*bits, value(inner, bits)])


def test_just_the_104_threshold_functions_of_three_inputs_are_identified():
    columns, ones = counting(3)
    found = {on: identify(on, on ^ ones, dict(enumerate(columns, 1)), ones) for on in range(256)}
    assert sum(gate is not None for gate in found.values()) == 104  # OEIS A000609
    assert all(table(gate, 3) == on for on, gate in found.items() if gate)


def test_no_smaller_weights_give_the_same_function_of_four_inputs():
    least, nodes = {}, (1, 2, 3, 4)
    for weights, bias in product(product(range(4), repeat=4), range(-8, 2)):
        key = table(Gate(nodes, weights, bias), 4)
        least[key] = min(least.get(key, (99,)), (sum(weights), weights, bias))
    smallest = SmallestWeights(NEVER)
    for key, (size, weights, bias) in least.items():
        bloated = [(30 * w + node, 2 * node) for node, w in zip(nodes, weights, strict=True)]
        gate = smallest(gate_of(bloated, 30 * bias - 15))
        assert (table(gate, 4), sum(map(abs, gate.weights))) == (key, size)
