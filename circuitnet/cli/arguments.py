"""The arguments and options that several commands share."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable

import click

from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError
from circuitnet.simulation.output.radix import RADIXES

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
clock = click.option(
    "--clock",
    "clocks",
    metavar="PORT",
    multiple=True,
    help="Pulse this input, or bit of one, once a row. Can be repeated.",
)
delays = click.option(
    "--delays",
    metavar="N|KIND=N,...",
    callback=lambda _context, _option, text: None if text is None else read_delays(text),
    help="Give every neuron a delay, or each kind of gate its own, as in nand=1,xor=3."
    " A row is then one unit of time.",
)
unknowns = click.option(
    "--unknowns", is_flag=True, help="Follow unknown values and show them as x, not as 0."
)

_DELAY = re.compile(r"\s*(?:(\w+)\s*=\s*)?([0-9]{1,18})\s*")


def read_delays(text: str) -> int | dict[str, int]:
    """The value of `--delays`, as `with_delays` takes it."""
    items = text.split(",")
    by_kind: dict[str, int] = {}
    for item in items:
        match = _DELAY.fullmatch(item)
        if not match or (not match[1] and len(items) > 1):
            raise CircuitError(
                f"--delays is a whole number or a list such as nand=1,xor=3, not {text[:60]!r}"
            )
        if not match[1]:
            return int(match[2])
        if match[1] in by_kind:
            raise CircuitError(f"--delays gives {match[1]} twice")
        by_kind[match[1]] = int(match[2])
    return by_kind


def with_timing(
    circuit: Circuit, clocks: Iterable[str] = (), delays: int | dict[str, int] | None = None
) -> Circuit:
    """Apply `--clock` and then `--delays`, which makes all the pulsed clocks one input."""
    if clocks:
        from circuitnet.timing.pulsing import pulsed

        circuit = pulsed(circuit, clocks)
    if delays is not None:
        from circuitnet.timing.delays import with_delays

        circuit = with_delays(circuit, delays)
    return circuit


def split_inputs(values: Iterable[str], with_values: Container[str] = ()) -> dict[str, str]:
    """The text of each `name=value` argument.

    A name may itself hold `=`, and so may a label of one of the ports `with_values`.
    """
    texts: dict[str, str] = {}
    for text in values:
        name, _, value = (
            text.partition("=") if text.partition("=")[0] in with_values else text.rpartition("=")
        )
        if not name:
            raise CircuitError(f"give each input as name=value, with no spaces, not {text[:60]!r}")
        if name in texts:
            raise CircuitError(f"input {name!r} is given twice")
        texts[name] = value
    return texts


def check_timeout(timeout: float) -> None:
    if not timeout > 0:
        raise CircuitError(f"--timeout is a number of seconds above 0, not {timeout:g}")
