"""Variables that one clocked block assigns with both `=` and `<=`, which slang refuses.

In a simulator the last `<=` takes effect when the block has finished. So each `<=` is rewritten to
store its value in a temporary variable, which the end of the block assigns. Under an asynchronous
reset, each branch does that for itself. It cannot be done for an array, a struct's field or a
concatenation. There synthesis lets the later statement win, so what follows a `<=` is checked.
The same holds where a macro or an included file has the `<=`, or the only `=`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from circuitnet.formats.verilog.always_blocks import (
    EDGE,
    blocks_without_list,
    branches,
    event_blocks,
    loops,
)
from circuitnet.formats.verilog.macros import expanded
from circuitnet.formats.verilog.rewriting import Edit
from circuitnet.formats.verilog.scanning import Definition, closing, names_in, refuse

TEMPORARY = "circuitnet_later"  # begins the names of the temporary variables, and of their block

_OPENING = re.compile(r"[(\[{]")
_ASSIGNMENT = re.compile(
    r"(?:(?<![\w$.`])(?P<name>\w+)\s*(?P<select>(?:\[ *\]\s*|\.\w+\s*)*)|(?P<joined>\{ *\})\s*)"
    r"(?P<sign><?=)(?!=)(?P<value>[^;]*);"
)
_LABEL = re.compile(r"(?:\s*:\s*\w+)?")
_BEGINS = re.compile(rf"(?:\s*begin\b{_LABEL.pattern})*")
_IF = re.compile(r"\bif\b")
_TASK = re.compile(r"\btask\s+(?:automatic\s+)?(\w+).*?\bendtask\b", re.DOTALL)
_DECLARED = re.compile(r"\b(?:input|output|inout|reg|logic|integer|int)\b[^;]*")
_ADVICE = ", on which simulators and synthesis can disagree; write <= throughout"
_VECTOR = (
    r"\b(?:integer\b|(?:reg|logic|bit)\s*(?:(?:un)?signed\s*)?\[[^]]*\])"
    r"(?:(?:(?!put\b)[^;\[])*,)?\s*{}\b(?!\s*\[)"
)


class _Mixed(NamedTuple):
    """One variable's assignments in a block, as matches in the text of the module."""

    name: str
    statements: list[re.Match[str]]
    body: range
    is_clocked: bool
    sections: list[range]  # the parts of the block of which one runs; none if it is not rewritten

    def signed(self, sign: str) -> list[re.Match[str]]:
        return [each for each in self.statements if each["sign"] == sign]


def assignments(code: str, body: range) -> dict[str, list[re.Match[str]]]:
    """The statements of a block that assign each variable, whole or in part."""
    statements = defaultdict(list)
    text = " " * body.start + _without_bracketed(code[body.start : body.stop])
    for found in _ASSIGNMENT.finditer(text, body.start):
        joined = _without_bracketed(code[found.start() + 1 : found.start("sign")], "[")
        for name in names_in(joined) if found["joined"] else [found["name"]]:
            statements[name].append(found)
    return statements


def postponing_edits(definition: Definition) -> Iterator[Edit]:
    """Have the `<=` of each such variable wait until the end of its block."""
    code, base = definition.code, definition.start
    sections: dict[range, dict[str, list[re.Match[str]]]] = defaultdict(dict)
    for mixed in _rewritable(definition):
        for section in mixed.sections:
            if own := [each for each in mixed.signed("<=") if each.start() in section]:
                sections[section][mixed.name] = own
    for section, variables in sections.items():
        declarations = first = last = ""
        for name, statements in variables.items():
            value, due = f"{TEMPORARY}_value_{name}", f"{TEMPORARY}_due_{name}"
            first += f"{value} = 0; {due} = 0; "
            if any(each["select"] for each in statements):
                declarations += f"reg [$left({name}):$right({name})] {value}, {due}; "
                last += f" {name} = {name} & ~{due} | {value};"
            else:
                declarations += f"reg [$bits({name}) - 1:0] {value}; reg {due}; "
                last += f" if ({due}) {name} = {value};"
            for each in statements:
                select = code[slice(*each.span("select"))]
                store = f"begin {due}{select} = -1; {value}{select} ="
                yield Edit(base + each.start(), base + each.end("sign"), store)
                yield Edit(base + each.end() - 1, base + each.end(), "; end ")
        label = _LABEL.match(code, section.stop)
        start, stop = base + section.start, base + (label.end() if label else section.stop)
        opening = f"{code[section.start - 1]} begin : {TEMPORARY}{start} {declarations}{first}"
        yield Edit(start - 1, start, opening)
        yield Edit(stop, stop, f"{last} end ")


def _rewritable(definition: Definition) -> list[_Mixed]:
    """The mixed variables whose every `<=` can be rewritten. The others are checked."""

    def later_counts(blocks: list[_Mixed]) -> list[int]:
        return [len(each.signed("<=")) for each in blocks]

    whole = expanded(definition)
    _refuse_mixing_in_tasks(whole)
    visible = list(_mixed_variables(definition.code))
    every = visible if whole is definition else list(_mixed_variables(whole.code))
    rewritable = []
    for name in dict.fromkeys(each.name for each in every):
        own = [each for each in every if each.name == name]
        shown = [each for each in visible if each.name == name]
        is_shown = later_counts(own) == later_counts(shown)
        for at, mixed in enumerate(own):
            if is_shown and shown[at].sections:
                rewritable.append(shown[at])
            else:
                _refuse_overwriting(whole, mixed)
    return rewritable


def _refuse_overwriting(definition: Definition, mixed: _Mixed) -> None:
    """Refuse a `=` that can run after a `<=` and, in a clocked block, a read that can."""
    code, body = definition.code, mixed.body
    choices = [branches(code, found.start()) for found in _IF.finditer(code, body.start, body.stop)]
    repeated, later = list(loops(code, body)), mixed.signed("<=")
    uses = {each.start(): "with =" for each in mixed.signed("=")}
    for use in re.compile(rf"(?<![\w$.]){re.escape(mixed.name)}\b").finditer(
        code, body.start, body.stop
    ):
        if mixed.is_clocked and not any(s.start() <= use.start() < s.start("sign") for s in later):
            uses.setdefault(use.start(), "read")
    for at, how in uses.items():
        for other in later:
            is_apart = any(c[1:] and other.start() in c[0] and at in c[1] for c in choices)
            is_repeated = any(other.start() in loop and at in loop for loop in repeated)
            if is_repeated or (other.end() <= at and not is_apart):
                both = "<=" if how == "with =" else "both = and <=,"
                cause = f"{mixed.name} is assigned with {both} and then {how}"
                raise refuse(definition.file, definition.start + at, f"{cause}{_ADVICE}")


def _refuse_mixing_in_tasks(definition: Definition) -> None:
    """Refuse a variable that a task assigns one way, if it or its caller also uses the other."""
    code = definition.code
    for task in _TASK.finditer(code):
        own = assignments(code, range(*task.span()))
        local = names_in(" ".join(_DECLARED.findall(task[0])))
        for _, _, body in event_blocks(code):
            if task[1] in names_in(code[body.start : body.stop]):
                others = assignments(code, body)
                for name in (name for name in own if name not in local):
                    if len({each["sign"] for each in [*own[name], *others[name]]}) > 1:
                        cause = f"{name} is assigned with both = and <=, here in a task{_ADVICE}"
                        at = definition.start + own[name][0].start()
                        raise refuse(definition.file, at, cause)


def _mixed_variables(code: str) -> Iterator[_Mixed]:
    blocks = [(len(EDGE.findall(events)), body) for _, events, body in event_blocks(code)]
    for edges, body in [*blocks, *((0, body) for body in blocks_without_list(code))]:
        for name, own in assignments(code, body).items():
            if len({each["sign"] for each in own}) > 1:
                sections = _sections(code, body, edges) if edges else []
                later = [each for each in own if each["sign"] == "<="]
                if not all(_can_wait(code, each, sections) for each in later):
                    sections = []
                yield _Mixed(name, own, body, bool(edges), sections)


def _can_wait(code: str, statement: re.Match[str], sections: list[range]) -> bool:
    if statement["joined"] or "'{" in statement["value"] or "." in statement["select"]:
        return False
    if statement["select"] and not re.search(_VECTOR.format(statement["name"]), code):
        return False
    return any(statement.start() in section for section in sections)


def _sections(code: str, body: range, edges: int) -> list[range]:
    """The branch for each asynchronous set or reset, and then the one for the clock."""
    sections = [body]
    for _ in range(edges - 1):
        begins = _BEGINS.match(code, sections.pop().start)
        found = branches(code, begins.end()) if begins else []
        if len(found) < 2 or re.sub(r"\bend\b|:\s*\w+|\s", "", code[found[1].stop : body.stop]):
            return []
        sections += found
    return sections


def _without_bracketed(code: str, kinds: str = "([{") -> str:
    """The code with spaces inside all brackets, where `<=` is a comparison."""
    pieces, done = [], 0
    while found := _OPENING.search(code, done):
        inside = max(closing(code, found.start()) - 1 - found.end(), 0) * (found[0] in kinds)
        pieces += [code[done : found.end()], " " * inside]
        done = found.end() + inside
    return "".join([*pieces, code[done:]])
