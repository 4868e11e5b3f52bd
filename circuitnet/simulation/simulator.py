"""`Simulator` and `simulate`: running a circuit from Python, and keeping its state between calls.

A call checks the user's values and takes one of three paths. One vector of plain integers is
joined into a single integer and goes straight to an engine. Arrays for a combinational circuit are
independent vectors. Arrays for a clocked circuit are cycles along axis 0 and runs along axis 1.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from copy import deepcopy
from types import MappingProxyType
from typing import Any, Literal, cast

import numpy as np

from circuitnet.engine.runner import Options
from circuitnet.engine.state import State
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.limits import limits
from circuitnet.model.names import find_signals
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array, Value, common_shape, cycle_count, on_gpu
from circuitnet.simulation.access import SignalAccess
from circuitnet.simulation.dispatch import CombinationalDispatch
from circuitnet.simulation.packing import check_words
from circuitnet.simulation.ports import Inputs, Results, by_port, some_ports, stimulus
from circuitnet.simulation.scalars import OneRow, scalars_for
from circuitnet.simulation.settling import clocked_dispatch
from circuitnet.simulation.traces import Trace, one_vector
from circuitnet.system.forks import no_fork
from circuitnet.timing.pulsing import pulsed


class Setup:
    """All of a simulator that does not change as it runs, which several simulators can share."""

    def __init__(
        self,
        circuit: Circuit,
        options: Options,
        probes: str | Iterable[str],
        compact: bool | Container[str],
    ) -> None:
        if options.engine == "cuda":
            circuit.refuse_clocked('engine "cuda" does not run it')
        signals = dict(circuit.output_nodes) | find_signals(circuit, probes)
        self.circuit, self.options, self.compact = circuit, options, compact
        self.is_clocked = circuit.is_clocked
        self.inputs = circuit.inputs
        self.outputs = {name: len(nodes) for name, nodes in signals.items()}
        self.nodes = np.concatenate([np.zeros(0, np.int32), *signals.values()])
        on_processor = "auto" if options.engine == "cuda" else options.engine
        self.clocked = clocked_dispatch(circuit, self.nodes, on_processor)
        self.scalars = scalars_for(self.inputs, self.outputs)
        parts = self.clocked, self.scalars, (self.inputs, self.outputs)
        self.whole_row, self.first_half = OneRow(*parts, True), OneRow(*parts, False)
        self.signals = SignalAccess(circuit)


class Simulator:
    """Runs one circuit, and keeps its compiled code and its state from call to call.

    `engine` is "layers", "tape", "jit" or "cuda", which give identical results, or "auto", which
    moves to a faster one when the work so far would have repaid building it. `threads=None` uses
    every core that the process may. `probes` are names or patterns of inner signals to add to the
    results. `compact` gives results in the smallest unsigned types, in place of int64.
    `clock` names inputs, or bits of them, to pulse once a row; they are then given no values.

    An unknown value is 0, unless `unknowns` is True. Results are then masked arrays, or None for a
    single value, and inputs may be too. With "bits", each result is a `Partial` instead.

    Methods take inputs by keyword, or as one mapping or DataFrame from port name to value. A port
    that has `values` takes and gives those.

    >>> import circuitnet as cn
    >>> cn.Simulator(cn.builders.adder(8)).simulate(a=200, b=100)
    {'sum': 44, 'carry': 1}
    """

    def __new__(
        cls,
        circuit: Circuit | Neuron,
        engine: str = "auto",
        threads: int | None = None,
        probes: str | Iterable[str] = (),
        compact: bool = False,
        *,
        clock: str | Iterable[str] | None = (),
        unknowns: bool | Literal["bits"] = False,
    ) -> Simulator:
        if getattr(circuit, "encodings", None):
            with no_fork:
                from circuitnet.simulation.encoded import EncodedSimulator

            return object.__new__(EncodedSimulator)
        if not unknowns:
            return object.__new__(cls)
        with no_fork:
            from circuitnet.simulation.unknowns import ThreeValuedSimulator

        return object.__new__(ThreeValuedSimulator)

    def __init__(
        self,
        circuit: Circuit | Neuron,
        engine: str = "auto",
        threads: int | None = None,
        probes: str | Iterable[str] = (),
        compact: bool = False,
        *,
        clock: str | Iterable[str] | None = (),
        unknowns: bool | Literal["bits"] = False,
    ) -> None:
        circuit = pulsed(as_circuit(circuit), clock)
        self._begin(Setup(circuit, Options(engine, threads), probes, compact))

    def _begin(self, setup: Setup) -> None:
        self._setup, self._state = setup, setup.clocked.at_reset()
        self._vectors: CombinationalDispatch | None = None
        self._last: dict[str, Value] | None = None  # the inputs of the last call

    @property
    def circuit(self) -> Circuit:
        """The circuit that is simulated, with the implicit clock on any inputs that it pulses."""
        return self._setup.circuit

    @property
    def input_widths(self) -> Mapping[str, int]:
        """The bits in each input port, in order."""
        return MappingProxyType(self._setup.inputs)

    @property
    def output_widths(self) -> Mapping[str, int]:
        """The bits in each output port and then in each probe, in order."""
        return MappingProxyType(self._setup.outputs)

    @property
    def compact(self) -> bool:
        """Whether results come in the smallest unsigned types."""
        return bool(self._setup.compact)

    @property
    def unknowns(self) -> bool | Literal["bits"]:
        """Whether unknown values are followed, and "bits" if results are `Partial`."""
        return False

    def in_codes(self) -> Simulator:
        """This same simulation, state and all, taking and giving codes where ports have values."""
        return self

    def bit_by_bit(self) -> Simulator:
        """This same simulation, state and all, as `unknowns="bits"` would show it."""
        raise CircuitError("this simulator does not follow unknowns; give it unknowns=True")

    @property
    def state(self) -> State:
        """A copy of what the flip-flops and memories hold now. Assign it later to go back."""
        return self._state.snapshot()

    @state.setter
    def state(self, saved: State) -> None:
        runs, self._state = self._state.runs, self._state.restored(saved)
        if self._state.runs != runs and common_shape(self._last or {}):
            self._last = None  # they were inputs for another number of runs

    def simulate(self, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
        """Apply a value or an array to each input, and return each output and probe by name.

        Integers give integers, and arrays give arrays of the same shape. A clocked circuit goes on
        from its present state: axis 0 is time, a second axis holds independent runs, and integers
        alone are one cycle.
        """
        setup = self._setup
        # This is `_hold_ints` with no input left out, written here again to save a call.
        plain = named if inputs is None else None if named else inputs
        if type(plain) is dict and (state := self._state).runs == 1:
            outputs = setup.whole_row.take(state, plain)
            if outputs is not None:
                self._last = plain.copy()
                return outputs
        if setup.options.engine == "cuda":
            there = by_port(setup.circuit, inputs, named)
            if any(map(on_gpu, there.values())):
                from circuitnet.simulation.on_device import simulate_on_device

                engine = self._combinational().cuda()
                return simulate_on_device(engine, there, setup.inputs, setup.outputs, self.compact)
        values = stimulus(setup.circuit, inputs, named)
        if all(isinstance(value, int) for value in values.values()):
            return self.run(1, values)
        given = Inputs(values, setup.inputs)
        results = Results(setup.outputs, given.shape, setup.compact)
        if not setup.is_clocked:
            self._combinational().arrays(given, results, setup.options)
        elif len(given.shape) > 2:
            raise CircuitError(
                f"{setup.circuit.title} is clocked, so its arrays are [cycle] or [cycle, run],"
                f" not of shape {given.shape}"
            )
        elif given.count:
            state = self._state_for(given, given.shape[1] if given.shape[1:] else 1)
            setup.clocked.advance(state, given, results, given.shape[0], setup.options)
            self._state = state
        if given.count:
            self._last = given.last(by_row=setup.is_clocked)
        return results.arrays

    def simulate_packed(self, words: Array, out: Array | None = None) -> Array:
        """Simulate a combinational circuit on packed words, which skips all conversion.

        `words` is `uint64[input bits, n]`, as `pack` makes it. The result is `uint64[output bits,
        n]`, and is written into `out` if that is given. Rows are bits in port order, low bit first;
        bit `j` of column `i` is vector `64*i + j`.
        """
        setup = self._setup
        setup.circuit.refuse_clocked("it takes no packed vectors; use simulate")
        on_device = setup.options.engine == "cuda" and on_gpu(words)
        words = check_words(words, setup.inputs, "words", "input", on_device)
        if out is not None:
            check_words(out, setup.outputs, "out", "output", on_device)
            if out.shape[1] != words.shape[1] or not (on_device or out.flags.writeable):
                raise CircuitError(f"out must be writable, with words' {words.shape[1]:,} columns")
        if on_device:
            from circuitnet.simulation.on_device import packed_on_device

            return cast(Array, packed_on_device(self._combinational().cuda(), words, out))
        if out is None:
            size = 8 * len(setup.nodes) * words.shape[1]
            limits.check("result_bytes", size, "bytes of results in one call")
            out = np.empty((len(setup.nodes), words.shape[1]), np.uint64)
        self._combinational().packed(words, np.asarray(out), setup.options)
        return out

    def run(self, cycles: int | None = None, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
        """Run `cycles` cycles with the inputs held, and return the last cycle's outputs.

        Inputs that are left out keep their last values. An array has a value for each independent
        run.
        """
        setup, cycles = self._setup, count_of(cycles, named)
        rows = cycles if setup.is_clocked else 1
        if (outputs := self._hold_ints(inputs, named, rows, True)) is not None:
            return outputs
        held = self._held(inputs, named)
        if (outputs := self._hold_ints(None, held, rows, True)) is not None:
            return outputs
        if not setup.is_clocked and common_shape(held):
            return self.simulate(held)
        return _only_row(self._hold_arrays(held, cycles, shown=1))

    def record(
        self, cycles: int | None = None, inputs: Any = None, /, **named: Any
    ) -> dict[str, Any]:
        """Like `run`, but return the outputs of every cycle, as arrays with time along axis 0."""
        cycles = count_of(cycles, named)
        return self._hold_arrays(self._held(inputs, named), cycles, shown=cycles).arrays

    def settle(self, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
        """Apply the inputs and return the outputs, with no edge of the implicit clock.

        That is the first half of a cycle, which `tick` completes, or a whole step. Open latches and
        asynchronous resets do act. Inputs that are left out keep their last values.
        """
        if (outputs := self._hold_ints(inputs, named, 1, False)) is not None:
            return outputs
        setup, held = self._setup, self._held(inputs, named)
        if (outputs := self._hold_ints(None, held, 1, False)) is not None:
            return outputs
        if not setup.is_clocked and common_shape(held):
            return self.simulate(held)
        return _only_row(self._hold_arrays(held, 1, shown=1, clock=False))

    def tick(self, inputs: Any = None, /, **named: Any) -> None:
        """The second half of a cycle: the clock's pulse. Inputs left out keep their last values."""
        setup = self._setup
        if not setup.circuit.uses_clock:
            refuse_tick(setup.circuit)
        if self._hold_ints(inputs, named, 1, True) is None:
            self.run(1, self._held(inputs, named))

    def reset(self) -> None:
        """Start again as one run, with the RAMs' first words. What was put in a ROM stays."""
        self._state, self._last = self._state.reset(), None

    def peek(self, name: str) -> Any:
        """The value of the signal `name` now: an integer, or an array if there are several runs.

        It is worked out under the last inputs, or under zeros before there are any. A word of a
        memory that has a name, such as `regs[2]`, counts as a signal here and in `poke`.
        """
        setup, state, last = self._setup, self._state, self._last
        inputs = dict.fromkeys(setup.inputs, 0) if last is None else last
        # Nothing is stored or reset before the first row, but loops must settle to have a value.
        if not setup.signals.is_stored(name) and (last is not None or setup.circuit.has_loops):
            state = self._after(inputs, clock=False)
        return setup.signals.peek(state, inputs, name)

    def trace(self, inputs: Any = None, /, **named: Any) -> Trace:
        """What every neuron would do in the next cycle or step, under these inputs."""
        circuit = self._setup.circuit
        if self._state.runs > 1:
            raise CircuitError(f"a trace follows one run, not {self._state.runs:,}")
        values = one_vector(circuit, inputs, named)
        nodes = self._setup.signals.settled(self._after(values, clock=False), values)[:, 0]
        if circuit.is_synchronous:
            return Trace(circuit, nodes, nodes[circuit.next_state])
        return Trace(circuit, nodes, self._after(values, clock=True).bits()[:, 0])

    def poke(self, name: str, value: object) -> None:
        """Set the register `name`, which flip-flops or latches drive, in one run or in each."""
        inputs = self._last or dict.fromkeys(self._setup.inputs, 0)
        self._setup.signals.poke(self._state, inputs, name, value)

    def memory(self, name: str) -> Array:
        """The words of a RAM or ROM, as an array to read or write.

        `name` is the memory's own path, such as `cpu.regs`, or a signal that it drives. If there
        are several runs, a RAM has a row for each. Words of over 64 bits come in an object that is
        indexed like an array.
        """
        signals = self._setup.signals
        return cast(Array, signals.words(self._state, signals.memories.number(name)))

    def _restarted(self) -> Simulator:
        return simulator_of(self._setup)

    def _held(self, inputs: Any, named: dict[str, Any]) -> dict[str, Value]:
        """The given inputs, and the last values of the others, checked and in a standard form."""
        circuit = self._setup.circuit
        return stimulus(circuit, None, {**(self._last or {}), **some_ports(circuit, inputs, named)})

    def _hold_ints(
        self, inputs: Any, named: dict[str, Any], cycles: int, clock: bool
    ) -> dict[str, int] | None:
        """Hold a plain int on each input of one run. For anything else, just give None."""
        given = named if inputs is None else None if named else inputs
        setup, state, last = self._setup, self._state, self._last
        if type(given) is not dict or state.runs > 1:
            return None
        values = given.copy() if last is None or len(given) == len(last) else last | given
        if cycles == 1:
            outputs = (setup.whole_row if clock else setup.first_half).take(state, values)
        elif (bits := setup.scalars.join(values)) is not None:
            outputs = setup.scalars.split(setup.clocked.hold(state, bits, cycles, clock))
        else:
            return None
        if outputs is not None:
            self._last = values
        return outputs

    def _hold_arrays(
        self, values: Mapping[str, Value], cycles: int, shown: int, clock: bool = True
    ) -> Results:
        """Hold a value for each run for so many cycles, and return the last `shown` of them."""
        setup = self._setup
        given = Inputs(values, setup.inputs)
        if len(given.shape) > 1 or not given.count:
            raise CircuitError(f"held inputs have a value for each run, not shape {given.shape}")
        state = self._state_for(given, given.count if given.shape else self._state.runs)
        runs = given.shape or (state.runs,) * (state.runs > 1)
        results = Results(setup.outputs, (shown, *runs), setup.compact)
        setup.clocked.advance(state, given, results, cycles, setup.options, clock=clock)
        self._state = state
        self._last = {name: v if isinstance(v, int) else v.copy() for name, v in values.items()}
        return results

    def _state_for(self, given: Inputs, runs: int) -> State:
        """The state, or copies of it for so many runs. Bad inputs are refused before any is run."""
        given.check()
        if runs != self._state.runs > 1:
            raise CircuitError(
                f"this simulator is in the middle of {self._state.runs:,} runs, but the inputs"
                f" are for {plural(runs, 'run')}; reset() starts again"
            )
        return self._state if runs == self._state.runs else self._state.repeated(runs)

    def _after(self, values: Mapping[str, Value], clock: bool) -> State:
        """What one more row would make of the state, which stays as it is.

        A synchronous circuit stores nothing without the `clock`, so it needs no copy for that.
        """
        setup = self._setup
        if setup.circuit.is_synchronous and not clock:
            return self._state
        state, given = deepcopy(self._state), Inputs(values, setup.inputs)
        setup.clocked.advance(state, given, None, 1, setup.options, clock=clock)
        return state

    def _combinational(self) -> CombinationalDispatch:
        """The engines for independent vectors. ROMs are compiled in, so new words need new ones."""
        vectors = self._vectors
        circuit = vectors.circuit if vectors else self._setup.circuit
        if circuit.memories:
            circuit = self._state.as_roms_of(circuit)
        if vectors is None or circuit is not vectors.circuit:
            vectors = self._vectors = CombinationalDispatch(circuit, self._setup.nodes)
        return vectors

    def __reduce__(self) -> tuple[Any, ...]:
        # Machine code cannot travel; the copy compiles its own.
        setup = self._setup
        probes = [name for name in setup.outputs if name not in setup.circuit.output_nodes]
        options = setup.options.engine, setup.options.threads, probes, setup.compact
        return Simulator, (setup.circuit, *options), {"state": self._state, "_last": self._last}

    def __setstate__(self, kept: dict[str, Any]) -> None:
        for name, value in kept.items():
            setattr(self, name, value)


def simulator_of(setup: Setup) -> Simulator:
    """A simulator with a state of its own, which uses any engines that others have compiled."""
    simulator = object.__new__(Simulator)
    simulator._begin(setup)
    return simulator


def simulate(circuit: Circuit | Neuron, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
    """Apply a value or an array to each of a circuit's inputs, and return its outputs by name.

    Give the inputs by keyword, or as a mapping or DataFrame. Integers give integers, and arrays
    give arrays of the same shape. A clocked circuit starts from reset, with time along axis 0; use
    a `Simulator` to keep its state between calls. Compiled code stays with the circuit, so repeated
    calls get faster as the work adds up.

    >>> import circuitnet as cn
    >>> cn.simulate(cn.builders.adder(8), a=[1, 2, 3], b=10)["sum"].tolist()
    [11, 12, 13]
    """
    try:
        simulator: Simulator = circuit.derived[Simulator]  # type: ignore[union-attr]
    except (AttributeError, KeyError):
        circuit = as_circuit(circuit)
        simulator = circuit.derived.get(Simulator) or Simulator(circuit)
        circuit.derived[Simulator] = simulator
    if simulator._setup.is_clocked:  # the cached simulator is shared, so its state must not move
        simulator = simulator._restarted()
    return simulator.simulate(inputs, **named) if inputs is not None else simulator.simulate(named)


def trace(
    circuit: Circuit | Neuron, inputs: Mapping[str, Any] | None = None, /, **named: Any
) -> Trace:
    """Apply one input vector, and return a `Trace` of what every neuron did with it.

    Give an integer for each input, by keyword or in the mapping `inputs`. A clocked circuit is
    traced in its first cycle; `Simulator.trace` traces a later one. Print the result to see the
    arithmetic.

    >>> import circuitnet as cn
    >>> cn.trace(cn.builders.adder(2), a=1, b=2).outputs
    {'sum': 3, 'carry': 0}
    """
    return Simulator(circuit).trace(inputs, **named)


def count_of(cycles: int | None, named: dict[str, Any]) -> int:
    """`cycles` is positional so that a port can have any name, but it may come by keyword too."""
    return cycle_count(named.pop("cycles", None) if cycles is None else cycles)


def refuse_tick(circuit: Circuit) -> None:
    """Refuse to tick a circuit whose rows are steps."""
    if circuit.row == "step":
        raise CircuitError(
            f"{circuit.title} does not use the implicit clock, so there is none to tick;"
            " change its clock inputs with settle, or name them in Simulator(clock=...)"
        )


def _only_row(results: Results) -> dict[str, Any]:
    """One cycle's results: for each output an integer, or an array with an item for each run."""
    return {name: row[0] if row.ndim > 1 else int(row[0]) for name, row in results.arrays.items()}
