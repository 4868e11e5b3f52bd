from itertools import product

import numpy as np
import pytest

import circuitnet as cn
from circuitnet import learn
from circuitnet.learn.gradient import hardening
from tests.learn.rows import cube

X, XOR = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def test_the_perceptron_rule_takes_the_steps_that_it_does_by_hand():
    weights, bias, steps = np.zeros(2, int), 0, []
    for epoch, (row, (x, y)) in product(range(10), enumerate(zip(X, [0, 0, 0, 1], strict=True))):
        if error := y - (x @ weights + bias > 0):
            weights, bias = weights + error * x, bias + error
            steps.append((epoch, row, weights.tolist(), bias))
    fit = learn.perceptron(X, [0, 0, 0, 1])
    assert [(u.epoch, u.row, u.weights[:, 0].tolist(), u.biases[0]) for u in fit.history] == steps
    assert (fit.accuracy, fit.costs[-1]) == (1, 0)


def test_the_perceptron_stops_on_xor_and_says_why():
    fit = learn.perceptron(X, XOR)
    assert fit.missed
    assert len(fit.costs) < 10
    assert "no line separates rows 0, 1, 2, 3" in fit.method


def test_the_textbook_run_matches_the_plain_formulas():
    random, y = np.random.default_rng(3), np.c_[XOR]
    w1, w2, b1, b2 = random.standard_normal((2, 8)), random.standard_normal((8, 1)), 0, 0
    costs = []
    for _ in range(10_000):
        h = sigmoid(X @ w1 + b1)
        p = sigmoid(h @ w2 + b2)
        costs.append(-np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)))
        d2 = (p - y) / 4
        d1 = d2 @ w2.T * h * (1 - h)
        w1, b1 = w1 - 0.1 * X.T @ d1, b1 - 0.1 * d1.sum(axis=0)
        w2, b2 = w2 - 0.1 * h.T @ d2, b2 - 0.1 * d2.sum(axis=0)
    fit = learn.mlp(X, XOR, seed=3)
    np.testing.assert_allclose(fit.costs, costs, rtol=1e-8)
    np.testing.assert_allclose(fit.weights[0], w1, rtol=1e-8)
    point = np.array([0.3, 0.9])
    assert fit.probability(point) == pytest.approx(sigmoid(sigmoid(point @ w1 + b1) @ w2 + b2)[0])


@pytest.mark.parametrize("hidden", [(), (3,), (4, 3)])
def test_gradients_agree_with_finite_differences(hidden):
    x, seen = cube(3), []
    y = np.c_[x.sum(axis=1) % 2, x[:, 0]]
    learn.mlp(x, y, hidden, epochs=3, callback=seen.append)
    epoch = seen[-1]

    def cost():
        values = x
        for weights, biases in zip(epoch.weights, epoch.biases, strict=True):
            values = sigmoid(values @ weights + biases)
        return -np.log(np.where(y, values, 1 - values)).sum() / len(x)

    assert epoch.cost == pytest.approx(cost())
    gradients = epoch.weight_gradients + epoch.bias_gradients
    for array, gradient in zip(epoch.weights + epoch.biases, gradients, strict=True):
        for at in np.ndindex(array.shape):
            array[at] += 1e-6
            above = cost()
            array[at] -= 1e-6
            assert gradient[at] == pytest.approx((above - cost()) / 1e-6, abs=1e-5)


def test_the_textbook_run_gives_xor_for_each_of_30_seeds():
    for seed in range(30):
        circuit = learn.mlp(X, XOR, seed=seed).circuit
        assert cn.truth_table(circuit)["y"].tolist() == XOR
        assert circuit.neuron_count <= 4


def test_the_same_seed_gives_the_same_circuit():
    one, other = (learn.mlp(X, XOR, seed=7).circuit for _ in range(2))
    assert (one.neurons, one.sources.tolist()) == (other.neurons, other.sources.tolist())


@pytest.mark.parametrize("rounds", [0, 8])
def test_hardening_loses_no_row_that_the_sigmoids_get_right(rounds, monkeypatch):
    monkeypatch.setattr(hardening, "_ROUNDS", rounds)
    x, repaired = cube(5), 0
    for seed in range(5):
        y = np.random.default_rng(seed).integers(2, size=len(x))
        fit = learn.mlp(x, y, hidden=4, epochs=2000, lr=1, seed=seed)
        assert set(fit.missed) <= set(np.flatnonzero((fit.probability(x) > 0.5) != y))
        repaired += not fit.method.endswith("steps.")
    assert repaired


def test_a_network_too_small_for_xor_reports_its_misses():
    fit = learn.mlp(X, XOR, hidden=1, epochs=500)
    outputs = cn.truth_table(fit.circuit)["y"]
    assert fit.missed == np.flatnonzero(outputs != XOR).tolist() != []


def test_the_cost_is_printed_every_so_many_epochs(capsys):
    fit = learn.mlp(X, XOR, epochs=201, log_every=100)
    lines = [f"epoch {n}: cost {fit.costs[n]:.6f}" for n in (0, 100, 200)]
    assert capsys.readouterr().out.splitlines() == lines


@pytest.mark.parametrize(
    "options", [{"hidden": [0]}, {"epochs": 1.5}, {"lr": -1}, {"seed": -1}, {"hidden": 10**10}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(cn.CircuitError, match=r"must be|too many"):
        learn.mlp(X, XOR, **options)


@pytest.mark.parametrize(("bits", "hidden"), [(2, (8,)), (3, (20,)), (3, (6, 6))])
@pytest.mark.parametrize("seed", [0, 1])
def test_no_hardened_neuron_repeats_another_signal(bits, hidden, seed):
    x = cube(bits)
    fit = learn.mlp(x, np.c_[x.sum(1) % 2, x.sum(1) // 2], hidden, epochs=3000, lr=1, seed=seed)
    circuit, values = fit.circuit, [np.zeros(len(x), int), np.ones(len(x), int), *x.T]
    for node in range(circuit.first_neuron, circuit.node_count):
        values.append(circuit.neuron(node)(*(values[s] for s in circuit.reads(node))))
    assert fit.accuracy == 1
    assert len({tuple(column ^ column[0]) for column in values[1:]}) == len(values) - 1
