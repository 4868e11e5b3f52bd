"""The law of unknowns: a bit that is called known is the same however the unknown ones turn out."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.simulation.partial import Partial
from circuitnet.timing.rails import explicit_rails, two_rails
from circuitnet.timing.rows import lower_rows
from tests.timing.designs import Reference, Stored, Unsettled, designs, self_resetting

ROWS = 6


def outcomes(design, open_bits, rows, gaps):
    """The outputs under each way of filling in the initial values and the input bits."""
    for bits in product((0, 1), repeat=len(open_bits) + len(gaps)):
        starts = {
            s: replace(design.parts[s], init=b) for s, b in zip(open_bits, bits, strict=False)
        }
        filled = list(rows)
        for (row, place), bit in zip(gaps, bits[len(open_bits) :], strict=True):
            filled[row] = filled[row] & ~(1 << place) | bit << place
        reference = Reference(replace(design, parts=design.parts | starts))
        if not reference.settles_at_rest:
            raise Unsettled
        yield [reference.row(x) for x in filled]


def check(design, chance, engine, most_open=2, most_gaps=3):
    stored = [signal for signal, part in design.parts.items() if isinstance(part, Stored)]
    open_bits = chance.sample(stored, min(len(stored), chance.randint(0, most_open)))
    rows = [chance.getrandbits(design.inputs) for _ in range(ROWS)]
    gaps = chance.sample(
        [*product(range(ROWS), range(design.inputs))], chance.randint(0, most_gaps)
    )
    try:
        expected = np.array(list(outcomes(design, open_bits, rows, gaps)))
    except Unsettled:
        return
    starts = {signal: replace(design.parts[signal], init=None) for signal in open_bits}
    circuit = replace(design, parts=design.parts | starts).circuit()
    unknown = [sum(1 << place for at, place in gaps if at == row) for row in range(ROWS)]
    y = cn.Simulator(circuit, engine, unknowns="bits").simulate(x=Partial(rows, unknown))["y"]
    assert (expected & ~y.unknown.astype(int) == y.values).all()
    assert open_bits or gaps or not y.unknown.any()


@pytest.mark.parametrize(("engine", "examples"), [("layers", 60), ("tape", 60), ("jit", 8)])
def test_a_known_bit_is_the_same_under_all_completions(engine, examples):
    @settings(max_examples=examples, deadline=None, derandomize=True)
    @given(designs() | designs(ports=True), st.integers(0, 2**32))
    def law(design, seed):
        check(design, random.Random(seed), engine)

    law()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(designs() | designs(ports=True), st.integers(0, 2**32))
def test_with_nothing_unknown_the_result_is_the_two_valued_one(design, seed):
    check(design, random.Random(seed), "tape", most_open=0, most_gaps=0)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(self_resetting(), st.integers(0, 2**32), st.integers(0, 1))
def test_the_law_holds_where_a_brief_reset_blocks_an_edge(design, seed, most):
    check(design, random.Random(seed), "tape", most_open=most, most_gaps=most)


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=4), st.integers(-4, 4))
@settings(max_examples=30, deadline=None, derandomize=True)
def test_a_neuron_is_known_exactly_when_its_unknown_inputs_cannot_change_it(weights, bias):
    simulator = cn.Simulator(cn.Neuron(weights, bias), unknowns=True)
    for bits in product((0, 1, None), repeat=len(weights)):
        choices = product(*[(0, 1) if bit is None else (bit,) for bit in bits])
        seen = {int(np.dot(weights, choice) + bias > 0) for choice in choices}
        y = simulator.simulate({f"x{i}": bit for i, bit in enumerate(bits, 1)})["y"]
        assert y == (seen.pop() if len(seen) == 1 else None)


def test_flip_flops_with_asynchronous_resets_stay_one_pass():
    net = cn.Netlist()
    net.output("q", net.dff(net.input("d", 4), None, reset=net.input("r"), reset_to=5))
    rails = two_rails(net.build()).circuit
    assert lower_rows(rails, rails.output_nodes.nodes)[0].settling is None


def test_explicit_rails_follow_only_explicit_unknowns():
    net = cn.Netlist()
    a = net.input("a")
    kept = net.dff(net.add(cn.AND, a, net.unknown()))
    net.output("y", [kept, net.undriven(), net.dff(a, None)])
    rails = explicit_rails(net.build())
    result = cn.simulate(rails.circuit, a=[1, 0, 0])
    assert result["y"].tolist() == [0, 4, 0]
    assert result["y" + rails.suffix].tolist() == [0, 1, 0]
    assert rails.circuit.flip_flop_count == 3


@pytest.mark.parametrize("length", range(2, 20))
def test_an_unknown_that_delays_a_tie_does_not_decide_it(length):
    """A pulse goes round three gates, and where it is when the tie is broken decides the result."""
    net = cn.Netlist(feedback=True)
    load, u, ring, chain = net.input("load"), net.input("u"), net.wire(3), net.wire(length)
    unless = cn.Neuron([1, -1], 0)
    net.connect(ring, [net.add(cn.OR, ring[2], load), net.add(unless, ring[:2], load)])
    net.connect(chain, [net.add(cn.OR, chain[-1], u), net.add(cn.OR, chain[:-1], 0)])
    net.output("y", ring)
    circuit = net.build()
    seen = {cn.simulate(circuit, load=[1, 0], u=[0, u])["y"][1] for u in (0, 1)}
    y = cn.Simulator(circuit, unknowns=True).simulate(load=[1, 0], u=[0, None])["y"].tolist()
    assert y[1] is None or {y[1]} == seen


@pytest.mark.parametrize("runs", [1, 3])
def test_a_poke_clocks_nothing_on_two_rails(runs):
    simulator = cn.Simulator(cn.example("ripple_counter"), unknowns=True)
    simulator.settle(clk=[0] * runs if runs > 1 else 0, clear=0)
    for count in 7, 0, 5, 2:
        simulator.poke("count", count)
        assert np.all(simulator.settle()["count"] == count)
