"""Choosing an engine for each job, building it when first needed, and splitting the job up."""

from __future__ import annotations

import sys
from collections.abc import Callable

from circuitnet.engine.costs import STARTING_LLVM, estimate
from circuitnet.engine.interface import Engine
from circuitnet.engine.threads import share
from circuitnet.engine.uncompiled import Uncompiled
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices

ENGINES = ("auto", "layers", "tape", "jit")

# A piece of a job should dwarf the Python around it, yet leave threads even and Ctrl-C prompt.
_SHORTEST_PIECE, _LONGEST_PIECE = 3e-4, 2e-2
_PIECES_A_THREAD = 16


class Runner:
    """The engines for chosen nodes of a circuit, and the work asked of them so far."""

    def __init__(self, circuit: Circuit, nodes: Indices) -> None:
        self._circuit, self._nodes = circuit, nodes
        self._costs = estimate(circuit, len(nodes))
        self._built: dict[str, Engine] = {}
        self._calls = self._vectors = 0

    def choose(self, vectors: int, threads: int) -> str:
        """The engine that would have been quickest for all the work so far, this job included.

        So a faster engine is built just when going without has cost as much as building it.
        """
        self._calls += 1
        self._vectors += vectors
        starting = 0 if "llvmlite.binding" in sys.modules else STARTING_LLVM

        def total(name: str) -> float:
            cost = self._costs[name]
            build = cost.build + (0 if name == "layers" else starting)
            running = cost.running(self._calls, self._vectors // threads)
            return running if name in self._built else build + running

        return min(self._costs, key=total)

    def engine(self, name: str) -> Engine:
        # Two threads may both build it, which wastes a little time and needs no lock.
        if name not in self._built:
            if name == "layers":
                self._built[name] = Uncompiled(self._circuit, self._nodes)
            else:
                from circuitnet.engine.compiled import Compiled

                self._built[name] = Compiled(name, self._circuit, self._nodes)
        return self._built[name]

    def run(
        self,
        name: str,
        vectors: int,
        threads: int,
        work: Callable[[Engine, int, int], None],
        overhead: float = 0,
    ) -> None:
        """Call `work(engine, start, stop)` on pieces; `overhead` is its own time for a vector."""
        if name == "auto":
            name = self.choose(vectors, threads)
        engine = self.engine(name)
        each = self._costs[name].vector + overhead + 1e-12
        if name == "layers":
            threads = 1  # its many short numpy calls would only fight over the GIL
        even = vectors * each / (threads * _PIECES_A_THREAD) if threads > 1 else _LONGEST_PIECE
        piece = min(
            int(min(max(even, _SHORTEST_PIECE), _LONGEST_PIECE) / each), engine.most_vectors
        )
        piece = max(1, piece // engine.least_vectors) * engine.least_vectors
        share(lambda start, stop: work(engine, start, stop), vectors, piece, threads)
