"""Evidence that signals are equal: samples, which suggest it, and proofs, which settle it."""

from __future__ import annotations

from random import Random

from circuitnet.analysis.equivalence.candidates import neighbours, random_columns
from circuitnet.analysis.equivalence.combinational.portfolio import decide
from circuitnet.analysis.equivalence.miter import Differs, Miter
from circuitnet.logic.aig import Aig
from circuitnet.shrinking.network import Logic, Network
from circuitnet.system.deadline import Deadline, OutOfTime

_VECTORS, _NEIGHBOURS, _MOST_LEARNT = 1 << 13, 64, 8


class Evidence:
    """`columns` has sample values for each input, and `ones` a bit for each sample.

    A proof that fails adds its counterexamples, so that the samples do not mislead twice.
    """

    def __init__(self, inputs: int, random: Random) -> None:
        self._random = random
        self.columns, self.ones = random_columns(inputs, _VECTORS, random), (1 << _VECTORS) - 1

    def compare(
        self, first: Logic | Network, second: Logic | Network, deadline: Deadline
    ) -> bool | None:
        """True if they are proved equal, False if they differ, and None if time runs out."""
        aig = Aig(len(self.columns))
        ends = [
            aig.include(each.aig, aig.inputs, each.outputs)
            if isinstance(each, Logic)
            else each.lower(aig)
            for each in (first, second)
        ]
        try:
            decide(Miter(aig, list(zip(*ends, strict=True))), deadline)
        except Differs as found:
            for vector in found.vectors[:_MOST_LEARNT]:
                self._learn(vector)
            return False
        except OutOfTime:
            return None
        return True

    def _learn(self, vector: int) -> None:
        bits = {place: vector >> place & 1 for place in range(len(self.columns))}
        more, width = neighbours(bits, _NEIGHBOURS, self._random), self.ones.bit_length()
        self.columns = [column | more[at] << width for at, column in enumerate(self.columns)]
        self.ones = (1 << width + _NEIGHBOURS) - 1
