"""The course's scripts on `.hdl` chips made only of Nand and DFF."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import COMMAND, Row, best, corpus, python, run, within
from tests.course_chips import write_chips

_JOB = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        chips = write_chips(Path(scratch))
        test = [*COMMAND, "test", corpus("nand2tetris/03/b/RAM16K.tst"), "--only", "nand,dff"]
        seconds, peak = map(float, python(_JOB, *test, "--chips", chips).split())
        work = "RAM16K.tst, from the shell"
        yield within(work, seconds, "the budget,", 15, 1)
        yield Row(work, f"{peak / 1e9:.2f} GB", "the budget, 2 GB", peak / 2e9, at_most=1)
        grade = [*COMMAND, "grade", "--tests", corpus("nand2tetris/01")]
        few, many = (best(lambda n=n: run([*grade, *[chips] * n]), 1) for n in (10, 100))
        yield within("Grading project 1, 100 students", many, "10 students", few, 10)
