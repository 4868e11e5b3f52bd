"""Running the linear-program solver HiGHS so that a deadline or Ctrl-C can stop it.

Python cannot interrupt a call into the solver. So each call gets a short time limit, and the next
call carries on from where that one stopped. A search for integers would start afresh, so that runs
in a thread instead, which is asked to stop.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_SLICE = 0.2  # seconds in one call of the solver, during which Ctrl-C has to wait


def solve_in_slices(solver: Any, check_time: Callable[[], None]) -> bool:
    """Whether the solver finds an optimum. `check_time` raises if the work should end."""
    from highspy import HighsModelStatus

    # Presolve starts afresh in every call, so on a busy machine no slice would get past it.
    solver.setOptionValue("presolve", "off")
    while True:
        check_time()
        solver.setOptionValue("time_limit", solver.getRunTime() + _SLICE)
        solver.run()
        if (status := solver.getModelStatus()) != HighsModelStatus.kTimeLimit:
            return bool(status == HighsModelStatus.kOptimal)


def solve_integer_program(solver: Any, seconds: float) -> None:
    """Search for so long at most. The solver then has its best solution and its bound."""
    solver.setOptionValue("time_limit", seconds)
    solver.setOptionValue("threads", 1)  # On Windows, a thread with workers can hang as it ends.
    solver.HandleUserInterrupt = True
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(solver.run).result()
        except BaseException:
            solver.cancelSolve()
            raise
