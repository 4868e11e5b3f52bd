"""One submission against a reference, in this process: what is found, proved, allowed and read."""

import gzip
import os
from pathlib import Path

import pytest

import circuitnet as cn
from circuitnet.analysis.equivalence.api import Verdict
from circuitnet.formats.verilog import elaboration
from circuitnet.formats.yosys import program
from circuitnet.testing.grading import comparison
from circuitnet.testing.grading.jobs import Grade, ProofJob, Reference
from circuitnet.testing.grading.submissions import submissions
from tests.cli.test_scripts import write

HEADER = "circuit half(a, b) -> s, c\n"
HALF = HEADER + "s = a ^ b\nc = a & b\n"
WRONG = HALF.replace("a ^ b", "a | b")
NANDS = HEADER + "n = ~(a & b)\ns = ~(~(a & n) & ~(b & n))\nc = ~(n & n)\n"
BLIF = ".model half\n.inputs a b\n.outputs s c\n"
CHIP = "CHIP Half { IN a, b; OUT s, c; PARTS: %s }"


def module(body, name="half"):
    return f"module {name}(input a, b, output s, c);\n{body}\nendmodule\n"


SUM = "assign {c, s} = a + b;"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grade(files, reference=HALF, only=None, seconds=20, path="ada", **options):
    """Grade a folder of these files, beside which lies the reference."""
    kind = "v" if reference.startswith("module") else "cnet"
    write({f"key.{kind}": reference} | {f"ada/{name}": text for name, text in files.items()})
    circuit = cn.load(f"key.{kind}")
    [submission] = submissions([path], [Path(f"key.{kind}").resolve()])
    job = ProofJob(Reference(circuit, [circuit.name], **options), submission, only and only.split())
    try:
        return job.run(seconds)
    except cn.CircuitError as error:
        return Grade("error", str(error))


@pytest.mark.parametrize(
    ("files", "result", "file"),
    [
        ({"x.cnet": HALF + "circuit last(a) -> y\ny = a"}, "pass", "x.cnet"),
        ({"x.cnet": WRONG + HALF.replace("half", "other")}, "fail", "x.cnet"),
        ({"half.cnet": WRONG, "old/half.cnet": HALF, "try.cnet": HALF}, "fail", "half.cnet"),
        ({"half.cnet": HALF + "oops", "old/half.cnet": HALF}, "error", ""),
        ({"x.cnet": HALF, "y.cnet": WRONG}, "error", ""),
        ({"Half.CNET": HALF, "junk.blif": "junk", "half.json": "{}"}, "pass", "Half.CNET"),
        (
            {
                "x.cnet": WRONG.replace("half", "x"),
                "y.cnet": 'use "x.cnet"\ncircuit y(a, b) -> s, c\no, c = x(a, b)\ns = o & ~c',
            },
            "pass",
            "y.cnet",
        ),
        (
            {
                "src/top.v": module("inner u(a, b, s, c);", "top"),
                "src/lib/inner.v": '`include "sum.vh"\n' + module("`SUM", "inner"),
                "inc/sum.vh": f"`define SUM {SUM}",
                "old/inner.v": module("assign {c, s} = 0;", "inner"),
                "tb.v": "module tb; reg a, b; top t(a, b, , ); initial #1 $finish; endmodule",
            },
            "pass",
            "src/top.v",
        ),
        ({"x.v": module("missing u(a, b, s, c);")}, "error", ""),
        ({"tb.v": "module tb; endmodule"}, "fail", ""),
        ({"x.v": "hello"}, "error", ""),
    ],
)
def test_the_circuit_to_grade_is_chosen_by_its_name_and_ports_alone(files, result, file):
    graded = grade(files)
    assert (graded.result, Path(graded.file)) == (result, Path(file)), graded.reason


def test_a_gzipped_file_is_graded():
    Path("ada.cnet.gz").write_bytes(gzip.compress(HALF.encode()))
    assert grade({}, path="ada.cnet.gz").result == "pass"


def test_a_sized_circuit_takes_the_size_that_fits():
    reference = "circuit flip(x[6], on) -> y[6]\ny = x ^ on"
    sized = "circuit flip(x[n], on) -> y[n]\ny = mux(on, x, ~x)"
    assert grade({"x.cnet": sized}, reference).result == "pass"


def test_ports_of_other_names_pair_by_position_only_on_request():
    files = {"x.cnet": "circuit h(p, q) -> lo, hi\nlo = p ^ q\nhi = p & q"}
    assert [grade(files, match=m).result for m in ("name", "position")] == ["fail", "pass"]


COUNTER = "circuit count(en) -> q[2]\nn, _ = adder(q, 1)\nq = dff(mux(en, q, n)%s)"
STEPPED = COUNTER.replace("(en)", "(tick, en)") % ", clock=tick"
ALWAYS = """module count(input tick, en, output reg [1:0] q);
    always @(posedge tick) if (en%s) q <= q + 1; endmodule"""


@pytest.mark.parametrize(
    ("reference", "files"),
    [
        (COUNTER % "", {"x.v": ALWAYS % ""}),
        (COUNTER % "", {"x.cnet": STEPPED}),
        (ALWAYS % "", {"x.cnet": STEPPED}),
        (ALWAYS % "", {"x.cnet": COUNTER % ""}),
        (STEPPED, {"x.v": ALWAYS % ""}),
    ],
)
def test_a_clock_may_be_a_port_on_either_side(reference, files):
    assert grade(files, reference).result == "pass"


FLIP_FLOP = "module flop(input d, clk, output reg q); always @(posedge clk) q <= d; endmodule"
OF_GATES = """circuit gated(d, on) -> q
    feedback
    s = nand(d, on)
    q = nand(s, nand(nand(s, on), q))
circuit flop(d, clk) -> q
    q = %s"""


@pytest.mark.parametrize("reference", [FLIP_FLOP, "circuit flop(d) -> q\nq = dff(d)"])
@pytest.mark.parametrize(
    ("files", "result"),
    [
        ({"x.v": FLIP_FLOP.replace("posedge", "negedge")}, "fail"),
        ({"x.v": FLIP_FLOP.replace("@(posedge clk)", "@* if (clk)")}, "fail"),
        ({"x.cnet": OF_GATES % "latch(latch(d, ~clk), clk)"}, "pass"),
        ({"x.cnet": OF_GATES % "gated(d, clk)"}, "fail"),
        ({"x.cnet": OF_GATES % "gated(gated(d, ~clk), clk)"}, "pass"),
    ],
)
def test_neither_a_latch_nor_the_other_edge_passes_for_a_flip_flop(reference, files, result):
    graded = grade(files, reference)
    is_inside = "clock's edges" in graded.reason or "while the clock is 1" in graded.reason
    assert (graded.result, is_inside) == (result, result == "fail")


@pytest.mark.parametrize(
    ("body", "result"), [("gated(d, clk)", "pass"), ("gated(gated(d, clk), ~clk)", "fail")]
)
def test_naming_the_clock_allows_a_latch_but_not_the_other_edge(body, result):
    graded = grade({"x.cnet": OF_GATES % body}, "circuit flop(d) -> q\nq = dff(d)", clocks=["clk"])
    assert graded.result == result


def test_a_wrong_counter_is_shown_wrong_by_inputs_that_can_be_replayed():
    graded = grade({"x.v": ALWAYS % " && q < 3"}, COUNTER % "")
    heading, outputs, *inputs = graded.reason.split("; ")
    assert (graded.result, outputs) == ("fail", "q is 0 in the reference, but 3 in the submission")
    enables = []
    for stretch in inputs:
        when, _, value = stretch.partition(": en=")
        enables += [int(value)] * (int(when.split()[-1]) - len(enables))
    assert heading == f"different in cycle {len(enables)}"
    assert sum(enables[:-1]) == 4


def test_a_difference_too_late_to_find_is_undecided_and_no_pass():
    reference = "circuit late(x) -> y\ny = x"
    late = "circuit late(x) -> y\nn, full = adder(q, 1)\nq[0:60] = dff(n)\ny = x ^ full"
    assert grade({"x.cnet": late}, reference, seconds=0.4).result == "undecided"


def test_a_submission_cannot_narrow_the_inputs_that_are_tried():
    reference = "circuit both(a, b) -> y\ny = a & b"
    assumes_b = "aag 2 2 0 1 0 0 1\n2\n4\n2\n4\ni0 a\ni1 b\no0 y\n"
    assert grade({"x.aag": assumes_b}, reference).reason.endswith("inputs: a=1 b=0")
    lists_three = "circuit top(x[2]) -> y\nvalues x = p, q, r\ny = 0"
    for match in ("name", "position"):
        graded = grade({"top.cnet": lists_three}, "circuit top(x[2]) -> y\ny = x > 2", match=match)
        assert graded.reason.endswith("inputs: x=3")


def test_only_the_reference_s_open_cases_are_open():
    free = HEADER + "s = mux(a & b, a | b, unknown())\nc = a & b"
    assert grade({"x.cnet": WRONG}, free).result == "pass"
    assert grade({"x.cnet": free}, WRONG).result == "fail"
    listed = "circuit top(x[2]) -> y\nvalues x = p, q, r\ny = x[1]"
    assert grade({"top.cnet": "circuit top(x[2]) -> y\ny = x[1] & ~x[0]"}, listed).result == "pass"


GATES = "wire n, p, q; nand (n, a, b), (p, a, n), (q, b, n), (s, p, q), (c, n, n);"
BY_YOSYS = "localparam UNUSED = 1;"  # which makes a module more than a gate netlist
COVERS = ".names a b s\n01 1\n10 1\n.names a b c\n11 1\n"
ADD_CELL = ".subckt $add A=a B=b Y[0]=s Y[1]=c\n.param A_SIGNED 0\n.param B_SIGNED 0\n"
NAND_COVERS = "".join(f".names {p}\n11 0\n" for p in ("a b n", "a n p", "b n q", "p q s", "n n t"))
BUILT_IN = CHIP.replace("%s", "HalfAdder(a=a, b=b, sum=s, carry=c);")
PRODUCTS = "assign s = ~(~a & ~b) & (~a | ~b); assign c = a & b;"


@pytest.mark.parametrize(
    ("files", "only", "refused"),
    [
        ({"x.cnet": NANDS}, "nand", ""),
        ({"x.cnet": NANDS}, "and or not", "'nand'"),
        ({"x.cnet": HEADER + "s, c = full_adder(a, b, 0)"}, "nand", "ready-made 'full_adder'"),
        ({"x.cnet": HEADER + "s, c = full_adder(a, b, 0)"}, "full_adder", ""),
        ({"x.cnet": HALF}, "nand and", "ready-made 'xor'"),
        ({"x.cnet": HALF}, "xor and", ""),
        (
            {
                "lib.cnet": NANDS.replace("half", "half_adder"),
                "x.cnet": f'use "lib.cnet"\n{HEADER}s, c = half_adder(a, b)',
            },
            "nand",
            "",
        ),
        (
            {
                "lib.cnet": "circuit mine(a, b) -> s, c\ns, c = half_adder(a, b)",
                "x.cnet": f'use "lib.cnet"\n{HEADER}s, c = mine(a, b)',
            },
            "nand",
            "lib.cnet:2: mine uses a ready-made 'half_adder'",
        ),
        ({"x.v": module(GATES)}, "nand", ""),
        ({"x.v": module(GATES + BY_YOSYS)}, "nand", ""),
        ({"x.v": module(GATES)}, "and or not", "'nand'"),
        ({"x.v": module(GATES + BY_YOSYS)}, "and or not", "'nand'"),
        ({"x.v": module(SUM)}, "nand", "x.v:2: half uses a ready-made 'adder'"),
        ({"x.v": module(SUM)}, "and threshold", "ready-made 'adder'"),
        ({"x.v": module("assign s = a ? ~b : b, c = a & b;")}, "and or not", "ready-made 'mux'"),
        ({"x.v": module(PRODUCTS)}, "and or not", ""),
        ({"x.v": module(PRODUCTS)}, "nand", "uses"),
        ({"x.blif": BLIF + COVERS}, "nand", "uses 'and'"),
        ({"x.blif": BLIF + COVERS}, "and or not", ""),
        ({"x.blif": BLIF + NAND_COVERS + ".names t c\n1 1\n"}, "nand", ""),
        ({"x.blif": BLIF + ADD_CELL}, "and threshold", "'adder'"),
        ({"Half.hdl": BUILT_IN}, "nand", "ready-made 'HalfAdder'"),
        ({"Half.hdl": BUILT_IN}, "halfadder", ""),
        (
            {"Half.hdl": BUILT_IN, "HalfAdder.hdl": "CHIP HalfAdder { BUILTIN HalfAdder; }"},
            "nand",
            "ready-made 'HalfAdder'",
        ),
        (
            {"x.cnet": HEADER + "w = rom([a, b], width=2, data=[0, 1, 1, 2])\ns = w[0]\nc = w[1]"},
            "nand",
            "'rom'",
        ),
    ],
)
def test_only_allows_the_gates_named_and_the_student_s_own_parts(files, only, refused):
    graded = grade(files, only=only)
    assert graded.result == ("fail" if refused else "pass"), graded.reason
    assert refused in graded.reason


def test_only_sees_the_parts_of_a_clocked_design():
    reference = "circuit flip() -> q\nq = dff(~q)"
    text = """module cell(input c, d, output reg q); always @(posedge c) q <= d; endmodule
        module flip(input clk, output q); wire n; nand (n, q, q); cell u(clk, n, q); endmodule"""
    assert grade({"x.v": text.replace("cell", "one")}, reference, "nand dff").result == "pass"
    assert "one uses 'dff'" in grade({"x.v": text.replace("cell", "one")}, reference, "nand").reason


TABLE = "reg [1:0] m [0:3]; assign {c, s} = m[{a, b}]; initial %s;"
ANSWERS = {
    "half.cnet": HALF.replace("half", "answer"),
    "half.v": module(SUM, "answer"),
    "body.vh": SUM,
    "half.blif": BLIF.replace("half", "answer") + COVERS,
    "half.hack": "00\n01\n01\n10\n",
}
CALL = HEADER + "s, c = answer(a, b)"
READERS = {
    "use": {"x.cnet": 'use "@/half.cnet"\n' + CALL},
    "use of Verilog": {"x.cnet": 'use "@/half.v"\n' + CALL},
    "use of a folder": {"x.cnet": 'use "@"\n' + CALL},
    "use of a list": {"x.cnet": 'use "x.f"\n' + CALL, "x.f": "@/half.v"},
    "rom": {"x.cnet": HEADER + 'w = rom([a, b], file="@/half.hack")\ns = w[0]\nc = w[1]'},
    "search": {"x.blif": f".search @/half.blif\n{BLIF}.subckt answer a=a b=b s=s c=c\n"},
    "include": {"x.v": module('`include "@/body.vh"')},
    "readmem": {"x.v": module(TABLE % '$readmemb("@/half.hack", m)')},
}
# Here only Yosys can tell which file is meant.
HIDDEN = {
    "include by a macro": '`define F "@/body.vh"\n' + module("`include `F"),
    "include in brackets": module("`include <@/body.vh>"),
    "readmem by a macro": "`define R $readmemb\n" + module(TABLE % '`R("@/half.hack", m)'),
    "readmem of two halves": "`define R(x) $read``x\n"
    + module(TABLE % '`R(memb)("@/half.hack", m)'),
    "readmem up to the root": module(TABLE % f'$readmemb("{"../" * 40}@/half.hack", m)'),
}


def with_answers_in(folder, files, written):
    write({f"{folder}/{name}": text for name, text in ANSWERS.items()})
    return {name: text.replace("@", written) for name, text in files.items()}


@pytest.mark.parametrize("files", READERS.values(), ids=READERS)
def test_a_submission_reads_its_own_files_and_no_others(files):
    assert grade(with_answers_in("ada/.own", files, ".own")).result == "pass"
    Path("ada/link").symlink_to("../bob")
    for written in ("../bob", Path("bob").resolve().as_posix(), "link"):
        graded = grade(with_answers_in("bob", files, written))
        assert graded.result == "error"
        assert "outside the submission" in graded.reason or "there is no file" in graded.reason


@pytest.mark.skipif(os.name != "posix", reason="these paths are those of Unix")
@pytest.mark.parametrize("text", HIDDEN.values(), ids=HIDDEN)
@pytest.mark.parametrize("by_the_system", [True, False])
def test_yosys_opens_no_file_outside_the_submission(text, by_the_system, monkeypatch):
    files = with_answers_in("bob", {"x.v": text}, str(Path("bob").resolve()))
    if not by_the_system:
        for each in (elaboration, program):
            monkeypatch.setattr(each, "can_confine", lambda: False)
    assert grade(files).result == "error"
    assert cn.equivalent(cn.load("key.cnet"), cn.load("ada/x.v"))  # so it would have passed


@pytest.mark.parametrize("reader", ["include", "readmem"])
def test_a_submission_keeps_its_own_files_where_yosys_cannot_be_confined(reader, monkeypatch):
    for each in (elaboration, program):
        monkeypatch.setattr(each, "can_confine", lambda: False)
    assert grade(with_answers_in("ada/.own", READERS[reader], ".own")).result == "pass"


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_to_the_reference_is_not_read(link):
    write({"key.cnet": HALF, "ada/notes.txt": ""})
    link(Path("ada/half.cnet"), Path("key.cnet").resolve())
    assert grade({}).result != "pass"
    assert "outside the submission" in grade({}, path="ada/half.cnet").reason


def test_the_shipped_netlists_are_outside_too():
    from circuitnet.formats.lookup import examples

    text = f'use "{examples()["full_adder"].as_posix()}"\n{HEADER}s, c = full_adder(a, b, 0)'
    assert "outside the submission" in grade({"x.cnet": text}).reason


def test_a_lone_chip_takes_no_part_from_the_files_beside_it():
    files = {"Half.hdl": BUILT_IN, "HalfAdder.hdl": "another student's", "x.cnet": "and another's"}
    assert grade(files, path="ada/Half.hdl").result == "pass"


def test_a_student_s_folder_does_not_hold_those_inside_it():
    write({"all/bob/x.cnet": HALF, "all/mine.cnet": HALF})
    outer, inner = (each.bounds for each in submissions(["all", "all/bob"]))
    assert [outer.holds("all/mine.cnet"), outer.holds("all/bob/x.cnet")] == [True, False]
    assert [inner.holds("all/mine.cnet"), inner.holds("all/bob/x.cnet")] == [False, True]


def test_a_list_of_files_shows_no_variable_of_the_environment(monkeypatch):
    monkeypatch.setenv("WORD", "swordfish")
    assert "$WORD.v" in grade({"x.f": "$WORD.v"}).reason


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_refused_instead_of_waited_for():
    Path("ada").mkdir()
    os.mkfifo("ada/half.cnet")
    assert "it is not a file" in grade({}).reason


MACHINE = """module seen(input clk, %s, x, output z); reg [2:0] s;
    always @(%s) if (%s) s <= %s; else s <= %s; assign z = %s; endmodule"""
SHIFTING = 0, "{s[0], x}", "s == 3"
ONE_HOT = 1, "{x & (s[1] | s[2]), x & s[0], ~x & |s}", "s[2]"


HIGH = "rst", "posedge clk", "rst"
LOW = "Reset_n", "posedge clk or negedge Reset_n", "!Reset_n"


@pytest.mark.parametrize(
    ("reset", "machine", "result", "reason"),
    [
        (HIGH, ONE_HOT, "pass", "note: equal only after a cycle with rst=1"),
        (LOW, ONE_HOT, "pass", "note: equal only after a cycle with Reset_n=0"),
        (HIGH, (2, *ONE_HOT[1:]), "fail", "after a cycle with rst=1; different"),
        (LOW, (0, *ONE_HOT[1:]), "fail", "different"),
    ],
)
def test_a_state_machine_may_have_any_encoding_once_it_is_reset(reset, machine, result, reason):
    graded = grade({"x.v": MACHINE % (*reset, *machine)}, MACHINE % (*reset, *SHIFTING))
    assert (graded.result, graded.reason[: len(reason)]) == (result, reason)


def test_a_start_that_is_not_the_reset_state_is_part_of_the_assignment():
    text = "circuit flag(rst, x) -> q\nq = dff((q ^ x) & ~rst, init=%s)"
    results = [grade({"x.cnet": text % 0}, text % start).result for start in (1, "_")]
    assert results == ["fail", "pass"]


def test_flip_flops_of_gates_are_reset_too():
    reference = "circuit flop(d, clr) -> q\nq = dff(d & ~clr)"
    text = OF_GATES.replace("(d, clk)", "(d, clr, clk)") % "~gated(gated(~d | clr, ~clk), clk)"
    assert grade({"x.cnet": text}, reference).reason == "note: equal only after a cycle with clr=1"


def test_the_gates_of_a_latch_may_come_in_either_order():
    head, gates = "circuit sr(s, r) -> q, qn\nfeedback\n", ["q = ~(r | qn)\n", "qn = ~(s | q)\n"]
    reference, swapped = head + "".join(gates), head + "".join(gates[::-1])
    assert grade({"x.cnet": swapped}, reference).result == "pass"
    assert grade({"x.cnet": swapped.replace("|", "&")}, reference).result == "fail"


@pytest.mark.parametrize("gates", ["q = ~(s & qn)\nqn = ~(r & q)", "qn = ~(r & q)\nq = ~(s & qn)"])
def test_a_latch_of_gates_may_start_either_way_against_a_built_in_one(gates):
    head = "circuit gated(d, on) -> q\n"
    built_in = head + "q = latch(d, on)"
    of_gates = head + "feedback\ns = ~(d & on)\nr = ~(s & on)\n" + gates
    assert grade({"x.cnet": of_gates}, built_in).result == "pass"
    assert grade({"x.cnet": built_in}, of_gates).result == "pass"
    assert grade({"x.cnet": of_gates}, head + "q = latch(d, ~on)").result == "fail"


@pytest.mark.parametrize(
    ("reference", "answer", "result"),
    [
        ("tristate(a, b)", "a & b", "fail"),
        ("tristate(a, b)", "tristate(a & b, b)", "pass"),
        ("a & b", "tristate(a, b)", "fail"),
        ("a & b", "mux(b, unknown(), a)", "fail"),
        ("a & b", "a & b | undriven()", "fail"),
        ("a & b", "mux(b & ~b, a & b, unknown())", "pass"),
        ("a & b", "tristate(a, b)\ny = tristate(0, ~b)", "pass"),
        ("a & b | undriven()", "a & b", "pass"),
        ("undriven()", "undriven()", "pass"),
        ("mux(b, unknown(), a)", "tristate(a, b)", "pass"),
    ],
)
def test_a_floating_or_unknown_output_is_not_a_zero(reference, answer, result):
    head = "circuit f(a, b) -> y\ny = "
    graded = grade({"x.cnet": head + answer}, head + reference)
    assert (graded.result, "x and z" in graded.reason) == (result, result == "fail")


@pytest.mark.parametrize(("seconds", "result"), [(20, "pass"), (2, "undecided")])
def test_no_pass_is_given_without_time_to_look_between_the_edges(seconds, result, monkeypatch):
    def only_cycles(a, b, *options, **more):
        return cn.equivalent(a, b, *options, **more) if a.row == "cycle" else Verdict("unknown")

    monkeypatch.setattr(comparison, "equivalent", only_cycles)
    files = {"x.cnet": OF_GATES % "latch(latch(d, ~clk), clk)"}
    graded = grade(files, "circuit flop(d) -> q\nq = dff(d)", seconds=seconds)
    assert (graded.result, "whole cycles" in graded.reason) == (result, True)
