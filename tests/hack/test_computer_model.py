"""The NAND computer against an instruction-level model, on random programs."""

import numpy as np
import pytest

import circuitnet as cn
from tests.hack.model import KEYBOARD, Machine

COMPUTER = cn.example("hack/computer")
REGISTERS = ["CPU.A", "CPU.D", "CPU.counter"]
EDGES = [0, 1, 0x3FFF, 0x4000, 0x5FFF, 0x6000, 0x6001, 0x7FFF]

every_engine = pytest.mark.parametrize(
    ("engine", "cycles"), [("layers", 400), ("tape", 20_000), ("jit", 20_000), ("auto", 20_000)]
)


def random_program(random):
    """A full ROM, so that no jump leaves it. Most words do not jump, and edges are favoured."""
    words = random.integers(2**16, size=2**15)
    kind = random.random(2**15)
    words = np.where(kind < 0.7, words & ~0b111 | 0x8000, words)
    return np.where(kind < 0.15, random.choice(EDGES, 2**15), words)


def random_memory(random, *runs):
    return random.integers(2**16, size=(*runs, KEYBOARD))


def store(simulator, memory):
    simulator.memory("Memory.stored")[:] = memory[..., :0x4000]
    simulator.memory("Memory.pixels")[:] = memory[..., 0x4000:]


def stored(simulator):
    return np.hstack([simulator.memory("Memory.stored"), simulator.memory("Memory.pixels")])


def history(machine, resets):
    """A, D and the program counter at the start of each cycle."""
    rows = []
    for reset in resets:
        rows.append((machine.a, machine.d, machine.pc))
        machine.step(reset)
    return np.transpose(rows)


@every_engine
def test_registers_agree_in_every_cycle_and_so_does_memory_afterwards(engine, cycles):
    simulator = cn.Simulator(COMPUTER, engine, probes=REGISTERS)
    for seed in range(3):
        random = np.random.default_rng(seed)
        program, memory = random_program(random), random_memory(random)
        machine = Machine(program.tolist(), memory.tolist())
        simulator.reset()
        simulator.memory("instruction")[:] = program
        store(simulator, memory)
        for key in (0, 75, 0xBEEF):
            machine.key = simulator.memory("Memory.Keyboard.out")[0] = key
            resets = random.random(cycles // 3) < 0.002
            ours = simulator.simulate(reset=resets)
            np.testing.assert_equal([ours[name] for name in REGISTERS], history(machine, resets))
        assert machine.memory != memory.tolist()
        np.testing.assert_equal(stored(simulator), machine.memory)


@every_engine
def test_a_long_run_with_nothing_probed_ends_in_the_same_state(engine, cycles):
    simulator = cn.Simulator(COMPUTER, engine)
    random = np.random.default_rng(3)
    memory = random_memory(random)
    machine = Machine([], memory.tolist())
    store(simulator, memory)
    for _ in range(20):  # a random program soon falls into a loop, so it is changed
        machine.program = simulator.memory("instruction")[:] = random_program(random).tolist()
        simulator.run(cycles // 20, reset=0)
        history(machine, [0] * (cycles // 20))
        assert [simulator.peek(name) for name in REGISTERS] == [machine.a, machine.d, machine.pc]
    np.testing.assert_equal(stored(simulator), machine.memory)


@pytest.mark.parametrize("engine", ["layers", "tape", "jit"])
def test_independent_runs_of_one_program_each_follow_their_own_memory(engine):
    random, runs = np.random.default_rng(4), 70
    program, memories = random_program(random), random_memory(random, runs)
    resets = random.random((300, runs)) < 0.005
    simulator = cn.Simulator(COMPUTER, engine, probes=REGISTERS)
    simulator.memory("instruction")[:] = program
    simulator.settle(reset=resets[0])
    store(simulator, memories)
    ours = simulator.simulate(reset=resets)
    for run, words in enumerate(stored(simulator)):
        machine = Machine(program.tolist(), memories[run].tolist())
        expected = history(machine, resets[:, run])
        np.testing.assert_equal([ours[name][:, run] for name in REGISTERS], expected)
        np.testing.assert_equal(words, machine.memory)
