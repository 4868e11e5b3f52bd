import random

import numpy as np
import pytest
from hypothesis import given, settings

import circuitnet as cn
from circuitnet.logic import collapse
from tests.logic.brute_force import least_size, pla_of
from tests.strategies import circuits, clocked_circuits
from tests.transforms.comparing import assert_same_behaviour


def assert_same(one, other):
    random = np.random.default_rng(0)
    inputs = {p: random.integers(2**n, size=500, dtype=np.uint64) for p, n in one.inputs.items()}
    np.testing.assert_equal(cn.simulate(other, inputs), cn.simulate(one, inputs))
    assert (other.inputs, other.outputs) == (one.inputs, one.outputs)
    assert other.depth <= 2


@settings(max_examples=60, deadline=None, derandomize=True)
@given(circuits(widest=3))
def test_any_circuit_keeps_its_function(circuit):
    assert_same(circuit, cn.two_layer(circuit))


@pytest.mark.parametrize("method", ["_by_table", "_by_decisions", "_by_multiplying"])
@pytest.mark.parametrize("inverted", [False, True])
def test_each_method_covers_exactly_the_ones(method, inverted, monkeypatch):
    monkeypatch.setattr(collapse, "_collapse", getattr(collapse, method))
    circuit = cn.builders.adder(2)
    covers = collapse.covers_of(circuit, circuit.output_nodes.nodes.tolist(), inverted=inverted)
    assert inverted or not any(cover.inverted for cover in covers)
    for vector in range(16):
        bits = [
            any(all(vector >> at & 1 != sign for at, sign in cube) for cube in cover.cubes)
            != cover.inverted
            for cover in covers
        ]
        assert sum(bit << at for at, bit in enumerate(bits)) == vector % 4 + vector // 4


@pytest.mark.parametrize(
    ("builder", "size", "neurons"),
    [("parity", 6, 2**5 + 1), ("equal", 64, 2 * 64 + 1), ("and_reduce", 60, 1)],
)
def test_covers_have_the_known_least_size(builder, size, neurons):
    circuit = getattr(cn.builders, builder)(size)
    flat = cn.two_layer(circuit)
    assert flat.neuron_count == neurons
    assert_same(circuit, flat)


def test_a_wide_adder_is_covered():
    assert_same(cn.builders.adder(9), cn.two_layer(cn.builders.adder(9)))


def test_a_shallow_output_keeps_its_neuron_and_its_tests():
    flat = cn.two_layer(cn.parse("circuit c(a[64], b[64]) -> y\ny = a > b\ntest 2, 1 -> 1"))
    assert (flat.neuron_count, len(flat.tests)) == (1, 1)


def test_too_many_terms_are_counted_and_refused():
    with pytest.raises(cn.CircuitError, match=f"too many terms: {2**39:,}.*limits.terms"):
        cn.two_layer(cn.builders.parity(40))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(clocked_circuits())
def test_a_clocked_circuit_has_two_layers_between_its_stored_values(circuit):
    made = cn.two_layer(circuit)
    assert_same_behaviour(made, circuit)
    assert (made.flip_flop_count, len(made.memories)) == (
        circuit.flip_flop_count,
        len(circuit.memories),
    )
    depths = [0] * made.first_neuron
    for node in range(made.first_neuron, made.node_count):
        depths.append(1 + max((depths[source] for source in made.reads(node)), default=0))
    assert max(depths) <= 2


def test_a_register_inside_a_part_keeps_its_path():
    cell = cn.Netlist("cell")
    cell.output("y", cell.add(cn.NOT, cell.name("kept", cell.dff(cell.input("d")))))
    net = cn.Netlist()
    net.output("y", net.add(cell.build(), net.input("a")))
    simulator = cn.Simulator(cn.two_layer(net.build()))
    simulator.poke("cell.kept", 1)
    assert simulator.simulate(a=0) == {"y": 0}


def test_no_function_of_three_inputs_takes_more_neurons_than_its_minimum_or_its_inverses():
    for ones in range(256):
        circuit = pla_of(3, ones)
        made = cn.two_layer(circuit)
        assert cn.truth_table(made)["o0"].tolist() == cn.truth_table(circuit)["o0"].tolist()
        terms = min(least_size(3, ones)[0], least_size(3, ones ^ 255)[0])
        assert made.neuron_count <= terms + (terms > 1)


def test_dont_cares_and_shared_terms_make_it_no_larger_than_the_least_pla():
    bits = random.Random(0).getrandbits
    for _ in range(30):
        dont_cares = bits(16) & bits(16)
        ones = bits(16) & ~dont_cares
        circuit = pla_of(3, ones, dont_cares, outputs=2)
        made = cn.two_layer(circuit)
        assert cn.equivalent(circuit, made)
        assert made.neuron_count <= least_size(3, ones, dont_cares, outputs=2)[0] + 2


def test_dont_cares_shorten_the_cover_of_a_wide_output_too():
    circuit = cn.parse(f".i 16\n.o 1\n{'1' * 16} 1\n1{'-' * 14}0 -\n", format="pla")
    made = cn.two_layer(circuit)
    assert (made.neuron_count, len(made.sources)) == (1, 15)
    assert cn.equivalent(circuit, made)


def test_an_x_that_changes_nothing_is_no_dont_care():
    circuit = cn.parse("circuit c(a, b) -> y\ny = mux(unknown(), xor(a, b), xor(b, a))")
    assert cn.truth_table(cn.two_layer(circuit))["y"].tolist() == [0, 1, 1, 0]


def test_bits_that_are_stored_from_one_x_stay_related():
    circuit = cn.parse(
        "circuit c(a, b) -> y\nu = and(xor(a, b), unknown())\n"
        "y = xor(dff(u), dff(xor(u, and(a, not(b)))))"
    )
    assert cn.equivalent(circuit, cn.two_layer(circuit))


def test_neurons_that_do_more_than_terms_could_are_kept():
    circuit = cn.parse("circuit c(a, b, c, d) -> y\nm = a + b + c > 1\ny = and(m, d)")
    made = cn.two_layer(circuit)
    assert (made.neuron_count, "m" in made.signals) == (2, True)


def test_a_result_that_is_not_proved_minimal_comes_with_a_warning():
    circuit = pla_of(9, sum(1 << v for v in range(512) if 3 <= v.bit_count() <= 6))
    with pytest.warns(cn.CircuitWarning, match="not proved minimal within 1e-09 s: o0 has"):
        assert_same(circuit, cn.two_layer(circuit, seconds=1e-9))
