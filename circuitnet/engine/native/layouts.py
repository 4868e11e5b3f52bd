"""The two ways in which a single run keeps its bits, and the choice between them.

`NarrowSlots` runs the same program as the other engines do, with an instruction for each operation.
`PackedBits` evaluates 64 gates at once, but each level of them has a long delay. It is the faster
from about a thousand gates on, unless the circuit is very deep.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

from circuitnet.engine.compiler.bundles import LANES, BundledCycle, bundled_cycle
from circuitnet.engine.compiler.clocked import WORD_BITS, CycleGraph, Wiring, cycle_program
from circuitnet.engine.compiler.stages import Read
from circuitnet.engine.native.bulk import mapper, stage_steps
from circuitnet.engine.native.bundle_steps import BundleStep, bundle_steps, memory_bytes
from circuitnet.engine.native.ir import IrFunction
from circuitnet.engine.native.llvm import Processor
from circuitnet.engine.native.permutes import Permutes
from circuitnet.engine.native.runtime import NARROW_BYTES, Step
from circuitnet.engine.native.shuffles import Shuffles


def choose_layout(name: str, cycle: CycleGraph, processor: Processor) -> Layout:
    """Compile a cycle for the engine `tape` or `jit`."""
    # The loop for wide neurons reads slots, and where there are any, it takes most of the time.
    has_sums = not all(isinstance(part, Read) for stage in cycle.stages for part in stage)
    if name == "jit" and not has_sums and (kind := _bundle_code(processor)):
        bundled = bundled_cycle(cycle)
        if _pays(bundled, kind):
            return PackedBits(bundled, kind, processor)
    return NarrowSlots(name, cycle, processor)


def _bundle_code(processor: Processor) -> type[BundleStep] | None:
    if processor.has_byte_permutes:
        return Permutes
    # With AVX-512, an operation on slots is one instruction, which leaves shuffles little to gain.
    return Shuffles if processor.has_avx2 and not processor.has_avx512 else None


def _pays(cycle: BundledCycle, kind: type[BundleStep]) -> bool:
    """Whether the bundles would take less time than the same gates on narrow slots."""
    luts = sum(bool(lut.operands) for bundle in cycle.bundles() for lut in bundle)
    return kind.estimated_seconds(cycle) < kind.lut_seconds * luts


class Layout(ABC):
    """A compiled cycle, and the code that moves values in and out of its memory, `%slots`.

    A *place* is where one bit is kept, as `wiring` numbers it. A bus that leaves is always
    gathered into words of 32 bits, and `wiring` gives it as the numbers of those words.
    """

    wiring: Wiring
    stages: list[list[Step]]
    size: int  # of the memory, in bytes
    pass_seconds: float | None = None  # an estimate, if it is not that of `engine/costs.py`

    def prepare(self, f: IrFunction) -> None:  # noqa: B027
        """Fill in whatever the program expects before its first cycle."""

    @abstractmethod
    def bit(self, f: IrFunction, place: int) -> str:
        """The bit at a place, as an i32 of all zeros or all ones."""

    @abstractmethod
    def set_bit(self, f: IrFunction, place: int, level: int) -> None:
        """Put a constant, 0 or 1, at a place."""

    @abstractmethod
    def put(self, f: IrFunction, value: str, kind: str, places: range) -> None:
        """Put the low bits of an integer at up to 64 places."""

    @abstractmethod
    def put_words(self, f: IrFunction, words: str, stride: str | int, places: range) -> None:
        """Put the bits of an array of 32-bit words, which lie `stride` apart, at `places`."""

    @abstractmethod
    def take_words(self, f: IrFunction, words: str, places: range) -> None:
        """Copy the bits at `places` into an array of 32-bit words."""


class NarrowSlots(Layout):
    """Each bit fills a slot of four bytes, and each three-input operation is an instruction."""

    def __init__(self, name: str, cycle: CycleGraph, processor: Processor) -> None:
        staged, self.wiring = cycle_program(cycle, mapper(name, narrow=True), narrow=True)
        self.stages, self._keep_alive = stage_steps(name, staged, processor, narrow=True)
        self.size, self._spare = NARROW_BYTES * staged.slot_count, cycle.spare

    def prepare(self, f: IrFunction) -> None:
        powers = ", ".join(f"i32 {1 << bit}" for bit in range(WORD_BITS))
        f.store(f"<{WORD_BITS} x i32>", f"<{powers}>", f.at("%slots", self._spare.start, "i32"))

    def bit(self, f: IrFunction, place: int) -> str:
        return f.load("i32", "%slots", place)

    def set_bit(self, f: IrFunction, place: int, level: int) -> None:
        f.store("i32", -level, "%slots", place)

    def put(self, f: IrFunction, value: str, kind: str, places: range) -> None:
        _scatter(f, value, kind, f.at("%slots", places.start, "i32"), len(places))

    def put_words(self, f: IrFunction, words: str, stride: str | int, places: range) -> None:
        def scatter(word: str | int, bits: int) -> None:
            value = f.load("i32", words, f.op("mul", word, stride))
            _scatter(f, value, "i32", self._first_slot(f, places, word), bits)

        _for_words(f, len(places), WORD_BITS, scatter)

    def take_words(self, f: IrFunction, words: str, places: range) -> None:
        def gather(word: str | int, bits: int) -> None:
            vector = f"<{bits} x i32>"
            slots = f.load(vector, self._first_slot(f, places, word))
            signs = f.op("icmp slt", slots, "zeroinitializer", vector)
            number = f.let(f"bitcast <{bits} x i1> {signs} to i{bits}")
            f.store("i32", f.resize(number, f"i{bits}", "i32"), words, word)

        _for_words(f, len(places), WORD_BITS, gather)

    @staticmethod
    def _first_slot(f: IrFunction, places: range, word: str | int) -> str:
        return f.at("%slots", f.op("add", f.op("mul", word, WORD_BITS), places.start), "i32")


class PackedBits(Layout):
    """Bits lie 64 to a word, and are computed in bundles. Every range of places starts a word.

    Words are always stored whole, since a load that is wider than the store before it must wait.
    """

    def __init__(self, cycle: BundledCycle, kind: type[BundleStep], processor: Processor) -> None:
        self.wiring, self.size = cycle.wiring, memory_bytes(cycle)
        self.stages, self._keep_alive = bundle_steps(cycle, kind, processor)
        self.pass_seconds = kind.estimated_seconds(cycle)

    def bit(self, f: IrFunction, place: int) -> str:
        word, bit = divmod(place, WORD_BITS)
        at_top = f.op("shl", f.load("i32", "%slots", word), WORD_BITS - 1 - bit, "i32")
        return f.op("ashr", at_top, WORD_BITS - 1, "i32")

    def set_bit(self, f: IrFunction, place: int, level: int) -> None:
        word, bit = divmod(place, LANES)
        others = f.op("and", f.load("i64", "%slots", word), ~(1 << bit))
        f.store("i64", f.op("or", others, level << bit), "%slots", word)

    def put(self, f: IrFunction, value: str, kind: str, places: range) -> None:
        f.store("i64", f.resize(value, kind, "i64"), "%slots", places.start // LANES)

    def put_words(self, f: IrFunction, words: str, stride: str | int, places: range) -> None:
        def join(word: str | int, bits: int) -> None:
            value = "0"
            for half in range(-(-bits // WORD_BITS)):
                index = f.op("mul", f.op("add", f.op("mul", word, 2), half), stride)
                part = f.resize(f.load("i32", words, index), "i32", "i64")
                value = f.op("or", value, f.op("shl", part, WORD_BITS * half))
            f.store("i64", value, "%slots", f.op("add", word, places.start // LANES))

        _for_words(f, len(places), LANES, join)

    def take_words(self, f: IrFunction, words: str, places: range) -> None:
        f.copy(words, f.at("%slots", places.start // 8), 4 * -(-len(places) // WORD_BITS))


def _for_words(f: IrFunction, bits: int, size: int, emit: Callable[[str | int, int], None]) -> None:
    """`emit(word, bits in it)` in a loop over the full words of `size` bits, then for the rest."""
    full, rest = divmod(bits, size)
    if full:
        with f.loop(0, full) as word:
            emit(word, size)
    if rest:
        emit(full, rest)


def _scatter(f: IrFunction, value: str, kind: str, first: str, bits: int) -> None:
    """Spread the low bits of `value` over a slot each, from the one at `first`."""
    for low in range(0, bits, 16):
        count = min(16, bits - low)
        vector = f"<{count} x i32>"
        piece = f.splat(f.resize(f.op("lshr", value, low, kind), kind, "i32"), count, "i32")
        to_top = ", ".join(f"i32 {31 - bit}" for bit in range(count))
        masks = f.op("ashr", f.op("shl", piece, f"<{to_top}>", vector), "splat (i32 31)", vector)
        f.store(vector, masks, f.at(first, low, "i32"))
