"""`circuitnet test`: the `test` lines in files and folders, or a table of vectors."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import click

from circuitnet.cli import BAD_INPUT, FAILED, FINE, arguments
from circuitnet.cli.commands import complain, harmless
from circuitnet.cli.progress import ProgressBar
from circuitnet.formats.files import load_all
from circuitnet.formats.lookup import examples, find
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import MOST_PROBLEMS, CircuitError, plural, printable
from circuitnet.system.files import sparing_inputs, writing
from circuitnet.testing.lines import check_lines
from circuitnet.testing.primitives import read_primitives, refusal
from circuitnet.testing.results import Progress, Result, Suite
from circuitnet.testing.search import files_with_tests

Runner = Callable[[str, Progress], Sequence[Result]]


@click.command("test")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--vectors", metavar="TABLE", help="Check this CSV of inputs and outputs instead.")
@click.option("--only", metavar="A,B", help="Fail a circuit with other primitives, as nand,dff.")
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
@arguments.top
def command(
    paths: tuple[str, ...],
    vectors: str | None,
    only: str | None,
    junit: str | None,
    top: str | None,
) -> int:
    """Run the test lines in files and folders, or check a table.

    A PATH is a file, a folder of .cnet files, or a shipped netlist. The exit status is 1 if a test
    fails or there is none, and 2 if a file cannot be loaded.

    \b
    Examples:
      circuitnet test xor_perceptrons
      circuitnet test full_adder --vectors adder.csv --only nand --junit results.xml
    """
    allowed = None if only is None else read_primitives(only)
    if vectors == "-" and (len(paths) > 1 or os.path.isdir(paths[0])):
        raise CircuitError("standard input can be read only once, so it can test only one circuit")

    def lines(spec: str, progress: Progress) -> list[Result]:
        return [refusal(c, allowed) or check_lines(c, progress) for c in _circuits(spec, top)]

    def table(spec: str, progress: Progress) -> list[Result]:
        from circuitnet.testing.tables import check_table

        circuit = find(spec, top)
        return [refusal(circuit, allowed) or check_table(circuit, vectors or "", progress)]

    suites = []
    with sparing_inputs(junit):
        for suite in _suites(paths, *((lines, "test") if vectors is None else (table, "row"))):
            _show(suite)
            suites.append(suite)
    status = _summarise(suites, is_table=vectors is not None)
    if junit is not None:
        from circuitnet.testing.junit import junit as document

        with writing(junit, binary=True) as file:
            file.write(document(suites))
    return status


def _circuits(spec: str, top: str | None) -> list[Circuit]:
    file = spec if os.path.exists(spec) else examples().get(spec)
    return load_all(file) if file and top is None else [find(spec, top)]


def _suites(paths: Sequence[str], runner: Runner, unit: str) -> Iterator[Suite]:
    for path in paths:
        errors: list[CircuitError] = []
        for spec in files_with_tests(path, errors.append) if os.path.isdir(path) else [path]:
            start = time.perf_counter()
            try:
                with ProgressBar() as bar:
                    suite = Suite(spec, runner(spec, partial(bar.update, spec)), unit=unit)
            except CircuitError as error:
                suite = Suite(spec, error=error)
            yield replace(suite, seconds=time.perf_counter() - start)
        yield from (Suite(path, error=error) for error in errors)


def _show(suite: Suite) -> None:
    if suite.error is not None:
        click.echo(f"ERROR  {printable(suite.path)}")
        complain(suite.error)
        return
    verdict = "FAIL" if suite.failed else "ok" if suite.passed else "none"
    share = f"{suite.failed:,} of " if suite.failed else ""
    notes = "".join(f"; {result.note}" for result in suite.results if result.note)
    count = plural(suite.passed + suite.failed, suite.unit)
    click.echo(f"{verdict:6} {printable(suite.path)} ({share}{count}{notes})")
    shown = [failure for result in suite.results for failure in result.failures][:MOST_PROBLEMS]
    for failure in shown:
        click.echo(harmless(failure))
    if suite.failed > len(shown):
        click.echo(f"... and {suite.failed - len(shown):,} more")


def _summarise(suites: Sequence[Suite], *, is_table: bool) -> int:
    passed, failed = sum(s.passed for s in suites), sum(s.failed for s in suites)
    broken = sum(suite.error is not None for suite in suites)
    unread = f", {plural(broken, 'file')} not loaded" if broken else ""
    click.echo(f"{passed:,} passed, {failed:,} failed{unread}")
    if broken:
        return BAD_INPUT
    if not passed and not failed:
        line = "a test is a line in a circuit, such as `test 0, 1 -> 1`"
        complain(f"no tests were found; {'no row checks an output' if is_table else line}")
    return FINE if passed and not failed else FAILED
