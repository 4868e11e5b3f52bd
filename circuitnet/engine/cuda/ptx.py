"""Compiling a program to PTX, the assembly language of NVIDIA GPUs.

Each GPU thread evaluates the program for 32 vectors, one in each bit of a register. An operation is
one `lop3`, which computes any function of three inputs. A long program becomes several kernels,
which pass values to each other through slots in the GPU's memory. Each block of threads has its
slots together, so that a slot is a constant distance from one pointer, and takes no arithmetic and
no register to address.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from circuitnet.engine.compiler.program import Program
from circuitnet.engine.compiler.schedule import last_reads
from circuitnet.engine.native.ir import IrFunction, IrValue
from circuitnet.engine.native.jit import split
from circuitnet.engine.native.llvm import to_ptx

KERNEL_NAME = "run"
THREADS_A_BLOCK = 128
VECTORS_A_THREAD = 32
# Longer kernels pass fewer values through memory, but the driver compiles them ever more slowly.
_KERNEL_OPERATIONS = 4000


class Kernel(IrFunction):
    """A function that each GPU thread runs. Its last parameter, `%threads`, is how many have work.

    `arrays` and then `numbers` name the parameters before that, which are pointers and integers.
    """

    pointer = "ptr addrspace(1)"

    def __init__(self, arrays: Sequence[str], numbers: Sequence[str]) -> None:
        parameters = [f"{self.pointer} noalias %{name}" for name in arrays]
        parameters += [f"i64 %{name}" for name in (*numbers, "threads")]
        super().__init__(KERNEL_NAME, ", ".join(parameters), "ptx_kernel void")
        self.block, self.place_in_block = (
            self.resize(self.intrinsic("i32", f"nvvm.read.ptx.sreg.{name}.x"), "i32", "i64")
            for name in ("ctaid", "tid")
        )
        first = self.op("mul", self.block, THREADS_A_BLOCK)
        self.thread = self.op("add", first, self.place_in_block)
        self.has_work = self.op("icmp slt", self.thread, "%threads")

    def word(self, array: str, row: int) -> str:
        """Where this thread's word is in a row. The rows are `%<array>_pitch` bytes apart."""
        column = self.at(f"%{array}", self.thread, "i32")
        # As assembly, since LLVM would take quadratic time to compare thousands of such addresses.
        arguments = f"i64 %{array}_pitch, {self.pointer} {column}"
        return self.let(
            f'call {self.pointer} asm "mad.lo.s64 $0, $1, {row}, $2;", "=l,l,l"({arguments})'
        )

    def lop3(self, table: int, operands: Sequence[IrValue]) -> str:
        arguments = ", ".join(f"i32 {operand}" for operand in [*operands, 0, 0, 0][:3])
        return self.let(
            f'call i32 asm "lop3.b32 $0, $1, $2, $3, {table};", "=r,r,r,r"({arguments})'
        )

    def ptx(self) -> str:
        self.do("ret void")
        return to_ptx(self.text())

    def _item(self, kind: str, pointer: str, index: IrValue) -> str:
        """A GPU moves an item at once only if it is aligned to its size, as all of ours are."""
        self.alignment = int(kind[1:]) // 8
        return super()._item(kind, pointer, index)


class ProgramKernel(Kernel):
    """Part of a program. A subclass says where the inputs come from, and the outputs go.

    Its first parameter is the slots.
    """

    def __init__(self, arrays: Sequence[str], numbers: Sequence[str]) -> None:
        super().__init__(("slots", *arrays), numbers)

    def input(self, bit: int) -> IrValue:
        raise NotImplementedError

    def output(self, bit: int, value: IrValue) -> None:
        raise NotImplementedError


class PackedKernel(ProgramKernel):
    """Its inputs and outputs are rows of packed words."""

    def __init__(self) -> None:
        super().__init__(("inputs", "outputs"), ("inputs_pitch", "outputs_pitch"))

    def input(self, bit: int) -> IrValue:
        return self.load("i32", self.word("inputs", bit))

    def output(self, bit: int, value: IrValue) -> None:
        self.store("i32", value, self.word("outputs", bit))


class ProgramPtx(NamedTuple):
    texts: list[str]  # of the kernels, to launch in turn
    slot_count: int  # the 32-bit words that each thread needs, to pass values between them


def program_ptx(program: Program, new_kernel: Callable[[], ProgramKernel]) -> ProgramPtx:
    """The PTX of a program, with each stretch of its operations in a `new_kernel()`."""
    last_read = last_reads(program.input_count, program.operands, ())
    output_bits = defaultdict(list)
    for bit, value in enumerate(program.outputs):
        output_bits[value].append(bit)
    spans = split(range(len(program.tables)), _KERNEL_OPERATIONS) or [range(0)]
    texts = [_stretch(new_kernel(), program, span, last_read, output_bits) for span in spans]
    return ProgramPtx(texts, program.slot_count if len(spans) > 1 else 0)


def _stretch(
    f: ProgramKernel,
    program: Program,
    span: range,
    last_read: list[int],
    output_bits: dict[int, list[int]],
) -> str:
    held: dict[int, IrValue] = {}
    of_block = f.at("%slots", f.block, f"[{program.slot_count * THREADS_A_BLOCK} x i32]")
    slots = f.at(of_block, f.place_in_block, "i32")

    def fetch(value: int) -> IrValue:
        if value not in held and value < program.input_count:
            held[value] = f.input(value)
        elif value not in held:
            held[value] = f.load("i32", slots, program.slots[value] * THREADS_A_BLOCK)
        return held[value]

    def deliver(value: int) -> None:
        for bit in output_bits.get(value, ()):
            f.output(bit, fetch(value))

    with f.when(f.has_work):
        for value in range(program.input_count if span.start == 0 else 0):
            deliver(value)
        for position in span:
            value = program.input_count + position
            operands = [*map(fetch, program.operands[position])]
            held[value] = f.lop3(program.tables[position], operands)
            deliver(value)
            if last_read[value] >= span.stop:
                f.store("i32", held[value], slots, program.slots[value] * THREADS_A_BLOCK)
    return f.ptx()
