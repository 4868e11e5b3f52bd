"""`simulate_packed` on one thread, against the circuit as straight-line C from `gcc -O2`."""

import ctypes
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import circuitnet as cn
from benchmarks.bulk_peers import and_gates
from benchmarks.measure import Row, best, corpus, faster, program, run, within
from benchmarks.packed import random_words, seconds_a_vector


def rows() -> Iterator[Row]:
    for name in ("sin", "multiplier", "voter", "arbiter"):
        yield from _compare(name)


def _compare(name: str) -> Iterator[Row]:
    circuit = cn.load(corpus(f"epfl/{name}.aig"))
    words = random_words(circuit)
    words = words[:, : words.shape[1] // 8 * 8].copy()
    start = time.perf_counter()
    expected = cn.Simulator(circuit, "jit").simulate_packed(words[:, :64])
    our_build = time.perf_counter() - start
    out = np.ones((len(expected), words.shape[1]), np.uint64)
    with TemporaryDirectory() as folder:
        Path(folder, "circuit.c").write_text(_source(circuit))
        flags = ["-O2", "-march=native", "-shared", "-fPIC", "circuit.c", "-o", "circuit.so"]
        their_build = best(lambda: run([program("gcc"), *flags], Path(folder)), 1)
        function = ctypes.CDLL(f"{folder}/circuit.so").simulate
    theirs = best(lambda: function(words.ctypes, out.ctypes, ctypes.c_long(words.shape[1] // 8)))
    assert np.array_equal(out[:, :64], expected)
    ours = seconds_a_vector(circuit, words, 1) * 64 * words.shape[1]
    yield faster(f"{name}, running", ours, "C", theirs, 2.5)
    yield within(f"{name}, compiling", our_build, "gcc", their_build, 0.333)


def _source(circuit: cn.Circuit) -> str:
    """The same arrays in and out, 512 vectors at a time; with AVX-512, gcc uses `vpternlog`."""
    lines = [
        "typedef unsigned long word __attribute__((vector_size(64), aligned(8)));",
        "void simulate(const word *restrict in, word *restrict out, long n) {",
        "for (long i = 0; i < n; i++) { word n0 = {0}, n1 = ~n0;",
    ]
    lines += [f"word n{n} = in[{row} * n + i];" for row, n in enumerate(circuit.input_nodes.nodes)]
    for node, terms in and_gates(circuit):
        lines.append(f"word n{node} = {' & '.join('~' * flip + f'n{n}' for n, flip in terms)};")
    lines += [f"out[{row} * n + i] = n{n};" for row, n in enumerate(circuit.output_nodes.nodes)]
    return "\n".join([*lines, "}}\n"])
