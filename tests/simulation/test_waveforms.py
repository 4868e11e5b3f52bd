"""What happens within a cycle, read back from VCD files and compared with the manual's rules."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from vcdvcd import VCDVCD

import circuitnet as cn
from tests.timing.designs import CLOCK, Reference, Unsettled, designs


def dumped(folder, *arguments, **named):
    """Each signal's changes, by its own name."""
    cn.save_vcd(folder / "x.vcd", *arguments, **named)
    dump = VCDVCD(str(folder / "x.vcd"))
    return {name.split(".")[-1].split("[")[0]: dump[name] for name in dump.signals}


def three_steps(reference, x):
    design = reference.design
    reference.values[CLOCK + 1 : CLOCK + 1 + design.inputs] = [
        x >> bit & 1 for bit in range(design.inputs)
    ]
    for level in 0, 1, 0:
        reference.settle(level)
        yield sum(reference.values[signal] << bit for bit, signal in enumerate(design.parts))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(designs(), st.lists(st.integers(0, 15), min_size=4, max_size=10), st.integers(0, 3))
def test_every_step_of_a_cycle_follows_the_rules_from_any_state(
    tmp_path_factory, design, xs, earlier
):
    assume(design.uses_clock)
    xs, reference = [x % 2**design.inputs for x in xs], Reference(design)
    assume(reference.settles_at_rest)
    try:
        expected = [list(three_steps(reference, x)) for x in xs]
    except Unsettled:
        assume(False)
    simulator = cn.Simulator(design.circuit())
    for x in xs[:earlier]:
        simulator.simulate(x=x)
    y = dumped(tmp_path_factory.mktemp("vcd"), simulator, {"x": xs[earlier:]})["y"]
    found = [[int(y[10 * n + ns], 2) for ns in (0, 3, 8)] for n in range(len(xs) - earlier)]
    assert found == expected[earlier:]


def test_a_gated_clock_pulses_and_a_falling_edge_comes_late(tmp_path):
    net = cn.Netlist("edges")
    d, clock = net.input("d"), net.clock()
    net.output("gated", net.add(cn.AND, clock, d))
    net.output("late", net.dff(d, clock=net.add(cn.NOT, clock)))
    found = dumped(tmp_path, net.build(), {"d": [1, 0]})
    assert found["clock"].tv == [(0, "0"), (3, "1"), (8, "0"), (13, "1"), (18, "0")]
    assert found["gated"].tv == [(0, "0"), (3, "1"), (8, "0")]
    assert found["late"].tv == [(0, "0"), (8, "1"), (18, "0")]


def toggle():
    return cn.parse("circuit toggle(clk) -> q\n    q = dff(not(q), clock=clk)\n")


def test_steps_have_no_clock_but_their_own_ports(tmp_path):
    found = dumped(tmp_path, toggle(), {"clk": [0, 1, 0, 1]})
    assert list(found) == ["clk", "q"]
    assert found["q"].tv == [(0, "0"), (10, "1"), (30, "0")]


def test_a_pulsed_port_names_the_clock_across_blocks(tmp_path):
    cycles = 1_100_000
    lanes = cn.waves(cn.Simulator(toggle(), clock="clk"), cycles=cycles).chart.lanes
    assert [lane.name for lane in lanes] == ["clk", "q"]
    assert np.array_equal(lanes[1].times[1:], 4 * np.arange(cycles) + 1)
    assert list(dumped(tmp_path, cn.Simulator(toggle(), clock="clk"), cycles=2)) == ["clk", "q"]


def test_a_unit_of_time_is_a_nanosecond_and_has_no_clock(tmp_path):
    found = dumped(tmp_path, cn.with_delays(cn.NOT, 3), {"x1": [0, 1, 1, 1, 1, 1]})
    assert [signal.tv for signal in found.values()] == [[(0, "0"), (1, "1")], [(0, "1"), (4, "0")]]


@pytest.mark.parametrize("width", [4, 70])
def test_unknown_bits_are_x_one_by_one(tmp_path, width):
    circuit = cn.parse(f"circuit gate(a[{width}], b[{width}]) -> y[{width}]\n    y = and(a, b)\n")
    inputs = {"a": np.ma.masked_array([0, 0, 0, 3], [1, 1, 1, 0]), "b": [5, 0, 6, 6]}
    y = dumped(tmp_path, cn.Simulator(circuit, unknowns=True), inputs)["y"]
    assert [y[10 * n].zfill(width) for n in range(4)] == [
        digits.zfill(width) for digits in ("0x0x", "0000", "0xx0", "0010")
    ]


def test_unknowns_are_followed_within_a_cycle_from_a_simulators_state(tmp_path):
    circuit = cn.parse("circuit late(d) -> q\n    q = dff(d, clock=not(clock()))\n")
    simulator = cn.Simulator(circuit, unknowns=True)
    simulator.simulate(d=None)
    found = dumped(tmp_path, simulator, {"d": np.ma.masked_array([1, 0], [0, 1])})
    assert found["q"].tv == [(0, "x"), (8, "1"), (18, "x")]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(designs(loops=False), st.lists(st.none() | st.integers(0, 1), min_size=5, max_size=8))
def test_with_unknowns_a_cycle_begins_with_what_the_simulator_gives(tmp_path_factory, design, xs):
    assume(design.uses_clock)
    circuit = design.circuit()
    try:
        expected = cn.Simulator(circuit, unknowns="bits").simulate(x=xs)["y"]
    except cn.CircuitError:
        assume(False)
    simulator = cn.Simulator(circuit, unknowns=True)
    simulator.simulate(x=xs[:2])
    y = dumped(tmp_path_factory.mktemp("vcd"), simulator, {"x": xs[2:]})["y"]
    for n, (values, unknown) in enumerate(zip(*(part[2:] for part in expected), strict=True)):
        found = [int(y[10 * n].replace("x", bit), 2) for bit in "01"]
        assert found == [values, values | unknown]
