"""Searching, for a limited time, for the smallest circuit that is right on every example.

An output that one neuron can give gets that neuron. If others remain, a sum of products
(`greedy_cover`) gives a first correct circuit. The search then tries to beat it: first with neurons
that decode one weighted sum of the inputs (`symmetric_functions`), then by growing hidden neurons
from random starts (`cascade_correlation`). Each network is pruned, and the smallest is kept. The
search ends at a proved lower bound, at its deadline, or when it stops improving.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from circuitnet.learn.exact.cascade_correlation import next_neuron
from circuitnet.learn.exact.greedy_cover import GreedyCover
from circuitnet.learn.exact.symmetric_functions import (
    add_digits,
    add_thresholds,
    determining_weights,
)
from circuitnet.learn.examples import Examples, examples_of
from circuitnet.learn.fit import Fit, Progress
from circuitnet.learn.one_neuron.separation import separate
from circuitnet.learn.pruning import prune, shrink
from circuitnet.learn.step_network import StepNetwork, circuit_of, layer_arrays
from circuitnet.logic.linear_program import find_hyperplane
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array, positive_number, whole_number
from circuitnet.system.deadline import Deadline, OutOfTime
from circuitnet.transforms.two_layer import add_covers

_PATIENCE = 8  # attempts in a row that find nothing smaller, after which the search ends
_MOST_STEPS = 64  # the most neurons to spend on one weighted sum


def circuit(
    x: Any, y: Any = None, *, seconds: float = 6, seed: int = 0, progress: Progress | None = None
) -> Fit:
    """Find a small circuit that is right on every example, and return it in a `Fit`.

    `x` and `y` are the examples (see `examples_of`); rows that contradict each other are an error.
    The search takes about `seconds` at most, and `seed` fixes its random choices. `progress` is
    called with the share of the time that has gone.

    >>> circuit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).circuit.neuron_count
    2
    """
    seconds, seed = positive_number(seconds, "seconds"), whole_number(seed, "seed", 0)
    examples = examples_of(x, y)
    examples.check_consistent()
    overall, report = Deadline(seconds), progress or (lambda share: None)
    # The rest of the time is for making the weights small.
    search = _NetworkSearch(examples, Deadline(0.9 * seconds), lambda: report(overall.used))
    with suppress(OutOfTime):
        search.finish_separable(search.start)
    if len(search.start.outputs) == len(search.y):
        search.best = search.start
    else:
        share = max(0, 0.4 - overall.used)
        found = _two_layer(examples, search, Deadline(share * seconds))
        method, search.most = "It is an OR of ANDs for each output", found.neuron_count
        with suppress(OutOfTime):
            search.run(np.random.default_rng(seed))
    if search.best is not None:
        shrink(search.best, overall)
        found, method = search.best.circuit(examples), "A search over small networks found it"
    if found.neuron_count <= search.fewest:
        method = "No circuit with fewer neurons fits these rows"
    elif search.deadline.passed:
        method += f"; the search for a smaller one was stopped after {seconds:g} s"
    report(1.0)
    return Fit(found, examples, f"{method}.", *layer_arrays(found))


def _two_layer(examples: Examples, search: _NetworkSearch, deadline: Deadline) -> Circuit:
    greedy, first = GreedyCover(search.x, deadline), FIRST_INPUT + search.x.shape[1]
    neurons: dict[int, tuple[Neuron, Sequence[int]]] = {}

    def add(neuron: Neuron, sources: Sequence[int]) -> int:
        node: int = first + len(neurons)
        neurons[node] = neuron, sources
        return node

    covers = list(map(greedy.cover, search.y, search.known))
    outputs = add_covers(covers, range(FIRST_INPUT, first), add)
    return circuit_of(examples, neurons, outputs)


class _NetworkSearch:
    """Builds network after network, and keeps the one with the fewest neurons."""

    def __init__(
        self, examples: Examples, deadline: Deadline, report: Callable[[], object]
    ) -> None:
        self.x, y, known = examples.distinct()
        self.y, self.known = np.ascontiguousarray(y.T), np.ascontiguousarray(known.T)
        self.widths = list(examples.inputs.values())
        self.deadline, self.report = deadline, report
        self.start = StepNetwork.over(self.x)
        self.best: StepNetwork | None = None
        self.most = 0  # neurons in a network that is still worth keeping
        self.fewest = self._distinct_outputs()  # a lower bound on the neurons needed

    def _distinct_outputs(self) -> int:
        """Count the outputs that differ from each other and from every constant and input."""
        counted: list[int] = []
        for bit, (y, known) in enumerate(zip(self.y, self.known, strict=True)):
            differs = (self.y[counted] != y) & self.known[counted] & known
            if differs.any(axis=1).all() and self._match(self.start, bit) is None:
                counted.append(bit)
        return len(counted)

    def _rows(self, bit: int) -> Array | slice:
        """The rows that say what an output bit must be."""
        return slice(None) if self.known[bit].all() else self.known[bit]

    def _match(self, network: StepNetwork, bit: int) -> int | None:
        """A node that gives the output already."""
        rows = self._rows(bit)
        wanted = self.y[bit, rows]
        return next((n for n, v in enumerate(network.values) if (v[rows] == wanted).all()), None)

    def run(self, random: np.random.Generator) -> None:
        start = self.start
        # Where no output is one neuron, a hidden one is needed as well.
        if not start.units:
            self.fewest += all(self._is_inseparable(bit) for bit in self._unfinished(start))
        with_sums = self._with_sum_neurons(start)
        idle = 0
        for network in self._attempts(start, with_sums, random):
            idle = 0 if self._keep_if_smaller(network) else idle + 1
            if self.most < self.fewest or idle >= _PATIENCE:
                return

    def _attempts(
        self, start: StepNetwork, with_sums: StepNetwork, random: np.random.Generator
    ) -> Iterator[StepNetwork]:
        if not self._unfinished(with_sums):
            yield with_sums
        while True:
            for base in (with_sums, start):
                yield self._grown(base.copy(), random)

    def _keep_if_smaller(self, network: StepNetwork) -> bool:
        if self._unfinished(network):
            return False
        prune(network, self.deadline)
        if len(network.live()) > self.most:
            return False
        self.best, self.most = network, len(network.live()) - 1
        return True

    def _unfinished(self, network: StepNetwork) -> list[int]:
        return [bit for bit in range(len(self.y)) if bit not in network.outputs]

    def _is_inseparable(self, bit: int) -> bool:
        rows = self._rows(bit)
        return isinstance(separate(self.x[rows], self.y[bit, rows], self.deadline), list)

    def finish_separable(self, network: StepNetwork) -> None:
        """Finish every output that one neuron can give, reading the finished ones if need be."""
        finished = -1
        while finished < len(network.outputs):
            finished = len(network.outputs)
            for bit in reversed(self._unfinished(network)):
                self._finish(network, bit)

    def _finish(self, network: StepNetwork, bit: int) -> bool:
        self.report()
        if (node := self._match(network, bit)) is not None:
            network.outputs[bit] = node
            return True
        for rows, wanted in self._goals(network, bit):
            hyperplane = find_hyperplane(
                network.table(network.signals)[rows], wanted, self.deadline
            )
            if hyperplane is None:
                continue
            # A neuron that reads only inputs keeps the circuit shallow.
            if network.units and (direct := find_hyperplane(self.x[rows], wanted, self.deadline)):
                network.outputs[bit] = network.add(network.inputs, direct)
            else:
                network.outputs[bit] = network.add(network.signals, hyperplane)
            return True
        return False

    def _goals(self, network: StepNetwork, bit: int) -> Iterator[tuple[Array | slice, Array]]:
        """Yield the rows and values that a neuron for this output could be fitted to.

        Outputs with don't-care rows may be able to share one neuron, so their union comes first.
        """
        y, known = self.y[bit], self.known[bit]
        for other in () if known.all() else self._unfinished(network):
            if not ((self.y[other] != y) & self.known[other] & known).any():
                y, known = y | self.y[other], known | self.known[other]
        if (known != self.known[bit]).any():
            yield known, y[known]
        yield self._rows(bit), self.y[bit, self._rows(bit)]

    def _with_sum_neurons(self, network: StepNetwork) -> StepNetwork:
        """Finish each output that depends on one weighted sum, with the fewest neurons."""
        for bit in reversed(self._unfinished(network)):
            if bit in network.outputs:
                continue
            options, most = [], min(self.most, _MOST_STEPS)
            x, y = self.x[self._rows(bit)], self.y[bit, self._rows(bit)]
            for weights in determining_weights(x, y, self.widths, self.deadline):
                steps, digits = network.copy(), network.copy()
                if add_thresholds(steps, weights, x, y, most):
                    options.append(steps)
                if add_digits(digits, weights, _MOST_STEPS):
                    options.append(digits)
            self.deadline.check()
            options = [option for option in options if self._finish(option, bit)]
            for option in options:
                self.finish_separable(option)
                prune(option, self.deadline)
            network = min(options, key=self._estimated_size, default=network)
        return network

    def _estimated_size(self, network: StepNetwork) -> int:
        return len(network.live()) + 2 * len(self._unfinished(network))

    def _grown(self, network: StepNetwork, random: np.random.Generator) -> StepNetwork:
        """Add hidden neurons until every output is finished, or there are far too many."""
        room = len(network.units) + 1.5 * self.most + 2
        for bit in random.permutation(self._unfinished(network)).tolist():
            while bit not in network.outputs and not self._finish(network, bit):
                if len(network.units) > room:
                    return network
                rows = self._rows(bit)
                table, wanted = network.table(network.signals)[rows], self.y[bit, rows]
                network.add(network.signals, next_neuron(table, wanted, random, self.deadline))
            self.finish_separable(network)
        return network
