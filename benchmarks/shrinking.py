"""Neurons after `shrink` beside threABC's, and NANDs beside ABC's; ABC confirms each.

threABC's figures were measured once, with thresholds up to 255 and no limit on inputs. Its "best"
is the least of four flows. `shrink` uses one core, so two circuits run at a time.
"""

import re
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import circuitnet as cn
from benchmarks.confirming import VOTER_RUNS, confirmed
from benchmarks.equivalence import abc
from benchmarks.measure import Row, corpus, duration

# threABC's neurons and depth by its published flow, and its fewest neurons by any.
ISCAS = {
    "c432": (57, 9, 57),
    "c499": (206, 7, 184),
    "c880": (134, 6, 131),
    "c1355": (211, 7, 179),
    "c1908": (189, 10, 159),
    "c2670": (290, 7, 244),
    "c3540": (399, 13, 370),
    "c5315": (644, 10, 590),
    "c6288": (1102, 29, 938),
    "c7552": (713, 10, 613),
}
OTHERS = {
    "epfl/ctrl.aig": 40,
    "epfl/int2float.aig": 65,
    "epfl/cavlc.aig": 194,
    "epfl/i2c.aig": 361,
    "epfl/adder.aig": 510,
    "epfl/bar.aig": 1120,
    "epfl/sin.aig": 1898,
    "epfl/voter.aig": 3709,
    "epfl/arbiter.aig": 1537,
    "epfl/multiplier.aig": 12634,
    "itc99/b14.bench": 1788,
}
BUILT = {"full_adder": 2, "parity:7": 3, "popcount:15": 4, "comparator:8": 3}
LIBRARY = """\
GATE zero 0 y=CONST0;
GATE one 0 y=CONST1;
GATE buffer 0 y=a; PIN * NONINV 1 999 1 0 1 0
GATE not 1 y=!a; PIN * INV 1 999 1 0 1 0
GATE nand 1 y=!(a*b); PIN * INV 1 999 1 0 1 0
"""


class Result(NamedTuple):
    neurons: int
    depth: int
    seconds: float
    check: str

    def __str__(self) -> str:
        return f"{self.neurons:,}, depth {self.depth}, {duration(self.seconds)}; {self.check}"


def iscas(name: str) -> Path:
    return corpus(f"iscas85/{name}.bench")


def shrunk(source: Path | str, **options: Any) -> Result:
    if isinstance(source, Path):
        circuit = cn.load(source)
    else:
        name, *sizes = source.split(":")
        circuit = getattr(cn.builders, name)(*map(int, sizes))
    start = time.perf_counter()
    small = cn.shrink(circuit, **options)
    seconds = time.perf_counter() - start
    runs = VOTER_RUNS if Path(source).stem == "voter" else ()
    return Result(small.neuron_count, small.depth, seconds, confirmed(circuit, small, runs))


def abc_nands(source: Path) -> int:
    """ABC's count, with buffers free. It reads our AIGER, as it misreads some `.bench` gates."""
    with TemporaryDirectory() as folder:
        library, graph = Path(folder, "nand.genlib"), Path(folder, "in.aig")
        library.write_text(LIBRARY)
        cn.save(cn.load(source), graph)
        report = abc(f"read_library {library}; read {graph}; dc2; amap; print_stats")
    return round(float(re.findall(r"area *= *([\d.]+)", report)[0]))


def beside(work: str, ours: Result, peer: str, theirs: int, target: int | None = None) -> Row:
    most = (target or theirs) / theirs
    return Row(work, str(ours), f"{peer} {theirs:,}", ours.neurons / theirs, at_most=most)


def total(results: list[Result]) -> Result:
    neurons, depths, seconds, checks = zip(*results, strict=True)
    verdicts = ", ".join(f"{check} {count}" for check, count in Counter(checks).items())
    return Result(sum(neurons), max(depths), sum(seconds), verdicts)


def rows() -> Iterator[Row]:
    sources = {name: iscas(name) for name in ISCAS}
    nands = {name: abc_nands(source) for name, source in sources.items()}
    published = sum(neurons for neurons, _, _ in ISCAS.values())
    with ProcessPoolExecutor(2) as pool:
        built = {name: pool.submit(shrunk, name) for name in BUILT}
        free = {name: pool.submit(shrunk, source) for name, source in sources.items()}
        others = {path: pool.submit(shrunk, corpus(path)) for path in OTHERS}
        voter = pool.submit(shrunk, corpus("epfl/voter.aig"), max_weight=None)
        shallow = {n: pool.submit(shrunk, s, max_depth=ISCAS[n][1]) for n, s in sources.items()}
        mapped = {name: pool.submit(shrunk, s, into="nands") for name, s in sources.items()}

        for name, job in built.items():
            yield beside(f"`{name}`", job.result(), "the target", BUILT[name])
        for name, job in free.items():
            yield beside(name, job.result(), "threABC's best", ISCAS[name][2])
        ours = total([job.result() for job in free.values()])
        yield beside("ISCAS-85", ours, "threABC's published flow", published, 2600)
        for path, job in others.items():
            name = Path(path).stem
            target = 256 if name == "adder" else None
            yield beside(name, job.result(), "threABC's best", OTHERS[path], target)
        best = OTHERS["epfl/voter.aig"]
        yield beside("voter, `max_weight=None`", voter.result(), "threABC's best", best)
        for name, job in shallow.items():
            neurons, depth, _ = ISCAS[name]
            yield beside(f"{name}, `max_depth={depth}`", job.result(), "threABC", neurons)
        ours = total([job.result() for job in shallow.values()])
        yield beside("ISCAS-85 at those depths", ours, "threABC", published, 3500)
        for name, job in mapped.items():
            yield beside(f"{name} in NANDs", job.result(), "ABC's `dc2; amap`", nands[name])
        ours = total([job.result() for job in mapped.values()])
        yield beside("ISCAS-85 in NANDs", ours, "ABC's `dc2; amap`", sum(nands.values()))
