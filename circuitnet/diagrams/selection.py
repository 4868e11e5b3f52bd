"""What a picture is of: the whole circuit, or only what feeds some signals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from circuitnet.diagrams.lettering import short
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.errors import CircuitError, listing, plural
from circuitnet.model.indexing import Indices
from circuitnet.model.names import find_signals, node_names


@dataclass(frozen=True, eq=False)
class Selection:
    """The nodes to draw, and the signals that stand in the last column."""

    circuit: Circuit
    kept: NDArray[np.bool_]
    outputs: Mapping[str, Indices]
    is_cone: bool

    @cached_property
    def neurons(self) -> Indices:
        first = self.circuit.first_neuron
        return (first + np.flatnonzero(self.kept[first:])).astype(np.int32)

    @cached_property
    def depth(self) -> int:
        return int(self.circuit.layers[self.neurons].max(initial=0))

    @cached_property
    def inputs(self) -> dict[str, Indices]:
        """The ports of which any bit is kept."""
        ports = self.circuit.input_nodes
        return {name: nodes for name, nodes in ports.items() if self.kept[nodes].any()}

    @cached_property
    def port_bits(self) -> int:
        inputs = self.kept[FIRST_INPUT : self.circuit.first_neuron]
        return int(inputs.sum()) + sum(map(len, self.outputs.values()))

    @cached_property
    def names(self) -> list[str]:
        return node_names(self.circuit)

    @property
    def subtitle(self) -> str:
        return f"{plural(len(self.neurons), 'neuron')} in {plural(self.depth, 'layer')}"

    @property
    def notes(self) -> tuple[str, ...]:
        if not self.is_cone:
            return ()
        rest = plural(self.circuit.neuron_count - len(self.neurons), "other neuron")
        shown = listing((short(name) for name in self.outputs), 4)
        return (f"Only what feeds {shown} is drawn. Leave out --cone to see the {rest}.",)


def select(circuit: Circuit, cone: str | Iterable[str] | None) -> Selection:
    """The whole circuit, or the signals that `cone` names and all that they depend on."""
    if cone is None:
        kept = np.ones(circuit.node_count, bool)
        return Selection(circuit, kept, circuit.output_nodes, is_cone=False)
    signals = find_signals(circuit, cone)
    if not signals:
        raise CircuitError("cone needs the name of at least one signal")
    kept = np.zeros(circuit.node_count, bool)
    kept[np.concatenate([*signals.values()])] = True
    flags, starts, sources = kept.data, circuit.starts.data, circuit.sources.data
    first = circuit.first_neuron
    for index in reversed(range(circuit.neuron_count)):
        if flags[first + index]:
            for source in sources[starts[index] : starts[index + 1]]:
                flags[source] = True
    return Selection(circuit, kept, signals, is_cone=True)
