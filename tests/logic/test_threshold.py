import random
from itertools import product

import pytest
from hypothesis import given, settings

import circuitnet as cn
from circuitnet.logic.aig import Aig
from circuitnet.logic.threshold import gates_of
from tests.strategies import neurons


def fires(neuron, bits):
    gates, output = gates_of(neuron)
    return Aig(0).include(gates, bits, [output])[0]  # constants fold to the answer


def should_fire(neuron, bits):
    return sum(w * x for w, x in zip(neuron.weights, bits, strict=True)) + neuron.bias > 0


@settings(max_examples=150)
@given(neurons(most_inputs=7))
def test_gates_fire_exactly_when_the_sum_is_positive(neuron):
    for bits in product((0, 1), repeat=len(neuron.weights)):
        assert fires(neuron, bits) == should_fire(neuron, bits)


@pytest.mark.parametrize(("fan_in", "digits"), [(20, 2), (40, 40), (64, 200), (300, 1)])
def test_any_weights_give_few_gates_that_are_right_at_the_threshold(fan_in, digits):
    rng = random.Random(fan_in)
    weights = [rng.choice([-1, 1]) * rng.randrange(1, 2**digits) for _ in range(fan_in)]
    bits = [rng.getrandbits(1) for _ in weights]
    total = sum(w * x for w, x in zip(weights, bits, strict=True))
    for threshold, expected in ((total, 0), (total - 1, 1)):
        neuron = cn.Neuron(weights, threshold=threshold)
        assert len(gates_of(neuron)[0]) < 10 * fan_in * digits
        assert fires(neuron, bits) == expected
        for _ in range(5):
            others = [rng.getrandbits(1) for _ in weights]
            assert fires(neuron, others) == should_fire(neuron, others)


def test_comparing_two_wide_buses_takes_a_few_gates_a_bit():
    width = 2000
    neuron = cn.Neuron([sign << bit for sign in (1, -1) for bit in range(width)], bias=0)
    gates, _ = gates_of(neuron)
    assert len(gates) - gates.first_gate <= 6 * width
    for a, b in ((2**1999, 2**1999 - 1), (5, 5), (4, 5)):
        assert fires(neuron, [v >> bit & 1 for v in (a, b) for bit in range(width)]) == (a > b)


def test_small_weights_whose_sums_often_coincide_are_right_on_every_row():
    rng = random.Random(0)
    for _ in range(150):
        weights = [rng.randint(1, 9) for _ in range(6)]
        neuron = cn.Neuron(weights, threshold=rng.randrange(sum(weights)))
        for bits in product((0, 1), repeat=6):
            assert fires(neuron, bits) == should_fire(neuron, bits)
