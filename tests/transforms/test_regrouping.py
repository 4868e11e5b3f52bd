import pytest
from hypothesis import given, settings

import circuitnet as cn
from tests.strategies import circuits, clocked_circuits, reference_cycles
from tests.transforms.comparing import random_cycles


def joined(values, widths):
    return int("".join(f"{values[port]:0{width}b}" for port, width in widths.items()), 2)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(circuits() | clocked_circuits())
def test_ports_joined_in_reverse_carry_the_same_bits(circuit):
    made = cn.regroup(circuit, {"all in": reversed(circuit.inputs)}, OUT=reversed(circuit.outputs))
    cycles = random_cycles(circuit, 8)
    found = reference_cycles(made, [{"all in": joined(c, circuit.inputs)} for c in cycles])
    expected = reference_cycles(circuit, cycles)
    assert list(found) == [{"OUT": joined(c, circuit.outputs)} for c in expected]


def test_tests_and_old_names_follow_the_ports():
    text = "circuit c(a, cin, b) -> s, k\n s, k = full_adder(a, b, cin)\n"
    circuit = cn.parse(text + " test 0, 1, 1 -> 0, 1\n test 1, 0, 0 -> 1, _")
    made = cn.regroup(circuit, x=["b", "a"], total=["s", "k"])
    assert [*made.inputs.items()] == [("x", 2), ("cin", 1)]
    assert [(t.inputs, t.outputs) for t in made.tests] == [((1, 1), (2,)), ((2, 0), (None,))]
    assert cn.Simulator(made, probes=["a"]).simulate(x=2, cin=0) == {"total": 1, "a": 1}


def test_two_ports_can_swap_names():
    made = cn.regroup(cn.builders.subtractor(4), a="b", b="a")
    assert cn.simulate(made, a=2, b=7)["difference"] == 5


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"x": ["a", "cinn"]}, "did you mean 'cin'"),
        ({"x": ["a", "sum"]}, "mixes inputs and outputs"),
        ({"x": ["a", "b"], "z": ["b"]}, "'b' is listed twice"),
        ({"cin": ["a", "b"]}, "already a port named 'cin'"),
        ({"sum": ["a", "b"]}, "'sum' has the name of a different signal"),
        ({"x": []}, "at least one port"),
        ({"x": {"a", "b"}}, "low bit first"),
    ],
)
def test_a_bad_grouping_says_why(groups, message):
    with pytest.raises(cn.CircuitError, match=message):
        cn.regroup(cn.builders.full_adder(), groups)
