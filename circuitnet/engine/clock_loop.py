"""The machine code around one run's program: its loop, its ports, its memories and its state."""

from __future__ import annotations

from collections.abc import Callable

from circuitnet.engine.cycle import WORD_BITS, CycleProgram, Port
from circuitnet.engine.ir import Function
from circuitnet.engine.state import word_type
from circuitnet.engine.steps import Step

_LOOP = (
    "ptr %slots, ptr %state, ptr %inputs, i64 %input_stride,"
    " ptr %outputs, i64 %output_stride, i64 %cycles, i64 %clock"
)


def hold_function(loop: int, output_words: int) -> Function:
    """The loop for held inputs. `%buffer` takes the output words, and then the slots."""
    f = Function("hold", "ptr %buffer, ptr %state, ptr %inputs, i32 %cycles, i32 %clock", "void")
    slots = f.at("%buffer", output_words, "i32")
    cycles, clock = (f.resize(name, "i32", "i64") for name in ("%cycles", "%clock"))
    arguments = f"ptr {slots}, ptr %state, ptr %inputs, i64 1, ptr %buffer, i64 1"
    f.do(f"call void inttoptr (i64 {loop} to ptr)({arguments}, i64 {cycles}, i64 {clock})")
    f.do("ret void")
    return f


def clock_loop(cycle: CycleProgram, stages: list[list[Step]], records: int) -> Function:
    f = Function("loop", _LOOP, "void")
    flip_flops, *memories = (f.load("ptr", "%state", k) for k in range(1 + len(cycle.ports)))
    moving, clocks = f.op("icmp ne", "%input_stride", 1), f.op("icmp ne", "%clock", 0)
    last_output = f.op("sub", "%output_stride", 1)
    for bit, slot in enumerate(cycle.places):
        f.store("i32", 1 << bit, "%slots", slot)
    _scatter_words(f, flip_flops, 1, cycle.state)
    with f.loop(0, "%cycles") as now:
        with f.when(f.op("or", moving, f.op("icmp eq", now, 0), "i1")):
            inputs = f.at("%inputs", now, "i32")
            _scatter_words(f, inputs, "%input_stride", range(cycle.state.start))
        places = []
        for index, stage in enumerate(stages):
            for step in stage:
                callee, record = (f"inttoptr (i64 {n} to ptr)" for n in (step.function, records))
                f.let(f"call i64 {callee}(ptr {record}, ptr %slots, i64 1, i64 0, i64 1)")
                records += 8 * len(step)
            if index < len(cycle.ports):
                places.append(_read(f, cycle.ports[index], memories[index]))
        outputs = f.at("%outputs", f.least(now, last_output), "i32")
        for word, slot in enumerate(cycle.outputs):
            f.store(
                "i32", f.load("i32", "%slots", slot), outputs, f.op("mul", "%output_stride", word)
            )
        for port, place in zip(cycle.ports, places, strict=True):
            _write(f, port, place, clocks)
    with f.when(clocks):
        _gather_words(f, flip_flops, cycle.state)
    f.do("ret void")
    return f


def _scatter_words(f: Function, words: str, stride: str | int, slots: range) -> None:
    """Spread words that lie `stride` apart over `slots`."""

    def scatter(word: str | int, bits: int) -> None:
        first = f.at("%slots", f.op("add", f.op("mul", word, WORD_BITS), slots.start), "i32")
        _scatter(f, f.load("i32", words, f.op("mul", word, stride)), "i32", first, bits)

    _for_words(f, len(slots), scatter)


def _gather_words(f: Function, words: str, slots: range) -> None:
    def gather(word: str | int, bits: int) -> None:
        first = f.at("%slots", f.op("add", f.op("mul", word, WORD_BITS), slots.start), "i32")
        vector = f"<{bits} x i32>"
        signs = f.op("icmp slt", f.load(vector, first), "zeroinitializer", vector)
        number = f.let(f"bitcast <{bits} x i1> {signs} to i{bits}")
        f.store("i32", f.resize(number, f"i{bits}", "i32"), words, word)

    _for_words(f, len(slots), gather)


def _for_words(f: Function, bits: int, emit: Callable[[str | int, int], None]) -> None:
    """`emit(word, bits in it)` in a loop over the full words, and once more for the rest."""
    full, rest = divmod(bits, WORD_BITS)
    if full:
        with f.loop(0, full) as word:
            emit(word, WORD_BITS)
    if rest:
        emit(full, rest)


def _write(f: Function, port: Port, place: str, clocks: str) -> None:
    if port.write:
        writes = f.op("icmp ne", f.load("i32", "%slots", port.write[0]), 0, "i32")
        with f.when(f.op("and", writes, clocks, "i1")):
            data = _number(f, port.data)
            f.store(_word(port), f.resize(data, "i64", _word(port)), place)


def _read(f: Function, port: Port, words: str) -> str:
    """Show the word that a memory's address points at, and return where that word is."""
    place = f.at(words, _number(f, port.address), _word(port))
    _scatter(
        f,
        f.load(_word(port), place),
        _word(port),
        f.at("%slots", port.out[0], "i32"),
        len(port.out),
    )
    return place


def _number(f: Function, slots: list[int]) -> str:
    """The value of a gathered bus."""
    low, *high = (f.resize(f.load("i32", "%slots", slot), "i32", "i64") for slot in slots)
    return f.op("or", low, f.op("shl", high[0], WORD_BITS)) if high else low


def _scatter(f: Function, value: str, kind: str, first: str, bits: int) -> None:
    """Spread the low bits of `value` over a slot each, from the one at `first`."""
    for low in range(0, bits, 16):
        count = min(16, bits - low)
        vector = f"<{count} x i32>"
        piece = f.splat(f.resize(f.op("lshr", value, low, kind), kind, "i32"), count, "i32")
        to_top = ", ".join(f"i32 {31 - bit}" for bit in range(count))
        masks = f.op("ashr", f.op("shl", piece, f"<{to_top}>", vector), "splat (i32 31)", vector)
        f.store(vector, masks, f.at(first, low, "i32"))


def _word(port: Port) -> str:
    return f"i{8 * word_type(port.memory).itemsize}"
