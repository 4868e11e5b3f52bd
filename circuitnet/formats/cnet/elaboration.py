"""From a plan to a circuit: each step becomes neurons, parts or plain connections."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain

from circuitnet.formats.cnet.calls import FlipFlops, Shape, Store
from circuitnet.formats.cnet.formulas import integer
from circuitnet.formats.cnet.planning import Plan
from circuitnet.formats.cnet.shaping import Key
from circuitnet.formats.cnet.syntax import Instance, Operand, Slice, Step, TestLine
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, Problems, printable
from circuitnet.model.netlist import Netlist
from circuitnet.model.neuron import Neuron

Bits = Sequence[int]


def elaborate(plan: Plan, built: Mapping[Instance, Circuit], *, is_top: bool) -> Circuit:
    """The planned circuit. `built` holds those that it calls."""
    definition, sizes = plan.instance
    netlist = Netlist(definition.name, sizes=sizes, source=definition.source)
    nets = netlist.nets
    body = _Body(plan, netlist, built)
    for name in definition.inputs:
        body.signals[name] = nets.input(name, plan.widths[name])
    for step in definition.steps:
        nets.line = step.line
        body.add(step, plan.shapes[step])
    nets.line = definition.line
    for name in definition.outputs:
        nets.output(name, body.signals[name])

    problems = Problems(definition.source)
    reset = False
    for test in definition.tests:
        if test.is_reset:
            reset |= test.sizes in (sizes, ())
        elif test.sizes == sizes or (is_top and not test.sizes):
            with problems.at(test.line):
                _add_test(netlist, test, plan.instance, reset)
            reset = False
    with problems.at(definition.line):
        circuit = netlist.build()
    problems.check()
    return circuit


def _add_test(netlist: Netlist, test: TestLine, instance: Instance, reset: bool) -> None:
    sizes = instance.values
    netlist.nets.line = test.line
    try:
        netlist.test(
            [integer(value, sizes) for value in test.inputs],
            [None if value is None else integer(value, sizes) for value in test.outputs],
            cycles=integer(test.cycles, sizes),
            reset=reset,
        )
    except CircuitError as error:
        if test.sizes == instance.sizes:
            raise CircuitError(printable(str(error))) from None
        raise CircuitError(
            f"{printable(str(error))}, when {instance.equations};"
            f" a test that is meant for one size states it: test {next(iter(sizes))}=8: ..."
        ) from None


class _Body:
    """The nets of each signal. One that is read before it is driven is a wire until then."""

    def __init__(self, plan: Plan, netlist: Netlist, built: Mapping[Instance, Circuit]) -> None:
        self.plan, self.nets, self.built = plan, netlist.nets, built
        self.signals: dict[Key, Bits] = {}

    def add(self, step: Step, shape: Shape) -> None:
        outputs = self._outputs(shape, self._rows(step.operands, shape))
        if step.targets is None:
            self.signals[step] = outputs[0]
            return
        for target, bits in zip(step.targets, outputs, strict=True):
            # A plain connection always gets a wire, which remembers its line for errors.
            if isinstance(target, str) and target not in self.signals and shape.part is not None:
                self._name(target, bits)
            elif target is not None:
                for wire, net in zip(self._read(target), bits, strict=True):
                    self.nets.drive(wire, net)

    def _rows(self, operands: list[Operand], shape: Shape) -> list[Bits]:
        """The input bits of each copy."""
        if shape.inputs is None:
            return [[*chain.from_iterable(map(self._read, operands))]]
        buses = [self._read(operands[i]) if isinstance(i, int) else i for i in shape.inputs]
        if shape.copies == 1:
            return [[*chain.from_iterable(buses)]]
        spread = ([*bus] * shape.copies if len(bus) == 1 else bus for bus in buses)
        return list(zip(*spread, strict=True))

    def _outputs(self, shape: Shape, rows: list[Bits]) -> list[Bits]:
        part = shape.part
        if part is None:
            return rows
        if isinstance(part, Neuron):
            return [[self.nets.neuron(part, row) for row in rows]]
        if isinstance(part, FlipFlops):
            return [[*map(self.nets.flip_flop, rows[0], part.initial)]]
        if isinstance(part, Store):
            address, rest = rows[0][: part.address_bits], rows[0][part.address_bits :]
            *data, write = rest or [0]  # a rom has only its address
            return [self.nets.memory(address, part.width, data, write, part.contents)]
        circuit = part if isinstance(part, Circuit) else self.built[part]
        made = [self.nets.part(circuit, row) for row in rows]
        if shape.copies > 1:
            return list(zip(*made, strict=True))
        ends = zip(accumulate(shape.outputs), shape.outputs, strict=True)
        return [made[0][end - width : end] for end, width in ends]

    def _read(self, operand: Operand) -> Bits:
        if isinstance(operand, str):
            if operand not in self.signals:
                self._name(operand, self.nets.wires(self.plan.widths[operand]))
            return self.signals[operand]
        if isinstance(operand, Slice):
            bits = self.plan.spans[operand]
            return self._read(operand.name)[bits.start : bits.stop]
        assert isinstance(operand, Step)  # a plan has already turned each integer into bits
        return self.signals.pop(operand)

    def _name(self, name: str, bits: Bits) -> None:
        self.signals[name] = bits
        self.nets.name(name, bits)
