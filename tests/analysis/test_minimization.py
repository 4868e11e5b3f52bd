import warnings

import pytest
from hypothesis import given, settings

import circuitnet as cn
from circuitnet.formats.cnet.lexer import quote
from circuitnet.model.gates import gate_name
from tests.logic.brute_force import least_size, pla_of
from tests.strategies import circuits, clocked_circuits
from tests.transforms.comparing import assert_same_behaviour


def pasted(equations):
    """The circuit that the printed lines make under a header of the same ports."""
    inputs, outputs = (
        ", ".join(quote(name) + f"[{width}]" * (width > 1) for name, width in ports.items())
        for ports in (equations.circuit.inputs, equations.circuit.outputs)
    )
    return cn.parse(f"circuit pasted({inputs}) -> {outputs}\n{equations}\n")


@settings(max_examples=30, deadline=None, derandomize=True)
@given(circuits(widest=3) | clocked_circuits())
def test_the_printed_lines_and_the_nands_behave_as_the_circuit_does(circuit):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is not proved minimal")
        equations = cn.minimize(circuit)
    nands = equations.nand_nand()
    assert {gate_name(neuron) for neuron in nands.neurons} <= {"nand"}
    assert nands.depth <= 3
    assert_same_behaviour(nands, circuit)
    assert_same_behaviour(pasted(equations), circuit)


def test_each_output_is_minimal_by_itself_unless_terms_are_to_be_shared():
    ones = 0b11001000_00111000
    circuit = pla_of(3, ones, outputs=2)
    apart, shared = cn.minimize(circuit), cn.minimize(circuit, shared=True)
    counts = [text.count("|") + 1 for text in apart.expressions.values()]
    assert counts == [least_size(3, ones & 255)[0], least_size(3, ones >> 8)[0]]
    assert (shared.terms, shared.literals) == least_size(3, ones, outputs=2)
    assert shared.terms < apart.terms
    assert cn.equivalent(circuit, pasted(shared))


@pytest.mark.parametrize(("builder", "terms"), [("adder", 75), ("multiplier", 121)])
def test_four_bit_arithmetic_has_the_published_minima_of_adr4_and_mlp4(builder, terms):
    equations = cn.minimize(getattr(cn.builders, builder)(4), shared=True, seconds=200)
    assert (equations.terms, equations.proved) == (terms, True)


def test_flip_flops_get_their_next_values_and_keep_their_first():
    circuit = cn.parse("circuit c(t) -> q, z\nq = dff(xor(q, t), init=1)\nz = dff(q, init=_)")
    assert str(cn.minimize(circuit)) == "q = dff((~t & q) | (t & ~q), init=1)\nz = dff(q, init=_)"


def test_constants_wires_and_odd_names_can_be_pasted():
    circuit = cn.parse(
        "circuit c(`a b`, `v[3]`) -> `for`, one, zero, w\n`for` = and(`a b`, not(`v[3]`))\n"
        "one = or(w, not(w))\nzero = not(one)\nw = `a b`"
    )
    equations = cn.minimize(circuit)
    assert [*equations.expressions.values()] == ["`a b` & ~`v[3]`", "1", "0", "`a b`"]
    assert cn.equivalent(circuit, pasted(equations))
    assert cn.equivalent(circuit, equations.nand_nand())


def test_a_wide_output_is_right_but_not_called_minimal():
    with pytest.warns(cn.CircuitWarning, match="not proved minimal: .*carry read over 10 bits"):
        equations = cn.minimize(cn.builders.adder(6))
    assert not equations.proved
    assert cn.equivalent(cn.builders.adder(6), equations.nand_nand())


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (cn.AND, {"seconds": 0}, "seconds above 0"),
        (cn.AND, {"outputs": "y"}, "name a table's columns"),
        (cn.parse("circuit c(d, e) -> q\nq = latch(d, e)"), {}, "has a latch"),
    ],
)
def test_what_cannot_be_minimised_is_refused(source, options, message):
    with pytest.raises(cn.CircuitError, match=message):
        cn.minimize(source, **options)


def test_an_input_code_that_stands_for_no_value_is_a_dont_care():
    digits = ", ".join(map(str, range(10)))
    text = f"circuit c(d[4]) -> y\nvalues d = {digits}\ny = equal(d, 9)\ntest 9 -> 1"
    equations = cn.minimize(circuit := cn.parse(text))
    assert str(equations) == "y = d[3] & d[0]"
    assert cn.equivalent(circuit, equations.nand_nand())
