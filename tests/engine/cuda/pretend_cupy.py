"""As much of CuPy as the engine uses, on numpy, with an interpreter for the PTX that it is given.

It tests the kernels' text and everything around them. It cannot test CuPy, a driver or a GPU.
"""

import ctypes
import re
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np


class DeviceArray(np.ndarray):
    __cuda_array_interface__ = None

    def get(self, out=None):
        out = np.empty(self.shape, self.dtype) if out is None else out
        assert out.flags.c_contiguous
        out[...] = self
        return out

    def set(self, source):
        assert source.flags.c_contiguous
        self[...] = source


def on_device(function):
    return lambda *args, **options: np.asarray(function(*args, **options)).view(DeviceArray)


def lop3(a, b, c, table):
    result = np.zeros_like(a | b | c)
    for row in range(8):
        if int(table) >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result & 0xFFFFFFFF


ARITHMETIC = {
    "mov": lambda a: a,
    "cvt": lambda a: a,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "mad": lambda a, b, c: a * b + c,
    "shl": np.left_shift,
    "or": np.bitwise_or,
    "lop3": lop3,
}


class RawModule:
    def __init__(self, path):
        text = re.sub("//.*", "", Path(path).read_text())
        statements = text[text.index("{") + 1 : text.rindex("}")].split(";")
        self.lines = [re.split(r"[\s,]+", line.strip()) for line in statements if line.strip()]

    def get_function(self, name):
        assert name == "stretch"
        return self

    def compile(self):
        pass

    def __call__(self, grid, block, arguments):
        """Run all threads in step. The one branch sends those past the end to the return."""
        thread = np.arange(grid[0] * block[0])
        registers = {"%tid.x": thread % block[0], "%ctaid.x": thread // block[0]}
        arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
        assert all(isinstance(array, DeviceArray) for array in arrays)
        bounds = [np.lib.array_utils.byte_bounds(array) for array in arrays if array.size]

        def value(text):
            return registers[text] if text[0] == "%" else np.int64(text)

        def row(text):
            base, _, offset = text.strip("[]").partition("+")
            places = value(base) + int(offset or 0)
            assert np.array_equal(places, places[0] + 4 * np.arange(len(places)))
            assert any(low <= places[0] and places[-1] < high for low, high in bounds)
            return np.ctypeslib.as_array(
                (ctypes.c_uint32 * len(places)).from_address(int(places[0]))
            )

        for opcode, *operands in self.lines:
            if opcode.startswith("ld.param"):
                given = arguments[int(operands[1].rpartition("_")[2][:-1])]
                registers[operands[0]] = np.int64(given.ctypes.data if given.ndim else given)
            elif opcode.startswith("ld.global"):
                registers[operands[0]] = row(operands[1]).astype(np.int64)
            elif opcode.startswith("st.global"):
                row(operands[0])[:] = value(operands[1])
            elif opcode.startswith("setp.ge"):
                stays = value(operands[1]) < value(operands[2])
                registers = {k: v[stays] if v.ndim else v for k, v in registers.items()}
            elif opcode != ".reg" and "bra" not in operands and "ret" not in (opcode, *operands):
                registers[operands[0]] = ARITHMETIC[opcode.split(".")[0]](*map(value, operands[1:]))


def modules():
    cupy, cupyx = ModuleType("cupy"), ModuleType("cupyx")
    for name in ("empty", "zeros", "full", "arange", "array", "where", "concatenate"):
        setattr(cupy, name, on_device(getattr(np, name)))
    for name in ("packbits", "unpackbits", "bitwise_count", "ascontiguousarray", "asarray"):
        setattr(cupy, name, on_device(getattr(np, name)))
    cupy.ndarray, cupy.RawModule, cupy.may_share_memory = (
        DeviceArray,
        RawModule,
        np.may_share_memory,
    )
    cupy.cuda = SimpleNamespace(
        runtime=SimpleNamespace(getDeviceCount=lambda: 1),
        Device=nullcontext,
        Stream=SimpleNamespace(ptds=nullcontext()),
    )
    cupyx.empty_pinned = np.empty
    return {"cupy": cupy, "cupyx": cupyx}
