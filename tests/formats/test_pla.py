"""Espresso's PLA files."""

import pytest

import circuitnet as cn


def pla(text):
    return cn.parse(text.replace(";", "\n"), "pla")


@pytest.mark.parametrize(
    ("body", "table"),
    [
        ("01 1;10 1;.e;whatever follows", "0110"),
        (".p 2;01|1;1 0 | 4;.end", "0110"),
        ("0;1;1# comment;10;1", "0110"),
        ("2- 1", "1111"),
        ("", "0000"),
        (".type fdr;00 0;01 -;10 ~;11 1", "0001"),
        (".type fd;00 2;01 3;11 1", "0001"),
        (".type r;00 0;01 -", "0111"),
        (".type dr;00 0;01 -", "0011"),
        (".type dr;00 0;01 2", "0011"),
        (".type r", "1111"),
    ],
)
def test_the_function_is_the_on_set(body, table):
    assert "".join(map(str, cn.truth_table(pla(f".i 2;.o 1;{body}"))["o0"])) == table


@pytest.mark.parametrize(
    ("kind", "on_set_marks"),
    [("f", "14"), ("fd", "14"), ("fr", "14"), ("fdr", "14"), ("r", "14-2~"), ("dr", "14~")],
)
def test_each_output_character_means_what_it_does_to_espresso(kind, on_set_marks):
    circuit = pla(f".i 1;.o 7;.type {kind};1 01234-~")
    outputs = cn.simulate(circuit, i0=1).values()
    assert list(outputs) == [mark in on_set_marks for mark in "01234-~"]


@pytest.mark.parametrize(
    "text",
    [
        ".i 2;.o 3;11 110;01 010;10 010",
        ".i 2;.o 3;.phase 100;11 110;01 010;10 010",  # only a request to the minimiser
        ".i 2;.o 3;#.phase 100;11 100;00 010;-- 001",
        ".i 2;.o 3;#.phase 001;0- 100;-0 100;00 010",
        "#.phase 100;.i 2;.o 3;#.phase 101;11 100;1- 010;-1 010;-- 001",
        ".type r;.i 2;.o 3;#.phase 010;11 0~~;00 ~0~",
        ".i 2;.o 3;#.phase is not used;# .phase 000;11 110;01 010;10 010",
    ],
)
def test_a_cover_that_espresso_complemented_gives_the_original_function(text):
    table = cn.truth_table(pla(text))
    assert [table[f"o{n}"].tolist() for n in range(3)] == [[0, 0, 0, 1], [0, 1, 1, 1], [0] * 4]


def test_each_cube_is_one_neuron_that_its_outputs_share():
    circuit = pla(".i 2;.o 2;11 11;00 01")
    assert (circuit.neuron_count, circuit.depth, list(circuit.inputs)) == (4, 2, ["i0", "i1"])


def test_names_may_run_over_lines_and_make_buses():
    circuit = pla(".i 3;.o 1;.ilb v[1];v[0] c # three;.ob y;100 1")
    assert cn.simulate(circuit, v=[1, 2], c=0)["y"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("# nothing", 0, "there is no circuit"),
        (".i 2", 0, "needs both .i and .o"),
        (".i 2;11 1", 2, "expected .i and .o"),
        (".i two", 1, "one whole number"),
        (".i 99999999999", 1, "too many inputs"),
        (".i 2;.o 1;.i 3", 3, "already on line 1"),
        (".i 2;.o 1;.type on", 3, "the .type is one of"),
        (".i 2;.o 1;.ilb a;11 1", 3, ".ilb has 1 name, but .i is 2"),
        (".i 2;.o 1;.ibl a b", 3, "did you mean '.ilb'"),
        (".i 2;.o 1;#.phase 01", 3, "#.phase has 2 digits, but .o is 1"),
        (".i 2;.o 1;11 0;.type r", 4, "before the first cube"),
        (".mv 3 2 4", 1, "more than two values"),
        (".i 2;.o 1;1 1;11 1", 3, "this cube has 2 columns"),
        (".i 2;.o 1;111 1", 3, "this cube has 4 columns"),
        (".i 2;.o 1;1~ 1", 3, "inputs are each 0, 1 or -, not '~'"),
        (".i 2;.o 1;11 y", 3, "outputs are each"),
    ],
)
def test_a_mistake_is_told_at_its_line(text, line, message):
    with pytest.raises(cn.CircuitError) as raised:
        pla(text)
    [problem] = raised.value.problems
    assert (problem.line, message in problem.message) == (line, True), problem


@pytest.mark.parametrize(
    ("rows", "followed", "plain"),
    [
        ("11 1\n10 -", [0, 0, None, 1], [0, 0, 0, 1]),
        ("1- 1\n-0 2", [None, 0, None, 1], [0, 0, 1, 1]),
        (".type f\n11 1\n10 -", [0, 0, 0, 1], [0, 0, 0, 1]),
        (".type fr\n11 1\n00 0", [0, None, None, 1], [0, 0, 0, 1]),
        (".type dr\n11 0\n00 -", [None, 1, 1, 0], [0, 1, 1, 0]),
        ("-- -", [None] * 4, [0] * 4),
    ],
)
def test_dont_cares_are_unknown_and_survive_writing(rows, followed, plain, tmp_path):
    (tmp_path / "a.pla").write_text(f".i 2\n.o 1\n{rows}\n.e\n")
    circuit = cn.load(tmp_path / "a.pla")
    cn.save(circuit, tmp_path / "b.pla")
    for each in (circuit, cn.load(tmp_path / "b.pla")):
        assert cn.truth_table(each, unknowns=True)["o0"].tolist() == followed
        assert cn.truth_table(each)["o0"].tolist() == plain
    flat = cn.two_layer(circuit)
    assert flat.depth <= 2
    made = cn.truth_table(flat)["o0"].tolist()
    assert all(wanted in (None, bit) for wanted, bit in zip(followed, made, strict=True))
