"""LUT mapping: covering an and-inverter graph with few operations of at most three inputs.

AVX-512 and NVIDIA GPUs compute any function of three bits in one instruction, so the task is that
of mapping to an FPGA with three-input lookup tables (LUTs). A gate's *cut* is the set of nodes that
its operation reads. The gates between the cut and the gate need no operation of their own.

`quick_cover` is one greedy pass. `tight_cover` chooses among priority cuts (`logic/cuts.py`).
"""

from __future__ import annotations

from collections.abc import Sequence

from circuitnet.logic.aig import Aig
from circuitnet.logic.cuts import NO_CUT, Cut, priority_cuts, recover_area

# More cuts a node and more passes each buy a little speed with compile time.
_CUTS_KEPT = 4
_PASSES = 2


def quick_cover(aig: Aig, outputs: Sequence[int]) -> list[Cut]:
    """A cut for each gate, found by absorbing whatever no other gate reads."""
    fanouts = aig.fanouts(outputs)
    cuts = [NO_CUT] * len(aig)
    for node in range(aig.first_gate, len(aig)):
        if fanouts[node]:
            a, b = aig.left[node] >> 1, aig.right[node] >> 1
            under_a = cuts[a] if fanouts[a] == 1 and cuts[a] else frozenset((a,))
            under_b = cuts[b] if fanouts[b] == 1 and cuts[b] else frozenset((b,))
            if len(cut := under_a | under_b) > 3 and len(cut := under_a | {b}) > 3:
                cut = under_b | {a} if len(under_b | {a}) <= 3 else frozenset((a, b))
            cuts[node] = cut
    return cuts


def tight_cover(aig: Aig, outputs: Sequence[int], size: int = 3) -> list[Cut]:
    """A cut of at most `size` nodes for each gate, chosen for the fewest operations in all."""
    choices = priority_cuts(aig, aig.fanouts(outputs), size, lambda _, ranked: ranked[:_CUTS_KEPT])
    cuts = [options[0] if options else NO_CUT for options in choices]
    for _ in range(_PASSES):
        recover_area(cuts, choices, outputs, aig.first_gate)
    return cuts
