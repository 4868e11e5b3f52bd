"""The list of subcommands, and the translation of their errors into exit statuses.

A subcommand's module is imported only when it is used, which keeps start-up quick.
"""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import click

from circuitnet import __version__
from circuitnet.cli import BAD_INPUT, FINE, INTERRUPTED, PIPE_CLOSED
from circuitnet.cli.messages import complain, is_closed_pipe
from circuitnet.cli.wildcards import expand_operands
from circuitnet.model.errors import CircuitError, CircuitWarning, suggest

# Each is the function `command` in the module of its name.
NAMES = (
    "run",
    "table",
    "info",
    "draw",
    "test",
    "grade",
    "convert",
    "minimize",
    "equiv",
    "learn",
    "computer",
    "list",
)


class _Commands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        if name not in NAMES:
            raise KeyError(name)
        command: click.Command = import_module(f"{__package__}.{name}").command
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


class _CommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(NAMES)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and sys.platform == "win32":
            rest = expand_operands(command, rest)
        return name, command, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _printing_results():  # as --help and --version do
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _printing_results():
            return super().invoke(ctx)


@contextmanager
def _printing_results() -> Iterator[None]:
    """Give a closed pipe its own status. click would exit with 1, the status of a failed test."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        if not is_closed_pipe(error):
            raise
        with suppress(OSError):  # standard error may be the same pipe
            complain("stopped: the program that was reading the results has closed its pipe")
        raise click.exceptions.Exit(PIPE_CLOSED) from None


@click.group(
    cls=_CommandGroup,
    commands=_Commands(),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="circuitnet", message="%(prog)s %(version)s")
def circuitnet() -> None:
    """Simulate, test and draw logic circuits in which every gate is a perceptron.

    A CIRCUIT is a file, a builder (full_adder, adder:32) or a shipped netlist (xor_perceptrons).
    A Verilog project is several files, a folder, or a .f list.

    \b
    Examples:
      circuitnet run full_adder a=1 b=1 cin=0 --trace
      circuitnet table xor_perceptrons
    """


def execute(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status."""
    with suppress(OSError):  # an error's status stands even if its message cannot be printed
        return _execute(arguments)
    return BAD_INPUT


def _execute(arguments: Sequence[str]) -> int:
    try:
        with warnings.catch_warnings(action="always", category=CircuitWarning):
            warnings.showwarning = _show_warning
            status: int | None = circuitnet.main(arguments, "circuitnet", standalone_mode=False)
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as error:
        _drop_far_suggestions(error)
        error.show()
    except CircuitError as error:
        complain(error)
    except MemoryError:
        complain("there is not enough memory for this")
    except OSError as error:
        what = error.filename or "cannot write the results"
        complain(f"{what}: {error.strerror or error}")
    else:
        return status or FINE
    return BAD_INPUT


def _drop_far_suggestions(error: Any) -> None:
    """click offers whatever shares some letters, such as `--trace` for `--table`."""
    name = getattr(error, "option_name", None) or getattr(error, "command_name", "")
    if offered := getattr(error, "possibilities", None):
        word = name.lstrip("-")
        error.possibilities = [each for each in offered if suggest(word, [each.lstrip("-")])]


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    complain(f"warning: {message}")
