"""The `name=value` arguments of `circuitnet run` and `draw`.

A value is spelled as a cell of a table is. For `run` it can also be a list: `s=1,0,1`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from circuitnet.cli import arguments
from circuitnet.formats.csv.cells import read_partly_known
from circuitnet.formats.csv.port_values import read_one
from circuitnet.model.circuit import Circuit
from circuitnet.model.encodings import Listed
from circuitnet.model.errors import CircuitError
from circuitnet.model.values import unsigned, unsigned_type
from circuitnet.simulation.partial import Partial
from circuitnet.simulation.streams import InputRows

Given = int | Partial


def split_values(values: Sequence[str], circuit: Circuit | None = None) -> dict[str, list[str]]:
    """The text of each input's values. A label of the `circuit` stays whole, commas and all."""
    encodings = circuit.encodings if circuit else {}
    return {
        name: [text]
        if isinstance(listed := encodings.get(name), Listed) and text in listed.codes
        else text.split(",")
        for name, text in arguments.split_inputs(values, encodings).items()
    }


def read_inputs(values: Sequence[str], circuit: Circuit) -> dict[str, int | float | str]:
    """The values in `name=value` arguments, none of which may be unknown."""
    found = {}
    for name, text in arguments.split_inputs(values, circuit.encodings).items():
        value = read_one(text, circuit.encodings.get(name), f"input {name!r}")
        if value is None:
            raise CircuitError(f"input {name!r} is {text[:60]!r}, but needs a value")
        found[name] = value
    return found


def read_given(text: str, name: str, circuit: Circuit, unknowns: bool) -> Given:
    """One code. It may be `x`, or have `x` for some of its binary or hexadecimal digits."""
    what, width, encoding = f"input {name!r}", circuit.inputs[name], circuit.encodings.get(name)
    bits = None if encoding else read_partly_known(text, what)
    if not bits and (value := read_one(text, encoding, what)) is not None:
        if encoding:
            return int(encoding.encode(value, width, what))
        return unsigned(int(value), width, what)
    if not unknowns:
        raise CircuitError(f"{what} is {text[:60]!r}; add --unknowns to follow unknown values")
    ones, unknown = bits or (0, -1)
    return Partial(unsigned(ones, width, what), unknown & (1 << width) - 1)


def listed_rows(lists: Mapping[str, Sequence[Given]], widths: Mapping[str, int]) -> InputRows:
    """A row for each place in the longest list. A shorter list keeps its last value."""
    count = max(map(len, lists.values()), default=1)
    columns: dict[str, Any] = {}
    for name, items in lists.items():
        padded = [*items, *[items[-1]] * (count - len(items))]
        pairs = [(item, 0) if isinstance(item, int) else item for item in padded]
        values, unknown = np.array(pairs, unsigned_type(widths[name])).T.copy()
        columns[name] = Partial(values, unknown) if unknown.any() else values
    return InputRows(count, columns)
