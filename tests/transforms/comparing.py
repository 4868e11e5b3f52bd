"""Two circuits side by side on random cycles, by the plain reference."""

import random

from tests.strategies import reference_cycles


def random_cycles(circuit, count=16):
    bits = random.Random(0).getrandbits
    return [{port: bits(width) for port, width in circuit.inputs.items()} for _ in range(count)]


def assert_same_behaviour(made, circuit):
    assert [*made.inputs.items(), *made.outputs.items()] == [
        *circuit.inputs.items(),
        *circuit.outputs.items(),
    ]
    cycles = random_cycles(circuit)
    assert list(reference_cycles(made, cycles)) == list(reference_cycles(circuit, cycles))
