"""Work done in a child process, so that a time limit or Ctrl-C can always stop it.

There are two jobs here. `run_child` runs an outside program, such as Graphviz, on some bytes.
`Worker` and `call_in_child` run one of our own Python functions, and share one protocol: the child
writes a pickle to say that it is ready, and then answers each pickled argument on its standard
input with a pickled reply on its standard output.
"""

from __future__ import annotations

import operator
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from circuitnet.model.errors import CircuitError, printable
from circuitnet.system.deadline import OutOfTime

if TYPE_CHECKING:
    from pathlib import Path

T = TypeVar("T")


class Died(CircuitError):
    """A child gave no result: its function raised an exception, or its process ended."""


def python(code: str, *arguments: str) -> list[str]:
    """The command that runs `code` in this Python, importing nothing from the user's folder."""
    return [sys.executable, "-P", "-c", code, *arguments]


def installed(name: str) -> str | None:
    """The path of a program on `PATH`, never of one that is merely in the user's folder.

    Given a bare name, `shutil.which` on Windows looks in the working folder first, and takes a
    batch file too. On any system, an empty or relative entry in `PATH` leads into that folder.
    """
    file = f"{name}.exe" if sys.platform == "win32" else name
    paths = (os.path.join(folder, file) for folder in os.get_exec_path() if os.path.isabs(folder))
    return next(filter(shutil.which, paths), None)


def run_child(
    command: Sequence[str], data: bytes, seconds: float, what: str, folder: Path | None = None
) -> bytes:
    """What `command` prints, given `data` to read. However this call ends, the child has ended.

    `what` names the program in errors, and `folder` is where it works.
    """
    child = _start(command, subprocess.PIPE, what, folder)
    # On Windows, threads read the pipes and close them. Closing them here would wait, past any
    # time limit, for every process that the child has started.
    with nullcontext() if sys.platform == "win32" else child:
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


def _start(
    command: Sequence[str],
    errors: int,
    what: str,
    folder: Path | None = None,
    *,
    is_leader: bool = False,
) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=errors, cwd=folder, start_new_session=is_leader
        )
    except OSError as error:
        raise CircuitError(f"cannot start {what}: {error.strerror}") from None


def call_in_child(function: Callable[..., T], *arguments: object, seconds: float, what: str) -> T:
    """The result of `function(*arguments)`, computed in a child that lasts for this one call.

    The function must be at the top level of a module, and the arguments and result must pickle.
    This raises `OutOfTime` after `seconds`, or `Died`. `what` names the work in those errors.
    """
    worker = Worker(operator.call, what)
    try:
        result: T = worker.call(partial(function, *arguments), seconds)
    except OutOfTime as error:
        raise OutOfTime(f"{what} was {error}") from None
    finally:
        worker.clear()
    return result


class Worker:
    """Calls a module's function in a child that is kept from call to call, to save starting it.

    If the child `has_children` of its own, they end with it.
    """

    def __init__(
        self, function: Callable[[Any], object], what: str, *, has_children: bool = False
    ) -> None:
        serving = f"from {function.__module__} import {function.__name__} as function"
        start = f"from {__name__} import serve; serve(function, {has_children})"
        self._command = python(f"{serving}; {start}")
        self._what, self._has_children = what, has_children
        self._child: subprocess.Popen[bytes] | None = None
        self._dismissed = False
        self._lock = threading.Lock()

    def call(self, argument: object, seconds: float) -> Any:
        """The function's result, or `OutOfTime` or `Died`. Starting a child is not timed."""
        with self._lock:
            if self._dismissed:
                raise Died(f"{self._what} was stopped")
            is_new = self._child is None
            self._child = self._child or _start(
                self._command, subprocess.DEVNULL, self._what, is_leader=self._has_children
            )
            child, late = self._child, threading.Event()
        assert child.stdin is not None
        assert child.stdout is not None

        def stop() -> None:
            late.set()
            self._kill(child)

        timer, answers = threading.Timer(min(seconds, threading.TIMEOUT_MAX), stop), []
        try:
            with suppress(EOFError, OSError, pickle.UnpicklingError):
                if is_new:
                    pickle.load(child.stdout)
                timer.start()
                pickle.dump(argument, child.stdin)
                child.stdin.flush()
                answers.append(pickle.load(child.stdout))
        finally:
            timer.cancel()
            if timer.is_alive():
                timer.join()
            if not answers or late.is_set():
                self.clear()
        if answers:
            result, failure = answers[0]
            if failure:
                raise Died(f"{self._what} failed: {printable(failure[:300])}")
            return result
        if late.is_set():
            raise OutOfTime(f"stopped after {seconds:g} s")
        raise Died(f"{self._what} died, perhaps for lack of memory")

    def dismiss(self) -> None:
        """Make the call in progress fail, and every later one. Any thread may call this."""
        with self._lock:
            self._dismissed = True
            if self._child:
                self._kill(self._child)

    def clear(self) -> None:
        """End the child, and wait for it."""
        with self._lock:
            child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                self._kill(child)
            child.wait()

    def _kill(self, child: subprocess.Popen[bytes]) -> None:
        # Until the child has been waited for, its number cannot be another process's.
        if self._has_children and child.returncode is None:
            with suppress(OSError):
                if sys.platform == "win32":
                    command = [installed("taskkill") or "", "/F", "/T", "/PID", str(child.pid)]
                    subprocess.run(command, capture_output=True, check=False)
                else:
                    os.killpg(child.pid, signal.SIGKILL)
        child.kill()


def _end_with_parent(parent: int) -> None:
    """A child that leads a session is not told when the terminal closes, so it keeps watch."""
    while os.getppid() == parent:
        time.sleep(1)
    os.killpg(0, signal.SIGKILL)


def serve(function: Callable[[Any], object], has_children: bool = False) -> None:
    """The child's side of the protocol. A reply is a result, and the text of any exception."""
    if has_children and sys.platform != "win32":
        threading.Thread(target=_end_with_parent, args=[os.getppid()], daemon=True).start()
    reply: tuple[object, str] = None, ""
    with suppress(EOFError):
        while True:
            pickle.dump(reply, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            argument = pickle.load(sys.stdin.buffer)
            try:
                reply = function(argument), ""
            except Exception as error:
                reply = None, f"{type(error).__name__}: {error}"
