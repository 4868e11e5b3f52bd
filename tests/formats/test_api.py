"""Loading and saving by extension, and finding a circuit by name."""

from pathlib import Path

import pytest

import circuitnet as cn
from circuitnet.formats.api import load_all
from circuitnet.formats.lookup import examples, find

INVERTER = "INPUT(a)\nOUTPUT(y)\ny = NOT(a)\n"
TWO = "circuit first(a) -> y\ny = not(a)\ncircuit second(a) -> y\ny = first(first(a))\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("inverter.bench").write_text(INVERTER)
    Path("two.cnet").write_text(TWO)


@pytest.mark.parametrize("format", ["bench", "BENCH", ".bench"])
def test_a_format_overrides_the_extension(format):
    Path("gates.txt").write_bytes(b"# caf\xe9\n" + INVERTER.encode())
    assert cn.load("gates.txt", format=format).name == "gates"


def test_text_is_read_as_a_file_would_be():
    assert cn.parse("\ufeff" + INVERTER.replace("\n", "\r"), "bench").neuron_count == 1


def test_top_picks_a_circuit_and_load_all_gives_each():
    assert cn.load("two.cnet").name == "second"
    assert cn.load("two.cnet", "first").name == cn.parse(TWO, top="first").name == "first"
    assert [circuit.name for circuit in load_all("two.cnet")] == ["first", "second"]
    assert [circuit.name for circuit in load_all("inverter.bench")] == ["inverter"]


def test_a_netlist_can_use_a_file_of_another_format():
    Path("user.cnet").write_text('use "inverter.bench"\ncircuit f(a) -> y\ny = inverter(a)\n')
    assert cn.simulate(cn.load("user.cnet"), a=0) == {"y": 1}


def test_a_neuron_saves_as_a_circuit():
    cn.save(cn.Neuron([1, 2], threshold=2), "neuron.CNET")
    assert cn.load("neuron.CNET").neurons == (cn.Neuron([1, 2], threshold=2),)


def test_a_save_that_is_refused_leaves_the_file_alone():
    Path("notes.txt").write_text("mine")
    with pytest.raises(cn.CircuitError, match="cannot write the format 'txt', only"):
        cn.save(cn.NAND, "notes.txt")
    assert Path("notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cn.load("missing.xyz"), "cannot read missing.xyz: there is no such file"),
        (lambda: cn.load("."), "cannot read .: it is a folder"),
        (lambda: cn.load(INVERTER), "circuitnet.parse reads a netlist's text"),
        (lambda: cn.load(3), "expected a file's path, not 3"),
        (lambda: cn.load("inverter.bench", "other"), "its only one is 'inverter'"),
        (lambda: cn.parse(INVERTER, "bnech"), "did you mean 'bench'"),
        (lambda: cn.parse(Path("two.cnet")), "circuitnet.load reads a file"),
        (lambda: cn.save("x.cnet", cn.NAND), "expected a Circuit or a Neuron"),
        (lambda: cn.save(cn.NAND, "missing/x.cnet"), "cannot write missing/x.cnet"),
        (lambda: cn.example("xor_perceptron"), "did you mean 'xor_perceptrons'"),
        (lambda: cn.example("../pyproject"), "no shipped netlist is named"),
        (lambda: find("adderr:8"), "did you mean 'adder'"),
        (lambda: find("adder(8)"), "did you mean 'adder:8'"),
        (lambda: find("multiplier"), "multiplier needs a size, as in multiplier:8"),
        (lambda: find("multiplier:x"), "must be a whole number"),
        (lambda: find("multiplier:0"), "at least 1"),
        (lambda: find("multiplier:8", "x"), "multiplier is built in"),
        (lambda: find("dmux:2"), "dmux takes no size"),
        (lambda: find("inverter"), "did you mean 'inverter.bench'"),
        (lambda: find("invertr.bench"), "no file 'invertr.bench'; did you mean 'inverter.bench'"),
        (lambda: find("full_adder.cnet"), "no file 'full_adder.cnet'; did you mean 'full_adder'"),
        (lambda: find("qqq"), "`circuitnet list` shows"),
        (lambda: find("."), "is a folder"),
    ],
)
def test_a_slip_is_told_with_its_remedy(call, message):
    with pytest.raises(cn.CircuitError, match=message):
        call()


def test_a_name_is_a_file_then_a_builder_then_a_shipped_netlist():
    assert find("two.cnet", "first").name == "first"
    assert find("adder:32") is cn.builders.adder(32)
    assert find("full_adder") is cn.builders.full_adder()
    assert find("xor_perceptrons").source.name == str(examples()["xor_perceptrons"])
    assert find("nor").neurons == (cn.NOR,)


def test_a_folder_does_not_hide_a_builder():
    Path("xor").mkdir()
    assert find("xor") is cn.builders.xor()


def test_a_shipped_netlist_loads_by_name():
    assert cn.simulate(cn.example("xor_perceptrons"), x1=1, x2=0) == {"y": 1}


@pytest.mark.parametrize("extension", ["cnet", "v", "bench", "blif", "pla"])
def test_a_file_in_utf_16_is_refused_with_the_remedy(extension, tmp_path):
    path = tmp_path / f"adder.{extension}"
    cn.save(cn.example("full_adder"), path)
    path.write_text(path.read_text("utf-8"), "utf-16")
    with pytest.raises(cn.CircuitError, match=f"adder.{extension}: .* save the file as UTF-8"):
        cn.load(path)
