"""Writing one function in LLVM's intermediate representation (IR), as text.

A value is the string that names it, such as `%v12`, and a `kind` is an LLVM type, such as `i64`.
Loops and branches are `with` blocks, so the Python that writes a function has that function's
shape.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

IrValue = str | int


class IrFunction:
    """Each method appends instructions, and returns the name of their result."""

    pointer, alignment = "ptr", 1
    attributes = "nounwind"

    def __init__(self, name: str, parameters: str, returns: str = "i64") -> None:
        self.name = name
        self._head = f"define {returns} @{name}({parameters}) {self.attributes} {{"
        self._lines = ["entry:"]
        self._block = "entry"
        self._declarations: set[str] = set()
        self._count = 0

    def text(self) -> str:
        return "\n".join([*sorted(self._declarations), self._head, *self._lines, "}"])

    def do(self, instruction: str) -> None:
        self._lines.append(instruction)

    def let(self, instruction: str) -> str:
        name = "%" + self._fresh()
        self._lines.append(f"{name} = {instruction}")
        return name

    def op(self, opcode: str, a: IrValue, b: IrValue, kind: str = "i64") -> str:
        return self.let(f"{opcode} {kind} {a}, {b}")

    def resize(self, value: str, kind: str, to: str) -> str:
        """An unsigned integer of type `kind` as another integer type."""
        opcode = "zext" if int(kind[1:]) < int(to[1:]) else "trunc"
        return value if kind == to else self.let(f"{opcode} {kind} {value} to {to}")

    def least(self, a: IrValue, b: IrValue) -> str:
        """The smaller of two signed 64-bit integers."""
        return self.intrinsic("i64", "smin.i64", f"i64 {a}", f"i64 {b}")

    def intrinsic(self, returns: str, name: str, *arguments: str) -> str:
        """Call `llvm.<name>`; each argument is its type, a space and its value."""
        kinds = ", ".join(argument.rpartition(" ")[0] for argument in arguments)
        self._declarations.add(f"declare {returns} @llvm.{name}({kinds})")
        call = f"call {returns} @llvm.{name}({', '.join(arguments)})"
        if returns != "void":
            return self.let(call)
        self.do(call)
        return ""

    def at(self, pointer: str, index: IrValue, kind: str = "i8") -> str:
        """The address `index` items of type `kind` past `pointer`."""
        return self.let(f"getelementptr {kind}, {self.pointer} {pointer}, i64 {index}")

    def load(self, kind: str, pointer: str, index: IrValue = 0) -> str:
        return self.let(f"load {kind}, {self._item(kind, pointer, index)}")

    def store(self, kind: str, value: IrValue, pointer: str, index: IrValue = 0) -> None:
        self.do(f"store {kind} {value}, {self._item(kind, pointer, index)}")

    def copy(self, target: str, source: str, size: IrValue) -> None:
        arguments = f"ptr {target}", f"ptr {source}", f"i64 {size}", "i1 false"
        self.intrinsic("void", "memcpy.p0.p0.i64", *arguments)

    def clear(self, target: str, size: IrValue) -> None:
        self.intrinsic("void", "memset.p0.i64", f"ptr {target}", "i8 0", f"i64 {size}", "i1 false")

    def splat(self, value: str, lanes: int, kind: str = "i64") -> str:
        """A vector with `value` in every lane."""
        vector = f"<{lanes} x {kind}>"
        first = self.let(f"insertelement {vector} poison, {kind} {value}, i32 0")
        mask = f"<{lanes} x i32> zeroinitializer"
        return self.let(f"shufflevector {vector} {first}, {vector} poison, {mask}")

    @contextmanager
    def loop(self, start: IrValue, stop: IrValue, step: IrValue = 1) -> Iterator[str]:
        """`for index in range(start, stop, step)`."""
        before, name = self._block, self._fresh()
        self.do(f"br label %{name}.test")
        self._label(f"{name}.test")
        index = self.let(f"phi i64 [{start}, %{before}], [%{name}.next, %{name}.end]")
        self.do(f"br i1 {self.op('icmp slt', index, stop)}, label %{name}.do, label %{name}.done")
        self._label(f"{name}.do")
        yield index
        self.do(f"br label %{name}.end")
        self._label(f"{name}.end")
        self.do(f"%{name}.next = add i64 {index}, {step}")
        self.do(f"br label %{name}.test")
        self._label(f"{name}.done")

    @contextmanager
    def loop_carrying(
        self, values: list[str], kind: str, start: IrValue, stop: IrValue, step: IrValue = 1
    ) -> Iterator[str]:
        """A `loop` whose body replaces the items of `values`, which stay in registers."""
        before = self._block
        with self.loop(start, stop, step) as index:
            name = self._block.removesuffix(".do")
            line = self._lines.index(f"{name}.test:") + 1
            initial, current = values[:], ["%" + self._fresh() for _ in values]
            values[:] = current
            yield index
        self._lines[line:line] = [
            f"{now} = phi {kind} [{first}, %{before}], [{following}, %{name}.end]"
            for now, first, following in zip(current, initial, values, strict=True)
        ]
        values[:] = current

    @contextmanager
    def when(self, condition: str) -> Iterator[None]:
        """`if condition`."""
        name = self._fresh()
        self.do(f"br i1 {condition}, label %{name}.do, label %{name}.done")
        self._label(f"{name}.do")
        yield
        self.do(f"br label %{name}.done")
        self._label(f"{name}.done")

    @contextmanager
    def repeat(self) -> Iterator[Callable[[str], None]]:
        """A loop that is entered at once. The body ends by calling `again_if(condition)`."""
        name = self._fresh()
        self.do(f"br label %{name}.do")
        self._label(f"{name}.do")
        yield lambda condition: self.do(f"br i1 {condition}, label %{name}.do, label %{name}.done")
        self._label(f"{name}.done")

    def _item(self, kind: str, pointer: str, index: IrValue) -> str:
        place = self.at(pointer, index, kind) if index else pointer
        return f"{self.pointer} {place}, align {self.alignment}"

    def _label(self, name: str) -> None:
        self._lines.append(f"{name}:")
        self._block = name

    def _fresh(self) -> str:
        self._count += 1
        return f"v{self._count}"
