"""Pairing the port bits of two circuits, by name or by position."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, listing, plural, suggest

MATCHES = ("name", "position")
T = TypeVar("T")


@dataclass(frozen=True)
class Pairing:
    """For each input bit and each output bit of `second`, the place of its mate in `first`."""

    first: Circuit
    second: Circuit
    inputs: list[int]
    outputs: list[int]

    @staticmethod
    def of(first: Circuit, second: Circuit, match: str) -> Pairing:
        if match not in MATCHES:
            raise CircuitError(f"match is 'name' or 'position', not {match!r:.60}")
        kinds = {"input": (first.inputs, second.inputs), "output": (first.outputs, second.outputs)}
        sizes = {kind: [sum(side.values()) for side in ports] for kind, ports in kinds.items()}
        problems = [
            f"the first circuit has {plural(one, kind + ' bit')} and the second has {other:,}"
            for kind, (one, other) in sizes.items()
            if one != other
        ]
        places: list[list[int]] = []
        if match == "name":
            hint = [] if problems else ["to pair the bits in order instead, match by position"]
            problems = []
            for kind, (one, other) in kinds.items():
                places.append(_by_name(kind, one, other, problems))
            problems += hint * bool(problems)
        if problems:
            heading = f"the ports of {first.title!r} and {second.title!r} do not match:"
            raise CircuitError("\n  ".join([heading, *problems]))
        return Pairing(first, second, *places or [list(range(n)) for n, _ in sizes.values()])

    def for_second(self, inputs: Sequence[T]) -> list[T]:
        """The first circuit's input bits, in the order that the second has them."""
        return [inputs[place] for place in self.inputs]

    def output_pairs(self, first: Sequence[T], second: Sequence[T]) -> list[tuple[T, T]]:
        """Given something for every node of each circuit, those of each pair of outputs."""
        one, other = (c.output_nodes.nodes.tolist() for c in (self.first, self.second))
        return [(first[one[at]], second[n]) for at, n in zip(self.outputs, other, strict=True)]


def _by_name(
    kind: str, first: Mapping[str, int], second: Mapping[str, int], problems: list[str]
) -> list[int]:
    if list(first.items()) == list(second.items()):
        return list(range(sum(first.values())))
    if resized := [name for name in first if second.get(name, first[name]) != first[name]]:
        problems += [
            f"{kind} {name!r} has {plural(first[name], 'bit')} in the first circuit"
            f" and {second[name]:,} in the second"
            for name in resized[:8]
        ]
        return []
    one, other = _bits(first, second), _bits(second, first)
    for which, own, others in ("first", one, other), ("second", other, one):
        if lone := dict.fromkeys(port for bit, (port, _) in own.items() if bit not in others):
            spare = (port for bit, (port, _) in others.items() if bit not in own)
            hint = suggest(next(iter(lone)), spare) if len(lone) == 1 and own is other else ""
            noun = kind + "s" * (len(lone) > 1)
            problems.append(f"only the {which} circuit has the {noun} {listing(lone)}{hint}")
    return [one[bit][1] for bit in other if bit in one]


def _bits(
    ports: Mapping[str, int], others: Mapping[str, int]
) -> dict[tuple[str, int], tuple[str, int]]:
    """Each bit's port and place, under a key that bit 0 of `a` and a loose `a[0]` share."""
    bits: dict[tuple[str, int], tuple[str, int]] = {}
    for name, width in ports.items():
        stem, _, index = name.removesuffix("]").rpartition("[")
        loose = width == 1 and name not in others and stem in others and stem not in ports
        if loose and index.isdecimal() and len(index) < 10 and name == f"{stem}[{int(index)}]":
            bits[stem, int(index)] = name, len(bits)
        else:
            for bit in range(width):
                bits[name, bit] = name, len(bits)
    return bits
