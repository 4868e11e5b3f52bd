"""Which bits each statement drives: one driver a bit, and something for every name that is read."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from circuitnet.formats.cnet.formulas import integer
from circuitnet.formats.cnet.syntax import Definition, Slice
from circuitnet.model.errors import CircuitError, brief, plural, suggest
from circuitnet.model.limits import limits

Report = Callable[[str, int], None]


def span_of(piece: Slice, sizes: Mapping[str, int], width: int | None) -> range:
    """The bits that a slice means, checked against its signal's width if that is known."""
    start = integer(piece.start, sizes)
    if piece.is_bit:
        stop = start + 1
    elif piece.stop is not None:
        stop = integer(piece.stop, sizes)
    elif width is None:
        raise CircuitError(
            f"this slice needs an end, since nothing says how wide {piece.name!r} is"
        )
    else:
        stop = width
    if 0 <= start < stop <= (limits.bus_bits if width is None else width):
        return range(start, stop)
    ends = f"{brief(start)}:{'' if piece.stop is None else brief(stop)}"
    written = repr(f"{piece.name}[{brief(start) if piece.is_bit else ends}]")
    if start < 0 or stop < 0:
        raise CircuitError(f"{written} is out of range: bits are counted from 0")
    if start == stop and piece.stop is not None:
        raise CircuitError(f"{written} is empty: a slice stops before its second number")
    if start > stop and piece.stop is not None:
        raise CircuitError(
            f"{written} is reversed: bits {brief(stop)} to {brief(start)} are"
            f" [{brief(stop)}:{brief(start + 1)}]"
        )
    if width is None:
        limits.check("bus_bits", stop, f"bits in {piece.name!r}")
    raise CircuitError(f"{written} is out of range: {piece.name!r} has {plural(width or 0, 'bit')}")


def check_drivers(definition: Definition, report: Report) -> set[str]:
    """Report what is wrong with the names alone, whatever the sizes, and return those names."""
    whole: dict[str, int] = {}
    driven: dict[str, int] = {}
    faulty = set(definition.doubtful)
    for step in definition.steps:
        for target in step.targets or ():
            if target is None:
                continue
            name = target if isinstance(target, str) else target.name
            if name in definition.inputs:
                report(f"{name!r} is an input, so nothing in the circuit can drive it", step.line)
                faulty.add(name)
            elif name in driven and (name is target or name in whole):
                report(f"{name!r} is driven twice: first on line {driven[name]}", step.line)
                faulty.add(name)
            driven.setdefault(name, step.line)
            if name is target:
                whole[name] = step.line

    known = {*definition.inputs, *driven, *faulty}
    for name in definition.outputs:
        if name not in known:
            spare = (other for other in driven if other not in definition.outputs)
            report(f"nothing drives output {name!r}{suggest(name, spare)}", definition.line)
            faulty.add(name)
    for name, line in definition.reads.items():
        if name not in known and name not in faulty:
            report(_why_unknown(name, definition, driven), line)
            faulty.add(name)
    return faulty


def _why_unknown(name: str, definition: Definition, driven: Mapping[str, int]) -> str:
    if name in definition.sizes:
        return f"{name!r} is a size, not a signal"
    digit = {"true": 1, "false": 0}.get(name.lower())
    near = suggest(name, [*definition.inputs, *driven]) if digit is None else f"; write {digit}"
    return f"{name!r} is read, but nothing drives it{near}"


def check_overlaps(name: str, pieces: list[tuple[range, int]], report: Report) -> None:
    """Report bits that two of a signal's slices drive. Each slice comes with its line."""
    reach, reached_on = 0, 0
    for bits, line in sorted(pieces, key=lambda piece: piece[0].start):
        if bits.start < reach:
            bit, (first, second) = f"{name}[{bits.start}]", sorted([line, reached_on])
            report(f"{bit!r} is driven twice: first on line {first}", second)
        if bits.stop > reach:
            reach, reached_on = bits.stop, line
