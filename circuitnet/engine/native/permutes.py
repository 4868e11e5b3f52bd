"""Machine code for the bundles of `compiler/bundles.py`, from the byte permutes of AVX-512 VBMI.

A register has a byte for each lane. Eight planes share one, called a *page*, each plane taking one
bit of every byte, so a circuit's signals mostly stay in registers. A bundle takes four steps:

1. For each operand, `vpermi2b` brings every lane the byte that it needs, from two pages at a time.
2. `vpmultishiftqb` shifts each of those bytes by its own distance, to put the wanted bit in place.
3. The operands' bits are merged into a row number, by which `vpmultishiftqb` shifts each lane's
   truth table. A byte holds eight rows, so the fourth operand chooses between two such lookups.
4. If there are chains, the results become two 64-bit masks, and adding them resolves the carries.

The instructions are the same whatever the gates are. For a large circuit, reading the constants is
what takes the time.
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from itertools import chain, zip_longest

import numpy as np

from circuitnet.engine.compiler.bundles import (
    LANES,
    BundledCycle,
    Compute,
    Level,
    Load,
    Lut,
    Store,
)
from circuitnet.engine.native.bundle_steps import BundleStep
from circuitnet.model.values import Array

_BYTES, _MASK, _DWORDS = f"<{LANES} x i8>", f"<{LANES} x i1>", "<16 x i32>"
_ZERO = "zeroinitializer"
_PLANES = 8  # in a page
_SIGN = 7  # the bit of each byte that a mask is made from
_ROW_BITS = 3  # the operands that choose a bit within one byte of a table
# `vpmultishiftqb` counts bits from the start of eight lanes. This is where each lane's own begin.
_OWN_BYTE = 8 * (np.arange(LANES) % 8)
# The delay of a level, and the time for a bundle and for each page that it reads.
_LEVEL_SECONDS, _BUNDLE_SECONDS, _PAGE_SECONDS = 6e-9, 5e-10, 3e-10

# Code that is written a piece at a time, where each piece needs the results of the one before.
_Pieces = Generator[None, None, str]


class Permutes(BundleStep):
    """A step for processors with AVX-512 VBMI. Pages pass from one step to the next in memory."""

    stretch_bundles = 128
    lut_seconds = 2e-10

    def __init__(self, name: str, word_count: int) -> None:
        super().__init__(name, word_count)
        self._pages: dict[int, str] = {}
        self._unsaved: set[int] = set()

    @staticmethod
    def estimated_seconds(cycle: BundledCycle) -> float:
        seconds = _LEVEL_SECONDS * sum(map(len, cycle.stages))
        for luts in cycle.bundles():
            pages = {position // (LANES * _PLANES) for lut in luts for position in lut.operands}
            seconds += _BUNDLE_SECONDS + _PAGE_SECONDS * len(pages)
        return seconds

    def evaluate(self, level: Level) -> None:
        """Add a level. Its planes join their pages last, so that no bundle waits for another."""
        planes: dict[int, str] = {}

        def pieces(item: Load | Compute | Store) -> Iterator[None]:
            if isinstance(item, Load):
                planes[item.plane] = self._spread(self.load(_MASK, self._word(item.word)))
            elif isinstance(item, Compute):
                planes[item.plane] = yield from self._bundle(item.luts, item.plane % _PLANES)
            else:
                results = yield from self._bundle(item.luts, _SIGN)
                self.store(_MASK, self._signs(results), self._word(item.word))

        # Software pipelining: each bundle starts one piece after the one before. Instructions then
        # reach the processor when their operands are ready, which saves a tenth of the time.
        waiting, started = list(map(pieces, reversed(level))), list[Iterator[None]]()
        while waiting or started:
            started += [waiting.pop()] if waiting else []
            started = [bundle for bundle in started if next(bundle, "done") is None]

        for plane in sorted(planes):
            page, bit = divmod(plane, _PLANES)
            if bit:
                planes[plane] = self._merge(_splat(1 << bit), planes[plane], self._page(page))
            self._pages[page] = planes[plane]
            self._unsaved.add(page)
            if bit == _PLANES - 1:
                self._save(page)

    def finish(self) -> tuple[Array, Array]:
        for page in sorted(self._unsaved):
            self._save(page)
        return super().finish()

    def _bundle(self, luts: list[Lut], bit: int) -> _Pieces:
        """Each lane's result, in this bit of its byte. The other bits mean nothing."""
        positions = np.array(list(zip_longest(*(lut.operands for lut in luts), fillvalue=-1)))
        has_chains = any(lut.passes for lut in luts)
        bit = _SIGN if has_chains else bit
        operands = [_ZERO] * max(len(positions), _ROW_BITS)

        def operand(number: int) -> Iterator[None]:
            target = number if number < _ROW_BITS else bit
            operands[number] = yield from self._gather(positions[number], target)

        for _ in zip_longest(*map(operand, range(len(positions)))):
            yield
        yield
        low = self._merge(_splat(0b001), operands[0], operands[1])
        high = self._merge(_splat(0b100), operands[2], self._vector(_OWN_BYTE))
        row, choosers = self._merge(_splat(0b011), low, high), operands[_ROW_BITS:]
        gives = self._look_up([lut.gives for lut in luts], row, choosers, bit)
        if not has_chains:
            yield
            return gives
        passes = self._look_up([lut.passes for lut in luts], row, choosers, bit)
        yield
        gives, passes = self._signs(gives), self._signs(passes)
        yield
        # Adding 1 + 1 makes a carry, and 0 + 1 passes one on. The XOR leaves just the carries.
        addends = (f"{_MASK} {x}" for x in (gives, self.op("or", gives, passes, _MASK)))
        total = self.intrinsic(_MASK, "x86.avx512.kadd.q", *addends)
        return self._spread(self.op("xor", total, passes, _MASK))

    def _gather(self, positions: Array, bit: int) -> _Pieces:
        """Bring each lane the value at its position, into this bit. Lanes without one have -1."""
        positions = np.resize(np.where(positions < 0, positions.max(), positions), LANES)
        planes, lanes = np.divmod(positions, LANES)
        pages, source_bits = np.divmod(planes, _PLANES)
        used, ranks = np.unique(pages, return_inverse=True)
        # The newest pages are read last, since they are ready last. An odd one pairs with itself.
        odd = len(used) % 2
        sources = [self._page(page) for page in chain(used[:odd].tolist(), used.tolist())]
        pairs, halves = np.divmod(ranks + odd, 2)
        # A lane holds the index of its byte until its own pair's turn, and then the byte itself.
        value = self._vector(lanes + LANES * halves)
        for pair, (a, b) in enumerate(zip(sources[::2], sources[1::2], strict=True)):
            if pair:
                yield
            if a == b:
                moved = self._permute("permvar.qi", a, value)
            else:
                moved = self._permute("vpermi2var.qi", a, value, b)
            if len(sources) > 2:
                own = self._mask(pairs == pair)
                moved = self.let(f"select {_MASK} {own}, {_BYTES} {moved}, {_BYTES} {value}")
            value = moved
        yield
        return self._permute("pmultishift.qb", self._vector(_OWN_BYTE + source_bits - bit), value)

    def _look_up(self, tables: list[int], row: str, choosers: list[str], bit: int) -> str:
        """Each lane's entry in its table, in this bit, which is where the `choosers` are too."""
        parts = np.array([[table >> 8 * k & 0xFF for table in tables] for k in range(2)])

        def shifted(part: Array) -> str:
            # Rotating the tables by `bit` beforehand makes the entry land there.
            words = np.pad(part, (0, LANES - len(part))).astype(np.uint8).view("<u8")
            words = words << bit | words >> -bit % 64
            return self._permute("pmultishift.qb", row, self._vector(words.view(np.uint8)))

        if not choosers or np.array_equal(*parts):
            return shifted(parts[0])
        return self._merge(choosers[0], shifted(parts[1]), shifted(parts[0]))

    def _page(self, page: int) -> str:
        if page not in self._pages:
            self._pages[page] = self.load(_BYTES, self._planes, page)
        return self._pages[page]

    def _save(self, page: int) -> None:
        self._unsaved.remove(page)
        self.store(_BYTES, self._pages[page], self._planes, page)

    def _permute(self, name: str, *operands: str) -> str:
        return self.intrinsic(
            _BYTES, f"x86.avx512.{name}.512", *(f"{_BYTES} {x}" for x in operands)
        )

    def _merge(self, chooser: str, a: str, b: str) -> str:
        """The bits of `a` where `chooser` has a 1, and elsewhere those of `b`: one `vpternlog`."""
        cast = (self.let(f"bitcast {_BYTES} {x} to {_DWORDS}") for x in (b, a, chooser))
        operands = [f"{_DWORDS} {x}" for x in cast]
        merged = self.intrinsic(_DWORDS, "x86.avx512.pternlog.d.512", *operands, f"i32 {0xD8}")
        return self.let(f"bitcast {_DWORDS} {merged} to {_BYTES}")

    def _signs(self, value: str) -> str:
        return self.op("icmp slt", value, _ZERO, _BYTES)

    def _spread(self, mask: str) -> str:
        return self.let(f"sext {_MASK} {mask} to {_BYTES}")


def _splat(byte: int) -> str:
    return f"splat (i8 {byte})"
