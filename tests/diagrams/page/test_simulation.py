"""The page's simulator, which must agree with Python's, and its clock, past and memories."""

import random
from fractions import Fraction

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

import circuitnet as cn
from circuitnet.model.numbers import spell
from tests.diagrams.page.using import (
    button,
    card,
    chain,
    drawn,
    enter,
    find,
    flip,
    lanes,
    outputs,
    shape,
)
from tests.diagrams.test_timing import RING, RIPPLE, SR
from tests.strategies import memory_circuits, reference_cycles
from tests.timing.designs import designs

FRACTIONS = """
circuit fractions(a, b, c) -> tenths, thirds, huge, tiny, mixed
    tenths = 0.1*a + 0.2*b > 0.3
    thirds = 1/3*a + 1/3*b + 1/3*c > 2/3
    huge = 9007199254740993*a - 9007199254740992*b - c > 0
    tiny = a + 0.000000000000000000000000000001*b > 1
    mixed = 1/7*thirds - 2/7*huge + 0.5*tiny + 1/7*c > 0
"""


@pytest.mark.parametrize(
    "circuit", [cn.builders.full_adder(), cn.parse(FRACTIONS)], ids=["adder", "fractions"]
)
def test_clicking_through_every_input_gives_the_truth_table(show, circuit):
    tab, table = show(circuit), cn.truth_table(circuit)
    now = dict.fromkeys(circuit.inputs, 0)
    for row in [1, 3, 2, 6, 7, 5, 4, 0]:
        for name in circuit.inputs:
            if now[name] != table[name][row]:
                shape(tab, name, "input").click()
                now[name] ^= 1
        right = [str(table[name][row]) for name in circuit.outputs]
        assert outputs(tab) == right
        assert [drawn(tab, name, "output") for name in circuit.outputs] == right


def test_sums_are_exact_where_doubles_would_round(show):
    tab = show(cn.parse(FRACTIONS), {"a": 1, "b": 1, "c": 0})
    assert outputs(tab) == ["0", "0", "1", "1", "1"]
    assert drawn(tab, "tenths", "neuron", "sum") == "sum 0"
    shape(tab, "huge", "neuron").hover()
    assert card(tab)[1:] == [
        ["a", "9007199254740993", "1", "9007199254740993"],
        ["b", "−9007199254740992", "1", "−9007199254740992"],
        ["c", "−1", "0", "0"],
        ["bias b", "", "", "0"],
        ["w·x + b", "", "", "1"],
    ]
    shape(tab, "thirds", "neuron").hover()
    assert card(tab)[-2:] == [["bias b", "", "", "−2/3"], ["w·x + b", "", "", "0"]]
    assert tab.text_content(".verdict") == "0 ≤ 0, so it does not fire: 0"
    tab.hover("h1")
    expect(tab.get_by_role("tooltip")).to_be_hidden()


@pytest.mark.parametrize(
    ("weight", "text"),
    [
        (10**400 // 3, "≈3.333e399"),
        (Fraction(-2, 3 * 10**400), "≈−6.667e−401"),
        (0.1**0.5, "≈0.3162"),
    ],
    ids=["huge", "tiny", "long"],
)
def test_a_long_sum_is_rounded_in_the_picture_and_whole_on_its_card(show, weight, text):
    neuron = cn.Neuron([weight])
    tab = show(neuron, {"x1": 1})
    tab.hover(".neuron")
    assert drawn(tab, "y", "neuron", "sum") == f"sum {text}"
    assert card(tab)[-1][-1] == spell(neuron.sum(1)).replace("-", "−")
    assert outputs(tab) == [str(int(weight > 0))]


def test_a_part_shows_the_values_on_its_pins(show):
    tab = show(cn.builders.adder(8), {"a": 0b110, "b": 0b011}, expand=0)
    assert tab.scene.view == "parts"
    [_, second, *_] = [item for item in tab.scene.items if item.kind == "part"]
    assert [drawn(tab, second.name, "part", f"value{pin}") for pin in (0, 1)] == ["0", "1"]
    shape(tab, second.name, "part").hover()
    assert card(tab) == [["a", "1"], ["b", "1"], ["cin", "0"], ["sum", "0"], ["cout", "1"]]


def test_a_cone_still_has_every_port_in_the_panel(show):
    tab = show(cn.builders.adder(4), {"a": 9, "b": 3}, cone="sum[1]")
    enter(tab, "b", "8")
    assert outputs(tab) == ["1", "1"]


def test_an_overview_multiplies_wide_numbers(show):
    circuit = cn.builders.multiplier(70)
    tab = show(circuit, overview=True)
    a, b = (random.Random(seed).getrandbits(70) for seed in (1, 2))
    enter(tab, "a", str(a))
    enter(tab, "b", hex(b))
    assert outputs(tab) == [str(a * b)]
    values = cn.trace(circuit, a=a, b=b).values
    block = next(item for item in tab.scene.items if item.kind == "block")
    assert tab.text_content(f"#{block.id}-value text") == f"{values[block.nodes].sum():,} at 1"


def test_an_overview_of_many_ports_gives_the_simulators_outputs(show, corpus):
    circuit = cn.load(corpus / "iscas85" / "c7552.bench")
    bits = random.Random(0)
    inputs = {name: bits.getrandbits(1) for name in circuit.inputs}
    tab = show(circuit, inputs, overview=True)
    tab.locator("#inputs button").last.click()
    inputs[[*inputs][-1]] ^= 1
    assert outputs(tab) == [*map(str, cn.simulate(circuit, inputs).values())]


def test_circuits_with_no_neuron_or_no_input_work(show):
    tab = show(cn.parse("circuit wires(a) -> y, one\n y = a\n one = 1"), motion="no-preference")
    shape(tab, "a", "input").click()
    tab.keyboard.press("p")
    assert outputs(tab) == ["1", "1"]
    assert outputs(show(cn.parse("circuit fixed() -> y\n y = nand(0, 1)"))) == ["1"]


STORES = """
circuit stores(slot[2], write) -> word[64], table[64], ring[3], late
    table = rom(ring[0:2], width=64, data=[0xffffffffffffffff, 0x20000000000001, 7])
    word[0:64] = ram(xor(slot, ring[1:3]), sum, write)
    sum, carry = adder(word, table)
    ring[0:3] = dff([ring[2], ring[0], ring[1]], init=0b001)
    late = dff(dff(carry))
"""


@pytest.mark.parametrize("options", [{}, {"overview": True}, {"cone": "ring"}])
def test_the_clock_and_reset_follow_the_simulator(show, options):
    circuit, choices = cn.parse(STORES), random.Random(3)
    tab, simulator = show(circuit, **options), cn.Simulator(circuit)
    inputs = {"slot": 0, "write": 0}
    for cycles in (14, 4):
        for cycle in range(1, cycles):
            if cycle % 4 == 1:
                inputs = {"slot": choices.randrange(4), "write": 1 - inputs["write"]}
                enter(tab, "slot", str(inputs["slot"])).blur()
                tab.locator("#inputs").get_by_role("switch", name="write").click()
            assert outputs(tab) == [*map(str, simulator.simulate(inputs).values())]
            assert tab.text_content("#cycle") == f"Cycle {cycle}"
            tab.keyboard.press("c")
        tab.keyboard.press("r")
        simulator.reset()


def test_a_page_goes_on_from_the_cycle_that_was_drawn(show):
    circuit, inputs = cn.parse(STORES), {"slot": 1, "write": 1}
    tab = show(circuit, inputs, cycles=8)
    right = cn.Simulator(circuit).record(12, inputs)
    for cycle in range(7, 12):
        assert outputs(tab) == [str(column[cycle]) for column in right.values()]
        assert drawn(tab, "RAM", "memory", "value0") == str(right["word"][cycle])
        assert drawn(tab, "ring", "register") == str(right["ring"][cycle])
        button(tab, "Clock").click()
    shape(tab, "write to word", "write").hover()
    assert card(tab)[-1] == ["write", "1"]
    button(tab, "Reset").click()
    assert tab.text_content("#status").startswith("Cycle 1, Settled")
    assert tab.locator("#registers output").first.text_content() == "1"


def test_a_circuit_that_stores_nothing_has_no_clock_but_reads_its_rom(show):
    tab = show(cn.parse("circuit squares(x[2]) -> y[4]\n y = rom(x, width=4, data=[0, 1, 4, 9])"))
    enter(tab, "x", "3")
    assert outputs(tab) == ["9"]
    expect(tab.locator("#tick")).to_be_hidden()


def test_a_latch_keeps_its_bit_and_has_reset_but_no_clock(show):
    tab = show(cn.parse(SR), {"s": 1, "r": 0})
    for name, q in [("r", 0), ("s", 1), ("s", 1), ("r", 0), ("r", 0), ("s", 1), ("s", 1)]:
        flip(tab, name)
        assert outputs(tab) == [str(q), str(1 - q)]
        assert drawn(tab, "q", "neuron") == str(q)
    expect(tab.locator("#tick")).to_be_hidden()
    button(tab, "Reset").click()
    assert (outputs(tab), drawn(tab, "r", "input")) == (["0", "1"], "0")


def test_a_clock_port_is_an_ordinary_input(show):
    tab = show(cn.parse(RIPPLE))
    for flips in range(1, 8):
        flip(tab, "count")
        assert outputs(tab) == [str((flips + 1) // 2)]
    shape(tab, "next q[0]", "next").hover()
    assert card(tab) == [["d", "1"], ["> clock", "1"]]
    tab.keyboard.press("r")
    assert outputs(tab) == ["0"]


def test_a_page_goes_on_from_the_cycle_that_was_drawn_with_clocks_of_its_own(show):
    tab = show(cn.Simulator(cn.parse(RIPPLE), clock="count").circuit, cycles=4)
    for count in (3, 4, 5):
        assert outputs(tab) == [str(count)]
        button(tab, "Clock").click()


def test_a_loop_that_does_not_settle_is_reported_and_changes_nothing(show):
    tab = show(cn.parse(RING))
    flip(tab, "run")
    expect(tab.locator("#unsettled")).to_contain_text("does not settle")
    assert (outputs(tab), drawn(tab, "run", "input")) == (["1"], "0")
    tab.keyboard.press("r")
    assert tab.text_content("#unsettled") == ""


def test_a_page_opens_even_if_zero_inputs_do_not_settle(show):
    tab = show(cn.parse(RING.replace("nand", "nor")))
    assert tab.text_content("#progress") == "Not settled"
    flip(tab, "run")
    assert (outputs(tab), tab.text_content("#unsettled")) == (["0"], "")


def test_a_delayed_neuron_answers_after_its_delay(show):
    tab, seen = show(cn.with_delays(chain(1), 3), {"x": 1}), []
    for _ in range(5):
        seen.append(drawn(tab, "y", "neuron"))
        tab.keyboard.press("c")
    assert seen == ["1", "1", "1", "0", "0"]


@settings(
    max_examples=10, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(designs(), st.lists(st.integers(0, 15) | st.sampled_from("cccr"), min_size=12, max_size=12))
def test_any_design_follows_the_simulator(show, design, actions):
    circuit = design.circuit()
    tab, simulator = show(circuit), cn.Simulator(circuit)
    x = 0

    def settle(inputs):
        try:
            return simulator.settle(x=inputs)["y"]
        except cn.CircuitError:
            return None

    y = settle(x)
    for action in actions:
        fails = False
        if action == "r":
            tab.keyboard.press("r")
            simulator.reset()
            x = 0 if circuit.row == "step" else x
            y = settle(x)
        elif action == "c":
            if circuit.row != "cycle":
                continue
            tab.keyboard.press("c")
            try:
                simulator.run(1, x=x)
                y = settle(x)
            except cn.CircuitError:
                fails = True
        else:
            bit = action % design.inputs
            tab.locator("#inputs [role=switch]").nth(bit).dispatch_event("click")
            result = settle(x ^ 1 << bit)
            fails = result is None
            if not fails or y is None:
                x, y = x ^ 1 << bit, result
        assert bool(tab.text_content("#unsettled")) == (fails or y is None)
        assert y is None or outputs(tab) == [str(y)]


@settings(
    max_examples=4, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(memory_circuits(), st.lists(st.integers(0, 255), min_size=5, max_size=5))
def test_memories_with_any_ports_follow_the_reference_and_reset(show, circuit, values):
    tab = show(circuit, {"x": 255}, cycles=3)
    for skipped in ([255, 255], []):
        rows = [{"x": x} for x in skipped + values]
        for x, right in zip(
            values, [*reference_cycles(circuit, rows)][len(skipped) :], strict=True
        ):
            enter(tab, "x", str(x)).blur()
            assert outputs(tab) == [str(right["y"])]
            tab.keyboard.press("c")
        tab.keyboard.press("r")


def test_undo_retraces_every_cycle_with_its_inputs_and_memories(show):
    circuit, choices = cn.parse(STORES), random.Random(5)
    tab = show(circuit)
    slots = [choices.randrange(4) for _ in range(7)]
    right = cn.simulate(circuit, slot=slots, write=[1] * 7)
    flip(tab, "write")
    button(tab, "Memory").click()
    tab.select_option("#which-memory", label="word: RAM, 4 words of 64 bits")
    words = []
    for slot in slots:
        enter(tab, "slot", str(slot)).blur()
        words.append(memory_words(tab))
        tab.keyboard.press("c")
    simulator = cn.Simulator(circuit)
    simulator.simulate(slot=slots, write=[1] * 7)
    assert memory_words(tab) == [*map(str, simulator.memory("word"))]

    for cycle in reversed(range(7)):
        tab.keyboard.press("z")
        assert outputs(tab) == [str(column[cycle]) for column in right.values()]
        assert (tab.input_value("#input-0"), memory_words(tab)) == (str(slots[cycle]), words[cycle])
    expect(button(tab, "Undo")).to_be_disabled()
    assert tab.text_content("#cycle") == "Cycle 1"


def memory_words(tab):
    return tab.locator("#words textarea").evaluate_all("all => all.map(each => each.value)")


def test_the_clock_runs_at_the_chosen_speed_and_the_timing_diagram_shows_the_past(show):
    tab = show(cn.builders.counter(4), {"d": 0, "load": 0, "enable": 1})
    tab.evaluate(SIMULATED_FRAMES)
    tab.select_option("#speed", label="5 Hz")
    button(tab, "Run").click()
    tab.evaluate("pass(1900)")  # The first pulse comes at once.
    assert lanes(tab)["q"] == [*map(str, range(11))]
    tab.select_option("#speed", label="100 Hz")
    tab.evaluate("pass(1000)")
    button(tab, "Stop").click()
    tab.evaluate("pass(1000)")
    assert tab.text_content("#cycle") == "Cycle 112"
    assert lanes(tab)["q"][-3:] == ["13", "14", "15"]

    # A signal that is watched only now has its past too.
    find(tab, "half_adder[1].carry")
    button(tab, "Watch").click()
    button(tab, "↑ Up").click()
    tab.press("#timing-scroll", "Home")
    assert lanes(tab)["half_adder[1].carry"][:12] == [str(int(n % 4 == 3)) for n in range(12)]


# Puts the page's time in the test's hands: `pass` lets some go by, in frames of 10 ms.
SIMULATED_FRAMES = """() => {
    let [now, next] = [0, null];
    performance.now = () => now;
    window.requestAnimationFrame = (run) => ((next = run), 1);
    window.cancelAnimationFrame = () => (next = null);
    window.pass = (time) => {
        for (const end = now + time; now < end; ) {
            now += 10;
            next?.();
        }
    };
}"""


def test_a_clock_port_can_be_run_and_its_steps_undone(show):
    tab = show(cn.parse(RIPPLE))
    tab.evaluate(SIMULATED_FRAMES)
    tab.select_option("#speed", label="1 Hz")
    button(tab, "Run").click()
    tab.evaluate("pass(2200)")
    assert lanes(tab) == {"count": [*"010101"], "q": [*"011223"]}
    tab.keyboard.press("z")
    tab.keyboard.press("z")
    assert (outputs(tab), tab.text_content("#cycle")) == (["2"], "Step 4")
    flip(tab, "count")
    flip(tab, "count")
    assert outputs(tab) == ["3"]
