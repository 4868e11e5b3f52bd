"""The SAT solver's answers, against truth tables, and the ways of stopping it."""

import itertools
import subprocess
import sys
from random import Random

import pytest

from circuitnet.analysis.equivalence.combinational import sat
from circuitnet.analysis.equivalence.combinational.sat import Prover, QuickProver
from circuitnet.logic.aig import FALSE, TRUE, Aig
from circuitnet.system import deadline
from circuitnet.system.deadline import NEVER, Deadline

ENOUGH = 10**8


def random_graph(random, inputs=6, gates=60):
    """A graph, and the truth table of each literal as an integer."""
    aig = Aig(inputs)
    literals = [FALSE, *aig.inputs]
    for _ in range(gates):
        a, b, c = (random.choice(literals) ^ random.getrandbits(1) for _ in range(3))
        literals.append(random.choice([aig.both(a, b), aig.xor(a, b), aig.mux(a, b, c)]))
    ones = (1 << 2**inputs) - 1
    columns = [sum((row >> bit & 1) << row for row in range(2**inputs)) for bit in range(inputs)]
    values = aig.evaluate(columns, ones)
    return aig, [value ^ flip for value in values for flip in (0, ones)]


def pigeons_fit(holes, solver=Prover):
    """A literal for one more pigeon than holes, each alone in a hole: false, but hard to prove."""
    aig = Aig(holes * (holes + 1))
    pigeons = [aig.inputs[at * holes : (at + 1) * holes] for at in range(holes + 1)]
    homeless = [aig.any(pigeon) ^ 1 for pigeon in pigeons]
    pairs = itertools.combinations(pigeons, 2)
    clashes = [aig.both(a[hole], b[hole]) for a, b in pairs for hole in range(holes)]
    fit = aig.any(homeless + clashes) ^ 1
    prover = solver(aig)
    prover.load(fit, FALSE)
    return prover, fit


@pytest.mark.parametrize("solver", [Prover, QuickProver])
@pytest.mark.parametrize("seed", range(20))
def test_one_solver_answers_question_after_question_as_truth_tables_do(solver, seed):
    random = Random(seed)
    aig, tables = random_graph(random)
    prover, allowed = solver(aig), tables[TRUE]
    for question in range(100):
        a, b = (random.randrange(len(tables)) for _ in range(2))
        if question % 25 == 24:
            prover.assume(a, b)
            allowed &= ~(tables[a] ^ tables[b])
        prover.load(a, b)
        differing = (tables[a] ^ tables[b]) & allowed
        assert prover.equal(a, b, ENOUGH, NEVER) is (not differing)
        if differing:
            row = sum(bit << node - 1 for node, bit in prover.witness().items())
            assert differing >> row & 1


def test_a_search_goes_on_from_slice_to_slice_until_its_conflicts_run_out(monkeypatch):
    monkeypatch.setattr(sat, "_FIRST_SLICE", 2)
    prover, fit = pigeons_fit(6)
    assert prover.equal(fit, FALSE, 20, NEVER) is None
    assert prover.equal(fit, FALSE, ENOUGH, NEVER) is True


def test_the_quick_solver_stops_at_its_conflicts_or_its_deadline_and_can_carry_on():
    prover, fit = pigeons_fit(7, QuickProver)
    assert prover.equal(fit, FALSE, 100, NEVER) is None
    assert prover.equal(fit, FALSE, ENOUGH, Deadline(0)) is None
    assert prover.equal(fit, FALSE, ENOUGH, NEVER) is True


def test_a_hopeless_search_ends_at_its_deadline(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(deadline, "monotonic", ticks.__next__)
    prover, fit = pigeons_fit(14)
    assert prover.equal(fit, FALSE, ENOUGH, Deadline(6)) is None
    assert next(ticks) in (7, 8)


def test_the_solver_prints_nothing_since_a_childs_answer_goes_to_standard_output():
    code = """
from circuitnet.analysis.equivalence.combinational.sat import Prover
from circuitnet.logic.aig import Aig
from circuitnet.system.deadline import NEVER
prover = Prover(Aig(1))
prover.assume(2, 0)
prover.assume(2, 1)
assert prover.equal(2, 3, 100, NEVER)
"""
    assert subprocess.check_output([sys.executable, "-c", code]) == b""
