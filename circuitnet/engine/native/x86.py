"""Register allocation and x86 assembly for a stretch of operations.

With AVX-512, an operation is one `vpternlogd`, which computes any function of three inputs. AVX2
has only AND, OR, XOR and AND-NOT. Those give any function of two inputs or its inverse, so a value
is kept inverted wherever that saves a NOT.

In straight-line code every future read is known, so when registers run out, the value to evict is
the one whose next read is furthest away (Belady's algorithm). That spills less than LLVM's general
allocator, in a tenth of the time.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import deque
from functools import cache
from itertools import product

from circuitnet.engine.compiler.program import ALL, PATTERNS, Program
from circuitnet.engine.compiler.schedule import last_reads
from circuitnet.engine.native.runtime import NARROW_BYTES, SLOT_BYTES

_NEVER = 1 << 60
# By table, for the operands b and c of `vpternlogd`.
_TWO_INPUT = {0x88: "vpand", 0xEE: "vpor", 0x66: "vpxor", 0x22: "vpandn"}
# An instruction reaches this many slots either side of its base with a one-byte offset.
NEAR_SLOTS = 128
# A single run is as fast as its instructions can be fetched, so they are kept short: it has a base
# register for each group of slots that such offsets cover. The first is the one that it is given.
BASES = ("rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14")


class Assembler(ABC):
    """Writes a program's stretches, which must come in order, with slot `NEAR_SLOTS` at rax."""

    registers: tuple[str, ...]
    move = "vmovaps"
    slot_bytes = SLOT_BYTES
    last_base = 0
    soon = 40  # A value that is not read again within so many operations is read from memory.

    def __init__(self, program: Program) -> None:
        self.program = program
        self._last_read = last_reads(program.input_count, program.operands, program.outputs)

    def stretch(self, span: range) -> list[str]:
        """The instructions for the operations in `span`."""
        program = self.program
        self.lines: list[str] = []
        self.free = deque(self.registers)
        self.held: dict[int, str] = {}
        self.unsaved: set[int] = set()
        self.bases: set[int] = set()  # those in use
        self.reads: dict[int, list[int]] = {}  # the positions still to come, nearest last
        for position in reversed(span):
            self.reads.setdefault(program.input_count + position, [_NEVER])
            for operand in program.operands[position]:
                self.reads.setdefault(operand, [_NEVER]).append(position)
        for position in span:
            self._operate(position, span)
        step = 2 * NEAR_SLOTS * self.slot_bytes
        return [f"leaq {n * step}(%rax),%{BASES[n]}" for n in sorted(self.bases) if n] + self.lines

    @abstractmethod
    def _compute(self, position: int) -> str:
        """Emit an operation, and return the register that has its result."""

    def _operate(self, position: int, span: range) -> None:
        operands = self.program.operands[position]
        for value in operands:
            if value not in self.held and self.reads[value][-2] - position <= self.soon:
                self.held[value] = self._copy(value)
        target = self._compute(position)
        for value in operands:
            self.reads[value].pop()
            self._forget_if_done(value)
        result = self.program.input_count + position
        self.held[result] = target
        self.unsaved.add(result)
        if self._last_read[result] >= span.stop:
            self._store(result)
        self._forget_if_done(result)

    def _store(self, value: int) -> None:
        self.unsaved.remove(value)
        self.lines.append(f"{self.move} {self.held[value]},{self._home(value)}")

    def _forget_if_done(self, value: int) -> None:
        if self.reads[value][-1] == _NEVER and value in self.held:
            self.free.append(self.held.pop(value))

    def _home(self, value: int) -> str:
        slot = self.program.slots[value]
        base = min(slot // (2 * NEAR_SLOTS), self.last_base)
        self.bases.add(base)
        return f"{(slot - (2 * base + 1) * NEAR_SLOTS) * self.slot_bytes}(%{BASES[base]})"

    def _copy(self, value: int) -> str:
        register = self._vacant()
        if value in self.held:
            self.lines.append(f"vmovaps {self.held[value]},{register}")
        else:
            self.lines.append(f"{self.move} {self._home(value)},{register}")
        return register

    def _vacant(self) -> str:
        if self.free:
            return self.free.popleft()
        reads = self.reads
        value = max(self.held, key=lambda held: reads[held][-1])
        if value in self.unsaved:
            self._store(value)
        return self.held.pop(value)


class Avx512(Assembler):
    """For operations of up to three operands."""

    registers = tuple(f"%zmm{number}" for number in range(32))
    spread = ""

    def _compute(self, position: int) -> str:
        """Emit `vpternlogd table, c, b, a`, which overwrites `a`; only `c` may be in memory."""
        held, reads = self.held, self.reads
        operands = self.program.operands[position]
        spent = [v for v in operands if v in held and reads[v][-2] == _NEVER]
        absent = [v for v in operands if v not in held]
        # Best overwritten is a value that is finished with; next, one that must be loaded anyway.
        if spent:
            first = spent[0]
            target = held.pop(first)
        elif len(absent) > 1 or (absent and len(operands) == 1):
            first = absent.pop()
            target = self._copy(first)
        elif len(operands) % 2:
            first = next(v for v in operands if v in held)
            target = self._copy(first)
        else:
            first, target = -1, self._vacant()
        if len(absent) > 1:
            second = absent.pop()
            held[second] = self._copy(second)
        rest = [v for v in operands if v != first and v in held] + absent
        rest[:0] = [-1] * (2 - len(rest))
        b, c = (target if v < 0 else held.get(v) or self._home(v) + self.spread for v in rest)
        roles = [first, *rest]
        table = _reordered(self.program.tables[position], tuple(map(roles.index, operands)))
        if first < 0 and table in _TWO_INPUT:  # these need not wait for the target's old value
            self.lines.append(f"{_TWO_INPUT[table]}d {c},{b},{target}")
        elif table != PATTERNS[0]:
            self.lines.append(f"vpternlogd $${table},{c},{b},{target}")
        return target


class NarrowAvx512(Avx512):
    """The same for the narrow slots of a single run."""

    registers = tuple(f"%xmm{number}" for number in range(32))
    # Only the EVEX encoding counts a one-byte offset in slots, and not in bytes.
    move, spread = "{evex} vmovd", "{1to4}"
    slot_bytes = NARROW_BYTES
    last_base = len(BASES) - 1
    soon = 16


class Avx2(Assembler):
    """For operations of up to two operands, on half of each slot."""

    registers = tuple(f"%ymm{number}" for number in range(16))

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._outputs = set(program.outputs)
        self._inverted: set[int] = set()

    def _compute(self, position: int) -> str:
        """Emit `op c, b, target`, where only `c` may be in memory."""
        held, result = self.held, self.program.input_count + position
        operands = self.program.operands[position]
        flips = tuple(value in self._inverted for value in operands)
        name, order, is_inverse = _two_input(self.program.tables[position], flips)
        if not order:
            b = c = target = self._vacant()
        else:
            first, second = (operands[place] for place in order)
            if first not in held and name != "vpandn":
                first, second = second, first
            if first not in held:
                held[first] = self._copy(first)
            b, c = held[first], held.get(second) or self._home(second)
            spent = [v for v in operands if v in held and self.reads[v][-2] == _NEVER]
            target = held.pop(spent[0]) if spent else self._vacant()
        self.lines.append(f"{name} {c},{b},{target}")
        if is_inverse and result in self._outputs:
            ones = self._vacant()
            self.lines += f"vpcmpeqd {ones},{ones},{ones}", f"vpxor {ones},{target},{target}"
            self.free.append(ones)
        elif is_inverse:
            self._inverted.add(result)
        return target


@cache
def _two_input(table: int, flips: tuple[bool, ...]) -> tuple[str, tuple[int, ...], bool]:
    """An instruction, the places of its operands, and whether it gives the inverse of `table`.

    `flips` says which operands are kept inverted. A constant has no operands.
    """
    if table in (0, ALL):
        return "vpxor", (), bool(table)
    for order in product(range(len(flips)), repeat=2):
        b, c = (PATTERNS[place] ^ ALL * flips[place] for place in order)
        given = {"vpand": b & c, "vpor": b | c, "vpxor": b ^ c, "vpandn": ~b & c}
        for name, found in given.items():
            if found in (table, table ^ ALL):
                return name, order, found != table
    raise AssertionError("an operation for AVX2 has at most two operands")


@cache
def _reordered(table: int, roles: tuple[int, ...]) -> int:
    """The same function, once operand `i` has moved to place `roles[i]`."""
    result = 0
    for row in range(8):
        old_row = sum((PATTERNS[role] >> row & 1) << 2 - i for i, role in enumerate(roles))
        result |= (table >> old_row & 1) << row
    return result
