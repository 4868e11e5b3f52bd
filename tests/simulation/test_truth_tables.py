"""Truth tables agree with integer arithmetic and with the plain reference."""

import itertools

import numpy as np
import pytest
from hypothesis import given

import circuitnet as cn
from tests.strategies import circuits, reference


@given(circuits(most_neurons=8, widest=1))
def test_rows_count_upward_and_hold_the_outputs(circuit):
    vectors = itertools.product(*(range(2**width) for width in circuit.inputs.values()))
    inputs = [dict(zip(circuit.inputs, vector, strict=True)) for vector in vectors]
    rows = [vector | reference(circuit, vector) for vector in inputs]
    table = cn.truth_table(circuit)
    assert [(name, column.tolist()) for name, column in table.items()] == [
        (name, [row[name] for row in rows]) for name in rows[0]
    ]


def test_a_table_of_many_blocks_is_whole():
    table, row = cn.truth_table(cn.builders.adder(9)), np.arange(2**18)
    assert np.array_equal(table["a"], row // 512)
    assert np.array_equal(table["b"], row % 512)
    assert np.array_equal(table["sum"] + 512 * table["carry"], row // 512 + row % 512)


def test_probes_follow_the_outputs():
    net = cn.Netlist()
    net.output("y", net.add(cn.NOT, net.name("inner", net.add(cn.NOT, net.input("x")))))
    table = cn.truth_table(net.build(), probes=["in*"])
    assert list(table) == ["x", "y", "inner"]
    assert table["inner"].tolist() == [1, 0]


@pytest.mark.parametrize(("width", "dtype"), [(63, np.int64), (64, np.uint64), (65, object)])
def test_wide_outputs_keep_every_bit(width, dtype):
    net = cn.Netlist()
    net.output("y", [net.input("x")] * width)
    column = cn.truth_table(net.build())["y"]
    assert (column.dtype, column.tolist()) == (dtype, [0, 2**width - 1])


def test_a_circuit_without_inputs_has_one_row():
    net = cn.Netlist()
    net.output("small", 5, width=3)
    net.output("large", 2**70, width=71)
    table = cn.truth_table(net.build())
    assert {name: column.tolist() for name, column in table.items()} == {
        "small": [5],
        "large": [2**70],
    }


def test_an_input_that_is_also_an_output_has_one_column():
    net = cn.Netlist()
    net.output("a", net.input("a"))
    assert {name: c.tolist() for name, c in cn.truth_table(net.build()).items()} == {"a": [0, 1]}


def test_too_many_inputs_are_refused():
    with pytest.raises(cn.CircuitError, match=r"input bits .*: 28, and the limit is 26"):
        cn.truth_table(cn.builders.adder(14))


def test_too_large_a_result_is_refused():
    with pytest.raises(cn.CircuitError, match="result_bytes"):
        cn.truth_table(cn.Neuron([1] * 26))
