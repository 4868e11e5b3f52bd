"""`shrink` on random circuits of every kind, against the plain reference and the manual's rules."""

from math import inf

from hypothesis import given, settings
from hypothesis import strategies as st

import circuitnet as cn
from tests.strategies import circuits, clocked_circuits, memory_circuits
from tests.timing.designs import designs
from tests.transforms.comparing import assert_same_behaviour
from tests.transforms.test_asynchronous import assert_follows_the_rules, of_nands, unless_refused

few = settings(max_examples=15)
SECONDS = 0.15
bounds = st.fixed_dictionaries(
    {
        "max_weight": st.sampled_from([255, None, 1, 2, 3, 7]),
        "max_inputs": st.sampled_from([None, 2, 3, 4, 6]),
    }
)


def largest_weight(circuit):
    return max((abs(w) for n in circuit.neurons for w in (*n.weights, n.bias)), default=0)


def most_inputs(circuit):
    return max((neuron.fan_in for neuron in circuit.neurons), default=0)


@few
@given(circuits(most_neurons=12) | clocked_circuits() | memory_circuits(), bounds)
def test_neurons_behave_the_same_and_meet_the_bounds(circuit, bounds):
    made = cn.shrink(circuit, seconds=SECONDS, **bounds)
    assert_same_behaviour(made, circuit)
    assert all(neuron.scale == 1 for neuron in made.neurons)
    assert largest_weight(made) <= (bounds["max_weight"] or inf)
    assert most_inputs(made) <= (bounds["max_inputs"] or inf)
    assert made.flip_flop_count == circuit.flip_flop_count
    assert len(made.memories) == len(circuit.memories)


@few
@given(circuits() | clocked_circuits() | memory_circuits(), st.sampled_from([1e-9, SECONDS]))
def test_a_source_that_meets_every_bound_never_grows(circuit, seconds):
    weight = max(
        (abs(w) for n in circuit.neurons for w in (*n.integers[0], n.integers[1])), default=1
    )
    limits = {"max_weight": max(weight, 1), "max_inputs": max(most_inputs(circuit), 2)}
    made = cn.shrink(circuit, max_depth=max(circuit.depth, 1), seconds=seconds, **limits)
    assert_same_behaviour(made, circuit)
    assert made.neuron_count <= circuit.neuron_count
    assert made.depth <= max(circuit.depth, 1)


@few
@given(circuits(most_neurons=8) | clocked_circuits())
def test_nands_behave_the_same_and_are_no_more_or_deeper_than_the_source(circuit):
    nands = cn.to_nand(circuit)
    made = cn.shrink(nands, "nands", max_depth=max(nands.depth, 1), seconds=SECONDS)
    assert_same_behaviour(made, circuit)
    assert set(made.neurons) <= {cn.NAND}
    assert made.neuron_count <= nands.neuron_count


@few
@given(designs() | designs().map(of_nands), st.sampled_from(["neurons", "nands"]))
def test_latches_clocks_and_loops_follow_the_rules(design, into):
    circuit = design.circuit()
    if made := unless_refused("on a loop", lambda: cn.shrink(circuit, into, seconds=SECONDS)):
        assert_follows_the_rules(made, design)
        assert len(made.next_state) == len(circuit.next_state)
    else:
        assert circuit.has_loops
