"""The names of single bits, such as `q[0]` and `q[1]`, put together again as buses."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

_BIT = re.compile(r"(.+)\[([0-9]{1,9})\]", re.DOTALL)


def buses_in(names: Sequence[str]) -> Iterator[tuple[str, slice]]:
    """Each run of neighbouring bits, as `q[0:4]`, or a lone bit, with its place among `names`."""

    def run_of(index: int) -> tuple[str, int]:
        bit = _BIT.fullmatch(names[index])
        return (bit[1], int(bit[2]) - index) if bit else ("", index)

    for (stem, shift), run in groupby(range(len(names)), run_of):
        start, *rest = run
        stop = start + 1 + len(rest)
        yield (
            f"{stem}[{start + shift}:{stop + shift}]" if rest else names[start],
            slice(start, stop),
        )


def bus_name(names: Sequence[str], nodes: Sequence[int]) -> str:
    """What a memory's word is called, given every node's name: its bus, or else its first bits."""
    name, place = next(buses_in([names[node] for node in nodes]))
    return name.removesuffix(f"[0:{len(nodes)}]") if place.stop == len(nodes) else name
