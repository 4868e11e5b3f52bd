import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings

import circuitnet as cn
from circuitnet.timing import false_loops
from tests.timing.designs import designs
from tests.timing.test_random_designs import expected_rows, stimulus


def shared_adders():
    """Two adders in a ring, which `swap` opens at one place or the other."""
    return cn.parse("""
circuit shared(a[24], b[24], c[24], swap) -> y[24]
    feedback
    first, _ = adder(mux(swap, a, second), b)
    second, _ = adder(~mux(swap, first, a), c)
    y = mux(swap, second, first)
""")


def test_a_false_loop_settles_in_fewer_steps_than_it_is_deep(monkeypatch):
    monkeypatch.setattr(cn.limits, "settle_steps", 16)
    rng = np.random.default_rng(0)
    (a, b, c), swap = rng.integers(2**24, size=(3, 200)), rng.integers(2, size=200)
    y = cn.simulate(shared_adders(), a=a, b=b, c=c, swap=swap)["y"]
    np.testing.assert_equal(y, np.where(swap, ~a + c + b, ~(a + b) + c) % 2**24)
    monkeypatch.setattr(false_loops, "_LEAST_NEURONS", 10**6)
    with pytest.raises(cn.CircuitError, match="does not settle"):
        cn.simulate(shared_adders(), a=a, b=b, c=c, swap=swap)


@settings(max_examples=80, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(design=designs())
def test_the_shortcut_changes_no_value_of_any_loop(monkeypatch, design):
    xs = stimulus(design, 1)[:, 0].tolist()
    expected = expected_rows(design, xs)
    monkeypatch.setattr(false_loops, "_LEAST_NEURONS", 1)
    monkeypatch.setattr(false_loops, "_has_latch", lambda *_: False)
    rows = cn.Simulator(design.circuit(), "layers").simulate(x=np.array(xs[: len(expected)], int))
    assert rows["y"].tolist() == expected
