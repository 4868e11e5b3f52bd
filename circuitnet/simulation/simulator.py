"""Simulating a circuit on integers, on arrays, or on packed words."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from circuitnet.engine.interface import Engine
from circuitnet.engine.runner import ENGINES, Runner
from circuitnet.engine.threads import usable_cores
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, listing, suggest
from circuitnet.model.limits import limits
from circuitnet.model.names import find_signals
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array, Value, check_range, from_bits, to_bits
from circuitnet.simulation.columns import Inputs, Results
from circuitnet.simulation.packing import check_words
from circuitnet.simulation.stimulus import stimulus


class Simulator:
    """Runs one circuit, and keeps its compiled code from call to call.

    `engine` is "layers", "tape" or "jit", which give identical results, or "auto" for whichever
    the work repays. `threads=None` uses every core that the process may. `probes` are names or
    patterns of inner signals to add to the results. `compact` gives the smallest unsigned types.
    """

    def __init__(
        self,
        circuit: Circuit | Neuron,
        engine: str = "auto",
        threads: int | None = None,
        probes: str | Iterable[str] = (),
        compact: bool = False,
    ) -> None:
        if engine not in ENGINES:
            hint = suggest(str(engine), ENGINES) or f"; the engines are {listing(ENGINES)}"
            raise CircuitError(f"there is no engine {engine!r}{hint}")
        if threads is not None and (not isinstance(threads, int | np.integer) or threads < 1):
            raise CircuitError(f"threads is a whole number from 1, or None, not {threads!r}")
        self.circuit = circuit = as_circuit(circuit)
        self.engine, self.threads, self.compact = engine, threads, compact
        signals = dict(circuit.output_nodes) | find_signals(circuit, probes)
        self.input_widths = circuit.inputs
        self.output_widths = {name: len(nodes) for name, nodes in signals.items()}
        self._runner = Runner(circuit, np.concatenate([np.zeros(0, np.int32), *signals.values()]))

    def simulate(self, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
        """Each output and probe: integers for integers, and arrays of the same shape for arrays."""
        values = stimulus(self.circuit, inputs, named)
        if all(isinstance(value, int) for value in values.values()):
            return self._one(values)
        given = Inputs(values, self.input_widths)
        results = Results(self.output_widths, given.shape, self.compact)

        def work(engine: Engine, start: int, stop: int) -> None:
            with results.fields(start, stop) as outputs:
                if not engine.integers(given.fields(start, stop), outputs, stop - start):
                    given.check()

        overhead = given.overhead + results.overhead
        self._runner.run(self.engine, given.count, self._threads(), work, overhead)
        return results.arrays

    def simulate_packed(self, words: Array, out: Array | None = None) -> Array:
        """From `uint64[input bits, n]` to `uint64[output bits, n]`, 64 vectors in each word.

        Rows are bits in port order, low bit first; bit `j` of column `i` is vector `64*i + j`.
        """
        words = check_words(words, self.input_widths, "words", "input")
        if out is None:
            shape = sum(self.output_widths.values()), words.shape[1]
            limits.check("result_bytes", 8 * shape[0] * shape[1], "bytes of results in one call")
            result = np.empty(shape, np.uint64)
        else:
            result = check_words(out, self.output_widths, "out", "output")
            if result.shape[1] != words.shape[1] or not result.flags.writeable:
                raise CircuitError(
                    f"out must be writable, with {words.shape[1]:,} columns as words has"
                )
            if np.may_share_memory(words, result):
                words = words.copy()
        in_rows = words.strides[1] == result.strides[1] == 8

        def work(engine: Engine, start: int, stop: int) -> None:
            source, target = words[:, start // 64 : stop // 64], result[:, start // 64 : stop // 64]
            if in_rows:
                engine.packed(source, target)
            else:
                staged = np.empty(target.shape, np.uint64)
                engine.packed(source.copy(), staged)
                target[:] = staged

        overhead = 0 if in_rows else 1e-10 * (len(words) + len(result))
        self._runner.run(self.engine, 64 * words.shape[1], self._threads(), work, overhead)
        return result if out is None else out

    def _one(self, values: dict[str, Any]) -> dict[str, Value]:
        bits: list[int] = []
        for name, width in self.input_widths.items():
            check_range(values[name], width, f"input {name!r}")
            bits += to_bits(values[name], width)
        name = self._runner.choose(1, 1) if self.engine == "auto" else self.engine
        results, row = self._runner.engine(name).one(bits), 0
        outputs: dict[str, Value] = {}
        for name, width in self.output_widths.items():
            outputs[name] = from_bits(results[row : row + width])
            row += width
        return outputs

    def _threads(self) -> int:
        return int(self.threads or usable_cores())

    def __reduce__(self) -> tuple[Any, ...]:
        # Machine code cannot travel; the copy compiles its own.
        probes = [name for name in self.output_widths if name not in self.circuit.output_nodes]
        return Simulator, (self.circuit, self.engine, self.threads, probes, self.compact)


def simulate(circuit: Circuit | Neuron, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
    """The circuit's outputs, for a value or an array on each input.

    Compiled code stays with the circuit, so repeated calls get faster as the work adds up.
    """
    circuit = as_circuit(circuit)
    if Simulator not in circuit.derived:
        circuit.derived[Simulator] = Simulator(circuit)
    simulator: Simulator = circuit.derived[Simulator]
    return simulator.simulate(inputs, **named)
