"""`simulate_packed` on the EPFL circuits, in billions of gate evaluations a second."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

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
    rates: dict[str, list[float]] = {
        "two threads": [],
        "one thread": [],
        "ABC": [],
        "Verilator": [],
    }
    for name in CIRCUITS:
        path = corpus(f"epfl/{name}.aig")
        circuit = cn.load(path)
        words = random_words(circuit)
        sample = words[:, :VERILATOR_WORDS]
        expected = cn.Simulator(circuit, "jit").simulate_packed(sample)
        times = {"two threads": seconds_a_vector(circuit, words, 2)}
        times["one thread"] = seconds_a_vector(circuit, words, 1)
        with TemporaryDirectory() as folder:
            times["ABC"] = abc_seconds_a_vector(circuit, Path(folder))
            build, times["Verilator"] = verilator_seconds(circuit, sample, expected, Path(folder))
        for key, seconds in times.items():
            rates[key].append(circuit.neuron_count / seconds / 1e9)
        yield from _compare(
            name, {key: values[-1] for key, values in rates.items()}, (20, None, None)
        )
        if name == "multiplier":
            ready = float(python(_FIRST_RESULT, path))
            yield within("multiplier, import to full speed", ready, "Verilator's build", build, 0.2)
    means = {key: geometric_mean(values) for key, values in rates.items()}
    yield from _compare("geometric mean", means, (30, 10, 1.8))

    circuit = cn.load(corpus(f"epfl/{LARGEST}.aig"))
    with TemporaryDirectory() as folder:
        ours = seconds_a_vector(circuit, random_words(circuit), 1)
        times = {"one thread": ours, "ABC": abc_seconds_a_vector(circuit, Path(folder))}
    for key, seconds in times.items():
        rates[key].append(circuit.neuron_count / seconds / 1e9)
    yield from _compare(LARGEST, {key: rates[key][-1] for key in times}, (20, None, None))
    means = {key: geometric_mean(rates[key]) for key in times}
    yield from _compare(f"geometric mean with {LARGEST}", means, (35, None, None))


def _compare(
    work: str, rates: dict[str, float], targets: tuple[float | None, ...]
) -> Iterator[Row]:
    pairs = (("one thread", "ABC"), ("one thread", "Verilator"), ("two threads", "one thread"))
    for (ours, peer), target in zip(pairs, targets, strict=True):
        if not {ours, peer} <= rates.keys():
            continue
        label = f"{work}, two threads" if ours == "two threads" else work
        ratio = rates[ours] / rates[peer]
        yield Row(label, f"{rates[ours]:,.0f}", f"{peer} {rates[peer]:,.0f}", ratio, target)
