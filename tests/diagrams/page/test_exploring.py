"""Opening parts, finding signals and following them, in a page that stands alone."""

import re

import pytest
from playwright.sync_api import expect

import circuitnet as cn
from circuitnet.diagrams.page import pictures
from circuitnet.model.names import find_signal, node_names
from tests.diagrams.page.using import (
    button,
    card,
    drawn,
    find,
    is_in_view,
    item,
    links,
    marked,
    outputs,
    selected,
    trail,
)
from tests.diagrams.test_timing import SR

TWO = """
circuit half(a, b) -> sum, carry
    sum = xor(a, b)
    carry = and(a, b)

circuit two(x, y, z) -> first, second, held
    first, c = half(x, y)
    second, d = half(c, z)
    held = dff(d)
"""


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_each_copy_of_a_stack_opens_with_its_own_values_and_there_is_a_way_back(show, phone):
    a, b = 0x9E37_79B9, 0x7F4A_7C15
    tab = show(cn.builders.adder(32), {"a": a, "b": b}, phone=phone)
    stack = item(tab, "part full_adder × 31")
    stack.tap() if phone else stack.dblclick()
    assert trail(tab) == ["adder:32", "full_adder[0]"]
    for copy in (4, 17, 30):
        tab.select_option("#copy", label=f"full_adder[{copy}]")
        bit, low = copy + 1, 2 ** (copy + 2) - 1
        carry = ((a & low) + (b & low)) >> bit + 1
        expect(item(tab, "neuron sum")).to_have_accessible_name(f"neuron sum: {a + b >> bit & 1}")
        expect(item(tab, "output cout")).to_have_accessible_name(f"output cout: {carry}")
    expect(button(tab, "Next copy")).to_be_disabled()
    button(tab, "Previous copy").click()
    tab.locator("#stage").get_by_role("switch", name="a").click()
    assert outputs(tab)[0] == str(((a ^ 1 << 30) + b) % 2**32)

    expect(tab).to_have_url(re.compile(f"#in.a={a ^ 1 << 30}&part=full_adder%5B29%5D$"))
    tab.reload()
    expect(tab.locator("h1")).to_have_text("full_adder[29]")
    assert tab.input_value("#input-0") == str(a ^ 1 << 30)
    button(tab, "↑ Up").click()
    expect(stack).to_be_visible()
    tab.go_back()
    expect(tab.locator("h1")).to_have_text("full_adder[29]")


def test_the_hack_computer_runs_a_program_and_opens_down_to_a_neuron(show, tmp_path):
    program = [7, 0xEC10, 5, 0xE090, 3, 0xE308]  # @7, D=A, @5, D=D+A, @3, M=D
    tab = show(cn.example("hack/computer"))
    assert (tmp_path / "page.html").stat().st_size < 3_000_000
    button(tab, "Memory").click()
    tab.fill("#word-0", "\n".join(map(str, program)))
    for _ in range(3):
        button(tab, "Clock").click()

    for name in ("CPU", "ALU", "Add16", "FullAdder"):
        item(tab, f"part {name}").press("Enter")
    assert trail(tab) == ["Computer", "CPU", "ALU", "Add16", "FullAdder[0]"]
    # It adds bit 1 of 7 and of 5, and the carry out of bit 0.
    assert [
        item(tab, f"output {name}").get_attribute("aria-label")[-1] for name in ("sum", "carry")
    ] == ["0", "1"]
    item(tab, "neuron sum").hover()
    assert card(tab)[-1][-1] == "−0.3"
    button(tab, "CPU").click()
    expect(item(tab, "part ALU")).to_have_accessible_name(re.compile("out = 12,"))

    for _ in range(3):
        button(tab, "Clock").click()
    find(tab, "Memory.RAM16K")
    item(tab, "memory RAM").click()
    assert [tab.input_value(f"#word-{address}") for address in range(5)] == [*"000", "12", "0"]


def test_every_port_of_the_cpu_is_in_view_at_once(show, monkeypatch):
    monkeypatch.setattr(pictures, "_BUDGET", 100)  # Its parts are not opened here.
    tab = show(cn.example("hack/cpu"))
    assert tab.locator(".port").count() == 10
    assert is_in_view(tab.locator(".port"))


def test_a_signal_is_highlighted_with_its_cones_and_followed_through_parts(show):
    tab = show(cn.parse(TWO), {"x": 1, "y": 1, "z": 0}, expand=0)
    find(tab, "C")
    assert selected(tab) == "c"
    assert marked(tab, "feeding") == {"x", "y", "half[0]"}
    assert marked(tab, "fed") == {"half[1]", "second", "next held"}
    assert marked(tab, "apart") == {"z", "first", "held"}
    assert (links(tab, "feeding"), links(tab, "fed")) == (
        [("half[0].carry", "1")],
        [("half[1].a", "1")],
    )

    def follow(column):
        tab.locator(f"#inspect .{column} .link").first.click()
        return selected(tab), trail(tab)[1:]

    assert follow("fed") == ("half[1].a", ["half[1]"])
    assert follow("feeding") == ("c", [])
    assert follow("feeding") == ("half[0].carry", ["half[0]"])
    assert marked(tab, "chosen") == {"carry"}
    assert follow("feeding") == ("half[0].a", ["half[0]"])
    assert follow("feeding") == ("x", [])

    item(tab, "register held").click()
    assert links(tab, "feeding") == [("d", "0")]
    assert marked(tab, "feeding") == {"x", "y", "z", "half[0]", "half[1]", "next held"}
    tab.keyboard.press("Escape")
    assert marked(tab, "apart") == set()

    box = item(tab, "output second").bounding_box()
    tab.mouse.click(box["x"] - 14, box["y"] + box["height"] / 2 + 4)
    assert selected(tab) == "second"
    tab.fill("#find", "nothing")
    expect(tab.locator("#found")).to_have_text("No signal or part has that name.")


def test_only_the_wires_that_reach_a_signal_through_a_part_are_highlighted(show):
    text = """
circuit both(a, b) -> x, y
    x = not(a)
    y = not(b)

circuit top(p, q) -> z, w
    x, w = both(p, q)
    z = and(x, q)
"""
    tab = show(cn.parse(text), expand=0)
    find(tab, "z")
    into = [link for link in tab.scene.links if tab.scene.by_id[link.target].name == "both"]
    relations = [tab.get_attribute(f"#{link.id}", "data-relation") for link in into]
    assert relations == ["feeding", "apart"]


def test_the_keyboard_alone_opens_parts_and_follows_signals(show):
    tab = show(cn.parse(TWO), expand=0)
    tab.keyboard.type("/half[1]\n")
    assert trail(tab) == ["two", "half[1]"]
    tab.keyboard.type("[i")
    assert selected(tab) == "half[0].a"
    tab.keyboard.type("]")
    assert selected(tab) == "half[1].a"
    tab.keyboard.type("[")
    tab.keyboard.press("u")
    expect(item(tab, "part half[0]")).to_be_focused()
    tab.keyboard.type("/carry")
    for key in ["ArrowDown", "Enter", "Tab", "Tab", "Tab", "Enter"]:
        tab.keyboard.press(key)
    assert (selected(tab), trail(tab)) == ("d", ["two"])


@pytest.mark.parametrize(
    "circuit",
    [cn.builders.multiplier(3), cn.parse(SR)],
    ids=repr,
)
def test_every_neuron_is_found_by_its_name_with_its_value_and_its_inputs(show, circuit):
    inputs = {name: 5 % 2**width for name, width in circuit.inputs.items()}
    tab, values = show(circuit, inputs), cn.trace(circuit, inputs).values
    names, uncut = node_names(circuit), circuit.uncut()
    neurons = range(circuit.first_neuron, circuit.node_count)
    for node, (verdict, paths) in zip(
        neurons, tab.evaluate(VISIT, names[neurons[0] :]), strict=True
    ):
        assert verdict.endswith(f": {values[node]}")
        assert [find_signal(circuit, path)[0] for path in paths] == [*uncut[circuit.reads(node)]]


# Finds each name, follows it inward to its neuron, and reads the verdict and the inputs' paths.
VISIT = """(names) => names.map((name) => {
    const [field, one] = [document.getElementById("find"), (s) => document.querySelector(s)];
    field.value = name;
    field.dispatchEvent(new Event("input"));
    field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    while (!one("#inspect .verdict")) one("#inspect .feeding .link").click();
    const inputs = [...document.querySelectorAll("#inspect .feeding .link")];
    return [one("#inspect .verdict").textContent, inputs.map((link) => link.title)];
})"""


def test_a_large_flat_circuit_is_explored_through_its_lists(show, corpus):
    circuit = cn.load(corpus / "iscas85" / "c7552.bench")
    tab, names = show(circuit), node_names(circuit)
    item(tab, "block layers").last.click()
    tab.locator("#inspect .link").first.click()
    for _ in range(3):
        [node] = find_signal(circuit, selected(tab))
        assert [name for name, _ in links(tab, "feeding")] == [
            names[n] for n in circuit.reads(node)
        ]
        tab.locator("#inspect .feeding .link").first.click()
        assert names[node] in dict(links(tab, "fed"))


def test_a_part_that_has_no_picture_still_opens(show, monkeypatch):
    monkeypatch.setattr(pictures, "_BUDGET", 0)
    tab = show(cn.parse(TWO), {"x": 1, "y": 1, "z": 0}, expand=0)
    item(tab, "part half[0]").click()
    expect(tab.locator("#undrawn")).to_be_visible()
    assert dict(links(tab, "pane:has-text('Ports')")) == {
        "a": "1",
        "b": "1",
        "sum": "0",
        "carry": "1",
    }


def test_following_a_signal_out_of_a_cone_shows_the_whole_circuit(show):
    tab = show(cn.parse(TWO), cone="first")
    expect(button(tab, "Cone")).to_have_attribute("aria-pressed", "true")
    find(tab, "second")
    assert "second" in marked(tab, "chosen")


def test_a_verilog_part_goes_by_its_instance_name_and_bits_by_their_indices(show, tmp_path):
    (tmp_path / "top.v").write_text("""
        module flip(input [4:1] a, output [4:1] y); assign y = ~a; endmodule
        module top(input [3:0] x, output [3:0] y); flip first(x, y); endmodule
    """)
    tab = show(cn.load(tmp_path / "top.v"), {"x": 0b0001})
    find(tab, "first.y[1:3]")
    assert links(tab, "chosen") == [("flip.y[2]", "1"), ("flip.y[1]", "0")]


def test_a_schematic_runs_and_its_symbols_open_down_to_neurons(show):
    tab = show(cn.builders.counter(4), {"d": 0, "load": 0, "enable": 1}, style="gates")
    ids = "all => all.map(each => each.id)"
    inside, outside = (
        tab.locator(f"[id]{place}").evaluate_all(ids)
        for place in (":is(#stage *)", ":not(#stage *)")
    )
    assert not set(inside) & set(outside)
    for _ in range(6):
        item(tab, "clock").click()
    assert [drawn(tab, f"q[{bit}]", "register") for bit in range(4)] == [*"0110"]
    assert tab.locator(".register.on").count() == 2
    item(tab, "register q[2]").press("i")
    assert {"enable", "d[2]", "load", "q[0]", "q[1]"} <= marked(tab, "feeding")
    assert {"d[0]", "d[1]", "d[3]"} <= marked(tab, "apart")

    item(tab, "part xor").click()
    assert trail(tab) == ["counter:4", "xor"]
    assert tab.locator("#stage .neuron").count() == 4
    button(tab, "Neurons").click()
    expect(tab.locator("#stage")).to_contain_text("bias 0.7")

    find(tab, "half_adder[1].sum")
    button(tab, "Gates").click()
    item(tab, "part sum").click()
    expect(tab.locator("#inspect h3")).to_contain_text("XOR made of 4 neurons")
    assert links(tab, "feeding") == [("a", "1"), ("b", "0")]
