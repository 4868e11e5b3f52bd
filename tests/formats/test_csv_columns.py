"""Whole tables of measurements and labels, as people save them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.formats.csv.columns import read_columns
from circuitnet.formats.csv.decimals import Marks, read_decimals


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        table = read_columns(tmp_path / "t.csv")
        for column in table.columns:
            table.check(column)
        return {
            c.name: (c.labels if c.numbers is None else c.numbers).tolist() for c in table.columns
        }

    return read


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", {"a": [1.5, 3.5], "b": [2.5, 4.5]}),
        ('My, title\n\na,b\n"1,5",p\n,\na,b\n"1,234",q\n', {"a": [1.5, 1.234], "b": ["p", "q"]}),
        ("a;b\n1.234;p\n1.234,5;q\n", {"a": [1234, 1234.5], "b": ["p", "q"]}),
        ('a,b\n"1,234",0.5\n7,1.234\n', {"a": [1234, 7], "b": [0.5, 1.234]}),
        ("a,b\n1,S\xa0Zu\u0308g\n2,S Züg\n", {"a": [1, 2], "b": ["S Züg"] * 2}),
        ("a\tb\n1e-3\tTRUE\n−2\tno\n", {"a": [0.001, -2], "b": [1, 0]}),
        ("Games\na,b\nx,o\no,b\n,\nb,x\n", {"a": ["x", "o", "b"], "b": ["o", "b", "x"]}),
        (
            "a,b,c\nlow,more,p\nlow,more,q\nlow,2,3\n",
            {"a": ["low"] * 3, "b": ["more", "more", "2"], "c": ["p", "q", "3"]},
        ),
    ],
)
def test_a_table_is_read_as_it_was_meant(read, text, wanted):
    assert read(text) == wanted


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a;b\n1;2\n1.234;3\n", "3: column 'a' is '1.234', where '.' could mark thousands"),
        ('a,b\n1,2\n"1,234",3\n', "3: column 'a' is '1,234', where"),
        ("a,b\n1.5,2\n2.5,NA\n", "3: column 'b' is 'NA'"),
        ("a,b\n1.5,p\n2.5,\n", "3: column 'b' is empty"),
        ("a,b\n1.5,1\n2.5,2\n4..7,3\n", "4: column 'a' is '4..7', but most of its cells"),
        ("a,b\n" + "".join(f"{k} cm,1\n" for k in range(20)), "2: .* leave out any unit"),
        ("a,b\n011,1\n10,2\n", "binary or decimal"),
        ("1.5,cat\n2.5,cat\n", "needs a row of column names"),
    ],
)
def test_doubt_is_an_error_at_its_line(read, text, words):
    with pytest.raises(cn.CircuitError, match=words):
        read(text)


@given(st.lists(st.from_regex(r"-?[0-9]{1,12}(\.[0-9]{0,12})?", fullmatch=True), min_size=1))
def test_decimals_are_the_floats_that_python_reads(cells):
    for mark in ".,":
        array = np.array([cell.replace(".", mark) for cell in cells], "S")
        marks = Marks(), Marks()
        fast, slow = map(read_decimals, (array, array.astype(object)), marks)
        assert fast.numbers.tolist() == slow.numbers.tolist() == list(map(float, cells))
        assert fast.doubtful[mark].tolist() == slow.doubtful[mark].tolist()
        assert marks[0] == marks[1]
