"""Printing errors, and other text that quotes a user's."""

import click

from circuitnet.model.errors import printable


def complain(error: object) -> None:
    """Print to standard error."""
    click.echo(harmless(error), err=True)


def harmless(message: object) -> str:
    """Lines of text, in which no file name or other text of a user's can steer the terminal."""
    return "\n".join(map(printable, str(message).split("\n")))
