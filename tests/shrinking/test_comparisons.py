"""Recognising sums that are compared with a constant, and refusing gates that only seem so."""

from random import Random

import pytest

from circuitnet.logic.aig import FALSE, TRUE, Aig, column_of
from circuitnet.logic.arithmetic import add_columns
from circuitnet.logic.truth_tables import counting
from circuitnet.shrinking.adders import Adders
from circuitnet.shrinking.comparisons import comparisons
from circuitnet.shrinking.gates import fires, gate_of
from circuitnet.shrinking.network import Logic
from circuitnet.shrinking.proofs import Evidence
from circuitnet.shrinking.ripple import as_ripple_adders
from circuitnet.system.deadline import NEVER


def reaches(aig, columns, threshold):
    """Adders, and a comparison of their digits. A literal in `columns[k]` is worth 2^k."""
    result = TRUE
    for place, digit in enumerate(add_columns(columns, aig.half_adder, aig.full_adder, FALSE)):
        result = (aig.both if threshold >> place & 1 else aig.either)(digit, result)
    return result


def found_in(aig, output):
    """The gates that are found, by the literal that each one equals."""
    adders, random = Adders(aig, [output], NEVER), Random(0)
    found = comparisons(adders, Evidence(len(aig.inputs), random), random, NEVER)
    return {2 * node: gate for node, gate in found.items()} | {
        2 * node + 1: gate.inverted() for node, gate in found.items()
    }


@pytest.mark.parametrize(("count", "threshold"), [(15, 8), (64, 32), (100, 67), (300, 41)])
def test_a_vote_is_one_gate(count, threshold):
    aig = Aig(count)
    vote = reaches(aig, [aig.inputs], threshold)
    assert found_in(aig, vote)[vote] == gate_of([(1, x) for x in aig.inputs], 1 - threshold)


def test_a_vote_is_found_between_other_gates():
    aig = Aig(61)
    *pairs, enable = aig.inputs
    matches = [aig.xor(a, b) ^ 1 for a, b in zip(pairs[::2], pairs[1::2], strict=True)]
    vote = reaches(aig, [matches], 17)
    found = found_in(aig, aig.both(vote, enable))
    assert found[vote] == gate_of([(1, each) for each in matches], -16)


def test_a_vote_that_is_wrong_on_one_rare_vector_is_refused():
    aig = Aig(40)
    rare = aig.any(x ^ (at % 4 != 0) for at, x in enumerate(aig.inputs))
    assert not found_in(aig, aig.both(reaches(aig, [aig.inputs], 20), rare))


def test_whatever_is_found_in_weighted_sums_with_faults_has_the_right_table():
    random, (tables, ones), checked = Random(0), counting(14), 0
    for _ in range(60):
        aig, columns = Aig(14), [[], [], []]
        for literal in aig.inputs:
            random.choice(columns).append(literal ^ random.getrandbits(1))
        output = reaches(aig, columns, random.randrange(6, 26))
        if random.random() < 0.5:
            fault = aig.any(random.randrange(2, 2 * len(aig)) for _ in range(5))
            output = aig.both(output, fault)
        values = aig.evaluate(tables, ones)
        for literal, (reads, weights, bias, _) in found_in(aig, output).items():
            table = fires(weights, bias, [values[read] for read in reads], ones)
            assert table == column_of(literal, values, ones)
            checked += 1
    assert checked > 40


def test_two_adders_whose_xors_were_regrouped_are_one_sum_again():
    aig = Aig(5)
    a, b, c, d, e = aig.inputs
    four = aig.xor(aig.xor(a, b), aig.xor(c, d))
    outputs = [aig.xor(four, e), aig.mux(aig.xor(a, b), a, c), aig.mux(four, d, e)]
    outputs[1:] = aig.half_adder(*outputs[1:])
    logic = as_ripple_adders(Logic(aig, outputs), Evidence(5, Random(0)), NEVER)
    [found] = Adders(logic.aig, logic.outputs, NEVER).sums({})
    assert [sum(term > TRUE for term in terms) for terms in found.terms] == [5, 0, 0]
