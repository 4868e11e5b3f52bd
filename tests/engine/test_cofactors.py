import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.engine.cofactors import Cofactors, quickest_cofactors, split_top
from circuitnet.engine.tally import TableCounter
from circuitnet.logic.lowering import graph_of
from tests.strategies import circuits


def counted_row_by_row(aig, places):
    rows = np.arange(2 ** len(places))
    values = [0 * rows, *(rows >> place & 1 for place in places)]
    for a, b in zip(aig.left[aig.first_gate :], aig.right[aig.first_gate :], strict=True):
        values.append((values[a >> 1] ^ a & 1) & (values[b >> 1] ^ b & 1))
    return np.array([np.sum(values, axis=1), np.count_nonzero(np.diff(values), axis=1)])


@given(circuits(), st.data())
def test_counts_are_the_same_however_many_inputs_are_split_on(circuit, data):
    aig, _ = graph_of(circuit, circuit.output_nodes.nodes)
    places = data.draw(st.permutations(range(len(aig.inputs))))
    expected, split = counted_row_by_row(aig, places), Cofactors(aig, places, [])
    while split.places:
        split = split_top(split)
        counts = counted_row_by_row(split.aig, split.places)
        np.testing.assert_equal(split.unfold(counts, 2 * np.arange(len(aig))), expected)


def test_a_graph_is_left_whole_if_splitting_would_cost_more_than_it_saves():
    circuit = cn.builders.multiplier(8)
    aig, _ = graph_of(circuit, circuit.output_nodes.nodes)
    assert quickest_cofactors(aig, range(16), threads=1).aig is aig


def test_the_table_of_a_wide_and_takes_a_few_blocks():
    circuit = cn.builders.and_reduce(36)
    assert TableCounter(circuit, threads=1).vectors <= 2**24
    table = cn.activity(circuit, "all")
    counts = dict(
        zip(table["signal"], zip(table["ones"], table["toggles"], strict=True), strict=True)
    )
    [name], [output] = circuit.inputs, circuit.outputs
    assert counts[output] == (1, 1)
    assert all(counts[f"{name}[{bit}]"] == (2**35, 2 ** (36 - bit) - 1) for bit in range(36))


def test_a_worker_in_another_process_splits_in_the_same_way():
    circuit = cn.builders.multiplier(13)
    assert TableCounter(circuit, threads=1).vectors < 2**26
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        table = cn.activity(circuit, "all", executor=pool, threads=1)
    row = table["signal"].tolist().index("product[0]")  # a[0] AND b[0], where b changes faster
    assert (table["ones"][row], table["toggles"][row]) == (2**24, 2**25 - 1)
