"""Time for a clock cycle on one core, and time to the first cycle, beside Verilator.

Both get the same gates and the same stimulus, and their outputs must be equal. Random inputs are
read from memory and every cycle's outputs are kept. Held inputs are timed with nothing kept, and
the cycles that follow are compared. Verilator takes independent runs one after another, so its
time for a cycle is measured on a sample of them.
"""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np

import circuitnet as cn
from benchmarks.clocked_peer import Verilated
from benchmarks.measure import Row, best, corpus, faster, python, within
from circuitnet.formats.lookup import examples

PUBLIC = ["iscas89/s5378.bench", "iscas89/s38417.bench", "itc99/b14.bench", "itc99/b17.bench"]
RUNS, SAMPLED_RUNS = 512, 8
CYCLES = {1: 20_000, RUNS: 2_000}
HACK_CYCLES = 2_000_000
COMPARED_CYCLES = 200  # after held inputs

# Walks through RAM and the screen for ever, stirring each word into a sum that decides a jump.
PROGRAM = [
    *(0, 0xFDD8),  # @0, MD=M+1
    *(0x5FFF, 0xE010),  # @0x5fff, D=D&A
    *(4, 0xE550),  # @4, D=D|A
    *(2, 0xE308),  # @2, M=D
    *(1, 0xFC10, 0xF090),  # @1, D=M, D=D+M
    *(2, 0xF090, 0xFC20, 0xF098),  # @2, D=D+M, A=M, MD=D+M
    *(1, 0xF098),  # @1, MD=D+M
    *(0, 0xE304),  # @0, D;JLT
    *(1, 0xFC48),  # @1, M=!M
    *(0, 0xEA87),  # @0, 0;JMP
]

# The shipped computer's wiring. With no outputs there would be nothing to compare, and Verilator
# would drop every gate.
COMPUTER = """
use "{folder}/cpu.cnet"
use "{folder}/memory.cnet"

circuit computer(reset) -> outM[16], writeM, addressM[15], pc[15]
    instruction = rom(pc, width=16, data={program})
    outM, writeM, addressM, pc = CPU(Memory(outM, writeM, addressM), instruction, reset)
"""

FIRST_CYCLES = """
import sys, circuitnet as cn
circuit = cn.load(sys.argv[1])
cn.Simulator(circuit, "jit").run(100, dict.fromkeys(circuit.inputs, 0))
"""


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        yield from _computer(Path(folder))
    ratios: dict[tuple[int, str], list[float]] = {}
    for path in map(corpus, PUBLIC):
        with TemporaryDirectory() as folder:
            yield from _public(path, Path(folder), ratios)
    for (runs, kind), found in ratios.items():
        work = f"Geometric mean, {_work(runs, kind)}"
        yield Row(work, "", "Verilator", geometric_mean(found), at_least=2 if runs == 1 else 100)


def _computer(folder: Path) -> Iterator[Row]:
    path, chips = folder / "computer.cnet", examples()["hack/computer"].parent
    path.write_text(COMPUTER.format(folder=chips.as_posix(), program=PROGRAM))
    circuit = cn.load(path)
    peer = Verilated(circuit, folder)
    ours, theirs = _held(circuit, peer, np.zeros((1, 1), np.uint8), HACK_CYCLES)
    yield faster("Hack computer", ours, "Verilator", theirs, 2)
    yield _start("Hack computer", path, peer)


def _public(path: Path, folder: Path, ratios: dict[tuple[int, str], list[float]]) -> Iterator[Row]:
    circuit = cn.load(path)
    peer = Verilated(circuit, folder)
    for runs, cycles in CYCLES.items():
        shape = len(circuit.inputs), cycles, runs
        inputs = np.random.default_rng(0).integers(2, size=shape, dtype=np.uint8)
        for kind, (ours, theirs) in {
            "held": _held(circuit, peer, inputs[:, 0], cycles),
            "random": _changing(circuit, peer, inputs),
        }.items():
            ratios.setdefault((runs, kind), []).append(theirs / ours)
            yield faster(f"{path.stem}, {_work(runs, kind)}", ours, "Verilator", theirs)
    yield _start(path.stem, path, peer)


def _held(
    circuit: cn.Circuit, peer: Verilated, inputs: np.ndarray, cycles: int
) -> tuple[float, float]:
    """Our seconds a cycle, and Verilator's, for inputs that are `[port, run]`."""
    runs, simulator = inputs.shape[1], _simulator(circuit)
    named = dict(zip(circuit.inputs, inputs if runs > 1 else inputs[:, 0].tolist(), strict=True))
    ours = best(lambda: (simulator.reset(), simulator.run(cycles, named)), 4)
    repeated = np.repeat(inputs[:, None], COMPARED_CYCLES, axis=1)
    theirs, expected = peer.simulate(repeated[..., _sample(runs)], held=cycles)
    _compare(simulator.record(COMPARED_CYCLES), expected, runs)
    return ours / (cycles * runs), theirs


def _changing(circuit: cn.Circuit, peer: Verilated, inputs: np.ndarray) -> tuple[float, float]:
    """The same, for inputs that are `[port, cycle, run]`."""
    (_, cycles, runs), simulator = inputs.shape, _simulator(circuit)
    named = dict(zip(circuit.inputs, inputs if runs > 1 else inputs[..., 0], strict=True))

    def from_reset() -> dict[str, np.ndarray]:
        simulator.reset()
        return simulator.simulate(named)

    theirs, expected = peer.simulate(inputs[..., _sample(runs)])
    _compare(from_reset(), expected, runs)
    return best(from_reset, 3) / (cycles * runs), theirs


def _start(name: str, path: Path, peer: Verilated) -> Row:
    """A new process, so Python's start and our imports count."""
    ours = best(lambda: python(FIRST_CYCLES, path), 2)
    work = f"{name}, from the file to full speed"
    return within(work, ours, "Verilator's build", peer.build_seconds, 0.2)


def _simulator(circuit: cn.Circuit) -> cn.Simulator:
    return cn.Simulator(circuit, "jit", threads=1, compact=True)


def _sample(runs: int) -> np.ndarray:
    return np.linspace(0, runs - 1, min(runs, SAMPLED_RUNS), dtype=int)


def _compare(outputs: dict[str, np.ndarray], expected: np.ndarray, runs: int) -> None:
    for (name, ours), theirs in zip(outputs.items(), expected, strict=True):
        assert np.array_equal(ours.reshape(-1, runs)[:, _sample(runs)], theirs), name


def _work(runs: int, kind: str) -> str:
    return f"{'one run' if runs == 1 else f'{runs} runs'}, {kind} inputs"
