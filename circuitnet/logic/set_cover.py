"""Minimum set cover: the fewest columns that cover every row, and among those the cheapest.

A column is a set of rows. The textbook reductions come first. A column that alone covers some row
is *essential*, and is taken. A row is dropped if covering another always covers it, and a column
if another covers as much at no more cost. What is left, the *cyclic core*, is often nothing.

Otherwise HiGHS solves the core as two integer programs: one for the number of columns, and one for
the cost at that number. That is quicker than one program that weighs both. The problem is NP-hard,
so either may run out of time. `cover_search` then improves on what it found, and the result says
that it is not proved.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from circuitnet.logic.cover_search import CoverSearch
from circuitnet.model.indexing import starts_of
from circuitnet.system.deadline import Deadline
from circuitnet.system.highs import solve_integer_program

_SHARE = 0.7  # of the time that is left, for each method; more favours proofs over good covers
_SLACK = 1e-6  # what the solver's rounding may add to a bound


@dataclass(frozen=True)
class Selection:
    """Columns that cover every row. No cover has fewer than `lower_bound`."""

    columns: list[int]
    lower_bound: int
    proved: bool


def minimum_cover(
    columns: Sequence[Iterable[int]], costs: Sequence[int], deadline: Deadline
) -> Selection:
    """Cover every row that any column has."""
    chart = _Chart(columns, costs)
    essential = chart.reduce()
    core = _solve(chart, deadline) if chart.columns_of else Selection([], 0, True)
    chosen = sorted(essential + core.columns)
    return Selection(chosen, len(essential) + core.lower_bound, core.proved)


class _Chart:
    """The rows of each column and the columns of each row, as far as they still matter."""

    def __init__(self, columns: Sequence[Iterable[int]], costs: Sequence[int]) -> None:
        self.costs = costs
        self.rows_of = dict(enumerate(map(set, columns)))
        self.columns_of: dict[int, set[int]] = defaultdict(set)
        for column, rows in self.rows_of.items():
            for row in rows:
                self.columns_of[row].add(column)

    def reduce(self) -> list[int]:
        """Leave only the cyclic core, and return the essential columns."""
        essential, before = [], None
        while before != (before := (len(self.rows_of), len(self.columns_of))):
            for column in {min(each) for each in self.columns_of.values() if len(each) == 1}:
                essential.append(column)
                self._drop_rows(self.rows_of[column])
            self._drop_dominated_columns()
            for row in list(self.columns_of):
                if row in self.columns_of:
                    implied = _common([self.rows_of[column] for column in self.columns_of[row]])
                    self._drop_rows(implied - {row})
        return essential

    def _drop_rows(self, rows: Iterable[int]) -> None:
        for row in list(rows):
            for column in self.columns_of.pop(row):
                self.rows_of[column].remove(row)

    def _drop_dominated_columns(self) -> None:
        # Of two that are alike, the earlier stays.
        for column, rows in reversed(list(self.rows_of.items())):
            rivals = _common([self.columns_of[row] for row in rows]) - {column}
            if not rows or any(self.costs[rival] <= self.costs[column] for rival in rivals):
                for row in self.rows_of.pop(column):
                    self.columns_of[row].remove(column)


def _common(sets: list[set[int]]) -> set[int]:
    return set.intersection(*sets) if sets else set()


def _solve(chart: _Chart, deadline: Deadline) -> Selection:
    search = CoverSearch(chart.rows_of, chart.columns_of, chart.costs)
    if deadline.passed:
        return Selection(search.best, 1, False)

    def most_of_the_rest() -> Deadline:
        return deadline.within(_SHARE * deadline.left)

    program, cheapest = _IntegerProgram(chart), 0
    found, fewest = program.minimize([1] * len(chart.costs), search.best, most_of_the_rest())
    search.offer(found)
    search.lower_count(max(fewest, 1), most_of_the_rest())
    if len(search.best) == fewest:
        program.fix_count(fewest)
        found, cheapest = program.minimize(chart.costs, search.best, most_of_the_rest())
        search.offer(found)
    search.lower_cost(cheapest, deadline)
    return Selection(search.best, fewest, search.size <= (fewest, cheapest))


class _IntegerProgram:
    """A variable of 0 or 1 for each column, and for each row a sum that is at least 1."""

    def __init__(self, chart: _Chart) -> None:
        import highspy

        self._columns = np.array(list(chart.rows_of))
        count, rows = len(self._columns), list(chart.columns_of.values())
        self._all = np.arange(count, dtype=np.int32)
        self._solver = solver = highspy.Highs()  # type: ignore[no-untyped-call]
        solver.silent()
        solver.setOptionValue("mip_rel_gap", 0.0)
        solver.addVars(count, np.zeros(count), np.ones(count))
        solver.changeColsIntegrality(count, self._all, np.ones(count, np.uint8))
        entries = self._columns.searchsorted([column for row in rows for column in row])
        bounds = np.ones(len(rows)), np.full(len(rows), np.inf)
        starts = starts_of(map(len, rows))[:-1]
        solver.addRows(len(rows), *bounds, len(entries), starts, entries, np.ones(len(entries)))

    def fix_count(self, count: int) -> None:
        self._solver.addRow(count, count, len(self._all), self._all, np.ones(len(self._all)))

    def minimize(
        self, costs: Sequence[int], start: list[int], deadline: Deadline
    ) -> tuple[list[int], int]:
        """The best cover found from `start`, and a total cost that no cover is below."""
        solver, count = self._solver, len(self._all)
        solver.changeColsCost(count, self._all, np.array(costs, float)[self._columns])
        solver.setSolution(count, self._all, np.isin(self._columns, start).astype(float))
        solve_integer_program(solver, deadline.left)
        solution, bound = solver.getSolution(), max(solver.getInfo().mip_dual_bound, 0)
        if solution.value_valid:
            start = self._columns[np.array(solution.col_value) > 0.5].tolist()
        return start, ceil(bound - _SLACK)
