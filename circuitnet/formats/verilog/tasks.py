"""Recursion without the call stack: a task is a generator that yields the tasks it waits for."""

from collections.abc import Generator
from types import GeneratorType
from typing import Any, TypeVar

T = TypeVar("T")
Task = Generator[Any, Any, T]


def run(task: object) -> Any:
    """The task's result. Anything but a task, given or yielded, is its own result."""
    waiting: list[Task[Any]] = []
    value: Any = task
    while True:
        if type(value) is GeneratorType:
            waiting.append(value)
            value = None
        elif not waiting:
            return value
        try:
            value = waiting[-1].send(value)
        except StopIteration as done:
            waiting.pop()
            value = done.value
