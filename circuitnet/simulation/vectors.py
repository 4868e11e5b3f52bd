"""Running a combinational circuit on independent vectors: arrays of them, or packed words."""

from __future__ import annotations

from typing import Any

import numpy as np

from circuitnet.engine.interface import Engine
from circuitnet.engine.runner import Options, combinational
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array
from circuitnet.simulation.columns import Inputs, Results


class Vectors:
    """The engines for chosen nodes of a combinational circuit."""

    def __init__(self, circuit: Circuit, nodes: Indices) -> None:
        self.circuit = circuit
        self._runner = combinational(circuit, nodes)

    def cuda(self) -> Any:
        """The engine itself, for arrays that are on the GPU already."""
        return self._runner.engine("cuda")

    def arrays(self, given: Inputs, results: Results, options: Options) -> None:
        def work(engine: Engine, start: int, stop: int) -> None:
            with results.fields(start, stop) as outputs:
                if not engine.integers(given.fields(start, stop), outputs, stop - start):
                    given.check()

        overhead = given.overhead + results.overhead
        ports = len(self.circuit.input_nodes) + len(results.arrays)
        self._runner.run(options, given.count, work, overhead, fields=ports)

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
