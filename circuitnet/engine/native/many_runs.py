"""The `tape` and `jit` engines for many independent runs of a clocked circuit.

Each run takes the place of one vector, a bit in every slot. The flip-flops are loaded into their
slots once, stay there for all the cycles of a call, and are saved at its end. Memories cannot be
bit-sliced, since each run has its own address, so their buses are transposed to integers and back.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from circuitnet.engine.compiler.clocked import ReadBuses, WriteBuses, cycle_graph, cycle_program
from circuitnet.engine.interface import Field, Settling, limb_widths
from circuitnet.engine.native.bulk import mapper, stage_steps
from circuitnet.engine.native.llvm import Processor
from circuitnet.engine.native.runtime import (
    BLOCK_VECTORS,
    SLOT,
    SLOT_BYTES,
    Step,
    StepFunction,
    Workspaces,
    address,
    shared,
)
from circuitnet.engine.native.transfer import field_steps, repeated
from circuitnet.engine.state import State
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.model.memory import LIMB_BITS
from circuitnet.model.values import Array


class ManyRuns:
    """A `ClockedEngine` for up to one block of runs at a call."""

    least_vectors = most_vectors = BLOCK_VECTORS

    def __init__(
        self, name: str, circuit: Circuit, nodes: Indices, settling: Settling | None
    ) -> None:
        staged, wiring = cycle_program(cycle_graph(circuit, nodes), mapper(name), narrow=False)
        self._processor = Processor.host()
        self._stages, self._keep_alive = stage_steps(name, staged, self._processor)
        # One more slot has a 1 for each run, since the bits beyond the last must not keep it busy.
        self._settling, self._in_use = settling, _offsets([staged.slot_count])
        self._workspaces = Workspaces(self._processor, staged.slot_count + 1)
        self._inputs, self._state, self._outputs = map(
            _offsets, (wiring.inputs, wiring.state, wiring.outputs)
        )
        self._reads, self._writes = wiring.reads, wiring.writes
        self._buses: dict[tuple[int, ...], Array] = {}

    def cycles(
        self, state: State, inputs: list[Field], outputs: list[Field], count: int, clock: bool
    ) -> None:
        inputs = [field if field.values.strides[1] else repeated(field) for field in inputs]
        moving = self._fields(inputs, self._inputs, inward=True)
        held = [step for step in moving if not step.advance]
        steps = [step for step in moving if step.advance]
        stores = clock or self._settling is not None
        ports = _Ports(self._processor, state, self._buses)
        one_pass: list[Step] = []
        for stage, reads in zip(self._stages, [*self._reads, []], strict=True):
            one_pass += [*stage, *(step for read in reads for step in ports.read(read))]
        for write in self._writes if stores else ():
            one_pass += ports.write(write)
        sample = self._fields(outputs, self._outputs, inward=False)
        if self._settling is None:
            steps += one_pass + sample
        else:
            table, ones = np.array(one_pass, np.int64), np.ones(state.runs, np.uint8)
            held += self._fields([Field(ones, 1, True)], self._in_use, inward=True)
            first, *later = self._settling_steps(self._settling, table, clock)
            steps += [first, *sample, *later]

        limbs = zip(state.flip_flops, limb_widths(len(self._state)), strict=True)
        stored = [Field(row, width, True) for row, width in limbs]
        with self._workspaces.lend() as workspace:
            workspace.run([*held, *self._fields(stored, self._state, inward=True)], state.runs)
            workspace.run(steps, state.runs, count)
            if stores:
                workspace.run(self._fields(stored, self._state, inward=False), state.runs)

    def _settling_steps(self, settling: Settling, table: Array, clock: bool) -> list[Step]:
        """For each level of the clock, the step that repeats those of `table` until all settle."""
        slots = self._state[settling.clock], self._state[settling.busy], self._in_use[0]
        return [
            Step(
                shared(self._processor, _settle),
                _SettleArguments(address(table), len(table), -level, *map(int, slots)),
            )
            for level in settling.levels(clock)
        ]

    def _fields(self, fields: list[Field], offsets: Array, *, inward: bool) -> list[Step]:
        return field_steps(self._processor, fields, offsets, inward=inward)


def _offsets(slots: Sequence[int]) -> Array:
    return np.array(slots, np.int64) * SLOT_BYTES


class _Ports:
    """Makes the steps of one pass that read and write memories, and owns the arrays that they use.

    A bus passes through an array of integers, as any port's does. Each is transposed only once,
    however many ports share it. `offsets` keeps each bus's offsets from call to call.
    """

    def __init__(
        self, processor: Processor, state: State, offsets: dict[tuple[int, ...], Array]
    ) -> None:
        self._processor, self._state, self._offsets = processor, state, offsets
        self._arrays: dict[tuple[object, ...], Array] = {}

    def read(self, port: ReadBuses) -> list[Step]:
        steps: list[Step] = []
        words, addresses = self._state.memories[port.memory], self._addresses(port.address, steps)
        values = self._arrays.setdefault((words.dtype,), np.empty(self._state.runs, words.dtype))
        for limb, low in enumerate(range(0, len(port.out), LIMB_BITS)):
            steps.append(self._access("read", words, limb, addresses, values, values))
            steps += self._move(values, port.out[low : low + LIMB_BITS], inward=True)
        return steps

    def write(self, port: WriteBuses) -> list[Step]:
        steps: list[Step] = []
        words, addresses = self._state.memories[port.memory], self._addresses(port.address, steps)
        for limb, low in enumerate(range(0, len(port.data), LIMB_BITS)):
            data, enables = (bus[low : low + LIMB_BITS] for bus in (port.data, port.enables))
            values = self._take(data, words.dtype, steps)
            if len(set(enables)) == 1:
                action, masks = "write", self._take(enables[:1], np.dtype(np.uint8), steps)
            else:
                action, masks = "merge", self._take(enables, words.dtype, steps)
            steps.append(self._access(action, words, limb, addresses, values, masks))
        return steps

    def _addresses(self, slots: Sequence[int], steps: list[Step]) -> Array:
        """An address for each run. Bytes are the quickest to transpose, where they are enough."""
        return self._take(slots, np.dtype(np.uint8 if len(slots) <= 8 else np.uint64), steps)

    def _take(self, slots: Sequence[int], dtype: np.dtype[Any], steps: list[Step]) -> Array:
        """The array of a bus's values. Unless an earlier step fills it, add one to `steps`."""
        key = dtype, tuple(slots)
        if key not in self._arrays:
            self._arrays[key] = np.zeros(self._state.runs, dtype)
            steps += self._move(self._arrays[key], slots, inward=False) if slots else []
        return self._arrays[key]

    def _move(self, integers: Array, slots: Sequence[int], *, inward: bool) -> list[Step]:
        if (offsets := self._offsets.get(tuple(slots))) is None:
            offsets = self._offsets.setdefault(tuple(slots), _offsets(slots))
        fields = [Field(integers, len(slots), True)]
        return field_steps(self._processor, fields, offsets, inward=inward)

    def _access(self, action: str, words: Array, limb: int, *arrays: Array) -> Step:
        function = shared(self._processor, _access, words.itemsize, arrays[0].itemsize, action)
        first, stride = address(words) + limb * words.itemsize, words.strides[0] * (len(words) > 1)
        return Step(
            function, _AccessArguments(first, stride, words[0, 0].nbytes, *map(address, arrays))
        )


class _AccessArguments(NamedTuple):
    words: int  # the address of one limb of the memory's first word
    stride: int  # bytes from one run's words to the next run's; 0 if all runs share them
    word_bytes: int
    addresses: int  # this and the next two are addresses of arrays with an item for each run
    values: int
    masks: int


def _access(limb_bytes: int, address_bytes: int, action: str) -> StepFunction:
    """For each run, move a limb between its row of a memory and its item of `values`.

    The `action` is "read"; "write", where a byte of `masks` is 1; or "merge", which writes the
    bits that are 1 in a limb of `masks`.
    """
    f = StepFunction("access", _AccessArguments._fields)
    kind, address_kind = f"i{8 * limb_bytes}", f"i{8 * address_bytes}"
    words, stride, size = f.array("words"), f.number("stride"), f.number("word_bytes")
    addresses, values, masks = f.array("addresses"), f.array("values"), f.array("masks")
    with f.loop(0, "%count") as run:
        row = f.at(words, f.op("mul", run, stride))
        index = f.resize(f.load(address_kind, addresses, run), address_kind, "i64")
        place = f.at(row, f.op("mul", index, size))
        if action == "read":
            f.store(kind, f.load(kind, place), values, run)
        else:
            mask_kind = kind if action == "merge" else "i8"
            mask = f.load(mask_kind, masks, run)
            with f.when(f.op("icmp ne", mask, 0, mask_kind)):
                new = f.load(kind, values, run)
                if action == "merge":
                    old = f.load(kind, place)
                    changes = f.op("and", f.op("xor", old, new, kind), mask, kind)
                    new = f.op("xor", old, changes, kind)
                f.store(kind, new, place)
    f.do("ret i64 0")
    return f


class _SettleArguments(NamedTuple):
    steps: int  # the address of the steps of one pass
    length: int
    level: int  # for the clock: all zeros or all ones
    clock: int  # this and the next two are slots, as bytes into a column
    busy: int
    in_use: int


def _settle() -> StepFunction:
    """Set the clock, and take passes until no run is busy."""
    f = StepFunction("settle", _SettleArguments._fields)
    any_busy = f.let(f"alloca {SLOT}")
    with f.columns() as (_, slots):
        f.store(SLOT, f.splat(f.number("level"), 8), f.at(slots, f.number("clock")))
    with f.repeat() as again_if:
        f.take_steps(f.array("steps"), f.number("length"))
        f.store(SLOT, "zeroinitializer", any_busy)
        with f.columns() as (_, slots):
            busy, in_use = (f.load(SLOT, f.at(slots, f.number(n))) for n in ("busy", "in_use"))
            busy = f.op("and", busy, in_use, SLOT)
            f.store(SLOT, f.op("or", f.load(SLOT, any_busy), busy, SLOT), any_busy)
        seen = f.intrinsic("i64", "vector.reduce.or.v8i64", f"{SLOT} {f.load(SLOT, any_busy)}")
        again_if(f.op("icmp ne", seen, 0))
    f.do("ret i64 0")
    return f
