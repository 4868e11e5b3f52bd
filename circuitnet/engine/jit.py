"""The `jit` engine: a program compiled to straight-line machine code, a stretch at a time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from circuitnet.engine.formulas import emit_operation
from circuitnet.engine.machine import Code, Processor
from circuitnet.engine.program import Program
from circuitnet.engine.registers import NEAR_SLOTS, assemble
from circuitnet.engine.schedule import last_reads
from circuitnet.engine.steps import NARROW_BYTES, SLOT_BYTES, Step, StepFunction

# A stretch loops over the columns, so it should fit the decoded-instruction cache. Shorter ones
# pass more values through memory; LLVM's own register allocator does best on short ones.
_STRETCH = 1500
_PORTABLE_STRETCH = 64


def jit_steps(
    program: Program, processor: Processor, narrow: bool = False
) -> tuple[list[list[Step]], object]:
    """The steps that run each stage of `program`, and what must outlive them."""
    last_read = last_reads(program.input_count, program.operands, program.outputs)
    code = Code(processor)

    def compiled(span: range) -> Step:
        f = StepFunction(f"stretch{span.start}")
        if processor.has_avx512:
            _emit_avx512(f, assemble(program, span, last_read, narrow), narrow)
        else:
            for part in split(span, _PORTABLE_STRETCH):
                with _each_register(f, processor.lanes, narrow) as place:
                    _emit_portable(f, program, part, last_read, *place)
        f.do("ret i64 0")
        return Step(code.add(f.name, f.text()))

    return [[compiled(span) for span in split(stage, _STRETCH)] for stage in program.stages], code


def split(span: range, size: int) -> list[range]:
    return [span[start : start + size] for start in range(0, len(span), size)]


def _emit_avx512(f: StepFunction, lines: list[str], narrow: bool) -> None:
    text = r"\0A".join(lines)
    # The upper halves need no clearing after narrow code, and LLVM would do so if told of them.
    clobbers = "".join(f",~{{{'x' if narrow else 'z'}mm{number}}}" for number in range(32))
    with nullcontext((0, "%slots")) if narrow else f.columns() as (_, slots):
        base = f.at(slots, NEAR_SLOTS * (NARROW_BYTES if narrow else SLOT_BYTES))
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
