"""Running a combinational circuit on independent vectors: one, arrays of them, or packed words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from circuitnet.engine.interface import Engine
from circuitnet.engine.runner import Options, combinational
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array, check_range, from_bits, to_bits
from circuitnet.simulation.columns import Inputs, Results


class Vectors:
    """The engines for chosen nodes of a combinational circuit; `widths` groups the nodes."""

    def __init__(self, circuit: Circuit, nodes: Indices, widths: Mapping[str, int]) -> None:
        self.circuit = circuit
        self._inputs, self._outputs = circuit.inputs, widths
        self._runner = combinational(circuit, nodes)

    def one(self, values: Mapping[str, Any], engine: str) -> dict[str, int]:
        bits: list[int] = []
        for name, width in self._inputs.items():
            check_range(values[name], width, f"input {name!r}")
            bits += to_bits(values[name], width)
        chosen = self._runner.choose(1, 1) if engine == "auto" else engine
        results, row = self._runner.engine(chosen).one(bits), 0
        outputs = {}
        for name, width in self._outputs.items():
            outputs[name] = from_bits(results[row : row + width])
            row += width
        return outputs

    def arrays(self, given: Inputs, results: Results, options: Options) -> None:
        def work(engine: Engine, start: int, stop: int) -> None:
            with results.fields(start, stop) as outputs:
                if not engine.integers(given.fields(start, stop), outputs, stop - start):
                    given.check()

        self._runner.run(options, given.count, work, given.overhead + results.overhead)

    def packed(self, words: Array, out: Array, options: Options) -> None:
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
