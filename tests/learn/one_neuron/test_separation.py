from itertools import combinations, product

import numpy as np
import pytest

from circuitnet import CircuitError, learn
from circuitnet.learn.one_neuron.certificates import decide
from circuitnet.logic.hyperplanes import with_fitting_bias
from circuitnet.system.deadline import NEVER
from tests.learn.rows import cube


def least_size(x, y, reach=4):
    """By trying every set of small weights."""
    weights = np.array(list(product(range(-reach, reach + 1), repeat=x.shape[1])))
    sums = weights @ x.T
    fits = sums[:, y == 1].min(axis=1, initial=99) > sums[:, y == 0].max(axis=1, initial=-99)
    return np.abs(weights[fits]).sum(axis=1).min() if fits.any() else None


@pytest.mark.parametrize(("bits", "count"), [(1, 4), (2, 14), (3, 104), (4, 1882)])
def test_threshold_functions_are_counted_as_in_oeis_a000609(bits, count):
    x = cube(bits)
    assert sum(bool(learn.separable(x, y)) for y in cube(2**bits)) == count


def test_weights_are_smallest_and_conflicts_have_no_spare_row():
    random = np.random.default_rng(0)
    for _ in range(60):
        x = random.permutation(cube(4))[: random.integers(3, 12)]
        y = random.integers(2, size=len(x))
        verdict = learn.separable(x, y)
        if verdict:
            assert verdict.smallest
            assert verdict.neuron(*x.T).tolist() == y.tolist()
            assert sum(map(abs, verdict.neuron.weights)) == least_size(x, y)
        else:
            assert least_size(x[verdict.conflict], y[verdict.conflict]) is None
            for rows in map(list, combinations(verdict.conflict, len(verdict.conflict) - 1)):
                assert least_size(x[rows], y[rows]) is not None


def test_the_integer_method_agrees_with_the_solver_on_sparse_rows():
    random = np.random.default_rng(1)
    for _ in range(40):
        x, y = random.integers(2, size=(32, 16)), random.integers(2, size=32)
        weights, conflict = decide(x, y, NEVER)
        assert bool(learn.separable(x, y)) == (weights is not None)
        if weights is None:
            assert not learn.separable(x[conflict], y[conflict])
            assert learn.separable(x[conflict[1:]], y[conflict[1:]])
        else:
            assert with_fitting_bias(x, y, weights)


def test_weights_beyond_floats_are_still_found():
    # Each bit must outweigh all those below it.
    rows = [(1 << k, (1 << k) - 1) for k in range(60)] + [(1 << k, 1 << k) for k in range(60)]
    rows += [(b, a) for a, b in rows] + [(0, 0)] + [((1 << k) - 1,) * 2 for k in range(61)]
    a, b = np.array(rows).T
    bits = [value >> k & 1 for value in (a, b) for k in range(60)]
    neuron = learn.separable(np.transpose(bits), a > b).neuron
    assert neuron(*bits).tolist() == (a > b).tolist()


def test_contradictory_rows_are_the_conflict():
    assert learn.separable([[0, 1], [1, 1], [0, 1]], [0, 1, 1]).conflict == [0, 2]


def test_several_outputs_are_refused():
    with pytest.raises(CircuitError, match="one output bit"):
        learn.separable(cube(2), cube(2))
