"""Building the overview: the scene for a circuit that is too large to show neuron by neuron.

Consecutive layers are grouped into a few bands. Each band is one block, with a bar chart of the
sizes of its layers, and each link is labelled with the number of connections that it stands for.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from math import log1p

import numpy as np

from circuitnet.diagrams.labels import layer_range, short
from circuitnet.diagrams.scene.items import Item, Kind, Link, Scene
from circuitnet.diagrams.scene.stateful import clock_items, count_contents, end_headings
from circuitnet.diagrams.scene.subcircuit import Subcircuit, control_nodes
from circuitnet.model.circuit import FIRST_INPUT
from circuitnet.model.controls import Element
from circuitnet.model.errors import plural
from circuitnet.model.indexing import Indices, Starts, positions

# More bands would be too wide for a slide, and the number of links grows as the square of this.
_MOST_BANDS = 5
_MOST_BARS = 24  # in one band
_MOST_PORTS = 6  # on either side; more become one block
STATE_BLOCKS = _STATE, _NEXT, _CONTROLS, _WRITES = (
    "state",
    "next",
    "controls",
    "writes",
)  # their ids
_NO_NODES: Indices = np.empty(0, np.int32)


def overview(subcircuit: Subcircuit) -> Scene:
    """Build the overview, whose size is bounded however large the circuit is."""
    count = min(subcircuit.depth, _MOST_BANDS)
    inputs = _ports("input", subcircuit.inputs, 0)
    constants = Item("k", "block", "constants", 0, np.arange(FIRST_INPUT, dtype=np.int32))
    bands = _bands(subcircuit, count)
    outputs = _ports("output", subcircuit.outputs, count + 1)
    state, stored = _state_blocks(subcircuit, count + 1)
    inputs += _other_sources(subcircuit)
    links = _links(subcircuit, [*inputs, constants, *state, *bands], [*outputs, *stored])
    used = [constants] if any(link.source == constants.id for link in links) else []
    left, right = end_headings(subcircuit, bool(state), bool(stored))
    return Scene(
        subcircuit.circuit.title,
        "overview",
        (left, *(band.name for band in bands), right),
        (*inputs, *used, *state, *(replace(band, name="") for band in bands), *outputs, *stored),
        tuple(links),
        notes=subcircuit.notes + _notes(subcircuit, bands),
        subtitle=subcircuit.subtitle,
    )


def _notes(subcircuit: Subcircuit, bands: list[Item]) -> tuple[str, ...]:
    bar = "a layer's size"
    if subcircuit.depth > sum(len(band.profile) for band in bands):
        bar = "the mean size of a run of layers"
    return (
        f"An overview: each bar is {bar}, on a log scale, and numbers on lines count connections.",
        "Single neurons are left out.",
    )


def _ports(kind: Kind, ports: Mapping[str, Indices], column: int) -> list[Item]:
    if len(ports) <= _MOST_PORTS:
        return [
            Item(f"{kind[0]}{number}", kind, name, column, nodes)
            for number, (name, nodes) in enumerate(ports.items())
        ]
    nodes, names = np.concatenate([*ports.values()]), [*ports]
    details = (plural(len(nodes), "bit"), f"{short(names[0])} … {short(names[-1])}")
    return [Item(f"{kind[0]}0", "block", plural(len(ports), kind), column, nodes, details)]


def _other_sources(subcircuit: Subcircuit) -> list[Item]:
    """The implicit clock as a signal, and a block each for what loops and delays hand on."""
    looped, late = subcircuit.state_nodes(Element.LOOP), subcircuit.delay_bits
    names = f"{plural(len(looped), 'neuron')} on loops", f"{plural(len(late), 'unit')} of delay"
    blocks = (
        Item(id, "block", name, 0, nodes, ("fed back from further right",))
        for id, name, nodes in zip(("loops", "delays"), names, (looped, late), strict=True)
        if len(nodes)
    )
    return [*clock_items(subcircuit), *blocks]


def _state_blocks(subcircuit: Subcircuit, last: int) -> tuple[list[Item], list[Item]]:
    """The block for the flip-flops and latches, and those for what is stored and when."""
    circuit, held = subcircuit.circuit, subcircuit.stored_bits
    updated = held[subcircuit.updated[held]]
    rams = list(filter(subcircuit.shows_writes, subcircuit.memories))
    buses = [_NO_NODES]
    for ram in rams:
        for port in ram.writes:
            address = _NO_NODES if subcircuit.is_single_port(ram) else port.address
            buses += [address, port.data, port.mask]
    written = np.concatenate(buses)
    ram_clocks = np.array([clock for ram in rams for clock in ram.own_clocks], np.int32)
    controls = np.concatenate([control_nodes(circuit, updated), ram_clocks])
    contents = ", ".join(count_contents(circuit, held))
    return [Item(_STATE, "block", contents, 0, held)] if len(held) else [], [
        Item(id, "block", name, last, nodes, (plural(len(nodes), "bit"),))
        for id, name, nodes in (
            (_NEXT, "next state", circuit.next_state[updated - circuit.first_state_bit]),
            (_CONTROLS, "clocks, enables, resets", controls),
            (_WRITES, "RAM writes", written),
        )
        if len(nodes)
    ]


def _band_boundaries(sizes: Starts, count: int) -> list[int]:
    """Each band's first layer, and one past the last. Bands are narrower where layers are large."""
    depth, edges = len(sizes) - 1, [1]
    progress = np.cumsum(sizes) / max(int(sizes.sum()), 1) + np.linspace(0, 1, depth + 1)
    for band in range(1, count + 1):
        edge = int(np.searchsorted(progress, 2 * band / count)) + 1
        edges.append(min(max(edge, edges[-1] + 1), depth + 1 - (count - band)))
    return edges


def _bands(subcircuit: Subcircuit, count: int) -> list[Item]:
    circuit = subcircuit.circuit
    layers = circuit.layers[subcircuit.neurons]
    sizes = np.bincount(layers, minlength=subcircuit.depth + 1)
    edges = _band_boundaries(sizes, count)
    profiles = [
        [float(run.mean()) for run in np.array_split(sizes[low:high], min(high - low, _MOST_BARS))]
        for low, high in pairwise(edges)
    ]
    tallest = max([1, *map(max, profiles)])
    bands: list[Item] = []
    for (low, high), profile in zip(pairwise(edges), profiles, strict=True):
        nodes = subcircuit.neurons[(layers >= low) & (layers < high)]
        read = (p.out for _, p in subcircuit.read_ports if low <= circuit.layers[p.out[0]] < high)
        nodes = np.concatenate([*read, nodes])
        details = count_contents(circuit, nodes)
        if high - low > 1:
            least, most = sizes[low:high].min(), sizes[low:high].max()
            details.append(f"{least:,} to " * int(least < most) + f"{most:,} a layer")
        name, column = layer_range(low, high - 1), len(bands) + 1
        band = Item(f"b{column}", "block", name, column, nodes, tuple(details))
        bands.append(replace(band, profile=tuple(log1p(size) / log1p(tallest) for size in profile)))
    return bands


def _reads(subcircuit: Subcircuit, band: Item) -> Indices:
    """The source of each connection into a band's neurons and memory addresses."""
    circuit, own = subcircuit.circuit, set(band.nodes[band.nodes < subcircuit.circuit.first_neuron])
    neurons = band.nodes[len(own) :] - circuit.first_neuron
    addresses = (port.address for _, port in subcircuit.read_ports if port.out[0] in own)
    return np.concatenate([circuit.sources[positions(circuit.starts, neurons)], *addresses])


def _links(subcircuit: Subcircuit, sources: list[Item], outputs: list[Item]) -> list[Link]:
    circuit, links = subcircuit.circuit, list[Link]()
    owners = np.zeros(circuit.node_count, np.int32)
    for number, item in enumerate(sources):
        owners[item.nodes] = number
    clocks = circuit.state_nodes(Element.CLOCK)
    owners[clocks] = owners[clocks[:1]]
    reads = [(band, _reads(subcircuit, band)) for band in sources if band.profile]
    for target, nodes in [*reads, *((output, output.nodes) for output in outputs)]:
        for source, count in zip(sources, np.bincount(owners[nodes]).tolist(), strict=False):
            if count and source is not target:
                id, text = f"e{len(links)}", f"{count:,}"
                links.append(Link(id, source.id, target.id, _NO_NODES, label=text, count=count))
    return links
