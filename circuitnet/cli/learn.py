"""`circuitnet learn`: a circuit from a table of examples."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import click

from circuitnet.cli import FAILED, FINE
from circuitnet.cli.messages import complain, harmless
from circuitnet.formats.api import format_of, save
from circuitnet.model.errors import listing, plural, printable
from circuitnet.system.files import check_folder, sparing_inputs, writing
from circuitnet.system.progress import ProgressBar

if TYPE_CHECKING:
    from circuitnet.learn import Examples, Fit
    from circuitnet.learn.csv_examples import Table
    from circuitnet.model.circuit import Circuit
    from circuitnet.testing.lines import FailedLine

_MOST_CLASSES_SHOWN = 30  # in a confusion matrix


def _sizes(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    try:
        sizes = [int(size) for size in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"give sizes such as 8 or 8,4, not {text[:40]!r}") from None
    return [] if sizes == [0] else sizes


@click.command("learn")
@click.argument("table", metavar="TABLE")
@click.option("-o", "--output", metavar="FILE", help="Write the circuit here, not to the screen.")
@click.option("--outputs", metavar="A,B", multiple=True, help="Output columns.  [default: last]")
@click.option("--inputs", metavar="A,B", multiple=True, help="Input columns.  [default: the rest]")
@click.option("--plot", metavar="FILE", help="Also write a plot: .png, .svg or .pdf.")
@click.option(
    "--classifier/--truth-table",
    "is_measured",
    default=None,
    help="Predict new rows, or fit these exactly.  [default: by the values]",
)
@click.option("--hidden", metavar="N,N", callback=_sizes, help="The hidden layers' sizes.")
@click.option("--epochs", metavar="N", type=int, help="Passes over the table.")
@click.option("--lr", metavar="RATE", type=float, help="The learning rate.  [default: 0.1]")
@click.option("--seed", metavar="N", type=int, help="For the first weights.  [default: 0]")
@click.option("--log-every", metavar="N", type=click.IntRange(1), help="Print every Nth cost.")
def command(
    table: str,
    output: str | None,
    outputs: tuple[str, ...],
    inputs: tuple[str, ...],
    plot: str | None,
    is_measured: bool | None,
    **training: Any,
) -> int:
    """Learn a circuit from a CSV table of examples.

    TABLE has a header of names, and a row for each example; - is standard input. Measurements get a
    classifier, which is tried on rows that were held out. A truth table gets the smallest circuit
    found that fits every row.

    For a truth table, any of --hidden (8), --epochs (10000) and --seed trains a sigmoid network by
    backpropagation instead, as --lr and --log-every do for any table. If its circuit misses a row,
    the exit status is 1.

    \b
    Examples:
      circuitnet learn xor.csv -o xor.cnet
      circuitnet learn iris.csv -o iris.cnet
      circuitnet learn adder.csv --outputs sum,cout -o adder.cnet
      circuitnet learn xor.csv --hidden 8 --log-every 1000 --plot xor.png
    """
    from circuitnet.learn.csv_examples import read_table

    training = {name: value for name, value in training.items() if value is not None}
    is_sigmoid = "lr" in training or "log_every" in training
    if is_measured and is_sigmoid:
        raise click.UsageError("--lr and --log-every are for a sigmoid network, not --classifier")
    _check_destinations(output, plot)
    with sparing_inputs(output, plot):
        rows = read_table(table, inputs, outputs, is_measured=is_measured)
    if rows.is_measured and not is_sigmoid:
        return _classify(rows, training, output, plot)
    return _fit(rows, training, output, plot)


def _fit(table: Table, training: dict[str, Any], output: str | None, plot: str | None) -> int:
    from circuitnet.learn.csv_examples import truth_table_of
    from circuitnet.testing.lines import failures

    # Where the netlist goes to standard output, all else there is a comment in it.
    fit = _learn(truth_table_of(table), training, prefix="" if output else "# ")
    missed = failures(fit.circuit)
    notes = [*_columns_left_out(table), fit.method]
    if not training:
        notes.append("Fitted as a truth table; --classifier would aim at new rows instead.")
    _deliver(fit.circuit, output, _summary(fit.circuit, len(missed)), notes)
    if plot:
        from circuitnet.learn import plots

        plots.plot(fit, plot)
    if missed:
        _report(missed)
    return FAILED if missed else FINE


def _classify(table: Table, training: dict[str, Any], output: str | None, plot: str | None) -> int:
    from circuitnet.learn.evaluation import evaluate

    if training.get("hidden") == []:
        raise click.UsageError("a classifier needs a hidden layer; or give --truth-table")
    found = evaluate(table, **training)
    held, right = int(found.confusion.sum()), int(found.confusion.trace())
    verdict = "with too few rows to hold any out"
    if held:
        verdict = f"right on {right:,} of {plural(held, 'held-out row')} ({right / held:.1%})"
    notes = _columns_left_out(table)
    if lines := found.incomplete:
        where = f"line{'s' * (len(lines) > 1)} {listing(map(str, lines))}"
        notes.append(f"Left out {plural(len(lines), 'row')} with a missing value: {where}.")
    notes.append(
        f"Trained as a classifier on {plural(len(found.y) - held, 'row')};"
        " --truth-table would fit every row exactly instead."
    )
    if held and len(found.confusion) <= _MOST_CLASSES_SHOWN:
        notes += ["", *found.confusion_lines()]
    _deliver(found.circuit, output, f"{_size(found.circuit)}, {verdict}.", notes)
    if plot:
        from circuitnet.learn import plots

        plots.plot(found.model, plot, examples=(found.x, found.y))
    return FINE


def _columns_left_out(table: Table) -> list[str]:
    columns = ", ".join(f"{printable(name)} ({why})" for name, why in table.left_out.items())
    return [f"Left out: {columns}. Name a column in --inputs or --outputs to use it."] * bool(
        columns
    )


def _deliver(circuit: Circuit, output: str | None, summary: str, notes: Sequence[str]) -> None:
    _write(circuit, output, [summary, *notes])
    if output:
        ports = f"Inputs: {_ports(circuit.inputs)}. Outputs: {_ports(circuit.outputs)}."
        click.echo("\n".join([f"{printable(output)}: {summary}", ports, *notes]))


def _ports(names: Collection[str]) -> str:
    shown = listing(names)
    return f"{shown} ({len(names):,} in all)" if shown.endswith("...") else shown


def _check_destinations(output: str | None, plot: str | None) -> None:
    """A mistyped file name should not cost a whole training run."""
    if output is not None:
        format_of(output, None, "write")
    if plot is not None:
        from circuitnet.learn.plots import plot_format

        plot_format(plot)
    for path in filter(None, (output, plot)):
        check_folder(path)


def _learn(examples: Examples, training: dict[str, Any], prefix: str) -> Fit:
    from circuitnet import learn

    with ProgressBar() as bar:
        if not training:
            return learn.circuit(examples, progress=lambda done: bar.update("Searching", done, 1))
        with bar.printing(prefix):
            return learn.mlp(
                examples, progress=lambda done: bar.update("Training", done, 1), **training
            )


def _summary(circuit: Circuit, missed: int) -> str:
    rows = plural(len(circuit.tests), "row")
    verdict = f"WRONG on {missed:,} of {rows}" if missed else f"right on all {rows}"
    return f"{_size(circuit)}, {verdict}."


def _size(circuit: Circuit) -> str:
    return f"{plural(circuit.neuron_count, 'neuron')}, depth {circuit.depth}"


def _write(circuit: Circuit, output: str | None, notes: Sequence[str]) -> None:
    """A `.cnet` file starts by saying how good the circuit is, and how it was found."""
    from circuitnet.formats.cnet.writer import write

    if output and format_of(output, None, "write").name != "cnet":
        save(circuit, output)
        return
    # Only sentences are wrapped, so that the rows of a confusion matrix stay whole.
    lines = (textwrap.wrap(note, 96) if note.endswith(".") else [note] for note in notes)
    comment = "".join(f"# {line}".rstrip() + "\n" for each in lines for line in each)
    text = f"{comment}\n{write(circuit)}"
    if output:
        with writing(output) as file:
            file.write(text)
    elif os.isatty(1):
        click.echo(harmless(text), nl=False)
    else:
        click.echo(text.encode(errors="backslashreplace"), nl=False)


def _report(missed: Sequence[FailedLine]) -> None:
    shown = missed[:5]
    for failure in shown:
        complain(failure)
    complain(
        f"The circuit misses {plural(len(missed), 'row')}"
        f"{f'; these are the first {len(shown)}' if len(shown) < len(missed) else ''}."
        " Try more --hidden neurons or --epochs, or leave out all training options."
    )
