"""The "gates" style: which symbols it draws, and where."""

import re
from collections import Counter
from subprocess import check_output
from xml.etree import ElementTree

import pytest
from PIL import Image

import circuitnet as cn
from circuitnet.diagrams.scene.items import Symbol
from circuitnet.diagrams.scene.recognition import neuron_symbol
from tests.course_chips import write_chips
from tests.diagrams.geometry import assert_well_drawn


def schematic(circuit, inputs=None, **options):
    circuit = cn.parse(circuit) if isinstance(circuit, str) else circuit
    return cn.draw(circuit, inputs, style="gates", **options)


def symbols(diagram):
    return Counter(item.symbol.title for item in diagram.scene.items if item.symbol)


def sources(diagram, item):
    """The names of what each link into an item comes from, in the order of its pins."""
    links = [link for link in diagram.scene.links if link.target == item.id]
    links.sort(key=lambda link: link.target_pin)
    return [diagram.scene.by_id[link.source].name for link in links]


def only(diagram, title):
    [item] = [item for item in diagram.scene.items if item.symbol and item.symbol.title == title]
    return item


def texts(diagram):
    svg = ElementTree.fromstring(diagram._repr_svg_())
    return [element.text for element in svg.findall(".//{*}text")]


@pytest.mark.parametrize(
    ("weights", "bias", "symbol"),
    [
        ([1, 1], -1, Symbol("and", False, (False, False))),
        ([3, 7, 2], 0, Symbol("or", False, (False, False, False))),
        ([-2, -2], 3, Symbol("and", True, (False, False))),
        ([-1, -5], 1, Symbol("or", True, (False, False))),
        ([1, -1], 0, Symbol("and", False, (False, True))),
        ([1, -1, -1], 0, Symbol("and", False, (False, True, True))),
        ([1, -1, -1], 2, Symbol("or", False, (False, True, True))),
        ([-4], 1, Symbol("buffer", True)),
        ([1, 1, 1], -1, None),  # a majority
        ([1, 1], 1, None),  # always 1
        ([1, 0], 0, None),
    ],
)
def test_a_neuron_is_the_gate_that_it_computes_whatever_its_weights(weights, bias, symbol):
    assert neuron_symbol(cn.Neuron(weights, bias)) == symbol


@pytest.mark.parametrize(
    ("circuit", "options", "expected"),
    [
        ("half_adder", {}, {"XOR": 1, "AND": 1}),
        ("full_adder", {}, {"XOR": 2, "NAND": 3}),
        ("full_adder", {"expand": "all"}, {"NAND": 9}),
        ("full_adder", {"cone": "sum"}, {"XOR": 2}),
        ("nand_gates", {}, dict.fromkeys(["NOT", "AND", "OR", "NOR", "XOR", "XNOR"], 1)),
        ("xor_perceptrons", {}, {"OR": 1, "NAND": 1, "AND": 1}),
        ("flip_flop", {}, {"NAND": 9}),
        ("ripple_counter", {}, {"FLIP-FLOP": 3}),
        ("three_state_bus", {"cone": "bus[0]"}, {"DRIVER": 2, "WIRE": 1}),
    ],
)
def test_a_lesson_has_the_symbols_of_a_textbook(circuit, options, expected):
    diagram = schematic(cn.example(circuit), **options)
    assert symbols(diagram) == expected
    assert_well_drawn(diagram)


def test_a_part_is_known_by_what_it_computes_and_not_by_its_name():
    diagram = schematic(
        """
circuit xor(a, b) -> y
    y = nand(nand(a, a), nand(b, b))
circuit lamp(a, b) -> y
    y = or(and(a, not(b)), and(not(a), b))
circuit top(a, b) -> p, q
    p = xor(a, b)
    q = lamp(a, b)
"""
    )
    assert (only(diagram, "OR").name, only(diagram, "XOR").name) == ("xor", "lamp")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y = nand(nand(a, not(c)), nand(b, c))", {"MUX": 1}),
        ("y = a & ~c | b & c", {"AND": 2, "OR": 1, "NOT": 1}),
        ("left = nand(a, not(c))\n y = nand(left, nand(b, c))", {"NAND": 3, "NOT": 1}),
        ("y = a ^ b ^ c", {"XOR": 1}),
        ("y = tristate(a, b)", {"DRIVER": 1}),
        ("y = latch(a, b)", {"LATCH": 1}),
        ("feedback\n y = nand(nand(a, c), nand(y, not(c)))", {"NAND": 3, "NOT": 1}),
    ],
)
def test_gates_merge_unless_they_are_named_spelled_out_or_on_a_loop(body, expected):
    assert symbols(schematic(f"circuit f(a, b, c) -> y\n {body}\n")) == expected


def test_a_multiplexer_has_its_data_in_the_order_that_select_counts(tmp_path):
    write_chips(tmp_path)
    (tmp_path / "Top.hdl").write_text(
        """CHIP Top { IN w[16], x[16], y[16], z[16], s[2]; OUT out[16]; PARTS:
        Mux4Way16(a=z, b=x, c=w, d=y, sel=s, out=n); Not16(in=n, out=out); }"""
    )
    diagram = schematic(cn.load(tmp_path / "Top.hdl"))
    assert symbols(diagram) == {"MUX": 1, "NOT": 1}
    assert sources(diagram, only(diagram, "MUX")) == ["z", "x", "w", "y", "s"]
    assert texts(diagram).count("16") == 6
    assert_well_drawn(diagram)


def test_a_part_that_reorders_a_bus_is_no_gate():
    text = """
circuit twist(x[2]) -> y[2]
    y = not([x[1], x[0]])
circuit top(x[2]) -> y[2]
    y = twist(x)
"""
    assert not symbols(schematic(text, expand=0))


def test_a_neuron_that_is_no_gate_keeps_its_box_and_its_weights():
    diagram = schematic("circuit f(a, b, c) -> y\n y = 3*a + 2*b - 2*c > 2 \n")
    assert not symbols(diagram)
    assert {"3", "2", "−2", "bias −2"} <= set(texts(diagram))
    assert_well_drawn(diagram)


def test_a_counter_has_a_column_of_flip_flops_on_one_clock_and_loops_back_from_them():
    diagram = schematic(cn.builders.counter(4))
    assert symbols(diagram) == {"XOR": 4, "AND": 3, "MUX": 4, "FLIP-FLOP": 4}
    stored = [item for item in diagram.scene.items if item.kind == "register"]
    picture = assert_well_drawn(diagram)
    x, y = zip(*(picture.middle(item.id) for item in stored), strict=True)
    assert len(set(x)) == 1
    assert list(y) == sorted(y)
    assert {sources(diagram, item)[1] for item in stored} == {"clock"}
    looping = {link.source for link in diagram.scene.links if link.is_feedback}
    assert looping == {item.id for item in stored}


def test_a_shift_register_is_a_level_row():
    diagram = schematic("circuit shift(d) -> q[4]\n q = dff([d, q[0:3]])\n")
    picture = assert_well_drawn(diagram)
    stored = [item for item in diagram.scene.items if item.kind == "register"]
    assert [item.column for item in stored] == [1, 2, 3, 4]
    assert len({picture.middle(item.id)[1] for item in stored}) == 1


def test_the_wires_of_a_latch_cross_between_its_gates():
    diagram = schematic(cn.example("d_latch"))
    picture = assert_well_drawn(diagram)
    loops = [link for link in diagram.scene.links if link.is_feedback]
    (x, top), (same_x, bottom) = sorted(tuple(picture.middle(link.source)) for link in loops)
    assert x == same_x
    assert all(top < picture.wires[link.trunk][-1][1] < bottom for link in loops)


def test_inverters_at_a_flip_flop_become_bubbles_and_its_inverted_output():
    diagram = schematic("circuit t(clk, on) -> q\n q = dff(~q, clock=~clk, reset=~on)\n")
    assert symbols(diagram) == {"FLIP-FLOP": 1}
    flip_flop = only(diagram, "FLIP-FLOP")
    links = [link for link in diagram.scene.links if link.target == flip_flop.id]
    assert sources(diagram, flip_flop) == ["q", "clk", "on"]
    assert [(k.source_pin, k.is_inverted) for k in links] == [(1, False), (0, True), (0, True)]
    assert_well_drawn(diagram)


def test_many_inputs_constants_and_long_names_keep_clear_of_each_other():
    name = "a_long_name_" * 9
    diagram = schematic(
        f"""
circuit wide(x[12], {name}) -> y, z
    {name}_too = or({", ".join(f"x[{n}]" for n in range(12))})
    y = nand({name}_too, 1, x[0], 0, {name})
    z = 0
""",
        {"x": 5, name: 1},
    )
    assert symbols(diagram) == {"OR": 1, "NAND": 1}
    assert len(assert_well_drawn(diagram).texts) > 30


@pytest.mark.parametrize("file", ["iscas85/c17.bench", "iscas89/s27.bench"])
def test_a_public_netlist_has_a_symbol_for_each_of_its_lines(corpus, file):
    written = re.findall(r"= *(\w+)\(", (corpus / file).read_text())
    diagram = schematic(cn.load(corpus / file))
    assert symbols(diagram) == Counter(gate.replace("DFF", "FLIP-FLOP") for gate in written)
    assert_well_drawn(diagram)


def test_the_critical_path_runs_through_merged_gates_only():
    diagram = schematic(cn.example("full_adder"), critical_path=True)
    on_path = [item for item in diagram.scene.items if item.id in diagram.scene.path]
    assert [item.symbol.title for item in on_path if item.symbol] == ["XOR", "XOR"]
    assert sum(link.id in diagram.scene.path for link in diagram.scene.links) == 3


@pytest.mark.parametrize("installed", [True, False])
def test_a_symbol_is_filled_while_it_is_1(installed, monkeypatch, tmp_path):
    if not installed:
        monkeypatch.setenv("PATH", "")
    yellow = []
    for a in (0, 1):  # The input is filled in one picture, and the first inverter in the other.
        diagram = schematic("circuit f(a) -> y\n y = not(not(a))\n", {"a": a}, notes=False)
        diagram.save(tmp_path / "f.png")
        colours = Image.open(tmp_path / "f.png").convert("RGB").getcolors(1 << 16)
        yellow.append(sum(count for count, colour in colours if colour == (0xFF, 0xDF, 0x70)))
    assert 1000 < yellow[0] < 26 * 14 * 4 < yellow[1]  # a triangle, at two pixels to the point


def test_pdf_and_dot_hold_the_same_schematic(program, tmp_path):
    diagram = schematic(cn.example("sr_latch"), notes=False)
    diagram.save(tmp_path / "x.pdf")
    diagram.save(tmp_path / "x.dot")
    names = {"set_n", "reset_n", "q", "qn"}
    assert (
        set(check_output([program("pdftotext"), tmp_path / "x.pdf", "-"], text=True).split())
        == names
    )
    svg = ElementTree.fromstring(check_output([program("dot"), "-Tsvg", tmp_path / "x.dot"]))
    scene = diagram.scene
    ids = {each.id for each in (*scene.items, *scene.links)} | scene.trunks.keys()
    assert ids <= {element.get("id") for element in svg.iter()}


@pytest.mark.parametrize("style", ["neurons", "gates"])
def test_without_notes_only_the_circuit_is_left(style):
    options = {"inputs": {"a": 1, "b": 1, "cin": 0}, "cone": "cout", "style": style}
    full, bare = (
        texts(cn.draw(cn.example("full_adder"), notes=n, **options)) for n in (True, False)
    )
    left_out = " ".join(Counter(full) - Counter(bare))
    assert all(words in left_out for words in ("full_adder", "neurons in", "Only what feeds"))
    assert not any("fires" in text or "is 1" in text for text in bare)
    assert {"a", "b", "cin", "cout"} <= set(bare)


def test_a_network_without_notes_has_no_title():
    net = cn.Netlist("dense")
    net.output("y", net.add(cn.Neuron(range(-15, 15)), *net.input("x", 30)))
    full, bare = (cn.draw(net.build(), notes=notes)._repr_svg_() for notes in (True, False))
    assert [("dense" in svg, "Blue weights" in svg) for svg in (full, bare)] == [(1, 1), (0, 0)]
    assert not re.search(r"<!-- .* --\w", full)


@pytest.mark.parametrize(
    "options",
    [{"overview": True}, {"expand": 0}, {"cone": "q[1]"}, {"labels": "names"}, {"labels": "none"}],
)
def test_no_picture_names_a_flag(options):
    assert "--" not in " ".join(texts(cn.draw(cn.builders.counter(2), **options)))


def test_a_wrong_style_and_a_schematic_too_large_are_explained():
    with pytest.raises(cn.CircuitError, match="style is one of neurons, gates, not 'gate'"):
        cn.draw(cn.NAND, style="gate")
    with pytest.raises(cn.CircuitError, match=r"too large.*--cone"):
        schematic(cn.builders.multiplier(64), expand="all")


def test_a_nand_that_a_second_xor_reads_stays_beside_its_inverter():
    diagram = schematic(
        """
circuit f(a, b, c) -> p, q, r
    m = nand(a, b)
    p = nand(nand(a, m), nand(b, m))
    q = not(m)
    r = nand(nand(m, not(c)), nand(c, not(m)))
"""
    )
    assert symbols(diagram) == {"XOR": 2, "NAND": 1, "NOT": 1}
