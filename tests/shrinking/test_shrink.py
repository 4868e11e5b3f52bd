"""`shrink` on circuits whose least sizes are known, and its options."""

import subprocess

import numpy as np
import pytest

import circuitnet as cn
from circuitnet import builders
from circuitnet.shrinking import search
from circuitnet.shrinking.network import Logic


def assert_same_table(made, circuit):
    widths = list(circuit.inputs.values())
    rows = np.indices([1 << width for width in widths]).reshape(len(widths), -1)
    inputs = dict(zip(circuit.inputs, rows, strict=True))
    ours, theirs = cn.simulate(made, **inputs), cn.simulate(circuit, **inputs)
    assert all((ours[name] == theirs[name]).all() for name in circuit.outputs)


@pytest.mark.parametrize(
    ("circuit", "count"),
    [
        (builders.full_adder(), 2),
        (builders.parity(7), 3),
        (builders.popcount(15), 4),
        (builders.comparator(8), 3),
        (builders.adder(6), 7),
        (builders.fast_adder(6), 7),
    ],
    ids=lambda each: getattr(each, "title", each),
)
def test_textbook_circuits_reach_their_known_sizes(circuit, count):
    made = cn.shrink(circuit)
    assert made.neuron_count == count
    assert_same_table(made, circuit)


def interrupted_at(count, circuit, **options):
    """The result if Ctrl-C is pressed as soon as there are no more than so many neurons."""

    def progress(share, best):
        assert 0 <= share <= 1
        if best <= count:
            raise KeyboardInterrupt

    with pytest.warns(cn.CircuitWarning, match="interrupted"):
        return cn.shrink(circuit, progress=progress, **options)


def test_a_long_adder_takes_one_more_neuron_for_each_seven_bits():
    made = interrupted_at(24, builders.adder(21))
    a, b = np.random.default_rng(0).integers(2**21, size=(2, 500))
    result = cn.simulate(made, a=a, b=b)
    assert (result["sum"] + result["carry"].astype(int) * 2**21 == a + b).all()
    assert made.neuron_count == 24


def test_a_multiplier_needs_little_more_than_its_partial_products():
    made = interrupted_at(36 + 20, builders.multiplier(6))
    a, b = np.indices([64, 64]).reshape(2, -1)
    assert (cn.simulate(made, a=a, b=b)["product"] == a * b).all()


def test_equality_takes_a_neuron_for_each_seven_bits():
    made = interrupted_at(3, builders.equal(14))
    assert cn.equivalent(builders.equal(14), made)


def test_an_xor_takes_four_nands():
    xor = cn.parse("circuit c(a, b) -> y\n y = a & ~b | ~a & b")
    made = cn.shrink(xor, "nands")
    assert (made.neuron_count, made.neurons) == (4, (cn.NAND,))
    assert_same_table(made, xor)


def test_parity_in_two_layers_takes_a_neuron_for_every_other_count():
    made = cn.shrink(builders.parity(7), max_depth=2)
    assert (made.neuron_count, made.depth) == (4, 2)
    assert_same_table(made, builders.parity(7))


def test_an_impossible_depth_is_an_error_that_gives_the_least_found():
    with pytest.raises(cn.CircuitError, match="at most 1 layer; the shallowest has 2"):
        cn.shrink(builders.parity(2), max_depth=1, seconds=0.3)


def test_a_depth_too_large_for_64_bits_bounds_nothing():
    made = cn.shrink(builders.full_adder(), max_depth=10**20)
    assert (made.neuron_count, made.depth) == (2, 2)
    assert_same_table(made, builders.full_adder())


@pytest.mark.parametrize(("max_weight", "most"), [(255, 1), (7, 9)])
def test_a_count_that_is_compared_is_one_neuron_or_a_few_counters(max_weight, most):
    net = cn.Netlist("vote")
    count = net.add(builders.popcount(16), net.input("x", 16))
    net.output("y", net.add(cn.Neuron([1, 2, 4, 8, 16], threshold=10), *count))
    made = interrupted_at(most, cn.to_nand(net.build()), max_weight=max_weight)
    votes = np.arange(1 << 16)
    assert (cn.simulate(made, x=votes)["y"] == [n.bit_count() > 10 for n in votes.tolist()]).all()
    assert max(abs(w) for n in made.neurons for w in (*n.weights, n.bias)) <= max_weight


def test_the_public_voter_is_one_neuron_that_takes_the_majority(corpus):
    made = interrupted_at(1, cn.load(corpus / "epfl/voter.aig"), max_weight=None, seconds=300)
    assert [neuron.integers for neuron in made.neurons] == [((1,) * 1001, -500)]


def test_weights_come_out_as_the_smallest_integers():
    [neuron] = cn.shrink(cn.Neuron([0.31, 0.33, -0.35], bias=-0.2)).neurons
    assert neuron.integers == ((1, 1, -1), 0)


def test_a_wide_neuron_is_split_to_meet_the_bound_or_kept_without_one():
    draw = np.random.default_rng(0)
    weights, x = draw.integers(-900, 900, 60), draw.integers(2, size=(2000, 60)).astype(bool)
    network = cn.from_layers([weights[:, None]], [np.array([17])])
    for bound, most in (255, 60), (None, 1):
        made = cn.shrink(network, max_weight=bound, seconds=0.2)
        assert (cn.simulate(made, x=x)["y"] == (x @ weights + 17 > 0)).all()
        assert made.neuron_count <= most
        assert max(abs(w) for n in made.neurons for w in (*n.weights, n.bias)) <= (bound or 900)


def test_ports_values_registers_and_tests_stay():
    circuit = cn.parse(
        "circuit c(side) -> y\n values side = left, right\n"
        " r = dff(~~side, init=1)\n y = ~~(r & side)\n test right -> 1"
    )
    made = cn.shrink(circuit)
    assert (made.encodings, made.tests) == (circuit.encodings, circuit.tests)
    assert (made.neuron_count, cn.Simulator(made).peek("r")) == (1, 1)


def test_a_source_at_its_bounds_is_kept_if_folding_would_break_them():
    # With its constant inputs folded in, the bias would be -2, and the NAND's would be 3.
    net = cn.Netlist("c")
    neuron = cn.Neuron([1, 1, 1, -1], bias=-1)
    net.output("y", net.add(neuron, *net.input("x", 3), 1))
    circuit = net.build()
    made = cn.shrink(circuit, max_weight=1, seconds=0.2)
    assert made.neuron_count == 1
    assert_same_table(made, circuit)


def test_a_wrong_answer_from_abc_is_never_taken_up(monkeypatch):
    def wrong(logic, commands, seconds):
        return Logic(logic.aig, [logic.aig.inputs[0]] * len(logic.outputs))

    monkeypatch.setattr(search, "restructured", wrong)
    circuit = builders.multiplier(2)
    for into in "neurons", "nands":
        assert_same_table(cn.shrink(circuit, into, seconds=0.3), circuit)


def test_abc_confirms_a_shrunk_public_circuit(corpus, program, tmp_path):
    circuit = cn.load(corpus / "iscas85/c432.bench")
    cn.save(circuit, tmp_path / "a.aig")
    cn.save(interrupted_at(56, circuit), tmp_path / "b.aig")
    command = [program("berkeley-abc", "abc", "yosys-abc"), "-c", "cec -n a.aig b.aig"]
    assert b"are equivalent" in subprocess.check_output(command, cwd=tmp_path)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"into": "gates"}, '"neurons" or "nands"'),
        ({"max_weight": 0}, "max_weight must be a whole number, at least 1"),
        ({"max_inputs": 1}, "max_inputs must be a whole number, at least 2"),
        ({"max_depth": 2.5}, "max_depth must be a whole number"),
        ({"seconds": 0}, "seconds must be a number above 0"),
        ({"progress": True}, "progress must be a function"),
    ],
)
def test_a_bad_option_is_named(options, words):
    with pytest.raises(cn.CircuitError, match=words):
        cn.shrink(cn.NAND, **options)
