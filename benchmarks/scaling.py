"""Each command at ten times the gates, vectors or cycles: processor time and peak memory.

What the command takes on a tiny input is subtracted, so that start-up hides no growth.
"""

import random
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.measure import COMMAND, Row, duration, run

TARGET = 12
TINY = 20
# Less growth than this is the allocator's whim, and no base for a ratio.
LEAST_MEGABYTES = 4

# A child's peak starts at its parent's size, so a small process stands between.
_METER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, used = os.wait4(child.pid, 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1000)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def gates(size: int) -> str:
    """Random gates, each reading two of the thousand signals before it."""
    draw = random.Random(0)
    lines = [f"INPUT(s{n})" for n in range(64)] + [f"OUTPUT(s{size + 63 - n})" for n in range(16)]
    for n in range(64, size + 64):
        a, b = draw.sample(range(max(0, n - 1000), n), 2)
        lines.append(f"s{n} = {draw.choice(['AND', 'NAND', 'OR', 'NOR'])}(s{a}, s{b})")
    return "\n".join(lines)


def ring(size: int) -> str:
    """One loop through every line."""
    lines = (f"q{n} = dff(nand(a, q{(n + 1) % size}))\n" for n in range(size))
    return "circuit ring(a) -> q0\n" + "".join(lines)


def ports(size: int) -> str:
    return f".i {size // 2}\n.o {size // 2}\n{'1' * size}\n.e\n"


def sums(size: int) -> str:
    draw = random.Random(0).getrandbits
    pairs = [(draw(16), draw(16)) for _ in range(min(size, 1000))]
    block = "".join(f"{a},{b},{(a + b) % 2**16},{(a + b) >> 16}\n" for a, b in pairs)
    return "a,b,sum,carry\n" + block * max(1, size // 1000)


def comparisons(size: int) -> str:
    pairs = (divmod(n, 2**10) for n in random.Random(0).sample(range(2**20), size))
    return "a,b,greater\n" + "".join(f"{a},{b},{int(a > b)}\n" for a, b in pairs)


def script(size: int) -> str:
    steps = (f"set a {n & 1}, set b {n >> 1 & 1}, eval, output;\n" for n in range(size))
    return "load And.hdl, compare-to And.cmp, output-list a%B1.1.1 out%B2.1.2;\n" + "".join(steps)


def compared(size: int) -> str:
    return "| a | out |\n" + "".join(f"| {n & 1} |  {int(n & 3 == 3)}  |\n" for n in range(size))


def chip(_: int) -> str:
    parts = "Nand(a=a, b=b, out=x); Nand(a=x, b=x, out=out);"
    return f"CHIP And {{ IN a, b; OUT out; PARTS: {parts} }}"


def parity(size: int) -> str:
    """Twelve inputs, so that the table stays the same while the gates grow."""
    lines = (f"s{n + 1} = xor(s{n}, a[{n % 12}])\n" for n in range(size // 4))
    return f"circuit parity(a[12]) -> s{size // 4}\ns0 = a[0]\n" + "".join(lines)


FILES: dict[str, Callable[[int], str]] = {
    "gates.bench": gates,
    "ring.cnet": ring,
    "parity.cnet": parity,
    "ports.pla": ports,
    "sums.csv": sums,
    "greater.csv": comparisons,
    "And.tst": script,
    "And.cmp": compared,
    "And.hdl": chip,
}
_COURSE = "And.tst And.cmp And.hdl"

# A command, what grows, the smaller size, and any files that it reads without naming them.
JOBS = [
    ("info gates.bench", "gates", 30_000, ""),
    ("info ring.cnet", "lines", 6_000, ""),
    ("info ports.pla", "ports", 50_000, ""),
    ("info gates.bench --activity --vectors 4096", "gates", 10_000, ""),
    ("info multiplier:16 --activity --vectors {n}", "vectors", 20_000_000, ""),
    ("convert gates.bench out.v", "gates", 20_000, ""),
    ("convert gates.bench out.cnet --nand", "gates", 20_000, ""),
    ("run gates.bench --random 1000", "gates", 20_000, ""),
    ("run adder:16 --vectors sums.csv", "vectors", 500_000, ""),
    ("run counter:16 d=0 load=0 enable=1 --cycles {n} --vcd out.vcd", "cycles", 500_000, ""),
    ("table parity.cnet", "gates", 20_000, ""),
    ("test adder:16 --vectors sums.csv", "vectors", 500_000, ""),
    ("grade . --tests .", "script lines", 4_000, _COURSE),
    ("draw gates.bench --overview -o out.svg", "gates", 30_000, ""),
    ("equiv gates.bench gates.bench", "gates", 15_000, ""),
    ("learn greater.csv -o out.cnet", "rows", 5_000, ""),
    ("computer --cycles {n}", "cycles", 3_000_000, ""),
]


def cost(command: str, size: int, unnamed: str, repeats: int) -> Cost:
    words = command.format(n=size).split()
    with TemporaryDirectory() as name:
        for file in FILES.keys() & {*words, *unnamed.split()}:
            Path(name, file).write_text(FILES[file](size))
        meter = [sys.executable, "-c", _METER, *COMMAND, *words]
        return min(Cost(*map(float, run(meter, Path(name)).split())) for _ in range(repeats))


def growth(command: str, unit: str, size: int, unnamed: str) -> Iterator[Row]:
    tiny, small, large = (
        cost(command, n, unnamed, repeats) for n, repeats in ((TINY, 2), (size, 2), (10 * size, 1))
    )
    work = f"`{command.format(n='N')}`, {10 * size:,} {unit}"
    less, more = (max(job.seconds - tiny.seconds, 1e-3) for job in (small, large))
    yield Row(work, duration(more), f"a tenth: {duration(less)}", more / less, at_most=TARGET)
    less, more = (max(job.megabytes - tiny.megabytes, LEAST_MEGABYTES) for job in (small, large))
    yield Row(
        "its memory", f"{more:.0f} MB", f"a tenth: {less:.0f} MB", more / less, at_most=TARGET
    )


def rows() -> Iterator[Row]:
    for job in JOBS:
        yield from growth(*job)
