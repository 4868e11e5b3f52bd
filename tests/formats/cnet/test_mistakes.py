"""Each kind of mistake in mistakes.txt gets its line and its cause, and nothing else."""

from pathlib import Path

import pytest

import circuitnet as cn

HEADER = "circuit f(a, b, w[4], v[8]) -> y\n"


def cases():
    table = Path(__file__).with_name("mistakes.txt").read_text(encoding="utf-8")
    for block in table.split("\n\n")[1:]:
        lines = block.splitlines()
        text = "\n".join(line.lstrip(">")[1:] for line in lines if line[0] == ">")
        expected = [line for line in lines if line[0] != ">"]
        yield pytest.param(text if block[1] == ">" else HEADER + text, expected, id=text)


def problems(text):
    with pytest.raises(cn.CircuitError) as caught:
        cn.parse(text)
    return [f"{problem.line}: {problem.message}" for problem in caught.value.problems]


@pytest.mark.parametrize(("text", "expected"), list(cases()))
def test_a_mistake_is_told_once_with_its_line_and_cause(text, expected):
    assert "\n".join(problems(text)).splitlines() == expected


def test_an_error_names_the_file_and_shows_the_line(tmp_path, capsys):
    path = tmp_path / "wrong.cnet"
    path.write_text("circuit f(a, carry) -> y\n\n    y = and(a, cary)  # typo\n")
    with pytest.raises(cn.CircuitError) as caught:
        cn.load(path)
    assert str(caught.value) == (
        f"{path}:3: 'cary' is read, but nothing drives it; did you mean 'carry'?\n"
        "    y = and(a, cary)  # typo"
    )
    assert capsys.readouterr() == ("", "")


def test_mistakes_of_different_kinds_come_together_and_cause_no_others():
    text = "p = a && b\nq = nadn(p, w)\nr = or(q, a, p)\ns = and(w, v)\nt = s[9]\ny = or(r, t, u)"
    assert [problem[0] for problem in problems(HEADER + text)] == ["2", "3", "5", "7"]


def test_twenty_problems_are_shown():
    with pytest.raises(cn.CircuitError) as caught:
        cn.parse(HEADER + "y = a\n" + "".join(f"s{n} = w[9]\n" for n in range(100)))
    assert str(caught.value).count("<text>:") == 20
    assert str(caught.value).endswith("these are the first 20 problems")


@pytest.mark.parametrize("body", ["y = q", "y = not(y)", "y = a\ntest 2 -> 0", "y = not(a, a)"])
def test_a_circuit_that_the_top_does_not_use_is_checked_too(body):
    assert len(problems(f"circuit spare(a) -> y\n{body}\ncircuit top(a) -> y\ny = a")) == 1


def test_a_mistake_in_a_sized_circuit_is_told_once_for_all_its_sizes():
    top = "y = and(g(a), g(w), g(v))\n"
    assert len(problems(f"circuit g(x[n]) -> y\ny = x[n]\n{HEADER}{top}")) == 1


@pytest.mark.parametrize("line", ["y = `{0}`(a, a)", "y = `{0}`", "y = a\ntest -> 0", "`{0}`(a)"])
def test_names_cannot_steer_a_terminal(line):
    name = "\x1b[2J"
    with pytest.raises(cn.CircuitError) as caught:
        cn.parse(f"circuit `{name}`(a) -> y\n{line.format(name)}")
    assert "\x1b" not in str(caught.value)
