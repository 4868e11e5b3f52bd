"""Running a clocked circuit's cycles on users' values: axis 0 is time, and axis 1 is runs."""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from circuitnet.engine.interface import ClockedEngine, Field
from circuitnet.engine.runner import Options, Runner, clocked
from circuitnet.engine.state import State
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.simulation.columns import Inputs, Results

_RUNS_A_THREAD = 4096


@dataclass(frozen=True)
class Clock:
    """The engines for chosen nodes of a clocked circuit. States come and go."""

    circuit: Circuit
    nodes: Indices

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
        """Run cycles. `given` has a value for each cycle and run, for each run, or just one."""
        runs = state.runs
        runner = self._one_run if runs == 1 else self._many_runs
        if options.engine == "auto":
            threads = min(options.thread_count, -(-runs // _RUNS_A_THREAD))
            options = Options(runner.choose(runs, threads, cycles), threads)
        held = given.fields(0, runs) if given.count <= runs else None
        overhead = (0 if held else given.overhead) + (results.overhead if results else 0)
        piece = runner.cycles_a_piece(options.engine, runs, overhead)
        for first in range(0, cycles, piece):
            count = min(piece, cycles - first)
            span = first * runs, (first + count) * runs
            inputs = _over_time(given.fields(*span) if held is None else held, count, runs)
            with ExitStack() as stack:
                flat = stack.enter_context(results.fields(*span)) if results else []
                outputs = [f._replace(values=f.values.reshape(count, runs)) for f in flat]
                work = _Piece(state, inputs, outputs, count, clock)
                runner.run(options, runs, work, cycles=count)

    @cached_property
    def _one_run(self) -> Runner[ClockedEngine]:
        return clocked(self.circuit, self.nodes, one_run=True)

    @cached_property
    def _many_runs(self) -> Runner[ClockedEngine]:
        return clocked(self.circuit, self.nodes, one_run=False)


@dataclass(frozen=True)
class _Piece:
    state: State
    inputs: list[Field]
    outputs: list[Field]
    cycles: int
    clock: bool

    def __call__(self, engine: ClockedEngine, start: int, stop: int) -> None:
        inputs, outputs = (
            [Field(values[:, start:stop], width, True) for values, width, _ in fields]
            for fields in (self.inputs, self.outputs)
        )
        engine.cycles(self.state.select(start, stop), inputs, outputs, self.cycles, self.clock)


def _over_time(fields: list[Field], cycles: int, runs: int) -> list[Field]:
    """Flat fields as `[cycles, runs]`, with no stride along an axis that they do not vary on."""
    shaped = []
    for values, width, _ in fields:
        across = values.itemsize * (len(values) > 1)
        strides = across * runs * (len(values) > runs), across
        shaped.append(Field(np.ndarray((cycles, runs), values.dtype, values, 0, strides), width))
    return shaped
