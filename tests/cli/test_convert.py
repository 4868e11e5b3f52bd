"""`circuitnet convert` with a change of shape."""

from pathlib import Path

import circuitnet as cn


def test_nand_leaves_only_nands_that_pass_the_old_tests(cli):
    assert cli("convert", "majority", "m.cnet", "--nand").status == 0
    assert cn.load("m.cnet").neurons == (cn.NAND,)
    assert cli("test", "m.cnet").status == 0


def test_two_layer_flattens_an_adder(cli):
    assert cli("convert", "adder:3", "a.cnet", "--two-layer").status == 0
    adder = cn.load("a.cnet")
    assert (adder.depth, cn.simulate(adder, a=5, b=6)) == (2, {"sum": 3, "carry": 1})


def test_both_shapes_at_once_are_refused(cli):
    assert cli("convert", "xor", "x.cnet", "--nand", "--two-layer").status == 2
    assert not Path("x.cnet").exists()
