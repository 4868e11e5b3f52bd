"""`circuitnet minimize`: the minimal sum of products, its Karnaugh map and its NANDs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from circuitnet.cli import loading
from circuitnet.cli.messages import harmless
from circuitnet.formats.api import format_of, save
from circuitnet.model.errors import plural
from circuitnet.system.files import sparing_inputs
from circuitnet.system.progress import ProgressBar

if TYPE_CHECKING:
    from circuitnet.formats.equations import Equations

_TABLES = (".csv", ".tsv", ".txt")


@click.command("minimize")
@click.option("--map", "picture", metavar="FILE", help="Draw Karnaugh maps: .svg, .png or .pdf.")
@click.option("-o", "--output", metavar="FILE", help="Write the NAND-NAND circuit.")
@click.option("--inputs", metavar="A,B", multiple=True, help="A table's input columns.")
@click.option("--outputs", metavar="A,B", multiple=True, help="A table's output columns.")
@click.option("--shared", is_flag=True, help="Find the fewest terms for all outputs together.")
@click.option("--seconds", metavar="S", default=10.0, help="The time limit.  [default: 10]")
@loading.circuit
def command(
    design: loading.Design, picture: str | None, output: str | None, **options: Any
) -> None:
    """Print the minimal sum of products.

    CIRCUIT may also be a CSV truth table, or - for one on standard input. There, an x in an input
    stands for both values. An x in an output, and a row that is missing, are don't-cares.

    \b
    Examples:
      circuitnet minimize full_adder
      circuitnet minimize xor.csv --map xor.svg -o xor_nands.cnet
      circuitnet minimize adder.csv --outputs sum,cout --shared
    """
    from circuitnet.analysis.minimization import minimize

    if output:
        format_of(output, None, "write")
    if picture:
        from circuitnet.diagrams.karnaugh import karnaugh, map_format

        map_format(picture)
    is_table = design.name == "-" or design.name.lower().endswith(_TABLES)
    with sparing_inputs(output, picture):
        source = design.name if is_table else design.load()
        with ProgressBar() as bar, bar.timing("Minimising", options["seconds"]):
            equations = minimize(source, **options)
    notes = [f"# {note}" for note in equations.notes]
    click.echo(harmless("\n".join([*notes, str(equations), _size(equations)])))
    if picture:
        karnaugh(equations).save(picture)
    if output:
        save(equations.nand_nand(), output)


def _size(equations: Equations) -> str:
    size = f"{plural(equations.terms, 'term')}, {plural(equations.literals, 'literal')}"
    return f"# {size}{'' if equations.proved else '; not proved minimal'}"
