"""Handing a call's checked values to the engines, piece by piece.

`CombinationalDispatch` cuts an array of independent vectors into ranges, which threads share.
`ClockedDispatch` cuts time into ranges of cycles, which must run in order, and shares the
independent runs of each range among threads. Values are converted a piece at a time, so the
temporary arrays stay small.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from circuitnet.engine.interface import (
    ClockedEngine,
    Engine,
    Field,
    OneRunEngine,
    PortWidths,
    RowFunction,
    Settling,
)
from circuitnet.engine.runner import Options, Runner, combinational, many_runs, one_run
from circuitnet.engine.state import State
from circuitnet.model.circuit import Circuit
from circuitnet.model.immutable import cached_property
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array
from circuitnet.simulation.ports import Inputs, Results

_RUNS_A_THREAD = 4096


class ClockedDispatch:
    """The engines that run cycles, for chosen nodes of a circuit. The caller keeps the state."""

    def __init__(
        self, circuit: Circuit, nodes: Indices, engine: str, settling: Settling | None = None
    ) -> None:
        self.circuit, self.nodes, self._engine, self._settling = circuit, nodes, engine, settling
        # `hold` for a single cycle. Once the engine is final, because the user named it or `auto`
        # has reached `jit`, this becomes that engine's own method, which skips the dispatch.
        self.one_cycle: Callable[[State, int, int, bool], int] = self.hold
        self._final: OneRunEngine | None = None

    def at_reset(self) -> State:
        return State.at_reset(self.circuit)

    def hold(self, state: State, inputs: int, cycles: int, clock: bool) -> int:
        """Run cycles of a single run on the same input bits, and return the last output bits."""
        runner = self._one_run
        name = runner.choose(1, 1, cycles) if self._engine == "auto" else self._engine
        engine, piece = runner.engine(name), runner.cycles_a_piece(name, 1, 0)
        if name in (self._engine, "jit"):
            self.one_cycle, self._final = engine.hold, engine
        for first in range(0, cycles, piece):
            outputs = engine.hold(state, inputs, min(piece, cycles - first), clock)
        return outputs

    def quicken(self, slow: RowFunction, ports: PortWidths, clock: bool) -> RowFunction | None:
        """As `OneRunEngine.quicken`, or None until the engine is final."""
        return self._final.quicken(slow, ports, clock) if self._final else None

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
        """Run cycles, and fill `results` with the last ones. Without `clock`, the state is kept.

        `given` has a value for each cycle and run, a value for each run, or just one value.
        """
        self.advance_part(state, given, results, cycles, range(cycles), options, clock)

    def advance_part(
        self,
        state: State,
        given: Inputs,
        results: Results | None,
        cycles: int,
        part: range,
        options: Options,
        clock: bool,
    ) -> None:
        """Do the `part` of what `advance` does that lies in this range of its cycles."""
        runs = state.runs
        runner: Runner[Any] = self._one_run if runs == 1 else self._many_runs
        if options.engine == "auto":
            threads = min(options.thread_count, -(-runs // _RUNS_A_THREAD))
            options = Options(runner.choose(runs, threads, len(part)), threads)
        held = given.fields(0, runs) if given.count <= runs else None
        unseen = cycles - (results.shape[0] if results else 0)
        first = part.start
        while first < part.stop:
            filled = None if first < unseen else results
            overhead = (0 if held else given.overhead) + (filled.overhead if filled else 0)
            stop = first + runner.cycles_a_piece(options.engine, runs, overhead)
            stop = min(stop, part.stop, cycles if filled else unseen)
            count = stop - first
            fields = given.fields(first * runs, stop * runs) if held is None else held
            with ExitStack() as stack:
                span = (first - unseen) * runs, (stop - unseen) * runs
                flat = stack.enter_context(filled.fields(*span)) if filled else []
                outputs = [Field(f.values.reshape(count, runs), f.width) for f in flat]
                work = _Piece(state, _over_time(fields, count, runs), outputs, count, clock)
                runner.run(options, runs, work, cycles=count)
            first = stop

    @cached_property
    def _one_run(self) -> Runner[OneRunEngine]:
        return one_run(self.circuit, self.nodes, self._settling)

    @cached_property
    def _many_runs(self) -> Runner[ClockedEngine]:
        return many_runs(self.circuit, self.nodes, self._settling)


@dataclass(frozen=True)
class _Piece:
    """A range of cycles. Calling it runs them for the runs from `start` to `stop`."""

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


class CombinationalDispatch:
    """The engines for chosen nodes of a combinational circuit."""

    def __init__(self, circuit: Circuit, nodes: Indices) -> None:
        self.circuit = circuit
        self._runner = combinational(circuit, nodes)

    def cuda(self) -> Any:
        """The engine itself, for arrays that are on the GPU already."""
        return self._runner.engine("cuda")

    def arrays(self, given: Inputs, results: Results, options: Options) -> None:
        """Fill `results` from arrays of integers."""

        def work(engine: Engine, start: int, stop: int) -> None:
            with results.fields(start, stop) as outputs:
                if not engine.integers(given.fields(start, stop), outputs, stop - start):
                    given.check()

        overhead = given.overhead + results.overhead
        ports = len(self.circuit.input_nodes) + len(results.arrays)
        self._runner.run(options, given.count, work, overhead, fields=ports)

    def packed(self, words: Array, out: Array, options: Options) -> None:
        """Fill `out` from packed words."""
        if np.may_share_memory(words, out):
            words = words.copy()
        in_rows = words.strides[1] == out.strides[1] == 8

        def work(engine: Engine, start: int, stop: int) -> None:
            source, target = words[:, start // 64 : stop // 64], out[:, start // 64 : stop // 64]
            if in_rows:
                engine.packed(source, target)
            else:
                staged = np.empty(target.shape, np.uint64)
                engine.packed(source.copy(), staged)
                target[:] = staged

        overhead = 0 if in_rows else 1e-10 * (len(words) + len(out))
        self._runner.run(options, 64 * words.shape[1], work, overhead)
