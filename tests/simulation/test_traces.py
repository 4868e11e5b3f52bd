"""A trace holds each neuron's exact sum, and prints the arithmetic."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import circuitnet as cn
from tests.strategies import circuits, reference


def xor(first="s1"):
    net = cn.Netlist("xor")
    a, b = net.input("a"), net.input("b")
    s1, s2 = net.name(first, net.add(cn.NAND, a, b)), net.name("s2", net.add(cn.OR, a, b))
    net.output("y", net.add(cn.AND, s1, s2))
    return net.build()


def test_each_layer_is_printed_with_its_arithmetic():
    assert str(cn.trace(xor(), a=1, b=1)).split("\n") == [
        "inputs: a=1 b=1",
        "layer 1                           w*x + b          > 0?",
        "  s1 = nand(a, b)    -0.5*1 - 0.5*1 + 0.7 = -0.3  ->  0",
        "  s2 = or(a, b)       0.5*1 + 0.5*1 - 0.2 =  0.8  ->  1",
        "layer 2",
        "  y  = and(s1, s2)    0.5*0 + 0.5*1 - 0.7 = -0.2  ->  0",
        "outputs: y=0",
    ]


def test_steps_are_offered_by_layer_by_name_and_as_a_table():
    trace = cn.trace(xor(), {"a": 1, "b": 0})
    assert {n: [(s.name, s.sum, s.output) for s in steps] for n, steps in trace.layers.items()} == {
        1: [("s1", Fraction(1, 5), 1), ("s2", Fraction(3, 10), 1)],
        2: [("y", Fraction(3, 10), 1)],
    }
    assert trace.value("s2") == 1
    assert str(trace.table()).split("\n")[-1].split() == ["2", "y", "|", "0.3", "1"]


def test_a_sum_of_exactly_zero_does_not_fire():
    [step] = cn.trace(cn.Neuron([0.1, 0.2], threshold=0.3), x1=1, x2=1).layers[1]
    assert (step.sum, step.output) == (0, 0)


@given(circuits(), st.data())
def test_sums_and_outputs_agree_with_the_reference(circuit, data):
    inputs = {name: data.draw(st.integers(0, 2**w - 1)) for name, w in circuit.inputs.items()}
    trace = cn.trace(circuit, inputs)
    assert (trace.inputs, trace.outputs) == (inputs, reference(circuit, inputs))
    for node in range(circuit.first_neuron, circuit.node_count):
        bits = trace.values[circuit.reads(node)].tolist()
        assert trace.sum(node) == circuit.neuron(node).sum(*bits)
        assert trace.values[node] == (trace.sum(node) > 0)
    assert len(str(trace).split("\n")) == 2 + circuit.depth + circuit.neuron_count


def test_wide_letters_line_up_and_control_characters_are_spelled_out():
    assert "\n  s2   = or" in str(cn.trace(xor("가나"), a=0, b=0))
    assert "\x1b" not in str(cn.trace(xor("\x1b[2J"), a=0, b=0))


def test_a_long_sum_is_shortened_but_its_total_is_exact():
    inputs = {f"x{i}": 1 for i in range(1, 101)}
    text = str(cn.trace(cn.Neuron(range(1, 101), bias=-50), inputs))
    assert "neuron(x1, x2, x3, ..., x100)   1*1 + 2*1 + 3*1 + ... + 100*1 - 50 = 5000" in text


def test_the_prompt_shows_only_the_start_of_a_long_trace():
    trace = cn.trace(cn.builders.adder(32), a=-1, b=1)
    assert repr(trace).split("\n")[-2:] == [
        "... and 220 more neurons; print() shows them all",
        "outputs: sum=0 carry=1",
    ]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [({"a": [0, 1], "b": 0}, "one vector"), ({"a": 2, "b": 0}, "not fit"), ({"a": 1}, "'b'")],
)
def test_bad_inputs_are_refused(inputs, message):
    with pytest.raises(cn.CircuitError, match=message):
        cn.trace(xor(), inputs)


def test_a_vast_tree_of_plain_connections_is_not_walked():
    levels = "".join(f"circuit c{n + 1}(a) -> y\ny = c{n}(c{n}(a))\n" for n in range(40))
    circuit = cn.parse(f"circuit c0(a) -> y\ny = a\n{levels}circuit top(a) -> y\ny = not(c40(a))")
    assert "not(a)" in str(cn.trace(circuit, a=1))
    with pytest.raises(cn.CircuitError, match="has no signal"):
        cn.Simulator(circuit, probes="nothing")
