"""`circuitnet test`: the `test` lines in files and folders."""

from __future__ import annotations

import os
from dataclasses import dataclass

import click

from circuitnet.cli import BAD_INPUT, FAILED, FINE, arguments
from circuitnet.cli.commands import complain, harmless
from circuitnet.formats.files import load_all
from circuitnet.formats.lookup import examples, find
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import MOST_PROBLEMS, CircuitError, plural, printable
from circuitnet.testing.lines import failures
from circuitnet.testing.search import files_with_tests


@click.command("test")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@arguments.top
def command(paths: tuple[str, ...], top: str | None) -> int:
    """Run the test lines in files and folders.

    A PATH is a file, a folder of .cnet files, or a shipped netlist. The exit status is 1 if a test
    fails or there is none, and 2 if a file cannot be loaded.

    \b
    Example:
      circuitnet test xor_perceptrons
    """
    tally = _Tally()
    for path in paths:
        for spec in files_with_tests(path, tally.refuse) if os.path.isdir(path) else [path]:
            try:
                tally.run(spec, _circuits(spec, top))
            except CircuitError as error:
                click.echo(f"ERROR  {printable(spec)}")
                tally.refuse(error)
    return tally.finish()


def _circuits(spec: str, top: str | None) -> list[Circuit]:
    file = spec if os.path.exists(spec) else examples().get(spec)
    return load_all(file) if file and top is None else [find(spec, top)]


@dataclass
class _Tally:
    passed: int = 0
    failed: int = 0
    broken: int = 0

    def run(self, spec: str, circuits: list[Circuit]) -> None:
        count = sum(len(circuit.tests) for circuit in circuits)
        failed = [failure for circuit in circuits for failure in failures(circuit)]
        self.passed += count - len(failed)
        self.failed += len(failed)
        verdict = "FAIL" if failed else "ok" if count else "none"
        share = f"{len(failed):,} of " if failed else ""
        click.echo(f"{verdict:6} {printable(spec)} ({share}{plural(count, 'test')})")
        for failure in failed[:MOST_PROBLEMS]:
            click.echo(harmless(failure))
        if len(failed) > MOST_PROBLEMS:
            click.echo(f"... and {len(failed) - MOST_PROBLEMS:,} more")

    def refuse(self, error: CircuitError) -> None:
        self.broken += 1
        complain(error)

    def finish(self) -> int:
        unread = f", {plural(self.broken, 'file')} not loaded" if self.broken else ""
        click.echo(f"{self.passed:,} passed, {self.failed:,} failed{unread}")
        if self.broken:
            return BAD_INPUT
        if not self.passed and not self.failed:
            complain("no tests were found; a test is a line in a circuit, such as `test 0, 1 -> 1`")
        return FINE if self.passed and not self.failed else FAILED
