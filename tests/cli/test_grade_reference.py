"""`grade --reference` on downloads as courses give them. The jobs run in child processes."""

import csv
import os
import re
import sys
import tempfile
from pathlib import Path

import pytest

import circuitnet as cn
from tests.cli.test_scripts import XOR, XOR_ROWS, write

HALF = "circuit half(a, b) -> s, c\n s = a ^ b\n c = a & b\n"
WRONG = HALF.replace("a ^ b", "a | b")
VERILOG = "module half(input a, b, output s, c); assign {c, s} = a + b; endmodule"
HDL = "CHIP Half { IN a, b; OUT s, c; PARTS: Xor(a=a, b=b, out=s); And(a=a, b=b, out=c); }"


@pytest.fixture
def grade(cli):
    def run(*arguments, reference="half.cnet"):
        outcome = cli(
            "grade", *arguments, "--reference", reference, "--csv", "m.csv", "--jobs", "1"
        )
        assert outcome.status != 2, outcome.err
        with open("m.csv", encoding="utf-8-sig", newline="") as file:
            rows = {Path(row["submission"]).name: row for row in csv.DictReader(file)}
        assert outcome.status == (set(results(rows).values()) != {"pass"})
        return rows

    write({"half.cnet": HALF})
    return run


def results(rows):
    return {name: row["result"] for name, row in rows.items()}


def test_a_download_gets_a_row_for_each_student(grade):
    write(
        {
            "d/Zoë Müller_12_file/lab 1/my adder.v": VERILOG,
            "d/Zoë Müller_12_file/__MACOSX/lab 1/._my adder.v": "\0\5\26\7",
            "d/Zoë Müller_12_file/report.pdf": "%PDF",
            "d/Zoë Müller_12_file/settings.json": "{}",
            "d/__MACOSX/._bob.cnet": "\0\5\26\7",
            "d/bob.cnet": WRONG,
            "d/cy/Half.hdl": HDL,
            "d/dee.zip": "PK",
            "d/eli.cnet": "circuit half(a, b) -> s, c\n s = a + b\n c = a & b",
            "d/fay.cnet": "circuit half(a, b) -> sum, c\n sum = a ^ b\n c = a & b",
        }
    )
    Path("d/gus").mkdir()
    rows = grade("d")
    assert rows == grade(*sorted(map(str, Path("d").iterdir())))
    assert results(rows) == {
        "Zoë Müller_12_file": "pass",
        "bob.cnet": "fail",
        "cy": "pass",
        "dee.zip": "fail",
        "eli.cnet": "error",
        "fay.cnet": "fail",
        "gus": "fail",
    }
    assert Path(rows["Zoë Müller_12_file"]["file"]) == Path("lab 1/my adder.v")
    bob = rows["bob.cnet"]
    assert bob["reason"] == "s is 0 in the reference, but 1 in the submission; inputs: a=1 b=1"
    assert (bob["gates"], bob["depth"], bob["nands"]) == ("2", "1", "5")
    assert "unpack it first" in rows["dee.zip"]["reason"]
    assert "eli.cnet:2: a sum of signals" in rows["eli.cnet"]["reason"]
    assert "only the reference has the output s" in rows["fay.cnet"]["reason"]


def test_every_format_that_can_be_written_is_graded(grade):
    names = [f"{n}.{e}" for n in "ab" for e in ("cnet", "bench", "blif", "pla", "v", "aag", "aig")]
    for name in names:
        cn.save(cn.parse(HALF if name[0] == "a" else WRONG), name)
    assert results(grade(*names)) == {n: "pass" if n[0] == "a" else "fail" for n in names}


def test_a_library_serves_every_student_and_its_cells_are_ready_made(grade):
    cells = "GATE an2 2 y=a*b;\nGATE xr2 3 y=a*!b+!a*b;\n"
    netlist = ".model h\n.inputs a b\n.outputs s c\n.gate xr2 a=a b=b y=s\n.gate an2 a=a b=b y=c\n"
    gates = "module h(input a, b, output s, c); an2 u(.a(a), .b(b), .y(c)); xor (s,a,b); endmodule"
    write({"cells.genlib": cells, "ada.blif": netlist, "bob.v": gates})
    rows = grade("ada.blif", "bob.v", "--library", "cells.genlib", "--only", "an2,xor")
    assert results(rows) == {"ada.blif": "fail", "bob.v": "pass"}
    assert "ready-made 'xr2'" in rows["ada.blif"]["reason"]


def test_one_folder_of_helpers_is_one_student(grade):
    helper = "circuit both(a, b) -> y\n y = a & b"
    write({"ada/both.cnet": helper, "ada/top.cnet": 'use "both.cnet"\n' + HALF})
    assert results(grade("ada")) == {"ada": "pass"}


def test_a_folder_that_may_be_a_class_is_not_taken_for_one_student_in_silence(cli):
    write({"half.cnet": HALF, "d/Half.hdl": HDL, "d/bob.cnet": WRONG})
    assert "one student's work" in cli("grade", "d", "--reference", "half.cnet").err


@pytest.mark.parametrize(("name", "start"), [("zoe", b"sub"), ("zoë", b"\xef\xbb\xbfsub")])
def test_a_gradebook_with_accents_is_marked_as_utf_8_for_excel(grade, name, start):
    write({f"{name}.cnet": HALF})
    grade(f"{name}.cnet")
    assert Path("m.csv").read_bytes().startswith(start)


def test_the_teacher_s_own_files_among_the_operands_are_no_students(grade):
    write({"ada.cnet": HALF, "bob.cnet": WRONG, "m.csv": ""})
    expected = {"ada.cnet": "pass", "bob.cnet": "fail"}
    assert results(grade(*sorted(os.listdir()))) == expected


def test_no_cell_of_the_gradebook_is_a_formula(grade):
    write({"=1+1/@x.cnet": HALF, "+a;b.cnet": "=cmd|'/c calc'!A1", "007": ""})
    rows = grade("=1+1", "+a;b.cnet", "007")
    assert list(rows) == ["'=1+1", "'+a;b.cnet", "'007"]
    assert not [cell for row in rows.values() for cell in row.values() if re.match("[-=+@]", cell)]


def test_a_huge_file_or_a_greedy_one_costs_only_its_row(grade):
    greedy = "circuit half(a, b) -> s, c\n c = a\n s = b\n" + "".join(
        f" m{n} = ram(words=16777216, width=64, init=[1])\n" for n in range(40)
    )
    write({"a.cnet": "", "b.cnet": greedy, "c.cnet": HALF})
    os.truncate("a.cnet", 10**9)
    rows = grade("a.cnet", "b.cnet", "c.cnet", "--memory", "1")
    assert "too many bytes in a.cnet" in rows["a.cnet"]["reason"]
    assert sys.platform != "linux" or "more than 1 GB" in rows["b.cnet"]["reason"]
    assert rows["c.cnet"]["result"] == "pass"


@pytest.mark.skipif(sys.platform != "linux", reason="it looks for processes in /proc")
def test_a_hang_inside_yosys_costs_only_its_row_and_leaves_nothing(grade, tmp_path, monkeypatch):
    slow = """module half(input a, b, output s, c);
        function integer f(input integer n); f = n < 2 ? 1 : f(n - 1) + f(n - 2); endfunction
        localparam N = f(60); assign {c, s} = a + b + N; endmodule"""
    write({"a.v": slow, "b.cnet": HALF})
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert results(grade("a.v", "b.cnet", "--timeout", "2")) == {
        "a.v": "timeout",
        "b.cnet": "pass",
    }
    assert not list(scratch.iterdir())
    assert not list(filter(works_in_scratch, Path("/proc").glob("[0-9]*")))


def works_in_scratch(process):
    try:
        return tempfile.tempdir in os.readlink(process / "cwd")
    except OSError:
        return False


def test_a_script_s_chip_reads_no_file_of_another_student(cli):
    right = "circuit Xor(a, b) -> out\n out = a ^ b"
    write({"t/Xor.tst": XOR, "t/Xor.cmp": XOR_ROWS, "ada/Xor.cnet": right})
    write({"bob/Xor.cnet": 'use "../ada/Xor.cnet"\ncircuit top(a, b) -> out\n out = Xor(a, b)'})
    Path("cy").mkdir()
    Path("cy/Xor.cnet").symlink_to("../ada/Xor.cnet")
    Path("dee").symlink_to("ada")
    out = cli("grade", "ada", "bob", "cy", "dee", "--tests", "t", "--jobs", "1").out
    assert [line.split()[2] for line in out.splitlines()[1:5]] == ["pass", *["error"] * 3]
    assert out.count("outside the submission") == 3
    assert cli("grade", "dee/.", "--tests", "t").status == 0


def test_a_script_s_chip_may_use_a_shipped_part_only_if_that_is_allowed(cli):
    chip = """CHIP Xor { IN a, b; OUT out;
        PARTS: Or(a=a, b=b, out=o); Nand(a=a, b=b, out=n); And(a=o, b=n, out=out); }"""
    write({"t/Xor.tst": XOR, "t/Xor.cmp": XOR_ROWS, "ada/Xor.hdl": chip})
    command = "grade", "ada", "--tests", "t", "--jobs", "1", "--only"
    assert "Xor.hdl:2: Xor uses 'Or', but only nand may be used" in cli(*command, "nand").out
    assert cli(*command, "nand,and,or").status == 0
    assert cli(*command, "nand", "--shipped-parts").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.cnet", "give either --reference CIRCUIT or --tests DIR"),
        ("a.cnet --reference a.cnet --tests .", "give either"),
        ("b.cnet --reference a.cnet", "there is no file or folder b.cnet"),
        (". --reference b.cnet", "there is no file 'b.cnet'"),
        ("a.cnet --reference a.cnet", "there is nothing to grade"),
        (". --reference a.cnet --only nand,ful_adder", "did you mean 'full_adder'?"),
        (". --reference a.cnet --csv a.cnet", "cannot write a.cnet"),
        (". --reference a.cnet --library b.lib", "--library takes files here"),
        (". --tests . --match position", "need --reference"),
    ],
)
def test_a_teacher_s_mistake_stops_before_any_grading(cli, arguments, message):
    write({"a.cnet": HALF})
    status, out, err = cli("grade", *arguments.split())
    assert (status, out) == (2, "")
    assert message in err
