"""Recognising sums in random networks of adders, and rebuilding them as counters."""

from math import inf
from random import Random

import pytest

from circuitnet.logic.aig import Aig, column_of
from circuitnet.logic.truth_tables import counting
from circuitnet.shrinking.adders import Adders
from circuitnet.shrinking.gates import Bounds
from circuitnet.shrinking.mapping import Mapping
from circuitnet.shrinking.network import Frame, Schedule
from circuitnet.system.deadline import NEVER

INPUTS = 9


def random_adders(random):
    """Adders that mostly keep to their columns, with inversions, ORs and stray readers."""
    aig, outputs = Aig(INPUTS), []
    column, spare = list(aig.inputs), []
    for _ in range(4):
        carries = []
        while len(column) > 1:
            random.shuffle(column)
            count = min(len(column), random.choice([2, 3, 3]))
            flip = random.random() < 0.5
            terms = [column.pop() ^ flip ^ (random.random() < 0.1) for _ in range(count)]
            total, carry = (aig.full_adder if count == 3 else aig.half_adder)(*terms)
            column.append(total ^ flip)
            carries.append(carry ^ flip)
            spare += total, carry
        if len(carries) > 1 and random.random() < 0.3:
            carries.append(aig.either(carries.pop(), carries.pop()))
        outputs += column
        column = carries + random.sample([*aig.inputs, *spare], random.randrange(2))
    return aig, outputs + random.sample(spare, random.randrange(2))


@pytest.mark.parametrize("seed", range(4))
def test_counters_give_what_the_adders_gave(seed):
    random, (columns, ones), sums = Random(seed), counting(INPUTS), 0
    for _ in range(20):
        aig, outputs = random_adders(random)
        bounds = Bounds(random.choice([2, 5, 255]), random.choice([4, 8, inf]), inf)
        schedule = Schedule([0] * INPUTS, [inf] * len(outputs))
        adders, frame = Adders(aig, outputs, NEVER), Frame(bounds, schedule, schedule)
        found = adders.sums({})
        network = Mapping(adders, found, {}, frame, NEVER, random.random() < 0.3).network(
            4, 2, False
        )
        made = network.lower(aig, network.outputs)
        values = aig.evaluate(columns, ones)
        for ours, theirs in zip(made, outputs, strict=True):
            assert column_of(ours, values, ones) == column_of(theirs, values, ones)
        assert all(map(bounds.allow, network.gates.values()))
        sums += len(found)
    assert sums
