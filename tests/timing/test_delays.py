"""Circuits with delays, against Icarus Verilog and against waveforms worked out by hand."""

import itertools
import pickle
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import circuitnet as cn
from circuitnet.model.names import all_signals, find_signal, node_names
from circuitnet.timing.delays import with_node_delays
from circuitnet.timing.gate_delays import node_delays
from tests.timing.designs import CLOCK, Gate, Ram, Reference, Unsettled, designs

TIME = 60


def verilog(design, units, rest, x, clock):
    """A test bench with transport delays, in which a unit of time is ten ticks.

    Whatever stores looks at its pins one tick into a unit, so that it does not race with them.
    """
    given = "wire s0 = 0, s1 = 1; reg s2 = 0; reg [3:0] x = 0;"
    lines = ["module bench;", given]
    lines += [f"wire s{CLOCK + 1 + bit} = x[{bit}];" for bit in range(design.inputs)]
    lines += [f"reg s{signal} = {rest[signal]};" for signal in design.parts]
    for n, part in design.parts.items():
        if isinstance(part, Gate):
            weights, bias = part.neuron.integers
            terms = [f"(s{read} ? {w} : 0)" for read, w in zip(part.reads, weights, strict=True)]
            lines.append(f"wire f{n} = {' + '.join(terms)} + {bias} > 0;")
            lines.append(f"always begin s{n} <= #{10 * units[n]} f{n}; @(f{n}); end")
            continue
        lines.append(f"reg last{n} = {rest[part.clock]};")
        takes = f"s{part.clock} && !last{n}"
        if isinstance(part, Ram):
            lines.append(f"reg [1:0] m{n} = 0; always @* s{n} = m{n}[s{part.address}];")
            store = f"if ({takes} && s{part.write}) m{n}[s{part.address}] <= #9 s{part.data};"
        else:
            late = f"s{n} <= #{10 * units[n] - 1}"
            store = (
                f"if (s{part.reset}) {late} {part.reset_to}; else if (s{part.set}) {late} 1;"
                f" else if ({f's{part.clock}' if part.is_latch else takes}) {late} s{part.d};"
            )
        lines.append(f"always begin #1 {store} last{n} = s{part.clock}; #9; end")
    shown = ", ".join(f"s{signal}" for signal in reversed(design.parts))
    lines.append("initial begin")
    for value, level in zip(x, clock, strict=True):
        lines.append(f'x = {value}; s2 = {level}; #5 $display("%0d", {{{shown}}}); #5;')
    return "\n".join([*lines, "$finish(0); end endmodule"])


@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs Icarus Verilog")
@pytest.mark.parametrize("loops", [False, True])
@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data(), seed=st.integers(0, 2**32))
def test_random_circuits_agree_with_icarus_in_every_unit_of_time(
    tmp_path_factory, loops, data, seed
):
    design, random = data.draw(designs(loops=loops)), np.random.default_rng(seed)
    reference, circuit = Reference(design), design.circuit()
    try:
        reference.settle(0, edges=False)
    except Unsettled:
        assume(False)
    units = {}
    for signal, part in design.parts.items():
        may_be_instant = isinstance(part, Gate) and signal not in reference.looped
        units[signal] = 0 if isinstance(part, Ram) else int(random.integers(not may_be_instant, 4))
    own = node_delays(circuit, 1)
    own[circuit.output_nodes.nodes] = list(units.values())
    delayed = with_node_delays(circuit, own)
    x = random.integers(2**design.inputs, size=TIME).repeat(random.integers(1, 7, TIME))[:TIME]
    clock = random.integers(2, size=TIME).repeat(random.integers(1, 5, TIME))[:TIME]

    folder = tmp_path_factory.mktemp("delays")
    (folder / "bench.v").write_text(verilog(design, units, reference.last, x, clock))
    subprocess.run(["iverilog", "bench.v"], cwd=folder, check=True)
    expected = subprocess.check_output(["vvp", "a.out"], cwd=folder, text=True).split()
    assert delayed.is_synchronous
    inputs = {"x": x} | ({"clock": clock} if circuit.uses_clock else {})
    assert cn.simulate(delayed, inputs)["y"].tolist() == list(map(int, expected))


def ring(length, gated):
    net = cn.Netlist("ring", feedback=True)
    y = net.wire(name="y")
    last = net.add(cn.NAND, net.input("run"), y) if gated else net.add(cn.NOT, y)
    for _ in range(length - 1):
        last = net.add(cn.NOT, last)
    net.connect(y, last)
    net.output("y", y)
    return net.build()


@pytest.mark.parametrize(("length", "delay"), [(1, 1), (3, 1), (5, 2), (9, 3)])
@pytest.mark.parametrize("gated", [False, True])
def test_a_ring_oscillator_turns_over_once_each_time_round(length, delay, gated):
    simulator = cn.Simulator(cn.with_delays(ring(length, gated), delay))
    y = simulator.record(200, **({"run": 1} if gated else {}))["y"]
    assert set(np.diff(np.flatnonzero(np.diff(y)))) == {length * delay}


def test_a_loop_without_any_delay_is_refused():
    with pytest.raises(cn.CircuitError, match="the loop through y has no delay"):
        cn.with_delays(ring(3, True), 0)
    y = cn.simulate(cn.with_delays(ring(3, True), {"not": 0}), run=[1] * 4)["y"]
    assert y.tolist() == [1, 0, 1, 0]


def one_gate(gate, width):
    net = cn.Netlist("top")
    net.output("y", net.add(gate, *net.input("x", width)))
    return net.build()


def latency(circuit, delays, x=1):
    y = cn.simulate(cn.with_delays(circuit, delays), x=[x] * 20)["y"]
    [change] = np.flatnonzero(np.diff(y))
    return change + 1


def test_an_xor_is_known_by_what_it_computes():
    assert latency(one_gate(cn.example("xor_perceptrons"), 2), {"xor": 7, "or": 3}) == 7
    assert latency(one_gate(cn.builders.xor(), 2), {"xor": 5}) == 5
    assert latency(one_gate(cn.builders.xor(), 2), {"nand": 5}) == 10
    impostor = cn.parse("circuit xor(a, b) -> y\n    y = or(a, b)\n")
    assert latency(one_gate(impostor, 2), {"xor": 7, "or": 3}) == 3


@pytest.mark.parametrize(("gate", "units"), [("XOR", 6), ("XNOR", 4)])
def test_a_wide_xor_is_one_gate(tmp_path, gate, units):
    path = tmp_path / "wide.bench"
    path.write_text(f"INPUT(x)\nINPUT(b)\nINPUT(c)\nOUTPUT(y)\ny = {gate}(x, b, c)\n")
    delayed = cn.with_delays(cn.load(path), {"xor": 6, "xnor": 4})
    y = cn.simulate(delayed, x=[1] * 9, b=0, c=0)["y"]
    assert np.flatnonzero(np.diff(y)).tolist() == [units - 1]


@pytest.mark.parametrize(
    ("neuron", "kind"),
    [
        (cn.Neuron([-2, -3], 4), "nand"),
        (cn.Neuron([2, 3], -4), "and"),
        (cn.Neuron([2, 3], -1), "or"),
        (cn.Neuron([-2, -3], 1), "nor"),
        (cn.Neuron([-4], 1), "not"),
        (cn.Neuron([4], 0), "buffer"),
        (cn.Neuron([1, 1, 1], -1), "threshold"),
    ],
)
def test_a_neuron_has_the_delay_of_the_gate_that_it_computes(neuron, kind):
    width = len(neuron.weights)
    assert latency(one_gate(neuron, width), {kind: 4}, 2**width - 1) == 4


def test_without_delay_nothing_changes():
    a, b = np.array(list(itertools.product(range(8), repeat=2))).T
    assert (
        cn.simulate(cn.with_delays(cn.builders.adder(3), 0), a=a, b=b)["sum"] == (a + b) % 8
    ).all()


def test_every_name_and_path_still_probes_its_signal():
    circuit = cn.builders.multiplier(3)
    names = [*dict(all_signals(circuit)), *node_names(circuit)[2:]]
    delayed = pickle.loads(pickle.dumps(cn.with_delays(circuit)))
    assert type(delayed) is type(cn.with_delays(circuit))
    assert all(len(find_signal(delayed, n)) == len(find_signal(circuit, n)) for n in names)
    settled = cn.Simulator(delayed, probes=names).simulate(a=[5] * 40, b=7)
    expected = cn.Simulator(circuit, probes=names).simulate(a=5, b=7)
    assert {name: values[-1] for name, values in settled.items()} == expected


def test_the_implicit_clock_becomes_an_input():
    clock = np.tile([0] * 10 + [1] * 10, 10)
    q = cn.simulate(cn.with_delays(cn.builders.counter(3)), d=0, load=0, enable=1, clock=clock)["q"]
    assert q[9::20].tolist() == [count % 8 for count in range(10)]


@pytest.mark.parametrize(
    ("delays", "message"),
    [
        (-1, "whole number of units from 0, not -1"),
        (1.5, "whole number"),
        ({"nnad": 1}, "not a kind of gate.*nand"),
        ({"dff": 0}, "delay of dff is a whole number of units from 1"),
        (10**30, "too many units"),
        (10**7, "too many units of delay"),
    ],
)
def test_bad_delays_are_refused(delays, message):
    with pytest.raises(cn.CircuitError, match=message):
        cn.with_delays(cn.builders.adder(4), delays)


def test_a_gate_that_an_unknown_bit_reaches_starts_unknown():
    net = cn.Netlist("start")
    inverse = net.add(cn.NOT, net.dff(1, None))
    net.output("y", inverse)
    net.output("known", net.add(cn.AND, inverse, 0))
    delayed, clock = cn.with_delays(net.build(), 2), [0, 1, 1, 1, 1, 1]
    assert cn.simulate(delayed, clock=clock)["y"].tolist() == [1, 1, 1, 1, 0, 0]
    followed = cn.Simulator(delayed, unknowns=True).simulate(clock=clock)
    assert followed["y"].tolist() == [None] * 4 + [0, 0]
    assert followed["known"].tolist() == [0] * 6


def test_a_three_state_wire_is_one_gate_that_still_floats():
    circuit = cn.parse("circuit bus(d, on) -> y\n    y = tristate(d, on)\n")
    simulator = cn.Simulator(cn.with_delays(circuit, {"tristate": 2}), unknowns=True)
    y = simulator.simulate(d=1, on=[1, 1, 0, 0, 0])["y"]
    assert y.tolist() == [None, None, 1, 1, None]


@pytest.mark.parametrize("stored", ["latch(not(d), not(e))", "dff(d, clock=e, set=not(e))"])
@pytest.mark.parametrize("unknowns", [False, True])
def test_open_latches_and_resets_have_acted_before_time_starts(stored, unknowns):
    circuit = cn.parse(
        f"circuit c(d, e) -> q, n, rose\n q = {stored}\n n = not(q)\n rose = dff(1, clock=q)"
    )
    shown = cn.Simulator(cn.with_delays(circuit, 2), unknowns=unknowns).record(5, d=0, e=0)
    assert [row.tolist() for row in shown.values()] == [[1] * 5, [0] * 5, [0] * 5]


def test_a_latch_that_is_open_to_an_unknown_starts_unknown_and_steady():
    net = cn.Netlist("start")
    net.output("q", net.latch(net.add(cn.NOT, net.unknown()), net.add(cn.NOT, net.input("e"))))
    delayed = cn.with_delays(net.build())
    assert cn.simulate(delayed, e=[0] * 3)["q"].tolist() == [1] * 3
    assert cn.Simulator(delayed, unknowns=True).simulate(e=[0] * 3)["q"].tolist() == [None] * 3


@pytest.mark.parametrize("unknowns", [False, True])
def test_a_circuit_with_delays_cannot_be_pulsed(unknowns):
    with pytest.raises(cn.CircuitError, match="give its clock a value for each unit"):
        cn.Simulator(cn.with_delays(cn.builders.counter(2)), clock="clock", unknowns=unknowns)
