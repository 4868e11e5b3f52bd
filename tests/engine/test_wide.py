import random
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.engine import wide
from circuitnet.engine.compiler.sums import Tallies, WeightedSum, plan_sums
from circuitnet.logic import threshold
from tests.strategies import reference, reference_cycles

WEIGHTS = {
    "signs": lambda rng: rng.choice([-1, 1]),
    "mostly zeros": lambda rng: rng.choice([-1, 0, 0, 1]),
    "ones": lambda rng: 1,
    "negative": lambda rng: -rng.randint(1, 4),
    "a common factor": lambda rng: 6 * rng.randint(-3, 3),
    "bytes": lambda rng: rng.randint(-128, 127),
    "beyond float32": lambda rng: rng.choice([-1, 1]) * 2**24 + rng.randint(-1, 1),
    "beyond float64": lambda rng: rng.choice([-1, 1]) * 2**53 + rng.randint(-1, 1),
    "sums beyond int64": lambda rng: rng.choice([-(2**63), 2**63 - 1, 2**62]),
    "huge": lambda rng: rng.choice([-1, 1]) * 2**100 + rng.randint(-1, 1),
}
few = settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
seeds = st.integers(0, 2**32)


@pytest.fixture
def even_a_few(monkeypatch):
    """Keep wide neurons whole, however few a circuit has."""
    monkeypatch.setattr(wide, "LEAST_TERMS", 1)


@pytest.mark.parametrize("most", [1, 2])
def test_a_pruned_layer_is_tallied_exactly(compiled, most):
    rng = np.random.default_rng(most)
    weights = rng.integers(-most, most + 1, (600, 150)) * (rng.random((600, 150)) < 0.1)
    weights[:, 0], weights[:, 1] = abs(weights[:, 0]), -abs(weights[:, 1])
    biases = rng.integers(-6, 7, 150)
    biases[:4] = -9, 9, 999, -999
    slots = np.arange(600, dtype=np.int32)
    sums = [WeightedSum(slots, w, int(b), 600) for w, b in zip(weights.T, biases, strict=True)]
    assert isinstance(plan_sums(sums, 601), Tallies)
    net = cn.Netlist()
    bits = net.input("x", 600)
    net.output(
        "y", [net.add(cn.Neuron(w, b), *bits) for w, b in zip(weights.T, biases, strict=True)]
    )
    x = rng.random((700, 600)) < rng.random((700, 1))
    x[0], x[1], x[2], x[3] = False, True, weights[:, 5] > 0, weights[:, 5] < 0
    y = cn.Simulator(net.build(), compiled).simulate(x=x)["y"]
    assert list(y) == [
        sum(int(bit) << k for k, bit in enumerate(row)) for row in x @ weights + biases > 0
    ]


def add_layer(net, rng, bits):
    """Wide neurons on inputs that repeat, and that may be constant or inverted; then some gates."""
    draw = WEIGHTS[rng.choice(list(WEIGHTS))]
    sources = rng.choices(bits, k=rng.choice([16, 17, 31, 32, 70]))
    made = []
    for _ in range(rng.randint(1, 6)):
        if rng.random() < 0.3:
            sources = rng.choices(bits, k=len(sources))
        weights = [draw(rng) for _ in sources]
        # A sum that some vectors reach exactly, the same weights again, and an extreme bias.
        tie = sum(weight for weight in weights if rng.random() < 0.5)
        extreme = rng.choice([-1, 1]) * sum(map(abs, weights)) * rng.randint(1, 9)
        for bias in [-tie, 1 - tie, extreme][: rng.randint(1, 3)]:
            made.append(net.add(cn.Neuron(weights, bias), *sources))
    made += [net.add(cn.NAND, *rng.choices(bits + made, k=2)) for _ in range(3)]
    return made + [net.add(cn.NOT, rng.choice(bits + made)) for _ in range(2)]


def network(seed, clocked=False):
    rng = random.Random(seed)
    net = cn.Netlist()
    bits = [0, 1, *net.input("a", 40)]
    if clocked:
        stored = net.wire(20)
        bits += net.dff(stored, rng.getrandbits(20))
    made = []
    for _ in range(3):
        made += add_layer(net, rng, bits + made)
        address = rng.choices(made, k=2)
        if clocked:
            made += net.ram(address, rng.choices(made, k=4), rng.choice(made))
        else:
            made += net.rom(address, 3, [rng.randrange(8) for _ in range(4)])
    if clocked:
        net.connect(stored, rng.choices(made + bits, k=20))
    net.output("y", rng.sample(made, rng.choice([1, len(made)]))[:63])
    return net.build()


def random_a(shape):
    return np.random.default_rng(0).integers(2**40, size=shape)


@few
@given(seed=seeds, count=st.sampled_from([20, 513, 4100]))
def test_every_engine_gives_the_exact_sums(even_a_few, compiled, seed, count):
    circuit, a = network(seed), random_a(count)
    y = cn.Simulator(circuit, "layers").simulate(a=a)["y"]
    simulator = cn.Simulator(circuit, compiled)
    np.testing.assert_equal(simulator.simulate(a=a)["y"], y)
    for value, result in zip(a[:8].tolist(), y.tolist(), strict=False):
        assert simulator.simulate(a=value) == reference(circuit, {"a": value}) == {"y": result}


@few
@given(seed=seeds, runs=st.sampled_from([1, 3, 520]))
def test_wide_neurons_mix_with_flip_flops_and_memories(even_a_few, compiled, seed, runs):
    circuit, a = network(seed, clocked=True), random_a((8, runs))
    y = cn.Simulator(circuit, "layers").simulate(a=a)["y"]
    np.testing.assert_equal(cn.Simulator(circuit, compiled).simulate(a=a)["y"], y)
    expected = reference_cycles(circuit, [{"a": value} for value in a[:, 0].tolist()])
    assert [cycle["y"] for cycle in expected] == y[:, 0].tolist()


@pytest.mark.parametrize("runs", [1, 70])
def test_wide_neurons_settle_between_latches(even_a_few, compiled, runs):
    rng = np.random.default_rng(3)
    first, second = rng.integers(-3, 4, (2, 20, 20))
    net = cn.Netlist()
    layers = [cn.from_layers([weights], [0]) for weights in (first, second)]
    held = net.latch(net.add(layers[0], net.input("x", 20)), net.input("open"))
    net.output("y", net.add(layers[1], held))
    x, is_open = rng.random((9, runs, 20)) < 0.5, rng.integers(2, size=(9, runs))
    y = cn.Simulator(net.build(), compiled).simulate(x=x, open=is_open)["y"]
    stored = np.zeros((runs, 20), bool)
    for step in range(9):
        stored = np.where(is_open[step, :, None], x[step] @ first > 0, stored)
        np.testing.assert_equal(y[step], (stored @ second > 0) @ (1 << np.arange(20)))


@few
@given(seed=seeds, clocked=st.booleans())
def test_activity_is_the_same_as_with_gates(monkeypatch, seed, clocked):
    tables = []
    for least in (1, 10**9):
        monkeypatch.setattr(wide, "LEAST_TERMS", least)
        table = cn.activity(network(seed, clocked), 4200)
        tables.append([table[column].tolist() for column in ("ones", "toggles")])
    assert tables[0] == tables[1]


def layers_of(sizes, values):
    rng = np.random.default_rng(1)
    weights = [rng.choice(values, shape) for shape in pairwise(sizes)]
    return weights, [
        rng.integers(-2, 3, size) - w.sum(0) // 2
        for size, w in zip(sizes[1:], weights, strict=True)
    ]


def by_numpy(weights, biases, x):
    for matrix, bias in zip(weights, biases, strict=True):
        x = x.astype(float) @ matrix + bias > 0
    return x @ (1 << np.arange(x.shape[1]))


@pytest.mark.parametrize(
    ("sizes", "values"),
    [
        ((255, 256, 40), [-1, 1]),
        ((300, 33, 12), range(-128, 128)),
        ((9000, 9), [-1, 1]),  # more slots than a term of 16 bits can reach
        ((4000, 60), [-1, 1, *[0] * 98]),  # too empty for one matrix
    ],
)
def test_a_network_is_never_unrolled_and_equals_numpy(compiled, monkeypatch, sizes, values):
    monkeypatch.setattr(wide, "LEAST_TERMS", 2000)
    monkeypatch.delattr(threshold, "_adder_tree")
    weights, biases = layers_of(sizes, values)
    x = np.random.default_rng(2).random((600, sizes[0])) < 0.5
    x[0], x[1] = False, True
    circuit, expected = cn.from_layers(weights, biases), by_numpy(weights, biases, x)
    for engine in ("layers", compiled):
        simulator = cn.Simulator(circuit, engine)
        np.testing.assert_equal(simulator.simulate(x=x)["y"], expected)
        assert simulator.simulate(x=2 ** sizes[0] - 1)["y"] == expected[1]


@pytest.mark.parametrize("bits", [52, 64, 94, 200])
def test_sums_too_long_for_a_float_are_exact_at_the_threshold(even_a_few, bits):
    draw, x = random.Random(bits), np.random.default_rng(bits).random((30, 40)) < 0.5
    weights = np.array([[draw.randint(-(2**bits), 2**bits) for _ in x] for _ in x.T], object)
    sums = x.astype(object) @ weights
    biases = [k % 3 - 1 - sums[k, k] for k in range(len(x))]  # Neuron k is within 1 for vector k.
    circuit = cn.from_layers([weights], [biases])
    assert wide.wide_neurons(circuit).in_limbs == weights.size
    y = cn.Simulator(circuit, "layers").simulate(x=x)["y"]
    assert y.tolist() == ((sums + biases > 0) @ (1 << np.arange(len(x)))).tolist()


def test_a_sweep_and_activity_count_what_numpy_counts():
    weights, biases = layers_of((16, 300, 4), [-1, 1])
    circuit = cn.from_layers(weights, biases)
    y = by_numpy(weights, biases, np.arange(2**16)[:, None] >> np.arange(16) & 1)
    assert len(wide.wide_neurons(circuit).nodes) == 304
    assert cn.sweep(circuit, lambda inputs, outputs: inputs["x"] @ outputs["y"]) == y @ range(2**16)
    table = cn.activity(circuit, "all")
    row = table["signal"].tolist().index("y[0]")
    assert table["ones"][row] == (y & 1).sum()
    assert table["toggles"][row] == np.count_nonzero(np.diff(y & 1))


@pytest.mark.parametrize(
    ("neuron", "is_wide"),
    [
        (cn.Neuron([1] * 99, -49), True),
        (cn.Neuron([1] * 99, -98), False),  # AND
        (cn.Neuron([1, -1] * 50, 50), False),  # OR, with inverted inputs
        (cn.Neuron([2**k for k in range(40)], -12345), False),  # a comparator
        (cn.Neuron([1] * 9 + [0] * 90, -4), False),
    ],
)
def test_long_gates_and_comparators_stay_gates(even_a_few, neuron, is_wide):
    net = cn.Netlist()
    net.output("y", net.add(neuron, *net.input("x", neuron.fan_in)))
    assert wide.wide_neurons(net.build()).kinds.any() == is_wide
