"""A single run as bundles, which small circuits get here although they would not gain by it."""

import random

import numpy as np
import pytest
from hypothesis import given, settings

import circuitnet as cn
from circuitnet.engine.compiler.bundles import bundled_cycle
from circuitnet.engine.compiler.clocked import cycle_graph
from circuitnet.engine.native import layouts
from circuitnet.engine.native.llvm import Processor
from tests.strategies import clocked_circuits, memory_circuits, reference_cycles
from tests.timing.designs import designs


@pytest.fixture(scope="module", params=["AVX-512 VBMI", "AVX2"])
def each_code(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CIRCUITNET_AVX512", "0" if request.param == "AVX2" else "1")
        host = Processor.host()
        if not (host.has_avx2 if request.param == "AVX2" else host.has_byte_permutes):
            pytest.skip(f"this processor lacks {request.param}")
        yield


def in_bundles(circuit, inputs):
    """The outputs of each cycle, and the simulator."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layouts, "_pays", lambda *_: True)
        simulator = cn.Simulator(circuit, "jit")
        return simulator.simulate(inputs), simulator


def cycle_of(circuit):
    return cycle_graph(circuit, circuit.output_nodes.nodes)


def accumulator(width):
    net = cn.Netlist()
    following = net.wire(width)
    total = net.dff(following)
    result, carry = net.add(cn.builders.adder(width), total, net.input("x", width))
    net.connect(following, result)
    net.output("total", total)
    net.output("carry", carry)
    return net.build()


def tangle(gates, flip_flops, nearest=None):
    """Random gates, each of which reads any earlier signals, or else the `nearest` few."""
    rng, net = random.Random(0), cn.Netlist()
    stored = net.wire(flip_flops)
    bits = [*net.input("x", 60), *net.dff(stored, rng.getrandbits(flip_flops))]
    for _ in range(gates):
        gate = rng.choice([cn.NAND, cn.NOR, cn.builders.xor()])
        bits.append(net.add(gate, *rng.sample(bits[-(nearest or 0) :], 2)))
    net.connect(stored, rng.choices(bits, k=flip_flops))
    net.output("y", bits[-40:])
    return net.build()


@pytest.mark.usefixtures("each_code")
@settings(max_examples=40)
@given(clocked_circuits() | memory_circuits())
def test_random_circuits_follow_the_rules_of_a_cycle(circuit):
    rng = random.Random(0)
    rows = [{name: rng.getrandbits(w) for name, w in circuit.inputs.items()} for _ in range(12)]
    results, _ = in_bundles(circuit, {name: [row[name] for row in rows] for name in rows[0]})
    for cycle, expected in enumerate(reference_cycles(circuit, rows)):
        assert {name: values[cycle] for name, values in results.items()} == expected


@pytest.mark.usefixtures("each_code")
@given(designs() | designs(ports=True))
def test_latches_clocks_and_loops_settle_as_in_the_layers_engine(design):
    def outcome(simulate):
        try:
            return simulate()
        except cn.CircuitError as error:
            return str(error)

    circuit, rng = design.circuit(), np.random.default_rng(0)
    inputs = {name: rng.integers(2**width, size=16) for name, width in circuit.inputs.items()}
    expected = outcome(lambda: cn.Simulator(circuit, "layers").simulate(inputs))
    np.testing.assert_equal(outcome(lambda: in_bundles(circuit, inputs)[0]), expected)


@pytest.mark.usefixtures("each_code")
@pytest.mark.parametrize("width", [62, 63, 64, 200])
def test_a_carry_runs_the_whole_length_of_an_adder(width):
    rng = random.Random(0)
    addends = [2**width - 1, 1, *(rng.getrandbits(width) for _ in range(20))]
    results, _ = in_bundles(accumulator(width), {"x": np.array(addends, object)})
    total = 0
    for cycle, addend in enumerate(addends):
        assert results["total"][cycle] == total
        carry, total = divmod(total + addend, 2**width)
        assert results["carry"][cycle] == carry


@pytest.mark.usefixtures("each_code")
def test_a_circuit_of_many_pages_and_stretches_equals_the_layers_engine():
    circuit = tangle(9000, 9000)
    inputs = {"x": np.random.default_rng(0).integers(2**60, size=10)}
    results, simulator = in_bundles(circuit, inputs)
    layers = cn.Simulator(circuit, "layers")
    np.testing.assert_equal(results, layers.simulate(inputs))
    np.testing.assert_equal(simulator.state.bits(), layers.state.bits())


def test_a_ripple_carry_adder_takes_few_levels():
    [levels] = bundled_cycle(cycle_of(accumulator(60))).stages
    assert len(levels) <= 6


@pytest.mark.usefixtures("each_code")
def test_only_a_broad_circuit_on_a_processor_that_suits_them_gets_bundles():
    def layout(circuit, processor):
        return type(layouts.choose_layout("jit", cycle_of(circuit), processor))

    host, broad = Processor.host(), tangle(1500, 1000)
    lacked = "avx512vbmi" if host.has_avx512 else "avx2"
    older = Processor(host.name, host.features.replace(f"+{lacked}", f"-{lacked}"))
    assert layout(broad, host) is layouts.PackedBits
    assert layout(broad, older) is layouts.NarrowSlots
    assert layout(tangle(300, 8, nearest=6), host) is layouts.NarrowSlots
