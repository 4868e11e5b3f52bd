"""Unknown values and three-state wires, as neurons that carry a mark.

An unknown is a neuron that has no inputs and never fires. Whatever ignores the mark sees a 0, and
`timing/rails.py` sees a bit that may be either. A three-state wire is one more perceptron:

    some driver is high - some driver is low + undriven > 0

That is the drivers' value if they agree. If none is enabled, or two disagree, the first two terms
cancel, and the wire is as unknown as the third. three_state.py builds these wires.

Stored pickles name these classes, so they cannot move.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from circuitnet.model.circuit import Circuit
from circuitnet.model.controls import Element
from circuitnet.model.gates import AND
from circuitnet.model.indexing import Indices
from circuitnet.model.neuron import Neuron


class Marked(Neuron):
    """A neuron that means more than its numbers say. It equals no neuron of another class."""

    label = ""  # what traces and diagrams call it


class Unknown(Marked):
    """An explicit `x`, or a don't-care."""

    label = "unknown"


class Undriven(Marked):
    """The value of a wire that nothing drives."""

    label = "undriven"


class Driver(Marked):
    """It reads a three-state driver's data and enable, and fires while that drives a 1."""

    label = "driver"


class ThreeState(Marked):
    """A wire that three-state drivers share. It reads: any is high, any is low, and `UNDRIVEN`."""

    label = "tristate"


DONT_CARE = Unknown([], 0)
UNDRIVEN = Undriven([], 0)
DRIVER = Driver(AND.weights, AND.bias)
THREE_STATE = ThreeState([1, -1, 1], 0)


class Drive(NamedTuple):
    """One three-state driver, as the nodes or nets that it reads."""

    data: int
    enable: int


def has_marks(circuit: Circuit) -> bool:
    """Whether there is an unknown or a three-state wire, at this level or inside a part."""
    return any(isinstance(neuron, Marked) for neuron in circuit.neurons)


def marked_nodes(circuit: Circuit, *marks: Marked) -> Indices:
    """The nodes of these marked neurons, such as `DONT_CARE`, including those inside parts."""
    is_wanted = np.array([neuron in marks for neuron in circuit.neurons], bool)
    return (circuit.first_neuron + np.flatnonzero(is_wanted[circuit.kinds])).astype(np.int32)


def drivers_of(circuit: Circuit, wire: int) -> list[Drive]:
    """The drivers of a `THREE_STATE` node. They read only nodes that its own level can read."""
    return [Drive(*_reads(circuit, node)) for node in driver_neurons(circuit, wire)[0]]


def inside_three_state(circuit: Circuit) -> NDArray[np.bool_]:
    """For each node, whether it only helps to make a `THREE_STATE` node from `drivers_of` it.

    A format that has three-state drivers of its own leaves these out.
    """
    inside = np.zeros(circuit.node_count, bool)
    for wire in marked_nodes(circuit, THREE_STATE).tolist():
        highs, lows = driver_neurons(circuit, wire)
        inside[[*_reads(circuit, wire), *highs, *lows]] = True
    return inside


def without_marks(circuit: Circuit) -> Circuit:
    """The same nodes and parts with plain neurons, so that every unknown value is a real 0."""
    return replacing_marks(
        circuit, lambda n: Neuron.from_integers(n.integer_weights, n.integer_bias, n.scale)
    )


def replacing_marks(circuit: Circuit, change: Callable[[Neuron], Neuron]) -> Circuit:
    """The same nodes and parts, with `change` applied to each marked neuron."""
    if not has_marks(circuit):
        return circuit
    made: dict[Circuit, Circuit] = {}
    for level in filter(has_marks, circuit.hierarchy()):
        kind_of: dict[Neuron, int] = {}
        new = (change(each) if isinstance(each, Marked) else each for each in level.neurons)
        kinds = np.array([kind_of.setdefault(neuron, len(kind_of)) for neuron in new], np.int32)
        copies = tuple(replace(g, circuit=made.get(g.circuit, g.circuit)) for g in level.copies)
        made[level] = replace(
            level, neurons=tuple(kind_of), kinds=kinds[level.kinds], copies=copies
        )
    return made[circuit]


def driver_neurons(circuit: Circuit, wire: int) -> tuple[list[int], list[int]]:
    """The neurons that fire while each of a wire's drivers is high, and while each is low."""
    high, low, _ = _reads(circuit, wire)
    if circuit.neuron(high) == DRIVER:
        return [high], [low]
    return _reads(circuit, high), _reads(circuit, low)


def _reads(circuit: Circuit, node: int) -> list[int]:
    """What a neuron reads as it was written, with no state bits in place of those on loops."""
    first, elements = circuit.first_state_bit, circuit.all_controls.elements
    return [
        int(circuit.next_state[read - first])
        if first <= read < circuit.first_memory_bit and elements[read - first] == Element.LOOP
        else read
        for read in circuit.reads(node).tolist()
    ]
