"""One cycle as a built-in function of Python, from a dict of inputs to a dict of outputs.

A device that is modelled in Python calls the simulator in every cycle. Joining the inputs in
Python, calling through ctypes and splitting the outputs takes ten times as long as a processor's
cycle does. So this module compiles those three steps too, as calls of CPython's C API.

The function keeps the last outputs in a dict, updates those that changed, and returns a copy.
Threads can share it, since it holds the GIL and runs no Python code from the cycle to that copy.
"""

from __future__ import annotations

import ctypes
import sysconfig
from collections.abc import Iterator
from itertools import accumulate
from typing import cast

import numpy as np

from circuitnet.engine.compiler.clocked import WORD_BITS
from circuitnet.engine.interface import PortWidths, RowFunction
from circuitnet.engine.native.ir import IrFunction
from circuitnet.engine.native.llvm import Code, Processor
from circuitnet.engine.native.runtime import address, aligned
from circuitnet.model.values import bounds

_WIDEST_PORT = 64
_MOST_PORTS = 1000  # Each has code of its own, and LLVM is slow on long functions.
_METH_FASTCALL = 0x80
_TYPE_OFFSET = object.__basicsize__ - 8  # every object's header ends with a pointer to its type
_NAME = np.frombuffer(b"row\0", np.uint8)
_ADDRESSES = "addresses"  # the attribute of `State` that the code reads

_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


def can_compile(ports: PortWidths) -> bool:
    """Whether `row_function` serves these ports, in this build of Python."""
    return (
        all(width <= _WIDEST_PORT for widths in ports for width in widths.values())
        and sum(map(len, ports)) <= _MOST_PORTS
        and not sysconfig.get_config_var("Py_GIL_DISABLED")
    )


def row_function(
    hold: int,
    buffer_bytes: int,
    ports: PortWidths,
    clock: bool,
    slow: RowFunction,
    owner: object,
) -> RowFunction:
    """A faster `slow`, which it calls for any dict that is not just a fitting int for each input.

    `hold` is the address of `clock_loop.hold_function`, which lasts as long as `owner` does.
    """
    inputs, outputs = map(dict, ports)
    results, shown = dict.fromkeys(outputs, 0), np.zeros(len(outputs), np.uint64)
    buffer = aligned(buffer_bytes)

    f = _ApiFunction("row", "ptr %self, ptr %arguments, i64 %count", "ptr")
    state, values = f.load("ptr", "%arguments"), f.load("ptr", "%arguments", 1)
    bits = _join(f, values, inputs)
    addresses = f.api("ptr", "PyObject_GetAttr", state, _object(_ADDRESSES))
    f.jump_if(f.is_null(addresses), "failed")
    pointers = f.api("ptr", "PyBytes_AsString", addresses)
    arguments = f"ptr {_pointer(address(buffer))}, ptr {pointers}, ptr {bits}"
    f.do(f"call void {_pointer(hold)}({arguments}, i32 1, i32 {int(clock)})")
    f.api("void", "Py_DecRef", addresses)
    _split(f, _pointer(address(buffer)), outputs, results, _pointer(address(shown)))
    f.do(f"ret ptr {f.api('ptr', 'PyDict_Copy', _object(results))}")

    f.label("not_plain")
    f.api("void", "PyErr_Clear")
    f.do(f"ret ptr {f.api('ptr', 'PyObject_Vectorcall', _object(slow), '%arguments', 2, 'null')}")
    f.label("failed")  # A call has raised an exception, which null passes on.
    f.do("ret ptr null")

    code = Code(Processor.host())
    # A `PyMethodDef`: the name, the code, how it is called, and no docstring.
    definition = np.array(
        [address(_NAME), code.add(f.name, f.text()), _METH_FASTCALL, 0], np.uint64
    )
    # The function's `self` keeps alive all that its code has the address of.
    keep_alive = definition, code, owner, slow, inputs, results, shown, buffer
    return cast(RowFunction, _new_function(address(definition), keep_alive, None))


def _join(f: _ApiFunction, values: str, widths: dict[str, int]) -> str:
    """The address of the inputs' joined bits. Values that are not plain lead to `not_plain`."""
    words = ["0"] * -(-sum(widths.values()) // WORD_BITS)
    bits, overflow = f.let(f"alloca [{len(words)} x i32]"), f.let("alloca i32")
    f.jump_if(f.op("icmp ne", f.api("i64", "PyDict_Size", values), len(widths)), "not_plain")
    for name, width, pieces in _ports(widths):
        item = f.api("ptr", "PyDict_GetItemWithError", values, _object(name))
        f.jump_if(f.is_null(item), "not_plain")
        kind = f.load("ptr", f.at(item, _TYPE_OFFSET))
        f.jump_if(f.op("icmp ne", kind, _object(int), "ptr"), "not_plain")
        value = f.api("i64", "PyLong_AsLongLongAndOverflow", item, overflow)
        least, most = bounds(width)
        f.jump_if(f.op("icmp ne", f.load("i32", overflow), 0, "i32"), "not_plain")
        if width < 64:
            f.jump_if(f.op("icmp ugt", f.op("sub", value, least), most - least), "not_plain")
            value = f.op("and", value, most)
        for word, shift in pieces:
            piece = f.resize(_shifted(f, value, shift), "i64", "i32")
            words[word] = f.op("or", words[word], piece, "i32")
    for word, value in enumerate(words):
        f.store("i32", value, bits, word)
    return bits


def _split(
    f: _ApiFunction, bits: str, widths: dict[str, int], results: dict[str, int], shown: str
) -> None:
    """Update `results` from the outputs' joined bits. `shown` is an array of its values."""
    for number, (name, width, pieces) in enumerate(_ports(widths)):
        value = "0"
        for word, shift in pieces:
            piece = f.resize(f.load("i32", bits, word), "i32", "i64")
            value = f.op("or", value, _shifted(f, piece, -shift))
        value = f.op("and", value, 2**width - 1)
        with f.when(f.op("icmp ne", value, f.load("i64", shown, number))):
            item = f.let(f"call ptr {_api('PyLong_FromUnsignedLongLong')}(i64 {value})")
            f.jump_if(f.is_null(item), "failed")
            # The name is there already, so this cannot fail.
            f.api("i32", "PyDict_SetItem", _object(results), _object(name), item)
            f.api("void", "Py_DecRef", item)
            f.store("i64", value, shown, number)


def _ports(widths: dict[str, int]) -> Iterator[tuple[str, int, list[tuple[int, int]]]]:
    """Each port's name and width, and each word that it lies in, with its shift in that word."""
    for (name, width), end in zip(widths.items(), accumulate(widths.values()), strict=True):
        low = end - width
        words = range(low // WORD_BITS, -(-end // WORD_BITS))
        yield name, width, [(word, low - WORD_BITS * word) for word in words]


def _shifted(f: IrFunction, value: str, left: int) -> str:
    return f.op("shl" if left > 0 else "lshr", value, abs(left))


class _ApiFunction(IrFunction):
    def api(self, returns: str, name: str, *arguments: str | int) -> str:
        """Call a function of the C API with pointers, which are strings, and constant sizes."""
        typed = ", ".join(f"{'i64' if isinstance(x, int) else 'ptr'} {x}" for x in arguments)
        call = f"call {returns} {_api(name)}({typed})"
        if returns != "void":
            return self.let(call)
        self.do(call)
        return ""

    def is_null(self, pointer: str) -> str:
        return self.op("icmp eq", pointer, "null", "ptr")

    def jump_if(self, condition: str, label: str) -> None:
        otherwise = self._fresh()
        self.do(f"br i1 {condition}, label %{label}, label %{otherwise}")
        self.label(otherwise)

    def label(self, name: str) -> None:
        self._label(name)


def _api(name: str) -> str:
    return _pointer(cast(int, ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value))


def _object(value: object) -> str:
    return _pointer(id(value))


def _pointer(place: int) -> str:
    return f"inttoptr (i64 {place} to ptr)"
