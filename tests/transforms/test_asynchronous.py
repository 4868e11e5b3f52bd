"""The transforms on circuits with loops, latches, clocks and resets, against the manual's rules."""

import random
from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.transforms.without_memories import without_memories
from tests.strategies import clocked_circuits
from tests.timing.designs import Gate, Reference, Unsettled, designs

quick = settings(max_examples=40, deadline=None, derandomize=True)


def as_part(circuit):
    net = cn.Netlist("outer")
    net.output("y", net.add(circuit, net.input("x", circuit.inputs["x"])))
    return net.build()


def assert_follows_the_rules(made, design):
    reference, xs, ys = Reference(design), [], []
    try:
        for x in random.Random(0).choices(range(2**design.inputs), k=24):
            ys.append(reference.row(x))
            xs.append(x)
    except Unsettled:
        assume(xs)
    assert cn.simulate(made, x=xs)["y"].tolist() == ys


def unless_refused(reason, transform, *arguments):
    try:
        return transform(*arguments)
    except cn.CircuitError as error:
        if reason not in str(error):
            raise
    return None


def of_nands(design):
    parts = {
        signal: Gate(cn.NAND, part.reads[:2]) if len(getattr(part, "reads", ())) > 1 else part
        for signal, part in design.parts.items()
    }
    return replace(design, parts=parts)


@pytest.mark.parametrize("transform", [cn.to_nand, without_memories, cn.regroup])
@quick
@given(designs() | designs().map(of_nands), st.booleans())
def test_a_transform_keeps_behaviour_or_names_the_loop(transform, design, is_part):
    circuit = as_part(design.circuit()) if is_part else design.circuit()
    if made := unless_refused("on a loop", transform, circuit):
        assert_follows_the_rules(made, design)
    else:
        assert circuit.has_loops


@quick
@given(designs(), st.booleans())
def test_forcing_a_spare_signal_keeps_the_order_of_ties(design, is_part):
    net = cn.Netlist("outer")
    x = net.input("x", design.inputs)
    net.output("y", net.add(as_part(design.circuit()) if is_part else design.circuit(), x))
    net.output("spare", net.add(cn.NOT, x[0]))
    assert_follows_the_rules(cn.force(net.build(), {"spare": 1}), design)


@quick
@given(designs(), st.booleans(), st.integers(0, 1), st.data())
def test_a_forced_signal_acts_as_a_constant_in_its_place(design, is_part, value, data):
    place, signal = data.draw(st.sampled_from(list(enumerate(design.parts))))
    circuit = as_part(design.circuit()) if is_part else design.circuit()
    stuck = replace(design, parts=design.parts | {signal: Gate(cn.NOT, (1 - value,))})
    assert_follows_the_rules(cn.force(circuit, {f"y[{place}]": value}), stuck)


@quick
@given(designs(loops=False, rams=False))
def test_flip_flops_and_latches_of_nands_follow_the_rules_or_are_refused(design):
    if made := unless_refused("would not keep its timing", cn.to_nand, design.circuit(), True):
        assert (made.flip_flop_count, made.latch_count) == (0, 0)
        assert set(made.neurons) <= {cn.NAND}
        assert_follows_the_rules(made, design)


@quick
@given(clocked_circuits())
def test_every_synchronous_circuit_can_be_made_of_nands_beside_its_memories(circuit):
    assume(circuit.inputs)
    made, bits = cn.to_nand(circuit, flip_flops=True), random.Random(0).getrandbits
    assert (made.flip_flop_count, len(made.memories)) == (0, len(circuit.memories))
    rows = {port: [bits(width) for _ in range(16)] for port, width in circuit.inputs.items()}
    for port, values in cn.simulate(circuit, rows).items():
        assert cn.simulate(made, rows)[port].tolist() == values.tolist()


def test_a_ripple_counter_of_nands_counts():
    net = cn.Netlist("ripple")
    count, following = net.input("count"), net.wire(3)
    q = net.dff(following, clock=[count, following[0:2]])
    net.connect(following, net.add(cn.NOT, q))
    net.output("q", q)
    made = cn.to_nand(net.build(), flip_flops=True)
    assert cn.simulate(made, count=[1, 0] * 9)["q"].tolist()[::2] == [n % 8 for n in range(1, 10)]


def test_the_hack_cpu_of_nands_alone_runs_like_the_shipped_one():
    cpu, bits = cn.example("hack/cpu"), random.Random(0).getrandbits
    made = cn.to_nand(cpu, flip_flops=True)
    assert (made.flip_flop_count, set(made.neurons)) == (0, {cn.NAND})
    rows = {port: [bits(width) for _ in range(200)] for port, width in cpu.inputs.items()}
    results = cn.simulate(made, rows)
    for port, values in cn.simulate(cpu, rows).items():
        assert results[port].tolist() == values.tolist()


def shared_bus():
    """Two parts drive one wire, which a latch holds beside a don't-care and a RAM."""
    net = cn.Netlist("driver")
    net.output("out", net.tristate(net.add(cn.NOT, net.input("d")), net.input("enable")))
    driver, net = net.build(), cn.Netlist("bus")
    x, bus = net.input("x", 4), net.wire(name="bus")
    for d, enable in (x[0], x[1]), (x[2], x[3]):
        net.connect(bus, net.add(driver, d, enable))
    held = net.latch(net.add(cn.OR, bus, net.unknown()), x[0])
    net.output("y", [bus, held, net.rom(x[:1], width=1, data=[1, 0])])
    net.output("spare", net.add(cn.AND, x[0], x[1]))
    return net.build()


EVERY_PAIR = [x for a in range(16) for b in range(16) for x in (a, b)]


@pytest.mark.parametrize(
    "transform", [without_memories, cn.regroup, lambda c: cn.force(c, {"spare": 0})]
)
def test_unknowns_and_three_state_wires_are_kept(transform):
    made, old = (cn.Simulator(c, unknowns=True) for c in (transform(shared_bus()), shared_bus()))
    expected = old.simulate({"x": EVERY_PAIR})["y"].tolist()
    assert None in expected
    assert made.simulate({"x": EVERY_PAIR})["y"].tolist() == expected


@pytest.mark.parametrize("flip_flops", [False, True])
def test_nands_give_zero_for_what_is_unknown(flip_flops):
    made = cn.to_nand(shared_bus(), flip_flops)
    assert set(made.neurons) == {cn.NAND}
    expected = cn.simulate(shared_bus(), x=EVERY_PAIR)["y"].tolist()
    assert cn.simulate(made, x=EVERY_PAIR)["y"].tolist() == expected


def test_a_transformed_driver_can_still_share_a_wire():
    inner = cn.Netlist("driver")
    inner.output("out", inner.tristate(inner.input("d"), inner.input("enable")))
    driver, net = cn.regroup(inner.build(), x=["d", "enable"]), cn.Netlist("bus")
    x, bus = net.input("x", 4), net.wire()
    for half in x[:2], x[2:]:
        net.connect(bus, net.add(driver, half))
    net.output("y", bus)
    assert cn.simulate(net.build(), x=[0b0011, 0b1100, 0b0110])["y"].tolist() == [1, 1, 0]


def test_the_hack_computer_of_nands_runs_a_program_that_reads_and_writes_its_ram():
    doubler = cn.example("hack/computer", top="Doubler")
    results = cn.Simulator(cn.to_nand(doubler, flip_flops=True)).record(40)
    assert results["written"][results["write"] == 1].tolist() == [2**n - 1 for n in range(1, 11)]
