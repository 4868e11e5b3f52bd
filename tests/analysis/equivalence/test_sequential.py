import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.analysis.equivalence.pairing import Pairing
from circuitnet.analysis.equivalence.sequential import (
    product,
    register_correspondence,
    signal_correspondence,
)
from circuitnet.analysis.equivalence.sequential.bounded import check_cycles
from circuitnet.analysis.equivalence.sequential.product import ProductMachine, SequenceDiffers
from circuitnet.analysis.equivalence.sequential.random_runs import RandomRuns
from circuitnet.analysis.equivalence.sequential.reachability import Reachability
from circuitnet.analysis.equivalence.sequential.register_correspondence import (
    RegisterCorrespondence,
)
from circuitnet.analysis.equivalence.sequential.signal_correspondence import (
    SignalCorrespondence,
    signals_correspond,
)
from circuitnet.system.deadline import NEVER, Deadline
from tests.strategies import clocked_circuits, reference_cycles


def first_difference(a, b, cycles):
    pairs = zip(reference_cycles(a, cycles), reference_cycles(b, cycles), strict=True)
    return next((at for at, (one, other) in enumerate(pairs) if one != other), None)


def outcome(pairing, method):
    """True for a proof, False for a difference that the reference confirms, else None."""
    try:
        return method() or None
    except SequenceDiffers as found:
        vectors = found.vectors
    [name] = pairing.first.inputs
    assert first_difference(pairing.first, pairing.second, [{name: v} for v in vectors]) is not None
    return False


@settings(max_examples=50)
@given(clocked_circuits(), st.data())
def test_every_method_agrees_on_a_changed_flip_flop(circuit, data):
    next_state = circuit.next_state.copy()
    at = data.draw(st.integers(0, len(next_state) - 1))
    next_state[at] = data.draw(st.integers(0, circuit.node_count - 1))
    changed = replace(circuit, next_state=next_state)
    pairing = Pairing.of(circuit, changed, "name")

    def induct():
        both = ProductMachine.of(pairing, NEVER)
        guess = RegisterCorrespondence(both, NEVER)
        if guess.prove(NEVER):
            return True
        check_cycles(pairing, 0, 2, NEVER)
        return both.exact and guess.follows(2, NEVER)

    def induct_on_signals(depth):
        return SignalCorrespondence(ProductMachine.of(pairing, NEVER), NEVER).prove(depth) or None

    verdict = cn.equivalent(circuit, changed)
    assert verdict.status != "unknown"
    found = {
        induct_on_signals(1),
        outcome(
            pairing, lambda: Reachability(ProductMachine.of(pairing, NEVER)).explore(Deadline(1))
        ),
        outcome(pairing, lambda: check_cycles(pairing, 0, 5, NEVER)),
        outcome(pairing, induct),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            register_correspondence, "_QUIET_CYCLES", 0
        )  # no simulation to improve the guess
        patch.setattr(signal_correspondence, "_QUIET_CYCLES", 0)
        found |= {outcome(pairing, induct), induct_on_signals(1), induct_on_signals(3)}
        patch.setattr(product, "SMALL_RAM_BITS", 0)
        found |= {outcome(pairing, induct), induct_on_signals(2)}
    assert found - {None} == {bool(verdict)}
    [(name, width)] = circuit.inputs.items()
    if verdict:
        inputs = {name: np.random.default_rng(0).integers(2**width, size=(30, 64))}
        one, other = cn.simulate(circuit, inputs), cn.simulate(changed, inputs)
        assert all(np.array_equal(one[port], other[port]) for port in one)
    else:
        cycles = [{name: value} for value in verdict.counterexample[name]]
        assert first_difference(circuit, changed, cycles) == len(cycles) - 1 == verdict.cycles


def pair(text, one, other):
    return cn.parse(text.format(one)), cn.parse(text.format(other))


def test_accumulators_with_different_adders_are_equal():
    text = "circuit c(x[32]) -> q[32]\n s, _ = {}(q, x)\n q = dff(s)"
    assert cn.equivalent(*pair(text, "adder", "fast_adder"))


def test_a_register_moved_across_an_adder_changes_nothing():
    text = "circuit c(a[16], b[16]) -> y[16]\n {}"
    assert cn.equivalent(
        *pair(text, "y, _ = adder(dff(a), dff(b))", "s, _ = adder(a, b)\n y = dff(s)")
    )


def test_a_binary_counter_equals_a_ring_of_another_encoding():
    binary = "n, _ = adder(q, [go, 0, 0])\n q[0:3] = dff(n)\n y = and_reduce(q)"
    ring = "q[0:8] = dff(mux(go, q, [q[7], q[0:7]]), init=1)\n y = q[7]"
    assert cn.equivalent(*pair("circuit c(go) -> y\n {}", binary, ring))


COUNTER = "circuit c({}) -> y\n n, _ = adder(q, 1)\n q[0:{}] = dff(n)\n y = {{}}"


@pytest.mark.parametrize("inputs", ["", "x[40]"])
def test_a_late_difference_is_found(inputs):
    verdict = cn.equivalent(*pair(COUNTER.format(inputs, 30), "equal(q, 700)", "0"))
    assert (verdict.status, verdict.cycles, verdict.outputs) == ("different", 700, {"y": (1, 0)})


def test_long_runs_replay_the_run_that_differed():
    text = (
        "circuit c(x[40]) -> y\n n, _ = adder(q, [x[35], 0, 0, 0, 0, 0])\n q[0:6] = dff(n)\n y = {}"
    )
    pairing = Pairing.of(*pair(text, "and(q[5], x[3], not(x[39]))", "0"), "name")
    assert outcome(pairing, lambda: RandomRuns(pairing).advance(NEVER)) is False


def test_a_difference_out_of_reach_is_unknown():
    verdict = cn.equivalent(*pair(COUNTER.format("x", 60), "q[59]", "0"), timeout=1)
    assert verdict.status == "unknown"


def test_a_secret_sequence_is_found():
    text = "circuit c(x[24]) -> y\n y = {}"
    lock = "and(dff(equal(x, 0x123456)), equal(x, 0xfedcba))"
    assert cn.equivalent(*pair(text, lock, "0")).counterexample == {"x": [0x123456, 0xFEDCBA]}


RAM = "circuit c(at[14], x[16], w) -> y[16]\n y = ram(at, s, w)\n {}"


def test_large_memories_are_compared_through_their_ports():
    assert cn.equivalent(*pair(RAM, "s, _ = adder(x, y)", "s, _ = fast_adder(y, x)"))
    verdict = cn.equivalent(*pair(RAM, "s = x", "s = mux(equal([at, x], 0x2345678), x, 0)"))
    assert verdict.counterexample["at"][-1] == 0x2345678 % 2**14


def test_a_small_memory_equals_registers():
    registers = "y = mux(at, register(x, and(w, not(at))), register(x, and(w, at)))"
    assert cn.equivalent(
        *pair("circuit c(at, x[32], w) -> y[32]\n {}", "y = ram(at, x, w)", registers)
    )


@pytest.mark.parametrize("name", ["s298", "s1423"])
def test_a_public_machine_equals_its_rewrite(corpus, program, tmp_path, name):
    original = (corpus / "iscas89" / f"{name}.bench").resolve()
    script = f"read {original}; strash; zero; dc2; write_aiger -s out.aig"
    subprocess.run([program("berkeley-abc", "abc"), "-q", script], cwd=tmp_path, check=True)
    assert cn.equivalent(cn.load(original), cn.load(tmp_path / "out.aig"))


@pytest.mark.parametrize("name", ["s1423", "s5378"])
def test_a_public_machine_equals_its_retiming(corpus, program, tmp_path, name):
    original = (corpus / "iscas89" / f"{name}.bench").resolve()
    script = f"read {original}; init -z; strash; dc2; dretime; strash; zero; write_aiger -s out.aig"
    subprocess.run([program("berkeley-abc", "abc"), "-q", script], cwd=tmp_path, check=True)
    assert cn.equivalent(cn.load(original), cn.load(tmp_path / "out.aig"))


@pytest.mark.parametrize("depth", [1, 2])
@pytest.mark.parametrize(
    ("step", "equal"),
    [
        ("s, _ = adder(dff(y), dff(x))\n y = s", True),
        ("s, _ = adder(dff(y), dff(x))\n y = mux(equal(s, 0x12345679), s, 0)", False),
        (
            "s, _ = adder(dff(y), dff(x))\n y = mux(and(dff(0, init=1), equal(x, 0x123456)), s, 1)",
            False,
        ),
    ],
)
def test_flip_flops_moved_round_a_loop_are_equal_unless_a_rare_case_differs(step, equal, depth):
    circuits = pair("circuit c(x[32]) -> y[32]\n {}", "s, _ = adder(y, x)\n y = dff(s)", step)
    both = ProductMachine.of(Pairing.of(*circuits, "name"), NEVER)
    assert signals_correspond(both, depth, NEVER) == equal


def test_unrolling_reads_the_latest_write_to_a_word():
    header = "circuit f(d[2], w) -> y[2]\n"
    ram, register = (cn.parse(header + y) for y in ("y = ram([0], d, w)", "y = register(d, w)"))
    pairing = Pairing.of(ram, register, "name")
    assert check_cycles(pairing, 0, 4, NEVER) is None
