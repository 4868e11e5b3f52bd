"""The fast path for one vector: all its ports' values as a single Python integer.

Making numpy arrays would take far longer than evaluating one vector. So plain integers are joined
by shifts, with the first port lowest, and the engine's result is split in the same way. Anything
unusual, including a mistake, is left to `ports.py`, which has the error messages.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import accumulate
from math import isqrt
from typing import Any

from circuitnet.engine.interface import PortWidths, RowFunction
from circuitnet.engine.state import State
from circuitnet.model.values import bounds
from circuitnet.simulation.dispatch import ClockedDispatch

_SMALLEST_GROUP = 64  # ports; with fewer, a call costs more than the shorter shifts save
_CALLS_TO_REPAY = 4000  # So many calls in Python take about as long as compiling them does.


class OneRow:
    """Takes one row of a single run, with or without the `clock`, through the function `take`.

    That starts as Python, and becomes machine code once it has been called often.
    """

    def __init__(
        self, dispatch: ClockedDispatch, scalars: Scalars | Grouped, ports: PortWidths, clock: bool
    ) -> None:
        self._dispatch, self._scalars, self._ports, self._clock = dispatch, scalars, ports, clock
        self._calls = 0
        self.take: RowFunction = self._counted

    def _counted(self, state: State, values: dict[str, Any]) -> dict[str, int] | None:
        self._calls += 1
        if self._calls >= _CALLS_TO_REPAY:
            self.take = (
                self._dispatch.quicken(self._in_python, self._ports, self._clock) or self.take
            )
        return self._in_python(state, values)

    def _in_python(self, state: State, values: dict[str, Any]) -> dict[str, int] | None:
        bits = self._scalars.join(values)
        if bits is None:
            return None
        return self._scalars.split(self._dispatch.one_cycle(state, bits, 1, self._clock))


def scalars_for(inputs: Mapping[str, int], outputs: Mapping[str, int]) -> Scalars | Grouped:
    is_few = max(len(inputs), len(outputs)) <= 4 * _SMALLEST_GROUP
    return Scalars(inputs, outputs) if is_few else Grouped(inputs, outputs)


class Scalars:
    """Joins and splits the values of ports that have these widths."""

    def __init__(self, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> None:
        self._inputs = [(*port, bounds(inputs[port[0]])[0]) for port in _layout(inputs)]
        self._outputs = _layout(outputs)

    def join(self, values: Mapping[str, object]) -> int | None:
        """The input bits; None unless `values` has just a fitting int for each port."""
        if len(values) != len(self._inputs):
            return None
        bits = 0
        for name, shift, mask, least in self._inputs:
            value = values.get(name)
            if type(value) is not int or not least <= value <= mask:
                return None
            bits |= (value & mask) << shift
        return bits

    def split(self, bits: int) -> dict[str, int]:
        """Each output's value, from the joined output bits."""
        outputs = {}
        for name, shift, mask in self._outputs:
            outputs[name] = bits >> shift & mask
        return outputs


class Grouped:
    """`Scalars` for hundreds of ports, which it takes a group at a time.

    Each shift copies the whole integer, so shifting once for each port would take quadratic time.
    """

    def __init__(self, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> None:
        self._inputs = [(Scalars(p, {}), p, shift) for p, shift, _ in _groups(inputs)]
        self._outputs = [(Scalars({}, p), shift, mask) for p, shift, mask in _groups(outputs)]
        self._count = len(inputs)

    def join(self, values: Mapping[str, object]) -> int | None:
        if len(values) != self._count:
            return None
        bits = 0
        for group, ports, shift in self._inputs:
            some = group.join({name: values.get(name) for name in ports})
            if some is None:
                return None
            bits |= some << shift
        return bits

    def split(self, bits: int) -> dict[str, int]:
        outputs: dict[str, int] = {}
        for group, shift, mask in self._outputs:
            outputs |= group.split(bits >> shift & mask)
        return outputs


def _groups(widths: Mapping[str, int]) -> Iterator[tuple[dict[str, int], int, int]]:
    """Groups of consecutive ports, each with its shift and mask."""
    items, size, shift = list(widths.items()), max(_SMALLEST_GROUP, isqrt(len(widths))), 0
    for first in range(0, len(items), size):
        ports = dict(items[first : first + size])
        bits = sum(ports.values())
        yield ports, shift, (1 << bits) - 1
        shift += bits


def _layout(widths: Mapping[str, int]) -> list[tuple[str, int, int]]:
    shifts = accumulate(widths.values(), initial=0)
    return [(name, next(shifts), (1 << width) - 1) for name, width in widths.items()]
