"""A trained network as a circuit with a port for each column, and that circuit's simulation."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from circuitnet.builders.networks import add_argmax, add_layer
from circuitnet.learn.classifier.features import Features, is_one_hot
from circuitnet.learn.classifier.network import IntegerNetwork
from circuitnet.learn.classifier.ports import Port
from circuitnet.model.circuit import Circuit
from circuitnet.model.encodings import with_encodings
from circuitnet.model.gates import and_gate
from circuitnet.model.netlist import Netlist
from circuitnet.model.nets import Nets
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array
from circuitnet.simulation.simulator import Simulator


def assemble(network: IntegerNetwork, inputs: list[Port], output: Port) -> Circuit:
    """The circuit from the columns' ports to the label's. Its layers are `layer1`, `layer2`, ..."""
    netlist = Netlist("classifier")
    nets, ports = netlist.nets, [*inputs, output]
    bits = [bit for port in inputs for bit in _add_input(nets, port)]
    (weights, biases), *later = network.layers()
    *hidden, last = (
        list(map(Neuron.from_integers, np.ascontiguousarray(matrix.T), bias))
        for matrix, bias in [(Features(inputs).on_bits(weights), biases), *later]
    )
    for number, neurons in enumerate(hidden, 1):
        bits = add_layer(nets, neurons, bits)
        if all(port.name != f"layer{number}" for port in ports):
            nets.name(f"layer{number}", bits)
    nets.output(output.name, add_argmax(nets, last, bits))
    return with_encodings(netlist.build(), {port.name: port.encoding for port in ports})


def _add_input(nets: Nets, port: Port) -> Sequence[int]:
    """Add the port, and return the bits of its features."""
    bits = nets.input(port.name, port.width)
    if port.cuts:
        place_values = [1 << place for place in range(port.width)]
        return [nets.neuron(Neuron(place_values, 1 - cut), bits) for cut in port.cuts]
    if not is_one_hot(port):
        return bits
    return [
        nets.neuron(and_gate(tuple(not code >> place & 1 for place in range(port.width))), bits)
        for code in range(len(port.items))
    ]


class Predictor:
    """Simulates a classifier's circuit on an array of codes, with a column for each input port.

    The ports are joined into one bus, so that hundreds of columns cost no more than one. It has
    every port's lowest bit, then every port's next, and so on.
    """

    def __init__(self, circuit: Circuit) -> None:
        widths = list(circuit.inputs.values())
        self._places, count = max(widths), len(widths)
        netlist = Netlist("joined")
        bus = netlist.nets.input("x", self._places * count)
        bits = [bit for port, width in enumerate(widths) for bit in bus[port::count][:width]]
        netlist.nets.output("y", netlist.nets.part(circuit, bits))
        self._simulator = Simulator(netlist.build(), compact=True)

    def __call__(self, codes: Array) -> Array:
        """The number of each row's class."""
        if self._places == 1:
            bits = codes.astype(np.uint8, copy=False).view(bool)
        else:
            bits = np.hstack([codes & 1 << place > 0 for place in range(self._places)])
        return np.reshape(self._simulator.simulate(x=bits)["y"], len(bits))
