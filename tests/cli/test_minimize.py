from pathlib import Path

import pytest

import circuitnet as cn

TABLE = "a,b,c,y\n0,0,x,0\n0,1,0,0\n0,1,1,1\n1,1,x,1\n"


def test_a_table_gives_its_expression_its_map_and_its_nands(cli):
    Path("t.csv").write_text(TABLE)
    outcome = cli("minimize", "t.csv", "--map", "t.png", "-o", "t.cnet")
    assert (outcome.status, outcome.err) == (0, "")
    assert "\ny = a | (b & c)\n" in outcome.out
    assert "2 of the 8 rows" in outcome.out
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")
    assert cn.truth_table(cn.load("t.cnet"))["y"].tolist() == [0, 0, 0, 1, 1, 1, 1, 1]


def test_all_that_is_printed_can_be_pasted(cli):
    text = "circuit c(a[2], b[2]) -> sum[2], carry\n" + cli("minimize", "adder:2").out
    assert cn.equivalent(cn.parse(text), cn.builders.adder(2))


def test_a_written_pla_has_just_the_minimal_terms(cli):
    out = cli("minimize", "multiplier:3", "--shared", "-o", "m.pla").out
    terms = out.splitlines()[-1].split()[1]
    assert f"\n.p {terms}\n" in Path("m.pla").read_text()
    assert cn.equivalent(cn.load("m.pla"), cn.builders.multiplier(3))


def test_a_result_that_is_not_proved_says_so(cli):
    outcome = cli("minimize", "adder:6")
    assert outcome.out.endswith("; not proved minimal\n")
    assert "read over 10 bits" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("t.csv --map t.csv", "a Karnaugh map's name ends in .svg"),
        ("t.csv --outputs z", "there is no column 'z'"),
        ("missing.csv", "missing.csv"),
        ("parity:5 --map p.svg -o p.cnet", "at most 4 variables"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(cli, arguments, message):
    Path("t.csv").write_text(TABLE)
    outcome = cli("minimize", *arguments.split())
    assert outcome.status == 2
    assert message in outcome.err
    assert [path.read_text() for path in Path().iterdir()] == [TABLE]
