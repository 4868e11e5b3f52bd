"""How the combinational methods share out the time, on a clock that the test drives."""

from types import SimpleNamespace

import pytest

from circuitnet.analysis.equivalence.combinational import portfolio
from circuitnet.system.deadline import NEVER

EXHAUSTING = 100  # seconds


@pytest.mark.parametrize(("merged", "is_exhausted"), [(300, False), (10, True), (0, True)])
def test_a_sweep_keeps_its_turn_only_while_it_is_on_course(monkeypatch, merged, is_exhausted):
    """Each slice of the sweep runs out after it has merged so many of 1,000 gates."""
    run = SimpleNamespace(now=0, is_exhausted=False)

    def miter(gates):
        made = SimpleNamespace(aig=SimpleNamespace(gate_count=gates, inputs=range(32)))
        made.pairs, made.unproved = [(2, 4)] * (gates > 0), lambda: made
        return made

    def sweep(old, seconds, *_):
        run.now += seconds + 0.01
        return miter(old.aig.gate_count - merged)

    def exhaust(old, seconds, *_):
        run.is_exhausted = seconds >= EXHAUSTING
        return (miter(0), 0) if run.is_exhausted else (old, EXHAUSTING)

    monkeypatch.setattr(portfolio, "time", SimpleNamespace(monotonic=lambda: run.now))
    monkeypatch.setattr(portfolio, "reduce_quickly", lambda old, *_: old)
    monkeypatch.setattr(portfolio, "reduce_in_child", sweep)
    monkeypatch.setattr(portfolio, "_exhaust", exhaust)
    portfolio.decide(miter(1000), NEVER)
    assert run.is_exhausted == is_exhausted
