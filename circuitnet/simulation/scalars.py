"""One vector's ports as a single integer of bits, first port lowest: the quick way in and out."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate

from circuitnet.model.values import bounds


class Scalars:
    def __init__(self, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> None:
        self._inputs, self._outputs = _layout(inputs), _layout(outputs)
        self._least = [(*port, bounds(inputs[port[0]])[0]) for port in self._inputs]

    def join(self, values: object) -> int | None:
        """The input bits; None unless `values` is a dict with an int that fits for each port."""
        if type(values) is not dict or len(values) != len(self._least):
            return None
        bits = 0
        for name, shift, mask, least in self._least:
            value = values.get(name)
            if type(value) is not int or not least <= value <= mask:
                return None
            bits |= (value & mask) << shift
        return bits

    def split(self, bits: int) -> dict[str, int]:
        outputs = {}
        for name, shift, mask in self._outputs:
            outputs[name] = bits >> shift & mask
        return outputs

    def inputs(self, bits: int) -> dict[str, int]:
        """The reverse of `join`."""
        return {name: bits >> shift & mask for name, shift, mask in self._inputs}


def _layout(widths: Mapping[str, int]) -> list[tuple[str, int, int]]:
    shifts = accumulate(widths.values(), initial=0)
    return [(name, next(shifts), (1 << width) - 1) for name, width in widths.items()]
