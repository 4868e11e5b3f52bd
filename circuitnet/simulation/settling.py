"""Running a circuit that is not synchronous, by running the synchronous one that stands for it.

`circuitnet.timing` makes that circuit. Here a caller's state is shown to the engines as that
circuit's own, and a row that does not settle is found, undone and reported.
"""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from circuitnet.engine.interface import PortWidths, RowFunction
from circuitnet.engine.runner import Options
from circuitnet.engine.state import State
from circuitnet.model.circuit import Circuit
from circuitnet.model.controls import Element
from circuitnet.model.errors import CircuitError, Problem, listing
from circuitnet.model.indexing import Indices
from circuitnet.model.limits import limits
from circuitnet.model.names import names_of
from circuitnet.simulation.dispatch import ClockedDispatch
from circuitnet.simulation.ports import Inputs, Results
from circuitnet.system.forks import no_fork

if TYPE_CHECKING:
    from circuitnet.timing.lowered import Lowered

T = TypeVar("T")

_GROWTH = 4  # from one stretch of rows to the next, between looks at whether all have settled
_WATCHED_PASSES = 4  # of a circuit that is stuck, to see which of its bits keep changing
_MOST_NAMES = 8


class SettlingDispatch(ClockedDispatch):
    """Like its base, except that a row without `clock` still stores what latches and loops take."""

    def __init__(self, circuit: Circuit, nodes: Indices, engine: str) -> None:
        with no_fork:
            from circuitnet.timing.rows import lower_rows

        super().__init__(circuit, nodes, engine)
        self._whole, self._first_half = lower_rows(circuit, nodes)
        self._dispatches = {
            lowered: ClockedDispatch(lowered.circuit, lowered.nodes, engine, lowered.settling)
            for lowered in (self._whole, self._first_half)
        }

    def at_reset(self) -> State:
        hidden = self._whole.circuit.initial[len(self.circuit.initial) :]
        return State.at_reset(self.circuit, hidden)

    def hold(self, state: State, inputs: int, cycles: int, clock: bool) -> int:
        lowered = self._whole if clock else self._first_half
        dispatch, view = self._dispatches[lowered], _view(state, lowered)

        def run(rows: range, clock: bool) -> int:
            hold = dispatch.one_cycle if len(rows) == 1 else dispatch.hold
            return hold(view, inputs, len(rows), clock)

        return self._run_rows(state, cycles, run, clock)

    def quicken(self, slow: RowFunction, ports: PortWidths, clock: bool) -> RowFunction | None:
        if self._whole.settling:  # Each row must then be checked, and perhaps undone.
            return slow
        lowered = self._whole if clock else self._first_half
        return self._dispatches[lowered].quicken(slow, ports, True)

    def advance(
        self,
        state: State,
        given: Inputs,
        results: Results | None,
        cycles: int,
        options: Options,
        *,
        clock: bool = True,
    ) -> None:
        lowered = self._whole if clock else self._first_half
        dispatch, view = self._dispatches[lowered], _view(state, lowered)

        def run(rows: range, clock: bool) -> None:
            dispatch.advance_part(view, given, results, cycles, rows, options, clock)

        self._run_rows(state, cycles, run, clock)

    def _run_rows(
        self, state: State, count: int, run: Callable[[range, bool], T], clock: bool
    ) -> T:
        """Run rows in ever longer stretches, and in shorter ones again to find one that fails."""
        settling = self._whole.settling
        if settling is None:
            return run(range(count), True)
        word, place = divmod(settling.stuck, 64)
        before = checkpoint = deepcopy(state)
        done, size = 0, 1
        while True:
            rows = range(done, min(done + size, count))
            result = run(rows, clock)
            stuck = state.flip_flops[word] >> place & 1
            if not stuck.any():
                if rows.stop == count:
                    state.rows_done[0] += count * (clock or not settling.pulses)
                    return result
                done, size, checkpoint = rows.stop, size * _GROWTH, deepcopy(state)
            elif len(rows) > 1:
                size = max(1, len(rows) // _GROWTH**2)
                state.overwrite(checkpoint)
            else:
                failed_run = int(stuck.argmax())
                changing = np.zeros(len(self.circuit.initial), bool)
                for _ in range(_WATCHED_PASSES):
                    old = state.bits()[: len(changing), failed_run]
                    run(rows, False)
                    changing |= old != state.bits()[: len(changing), failed_run]
                state.overwrite(before)
                raise self._error(state, done, failed_run, changing)

    def _error(
        self, state: State, row: int, run: int, changing: np.typing.NDArray[np.bool_]
    ) -> CircuitError:
        circuit, controls = self.circuit, self.circuit.all_controls
        when = f"{circuit.row} {state.rows_done[0] + row + 1:,}"
        when += f" of the run at index {run:,}" * (state.runs > 1)
        on_loops = controls.elements == Element.LOOP
        if not changing.any():
            message = f"{circuit.title} does not settle in {when}, within {limits.settle_steps:,}"
            return CircuitError(f"{message} steps (circuitnet.limits.settle_steps)")
        if (changing & on_loops).any():
            # Loops are numbered from the inputs on, so the first is not just following another.
            changing = on_loops & (controls.loops == controls.loops[changing & on_loops].min())
        bits = np.flatnonzero(changing)
        bits = bits[np.argsort(controls.lines[bits], kind="stable")]
        names = names_of(circuit, circuit.uncut()[circuit.first_state_bit + bits], _MOST_NAMES + 1)
        through = listing(dict.fromkeys(names), _MOST_NAMES)  # two rails share a name
        message = (
            f"the loop through {through} does not settle in {when}\n"
            "it keeps changing itself; to watch it oscillate, give the gates delays"
        )
        return CircuitError(Problem(message, circuit.source, int(controls.lines[bits[0]])))


def clocked_dispatch(circuit: Circuit, nodes: Indices, engine: str) -> ClockedDispatch:
    """What runs the rows of any circuit, and shows these of its nodes."""
    return (ClockedDispatch if circuit.is_synchronous else SettlingDispatch)(circuit, nodes, engine)


def _view(state: State, lowered: Lowered) -> State:
    """The same arrays, as the state of the circuit that stands for the state's own."""
    if lowered not in state.views:
        state.views[lowered] = State(lowered.circuit, state.flip_flops, state.memories)
    return state.views[lowered]
