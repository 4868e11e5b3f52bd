"""Calls for one row give the same results once they have become machine code."""

import gc
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from types import BuiltinFunctionType

import numpy as np
import pytest

import circuitnet as cn
from circuitnet.simulation import scalars

WIDTHS = {"a": 1, "b": 64, "c": 31, "d": 63, "e": 2, "f": 33}


@pytest.fixture(autouse=True)
def compiled_at_once(monkeypatch):
    monkeypatch.setattr(scalars, "_CALLS_TO_REPAY", 1)


def registers(widths, engine="jit"):
    """Shows each input as it is now, and as it was a cycle ago. It starts with zeros in both."""
    net = cn.Netlist("registers")
    for name, width in widths.items():
        signal = net.input(name, width)
        net.output(f"{name}_now", signal)
        net.output(f"{name}_before", net.dff(signal))
    simulator = cn.Simulator(net.build(), engine)
    for _ in range(2):
        simulator.settle(dict.fromkeys(widths, 0))
        simulator.tick()
    return simulator


def is_compiled(simulator):
    rows = simulator._setup.whole_row, simulator._setup.first_half
    return all(isinstance(row.take, BuiltinFunctionType) for row in rows)


@pytest.mark.parametrize("widths", [WIDTHS, WIDTHS | {"g": 65}])
@pytest.mark.parametrize("engine", ["tape", "jit"])
def test_values_of_every_width_and_sign_come_through(engine, widths):
    rng, simulator = random.Random(0), registers(widths, engine)
    assert is_compiled(simulator) == ("g" not in widths)
    before = dict.fromkeys(widths, 0)
    for _ in range(200):
        given = {}
        for name in rng.sample(list(widths), len(widths)):
            top = 2 ** widths[name]
            given[name] = rng.choice([0, top - 1, -(top // 2) * (top > 2), rng.randrange(top)])
        now = {name: value % 2 ** widths[name] for name, value in given.items()}
        call = rng.choice([simulator.simulate, simulator.settle])
        outputs = call(given)
        assert outputs == {f"{n}_now": now[n] for n in now} | {
            f"{n}_before": before[n] for n in now
        }
        before = now if call == simulator.simulate else before
        outputs.clear()  # It is the caller's own, as `given` is.
        given.clear()
        assert simulator.settle()["b_now"] == now["b"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"a": 2}, "'a' is 2"),
        ({"a": -1}, "'a' is -1"),
        ({"e": 4}, "'e' is 4"),
        ({"e": -3}, "'e' is -3"),
        ({"d": 2**63}, "'d'"),
        ({"b": 2**64}, "'b'"),
        ({"b": -(2**63) - 1}, "'b'"),
        ({"c": 0.5}, "'c'"),
        ({"z": 0}, "no input 'z'"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(change, words):
    simulator, ones = registers(WIDTHS), dict.fromkeys(WIDTHS, 1)
    with pytest.raises(cn.CircuitError, match=words):
        simulator.simulate(ones | change)
    assert not any(simulator.settle().values())


def test_other_kinds_of_number_and_several_runs_are_still_taken():
    simulator = registers({"a": 1, "b": 8})
    assert simulator.simulate(a=True, b=np.uint8(9))["b_now"] == 9
    with pytest.raises(cn.CircuitError, match="no input 'c'"):
        simulator.simulate(a=1, c=1)
    simulator.tick(b=[1, 2])
    assert simulator.simulate(a=0, b=3)["b_before"].tolist() == [1, 2]


def test_an_asynchronous_reset_acts_without_the_clock():
    circuit = cn.parse("circuit f(d, clear) -> q\nq = dff(d, reset=clear)")
    simulator = cn.Simulator(circuit, "jit")
    for _ in range(3):
        simulator.tick(d=1, clear=0)
        assert simulator.settle() == {"q": 1}
        assert simulator.settle(clear=1) == simulator.settle(clear=0) == {"q": 0}
    assert is_compiled(simulator)


def test_calls_leave_no_references_behind():
    simulator, value = registers({"a": 60}), 2**50
    gc.collect()
    counts = sys.getrefcount(value), sys.getrefcount(simulator._state.addresses)
    blocks = sys.getallocatedblocks()
    for step in range(5000):
        simulator.simulate(a=value)
        simulator.simulate(a=value + step + 1)
    assert (sys.getrefcount(value), sys.getrefcount(simulator._state.addresses)) == counts
    assert sys.getallocatedblocks() < blocks + 1000


def test_threads_can_share_one_simulator_of_a_combinational_circuit():
    simulator = cn.Simulator(cn.builders.adder(32), "jit")

    def sums(a):
        return [simulator.simulate(a=a, b=b)["sum"] for b in range(20_000)]

    with ThreadPoolExecutor(3) as pool:
        starts = [0, 10**6, 10**9]
        assert list(pool.map(sums, starts)) == [list(range(a, a + 20_000)) for a in starts]
