"""Proving circuits equal, beside the faster of ABC's `cec` and `&cec` for each pair.

Both sides start from the files, and are charged their processor time. From Python, each has already
proved another pair in the same process, so neither pays for starting. From the shell, both do.
"""

import resource
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, inf
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np

import circuitnet as cn
from benchmarks.measure import COMMAND, Row, best, corpus, faster, program, run, within

EPFL = "ctrl int2float cavlc adder i2c bar sin arbiter voter multiplier log2 mem_ctrl div"
OTHERS = (
    "iscas85/c880.bench iscas85/c2670.bench iscas85/c5315.bench iscas85/c6288.bench"
    " iscas85/c7552.bench mcnc/tseng.blif itc99/b14.bench itc99/b17.bench"
)
RESYN2 = (
    "balance; rewrite; refactor; balance; rewrite; rewrite -z; balance; refactor -z; rewrite -z;"
    " balance"
)
SCRIPTS = {"dc2": "dc2", "resyn2": RESYN2, "dch": "dch; if -K 6; mfs; strash"}
CHECKERS = ("&cec", "cec -n")
NEWER_SOLVERS = ("&cec -y", "&cec -x")
MOST_SECONDS = 20  # after which a checker counts as having failed
SHORT_SECONDS = 0.3  # a job that takes less is repeated


def processor_time() -> float:
    """Seconds of all threads and children, so that a second core is no advantage."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(job: Callable[[], object]) -> float:
    first = best(job, 1, processor_time)
    return first if first > SHORT_SECONDS else min(first, best(job, 2, processor_time))


def abc(script: str, seconds: int = MOST_SECONDS) -> str:
    """What ABC prints, before it ends or has used so much processor time."""
    limit = partial(resource.setrlimit, resource.RLIMIT_CPU, (seconds, seconds))
    command = [program("berkeley-abc", "abc", "yosys-abc"), "-c", script]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=limit).stdout


@dataclass(frozen=True)
class Times:
    """One prover's seconds for a pair: in a process that is `running`, and from the `shell`."""

    prover: str
    running: float
    shell: float


@dataclass(frozen=True)
class Pair:
    name: str
    a: Path
    b: Path

    def ours(self) -> Times:
        def prove() -> None:
            assert cn.equivalent(cn.load(self.a), cn.load(self.b), "position", timeout=120)

        command = [*COMMAND, "equiv", self.a, self.b, "--match", "position", "--timeout", "120"]
        return Times("circuitnet", timed(prove), timed(partial(run, command)))

    def theirs(self, checkers: Sequence[str]) -> Times:
        """The times of the fastest checker. Each is stopped once it has lost to an earlier one."""
        fastest = Times("no answer", inf, inf)
        for checker in checkers:
            times = self._checked_by(checker, ceil(min(fastest.shell, MOST_SECONDS)))
            fastest = min(fastest, times, key=lambda each: each.running)
        return fastest

    def _checked_by(self, checker: str, seconds: int) -> Times:
        script, said = f"{checker} {self.a} {self.b};", []
        name = f"`{checker.removesuffix(' -n')}`"
        shell = timed(lambda: said.append(abc(script, seconds)))
        if "are equivalent" not in said[0]:
            return Times(name, inf, inf)
        if shell > SHORT_SECONDS:
            return Times(name, shell - timed(partial(abc, "quit")), shell)
        repeats = ceil(SHORT_SECONDS / 2 / shell)  # in one process, after the first
        return Times(name, (timed(partial(abc, script * (1 + repeats))) - shell) / repeats, shell)


def rewritten(folder: Path, source: str, script: str) -> Pair:
    """A public circuit without its flip-flops, and what one of ABC's scripts makes of it."""
    name = Path(source).stem
    a, b = folder / f"{name}.aig", folder / f"{name}_{script}.aig"
    read = f"read {corpus(source)}; strash; comb; strash"
    abc(f"{read}; write_aiger -s {a}; {SCRIPTS[script]}; write_aiger -s {b}", 120)
    return Pair(f"{name} and its `{script}`", a, b)


def compare(work: str, pairs: Sequence[Pair], targets: tuple[float, float] | None) -> Iterator[Row]:
    """A row for each pair, and then the mean and the worst pair. `targets` are for those two."""
    ours, theirs, newer = [], [], []
    for pair in pairs:
        ours.append(pair.ours())
        theirs.append(pair.theirs(CHECKERS))
        newer.append(min(theirs[-1], pair.theirs(NEWER_SOLVERS), key=lambda each: each.running))
        yield faster(pair.name, ours[-1].running, theirs[-1].prover, theirs[-1].running)
    for way, field, peers, peer, (mean, least) in (
        ("from Python", "running", theirs, "`cec` or `&cec`", targets or (None, None)),
        ("from Python, with `&cec -x` and `-y` too", "running", newer, "the fastest", (None, None)),
        ("from the shell", "shell", theirs, "`cec` or `&cec`", (None, None)),
    ):
        own, other = ([getattr(times, field) for times in side] for side in (ours, peers))
        means = geometric_mean(own), geometric_mean(other)
        yield faster(f"{work}, {way}, geometric mean", means[0], peer, means[1], mean)
        at = min(range(len(pairs)), key=lambda at: other[at] / own[at])
        worst = f"{work}, {way}, the worst: {pairs[at].name}"
        yield faster(worst, own[at], peers[at].prover, other[at], least)


def row_by_row_multiplier(bits: int) -> cn.Circuit:
    """Long multiplication: a ripple adder for each bit of `a`."""
    net = cn.Netlist("row_by_row")
    a, b = net.input("a", bits), net.input("b", bits)
    product, high = [], [0] * bits
    for bit in a:
        total, carry = net.add(cn.builders.adder(bits), high, net.add(cn.AND, b, bit))
        product.append(total[0])
        high = [*total[1:], carry]
    net.output("product", [*product, *high])
    return net.build()


def multipliers() -> Row:
    pair = cn.builders.multiplier(16), row_by_row_multiplier(16)
    words = np.random.default_rng(0).integers(2**64, size=(32, 2**13), dtype=np.uint64)
    kernels = [cn.Simulator(circuit, "jit", threads=1).simulate_packed for circuit in pair]
    each = sum(best(partial(kernel, words, np.empty_like(words)), 30) for kernel in kernels)
    verdicts = []
    ours = timed(lambda: verdicts.append(cn.equivalent(*pair)))
    assert all(verdicts)
    work = "two 16 × 16 multipliers of different design"
    return within(work, ours, "their kernels on 2^32 vectors", each * 2**32 / 2**19, 3)


def rows() -> Iterator[Row]:
    yield multipliers()
    with TemporaryDirectory() as folder:
        made = partial(rewritten, Path(folder))
        yield from compare("EPFL", [made(f"epfl/{n}.aig", "dc2") for n in EPFL.split()], (3, 0.5))
        others = [made(source, script) for source in OTHERS.split() for script in ("resyn2", "dch")]
        yield from compare("ISCAS-85, MCNC and ITC-99", others, None)
