"""`waves` and the `Waves` that it returns: a timing diagram to save, print or show in a notebook.

`waves` simulates at once, and keeps only the changes. Drawing waits until it is asked for.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from circuitnet.diagrams.waves.lanes import Chart, Lane
from circuitnet.diagrams.waves.terminal import terminal_drawing
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.names import declared_indices
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array
from circuitnet.simulation.output.radix import RADIXES
from circuitnet.simulation.simulator import Simulator
from circuitnet.simulation.streams import Stream
from circuitnet.simulation.waveforms import QUARTERS, Sampler, changes, one_run
from circuitnet.system.files import PathLike, writing
from circuitnet.system.forks import no_fork

_FORMATS = ("svg", "png", "pdf")
# Beyond these a drawing tells nothing, and they keep it to a few seconds and a few hundred MB.
_MOST_SIGNALS, _MOST_VALUES = 200, 20_000_000
_USE_A_VIEWER = "a VCD file (--vcd, or save_vcd) holds any number"


def waves(
    circuit: Circuit | Neuron | Simulator,
    inputs: Any = None,
    cycles: int | None = None,
    *,
    probes: str | Iterable[str] = (),
    radix: str = "dec",
) -> Waves:
    """Simulate, and return a timing diagram of the inputs, outputs and probes.

    `inputs` maps each input's name to an array with a value for each row, or to an integer that is
    held. If all are integers, `cycles` says for how long. `probes` are names or patterns of inner
    signals to add. Buses are written in `radix`: "dec", "bin", "hex" or "signed".

    A circuit starts from reset. A Simulator goes on from its present state, with its own probes.

    >>> import circuitnet as cn
    >>> cn.waves(cn.builders.counter(4), {"d": 0, "load": 0, "enable": 1}, cycles=8)
    <Waves of counter:4: 5 signals, 8 cycles>
    """
    stream, count, blocks = one_run(circuit, inputs, cycles, probes)
    recorder = Recorder(stream, radix, count)
    for block in blocks:
        recorder.write(stream.rows(block))
    return recorder.finish()


@dataclass(frozen=True, eq=False, repr=False)
class Waves:
    """A timing diagram, made by `waves`.

    A notebook shows it, `save` writes it, and `print` draws it in a terminal. A slice, such as
    `diagram[100:120]`, is the diagram of those rows alone.
    """

    chart: Chart

    def save(self, path: PathLike) -> None:
        """Write the picture to `path`, which ends in .svg, .png or .pdf."""
        content = self._encode(picture_format(path))
        with writing(path, binary=True) as file:
            file.write(content)

    def text(self, width: int | None = None) -> str:
        """The drawing for a terminal of so many columns, by default the present one."""
        return terminal_drawing(self.chart, width or shutil.get_terminal_size().columns)

    def __getitem__(self, rows: slice) -> Waves:
        if not isinstance(rows, slice) or rows.step not in (None, 1) or not self.chart.rows[rows]:
            count = plural(len(self.chart.rows), "row")
            raise CircuitError(f"take a slice of the diagram's {count}, such as [0:10]")
        return Waves(replace(self.chart, rows=self.chart.rows[rows]))

    def _encode(self, format: str) -> bytes:
        with no_fork:  # A drawing in the terminal does not wait for Graphviz to be imported.
            from circuitnet.diagrams.render.canvas import render
            from circuitnet.diagrams.waves.picture import dot_source

        return render(dot_source(self.chart), format)

    def _repr_svg_(self) -> str:
        return self._encode("svg").decode()

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        chart = self.chart
        rows = plural(len(chart.rows), "time unit" if chart.counts_moments else chart.unit)
        return f"<Waves of {chart.title}: {plural(len(chart.lanes), 'signal')}, {rows}>"


def picture_format(path: PathLike, what: str = "a timing diagram") -> str:
    """The format that a file's name asks for."""
    format = os.path.splitext(path)[1][1:].lower()
    if format not in _FORMATS:
        raise CircuitError(
            f"cannot write {os.fspath(path)}: {what}'s name ends in .svg, .png or .pdf"
        )
    return format


class Recorder:
    """Keeps the changes in block after block of a stream's rows.

    If the number of rows is `expected`, a job that is too large is refused before it begins.
    """

    def __init__(self, stream: Stream, radix: str, expected: int = 0) -> None:
        if radix not in RADIXES:
            raise CircuitError(f"radix is one of {', '.join(RADIXES)}, not {radix!r:.60}")
        self._sampler, self._radix, self._rows = Sampler(stream), radix, 0
        self._circuit, signals = stream.simulator.circuit, self._sampler.signals
        if len(signals) > _MOST_SIGNALS:
            raise CircuitError(
                f"too many signals for a timing diagram: {len(signals):,}, and the limit is"
                f" {_MOST_SIGNALS}; {_USE_A_VIEWER}"
            )
        self._check(expected)
        self._found: dict[str, list[tuple[Array, Array, Array]]] = {name: [] for name in signals}

    def write(self, rows: Sequence[Any]) -> None:
        samples, phases = self._sampler.samples(rows), np.array(self._sampler.phases)
        if not samples or not (count := len(samples[0].values) // len(phases)):
            return
        self._check(self._rows + count)
        for found, sample in zip(self._found.values(), samples, strict=True):
            last = (found[-1][1][-1], found[-1][2][-1]) if found else None
            if len(places := np.flatnonzero(changes(sample, last))):
                row, phase = np.divmod(places, len(phases))
                times = QUARTERS * (self._rows + row) + phases[phase]
                values = sample.values[places]
                unknown = values & 0 if sample.unknown is None else sample.unknown[places]
                found.append((times.astype(np.int32), values, unknown))
        self._rows += count

    def finish(self) -> Waves:
        if not self._rows:
            raise CircuitError("a timing diagram needs a signal, and at least one row of inputs")
        sampler, circuit = self._sampler, self._circuit
        lanes = [
            Lane(
                name,
                bits,
                self._role(name),
                times,
                values,
                unknown,
                indices,
                circuit.encodings.get(name),
            )
            for name, found in self._found.items()
            for bits in [sampler.signals[name]]
            for indices in [declared_indices(circuit, name, bits)]
            for times, values, unknown in [map(np.concatenate, zip(*found, strict=True))]
        ]
        if sampler.clock_is_implied:
            times = np.arange(0, QUARTERS * self._rows, QUARTERS // 2, dtype=np.int32)
            levels = (times % QUARTERS == 0).astype(np.uint8)
            name = sampler.unused_name(", ".join(circuit.clock_names) or "clock")
            lanes.insert(0, Lane(name, 1, "clock", times, levels, levels & 0))
        return Waves(Chart(circuit.title, sampler.unit, range(self._rows), lanes, self._radix))

    def _role(self, name: str) -> str:
        if name in self._sampler.clocks:
            return "clock"
        if name in self._circuit.inputs:
            return "input"
        return "output" if name in self._circuit.outputs else "probe"

    def _check(self, rows: int) -> None:
        words = sum(-(-bits // 64) for bits in self._sampler.signals.values())
        most = _MOST_VALUES // max(1, words * len(self._sampler.phases))
        if rows > most:
            raise CircuitError(
                f"too many rows for a timing diagram of these signals: {rows:,}, and the limit is"
                f" {most:,}; {_USE_A_VIEWER}"
            )
