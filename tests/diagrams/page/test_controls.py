"""The page's fields, buttons, keys and layout, on a desktop and on a phone."""

from fractions import Fraction

import pytest
from playwright.sync_api import expect

import circuitnet as cn
from circuitnet.model.numbers import spell
from tests.diagrams.page.using import (
    button,
    card,
    chain,
    drawn,
    enter,
    flip,
    is_in_view,
    links,
    outputs,
    shape,
)
from tests.test_port_values import ECHO


def view_box(tab):
    return [float(number) for number in tab.get_attribute("#stage svg", "viewBox").split()]


def watch_progress(tab):
    """Records each thing that the progress line says, and makes timers run at once."""
    tab.evaluate("""() => {
        const [line, every] = [document.getElementById("progress"), setInterval];
        [window.seen, window.delays] = [[], []];
        new MutationObserver(() => seen.push(line.textContent)).observe(line, {childList: true});
        window.setInterval = (run, delay) => (delays.push(delay), every(run, 1));
    }""")


def test_a_card_adds_up_the_terms_that_it_has_no_room_for_and_inspect_lists_them(show):
    weights = [Fraction((-1) ** n * n, 7 if n % 3 else 40) for n in range(1, 61)]
    tab = show(cn.Neuron(weights, bias=100), {f"x{n}": 1 for n in range(1, 61)})
    shape(tab, "y", "neuron").hover()
    shown = [row[-1].replace("−", "-") for row in card(tab)[1:]]
    room = len(shown) - 3
    assert 16 <= room < 60
    assert shown == [*map(spell, [*weights[:room], sum(weights[room:]), 100, sum(weights) + 100])]

    shape(tab, "y", "neuron").click()
    button(tab, "Show more (10 left)").click()
    terms = [value.replace("−", "-") for _, value in links(tab, "feeding")]
    assert terms == [f"{spell(weight)} × 1 = {spell(weight)}" for weight in weights]


def test_a_click_sends_the_signal_through_one_layer_after_another(show):
    tab = show(cn.builders.full_adder(), motion="no-preference")
    watch_progress(tab)
    tab.locator("#inputs").get_by_role("switch", name="cin").click()
    expect(tab.locator("#status")).to_have_text("Settled after 6 layers, sum = 1, cout = 0")
    layers = [f"Layer {layer} of 6" for layer in range(1, 6)]
    assert tab.evaluate("seen") == ["Inputs only", *layers, "Settled after 6 layers"]


def test_with_reduced_motion_a_click_settles_at_once(show):
    tab = show(cn.builders.full_adder())
    watch_progress(tab)
    shape(tab, "a", "input").click()
    assert (outputs(tab), tab.evaluate("[seen, delays]")) == (["1", "0"], [[], []])


def test_each_step_shows_one_more_layer_and_one_past_the_end_does_nothing(show):
    circuit = cn.builders.full_adder()
    tab = show(circuit, {"a": 1, "b": 0, "cin": 0})
    tab.select_option("#response", label="Wait for Step")
    shape(tab, "cin", "input").click()
    values = cn.trace(circuit, a=1, b=0, cin=1).values
    neurons = {item.id: item.nodes[0] for item in tab.scene.items if item.kind == "neuron"}
    read = "ids => ids.map(id => document.querySelector(`#${id}-value text`).textContent)"
    for layer in range(7):
        assert tab.evaluate(read, list(neurons)) == [
            str(values[node]) if circuit.layers[node] <= layer else "?" for node in neurons.values()
        ]
        assert tab.locator(".neuron.on").count() == sum(
            values[node] for node in neurons.values() if circuit.layers[node] <= layer
        )
        tab.keyboard.press("s")
    assert outputs(tab) == ["0", "1"]
    expect(button(tab, "Step")).to_be_disabled()


def test_the_keyboard_alone_sets_inputs_reads_sums_and_steps(show):
    tab = show(cn.example("xor_perceptrons"))

    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)
        return tab.evaluate("document.activeElement.ariaLabel")

    press("Tab", "Tab", "Tab", "Space")
    assert outputs(tab) == ["1"]
    assert press("Tab", "Tab", "Tab") == "x1"
    assert press("ArrowDown", "Enter") == "x2"
    expect(shape(tab, "x2", "input")).to_be_checked()
    assert press("ArrowRight", "ArrowRight") == "neuron y: 0"
    assert card(tab)[-1] == ["w·x + b", "", "", "−0.2"]
    assert press("Home", "s") == "neuron y: ?"
    assert tab.text_content(".verdict") == "Waits for the signal to reach layer 2."
    assert press("End", "Escape") == "neuron y: 0"
    expect(tab.get_by_role("tooltip")).to_be_hidden()
    press("p")
    expect(tab.get_by_role("button", name="Pause")).to_be_visible()
    press("p")
    expect(tab.get_by_role("button", name="Play")).to_be_visible()
    assert press("Tab", "Tab") == "Zoom out"


def test_the_picture_pans_zooms_and_fits(show):
    tab = show(cn.builders.full_adder())
    fitted = view_box(tab)
    tab.keyboard.press("+")
    assert view_box(tab)[2] == pytest.approx(fitted[2] / 1.3)
    tab.keyboard.press("0")
    assert view_box(tab) == fitted

    def middle():
        box = shape(tab, "a", "input").bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    x, y = middle()
    tab.mouse.move(x, y)
    tab.mouse.down()
    tab.mouse.move(x + 90, y + 40, steps=3)
    tab.mouse.up()
    assert middle() == pytest.approx((x + 90, y + 40), abs=2)
    assert outputs(tab) == ["0", "0"]

    before = tab.get_attribute("#stage svg", "viewBox")
    tab.mouse.wheel(0, -120)
    expect(tab.locator("#stage svg")).not_to_have_attribute("viewBox", before)
    assert view_box(tab)[2] == pytest.approx(fitted[2] / 1.3)
    assert middle() == pytest.approx((x + 90, y + 40), abs=2)
    tab.get_by_role("button", name="Fit").click()
    assert view_box(tab) == fitted


def test_a_tap_flips_an_input_or_brings_up_a_card(show):
    tab = show(cn.example("xor_perceptrons"))
    shape(tab, "x2", "input").tap()
    shape(tab, "y", "neuron").tap()
    expect(tab.locator("#card .verdict")).to_have_text("0.3 > 0, so it fires: 1")
    tab.tap("h1")
    expect(tab.get_by_role("tooltip")).to_be_hidden()


def test_a_bus_takes_a_value_in_any_spelling(show):
    tab = show(cn.builders.adder(8), {"a": 0, "b": 100})
    spellings = {"200": 200, " 0x2F ": 47, "0b1010_1010": 170, "-128": 128, "−1": 255, "007": 7}
    for text, value in spellings.items():
        enter(tab, "a", text)
        assert outputs(tab) == [str((value + 100) % 256), str((value + 100) // 256)]
        assert drawn(tab, "a", "input") == str(value)
    tab.keyboard.press("ArrowUp")
    tab.get_by_role("switch", name="a[5]").click()
    expect(tab.get_by_role("textbox", name="a")).to_have_value("40")
    for radix, text in {"hex": "0x8c", "bin": "0b10001100", "signed": "-116"}.items():
        tab.select_option("#radix", radix)
        assert outputs(tab) == [text, "0"]


def test_a_bad_value_is_explained_and_changes_nothing(show):
    tab = show(cn.builders.adder(8), {"a": 3, "b": 4})
    for text, message in {
        "256": "256 does not fit in 8 bits (-128 to 255).",
        "-129": "-129 does not fit in 8 bits (-128 to 255).",
        "1.5": "“1.5” is not a whole number. Write a number such as 5, -3, 0x2f or 0b101.",
        "0b12": "“0b12” is not a whole number. Write a number such as 5, -3, 0x2f or 0b101.",
        "": "Write a number such as 5, -3, 0x2f or 0b101.",
        "0101": "0101 could be binary or decimal; write 0b0101 or 101.",
    }.items():
        field = enter(tab, "a", text)
        expect(field).to_have_accessible_description(message)
        assert (field.get_attribute("aria-invalid"), outputs(tab)) == ("true", ["7", "0"])
    field.press("Escape")
    assert (field.input_value(), field.get_attribute("aria-invalid")) == ("3", "false")


def test_a_very_deep_circuit_answers_at_once_or_plays_in_a_few_frames(show):
    tab = show(chain(25_001), motion="no-preference")
    watch_progress(tab)
    tab.locator("#inputs button").click()
    assert (outputs(tab), tab.evaluate("delays")) == (["0"], [])
    tab.select_option("#response", label="Play the layers")
    tab.locator("#inputs button").click()
    expect(tab.locator("#status")).to_have_text("Settled after 25,001 layers, y = 1")
    frames, [delay] = tab.evaluate("[seen.length - 1, delays]")
    assert 2 < frames <= 40
    assert frames * delay < 5000


def test_ports_take_and_show_their_values_rounded_as_in_python(show):
    tab = show(ECHO)
    for text, step in [("0.15", "0.2"), ("-0,25", "-0.2"), ("0.0499", "0"), ("1e9", "0.4")]:
        tab.fill("#input-0", text)
        tab.press("#input-0", "Enter")
        expect(tab.locator("#output-0")).to_have_text(step)
        expect(tab.locator("#input-0")).to_have_value(step)
    tab.fill("#input-1", "2")
    tab.press("#input-1", "Enter")
    expect(tab.locator("#input-1-problem")).to_have_text("2 does not fit (-2 to 1).")
    tab.select_option("#input-2", index=1)
    expect(tab.locator("#output-2")).to_have_text("sea, lion")

    steps = cn.Steps(-4.3, 7.9)
    tab = show(cn.with_encodings(cn.builders.adder(6), {"a": steps}))
    values = [k / 100 for k in range(-500, 900)]
    script = """(values) => values.map((value) => {
        const field = Object.assign(document.getElementById("input-0"), { value });
        field.dispatchEvent(new Event("change"));
        return field.value;
    })"""
    wanted = [steps.spell(code, 6) for code in steps.encode(values, 6).tolist()]
    assert tab.evaluate(script, values) == wanted


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_a_value_is_typed_with_its_message_and_the_outputs_in_view(show, phone):
    tab = show(cn.builders.adder(32), phone=phone)
    field = enter(tab, "b", "banana")
    message = tab.locator("#input-1-problem")
    expect(message).to_contain_text("“banana” is not a whole number")
    assert is_in_view(message)
    assert abs(message.bounding_box()["y"] - field.bounding_box()["y"]) < 80

    for key in ["5", "Enter", "7", "Enter"]:
        tab.keyboard.press(key)
    assert outputs(tab) == ["7", "0"]
    assert is_in_view(tab.locator("#output-0, #input-1"))
    tab.keyboard.press("9")
    tab.keyboard.press("ArrowUp")
    assert (field.input_value(), outputs(tab)) == ("10", ["10", "0"])

    for radix, text, value in [("bin", "101", 5), ("hex", "10", 16), ("hex", "fF", 255)]:
        tab.select_option("#radix", radix)
        enter(tab, "b", text)
        assert int(outputs(tab)[0], 0) == value
    enter(tab, "b", "0b10")
    expect(message).to_contain_text("could be binary or hex")


def test_a_mistake_loses_no_click_and_holds_the_clock(show):
    tab = show(cn.builders.counter(4), {"d": 3, "load": 0, "enable": 0}, motion="no-preference")
    tab.fill("#input-0", "99")
    flip(tab, "load")
    expect(tab.locator("#input-1")).to_be_checked()
    for name in ("Clock", "Run"):
        button(tab, name).click()
        expect(tab.locator("#input-0")).to_be_focused()
    assert (tab.text_content("#cycle"), outputs(tab)) == ("Cycle 1", ["0"])
    tab.keyboard.type("9")
    button(tab, "Clock").click()
    assert outputs(tab) == ["9"]


def test_a_mistake_in_a_memory_holds_the_clock_until_it_is_put_right(show):
    tab = show(cn.parse("circuit c() -> y[4]\n at = dff(~at)\n y = rom(at, width=4, data=[1, 2])"))
    button(tab, "Memory").click()
    tab.fill("#word-0", "5, 99")
    button(tab, "Timing").click()
    button(tab, "Clock").click()
    expect(tab.locator("#word-0")).to_be_focused()
    assert (tab.text_content("#cycle"), outputs(tab)) == ("Cycle 1", ["1"])
    tab.keyboard.type("5, 9")
    button(tab, "Clock").click()
    assert outputs(tab) == ["9"]


def test_the_address_keeps_up_with_quick_changes_and_catches_up_with_a_flood(show):
    tab = show(cn.builders.adder(8))
    tab.evaluate("""() => {
        [window.timers, window.writes] = [[], 0];
        window.setTimeout = (run) => timers.push(run);
        const replace = history.replaceState.bind(history);
        history.replaceState = (...given) => (writes++, replace(...given));
        const up = () => new KeyboardEvent("keydown", { key: "ArrowUp" });
        window.count = (times) => {
            while (times--) document.getElementById("input-0").dispatchEvent(up());
            return location.hash;
        };
    }""")
    assert tab.evaluate("count(20)") == "#in.a=20"
    tab.evaluate("count(150)")
    assert tab.evaluate("writes") < 100  # Safari allows no more.
    tab.evaluate("while (timers.length) timers.shift()()")
    tab.wait_for_url("**#in.a=170")


def test_a_page_of_a_later_cycle_opens_with_the_same_view_as_the_first(show):
    for cycles in (None, 3):
        tab = show(cn.builders.counter(4), {"d": 0, "load": 0, "enable": 1}, cycles=cycles)
        assert tab.text_content("#pictures [aria-pressed=true]") == "Parts"


def test_wide_values_show_every_digit_and_their_bits_read_as_the_number(show):
    a, b = 0xFEDC_BA98_7654_3210, 0x0101_0101_0101_0101
    tab = show(cn.builders.adder(64), {"a": a, "b": b})
    assert drawn(tab, "sum", "output") == str(a + b)
    assert is_in_view(tab.locator("#stage .text:not(.left-out)"))
    is_whole = """all => all.every((each) =>
        each.scrollHeight <= each.clientHeight && each.scrollWidth <= each.clientWidth)"""
    for radix in ("dec", "signed", "hex", "bin"):
        tab.select_option("#radix", radix)
        assert tab.locator("aside :is(textarea, output)").evaluate_all(is_whole)

    cells = tab.locator("#outputs .bits > span").evaluate_all("""all => all.map((cell) => {
        const { top, left } = cell.getBoundingClientRect();
        return [top, left, cell.textContent, cell.dataset.index];
    })""")
    cells.sort(key=lambda cell: cell[:2])
    assert "".join(cell[2] for cell in cells) == f"{a + b:064b}"
    indices = {63 - place: int(cell[3]) for place, cell in enumerate(cells) if cell[3]}
    assert indices == {index: index for index in [63, *range(0, 64, 4)]}


def test_ports_beyond_the_edge_are_counted_and_page_down_scrolls_to_them(show):
    net = cn.Netlist("many")
    for number in range(12):
        net.output(f"y{number}", net.input(f"x{number}", 16))
    net.output("z", net.add(cn.NOT, net.input("w")))
    tab = show(net.build())
    assert is_in_view(tab.locator("#input-0, #output-0"))
    below = tab.locator(".below").last
    expect(below).to_contain_text("more")
    tab.click("#output-0")
    tab.keyboard.press("PageUp")
    assert outputs(tab)[-1] == "1"
    tab.keyboard.press("End")
    expect(below).to_have_text("")
    assert is_in_view(tab.locator("#output-12"))


def test_a_tap_on_a_card_closes_it_and_presses_nothing_beneath(show):
    tab = show(cn.builders.full_adder(), phone=True)
    shape(tab, "n0", "neuron").tap()
    under = tab.evaluate("""() => {
        const card = document.getElementById("card");
        const { x, y } = document.getElementById("input-0").getBoundingClientRect();
        Object.assign(card.style, { left: `${x - 40}px`, top: `${y - 40}px` });
        return [x + 5, y + 5];
    }""")
    tab.touchscreen.tap(*under)
    expect(tab.get_by_role("tooltip")).to_be_hidden()
    assert outputs(tab) == ["0", "0"]
    assert tab.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("circuit", [cn.builders.full_adder(), cn.builders.counter(4)], ids=repr)
def test_a_small_circuit_fits_with_text_that_a_class_can_read(show, circuit):
    tab = show(circuit)
    sizes = tab.locator("#stage .graph > .text:not(.left-out) text").evaluate_all(
        "all => all.map(text => text.getAttribute('font-size') * text.getScreenCTM().d)"
    )
    assert min(sizes) >= 12
    assert is_in_view(tab.locator("#stage .text:not(.left-out)"))
