"""The operators `~ & ^ |`, against Python's own and against the gates that they spell."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.formats.cnet import write
from tests.strategies import reference


def circuit_of(expression, width=1):
    return cn.parse(
        f"circuit f(a[{width}], b[{width}], c[{width}]) -> y[{width}]\ny = {expression}"
    )


expressions = st.recursive(
    st.sampled_from(["a", "b", "c", "(a & ~5)", "(12 ^ b)"]),
    lambda inner: st.one_of(
        inner.map("~{}".format),
        inner.map("({})".format),
        st.tuples(inner, st.sampled_from("&^|"), inner).map(" ".join),
    ),
    max_leaves=12,
)
nibbles = st.integers(0, 15)


@given(expressions, st.fixed_dictionaries({"a": nibbles, "b": nibbles, "c": nibbles}))
def test_an_expression_on_buses_means_what_it_does_in_python(expression, inputs):
    assert reference(circuit_of(expression, 4), inputs) == {"y": eval(expression, {}, inputs) & 15}


@pytest.mark.parametrize(
    ("operators", "calls"),
    [
        ("a & ~b | c", "or(and(a, not(b)), c)"),
        ("a | b ^ c & a", "or(a, xor(b, and(c, a)))"),
        ("a & b & c", "and(a, b, c)"),
        ("(a & b) & c", "and(and(a, b), c)"),
        ("a ^ b ^ c", "xor(a, b, c)"),
        ("~(a & b)", "nand(a, b)"),
        ("~(a | b | c)", "nor(a, b, c)"),
        ("~(a ^ b)", "xnor(a, b)"),
        ("~~(a & b)", "not(nand(a, b))"),
        ("~and(a, b)", "not(and(a, b))"),
        ("a & b | ~c", "or(and(a, b), not(c))"),
        ("(a + b > 1) | c", "or(a + b > 1, c)"),
        ("~a + 2*(b & c) > 1", "not(a) + 2*and(b, c) > 1"),
        ("mux(a & b, b=~c, a=[a | c])", "mux(and(a, b), b=not(c), a=[or(a, c)])"),
        ("dff(y ^ a, reset=~b)", "dff(xor(y, a), reset=not(b))"),
        ("(a &\n b |\n dff(d=c))", "or(and(a, b), dff(c))"),
        ("a & ~1 | [~0]", "or(and(a, 0), [1])"),
    ],
)
def test_operators_make_the_same_gates_as_calls(operators, calls):
    assert write(circuit_of(operators)) == write(circuit_of(calls))


@pytest.mark.parametrize(
    "expression", ["a & (1 | 0)", "a & ~(1 | 2)", "a & (~1 | 0)", "a | 6 & 3 & 7", "(5 ^ ~12) ^ a"]
)
def test_operators_between_integers_give_an_integer(expression):
    circuit = circuit_of(expression, 4)
    for a in range(16):
        assert reference(circuit, {"a": a, "b": 0, "c": 0}) == {"y": eval(expression) & 15}


def test_one_bit_goes_to_every_bit_of_a_bus():
    circuit = cn.parse("circuit f(s, a[4], b[4]) -> y[4]\ny = ~s & a | s & b")
    assert [reference(circuit, {"s": s, "a": 5, "b": 9})["y"] for s in (0, 1)] == [5, 9]


def test_a_circuit_with_a_gates_name_does_not_hide_the_operator():
    text = "circuit and(a, b) -> y\ny = ~(a & b)\ncircuit f(a, b) -> x, y\nx = a & b\ny = and(a, b)"
    assert reference(cn.parse(text), {"a": 1, "b": 1}) == {"x": 1, "y": 0}


@pytest.mark.parametrize(
    ("expression", "neurons"),
    [
        ("~" * 3000 + "a", 3000),
        (" & ".join("abc" * 1000), 1),
        (" | ".join(["a & ~b"] * 1500), 3001),
        ("~(a & " * 200 + "b" + ")" * 200, 200),
        ("a | b & ~not(" * 200 + "c" + ")" * 200, 800),
    ],
    ids=["inversions", "chain", "sum of products", "brackets", "calls"],
)
def test_long_and_deep_expressions_need_no_deep_stack(expression, neurons):
    assert circuit_of(expression).neuron_count == neurons
