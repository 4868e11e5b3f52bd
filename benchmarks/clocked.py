"""Time for a clock cycle on one core, and time to the first cycle, beside Verilator.

Both get the same gates and the same stimulus, and their outputs must be equal. Random inputs are
read from memory and every cycle's outputs are kept. Held inputs are timed with nothing kept, and
the cycles that follow are compared. For 512 runs, Verilator holds 64 of them in each wire and is
handed them ready packed, while our ports are arrays of bytes.
"""

import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np

import circuitnet as cn
from benchmarks.clocked_peer import Verilated, VerilatedWords, from_gates
from benchmarks.measure import Row, best, corpus, faster, python, within
from circuitnet.formats.lookup import examples
from circuitnet.hack import assemble
from circuitnet.hack.computer import GAME

PUBLIC = ["iscas89/s5378.bench", "iscas89/s38417.bench", "itc99/b14.bench", "itc99/b17.bench"]
RUNS = 512
CYCLES = {1: 100_000, RUNS: 2_000}
HACK_CYCLES = 2_000_000
COMPARED_CYCLES = 200  # after held inputs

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
        for runs in CYCLES:
            with TemporaryDirectory() as folder:
                yield from _public(path, runs, Path(folder), ratios)
    for (runs, kind), found in ratios.items():
        work = f"Geometric mean, {_work(runs, kind)}"
        yield Row(work, "", "Verilator", geometric_mean(found), at_least=5 if runs == 1 else None)
    least = min(ratios[1, "random"])
    yield Row(f"The least, {_work(1, 'random')}", "", "Verilator", least, at_least=2.5)


def _computer(folder: Path) -> Iterator[Row]:
    path, chips = folder / "computer.cnet", examples()["hack/computer"].parent
    game = assemble(GAME.read_text("utf-8"))
    path.write_text(COMPUTER.format(folder=chips.as_posix(), program=game))
    circuit = cn.load(path)
    with warnings.catch_warnings(action="ignore"):  # The keyboard is saved as a ROM of zeros.
        peer = from_gates(circuit, folder)
    ours, theirs = _held(circuit, peer, np.zeros((1, 1), np.uint8), HACK_CYCLES)
    yield faster("Hack computer, running the game", ours, "Verilator", theirs, 5)
    yield _start("Hack computer", path, peer)


def _public(
    path: Path, runs: int, folder: Path, ratios: dict[tuple[int, str], list[float]]
) -> Iterator[Row]:
    circuit = cn.load(path)
    peer = from_gates(circuit, folder) if runs == 1 else VerilatedWords(circuit, folder)
    shape = len(circuit.inputs), CYCLES[runs], runs
    inputs = np.random.default_rng(0).integers(2, size=shape, dtype=np.uint8)
    for kind, (ours, theirs) in {
        "held": _held(circuit, peer, inputs[:, 0], CYCLES[runs]),
        "random": _changing(circuit, peer, inputs),
    }.items():
        ratios.setdefault((runs, kind), []).append(theirs / ours)
        yield faster(f"{path.stem}, {_work(runs, kind)}", ours, "Verilator", theirs)
    if runs == 1:
        yield _start(path.stem, path, peer)


def _held(
    circuit: cn.Circuit, peer: Verilated, inputs: np.ndarray, cycles: int
) -> tuple[float, float]:
    """Our seconds a cycle, and Verilator's, for inputs that are `[port, run]`."""
    runs, simulator = inputs.shape[1], _simulator(circuit)
    named = dict(zip(circuit.inputs, inputs if runs > 1 else inputs[:, 0].tolist(), strict=True))
    ours = best(lambda: (simulator.reset(), simulator.run(cycles, named)), 4)
    repeated = np.repeat(inputs[:, None], COMPARED_CYCLES, axis=1)
    theirs, expected = peer.simulate(repeated, held=cycles)
    _compare(simulator.record(COMPARED_CYCLES), expected)
    return ours / (cycles * runs), theirs


def _changing(circuit: cn.Circuit, peer: Verilated, inputs: np.ndarray) -> tuple[float, float]:
    """The same, for inputs that are `[port, cycle, run]`."""
    (_, cycles, runs), simulator = inputs.shape, _simulator(circuit)
    named = dict(zip(circuit.inputs, inputs if runs > 1 else inputs[..., 0], strict=True))

    def from_reset() -> dict[str, np.ndarray]:
        simulator.reset()
        return simulator.simulate(named)

    theirs, expected = peer.simulate(inputs)
    _compare(from_reset(), expected)
    return best(from_reset, 3) / (cycles * runs), theirs


def _start(name: str, path: Path, peer: Verilated) -> Row:
    """A new process, so Python's start and our imports count."""
    ours = best(lambda: python(FIRST_CYCLES, path), 2)
    work = f"{name}, from the file to full speed"
    return within(work, ours, "Verilator's build", peer.build_seconds, 0.2)


def _simulator(circuit: cn.Circuit) -> cn.Simulator:
    return cn.Simulator(circuit, "jit", threads=1, compact=True)


def _compare(outputs: dict[str, np.ndarray], expected: np.ndarray) -> None:
    for (name, ours), theirs in zip(outputs.items(), expected, strict=True):
        assert np.array_equal(ours.reshape(theirs.shape), theirs), name


def _work(runs: int, kind: str) -> str:
    return f"{'one run' if runs == 1 else f'{runs} runs'}, {kind} inputs"
