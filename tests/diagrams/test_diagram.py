"""Diagrams, read back from the pictures that Graphviz makes of them."""

from xml.etree import ElementTree

import pytest

import circuitnet as cn

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(params=["installed", "bundled"])
def each_graphviz(request, program, monkeypatch):
    if request.param == "installed":
        program("dot")
    else:
        monkeypatch.setenv("PATH", "")


def texts(diagram):
    """The text elements of each node and edge, by its id."""
    groups = ElementTree.fromstring(diagram._repr_svg_()).iter(f"{SVG}g")
    return {
        group.findtext(f"{SVG}title"): [*group.iter(f"{SVG}text")]
        for group in groups
        if group.get("class") in ("node", "edge")
    }


def labels(diagram):
    return {id: [line.text for line in lines] for id, lines in texts(diagram).items()}


@pytest.mark.usefixtures("each_graphviz")
def test_each_neuron_stands_in_its_layers_column_and_ports_are_in_order():
    circuit = cn.builders.adder(3)
    found = texts(cn.draw(circuit))
    x, y = ({id: float(t[0].get(axis)) for id, t in found.items() if t} for axis in "xy")
    headings = [x[f"h{layer}"] for layer in range(circuit.depth + 2)]
    assert headings == sorted(set(headings))
    for node in range(2, circuit.node_count):
        assert x[f"n{node}"] == pytest.approx(headings[circuit.layers[node]], abs=1)
    assert [x[f"o{bit}"] for bit in range(4)] == pytest.approx([headings[-1]] * 4, abs=1)
    for ports in ([f"n{node}" for node in range(2, 8)], [f"o{bit}" for bit in range(4)]):
        assert sorted(ports, key=y.get) == ports


def test_weights_biases_and_values_are_shown():
    shown = labels(cn.draw(cn.Neuron([0.25, "-1/3"], bias=-0.1), {"x1": 1, "x2": 0}))
    assert (shown["n2"], shown["n3"], shown["o0"]) == (["x1 = 1"], ["x2 = 0"], ["y = 1"])
    assert (shown["n2->n4"], shown["n3->n4"]) == (["0.25"], ["−1/3"])
    assert shown["n4"] == ["y = 1", "bias −0.1", "w·x + b = 0.15"]


def test_a_circuit_of_constants_and_plain_connections_draws():
    net = cn.Netlist()
    net.output("y", [net.input("a"), 1])
    shown = labels(cn.draw(net.build(), {"a": 0}))
    assert (shown["n1"], shown["o0"], shown["o1"]) == (["1"], ["y[0] = 0"], ["y[1] = 1"])
    assert "n0" not in shown


@pytest.mark.usefixtures("each_graphviz")
def test_names_appear_as_written():
    names = ["a:b", "<b>x</b>", "&amp;", "&", '"', '\\"', "a\\", "\\N\\n\\l", "</script>", "입력"]
    names += ["node", "{a|b}", "]; x -> y [", "&#65;"]
    net = cn.Netlist('<"\\G&lt;>')
    inputs = [net.input(name) for name in names]
    net.output("\x1b\n", inputs[0])
    diagram = cn.draw(net.build())
    shown = labels(diagram)
    assert [shown[f"n{2 + i}"] for i in range(len(names))] == [[name] for name in names]
    assert shown["o0"] == ["\\x1b\\n"]
    assert '<"\\G&lt;>' in ElementTree.fromstring(diagram._repr_svg_()).itertext()


def test_a_name_longer_than_graphviz_reads_is_cut():
    net = cn.Netlist()
    net.output("y", net.input("x" * 50_000))
    assert labels(cn.draw(net.build()))["n2"] == ["x" * 500 + "..."]


@pytest.mark.usefixtures("each_graphviz")
@pytest.mark.parametrize(
    ("name", "start"),
    [("x.svg", b"<?xml"), ("x.PNG", b"\x89PNG"), ("x.pdf", b"%PDF"), ("x.dot", b"digraph")],
)
def test_the_extension_chooses_the_format(tmp_path, name, start):
    cn.draw(cn.NAND).save(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(cn.CircuitError, match=r"\.svg, \.png, \.pdf, \.dot"):
        cn.draw(cn.NAND).save(tmp_path / "x.jpg")


def test_too_large_a_circuit_is_refused_before_any_layout():
    with pytest.raises(cn.CircuitError, match=r"to draw adder:512.*diagram_segments"):
        cn.draw(cn.builders.adder(512))


def test_a_layout_that_overruns_leaves_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr(cn.limits, "layout_seconds", 0.001)
    (tmp_path / "x.svg").write_text("old")
    with pytest.raises(cn.CircuitError, match=r"stopped after .*layout_seconds"):
        cn.draw(cn.builders.adder(32)).save(tmp_path / "x.svg")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
