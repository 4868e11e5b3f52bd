"""An operation's table as and, or and xor, for processors with no three-input instruction."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from circuitnet.engine.ir import Function
from circuitnet.engine.program import ALL, PATTERNS

# An operand's position; "zeroinitializer" or ones; or an LLVM opcode and its two formulas.
Formula = int | str | tuple[str, "Formula", "Formula"]
_ONES = "ones"


def emit_operation(f: Function, table: int, operands: Sequence[str], kind: str, ones: str) -> str:
    """Apply `table` to values of the LLVM type `kind`, whose all-ones constant is `ones`."""

    def emit(formula: Formula) -> str:
        if isinstance(formula, int):
            return operands[formula]
        if isinstance(formula, str):
            return ones if formula == _ONES else formula
        return f.op(formula[0], emit(formula[1]), emit(formula[2]), kind)

    return emit(_shortest(table))


@cache
def _shortest(table: int) -> Formula:
    """Split on each operand in turn, and keep the formula with the fewest instructions."""
    if table in (0, ALL):
        return _ONES if table else "zeroinitializer"
    if table in PATTERNS:
        return PATTERNS.index(table)
    options: list[Formula] = []
    for x, pattern in enumerate(PATTERNS):
        shift = 4 >> x
        low, high = table & ~pattern, (table & pattern) >> shift
        low, high = low | low << shift, high | high << shift
        if low == high:
            continue
        not_x: Formula = ("xor", x, _ONES)
        change = x if low ^ high == ALL else ("and", x, _shortest(low ^ high))
        options.append(("xor", _shortest(low), change) if low else change)
        if not high:
            options.append(("and", not_x, _shortest(low)))
        if low == ALL:
            options.append(("or", not_x, _shortest(high)))
        if high == ALL:
            options.append(("or", x, _shortest(low)))
    return min(options, key=_size)


def _size(formula: Formula) -> int:
    return 1 + _size(formula[1]) + _size(formula[2]) if isinstance(formula, tuple) else 0
