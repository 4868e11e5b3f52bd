"""Columns of random input values to simulate, of many kinds."""

from __future__ import annotations

from random import Random


def varied(inputs: int, width: int, random: Random) -> list[int]:
    """Random columns, `width` a multiple of 16, that also wake gates which fair coins never do.

    A quarter of the vectors are fair, and a quarter are mostly zeros or mostly ones. The rest
    are runs of equal bits, like small numbers and long carries. The first vector is all zeros.
    """
    part, draw = width // 16, random.getrandbits

    def rare(*rarities: int) -> int:
        column = 0
        for rarity in rarities:
            bits = draw(part)
            for _ in range(rarity - 1):
                bits &= draw(part)
            column = column << part | bits
        return column

    columns, level, runs = [], draw(4 * part), draw(8 * part)
    for _ in range(inputs):
        runs ^= rare(2, 3, 3, 4, 4, 5, 5, 6)
        column = (runs << 4 * part | level ^ rare(2, 3, 4, 6)) << 4 * part | draw(4 * part)
        columns.append(column & ~1)
    return columns


def near(bits: dict[int, int], width: int, random: Random) -> dict[int, int]:
    """Columns for the inputs in `bits`: that vector first, then others that differ in one bit."""
    ones = (1 << width) - 1
    columns = {node: ones * bit for node, bit in bits.items()}
    if bits:
        for place, node in enumerate(random.choices(list(bits), k=width - 1), 1):
            columns[node] ^= 1 << place
    return columns
