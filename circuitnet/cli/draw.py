"""The `circuitnet draw` command, which saves a circuit's diagram as a picture or a web page."""

from typing import Any

import click

from circuitnet.cli import arguments, loading
from circuitnet.cli.given_inputs import read_inputs
from circuitnet.model.circuit import Circuit
from circuitnet.model.controls import Element
from circuitnet.system.files import sparing_inputs


@click.command("draw")
@click.option(
    "-o", "--output", metavar="FILE", required=True, help="An .svg, .png, .pdf, .dot or .html file."
)
@click.option(
    "--style",
    type=click.Choice(["neurons", "gates"]),
    default="neurons",
    help="Neurons with their weights, or a schematic of gate symbols.",
)
@click.option("--notes/--no-notes", default=True, help="Write a title, a legend and notes, or not.")
@click.option(
    "--expand", metavar="N|all", help="Open N levels of parts, or put every neuron in its layer."
)
@click.option(
    "--cone",
    metavar="NAME",
    multiple=True,
    help="Draw only what feeds this signal; * matches any text. Can be repeated.",
)
@click.option("--overview", is_flag=True, help="Draw the layers' sizes and their connections.")
@click.option(
    "--labels", type=click.Choice(["full", "names", "none"]), help="How much text neurons carry."
)
@click.option(
    "--cycles",
    metavar="N",
    type=click.IntRange(min=1),
    help="Hold the inputs, and show cycle or step N.",
)
@click.option("--critical-path", is_flag=True, help="Highlight a longest path.")
@click.option(
    "--weights",
    metavar="NAME",
    multiple=True,
    help="Draw this neuron's weights as an image, or those of a bus of neurons. Can be repeated.",
)
@click.option(
    "--shape",
    metavar="ROWS COLUMNS",
    type=int,
    nargs=2,
    help="The shape of a network's input image.",
)
@arguments.clock
@arguments.delays
@loading.circuit_and_values
def command(
    design: loading.Design,
    values: tuple[str, ...],
    output: str,
    clocks: tuple[str, ...],
    delays: int | dict[str, int] | None,
    **options: Any,
) -> None:
    """Draw the layers with their weights, or a schematic.

    Given a value for each input, the picture also shows each sum, and which neurons fire. With no
    options, it is the most detailed view that stays readable.

    \b
    Examples:
      circuitnet draw xor_perceptrons -o xor.svg
      circuitnet draw full_adder -o adder.png a=1 b=1 cin=0
      circuitnet draw full_adder -o exam.pdf --style gates --no-notes
      circuitnet draw alu -o alu.html --expand 1
      circuitnet draw adder:32 -o bit.pdf --cone 'sum[2]'
      circuitnet draw counter:4 -o count.svg d=0 load=0 enable=1 --cycles 6
    """
    from circuitnet.diagrams.diagram import draw

    expand = options["expand"]
    if expand and expand.isdecimal() and len(expand) < 10:
        options["expand"] = int(expand)
    options["cone"] = options["cone"] or None
    options["weights"] = options["weights"] or None
    with sparing_inputs(output):
        circuit = arguments.with_timing(design.load(), clocks)
    timed = arguments.with_timing(circuit, delays=delays)
    if options["critical_path"] and delays is not None:
        options["critical_path"] = _slowest_path(circuit, delays, timed)
    draw(timed, read_inputs(values, timed) or None, **options).save(output)


def _slowest_path(circuit: Circuit, delays: int | dict[str, int], timed: Circuit) -> list[str]:
    """The critical path by its names in `timed`, where the implicit clock is the last input."""
    from circuitnet.model.names import node_names
    from circuitnet.timing.arrival import arrival_times, critical_nodes

    names, clocks = node_names(circuit), circuit.state_nodes(Element.CLOCK)
    nodes = critical_nodes(circuit, arrival_times(circuit, delays))
    return [[*timed.inputs][-1] if node in clocks else names[node] for node in nodes]
