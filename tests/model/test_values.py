"""The values that a port accepts."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.model.bits import from_bits, to_bits
from circuitnet.model.values import check_range, common_shape, unsigned, whole


@pytest.mark.parametrize("one", [1, True, 1.0, np.True_, np.uint64(1), np.array(1), Fraction(1)])
def test_a_whole_scalar_becomes_an_int(one):
    assert (type(whole(one, "a")), whole(one, "a")) == (int, 1)


@pytest.mark.parametrize(
    "values",
    [[2**63 + 1, 1], [2**63 + 1, -1], [2**200, 1.0], [[1, 2], [3, 2**64]], [True, False], []],
)
def test_a_list_is_never_rounded(values):
    assert whole(values, "a").tolist() == values


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (0.5, "whole number"),
        ([1, float("nan")], "whole number"),
        (np.array([np.inf]), "whole number"),
        (Decimal("Infinity"), "whole number"),
        (Decimal("sNaN"), "whole number"),
        ("1", "whole number"),
        (np.array(["1"]), "whole number"),
        (None, "whole number"),
        (1j, "whole number"),
        (2.0**53, "too large for a float"),
        (np.array([2**24], np.float32), "too large for a float"),
        (np.ma.array([1, 0], mask=[0, 1]), "masked"),
        ([[1], [1, 0]], "different lengths"),
    ],
)
def test_what_is_not_surely_whole_is_refused(value, message):
    with pytest.raises(cn.CircuitError, match=f"^a .*{message}"):
        whole(value, "a")


def test_a_bus_takes_twos_complement_and_a_bit_does_not():
    assert [unsigned(value, 4, "a") for value in (-8, -1, 0, 15)] == [8, 15, 0, 15]
    for value, width in [(-9, 4), (16, 4), (-1, 1), (2, 1), (10**5000, 8)]:
        with pytest.raises(cn.CircuitError, match="does not fit"):
            unsigned(value, width, "a")


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.uint64, object])
def test_an_oversized_value_is_told_with_its_index(dtype):
    with pytest.raises(cn.CircuitError, match="a is 200 at index 1, 0, which does not fit in 7"):
        check_range(np.array([[1, 2], [200, 3]], dtype), 7, "a")


def test_only_scalars_broadcast():
    assert common_shape({"a": 1, "b": np.zeros((2, 3))}) == (2, 3)
    with pytest.raises(cn.CircuitError, match="'a' has shape"):
        common_shape({"a": np.zeros(1), "b": np.zeros(3)})


@given(st.integers(), st.integers(1, 200))
def test_bits_come_lowest_first(value, width):
    assert to_bits(value, width) == [value >> bit & 1 for bit in range(width)]
    assert from_bits(to_bits(value, width)) == value % 2**width


def test_a_boolean_is_one_whichever_byte_holds_it():
    pixels = np.array([0, 1, 255], np.uint8).view(bool)
    assert cn.simulate(cn.builders.adder(8), a=pixels, b=0)["sum"].tolist() == [0, 1, 1]


def test_a_masked_row_in_a_list_is_refused():
    row = np.ma.array([1, 2], mask=[False, True])
    for rows in ([[3, 4], row], [[row]], (row,)):
        with pytest.raises(cn.CircuitError, match="masked"):
            whole(rows, "a")


def test_calling_a_gate_on_signals_points_to_add():
    a = cn.Netlist().input("a")
    with pytest.raises(cn.CircuitError, match=r"net\.add\(AND"):
        cn.AND(a, a)


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        ([-(2**63), 2**63 - 1], np.int64),
        ([0, 2**64 - 1], np.uint64),
        ([-1, 2**63], object),
        ([3.0, -(2.0**53) + 1], np.int64),
        ([2**53 + 1, 1.0, True], np.int64),
    ],
)
def test_python_numbers_become_numpy_integers_where_one_type_holds_them(values, dtype):
    for given_values in (values, np.array(values, object)):
        result = whole(given_values, "a")
        assert (result.dtype, result.tolist()) == (dtype, values)


@pytest.mark.parametrize("wrong", [0.5, float("nan"), float("inf"), 2.0**53, -(2.0**53)])
def test_one_inexact_float_is_refused_among_whole_ones(wrong):
    for values in ([1.0, wrong], [1, wrong], np.array([1, wrong])):
        with pytest.raises(cn.CircuitError, match=r"whole number|too large"):
            whole(values, "a")


def test_a_bus_of_no_bits_has_no_bits():
    assert (to_bits(0, 0), from_bits([])) == ([], 0)
