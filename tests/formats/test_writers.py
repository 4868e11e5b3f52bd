"""What is written as .bench, BLIF, PLA or AIGER is the same circuit, to us, ABC and Yosys."""

import warnings

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.cli.commands import execute
from tests.formats.oracles import check_against_abc, random_rows, run, simulate_bits
from tests.strategies import circuits, clocked_circuits, plain_names

CLOCKED = ["bench", "blif", "aag", "aig"]
AWKWARD = [
    *("a", "a[0]", "a[1]", "a[2]", "a_2", "a b", "a_b", "a\\", "#", "x=y", "f(x,y)", " c", "c"),
    *("gnd", "vdd", "zero", "one", "n0", "t0", "l0", "i0", "0", "1", "-", "|", ".end", "é\n名"),
    *("INPUT", "OUTPUT_1", "$true", "$false", "\\", "\0", "\u2028"),
]
odd_names = st.sampled_from(AWKWARD)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("written")


def saved(circuit, path):
    with warnings.catch_warnings(action="ignore", category=cn.CircuitWarning):
        cn.save(circuit, path)
    return path


def keeps_its_order(ports):
    """Ports named like the bits of a bus are read as one, which moves any that are out of line."""
    names = list(ports)
    bits = sorted(name for name in names if name.endswith("]"))
    return not bits or names[names.index(bits[0]) :][: len(bits)] == bits


def check_round_trip(circuit, path):
    again = cn.load(saved(circuit, path))
    rows = random_rows(sum(circuit.inputs.values()), 24)
    assert simulate_bits(again, rows) == simulate_bits(circuit, rows)
    return again


@pytest.mark.parametrize("format", [*CLOCKED, "pla"])
@given(circuit=circuits(odd_names, widest=3))
def test_any_weights_and_any_names_survive_a_round_trip(folder, format, circuit):
    assume(keeps_its_order(circuit.inputs) and keeps_its_order(circuit.outputs))
    check_round_trip(circuit, folder / f"c.{format}")


@pytest.mark.parametrize("format", CLOCKED)
@settings(max_examples=20)
@given(circuit=clocked_circuits(odd_names))
def test_flip_flops_and_memories_survive_a_round_trip(folder, format, circuit):
    assume(keeps_its_order(circuit.inputs) and keeps_its_order(circuit.outputs))
    check_round_trip(circuit, folder / f"c.{format}")


@pytest.mark.parametrize("format", [*CLOCKED, "pla"])
def test_ordinary_ports_keep_their_names_and_widths(tmp_path, format):
    circuit = cn.builders.adder(3)
    cn.save(circuit, tmp_path / f"c.{format}")
    again = cn.load(tmp_path / f"c.{format}")
    assert (again.inputs, again.outputs) == (circuit.inputs, circuit.outputs)


@pytest.mark.parametrize("format", ["bench", "blif"])
def test_gates_stay_the_gates_that_they_were(tmp_path, format):
    again = check_round_trip(cn.builders.adder(4), tmp_path / f"c.{format}")
    assert (again.neurons, again.neuron_count) == ((cn.NAND,), 32)


@pytest.mark.parametrize("format", ["blif", "aag", "aig"])
def test_an_unknown_initial_value_stays_unknown(tmp_path, format):
    text = ".inputs d\n.outputs p q r\n.latch d p 0\n.latch d q 1\n.latch d r 3"
    circuit = cn.parse(text, "blif")
    again = check_round_trip(circuit, tmp_path / f"c.{format}")
    assert again.initial.tolist() == circuit.initial.tolist() == [0, 1, -1]


@pytest.mark.parametrize("format", CLOCKED)
def test_an_input_that_is_an_output_keeps_both_names(tmp_path, format):
    cn.save(cn.parse("INPUT(a)\nOUTPUT(a)", "bench"), tmp_path / f"c.{format}")
    assert cn.simulate(cn.load(tmp_path / f"c.{format}"), a=1) == {"a": 1}


def test_a_renamed_port_is_told_and_takes_no_other_name(tmp_path):
    circuit = cn.parse("circuit c(`a b`, a_b, x[2], `x[2]`) -> y\ny = and(`a b`, a_b)")
    with pytest.warns(cn.CircuitWarning, match=r"'a b' is now 'a_b_2', 'x\[2\]' is now 'x_2\[2\]'"):
        cn.save(circuit, tmp_path / "c.blif")
    assert cn.load(tmp_path / "c.blif").inputs == {"a_b_2": 1, "a_b": 1, "x": 2, "x_2[2]": 1}


def test_the_command_tells_it_in_one_line(tmp_path, capsys):
    (tmp_path / "c.cnet").write_text("circuit c(`a b`) -> y\ny = not(`a b`)")
    assert execute(["convert", str(tmp_path / "c.cnet"), str(tmp_path / "c.bench")]) == 0
    told = "warning: ports were renamed to suit .bench: 'a b' is now 'a_b'\n"
    assert capsys.readouterr().err == told


def test_a_pla_refuses_a_clocked_circuit_and_leaves_no_file(tmp_path):
    with pytest.raises(cn.CircuitError, match=r"is clocked.*a PLA cannot hold it"):
        cn.save(cn.parse("INPUT(d)\nOUTPUT(q)\nq = DFF(d)", "bench"), tmp_path / "c.pla")
    assert not list(tmp_path.iterdir())


def some_circuits(format):
    names = plain_names | odd_names
    return circuits(names, widest=3) | (
        st.nothing() if format == "pla" else clocked_circuits(names)
    )


@pytest.mark.parametrize("format", ["bench", "blif", "aig", "pla"])
@settings(max_examples=8)
@given(data=st.data())
def test_abc_reads_what_is_written(program, folder, format, data):
    circuit, abc = data.draw(some_circuits(format)), program("berkeley-abc", "yosys-abc", "abc")
    check_against_abc(abc, circuit, saved(circuit, folder / f"c.{format}"), folder, by_name=False)


def through_yosys(program, path):
    command = "read_blif" if path.suffix == ".blif" else "read_aiger -module_name m"
    script = f"{command} {path.name}; techmap; opt_clean -purge; write_blif yosys.blif"
    run(program("yosys"), "-p", script, folder=path.parent)
    return path.with_name("yosys.blif")


@pytest.mark.parametrize("format", ["blif", "aag", "aig"])
@settings(max_examples=4)
@given(circuit=circuits() | clocked_circuits())
def test_yosys_reads_what_is_written(program, folder, format, circuit):
    theirs = through_yosys(program, saved(circuit, folder / f"c.{format}"))
    check_against_abc(program("berkeley-abc", "yosys-abc", "abc"), circuit, theirs, folder)


@pytest.mark.parametrize("gate", ["and", "nand", "or", "nor"])
def test_a_gate_too_wide_for_yosys_becomes_a_tree(tmp_path, gate):
    operands = ", ".join(f"x[{bit}]" for bit in range(150))
    cn.save(cn.parse(f"circuit c(x[150]) -> y\ny = {gate}({operands})"), tmp_path / "c.blif")
    lines = (tmp_path / "c.blif").read_text().splitlines()
    assert max(len(line.split()) - 2 for line in lines if line.startswith(".names")) == 12
    ones = 2**150 - 1
    xs = [0, ones, *(1 << bit for bit in range(150)), *(ones ^ 1 << bit for bit in range(150))]
    expected = [(x == ones if "and" in gate else x != 0) != (gate[0] == "n") for x in xs]
    assert cn.simulate(cn.load(tmp_path / "c.blif"), x=xs)["y"].tolist() == expected
