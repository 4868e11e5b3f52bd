"""Making a circuit: ports, parts, repetition, wires, and each thing that can go wrong."""

import numpy as np
import pytest

import circuitnet as cn
from circuitnet.builders import adder, full_adder, mux
from circuitnet.model.errors import Source
from tests.strategies import reference


@pytest.fixture
def net():
    return cn.Netlist("example")


def test_ports_keep_their_order_and_counts_show_what_was_written(net):
    b, a = net.input("b"), net.input("a")
    net.add(cn.NOT, a)
    net.output("y", net.add(cn.AND, net.add(cn.NAND, a, b), net.add(cn.OR, a, b)))
    circuit = net.build()
    assert repr(circuit) == "<Circuit example(b, a) -> y: 4 neurons, depth 2>"
    assert [reference(circuit, {"a": 1, "b": b})["y"] for b in (0, 1)] == [1, 0]


def test_connections_and_constants_are_not_neurons(net):
    a, wire = net.input("a", 4), net.wire(2)
    net.output("a", a)
    net.output("y", [1, wire, reversed(a[2:])])
    net.output("five", -3, width=3)
    net.connect(wire, a[:2])
    circuit = net.build()
    assert (circuit.neuron_count, circuit.depth) == (0, 0)
    assert reference(circuit, {"a": 0b0110}) == {"a": 0b0110, "y": 0b10101, "five": 5}


def test_a_one_bit_part_repeats_over_buses(net):
    a, b, sel = net.input("a", 4), net.input("b", 4), net.input("sel")
    net.output("picked", net.add(mux(), b=b, sel=sel, a=a))
    net.output("masked", net.add(cn.AND, a, 0b0101))
    net.output("low", net.add(cn.AND, a, 1))
    outputs = reference(net.build(), {"a": 15, "b": 3, "sel": 1})
    assert outputs == {"picked": 3, "masked": 5, "low": 1}


def test_a_wire_can_be_read_before_it_is_driven(net):
    a, b, carries = net.input("a", 8), net.input("b", 8), net.wire(9)
    total, carried = net.add(full_adder(), a, b, carries[:8])
    net.connect(carries, [0, carried])
    net.output("sum", [total, carries[-1]])
    assert reference(net.build(), {"a": 255, "b": 77}) == {"sum": 332}


def test_inputs_may_be_declared_after_neurons(net):
    inverted = net.add(cn.NOT, net.input("a"))
    net.output("y", net.add(cn.AND, inverted, net.input("b")))
    assert reference(net.build(), {"a": 0, "b": 1}) == {"y": 1}


def test_a_netlist_can_grow_after_it_is_built(net):
    a = net.input("a")
    net.output("y", net.add(cn.NOT, a))
    first = net.build()
    net.output("z", net.add(cn.builders.xor(), a, 1))
    assert (first.neuron_count, list(first.outputs)) == (1, ["y"])
    assert reference(net.build(), {"a": 0}) == {"y": 1, "z": 1}


def test_a_test_line_holds_unsigned_values(net):
    net.output("y", net.input("a", 4))
    net.test([-1], [None])
    assert [(test.inputs, test.outputs) for test in net.build().tests] == [((15,), (None,))]


def driven_twice(net, a):
    wire = net.wire(name="w")
    net.connect(wire, 0)
    net.connect(wire, 1)


def ring(net, a, through):
    first, second = net.wire(name="p"), net.wire(name="q")
    net.connect(first, second)
    net.connect(second, through(first))


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda net, a: net.input("a"), "already an input named 'a'"),
        (lambda net, a: net.input(""), "an input needs a name"),
        (lambda net, a: net.input("b", 0), "at least 1, not 0"),
        (lambda net, a: net.input("b", 2.0), "whole number of bits"),
        (lambda net, a: net.input("b", 10**12), "limits.bus_bits"),
        (lambda net, a: net.name(3, a), "a signal needs a name"),
        (lambda net, a: net.output("y", []), "empty list"),
        (lambda net, a: net.output("y", 2), "2 does not fit"),
        (lambda net, a: net.output("y", [a, 2]), "only 0 and 1 can be joined"),
        (lambda net, a: net.output("y", "a"), "needs a signal"),
        (lambda net, a: net.output("y", a, 5), "5 bits wide, but is given 4"),
        (lambda net, a: net.output("y", cn.Netlist().input("x")), "another netlist"),
        (lambda net, a: net.output("a", a[::-1]), "name of a different signal"),
        (lambda net, a: net.output("y", net.wire()), "nothing drives output 'y'"),
        (lambda net, a: net.add(cn.NOT, net.wire(2, "w")), "'w' is read, but nothing drives it"),
        (lambda net, a: net.add(cn.NOT, net.wire()), "a wire is read, but nothing drives it"),
        (lambda net, a: net.add(cn.AND, a), r"takes 2 inputs \(x1, x2\), but is given 1"),
        (lambda net, a: net.add(cn.AND, a, a[:2]), "must be equally wide"),
        (lambda net, a: net.add(cn.AND, a, 16), "16 does not fit"),
        (lambda net, a: net.add(mux(), a, a, sel=a), "'sel' of mux is given twice"),
        (lambda net, a: net.add(mux(), sell=a, a=a, b=a), "did you mean 'sel'"),
        (lambda net, a: net.add(adder(1), a, a), "is 1 bit wide, but is given 4"),
        (lambda net, a: net.add(adder, a, a), "call the builder first"),
        (lambda net, a: net.connect(a[0], 1), r"'a\[0\]' is an input"),
        (lambda net, a: net.connect(net.add(cn.NOT, a[0]), 1), "only a wire can be connected"),
        (driven_twice, "'w' is driven twice"),
        (lambda net, a: ring(net, a, lambda p: p), "loop p -> q -> p"),
        (lambda net, a: ring(net, a, lambda p: net.add(cn.NOT, p)), "loop p -> q -> p"),
        (lambda net, a: ring(net, a, lambda p: net.add(mux(), p, 0, 1)), "loop p -> q -> p"),
        (lambda net, a: net.test([1, 1], []), "this test gives 2 inputs, but example has 1"),
        (lambda net, a: net.test([16], []), "does not fit in 4 bits"),
        (lambda net, a: net.test([1.5], []), "must be a whole number"),
        (lambda net, a: net.test([None], []), "must be a whole number"),
        (lambda net, a: a[4], "no bit 4 in a signal of 4 bits"),
        (lambda net, a: a[2:2], "is empty"),
        (lambda net, a: a[2:5], "out of range"),
        (lambda net, a: a[0] and a[1], "a signal has no value"),
    ],
)
def test_a_mistake_is_told_in_the_users_names(net, mistake, message):
    a = net.input("a", 4)
    with pytest.raises(cn.CircuitError, match=message):
        mistake(net, a), net.build()


def test_an_error_names_and_quotes_its_line():
    net = cn.Netlist(source=Source("file", "first\n\tsecond \x1b[2J\n"))
    net.input("carry")
    net.nets.line = 2
    net.add(cn.NOT, net.wire(name="cary"))
    with pytest.raises(cn.CircuitError) as raised:
        net.build()
    assert str(raised.value).splitlines() == [
        "file:2: 'cary' is read, but nothing drives it; did you mean 'carry'?",
        "    second \\x1b[2J",
    ]


def test_at_most_twenty_problems_are_listed(net):
    for number in range(50):
        net.output(f"y{number}", net.wire())
    with pytest.raises(cn.CircuitError) as raised:
        net.build()
    assert len(str(raised.value).splitlines()) == 21


def test_a_long_loop_is_cut_short(net):
    wires = net.wire(5000, "w")
    net.connect(wires, net.add(cn.NOT, [wires[1:], wires[0]]))
    with pytest.raises(cn.CircuitError, match=r"4,988 more") as raised:
        net.build()
    assert len(str(raised.value)) < 300


def test_a_long_chain_of_wires_dissolves(net):
    wires = net.wire(5000)
    net.connect(wires, [wires[1:], net.input("a")])
    net.output("y", wires[0])
    assert reference(net.build(), {"a": 1}) == {"y": 1}


@pytest.mark.parametrize(("limit", "most"), [("neurons", 35), ("connections", 71)])
def test_a_limit_is_checked_before_a_part_is_copied(net, monkeypatch, limit, most):
    a, part = net.input("a", np.int64(4)), full_adder()
    monkeypatch.setattr(cn.limits, limit, most)
    with pytest.raises(cn.CircuitError, match=f"the limit is {most} .circuitnet.limits.{limit}"):
        net.add(part, a, a, a)
    monkeypatch.setattr(cn.limits, limit, most + 1)
    net.add(part, a, a, a)
    assert net.build().neuron_count == 36


def test_a_misspelled_limit_is_not_silently_set():
    with pytest.raises(AttributeError):
        cn.limits.neuron = 10
