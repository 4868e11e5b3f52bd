"""Jobs just past a default limit are refused by its name, with too little memory to do them."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps to the cap")

CAP = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))"
COMMAND = "from circuitnet.cli import main; main()"


@pytest.fixture
def refusal(tmp_path):
    """The exit status and the errors of some code, run beside some files with 1 GiB of memory."""

    def run(code, *arguments, files=()):
        for name, text in dict(files).items():
            (tmp_path / name).write_text(text)
        done = subprocess.run(
            [sys.executable, "-c", f"{CAP}\n{code}", *arguments],
            cwd=tmp_path,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        return done.returncode, done.stderr

    return run


def cnet(body, inputs="a"):
    return f"circuit f({inputs}) -> y\n{body}\n"


def doubling(first, level):
    """Forty circuits, each made of two of the last."""
    return "\n".join([first, *(level.format(new=n + 1, old=n) for n in range(40))])


BLIF = ".inputs a\n.outputs y\n"
VERILOG = "(input a, output y);"
FILES = {
    "doubling.blif": (
        "neurons",
        f".model top\n{BLIF}.subckt c40 a=a y=y\n.end\n"
        + doubling(
            f".model c0\n{BLIF}.names a y\n0 1\n.end",
            f".model c{{new}}\n{BLIF}.subckt c{{old}} a=a y=m\n.subckt c{{old}} a=m y=y\n.end",
        ),
    ),
    "doubling.v": (
        "neurons",
        doubling(
            f"module c0{VERILOG} not(y, a); endmodule",
            f"module c{{new}}{VERILOG} wire m; c{{old}} p(a, m), q(m, y); endmodule",
        ),
    ),
    "fan_in.cnet": (
        "connections",
        "circuit c0(a[4096]) -> y\ny = ones(a) > 1\n"
        + "".join(
            f"circuit c{n + 1}(a[4096]) -> y\ny = and(c{n}(a), c{n}([a[1:4096], a[0]]))\n"
            for n in range(16)
        ),
    ),
    "bus.cnet": ("bus_bits", cnet("y = a[0]", f"a[{2**20 + 1}]")),
    "bus.v": ("bus_bits", f"module f(input [{2**20}:0] a, output y); assign y = a[0]; endmodule"),
    "bus.pla": ("bus_bits", f".i {2**20 + 1}\n.o 1\n.e\n"),
    "inequality.cnet": ("inequality_bus_bits", cnet("y = a > 1", "a[4097]")),
    "exponent.cnet": ("number_digits", cnet("y = a > 1e4001")),
    "huge_exponent.cnet": ("number_digits", cnet("y = 1e10000000*a > 1")),
    "tiny_exponent.cnet": ("number_digits", cnet("y = 1e-10000000*a > 0")),
    "digits.cnet": ("number_digits", cnet(f"y = a > {'7' * 4001}")),
    "brackets.cnet": ("bracket_depth", cnet(f"y = {'(' * 10**5}a{')' * 10**5}")),
    "ram.cnet": ("memory_words", cnet("y = ram(a, d, w)", "a[25], d, w")),
    "wide_address.cnet": ("memory_words", cnet("y = ram(a, d, w)", "a[32], d, w")),
    "ram.v": (
        "memory_words",
        "module f(input clk, input [24:0] a, input d, output y); reg m [0:2**25-1];\n"
        "always @(posedge clk) m[a] <= d; assign y = m[a]; endmodule",
    ),
    "gates.aig": ("neurons", "aig 50000001 0 0 0 50000001\n"),
    "billions.aig": ("neurons", "aig 4000000002 2 0 1 4000000000\n2\n"),
    "billions.aag": ("neurons", "aag 4000000002 2 0 1 4000000000\n2\n4\n2\n"),
    "inputs.aig": ("bus_bits", "aig 4000000000 4000000000 0 0 0\n"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_asks_for_too_much_is_refused(refusal, name):
    limit, text = FILES[name]
    status, errors = refusal(COMMAND, "info", name, files={name: text})
    assert f"(circuitnet.limits.{limit})" in errors
    assert status == 2


@pytest.mark.parametrize(("leaf", "limit"), [("Not", "neurons"), ("DFF", "wires")])
def test_chips_that_each_use_the_last_two_are_refused(refusal, leaf, limit):
    chip = "CHIP C{} {{ IN in; OUT out; PARTS: {}(in=in, out=m); {}(in=m, out=out); }}"
    parts = [leaf, leaf, *(f"C{n}" for n in range(60))]
    files = {f"C{n}.hdl": chip.format(n, *parts[n : n + 2]) for n in range(60)}
    assert f"(circuitnet.limits.{limit})" in refusal(COMMAND, "info", "C59.hdl", files=files)[1]


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("info decoder:21", "bus_bits"),
        ("info decoder:40", "bus_bits"),
        ("table parity:27", "truth_table_bits"),
        ("info parity:45 --activity --vectors all", "sweep_bits"),
        ("convert parity:22 out.pla", "terms"),
        ("convert parity:22 out.cnet --two-layer", "terms"),
    ],
)
def test_a_command_that_asks_for_too_much_is_refused(refusal, tmp_path, command, limit):
    status, errors = refusal(COMMAND, *command.split())
    assert f"(circuitnet.limits.{limit})" in errors
    assert (status, os.listdir(tmp_path)) == (2, [])


def test_a_file_a_byte_too_long_is_refused_unread(refusal, tmp_path):
    with open(tmp_path / "long.cnet", "wb") as sparse:
        sparse.truncate(2 * 10**9 + 1)
    assert "(circuitnet.limits.file_bytes)" in refusal(COMMAND, "info", "long.cnet")[1]


@pytest.mark.parametrize(
    "call",
    [
        "cn.simulate(cn.builders.xor(), a=np.broadcast_to(np.uint8(1), 2**30 + 1), b=0)",
        "cn.simulate(cn.load('ram.cnet'), a=np.zeros((1, 513), int), d=0, w=1)",
    ],
)
def test_results_or_memories_over_eight_gibibytes_are_refused(refusal, call):
    files = {"ram.cnet": cnet("y = ram(a, d, w)", "a[24], d, w")}
    _, errors = refusal(f"import circuitnet as cn, numpy as np; {call}", files=files)
    assert errors.endswith("(circuitnet.limits.result_bytes)\n")
