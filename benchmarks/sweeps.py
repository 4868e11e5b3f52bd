"""`activity` and `sweep` over every input vector and over random ones, with default threads."""

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np

import circuitnet as cn
from benchmarks.measure import Row, best, corpus, within
from benchmarks.packed import seconds_a_vector

BLOCK = 2**16  # numpy's best: its temporaries stay in cache
COUNTED = [
    ("epfl/sin.aig", "all", 4),
    ("iscas85/c6288.bench", "all", None),
    ("epfl/sin.aig", 2**24, None),
    ("epfl/multiplier.aig", 2**22, None),
    ("epfl/mem_ctrl.aig", 2**21, None),
]


def rows() -> Iterator[Row]:
    for name, vectors, target in COUNTED:
        yield from _activity(name, vectors, target)

    circuit = truncated_multiplier(16, dropped=8)
    found = []
    ours = best(lambda: found.append(cn.sweep(circuit, _errors)), 1)
    assert found[0] @ np.arange(len(found[0])) == 1793 * 2**30  # each dropped bit is 1 in a quarter
    yield within("2^32 products' errors", ours, "numpy on `a * b`", 16 * best(_sixteenth, 1), 3)


def _activity(name: str, vectors: int | str, target: float | None) -> Iterator[Row]:
    """Against `simulate_packed` for as many vectors, which is already compiled."""
    circuit = cn.load(path := corpus(name))
    bits = sum(circuit.inputs.values())
    count = vectors if isinstance(vectors, int) else 2**bits
    words = np.random.default_rng(0).integers(
        2**64, size=(bits, min(count, 2**24) // 64), dtype=np.uint64
    )
    kernel = count * seconds_a_vector(circuit, words, None)
    work = f"`activity({path.stem}, {vectors!r})`".replace("'", '"')
    first = best(lambda: cn.activity(copy(circuit), vectors), 3)
    yield within(work, best(partial(cn.activity, circuit, vectors)), "kernel", kernel, target)
    yield within(f"{work}, the first time", first, "kernel", kernel)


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
