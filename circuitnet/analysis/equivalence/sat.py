"""Asking a SAT solver whether two literals can differ. It is told only of the gates they need.

The solver swallows Ctrl-C, so only a child process may use this.
"""

from __future__ import annotations

import time
from array import array

from pycryptosat import Solver

from circuitnet.logic.aig import Aig

# Simplifying and local search cost milliseconds at the start, more than most questions take.
_QUICK = {"schedsimp": "0", "presimp": "0", "sls": "0"}


class Prover:
    """A solver that learns of a graph's gates as questions reach them."""

    def __init__(self, aig: Aig, *, quick: bool = True) -> None:
        self._aig, self._solver = aig, Solver(options=_QUICK if quick else {})
        self._solver.add_clause([-1])
        self.variables = {0: 1}
        self.questions = 0
        self._inputs: list[int] = []
        self._model: tuple[bool, ...] = ()

    def load(self, a: int, b: int, most_gates: int | None = None) -> None:
        """Add the gates behind two literals, nearest first. Any past `most_gates` are left free."""
        left, right, first_gate = self._aig.left, self._aig.right, self._aig.first_gate
        variables = self.variables
        clauses: list[int] = []
        pending = [node for node in {a >> 1, b >> 1} if node not in variables]
        for node in pending:
            variables[node] = len(variables) + 1
        for count, node in enumerate(pending):
            if count == most_gates:
                break
            if node < first_gate:
                self._inputs.append(node)
                continue
            i, j = left[node], right[node]
            if not (x := variables.get(i >> 1)):
                x = variables[i >> 1] = len(variables) + 1
                pending.append(i >> 1)
            if not (y := variables.get(j >> 1)):
                y = variables[j >> 1] = len(variables) + 1
                pending.append(j >> 1)
            x, y, z = -x if i & 1 else x, -y if j & 1 else y, variables[node]
            clauses += -z, x, 0, -z, y, 0, z, -x, -y, 0
        if pending:  # a clause that is always true makes the solver allot the last variable
            clauses += len(variables), -len(variables), 0
            self._solver.add_clauses(array("i", clauses))

    def assume(self, a: int, b: int) -> None:
        """From now on, consider only inputs under which two literals are equal."""
        self.load(a, b)
        x, y = self._signed(a), self._signed(b)
        self._solver.add_clauses([[x, -y], [-x, y]])

    def _signed(self, literal: int) -> int:
        return self.variables[literal >> 1] * (-1 if literal & 1 else 1)

    def equal(self, a: int, b: int, conflicts: int, deadline: float) -> bool | None:
        """Whether two loaded literals are equal, or None if that takes too many conflicts."""
        self.questions += 1
        x, y = self._signed(a), self._signed(b)
        for case in [x, -y], [-x, y]:
            seconds = max(deadline - time.monotonic(), 0.001)
            possible, model = self._solver.solve(case, confl_limit=conflicts, time_limit=seconds)
            if possible is None:
                return None
            if possible:
                self._model = model
                return False
            self._solver.add_clause([-literal for literal in case])
        return True

    def witness(self) -> dict[int, int]:
        """The value of each loaded input node, when two literals were last found to differ."""
        return {node: int(self._model[self.variables[node]]) for node in self._inputs}
