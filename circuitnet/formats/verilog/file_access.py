"""Taking from a stranger's Verilog its means to have Yosys open a file outside the scratch folder.

This is for systems that cannot confine the process itself. Only `` `include `` and `$readmemh` open
files. Each is kept where it names a file plainly, and is otherwise renamed, which is harmless in a
comment and an error anywhere else. So nothing here depends on telling comments from code.
"""

from __future__ import annotations

import re

from circuitnet.model.errors import CircuitError, Problem, Source

_INCLUDE = re.compile(r'(?<![\w$])include(?![\w$]|\s*"[0-9]+\.s?v")')
# The start of the word counts too, since a macro after it could give the rest.
_READ_MEMORY = re.compile(
    r"\$(?:r(?:e(?:a(?:d(?:m(?:e(?:m[hb]?)?)?)?)?)?)?)?(?![\w$])"
    r'(?:\s*\(\s*(?P<joined>\{"\./",\s*)?"(?P<name>[\w.][\w ./-]*)"\s*(?(joined)\})\s*,)?'
)
_BUILDS_WORDS = re.compile(r"``|`define[ \t]+\S*\(")


def without_outside_files(text: str, source: Source, folders_up: int) -> str:
    """The text for Yosys to read. A data file may lie at most `folders_up` above it."""
    if found := _BUILDS_WORDS.search(text):
        message = "a submission's macros cannot take arguments or join words, except on Linux"
        raise CircuitError(Problem(message, source, text.count("\n", 0, found.start()) + 1))

    def checked(found: re.Match[str]) -> str:
        is_plain = found["name"] and found["name"].count("..") <= folders_up
        return found[0] if is_plain else "$needs_a_plain_file_name_" + found[0][1:]

    return _READ_MEMORY.sub(checked, _INCLUDE.sub("include_needs_a_plain_file_name", text))
