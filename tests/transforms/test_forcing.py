import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.model.errors import CircuitWarning
from circuitnet.model.names import find_signal, node_names
from circuitnet.transforms.rebuilding import Rebuild
from tests.strategies import circuits, clocked_circuits, reference
from tests.transforms.comparing import assert_same_behaviour, random_cycles


@settings(max_examples=40, deadline=None, derandomize=True)
@given(circuits() | clocked_circuits())
def test_forcing_nothing_changes_nothing(circuit):
    made = cn.force(circuit, {})
    assert repr(made) == repr(circuit)
    assert_same_behaviour(made, circuit)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(circuits(), st.integers(1, 100), st.integers(0, 1))
def test_every_reader_of_a_forced_node_sees_the_value(circuit, back, value):
    node = circuit.node_count - 1 - back % (circuit.node_count - 2)
    name = node_names(circuit)[node]
    made = cn.force(circuit, {name: value})
    for inputs in random_cycles(circuit, 4):
        values = [0, 1, *(inputs[p] >> b & 1 for p, n in circuit.inputs.items() for b in range(n))]
        for at in range(circuit.node_count):
            if at >= circuit.first_neuron:
                values.append(circuit.neuron(at)(*(values[s] for s in circuit.reads(at))))
            if at == find_signal(circuit, name)[0]:
                values[at] = value
        expected = {
            port: sum(values[n] << bit for bit, n in enumerate(nodes))
            for port, nodes in circuit.output_nodes.items()
        }
        assert reference(made, inputs) == expected
        assert reference(Rebuild(made).build(), inputs) == expected


def test_one_copy_of_a_part_is_forced_and_the_others_are_not():
    faulty = cn.force(cn.example("ripple_adder", top="ripple:4"), {"full_adder[1].cout": 0})
    for a in range(16):
        for b in range(16):
            low, high = (a % 4 + b % 4) % 4, a // 4 + b // 4
            assert reference(faulty, {"a": a, "b": b, "cin": 0}) == {
                "sum": low + high % 4 * 4,
                "cout": high // 4,
            }


def test_an_input_bus_is_ignored_once_it_is_forced():
    assert cn.simulate(cn.force(cn.builders.adder(8), {"b": -1}), a=9, b=77)["sum"] == 8


def test_an_output_that_was_its_input_gets_a_name_of_its_own():
    net = cn.Netlist()
    net.output("a", net.input("a"))
    with pytest.warns(CircuitWarning, match="'a_'"):
        assert cn.simulate(cn.force(net.build(), {"a": 1}), a=0) == {"a_": 1}


def test_a_signal_a_thousand_parts_down_can_be_forced():
    circuit = cn.to_nand(cn.NOT)
    for _ in range(999):
        net = cn.Netlist("shell")
        net.output("y", net.add(circuit, net.input("x")))
        circuit = net.build()
    assert cn.simulate(cn.force(circuit, {"y": 0}), x=0) == {"y": 0}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"summ": 0}, "did you mean 'sum'"),
        ({"sum": 16}, "16 does not fit in signal 'sum'"),
        ({"sum": 0, "sum[1]": 1}, "both 0 and 1"),
        ({"carry": [0, 1]}, "one number"),
        ({"carry": 0.5}, "carry"),
        (["carry"], "give each signal's value"),
    ],
)
def test_a_bad_request_says_why(values, message):
    with pytest.raises(cn.CircuitError, match=message):
        cn.force(cn.builders.adder(4), values)


def test_copies_of_a_part_that_are_stuck_alike_are_made_once():
    forced = cn.force(cn.builders.adder(200), {"sum": 2**100 - 1})
    assert len(forced.hierarchy()) < 10
    assert cn.simulate(forced, a=2**199, b=2**199) == {"sum": 2**100 - 1, "carry": 1}
