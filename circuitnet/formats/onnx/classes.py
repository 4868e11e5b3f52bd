"""The number of the highest of a network's scores, exactly as comparing its floats would give it.

Each class has its own function from an integer sum to a score. For two classes, the pairs of sums
at which the later one wins lie above a staircase. If a straight line can be drawn through that
staircase, the comparison is one neuron. Where rounding or clipping has bent it, it is cut in two,
and each half gets a line.

Pairs of many classes are too many. Their scores usually have one scale, so that whole multiples of
the sums rank nearly as the floats do, and `add_argmax` finds the largest a digit at a time. Classes
that rounding can rank otherwise are *rivals*, and only they are then compared in pairs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from circuitnet.builders.networks import add_argmax, add_layer, add_winners
from circuitnet.formats.onnx.tensors import Tensor
from circuitnet.model.gates import and_gate
from circuitnet.model.limits import limits
from circuitnet.model.nets import Nets
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array

_DENOMINATORS = 1, 2**4, 2**8, 2**12, 2**16  # of the slopes to try; small ones give small weights
_FEW_CLASSES = 32  # Up to about here, their pairs take no more connections than the digits do.
# The points to try from one score of a class to its next, between which another's may fall.
_GRIDS = 2, 2**4, 2**8, 2**24


@dataclass(frozen=True, eq=False)
class _Score:
    """A score that is `values[weights · sources - least]`. The values ascend."""

    sources: Array
    weights: Array
    least: int
    values: Array


class _Ranking(NamedTuple):
    """Neurons whose sums compare as the scores do, ties included, except within a group."""

    neurons: list[Neuron]
    groups: list[list[int]]  # of rivals, in order; every class is in one

    @property
    def pairs(self) -> int:
        return sum(len(group) * (len(group) - 1) // 2 for group in self.groups)


def highest(nets: Nets, tensor: Tensor) -> list[int]:
    """The bits of the position of the tensor's largest element, the first among equals."""
    count = tensor.positions.size
    scores = _scores(tensor)
    ranking = _ranking(scores) if count > _FEW_CLASSES else None
    if ranking and ranking.pairs < count * count // 4:
        nearly = add_argmax(nets, ranking.neurons, scores[0].sources.tolist())
        if not ranking.pairs:
            return nearly
        nets.check_room(ranking.pairs, ranking.pairs * tensor.sources.shape[1])
        wins = {
            i: net for g in ranking.groups for i, net in _winners_among(nets, scores, g, nearly)
        }
        winners = [wins[i] for i in range(1, count)]
    else:
        nets.check_room(count * count // 2, count * count // 2 * tensor.sources.shape[1])
        later_wins = _comparisons(nets, scores, range(count))
        winners = add_winners(nets, later_wins, range(1, count))  # Class 0 sets no bit.
    places = range((count - 1).bit_length())
    ones = ([net for i, net in enumerate(winners, 1) if i >> place & 1] for place in places)
    return [nets.neuron(Neuron([1] * len(sources)), sources) for sources in ones]


def _comparisons(
    nets: Nets, scores: list[_Score], classes: Iterable[int]
) -> dict[tuple[int, int], int]:
    """For each pair of these classes, a net that is 1 if the later has the higher score."""
    return {
        (i, j): _exceeds(nets, scores[i], scores[j], range(len(scores[i].values)))
        for i, j in combinations(classes, 2)
    }


def _winners_among(
    nets: Nets, scores: list[_Score], group: list[int], nearly: list[int]
) -> Iterator[tuple[int, int]]:
    """Each rival's winning bit: it beats the others, and `nearly` is the number of one of them."""
    zeros = [tuple(not i >> place & 1 for place in range(len(nearly))) for i in group]
    named = [nets.neuron(and_gate(inverted), nearly) for inverted in zeros]
    if len(group) == 1:
        yield group[0], named[0]
        return
    is_here = nets.neuron(Neuron([1] * len(group)), named)
    later_wins = _comparisons(nets, scores, group)
    for own in group:
        others = [other for other in group if other != own]
        pairs = [later_wins[min(own, other), max(own, other)] for other in others]
        inverted = False, *(other > own for other in others)
        yield own, nets.neuron(and_gate(inverted), [is_here, *pairs])


def _scores(tensor: Tensor) -> list[_Score]:
    (low, high), (first, last) = tensor.bounds(), tensor.extremes()
    longest = int((high - low).max()) + 1
    limits.check("result_bytes", 32 * longest * len(low), "bytes in a table of the scores")
    table = tensor.function(np.minimum(low + np.arange(longest)[:, None], high))
    scores = []
    for i in tensor.positions.ravel():
        sign = 1 if first[i] <= last[i] else -1
        values = table[: high[i] - low[i] + 1, i][::sign].astype(np.float64)
        least = int(min(sign * low[i], sign * high[i]))
        scores.append(_Score(tensor.sources[i], sign * tensor.weights[i], least, values))
    return scores


def _ranking(scores: list[_Score]) -> _Ranking | None:
    """The ranking with the fewest rivals, of those that put the scores on a grid."""
    steps = np.array([np.ptp(score.values) / max(1, len(score.values) - 1) for score in scores])
    if not steps.any() or any(not np.array_equal(s.sources, scores[0].sources) for s in scores):
        return None
    unit = np.median(steps[(steps > 0) & (steps < 1.5 * steps[steps > 0].min())])
    values = np.concatenate([score.values for score in scores])
    classes = np.repeat(np.arange(len(scores)), [len(score.values) for score in scores])
    best = None
    for points in _GRIDS:
        if (best and not best.pairs) or not np.abs(values).max() / unit * points < 2**52:
            break
        lines = [
            (points * round(step / unit), round(score.values[0] / unit * points), score)
            for step, score in zip(steps.tolist(), scores, strict=True)
        ]
        sums = np.concatenate([first + rise * np.arange(len(s.values)) for rise, first, s in lines])
        neurons = [Neuron(rise * s.weights, first - rise * s.least) for rise, first, s in lines]
        ranking = _Ranking(neurons, _rivals(classes, values, sums))
        best = best if best and best.pairs <= ranking.pairs else ranking
    return best


def _rivals(classes: Array, values: Array, sums: Array) -> list[list[int]]:
    """Group the classes so that items of different groups compare alike by value and by sum."""
    order = sums.argsort()
    classes, values, sums = classes[order], values[order], sums[order]
    # Cut the items wherever both orders agree that all before are below all after.
    before, after = np.maximum.accumulate(values), np.minimum.accumulate(values[::-1])[::-1]
    is_cut = (before[:-1] < after[1:]) & (np.diff(sums) > 0)
    stretch, is_tie = is_cut.cumsum(), (np.diff(sums) == 0) & (np.diff(values) == 0)
    is_mixed = ~is_cut & np.isin(stretch, stretch[~is_cut & ~is_tie])
    count = int(classes.max()) + 1
    leaders = np.arange(count)
    for pair in np.unique(classes[:-1][is_mixed] * count + classes[1:][is_mixed]).tolist():
        one, other = leaders[pair // count], leaders[pair % count]
        if one != other:
            leaders[leaders == one] = other
    groups = defaultdict(list)
    for own, leader in enumerate(leaders.tolist()):
        groups[leader].append(own)
    return list(groups.values())


def _exceeds(nets: Nets, a: _Score, b: _Score, span: range) -> int:
    """A net that says whether `b` is above `a`, and is right while `a`'s index is in `span`."""
    if line := _line(a.values, b.values, span):
        rise, run, height = line
        sources, which = np.unique(np.r_[a.sources, b.sources], return_inverse=True)
        weights = np.zeros(len(sources), np.int64)
        np.add.at(weights, which, np.r_[-rise * a.weights, run * b.weights])
        bias = rise * a.least - run * b.least - height
        return add_layer(nets, [Neuron(weights, bias)], sources.tolist())[0]
    half = len(span) // 2
    lower, upper = _exceeds(nets, a, b, span[:half]), _exceeds(nets, a, b, span[half:])
    (is_upper,) = add_layer(nets, [Neuron(a.weights, 1 - a.least - span[half])], a.sources.tolist())
    chosen = nets.neuron(Neuron([1, 1], -1), [is_upper, upper])
    return nets.neuron(Neuron([2, 1, -1], 0), [chosen, lower, is_upper])


def _line(a: Array, b: Array, span: range) -> tuple[int, int, int] | None:
    """Integers for which `run*j - rise*i > height` exactly if `b[j] > a[i]`, for `i` in `span`."""
    i, a = np.arange(span.start, span.stop), a[span.start : span.stop]
    j = b.searchsorted(a, side="right")  # the first that wins
    can_lose, can_win = j > 0, j < len(b)
    if not can_win.any() or not can_lose.any():
        return 0, 0, -int(can_win.any())
    crossing = np.flatnonzero(can_lose & can_win)
    slope = 1.0
    if len(crossing) > 1:
        ends = crossing[[0, -1]]
        slope = np.diff(np.interp(a[ends], b, np.arange(len(b))))[0] / np.diff(ends)[0]
    for denominator in _DENOMINATORS:
        rise, run = Fraction(slope).limit_denominator(denominator).as_integer_ratio()
        heights = run * j - rise * i
        height = int(heights[can_lose].max()) - run
        if height < heights[can_win].min():
            return rise, run, height
    return None
