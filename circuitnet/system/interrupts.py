"""Ctrl-C during a library call that keeps Python from noticing it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Set by the command line. In anyone else's program, the process is not ours to end.
own_process = threading.Event()


@contextmanager
def ended_by_signals() -> Iterator[None]:
    """Inside, Ctrl-C ends the process at once, so there must be no child or draft file."""
    ours = own_process.is_set() and threading.current_thread() is threading.main_thread()
    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if ours and callable(signal.getsignal(n))]
    handlers = {number: signal.signal(number, signal.SIG_DFL) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
