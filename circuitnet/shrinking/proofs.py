"""Evidence that signals are equal: samples, which suggest it, and proofs, which settle it."""

from __future__ import annotations

from random import Random

from circuitnet.analysis.equivalence.candidates import random_columns
from circuitnet.analysis.equivalence.combinational.portfolio import decide
from circuitnet.analysis.equivalence.miter import Differs, Miter
from circuitnet.engine.runner import Options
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

    def compare(self, first: Logic, second: Logic | Network, deadline: Deadline) -> bool | None:
        """True if the outputs are proved equal, False if they differ, and None if time runs out."""
        aig = Aig(len(self.columns))
        ours = aig.include(first.aig, aig.inputs, first.outputs)
        if isinstance(second, Logic):
            return self._decide(
                aig, ours, aig.include(second.aig, aig.inputs, second.outputs), deadline
            )
        return self._decide(aig, ours, second.lower(aig, second.outputs), deadline)

    def compare_nodes(self, old: Network, new: Network, deadline: Deadline) -> bool | None:
        """The same, for each node that has another gate in the new network, and so for all."""
        aig = Aig(len(self.columns))
        changed = [
            2 * node for node, gate in new.gates.items() if old.gates.get(node, gate) != gate
        ]
        return self._decide(aig, old.lower(aig, changed), new.lower(aig, changed), deadline)

    def _decide(
        self, aig: Aig, ours: list[int], theirs: list[int], deadline: Deadline
    ) -> bool | None:
        try:
            decide(Miter(aig, list(zip(ours, theirs, strict=True))), deadline, Options(threads=1))
        except Differs as found:
            for vector in found.vectors[:_MOST_LEARNT]:
                self._learn(vector)
            return False
        except OutOfTime:
            return None
        return True

    def _learn(self, vector: int) -> None:
        """Add a vector to the samples, with some that differ from it in one bit."""
        width, ones = self.ones.bit_length(), (1 << _NEIGHBOURS) - 1
        more = [ones * (vector >> place & 1) for place in range(len(self.columns))]
        for sample in range(1, _NEIGHBOURS if more else 0):
            more[self._random.randrange(len(more))] ^= 1 << sample
        self.columns = [old | new << width for old, new in zip(self.columns, more, strict=True)]
        self.ones |= ones << width
