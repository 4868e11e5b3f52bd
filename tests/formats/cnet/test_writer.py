"""Written text reads back as the same circuit, and reads well."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.formats.cnet import write
from circuitnet.model.names import all_signals
from tests.strategies import circuits, reference

AWKWARD = '_|test|use|circuit|nand|and|not|ones|dff|n0|n1|a[0]|0|`|a\nb|\\u{60}|\\|{}|#|"|회로| '
odd_names = st.text(min_size=1, max_size=4) | st.sampled_from(AWKWARD.split("|"))


def fingerprints(circuit):
    """For each node, a number that stands for its neuron and all that lies behind it."""
    marks = list(range(circuit.first_neuron))
    for node in range(circuit.first_neuron, circuit.node_count):
        marks.append(hash((circuit.neuron(node), *(marks[n] for n in circuit.reads(node)))))
    return marks


def assert_round_trip(circuit):
    back = cn.parse(write(circuit))
    old, new = fingerprints(circuit), fingerprints(back)
    assert Counter(old) == Counter(new)
    assert [*back.inputs.items(), *back.outputs.items()] == [
        *circuit.inputs.items(),
        *circuit.outputs.items(),
    ]
    for buses, same in ((circuit.output_nodes, back.output_nodes), (circuit.signals, back.signals)):
        for name, nodes in buses.items():
            assert [old[n] for n in nodes] == [new[n] for n in same[name]]
    assert [p.circuit.neuron_count for p in back.parts.values()] == [
        p.circuit.neuron_count for p in circuit.parts.values()
    ]
    assert [(t.inputs, t.outputs) for t in back.tests] == [
        (t.inputs, t.outputs) for t in circuit.tests
    ]
    return back


@given(circuits(nesting=2))
def test_any_circuit_reads_back_the_same(circuit):
    assert_round_trip(circuit)


@given(circuits(odd_names, most_neurons=6, nesting=2))
def test_any_names_read_back_the_same(circuit):
    assert_round_trip(circuit)


@pytest.mark.parametrize("name", cn.builders.catalogue)
def test_builders_keep_their_hierarchy_and_inner_names(name):
    builder = cn.builders.catalogue[name]
    circuit = builder.make(5) if builder.sized else builder.make()
    back = assert_round_trip(circuit)
    levels = circuit.hierarchy()
    if len({level.name for level in levels}) == len(levels):
        assert dict(all_signals(circuit)).keys() <= dict(all_signals(back)).keys()


def test_tidy_text_is_written_as_it_was_read():
    text = """circuit half(a, b) -> sum, carry
    sum = a + b - 2*carry > 0
    carry = and(a, b)

circuit top(x[4], `a b`) -> y[3], z
    h = -0.5*x[0] + 1/3*`a b` + 0*[1] > -0.25
    y[0], _ = half(h, 1)
    z = not(y[0])
    y[1:3] = x[2:4]

    test 15, 0 -> 7, _
"""
    first, second = text.split("\n")[1:3]
    assert write(cn.parse(text)) == text.replace(f"{first}\n{second}", f"{second}\n{first}")


def test_circuits_of_one_name_are_told_apart_and_primitives_are_not_hidden():
    net = cn.Netlist("nand")
    a = net.input("a", 3)
    net.output(
        "y", [*net.add(cn.builders.adder(3), a, a), *net.add(cn.builders.adder(2), 1, a[1:])]
    )
    circuit = net.build()
    back = assert_round_trip(circuit)
    assert (back.name, list(back.parts)) == ("nand_2", ["adder", "adder_2"])
    assert "# Renamed from 'adder:2'.\ncircuit adder_2(" in write(circuit)


def test_a_gate_whose_name_a_part_has_taken_is_written_as_its_weights():
    part = cn.parse("circuit and(a) -> y\ny = a")
    net = cn.Netlist("f")
    net.output("y", net.add(cn.AND, net.add(part, net.input("a")), net.input("b")))
    assert "y = 0.5*a + 0.5*b > 0.7" in write(net.build())
    assert list(assert_round_trip(net.build()).parts) == ["and"]


@pytest.mark.parametrize(
    "text",
    [
        "circuit f() -> ()\ntest ->",
        "circuit f() -> y\ny = 0 > -1\ntest -> 1",
        "circuit g(a) -> ()\nn = not(a)\ncircuit f(a[2]) -> a[2]\n() = g(a)\ntest 3 -> 3",
        "circuit g(a, b) -> p, q\np = not(a)\nq = not(b)\ncircuit f(a) -> y\nx, y = g(a, x)",
        "circuit f(a[300]) -> y[300], z\ny = a\nz = a > 1e80\ntest -1 -> -1, 1",
        "circuit f(a[40]) -> y\ny = or(" + ", ".join(f"a[{n}]" for n in range(40)) + ")",
    ],
)
def test_odd_shapes_read_back_the_same(text):
    assert_round_trip(cn.parse(text))


def test_a_neuron_can_be_saved(tmp_path):
    cn.save(cn.NAND, tmp_path / "gate.cnet")
    assert reference(cn.load(tmp_path / "gate.cnet"), {"x1": 1, "x2": 1}) == {"y": 0}


def test_a_weight_too_long_to_read_back_is_refused(tmp_path):
    with pytest.raises(cn.CircuitError, match="too many digits in a number"):
        cn.save(cn.Neuron([10**5000]), tmp_path / "gate.cnet")


def test_a_public_netlist_reads_back_the_same(corpus):
    assert_round_trip(cn.load(corpus / "epfl" / "multiplier.aig"))


@pytest.mark.parametrize("bound", ["0", "1e3000", "-1e3000"])
def test_huge_and_tiny_weights_in_one_neuron_are_read_back(bound, tmp_path):
    circuit = cn.parse(f"circuit m(a, b) -> y\n    y = 1e-3000*a + 1e3000*b >= {bound}\n")
    cn.save(circuit, tmp_path / "m.cnet")
    assert cn.load(tmp_path / "m.cnet").neurons == circuit.neurons
