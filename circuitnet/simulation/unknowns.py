"""`Simulator(circuit, unknowns=True)`: an ordinary simulator of the circuit's two rails.

`timing/rails.py` makes that circuit, in which each port is two: its values and its unknown bits.
All that happens here is that users' values are split into those two, and results are joined again.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy, deepcopy
from dataclasses import replace
from types import MappingProxyType
from typing import Any, Literal

import numpy as np

from circuitnet.engine.runner import Options
from circuitnet.engine.state import State
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError
from circuitnet.model.immutable import cached_property
from circuitnet.model.names import find_signal, find_signals
from circuitnet.model.netlist import as_circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array, Value, check_range, common_shape, unsigned_array
from circuitnet.simulation.memories import MemoryNames
from circuitnet.simulation.packing import check_words
from circuitnet.simulation.partial import Partial, as_partial, masked, with_partial_bits
from circuitnet.simulation.ports import by_port, some_ports
from circuitnet.simulation.simulator import Setup, Simulator, count_of, refuse_tick, simulator_of
from circuitnet.simulation.traces import Trace
from circuitnet.timing.pulsing import pulsed
from circuitnet.timing.rail_memories import EPOCH_BITS, RamParts
from circuitnet.timing.rails import two_rails


class ThreeValuedSimulator(Simulator):
    """What `Simulator` makes when it is asked to follow `unknowns`."""

    def __init__(
        self,
        circuit: Circuit | Neuron,
        engine: str = "auto",
        threads: int | None = None,
        probes: str | Iterable[str] = (),
        compact: bool = False,
        *,
        clock: str | Iterable[str] | None = (),
        unknowns: bool | Literal["bits"] = True,
    ) -> None:
        if unknowns not in (True, "bits"):
            raise CircuitError(f'unknowns is True, False or "bits", not {unknowns!r:.60}')
        self._circuit = circuit = pulsed(as_circuit(circuit), clock)
        self._options, self._compact, self._unknowns = Options(engine, threads), compact, unknowns
        shown = dict(circuit.output_nodes) | find_signals(circuit, probes)
        self._widths = {name: len(nodes) for name, nodes in shown.items()}
        self._rails = rails = two_rails(circuit, shown)
        small = compact or {name + rails.suffix for name in shown}
        self._memories = MemoryNames(circuit)
        self._inner = simulator_of(Setup(rails.circuit, self._options, (), small))

    @property
    def circuit(self) -> Circuit:
        return self._circuit

    @property
    def input_widths(self) -> Mapping[str, int]:
        return MappingProxyType(self._circuit.inputs)

    @property
    def output_widths(self) -> Mapping[str, int]:
        return MappingProxyType(self._widths)

    @property
    def compact(self) -> bool:
        return self._compact

    @property
    def unknowns(self) -> bool | Literal["bits"]:
        return self._unknowns

    @property
    def state(self) -> State:
        return replace(self._inner.state, circuit=self._state_circuit)

    @state.setter
    def state(self, saved: State) -> None:
        checked = replace(deepcopy(self._inner._state), circuit=self._state_circuit).restored(saved)
        self._inner.state = replace(checked, circuit=self._rails.circuit)

    def bit_by_bit(self) -> Simulator:
        twin = copy(self)
        twin._unknowns = "bits"
        return twin

    def simulate(self, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
        given = by_port(self._circuit, inputs, named)
        if not self._circuit.is_clocked:
            # What lies under a mask nearly always fits its port, and then needs no clearing.
            with suppress(CircuitError):
                return self._joined(self._inner.simulate(self._split(given, clear=False)))
        return self._joined(self._inner.simulate(self._split(given)))

    def simulate_packed(self, words: Any, out: Any = None) -> Any:
        self._circuit.refuse_clocked("it takes no packed vectors; use simulate")
        if out is not None:
            raise CircuitError("with unknowns the result is a Partial, so it cannot go into out")
        values, unknown = (
            check_words(each, self._circuit.inputs, "words", "input", False)
            for each in (words if isinstance(words, Partial) else (words, np.zeros_like(words)))
        )
        common_shape({"values": values, "unknown": unknown})
        both = self._inner.simulate_packed(np.concatenate([values, unknown]))
        return Partial(*np.split(both, 2))

    def run(self, cycles: int | None = None, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
        return self._joined(self._inner.run(count_of(cycles, named), self._given(inputs, named)))

    def record(
        self, cycles: int | None = None, inputs: Any = None, /, **named: Any
    ) -> dict[str, Any]:
        return self._joined(self._inner.record(count_of(cycles, named), self._given(inputs, named)))

    def settle(self, inputs: Any = None, /, **named: Any) -> dict[str, Any]:
        return self._joined(self._inner.settle(self._given(inputs, named)))

    def tick(self, inputs: Any = None, /, **named: Any) -> None:
        refuse_tick(self._circuit)
        self._inner.run(1, self._given(inputs, named))

    def reset(self) -> None:
        self._inner.reset()

    def peek(self, name: str) -> Any:
        if word := self._memories.word(name):
            number, address, places = word
            mask = (1 << places.stop - places.start) - 1
            whole = self._whole_word(number, address, name)
            return self._shown(Partial(*(each >> places.start & mask for each in whole)))
        low, high = map(self._inner.peek, self._rail_names(name))
        return self._shown(Partial(low, low ^ high))

    def poke(self, name: str, value: object) -> None:
        if word := self._memories.word(name):
            self._poke_word(*word, name, value)
        else:
            names, width = self._rail_names(name), len(find_signal(self._circuit, name))
            low, unknown = _unsigned(value, width, repr(name))
            self._inner.poke(names[0], low)
            self._inner.poke(names[1], low | unknown)
        self._forget_edges()

    def _forget_edges(self) -> None:
        """Make the round before look like this one, so that a poke clocks nothing."""
        inner, circuit = self._inner, self._rails.circuit
        signals, inputs = (
            inner._setup.signals,
            inner._last or dict.fromkeys(circuit.inputs, 0),
        )
        for latches in self._rails.followers:
            signals.define("\0\0now", circuit.next_state[latches - circuit.first_state_bit])
            signals.define("\0\0before", latches)
            inner.poke("\0\0before", signals.peek(inner.state, inputs, "\0\0now"))

    def trace(self, inputs: Any = None, /, **named: Any) -> Trace:
        circuit, rails = self._circuit, self._rails
        both = self._inner.trace(self._split(by_port(circuit, inputs, named)))
        low, high = both.values[rails.low], both.values[rails.high]
        bits = slice(circuit.first_state_bit, circuit.first_memory_bit)
        next_low, next_high = (
            both.following[rail[bits] - rails.circuit.first_state_bit]
            for rail in (rails.low, rails.high)
        )
        return Trace(circuit, low, next_low, low ^ high, next_low ^ next_high)

    def memory(self, name: str) -> Any:
        return self._words(self._memories.number(name), name)

    def _words(self, number: int, name: str) -> Any:
        parts = self._rails.memories[number]
        if isinstance(parts, RamParts):
            return PartialWords(self, name, self._circuit.memories[number].width, parts)
        return self._inner._setup.signals.words(self._inner._state, parts)

    def _whole_word(self, number: int, address: int, name: str) -> Partial:
        words = self._words(number, name)
        if isinstance(words, PartialWords):
            return words.partial((..., address))
        return Partial(int(words[..., address]), 0)

    def _poke_word(
        self, number: int, address: int, places: slice, name: str, value: object
    ) -> None:
        width, size = self._circuit.memories[number].width, places.stop - places.start
        pair = _unsigned(value, size, repr(name))
        if size < width:
            others = (1 << width) - (1 << places.stop) + (1 << places.start) - 1
            both = zip(self._whole_word(number, address, name), pair, strict=True)
            pair = Partial(
                *(old & others | _widened(new, width) << places.start for old, new in both)
            )
        if isinstance(self._rails.memories[number], RamParts):
            self._words(number, name)[..., address] = pair
        elif np.any(pair[1]):
            raise CircuitError(f"{name!r} is a word of a rom, so it cannot be unknown")
        else:
            self._words(number, name)[..., address] = pair[0]

    @cached_property
    def _state_circuit(self) -> Circuit:
        """What a saved state belongs to: the rails without the gates that probes add."""
        name = f"{self._circuit.title} with unknowns"
        return replace(two_rails(self._circuit, {}).circuit, name=name, sizes=())

    def _rail_names(self, name: str) -> tuple[str, str]:
        """Names by which the inner simulator knows a signal's low and high rails."""
        rails, signals, high = self._rails, self._inner._setup.signals, f"\0{name}"
        nodes = find_signal(self._circuit, name)
        signals.define(name, rails.low[nodes])
        signals.define(high, rails.high[nodes])
        return name, high

    def _given(self, inputs: Any, named: dict[str, Any]) -> dict[str, Value]:
        """The inputs to change in the inner simulator. At first, that must be all of them."""
        check = by_port if self._inner._last is None else some_ports
        return self._split(check(self._circuit, inputs, named))

    def _split(self, given: Mapping[str, object], clear: bool = True) -> dict[str, Value]:
        split, widths = {}, self._circuit.inputs
        for name, value in with_partial_bits(given, widths).items():
            pair = as_partial(value, widths[name], f"input {name!r}", clear)
            split[name], split[name + self._rails.suffix] = pair
        common_shape({name: split[name] for name in given})
        return split

    def _joined(self, results: Mapping[str, Any]) -> dict[str, Any]:
        suffix = self._rails.suffix
        return {
            name: self._shown(Partial(results[name], results[name + suffix]), width)
            for name, width in self._widths.items()
        }

    def _shown(self, value: Partial, width: int = 0) -> Any:
        return value if self._unknowns == "bits" else masked(value, width)

    def __copy__(self) -> ThreeValuedSimulator:
        twin = object.__new__(ThreeValuedSimulator)
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        probes = [name for name in self._widths if name not in self._circuit.output_nodes]
        options = self._options.engine, self._options.threads, probes, self._compact
        kept = {"_unknowns": self._unknowns, "state": self.state, "_last": self._inner._last}
        return ThreeValuedSimulator, (self._circuit, *options), kept

    def __setstate__(self, kept: dict[str, Any]) -> None:
        self._unknowns, self.state = kept["_unknowns"], kept["state"]
        self._inner._last = kept["_last"]


class PartialWords:
    """The words of a RAM that follows unknowns. Index it like an array, to read or to write."""

    def __init__(self, owner: ThreeValuedSimulator, name: str, width: int, parts: RamParts) -> None:
        self._owner, self._name, self._width, self._parts = owner, name, width, parts

    @property
    def shape(self) -> tuple[int, ...]:
        return self._arrays()[0].shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: Any) -> Any:
        return self._owner._shown(self.partial(index))

    def partial(self, index: Any) -> Partial:
        """The values and the unknown bits of some words."""
        values, unknown, stamps, epochs = (np.asarray(a[index], a.dtype) for a in self._arrays())
        every = np.asarray((1 << self._width) - 1, values.dtype)
        has_stopped = epochs >> EPOCH_BITS - 1 != 0
        unknown = np.where((stamps != epochs) | has_stopped, every, unknown)
        pair = values & ~unknown, unknown
        return Partial(*(pair if unknown.ndim else map(int, pair)))

    def __setitem__(self, index: Any, value: object) -> None:
        values, unknown, stamps, epochs = self._arrays()
        values[index], unknown[index] = _unsigned(value, self._width, f"a word of {self._name!r}")
        stamps[index] = epochs[index]
        state = self._owner._inner._state
        bits = state.bits()
        bits[self._parts.is_in_use] = 1
        state.set_bits(bits)

    def __repr__(self) -> str:
        return repr(self[...])

    def _arrays(self) -> list[Array]:
        """For each word: its value, its unknown bits, its stamp, and the epoch now."""
        state, parts = self._owner._inner._state, self._parts
        arrays = [self._owner._inner._setup.signals.words(state, number) for number in parts[:3]]
        shape, epochs = arrays[0].shape, np.ones(1, int)
        if len(parts.epoch):
            epochs = state.bits()[parts.epoch].T @ (1 << np.arange(len(parts.epoch)))
        return [*arrays, np.broadcast_to(epochs[:, None] if shape[1:] else epochs, shape)]


def _widened(value: Any, width: int) -> Any:
    return value if isinstance(value, int) else unsigned_array(value, width)


def _unsigned(value: object, width: int, what: str) -> Partial:
    """A checked value as it is stored: unsigned, and with a 0 in each unknown bit."""
    pair = as_partial(value, width, what)
    for each in pair:
        check_range(each, width, what)
    every = (1 << width) - 1
    values, unknown = (v & every if isinstance(v, int) else unsigned_array(v, width) for v in pair)
    return Partial((values | unknown) ^ unknown, unknown)
