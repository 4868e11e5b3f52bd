"""The `cuda` engine against `jit` on every core. It needs an NVIDIA GPU, and the `cuda` extra."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import circuitnet as cn
from benchmarks.measure import Row, Unavailable, best, corpus, faster, within
from benchmarks.packed import random_words
from circuitnet.engine.cuda.device import started_cupy
from circuitnet.engine.runner import Options
from circuitnet.engine.search import find_true
from circuitnet.logic.lowering import graph_of

CIRCUITS = ["sin", "multiplier", "voter", "mem_ctrl", "hyp"]
INTEGERS = 2**26
SEARCHED_BITS = 17  # of each factor


def rows() -> Iterator[Row]:
    try:
        cupy = started_cupy()
    except cn.CircuitError as error:
        raise Unavailable(f"nothing was measured, since there is no GPU to use.\n{error}") from None
    for name in CIRCUITS:
        yield from _packed(cupy, name)
    yield from _integers(cupy)
    yield _search()
    sin = cn.load(corpus("epfl/sin.aig"))
    ours, theirs = (best(partial(cn.activity, sin, "all", engine=e)) for e in ("cuda", "jit"))
    yield faster('`activity(sin, "all")`', ours, "jit", theirs)


def _packed(cupy: Any, name: str) -> Iterator[Row]:
    """In billions of gate evaluations a second."""
    circuit = cn.load(corpus(f"epfl/{name}.aig"))
    words = random_words(circuit)
    cuda, jit = cn.Simulator(circuit, "cuda"), cn.Simulator(circuit, "jit")
    expected, there = jit.simulate_packed(words), cupy.asarray(words)
    out, out_there = cuda.simulate_packed(words), cuda.simulate_packed(there)
    assert np.array_equal(out, expected)
    assert np.array_equal(cupy.asnumpy(out_there), expected)
    billions = circuit.neuron_count * 64 * words.shape[1] / 1e9
    theirs = billions / best(partial(jit.simulate_packed, words, out))
    for place, arrays in (("device", (there, out_there)), ("host", (words, out))):
        ours = billions / _finished(cupy, partial(cuda.simulate_packed, *arrays))
        work = f"{name}, packed in {place} memory, billions of gates a second"
        yield Row(work, f"{ours:,.0f}", f"jit {theirs:,.0f}", ours / theirs)


def _integers(cupy: Any) -> Iterator[Row]:
    a, b = np.random.default_rng(0).integers(2**16, size=(2, INTEGERS))
    there = {"a": cupy.asarray(a), "b": cupy.asarray(b)}
    cuda, jit = (cn.Simulator(cn.builders.multiplier(16), e) for e in ("cuda", "jit"))
    [product] = cuda.simulate(there).values()
    assert np.array_equal(cupy.asnumpy(product), a * b)
    ours, work = _finished(cupy, partial(cuda.simulate, there)), "2^26 products, in device memory"
    yield faster(work, ours, "jit", best(partial(jit.simulate, a=a, b=b)))
    yield within(work, ours, "CuPy on `a * b`", _finished(cupy, lambda: there["a"] * there["b"]))


def _search() -> Row:
    n = SEARCHED_BITS
    head = f"circuit f(a[{n}], b[{n}]) -> differ[{2 * n}]"
    miter = cn.parse(f"{head}\n differ = multiplier(a, b) ^ multiplier(b, a)")

    def search(engine: str) -> None:
        graph = graph_of(miter, miter.output_nodes.nodes)
        assert find_true(*graph, Options(engine), lambda: None) is None

    ours, theirs = (best(partial(search, engine), 1) for engine in ("cuda", "jit"))
    return faster(f"a * b = b * a on all 2^{2 * n} vectors, with compiling", ours, "jit", theirs)


def _finished(cupy: Any, job: Callable[[], object]) -> float:
    """The time until the GPU has done the work, since a launch returns at once."""
    return best(lambda: (job(), cupy.cuda.Device().synchronize()))
