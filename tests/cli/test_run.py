import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import circuitnet as cn


@pytest.mark.parametrize(("width", "count"), [(1, 5), (13, 10_000), (70, 4097), (1500, 1100)])
def test_a_seed_gives_the_same_vectors_in_run_sweep_and_activity(cli, width, count):
    adder = cn.builders.adder(width)
    printed = cli("run", adder.title, "--random", str(count), "--seed", "7").out
    table = pd.read_csv(io.StringIO(printed), dtype=str)
    vectors = {port: list(map(int, table[port])) for port in "ab"}
    swept = {"a": [], "b": []}

    def keep(inputs, _):
        for port, values in swept.items():
            values += inputs[port].tolist()
        return 0

    cn.sweep(adder, keep, count, seed=7, threads=1)
    assert swept == vectors
    np.testing.assert_equal(dict(cn.activity(adder, count, 7)), dict(cn.activity(adder, vectors)))


@pytest.mark.parametrize(
    ("option", "name", "message"),
    [
        ("--vcd", "w.png", "this is a Value Change Dump, but .png is for a picture; end the name"),
        ("--vcd", "w.csv", ".csv is for a CSV table"),
        ("-o", "w.SVG", "this is a CSV table, but .SVG is for a picture; end the name in .csv"),
        ("-o", "w.xlsx", "is for a spreadsheet"),
        ("-o", "w.csv.gz", "is for compressed data"),
        ("-o", "other.cnet", "is for a netlist"),
    ],
)
def test_results_are_not_written_under_the_name_of_another_kind_of_file(cli, option, name, message):
    status, _, error = cli("run", "nand", "x1=0", "x2=1", option, name)
    assert (status, os.listdir()) == (2, [])
    assert message in error


def test_a_name_that_promises_nothing_takes_any_results(cli):
    assert cli("run", "nand", "x1=0", "x2=1", "-o", "rows.txt", "--vcd", "dump").status == 0
    assert sorted(os.listdir()) == ["dump", "rows.txt"]


def test_python_refuses_a_dump_under_a_pictures_name_too(tmp_path):
    with pytest.raises(cn.CircuitError, match="is for a picture"):
        cn.save_vcd(tmp_path / "w.png", cn.NAND, {"x1": 0, "x2": 1})


def test_reports_of_tests_are_not_written_under_a_pictures_name_either(cli):
    for command in ("test xor_perceptrons --junit r.png", "grade . --tests . --csv r.png"):
        status, _, error = cli(*command.split())
        assert (status, "is for a picture" in error, os.listdir()) == (2, True, [])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
@pytest.mark.parametrize("command", ["table adder:4 --csv", "run adder:8 --random 999", "list"])
def test_unbuffered_output_that_is_cut_short_is_an_error(command, tmp_path):
    code = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (512, 512))\n"
    code += "from circuitnet.cli import main; main()"
    with open(tmp_path / "out", "wb") as file:
        words = [sys.executable, "-uBc", code, *command.split()]
        done = subprocess.run(words, stdout=file, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "cannot write the results: File too large\n")


@pytest.mark.parametrize(
    "values", ["", "values s = signed", "values s = 0, 1", "values s = 0 to 3"]
)
@pytest.mark.parametrize("cell", ["TRUE", "no", "1.0", "'1", "1e0", "0b1", "x", "X", "-", "on", ""])
@pytest.mark.parametrize("options", [(), ("--unknowns",)])
def test_a_value_is_read_as_a_cell_of_a_table_is(cli, values, cell, options):
    Path("c.cnet").write_text(f"circuit c(s[2], t) -> y[2]\n{values}\ny = s\n")
    Path("t.csv").write_text(f"s,t\n0,0\n{cell},0\n")
    table = cli("run", "c.cnet", "--vectors", "t.csv", *options)
    listed = cli("run", "c.cnet", f"s=0,{cell}", "t=0", *options)
    is_refused = cell in ("on", "") or (cell in ("x", "X", "-") and not options)
    assert listed.status == table.status == 2 * is_refused
    assert is_refused or listed.out == table.out
