"""`circuitnet run`: the outputs for one input vector, or for a stream of rows.

The command works in one of two ways. Usually it holds the inputs and prints the last row's
outputs. If the inputs vary or a table is asked for, it streams every row into sinks.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import click

from circuitnet.cli import arguments, loading
from circuitnet.cli.given_inputs import (
    Given,
    listed_rows,
    read_given,
    split_values,
)
from circuitnet.cli.pacing import Clock, first_rows, stretched, time_between_edges, time_to_settle
from circuitnet.cli.sinks import Sink, table_sink, vcd_sink, waves_sink
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, plural
from circuitnet.simulation.output.radix import assignments
from circuitnet.simulation.output.text import RowWriter
from circuitnet.simulation.partial import Partial, with_unknown
from circuitnet.simulation.ports import stimulus
from circuitnet.simulation.streams import InputRows, Stream
from circuitnet.system.files import sparing_inputs
from circuitnet.system.progress import ProgressBar
from circuitnet.testing.results import OnProgress, quietly

_COUNT = click.IntRange(min=1)


@dataclass(frozen=True)
class _RunOptions:
    """The command's arguments and options, under the names that click gives them."""

    design: loading.Design
    values: tuple[str, ...]
    vectors: str | None
    random_count: int | None
    seed: int | None
    cycles: int | None
    hold: int | None
    output: str | None
    vcd: str | None
    waves: str | None
    clocks: tuple[str, ...]
    delays: int | dict[str, int] | None
    unknowns: bool
    traced: bool
    probes: tuple[str, ...]
    radix: str

    @property
    def has_source(self) -> bool:
        """Whether the rows come from a table or at random."""
        return self.vectors is not None or self.random_count is not None

    @property
    def has_lists(self) -> bool:
        return any(len(texts) > 1 for texts in split_values(self.values).values())

    @property
    def table(self) -> str | None:
        """Where the CSV goes. Rows that vary are printed, unless they are shown in another way."""
        is_shown = self.output is not None or self.waves is not None or self.vcd == "-"
        return "-" if (self.has_source or self.has_lists) and not is_shown else self.output

    @property
    def destinations(self) -> dict[str, str]:
        """Where rows are written, by option."""
        paths = {"-o": self.table, "--vcd": self.vcd, "--waves": self.waves}
        return {option: path for option, path in paths.items() if path is not None}

    @property
    def writes_rows(self) -> bool:
        """Whether the result is every row, and not the last one's outputs."""
        inputs_vary = self.has_source or self.has_lists
        return inputs_vary or self.output is not None or "-" in (self.vcd, self.waves)

    def check(self) -> None:
        """Refuse options that do not go together."""
        if sum(option is not None for option in (self.vectors, self.random_count, self.cycles)) > 1:
            raise CircuitError(
                "give only one of --vectors, --random and --cycles; each row is a cycle or a step"
            )
        if self.has_source and self.has_lists:
            raise CircuitError("a list of values cannot go with --vectors or --random")
        if self.seed is not None and self.random_count is None:
            raise CircuitError("--seed chooses the vectors of --random; add --random N")
        if self.traced and self.writes_rows:
            raise CircuitError(
                "--trace follows one vector, so it cannot go with a table or a drawing of many"
            )
        for (one, path), (other, same) in combinations(self.destinations.items(), 2):
            if os.path.realpath(path) == os.path.realpath(same):
                raise CircuitError(
                    f"{one} and {other} both write to {same}; give each its own file"
                )


@click.command("run")
@click.option("--vectors", metavar="TABLE", help="Run each row of this CSV; - is standard input.")
@click.option("--random", "random_count", metavar="N", type=_COUNT, help="Run N random vectors.")
@click.option("--seed", metavar="S", type=click.IntRange(min=0), help="For --random; 0 by default.")
@click.option(
    "--cycles",
    "--steps",
    "cycles",
    metavar="N",
    type=_COUNT,
    help="Run for N cycles, steps or units of time.",
)
@click.option("--hold", metavar="N", type=_COUNT, help="Rows for each vector or half period.")
@click.option("-o", "--output", metavar="FILE", help="Write every row as CSV.")
@click.option("--waves", metavar="FILE", help="Draw a timing diagram: .svg, .png, .pdf, or - here.")
@click.option("--vcd", metavar="FILE", help="Also write the waveforms, for GTKWave or Surfer.")
@click.option("--trace", "traced", is_flag=True, help="Show each neuron's sum, layer by layer.")
@arguments.clock
@arguments.delays
@arguments.unknowns
@arguments.probe
@arguments.radix
@loading.circuit_and_values
def command(**given: Any) -> None:
    """Print the outputs for one value of each input, or for many.

    A value is decimal, or starts with 0x or 0b. A bus also takes a negative one, and a port that
    has `values` takes those. With a list such as a=0,1,1, --vectors or --random the result is CSV.
    If the circuit stores anything, each row is the next cycle or step. With --delays, each value of
    a list lasts until the circuit settles, and the implicit clock, or that of --clock, is generated
    unless you give it values.

    \b
    Examples:
      circuitnet run full_adder a=1 b=1 cin=0 --trace
      circuitnet run adder:8 a=0x2f b=-1 --radix hex
      circuitnet run full_adder --vectors adder.csv
      circuitnet run adder:32 --random 1000 --seed 7 -o sums.csv
      circuitnet run counter:8 d=0 load=0 enable=1 --cycles 100 --vcd count.vcd
      circuitnet run full_adder a=0,1 b=0,1 cin=0 --delays 1 --waves -
      circuitnet run ripple_counter clear=0 --clock clk --delays 1 --cycles 6 --waves -
    """
    options = _RunOptions(**given)
    options.check()
    with sparing_inputs(*(path for path in options.destinations.values() if path != "-")):
        untimed = arguments.with_timing(options.design.load(), options.clocks)
        circuit = arguments.with_timing(untimed, delays=options.delays)
        # With delays, the implicit clock becomes the last input.
        clock = next((name for name in circuit.inputs if name not in untimed.inputs), None)
        lists = _given_inputs(options, untimed, circuit, clock)
        stream = Stream(circuit, options.probes, unknowns=options.unknowns)
        source = _Source(options, untimed, stream, lists, None if clock in lists else clock)
        if options.writes_rows:
            _write_rows(options, stream, source)
        else:
            lines = _last_row(options, stream, source)
            click.echo("\n".join(lines), nl=bool(lines))


def _given_inputs(
    options: _RunOptions, untimed: Circuit, circuit: Circuit, clock: str | None
) -> dict[str, list[Given]]:
    """Check the `name=value` arguments. Inputs that come from a table or at random need none."""
    texts, widths = split_values(options.values, circuit), circuit.inputs
    for name in texts:
        if name in options.clocks and name not in untimed.inputs:
            raise CircuitError(f"--clock pulses {name!r} once a row, so it takes no value")
    if not options.has_source or texts.keys() - widths.keys():
        # This is called for its errors, which name the missing and the unknown inputs.
        stimulus(circuit if clock in texts else untimed, dict.fromkeys(texts, 0), {})
    return {
        name: [read_given(text, name, circuit, options.unknowns) for text in items]
        for name, items in texts.items()
    }


@dataclass(frozen=True)
class _Source:
    """Where the rows come from. `clock` is an input for the implicit clock that has no value."""

    options: _RunOptions
    untimed: Circuit  # the circuit before it was given delays
    stream: Stream
    given: Mapping[str, list[Given]]
    clock: str | None

    @property
    def held(self) -> dict[str, Any]:
        return {name: items[0] for name, items in self.given.items()}

    def rows(self, stack: ExitStack, advance: OnProgress) -> tuple[Iterator[InputRows], int]:
        """The blocks to simulate, and the number of their rows, or 0 if that is not known yet."""
        options, stream, held, clock = self.options, self.stream, self.held, self.clock
        if options.vectors is not None:
            blocks, clock = _from_table(stack, options.vectors, stream, held, clock, advance)
            return self._paced(blocks, 0, clock)[0], 0
        if options.random_count is not None:
            drawn = stream.random(held, options.random_count, options.seed or 0)
            blocks, count = self._paced(drawn, options.random_count, clock)
        else:
            blocks, count = self.listed()
        return _with_progress(blocks, count, advance), count

    def listed(self) -> tuple[Iterator[InputRows], int]:
        """Like `rows`, for the values on the command line."""
        stream, listed = self.stream, listed_rows(self.given, self.stream.inputs)
        if self.clock is not None:
            cycles = _row_count(self.options, listed, 1, "cycle")
            clock = self._generated(self.clock, listed, cycles)
            blocks = stretched(listed, 1, cycles, stream.block_rows)
            return clock.drive(blocks, stream.block_rows), clock.duration(cycles)
        hold, count = _hold_and_count(self.options, stream, listed)
        if self.options.has_lists:
            return stretched(listed, hold, count, stream.block_rows), count
        return stream.held(self.held, count), count

    def _paced(
        self, blocks: Iterator[InputRows], count: int, port: str | None
    ) -> tuple[Iterator[InputRows], int]:
        if port is None:
            hold = self.options.hold or 1
            return _each_held(blocks, hold, self.stream), count * hold
        clock = self._generated(port, None, count)
        return clock.drive(blocks, self.stream.block_rows), clock.duration(count)

    def _generated(self, port: str, listed: InputRows | None, cycles: int) -> Clock:
        """A clock that the circuit keeps up with. `listed` has the rows, if they are known yet."""
        from circuitnet.timing.arrival import longest_settling

        options = self.options
        # Whatever the clock's fall sets off must settle before the next inputs come.
        lags = not self.untimed.is_synchronous and (listed is None or listed.rows > 1)
        if options.hold:
            return Clock(port, options.hold, options.hold // 2 * lags)
        if (longest := longest_settling(self.untimed, options.delays or 0)) is not None:
            settled = longest + 1
        elif listed is not None:
            settled = time_between_edges(self.stream, listed, port, cycles)
        else:
            raise CircuitError(
                f"{self.untimed.title} has feedback, so the time that it takes to settle is not"
                " known in advance; give the clock's half period with --hold N"
            )
        return Clock(port, settled * (1 + lags), settled * lags)


def _hold_and_count(options: _RunOptions, stream: Stream, listed: InputRows) -> tuple[int, int]:
    """The rows that each value on the command line lasts, and the rows in all."""
    hold, cycles = options.hold or 1, options.cycles
    if options.delays is not None and not options.hold and (options.has_lists or not cycles):
        hold = time_to_settle(stream, listed)
    row = stream.simulator.circuit.row if options.delays is None else "time unit"
    return hold, _row_count(options, listed, hold, row)


def _row_count(options: _RunOptions, listed: InputRows, hold: int, row: str) -> int:
    if options.cycles and options.cycles <= hold * (listed.rows - 1):
        raise CircuitError(
            f"--cycles {options.cycles:,} ends before the last value of a list, which comes after"
            f" {plural(hold * (listed.rows - 1), row)}"
        )
    return options.cycles or hold * listed.rows


def _write_rows(options: _RunOptions, stream: Stream, source: _Source) -> None:
    """Send every row to the table, the waveforms, or both."""
    with ExitStack() as stack:
        bar = stack.enter_context(ProgressBar())
        would_garble = "-" in options.destinations.values() and sys.stdout.isatty()
        advance: OnProgress = quietly if would_garble else partial(bar.update, options.design.name)
        blocks, count = source.rows(stack, advance)
        _simulate_into(stream, blocks, _open_sinks(stack, options, stream, count))


def _last_row(options: _RunOptions, stream: Stream, source: _Source) -> list[str]:
    """Hold the inputs for all the rows, and return the lines that show the last one."""
    simulator, (blocks, count) = stream.simulator, source.listed()
    held = source.held | ({} if source.clock is None else {source.clock: 0})
    with ExitStack() as stack:
        bar = stack.enter_context(ProgressBar())
        sinks = _open_sinks(stack, options, stream, count)
        earlier = _with_progress(
            first_rows(blocks, count - 1), count, partial(bar.update, options.design.name)
        )
        if sinks or source.clock is not None:
            _simulate_into(stream, earlier, sinks)
        elif simulator.circuit.is_clocked:
            for block in earlier:
                simulator.run(block.rows, held)
        # A trace changes nothing, so the last row is run once, for the sinks and the lines alike.
        lines = [*simulator.trace(held).lines(options.radix), ""] if options.traced else []
        last = stream.rows(InputRows(1, held))
        for sink in sinks:
            sink(last)
    outputs = {
        name: Partial(*(int(part[0]) for part in column))
        if isinstance(column, Partial)
        else int(column[0])
        for name, column in zip(simulator.output_widths, last[len(stream.inputs) :], strict=True)
    }
    return lines + assignments(
        outputs, simulator.output_widths, options.radix, simulator.circuit.encodings
    )


def _open_sinks(stack: ExitStack, options: _RunOptions, stream: Stream, count: int) -> list[Sink]:
    """`count` is the number of rows, or 0 if that is not known yet."""
    sinks = []
    if options.vcd is not None:
        sinks.append(stack.enter_context(vcd_sink(stream, options.vcd)))
    if options.table is not None:
        writer = RowWriter(
            stream.columns,
            len(stream.inputs),
            options.radix,
            csv=True,
            unknowns=stream.unknowns,
            encodings=stream.simulator.circuit.encodings,
        )
        sinks.append(stack.enter_context(table_sink(writer, options.table)))
    if options.waves is not None:  # It is closed first, so that if it fails no file is kept.
        sinks.append(stack.enter_context(waves_sink(stream, options.waves, options.radix, count)))
    return sinks


def _each_held(blocks: Iterator[InputRows], hold: int, stream: Stream) -> Iterator[InputRows]:
    for block in blocks:
        count = block.rows * hold
        yield from [block] if hold == 1 else stretched(block, hold, count, stream.block_rows)


def _simulate_into(stream: Stream, blocks: Iterable[InputRows], sinks: Sequence[Sink]) -> None:
    for block in blocks:
        rows = stream.rows(block)
        for sink in sinks:
            sink(rows)


def _from_table(
    stack: ExitStack,
    path: str,
    stream: Stream,
    held: Mapping[str, Given],
    clock: str | None,
    advance: OnProgress,
) -> tuple[Iterator[InputRows], str | None]:
    """Open the table at once, so that its errors come first, and return its blocks.

    With them comes `clock`, or None if the table has a column for it.
    """
    from circuitnet.formats.csv.vectors import open_vectors

    circuit = stream.simulator.circuit
    vectors = stack.enter_context(open_vectors(path, circuit, held, optional=clock))

    def blocks() -> Iterator[InputRows]:
        for block in vectors.blocks(expected=False, unknowns=stream.unknowns):
            yield InputRows(len(block.lines), {**held, **with_unknown(block.inputs, block.unknown)})
            advance(*vectors.table.position())

    return blocks(), None if clock in vectors.inputs else clock


def _with_progress(
    blocks: Iterable[InputRows], total: int, advance: OnProgress
) -> Iterator[InputRows]:
    done = 0
    for block in blocks:
        yield block
        done += block.rows
        advance(done / total, 1)
