"""Induction over every signal, for circuits whose flip-flops were moved and so do not pair up.

The guess is which signals are always equal, opposite or constant. It is weakened until it holds in
the first `depth` cycles from reset, and after any `depth` cycles in a row in which it held.
"""

from __future__ import annotations

import pickle
import sys
import time
from collections.abc import Sequence
from random import Random

from circuitnet.analysis.equivalence.classes import Classes
from circuitnet.analysis.equivalence.machine import Machine
from circuitnet.analysis.equivalence.miter import Pair, columns_of, evaluate
from circuitnet.analysis.equivalence.patterns import varied
from circuitnet.analysis.equivalence.solver_process import ask, seconds_until
from circuitnet.logic.aig import FALSE, Aig

_WITNESSES, _COPIES = 32, 16  # for one simulation; each copy goes on under inputs of its own
_RUNS = _WITNESSES * _COPIES
_ONES = (1 << _RUNS) - 1
_QUIET_CYCLES = 8  # without a split, after which simulation has told what it can


def signals_correspond(machine: Machine, depth: int, deadline: float) -> bool:
    """Whether a child process proves the pairs equal in every cycle. False proves nothing."""
    seconds = seconds_until(deadline)
    return ask(__name__, (machine, depth, seconds), seconds) == b"True"


def serve() -> None:
    machine, depth, seconds = pickle.load(sys.stdin.buffer)
    print(SignalGuess(machine, time.monotonic() + seconds).prove(depth), end="")


class SignalGuess:
    """Classes of the nodes of a machine's graph. Only a child process may use this."""

    def __init__(self, machine: Machine, deadline: float) -> None:
        self._machine, self._deadline, self._random = machine, deadline, Random(0)
        state = [_ONES * bit for bit in machine.initial]
        first = machine.given([0] * machine.free_count, state)
        self._classes = Classes(evaluate(machine.aig, first, _ONES), _ONES)
        self._simulate(state, [])

    def prove(self, depth: int) -> bool:
        return self._weaken(depth, from_reset=True) and self._weaken(depth + 1, from_reset=False)

    def _weaken(self, cycles: int, from_reset: bool) -> bool:
        """Whether a guess that implies the pairs holds in all these cycles from reset.

        Not from reset: whether it holds in the last of them, if it held in the others.
        """
        machine, free = self._machine, self._machine.free_count
        while self._implies_pairs():
            aig = Aig(free * cycles + len(machine.initial))
            state: Sequence[int] = machine.initial if from_reset else aig.inputs[free * cycles :]
            assumed: list[Pair] = []
            claims: list[Pair] = []
            for cycle in range(cycles):
                more, state = self._cycle(aig, aig.inputs[free * cycle : free * (cycle + 1)], state)
                (claims if from_reset or cycle == cycles - 1 else assumed).extend(more)
            witnesses = self._refute(aig, assumed, claims)
            if not witnesses:
                return witnesses is not None
            columns = _columns(witnesses, len(aig.inputs))
            start = (
                [_ONES * bit for bit in machine.initial] if from_reset else columns[free * cycles :]
            )
            self._simulate(start, [columns[free * at : free * (at + 1)] for at in range(cycles)])
        return False

    def _implies_pairs(self) -> bool:
        label, phase = self._classes.label, self._classes.phase
        return all(
            label[a >> 1] == label[b >> 1] and phase[a >> 1] ^ phase[b >> 1] == (a ^ b) & 1
            for a, b in self._machine.pairs
        )

    def _cycle(
        self, aig: Aig, free: Sequence[int], state: Sequence[int]
    ) -> tuple[list[Pair], list[int]]:
        """Add a cycle in which gates read the first of each class: its claims, and next state."""
        machine, label, phase = self._machine, self._classes.label, self._classes.phase
        old, copy, claims = machine.aig, [FALSE, *machine.given(free, state)], []
        firsts: dict[int, int] = {}
        for node in range(len(old)):
            if node >= old.first_gate:
                a, b = old.left[node], old.right[node]
                copy.append(aig.both(copy[a >> 1] ^ a & 1, copy[b >> 1] ^ b & 1))
            first = firsts.setdefault(label[node], copy[node] ^ phase[node]) ^ phase[node]
            if first != copy[node]:
                claims.append((copy[node], first))
                copy[node] = first
        return claims, [copy[a >> 1] ^ a & 1 for a in machine.next_state]

    def _refute(
        self, aig: Aig, assumed: list[Pair], claims: list[Pair]
    ) -> list[dict[int, int]] | None:
        """Inputs that break some claims: none if all hold, and None if the solver cannot tell."""
        from circuitnet.analysis.equivalence.sat import Prover

        prover, witnesses = Prover(aig), []
        for a, b in assumed:
            prover.assume(a, b)
        self._random.shuffle(claims)
        for a, b in claims:
            prover.load(a, b)
            answer = prover.equal(a, b, 10**8, self._deadline)
            if answer is None:
                return None
            if not answer:
                witnesses.append(prover.witness())
                if len(witnesses) == _WITNESSES:
                    break
        return witnesses

    def _simulate(self, state: list[int], inputs: list[list[int]]) -> None:
        """Split the classes by a run under these inputs, and then under random ones."""
        machine, quiet = self._machine, 0
        while inputs or quiet < _QUIET_CYCLES:
            free = inputs.pop(0) if inputs else varied(machine.free_count, _RUNS, self._random)
            values = evaluate(machine.aig, machine.given(free, state), _ONES)
            state = columns_of(machine.next_state, values, _ONES)
            quiet = 0 if self._classes.refine(values, _ONES) else quiet + 1


def _columns(witnesses: list[dict[int, int]], count: int) -> list[int]:
    """A column for each input, with the witnesses repeated to fill every place."""
    columns = [0] * count
    for place, witness in enumerate(witnesses):
        places = sum(1 << at for at in range(place, _RUNS, len(witnesses)))
        for node, bit in witness.items():
            columns[node - 1] |= places * bit
    return columns
