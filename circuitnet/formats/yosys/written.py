"""Noting the operators and gates that a Verilog design was written with, for `grade --only`.

A `+` or a `?:` becomes neurons of the module that has it, so the circuit does not show that it was
ready made. Nor does the circuit tell a `nand` gate from `~a | ~b`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from circuitnet.formats.yosys.modules import FIRST_WIRE, Module, Z
from circuitnet.model.errors import Source

# For each of Yosys's operators that is more than gates: the builder that does its job, if any.
PART_OF = {
    f"${kind}": part
    for part, kinds in {
        "adder": "add",
        "subtractor": "sub neg",
        "multiplier": "mul pow",
        "divider": "div mod",
        "equal": "eq ne eqx nex",
        "comparator": "lt gt le ge",
        "shifter": "shl sshl shr sshr shift",
        "mux": "mux bwmux pmux bmux shiftx",
        "dmux": "demux",
        "rom": "lut",
    }.items()
    for kind in kinds.split()
}


class Written(NamedTuple):
    """One use of a gate or a part, in the module named `user`."""

    name: str
    user: str
    source: Source
    line: int


_found: ContextVar[list[Written] | None] = ContextVar("written", default=None)


@contextmanager
def noting_written() -> Iterator[list[Written]]:
    """Collect the operators, and the `nand` and `nor` gates, of modules built in this block."""
    token = _found.set(found := list[Written]())
    try:
        yield found
    finally:
        _found.reset(token)


def note_written(module: Module) -> None:
    """Note what a module uses, if anyone is collecting that."""
    if (found := _found.get()) is None:
        return
    # slang makes two cells of a `nand` or a `nor`, with a wire of its own between them.
    named = {bit for wire in module.wires.values() for bit in wire.bits}
    inverted = {
        bit
        for cell in module.cells
        if cell.kind == "$not"
        for bit in cell.named_pins.get("A", ())
        if bit not in named
    }
    for cell in module.cells:
        pins, name = cell.named_pins, None
        if cell.kind in PART_OF:
            operands = {bit for pin, bits in pins.items() if pin != "Y" for bit in bits}
            # A choice between a value and `z` is a three-state driver.
            if max(operands, default=0) >= FIRST_WIRE and not ("S" in pins and Z in operands):
                name = PART_OF[cell.kind]
        elif cell.delay is not None and cell.kind in ("nand", "nor"):
            name = cell.kind
        elif cell.delay is not None and not inverted.isdisjoint(pins.get("Y", ())):
            gate = cell.kind.removeprefix("$").removeprefix("reduce_")
            name = {"and": "nand", "or": "nor"}.get(gate)
        if name:
            found.append(Written(name, module.name, cell.source, cell.line or module.line))
