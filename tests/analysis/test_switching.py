from concurrent.futures import ThreadPoolExecutor
from copy import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.analysis import switching
from tests.strategies import circuits, clocked_circuits

names = st.from_regex(r"p[a-z]{1,3}", fullmatch=True)


def assert_counts(table, circuit, inputs):
    """Against each signal's values from the layer-by-layer engine."""
    signals = table["signal"].tolist()
    values = cn.Simulator(circuit, "layers", probes=signals).simulate(inputs)
    assert table["ones"].tolist() == [values[name].sum() for name in signals]
    assert table["toggles"].tolist() == [np.count_nonzero(np.diff(values[n])) for n in signals]


@given(circuits(names, widest=3))
def test_all_vectors_are_counted_in_the_order_of_a_truth_table(circuit):
    table = cn.truth_table(circuit)
    assert_counts(cn.activity(circuit, "all"), circuit, {k: table[k] for k in circuit.inputs})


@given(circuits(names) | clocked_circuits(names), st.sampled_from([1, 2, 65, 4096, 4097, 9000]))
def test_ones_own_vectors_or_cycles_are_counted_without_their_padding(circuit, count):
    count = min(count, 65) if circuit.is_clocked else count
    rng = np.random.default_rng(count)
    inputs = {name: rng.integers(2**width, size=count) for name, width in circuit.inputs.items()}
    assert_counts(cn.activity(circuit, inputs), circuit, inputs)


@pytest.mark.parametrize("avx512", ["0", "1"])
def test_counts_hold_across_tasks(monkeypatch, avx512):
    monkeypatch.setenv("CIRCUITNET_AVX512", avx512)
    table = cn.activity(copy(cn.builders.multiplier(12)), "all")  # without its compiled code
    rows = {name: row for row, name in enumerate(table["signal"])}
    products = np.multiply.outer(*[np.arange(2**12, dtype=np.uint32)] * 2).ravel()
    for bit in (0, 11, 23):
        values, row = (products >> bit & 1).astype(bool), rows[f"product[{bit}]"]
        assert table["ones"][row] == np.count_nonzero(values)
        assert table["toggles"][row] == np.count_nonzero(np.diff(values))


@pytest.mark.parametrize("work_a_call", [2**33, 3 * 2**20])  # the second ends calls within a span
@pytest.mark.parametrize("seed", range(3))
def test_gates_that_high_inputs_hold_still_are_counted_too(monkeypatch, seed, work_a_call):
    monkeypatch.setattr(switching, "_WORK_A_CALL", work_a_call)
    rng, net = np.random.default_rng(seed), cn.Netlist("f")
    bits = [*(x := net.input("x", 18)), *list(x)[15:] * 6]
    for _ in range(100):
        gate = [cn.AND, cn.OR, cn.NAND, cn.NOR][rng.integers(4)]
        bits.append(net.add(gate, *(bits[k] for k in rng.integers(len(bits), size=2))))
    net.output("y", bits[-50:])
    circuit = net.build()
    assert_counts(cn.activity(circuit, "all"), circuit, {"x": np.arange(2**18)})


def test_random_vectors_depend_on_the_seed_alone():
    circuit, count = cn.builders.multiplier(12), 20_000_001
    table = cn.activity(circuit, count, seed=5, threads=1)
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_equal(cn.activity(circuit, count, 5, pool), table)
    assert (cn.activity(circuit, count, seed=6)["ones"] != table["ones"]).any()
    row = table["signal"].tolist().index("product[0]")
    assert table["probability"][row] == pytest.approx(1 / 4, abs=1e-3)
    assert table["toggle_rate"][row] == pytest.approx(3 / 8, abs=1e-3)


def test_a_clocked_circuit_runs_so_many_cycles_from_reset():
    net = cn.Netlist("blink")
    d = net.wire()
    q = net.dff(d)
    net.connect(d, net.add(cn.NOT, q))
    net.output("q", q)
    table = cn.activity(net.build(), 10_001)
    assert (table["signal"][0], table["ones"][0], table["toggles"][0]) == ("q", 5000, 10_000)
    with pytest.raises(cn.CircuitError, match="give a number of cycles"):
        cn.activity(net.build(), "all")
