import os
import subprocess
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circuitnet as cn
from benchmarks.equivalence import row_by_row_multiplier
from circuitnet.analysis.equivalence.combinational import (
    cut_proofs,
    deep_cuts,
    exhaustive,
    sat,
    sat_sweeping,
    signatures,
)
from circuitnet.analysis.equivalence.miter import Differs, Miter
from circuitnet.logic.aig import Aig
from circuitnet.logic.arithmetic import add_columns
from circuitnet.system.deadline import NEVER
from tests.strategies import circuits, reference


def random_miter(seed):
    """A graph, and a copy with gates rewritten, and in half of the cases one gate changed."""
    random = Random(seed)
    aig = Aig(random.randint(1, 9))
    one, other = list(aig.inputs), list(aig.inputs)
    size = random.randint(1, 60)
    changed = random.randrange(2 * size)
    for gate in range(size):
        picks = [(-random.randint(1, min(len(one), 12)), random.getrandbits(1)) for _ in range(3)]
        a, b, c = (one[at] ^ turn for at, turn in picks)
        x, y, z = (other[at] ^ turn for at, turn in picks)
        x ^= gate == changed
        first, second = random.choice(
            [
                (aig.both(aig.both(a, b), c), aig.both(x, aig.both(y, z))),
                (aig.both(a, aig.either(b, c)), aig.either(aig.both(x, y), aig.both(x, z))),
                (aig.half_adder(a, b)[0], aig.mux(x, y, y ^ 1)),
            ]
        )
        one.append(first)
        other.append(second)
    return Miter(aig, list(zip(one, other, strict=True))[-random.randint(1, 4) :])


def truth(miter):
    """For each pair, whether it differs under each vector."""
    aig, vectors = miter.aig, np.arange(2 ** len(miter.aig.inputs))
    values = [vectors * 0, *(vectors >> bit & 1 for bit in range(len(aig.inputs)))]

    def value(literal):
        return values[literal >> 1] ^ literal & 1

    for node in range(aig.first_gate, len(aig)):
        values.append(value(aig.left[node]) & value(aig.right[node]))
    return sum((value(a) != value(b) for a, b in miter.pairs), vectors * 0) > 0


def exhaust_groups(miter):
    groups, wide = exhaustive.support_groups(miter, NEVER)
    for group in groups:
        group.exhaust(NEVER)
    return Miter(miter.aig, wide)


def exhaust_compiled(miter):
    if (vector := exhaustive._compiled(miter, NEVER)) is not None:
        raise Differs(vector)
    return Miter(miter.aig, [])


def outputs_by(prover):
    return lambda miter: sat_sweeping.prove_pairs(miter, prover(miter.aig), 10**5, NEVER)


SWEEPS = ["quick sweep", "thorough sweep"]
STAGES = {
    "quick sweep": (lambda miter: sat_sweeping.reduce_quickly(miter, NEVER), 250),
    "thorough sweep": (lambda miter: sat_sweeping.reduce_thoroughly(miter, NEVER, 100), 200),
    "cadical on outputs": (outputs_by(sat.Prover), 100),
    "minisat on outputs": (outputs_by(sat.QuickProver), 100),
    "child": (lambda miter: sat_sweeping.reduce_in_child(miter, 60, 100, NEVER), 6),
    "integers": (exhaust_groups, 200),
    "compiled": (exhaust_compiled, 40),
}


def check_stage(name):
    stage, count = STAGES[name]
    outcomes = set()
    for seed in range(count):
        miter = random_miter(seed)
        differs = truth(miter)
        outcomes.add(differs.any())
        try:
            rest, vectors = stage(miter), ()
        except Differs as found:
            rest, vectors = None, found.vectors
        if rest is None:
            assert differs[list(vectors)].all(), seed
        else:
            assert (truth(rest) == differs).all(), seed
            assert not rest.pairs
    assert len(outcomes) == 2


@pytest.fixture
def blind(monkeypatch):
    """Simulation sees one vector, so every wrong merge is proposed."""
    monkeypatch.setattr(signatures, "random_columns", lambda inputs, *_: [0] * inputs)


@pytest.mark.parametrize("name", STAGES)
def test_each_stage_agrees_with_truth_tables(name):
    check_stage(name)


@pytest.mark.parametrize("name", SWEEPS)
def test_sweeping_refuses_wrong_proposals(name, blind):
    check_stage(name)


@pytest.mark.parametrize(("name", "window"), [*zip(SWEEPS * 2, [1, 5, 5, 150], strict=True)])
def test_sat_alone_refuses_wrong_proposals(name, window, blind, monkeypatch):
    monkeypatch.setattr(sat_sweeping, "equal_nearby", lambda *_: False)
    monkeypatch.setattr(sat_sweeping, "equal_on_wide_cut", lambda *_: False)
    monkeypatch.setattr(sat_sweeping, "_WINDOW_GATES", window)
    monkeypatch.setattr(sat_sweeping, "_RECYCLE_FAILURES", window)
    check_stage(name)


@pytest.mark.parametrize("name", SWEEPS)
def test_sweeping_is_right_when_classes_are_crowded_and_often_refined(name, monkeypatch):
    monkeypatch.setattr(signatures, "_CROWD", 1)
    monkeypatch.setattr(signatures, "_SUPPORT_BITS", 3)
    monkeypatch.setattr(signatures, "_WIDTH", 240)
    monkeypatch.setattr(signatures, "_NEIGHBOURS", 120)
    monkeypatch.setattr(signatures, "random_columns", lambda inputs, *_: [0] * inputs)
    check_stage(name)


@pytest.mark.parametrize("table_leaves", [0, 19], ids=["diagrams", "tables"])
@pytest.mark.parametrize("samples", [0, 1020], ids=["every cut", "sampled cuts"])
def test_a_deep_cut_proves_only_equal_literals(table_leaves, samples, monkeypatch):
    monkeypatch.setattr(deep_cuts, "_TABLE_LEAVES", table_leaves)
    monkeypatch.setattr(deep_cuts, "_SAMPLES", samples)
    proved = 0
    for seed in range(150):
        aig, pairs = random_miter(seed)
        for a, b in [*pairs, *((a, b ^ 1) for a, b in pairs), (pairs[0][0], seed % 2)]:
            if deep_cuts.equal_on_deep_cut(aig, a, b, 10**5):
                assert not truth(Miter(aig, [(a, b)])).any(), seed
                proved += a != b
    assert proved > 50


@pytest.mark.parametrize("count", [17, 21])
def test_a_deep_cut_proves_sums_that_are_added_in_another_order(count):
    aig = Aig(2 * count)
    bits = list(map(aig.both, aig.inputs[:count], aig.inputs[count:]))
    one, other = (
        add_columns([order], aig.half_adder, aig.full_adder, 0)[2]
        for order in (bits[:], Random(0).sample(bits, count))
    )
    assert deep_cuts.equal_on_deep_cut(aig, one, other, 10**6)
    assert deep_cuts.equal_on_deep_cut(aig, one, other, 10) == (count == 17)


def test_a_quick_sweep_gives_up_after_its_share_of_undecided_questions(monkeypatch):
    asked = []
    monkeypatch.setattr(sat_sweeping.Sweeper, "prove", lambda _, a, b: asked.append(b))
    monkeypatch.setattr(sat_sweeping.Sweeper, "_equal_by_tables", lambda *_: False)
    aig = Aig(20)
    pairs = [(aig.half_adder(a, 2)[0], aig.xor(a, 2)) for a in aig.inputs[1:]]
    rest = sat_sweeping.QuickSweeper(Miter(aig, pairs), NEVER, patience=3).run()
    assert (len(asked), len(rest.pairs)) == (4, 19)


def test_similar_circuits_are_proved_without_a_child_process(monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    assert cn.equivalent(cn.builders.adder(32), cn.builders.fast_adder(32))


def test_exhaustion_in_passes_covers_every_vector(monkeypatch):
    monkeypatch.setattr(exhaustive, "_COLUMN_INPUTS", 3)
    check_stage("integers")


def test_compiled_random_vectors_find_a_difference_of_one_in_a_million():
    aig, rare = Aig(60), 1
    for literal in aig.inputs[40:]:
        rare = aig.both(rare, literal)
    with pytest.raises(Differs) as found:
        exhaustive.try_random(Miter(aig, [(rare, 0)]), 1, 0, NEVER)
    assert found.value.vectors[0] >> 40 == 2**20 - 1


@given(circuits(widest=2), st.data())
def test_a_rewired_neuron_is_judged_as_the_truth_tables_are(circuit, data):
    sources = circuit.sources.copy()
    if len(sources):
        at = data.draw(st.integers(0, len(sources) - 1))
        sources[at] = data.draw(st.integers(0, circuit.first_neuron - 1))
    changed = replace(circuit, sources=sources)
    one, other = cn.truth_table(circuit), cn.truth_table(changed)
    verdict = cn.equivalent(circuit, changed)
    assert bool(verdict) == all(np.array_equal(one[name], other[name]) for name in one)
    if not verdict:
        one, other = (reference(c, verdict.counterexample) for c in (circuit, changed))
        assert verdict.outputs == {n: (one[n], other[n]) for n in one if one[n] != other[n]} != {}


def test_ripple_and_fast_adders_are_equal():
    assert cn.equivalent(cn.builders.adder(64), cn.builders.fast_adder(64)).status == "equal"


def test_multipliers_of_different_design_are_equal():
    assert cn.equivalent(cn.builders.multiplier(11), row_by_row_multiplier(11))


@pytest.mark.parametrize("builder", [cn.builders.fast_adder, cn.builders.multiplier])
def test_one_vector_in_two_to_the_forty_is_found(builder):
    good, key = builder(20), 0x9E3779B97F
    net = cn.Netlist("bad")
    a, b = net.input("a", 20), net.input("b", 20)
    made = net.add(good, a, b)
    rare = net.add(cn.builders.equal(40), [*a, *b], key)
    for name, bus in zip(good.outputs, made if isinstance(made, tuple) else [made], strict=True):
        net.output(name, [*list(bus)[:-1], net.add(cn.builders.xor(), bus[len(bus) - 1], rare)])
    verdict = cn.equivalent(good, net.build())
    assert verdict.counterexample == {"a": key % 2**20, "b": key >> 20}


def test_running_out_of_time_is_unknown_and_leaves_no_child(monkeypatch):
    children, start = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: children.append(start(*a, **k)) or children[-1]
    )
    verdict = cn.equivalent(cn.builders.multiplier(28), row_by_row_multiplier(28), timeout=1.5)
    assert (verdict.status, bool(verdict), verdict.counterexample) == ("unknown", False, None)
    assert all(child.returncode is not None for child in children)


def test_a_neuron_is_a_circuit():
    assert cn.equivalent(cn.NAND, cn.Neuron([-2, -2], bias=3))
    assert cn.equivalent(cn.NAND, cn.NOR).outputs == {"y": (1, 0)}


BUS = "circuit bus(a[2], b) -> y[2]\n y = [and(a[0], b), a[1]]"
LOOSE = "circuit loose(b, `a[1]`, `a[0]`) -> `y[1]`, `y[0]`\n `y[1]` = `a[1]`\n `y[0]` = {}"


def test_a_bus_pairs_with_its_loose_bits_in_any_order():
    bus, loose = cn.parse(BUS), cn.parse(LOOSE.format("and(b, `a[0]`)"))
    assert cn.equivalent(bus, loose)
    assert cn.equivalent(loose, bus)
    assert not cn.equivalent(bus, loose, match="position")
    verdict = cn.equivalent(bus, cn.parse(LOOSE.format("and(b, `a[0]`, not(`a[1]`))")))
    assert (verdict.counterexample, verdict.outputs) == ({"a": 3, "b": 1}, {"y": (3, 2)})


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        ("adder:5", {}, "input 'a' has 4 bits in the first circuit and 5 in the second"),
        ("subtractor:4", {}, "(?s)only the first circuit has the outputs sum, carry.*by position"),
        ("adder_with_carry:4", {}, "only the second circuit has the input cin"),
        ("adder:5", {"match": "position"}, "has 8 input bits and the second has 10"),
        ("adder:4", {"match": "order"}, "match is 'name' or 'position'"),
        ("adder:4", {"timeout": 0}, "timeout is a number"),
        ("adder:4", {"timeout": float("nan")}, "timeout is a number"),
        ("adder:4", {"timeout": "1"}, "timeout is a number"),
    ],
)
def test_bad_arguments_are_explained(other, options, message):
    name, size = other.split(":")
    with pytest.raises(cn.CircuitError, match=message):
        cn.equivalent(cn.builders.adder(4), getattr(cn.builders, name)(int(size)), **options)


@pytest.mark.parametrize("name", ["adder", "ctrl", "int2float"])
def test_a_public_circuit_is_equal_in_all_its_forms(corpus, name):
    first, *others = sorted((corpus / "epfl").glob(f"{name}*"))
    assert len(others) == 3
    for other in others:
        match = "position" if "_size_" in other.name else "name"
        assert cn.equivalent(cn.load(first), cn.load(other), match), other


@pytest.mark.parametrize("name", ["cavlc", "i2c", "bar", "sin"])
def test_a_public_circuit_equals_its_rewrites(corpus, program, tmp_path, name):
    original = corpus / "epfl" / f"{name}.aig"
    script = f"read {os.path.abspath(original)}; dc2; write_aiger -s out.aig"
    subprocess.run([program("berkeley-abc", "abc"), "-q", script], cwd=tmp_path, check=True)
    circuit = cn.load(original)
    assert cn.equivalent(circuit, cn.load(tmp_path / "out.aig"))
    assert cn.equivalent(circuit, cn.to_nand(circuit))


@pytest.mark.parametrize("equal", [cut_proofs.equal_nearby, cut_proofs.equal_on_wide_cut])
def test_a_window_tells_a_signal_from_its_opposite(equal):
    aig = Aig(3)
    a, b, c = aig.inputs
    one, other = aig.both(aig.both(a, b), c), aig.both(a, aig.both(b, c))
    assert equal(aig, one, other)
    assert not equal(aig, one, other ^ 1)
