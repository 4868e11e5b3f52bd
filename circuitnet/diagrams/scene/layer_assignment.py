"""Giving each item its column, where layers do not: the first phase of Sugiyama's method.

Boxes can read each other in a cycle even when the neurons inside them do not. Cycle removal cuts
each such cycle at the link whose signals settle first, which is at a flip-flop if it has one.
Longest-path layering then puts each item one column after the last item that it reads. A link that
would run backward starts from an echo instead: a small item that repeats the signal's name.
In a schematic it stays, as feedback.

Neurons that read each other are cross-coupled, and share a column as they do in a textbook's latch.
The links between them stay, as cross links.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np

from circuitnet.diagrams.scene.items import SINKS, SOURCES, Item, Link
from circuitnet.diagrams.scene.subcircuit import Subcircuit
from circuitnet.model.feedback import strong_components
from circuitnet.model.indexing import starts_of

# For each group: the groups that it reads, each with the highest layer that it reads there.
_Reads = dict[str, dict[str, int]]

_MOST_COUPLED = 8  # In a taller group of neurons, the cross links could not be told apart.


def assign_columns(
    subcircuit: Subcircuit, items: list[Item], links: list[Link]
) -> tuple[list[Item], list[Link]]:
    """Return the items with their columns and any echoes, and links that never run backward."""
    by_id = {item.id: item for item in items}
    group = _cross_coupled(by_id, links)
    crossing = {link.id for link in links if _is_crossing(link, by_id, group)}
    reads = _acyclic_reads(subcircuit, group, [link for link in links if link.id not in crossing])
    column = _longest_paths(reads, {id: int(by_id[id].kind not in SOURCES) for id in reads})
    column = {id: column[group[id]] for id in by_id}
    forward = []
    echoes: dict[tuple[int, bytes], Item] = {}
    for link in links:
        if column[link.source] >= column[link.target] and link.id not in crossing:
            source, before = by_id[link.source], column[link.target] - 1
            pin = f"{source.outputs[link.source_pin].name} of " if source.outputs else ""
            echo = Item(f"r{len(echoes)}", "echo", pin + source.name, before, link.nodes)
            echo = echoes.setdefault((before, link.nodes.tobytes()), echo)
            by_id[source.id] = _echoed(source, link.source_pin)
            if source.kind == "neuron" and not subcircuit.is_layered:
                by_id[source.id] = replace(source, is_echoed=True)
            link = replace(link, source=echo.id, source_pin=0)
        forward.append(link)
    placed = [replace(item, column=column[id]) for id, item in by_id.items()]
    return [*placed, *echoes.values()], forward


def assign_columns_with_feedback(
    subcircuit: Subcircuit, items: list[Item], links: list[Link]
) -> tuple[list[Item], list[Link]]:
    """Return a schematic's items with their columns, and its links with the feedback marked.

    The flip-flops of a state machine share a column, after the logic that feeds them.
    """
    by_id = {item.id: item for item in items}
    group = _cross_coupled(by_id, links)
    state, next_state_logic = _state_machine(by_id, links)
    forward = [
        link
        for link in links
        if not _is_crossing(link, by_id, group)
        and not (link.source in state and link.target in next_state_logic)
    ]
    reads = _acyclic_reads(subcircuit, group, forward)
    least = {id: int(by_id[id].kind not in SOURCES or bool(by_id[id].inputs)) for id in reads}
    column = _longest_paths(reads, least)
    # Flip-flops that feed each other directly, as those of a shift register do, stay in a row.
    in_row = {
        id for target in state for s in state.intersection(reads[target]) for id in (s, target)
    }
    least |= dict.fromkeys(state - in_row, max((column[id] for id in state - in_row), default=0))
    column = _longest_paths(reads, least)
    _move_towards_readers(by_id, reads, column)
    last = max(column.values()) + 1
    column = {id: last if by_id[id].kind in SINKS else column[group[id]] for id in by_id}
    return [replace(item, column=column[item.id]) for item in items], [
        replace(link, is_feedback=column[link.source] >= column[link.target]) for link in links
    ]


def _is_crossing(link: Link, items: dict[str, Item], group: dict[str, str]) -> bool:
    return group[link.source] == group[link.target] and items[link.source].kind == "neuron"


def _acyclic_reads(subcircuit: Subcircuit, group: dict[str, str], links: list[Link]) -> _Reads:
    """What each group reads through these links, with every cycle cut, and sources first."""
    reads: _Reads = {id: {} for id in group.values()}
    for link in links:
        layer, read = int(subcircuit.circuit.layers[link.nodes].max()), reads[group[link.target]]
        read[group[link.source]] = max(layer, read.get(group[link.source], 0))
    rank = {id: number for number, id in enumerate(group)}
    while True:
        try:
            return {id: reads[id] for id in TopologicalSorter(reads).static_order()}
        except CycleError as error:
            source, target = min(
                pairwise(error.args[1]), key=lambda hop: (reads[hop[1]][hop[0]], rank[hop[1]])
            )
            del reads[target][source]


def _longest_paths(reads: _Reads, least: dict[str, int]) -> dict[str, int]:
    """Put each group one column after the last that it reads, and in no column before `least`."""
    column: dict[str, int] = {}
    for id, sources in reads.items():
        column[id] = max([least[id], *(column[source] + 1 for source in sources)])
    return column


def _state_machine(items: dict[str, Item], links: list[Link]) -> tuple[set[str], set[str]]:
    """The flip-flops and latches that lie on cycles, and the other items that feed them."""
    number = {id: index for index, id in enumerate(items)}
    sources: dict[str, list[str]] = {id: [] for id in items}
    for link in links:
        sources[link.target].append(link.source)
    starts = starts_of(np.array([len(each) for each in sources.values()], np.int32))
    flat = np.array([number[id] for each in sources.values() for id in each], np.int32)
    cycle = strong_components(starts, flat)
    state = {id for id, item in items.items() if item.kind == "register" and cycle[number[id]]}
    feeding, pending = set(state), [*state]
    for id in pending:
        pending += set(sources[id]) - feeding
        feeding.update(sources[id])
    return state, feeding - state


def _move_towards_readers(items: dict[str, Item], reads: _Reads, column: dict[str, int]) -> None:
    """Move gates right, in place, where that makes few wires longer.

    The ANDs of a sum of products then share a column, whether or not they follow an inverter.
    """
    readers: dict[str, list[str]] = {id: [] for id in reads}
    for id, sources in reads.items():
        for source in sources:
            readers[source].append(id)
    for id in reversed(reads):
        after = [column[each] for each in readers[id] if items[each].kind not in SINKS]
        if after and items[id].kind in ("neuron", "part"):
            longer = [s for s in reads[id] if max(column[r] for r in readers[s]) < min(after) - 1]
            if len(longer) <= 2:
                column[id] = min(after) - 1


def _cross_coupled(items: dict[str, Item], links: list[Link]) -> dict[str, str]:
    """For each item, the id that stands for its group. Most items are alone in theirs.

    Neurons that read each other are joined, and then groups that do, such as the two input latches
    of an edge-triggered flip-flop.
    """
    group = {id: id for id in items}
    sizes = Counter(group.values())
    ends = [(link.source, link.target) for link in links]
    ends = [pair for pair in ends if all(items[id].kind == "neuron" for id in pair)]

    def leader(id: str) -> str:
        while group[id] != id:
            id = group[id]
        return id

    for _ in range(2):
        pairs = dict.fromkeys((leader(source), leader(target)) for source, target in ends)
        for source, target in pairs:
            one, other = leader(source), leader(target)
            fits = one != other and sizes[one] + sizes[other] <= _MOST_COUPLED
            if fits and (target, source) in pairs:
                group[other] = one
                sizes[one] += sizes[other]
    return {id: leader(id) for id in items}


def _echoed(item: Item, number: int) -> Item:
    """The item, with its output port `number` marked as repeated by an echo."""
    pins = (replace(p, is_echoed=True) if n == number else p for n, p in enumerate(item.outputs))
    return replace(item, outputs=tuple(pins))
