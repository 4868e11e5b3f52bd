"""Finding signals that may be equal, by simulation on random vectors.

Signals whose columns (see `logic/aig.py`) have always been the same, or always inverse, form a
candidate equivalence class. Simulation proves nothing, but it tells the provers which few pairs are
worth a proof, and each counterexample that they find splits the classes further.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from random import Random


class CandidateClasses:
    """A partition of signals, which are numbered by their place in the lists of columns.

    `label[i]` is the same for all signals of one class, and `shared` lists the signals that are
    not alone in theirs. `phase[i]` is a signal's value under the first vector. Two signals of one
    class seem equal if their phases are the same, and inverse if not.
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


def random_columns(inputs: int, width: int, random: Random) -> list[int]:
    """A column of `width` random bits for each input. `width` is a multiple of 16.

    Uniform bits almost never make a wide AND true, so only a quarter of the vectors are uniform.
    Another quarter are mostly zeros or mostly ones. The rest have runs of equal bits, as small
    numbers and long carries do. The first vector is all zeros.
    """
    part, draw = width // 16, random.getrandbits
    # From the lowest, each sixteenth of a column flips its bits with probability 2^-rarity.
    rarities = [1, 1, 1, 1, 6, 4, 3, 2, 6, 5, 5, 4, 4, 3, 3, 2]
    second, third, fourth, fifth, sixth = (
        sum((1 << part) - 1 << at * part for at, rarity in enumerate(rarities) if rarity < draws)
        for draws in range(2, 7)
    )
    columns, previous = [], draw(width)
    level, upper = previous & (1 << 8 * part) - 1, (1 << 8 * part) - 1 << 8 * part
    for _ in range(inputs):
        flips = draw(width) & (draw(width) | second) & (draw(width) | third)
        flips &= (draw(width) | fourth) & (draw(width) | fifth) & (draw(width) | sixth)
        previous = (previous & upper | level) ^ flips
        columns.append(previous & ~1)
    return columns
