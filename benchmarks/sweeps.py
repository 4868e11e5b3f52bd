"""`activity` and `sweep` over every input vector, with default threads."""

from collections.abc import Iterator

import numpy as np

import circuitnet as cn
from benchmarks.measure import Row, best, corpus, within
from benchmarks.packed import seconds_a_vector

BLOCK = 2**16  # numpy's best: its temporaries stay in cache


def rows() -> Iterator[Row]:
    sin = cn.load(corpus("epfl/sin.aig"))
    words = np.random.default_rng(0).integers(2**64, size=(24, 2**18), dtype=np.uint64)
    counting = best(lambda: cn.activity(sin, "all"))
    for peer, threads, target in (("kernel", None, 3), ("kernel on one thread", 1, None)):
        kernel = 2**24 * seconds_a_vector(sin, words, threads)
        yield within('`activity(sin, "all")`', counting, peer, kernel, target)

    circuit = truncated_multiplier(16, dropped=8)
    found = []
    ours = best(lambda: found.append(cn.sweep(circuit, _errors)), 1)
    assert found[0] @ np.arange(len(found[0])) == 1793 * 2**30  # each dropped bit is 1 in a quarter
    yield within("2^32 products' errors", ours, "numpy on `a * b`", 16 * best(_sixteenth, 1), 3)


def truncated_multiplier(n: int, dropped: int) -> cn.Circuit:
    net = cn.Netlist("truncated")
    a, b, total = net.input("a", n), net.input("b", n), 0
    for j in range(n):
        row = [net.add(cn.AND, a[i], b[j]) if i + j >= dropped else 0 for i in range(n)]
        total, _ = net.add(cn.builders.adder(2 * n), total, [0] * j + row + [0] * (n - j))
    net.output("product", total)
    return net.build()


def _errors(inputs: dict[str, np.ndarray], outputs: dict[str, np.ndarray]) -> np.ndarray:
    return np.bincount(inputs["a"] * inputs["b"] - outputs["product"], minlength=2048)


def _sixteenth() -> None:
    """The same metric for a sixteenth of the vectors, with no circuit: one more product instead."""
    counts, b = np.zeros(2048, np.int64), np.arange(BLOCK)
    for value in range(0, 2**16, 16):
        a = np.full(BLOCK, value)
        counts += _errors({"a": a, "b": b}, {"product": a * b & -2048})
