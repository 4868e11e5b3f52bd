"""Building a hierarchy of modules, whether they came from Yosys or from a gate netlist.

This is the one place where an instance finds its module: among those that the files define, then
among Yosys's cells, and then in the library.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping

from circuitnet.formats.cells.library import Library
from circuitnet.formats.cells.physical import logic_only
from circuitnet.formats.common.hierarchy import check_copies, count_copies, parts_first
from circuitnet.formats.common.named_netlist import warn_of_loops
from circuitnet.formats.yosys.building import Builder, is_built_in
from circuitnet.formats.yosys.modules import PRIMITIVES, Cell, Module
from circuitnet.formats.yosys.ports import Part, Pin
from circuitnet.formats.yosys.written import note_written
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import (
    CircuitError,
    CircuitWarning,
    Problem,
    Problems,
    listing,
    plural,
    suggest,
)


class Design:
    """Modules by the name that instances give them. Each is built once."""

    def __init__(self, modules: Mapping[str, Module], library: Library) -> None:
        self.modules, self.library = modules, library
        self._built: dict[Module, Part] = {}
        self._undriven: list[str] = []

    def circuit(self, top: Module) -> Circuit:
        """The circuit of a module by itself, with any clock still a port."""
        self._build_parts_of(top)
        circuit = self._build(top, is_top=True).circuit
        if wires := list(dict.fromkeys(self._undriven)):
            message = f"{top.name} has {plural(len(wires), 'undriven wire')}, simulated as 0"
            warnings.warn(f"{message}: {listing(wires)}", CircuitWarning, stacklevel=5)
        self._undriven.clear()
        warn_of_loops(circuit)
        return circuit

    def part(self, module: Module) -> Part:
        """A module as a part, for a netlist that uses it as a library's cell."""
        self._build_parts_of(module)
        return self._built.get(module) or self._build(module, is_top=False)

    def _build_parts_of(self, top: Module) -> None:
        order = list(parts_first([top], self._used_by, self._refuse_cycle))
        copies = count_copies({module: list(self._used_by(module)) for module in order})
        if self.library:
            self.library.prepare(kind for module in order for kind in self._undefined(module))
        for module in order[:-1]:
            if module not in self._built:
                self._built[module] = self._build(module, is_top=False)
            check_copies(self._built[module].circuit, copies[module], module.line)

    def _undefined(self, module: Module) -> list[str]:
        """The kinds of cell in a module that only a library can give."""
        kinds = {cell.kind: cell for cell in module.cells}
        return [k for k, c in kinds.items() if not self._is_instance(c) and not is_built_in(k)]

    def _used_by(self, module: Module) -> Iterator[Module]:
        return (self.modules[cell.kind] for cell in module.cells if self._is_instance(cell))

    def _is_instance(self, cell: Cell) -> bool:
        module = self.modules.get(cell.kind) if cell.delay is None else None
        # An empty module is a black box, which a library may fill.
        return module is not None and bool(module.cells or cell.kind not in self.library)

    def _refuse_cycle(self, cycle: list[Module]) -> None:
        cell = next(cell for cell in cycle[-1].cells if self.modules.get(cell.kind) is cycle[0])
        path = listing(module.name for module in cycle)
        message = f"module {cycle[0].name!r} contains itself, by way of {path}"
        raise CircuitError(Problem(message, cell.source, cell.line))

    def _build(self, module: Module, is_top: bool) -> Part:
        parts, problems, ports = {}, Problems(module.source), module.ports
        if self.library:
            used = {c.kind: self.modules[c.kind] for c in module.cells if self._is_instance(c)}
            built = {kind: self._built[each] for kind, each in used.items()}
            module = logic_only(module, self.library, set(self._undefined(module)), built)
        for kind, cell in {cell.kind: cell for cell in reversed(module.cells)}.items():
            if self._is_instance(cell):
                parts[kind] = self._built[self.modules[kind]]
            elif is_built_in(kind):
                continue
            elif part := self.library(kind):
                parts[kind] = part
            else:
                message = why_undefined(kind, self.modules, self.library)
                problems.add(Problem(message, cell.source, cell.line))
        problems.check()
        note_written(module)
        builder = Builder(module, parts)
        part = builder.build(is_top)
        self._undriven += builder.undriven
        return Part(part.circuit, {name: part.pins.get(name, Pin()) for name in ports})


def why_undefined(name: str, known: Mapping[str, object], library: Library) -> str:
    """The message for an instance of a module that is nowhere to be found."""
    if name.startswith("$"):
        return f"Yosys's cell {name!r} is not supported; have Yosys run techmap first"
    hint = suggest(name, [*known, *PRIMITIVES, *library]) or "; add the file that defines it"
    return f"there is no module {name!r:.100}{hint}\n{library.advice}"
