"""Searching by simulation for an input vector that makes an output of a graph 1.

Equivalence checking uses this on a miter, where such a vector is a counterexample. The vectors,
all of them or random ones, are generated inside the compiled code, which only reports whether any
output was 1. The one piece of the search in which that happens is run again to find the vector. A
GPU reports the vector itself.

Importing this module starts LLVM.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from circuitnet.engine.compiler.stages import Graph
from circuitnet.engine.costs import compiled_costs
from circuitnet.engine.cuda.search import CudaSearch
from circuitnet.engine.native.bulk import Compiled
from circuitnet.engine.native.generators import Generator
from circuitnet.engine.native.runtime import SLOT_VECTORS
from circuitnet.engine.runner import Options, Runner
from circuitnet.logic.aig import Aig
from circuitnet.model.bits import from_bits, lowest_bit

_SECONDS_A_PIECE = 0.002  # between two looks at the clock in a random search
_SECONDS_A_ROUND_TRIP = 0.02  # to a GPU, which is idle for some microseconds after each


class _Found(Exception):
    """Carries a vector out of the thread that found it, and so stops the other threads."""


def find_true(
    aig: Aig, outputs: Sequence[int], options: Options, check_time: Callable[[], None]
) -> int | None:
    """Try every vector, and return one for which some output is 1, or None if there is none.

    Input `i` is bit `i` of the result. `check_time` is called often, and may raise to give up.
    """
    any_output = aig.any(outputs)
    if options.engine == "cuda":
        return _find_true_on_gpu(aig, any_output, check_time)
    source, gates = Generator.counting(range(len(aig.inputs))), aig.gate_count
    graph = Graph(aig, len(aig.inputs))
    runner = Runner(compiled_costs(gates, 0), lambda name: Compiled(name, graph, [any_output]))

    def search(engine: Compiled, start: int, stop: int) -> None:
        check_time()
        if (vector := _first_true(engine, source, start, stop - start)) is not None:
            raise _Found(vector)

    try:
        runner.run(options, max(2 ** len(aig.inputs), SLOT_VECTORS), search)
    except _Found as found:
        return int(found.args[0])
    return None


def _find_true_on_gpu(aig: Aig, output: int, check_time: Callable[[], None]) -> int | None:
    search, count = CudaSearch(aig, output), max(2 ** len(aig.inputs), SLOT_VECTORS)
    each = compiled_costs(aig.gate_count + len(aig.inputs) + 1, 0)["cuda"].vector
    piece = max(1, int(_SECONDS_A_ROUND_TRIP / each) // SLOT_VECTORS) * SLOT_VECTORS
    for start in range(0, count, piece):
        check_time()
        if (vector := search.first_true(start, min(start + piece, count))) is not None:
            return vector
    return None


def find_true_at_random(
    aig: Aig, outputs: Sequence[int], seconds: float, seed: int, check_time: Callable[[], None]
) -> int | None:
    """Like `find_true`, but try random vectors for about `seconds`, so None proves nothing.

    The time is turned into a number of vectors by estimate, so that a seed repeats its result.
    """
    each = compiled_costs(aig.gate_count, len(aig.inputs))["tape"].vector
    engine = Compiled("tape", Graph(aig, len(aig.inputs)), [aig.any(outputs)])
    source = Generator.of({"inputs": len(aig.inputs)}, seed)
    piece = max(1, int(_SECONDS_A_PIECE / each) // engine.least_vectors) * engine.least_vectors
    for start in range(0, int(seconds / each), piece):
        check_time()
        if (vector := _first_true(engine, source, start, piece)) is not None:
            return vector
    return None


def _first_true(engine: Compiled, source: Generator, start: int, count: int) -> int | None:
    """The first of `count` vectors from number `start` that makes the engine's one output 1."""
    if not engine.fires(source, start, count):
        return None
    words, fired = source.words(start, count), np.empty((1, count // 64), np.uint64)
    engine.packed(words, fired)
    word = int(np.flatnonzero(fired)[0])
    place = lowest_bit(int(fired[0, word]))
    return from_bits(row >> place & 1 for row in words[:, word].tolist())
