"""Each netlist in tests/cases: it gives the table in STEM.csv, or the error in STEM.error.

A table has a column for each input and then each output. An error is the number of the line that
the message names and, optionally, a word that it contains.
"""

import csv
from pathlib import Path

import pytest

import circuitnet as cn

CASES = Path(__file__).parent.parent / "cases"


def netlists_with(suffix):
    others = ".csv", ".error", ".tst", ".cmp"
    netlists = [path for path in CASES.iterdir() if path.suffix not in others]
    if suffix == ".error":  # beside a script, the fault is the script's
        netlists = [path for path in netlists if not path.with_suffix(".tst").exists()]
    chosen = sorted(path for path in netlists if path.with_suffix(suffix).exists())
    return pytest.mark.parametrize("path", chosen, ids=lambda path: path.name)


def check_table(circuit, table):
    header, *rows = csv.reader(table.read_text().splitlines())
    assert header == [*circuit.inputs, *circuit.outputs]
    columns = [list(map(int, column)) for column in zip(*rows, strict=True)]
    outputs = cn.simulate(circuit, dict(zip(circuit.inputs, columns, strict=False)))
    assert [column.tolist() for column in outputs.values()] == columns[len(circuit.inputs) :]


@netlists_with(".csv")
def test_a_sound_file_gives_its_table(path):
    check_table(cn.load(path), path.with_suffix(".csv"))


@netlists_with(".csv")
def test_it_still_does_once_saved_as_cnet(path, tmp_path):
    cn.save(cn.load(path), tmp_path / "saved.cnet")
    check_table(cn.load(tmp_path / "saved.cnet"), path.with_suffix(".csv"))


@netlists_with(".csv")
@pytest.mark.parametrize("ending", [b"\r\n", b"\r", b" \t\n\n"])
def test_it_still_does_however_an_editor_saved_it(path, ending, tmp_path):
    saved = tmp_path / path.name.upper()
    saved.write_bytes(b"\xef\xbb\xbf" + ending.join(path.read_bytes().splitlines()))
    check_table(cn.load(saved), path.with_suffix(".csv"))


@netlists_with(".error")
def test_a_faulty_file_is_refused_at_its_line(path):
    line, *words = path.with_suffix(".error").read_text().split()
    with pytest.raises(cn.CircuitError) as raised:
        cn.load(path)
    [problem] = raised.value.problems
    assert str(problem).startswith(f"{path}:{line}: ")
    assert all(word in problem.message.lower() for word in words)
