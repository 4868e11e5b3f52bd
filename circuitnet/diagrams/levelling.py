"""Heights that keep things apart and make lines as level as they can be: a linear program."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

import numpy as np

from circuitnet.model.errors import CircuitError
from circuitnet.model.limits import limits
from circuitnet.system.child import OutOfTime
from circuitnet.system.highs import solve_in_slices

_DRIFT = 1e-4  # a pull on every height, too weak to bend a line


@dataclass
class Levelling:
    """Heights are numbered from 0, and grow downward."""

    count: int
    gaps: dict[tuple[int, int], float] = field(default_factory=dict)
    pulls: list[tuple[int, int, float, float]] = field(default_factory=list)

    def keep_apart(self, upper: int, lower: int, gap: float) -> None:
        self.gaps[upper, lower] = gap

    def pull(self, one: int, other: int, offset: float, strength: float) -> None:
        """Charge `strength` for each point by which `other - one` misses `offset`."""
        self.pulls.append((one, other, offset, strength))

    def solve(self) -> list[float]:
        """The mean of the highest and lowest best answers, which centres whatever could slide."""
        import highspy

        solver = highspy.Highs()  # type: ignore[no-untyped-call]
        solver.silent()
        count, slacks = self.count, 2 * len(self.pulls)
        solver.addVars(count + slacks, np.zeros(count + slacks), np.full(count + slacks, np.inf))
        strengths = np.repeat([pull[3] for pull in self.pulls], 2)
        solver.changeColsCost(slacks, count + np.arange(slacks, dtype=np.int32), strengths)
        for (upper, lower), gap in self.gaps.items():
            solver.addRow(gap, np.inf, 2, np.array([lower, upper]), np.array([1.0, -1.0]))
        for number, (one, other, offset, _) in enumerate(self.pulls):
            terms = np.array([other, one, count + 2 * number, count + 2 * number + 1])
            solver.addRow(offset, offset, 4, terms, np.array([1.0, -1.0, 1.0, -1.0]))

        deadline = time.monotonic() + limits.layout_seconds

        def check_time() -> None:
            if time.monotonic() > deadline:
                raise OutOfTime(
                    f"the layout was stopped after {limits.layout_seconds:g} s"
                    " (circuitnet.limits.layout_seconds); --cone or --overview draws less"
                )

        heights = np.arange(count, dtype=np.int32)
        answers: list[np.ndarray] = []
        for drift in (_DRIFT, -_DRIFT):
            floor = answers[0].max() if answers else np.inf
            solver.changeColsBounds(count, heights, np.zeros(count), np.full(count, floor))
            solver.changeColsCost(count, heights, np.full(count, drift))
            if not solve_in_slices(solver, check_time):
                status = solver.modelStatusToString(solver.getModelStatus())
                raise CircuitError(f"the layout failed: {status}")
            answers.append(np.array(solver.getSolution().col_value[:count]))
        middle: list[float] = np.mean(answers, axis=0).tolist()
        return middle
