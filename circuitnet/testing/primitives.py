"""Checking that a circuit uses only certain gates, memories and parts, as `--only` asks.

`test` asks what a circuit is made of, so a built-in part counts as the NANDs inside it. `grade`
asks what a student has built, so a part that is not the student's own must be allowed by name.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from circuitnet.formats.common.hierarchy import parts_first
from circuitnet.formats.yosys.written import PART_OF, Written
from circuitnet.logic.sum_of_products import all_of
from circuitnet.model.circuit import Circuit, Copies
from circuitnet.model.controls import Element
from circuitnet.model.errors import CircuitError, Problem, Source, listing, suggest
from circuitnet.model.gates import BUFFER, gate_name, has_gate_weights
from circuitnet.model.neuron import Neuron
from circuitnet.model.unknowns import DONT_CARE, THREE_STATE, UNDRIVEN, inside_three_state
from circuitnet.system.confinement import Bounds
from circuitnet.system.files import extension_of
from circuitnet.testing.results import Result

PRIMITIVES = (
    "nand",
    "and",
    "or",
    "nor",
    "not",
    "threshold",
    "tristate",
    "dff",
    "latch",
    "ram",
    "rom",
)
_STORAGE = {Element.FLIP_FLOP: "dff", Element.OWN_CLOCK: "dff", Element.LATCH: "latch"}
# The formats whose readers fold the inverters around a gate into its weights.
_FOLDING = ("v", "sv", "vh", "svh", "json", "blif", "pla", "aag", "aig")


class _Use(NamedTuple):
    """One use of a primitive or a ready-made part by the circuit named `user`."""

    name: str
    user: str
    source: Source | None
    line: int
    is_ready_made: bool = False


def read_primitives(text: str, parts: Iterable[str] = ()) -> list[str]:
    """Parse and check a list such as `nand,dff`, which may also name any of `parts`."""
    known = [*PRIMITIVES, *(part.lower() for part in parts)]
    names = [name.strip().lower() for name in text.split(",")]
    for name in names:
        if name not in known:
            hint = suggest(name, known) or f"; they are {listing(PRIMITIVES, len(PRIMITIVES))}"
            what = "primitive or ready-made part" if known[len(PRIMITIVES) :] else "primitive"
            raise CircuitError(f"there is no {what} named {name!r}{hint}")
    return names


def ready_made_parts() -> list[str]:
    """The names of the parts that come with circuitnet."""
    from circuitnet.builders import catalogue
    from circuitnet.formats.hdl.folders import shipped_folder

    return [*catalogue, "xnor", *PART_OF.values(), *shipped_folder().names()]


def refusal(circuit: Circuit, allowed: Collection[str] | None) -> Result | None:
    """Return a failed result if the circuit or any part uses a primitive that is not allowed."""
    if allowed is None:
        return None
    return _refusal(circuit, allowed, _primitives(circuit, allowed))


def refusal_of_work(
    circuit: Circuit,
    allowed: Collection[str],
    bounds: Bounds,
    written: Iterable[Written],
    is_lent: Callable[[Circuit], bool] = lambda _: False,
) -> Result | None:
    """As `refusal`, but a part must be allowed by name unless its file is within `bounds`.

    `written` is what was noted while the circuit was loaded. A part that `is_lent` counts as the
    primitives inside it.
    """

    @cache
    def is_own(file: str) -> bool:
        return os.path.isfile(file) and bounds.holds(file)

    def own_parts(level: Circuit) -> list[Circuit]:
        parts = (each.circuit for each in level.copies)
        return [part for part in parts if part.source and is_own(part.source.name)]

    uses = [
        _Use(*each, each.name not in PRIMITIVES) for each in written if is_own(each.source.name)
    ]
    for level in reversed(list(parts_first([circuit], own_parts))):
        own = set(own_parts(level))
        closed = [each for each in level.copies if each.circuit in own or not is_lent(each.circuit)]
        for each in closed:
            if each.circuit not in own:
                name = PART_OF.get("$" + each.circuit.name.lstrip("$"), each.circuit.name)
                name, line = name.lstrip("$"), int(each.lines.min())
                is_part = name.lower() not in PRIMITIVES
                uses.append(_Use(name, level.title, level.source, line, is_part))
        uses += _primitives(level, allowed, closed)
    return _refusal(circuit, allowed, uses)


def _refusal(circuit: Circuit, allowed: Collection[str], uses: Iterable[_Use]) -> Result | None:
    first: dict[str, _Use] = {}
    for use in sorted(uses, key=lambda use: (not use.is_ready_made, use.line)):
        if use.name.lower() not in allowed:
            first.setdefault(use.name, use)
    only = f"but only {listing(allowed, len(allowed))} may be used"
    problems = [
        Problem(f"{user} uses {'a ready-made ' * is_ready_made}{name!r}, {only}", source, line)
        for name, user, source, line, is_ready_made in first.values()
    ]
    return Result(circuit.title, 0, 1, ["\n".join(map(str, problems))]) if problems else None


def _primitives(
    circuit: Circuit, allowed: Collection[str], closed: Sequence[Copies] = ()
) -> Iterator[_Use]:
    """Yield each kind of primitive in the circuit, other than those inside the `closed` parts.

    Loops, buffers and the clock are only wiring, and an unknown value is a constant, so none of
    them is a primitive.
    """
    counts, hidden_memories = ~inside_three_state(circuit), set[int]()
    for each in closed:
        counts[each.nodes[:, each.circuit.first_state_bit :]] = False
        hidden_memories.update(each.memories.ravel().tolist())
    is_folded = circuit.source is not None and extension_of(circuit.source.name) in _FOLDING
    found: list[tuple[str, int]] = []
    order = np.argsort(circuit.lines, kind="stable")
    order = order[counts[circuit.first_neuron + order]]
    kinds, firsts = np.unique(circuit.kinds[order], return_index=True)
    for kind, line in zip(kinds.tolist(), circuit.lines[order[firsts]].tolist(), strict=True):
        neuron = circuit.neurons[kind]
        if neuron not in (DONT_CARE, UNDRIVEN, BUFFER):
            name = "tristate" if neuron == THREE_STATE else gate_name(neuron) or "threshold"
            readings = _with_inverters(neuron) if is_folded and name not in allowed else []
            if not any(all(gate in allowed for gate in gates) for gates in readings):
                gates = readings[0] if readings and name == "threshold" else [name]
                found += ((gate, line) for gate in gates)
    for number, memory in enumerate(circuit.memories):
        if number not in hidden_memories:
            found.append(("ram" if memory.is_ram else "rom", memory.line))
    controls, stored = circuit.all_controls, counts[circuit.first_state_bit :]
    for element, name in _STORAGE.items():
        is_wanted = (controls.elements == element) & stored[: len(controls.elements)]
        if is_wanted.any():
            found.append((name, int(controls.lines[is_wanted].min())))
    return (_Use(name, circuit.title, circuit.source, line) for name, line in found)


def _with_inverters(neuron: Neuron) -> list[tuple[str, str]]:
    """The gates that give this neuron together with inverters, by De Morgan's laws."""
    if neuron.fan_in < 2 or not has_gate_weights(neuron):
        return []
    is_negative = tuple(weight < 0 for weight in neuron.weights)
    if neuron == all_of(is_negative, False):
        return [("and", "not"), ("nor", "not"), ("or", "not"), ("nand", "not")]
    if neuron == all_of(tuple(not each for each in is_negative), True):
        return [("or", "not"), ("nand", "not"), ("and", "not"), ("nor", "not")]
    return []
