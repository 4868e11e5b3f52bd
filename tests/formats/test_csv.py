"""CSV tables, as people and programs save them."""

import csv
import io
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from circuitnet import CircuitError
from circuitnet.formats.csv import reader
from circuitnet.formats.csv.header import locate
from circuitnet.formats.csv.reader import TableReader, open_table
from circuitnet.simulation.output.text import csv_name


def read(text, expected=(), columns=None):
    table = TableReader(io.StringIO(text, newline=""), "t.csv", expected)
    rows, lines = [], []
    for block in table.blocks(columns):
        cells = [
            [None if skip else value for value, skip in zip(v.tolist(), marks, strict=True)]
            for v, marks in zip(block.values, block.unchecked, strict=True)
        ]
        rows += zip(*cells, strict=True)
        lines += block.lines.tolist()
    return table.names, rows, lines


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("a,b,y\n0,1,1\n12,0,x\n", [2, 3]),
        ("a;b;y\r\n0;1;1\r\n12;0;-", [2, 3]),
        ("a\tb\ty\r0\t1\t1\r12\t0\tX\r", [2, 3]),
        (" a , b , y \n  0 , 1 , 1\n 12 , 0 , x \n", [2, 3]),
        ('"a", "b", "y"\n"0","1","1"\n"12", "0", "x"\n', [2, 3]),
        ("Lab 3, by Ann, in May\nRows,2,\n\na,b,y\n\n0,1,1\n,,\n12,0,x\n\n", [6, 8]),
        ("```csv\na,b,y\n0,1,1\n12,0,x\n```\n", [3, 4]),
        ("inputs,,output\na,b,y\n0,1,1\n12,0,x\n", [3, 4]),
        ("sep=;\na;b;y\n0,0;1,0;1,00\n12,0;0,0;x\n", [3, 4]),
        (",a,b,,y,\n,0,1,,1,\n,12,0,,x,\n", [2, 3]),
        ("a,b,y\nFALSE,True,yes\n0xC,0b0,x\n", [2, 3]),
        ("a,b,y\n0.0,1.000,1.000000000000000000e+00\n+12,-0,x\n", [2, 3]),
        ("a,b,y\n0,1,1\n# more, from, Bo\na,b,y\n12,0,x\n", [2, 5]),
    ],
)
def test_a_table_means_the_same_however_it_was_saved(text, lines):
    assert read(text) == (("a", "b", "y"), [(0, 1, 1), (12, 0, None)], lines)


EDGES = [sign * (2**bits + step) for bits in (63, 64) for step in (-1, 0) for sign in (1, -1)]
VALUES = st.one_of(
    st.integers(0, 1),
    st.integers(-(2**70), 2**70),
    st.integers(10**19 - 1, 10**20),
    st.sampled_from([*EDGES, None]),
)


@given(
    rows=st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=12),
    spellings=st.lists(st.sampled_from([str, hex, bin]), min_size=1, max_size=3),
    delimiter=st.sampled_from(",;\t"),
    wrap=st.sampled_from(["{}", " {}  ", '"{}"']),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n", "\n \n"]),
    size=st.sampled_from([1, 7, 1000]),
)
def test_any_integers_read_back_across_blocks(rows, spellings, delimiter, wrap, end, size):
    text = f"a{delimiter}b{end}"
    for number, row in enumerate(rows):
        spell = spellings[number % len(spellings)]
        text += delimiter.join(wrap.format("x" if v is None else spell(v)) for v in row) + end
    step = len(end.splitlines())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "BLOCK_CHARACTERS", size)
        patch.setattr(reader, "HEAD_LINES", 2)
        found = read(text, ["a", "b"])
    assert found == (("a", "b"), rows, [1 + step * n for n in range(1, len(rows) + 1)])


@given(st.text('0123456789abfxX-+ ."e_', max_size=5), st.sampled_from(["1", "0x1f", "0b1", "12"]))
def test_the_fast_way_agrees_with_reading_cell_by_cell(cell, first):
    def outcome(extra):
        try:
            return read(f"a,b\n1,{first}\n1,{cell}\n{extra}")[1]
        except CircuitError:
            return "refused"

    if cell.count('"') % 2 == 0:
        assert outcome("") == outcome(",,,\n")


@given(st.lists(st.text("aB1 ',;\t\"=-\n\ré", min_size=1, max_size=4), min_size=2, max_size=4))
def test_names_that_we_write_read_back_unchanged(names):
    names = ["first", *(name for name in names if name.strip())]
    text = ",".join(map(csv_name, names)) + "\n" + (",".join("0" * len(names)) + "\n") * 4
    assert read(text, names)[0] == tuple(names)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.csv: the table is empty"),
        ("0,0,0\n0,1,1\n", "t.csv:1: the table needs a row of column names"),
        ("a,b,y\n0,l,1\n1,1,0\n", "t.csv:2: column 'b' must be a whole number .* not 'l'"),
        ("a,b,y\nl,O,1\n1,1,0\n", "t.csv:2: column 'a' must be"),
        ("a,y\n0,1\n\n1,0.5\n", "t.csv:4: column 'y' must be a whole number, not 0.5"),
        ("a,y\n0,1\n1,\n", "t.csv:3: column 'y' is empty"),
        ("a,y\n0,1\n1\n", "t.csv:3: column 'y' is empty"),
        ("a,y\n0,1\n1,0,7\n", "t.csv:3: cell 3 is '7', but has no column name"),
        (",b,y\n0,0,0\n0,1,1\n1,0,1\n", "t.csv:2: cell 1 is '0', but has no column name"),
        ("a,y\n01,1\n10,0\n", "t.csv:2: column 'a' is 01, which could be binary or decimal"),
        ("a;y\n1.000;1\n", "thousands or decimals"),
        ("a,y\n1.23457E+11,1\n", "may have been rounded"),
        ("a,y\n9007199254740992.0,1\n", "may have been rounded"),
        ("a,y\n1,1\n#N/A,0\n", "t.csv:3: column 'a' .* not '#N/A'"),
        ("a,y\n1,1\n\x1b[2J,0\n", r"not '\\x1b\[2J'"),
        ("a,y\n0,1\n".encode("utf-16").decode(errors="replace"), "save it as 'CSV UTF-8'"),
    ],
)
def test_an_error_names_the_place_and_the_cause(text, message):
    with pytest.raises(CircuitError, match=message):
        read(text)


def test_columns_that_are_not_asked_for_may_hold_text():
    text = 'a,note,y\n0,"two, or\nmore lines",1\n1,é,0\n'
    assert read(text, columns=[2, 0])[1:] == ([(1, 0), (0, 1)], [2, 4])


def test_an_open_quote_hides_no_rows():
    with pytest.raises(CircuitError, match=r"t\.csv:3: a quote is left open"):
        read('a,y,note\n0,0,\n0,1,"oops\n1,0,\n1,1,\n', columns=[0, 1])


def test_expected_names_may_be_numbers():
    assert read("c17\n1,0,22\n0,1,1\n", ["22", "0", "1"])[:2] == (("1", "0", "22"), [(0, 1, 1)])


def test_what_pandas_writes_by_default_is_read():
    frame = pd.DataFrame({"a": [True, False, True], "y": [1.0, -3.0, 1000.0]})
    assert read(frame.to_csv())[:2] == (("a", "y"), [(1, 1), (0, -3), (1, 1000)])


def test_a_cell_can_be_longer_than_any_default_allows():
    assert read(f"a,y\n{bin(2**200_000)},1\n,,\n")[1] == [(2**200_000, 1)]


@pytest.mark.parametrize("path", sorted(Path(__file__).parents[1].glob("cases/*.csv")), ids=str)
def test_the_cases_tables_read_as_the_csv_module_reads_them(path):
    names, *rows = csv.reader(path.read_text().splitlines())
    outputs = [name for at, name in enumerate(names) if any(row[at] == "x" for row in rows)]
    wanted = [tuple(None if cell == "x" else int(cell) for cell in row) for row in rows]
    inputs = [name for name in names if name not in outputs]
    assert read(path.read_text(), inputs)[:2] == (tuple(names), wanted)


def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(rows):
        (tmp_path / "t.csv").write_text("\ufeffa,y\n" + "123456,1\n" * rows, encoding="utf-8")
        tracemalloc.start()
        with open_table(tmp_path / "t.csv") as table:
            assert table.names == ("a", "y")
            assert sum(np.sum(block.values[0]) for block in table.blocks()) == 123456 * rows
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(2_000_000) < 1.5 * peak(200_000)


def test_columns_are_found_in_any_order_and_case():
    assert locate(["a", "b", "y", "z"], ["Y", "B", "a"]) == [2, 1, 0, None]
    assert locate(["a", "A"], ["A", "a"]) == [1, 0]
    assert locate(["a", "y", "a"], ["a", "a", "y"]) == [0, 2, 1]
    for names, columns in [(["ab"], ["AB", "Ab"]), (["ab", "aB"], ["AB"])]:
        with pytest.raises(CircuitError, match="cannot tell which column"):
            locate(names, columns)
