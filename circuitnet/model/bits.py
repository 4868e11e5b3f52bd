"""An integer's bits and a bus's bits, lowest first. Nothing here needs numpy."""

from collections.abc import Iterable


def to_bits(value: int, width: int) -> list[int]:
    """The low `width` bits of `value`."""
    return list(map(int, f"{value & (1 << width) - 1:0{width}b}"[::-1][:width]))


def from_bits(bits: Iterable[int]) -> int:
    """The unsigned value of these bits."""
    return int("".join(["01"[bit] for bit in bits])[::-1] or "0", 2)


def lowest_bit(value: int) -> int:
    """The place of the lowest bit that is 1."""
    return (value & -value).bit_length() - 1


def bit_names(names: Iterable[str], widths: Iterable[int]) -> list[str]:
    """`a[0]`, `a[1]`, ... for a bus, and `a` itself for one bit."""
    return [
        name if width == 1 else f"{name}[{bit}]"
        for name, width in zip(names, widths, strict=True)
        for bit in range(width)
    ]
