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


def test_shrink_writes_fewer_neurons_and_says_how_many(cli):
    done = cli("convert", "adder:9", "a.cnet", "--shrink", "--max-weight", "none")
    assert (done.status, done.err) == (0, "77 neurons, depth 20 -> 10 neurons, depth 10\n")
    assert cn.simulate(cn.load("a.cnet"), a=500, b=30) == {"sum": 18, "carry": 1}


def test_an_option_of_shrink_is_refused_without_it(cli):
    done = cli("convert", "xor", "x.cnet", "--max-depth", "2")
    assert done.status == 2
    assert "--max-depth needs --shrink" in done.err


def test_growth_under_the_default_bound_on_weights_is_explained(cli):
    Path("c.cnet").write_text("circuit c(a[10], b[10]) -> y\n y = a - b > 0\n")
    done = cli("convert", "c.cnet", "d.cnet", "--shrink", "--seconds", "0.3")
    assert (done.status, "--max-weight none keeps them whole" in done.err) == (0, True)
    done = cli("convert", "c.cnet", "d.cnet", "--shrink", "--max-weight", "none")
    assert done.err == "1 neuron, depth 1 -> 1 neuron, depth 1\n"


def test_a_missing_folder_is_reported_before_the_search(cli, monkeypatch):
    monkeypatch.setattr("circuitnet.shrinking.api.shrink", None)
    done = cli("convert", "xor", "absent/x.cnet", "--shrink")
    assert (done.status, done.err) == (2, "cannot write absent/x.cnet: there is no such folder\n")


def test_ctrl_c_while_shrinking_writes_the_best_so_far(cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("circuitnet.system.progress.ProgressBar.update", interrupt)
    done = cli("convert", "multiplier:3", "m.cnet", "--shrink")
    assert (done.status, "best so far" in done.err) == (130, True)
    assert cn.simulate(cn.load("m.cnet"), a=7, b=5) == {"product": 35}
