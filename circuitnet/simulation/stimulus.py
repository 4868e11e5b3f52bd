"""Matching the values that a user gives with a circuit's input ports."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, listing, suggest
from circuitnet.model.values import Value, common_shape, whole


def stimulus(circuit: Circuit, inputs: Any, named: Mapping[str, object]) -> dict[str, Value]:
    """Each port's whole numbers, in port order. `inputs` is None, a mapping or a DataFrame."""
    given = by_port(circuit, inputs, named)
    values = {name: whole(given[name], f"input {name!r}") for name in circuit.input_nodes}
    common_shape(values)
    return values


def by_port(circuit: Circuit, inputs: Any, named: Mapping[str, object]) -> Mapping[str, object]:
    """What was given, if that is something for each port and nothing else."""
    given = named if inputs is None else _merge(inputs, named)
    if "inputs" in given and _is_all_inputs(given["inputs"]):
        others = dict(given)
        mapping = others.pop("inputs")
        given = others if mapping is None else _merge(mapping, others)
    if given.keys() != circuit.input_nodes.spans.keys():
        raise _mismatch(circuit, given)
    return given


def _is_all_inputs(value: object) -> bool:
    """Whether `inputs=value` is the argument of that name: no port's value can be one of these."""
    return value is None or isinstance(value, Mapping) or hasattr(value, "columns")


def _merge(inputs: Any, named: Mapping[str, object]) -> dict[str, object]:
    if not hasattr(inputs, "keys"):
        raise CircuitError(
            f"inputs are given by name, as a=1 or {{'a': 1}}, not as a {type(inputs).__name__}"
        )
    given = dict(inputs)
    if twice := given.keys() & named.keys():
        raise CircuitError(f"input {min(twice)!r} is given twice")
    return given | dict(named)


def _mismatch(circuit: Circuit, given: Mapping[str, object]) -> CircuitError:
    ports = circuit.input_nodes
    missing = [name for name in ports if name not in given]
    for name in given:
        if name not in ports:
            hint = suggest(str(name), missing) or f"; its inputs are: {listing(ports) or 'none'}"
            return CircuitError(f"{circuit.title} has no input {name!r}{hint}")
    which = f"input {missing[0]!r}" if len(missing) == 1 else f"inputs {listing(missing)}"
    return CircuitError(f"{circuit.title} needs a value for {which}")
