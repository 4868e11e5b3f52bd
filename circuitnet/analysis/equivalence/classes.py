"""Classes of signals that no simulation has told apart, or from each other's inverse."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence


class Classes:
    """`label[i]` is the same for signals of one class. `shared` lists those that are not alone.

    `phase[i]` is a signal's value under the first vector: where two differ, they are inverses.
    """

    def __init__(self, columns: Sequence[int], ones: int) -> None:
        self.phase = [column & 1 for column in columns]
        self.label = [0] * len(columns)
        self.shared = list(range(len(columns)))
        self._count = 1
        self.refine(columns, ones)

    def refine(self, columns: Sequence[int], ones: int) -> bool:
        """Split the classes by a column for each signal, and say whether any did split."""
        label, phase, shared = self.label, self.phase, self.shared
        before = len({label[signal] for signal in shared})
        labels: dict[tuple[int, int], int] = {}
        for fresh, signal in enumerate(shared, self._count):
            column = columns[signal] ^ ones if phase[signal] else columns[signal]
            label[signal] = labels.setdefault((label[signal], column), fresh)
        self._count += len(shared)
        sizes = Counter(map(label.__getitem__, shared))
        self.shared = [signal for signal in shared if sizes[label[signal]] > 1]
        return len(labels) > before
