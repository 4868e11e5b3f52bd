import random
from itertools import combinations, product

import pytest

from circuitnet.logic.cover_search import CoverSearch
from circuitnet.logic.minimization import minimum_of, size_of
from circuitnet.logic.set_cover import minimum_cover
from circuitnet.logic.sum_of_products import PartialFunction
from circuitnet.system.deadline import NEVER, Deadline
from tests.logic.brute_force import least_size


def checked(functions, deadline=NEVER):
    minimum = minimum_of(functions, deadline)
    for function, cover in zip(functions, minimum.covers, strict=True):
        table = sum(
            any(all(v >> at & 1 != sign for at, sign in cube) for cube in cover.cubes) << v
            for v in range(1 << function.inputs)
        )
        assert table & ~function.dont_cares == function.ones
    return minimum


def random_tables(rows, count):
    """Pairs of ones and don't-cares, of which half have no don't-cares."""
    bits = random.Random(rows).getrandbits
    for number in range(count):
        dont_cares = bits(rows) & bits(rows) if number % 2 else 0
        yield bits(rows) & ~dont_cares, dont_cares


@pytest.mark.parametrize("inputs", [0, 1, 2, 3])
def test_every_small_function_has_the_size_that_brute_force_finds(inputs):
    for ones, dont_cares in product(range(1 << (1 << inputs)), repeat=2):
        if not ones & dont_cares:
            minimum = checked([PartialFunction(inputs, ones, dont_cares)])
            assert minimum.proved
            assert size_of(minimum.covers) == least_size(inputs, ones, dont_cares)


def test_functions_of_four_inputs_have_the_size_that_brute_force_finds():
    for ones, dont_cares in random_tables(16, 1000):
        minimum = checked([PartialFunction(4, ones, dont_cares)])
        assert size_of(minimum.covers) == least_size(4, ones, dont_cares)


@pytest.mark.parametrize(("inputs", "outputs"), [(3, 2), (2, 4)])
def test_a_term_that_outputs_share_counts_once(inputs, outputs):
    mask = (1 << (1 << inputs)) - 1
    for ones, dont_cares in random_tables(16, 200):
        shifts = range(0, 16, 1 << inputs)
        functions = [
            PartialFunction(inputs, ones >> k & mask, dont_cares >> k & mask) for k in shifts
        ]
        assert size_of(checked(functions).covers) == least_size(inputs, ones, dont_cares, outputs)


NINE_SYM = PartialFunction(9, sum(1 << v for v in range(512) if 3 <= v.bit_count() <= 6))


def test_9sym_has_a_term_for_each_choice_of_three_inputs():
    minimum = checked([NINE_SYM])
    assert (size_of(minimum.covers), minimum.proved) == ((84, 84 * 6), True)


def test_with_no_time_a_cover_is_right_but_not_proved():
    minimum = checked([NINE_SYM], Deadline(0))
    assert not minimum.proved
    assert minimum.lower_bound <= 84 <= size_of(minimum.covers)[0]


def test_a_set_cover_has_the_fewest_columns_and_then_the_least_cost():
    draw = random.Random(0)
    for _ in range(15):
        columns = [set(draw.sample(range(12), 4)) for _ in range(13)]
        costs, rows = [draw.randint(1, 9) for _ in columns], set().union(*columns)
        least = min(
            (count, sum(costs[c] for c in chosen))
            for count in range(1, 7)
            for chosen in combinations(range(13), count)
            if set().union(*(columns[c] for c in chosen)) == rows
        )
        chosen = minimum_cover(columns, costs, NEVER).columns
        assert set().union(*(columns[c] for c in chosen)) == rows
        assert (len(chosen), sum(costs[c] for c in chosen)) == least


def test_local_search_alone_finds_the_minimum_of_9sym():
    # A prime sets three inputs and clears three others.
    rows_of = dict(
        enumerate(
            {v for v in range(512) if v & ones == ones and not v & zeros}
            for ones, zeros in product([v for v in range(512) if v.bit_count() == 3], repeat=2)
            if not ones & zeros
        )
    )
    rows = set().union(*rows_of.values())
    columns_of = {row: {c for c in rows_of if row in rows_of[c]} for row in rows}
    search = CoverSearch(rows_of, columns_of, [6] * len(rows_of))
    assert len(search.best) > 84
    search.lower_count(84, Deadline(100))
    assert len(search.best) == 84
    assert set().union(*map(rows_of.get, search.best)) == rows


def test_local_search_finds_the_cheaper_of_two_covers():
    rows_of = {0: {0, 1}, 1: {2, 3}, 2: {1, 2}, 3: {3, 0}}
    search = CoverSearch(rows_of, {0: {0, 3}, 1: {0, 2}, 2: {1, 2}, 3: {1, 3}}, [1, 9, 2, 2])
    assert search.best == [0, 1]
    search.lower_cost(4, Deadline(100))
    assert search.best == [2, 3]
