"""Outputs while the clock is 1, against simulation with the clock as an input."""

from itertools import combinations, product

import pytest

import circuitnet as cn
from circuitnet.timing.clock_input import with_clock_input

FALLING = "clock=not(clock())"
BODIES = [
    "dff(d)",
    "dff(d, clock=clock())",
    f"dff(d, {FALLING})",
    f"dff(dff(d), {FALLING})",
    f"dff(dff(d, {FALLING}))",
    "dff(dff(d))",
    "latch(latch(d, not(clock())), clock())",
    "and(d, clock())",
    "and(d, not(clock()))",
    "d",
    "0",
]


def circuit(body):
    return cn.parse(f"circuit c(d) -> q\n    q = {body}")


def phases(body, values):
    """The output in each cycle, with the clock at 0 and then at 1."""
    steps = {"d": [d for d in values for _ in range(3)], "tick": [0, 1, 0] * len(values)}
    shown = cn.simulate(with_clock_input(circuit(body), "tick"), **steps)["q"].tolist()
    return list(zip(shown[::3], shown[1::3], strict=True))


@pytest.fixture(scope="module")
def behaviours():
    return {body: [phases(body, run) for run in product((0, 1), repeat=3)] for body in BODIES}


@pytest.mark.parametrize(("one", "other"), list(combinations(BODIES, 2)))
def test_circuits_are_equal_only_if_they_agree_at_both_levels_of_the_clock(one, other, behaviours):
    verdict = cn.equivalent(circuit(one), circuit(other))
    assert verdict.status == ("equal" if behaviours[one] == behaviours[other] else "different")
    if not verdict:
        values = verdict.counterexample["d"]
        values = values if isinstance(values, list) else [values]
        shown = tuple(phases(body, values)[-1][verdict.clock_high] for body in (one, other))
        assert (verdict.outputs, verdict.cycles) == ({"q": shown}, len(values) - 1)


@pytest.mark.parametrize(("one", "other"), list(product(BODIES[:3], BODIES[:7])))
def test_flip_flops_made_of_nands_are_compared_at_both_levels_too(one, other, behaviours):
    verdict = cn.equivalent(circuit(one), cn.to_nand(circuit(other), flip_flops=True))
    assert verdict.status == ("equal" if behaviours[one] == behaviours[other] else "different")


def test_a_dont_care_covers_the_time_while_the_clock_is_high():
    verdict = cn.equivalent(circuit("and(unknown(), clock())"), circuit("clock()"))
    assert (verdict.status, verdict.dont_cares) == ("equal", True)
