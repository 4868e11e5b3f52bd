"""A compiled clock loop for a single run, on narrow slots."""

from __future__ import annotations

import ctypes

import numpy as np

from circuitnet.engine.compiled import RECIPES
from circuitnet.engine.cycle import WORD_BITS, CycleProgram, Port, cycle_program
from circuitnet.engine.fields import field_steps, repeated
from circuitnet.engine.interface import Field
from circuitnet.engine.ir import Function
from circuitnet.engine.machine import Code, Processor
from circuitnet.engine.state import State, word_type
from circuitnet.engine.steps import SLOT_BYTES, STEP, Step, Workspaces, address
from circuitnet.model.circuit import Circuit
from circuitnet.model.indexing import Indices
from circuitnet.model.values import Array
from circuitnet.system.collector import collector_paused

_PARAMETERS = (
    "ptr %steps, ptr %slots, ptr %memories, ptr %inputs, i64 %input_stride,"
    " ptr %outputs, i64 %output_stride, i64 %cycles, i64 %clock"
)
_Loop = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 9)


class OneRun:
    """The loop takes and gives all port bits in words: `words[k, cycle]` has 32 from bit `32*k`.

    Inputs for one cycle only are held, and outputs for none are not wanted.
    """

    least_vectors = most_vectors = 1

    @collector_paused()
    def __init__(self, name: str, circuit: Circuit, nodes: Indices) -> None:
        cover, make_steps = RECIPES[name]
        cycle = cycle_program(circuit, nodes, cover, narrow=True)
        self._processor = Processor.host()
        stages, self._keep_alive = make_steps(cycle.program, self._processor, narrow=True)
        self._steps = np.array([step for stage in stages for step in stage], np.int64)
        self._code = Code(self._processor)
        self._loop = _Loop(self._code.add("loop", _clock_loop(cycle, stages).text()))
        self._slots = np.zeros(cycle.program.slot_count, np.uint32)
        self._slots[cycle.places] = 1 << np.arange(WORD_BITS)
        self._state = slice(cycle.state.start, cycle.state.stop)
        self._input_bits, self._output_bits = cycle.state.start, len(nodes)
        self._offsets = SLOT_BYTES * np.arange(max(self._input_bits, self._output_bits, 1))
        self._workspaces = Workspaces(self._processor, len(self._offsets))

    def cycles(
        self, state: State, inputs: list[Field], outputs: list[Field], count: int, clock: bool
    ) -> None:
        moving = count > 1 and any(field.values.strides[0] for field in inputs)
        length = count if moving else 1
        given, given_fields = _words(self._input_bits, length)
        inputs = [_column(f) if f.values.strides[0] else repeated(f) for f in inputs]
        self._regroup(inputs, given_fields, length)
        results, result_fields = _words(self._output_bits, count if outputs else 0)

        slots = self._slots.copy()
        slots[self._state] = -state.bits()[:, 0].astype(np.uint32)
        memories = np.array([address(words) for words in state.memories], np.int64)
        places = [address(self._steps), address(slots), address(memories), address(given)]
        ports = length, address(results), results.shape[1]
        self._loop(*places, *ports, count, clock)
        if clock:
            state.set_bits(slots[self._state, None] != 0)
        if outputs:
            self._regroup(result_fields, list(map(_column, outputs)), count)

    def _regroup(self, sources: list[Field], targets: list[Field], count: int) -> None:
        """Give the same bits other boundaries, with cycles in the place of vectors."""
        steps = field_steps(self._processor, sources, self._offsets, inward=True)
        steps += field_steps(self._processor, targets, self._offsets, inward=False)
        with self._workspaces.lend() as workspace:
            workspace.run(steps, count)


def _words(bits: int, cycles: int) -> tuple[Array, list[Field]]:
    words = np.empty((-(-bits // WORD_BITS), cycles), np.uint32)
    widths = [min(WORD_BITS, bits - low) for low in range(0, bits, WORD_BITS)]
    return words, [Field(row, width, True) for row, width in zip(words, widths, strict=True)]


def _column(field: Field) -> Field:
    return field._replace(values=field.values[:, 0])


def _clock_loop(cycle: CycleProgram, stages: list[list[Step]]) -> Function:
    f = Function("loop", _PARAMETERS, "void")
    memories = [f.load("ptr", "%memories", index) for index in range(len(cycle.ports))]
    held, clocks = f.op("icmp eq", "%input_stride", 1), f.op("icmp ne", "%clock", 0)
    with f.loop(0, "%cycles") as now:
        with f.when(f.op("or", f.op("icmp eq", now, 0), f.op("xor", held, 1, "i1"), "i1")):
            for word, low in enumerate(range(0, cycle.state.start, WORD_BITS)):
                place = f.op("add", f.op("mul", "%input_stride", word), now)
                slots = range(low, min(low + WORD_BITS, cycle.state.start))
                _scatter(f, f.load("i32", "%inputs", place), "i32", slots)
        places, taken = [], 0
        for index, stage in enumerate(stages):
            for step in stage:
                record = f.at("%steps", taken, STEP)
                callee = f"inttoptr (i64 {step.function} to ptr)"
                f.let(f"call i64 {callee}(ptr {record}, ptr %slots, i64 1, i64 0, i64 1)")
                taken += 1
            if index < len(cycle.ports):
                places.append(_read(f, cycle.ports[index], memories[index]))
        with f.when(f.op("icmp ne", "%output_stride", 0)):
            for word, slot in enumerate(cycle.outputs):
                place = f.op("add", f.op("mul", "%output_stride", word), now)
                f.store("i32", f.load("i32", "%slots", slot), "%outputs", place)
        for port, place in zip(cycle.ports, places, strict=True):
            if port.write:
                writes = f.op("icmp ne", f.load("i32", "%slots", port.write[0]), 0, "i32")
                with f.when(f.op("and", writes, clocks, "i1")):
                    data = _number(f, port.data, len(port.out))
                    f.store(_word(port), f.resize(data, "i64", _word(port)), place)
    f.do("ret void")
    return f


def _read(f: Function, port: Port, words: str) -> str:
    """Show the word that a memory's address points at, and return where that word is."""
    place = f.at(words, _number(f, port.address, len(port.memory.address)), _word(port))
    _scatter(f, f.load(_word(port), place), _word(port), port.out)
    return place


def _number(f: Function, slots: list[int], bits: int) -> str:
    """The value of a gathered bus. One of a single bit is not gathered, but all zeros or ones."""
    low, *high = (f.resize(f.load("i32", "%slots", slot), "i32", "i64") for slot in slots)
    if high:
        return f.op("or", low, f.op("shl", high[0], WORD_BITS))
    return f.op("and", low, 1) if bits == 1 else low


def _scatter(f: Function, value: str, kind: str, slots: range) -> None:
    """Spread the low bits of `value` over a slot each."""
    for low in range(0, len(slots), 16):
        count = min(16, len(slots) - low)
        vector = f"<{count} x i32>"
        piece = f.splat(f.resize(f.op("lshr", value, low, kind), kind, "i32"), count, "i32")
        to_top = ", ".join(f"i32 {31 - bit}" for bit in range(count))
        masks = f.op("ashr", f.op("shl", piece, f"<{to_top}>", vector), "splat (i32 31)", vector)
        f.store(vector, masks, f.at("%slots", slots[low], "i32"))


def _word(port: Port) -> str:
    return f"i{8 * word_type(port.memory).itemsize}"
