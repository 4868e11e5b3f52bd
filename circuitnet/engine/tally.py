"""Counting how often each node is 1 and how often it toggles, over any number of vectors.

The counters in `native/toggles.py` and `cuda/toggles.py` take only whole blocks of 4,096 vectors,
in a special order. `Tally` hides that: it reorders and pads the vectors, and keeps the totals.
Importing this module starts LLVM.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from circuitnet.engine.bit_rows import pack_bits, unpack_bits
from circuitnet.engine.cofactors import quickest_cofactors
from circuitnet.engine.compiler.stages import open_graph
from circuitnet.engine.cuda.toggles import CudaCounter
from circuitnet.engine.native.bulk import Compiled
from circuitnet.engine.native.generators import ACROSS_COLUMNS, Generator, table_places
from circuitnet.engine.native.pipelines import PipelineCounter, PipelineRun
from circuitnet.engine.native.runtime import BLOCK_VECTORS, COLUMNS, SLOT_VECTORS
from circuitnet.engine.native.toggles import CompiledCounter
from circuitnet.logic.aig import Aig
from circuitnet.logic.lowering import lower_open
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.values import Array


class Counting(Protocol):
    """A count in progress. Each call takes whole blocks in `ACROSS_COLUMNS` order.

    It returns two rows, ones and toggles, with a column for each node.
    """

    @property
    def values(self) -> Array:
        """Each signal under the last vector, from which the next call's first toggle counts."""

    def generated(self, source: Generator, start: int, count: int) -> Array: ...

    def packed(self, words: Array) -> Array: ...


class Counter(Protocol):
    """The compiled code that counts for one circuit, which threads can share."""

    def start(self) -> Counting:
        """Begin a new count, for the use of one thread."""


def processor_counter(circuit: Circuit) -> Counter:
    """Compile a counter for all of a circuit's nodes, to run on the processor."""
    graph, literals = open_graph(circuit, with_reads=False)
    counter = CompiledCounter(graph.aig, np.array(literals))
    if not graph.parts:
        return counter
    wide = graph.aig.inputs[graph.given :]
    return _WideCounter(counter, Compiled("tape", graph, wide), len(wide))


@dataclass(frozen=True)
class _WideCounter:
    """Evaluates the wide neurons first. The counter of gates takes their values as more inputs."""

    gates: Counter
    engine: Compiled
    rows: int

    def start(self) -> Counting:
        return _WideCounting(self, self.gates.start())


@dataclass(frozen=True)
class _WideCounting:
    counter: _WideCounter
    gates: Counting

    @property
    def values(self) -> Array:
        return self.gates.values

    def generated(self, source: Generator, start: int, count: int) -> Array:
        counts = np.zeros((2, len(self.values)), np.int64)
        for first in range(start, start + count, BLOCK_VECTORS):
            counts += self.packed(source.words(first, BLOCK_VECTORS))
        return counts

    def packed(self, words: Array) -> Array:
        both = np.empty((len(words) + self.counter.rows, words.shape[1]), np.uint64)
        both[: len(words)] = words
        self.counter.engine.packed(words, both[len(words) :])
        return self.gates.packed(both)


def gpu_counter(circuit: Circuit) -> Counter:
    """Compile a counter for all of a circuit's nodes, to run on a GPU."""
    return CudaCounter(*_graph_of_all_nodes(circuit))


def pipeline_counter(circuit: Circuit) -> PipelineCounter:
    """Compile a counter for a synchronous circuit with no memories and no feedback."""
    aig, literals = _graph_of_all_nodes(circuit)
    return PipelineCounter(aig, literals, literals[circuit.next_state], circuit.initial == 1)


def count_pipeline(counter: PipelineCounter, blocks: Iterable[Array]) -> Array:
    """Counts as in `Tally`, for one run on bit rows that are whole blocks, except for the last."""
    run, counts = PipelineRun(counter), np.zeros((2, len(counter.entries)), np.int64)
    for bits in blocks:
        counts += run.count(_across_columns(bits), bits.shape[1])
    return counts


def _graph_of_all_nodes(circuit: Circuit) -> tuple[Aig, Array]:
    aig = Aig(circuit.first_neuron - FIRST_INPUT)
    return aig, np.array(lower_open(circuit, aig))


class TableCounter:
    """Counts over the whole truth table of a circuit of plain gates, by way of its cofactors.

    Count the first `vectors` of `source` with it, and give the totals to `of_nodes`.
    """

    def __init__(self, circuit: Circuit, threads: int) -> None:
        aig, self._literals = _graph_of_all_nodes(circuit)
        self._cofactors = quickest_cofactors(aig, table_places(circuit.inputs), threads)
        self.vectors, self.node_count = self._cofactors.vectors, len(self._cofactors.aig)
        self.source = Generator.counting(self._cofactors.places, ACROSS_COLUMNS)
        literals = 2 * np.arange(self.node_count)
        self._counter = CompiledCounter(self._cofactors.aig, literals, self._cofactors.places)

    def start(self) -> Counting:
        return self._counter.start()

    def of_nodes(self, counts: Array) -> Array:
        return self._cofactors.unfold(counts, self._literals)


def vectors_to_count(widths: Mapping[str, int], seed: int | None) -> Generator:
    """A source for `Tally`: random vectors, or those of a truth table if `seed` is None."""
    return Generator.of(widths, seed, ACROSS_COLUMNS)


class Tally:
    """Running totals: `counts[0]` is each node's ones, and `counts[1]` its toggles.

    `before` is the vector that precedes the first one added, from which the first toggles count.
    """

    def __init__(self, counter: Counter, before: Array) -> None:
        self._counting = counter.start()
        self.counts = np.zeros((2, len(self._counting.values)), np.int64)
        self.add_bits(before[:, None])
        self.counts[:] = 0

    def add_generated(self, source: Generator, start: int, stop: int) -> None:
        """Add a source's vectors, from the start of a block."""
        whole = stop - (stop - start) % BLOCK_VECTORS
        self.counts += self._counting.generated(source, start, whole - start)
        if whole < stop:
            self.add_bits(block_bits(source, whole)[:, : stop - whole])

    def add_bits(self, bits: Array) -> None:
        """Add vectors given as a row of bytes for each input."""
        self.counts += self._counting.packed(_across_columns(bits))
        # The padding adds no toggle, and ones that are easy to undo.
        self.counts[0] -= -bits.shape[1] % BLOCK_VECTORS * self._counting.values


def _across_columns(bits: Array) -> Array:
    """Bit rows as the words that a counter takes. The last vector fills up its block."""
    if padding := -bits.shape[1] % BLOCK_VECTORS:
        bits = np.concatenate([bits, bits[:, -1:].repeat(padding, axis=1)], axis=1)
    blocks = bits.reshape(len(bits), bits.shape[1] // BLOCK_VECTORS, SLOT_VECTORS, COLUMNS)
    return pack_bits(blocks.swapaxes(2, 3).reshape(bits.shape))


def block_bits(source: Generator, start: int) -> Array:
    """The block from `start` in the order in which it is counted, as rows of bytes."""
    bits = unpack_bits(source.words(start, BLOCK_VECTORS))
    return bits.reshape(len(bits), COLUMNS, SLOT_VECTORS).swapaxes(1, 2).reshape(bits.shape)
