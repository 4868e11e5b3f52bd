"""What each part of the language means, against integer arithmetic and the stated weights."""

import operator
from fractions import Fraction
from itertools import permutations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.model.names import find_signal
from tests.strategies import reference


def assert_computes(circuit, function):
    for values in product(*(range(2**width) for width in circuit.inputs.values())):
        outputs = list(reference(circuit, dict(zip(circuit.inputs, values, strict=True))).values())
        expected = function(*values)
        assert outputs == list(expected if isinstance(expected, tuple) else [expected]), values


@pytest.mark.parametrize(
    ("inequality", "weights", "bias"),
    [
        ("-0.5*a - 0.5*b + 0.7 > 0", ["-0.5", "-0.5"], "0.7"),
        ("0.5*a + 0.5*b > 0.2", ["0.5", "0.5"], "-0.2"),
        ("a + 2*b < 3", [-1, -2], 3),
        ("a + b >= 2", [1, 1], "-1.5"),
        ("0.5*a + 0.5*b <= 0.7", ["-0.5", "-0.5"], "0.75"),
        ("1/3*a + b/3 > 1/7", ["1/3", "1/3"], "-1/7"),
        ("2*(a - (b - 1)) > a*.5", [2, -2, "-0.5"], 2),
        ("-(a + b) > -1e-3", [-1, -1], "0.001"),
        ("a + a + 0*b > 0x10", [1, 1, 0], -16),
        ("w > a", [1, 2, 4, -1], 0),
        ("3*ones(w) > w[1:]", [3, 3, 3, -1, -2], 0),
        ("[a, 1] > 2", [1, 2], -2),
        ("1 > 0", [], 1),
        ("0 >= 0", [], "0.5"),
    ],
)
def test_an_inequality_is_one_neuron_with_the_written_weights(inequality, weights, bias):
    circuit = cn.parse(f"circuit f(a, b, w[3]) -> y\ny = {inequality}")
    assert (circuit.neuron_count, circuit.neurons) == (1, (cn.Neuron(weights, bias),))


COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
fractions = st.fractions(-3, 3, max_denominator=6)


@given(fractions, fractions, fractions, st.sampled_from(sorted(COMPARISONS)), st.booleans())
def test_every_comparison_holds_exactly(p, q, limit, comparison, on_the_edge):
    limit = p + 2 * q if on_the_edge else limit
    circuit = cn.parse(f"circuit f(a, b[2]) -> y\ny = {p}*a + {q}*b {comparison} {limit}")
    assert_computes(circuit, lambda a, b: COMPARISONS[comparison](p * a + q * b, limit))


def test_decimals_are_exact():
    assert_computes(cn.parse("circuit f(a, b) -> y\ny = 0.1*a + 0.2*b > 0.3"), lambda a, b: 0)


@pytest.mark.parametrize(
    ("body", "function", "neurons"),
    [
        ("y = a", lambda a, b, s: a, 0),
        ("y = 5", lambda a, b, s: 5, 0),
        ("y = -1", lambda a, b, s: 7, 0),
        ("y = [a[2], 1, s]", lambda a, b, s: a >> 2 | 2 | s << 2, 0),
        ("y = [a[1:], [b[:1]]]", lambda a, b, s: a >> 1 | (b & 1) << 2, 0),
        ("y[1:] = 0b10\ny[0] = s", lambda a, b, s: 4 | s, 0),
        ("k[0:3] = -3\ny = k", lambda a, b, s: 5, 0),
        ("y = and(a, 1)", lambda a, b, s: a & 1, 3),
        ("y = and(a, s)", lambda a, b, s: a * s, 3),
        ("y = nand(a, b, s)", lambda a, b, s: 7 ^ (a & b) * s, 3),
        ("y = or(a, b, 0x4)", lambda a, b, s: a | b | 4, 3),
        ("y = nor(b=a, a=b)", lambda a, b, s: 7 ^ (a | b), 3),
        ("y = not(x1=a)", lambda a, b, s: 7 ^ a, 3),
        ("y = xor(a, b)", lambda a, b, s: a ^ b, 12),
        ("y = xnor(a, b)", lambda a, b, s: 7 ^ a ^ b, 15),
        ("y = xor(a, b, s)", lambda a, b, s: a ^ b ^ 7 * s, 24),
        ("y = xnor(a, b, s, -1)", lambda a, b, s: a ^ b ^ 7 * s, 39),
        ("y = mux(b=a, sel=s, a=b)", lambda a, b, s: a if s else b, 12),
        ("y = mux(a > b, b, a)", lambda a, b, s: max(a, b), 13),
        ("y, _ = adder(1, a)", lambda a, b, s: (a + 1) % 8, 23),
        ("y, _ = adder(3, 2, n=3)", lambda a, b, s: 5, 23),
        ("y, _ = adder_with_carry(a, b, s)", lambda a, b, s: (a + b + s) % 8, 27),
        ("y = and(7, [(a > b) + s > 1, not(s) > 0, 0])", lambda a, b, s: 2 - s * (1 + (a <= b)), 7),
    ],
)
def test_statements_compute_what_they_say(body, function, neurons):
    circuit = cn.parse(f"circuit f(a[3], b[3], s) -> y[3]\n{body}")
    assert circuit.neuron_count == neurons
    assert_computes(circuit, function)


def test_gates_have_the_weights_of_the_model():
    circuit = cn.parse("circuit f(a, b) -> y\ny = not(and(nand(a, b), or(a, nor(a, b))))")
    assert set(circuit.neurons) == {cn.NOT, cn.AND, cn.NAND, cn.OR, cn.NOR}
    assert cn.parse("circuit f(a, b) -> y\ny = xnor(a, b, a)").neurons == (cn.NAND,)


RIPPLES = [
    ["sum, c[1:n+1] = full_adder(a, b, c[0:n])", "c[0] = 0", "carry = c[n]"],
    ["sum, out = full_adder(a, b, into)", "into = [0, out[0:n-1]]", "carry = out[n-1]"],
    ["sum, out = full_adder(a, b, c[:n])", "c = [0, out]", "carry = c[n:]"],
]


@pytest.mark.parametrize("lines", [order for lines in RIPPLES for order in permutations(lines)])
def test_statements_come_in_any_order(lines):
    circuit = cn.parse("\n".join(["circuit r(a[n], b[n]) -> sum[n], carry", *lines]), top="r:3")
    assert (circuit.title, circuit.neuron_count) == ("r:3", 27)
    assert_computes(circuit, lambda a, b: ((a + b) % 8, (a + b) // 8))


@pytest.mark.parametrize(
    "body",
    [
        "p, y = both(a, p)",  # the other argument says how wide the feedback is
        "p, y = both(a, q)\nq = r\nr = p",
        "y = z\np, z = both(a, p[0:])",
    ],
)
def test_a_part_may_read_its_own_output_where_no_bit_is_in_a_loop(body):
    both = "circuit both(a, b) -> p, q\np = not(a)\nq = not(b)\n"
    assert_computes(cn.parse(f"{both}circuit f(a[2]) -> y[2]\n{body}"), lambda a: a)


def test_feedback_that_nothing_widens_is_one_bit():
    both = "circuit both(a, b) -> p, q\np = not(a)\nq = not(b)\n"
    top = "circuit f(a) -> y[2]\ny = not(z)\nz = [q, p]\np, q = both(a, p)"
    assert_computes(cn.parse(both + top), lambda a: 1 + a)


def test_sizes_come_from_widths_even_through_arithmetic():
    text = """
        circuit f(a[6], b[2]) -> y[3], z[5], k[4]
            y = low(5, a)
            z = both(y, b)
            k = size(a[0:3], a[0:6], b)
        circuit low(unused[n], x[2*n]) -> y[n]
            y = x[0:n]
        circuit both(p[n], q[m]) -> y[n + m]
            y = [p, q]
        circuit size(half[n//2], more[n - 1], rest[9 - n]) -> y[4]
            y = n
    """
    assert_computes(cn.parse(text, top="f"), lambda a, b: (a % 8, a % 8 + 8 * b, 7))
    assert cn.parse(text, top="both:2:3").outputs == {"y": 5}


def test_a_circuit_with_a_size_does_not_repeat():
    circuit = cn.parse("circuit g(x[n]) -> y\ny = ones(x) > n/2\ncircuit f(a[3]) -> y\ny = g(a)")
    assert circuit.neurons == (cn.Neuron([1, 1, 1], Fraction(-3, 2)),)


def test_own_circuits_hide_gates_builders_and_ones():
    text = """
        circuit and(a, b) -> y
            y = or(a, b)
        circuit mux(a) -> y
            y = not(a)
        circuit ones(a) -> y
            y = 0
        circuit f(and, b) -> y
            y = and(mux(and), ones(b) + b > 0)
    """
    assert_computes(cn.parse(text), lambda a, b: (1 - a) | b)


def test_layout_means_nothing():
    text = (
        "\ufeff# top\r\n\tcircuit f(\r\n a, # first\r\n\r\n b,\r\n) -> (\r\n y)\r\n"
        "y\u00a0=and(a +\r\n b > 0, mux(sel=a, a=\r\n 1, b=b\r\n))"
    )
    assert_computes(cn.parse(text), lambda a, b: b)


def test_names_are_in_any_script_or_in_backticks():
    text = r"""
        circuit 회로(입력, इनपुट, `a[0] #\x`, `\u{60}\u{a}`) -> test, use, `_`, x₁
            test = 입력
            use, `_` = half_adder(इनपुट, `a[0] #\x`)
            circuit = `\u{60}\u{a}`
            x₁ = circuit
    """
    circuit = cn.parse(text)
    assert list(circuit.inputs) == ["입력", "इनपुट", "a[0] #\\x", "`\n"]
    assert list(circuit.outputs) == ["test", "use", "_", "x₁"]
    assert_computes(circuit, lambda a, b, c, d: (a, b ^ c, b & c, d))


def test_an_output_with_an_inputs_name_is_that_input():
    assert_computes(cn.parse("circuit f(a[2]) -> a[2]"), lambda a: a)


def test_inner_signals_have_paths():
    circuit = cn.parse("circuit f(a[2]) -> y[2]\ny, c = full_adder(a, a, 0)\nz = mux(a[0], 0, 1)")
    assert list(circuit.parts) == ["full_adder[0]", "full_adder[1]", "mux"]
    assert find_signal(circuit, "full_adder[1].cout") == find_signal(circuit, "c[1]")


def test_test_lines_are_kept_with_their_lines():
    circuit = cn.parse("circuit f(a[4]) -> y[4], z\ntest -1 -> 0xf, _\ny = a\nz = 0")
    assert [(t.inputs, t.outputs, t.line) for t in circuit.tests] == [((15,), (15, None), 2)]


@pytest.mark.parametrize(
    ("body", "values"),
    [
        ("y = mux(s, 5, 9)", [5, 9]),
        ("y = t\nt[0:4] = mux(s, 1, -1)", [1, 15]),
        ("y[0] = mux(s, 0, 1)\ny[1:4] = mux(s, 0, 1)", [0, 3]),
        ("_, y = dmux(s, 6)", [0, 6]),
    ],
)
def test_integers_without_a_bus_take_their_width_from_the_left_side(body, values):
    circuit = cn.parse(f"circuit c(s) -> y[4]\n{body}")
    assert cn.simulate(circuit, s=[0, 1])["y"].tolist() == values
