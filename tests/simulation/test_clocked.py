import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import circuitnet as cn

every_engine = pytest.mark.parametrize("engine", ["layers", "tape", "jit"])


def accumulator(width=8, init=0):
    net = cn.Netlist("accumulator")
    following = net.wire(width, "next")
    total = net.dff(following, init)
    net.connect(following, net.add(cn.builders.adder(width), total, net.input("x", width))[0])
    net.output("total", total)
    return net.build()


def store():
    net = cn.Netlist("store")
    address = net.input("address", 4)
    net.output("word", net.ram(address, net.input("data", 12), net.input("write")))
    net.output("square", net.rom(address, 8, [n * n for n in range(10)]))
    return net.build()


def test_outputs_are_sampled_before_the_clock_edge_and_simulate_starts_from_reset():
    circuit = accumulator(init=100)
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(lambda _: cn.simulate(circuit, x=[1, 2, 3, 4]), range(6)):
            assert result["total"].tolist() == [100, 101, 103, 106]
    assert cn.simulate(circuit, x=9) == {"total": 100}
    assert cn.trace(circuit, x=9).value("next") == 109


@pytest.mark.parametrize("engine", ["auto", "tape", "jit"])
@pytest.mark.parametrize("shape", [(400_000,), (40, 9000)])
def test_long_and_wide_jobs_equal_a_running_sum(engine, shape):
    x = np.random.default_rng(0).integers(2**16, size=shape)
    total = cn.Simulator(accumulator(16), engine, threads=2).simulate(x=x)["total"]
    np.testing.assert_equal(total, (x.cumsum(axis=0) - x) % 2**16)


@every_engine
def test_run_settle_tick_peek_poke_and_reset(engine):
    simulator = cn.Simulator(accumulator(70), engine)
    assert simulator.run(10, x=3) == {"total": 27}
    assert (simulator.peek("total"), simulator.peek("next")) == (30, 33)
    assert simulator.settle(x=-1) == simulator.settle(x=2**69) == {"total": 30}
    simulator.tick()
    assert simulator.peek("total") == 2**69 + 30
    simulator.poke("total[0:8]", 7)
    assert pickle.loads(pickle.dumps(simulator)).run(2) == {"total": 7}
    simulator.reset()
    assert simulator.record(3, x=5)["total"].tolist() == [0, 5, 10]


@every_engine
def test_each_run_goes_on_from_the_one_state_with_its_own_memory(engine):
    simulator = cn.Simulator(store(), engine)
    simulator.memory("word")[3] = 77
    assert simulator.simulate(address=3, data=5, write=0) == {"word": 77, "square": 9}
    result = simulator.simulate(address=3, data=np.array([[1, 2]] * 2), write=[[1, 0], [0, 0]])
    assert result["word"].tolist() == [[77, 77], [1, 77]]
    assert simulator.memory("word")[:, 3].tolist() == simulator.peek("word").tolist() == [1, 77]
    with pytest.raises(cn.CircuitError, match="in the middle of 2 runs"):
        simulator.simulate(address=[1], data=0, write=0)


@every_engine
def test_reset_empties_a_ram_and_keeps_a_rom(engine):
    simulator = cn.Simulator(store(), engine)
    ram, rom = simulator.memory("word"), simulator.memory("square")
    rom[15] = 225
    simulator.run(1, address=15, data=9, write=1)
    assert ram[15] == 9
    simulator.reset()
    assert not ram.any()
    assert simulator.settle(address=15, data=0, write=0) == {"word": 0, "square": 225}


@every_engine
def test_a_rom_alone_is_combinational_and_can_be_rewritten(engine):
    net = cn.Netlist()
    net.output("y", net.rom(net.rom(net.input("x", 2), 2, [3, 2, 1]), 5, [10, 11, 12, -1]))
    circuit = net.build()
    assert cn.truth_table(circuit)["y"].tolist() == [31, 12, 11, 10]
    simulator = cn.Simulator(circuit, engine)
    assert simulator.simulate(x=[0, 3])["y"].tolist() == [31, 10]
    simulator.memory("y")[0] = 4
    assert simulator.simulate(x=[0, 3])["y"].tolist() == [31, 4]


def test_parts_have_their_own_flip_flops_and_memories():
    net = cn.Netlist()
    x = net.input("x", 8)
    net.output("y", net.add(accumulator(), net.add(accumulator(init=1), x)))
    for name, write in (("written", 1), ("empty", 0)):
        net.output(name, net.add(store(), 2, [x, 0, 0, 0, 0], write)[0])
    simulator = cn.Simulator(pickle.loads(pickle.dumps(net.build())))
    result = {name: values.tolist() for name, values in simulator.record(4, x=10).items()}
    assert result == {"y": [0, 1, 12, 33], "written": [0, 10, 10, 10], "empty": [0] * 4}
    assert simulator.memory("store[0].word")[2] == 10


def test_bad_input_leaves_the_state_as_it_was():
    simulator = cn.Simulator(accumulator(), "jit")
    with pytest.raises(cn.CircuitError, match="is 256 at index 2"):
        simulator.simulate(x=[1, 1, 256])
    assert simulator.peek("total") == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: cn.truth_table(s.circuit), "is clocked.*no truth table"),
        (lambda s: s.simulate_packed(np.zeros((8, 1), np.uint64)), "no packed vectors"),
        (lambda s: s.simulate(x=np.zeros((1, 1, 1), int)), r"\[cycle, run\]"),
        (lambda s: s.run(0, x=1), "cycles is a whole number from 1"),
        (lambda s: s.tick(), "needs a value for input 'x'"),
        (lambda s: s.poke("next", 1), "not the output of flip-flops"),
        (lambda s: s.poke("total", 256), "does not fit"),
        (lambda s: s.memory("total"), "no ram or rom drives 'total'"),
    ],
)
def test_misuse_is_explained(call, message):
    with pytest.raises(cn.CircuitError, match=message):
        call(cn.Simulator(accumulator()))


def test_a_loop_through_a_memory_address_is_refused_and_a_huge_memory_too():
    net = cn.Netlist()
    address = net.wire(2, "address")
    net.connect(address, net.name("word", net.ram(address, [0, 1], 1)))
    with pytest.raises(cn.CircuitError, match="depends on itself"):
        net.build()
    with pytest.raises(cn.CircuitError, match="memory_words"):
        net.ram(net.input("wide", 32), 0, 0)
