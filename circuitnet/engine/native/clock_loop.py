"""The loop over the cycles of a single run, which is compiled for each circuit.

In every cycle it puts the input bits in place, calls the program's stages with the memory reads in
between, stores the outputs, and writes the RAMs. With `Settling`, it does so again and again until
the circuit is no longer busy. A `Layout` tells it how the program keeps its bits.
"""

from __future__ import annotations

from functools import reduce

from circuitnet.engine.compiler.clocked import WORD_BITS, Bus, ReadBuses, WriteBuses
from circuitnet.engine.interface import Settling
from circuitnet.engine.native.ir import IrFunction
from circuitnet.engine.native.layouts import Layout
from circuitnet.engine.words import limb_type, word_bytes
from circuitnet.model.memory import LIMB_BITS

_LOOP = (
    "ptr %slots, ptr %state, ptr %inputs, i64 %input_stride,"
    " ptr %outputs, i64 %output_stride, i64 %cycles, i64 %clock"
)


def hold_function(loop: int, output_words: int) -> IrFunction:
    """The loop for held inputs. `%buffer` takes the output words, and then the slots."""
    f = IrFunction("hold", "ptr %buffer, ptr %state, ptr %inputs, i32 %cycles, i32 %clock", "void")
    slots = f.at("%buffer", output_words, "i32")
    cycles, clock = (f.resize(name, "i32", "i64") for name in ("%cycles", "%clock"))
    arguments = f"ptr {slots}, ptr %state, ptr %inputs, i64 1, ptr %buffer, i64 1"
    f.do(f"call void inttoptr (i64 {loop} to ptr)({arguments}, i64 {cycles}, i64 {clock})")
    f.do("ret void")
    return f


def clock_loop(layout: Layout, records: int, settling: Settling | None) -> IrFunction:
    """The loop over cycles. `records` is the address of the stages' steps, one after another."""
    f, wiring = IrFunction("loop", _LOOP, "void"), layout.wiring
    flip_flops = f.load("ptr", "%state")
    used = {read.memory for reads in wiring.reads for read in reads}
    used |= {write.memory for write in wiring.writes}
    memories = {number: f.load("ptr", "%state", 1 + number) for number in sorted(used)}
    moving, clocks = f.op("icmp ne", "%input_stride", 1), f.op("icmp ne", "%clock", 0)
    stores = "true" if settling else clocks
    last_output = f.op("sub", "%output_stride", 1)

    def take_pass() -> None:
        record = records
        for stage, reads in zip(layout.stages, [*wiring.reads, []], strict=True):
            for step in stage:
                callee, own = (f"inttoptr (i64 {n} to ptr)" for n in (step.function, record))
                f.let(f"call i64 {callee}(ptr {own}, ptr %slots, i64 1, i64 0, i64 1)")
                record += 8 * len(step)
            for read in reads:
                _read(f, layout, read, memories[read.memory])
        for write in wiring.writes:
            _write(f, layout, write, memories[write.memory], stores)

    def sample(now: str) -> None:
        outputs = f.at("%outputs", f.least(now, last_output), "i32")
        for word, slot in enumerate(wiring.outputs):
            place = f.op("mul", "%output_stride", word)
            f.store("i32", f.load("i32", "%slots", slot), outputs, place)

    def settle(settling: Settling, level: int) -> None:
        layout.set_bit(f, wiring.state[settling.clock], level)
        with f.repeat() as again_if:
            take_pass()
            busy = layout.bit(f, wiring.state[settling.busy])
            again_if(f.op("icmp ne", busy, 0, "i32"))

    layout.prepare(f)
    layout.put_words(f, flip_flops, 1, wiring.state)
    with f.loop(0, "%cycles") as now:
        with f.when(f.op("or", moving, f.op("icmp eq", now, 0), "i1")):
            inputs = f.at("%inputs", now, "i32")
            layout.put_words(f, inputs, "%input_stride", wiring.inputs)
        if settling is None:
            take_pass()
            sample(now)
        else:
            first, *later = settling.levels(True)
            settle(settling, first)
            sample(now)
            with f.when(clocks):
                for level in later:
                    settle(settling, level)
    with f.when(stores):
        layout.take_words(f, flip_flops, wiring.state)
    f.do("ret void")
    return f


def _write(f: IrFunction, layout: Layout, port: WriteBuses, words: str, clocks: str) -> None:
    """If any enable is 1, store the word. With several enables, merge it with the old one."""
    width = len(port.enables)
    kind = _limb(width)
    enables = {place: layout.bit(f, place) for place in dict.fromkeys(port.enables)}
    either = reduce(lambda a, b: f.op("or", a, b, "i32"), enables.values())
    with f.when(f.op("and", f.op("icmp ne", either, 0, "i32"), clocks, "i1")):
        place = _place(f, words, port.address, width)
        for limb, low in enumerate(range(0, width, LIMB_BITS)):
            data = _number(f, port.data[2 * limb : 2 * limb + 2])
            if len(enables) > 1:
                mask = _mask(f, [enables[bit] for bit in port.enables[low : low + LIMB_BITS]])
                old = f.resize(f.load(kind, place, limb), kind, "i64")
                data = f.op("xor", old, f.op("and", f.op("xor", old, data), mask))
            f.store(kind, f.resize(data, "i64", kind), place, limb)


def _mask(f: IrFunction, enables: list[str]) -> str:
    """An integer with a bit for each enable, at three instructions for each distinct one."""
    lanes: dict[str, int] = {}
    for bit, enable in enumerate(enables):
        lanes[enable] = lanes.get(enable, 0) | 1 << bit
    terms = [f.op("and", f.let(f"sext i32 {lane} to i64"), bits) for lane, bits in lanes.items()]
    return reduce(lambda a, b: f.op("or", a, b), terms)


def _read(f: IrFunction, layout: Layout, port: ReadBuses, words: str) -> None:
    """Show the word that a port's address points at."""
    place, kind = _place(f, words, port.address, len(port.out)), _limb(len(port.out))
    for limb, low in enumerate(range(0, len(port.out), LIMB_BITS)):
        layout.put(f, f.load(kind, place, limb), kind, port.out[low : low + LIMB_BITS])


def _place(f: IrFunction, words: str, address: Bus, width: int) -> str:
    """Where the word at a gathered address is."""
    return f.at(words, _number(f, address), f"[{word_bytes(width)} x i8]") if address else words


def _number(f: IrFunction, slots: Bus) -> str:
    """The value of a gathered bus of up to 64 bits."""
    low, *high = (f.resize(f.load("i32", "%slots", slot), "i32", "i64") for slot in slots)
    return f.op("or", low, f.op("shl", high[0], WORD_BITS)) if high else low


def _limb(width: int) -> str:
    return f"i{8 * limb_type(width).itemsize}"
