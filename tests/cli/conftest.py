"""The command line in this process, in an empty folder."""

from typing import NamedTuple

import pytest

from circuitnet.cli.commands import execute


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: Outcome(execute(arguments), *capfd.readouterr())
