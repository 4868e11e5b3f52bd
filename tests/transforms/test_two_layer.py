import numpy as np
import pytest
from hypothesis import given, settings

import circuitnet as cn
from circuitnet.logic import collapse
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
