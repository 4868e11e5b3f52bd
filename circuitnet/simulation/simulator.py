"""The Simulator: a circuit, its compiled code and, if it is clocked, its present state."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from circuitnet.engine.runner import Options
from circuitnet.engine.state import State
from circuitnet.model.caching import cached_property
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.limits import limits
from circuitnet.model.names import find_signals
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array, Value, common_shape, cycle_count, on_gpu
from circuitnet.simulation.clock import Clock
from circuitnet.simulation.columns import Inputs, Results
from circuitnet.simulation.packing import check_words
from circuitnet.simulation.scalars import scalars_for
from circuitnet.simulation.signals import Signals
from circuitnet.simulation.stimulus import by_port, stimulus
from circuitnet.simulation.vectors import Vectors

if TYPE_CHECKING:
    from circuitnet.simulation.traces import Trace


class Simulator:
    """Runs one circuit, and keeps its compiled code and its state from call to call.

    `engine` is "layers", "tape", "jit" or "cuda", which give identical results, or "auto" for
    what the work repays. `threads=None` uses every core that the process may. `probes` are names
    or patterns of inner signals to add to the results. `compact` gives the smallest unsigned types.
    """

    def __init__(
        self,
        circuit: Circuit | Neuron,
        engine: str = "auto",
        threads: int | None = None,
        probes: str | Iterable[str] = (),
        compact: bool = False,
    ) -> None:
        self.circuit = circuit = as_circuit(circuit)
        self.options, self.compact = Options(engine, threads), compact
        if engine == "cuda":
            circuit.refuse_clocked('engine "cuda" does not run it')
        signals = dict(circuit.output_nodes) | find_signals(circuit, probes)
        self.input_widths = circuit.inputs
        self.output_widths = {name: len(nodes) for name, nodes in signals.items()}
        self._nodes = np.concatenate([np.zeros(0, np.int32), *signals.values()])
        self._clock = Clock(circuit, self._nodes, "auto" if engine == "cuda" else engine)
        self._is_clocked = circuit.is_clocked
        self._scalars = scalars_for(self.input_widths, self.output_widths)
        self._signals = Signals(circuit)
        self._built: Vectors | None = None
        self._last: Mapping[str, Value] | int | None = None  # an int is the input bits

    def simulate(self, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
        """Each output and probe: integers for integers, and arrays of the same shape for arrays.

        A clocked circuit goes on from its present state. Axis 0 is time, a second axis holds
        independent runs, and integers alone are one cycle.
        """
        bits = self._scalars.join(inputs, named)
        if bits is not None and self.state.runs == 1:
            self._last = bits
            return self._scalars.split(self._clock.step(self.state, bits, 1, True))
        values = by_port(self.circuit, inputs, named)
        if self.options.engine == "cuda" and any(map(on_gpu, values.values())):
            from circuitnet.simulation.on_device import simulate_on_device

            ports = self.input_widths, self.output_widths
            return simulate_on_device(self._vectors().cuda(), values, *ports, self.compact)
        values = stimulus(self.circuit, None, values)
        if all(isinstance(value, int) for value in values.values()):
            return self.run(1, values)
        given = Inputs(values, self.input_widths)
        results = Results(self.output_widths, given.shape, self.compact)
        if not self._is_clocked:
            self._vectors().arrays(given, results, self.options)
        elif len(given.shape) > 2:
            raise CircuitError(
                f"{self.circuit.title} is clocked, so its arrays are [cycle] or [cycle, run],"
                f" not of shape {given.shape}"
            )
        elif given.count:
            self._start(given, given.shape[1] if given.shape[1:] else 1)
            self._clock.advance(self.state, given, results, given.shape[0], self.options)
        if given.count:
            self._last = given.last(by_row=self._is_clocked)
        return results.arrays

    def simulate_packed(self, words: Array, out: Array | None = None) -> Array:
        """From `uint64[input bits, n]` to `uint64[output bits, n]`, 64 vectors in each word.

        Rows are bits in port order, low bit first; bit `j` of column `i` is vector `64*i + j`.
        """
        self.circuit.refuse_clocked("it takes no packed vectors; use simulate")
        there = self.options.engine == "cuda" and on_gpu(words)
        words = check_words(words, self.input_widths, "words", "input", there)
        if out is not None:
            check_words(out, self.output_widths, "out", "output", there)
            if out.shape[1] != words.shape[1] or not (there or out.flags.writeable):
                raise CircuitError(f"out must be writable, with words' {words.shape[1]:,} columns")
        if there:
            from circuitnet.simulation.on_device import packed_on_device

            return cast(Array, packed_on_device(self._vectors().cuda(), words, out))
        if out is None:
            size = 8 * len(self._nodes) * words.shape[1]
            limits.check("result_bytes", size, "bytes of results in one call")
            out = np.empty((len(self._nodes), words.shape[1]), np.uint64)
        self._vectors().packed(words, np.asarray(out), self.options)
        return out

    def run(self, cycles: int | None = None, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
        """Hold the inputs, by default the last ones, and return the last cycle's outputs."""
        return self._hold(cycles, inputs, named)

    def record(
        self, cycles: int | None = None, inputs: Any = None, /, **named: Any
    ) -> dict[str, Any]:
        """As `run`, but return every cycle's outputs."""
        return self._hold(cycles, inputs, named, every=True)

    def settle(self, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
        """The first half of a cycle: apply the inputs, and return the outputs."""
        return self._hold(1, inputs, named, clock=False)

    def tick(self) -> None:
        """The second half: the clock edge, under the last inputs."""
        self._hold(1, None, {})

    def reset(self) -> None:
        """Start again as one run, with empty RAMs. What was put in a ROM stays there."""
        self.state, self._last = self.state.reset(), None

    def peek(self, name: str) -> Any:
        """Any signal's value now, under the last inputs, or under zeros before there are any."""
        inputs = self._last_inputs() or dict.fromkeys(self.input_widths, 0)
        return self._signals.peek(self.state, inputs, name)

    def trace(self, inputs: Any = None, /, **named: Any) -> Trace:
        """What every neuron would do in the next cycle, under these inputs."""
        from circuitnet.simulation.traces import trace_from

        return trace_from(self.state, inputs, named)

    def poke(self, name: str, value: object) -> None:
        """Set a register: a signal that flip-flops drive."""
        self._signals.poke(self.state, name, value)

    def memory(self, name: str) -> Array:
        """The words of the memory that drives a signal, writable; a RAM has a row for each run."""
        words = self.state.memories[self._signals.memory(name)]
        one: Array = words[0]
        return words if len(words) > 1 else one

    @cached_property
    def state(self) -> State:
        """What the flip-flops and memories hold now. It may be changed in place, or replaced."""
        return State.at_reset(self.circuit)

    def _hold(
        self, cycles: Any, inputs: Any, named: Any, *, every: bool = False, clock: bool = True
    ) -> dict[str, Any]:
        # The arguments are positional so that a port can have any name; these are their keywords.
        if cycles is None:
            cycles = named.pop("cycles", None)
        if "inputs" in named and named["inputs"] is None:
            del named["inputs"]
        cycles = cycle_count(cycles)
        again = inputs is None and not named
        bits = self._last if again else self._scalars.join(inputs, named)
        if every or not isinstance(bits, int) or self.state.runs > 1:
            values = stimulus(self.circuit, self._last_inputs() if again else inputs, named)
            bits = None if every or self.state.runs > 1 else self._scalars.join(values)
        if isinstance(bits, int):
            self._last, cycles = bits, int(cycles) if self._is_clocked else 1
            hold = self._clock.step if cycles == 1 else self._clock.hold
            return self._scalars.split(hold(self.state, bits, cycles, clock))
        if not self._is_clocked and not every and common_shape(values):
            return self.simulate(values)
        given = Inputs(values, self.input_widths)
        if len(given.shape) > 1 or not given.count:
            raise CircuitError(f"held inputs have a value for each run, not shape {given.shape}")
        self._start(given, given.count if given.shape else self.state.runs)
        runs = given.shape or (self.state.runs,) * (self.state.runs > 1)
        shown = int(cycles) if every else 1
        results = Results(self.output_widths, (shown, *runs), self.compact)
        self._last = {name: v if isinstance(v, int) else v.copy() for name, v in values.items()}
        if cycles > shown:
            self._clock.advance(self.state, given, None, int(cycles) - shown, self.options)
        self._clock.advance(self.state, given, results, shown, self.options, clock=clock)
        if every:
            return results.arrays
        return {name: array[0] if runs else int(array[0]) for name, array in results.arrays.items()}

    def _last_inputs(self) -> Mapping[str, Value] | None:
        return self._scalars.inputs(self._last) if isinstance(self._last, int) else self._last

    def _start(self, given: Inputs, runs: int) -> None:
        """Check everything first, so that bad input leaves the state as it was."""
        given.check()
        if runs != self.state.runs:
            if self.state.runs > 1:
                raise CircuitError(
                    f"this simulator is in the middle of {self.state.runs:,} runs, but the inputs"
                    f" are for {plural(runs, 'run')}; reset() starts again"
                )
            self.state = self.state.repeated(runs)

    def _vectors(self) -> Vectors:
        """A combinational circuit's ROMs become gates, so new words in one need new engines."""
        vectors = self._built
        circuit = vectors.circuit if vectors else self.circuit
        if circuit.memories:
            circuit = self.state.as_roms_of(circuit)
        if vectors is None or circuit is not vectors.circuit:
            vectors = self._built = Vectors(circuit, self._nodes)
        return vectors

    def __reduce__(self) -> tuple[Any, ...]:
        # Machine code cannot travel; the copy compiles its own.
        probes = [name for name in self.output_widths if name not in self.circuit.output_nodes]
        arguments = self.circuit, self.options.engine, self.options.threads, probes, self.compact
        kept = {name: vars(self)[name] for name in ("state", "_last") if name in vars(self)}
        return Simulator, arguments, kept


def simulate(circuit: Circuit | Neuron, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
    """The circuit's outputs, for a value or an array on each input; from reset, if it is clocked.

    Compiled code stays with the circuit, so repeated calls get faster as the work adds up.
    """
    try:
        simulator: Simulator = circuit.derived[Simulator]  # type: ignore[union-attr]
    except (AttributeError, KeyError):
        circuit = as_circuit(circuit)
        simulator = circuit.derived.get(Simulator) or Simulator(circuit)
        circuit.derived[Simulator] = simulator
    if simulator._is_clocked:  # a state of its own, beside the engines that all calls share
        shared, simulator = simulator, object.__new__(Simulator)
        vars(simulator).update(vars(shared))
    return simulator.simulate(inputs, **named) if inputs is not None else simulator.simulate(named)
