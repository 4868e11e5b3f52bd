import json
from itertools import pairwise
from pathlib import Path

import pytest


def counted(cli, *arguments):
    outcome = cli("info", *arguments, "--activity", "--json")
    assert (outcome.status, outcome.err) == (0, "")
    facts = json.loads(outcome.out)["activity"]
    signals = facts.pop("signals")
    counts = zip(signals["ones"], signals["toggles"], strict=True)
    return facts, dict(zip(signals["signal"], counts, strict=True))


def ones_and_toggles(bits):
    return sum(bits), sum(a != b for a, b in pairwise(bits))


def test_a_small_circuit_is_counted_over_every_input(cli):
    facts, counts = counted(cli, "adder:3")
    assert facts == {"source": "all", "vectors": 64, "seed": None}
    assert counts["carry"] == ones_and_toggles([a + b > 7 for a in range(8) for b in range(8)])


@pytest.mark.parametrize("arguments", [["adder:9"], ["counter:2"], ["nand", "--seed", "0"]])
def test_many_inputs_a_clock_or_a_seed_give_random_vectors(cli, arguments):
    assert counted(cli, *arguments)[0] == {"source": "random", "vectors": 65536, "seed": 0}


def test_the_seed_decides_the_random_vectors(cli):
    one, again, other = (counted(cli, "adder:40", "--vectors", "1000", "--seed", s) for s in "112")
    assert one == again
    assert one[1] != other[1]
    assert 400 < one[1]["sum[39]"][0] < 600


def test_a_table_is_counted_in_its_order_on_a_wide_bus(cli):
    rows = [(3**n % 2**70, 7**n % 2**70) for n in range(300)]
    Path("v.csv").write_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in rows))
    facts, counts = counted(cli, "adder:70", "--vectors", "v.csv")
    assert facts == {"source": "table", "vectors": 300, "seed": None}
    assert counts["carry"] == ones_and_toggles([(a + b) >> 70 for a, b in rows])


def test_no_signal_is_left_out_of_the_text(cli):
    _, counts = counted(cli, "adder:500", "--vectors", "9")
    rows = cli("info", "adder:500", "--activity", "--vectors", "9").out.split("-\n")[1]
    assert [row.split()[0] for row in rows.splitlines()] == list(counts)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("nand --vectors 5", "add --activity"),
        ("nand --activity --vectors all --seed 1", "--seed chooses random vectors"),
        ("nand --activity --vectors 0", "vectors"),
        ("nand --activity --vectors none.csv", "none.csv"),
        ("adder:2 --activity --vectors empty.csv", "empty.csv"),
        ("adder:64 --activity --vectors all", "too many"),
        ("counter:2 --activity --vectors all", "is clocked"),
    ],
)
def test_a_wrong_choice_of_vectors_says_why(cli, arguments, cause):
    Path("empty.csv").write_text("a,b\n")
    outcome = cli("info", *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err
