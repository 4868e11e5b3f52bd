"""`engine="auto"` against the best fixed engine, compiling included, at its worst vector count."""

from collections.abc import Iterator

from benchmarks.measure import Row, corpus, python, within

# Each figure is from a new process. Jobs too large to hold are the same words again and again.
_JOB = """
import sys, time, numpy as np
from circuitnet import Simulator
from circuitnet.formats.lookup import find
circuit, engine, vectors = find(sys.argv[1]), sys.argv[2], int(sys.argv[3])
inputs, outputs = sum(circuit.inputs.values()), sum(circuit.outputs.values())
columns = -(-vectors // 64)
held = min(columns, 50_000_000 // (inputs + outputs))
words = np.random.default_rng(0).integers(2**64, size=(inputs, held), dtype=np.uint64)
out = np.ones((outputs, held), np.uint64)
start = time.perf_counter()
simulator = Simulator(circuit, engine, threads=1)
if vectors == 1:
    simulator.simulate(dict.fromkeys(circuit.inputs, 1))
else:
    for done in range(0, columns, held):
        simulator.simulate_packed(words[:, : columns - done], out[:, : columns - done])
print(time.perf_counter() - start)
"""


def rows() -> Iterator[Row]:
    for spec in ("full_adder", "adder:32", "one_neuron_comparator", "multiplier:24"):
        yield _worst(spec, spec)
    for path in ("iscas85/c7552.bench", "epfl/sin.aig", "epfl/mem_ctrl.aig", "epfl/hyp.aig"):
        yield _worst(path.partition("/")[2], corpus(path))


def _worst(name: str, spec: object) -> Row:
    engines, found = ["layers", "tape", "jit"], []
    for power in range(10):
        times = {engine: _time(spec, engine, 10**power) for engine in engines}
        winner = min(times, key=times.get)
        auto = _time(spec, "auto", 10**power)
        found.append(within(f"{name}, 10^{power} vectors", auto, winner, times[winner], 2))
        engines = engines[engines.index(winner) :]  # one that is overtaken only falls further back
        if engines == ["jit"] and auto > 2:
            break  # from here on, both are the same engine at full speed
    return max(found, key=lambda row: row.ratio)


def _time(spec: object, engine: str, vectors: int) -> float:
    seconds = float(python(_JOB, spec, engine, vectors))
    return seconds if seconds > 0.5 else min(seconds, float(python(_JOB, spec, engine, vectors)))
