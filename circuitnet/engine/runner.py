"""Choosing an engine for each job, building it when first needed, and splitting the job up.

A faster engine takes longer to build, and the work still to come is unknown. So `auto` follows the
break-even rule of the ski rental problem: it builds the faster engine once that would have paid for
itself on the work asked for so far.

A job is cut into pieces of at most about 20 ms, which threads share. Machine code cannot be
interrupted, so Ctrl-C takes effect between pieces. The compiled engines are imported only when they
are built, so that a small job never waits for LLVM to load.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Generic, TypeVar

from circuitnet.engine.costs import STARTING_LLVM, Cost, estimate, for_this_processor
from circuitnet.engine.interface import ClockedEngine, Engine, OneRunEngine, Settling
from circuitnet.engine.reference.layers import Layers
from circuitnet.engine.reference.uncompiled import Uncompiled, UncompiledCycles
from circuitnet.logic.lowering import graph_of
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, listing, suggest
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array
from circuitnet.system.allocator import reuse_large_blocks
from circuitnet.system.collector import collector_paused
from circuitnet.system.forks import no_fork
from circuitnet.system.threads import share, usable_cores

ENGINES = ("auto", "layers", "tape", "jit", "cuda")

# In seconds. Longer pieces spend less time in Python; shorter ones balance the threads better,
# and let Ctrl-C through sooner.
_SHORTEST_PIECE, _LONGEST_PIECE = 3e-4, 2e-2
_PIECE_A_FIELD = 2e-5  # seconds that a piece must last for each field, to repay setting it up
_PIECES_A_THREAD = 16
_MOST_STREAMS = 4  # threads that feed one GPU


@dataclass(frozen=True)
class Options:
    """What the user asked for. With `threads=None`, it is every core that the process may use."""

    engine: str = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        engine, threads = self.engine, self.threads
        if engine not in ENGINES:
            hint = suggest(str(engine), ENGINES) or f"; the engines are {listing(ENGINES)}"
            raise CircuitError(f"there is no engine {engine!r}{hint}")
        if threads is not None and (not isinstance(threads, Integral) or threads < 1):
            raise CircuitError(f"threads is a whole number from 1, or None, not {threads!r}")
        if engine == "cuda":
            with no_fork:
                from circuitnet.engine.cuda.device import cupy

            cupy()

    @property
    def thread_count(self) -> int:
        return int(self.threads or usable_cores())


DEFAULT = Options()
E = TypeVar("E", bound=Engine | ClockedEngine)


def combinational(circuit: Circuit, nodes: Indices) -> Runner[Engine]:
    """A runner that evaluates `nodes` for many independent vectors."""

    def build(name: str) -> Engine:
        if name == "layers":
            return Uncompiled(circuit, nodes)
        if name == "cuda":  # On a GPU, wide neurons are gates too.
            with no_fork:
                from circuitnet.engine.cuda.engine import Cuda

            return Cuda(*graph_of(circuit, nodes))
        with no_fork:
            from circuitnet.engine.compiler.stages import combinational_graph
            from circuitnet.engine.native.bulk import Compiled

        return Compiled(name, *combinational_graph(circuit, nodes))

    return Runner(estimate(circuit, len(nodes)), build)


def every_node(circuit: Circuit) -> Callable[[Array, Sequence[Array]], Array]:
    """A function that gives the value of every node, by the reference engine: `Layers.settle`."""
    return Layers(circuit).settle


def one_run(
    circuit: Circuit, nodes: Indices, settling: Settling | None = None
) -> Runner[OneRunEngine]:
    """A runner that gives `nodes` in each cycle of a single run."""

    def build(name: str) -> OneRunEngine:
        if name == "layers":
            return UncompiledCycles(circuit, nodes, settling)
        with no_fork:
            from circuitnet.engine.native.single_run import OneRun

        engine = OneRun(name, circuit, nodes, settling)
        if engine.pass_seconds:
            runner.revise(name, _passes(settling) * engine.pass_seconds)
        return engine

    runner = Runner(_cycle_costs(circuit, nodes, settling), build)
    return runner


def many_runs(
    circuit: Circuit, nodes: Indices, settling: Settling | None = None
) -> Runner[ClockedEngine]:
    """A runner that gives `nodes` in each cycle of many independent runs."""

    def build(name: str) -> ClockedEngine:
        if name == "layers":
            return UncompiledCycles(circuit, nodes, settling)
        with no_fork:
            from circuitnet.engine.native.many_runs import ManyRuns

        return ManyRuns(name, circuit, nodes, settling)

    return Runner(_cycle_costs(circuit, nodes, settling), build)


def _passes(settling: Settling | None) -> int:
    """About how many passes a row takes."""
    return settling.passes * len(settling.levels(True)) if settling else 1


def _cycle_costs(circuit: Circuit, nodes: Indices, settling: Settling | None) -> dict[str, Cost]:
    passes = _passes(settling)
    return {
        name: cost._replace(traversal=passes * cost.traversal, vector=passes * cost.vector)
        for name, cost in estimate(circuit, len(nodes), cycles=True).items()
    }


class Runner(Generic[E]):
    """The engines for chosen nodes of a circuit, and the work asked of them so far."""

    def __init__(self, costs: dict[str, Cost], build: Callable[[str], E]) -> None:
        self._costs = costs
        self._build: Callable[[str], E] = build
        self._built: dict[str, E] = {}
        self._knows_processor = False
        self._calls = self._traversals = self._vectors = 0

    def choose(self, vectors: int, threads: int, cycles: int = 1) -> str:
        """The engine that would have been quickest for all the work so far, this job included.

        So a faster engine is built just when going without has cost as much as building it.
        """
        self._calls += 1
        self._traversals += cycles
        self._vectors += cycles * vectors
        starting = 0 if "llvmlite.binding" in sys.modules else STARTING_LLVM

        def total(name: str) -> float:
            cost = self._costs[name]
            build = cost.build + (0 if name == "layers" else starting)
            running = cost.running(self._calls, self._traversals, self._vectors // threads)
            return running if name in self._built else build + running

        names = [name for name in self._costs if name != "cuda"]
        if not self._knows_processor and min(names, key=total) != "layers":
            self._costs, self._knows_processor = for_this_processor(self._costs), True
        return min(names, key=total)

    def engine(self, name: str) -> E:
        """The engine of this name, which is built on first use."""
        # Two threads may both build it, which wastes a little time and needs no lock.
        if name not in self._built:
            # Without this, a sweep of a 16-bit multiplier over 2**25 vectors takes 0.57 s, not
            # 0.19 s, and `layers` takes 128 ms, not 17 ms, for 10**7 vectors through one neuron.
            reuse_large_blocks()
            self._built[name] = self._build(name) if name == "layers" else self._compile(name)
        return self._built[name]

    def _compile(self, name: str) -> E:
        """Build a compiled engine."""
        # With the collector on, building for EPFL's `div` takes a fifth longer: 0.33 s against
        # 0.27 s for `tape`, and 1.03 s against 0.87 s for `jit`.
        with collector_paused():
            return self._build(name)

    def revise(self, name: str, traversal: float) -> None:
        """Take an engine's own estimate of a traversal, which it has once it is built."""
        self._costs[name] = self._costs[name]._replace(traversal=traversal)

    def cycles_a_piece(self, name: str, runs: int, overhead: float) -> int:
        """How many cycles to ask of an engine at once."""
        cost = self._costs[name]
        return max(1, int(_LONGEST_PIECE / (cost.traversal + runs * (cost.vector + overhead))))

    def run(
        self,
        options: Options,
        vectors: int,
        work: Callable[[E, int, int], None],
        overhead: float = 0,
        cycles: int = 1,
        fields: int = 0,
    ) -> None:
        """Call `work(engine, start, stop)` on pieces that cover `range(vectors)`, on threads.

        The other arguments only size the pieces. `overhead` is the seconds that `work` itself adds
        for each vector, `cycles` how many cycles it runs, and `fields` how many fields it sets up.
        """
        name, threads = options.engine, options.thread_count
        if name == "auto":
            name = self.choose(vectors, threads)
        engine = self.engine(name)
        each = cycles * (self._costs[name].vector + overhead) + 1e-12
        if name == "layers":
            threads = 1  # its many short numpy calls would only fight over the GIL
        if name == "cuda":
            threads = min(threads, _MOST_STREAMS)
        even = vectors * each / (threads * _PIECES_A_THREAD) if threads > 1 else _LONGEST_PIECE
        seconds = max(min(max(even, _SHORTEST_PIECE), _LONGEST_PIECE), fields * _PIECE_A_FIELD)
        piece = min(int(seconds / each), engine.most_vectors)
        piece = max(1, piece // engine.least_vectors) * engine.least_vectors
        share(lambda start, stop: work(engine, start, stop), vectors, piece, threads)
