"""A function as an OR of ANDs: found from its truth table, and made of two layers of neurons."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from circuitnet.formats.wiring import Key, Wiring
from circuitnet.model.gates import and_gate, gate
from circuitnet.model.neuron import Neuron

# An AND of operands, each given as its position and whether it is inverted.
Cube = tuple[tuple[int, bool], ...]


@dataclass(frozen=True)
class Cover:
    """A function that is 1 where any cube is or, if `inverted`, where none is."""

    cubes: tuple[Cube, ...]
    inverted: bool = False


def add_cover(wiring: Wiring, name: str, cover: Cover, operands: list[str]) -> None:
    """Drive `name` by a neuron for each cube and one for their OR, less any that is not needed."""
    if not cover.cubes or not all(cover.cubes):
        wiring.part([name], None, [int(bool(cover.cubes) != cover.inverted)])
        return

    def neuron(cube: Cube, name: str | None = None, inverted: bool = False) -> Key:
        places, signs = zip(*cube, strict=True)
        return wiring.neuron(name, _all_of(signs, inverted), [operands[at] for at in places])

    if len(cover.cubes) == 1:
        neuron(cover.cubes[0], name, cover.inverted)
        return
    terms = [neuron(cube) if len(cube) > 1 else operands[cube[0][0]] for cube in cover.cubes]
    # An OR is a NAND of its inputs inverted.
    signs = tuple(len(cube) > 1 or not cube[0][1] for cube in cover.cubes)
    wiring.neuron(name, _all_of(signs, not cover.inverted), terms)


@lru_cache(maxsize=4096)
def cover_of(table: int, inputs: int) -> Cover:
    """A short cover of the function whose value for the input combination `k` is bit `k`."""
    every = (1 << (1 << inputs)) - 1
    ones, zeros = (_irredundant(where, where, inputs)[0] for where in (table, every ^ table))
    if sum(len(cube) > 1 for cube in zeros) < sum(len(cube) > 1 for cube in ones):
        return Cover(tuple(zeros), inverted=True)
    return Cover(tuple(ones))


def _irredundant(must: int, may: int, inputs: int) -> tuple[list[Cube], int]:
    """Cubes that cover all of the table `must` and stay within `may`, and the table they cover.

    This is Minato and Morreale's method. It calls itself only as deep as there are inputs.
    """
    every = (1 << (1 << inputs)) - 1
    if not must:
        return [], 0
    if may == every:
        return [()], every
    top = inputs - 1
    (must_1, must_0), (may_1, may_0) = divmod(must, 1 << (1 << top)), divmod(may, 1 << (1 << top))
    when_0, done_0 = _irredundant(must_0 & ~may_1, may_0, top)
    when_1, done_1 = _irredundant(must_1 & ~may_0, may_1, top)
    cubes, done = _irredundant(must_0 & ~done_0 | must_1 & ~done_1, may_0 & may_1, top)
    cubes += [(*cube, (top, True)) for cube in when_0] + [(*cube, (top, False)) for cube in when_1]
    return cubes, done_0 | done | (done_1 | done) << (1 << top)


@lru_cache(maxsize=4096)
def _all_of(signs: tuple[bool, ...], inverted: bool) -> Neuron:
    """The AND, or if `inverted` the NAND, of inputs that are inverted where `signs` says so."""
    if all(signs):
        return gate("or" if inverted else "nor", len(signs))
    neuron = and_gate(signs)
    # Its sum is never zero, so negating the sum inverts the output.
    return Neuron([-weight for weight in neuron.weights], -neuron.bias) if inverted else neuron
