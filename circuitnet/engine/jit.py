"""The `jit` engine: a program compiled to straight-line machine code, a stretch at a time."""

from __future__ import annotations

from circuitnet.engine.formulas import emit_operation
from circuitnet.engine.machine import Code, Processor
from circuitnet.engine.program import Program
from circuitnet.engine.registers import assemble
from circuitnet.engine.schedule import last_reads
from circuitnet.engine.steps import SLOT_BYTES, Step, StepFunction

# A stretch loops over the columns, so it should fit the decoded-instruction cache. Shorter ones
# pass more values through memory; LLVM's own register allocator does best on short ones.
_STRETCH = 1500
_PORTABLE_STRETCH = 200
# An instruction reaches this many slots either side of its base with a one-byte offset.
_NEAR_SLOTS = 128
_CLOBBERS = ",".join(f"~{{{name}}}" for name in ["memory", *(f"zmm{n}" for n in range(32))])


def jit_steps(program: Program, processor: Processor) -> tuple[list[Step], object]:
    """The steps that run `program`, and what must outlive them."""
    last_read = last_reads(program.input_count, program.operands, program.outputs)
    positions = range(len(program.tables))
    code, steps = Code(processor), []
    for start in positions[::_STRETCH]:
        f = StepFunction(f"stretch{start}")
        span = positions[start : start + _STRETCH]
        if processor.has_avx512:
            _emit_avx512(f, program, span, last_read)
        else:
            for offset in range(0, len(span), _PORTABLE_STRETCH):
                part = span[offset : offset + _PORTABLE_STRETCH]
                _emit_portable(f, program, part, last_read, processor.lanes)
        f.do("ret i64 0")
        steps.append(Step(code.add(f.name, f.text())))
    return steps, code


def _emit_avx512(f: StepFunction, program: Program, span: range, last_read: list[int]) -> None:
    lines = assemble(
        program, span, last_read, lambda slot: f"{(slot - _NEAR_SLOTS) * SLOT_BYTES}(%rax)"
    )
    text = r"\0A".join(lines)
    with f.columns() as (_, slots):
        base = f.at(slots, _NEAR_SLOTS * SLOT_BYTES)
        f.do(f'call void asm sideeffect "{text}", "{{rax}},{_CLOBBERS}"(ptr {base})')


def _emit_portable(
    f: StepFunction, program: Program, span: range, last_read: list[int], lanes: int
) -> None:
    vector, pieces = f"<{lanes} x i64>", 8 // lanes
    with f.columns() as (_, column), f.loop(0, pieces) as piece:
        slots = f.at(column, piece, vector)
        held: dict[int, str] = {}
        for position in span:
            for value in program.operands[position]:
                if value not in held:
                    held[value] = f.load(vector, slots, program.slots[value] * pieces)
            operands = [held[value] for value in program.operands[position]]
            value = program.input_count + position
            held[value] = emit_operation(
                f, program.tables[position], operands, vector, "splat (i64 -1)"
            )
            if last_read[value] >= span.stop:
                f.store(vector, held[value], slots, program.slots[value] * pieces)
