"""Running scripts on students' chips, in child processes that a time limit can always stop."""

from __future__ import annotations

import pickle
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from circuitnet.model.errors import CircuitError
from circuitnet.system.child import python
from circuitnet.testing.scripts.chips import Chips
from circuitnet.testing.scripts.runner import Script
from circuitnet.transforms.nand import to_nand

_SERVE = f"from {__name__} import serve; serve()"


class Job(NamedTuple):
    script: Path
    chips: Chips
    only: list[str] | None = None


class Grade(NamedTuple):
    """`result` is pass, fail, error or timeout."""

    result: str
    nands: int | None = None
    reason: str = ""


def grade(job: Job) -> Grade:
    """One script on one chip, in this process."""
    script = Script(*job)
    try:
        result = script.run()
        nands = to_nand(script.circuit).neuron_count if script.circuit else None
    except CircuitError as error:
        return Grade("error", reason=str(error))
    except MemoryError:
        return Grade("error", reason="there is not enough memory for this chip")
    if result.failed or not result.passed:
        return Grade("fail", nands, "\n".join(result.failures) or "the script compares no rows")
    return Grade("pass", nands)


def grade_all(jobs: Iterable[Job], seconds: float, processes: int) -> Generator[Grade, None, None]:
    """Each job's grade, in order. Once this is closed, no child is left."""
    workers = [_Worker() for _ in range(processes)]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def work(job: Job) -> Grade:
        worker = idle.get()
        try:
            return worker.grade(job, seconds)
        finally:
            idle.put(worker)

    pool = ThreadPoolExecutor(processes)
    try:
        yield from pool.map(work, jobs)
    finally:
        for worker in workers:
            worker.dismiss()
        pool.shutdown(cancel_futures=True)
        for worker in workers:
            worker.clear()


def serve() -> None:
    """The child's side: say that it is ready, then answer each job."""
    answer: Grade | None = None
    with suppress(EOFError):
        while True:
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            answer = grade(pickle.load(sys.stdin.buffer))


class _Worker:
    """A child is kept from job to job, since starting one takes far longer than most scripts."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._dismissed = False
        self._lock = threading.Lock()

    def grade(self, job: Job, seconds: float) -> Grade:
        pipe, late = subprocess.PIPE, threading.Event()
        with self._lock:
            if self._dismissed:
                return Grade("error", reason="grading was stopped")
            is_new = self._child is None
            child = self._child = self._child or subprocess.Popen(
                python(_SERVE), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )
        assert child.stdin is not None
        assert child.stdout is not None

        def stop() -> None:
            late.set()
            child.kill()

        timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), stop)
        answer: Grade | None = None
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            if is_new:
                pickle.load(child.stdout)
            timer.start()
            pickle.dump(job, child.stdin)
            child.stdin.flush()
            answer = pickle.load(child.stdout)
        timer.cancel()
        if timer.is_alive():
            timer.join()
        if answer is None or late.is_set():
            self.clear()
        if late.is_set():
            return answer or Grade("timeout", reason=f"stopped after {seconds:g} s")
        return answer or Grade("error", reason="the simulation died, perhaps for lack of memory")

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            if self._child:
                self._child.kill()

    def clear(self) -> None:
        with self._lock:
            child, self._child = self._child, None
        if child:
            with suppress(OSError), child:
                child.kill()
            child.wait()
