"""`inputs=` and `cycles=` work as keywords, and a port can still have any name."""

import pandas as pd
import pytest

import circuitnet as cn

COUNTING = {"d": 0, "load": 0, "enable": 1}
AWKWARD = ["inputs", "self", "circuit", "cycles", "named"]


@pytest.fixture
def counter():
    return cn.Simulator(cn.builders.counter(8))


@pytest.fixture
def awkward():
    return cn.parse(f"circuit f({', '.join(AWKWARD)}) -> y\ny = and({', '.join(AWKWARD)})")


def test_a_simulators_methods_take_their_arguments_by_keyword(counter):
    assert counter.run(3, inputs=COUNTING) == {"q": 2}
    assert counter.run(cycles=3, **COUNTING) == {"q": 5}
    assert counter.run(cycles=2, inputs=None) == {"q": 7}
    assert counter.record(cycles=2, inputs=COUNTING)["q"].tolist() == [8, 9]
    assert counter.settle(inputs=COUNTING) == {"q": 10}
    assert counter.trace(inputs=COUNTING).outputs == {"q": 10}
    assert counter.simulate(inputs={"d": 0, "load": 0}, enable=[1, 1])["q"].tolist() == [10, 11]


def test_functions_take_inputs_by_keyword():
    adder = cn.builders.adder(4)
    assert cn.simulate(adder, inputs={"a": 3}, b=4) == {"sum": 7, "carry": 0}
    assert cn.simulate(adder, inputs=pd.DataFrame({"a": [1], "b": [2]}))["sum"].tolist() == [3]
    assert cn.trace(adder, inputs={"a": 3, "b": 4}).value("sum") == 7
    assert cn.pack(cn.NAND, inputs={"x1": [0, 1], "x2": [1, 1]}).tolist() == [[2], [3]]


def test_a_port_can_be_named_like_an_argument(awkward):
    ones, simulator = dict.fromkeys(AWKWARD, 1), cn.Simulator(awkward)
    assert cn.simulate(awkward, **ones) == cn.simulate(awkward, inputs=ones) == {"y": 1}
    assert simulator.run(2, **ones) == simulator.run(cycles=2, inputs=ones) == {"y": 1}
    assert simulator.settle(**ones | {"inputs": 0}) == {"y": 0}
    assert cn.simulate(awkward, **ones | {"inputs": pd.Series([1, 0])})["y"].tolist() == [1, 0]


def test_a_missing_count_or_a_doubled_input_is_an_error(counter):
    with pytest.raises(cn.CircuitError, match="cycles is a whole number"):
        counter.run(**COUNTING)
    with pytest.raises(cn.CircuitError, match="'d' is given twice"):
        counter.settle(inputs=COUNTING, d=1)
