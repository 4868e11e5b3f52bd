"""`circuitnet equiv`: a proof that two circuits are equal, or inputs on which they differ."""

from collections.abc import Iterator

import click

from circuitnet.analysis.equivalence.api import Verdict, equivalent, with_clocks
from circuitnet.analysis.equivalence.pairing import MATCHES
from circuitnet.analysis.equivalence.wording import difference
from circuitnet.cli import FAILED, FINE, UNDECIDED, arguments, loading
from circuitnet.engine.runner import ENGINES
from circuitnet.formats.api import Settings
from circuitnet.formats.lookup import find
from circuitnet.model.circuit import UNKNOWN, Circuit
from circuitnet.model.errors import plural, printable
from circuitnet.system.deadline import Deadline
from circuitnet.system.progress import ProgressBar


@click.command("equiv")
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@click.option(
    "--match",
    type=click.Choice(MATCHES),
    default="name",
    help="Pair the ports by name (the default), or their bits in order.",
)
@click.option(
    "--timeout", type=float, default=60, metavar="S", help="Give up after S seconds (default 60)."
)
@click.option(
    "--engine",
    type=click.Choice(ENGINES),
    default="auto",
    help="What tries every vector, where that is the quickest way.",
)
@arguments.clock
@arguments.radix
@click.option(
    "--top",
    "tops",
    metavar="NAME",
    multiple=True,
    help="Use this circuit of both files. Given twice: of A, then of B.",
)
@loading.settings
def command(
    first: str,
    second: str,
    match: str,
    timeout: float,
    engine: str,
    clocks: tuple[str, ...],
    radix: str,
    tops: tuple[str, ...],
    settings: Settings,
) -> int:
    """Prove two circuits equal, or print inputs on which they differ.

    Clocked circuits are compared from reset, and B may give anything where A has a don't-care.
    The exit status is 0 if they are equal, 1 if they differ, and 3 if time runs out.

    \b
    Examples:
      circuitnet equiv adder:64 fast_adder:64
      circuitnet equiv xor xor_perceptrons --match position
    """
    if len(tops) > 2:
        raise click.UsageError("give --top once for both circuits, or once for each")
    arguments.check_timeout(timeout)
    deadline = Deadline(timeout)
    with ProgressBar() as bar, bar.timing(f"comparing, for up to {timeout:g} s", timeout):
        for_a, for_b = loading.shared([first, second], settings)
        a = find(first, tops[0] if tops else None, **for_a)
        b = find(second, tops[-1] if tops else None, **for_b)
        if clocks:
            a, b = with_clocks(a, b, clocks)
        left = deadline.left
        verdict = equivalent(a, b, match, left, engine=engine) if left > 0 else Verdict("unknown")
    row = a.row if a.is_clocked else b.row
    if verdict.status == "unknown":
        so_far = f"; the first {plural(verdict.cycles, row)} cannot differ"
        click.echo(f"unknown: no proof and no difference within {timeout:g} s", nl=False)
        click.echo(so_far if verdict.cycles else "")
        return UNDECIDED
    if verdict:
        click.echo("equal")
        if verdict.dont_cares:
            click.echo(printable(f"note: this relies on the don't-cares of {first}"), err=True)
        if verdict.unsettled:
            verb = "does" if verdict.unsettled == "both" else "may"
            click.echo(
                f"note: under some inputs a loop {verb} not settle in either circuit,"
                f" and nothing is compared from that {row} on",
                err=True,
            )
        for assumption in _assumptions(a, b):
            click.echo(f"note: this assumes {assumption}", err=True)
        return FINE
    names = (first, second) if first != second else (a.title, b.title)
    click.echo("\n".join(difference(verdict, a, row, names, radix)))
    return FAILED


def _assumptions(a: Circuit, b: Circuit) -> Iterator[str]:
    """The assumptions under which the circuits were proved equal."""
    if count := len(a.constraints) + len(b.constraints):
        yield plural(count, "constraint")
    counts = [int((circuit.initial == UNKNOWN).sum()) for circuit in (a, b)]
    if any(counts):
        which = plural(max(counts), "flip-flop") + " with no initial value"
        yield f"a start at 0 for {which}" + f" (and {min(counts):,} in the other)" * all(counts)
