"""Switching activity: how often each signal is 1, and how often it toggles between vectors.

Estimates of dynamic power start from these counts. For a combinational circuit, ranges of generated
vectors are counted in parallel and added up, and `engine/cofactors.py` shortens a truth table. A
clocked circuit is first simulated in order, to learn what its flip-flops and memories show in each
cycle. Those bits are then counted as if they were further inputs. A pipeline, in which nothing
feeds itself, needs no such first pass: the counter takes thousands of its cycles at once. Gates
with delays make one, unless they form a loop.
"""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from circuitnet.analysis.totals import Once, total, vector_count
from circuitnet.engine.bit_rows import join_bits, slice_bits
from circuitnet.engine.generated import BLOCK_VECTORS, Generator
from circuitnet.engine.interface import limb_widths
from circuitnet.engine.runner import DEFAULT, Options
from circuitnet.engine.tally import (
    Counter,
    TableCounter,
    Tally,
    block_bits,
    count_pipeline,
    gpu_counter,
    pipeline_counter,
    processor_counter,
    vectors_to_count,
)
from circuitnet.engine.wide import wide_neurons
from circuitnet.model.circuit import FIRST_INPUT, Circuit
from circuitnet.model.controls import Element
from circuitnet.model.errors import CircuitError
from circuitnet.model.limits import limits
from circuitnet.model.names import node_names
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array
from circuitnet.simulation.conversion import encoded
from circuitnet.simulation.input_codes import InputCodes
from circuitnet.simulation.ports import Inputs, Results, stimulus
from circuitnet.simulation.settling import clocked_dispatch
from circuitnet.simulation.tables import Table
from circuitnet.system.progress import ProgressBar
from circuitnet.timing.delays import Delayed
from circuitnet.timing.dependence import settling_time

_WORK_A_CALL = 2**33  # gates times vectors in one native call, which is about 12 ms
_CALLS_A_TASK = 16  # More would spread the cost of starting a task, but move the bar less often.
_BITS_A_CALL = 2**22  # of users' own vectors, a byte each
_PIPELINE_ROWS = 4 * BLOCK_VECTORS  # More at a time would save calls, but leave the cache.


def activity(
    circuit: Circuit | Neuron,
    vectors: Any,
    seed: int = 0,
    executor: Executor | None = None,
    *,
    hold: int | str = 1,
    engine: str = "auto",
    threads: int | None = None,
) -> Table:
    """Count each signal's ones and toggles, and return a `Table` with a row for each signal.

    The columns are `signal`, `ones`, `toggles`, and those counts as `probability` and
    `toggle_rate`.

    `vectors` is a number of random ones to draw from `seed`, "all" in the order of a truth table,
    or inputs as `simulate` takes them. For a clocked circuit they are the rows of one run from
    reset. Each vector is held for `hold` rows, or with "settled" until nothing can change any more,
    which counts every glitch of a circuit from `with_delays`.

    `executor` and `threads` share the work as for `sweep`. With `engine="cuda"` a GPU counts; every
    other engine means the same code on the processor.
    """
    circuit = as_circuit(circuit)
    cores = Options(engine, threads).thread_count
    hold = rows_a_vector(circuit, hold)
    make = gpu_counter if engine == "cuda" else processor_counter
    counter: Once[Counter] = circuit.derived.setdefault(make, Once(partial(make, circuit)))
    if hasattr(vectors, "keys"):
        given = Inputs(stimulus(circuit, encoded(circuit, vectors), {}), circuit.inputs)
        given.check()
        if len(given.shape) > 1 or not given.count:
            raise CircuitError(f"activity follows one row of vectors, not shape {given.shape}")
        count, blocks = given.count, _own_bits(circuit, given)
    else:
        if isinstance(vectors, str) and vectors == "all" and not isinstance(circuit, Delayed):
            circuit.refuse_clocked(f'"all" has no meaning; give a number of {circuit.row}s')
        codes = InputCodes.of(circuit)
        count = vector_count(vectors, codes.count, executor)
        source = vectors_to_count(circuit.inputs, None if vectors == "all" else seed)
        if not circuit.is_clocked and not circuit.memories and not codes.listed:
            title = f"counting in {circuit.title}"
            if vectors == "all" and engine != "cuda" and not len(wide_neurons(circuit).nodes):
                counts = _count_table(circuit, executor, cores, title)
            else:
                job = _Count.of(counter, source, len(circuit.sources) // 2, count, cores)
                counts = total(job, count, executor, cores, title)
            return _table(circuit, counts * [[hold], [1]], count, hold)
        starts = range(0, count, BLOCK_VECTORS)
        blocks = (block_bits(source, start)[:, : count - start] for start in starts)
        if codes.listed:
            blocks = _listed_bits(codes, None if vectors == "all" else seed, count)
    limits.check("sweep_bits", (count * hold - 1).bit_length(), "bits in the count of rows")
    is_pipeline = engine != "cuda" and _is_pipeline(circuit)
    # The other way needs a byte for each state bit in each row, so it takes few rows at a time.
    blocks = _held(blocks, hold, _PIPELINE_ROWS if is_pipeline else BLOCK_VECTORS)
    with ProgressBar() as bar:
        blocks = _reported(blocks, count * hold, bar, f"counting in {circuit.title}")
        if is_pipeline:
            pipeline = Once(partial(pipeline_counter, circuit))
            pipeline = circuit.derived.setdefault(pipeline_counter, pipeline)
            counts = count_pipeline(pipeline.get(), blocks)
        else:
            counts = _count_in_turn(circuit, counter.get(), blocks)
    return _table(circuit, counts, count, hold)


def rows_a_vector(circuit: Circuit, hold: object) -> int:
    """The number of rows that `hold` stands for."""
    if isinstance(hold, str) and hold == "settled":
        if (cycles := settling_time(circuit)) is None:
            raise CircuitError(
                f"{circuit.title} can keep changing or remember for ever, so it has no time by"
                " which it has settled; hold each vector for a number of rows"
            )
        return cycles + 1
    if not isinstance(hold, int | np.integer) or isinstance(hold, bool) or hold < 1:
        raise CircuitError(f'hold is "settled" or a whole number from 1, not {hold!r:.60}')
    return int(hold)


def _is_pipeline(circuit: Circuit) -> bool:
    """Whether the pipeline counter can take the circuit. It knows only gates and flip-flops."""
    if not circuit.is_clocked or circuit.memories or len(wide_neurons(circuit).nodes):
        return False
    return settling_time(circuit) is not None


def _count_table(circuit: Circuit, executor: Executor | None, threads: int, title: str) -> Array:
    make = partial(TableCounter, circuit, threads)
    once = circuit.derived.setdefault((TableCounter, threads), Once(make))
    table: TableCounter = once.get()
    job = _Count.of(once, table.source, table.node_count, table.vectors, threads)
    return table.of_nodes(total(job, table.vectors, executor, threads, title))


@dataclass(frozen=True)
class _Count:
    counter: Once[Counter]
    source: Generator
    grain: int
    vectors_a_call: int

    @staticmethod
    def of(
        counter: Once[Counter], source: Generator, gates: int, count: int, threads: int
    ) -> _Count:
        """A job in tasks that give each thread an equal share, unless that is less than a call."""
        blocks, a_call = -(-count // BLOCK_VECTORS), _WORK_A_CALL // BLOCK_VECTORS // (64 + gates)
        a_call = max(1, a_call)
        tasks = threads * -(-blocks // (threads * _CALLS_A_TASK * a_call))
        a_task = max(a_call, -(-blocks // tasks))
        return _Count(counter, source, BLOCK_VECTORS * a_task, BLOCK_VECTORS * a_call)

    def results(self, start: int, stop: int) -> Iterator[Array | None]:
        before = block_bits(self.source, max(0, start - BLOCK_VECTORS))[:, -1 if start else 0]
        tally = Tally(self.counter.get(), before)
        for first in range(start, stop, self.vectors_a_call):
            tally.add_generated(self.source, first, min(first + self.vectors_a_call, stop))
            yield None
        yield tally.counts


def _own_bits(circuit: Circuit, given: Inputs) -> Iterator[Array]:
    """The user's own vectors, as blocks of bit rows."""
    size = BLOCK_VECTORS * max(
        1, _BITS_A_CALL // BLOCK_VECTORS // (circuit.node_count // 64 + circuit.first_neuron)
    )
    for start in range(0, given.count, size):
        stop = min(start + size, given.count)
        yield slice_bits(given.fields(start, stop), stop - start)


def _listed_bits(codes: InputCodes, seed: int | None, count: int) -> Iterator[Array]:
    """Vectors that leave out the inputs' spare codes, as blocks of bit rows."""
    for start in range(0, count, BLOCK_VECTORS):
        given = Inputs(codes.block(seed, start, min(start + BLOCK_VECTORS, count)), codes.widths)
        yield slice_bits(given.fields(0, given.count), given.count)


def _held(blocks: Iterator[Array], hold: int, size: int) -> Iterator[Array]:
    """Each vector `hold` times, in pieces that are whole blocks, except for the last."""
    if hold == 1:
        yield from blocks
        return
    for bits in blocks:
        rows = bits.shape[1] * hold
        for start in range(0, rows, size):
            stop = min(start + size, rows)
            first, last = start // hold, (stop - 1) // hold
            ends = (np.arange(first, last + 2) * hold).clip(start, stop)
            yield bits[:, first : last + 1].repeat(np.diff(ends), axis=1)


def _reported(blocks: Iterator[Array], rows: int, bar: ProgressBar, title: str) -> Iterator[Array]:
    done = 0
    for bits in blocks:
        yield bits
        done += bits.shape[1]
        bar.update(title, done, rows)


def _count_in_turn(circuit: Circuit, counter: Counter, blocks: Iterator[Array]) -> Array:
    if circuit.first_neuron > circuit.first_state_bit:
        blocks = _with_state(circuit, blocks)
    first = next(blocks)
    tally = Tally(counter, first[:, 0])
    tally.add_bits(first)
    for bits in blocks:
        tally.add_bits(bits)
    return tally.counts


def _with_state(circuit: Circuit, blocks: Iterator[Array]) -> Iterator[Array]:
    """Input bits with rows added for what the flip-flops and memories show in each cycle."""
    nodes = np.arange(circuit.first_state_bit, circuit.first_neuron, dtype=np.int32)
    dispatch = clocked_dispatch(circuit, nodes, "auto")
    state = dispatch.at_reset()
    for bits in blocks:
        count = bits.shape[1]
        inputs, shown = (Results(_limbs(len(rows)), (count,), True) for rows in (bits, nodes))
        with inputs.fields(0, count) as fields:
            join_bits(bits, fields)
        dispatch.advance(state, Inputs(inputs.arrays, _limbs(len(bits))), shown, count, DEFAULT)
        with shown.fields(0, count) as fields:
            stored = slice_bits(fields, count)
        yield np.vstack([bits, stored])


def _limbs(width: int) -> dict[str, int]:
    """So many bits as ports of 64, since each port costs time in every call."""
    return {str(number): bits for number, bits in enumerate(limb_widths(width))}


def _table(circuit: Circuit, counts: Array, vectors: int, hold: int) -> Table:
    if _signals not in circuit.derived:
        circuit.derived[_signals] = _signals(circuit)
    names, nodes = circuit.derived[_signals]
    ones, toggles = counts[:, nodes]
    columns = {"signal": names.copy(), "ones": ones, "toggles": toggles}
    rates = {"probability": ones / (vectors * hold), "toggle_rate": toggles / max(1, vectors - 1)}
    return Table(columns | rates, divider=1)


def _signals(circuit: Circuit) -> tuple[Array, Array]:
    """The name and node of each row. Bits that only cut a loop or model time get none."""
    is_listed = np.arange(circuit.node_count) >= FIRST_INPUT
    if isinstance(circuit, Delayed):
        is_listed[circuit.first_state_bit :] = False
        is_listed[circuit.signals.nodes] = is_listed[circuit.output_nodes.nodes] = True
        is_listed[:FIRST_INPUT] = False
    is_listed[circuit.state_nodes(Element.LOOP)] = False
    names = node_names(circuit)
    nodes = {names[node]: node for node in np.flatnonzero(is_listed).tolist()}
    for node, name in circuit.named_bits(circuit.output_nodes):  # some have another name too
        nodes.setdefault(name, node)
    return np.array(list(nodes), object), np.array(list(nodes.values()), np.int64)
