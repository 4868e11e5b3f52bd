"""Asking a SAT solver whether two literals of a graph can differ.

Each AND gate becomes three clauses (the Tseitin encoding), and three gates that make a multiplexer
or an XOR become four. A gate is loaded only when a question first depends on it. The solver is
incremental, so what it learns from one question helps with the next.

Both solvers come from python-sat. `Prover` has CaDiCaL, which cannot be interrupted and carry on,
so only a child process may use it: the parent then stops it at the time limit, or on Ctrl-C. Of the
versions on offer, 1.5.3 suits the many small questions of SAT sweeping. On the EPFL circuits 1.9.5
is no faster, and 3.0 takes about twice as long. `QuickProver` has MiniSat, which is weaker on hard
questions, but can stop after so little work that it needs no child.
"""

from __future__ import annotations

import time
from itertools import islice
from typing import Any

from circuitnet.logic.aig import Aig
from circuitnet.system.deadline import Deadline
from circuitnet.system.forks import no_fork

# Trying fixed assignments first, and local search, seldom repay their cost on a small question.
_OPTIONS = {"lucky": 0, "walk": 0}
# CaDiCaL can stop after so many conflicts but has no time limit, so a search is cut into slices
# with a look at the clock between them. Each slice restarts the search, so they grow.
_FIRST_SLICE = 500
# MiniSat's slices are small, since Ctrl-C waits for each. They have a limit on propagations too, as
# a conflict in a large graph may take thousands. One propagation takes about 0.1 µs.
_QUICK_SLICE, _PROPAGATIONS = 100, 100_000


class Prover:
    """A solver for one graph. `variables` has the solver's variable for each loaded node."""

    def __init__(self, aig: Aig) -> None:
        self._aig, self._solver = aig, self._new_solver()
        self._solver.add_clause([-1])
        self.variables = {0: 1}
        self._inputs: list[int] = []
        self._model: list[int] = []

    @staticmethod
    def _new_solver() -> Any:
        with no_fork:  # The import is here so that a proof that needs no solver never pays for it.
            from pysat.solvers import Cadical153
        solver = Cadical153()
        solver.configure(_OPTIONS)
        return solver

    def load(self, a: int, b: int, most_gates: int | None = None) -> None:
        """Add the gates behind two literals, nearest first. Any past `most_gates` are left free."""
        left, right, first_gate = self._aig.left, self._aig.right, self._aig.first_gate
        variables, add_clause = self.variables, self._solver.add_clause
        pending: list[int] = []

        def signed(literal: int) -> int:
            if not (variable := variables.get(literal >> 1)):
                variable = variables[literal >> 1] = len(variables) + 1
                pending.append(literal >> 1)
            return -variable if literal & 1 else variable

        signed(a)
        signed(b)
        for node in islice(pending, most_gates):
            if node < first_gate:
                self._inputs.append(node)
                continue
            i, j, z = left[node], right[node], variables[node]
            if i & j & 1 and i >> 1 >= first_gate:  # NOR(AND(p, q), AND(r, s)), as i < j
                p, q, r, s = left[i >> 1], right[i >> 1], left[j >> 1], right[j >> 1]
                if q ^ 1 in (r, s):
                    p, q = q, p
                if p ^ 1 in (r, s):  # z is the inverse of x if p is 1, and else of y
                    select, x, y = signed(p), signed(q), signed(s if p ^ 1 == r else r)
                    add_clause((-select, -x, -z))
                    add_clause((-select, x, z))
                    add_clause((select, -y, -z))
                    add_clause((select, y, z))
                    continue
            x, y = signed(i), signed(j)
            add_clause((-z, x))
            add_clause((-z, y))
            add_clause((z, -x, -y))
        if pending:  # a clause that is always true makes the solver allot the last variable
            add_clause((len(variables), -len(variables)))

    def assume(self, a: int, b: int) -> None:
        """From now on, consider only inputs under which two literals are equal."""
        self.load(a, b)
        x, y = self._signed(a), self._signed(b)
        self._solver.append_formula([[x, -y], [-x, y]])

    def _signed(self, literal: int) -> int:
        return self.variables[literal >> 1] * (-1 if literal & 1 else 1)

    def equal(self, a: int, b: int, conflicts: int, deadline: Deadline) -> bool | None:
        """Whether two loaded literals are equal, or None if the conflicts or the time run out."""
        x, y = self._signed(a), self._signed(b)
        for case in [x, -y], [-x, y]:
            possible = self._solve(case, conflicts, deadline)
            if possible is None:
                return None
            if possible:
                self._model = self._solver.get_model()
                return False
            self._solver.add_clause([-literal for literal in case])
        return True

    def _solve(self, assumptions: list[int], conflicts: int, deadline: Deadline) -> bool | None:
        """Whether the assumptions can all hold, or None if the conflicts or the time run out."""
        size = _FIRST_SLICE
        while conflicts > 0:
            size, start = min(size, conflicts), time.monotonic()
            self._solver.conf_budget(size)
            possible: bool | None = self._solver.solve_limited(assumptions)
            if possible is not None or deadline.passed:
                return possible
            conflicts -= size
            # Conflicts get slower as clauses are learnt, so plan for half of the time that is left.
            growth = min(2, deadline.left / 2 / max(time.monotonic() - start, 1e-6))
            size = max(_FIRST_SLICE, int(size * growth))
        return None

    def witness(self) -> dict[int, int]:
        """The value of each loaded input node, when two literals were last found to differ."""
        model, variables = self._model, self.variables
        return {node: int(model[variables[node] - 1] > 0) for node in self._inputs}


class QuickProver(Prover):
    """A prover for any process. It comes back from the solver every few milliseconds."""

    @staticmethod
    def _new_solver() -> Any:
        with no_fork:
            from pysat.solvers import Minisat22
        return Minisat22()

    def _solve(self, assumptions: list[int], conflicts: int, deadline: Deadline) -> bool | None:
        for _ in range(0, conflicts, _QUICK_SLICE):
            self._solver.conf_budget(min(conflicts, _QUICK_SLICE))
            # A satisfying assignment takes a propagation for every variable, however easy it is.
            self._solver.prop_budget(_PROPAGATIONS + len(self.variables))
            # Without this flag python-sat would take over Ctrl-C, and raise an error of its own.
            possible: bool | None = self._solver.solve_limited(assumptions, expect_interrupt=True)
            if possible is not None or deadline.passed:
                return possible
        return None
