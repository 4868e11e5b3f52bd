"""`circuitnet run`: the outputs for one input vector, or for a stream of vectors or cycles."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial

import click

from circuitnet.cli import arguments
from circuitnet.cli.sinks import Sink, table_sink, vcd_sink
from circuitnet.formats.lookup import find
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError
from circuitnet.model.values import unsigned
from circuitnet.simulation.radix import assignments
from circuitnet.simulation.rows import RowWriter
from circuitnet.simulation.stimulus import stimulus
from circuitnet.simulation.streams import InputRows, Stream
from circuitnet.system.files import sparing_inputs
from circuitnet.system.progress import ProgressBar
from circuitnet.testing.results import Progress, quietly

_COUNT = click.IntRange(min=1)


@click.command("run")
@arguments.circuit
@arguments.values
@click.option("--vectors", metavar="TABLE", help="Run each row of this CSV; - is standard input.")
@click.option("--random", "drawn", metavar="N", type=_COUNT, help="Run N random vectors.")
@click.option("--seed", metavar="S", type=click.IntRange(min=0), help="For --random; 0 by default.")
@click.option("--cycles", metavar="N", type=_COUNT, help="Hold the inputs for N clock cycles.")
@click.option("-o", "--output", metavar="FILE", help="Write a CSV row for each vector or cycle.")
@click.option("--vcd", metavar="FILE", help="Also write the waveforms, for GTKWave or Surfer.")
@click.option("--trace", "traced", is_flag=True, help="Show each neuron's sum, layer by layer.")
@arguments.probe
@arguments.radix
@arguments.top
def command(
    spec: str,
    values: tuple[str, ...],
    vectors: str | None,
    drawn: int | None,
    seed: int | None,
    cycles: int | None,
    output: str | None,
    vcd: str | None,
    traced: bool,
    probes: tuple[str, ...],
    radix: str,
    top: str | None,
) -> None:
    """Print the outputs for one value of each input, or for many.

    A value is decimal, or starts with 0x or 0b. A bus also takes a negative one. With --vectors or
    --random the result is CSV, and in a clocked circuit each row is the next cycle.

    \b
    Examples:
      circuitnet run full_adder a=1 b=1 cin=0 --trace
      circuitnet run adder:8 a=0x2f b=-1 --radix hex
      circuitnet run full_adder --vectors adder.csv
      circuitnet run adder:32 --random 1000 --seed 7 -o sums.csv
      circuitnet run counter:8 d=0 load=0 enable=1 --cycles 100 --vcd count.vcd
    """
    varies = vectors is not None or drawn is not None
    output = "-" if output is None and varies and vcd != "-" else output
    if sum(option is not None for option in (vectors, drawn, cycles)) > 1:
        raise CircuitError("give only one of --vectors, --random and --cycles; each row is a cycle")
    if seed is not None and drawn is None:
        raise CircuitError("--seed chooses the vectors of --random; add --random N")
    if traced and (output is not None or vcd == "-"):
        raise CircuitError("--trace follows one vector, so it cannot go with a table of them")
    if output and vcd and os.path.realpath(output) == os.path.realpath(vcd):
        raise CircuitError(f"-o and --vcd both write to {vcd}; give each its own file")
    with ExitStack() as stack:
        stack.enter_context(sparing_inputs(*(path for path in (output, vcd) if path != "-")))
        circuit = find(spec, top)
        held = _held(circuit, arguments.read_inputs(values), complete=not varies)
        stream = Stream(circuit, probes)
        bar = stack.enter_context(ProgressBar())
        shows_rows = "-" in (output, vcd) and sys.stdout.isatty()  # which a bar would garble
        advance: Progress = quietly if shows_rows else partial(bar.update, spec)
        sinks = [] if vcd is None else [stack.enter_context(vcd_sink(stream, vcd))]
        if output is None and vcd != "-":
            _before_last(stream, held, cycles or 1, sinks, advance)
            lines = _last_cycle(stream, held, radix, traced, sinks)
            stack.close()  # the bar goes first
            click.echo("\n".join(lines), nl=bool(lines))
            return
        if vectors is not None:
            blocks = _from_table(stack, vectors, circuit, held, advance)
        elif drawn is not None:
            blocks = _counted(stream.random(held, drawn, seed or 0), drawn, advance)
        else:
            blocks = _counted(stream.held(held, cycles or 1), cycles or 1, advance)
        if output is not None:
            writer = RowWriter(stream.columns, len(stream.inputs), radix, csv=True)
            sinks.append(stack.enter_context(table_sink(writer, output)))
        _pour(stream, blocks, sinks)


def _held(circuit: Circuit, given: dict[str, int], *, complete: bool) -> dict[str, int]:
    """The given values, checked and unsigned. Unless they must be `complete`, some may lack."""
    widths = circuit.inputs
    if complete or given.keys() - widths.keys():
        stimulus(circuit, given, {})
    return {name: unsigned(value, widths[name], f"input {name!r}") for name, value in given.items()}


def _pour(stream: Stream, blocks: Iterable[InputRows], sinks: Sequence[Sink]) -> None:
    for block in blocks:
        rows = stream.rows(block)
        for sink in sinks:
            sink(rows)


def _from_table(
    stack: ExitStack, path: str, circuit: Circuit, held: Mapping[str, int], advance: Progress
) -> Iterator[InputRows]:
    from circuitnet.formats.csv.vectors import open_vectors

    vectors = stack.enter_context(open_vectors(path, circuit, held))
    for block in vectors.blocks(expected=False):
        yield InputRows(len(block.lines), {**held, **block.inputs})
        advance(*vectors.table.position())


def _counted(blocks: Iterable[InputRows], total: int, advance: Progress) -> Iterator[InputRows]:
    done = 0
    for block in blocks:
        yield block
        done += block.rows
        advance(done / total, 1)


def _before_last(
    stream: Stream, held: dict[str, int], cycles: int, sinks: Sequence[Sink], advance: Progress
) -> None:
    blocks = _counted(stream.held(held, cycles - 1), cycles, advance)
    if sinks:
        _pour(stream, blocks, sinks)
    elif stream.simulator.circuit.is_clocked:
        for block in blocks:
            stream.simulator.run(block.rows, held)


def _last_cycle(
    stream: Stream, held: dict[str, int], radix: str, traced: bool, sinks: Sequence[Sink]
) -> list[str]:
    simulator = stream.simulator
    lines = [*simulator.trace(held).lines(radix), ""] if traced else []
    outputs = simulator.settle(held) if sinks else simulator.simulate(held)
    if sinks:
        _pour(stream, [InputRows(1, held)], sinks)
    return lines + assignments(outputs, simulator.output_widths, radix)
