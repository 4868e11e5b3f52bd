"""Grading a class against a reference, and the course's scripts on chips of Nand and DFF."""

import subprocess
import tempfile
import time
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


_STUDENTS = 300
# In each text, a student who is wrong has | in place of the lone @, and any other has ^.
_CNET = """circuit bit(a, b, c) -> s, carry
    s = a ^ b @ c
    carry = a & b | c & (a | b)
circuit adder(a[8], b[8]) -> sum[8], carry
    sum, c[1:9] = bit(a, b, c[0:8])
    c[0] = 0
    carry = c[8]
"""
_VERILOG = """module adder(input [7:0] a, b, output [7:0] sum, output carry);
    assign {carry, sum} = (a @ b) + 2 * (a & b);
endmodule
"""
_COUNTER = """module counter(input clk, input [3:0] d, input load, enable, output reg [3:0] q);
    always @(posedge clk) q <= load ? d : (q ^ enable) + 2 * (q & enable) - ((q ^ d) != (q @ d));
endmodule
"""


def rows() -> Iterator[Row]:
    yield from _against_a_reference()
    yield from _by_scripts()


def _against_a_reference() -> Iterator[Row]:
    classes = {
        "8-bit adders in .cnet": ("adder:8", "cnet", _CNET),
        "8-bit adders in Verilog": ("adder:8", "v", _VERILOG),
        "4-bit counters in Verilog": ("counter:4", "v", _COUNTER),
    }
    for title, (reference, extension, text) in classes.items():
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(scratch, f"student {number}") for number in range(_STUDENTS)]
            for number, folder in enumerate(folders):
                folder.mkdir()
                own = text.replace(" @ ", " ^ " if number % 3 else " | ")
                (folder / f"mine.{extension}").write_text(own)
            command = [*COMMAND, "grade", *folders, "--reference", reference, "--jobs", "2"]
            start = time.perf_counter()
            printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
            seconds = time.perf_counter() - start
        assert printed.endswith(f"{_STUDENTS * 2 // 3} of {_STUDENTS} passed\n"), printed
        yield within(f"Grading {_STUDENTS} {title}, on two cores", seconds, "the budget,", 20, 1)


def _by_scripts() -> Iterator[Row]:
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
