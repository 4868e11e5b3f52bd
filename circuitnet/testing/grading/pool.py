"""Running many grading jobs, each within limits of time and memory.

A student's file can take any amount of either, so jobs run in child processes that can be killed.
Each child is kept for the next job, and a pool of threads keeps the children busy.
"""

from __future__ import annotations

import gc
import sys
import tempfile
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue

from circuitnet.model.errors import CircuitError
from circuitnet.model.limits import limits
from circuitnet.system.child import Died, Worker
from circuitnet.system.deadline import OutOfTime
from circuitnet.testing.grading.jobs import Grade, Job

# A larger file is refused at once, instead of using up its row's time.
_LARGEST_FILE = 100_000_000


@dataclass(frozen=True)
class Allowance:
    """What one row may take. Only Linux enforces the limit on memory."""

    seconds: float
    gigabytes: float


def grade_all(
    jobs: Iterable[Job], allowance: Allowance, processes: int
) -> Generator[Grade, None, None]:
    """Yield each job's grade, in order. Closing the generator ends every child process."""
    workers = [Worker(_grade_in_child, "grading", has_children=True) for _ in range(processes)]
    idle: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def work(job: Job) -> Grade:
        worker = idle.get()
        try:
            graded: Grade = worker.call((job, allowance, scratch), allowance.seconds)
            return graded
        except OutOfTime as error:
            return Grade("timeout", reason=str(error))
        except Died as error:
            return Grade("error", reason=str(error))
        finally:
            idle.put(worker)

    # A child that is killed cannot remove its own temporary files, so it keeps them in here.
    with tempfile.TemporaryDirectory(prefix="circuitnet-", ignore_cleanup_errors=True) as scratch:
        pool = ThreadPoolExecutor(processes)
        try:
            yield from pool.map(work, jobs)
        finally:
            for worker in workers:
                worker.dismiss()
            pool.shutdown(cancel_futures=True)
            for worker in workers:
                worker.clear()


def _grade_in_child(task: tuple[Job, Allowance, str]) -> Grade:
    job, allowance, tempfile.tempdir = task
    # The child is our own process, so it collects garbage as rarely as the command does. At
    # Python's default, grading a flat chip of 30,000 parts takes about a tenth longer.
    gc.set_threshold(100_000)
    limits.file_bytes = _LARGEST_FILE
    _limit_memory(int(allowance.gigabytes * 1e9))
    try:
        return job.run(allowance.seconds)
    except CircuitError as error:
        return Grade("error", reason=str(error))
    except MemoryError:
        pass  # The traceback holds that memory until this block ends.
    gc.collect()
    return Grade("error", reason=f"this needs more than {allowance.gigabytes:g} GB of memory")


def _limit_memory(size: int) -> None:
    """Hold this process, and each that it starts, to so many bytes of data and of any one file."""
    if sys.platform == "linux":
        import resource

        for kind in resource.RLIMIT_DATA, resource.RLIMIT_FSIZE:
            with suppress(ValueError):  # the user's own limit is lower
                resource.setrlimit(kind, (size, resource.getrlimit(kind)[1]))
