"""The arguments and options that several commands share."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from typing import Any

import click

from circuitnet.formats.lookup import find
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError
from circuitnet.simulation.radix import RADIXES, read_value

circuit = click.argument("spec", metavar="CIRCUIT")
values = click.argument("values", metavar="[NAME=VALUE]...", nargs=-1)
top = click.option("--top", metavar="NAME", help="Use this circuit of the file, not the last one.")
probe = click.option(
    "--probe",
    "probes",
    metavar="NAME",
    multiple=True,
    help="Also show this inner signal; * matches any text. Can be repeated.",
)
radix = click.option(
    "--radix", type=click.Choice(RADIXES), default="dec", help="How to write the values of buses."
)


def read_inputs(values: Iterable[str]) -> dict[str, int]:
    """The values in `name=value` arguments. A name may itself hold `=`."""
    inputs: dict[str, int] = {}
    for text in values:
        name, _, value = text.rpartition("=")
        if not name:
            raise CircuitError(f"give each input as name=value, with no spaces, not {text[:60]!r}")
        if name in inputs:
            raise CircuitError(f"input {name!r} is given twice")
        inputs[name] = read_value(value, f"input {name!r}")
    return inputs


def find_apart_from(output: str, spec: str, top: str | None) -> Circuit:
    """Find a circuit, and refuse an `output` that is, under any name, a file that it came from."""
    if not os.path.isfile(output):
        return find(spec, top)
    # Python reports each file that is opened, so this holds for all that any format pulls in.
    opened: list[object] = []
    watching = True

    def watch(event: str, details: tuple[Any, ...]) -> None:
        if watching and event == "open":
            opened.append(details[0])

    sys.addaudithook(watch)
    try:
        found = find(spec, top)
    finally:
        watching = False
    paths = (path for path in opened if isinstance(path, str | os.PathLike))
    if any(os.path.exists(path) and os.path.samefile(path, output) for path in paths):
        raise CircuitError(f"cannot write {output}: {found.title} is read from that file")
    return found
