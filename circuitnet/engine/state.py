"""The contents of a circuit's flip-flops and memories, for each of its independent runs.

The state lives outside the engines, in a layout that all of them read and write. That is what lets
`auto` change engine in the middle of a simulation, and users save a state and restore it.
"""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np

from circuitnet.engine.words import first_contents, from_limbs, to_limbs, word_bytes
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.immutable import cached_property
from circuitnet.model.limits import limits
from circuitnet.model.memory import Memory, as_contents
from circuitnet.model.values import Array

_NO_BITS = np.zeros(0, np.int8)
_CACHE_LINE = 64  # bytes


@dataclass(frozen=True, eq=False, repr=False)
class State:
    """What a circuit's flip-flops and memories hold, as `Simulator.state` gives and takes it.

    Bit `b` of `flip_flops[k, run]` is flip-flop `64*k + b`, and `memories[m][run, address]` is a
    word of memory `m`, or its 64-bit limbs if it is wider than that. A ROM has one row, which all
    runs share. Machine code writes to these arrays through bare pointers, so a simulator makes its
    own, and only hands users a copy.

    A circuit that is not synchronous has more bits than its own, such as its clocks' last levels.
    They come last, and `hidden` has their initial values. If it can fail to settle, `rows_done`
    counts its rows since the reset, for the error.
    """

    circuit: Circuit
    flip_flops: Array
    memories: list[Array]
    hidden: Array = field(default_factory=lambda: _NO_BITS)
    rows_done: list[int] = field(default_factory=lambda: [0])
    runs: int = field(init=False)  # stored, since every call of a simulator reads it

    def __post_init__(self) -> None:
        object.__setattr__(self, "runs", np.shape(self.flip_flops)[-1])

    @staticmethod
    def at_reset(circuit: Circuit, hidden: Array = _NO_BITS) -> State:
        """One run, with initial values in the flip-flops and memories."""
        _check_size(circuit, 1)
        words = np.zeros((-(-(len(circuit.initial) + len(hidden)) // 64), 1), "<u8")
        state = State(circuit, words, list(map(first_contents, circuit.memories)), hidden)
        state._set_initial_bits()
        return state

    @cached_property
    def addresses(self) -> bytes:
        """For machine code: a pointer to the flip-flops, then one to each memory."""
        arrays = [self.flip_flops, *self.memories]
        return np.array([array.ctypes.data for array in arrays], np.uint64).tobytes()

    @cached_property
    def views(self) -> dict[object, State]:
        """A cache for other states that are made of these same arrays."""
        return {}

    def __reduce__(self) -> tuple[object, ...]:
        return State, (self.circuit, self.flip_flops, self.memories, self.hidden, self.rows_done)

    def __deepcopy__(self, memo: object) -> State:
        return self._with(self.flip_flops.copy(), [words.copy() for words in self.memories])

    def __repr__(self) -> str:
        return f"<State of {self.circuit.title}: {plural(self.runs, 'run')}>"

    def snapshot(self) -> State:
        """A read-only copy, so that a change that would reach no simulator is an error."""
        copy = deepcopy(self)
        for array in (copy.flip_flops, *copy.memories):
            array.flags.writeable = False
        return copy

    def restored(self, saved: object) -> State:
        """A state with a copy of what `saved` holds, which must be a state of the same circuit.

        If the number of runs is unchanged, this state is overwritten and returned, so that views of
        its memories stay valid.
        """
        title = self.circuit.title
        if not isinstance(saved, State):
            raise CircuitError(f"expected a simulator's state, not {saved!r:.60}")
        if not _same_logic(self.circuit, saved.circuit):
            other = "another circuit of that name" if saved.circuit.title == title else None
            raise CircuitError(
                f"this simulator runs {title}, but the state is of {other or saved.circuit.title}"
            )
        sources = [saved.flip_flops, *saved.memories]
        runs = np.shape(saved.flip_flops)[-1]
        state = self if runs == self.runs else self.select(0, 1).repeated(max(runs, 1))
        targets = [state.flip_flops, *state.memories]
        if list(map(_layout, sources)) != list(map(_layout, targets)):
            raise CircuitError(f"this state's arrays no longer have the sizes that {title} needs")
        state.overwrite(saved)
        return state

    def overwrite(self, other: State) -> None:
        """Copy in all that another state of the same circuit and as many runs holds."""
        self.flip_flops[:], self.rows_done[:] = other.flip_flops, other.rows_done
        for words, saved in zip(self.memories, other.memories, strict=True):
            words[:] = saved

    def reset(self) -> State:
        """The first run, reset in place. ROMs keep their words, and views of memories hold."""
        state = self.select(0, 1)
        state._set_initial_bits()
        for memory, words in zip(self.circuit.memories, state.memories, strict=True):
            if memory.is_ram:
                words[:] = 0
                words[0, : len(memory.contents)] = to_limbs(memory.contents, memory.width)
        return State(
            self.circuit, np.ascontiguousarray(state.flip_flops), state.memories, self.hidden
        )

    def repeated(self, runs: int) -> State:
        """A state of `runs` runs, each a copy of this state's single run."""
        _check_size(self.circuit, runs)
        pairs = zip(self.circuit.memories, self.memories, strict=True)
        memories = [_staggered(words, runs) if memory.is_ram else words for memory, words in pairs]
        return self._with(self.flip_flops.repeat(runs, 1), memories)

    def select(self, start: int, stop: int) -> State:
        """A view of some of the runs."""
        pairs = zip(self.circuit.memories, self.memories, strict=True)
        memories = [words[start:stop] if memory.is_ram else words for memory, words in pairs]
        return self._with(self.flip_flops[:, start:stop], memories)

    def as_roms_of(self, circuit: Circuit) -> Circuit:
        """The circuit with these words in its ROMs: the same object if it has them already."""
        pairs = [
            (memory, _as_contents(memory, words[0]))
            for memory, words in zip(circuit.memories, self.memories, strict=True)
        ]
        if all(np.array_equal(np.trim_zeros(m.contents, "b"), words) for m, words in pairs):
            return circuit
        return replace(circuit, memories=tuple(replace(m, contents=words) for m, words in pairs))

    def bits(self) -> Array:
        """A row for each state bit, the hidden ones last, with a byte for each run."""
        octets = self.flip_flops.T.copy().view(np.uint8)
        count = len(self.circuit.initial) + len(self.hidden)
        return np.unpackbits(octets, axis=1, count=count, bitorder="little").T

    def set_bits(self, bits: Array) -> None:
        """Set every flip-flop, from an array laid out as `bits` returns it."""
        octets = np.zeros((self.runs, 8 * len(self.flip_flops)), np.uint8)
        octets[:, : -(-len(bits) // 8)] = np.packbits(bits.T, axis=1, bitorder="little")
        self.flip_flops[:] = octets.view("<u8").T

    def _set_initial_bits(self) -> None:
        self.set_bits(np.concatenate([self.circuit.initial, self.hidden])[:, None] == 1)

    def _with(self, flip_flops: Array, memories: list[Array]) -> State:
        return State(self.circuit, flip_flops, memories, self.hidden, self.rows_done.copy())


def _staggered(words: Array, runs: int) -> Array:
    """So many copies of a RAM's one row, with a gap after each if it is long.

    Runs tend to use the same addresses. In rows whose size is a power of two, those words would
    all compete for a few sets of the processor's caches, and reading them would take twice as long.
    """
    length = words.shape[1]
    gap = -(-_CACHE_LINE // words[0, 0].nbytes) if words.nbytes >= 8 * _CACHE_LINE else 0
    rows = np.empty((runs, length + gap, *words.shape[2:]), words.dtype)[:, :length]
    rows[:] = words
    return rows


def _layout(array: Array) -> tuple[object, object]:
    return getattr(array, "shape", None), getattr(array, "dtype", None)


def _same_logic(a: Circuit, b: Circuit) -> bool:
    """Whether two circuits are one, perhaps loaded twice or sent through a pickle."""

    def arrays(circuit: Circuit) -> list[Array]:
        words = [array for memory in circuit.memories for array in (memory.outs, memory.contents)]
        elements = circuit.all_controls.elements
        return [circuit.kinds, circuit.sources, circuit.stored_from, elements, *words]

    return a is b or (
        (a.neurons, len(a.memories)) == (b.neurons, len(b.memories))
        and all(map(np.array_equal, arrays(a), arrays(b)))
    )


def _as_contents(memory: Memory, words: Array) -> Array:
    """One row of words, up to the last that is not 0."""
    limbs = len(np.trim_zeros(words.ravel(), "b"))
    used = words[: -(-limbs // words[0].size)].copy()
    return as_contents(from_limbs(used, memory.width), memory.width)


def _check_size(circuit: Circuit, runs: int) -> None:
    size = runs * len(circuit.initial) // 8 + sum(
        memory.words * word_bytes(memory.width) * (runs if memory.is_ram else 1)
        for memory in circuit.memories
    )
    limits.check("result_bytes", size, "bytes of memories")
