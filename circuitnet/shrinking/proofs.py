"""Proving two versions of the logic equal, with the prover behind `equivalent`."""

from __future__ import annotations

from circuitnet.analysis.equivalence.combinational.portfolio import decide
from circuitnet.analysis.equivalence.miter import Differs, Miter
from circuitnet.logic.aig import Aig
from circuitnet.shrinking.abc import Logic
from circuitnet.shrinking.network import Network
from circuitnet.system.deadline import Deadline, OutOfTime


def compare(first: Logic | Network, second: Logic | Network, deadline: Deadline) -> bool | None:
    """True if they are proved equal, False if they differ, and None if time runs out."""
    aig = Aig(len(first.aig.inputs if isinstance(first, Logic) else first.inputs))
    ends = [
        aig.include(each.aig, aig.inputs, each.outputs)
        if isinstance(each, Logic)
        else each.lower(aig)
        for each in (first, second)
    ]
    try:
        decide(Miter(aig, list(zip(*ends, strict=True))), deadline)
    except Differs:
        return False
    except OutOfTime:
        return None
    return True
