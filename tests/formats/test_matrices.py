import numpy as np
from hypothesis import given, settings

import circuitnet as cn
from tests.strategies import circuits, clocked_circuits, reference_cycles
from tests.transforms.comparing import random_cycles


@settings(max_examples=60, deadline=None, derandomize=True)
@given(circuits() | clocked_circuits())
def test_multiplying_the_matrices_out_gives_the_outputs(circuit):
    network, cycles = cn.matrices(circuit), random_cycles(circuit, 6)
    stored = network.initial
    for inputs, outputs in zip(cycles, reference_cycles(circuit, cycles), strict=True):
        bits = [
            inputs[p] >> bit & 1 for p, nodes in network.inputs.items() for bit in range(len(nodes))
        ]
        x = np.array([0, 1, *bits, *stored], np.int64)
        for layer in network.layers:
            x = np.append(x, layer.dense() @ x + layer.biases > 0)
        stored = x[network.next_state]
        assert {
            p: x[nodes] @ 2 ** np.arange(len(nodes)) for p, nodes in network.outputs.items()
        } == outputs


def test_a_nand_is_its_weights_times_ten():
    [layer] = cn.matrices(cn.NAND).layers
    assert (layer.dense().tolist(), layer.biases.tolist()) == ([[0, 0, -5, -5]], [7])
