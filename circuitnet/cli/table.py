"""`circuitnet table`: the truth table, streamed."""

import os

import click

from circuitnet.cli import arguments
from circuitnet.formats.lookup import find
from circuitnet.model.errors import printable
from circuitnet.simulation.rows import RowWriter
from circuitnet.simulation.truth_tables import TruthRows


@click.command("table")
@arguments.circuit
@click.option("--csv", is_flag=True, help="Write CSV instead of aligned columns.")
@arguments.probe
@arguments.radix
@arguments.top
def command(spec: str, csv: bool, probes: tuple[str, ...], radix: str, top: str | None) -> None:
    """Print the truth table.

    Rows count upward, and the first input changes slowest.

    \b
    Examples:
      circuitnet table xor_perceptrons --probe 's*'
      circuitnet table adder:4 --csv > sums.csv
    """
    rows = TruthRows(find(spec, top), probes)
    writer = RowWriter(rows.columns, len(rows.inputs), radix, csv=csv)
    if csv:  # a file gets the names as they are, in UTF-8 whatever the locale
        heading = printable(writer.heading) if os.isatty(1) else writer.heading
        click.echo(heading.encode(errors="backslashreplace"))
    else:
        click.echo(writer.heading)
    for block in rows:
        click.echo(writer.rows(block), nl=False)
