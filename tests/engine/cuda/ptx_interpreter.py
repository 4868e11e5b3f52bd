"""An interpreter for the PTX that the kernels use, written from NVIDIA's description of PTX.

All threads run in step, and a register is an array with an unsigned 64-bit item for each. An
access must be aligned, and within one of the launch's arrays. An unknown instruction is an error.
"""

import ctypes
import operator
import re

import numpy as np


def lop3(a, b, c, table):
    result = np.zeros_like(a | b | c)
    for row in range(8):
        if int(table[0]) >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


def bit_field(value, place, length):
    return value << (64 - place - length) >> (64 - length)


OPERATIONS = {
    "mov": lambda a: a,
    "cvt": lambda a: a,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "mad": lambda a, b, c: a * b + c,
    "neg": np.negative,
    "min": np.minimum,
    "max": np.maximum,
    "shl": np.left_shift,
    "shr": np.right_shift,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "not": np.invert,
    "popc": np.bitwise_count,
    "bfe": bit_field,
    "selp": lambda a, b, condition: np.where(condition, a, b),
    "lop3": lop3,
}
TYPES = {
    f"{letter}{8 * size}": (np.dtype(f"{sign}{size}"), np.dtype(f"{sign}8"))
    for letter, sign in ("si", "uu", "bu")
    for size in (1, 2, 4, 8)
}


def as_type(value, kind):
    """A register's low bits as a number of a type such as `s8`, `u32` or `b64`, in 64 bits."""
    narrow, wide = TYPES[kind]
    return value.astype(narrow, copy=False).astype(wide, copy=False)


def parse(text):
    """The kernel's name, its number of parameters, and each instruction as a list of words."""
    text = re.sub("//.*", "", text)
    # This is how LLVM takes the high half of a register.
    text = re.sub(r"{ .reg .b32 tmp; mov.b64 {tmp, (\S+)}, (\S+); }", r"shr.u64 \1, \2, 32;", text)
    head, _, body = text.partition("{")
    # Every branch must lead to the end, since that is all that `run` does with one.
    body, *ends = re.split(r"\$\w+:", body)
    assert all(end.split() == ["ret;", "}"] for end in ends)
    lines = [re.split(r"[\s,]+", line.strip()) for line in body.split(";")[:-1]]
    instructions = [line for line in lines if line[0] not in (".reg", "ret")]
    return re.search(r"\.entry (\w+)", head)[1], head.count(".param "), instructions


def run(instructions, blocks, threads_a_block, arguments):
    thread = np.arange(blocks * threads_a_block, dtype=np.uint64)
    registers = {"%tid.x": thread % threads_a_block, "%ctaid.x": thread // threads_a_block}
    arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    bounds = [np.lib.array_utils.byte_bounds(array) for array in arrays if array.size]

    def value(text):
        return registers[text] if text[0] == "%" else np.array([int(text) % 2**64], np.uint64)

    def memory(text, kind):
        """The items of the array that all threads address, and each thread's index in it."""
        base, _, offset = text.strip("[]").partition("+")
        places, size = value(base) + value(offset or "0"), int(kind[1:]) // 8
        low, high = int(places.min()), int(places.max()) + size
        assert any(start <= low and high <= stop for start, stop in bounds)
        assert not (places % size).any()
        items = np.frombuffer((ctypes.c_char * (high - low)).from_address(low), f"u{size}")
        return items, np.broadcast_to((places - low) // size, thread.shape)

    for opcode, *operands in instructions:
        words = opcode.split(".")
        name, kind = words[0], words[-1]
        if name[0] == "@":
            assert operands[0] == "bra"
            stays = np.broadcast_to((value(name.lstrip("@!")) == 0) ^ ("!" in name), thread.shape)
            if not stays.any():
                return
            registers = {k: v if len(v) == 1 else v[stays] for k, v in registers.items()}
            thread = thread[stays]
            continue
        if name == "st":
            items, index = memory(operands[0], kind)
            stored = value(operands[1]).astype(items.dtype)
            items[index] = stored
            assert (items[index] == stored).all(), "two threads store different values in one place"
            continue
        if opcode.startswith("ld.param"):
            given = arguments[int(operands[1].rpartition("_")[2][:-1])]
            result = np.array([given.ctypes.data if given.ndim else given])
        elif name == "ld":
            items, index = memory(operands[1], kind)
            result = as_type(items[index], kind)
        elif opcode == "atom.global.min.u64":
            np.minimum.at(*memory(operands[1], kind), value(operands[2]))
            continue  # no kernel reads the old value
        else:
            sources = [as_type(value(text), kind) for text in operands[1:]]
            if name == "mad" and "wide" in words:
                sources[2] = value(operands[3]).astype(sources[0].dtype)
            operation = getattr(operator, words[1]) if name == "setp" else OPERATIONS[name]
            result = operation(*sources)
            if "wide" not in words:
                result = as_type(result, words[1] if name == "cvt" else kind)
        registers[operands[0]] = result.astype(np.uint64)
