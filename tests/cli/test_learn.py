"""`circuitnet learn`, from a table to a file that tests itself."""

import io
import sys
from pathlib import Path

import numpy as np
import pytest

import circuitnet as cn
from circuitnet.system import progress

XOR = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"


@pytest.fixture
def learn(cli):
    def run(table, *options):
        Path("my data.csv").write_text(table, encoding="utf-8")
        return cli("learn", "my data.csv", *options)

    return run


def test_the_file_computes_the_table_and_carries_its_rows(learn, cli):
    status, out, err = learn(XOR, "-o", "xor.cnet")
    assert (status, err) == (0, "")
    assert "right on all 4 rows" in out
    circuit = cn.load("xor.cnet")
    assert circuit.name == "my_data"
    assert cn.truth_table(circuit)["y"].tolist() == [0, 1, 1, 0]
    assert "4 passed" in cli("test", "xor.cnet").out


def test_integer_columns_become_buses_and_outputs_are_chosen_by_name(learn):
    rows = [f"{a + b},{a},note {a},{b},{int(a < b)}\n" for a in range(4) for b in range(-2, 2)]
    options = ["--outputs", "SUM,less", "--inputs", "a", "--inputs", "b"]
    circuit = cn.parse(learn("sum,a,note,b,less\n" + "".join(rows), *options).out)
    assert (circuit.inputs, circuit.outputs) == ({"a": 2, "b": 2}, {"sum": 4, "less": 1})
    assert cn.simulate(circuit, a=0, b=-2) == {"sum": -2, "less": 0}


@pytest.mark.parametrize("notes", [("", "checked twice", ""), ("ok",) * 3, ("p", "q", "r")])
def test_a_column_of_notes_is_no_port(learn, notes):
    out = learn("a,y,Remarks\n0,1,{}\n1,0,{}\n1,0,{}\n".format(*notes), "-o", "not.cnet").out
    assert "Inputs: a. Outputs: y." in out
    assert cn.truth_table(cn.load("not.cnet"))["y"].tolist() == [1, 0]


def test_standard_input_is_read_and_the_log_keeps_the_netlist_whole(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(XOR.encode())))
    status, out, _ = cli("learn", "-", "--log-every", "2500", "--seed", "3")
    assert status == 0
    assert out.count("# epoch") == 5
    assert cn.truth_table(cn.parse(out))["y"].tolist() == [0, 1, 1, 0]


def test_a_circuit_that_misses_rows_says_so_everywhere(learn, cli):
    status, out, err = learn(XOR, "--hidden", "0", "-o", "xor.cnet", "--plot", "xor.png")
    assert status == 1
    assert "WRONG on" in out
    assert "my data.csv:" in err
    assert "WRONG on" in Path("xor.cnet").read_text().splitlines()[0]
    assert Path("xor.png").read_bytes().startswith(b"\x89PNG")
    assert cli("test", "xor.cnet").status == 1


def test_training_gives_a_column_of_numbers_one_weight(learn):
    assert learn("a,b,y\n1,1,1\n2,2,0\n3,3,1\n", "--hidden", "0").status == 1
    table = "celsius,ice\n-40,1\n-7,1\n-1,1\n0,0\n25,0\n"
    assert learn(table, "--hidden", "0", "-o", "ice.cnet", "--plot", "ice.png").status == 0
    ice = cn.simulate(cn.load("ice.cnet"), celsius=range(-64, 64))["ice"]
    assert ice.tolist() == [1] * 64 + [0] * 64


def test_open_outputs_are_not_checked_and_contradict_nothing(learn):
    out = learn("a,b,p,q\n0,0,x,-\n0,1,x,1\n0,1,1,x\n1,1,0,0\n", "--outputs", "p,q").out
    assert [test.outputs for test in cn.parse(out).tests] == [(None, 1), (1, None), (0, 0)]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("Title\n\n" + XOR + "0,1,0\n", [], "my data.csv:8: line 8 contradicts line 5"),
        ("a,b,y\n0,0,0\n0,1,on\n1,0,on\n", [], "my data.csv:3: column 'y' must be"),
        ("a,y\n0.5,p\n1..5,q\n2.5,q\n", [], "my data.csv:3: column 'a' is '1..5'"),
        ("a,y\n0.5,p\n,q\n2.5,q\n", [], "my data.csv:3: column 'a' has no value"),
        ("k,a,y\np,1.5,0.5\nq,2.5,0.7\nq,1,0.9\n", [], "--outputs (perhaps 'k')"),
        (XOR, ["--classifier", "--outputs", "b,y"], "a classifier has one output"),
        ("a,y\n" + "0.5,up\n1.5,down\n" * 4 + "1,Up\n", [], "csv:10: column 'y' is 'Up' here"),
        (XOR, ["--classifier", "--lr", "1"], "not --classifier"),
        ("a,b,y\n", [], "my data.csv:1: the table has no rows"),
        ("a y\n0 1\n", [], "no column is left for the inputs"),
        ("a,a,y\n0,1,1\n", [], "two columns are named 'a'"),
        ("a,b,y\n0,0,1\nx,1,1\n", [], "my data.csv:3: input 'a' needs a value"),
        (XOR, ["--outputs", "out"], "there is no column 'out'; the columns are a, b, y"),
        (XOR, ["--outputs", "a", "--inputs", "a"], "cannot be both"),
        (XOR, ["--hidden", "two"], "such as 8 or 8,4, not 'two'"),
        (XOR, ["--lr", "nan"], "lr"),
        (XOR, ["--epochs", "-1"], "epochs"),
        (XOR, ["--seed", "-1"], "seed"),
        (XOR, ["--plot", "p.doc"], "a plot is a .png"),
        (XOR, ["-o", "missing/x.cnet"], "there is no such folder"),
        (XOR, ["-o", "my data.csv"], "cannot write"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(learn, table, options, message):
    status, out, err = learn(table, *options)
    assert (status, out) == (2, "")
    assert message in err
    assert [path.read_text() for path in Path().iterdir()] == [table]


def csv(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def fruit(count=100):
    """Two kinds that weight alone tells apart, by a wide margin."""
    random = np.random.default_rng(0)
    return [
        (round(random.uniform(5, 9), 1), round(mass + random.uniform(-0.9, 0.9), 2), kind)
        for mass, kind in [(1, "plum"), (5, "pear")] * (count // 2)
    ]


QUICK = ("--hidden", "8", "--epochs", "5", "-o", "m.cnet")


def test_measurements_get_a_classifier_whose_file_takes_decimals_and_prints_labels(learn, cli):
    status, out, _ = learn(csv("size,mass,kind", fruit()), *QUICK, "--plot", "m.png")
    assert status == 0
    assert "right on 20 of 20 held-out rows (100.0%)" in out
    assert "Trained as a classifier on 80 rows" in out
    assert [line.split() for line in out.splitlines()[-2:]] == [
        ["pear", "10", "0"],
        ["plum", "0", "10"],
    ]
    assert Path("m.png").read_bytes().startswith(b"\x89PNG")
    Path("new.csv").write_text("mass;size\n0,75;6,5\n5,25;7\n")
    rows = cli("run", "m.cnet", "--vectors", "new.csv").out.splitlines()
    assert [row.split(",")[-1] for row in rows] == ["kind", "plum", "pear"]


def test_held_out_rows_are_not_learned_from(learn):
    random = np.random.default_rng(0)
    rows = [(*random.random(30).round(2), row % 2) for row in range(200)]
    out = learn(
        csv(",".join(f"c{n}" for n in range(31)), rows), "-o", "m.cnet", "--epochs", "9"
    ).out
    assert 10 <= int(out.split("right on ")[1].split()[0]) <= 30  # of 40, by chance alone


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_circuit(learn):
    clean = csv("size,mass,kind", fruit())
    learn(clean, *QUICK)
    expected = Path("m.cnet").read_text()
    learn("\ufeffFruit\n\n" + clean.replace(",", ";").replace(".", ","), *QUICK)
    assert Path("m.cnet").read_text() == expected


@pytest.mark.parametrize(
    ("name", "cell", "why"),
    [
        ("ID", lambda row: row * 7919 % 1009, "identifiers"),
        ("fruitId", lambda row: row // 2, "identifiers"),
        ("Sample no.", lambda row: row * 7919 % 1009, "identifiers"),
        ("n", lambda row: row + 1, "identifiers"),
        ("tag", lambda row: f"F-{row}", "notes"),
        ("seen", lambda row: "bruised" * (row % 9 == 0), "notes"),
        ("Comment", lambda row: ["ok", "checked"][row % 2], "notes"),
        ("spare", lambda row: "", "empty"),
    ],
)
def test_identifiers_and_notes_are_left_out_aloud(learn, name, cell, why):
    rows = [(cell(number), *row) for number, row in enumerate(fruit())]
    out = learn(csv(f"{name},size,mass,kind", rows), *QUICK).out
    assert f"Left out: {name} ({why})." in out
    assert list(cn.load("m.cnet").inputs) == ["size", "mass"]


def test_a_truth_table_loses_its_identifier_but_not_an_input_that_counts(learn):
    assert list(cn.parse(learn("id,a,y\n1,0,1\n2,1,0\n3,1,0\n").out).inputs) == ["a"]
    table = csv("n,flip,odd", [(n, n // 8, n % 2) for n in range(16)])
    assert list(cn.parse(learn(table).out).inputs) == ["n", "flip"]


def test_measurements_may_have_their_label_first_but_a_truth_table_ends_with_its_output(learn):
    rows = [(int(kind == "pear"), mass, round(size)) for size, mass, kind in fruit()]
    assert "Inputs: mass, size. Outputs: label." in learn(csv("label,mass,size", rows), *QUICK).out
    assert list(cn.parse(learn(XOR.replace("a,", "target,")).out).outputs) == ["y"]


def test_x_is_read_as_the_label_that_was_learned(learn, cli):
    marks = {"plum": "x", "pear": "o"}
    rows = [("xob"[k % 3], mass, marks[kind]) for k, (_, mass, kind) in enumerate(fruit())]
    learn(csv("square,mass,winner", rows), *QUICK)
    Path("new.csv").write_text("square,mass,winner\nx,1,x\no,5,o\nb,5,x\n")
    assert "2 passed, 1 failed" in cli("test", "m.cnet", "--vectors", "new.csv").out
    assert cli("run", "m.cnet", "square=x", "mass=1").out == "winner=(x)\n"
    assert cli("run", "m.cnet", "--vectors", "new.csv", "-o", "out.csv").status == 0
    cells = Path("out.csv").read_text().splitlines()[1].split(",")
    assert cells[0] == cells[2] == "(x)"
    assert "3 passed, 0 failed" in cli("test", "m.cnet", "--vectors", "out.csv").out


def test_classes_with_decimals_stay_numbers(learn, cli):
    doses = {"plum": 2.5, "pear": 10}
    learn(csv("mass,dose", [(mass, doses[kind]) for _, mass, kind in fruit()]), *QUICK)
    Path("new.csv").write_text("mass;dose\n1;2,50\n5;10,0\n")
    assert "2 passed, 0 failed" in cli("test", "m.cnet", "--vectors", "new.csv").out
    assert cn.simulate(cn.load("m.cnet"), mass=1) == {"dose": 2.5}


def test_a_few_incomplete_rows_are_left_out_by_line(learn):
    rows = fruit()
    rows[3], rows[8] = ("", 1.5, "plum"), (6.5, 1.5, "")
    out = learn(csv("size,mass,kind", rows), *QUICK).out
    assert "Left out 2 rows with a missing value: lines 5, 10." in out
    assert "Outputs: kind." in out


@pytest.mark.parametrize(
    ("low", "high", "options", "chosen"),
    [
        (0, 256, [], "as a truth table"),
        (0, 256, ["--classifier", "--epochs", "1"], "as a classifier"),
        (140, 200, ["--epochs", "1"], "as a classifier"),
        (140, 200, ["--truth-table"], "as a truth table"),
    ],
)
def test_whole_numbers_are_test_vectors_if_they_fill_their_bits(learn, low, high, options, chosen):
    pairs = np.random.default_rng(0).integers(low, high, (60, 2)).tolist()
    assert chosen in learn(csv("a,b,y", [(a, b, int(a >= 160)) for a, b in pairs]), *options).out


def test_a_truth_table_may_have_labels_and_numbers_of_any_size(learn):
    table = f"mode,n,lamp\nday,{2**70},off\nnight,{2**70},on\nnight,{2**70 + 1},off\n"
    result = cn.simulate(cn.parse(learn(table).out), mode="night", n=[2**70, 2**70 + 1])
    assert result["lamp"].tolist() == ["on", "off"]


@pytest.mark.parametrize("terminal", [True, False])
def test_the_bar_shows_only_on_a_terminal(terminal, monkeypatch):
    class Stream(io.StringIO):
        def isatty(self):
            return terminal

    monkeypatch.setattr(sys, "stderr", Stream())
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    with progress.ProgressBar() as bar:
        bar.update("[bold]Training", 1, 4)
    shown = sys.stderr.getvalue()
    assert ("[bold]Training" in shown and "25%" in shown) if terminal else shown == ""
