"""`circuitnet run`: the outputs for one input vector."""

import click

from circuitnet.cli import arguments
from circuitnet.formats.lookup import find
from circuitnet.simulation.radix import assignments
from circuitnet.simulation.simulator import Simulator


@click.command("run")
@arguments.circuit
@arguments.values
@click.option("--trace", "traced", is_flag=True, help="Show each neuron's sum, layer by layer.")
@arguments.probe
@arguments.radix
@arguments.top
def command(
    spec: str,
    values: tuple[str, ...],
    traced: bool,
    probes: tuple[str, ...],
    radix: str,
    top: str | None,
) -> None:
    """Print the outputs for one value of each input.

    A value is decimal, or starts with 0x or 0b. A bus also takes a negative one.

    \b
    Examples:
      circuitnet run full_adder a=1 b=1 cin=0 --trace
      circuitnet run adder:8 a=0x2f b=-1 --radix hex
    """
    circuit = find(spec, top)
    inputs = arguments.read_inputs(values)
    simulator = Simulator(circuit, probes=probes)
    lines = assignments(simulator.simulate(inputs), simulator.output_widths, radix)
    if traced:
        from circuitnet.simulation.traces import trace

        lines = [*trace(circuit, inputs).lines(radix), "", *lines]
    if lines:
        click.echo("\n".join(lines))
