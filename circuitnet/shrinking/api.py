"""`shrink`, which gives an equal circuit of as few neurons, or NANDs, as it can find."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from math import inf

from circuitnet.logic.aig import FALSE, TRUE, translate
from circuitnet.logic.lowering import graph_of
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, CircuitWarning, plural
from circuitnet.model.indexing import Indices
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.properties import warn_of_dropping
from circuitnet.model.unknowns import without_marks
from circuitnet.model.values import positive_number, whole_number
from circuitnet.shrinking.abc import Logic
from circuitnet.shrinking.counters import by_counters, can_count
from circuitnet.shrinking.gates import Bounds, Gate, gate_of, graph_of_weights
from circuitnet.shrinking.nands import as_nands
from circuitnet.shrinking.network import Frame, Network
from circuitnet.shrinking.search import NandSearch, NeuronSearch
from circuitnet.shrinking.surroundings import Surroundings, gate_from
from circuitnet.shrinking.weights import SmallestWeights
from circuitnet.system.collector import collector_paused
from circuitnet.system.deadline import Deadline
from circuitnet.transforms.nand import to_nand

# Called now and then with the share of the time that has gone, and the fewest gates so far.
Progress = Callable[[float, int], object]

_SEARCH_SHARE = 0.88  # of the time; the rest is for the weights and the last check
_GATES_A_SECOND = 10_000  # a graph that is larger for the time given is not worth making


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
        progress: Called now and then with the share of the time used, and the fewest neurons so far.

    Example:
        >>> import circuitnet as cn
        >>> cn.shrink(cn.example("full_adder"))
        <Circuit full_adder(a, b, cin) -> sum, cout: 2 neurons, depth 2>
    """
    deadline = Deadline(positive_number(seconds, "seconds"))
    if into not in ("neurons", "nands"):
        raise CircuitError(f'into is "neurons" or "nands", not {into!r:.60}')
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
    with collector_paused():
        shrunk = Surroundings(circuit, bounds, job.network, job.smallest).build()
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
        deadline, smallest = self._deadline, self.smallest
        start = deadline.left
        logic = None
        if not smallest or _gates_in(circuit) <= _GATES_A_SECOND * max(start, 1):
            logic = Logic(*graph_of(circuit, outputs))
        if smallest:
            first = _transcribed(circuit, outputs, frame, smallest)
        else:
            assert logic
            first = as_nands(logic, frame)
        # Putting the result back takes about as long as taking the logic out did.
        until = Deadline(_SEARCH_SHARE * deadline.left - (start - deadline.left))
        search = (NeuronSearch if smallest else NandSearch)(frame, until, self._seed, self._tick)
        try:
            search.run(first, logic)
        except KeyboardInterrupt:
            if search.best is None:
                raise
            self.was_interrupted = True
        network = search.best
        assert network
        if smallest:
            for node in network.in_order():
                if node in network.gates and frame.bounds.allow(
                    gate := smallest(network.gates[node])
                ):
                    network.put(node, gate)
        if (
            logic
            and search.evidence.compare(
                logic, network, Deadline(min(0.8 * deadline.left, 0.1 * start))
            )
            is False
        ):
            raise AssertionError("the shrunk logic differs from its source")
        return network

    def _tick(self, gates: int) -> None:
        if self._progress:
            self._progress(self._deadline.used, gates)


def _gates_in(circuit: Circuit) -> int:
    """About how many AND gates a circuit's neurons come to."""
    sizes = [n.fan_in * (1 if n.fan_in < 16 else 5) // 2 for n in circuit.neurons]
    return sum(map(sizes.__getitem__, circuit.kinds.tolist()))


def _transcribed(
    circuit: Circuit, outputs: Indices, frame: Frame, smallest: SmallestWeights
) -> Network:
    """The circuit's own neurons as a network. One that breaks a bound becomes several."""
    network, bounds = Network(frame), frame.bounds
    literals = [FALSE, TRUE, *network.inputs]
    sources, starts = circuit.sources.tolist(), circuit.starts.tolist()
    for kind, start, stop in zip(circuit.kinds.tolist(), starts, starts[1:], strict=False):
        gate = gate_from(circuit.neurons[kind], [literals[node] for node in sources[start:stop]])
        gate = gate if bounds.allow(gate) else smallest(gate)
        if bounds.allow(gate) or bounds.allow(gate.inverted()):
            literals.append(network.add(gate))
        else:
            literals.append((by_counters if can_count(bounds) else _by_ands)(network, gate))
    network.close(literals[node] for node in outputs.tolist())
    return network


def _by_ands(network: Network, gate: Gate) -> int:
    aig, output = graph_of_weights(gate.weights, gate.bias)
    literals = [FALSE, *(2 * read for read in gate.reads)]
    for pair in list(zip(aig.left, aig.right, strict=True))[aig.first_gate :]:
        literals.append(network.add(gate_of([(1, translate(each, literals)) for each in pair], -1)))
    return translate(output, literals)
