"""Work done in a child process, so that a time limit or Ctrl-C can always stop it."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence

from circuitnet.model.errors import CircuitError, printable


class OutOfTime(CircuitError):
    """A child was stopped at its time limit."""


def python(code: str, *arguments: str) -> list[str]:
    """The command that runs `code` in this Python, importing nothing from the user's folder."""
    return [sys.executable, "-P", "-c", code, *arguments]


def run_child(command: Sequence[str], data: bytes, seconds: float, what: str) -> bytes:
    """What `command` prints, given `data` to read. However this call ends, the child has ended.

    `what` names the program in errors.
    """
    pipe = subprocess.PIPE
    try:
        child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise CircuitError(f"cannot start {what}: {error.strerror}") from None
    with child:
        try:
            output, errors = child.communicate(data, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise OutOfTime(f"{what} was stopped after {seconds:g} s") from None
        finally:
            child.kill()
            child.wait()
    if child.returncode:
        said = errors.decode(errors="replace").strip().splitlines()
        cause = printable(said[-1][:300]) if said else f"exit status {child.returncode}"
        raise CircuitError(f"{what} failed: {cause}")
    return output
