"""The Hack assembler, which turns a program's text into 16-bit words.

It makes two passes. The first finds the address of each `(LABEL)`. The second encodes each `@value`
and `destination=computation;jump`, and gives new variables addresses from 16 upward.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from circuitnet.formats.hack_binary import HACK_WIDTH, read_words
from circuitnet.model.errors import CircuitError, Problem, Problems, Source, suggest
from circuitnet.system.files import PathLike, read_source

SCREEN, KEYBOARD, ROM_WORDS = 16384, 24576, 32768
_FIRST_VARIABLE = 16
PREDEFINED = {
    **{f"R{number}": number for number in range(16)},
    "SP": 0,
    "LCL": 1,
    "ARG": 2,
    "THIS": 3,
    "THAT": 4,
    "SCREEN": SCREEN,
    "KBD": KEYBOARD,
}
# For each computation on D and A, the ALU's six control bits: zx, nx, zy, ny, f, no.
_ALU_BITS = {
    "0": 0b101010,
    "1": 0b111111,
    "-1": 0b111010,
    "D": 0b001100,
    "A": 0b110000,
    "!D": 0b001101,
    "!A": 0b110001,
    "-D": 0b001111,
    "-A": 0b110011,
    "D+1": 0b011111,
    "A+1": 0b110111,
    "D-1": 0b001110,
    "A-1": 0b110010,
    "D+A": 0b000010,
    "D-A": 0b010011,
    "A-D": 0b000111,
    "D&A": 0b000000,
    "D|A": 0b010101,
}
# The operands of +, & and | may come in either order, so A+D is D+A, and 1+D is D+1.
_ALU_BITS |= {text[::-1]: bits for text, bits in _ALU_BITS.items() if text[1:2] in ("+", "&", "|")}
_READS_M = 0b1000000  # the bit above those six, which gives the ALU M in place of A
_COMPUTATIONS = _ALU_BITS | {
    text.replace("A", "M"): _READS_M | bits for text, bits in _ALU_BITS.items() if "A" in text
}
_DESTINATIONS = {"A": 4, "D": 2, "M": 1}
_JUMPS = {"JGT": 1, "JEQ": 2, "JGE": 3, "JLT": 4, "JNE": 5, "JLE": 6, "JMP": 7}
_SYMBOL = re.compile(r"[A-Za-z_.$:][A-Za-z0-9_.$:]*")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


def assemble(text: str, name: str = "<text>") -> list[int]:
    """Assemble Hack source `text`, and return its instructions as a list of 16-bit words.

    Mistakes are reported together in one `CircuitError`, each with `name` and its line.

    >>> assemble("@7")
    [7]
    """
    problems = Problems(Source(name, text))
    symbols, instructions = _find_labels(text.removeprefix("\ufeff"), problems)
    variables: dict[str, int] = {}
    words = []
    for line, instruction in instructions:
        with problems.at(line):
            if instruction[0] == "@":
                words.append(_address(instruction[1:].strip(), symbols, variables))
            else:
                words.append(_computation("".join(instruction.split())))
    problems.check()
    return words


def read_program(path: PathLike) -> list[int]:
    """Return the words of a program file: assembly in `.asm`, or binary digits in `.hack`."""
    path = Path(path)
    kind = path.suffix.lower()
    if kind == ".asm":
        words = assemble(read_source(path).text, str(path))
    elif kind == ".hack":
        words, width = read_words(path)
        if width != HACK_WIDTH:
            raise _file_error(path, f"an instruction has {HACK_WIDTH} binary digits, not {width}")
    else:
        hint = "; a circuit goes after --circuit" if kind in (".cnet", ".hdl") else ""
        raise _file_error(path, f"a program is an .asm or a .hack file{hint}")
    if not words:
        raise _file_error(path, "there are no instructions in it")
    return words


def _file_error(path: Path, message: str) -> CircuitError:
    return CircuitError(Problem(message, Source(str(path))))


def _statements(text: str, problems: Problems) -> Iterator[tuple[int, str]]:
    def line_ends(comment: re.Match[str]) -> str:
        if comment[0].startswith("/*") and not comment[0][2:].endswith("*/"):
            problems.add("this comment has no closing */", text.count("\n", 0, comment.start()) + 1)
        return "\n" * comment[0].count("\n") or " "  # so that @1/* */2 is not @12

    for line, statement in enumerate(_COMMENT.sub(line_ends, text).split("\n"), 1):
        if statement := statement.strip():
            yield line, statement


def _find_labels(text: str, problems: Problems) -> tuple[dict[str, int], Sequence[tuple[int, str]]]:
    """The predefined symbols with the labels, and each instruction with its line."""
    symbols = dict(PREDEFINED)
    declared: dict[str, int] = {}
    instructions: list[tuple[int, str]] = []
    for line, statement in _statements(text, problems):
        if statement[0] != "(":
            if len(instructions) == ROM_WORDS:
                problems.add(f"the ROM is full: it holds {ROM_WORDS:,} instructions", line)
                problems.check()
            instructions.append((line, statement))
            continue
        with problems.at(line):
            if statement[-1] != ")":
                raise CircuitError("a label is a name in brackets, alone on its line, as in (LOOP)")
            label = _symbol(statement[1:-1].strip())
            if label in symbols:
                where = f"on line {declared[label]}" if label in declared else "by the language"
                raise CircuitError(f"{label!r:.60} is already defined {where}")
            symbols[label], declared[label] = len(instructions), line
    return symbols, instructions


def _symbol(text: str) -> str:
    if not _SYMBOL.fullmatch(text):
        raise CircuitError(
            f"{text[:60]!r} is not a name: those have letters, digits and _ . $ :"
            " and do not start with a digit"
        )
    return text


def _address(text: str, symbols: dict[str, int], variables: dict[str, int]) -> int:
    if not text or re.fullmatch(r"[-+]?[0-9][0-9.]*|0[xXbB][0-9A-Fa-f]+", text):
        if not re.fullmatch(r"0*[0-9]{1,5}", text) or int(text[-5:]) >= ROM_WORDS:
            hint = f"; write @{text[1:]:.10}, then A=-A" if text.startswith("-") else ""
            raise CircuitError(f"@ takes a name, or a decimal number from 0 to 32767{hint}")
        return int(text[-5:])
    if text in symbols:
        if symbols[text] >= ROM_WORDS:
            raise CircuitError(f"the label {text!r:.60} is past the end of the ROM")
        return symbols[text]
    address = variables.setdefault(_symbol(text), _FIRST_VARIABLE + len(variables))
    if address >= SCREEN:
        raise CircuitError(f"there is no room left in RAM for the variable {text!r:.60}")
    return address


def _computation(text: str) -> int:
    """Encode `destination=computation;jump`, in which the destination and jump are optional."""
    rest, semicolon, jump = text.partition(";")
    destination, equals, computation = rest.rpartition("=")
    stores = set(destination)
    if equals and not (stores and stores <= _DESTINATIONS.keys()):
        hint = _capitals(destination, stores and set(destination.upper()) <= _DESTINATIONS.keys())
        raise CircuitError(f"a result goes to A, D, M or several, not to {destination!r:.60}{hint}")
    if len(stores) < len(destination):
        raise CircuitError(f"the destination {destination!r:.60} names a register twice")
    if computation not in _COMPUTATIONS:
        raise CircuitError(_cannot_compute(computation, alone=computation == text))
    if semicolon and jump not in _JUMPS:
        hint = suggest(jump, _JUMPS) if jump else "; an instruction does not end with a semicolon"
        raise CircuitError(f"the jumps are {', '.join(_JUMPS)}, not {jump!r:.60}{hint}")
    stored = sum(_DESTINATIONS[register] for register in stores)
    return 0b111 << 13 | _COMPUTATIONS[computation] << 6 | stored << 3 | _JUMPS.get(jump, 0)


def _capitals(text: str, would_help: object) -> str:
    return f"; write it in capitals: {text.upper():.60}" if would_help else ""


def _cannot_compute(text: str, alone: bool) -> str:
    if alone and text.upper() in _JUMPS:
        return f"a jump follows a computation, as in 0;JMP or D;{text.upper()}"
    if alone and len(text) > 3:
        return "expected @value, (LABEL) or destination=computation;jump"
    hint = _capitals(text, text.upper() in _COMPUTATIONS)
    if not hint and (number := re.search(r"[0-9]{2,5}|[2-9]", text)):
        hint = f"; its only constants are 0, 1 and -1, so put {number[0]} in A with @{number[0]}"
    elif not hint and {"A", "M"} <= set(text):
        hint = "; it reads A or M, never both"
    return f"the ALU cannot compute {text!r:.60}{hint}"
