"""Finding small integer weights with which one neuron fits some rows, by linear programming.

Each row is a linear constraint on the weights, and the HiGHS solver minimises their L1 norm. Its
real answer is scaled up until it can be rounded without breaking a row. Branch and bound can then
look for the smallest integer weights.
"""

from __future__ import annotations

from contextlib import suppress
from math import ceil, floor

import numpy as np

from circuitnet.logic.hyperplanes import Hyperplane, holds_bits, largest, with_fitting_bias
from circuitnet.model.values import Array
from circuitnet.system.deadline import Deadline, OutOfTime
from circuitnet.system.highs import solve_in_slices

_BATCH = 64  # rows that join the program at a time, at least
_SLACK = 1e-6  # what the solver's rounding may add or lose
# If a column's values span more than this, an error of `_SLACK` in its weight moves a sum by 1.
_WIDEST_SPAN = 2**20


def suits_floats(x: Array) -> bool:
    """Whether the solver, which rounds, can tell apart all the values in each column."""
    return holds_bits(x) or largest(x - x.min(axis=0)) <= _WIDEST_SPAN


class LinearProgram:
    """The program that minimises `Σ|w|`, with `w·x + b >= 1` where `y` is 1 and `<= 0` elsewhere.

    Few rows decide the answer, so a row's constraint is added only when an answer breaks it
    (constraint generation). The solver works in floats, so every answer is checked in integers.
    """

    def __init__(self, x: Array, y: Array, deadline: Deadline) -> None:
        import highspy

        self.x, self.y, self.deadline = x, y.astype(bool), deadline
        self.rows: list[int] = []
        # Moving a column to start at zero changes only the bias, and keeps the floats small.
        self._real = (x if holds_bits(x) else x - x.min(axis=0)).astype(float)
        self._solver = solver = highspy.Highs()  # type: ignore[no-untyped-call]
        solver.silent()
        solver.setOptionValue("presolve", "off")
        # Each weight is a positive part less a negative part. The bias comes last.
        parts = 2 * x.shape[1]
        self._parts = np.arange(parts, dtype=np.int32)
        solver.addVars(parts + 1, np.append(np.zeros(parts), -np.inf), np.full(parts + 1, np.inf))
        solver.changeColsCost(parts, self._parts, np.ones(parts))
        self._add(np.arange(0, len(x), ceil(len(x) / _BATCH)))

    def solve(self) -> Array | None:
        """The best real weights, or None if the solver finds none."""
        width = self.x.shape[1]
        while self._run():
            values = np.array(self._solver.getSolution().col_value)
            weights: Array = values[:width] - values[width:-1]
            totals = self._real @ weights + values[-1]
            errors = np.where(self.y, 1 - totals, totals)
            errors[self.rows] = 0
            broken = np.flatnonzero(errors > _SLACK)
            if not broken.size:
                return weights
            self._add(broken[np.argsort(-errors[broken], kind="stable")[: _BATCH + width]])
        return None

    def infeasible_rows(self) -> list[int]:
        """After `solve` has failed, the rows in the solver's proof of infeasibility."""
        _, found, ray = self._solver.getDualRay()  # type: ignore[attr-defined]
        blamed = [row for row, share in zip(self.rows, ray, strict=False) if abs(share) > 1e-9]
        return blamed if found and blamed else self.rows

    def rounded(self, weights: Array) -> Hyperplane | None:
        """Real weights as integers, scaled up until rounding breaks no row."""
        scale, most = 1.0, 4 * len(weights) * self._real.max(initial=1) + 4
        while scale < most:
            if hyperplane := with_fitting_bias(
                self.x, self.y, [round(w) for w in (scale * weights).tolist()]
            ):
                return hyperplane
            scale *= 1.125
        return None

    def smallest(self, best: Hyperplane, branches: int) -> tuple[Hyperplane, bool]:
        """Improve on `best` by branch and bound, and say whether the search was completed."""
        width = self.x.shape[1]
        pending = [(np.full(width, -np.inf), np.full(width, np.inf))]
        with suppress(OutOfTime):
            for _ in range(branches):
                if not pending:
                    break
                low, high = pending[-1]
                lower, upper = (np.maximum(np.r_[a, -b], 0) for a, b in ((low, high), (high, low)))
                self._solver.changeColsBounds(2 * width, self._parts, lower, upper)
                weights = self.solve()
                pending.pop()
                if weights is None or ceil(np.abs(weights).sum() - 100 * _SLACK) >= best.size:
                    continue
                nearest = np.rint(weights)
                hyperplane = with_fitting_bias(self.x, self.y, [int(weight) for weight in nearest])
                if hyperplane and hyperplane.size < best.size:
                    best = hyperplane
                at = int(np.argmax(np.abs(weights - nearest)))
                if abs(weights[at] - nearest[at]) > _SLACK:
                    below, above = high.copy(), low.copy()
                    below[at], above[at] = floor(weights[at]), ceil(weights[at])
                    halves = [(low, below), (above, high)]
                    pending += halves if nearest[at] > weights[at] else halves[::-1]
                elif not hyperplane:
                    return best, False
        return best, not pending

    def _add(self, rows: Array) -> None:
        matrix = np.hstack([self._real[rows], -self._real[rows], np.ones((len(rows), 1))])
        at, columns = np.nonzero(matrix)
        starts = np.searchsorted(at, np.arange(len(rows)))
        lower, upper = np.where(self.y[rows], 1, -np.inf), np.where(self.y[rows], np.inf, 0)
        self._solver.addRows(len(rows), lower, upper, len(at), starts, columns, matrix[at, columns])
        self.rows += rows.tolist()

    def _run(self) -> bool:
        return solve_in_slices(self._solver, self.deadline.check)


def find_hyperplane(x: Array, y: Array, deadline: Deadline, branches: int = 0) -> Hyperplane | None:
    """Small weights that fit every row, or None if none were found."""
    if y.all() or not y.any():
        return Hyperplane((0,) * x.shape[1], int(y.any()))
    if not suits_floats(x):
        return None
    program = LinearProgram(x, y, deadline)
    real = program.solve()
    hyperplane = None if real is None else program.rounded(real)
    return program.smallest(hyperplane, branches)[0] if hyperplane and branches else hyperplane
