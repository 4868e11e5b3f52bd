"""Making a step network smaller without changing any output on any example.

A neuron is dropped if linear programming can refit all its readers without it, or if it repeats
another signal. The same refitting makes the remaining weights small.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from circuitnet.learn.step_network import StepNetwork, Unit
from circuitnet.logic.linear_program import find_hyperplane
from circuitnet.system.deadline import Deadline, OutOfTime

_BRANCHES = 60  # steps of branch and bound for a neuron; more finds smaller weights, slowly


def prune(network: StepNetwork, deadline: Deadline) -> None:
    """Drop each neuron whose readers can do without it, if they may read any earlier signal."""

    def earlier(node: int, live: list[int]) -> Sequence[int]:
        return [*network.inputs, *(other for other in live if other < node)]

    _prune(network, deadline, earlier)


def prune_within_layers(network: StepNetwork, deadline: Deadline) -> None:
    """Drop each neuron whose readers can do with the other signals that they already read."""
    _prune(network, deadline, lambda node, _: network.units[node].sources)


def _prune(
    network: StepNetwork, deadline: Deadline, may_read: Callable[[int, list[int]], Sequence[int]]
) -> None:
    with suppress(OutOfTime):
        for spare in reversed(network.live()):
            live = network.live()
            if spare in network.outputs.values() or spare not in live:
                continue
            refitted = {}
            for node in (n for n in live if spare in network.units[n].sources):
                sources = [source for source in may_read(node, live) if source != spare]
                unit = _refit(network, node, sources, deadline)
                if unit is None:
                    break
                refitted[node] = unit
            else:
                network.units.update(refitted)


def merge(network: StepNetwork) -> None:
    """Drop each neuron that only repeats an earlier signal, or its inverse, on every row."""
    earlier = {network.values[n].tobytes(): n for n in reversed(range(network.inputs.stop))}
    for node in network.live():
        values, outputs = network.values[node], network.outputs
        same, opposite = earlier.get(values.tobytes()), earlier.get((values ^ 1).tobytes())
        if same is None and opposite in network.units and opposite not in outputs.values():
            assert opposite is not None
            del earlier[network.values[opposite].tobytes()]
            network.invert(opposite)
            same = earlier[values.tobytes()] = opposite
        if same is not None:
            network.replace(node, same)
            outputs.update({bit: same for bit, output in outputs.items() if output == node})
        elif opposite is not None and node not in outputs.values():
            network.replace(node, opposite, inverted=True)
        else:
            earlier[values.tobytes()] = node


def shrink(network: StepNetwork, deadline: Deadline) -> None:
    """Give each neuron the smallest weights that a short search finds."""
    with suppress(OutOfTime):
        for node in reversed(network.live()):
            old = network.units[node]
            new = _refit(network, node, old.sources, deadline, _BRANCHES)
            if new and sum(map(abs, new.weights)) <= sum(map(abs, old.weights)):
                network.units[node] = new


def _refit(
    network: StepNetwork, node: int, sources: Sequence[int], deadline: Deadline, branches: int = 0
) -> Unit | None:
    hyperplane = find_hyperplane(network.table(sources), network.values[node], deadline, branches)
    return Unit.of(sources, hyperplane) if hyperplane else None
