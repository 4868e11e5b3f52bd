"""Verdicts on circuits with loops, latches, clocks and resets, against a search of every state."""

import copy
import subprocess
from dataclasses import replace

import pytest
from click.testing import CliRunner
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.analysis.equivalence.sequential.gate_loops import settled_row
from circuitnet.analysis.equivalence.sequential.settling import Rows
from circuitnet.cli.equiv import command
from circuitnet.logic.aig import column_of
from circuitnet.model.bits import from_bits, to_bits
from circuitnet.system.deadline import NEVER
from tests.timing.designs import GATES, Gate, Reference, Unsettled, designs

SHOWN = 2  # parts; the others are hidden, so that many mutants are equal


def shown(design):
    net, circuit = cn.Netlist("shown"), design.circuit()
    net.output("y", net.add(circuit, net.input("x", design.inputs))[:SHOWN])
    return net.build()


def after(reference, x):
    """A copy of the reference after one more row, and its output, or None if it never settles."""
    reference = copy.copy(reference)
    reference.values, reference.words = list(reference.values), copy.deepcopy(reference.words)
    try:
        return reference, reference.row(x) % 2**SHOWN
    except Unsettled:
        return reference, None


def are_equal(a, b):
    pending, seen = [(Reference(a), Reference(b))], set()
    assume(all(reference.settles_at_rest for reference in pending[0]))
    for pair in pending:
        assume(len(pending) < 200)
        for x in range(2**a.inputs):
            (one, y), (other, z) = (after(reference, x) for reference in pair)
            if y != z:
                return False
            key = repr([(each.values, each.words) for each in (one, other)])
            if y is not None and key not in seen:
                seen.add(key)
                pending.append((one, other))
    return True


@st.composite
def mutants(draw):
    design = draw(designs().filter(lambda d: d.inputs < 3 and SHOWN <= len(d.parts) < 9))
    signal = draw(st.sampled_from(list(design.parts)))
    part = design.parts[signal]
    if isinstance(part, Gate):
        gates = [gate for gate in GATES if len(gate.weights) == len(part.reads)]
        part = Gate(draw(st.sampled_from(gates)), tuple(draw(st.permutations(part.reads))))
    else:
        pins = [pin for pin in ("d", "data", "clock", "reset") if pin in vars(part)]
        part = replace(part, **{draw(st.sampled_from(pins)): draw(st.sampled_from([0, 1, 3]))})
    return design, replace(design, parts=design.parts | {signal: part})


@pytest.mark.parametrize("has_random_runs", [True, False])
@settings(max_examples=40, deadline=None, derandomize=True)
@given(mutants())
def test_the_verdict_is_that_of_a_search_of_every_state(has_random_runs, pair):
    a, b = map(shown, pair)
    assume(a.row == b.row)
    expected = are_equal(*pair)
    with pytest.MonkeyPatch.context() as patch:
        if not has_random_runs:
            patch.setattr(Rows, "_run_at_random", lambda *_: None)
        first_rows = (after(Reference(pair[0]), x)[1] for x in range(2 ** pair[0].inputs))
        if expected and all(y is None for y in first_rows):
            with pytest.raises(cn.CircuitError, match="nothing to compare"):
                cn.equivalent(a, b)
            return
        verdict = cn.equivalent(a, b)
    assert verdict.status == ("equal" if expected else "different")


def counter(width, **options):
    net = cn.Netlist("counter")
    carry, following = net.input("enable"), net.wire(width)
    q = net.dff(following, **{pin: net.input(name) for pin, name in options.items()})
    for bit, wire in zip(q, following, strict=True):
        total, carry = net.add(cn.builders.half_adder(), bit, carry)
        net.connect(wire, total)
    net.output("q", q)
    return net.build()


@pytest.mark.parametrize("width", [1, 16])
def test_a_counter_of_nands_is_proved_equal_to_one_of_flip_flops(width):
    assert cn.equivalent(counter(width), cn.to_nand(counter(width), flip_flops=True))


def test_the_hack_cpu_of_nands_is_proved_equal_to_the_shipped_one():
    cpu = cn.example("hack/cpu")
    assert cn.equivalent(cpu, cn.to_nand(cpu, flip_flops=True))


def test_a_fault_in_a_flip_flop_of_nands_that_random_runs_miss_is_found():
    text = "circuit c(x[30]) -> y\n y = dff({})"
    rare, never = cn.parse(text.format("x > 1073741822")), cn.parse(text.format("and(x[0], 0)"))
    verdict = cn.equivalent(never, cn.to_nand(rare, flip_flops=True))
    assert verdict.counterexample["x"][-2] == 2**30 - 1


@settings(max_examples=100, deadline=None, derandomize=True)
@given(designs(rams=False), st.randoms(use_true_random=False))
def test_a_row_found_by_symbolic_simulation_follows_the_rules(design, random):
    """Gates in place of the flip-flops and latches make for many loops."""
    parts = {
        signal: part if isinstance(part, Gate) else Gate(cn.NAND, (part.d, part.clock))
        for signal, part in design.parts.items()
    }
    design = replace(design, parts=parts)
    circuit, reference = design.circuit(), Reference(design)
    row = settled_row(circuit, circuit.output_nodes.nodes.tolist(), NEVER)
    assume(row)
    aig, outputs, following = row
    state = [0] * len(following)
    for _ in range(12):
        x = random.getrandbits(design.inputs)
        values = aig.evaluate([*to_bits(x, design.inputs), *state], 1)
        assert from_bits([column_of(bit, values, 1) for bit in outputs]) == reference.row(x)
        state = [column_of(bit, values, 1) for bit in following]


def test_a_large_circuit_with_loops_is_proved_equal_to_its_copy():
    made = cn.to_nand(counter(40), flip_flops=True)
    assert cn.equivalent(made, cn.regroup(made))


def test_steps_compare_with_cycles_once_the_clock_is_named():
    with pytest.raises(cn.CircuitError, match="--clock"):
        cn.equivalent(counter(4), counter(4, clock="tick"))
    assert cn.equivalent(counter(4), counter(4, clock="tick"), clock="tick")
    with pytest.raises(cn.CircuitError, match="no input 'tock'"):
        cn.equivalent(counter(4), counter(4, clock="tick"), clock="tock")


def test_a_loop_that_swings_on_one_side_only_is_a_difference(tmp_path):
    text = "circuit c(run) -> y\n feedback\n z = {}(run, z)\n y = run\n"
    for gate in "nand", "and":
        (tmp_path / f"{gate}.cnet").write_text(text.format(gate))
    files = [str(tmp_path / f"{gate}.cnet") for gate in ("and", "nand")]
    verdict = cn.equivalent(*map(cn.load, files))
    assert (verdict.unsettled, verdict.counterexample["run"][-1]) == ("b", 1)
    output = CliRunner().invoke(command, files).output
    assert "different in step" in output
    assert f"does not settle in {files[1]}" in output


def test_a_design_with_asynchronous_resets_equals_what_yosys_makes_of_it(program, tmp_path):
    source = counter(24, reset="clear")
    cn.save(source, tmp_path / "in.v")
    script = "read_verilog in.v; synth -flatten -auto-top; write_blif out.blif"
    subprocess.run([program("yosys"), "-q", "-p", script], cwd=tmp_path, check=True)
    assert cn.equivalent(source, cn.load(tmp_path / "out.blif"))


def test_a_key_that_a_latch_holds_is_part_of_the_counterexample():
    text = "circuit c(open) -> y\n key = rom([0], width=8)\n y = latch(key > {}, open)"
    a, b = cn.parse(text.format(200)), cn.parse(text.format(201))
    assert cn.equivalent(a, cn.parse(text.format(200)))
    verdict = cn.equivalent(a, b)
    assert (verdict.memories["key"][-1], verdict.outputs) == ({0: 201}, {"y": (1, 0)})


def with_loop(width, loop, y):
    return cn.parse(f"circuit c(r[{width}]) -> y\n feedback\n k = {loop}\n y = {y}")


@pytest.mark.parametrize("width", [1, 30])
def test_circuits_that_never_settle_are_not_called_equal(width):
    with pytest.raises(cn.CircuitError, match="nothing to compare"):
        cn.equivalent(with_loop(width, "not(k)", "r[0]"), with_loop(width, "not(k)", "not(r[0])"))


def test_one_vector_that_settles_is_enough_to_compare():
    loop = "nor(k, and(r > 12344, not(r > 12345)))"
    assert cn.equivalent(with_loop(30, loop, "r[0]"), with_loop(30, loop, "1")).unsettled == "both"


@pytest.mark.parametrize(("gate", "unsettled"), [("nand", "both"), ("or", None)])
def test_an_equal_says_whether_some_rows_settle_in_neither(tmp_path, gate, unsettled):
    circuit = with_loop(1, f"{gate}(k, r)", "k")
    verdict = cn.equivalent(circuit, circuit)
    assert (verdict.status, verdict.unsettled) == ("equal", unsettled)
    cn.save(circuit, tmp_path / "c.cnet")
    result = CliRunner().invoke(command, [str(tmp_path / "c.cnet")] * 2)
    assert ("does not settle in either" in result.stderr) == bool(unsettled)
