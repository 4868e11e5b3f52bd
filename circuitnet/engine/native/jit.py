"""The `jit` engine: a program compiled to straight-line machine code.

The program is cut into *stretches* of operations, and each becomes one step. Within a stretch,
values stay in registers, and only those that a later stretch reads are stored. With AVX-512 or
AVX2, `x86.py` writes the assembly. On other processors, each operation becomes a short formula of
AND, OR and XOR on vectors, and LLVM picks the instructions and registers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial

from circuitnet.engine.compiler.lut_mapping import tight_cover
from circuitnet.engine.compiler.program import ALL, PATTERNS, Mapper, Program
from circuitnet.engine.compiler.schedule import last_reads
from circuitnet.engine.native import x86
from circuitnet.engine.native.ir import IrFunction
from circuitnet.engine.native.llvm import Code, Processor
from circuitnet.engine.native.runtime import NARROW_BYTES, Step, StepFunction

# A stretch loops over the columns, so it should fit the decoded-instruction cache. Shorter ones
# pass more values through memory; LLVM's own register allocator does best on short ones.
_STRETCH = 1500
_PORTABLE_STRETCH = 64


def jit_mapper(processor: Processor, narrow: bool) -> Mapper:
    """What covers a graph with the operations that this processor has."""
    return partial(tight_cover, size=2 if _assembler(processor, narrow) is x86.Avx2 else 3)


def _assembler(processor: Processor, narrow: bool) -> type[x86.Assembler] | None:
    if processor.has_avx512:
        return x86.NarrowAvx512 if narrow else x86.Avx512
    return x86.Avx2 if processor.has_avx2 and not narrow else None


def jit_steps(
    program: Program, processor: Processor, narrow: bool = False
) -> tuple[list[list[Step]], object]:
    """The steps that run each stage of `program`, and what must outlive them."""
    code, kind = Code(processor), _assembler(processor, narrow)
    assembler = kind(program) if kind else None
    last_read = last_reads(program.input_count, program.operands, program.outputs)

    def compiled(span: range) -> Step:
        f = StepFunction(f"stretch{span.start}")
        if assembler:
            _emit_assembly(f, assembler, span, processor.lanes)
        else:
            for part in split(span, _PORTABLE_STRETCH):
                with _each_register(f, processor.lanes, narrow) as place:
                    _emit_portable(f, program, part, last_read, *place)
        f.do("ret i64 0")
        return Step(code.add(f.name, f.text()))

    return [[compiled(span) for span in split(stage, _STRETCH)] for stage in program.stages], code


def split(span: range, size: int) -> list[range]:
    return [span[start : start + size] for start in range(0, len(span), size)]


def _emit_assembly(f: StepFunction, assembler: x86.Assembler, span: range, lanes: int) -> None:
    text = r"\0A".join(assembler.stretch(span))
    narrow = assembler.slot_bytes == NARROW_BYTES
    # The upper halves need no clearing after narrow code, and LLVM would do so if told of them.
    names = [name.removeprefix("%") for name in assembler.registers]
    clobbers = "".join(f",~{{{name}}}" for name in (*names, *x86.BASES[1:] * narrow))
    with _each_register(f, lanes, narrow) as (slots, _, _):
        base = f.at(slots, x86.NEAR_SLOTS * assembler.slot_bytes)
        f.do(f'call void asm sideeffect "{text}", "{{rax}},~{{memory}}{clobbers}"(ptr {base})')


@contextmanager
def _each_register(f: StepFunction, lanes: int, narrow: bool) -> Iterator[tuple[str, str, int]]:
    """Loop over the block by registers: slot 0's address, its type, and how many fill a slot."""
    if narrow:
        yield "%slots", "i32", 1
        return
    vector, pieces = f"<{lanes} x i64>", 8 // lanes
    with f.columns() as (_, column), f.loop(0, pieces) as piece:
        yield f.at(column, piece, vector), vector, pieces


def _emit_portable(
    f: StepFunction,
    program: Program,
    span: range,
    last_read: list[int],
    slots: str,
    kind: str,
    pieces: int,
) -> None:
    ones = "-1" if kind == "i32" else "splat (i64 -1)"
    held: dict[int, str] = {}
    for position in span:
        for value in program.operands[position]:
            if value not in held:
                held[value] = f.load(kind, slots, program.slots[value] * pieces)
        operands = [held[value] for value in program.operands[position]]
        value = program.input_count + position
        held[value] = emit_operation(f, program.tables[position], operands, kind, ones)
        if last_read[value] >= span.stop:
            f.store(kind, held[value], slots, program.slots[value] * pieces)


# An operand's position; "zeroinitializer" or ones; or an LLVM opcode and its two formulas.
BitFormula = int | str | tuple[str, "BitFormula", "BitFormula"]
_ONES = "ones"


def emit_operation(f: IrFunction, table: int, operands: Sequence[str], kind: str, ones: str) -> str:
    """Apply `table` to values of the LLVM type `kind`, whose all-ones constant is `ones`."""

    def emit(formula: BitFormula) -> str:
        if isinstance(formula, int):
            return operands[formula]
        if isinstance(formula, str):
            return ones if formula == _ONES else formula
        return f.op(formula[0], emit(formula[1]), emit(formula[2]), kind)

    return emit(_shortest(table))


@cache
def _shortest(table: int) -> BitFormula:
    """A short formula for a truth table: the best of its Shannon and Davio expansions."""
    if table in (0, ALL):
        return _ONES if table else "zeroinitializer"
    if table in PATTERNS:
        return PATTERNS.index(table)
    options: list[BitFormula] = []
    for x, pattern in enumerate(PATTERNS):
        shift = 4 >> x
        low, high = table & ~pattern, (table & pattern) >> shift
        low, high = low | low << shift, high | high << shift
        if low == high:
            continue
        not_x: BitFormula = ("xor", x, _ONES)
        change = x if low ^ high == ALL else ("and", x, _shortest(low ^ high))
        options.append(("xor", _shortest(low), change) if low else change)
        if not high:
            options.append(("and", not_x, _shortest(low)))
        if low == ALL:
            options.append(("or", not_x, _shortest(high)))
        if high == ALL:
            options.append(("or", x, _shortest(low)))
    return min(options, key=_size)


def _size(formula: BitFormula) -> int:
    return 1 + _size(formula[1]) + _size(formula[2]) if isinstance(formula, tuple) else 0
