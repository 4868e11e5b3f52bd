"""Random circuits under every option: each line joins what the circuit joins."""

from hypothesis import given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.model.names import memory_labels
from tests.strategies import circuits, clocked_circuits, memory_circuits
from tests.timing.designs import CLOCK, Gate, Ram, designs


def assert_true_to(circuit, scene, whole):
    for item in scene.items:
        links = [link for link in scene.links if link.target == item.id]
        for link in links:
            source = scene.by_id[link.source]
            leaving = source.outputs[link.source_pin] if source.outputs else source
            arriving = item.inputs[link.target_pin] if item.inputs else item
            assert source.column < item.column
            assert set(link.nodes) <= set(leaving.nodes) & set(source.nodes)
            assert item.kind == "neuron" or set(link.nodes) <= set(arriving.nodes)
        if item.kind == "neuron":
            node = int(item.nodes[0])
            terms = zip(circuit.neuron(node).weights, circuit.reads(node), strict=True)
            assert [(link.weight, *link.nodes) for link in links] == [*terms]
            assert scene.view != "layers" or item.column == circuit.layers[node]
        elif item.kind not in ("input", "constant", "register", "echo"):
            assert needs(circuit, item, whole) <= {n for link in links for n in link.nodes}
        if item.kind == "next":
            register = scene.by_id[item.id.replace("d", "n")]
            stored = circuit.next_state[register.nodes - circuit.first_state_bit].tolist()
            assert item.nodes.tolist() == stored if whole else set(item.nodes) <= set(stored)
            assert (register.column, item.column) == (0, len(scene.headings) - 1)
    if whole:
        bodies = ("neuron", "part", "register", "memory")
        held = [node for item in scene.items if item.kind in bodies for node in item.nodes]
        assert sorted(held) == [*range(circuit.first_state_bit, circuit.node_count)]
        kinds = [item.kind for item in scene.items]
        assert kinds.count("next") == kinds.count("register")
        assert kinds.count("write") == sum(item.name == "RAM" for item in scene.items)


def needs(circuit, item, whole):
    """The nodes that must arrive at an item, worked out from the circuit alone."""
    own, needed = set(item.nodes), set()
    if item.kind not in ("part", "memory"):
        return own
    for node in own:
        if node >= circuit.first_neuron:
            needed |= set(circuit.reads(node))
        elif node < circuit.first_memory_bit and whole:
            needed.add(circuit.next_state[node - circuit.first_state_bit])
    for number, port in circuit.read_ports:
        if port.out[0] in own:
            needed |= set(port.address)
            if item.kind == "part" and whole:
                needed |= set(circuit.memories[number].pins)
    return needed - own - {0, 1}  # a part may have constants of its own


@st.composite
def rings(draw):
    """Clocked parts that read each other, through a flip-flop so that there is no loop."""
    net, part = cn.Netlist("ring"), draw(clocked_circuits())
    [width] = part.inputs.values()
    hold = cn.builders.register(width)
    back = net.wire(width)
    bits = [*net.add(hold, back, net.input("load"))]
    for _ in range(draw(st.integers(1, 3))):
        bits += [bit for bus in net.add(part, bits[-width:]) for bit in bus]
    net.connect(back, bits[-width:])
    net.output("y", bits[-2:])
    return net.build()


@settings(max_examples=50, deadline=None)
@given(circuits(most_neurons=12, widest=3, nesting=2) | clocked_circuits() | rings(), st.data())
def test_every_line_is_a_connection_and_every_connection_a_line(circuit, data):
    view = data.draw(st.sampled_from([None, 0, 1, 2, "all", "overview"]))
    cone = data.draw(st.none() | st.sampled_from([*circuit.outputs, *circuit.inputs]))
    diagram = cn.draw(
        circuit,
        data.draw(st.sampled_from([None, dict.fromkeys(circuit.inputs, 1)])),
        cone=cone,
        labels=data.draw(st.sampled_from([None, "full", "names", "none"])),
        **{"overview": True} if view == "overview" else {"expand": view},
    )
    source = diagram.graph.source
    assert all(f"id={link.id} " in source for link in diagram.scene.links)
    if diagram.scene.view != "overview":
        assert_true_to(circuit, diagram.scene, whole=cone is None)
    elif cone is None:
        stored = sum(m.width + 1 for m in circuit.memories if m.is_ram) + circuit.flip_flop_count
        ends = {item.id for item in diagram.scene.items if item.id in ("next", "writes")}
        assert sum(link.count for link in diagram.scene.links if link.target in ends) == stored


@settings(max_examples=50, deadline=None)
@given(designs(), st.sampled_from([0, "all"]))
def test_loops_and_controls_are_wired_as_the_design_wrote_them(design, expand):
    circuit = design.circuit()
    diagram = cn.draw(circuit, expand=expand)
    scene, source = diagram.scene, diagram.graph.source
    assert all(f"id={link.id} " in source for link in scene.links)
    clocks = [int(item.nodes[0]) for item in scene.items if item.kind == "clock"] or [None]
    node_of = [0, 1, *clocks, *circuit.input_nodes["x"], *circuit.output_nodes["y"]]

    def arriving(id):
        return [node for link in scene.links if link.target == id for node in link.nodes]

    for signal, part in design.parts.items():
        node = node_of[signal]
        if isinstance(part, Gate):
            assert arriving(f"n{node}") == [node_of[read] for read in part.reads]
        elif isinstance(part, Ram):
            pins = [part.data, part.write] + [part.clock] * (part.clock != CLOCK)
            assert arriving(f"n{node}") == [node_of[part.address]]
            assert arriving(f"d{node}") == [node_of[pin] for pin in pins]
        elif scene.view == "layers":
            pins = [part.d] + [part.clock] * (part.is_latch or part.clock != CLOCK)
            pins += filter(None, [part.reset, part.set])
            assert arriving(f"d{node}") == [node_of[pin] for pin in pins]
    stored = sum(len(item.nodes) for item in scene.items if item.kind == "register")
    assert stored == sum(not isinstance(part, Gate | Ram) for part in design.parts.values())


@settings(max_examples=40, deadline=None)
@given(designs(), st.data())
def test_every_view_of_any_design_has_a_line_for_each_weight(design, data):
    circuit = design.circuit()
    if data.draw(st.booleans()):
        net = cn.Netlist("outer", feedback=True)
        back = net.wire(design.inputs)
        y = net.add(circuit, net.add(cn.NAND, net.input("x", design.inputs), back))
        net.connect(back, [y[0]] * design.inputs)
        net.output("y", net.add(circuit, back))
        circuit = net.build()
    is_delayed = data.draw(st.booleans())
    view = data.draw(st.sampled_from([None, 0, 1, "all", "overview"]))
    diagram = cn.draw(
        cn.with_delays(circuit, 2) if is_delayed else circuit,
        cone=data.draw(st.sampled_from([None, "y", "y[0]"])),
        critical_path=not is_delayed,
        **{"overview": True} if view == "overview" else {"expand": view},
    )
    scene, source = diagram.scene, diagram.graph.source
    assert all(f"id={link.id} " in source for link in scene.links)
    for item in scene.items:
        if item.kind == "neuron":
            weights = [link.weight for link in scene.links if link.target == item.id]
            assert weights == [*diagram.circuit.neuron(item.nodes[0]).weights]


@settings(max_examples=40, deadline=None)
@given(memory_circuits(nesting=0), st.sampled_from([0, "all"]))
def test_each_port_of_a_memory_has_a_box_that_names_it_and_is_wired_to_its_pins(circuit, expand):
    scene = cn.draw(circuit, expand=expand).scene
    ports = zip(circuit.memories, memory_labels(circuit), strict=True)
    for memory, label in ports:
        writes = [item for item in scene.items if item.name == f"write to {label}"]
        reads = [
            item for item in scene.items if item.kind == "memory" and item.nodes[0] in memory.outs
        ]
        assert (len(reads), len(writes)) == (len(memory.reads), len(memory.writes))
        if not memory.is_single_port:
            assert all(item.details[0] == label for item in reads)
            ids = {item.id for item in reads + writes}
            wired = {node for link in scene.links if link.target in ids for node in link.nodes}
            assert wired == set(memory.pins)
