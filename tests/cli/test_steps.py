"""`test` and `grade` on circuits with loops, latches and clocks of their own."""

from pathlib import Path

import pytest

from tests.cli.test_scripts import write

RING = "circuit ring(run) -> y\n    feedback\n    y = nand(run, y)\n"
LATCH = "circuit L(d, e) -> q\n    q = latch(d, e)\n"
BIT = """
circuit half(d, e) -> q
    feedback
    s = nand(d, e)
    qn = nand(nand(s, e), q)
    q = nand(s, qn)
circuit Bit(in, load) -> out
    out = half(half(mux(load, out, in), nand(clock(), clock())), clock())
"""


@pytest.mark.parametrize("rows", [3, 1000])
def test_a_loop_that_does_not_settle_fails_its_line_and_stops_until_a_reset(cli, rows):
    tests = [f"0 -> 1 for {rows}", "0 -> 0", f"1 -> _ for {rows}", "0 -> 1", "reset", "0 -> 1"]
    write({"ring.cnet": RING + "".join(f"test {test}\n" for test in tests)})
    status, out, _ = cli("test", "ring.cnet")
    assert status == 1
    assert f"ring.cnet:5: ring fails this test in step {rows + 1:,}\n" in out
    assert f"ring.cnet:6: ring fails this test in step {rows + 2:,} (1 of" in out
    assert f"ring.cnet:3: the loop through y does not settle in step {rows + 2:,}\n" in out
    assert "1 later test not run" in out
    assert out.endswith("2 passed, 2 failed\n")


def test_a_loop_that_does_not_settle_fails_its_row_of_a_table(cli):
    write({"ring.cnet": RING, "t.csv": "run,y\n" + "0,1\n" * 500 + "0,0\n1,x\n0,1\n"})
    status, out, _ = cli("test", "ring.cnet", "--vectors", "t.csv")
    assert status == 1
    assert "t.csv:502: ring fails in step 501\n" in out
    assert "t.csv:503: ring fails in step 502\nring.cnet:3: the loop through y" in out
    assert out.endswith("500 passed, 2 failed\n")


def test_a_pulsed_clock_makes_each_row_of_a_table_a_cycle(cli):
    write({"t.csv": "clear,count\n0,0\n0,x\n0,2\n0,2\n", "clk.csv": "clk,clear,count\n1,0,0\n"})
    test = "test", "ripple_counter", "--clock", "clk"
    out = cli(*test, "--vectors", "t.csv").out
    assert "fails in cycle 4" in out
    assert out.endswith("2 passed, 1 failed\n")
    assert "'clk' is pulsed by --clock" in cli(*test, "--vectors", "clk.csv").err
    assert "--clock goes with --vectors" in cli(*test).err


@pytest.mark.parametrize("width", [4, 64, 70])
def test_an_unknown_fails_only_where_it_is_followed_and_checked(cli, width):
    bus = f"circuit bus(a[{width}], on) -> y[{width}]\n y = tristate(a, on)\n"
    tests = "test 5, 1 -> 5\ntest 5, 0 -> _\ntest 5, 0 -> 0\n"
    write({"bus.cnet": bus + tests, "t.csv": "a,on,y\n5,1,5\nx,1,x\nx,1,0\n"})
    assert cli("test", "bus.cnet").status == 0
    assert "needs a value" in cli("test", "bus.cnet", "--vectors", "t.csv").err
    out = cli("test", "bus.cnet", "--unknowns").out
    assert out.endswith("actual:   y=x\n2 passed, 1 failed\n")
    out = cli("test", "bus.cnet", "--unknowns", "--vectors", "t.csv").out
    assert "a=x on=1" in out
    assert out.endswith("actual:   y=x\n1 passed, 1 failed\n")


@pytest.mark.parametrize("width", [3, 4, 64, 70])
def test_a_cell_may_have_x_for_some_of_its_digits(cli, width):
    gate = f"circuit gate(a[{width}], b[{width}]) -> y[{width}]\n y = a & b\n"
    write({"gate.cnet": gate, "in.csv": "a,b\n0b1x0,7\n0b1x0,5\n0xx,0b001\nx,0\n6,3\n"})
    table = cli("run", "gate.cnet", "--unknowns", "--vectors", "in.csv").out
    found = [row.split(",")[-1].removeprefix("0b").lstrip("0") for row in table.split()[1:]]
    assert found == ["1x0", "4", "x", "", "2"]
    assert "in.csv:2: input 'a' needs a value" in cli("run", "gate.cnet", "--vectors", "in.csv").err

    # What `run` writes is a table that passes, and an x among an output's digits is not checked.
    write({"out.csv": table, "t.csv": "a,b,y\n7,6,0b1x0\n7,4,0b1x0\n7,5,0b1x0\n7,2,0b1x0\n"})
    out = cli("test", "gate.cnet", "--unknowns", "--vectors", "out.csv").out
    assert out.endswith("5 passed, 0 failed\n")
    out = cli("test", "gate.cnet", "--vectors", "t.csv").out
    assert ("t.csv:4:" in out, "t.csv:5:" in out, "1x0" in out) == (True, True, True)
    assert out.endswith("2 passed, 2 failed\n")
    write({"t.csv": "a,b,y\n0b1xx,7,0b1x0\n"})
    assert cli("test", "gate.cnet", "--unknowns", "--vectors", "t.csv").status == 1


def test_only_tells_latches_and_drivers_from_gates_and_flip_flops(cli):
    write({"L.cnet": LATCH + "test 1, 1 -> 1"})
    assert "L.cnet:2: L uses 'latch'" in cli("test", "L.cnet", "--only", "nand,dff").out
    assert "uses 'dff'" in cli("test", "ripple_counter", "--only", "not,latch").out
    assert "uses 'tristate'" in cli("test", "three_state_bus", "--only", "nand").out
    for name, only in ("L.cnet", "latch"), ("flip_flop", "nand"), ("three_state_bus", "tristate"):
        assert cli("test", name, "--only", only).status == 0


def test_a_latch_stores_at_an_eval_that_the_script_does_not_look_at(cli):
    script = "load L.cnet, output-list q; set d 1, set e 1, eval; set d 0, set e 0, eval, output;"
    write({"L.cnet": LATCH, "L.tst": script, "L.cmp": "| q |\n| 1 |\n"})
    assert cli("test", "L.tst").status == 0
    write({"L.tst": script + "\ntick;"})
    assert "L.tst:2: L does not use the implicit clock" in cli("test", "L.tst").err


def test_a_bit_made_of_nands_passes_a_clocked_script(cli):
    loads = [(1, 0), (1, 1), (0, 0), (0, 1), (1, 1)]
    script = "".join(f"set in {d}, set load {on}, tick, output, tock, output;" for d, on in loads)
    rows = "".join(f"| {out} |\n" for out in (0, 0, 0, 1, 1, 1, 1, 0, 0, 1))
    write({"Bit.cnet": BIT, "Bit.tst": "output-list out;" + script, "Bit.cmp": "|out|\n" + rows})
    assert cli("test", "Bit.tst", "--only", "nand").out.endswith("10 passed, 0 failed\n")


def test_a_script_names_its_line_when_a_loop_does_not_settle(cli):
    write({"ring.cnet": RING, "ring.tst": "load ring.cnet;\neval;\nset run 1, eval;\n"})
    err = cli("test", "ring.tst").err
    assert "ring.tst:3: ring does not settle" in err
    assert "ring.cnet:3: the loop through y" in err


def test_a_right_chip_passes_even_if_its_nands_cannot_be_counted(cli):
    chip = "circuit SR(s, r) -> q\n feedback\n q = nor(r, nor(s, q))"
    script = "output-list q; set s 1, eval; set s 0, eval, output;"
    write({"SR.cnet": chip, "SR.tst": script, "SR.cmp": "| q |\n| 1 |\n"})
    assert cli("grade", ".", "--tests", ".").status == 0


def test_a_nand2tetris_chip_may_not_have_a_loop(cli):
    Path("R.hdl").write_text("CHIP R { IN a; OUT o; PARTS: Nand(a=a, b=y, out=y, out=o); }")
    status, _, err = cli("info", "R.hdl")
    assert (status, "depends on itself" in err, "feedback" in err) == (2, True, False)
