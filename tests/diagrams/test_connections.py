"""Random circuits under every option: each line joins what the circuit joins."""

from hypothesis import given, settings
from hypothesis import strategies as st

import circuitnet as cn
from tests.strategies import circuits


def assert_true_to(circuit, scene):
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
        elif item.kind in ("part", "output"):
            needed = set(item.nodes)
            if item.kind == "part":
                needed = {read for node in item.nodes for read in circuit.reads(node)} - needed
                needed -= {0, 1}  # a part may have constants of its own
            assert needed <= {node for link in links for node in link.nodes}


@settings(max_examples=120, deadline=None)
@given(circuits(most_neurons=12, widest=3, nesting=2), st.data())
def test_every_line_is_a_connection_and_every_connection_a_line(circuit, data):
    view = data.draw(st.sampled_from([None, 0, 1, 2, "all", "overview"]))
    diagram = cn.draw(
        circuit,
        data.draw(st.sampled_from([None, dict.fromkeys(circuit.inputs, 1)])),
        cone=data.draw(st.sampled_from([None, *circuit.outputs, *circuit.inputs])),
        labels=data.draw(st.sampled_from([None, "full", "names", "none"])),
        **{"overview": True} if view == "overview" else {"expand": view},
    )
    source = diagram.graph.source
    assert all(f"id={link.id} " in source for link in diagram.scene.links)
    if diagram.scene.view != "overview":
        assert_true_to(circuit, diagram.scene)
