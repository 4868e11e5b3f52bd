"""The lexer: it splits text into tokens, and groups them into one logical line for each statement.

A token is a plain string, and one regular expression finds them all. As in Python, a statement
ends with its line unless a bracket is open. This module also knows how names are spelt: `name_of`
reads one, bare or in backticks, and `quote` writes one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from circuitnet.model.errors import CircuitError
from circuitnet.model.limits import limits

END = ""  # the last token of every statement
KEYWORDS = frozenset({"circuit", "use", "test"})
DIGITS = frozenset("0123456789")

# A word takes in everything beyond ASCII, since `\w` lacks the vowel signs of many scripts.
_WORD = r"[^\s\0-/:-@\[-^`{-\x7f]"
_TOKEN = re.compile(
    rf"""[(),\[\]+:] | (?![0-9]){_WORD}+ | 0[xX]\w* | \.?[0-9](?:[eE][+-](?=[0-9])|[\w.])*
    | -> | [<>=!]= | // | \*\* | << | >> | => | =< | && | \|\| | `[^`]*` | "[^"]*" | \#.* | \S""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\u\{([0-9a-fA-F]{1,6})\}")
_CLOSERS = {"(": ")", "[": "]"}
_BRACKETS = frozenset("()[]")


class LogicalLine(NamedTuple):
    """The tokens of one statement, which starts on `line` and may run over several lines.

    `breaks` holds the index of the first token of each later line.
    """

    tokens: list[str]
    line: int
    breaks: tuple[int, ...] = ()

    def line_of(self, index: int) -> int:
        return self.line + sum(start <= index for start in self.breaks)


def logical_lines(text: str) -> Iterator[LogicalLine]:
    """Split the text into statements, leaving out comments and blank lines."""
    tokens: list[str] = []
    breaks: list[int] = []
    first = depth = 0
    for number, line in enumerate(text.split("\n"), 1):
        found = _TOKEN.findall(line)
        if found and found[-1][0] == "#":
            found.pop()
        if tokens and found and _starts_a_statement(found, tokens[-1]):
            yield LogicalLine([*tokens, END], first, tuple(breaks))
            tokens = []
        if tokens:
            breaks.append(len(tokens))
            tokens += found
        elif found:
            tokens, breaks, first, depth = found, [], number, 0
        else:
            continue
        if "(" in line or "[" in line or depth:
            depth += found.count("(") + found.count("[") - found.count(")") - found.count("]")
        if depth <= 0:
            tokens.append(END)
            yield LogicalLine(tokens, first, tuple(breaks))
            tokens = []
    if tokens:
        yield LogicalLine([*tokens, END], first, tuple(breaks))


def _starts_a_statement(found: list[str], previous: str) -> bool:
    """Whether a line clearly starts a new statement, even though a bracket is still open.

    Without this, one missing bracket would swallow the rest of the file.
    """
    if found[0] in KEYWORDS and len(found) > 1 and found[1][0] not in ",)]=[(+-*/<>:&^|":
        return True
    is_complete = previous[-1] not in "([,:=+-*/<>~&^|"
    return is_complete and "=" in found and name_of(found[0]) is not None


def bracket_fault(tokens: list[str]) -> tuple[str, int] | None:
    """What is wrong with a statement's brackets, if anything, and at which token."""
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token in _CLOSERS:
            opened.append(index)
        elif token in _BRACKETS:
            if not opened:
                return f"this {token!r} closes nothing", index
            opener = tokens[opened.pop()]
            if _CLOSERS[opener] != token:
                return f"{opener!r} is closed by {token!r}", index
    return (f"this {tokens[opened[-1]]!r} is never closed", opened[-1]) if opened else None


def check_bracket_depth(tokens: list[str]) -> None:
    depth = deepest = 0
    for token in tokens:
        if token in _BRACKETS:
            depth += 1 if token in _CLOSERS else -1
            deepest = max(depth, deepest)
    limits.check("bracket_depth", deepest, "levels of brackets")


def is_number(token: str) -> bool:
    return token[:1] in DIGITS or (token[:1] == "." and len(token) > 1)


def is_text(token: str) -> bool:
    return token[:1] == '"' and len(token) > 1


def name_of(token: str) -> str | None:
    """The name that a token spells, or None if it is something else."""
    if token.isidentifier():
        return None if token == "_" else token
    if token[:1] == "`":
        return _ESCAPE.sub(_unescape, token[1:-1]) or None
    return token if token[:1].isalpha() and not stray_character(token) else None


def label_of(token: str) -> str | None:
    """The label that a token spells: a name, or text in double quotes."""
    return _ESCAPE.sub(_unescape, token[1:-1]) if is_text(token) else name_of(token)


def quote_label(label: str) -> str:
    """A label as the language spells it: bare if that is safe, else in double quotes."""
    if quote(label) == label and label not in ("signed", "reset", "for", "to"):
        return label
    label = label.replace("\\u{", "\\u{5c}u{")
    escaped = (c if c.isprintable() and c != '"' else f"\\u{{{ord(c):x}}}" for c in label)
    return f'"{"".join(escaped)}"'


def stray_character(token: str) -> str:
    """The first character that cannot be part of a bare name, or nothing."""
    return next((c for c in token if not (c.isalnum() or f"a{c}".isidentifier())), "")


def _unescape(escape: re.Match[str]) -> str:
    code = int(escape[1], 16)
    return chr(code) if code <= 0x10FFFF else escape[0]


def quote(name: str) -> str:
    """A name as the language spells it: bare if that is safe, else in backticks."""
    if name.isidentifier() and name.isprintable() and name != "_" and name not in KEYWORDS:
        return name
    name = name.replace("\\u{", "\\u{5c}u{").replace("`", "\\u{60}")
    if not name.isprintable():
        name = "".join(c if c.isprintable() else f"\\u{{{ord(c):x}}}" for c in name)
    return f"`{name}`"


class ParseError(CircuitError):
    """A mistake of syntax at token number `index` of its statement."""

    def __init__(self, message: str, index: int) -> None:
        super().__init__(message)
        self.index = index
