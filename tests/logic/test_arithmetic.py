"""Adding columns of bits, with Python's integers as the gates."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from circuitnet.logic.arithmetic import add_columns

columns = st.lists(st.lists(st.integers(0, 1), max_size=12), max_size=8)


def add(*bits):
    return sum(bits) & 1, sum(bits) >> 1


def value(columns):
    return sum(sum(column) << place for place, column in enumerate(columns))


@given(columns)
def test_the_bits_spell_the_sum(columns):
    bits = add_columns(columns, add, add, 0)
    assert value([bit] for bit in bits) == value(columns)


@given(columns, st.integers(0, 14))
def test_a_width_cuts_or_pads_the_sum(columns, width):
    bits = add_columns(columns, add, add, 0, width)
    assert bits == [value(columns) >> place & 1 for place in range(width)]


@pytest.mark.parametrize("height", [2, 3, 100, 1000, 4096])
def test_a_tall_column_becomes_a_shallow_tree(height):
    def deeper(*depths):
        return max(depths) + 1, max(depths) + 1

    depths = add_columns([[0] * height], deeper, deeper, 0)
    assert len(depths) == height.bit_length()
    assert max(depths) <= 3 * height.bit_length()
