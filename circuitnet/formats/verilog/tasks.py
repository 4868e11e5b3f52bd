"""Recursion without the call stack: a task is a generator that yields the tasks it waits for."""

from collections.abc import Generator
from typing import Any, TypeVar

T = TypeVar("T")
Task = Generator[Any, Any, T]


def run(task: Task[T] | T) -> T:
    """The task's result. Anything but a task, given or yielded, is its own result."""
    waiting: list[Task[Any]] = []
    value: Any = task
    while True:
        if type(value) is _GENERATOR:
            waiting.append(value)
            value = None
        elif not waiting:
            result: T = value
            return result
        try:
            value = waiting[-1].send(value)
        except StopIteration as done:
            waiting.pop()
            value = done.value


_GENERATOR = type(bit for bit in ())
