"""Outputs that a table leaves open, with `x`."""

from itertools import product

import numpy as np
import pytest

import circuitnet as cn
from circuitnet import learn

X = [[0, 0], [0, 1], [1, 0], [1, 1]]
# Read as zeros, these would be XOR and AND. As they are, each is one neuron or none.
Y, OPEN = [[0, 0], [1, 0], [1, 0], [0, 1]], [[0, 0], [0, 1], [0, 1], [1, 0]]


def test_one_neuron_serves_two_outputs_that_never_disagree():
    nand, is_open = [[1, 1], [1, 1], [1, 1], [0, 0]], [[0, 0], [0, 1], [1, 0], [0, 0]]
    fit = learn.circuit(learn.examples_of(X, nand, unchecked=is_open))
    assert fit.accuracy == 1
    assert fit.circuit.neuron_count == 1


@pytest.mark.parametrize(
    "train", [learn.circuit, learn.perceptron, lambda examples: learn.mlp(examples, hidden=())]
)
def test_an_open_cell_is_not_learned_as_zero(train):
    fit = train(learn.examples_of(X, Y, unchecked=OPEN))
    assert (fit.accuracy, fit.circuit.depth) == (1, 1)
    assert [test.outputs for test in fit.circuit.tests] == [(0, 0), (1, None), (1, None), (None, 1)]


def test_a_conflict_counts_rows_as_the_table_does():
    examples = learn.examples_of([[0, 0], *X], [1, 0, 1, 1, 0], unchecked=[1, 0, 0, 0, 0])
    assert learn.separable(examples).conflict == [1, 2, 3, 4]


def test_an_open_cell_is_never_blamed_for_a_contradiction():
    examples = learn.examples_of([0, 0, 0], [0, 0, 1], unchecked=[1, 0, 0])
    with pytest.raises(cn.CircuitError, match="row 2 contradicts row 1"):
        learn.circuit(examples)


def test_a_claim_of_fewest_neurons_holds_against_every_way_to_fill_the_table():
    random = np.random.default_rng(0)
    for _ in range(12):
        y, is_open = random.integers(2, size=(4, 2)), np.zeros((4, 2), bool)
        is_open.flat[random.choice(8, 2, replace=False)] = True
        fit = learn.circuit(learn.examples_of(X, y, unchecked=is_open))
        assert fit.accuracy == 1
        for cells in product([0, 1], repeat=2) if "fewer" in fit.method else ():
            y[is_open] = cells
            assert fit.circuit.neuron_count <= learn.circuit(X, y).circuit.neuron_count


def test_an_open_cell_has_no_disc_in_the_plot():
    figure = cn.plot(learn.circuit(learn.examples_of(X, Y, unchecked=OPEN)))
    assert [sum(t.get_text().isdigit() for t in axes.texts) for axes in figure.axes] == [3, 2]
