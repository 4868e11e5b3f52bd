import numpy as np
import pytest
from hypothesis import assume, given, settings

import circuitnet as cn
from tests.timing.designs import Reference, Unsettled, designs, self_resetting

ROWS = 12


def expected_rows(design, xs):
    """The outputs up to the first row that does not settle, if there is one."""
    reference, rows = Reference(design), []
    assume(reference.settles_at_rest)
    try:
        for x in xs:
            rows.append(reference.row(x))
    except Unsettled:
        pass
    return rows


def stimulus(design, runs):
    return np.random.default_rng(len(design.parts)).integers(2**design.inputs, size=(ROWS, runs))


@pytest.mark.parametrize(("engine", "examples"), [("layers", 150), ("tape", 60), ("jit", 30)])
def test_one_run_follows_the_rules_up_to_the_row_that_does_not_settle(engine, examples):
    @settings(max_examples=examples)
    @given(designs() | designs(ports=True) | self_resetting())
    def check(design):
        xs = stimulus(design, 1)[:, 0].tolist()
        expected = expected_rows(design, xs)
        simulator = cn.Simulator(design.circuit(), engine)
        if len(expected) < ROWS:
            with pytest.raises(cn.CircuitError, match=rf"not settle in \w+ {len(expected) + 1}\b"):
                simulator.simulate(x=xs)
        half = len(expected) // 2
        rows = simulator.simulate(x=np.array(xs[:half], int))["y"].tolist()
        rows += [simulator.simulate(x=x)["y"] for x in xs[half : len(expected)]]
        assert rows == expected

    check()


@pytest.mark.parametrize("engine", ["layers", "tape", "jit"])
@given(designs() | designs(ports=True))
def test_many_runs_each_follow_the_rules(engine, design):
    xs = stimulus(design, 5)
    expected = [expected_rows(design, run) for run in xs.T.tolist()]
    rows = min(map(len, expected))
    simulator = cn.Simulator(design.circuit(), engine)
    got = simulator.simulate(x=np.tile(xs[:rows], 110))["y"]
    assert got.T.tolist() == [run[:rows] for run in expected] * 110
    if rows < ROWS:
        with pytest.raises(cn.CircuitError, match=rf"not settle in \w+ {rows + 1} of the run"):
            simulator.simulate(x=np.tile(xs[rows:], 110))


@settings(max_examples=100)
@given(designs() | designs(ports=True))
def test_the_halves_of_a_cycle_and_looking_between_them_change_nothing(design):
    xs = stimulus(design, 1)[:, 0].tolist()
    simulator = cn.Simulator(design.circuit(), "layers")
    for x, y in zip(xs, expected_rows(design, xs), strict=False):
        assert simulator.trace(x=x).outputs == simulator.settle(x=x) == {"y": y}
        assert simulator.peek("y") == y
        if design.uses_clock:
            simulator.tick()
