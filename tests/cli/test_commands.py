"""What each command prints, and its exit status."""

import csv
import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from circuitnet.cli.commands import NAMES

INVERTER = "circuit inverter(a) -> y\n  y = not(a)\n"
# On Windows, making a symbolic link takes a privilege.
link = os.link if sys.platform == "win32" else os.symlink


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("name", NAMES)
def test_the_examples_in_each_commands_help_work(cli, name):
    for folder in ("ada", "projects"):
        Path(folder).mkdir()
        for case in (Path(__file__).parent.parent / "cases").glob("SetOrder.*"):
            Path(folder, case.name).write_bytes(case.read_bytes())
    lines = cli(name, "--help").out.split("\n")
    examples = [line for line in lines if line.startswith(f"    circuitnet {name}")]
    assert examples
    for file, circuit in [("xor.csv", "xor"), ("adder.csv", "full_adder")]:
        write(file, cli("table", circuit, "--csv").out)
    for file in ("ada.v", "bob.cnet"):
        cli("convert", "full_adder", file)
    flowers = [f"{n % 3 + n / 100},{n % 7 / 2},{'abc'[n % 3]}" for n in range(60)]
    write("iris.csv", "\n".join(["length,width,species", *flowers]))
    for example in examples:
        status, _, err = cli(*shlex.split(example.partition(" > ")[0])[1:])
        complaints = [line for line in err.splitlines() if " -> " not in line]  # `--shrink`'s sizes
        assert (status, complaints) == (0, [])


def test_an_option_is_suggested_only_if_it_is_near(cli):
    assert "--trace" in cli("run", "xor", "--trcae").err
    assert "--trace" not in cli("run", "xor", "--table").err


@pytest.mark.parametrize(
    ("radix", "shown"), [("dec", "254"), ("hex", "0xfe"), ("bin", "0b11111110"), ("signed", "-2")]
)
def test_run_prints_each_output_in_the_chosen_radix(cli, radix, shown):
    outcome = cli("run", "adder:8", "a=0xff", "b=-1", "--radix", radix)
    assert outcome == (0, f"sum={shown}\ncarry=1\n", "")


def test_run_takes_and_gives_integers_of_any_length(cli):
    write("wire.cnet", "circuit wire(x[20000]) -> y[20000]\n  y = x\n")
    assert cli("run", "wire.cnet", "x=" + "9" * 6000).out == f"y={'9' * 6000}\n"


def test_run_takes_any_port_name(cli):
    write("odd.cnet", "circuit odd(`a=b`, `-c`, 입력) -> `y z`\n `y z` = and(`a=b`, `-c`, 입력)\n")
    assert cli("run", "odd.cnet", "--", "a=b=1", "-c=1", "입력=1") == (0, "y z=1\n", "")


def test_run_shows_a_trace_before_the_outputs_and_probes_after(cli):
    write("two.cnet", "circuit two(a) -> y\n  inner = not(a)\n  y = not(inner)\n")
    out = cli("run", "two.cnet", "a=1", "--trace", "--probe", "inner").out
    assert "inner = not(a)       -0.5*1 + 0.2 = -0.3  ->  0" in out
    assert out.endswith("\n\ny=1\ninner=0\n")


def test_top_picks_a_circuit(cli):
    write("both.cnet", INVERTER + "circuit wire(a) -> y\n  y = a\n")
    assert cli("run", "both.cnet", "a=1").out == "y=1\n"
    assert cli("run", "both.cnet", "a=1", "--top", "inverter").out == "y=0\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run xor a=1", "needs a value for input 'b'"),
        ("run xor a=1 b=1 c=1", "no input 'c'"),
        ("run xor a=1 a=0 b=1", "'a' is given twice"),
        ("run xor a=2 b=1", "does not fit in 1 bit"),
        ("run xor a=one b=1", "must be a whole number"),
        ("run xor a = 1", "name=value"),
        ("run xor a=1 b=1 --probe z", "no signal 'z'"),
        ("run missing.cnet", "no file 'missing.cnet'"),
        ("run ful_adder", "did you mean 'full_adder'"),
        ("run", "Missing argument"),
        ("table adder:14", "the limit is 26"),
        ("table xor --probe z", "no signal 'z'"),
        ("table xor --radix octal", "'octal' is not one of"),
        ("draw xor", "Missing option"),
        ("draw xor -o x.svg a=1", "needs a value for input 'b'"),
        ("draw xor -o missing/x.svg", "cannot write missing/x.svg"),
        ("convert xor x.docx", "cannot write the format 'docx'"),
        ("walk", "No such command"),
    ],
)
def test_bad_input_gets_a_message_and_status_2_and_nothing_else(cli, arguments, message):
    status, out, err = cli(*arguments.split())
    assert (status, out, os.listdir()) == (2, "", [])
    assert message in err


@pytest.mark.unix("control characters in file names")
def test_a_file_name_cannot_steer_the_terminal(cli):
    write("\x1b]0;x\x07.cnet", INVERTER + "test 1 -> 1\n")
    write("\x1b]0;y\x07.cnet", "nonsense\n")
    _, out, err = cli("test", ".")
    assert (out + err).replace("\n", "").isprintable()


def test_table_is_aligned(cli):
    lines = ["x1  x2 | y", "-------+--", " 0   0 | 1", " 0   1 | 1", " 1   0 | 1", " 1   1 | 0", ""]
    assert cli("table", "nand") == (0, "\n".join(lines), "")


def test_table_as_csv_is_right_across_blocks(cli):
    heading, *rows = cli("table", "multiplier:8", "--csv").out.splitlines()
    assert heading == "a,b,product"
    assert rows == [f"{a},{b},{a * b}" for a in range(256) for b in range(256)]


def test_csv_names_are_text_and_an_input_that_is_an_output_comes_twice(cli):
    write("odd.cnet", "circuit odd(`=a,b`) -> `=a,b`, y\n  y = not(`=a,b`)\n")
    rows = list(csv.reader(cli("table", "odd.cnet", "--csv").out.splitlines()))
    assert rows == [["'=a,b", "'=a,b", "y"], ["0", "0", "1"], ["1", "1", "0"]]


def test_info_counts_what_was_written(cli):
    body = "s, _ = half_adder(a[0], a[1])\n y = and(s, b, a[0])\n spare = a[0] + b > 1\n"
    write("c.cnet", f"circuit c(a[3], b) -> y\n{body}")
    facts = json.loads(cli("info", "c.cnet", "--json").out)
    assert sorted(facts.pop("unused")) == ["a[2]", "half_adder.carry", "spare"]
    assert facts.pop("critical_path") == ["a[0]", "half_adder.n0", "half_adder.n1", "s", "y"]
    for absent in (
        "clock",
        "latches",
        "loops",
        "own_clocks",
        "resets",
        "unknowns",
        "undriven",
        "three_state",
    ):
        assert not facts.pop(absent)
    assert facts == {
        "name": "c",
        "inputs": {"a": 3, "b": 1},
        "outputs": {"y": 1},
        "neurons": 7,
        "kinds": {"nand": 5, "3-input and": 1, "threshold": 1},
        "connections": 15,
        "depth": 4,
        "row": "vector",
        "flip_flops": 0,
        "unknown_initial": 0,
        "memories": [],
        "parts": {"half_adder": 1},
    }
    assert "\ninputs       a[3], b\n" in cli("info", "c.cnet").out


def test_convert_writes_the_same_circuit(cli):
    assert cli("convert", "adder:3", "adder.cnet") == (0, "", "")
    assert cli("table", "adder.cnet").out == cli("table", "adder:3").out


@pytest.mark.parametrize("output", ["top.cnet", "./lib/../top.cnet", "lib/part.cnet", "link.cnet"])
def test_an_output_is_never_a_file_that_was_read(cli, output):
    write("lib/part.cnet", INVERTER)
    write("top.cnet", 'use "lib/part.cnet"\ncircuit top(a) -> y\n  y = a  # calls nothing\n')
    link("lib/part.cnet", "link.cnet")
    before = Path(output).read_text()
    status, _, err = cli("convert", "top.cnet", output)
    assert (status, Path(output).read_text()) == (2, before)
    assert "it is one of the inputs" in err


def test_draw_replaces_an_old_picture_but_not_its_netlist(cli):
    write("x.cnet", INVERTER)
    write("old.svg", "old")
    link("x.cnet", "link.svg")
    assert cli("draw", "x.cnet", "-o", "old.svg", "a=0").status == 0
    assert ">sum 0.2<" in Path("old.svg").read_text(encoding="utf-8")
    assert cli("draw", "x.cnet", "-o", "link.svg").status == 2
    assert Path("x.cnet").read_text() == INVERTER


def test_test_runs_every_circuit_of_every_file_in_a_folder(cli):
    write("a.cnet", INVERTER + "test 0 -> 1\ncircuit wire(a) -> y\n y = a\n test 0 -> 0\n")
    write("sub/B.CNET", INVERTER + "test 1 -> 0\n")
    write("sub/untested.cnet", INVERTER)
    write(".hidden/c.cnet", "nonsense")
    assert cli("test", ".") == (
        0,
        f"ok     a.cnet (2 tests)\nok     sub{os.sep}B.CNET (1 test)\n"
        f"none   sub{os.sep}untested.cnet (0 tests)\n3 passed, 0 failed\n",
        "",
    )


def test_a_failing_test_gives_its_line_and_status_1(cli):
    write("a.cnet", INVERTER + "test 0 -> 1\ntest 1 -> 1\n")
    status, out, _ = cli("test", "a.cnet")
    assert status == 1
    assert "\na.cnet:4: inverter fails this test\n" in out
    assert out.endswith("\n1 passed, 1 failed\n")


def test_a_broken_file_does_not_stop_the_others(cli):
    write("a.cnet", "circuit c(a) -> y\n  y = not(b)\n")
    write("b.cnet", INVERTER + "test 0 -> 1\n")
    status, out, err = cli("test", "a.cnet", "missing.cnet", "b.cnet")
    assert status == 2
    assert err.startswith("a.cnet:2: ")
    assert out.endswith("\n1 passed, 0 failed, 2 files not loaded\n")


@pytest.mark.parametrize("path", ["a.cnet", "empty"])
def test_a_run_without_tests_fails(cli, path):
    write("a.cnet", INVERTER)
    os.mkdir("empty")
    status, _, err = cli("test", path)
    assert status == 1
    assert "no tests" in err


def test_everything_listed_can_be_loaded(cli):
    lines = cli("list").out.split("\n")
    names = [line.split()[0].replace(":n", ":4") for line in lines if line.startswith("  ")]
    assert {"adder:4", "full_adder", "xor_perceptrons"} <= set(names)
    assert [name for name in names if cli("info", name).status] == []
