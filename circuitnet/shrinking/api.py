"""`shrink`, which gives an equal circuit of as few neurons, or NANDs, as it can find."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from math import inf

import numpy as np

from circuitnet.logic.lowering import graph_of
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, CircuitWarning, plural
from circuitnet.model.indexing import Indices
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.properties import warn_of_dropping
from circuitnet.model.unknowns import without_marks
from circuitnet.model.values import positive_number, whole_number
from circuitnet.shrinking.gates import Bounds
from circuitnet.shrinking.nands import as_nands
from circuitnet.shrinking.network import Frame, Logic, Network
from circuitnet.shrinking.surroundings import Surroundings, tidied
from circuitnet.shrinking.targets import NandSearch, NeuronSearch
from circuitnet.shrinking.transcription import transcribed
from circuitnet.shrinking.weights import SmallestWeights
from circuitnet.system.deadline import Deadline
from circuitnet.transforms.nand import to_nand

# Called now and then with the share of the time that has gone, and the fewest gates so far.
Progress = Callable[[float, int], object]

_SEARCH_SHARE = 0.88  # of the time; the rest is for the weights and the last check
_PUTTING_BACK = 1.5  # the time to put the result back, over that to take the logic out
_LONGEST = 10**6  # seconds; a child process cannot be given a much longer limit
_AFTER_CTRL_C = 2.0  # seconds for the weights and the last check
# A graph that is larger, for the time that is left, is not worth making to search or to check.
_ANDS_A_SECOND, _ANDS_CHECKED_A_SECOND = 4000, 40_000


class Interrupted(CircuitWarning):
    """Ctrl-C has ended the search, and the result is the best so far."""


def shrink(
    circuit: Circuit | Neuron,
    into: str = "neurons",
    *,
    max_weight: int | None = 255,
    max_inputs: int | None = None,
    max_depth: int | None = None,
    seconds: float = 30,
    seed: int = 0,
    progress: Progress | None = None,
) -> Circuit:
    """Return a circuit that is proved equal, and has as few neurons as could be found.

    Ports, flip-flops, latches, memories, loops and test lines stay, and parts are dissolved. Ctrl-C
    ends the search early, with a warning and the best circuit so far.

    Args:
        circuit: The circuit, or a single neuron.
        into: "neurons", with the smallest integer weights, or "nands" for two-input NANDs.
        max_weight: The largest size of any weight or bias. None sets no limit.
        max_inputs: The most inputs of one neuron.
        max_depth: The most layers. If no circuit so shallow is found, that is an error.
        seconds: The time limit. The search ends sooner once it stops finding anything.
        seed: Fixes the random choices.
        progress: Called often, with the share of the time used and the fewest neurons so far.

    Example:
        >>> import circuitnet as cn
        >>> cn.shrink(cn.example("full_adder"))
        <Circuit full_adder(a, b, cin) -> sum, cout: 2 neurons, depth 2>
    """
    deadline = Deadline(min(positive_number(seconds, "seconds"), _LONGEST))
    if into not in ("neurons", "nands"):
        raise CircuitError(f'into is "neurons" or "nands", not {into!r:.60}')
    if progress and not callable(progress):
        raise CircuitError(f"progress must be a function of two arguments, not {progress!r:.60}")
    limits = [
        (max_weight, "max_weight", 2 if into == "nands" else 1),
        (max_inputs, "max_inputs", 2),
        (max_depth, "max_depth", 1),
    ]
    bounds = Bounds(*(inf if limit[0] is None else whole_number(*limit) for limit in limits))
    job = _Job(into, deadline, whole_number(seed, "seed", 0), progress)
    circuit = without_marks(as_circuit(circuit))
    inner = (each for part in circuit.hierarchy()[:-1] for each in part.properties)
    warn_of_dropping(inner, "shrink dissolves the parts that have them")
    if into == "nands":
        circuit = to_nand(circuit)
    shrunk = Surroundings(circuit, bounds, job.smallest, job.network).build()
    # Under tight bounds, folding a constant or an inverter into a neuron can make it too large.
    is_worse = shrunk.neuron_count > circuit.neuron_count or shrunk.depth > bounds.depth
    if (
        is_worse
        and circuit.depth <= bounds.depth
        and all(tidied(n, bounds, job.smallest) for n in circuit.neurons)
    ):
        shrunk = Surroundings(circuit, bounds, job.smallest).build()
    if shrunk.depth > bounds.depth:
        raise CircuitError(
            f"found no circuit for {circuit.title} of at most {plural(int(bounds.depth), 'layer')};"
            f" the shallowest has {shrunk.depth}"
        )
    if job.was_interrupted:
        warnings.warn(
            Interrupted("the search was interrupted; this is the best so far"), stacklevel=2
        )
    return shrunk


class _Job:
    """The work on one circuit's combinational logic."""

    def __init__(self, into: str, deadline: Deadline, seed: int, progress: Progress | None) -> None:
        self.smallest = SmallestWeights(deadline) if into == "neurons" else None
        self.was_interrupted = False
        self._deadline, self._seed, self._progress = deadline, seed, progress

    def network(self, circuit: Circuit, outputs: Indices, frame: Frame) -> Network:
        """The best network, given the logic and the nodes that are its outputs."""
        deadline, smallest, seconds = self._deadline, self.smallest, self._deadline.left
        kinds = np.bincount(circuit.kinds, minlength=len(circuit.neurons)).tolist()
        size = sum(
            n * _ands_in(each.integers[0]) for n, each in zip(kinds, circuit.neurons, strict=True)
        )
        logic = None
        if smallest is None:
            logic = Logic(*graph_of(circuit, outputs))
            first = as_nands(logic, frame)
        else:
            first = transcribed(circuit, outputs, frame, smallest)
            if size <= _ANDS_A_SECOND * max(deadline.left, 1):
                logic = Logic(*graph_of(circuit, outputs))
        putting_back = _PUTTING_BACK * (seconds - deadline.left)
        until = Deadline(_SEARCH_SHARE * deadline.left - putting_back)
        search = (NeuronSearch if smallest else NandSearch)(frame, until, self._seed, self._tick)
        try:
            search.run(first, logic)
        except KeyboardInterrupt:
            if search.best is None:
                raise
            self.was_interrupted = True
        assert search.best
        left = min(deadline.left - putting_back, _AFTER_CTRL_C if self.was_interrupted else inf)
        end = Deadline(0.8 * left)
        if smallest:
            _minimise_weights(search.best, smallest, end)
        # Each step was proved as it was made. This guards against a fault in joining them up.
        size = sum(_ands_in(gate.weights) for gate in search.best.gates.values())
        end = end.within((1 - _SEARCH_SHARE) * seconds)
        if (
            logic
            and size <= _ANDS_CHECKED_A_SECOND * end.left
            and search.evidence.compare(logic, search.best, end) is False
        ):
            raise AssertionError("the shrunk logic differs from its source")
        return search.best

    def _tick(self, gates: int) -> None:
        if self._progress:
            self._progress(self._deadline.used, gates)


def _ands_in(weights: Sequence[int]) -> int:
    """About how many AND gates a neuron comes to: if it is wide, a few for each set bit."""
    return len(weights) // 2 if len(weights) < 8 else 4 * sum(map(int.bit_count, weights))


def _minimise_weights(network: Network, smallest: SmallestWeights, end: Deadline) -> None:
    smallest.deadline = end
    for node in network.in_order():
        if (old := network.gates.get(node)) and not end.passed:
            new = smallest(old)
            if new != old and network.bounds.allow(new):
                network.put(node, new)
