"""The widths of a netlist's signals, worked out from statements that come in any order."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

Step = TypeVar("Step", bound=Hashable)
Key = TypeVar("Key", bound=Hashable)


class WidthInference(ABC, Generic[Step, Key]):
    """Visits each step of a netlist once, after the widths that it needs are known.

    A subclass says what its steps need and drive, and calls `learn` with each width it finds.
    Every signal that is needed must be driven by some step, or be given a width beforehand.
    """

    def __init__(self) -> None:
        self.widths: dict[Key, int] = {}
        self.assumed: set[Key] = set()  # left open by feedback, and so taken to be one bit
        self._ready: list[tuple[Step, Iterator[Key]]] = []
        self._waiting: dict[Key, list[tuple[Step, Iterator[Key]]]] = {}
        self._readers = defaultdict[Key, list[Step]](list)  # only steps on or after feedback
        self._hopeful: dict[Step, None] = {}

    @abstractmethod
    def needs(self, step: Step) -> Iterable[Key]:
        """The signals whose widths the step depends on."""

    @abstractmethod
    def drives(self, step: Step) -> Iterable[Key]:
        """The signals whose widths depend on the step."""

    @abstractmethod
    def settle(self, step: Step) -> None:
        """Check a step whose needs are met, and learn the width of all that it drives."""

    @abstractmethod
    def foresee(self, step: Step) -> None:
        """Learn whatever widths are already certain, though some of the step's needs are open."""

    def learn(self, key: Key, width: int) -> None:
        self.widths[key] = width
        if key in self._waiting:
            self._ready += self._waiting.pop(key)
        if key in self._readers:
            self._hopeful.update(dict.fromkeys(self._readers.pop(key)))

    def infer(self, steps: Sequence[Step]) -> None:
        """Settle every step."""
        for step in steps:
            self._ready.append((step, iter(self.needs(step))))
            self._advance()
        if self._waiting:
            stuck = {step for waiting in self._waiting.values() for step, _ in waiting}
            self._break_feedback([step for step in steps if step in stuck])

    def _advance(self) -> None:
        ready, widths = self._ready, self.widths
        while ready:
            entry = step, needed = ready.pop()
            for key in needed:
                if key not in widths:
                    self._waiting.setdefault(key, []).append(entry)
                    break
            else:
                self.settle(step)

    def _break_feedback(self, stuck: list[Step]) -> None:
        drivers = {key: step for step in stuck for key in self.drives(step)}
        widths, readers = self.widths, self._readers
        for step in stuck:
            for key in self.needs(step):
                if key not in widths:
                    readers[key].append(step)
        self._hopeful = dict.fromkeys(stuck)
        self._follow_hopes()
        # Walk against the flow until a signal comes up again: that one is on a loop.
        for start in drivers:
            trail = {} if start in widths else {start: None}
            while trail:
                key = next(reversed(trail))
                if key in self.widths:
                    trail.popitem()
                    continue
                needed = next(k for k in self.needs(drivers[key]) if k not in self.widths)
                if needed in trail:
                    self.assumed.add(needed)
                    self.learn(needed, 1)
                    self._follow_hopes()
                trail[needed] = None

    def _follow_hopes(self) -> None:
        self._advance()
        while self._hopeful:
            hopeful, self._hopeful = self._hopeful, {}
            for step in hopeful:
                if any(key not in self.widths for key in self.drives(step)):
                    self.foresee(step)
                    self._advance()
