"""`circuitnet draw`: the layered diagram."""

import click

from circuitnet.cli import arguments


@click.command("draw")
@arguments.circuit
@arguments.values
@click.option(
    "-o", "--output", metavar="FILE", required=True, help="An .svg, .png, .pdf or .dot file."
)
@arguments.top
def command(spec: str, values: tuple[str, ...], output: str, top: str | None) -> None:
    """Draw the layers, with weights and biases.

    Given a value for each input, the picture also shows each sum, and which neurons fire.

    \b
    Examples:
      circuitnet draw xor_perceptrons -o xor.svg
      circuitnet draw full_adder -o adder.png a=1 b=1 cin=0
    """
    from circuitnet.diagrams.diagram import draw

    circuit = arguments.find_apart_from(output, spec, top)
    draw(circuit, arguments.read_inputs(values) or None).save(output)
