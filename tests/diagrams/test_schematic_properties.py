"""Random circuits as schematics: the wires obey the rules, and the symbols compute the circuit."""

from collections import defaultdict
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.diagrams.layout import crossing_minimization, tidiness
from circuitnet.diagrams.layout.channel_routing import route_channel
from tests.diagrams.geometry import assert_well_drawn
from tests.diagrams.test_connections import rings
from tests.strategies import circuits, clocked_circuits, memory_circuits
from tests.timing.designs import CLOCK, Stored, designs

EXPANDS = st.sampled_from([None, None, 0, 1, "all"])
B = cn.builders
PARTS = [
    B.xor(),
    B.mux(),
    B.half_adder(),
    B.full_adder(),
    B.parity(3),
    B.or_reduce(5),
    B.counter(2),
]


@pytest.fixture(autouse=True, scope="module")
def few_restarts():
    """The rules hold for any order of the lanes, so looking for a good one would only take time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(crossing_minimization, "_MOST_STARTS", 1)
        patch.setattr(tidiness, "_SEARCH_EFFORT", 100)
        yield


@st.composite
def logic(draw):
    """Circuits that are full of XORs and multiplexers, as parts and as loose gates."""
    net = cn.Netlist("logic")
    bits = [1, *net.input("x", draw(st.integers(2, 5)))]

    def pick(count):
        return [bits[-draw(st.integers(1, len(bits)))] for _ in range(count)]

    def nand(*reads):
        bits.append(net.add(cn.NAND, *reads))
        return bits[-1]

    for kind in draw(st.lists(st.sampled_from(["xor", "mux", "nand", "not", "part"]), max_size=6)):
        a, b, c = pick(3)
        if kind == "xor":
            both = nand(a, b)
            nand(nand(a, both), nand(b, both))
        elif kind == "mux":
            nand(nand(nand(c, c), a), nand(c, b))
        elif kind == "part":
            part = draw(st.sampled_from(PARTS))
            made = net.add(part, *map(pick, part.inputs.values()))
            bits += [bit for bus in (made if isinstance(made, tuple) else [made]) for bit in bus]
        else:
            nand(a, b if kind == "nand" else a)
    net.output("y", [bits[-1], *pick(2)])
    return net.build()


def output_of(symbol, inputs):
    """What a symbol gives, by its definition, for the bits at its pins."""
    if symbol.shape == "mux":
        ways = 1 << len(inputs).bit_length() - 1
        return inputs[sum(bit << place for place, bit in enumerate(inputs[ways:]))]
    result = {"and": all(inputs), "or": any(inputs), "xor": sum(inputs) % 2, "buffer": inputs[0]}
    return result[symbol.shape] ^ symbol.inverts


@settings(max_examples=50, deadline=None)
@given(
    logic() | circuits(most_neurons=12, widest=3, nesting=2),
    st.sampled_from([None, "all"]),
    st.data(),
)
def test_following_the_symbols_gives_what_the_circuit_computes(circuit, expand, data):
    inputs = {name: data.draw(st.integers(0, 2**bits - 1)) for name, bits in circuit.inputs.items()}
    diagram = cn.draw(circuit, inputs, style="gates", expand=expand)
    scene, values = diagram.scene, diagram.trace.values
    arriving = defaultdict(list)
    for link in scene.links:
        source = scene.by_id[link.source]
        leaving = source.outputs[link.source_pin].nodes if source.outputs else source.nodes
        assert set(link.nodes) <= set(leaving)
        arriving[link.target].append(link)
    for item in scene.items if scene.view == "gates" else ():
        bits = [int(values[link.nodes[0]]) ^ link.is_inverted for link in arriving[item.id]]
        if item.kind == "output":
            assert [[*link.nodes] for link in arriving[item.id]] == [[*item.nodes]]
        elif item.kind == "register":
            stored = circuit.next_state[item.nodes[0] - circuit.first_state_bit]
            assert bits[0] == values[stored]
        elif item.symbol:
            assert not item.inputs or len(bits) == sum(len(pin.nodes) for pin in item.inputs)
            assert output_of(item.symbol, bits) == values[item.shown[0]]
        elif item.kind == "neuron":
            assert circuit.neuron(item.nodes[0])(*bits) == values[item.shown[0]]


@settings(max_examples=50, deadline=None)
@given(
    logic() | circuits(most_neurons=8, widest=3) | clocked_circuits() | rings() | memory_circuits(),
    st.data(),
)
def test_wires_join_what_the_circuit_joins_and_touch_nothing_else(circuit, data):
    diagram = cn.draw(
        circuit,
        data.draw(st.sampled_from([None, dict.fromkeys(circuit.inputs, 1)])),
        style="gates",
        expand=data.draw(EXPANDS),
        cone=data.draw(st.sampled_from([None, None, *circuit.outputs])),
        critical_path=data.draw(st.booleans()),
    )
    assert_well_drawn(diagram)


@settings(max_examples=40, deadline=None)
@given(designs(), EXPANDS, st.booleans())
def test_loops_and_controls_are_wired_to_the_right_pins(design, expand, is_delayed):
    circuit = cn.with_delays(design.circuit(), 2) if is_delayed else design.circuit()
    scene = assert_well_drawn(cn.draw(circuit, style="gates", expand=expand)).scene
    if is_delayed or scene.view != "gates":
        return
    clocks = [int(item.nodes[0]) for item in scene.items if item.kind == "clock"] or [None]
    node_of = [0, 1, *clocks, *circuit.input_nodes["x"], *circuit.output_nodes["y"]]
    for signal, part in design.parts.items():
        if isinstance(part, Stored):
            links = [link for link in scene.links if link.target == f"n{node_of[signal]}"]
            links.sort(key=lambda link: link.target_pin)
            pins = [part.d, part.clock, *filter(None, [part.reset, part.set])]
            assert [link.nodes[0] for link in links] == [node_of[pin] for pin in pins]
            assert part.clock != CLOCK or scene.by_id[links[1].source].kind == "clock"


@settings(max_examples=60, deadline=None)
@given(st.integers(2, 8).flatmap(lambda n: st.permutations(range(n))), st.sampled_from([0, 5]))
def test_a_channel_has_a_dogleg_wherever_wires_would_otherwise_run_together(order, shift):
    ends = [(("left", 10 * n), ("right", 10 * to + shift)) for n, to in enumerate(order)]
    channel = route_channel({str(n): set(pair) for n, pair in enumerate(ends)})
    level = []
    for n, (start, stop) in enumerate(ends):
        way = [(-1, start[1]), *channel.corners(str(n), start, stop), (channel.tracks, stop[1])]
        level += [(n, y, x0, x1) for (x0, y), (x1, _) in zip(way[::2], way[1::2], strict=True)]
        assert all(x0 <= x1 for _, _, x0, x1 in level)
    for one, y, left, right in level:
        near = (each for each in level if each[0] != one and abs(each[1] - y) <= 5)
        assert all(right < start or stop < left for _, _, start, stop in near)


@pytest.mark.parametrize("name", ["alu", "hack/alu", "hack/cpu", "hack/pc"])
def test_a_symbol_on_buses_computes_each_bit(name):
    circuit, random = cn.example(name), Random(0)
    for expand in (0, 1, 2):
        inputs = {port: random.getrandbits(bits) for port, bits in circuit.inputs.items()}
        diagram = cn.draw(circuit, inputs, style="gates", expand=expand)
        values = diagram.trace.values
        wide = [i for i in diagram.scene.items if i.kind == "part" and i.symbol and not i.is_bit]
        assert wide or expand
        for item in wide:
            pins = np.broadcast_arrays(*(values[pin.nodes] for pin in item.inputs))
            found = [output_of(item.symbol, bits) for bits in np.transpose(pins).tolist()]
            assert found == values[item.shown].tolist()
