"""Reading and writing `.pla`, the format of the Espresso logic minimiser.

A programmable logic array (PLA) is a sum of products. Each row of the file is a cube: a 0, 1 or -
for each input, and then a mark for each output that says whether the cube is in its on-set, its
off-set or its don't-care set. That is already a two-layer network, so the reader makes an AND
neuron for each cube and an OR neuron for each output. An output that has don't-cares then passes
through two more layers, which make it unknown on those rows.

The writer collapses a combinational circuit to a cover for each output (see `logic.collapse`), and
outputs that have a cube in common share its row. Where an explicit unknown reaches an output is a
cover too, which becomes its don't-care set.
"""

from __future__ import annotations

import re
import warnings
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from circuitnet.formats.common.bit_ports import (
    Namer,
    add_inputs,
    add_outputs,
    note_ranges,
    range_comments,
)
from circuitnet.formats.common.renaming import in_ascii, port_bits, replace_unfit
from circuitnet.logic.collapse import Cones, covers_of
from circuitnet.logic.minimal_covers import is_narrow
from circuitnet.logic.minimization import size_of
from circuitnet.logic.sum_of_products import Cover, Cube, all_of
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import (
    CircuitError,
    CircuitWarning,
    Problem,
    Problems,
    Source,
    plural,
    suggest,
)
from circuitnet.model.gates import gate
from circuitnet.model.limits import limits
from circuitnet.model.netlist import Netlist
from circuitnet.model.nets import Nets
from circuitnet.model.unknowns import DONT_CARE
from circuitnet.timing.rails import explicit_rails
from circuitnet.transforms.dont_cares import opened

_TYPES = ("f", "fd", "fr", "fdr", "r", "dr")
_COUNTED_BY = {".ilb": ".i", ".ob": ".o"}
_MINIMISER_HINTS = (".p", ".phase", ".pair", ".model")  # these do not change the function
_MULTIPLE_VALUED = (".mv", ".label", ".kiss", ".symbolic", ".symbolic-output")
_COMMENT = re.compile(r"#(?<!\S#).*")
# Espresso writes this comment when a cover is that of an output's complement, marked with a 0.
_PHASE = re.compile(r"#\.phase\s+([01]+)\s*(?:#.*)?")
_DATA = re.compile(r"[-~|0-4\s]*+(?:#.*)?")


@dataclass
class _Pla:
    """The contents of a file. `sizes` and `names` are keyed by directive, such as `.i` or `.ilb`.

    Each cube is a string with a character for each input and then one for each output.
    """

    sizes: dict[str, int] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    type: str = "fd"
    cubes: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    phases: dict[int, str] = field(default_factory=dict)  # each `#.phase` comment, by its line


def _parse(text: str, source: Source) -> _Pla:
    """Parse the text up to `.e`, or to its end."""
    parser = _Parser(source)
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if not line or line[0] == "#":
            if phase := _PHASE.fullmatch(line):
                parser.pla.phases[number] = phase[1]
            continue
        if line[0] == "." and line.partition("#")[0].split()[0] in (".e", ".end"):
            break
        with parser.problems.at(number):
            parser.read(line, number)
        if not parser.pla.cubes:  # stop at a bad heading, since the cubes depend on it
            parser.problems.check()
    return parser.finish()


def _other_than(allowed: bytes, text: str) -> str:
    return text.encode(errors="replace").translate(None, allowed).decode()


class _Parser:
    def __init__(self, source: Source) -> None:
        self.pla, self.problems = _Pla(), Problems(source)
        self._lines: dict[str, int] = {}
        self._naming = ""  # `.ilb` or `.ob`, while its names may continue on the next line
        self._cube, self._cube_line = "", 0

    def read(self, line: str, number: int) -> None:
        if line[0] == ".":
            self._end_cube()
            self._directive(number, *_COMMENT.sub("", line).split())
        elif self._wants_names() and not _DATA.fullmatch(line):
            self._add_names(_COMMENT.sub("", line).split())
        else:
            self._naming = ""
            self._data("".join(line.partition("#")[0].replace("|", "").split()), number)

    def finish(self) -> _Pla:
        self._end_cube()
        pla = self.pla
        if len(pla.sizes) < 2:
            empty = "there is no circuit in this file"
            self.problems.add("a PLA needs both .i and .o" if self._lines else empty)
        self.problems.check()
        for word, names in pla.names.items():
            if len(names) != (size := pla.sizes[_COUNTED_BY[word]]):
                message = f"{word} has {plural(len(names), 'name')}, but {_COUNTED_BY[word]} is"
                self.problems.add(f"{message} {size}", self._lines[word])
        for line, phase in pla.phases.items():
            if len(phase) != pla.sizes[".o"]:
                message = f"#.phase has {plural(len(phase), 'digit')}, but .o is"
                self.problems.add(f"{message} {pla.sizes['.o']}", line)
        self.problems.check()
        return pla

    def _directive(self, number: int, word: str, *rest: str) -> None:
        self._naming = word if word in _COUNTED_BY else ""
        if word in (".i", ".o", ".type") and word in self._lines:
            raise CircuitError(f"{word} is already on line {self._lines[word]}")
        self._lines[word] = number
        value = " ".join(rest).partition("#")[0]
        if word in (".i", ".o"):
            if not re.fullmatch("[0-9]{1,18}", value):
                raise CircuitError(f"{word} needs one whole number, as in {word} 4")
            limits.check("bus_bits", int(value), "inputs" if word == ".i" else "outputs")
            self.pla.sizes[word] = int(value)
        elif word == ".type":
            if value not in _TYPES:
                raise CircuitError(f"the .type is one of {', '.join(_TYPES)}, not {value!r:.60}")
            if self.pla.cubes and "f" not in value:  # Espresso has taken those as the on-set
                raise CircuitError(f".type {value} must come before the first cube")
            self.pla.type = value
        elif self._naming:
            self._add_names(list(rest))
        elif word in _MULTIPLE_VALUED:
            raise CircuitError(f"{word}: variables of more than two values are not supported")
        elif word not in _MINIMISER_HINTS:
            hint = suggest(word, [".i", ".o", ".p", ".e", ".type", *_COUNTED_BY])
            raise CircuitError(f"the directive {word!r:.60} is not supported{hint}")

    def _wants_names(self) -> bool:
        size = self.pla.sizes.get(_COUNTED_BY.get(self._naming, ""), 0)
        return len(self.pla.names.get(self._naming, ())) < size

    def _add_names(self, names: list[str]) -> None:
        self.pla.names.setdefault(self._naming, []).extend(n for n in names if n != "\\")

    def _data(self, text: str, number: int) -> None:
        """Add a line's characters to the cube, which may run over several lines."""
        pla = self.pla
        if len(pla.sizes) < 2:
            raise CircuitError("expected .i and .o, the numbers of inputs and outputs, first")
        inputs, width = pla.sizes[".i"], sum(pla.sizes.values())
        if len(self._cube) + len(text) > width:
            self._end_cube()
        if not self._cube:
            self._cube_line = number
        split = max(inputs - len(self._cube), 0)
        cube, self._cube = self._cube + text, ""
        if wrong := _other_than(b"01-2", text[:split]):
            raise CircuitError(f"a cube's inputs are each 0, 1 or -, not {wrong[0]!r}")
        if wrong := _other_than(b"01-2~34", text[split:]):
            raise CircuitError(f"a cube's outputs are each 0, 1, - or ~, not {wrong[0]!r}")
        self._cube = cube
        if len(cube) >= width:
            self._end_cube()

    def _end_cube(self) -> None:
        pla, cube, self._cube = self.pla, self._cube, ""
        if cube and len(cube) == sum(pla.sizes.values()):
            pla.cubes.append(cube)
            pla.lines.append(self._cube_line)
        elif cube:
            wanted = f"{plural(pla.sizes['.i'], 'input')} and {plural(pla.sizes['.o'], 'output')}"
            message = f"this cube has {plural(len(cube), 'column')}, but there are {wanted}"
            self.problems.add(Problem(message), self._cube_line)


_ONE = ord("1")  # "0" differs only in the lowest bit, so `c | 1 == _ONE` matches both


def read(text: str, name: str, source: Source) -> Circuit:
    """The circuit in a `.pla` file's text.

    Each output is 1 on its on-set and 0 elsewhere, unless a `#.phase` comment inverts it. On its
    don't-care set, that is only its value while unknowns are not followed.
    """
    pla = _parse(text, source)
    netlist, problems = Netlist(name, source=source), Problems(source)
    input_names, output_names = (
        pla.names.get(word) or _default_names(pla, side)
        for word, side in ((".ilb", "i"), (".ob", "o"))
    )
    with problems.at(0):
        note_ranges(netlist.nets, text, [*input_names, *output_names])
        inputs = add_inputs(netlist.nets, input_names, output_names)
        bits = _add_layers(netlist.nets, pla, list(inputs.values()))
        outputs = [(name, bit, 0) for name, bit in zip(output_names, bits, strict=True)]
        add_outputs(netlist.nets, outputs, inputs)
    problems.check()
    return netlist.build()


def _default_names(pla: _Pla, side: str) -> list[str]:
    names = [f"{side}{at}" for at in range(pla.sizes[f".{side}"])]
    return list(map(Namer(*pla.names.values()).fresh, names)) if pla.names else names


def _add_layers(nets: Nets, pla: _Pla, inputs: list[int]) -> list[int]:
    """Add the neurons, and return each output's net."""
    width = sum(pla.sizes.values())
    cells = np.frombuffer("".join(pla.cubes).encode(), np.uint8).reshape(len(pla.cubes), width)
    # A file that lists no on-set gives it as whatever the other sets leave.
    # Espresso reads 3 as 0, although its manual calls it a synonym of ~.
    marks = {"r": b"03", "dr": b"03-2"}.get(pla.type, b"14")
    inverted = np.full(pla.sizes[".o"], "f" not in pla.type)
    for phase in pla.phases.values():  # each run of Espresso keeps the comments of the last
        inverted ^= np.frombuffer(phase.encode(), np.uint8) != _ONE
    planes = _Planes(nets, pla, cells, inputs)
    bits = planes.sums(marks, inverted)
    if "d" in pla.type:
        open_where = planes.sums(b"-2", np.zeros_like(inverted))
    elif pla.type == "fr":  # whatever is in neither set
        open_where = planes.sums(b"1403", np.ones_like(inverted))
    else:
        return bits
    return [opened(nets, *pair) for pair in zip(bits, open_where, strict=True)]


class _Planes:
    """A PLA's two layers: an AND for each cube that is used, and ORs of those."""

    def __init__(self, nets: Nets, pla: _Pla, cells: NDArray[np.uint8], inputs: list[int]) -> None:
        self._nets, self._lines, self._inputs = nets, pla.lines, np.array(inputs, np.int32)
        self._cubes, self._marks = cells[:, : len(inputs)], cells[:, len(inputs) :]
        self._terms = np.ones(len(cells), np.int32)

    def sums(self, marks: bytes, inverted: NDArray[np.bool_]) -> list[int]:
        """For each output, the net of the OR, or NOR, of the cubes that have one of these marks."""
        nets, terms = self._nets, self._terms
        rows, outputs = _marked(self._marks, marks)
        for row in np.flatnonzero(np.bincount(rows[terms[rows] == 1])).tolist():
            cube, nets.line = self._cubes[row], self._lines[row]
            if len(places := ((cube | 1) == _ONE).nonzero()[0]):
                signs = tuple((cube[places] != _ONE).tolist())
                terms[row] = nets.neuron(all_of(signs, False), self._inputs[places].tolist())
        nets.line = 0
        fan_ins = np.bincount(outputs, minlength=len(inverted))
        keys, kinds = np.unique((2 * fan_ins + inverted)[fan_ins > 0], return_inverse=True)
        gates = [gate("nor" if key & 1 else "or", key >> 1) for key in keys.tolist()]
        sums = nets.many_neurons(gates, kinds, terms[rows[np.argsort(outputs, kind="stable")]])
        bits = inverted.astype(int)
        bits[fan_ins > 0] = np.arange(sums.start, sums.stop)
        return list(bits.tolist())


def _marked(cells: NDArray[np.uint8], marks: bytes) -> tuple[NDArray[np.intp], ...]:
    """The row and the column of each cell that holds one of these characters."""
    found = np.zeros(cells.shape, bool)
    for mark in marks:
        found |= cells == mark
    return np.unravel_index(np.flatnonzero(found), cells.shape)


def write(circuit: Circuit) -> str:
    """The text of a `.pla` file."""
    circuit.refuse_clocked("a PLA cannot hold it; BLIF, AIGER and .bench can")
    ones = _on_sets(circuit)
    users: defaultdict[tuple[Cube, str], list[int]] = defaultdict(list)
    for mark, covers in (("1", ones), ("-", _dont_cares(circuit))):
        for output, cover in enumerate(covers):
            for cube in cover.cubes:
                users[cube, mark].append(output)
    users = users or defaultdict(list, {((), "1"): []})  # ABC cannot read a table with no rows
    inputs, outputs = port_bits(circuit, _spell, "a PLA", shared=False)
    limits.check("file_bytes", len(users) * (len(inputs) + len(outputs) + 2), "bytes in this PLA")
    lines = range_comments(circuit, [*inputs, *outputs])
    lines += [f".i {len(inputs)}", f".o {len(outputs)}"]
    lines += [" ".join(words) for words in ([".ilb", *inputs], [".ob", *outputs]) if words[1:]]
    lines.append(f".p {len(users)}")
    blank = b"-" * len(inputs) + b" " + b"0" * len(outputs)
    for (cube, mark), used in users.items():
        row = bytearray(blank)
        for at, inverted in cube:
            row[at] = b"10"[inverted]
        for at in used:
            row[len(inputs) + 1 + at] = ord(mark)
        lines.append(row.decode())
    return "\n".join([*lines, ".e\n"])


def _on_sets(circuit: Circuit) -> list[Cover]:
    """A cover of each output bit. Logic that has been minimised keeps its own terms."""
    cones, nodes = Cones(circuit), circuit.output_nodes.nodes.tolist()
    collapsed = cones.covers(nodes, inverted=False)
    # A third layer may be the inverters of a NAND-NAND circuit.
    if circuit.depth > 3 or not all(is_narrow(cones.support(node)) for node in nodes):
        return collapsed
    return min(collapsed, cones.as_written(nodes) or collapsed, key=size_of)


def _dont_cares(circuit: Circuit) -> list[Cover]:
    """For each output bit, a cover of the rows on which an explicit unknown reaches it."""
    if DONT_CARE not in circuit.neurons:
        return []
    rails = explicit_rails(circuit).circuit
    unknown = rails.output_nodes.nodes[len(circuit.output_nodes.nodes) :]
    try:
        return covers_of(rails, unknown.tolist(), inverted=False)
    except CircuitError:
        message = f"the don't-cares of {circuit.title} need too many terms, so they are left out"
        warnings.warn(message, CircuitWarning, stacklevel=2)
        return []


def _spell(name: str) -> str:
    return replace_unfit(r"[\s#|]|\\$", in_ascii(name))
