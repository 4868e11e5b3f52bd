"""`circuitnet list`: the circuits that need no file."""

import re
from pathlib import Path

import click

from circuitnet.formats.lookup import examples
from circuitnet.system.files import reading


@click.command("list")
def command() -> None:
    """List the builders and the shipped netlists.

    \b
    Example:
      circuitnet list
    """
    from circuitnet.builders import catalogue

    shipped = {name: _opening_comment(path) for name, path in examples().items()}
    sections = {
        "Builders, made of two-input NANDs (give a size for n, as in adder:8)": {
            name + ":n" * builder.sized: builder.signature
            for name, builder in sorted(catalogue.items())
        },
        "Shipped netlists": dict(sorted(shipped.items(), key=lambda item: _reading_order(item[1]))),
    }
    width = max(len(name) for entries in sections.values() for name in entries)
    paragraphs = (
        "\n".join([f"{title}:", *(f"  {name:{width}}  {text}" for name, text in entries.items())])
        for title, entries in sections.items()
    )
    click.echo("\n\n".join(paragraphs))


def _opening_comment(path: Path) -> str:
    with reading(path) as file:
        first: str = file.readline()
    return first[1:].strip() if first.startswith("#") else ""


def _reading_order(comment: str) -> str:
    """A key by which lesson 2 comes before lesson 10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(4), comment)
