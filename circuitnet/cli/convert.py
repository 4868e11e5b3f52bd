"""`circuitnet convert`: a circuit in another format."""

import click

from circuitnet.cli import arguments
from circuitnet.formats.files import save


@click.command("convert")
@arguments.circuit
@click.argument("output", metavar="OUT")
@arguments.top
def command(spec: str, output: str, top: str | None) -> None:
    """Write a circuit in the format that OUT's extension names.

    \b
    Example:
      circuitnet convert adder:8 adder8.cnet
    """
    save(arguments.find_apart_from(output, spec, top), output)
