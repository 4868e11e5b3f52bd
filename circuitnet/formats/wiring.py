"""For formats in which a line drives a named bit from other named bits, in any order."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

import numpy as np

from circuitnet.formats.ports import add_inputs, add_outputs
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, Source
from circuitnet.model.netlist import Netlist
from circuitnet.model.neuron import Neuron

# A bit's name in the file, or a number for one that has none. 0 and 1 are the constants.
Key = str | int


class Wiring:
    """Gathers a file's ports and gates under their names; `build` then joins them up.

    A reader sets `line` before it adds what that line says.
    """

    def __init__(self, name: str, source: Source) -> None:
        self.line = 0
        self._netlist = Netlist(name, source=source)
        self._nameless = count(2)
        self._driven: dict[Key, int] = {}  # and on which line
        self._inputs: list[str] = []
        self._outputs: list[tuple[str, int]] = []
        self._joins: list[tuple[Circuit | None, Sequence[Key], Sequence[Key], int]] = []
        self._flip_flops: list[tuple[str, Key, int, int]] = []
        # Neurons are the bulk of a large file, so they are kept in columns.
        self._keys: list[Key] = []
        self._kinds: list[int] = []
        self._operands: list[Key] = []

    def __bool__(self) -> bool:
        return bool(self._driven or self._outputs)

    def input(self, name: str) -> None:
        self._drive(name)
        self._inputs.append(name)

    def output(self, name: str) -> None:
        self._outputs.append((name, self.line))

    def neuron(self, name: str | None, neuron: Neuron, operands: Sequence[Key]) -> Key:
        """Drive a bit by a neuron. Without a name, later neurons read it by the key returned."""
        key = next(self._nameless) if name is None else name
        self._drive(key)
        self._keys.append(key)
        self._kinds.append(self._netlist.nets.kind(neuron))
        self._operands += operands
        return key

    def part(self, names: Sequence[str], circuit: Circuit | None, operands: Sequence[Key]) -> None:
        """Drive bits by a circuit's output bits or, with no circuit, by the operands themselves."""
        for name in names:
            self._drive(name)
        self._joins.append((circuit, names, operands, self.line))

    def flip_flop(self, name: str, d: Key, initial: int = 0) -> None:
        """Drive a bit by a flip-flop, which starts as 0, 1 or `UNKNOWN`."""
        self._drive(name)
        self._flip_flops.append((name, d, initial, self.line))

    def build(self, constants: dict[str, int] | None = None) -> Circuit:
        """The circuit. `constants` gives the names that mean 0 or 1 if nothing drives them."""
        nets = self._netlist.nets
        names = [key for key in self._driven if isinstance(key, str)]
        inputs = add_inputs(nets, self._inputs, names + list(dict(self._outputs)))
        net_of: dict[Key, int] = {0: 0, 1: 1}
        net_of.update(inputs.items())
        for key in (key for _, keys, _, _ in self._joins for key in keys):
            net_of[key] = nets.wires()[0]
        net_of.update((name, nets.wires()[0]) for name, *_ in self._flip_flops)
        # What nothing drives is a wire too, and the netlist reports it where it is first read.
        undriven = self._undriven()
        given = {name: bit for name, bit in (constants or {}).items() if name in undriven}
        net_of.update(given.items())
        net_of.update((key, nets.wires()[0]) for key in undriven if key not in given)
        net_of.update(zip(self._keys, count(nets.count)))
        self._add_gates(net_of)

        ports = inputs.keys() | dict(self._outputs).keys() | given.keys()
        for key, net in net_of.items():
            if isinstance(key, str) and key not in ports:
                nets.name(key, (net,))
        outputs = [(name, net_of[name], line) for name, line in self._outputs]
        add_outputs(nets, outputs, inputs, nets.names)
        return self._netlist.build()

    def _drive(self, key: Key) -> None:
        if key in self._driven:
            raise CircuitError(f"{key!r} is driven twice: first on line {self._driven[key]}")
        self._driven[key] = self.line

    def _undriven(self) -> dict[Key, None]:
        read = [name for name, _ in self._outputs] + self._operands
        read += (key for _, _, operands, _ in self._joins for key in operands)
        read += (d for _, d, _, _ in self._flip_flops)
        driven = self._driven
        return dict.fromkeys([key for key in read if key not in driven and key not in (0, 1)])

    def _add_gates(self, net_of: dict[Key, int]) -> None:
        nets = self._netlist.nets
        nets.many_neurons(
            list(nets.kind_of),
            np.array(self._kinds, np.int32),
            np.fromiter(map(net_of.__getitem__, self._operands), np.int32),
            np.fromiter(map(self._driven.__getitem__, self._keys), np.int32),
        )
        for q, d, initial, nets.line in self._flip_flops:
            nets.drive(net_of[q], nets.flip_flop(net_of[d], initial))
        for circuit, names, operands, nets.line in self._joins:
            drivers = [net_of[key] for key in operands]
            if circuit is not None:
                drivers = nets.part(circuit, drivers)
            for name, driver in zip(names, drivers, strict=True):
                nets.drive(net_of[name], driver)
