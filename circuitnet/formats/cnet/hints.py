"""The wording of syntax errors, with advice on what to write instead.

Most unexpected tokens are habits from Python, Verilog or a textbook's Boolean algebra, or
characters pasted from a document. The tables here map each of those to the way that `.cnet` says
the same thing.
"""

from __future__ import annotations

from collections.abc import Container, Sequence

from circuitnet.formats.cnet.lexer import END, is_number, is_text, name_of, stray_character
from circuitnet.formats.cnet.syntax import NEGATE, SIGNAL

DOT_EXAMPLE = 'dot takes a bus and then its weights in quotes, as in y = dot(x, "2 -1 _ 0.5") > 1'
HEADER_EXAMPLE = "'circuit name(a, b) -> y'"
FOREIGN_KEYWORDS = {
    word: advice
    for words, advice in {
        "def module chip function entity": f"a circuit starts with {HEADER_EXAMPLE}",
        "import include from": 'to call another file\'s circuits, write use "file.cnet"',
        "return": "outputs are named in the header, and driven like any signal: y = ...",
        "wire let var assign reg": "a signal needs no declaration: write y = ...",
        "input output inputs outputs in out": f"ports are declared in the header: {HEADER_EXAMPLE}",
        "end endmodule endcircuit": "a circuit ends at the next one, or with the file",
        "if else": "to choose between signals, write y = mux(sel, a, b)",
        "always posedge clock clk": "q = dff(d) stores d each cycle, dff(d, clock=c) when c rises",
        "for while": "a call on buses is repeated for each bit, so there are no loops",
    }.items()
    for word in words.split()
}

_ADVICE = {
    token: advice
    for tokens, advice in {
        "&& ∧": "AND is written a & b",
        "|| ∨": "OR is written a | b",  # noqa: RUF001
        "⊕ ⊻": "XOR is written a ^ b",
        "! ¬ ˜ ∼": "NOT is written ~a",  # noqa: RUF001
        "↑ ⊼": "NAND is written ~(a & b)",
        "↓ ⊽": "NOR is written ~(a | b)",
        "⊙": "XNOR is written ~(a ^ b)",
        "==": "no one neuron can test that: write equal(a, b)",
        "!= ≠": "no one neuron can test that: write not(equal(a, b)), or a ^ b for two bits",
        "?": "to choose between signals, write mux(sel, a, b)",
        "<< >>": "to shift, join a slice: [0, a[0:7]] moves 8 bits up",
        "** %": "arithmetic has only + - * / and //",
        ";": "a statement ends with its line",
        "{ }": "a circuit needs no braces, and [a, b] joins signals",
        "\\": "a statement goes on only while a bracket is open",
        ".": "AND is written a & b, and a name with a dot goes in backticks",
        "'": "a path goes in double quotes, and an odd name in backticks",
        "“ ” ‘ ’": 'type a straight quote, "',  # noqa: RUF001
        "− – —": "type a plain minus, -",  # noqa: RUF001
        "× · ⋅ •": "type & for AND, or * to multiply by a number",
        "≥ =>": "type >=",
        "≤ =<": "type <=",
        "→": "type ->",
        "\ufffd \0": "save the file as UTF-8 text",
    }.items()
    for token in tokens.split(" ")
}
_INFIX_GATES = {
    "and": "a & b",
    "or": "a | b",
    "xor": "a ^ b",
    "nand": "~(a & b)",
    "nor": "~(a | b)",
    "xnor": "~(a ^ b)",
}
_REDUCTIONS = {"&": "and_reduce", "|": "or_reduce", "^": "parity"}
_PRIMES = frozenset("'’′")  # noqa: RUF001
_GOES_ON = "; to go on over several lines, put the whole right side in round brackets"


def unexpected(tokens: list[str], index: int, wanted: str) -> str:
    """The message for finding `tokens[index]` where `wanted` should stand."""
    token = tokens[index]
    if token == END:
        hint = _GOES_ON if index and tokens[index - 1] in _REDUCTIONS else ""
        return f"expected {wanted}, but the line ends{hint}"
    if token in ("`", '"'):
        return f"this {token} is never closed"
    if token == "``":
        return "a name cannot be empty"
    if token == "=>" and wanted.startswith("'->'"):
        return f"expected {wanted}, not '=>'"
    is_word = token[0] > "\x7f" or token[0].isalpha() or token[0] == "_"
    stray = stray_character(token) if is_word else ""
    odd = stray or token
    if odd in _PRIMES and (advice := _after_prime(tokens, index, odd)):
        return f"unexpected {odd!r}; {advice}"
    if odd in _ADVICE:
        return f"unexpected {odd!r}; {_ADVICE[odd]}"
    if stray:
        return f"unexpected {stray!r} (U+{ord(stray):04X}); a name that holds it goes in backticks"
    return f"expected {wanted}, not {token!r:.60}{_hint(tokens[:index], token, tokens[index + 1])}"


def _after_prime(tokens: list[str], index: int, prime: str) -> str:
    """Advice for a textbook's `c'` or Verilog's `1'b0`, or nothing if this opens a quotation."""
    # A prime that is not ASCII is a part of the word before it.
    before = tokens[index].partition(prime)[0] or (tokens[index - 1] if index else "")
    if is_number(before):
        return "a number needs no width: write 1, 0b1010 or 0x2f"
    if "=" not in tokens[:index]:
        return ""
    if name_of(before):
        return f"NOT is written ~{before:.60}"
    return {")": "NOT is written ~(...)", "]": "NOT is written ~a[0]"}.get(before, "")


def _hint(earlier: list[str], token: str, after: str) -> str:
    before = earlier[-1] if earlier else ""
    follows_value = before in (")", "]") or name_of(before) is not None
    if token == "/" and "=" in earlier and not follows_value:
        return "; NOT is written ~a"
    if token in ("//", "/") or "//" in earlier:
        return "; a comment starts with #"
    if token.lower() in _INFIX_GATES:
        return f"; write {_INFIX_GATES[token.lower()]}, or {token.lower()}(a, b)"
    if before.lower() == "not" and (name_of(token) or token == "~"):
        return "; write ~a, or not(a)"
    if token == "~" and after in _REDUCTIONS:
        return f"; write ~(a {after} b)"
    if token in _REDUCTIONS and not earlier:
        return _GOES_ON
    if token in _REDUCTIONS and before in ("=", "(", ",", "~"):
        return f"; for the bits of one bus, write {_REDUCTIONS[token]}(x)"
    if token == "_":
        return "; '_' only drops an output"
    if token == "[" and before == ")":
        return "; give the result a name, then take its bits"
    if is_text(token):
        return "; an odd name goes in backticks"
    if is_number(before) and name_of(token):
        return "; is a '*' or a ',' missing?"
    if "=" in earlier and follows_value and (name_of(token) or token in ("(", "~")):
        return "; is an '&' or a ',' missing?"
    return ""


def not_a_bit(formula: Sequence[str]) -> str:
    """The message for arithmetic on signals that stands where a signal should."""
    used = set(formula) - {SIGNAL}
    neuron = "for a neuron, add a comparison such as '> 0'"
    if used == {"+"}:
        return (
            "a sum of signals is not a bit; for OR, write a | b; to add numbers, call adder(a, b);"
            f" {neuron}"
        )
    if used == {"*"}:
        return (
            "a product of signals is not a bit; for AND, write a & b; to multiply numbers,"
            " call multiplier(a, b)"
        )
    if used == {"+", "*"}:
        return "a sum of products is written with & for AND and | for OR, as in a & b | c"
    if used == {NEGATE}:
        return f"a negative signal is not a bit; for NOT, write ~a; {neuron}"
    return f"a sum of signals is not a bit; {neuron}"


def meant_by(name: str, signals: Container[str]) -> str:
    """The end of the message for a name that nothing drives, if the name tells of a habit."""
    if name.lower() in ("true", "false"):
        return f"; write {int(name.lower() == 'true')}"
    factors = name.split("·") if "·" in name else list(name)
    if 1 < len(set(factors)) == len(factors) and all(factor in signals for factor in factors):
        return f"; AND is written {' & '.join(factors)}"
    return ""
