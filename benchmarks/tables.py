"""A CSV table through `run --vectors`, beside pandas reading it and writing the same result."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import circuitnet as cn
from benchmarks.measure import COMMAND, Row, Unavailable, best, python, run, within

# Its start, and fetching the outputs that it does not compute, are left out of its time.
_PANDAS = """
import sys, time, pandas
inputs, results, copy = sys.argv[1:]
table = pandas.read_csv(results)
start = time.perf_counter()
pandas.read_csv(inputs)
table.to_csv(copy, index=False)
print(time.perf_counter() - start)
"""


def rows() -> Iterator[Row]:
    if not find_spec("pandas"):
        raise Unavailable("pandas is not installed")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for width in (1, 8, 32, 64, 128):
            yield _row(f"{width}-bit cells", cn.builders.adder(width), 1_000_000, folder)
        yield _row("30 one-bit columns", _gates(20), 1_000_000, folder)
        yield _row("1,500 one-bit columns", _gates(1000), 20_000, folder)


def _gates(inputs: int) -> cn.Circuit:
    net = cn.Netlist("gates")
    bits = [net.input(f"i{number}") for number in range(inputs)]
    for number in range(0, inputs, 2):
        net.output(f"o{number}", net.add(cn.NAND, *bits[number : number + 2]))
    return net.build()


def _row(work: str, circuit: cn.Circuit, count: int, folder: Path) -> Row:
    bare = cn.Netlist("inputs")
    for name, width in circuit.inputs.items():
        bare.input(name, width)
    cn.save(bare.build(), folder / "inputs.cnet")
    cn.save(circuit, folder / "circuit.cnet")
    run([*COMMAND, "run", "inputs.cnet", "--random", count, "-o", "in.csv"], folder)
    job = [*COMMAND, "run", "circuit.cnet", "--vectors", "in.csv", "-o", "out.csv"]
    ours = best(lambda: run(job, folder), repeats=2)
    inputs, results, copy = (folder / name for name in ("in.csv", "out.csv", "copy.csv"))
    theirs = float(python(_PANDAS, inputs, results, copy))
    assert copy.read_bytes() == results.read_bytes()
    return within(f"{count:,} rows, {work}, start-up included", ours, "pandas", theirs, 2)
