"""A module's code with its macros expanded and its included files put in.

Yosys never sees this text. It is for the checks that must know all that a block assigns and reads.
What a macro or a file brings goes on the line that uses it, so errors name a line of the module.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping
from operator import itemgetter

from circuitnet.formats.verilog.scanning import Definition, File, closing

_USE = re.compile(r"`(\w+)")
_ARGUMENTS = re.compile(r"\s*\(")
_SEPARATOR = re.compile(r"[(\[{,]")
_DEEPEST = 100  # macros that use macros
# Macros can double without end. Past so many characters they stay as they are, and Yosys's time
# limit deals with them.
_MOST_ADDED = 3_000_000


def expanded(definition: Definition) -> Definition:
    """The same module, in a file whose code ends with it, with every line where it was."""
    file, start = definition.file, definition.start
    if "`" not in definition.code and not any(at in definition.span for at, _ in file.includes):
        return definition
    code = file.code[:start] + _Expander().span(file, start, definition.stop)
    alone = File(file.source, code)
    return Definition(definition.name, False, alone, start, definition.header, len(code))


class _Expander:
    def __init__(self) -> None:
        self.room = _MOST_ADDED

    def span(self, file: File, start: int, stop: int) -> str:
        """Some of a file's code. It is cut wherever the macros change or a file comes in."""
        included = {at: inner for (at, _), inner in file.includes.items() if start <= at < stop}
        changes = (at for at, _ in file.scopes if start <= at < stop)
        cuts, pieces = sorted({start, *included, *changes}), []
        for at, end in zip(cuts, [*cuts[1:], stop], strict=True):
            if inner := included.get(at):
                pieces.append(self.span(inner, 0, len(inner.code)).replace("\n", " "))
            scope = bisect_right(file.scopes, at, key=itemgetter(0))
            pieces.append(self.text(file.code[at:end], file.scopes[scope - 1][1] if scope else {}))
        return "".join(pieces)

    def text(self, code: str, macros: Mapping[str, str], depth: int = 0) -> str:
        pieces, done = [], 0
        while (use := _USE.search(code, done)) and self.room > 0 and depth < _DEEPEST:
            body, end = macros.get(use[1]), use.end()
            if body is None:
                pieces.append(code[done:end])
                done = end
                continue
            if body.startswith("(") and (opening := _ARGUMENTS.match(code, end)):
                end = closing(code, opening.end() - 1)
                body = _substituted(body, _items(code[opening.end() : end - 1]))
            self.room -= len(body) + len(use[0])
            body = self.text(body.replace("\\\n", " ").replace("``", ""), macros, depth + 1)
            pieces += [code[done : use.start()], body.replace("\n", " ")]
            pieces.append("\n" * code.count("\n", use.start(), end))
            done = end
        return "".join([*pieces, code[done:]])


def _substituted(macro: str, arguments: list[str]) -> str:
    """The body of a macro that starts with its parameters, with the arguments in their place."""
    end, values = closing(macro, 0), {}
    for at, parameter in enumerate(_items(macro[1 : end - 1].replace("\\\n", " "))):
        name, _, default = parameter.partition("=")
        values[name.strip()] = "".join(arguments[at : at + 1]).strip() or default
    return re.sub(r"[\w$]+", lambda word: values.get(word[0], word[0]), macro[end:])


def _items(text: str) -> list[str]:
    """A list's items, which are parted by the commas outside brackets."""
    items, start, at = [], 0, 0
    while found := _SEPARATOR.search(text, at):
        at = found.end() if found[0] == "," else closing(text, found.start())
        if found[0] == ",":
            items.append(text[start : found.start()])
            start = at
    return [*items, text[start:]]
