"""`simulate_packed` on the EPFL circuits, in billions of gate evaluations a second."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

import circuitnet as cn
from benchmarks.bulk_peers import abc_seconds_a_vector, verilator_seconds
from benchmarks.measure import Row, best, corpus, python, within

CIRCUITS = ["sin", "multiplier", "log2", "div", "voter", "arbiter", "mem_ctrl"]
LARGEST = "hyp"  # Verilator needs too long to build it
# Far more than any cache holds, so the figures include the trip from memory and back.
DATA_BYTES = 400_000_000
VERILATOR_WORDS = 4096

_FIRST_RESULT = """
import sys, time, numpy as np
start = time.perf_counter()
import circuitnet as cn
simulator = cn.Simulator(cn.load(sys.argv[1]), "jit")
simulator.simulate_packed(np.zeros((sum(simulator.input_widths.values()), 64), np.uint64))
print(time.perf_counter() - start)
"""


def random_words(circuit: cn.Circuit, data_bytes: int = DATA_BYTES) -> np.ndarray:
    inputs, outputs = sum(circuit.inputs.values()), sum(circuit.outputs.values())
    shape = inputs, data_bytes // 8 // (inputs + outputs)
    return np.random.default_rng(0).integers(2**64, size=shape, dtype=np.uint64)


def seconds_a_vector(circuit: cn.Circuit, words: np.ndarray, threads: int | None) -> float:
    simulator = cn.Simulator(circuit, "jit", threads)
    out = simulator.simulate_packed(words)
    return best(partial(simulator.simulate_packed, words, out), 9) / (64 * words.shape[1])


def rows() -> Iterator[Row]:
    rates = {name: {} for name in [*CIRCUITS, LARGEST]}
    for name, found in rates.items():
        path = corpus(f"epfl/{name}.aig")
        circuit = cn.load(path)
        words = random_words(circuit)
        times = {"one thread": seconds_a_vector(circuit, words, 1)}
        times["two threads"] = seconds_a_vector(circuit, words, 2)
        with patch.dict(os.environ, CIRCUITNET_AVX512="0"):
            times["AVX2"] = seconds_a_vector(cn.load(path), words, 1)
        with TemporaryDirectory() as folder:
            times["ABC"] = abc_seconds_a_vector(circuit, Path(folder))
            if name != LARGEST:
                sample = words[:, :VERILATOR_WORDS]
                expected = cn.Simulator(circuit, "jit").simulate_packed(sample)
                build, times["Verilator"] = verilator_seconds(
                    circuit, sample, expected, Path(folder)
                )
        found |= {key: circuit.neuron_count / seconds / 1e9 for key, seconds in times.items()}
        yield _compare(name, [found], "one thread", "ABC", 30)
        if name == "multiplier":
            ready = float(python(_FIRST_RESULT, path))
            yield within("multiplier, import to full speed", ready, "Verilator's build", build, 0.2)
    every = list(rates.values())
    yield _compare("geometric mean", every, "one thread", "ABC", 55)
    yield _compare("geometric mean, with AVX2 only", every, "AVX2", "ABC", 28)
    yield _compare("geometric mean, two threads", every, "two threads", "one thread", 1.8)
    yield _compare(f"geometric mean without {LARGEST}", every[:-1], "one thread", "Verilator", 10)


def _compare(work: str, rates: list[dict[str, float]], ours: str, peer: str, target: float) -> Row:
    mine, theirs = (geometric_mean(each[key] for each in rates) for key in (ours, peer))
    return Row(work, f"{mine:,.0f}", f"{peer} {theirs:,.0f}", mine / theirs, target)
