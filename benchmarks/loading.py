"""From a netlist file to the first result, as a whole process, beside other tools' readers."""

import random
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import circuitnet as cn
from benchmarks.measure import (
    Row,
    Unavailable,
    best,
    corpus,
    faster,
    program,
    python,
    run,
    within,
)
from circuitnet.formats.api import FORMATS

GATES = 100_000

OURS = """
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import circuitnet as cn
circuit = cn.load(sys.argv[1])
cn.simulate(circuit, dict.fromkeys(circuit.inputs, 1))
"""
# numba compiles kyupy's loop anew in each process, so a first, tiny circuit pays for that.
KYUPY = """
import os, sys, time
os.environ["OPENBLAS_NUM_THREADS"] = "1"
from kyupy import bench, logic_sim

def first_result(circuit):
    simulator = logic_sim.LogicSim(circuit, sims=8, m=2)
    simulator.s_to_c()
    simulator.c_prop()
    simulator.c_to_s()

first_result(bench.parse("input(a, b) output(y) y = and(a, b)"))
start = time.perf_counter()
first_result(bench.load(sys.argv[1]))
print(time.perf_counter() - start)
"""


def random_netlist() -> cn.Circuit:
    """Gates of every kind, each reading some of the thousand signals before it."""
    draw, net = random.Random(0), cn.Netlist("gates")
    bits = [net.input(f"x{n}") for n in range(64)]  # kyupy reads no buses
    for gate in draw.choices([cn.AND, cn.NAND, cn.OR, cn.NOR, cn.NOT], k=GATES):
        bits.append(net.add(gate, *draw.sample(bits[-1000:], len(gate.weights))))
    for n, bit in enumerate(bits[-64:]):
        net.output(f"y{n}", bit)
    return net.build()


def ours(path: Path) -> float:
    return best(lambda: python(OURS, path), 3)


def yosys(script: str, folder: Path) -> float:
    return best(lambda: run([program("yosys"), "-q", "-p", script], folder), 2)


def beside_kyupy(work: str, path: Path) -> Row:
    if not (find_spec("kyupy") and find_spec("numba")):
        raise Unavailable("kyupy and numba are not installed")
    theirs = float(python(KYUPY, path).split()[-1])
    return faster(work, ours(path), "kyupy, once it has started,", theirs, 2)


def rows() -> Iterator[Row]:
    circuit = random_netlist()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = {f: folder / f"gates.{f}" for f in ("cnet", "bench", "blif", "v") if f in FORMATS}
        for path in paths.values():
            cn.save(circuit, path)
        yield within(f"{GATES:,} lines of .cnet", ours(paths["cnet"]), "a budget of", 3, 1)
        for format, command in (("blif", "read_blif"), ("v", "read_verilog")):
            if path := paths.get(format):
                theirs = yosys(f"{command} {path.name}", folder)
                work = f"{GATES:,} gates of .{format}"
                yield within(work, ours(path), f"Yosys `{command}`", theirs, 2)
        yield beside_kyupy(f"{GATES:,} gates of .bench", paths["bench"])
    yield beside_kyupy("b17.bench", corpus("itc99/b17.bench"))
