"""What Yosys does not tell about `always` and `initial` blocks, found from their text."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from circuitnet.formats.verilog.macros import expanded
from circuitnet.formats.verilog.scanning import Definition, closing, names_in, refuse
from circuitnet.model.errors import Problem, listing

_ALWAYS = re.compile(r"\balways(?:_ff)?\s*@\s*(?=\()")
_NESTING = re.compile(r"\b(?:begin|case[xz]?|end|endcase)\b|[(;]")
_ELSE = re.compile(r"\s*(?::\s*\w+\s*)?else\b")
EDGE = re.compile(r"\b(?:pos|neg)?edge\b")
_HEAD = re.compile(r"\s*(?:(if)|for|foreach|while|repeat)\s*(?=\()")
_INDEX = re.compile(r"\s*(?=\[)")
_ASSIGNS = re.compile(r"\s*(<?=)(?!=)")
_REPORTING = re.compile(
    r"(?<![\w$\\])\$(?:dump\w+|f?monitor\w*|f?strobe[bho]?|f(?:display|write)[bho]?|fflush"
    r"|timeformat|(?P<stops>finish|stop|error|fatal))(?![\w$])\s*"
)
_INITIAL = re.compile(r"(?<![\w$\\])initial\b")
_LOOP = re.compile(r"\b(?:for|foreach|while|repeat)\b|`")
_INNER_EVENT = re.compile(r"(?:;|\bbegin|\bend|\belse)\s*@")
_WAIT = re.compile(r"@|#(?!\s*0\b)|\bwait\b")
_ASSIGNMENT = re.compile(r"[^=!]=(?!=)")
_WITHOUT_LIST = re.compile(r"\balways(?:_comb\b|\s*@\s*\*)")
_CASE = re.compile(r"(?<![\w$\\])(?:(unique|priority)\s+)?case[xz]?\s*(?=\()")
_BRANCH = re.compile(r"\b(?:if|case[xz]?|for|foreach|while|repeat)\b")
_FULL_ATTRIBUTE = re.compile(r"^(?:(?!//).)*\(\*[^*]*\bfull_case\b(?!\s*=\s*0)", re.MULTILINE)
_FULL_COMMENT = re.compile(r"/[/*]\s*(?:synopsys|synthesis|pragma)\b.*\bfull_case\b")
_ZEROING = re.compile(
    r"\bfor\s*\(\s*(?:int(?:eger)?\s+)?(?P<counter>\w+)\s*=[^;]*;"
    r"(?P<test>\s*(?P=counter)\s*<=?(?P<bound>[^;&|?]+));[^;()]*\)\s*(?P<begin>begin\s+)?"
    r"(?P<array>\w+)\s*\[\s*(?P=counter)\s*\]\s*<?=\s*"
    r"(?:[\w`]*'[bodh]?0+|0|\{[^{};]*\{1'b0\}\s*\})\s*;(?(begin)\s*end\b)"
)


def incomplete_lists(definition: Definition, signals: Collection[str]) -> Iterator[Problem]:
    """A warning for each block that reads one of `signals` and does not wait on it."""
    code = definition.code
    for start, events, body in event_blocks(code):
        if "*" in events or "`" in events or EDGE.search(events):
            continue
        text = code[body.start : body.stop]
        known = {*names_in(events), *_targets(text)}
        if missing := [name for name in names_in(text) if name in signals and name not in known]:
            yield definition.file.problem(
                f"this block reads {listing(missing)} without waiting on"
                f" {'it' if len(missing) == 1 else 'them'}; it is read as always @*, as in"
                " synthesis, and a simulator would differ; for a flip-flop, write posedge",
                definition.start + start,
            )


def reporting_calls(definition: Definition) -> Iterator[tuple[int, int]]:
    """The span of each call, such as `$dumpvars`, that only matters to a simulator.

    Outside an `always` block, `$error` and its kin are checks of parameters, which must still hold.
    """
    code = definition.code
    calls = list(_REPORTING.finditer(code))
    starts = re.finditer(r"\balways(?:_\w+)?\b", code) if calls else ()
    blocks = [range(found.end(), _statement_end(code, found.end())) for found in starts]
    for call in calls:
        if call["stops"] and not any(call.start() in block for block in blocks):
            continue
        stop = closing(code, call.end()) if code.startswith("(", call.end()) else call.end()
        yield definition.start + call.start(), definition.start + stop


def deferrable_writes(definition: Definition, array: str) -> list[int]:
    """The offsets of the `=` in clocked writes to an array, if `<=` would do the same for all.

    That is so when a block does not read the array once it has begun to write it.
    """
    code, found = definition.code, []
    mention = re.compile(rf"(?<![\w$.]){re.escape(array)}(?![\w$])")
    routines = re.finditer(r"\b(function|task)\b.*?\bend\1\b", code, re.DOTALL)
    if any(mention.search(routine[0]) for routine in routines):
        return []
    for _, events, body in event_blocks(code):
        writes, reads = [], []
        for use in mention.finditer(code, body.start, body.stop):
            at = use.end()
            while index := _INDEX.match(code, at):
                at = closing(code, index.end())
            assigns = _ASSIGNS.match(code, at)
            if assigns and assigns[1] == "=":
                writes.append(assigns.start(1))
            else:
                reads.append(use.start())
        if not writes:
            continue
        repeats = _LOOP.search(code, body.start, body.stop)
        last_safe = body.start if repeats else code.find(";", writes[0])
        if not EDGE.search(events) or any(read > last_safe for read in reads):
            return []
        found += writes
    # A macro or an included file may use the array where it cannot be seen.
    if found and len(mention.findall(expanded(definition).code)) > len(mention.findall(code)):
        return []
    return [definition.start + at for at in found]


def zeroing_loops(definition: Definition) -> Iterator[tuple[int, str, str]]:
    """The condition's place, the bound and the counter of each loop that first zeroes an array."""
    code, earlier = definition.code, ""
    for block in _INITIAL.finditer(code):
        text = code[block.end() : _statement_end(code, block.end())]
        for loop in _ZEROING.finditer(text):
            before, after = text[: loop.start()], text[loop.end() :]
            counter = re.search(rf"(\bfor\s*\(\s*)?\b{loop['counter']}\b", after)
            is_repeated = _LOOP.search(before) and loop["array"] in names_in(after)
            is_first = loop["array"] not in names_in(earlier + before) and not is_repeated
            if is_first and (not counter or counter[1]):
                yield (
                    definition.start + block.end() + loop.start("test"),
                    loop["bound"],
                    loop["counter"],
                )
        earlier += f"{text} "


def full_cases(definition: Definition) -> Iterator[tuple[int, bool]]:
    """Where each `case` starts that claims to list every value, and if that can save a latch.

    It cannot in a clocked block, or where the block begins by assigning all that the `case` does.
    """
    code = definition.code
    text = definition.file.source.text[definition.start : definition.stop]
    if not re.search("full_case|unique|priority", text):
        return
    blocks = [(bool(EDGE.search(events)), body.start) for _, events, body in event_blocks(code)]
    blocks += [(False, found.end()) for found in _WITHOUT_LIST.finditer(code)]
    for is_clocked, start in blocks:
        for case in _CASE.finditer(code, start, _statement_end(code, start)):
            arms = closing(code, case.end())
            # Attributes and comments are blank in the code, so they are looked up in the text.
            before = text[len(code[: case.start()].rstrip()) : case.start()]
            after = text[arms : len(code) - len(code[arms:].lstrip())]
            if case[1] or _FULL_ATTRIBUTE.search(before) or _FULL_COMMENT.search(after):
                opening = _BRANCH.split(code[start : case.end()], maxsplit=1)[0]
                given = _targets(opening.replace("]", ")"))  # which leaves out parts of variables
                assigned = _targets(code[arms : _statement_end(code, case.start())])
                yield definition.start + case.start(), not (is_clocked or assigned <= given)


def _targets(code: str) -> set[str]:
    """The variables that these statements assign, whole or in part."""
    joined = " ".join(re.findall(r"\{([^;=]*)\}\s*<?=(?!=)", code))
    return {*re.findall(r"(?<![\w$])(\w+)(?:\s*\[[^;=]*\])?\s*<?=(?!=)", code), *names_in(joined)}


def refuse_waiting(definition: Definition) -> None:
    """Refuse blocks that let time pass, as a test bench's do. slang would ignore the waiting."""
    code, found = definition.code, []
    for block in re.finditer(r"\balways\b(?!\s*[@`])", code):
        found.append((block.start(), "an always block must begin with @, as in always @*"))
    for _, _, body in event_blocks(code):
        if event := _INNER_EVENT.search(code, body.start, body.stop):
            found.append((event.end(), "a block can wait with @ only at its start"))
    for block in _INITIAL.finditer(code):
        stop = _statement_end(code, block.end())
        if (wait := _WAIT.search(code, block.end(), stop)) and _ASSIGNMENT.search(
            code, wait.end(), stop
        ):
            found.append((wait.start(), "an initial block gives first values, and cannot wait"))
    if found:
        at, message = min(found)
        advice = "if this is a test bench, load the module that it tests"
        raise refuse(definition.file, definition.start + at, f"{message}; {advice}")


def event_blocks(code: str) -> Iterator[tuple[int, str, range]]:
    """For each block that waits on a list: where it starts, the list, and its statement's span."""
    for found in _ALWAYS.finditer(code):
        start = closing(code, found.end())
        yield found.start(), code[found.end() : start], range(start, _statement_end(code, start))


def branches(code: str, at: int) -> list[range]:
    """The spans of the one or two statements of the `if` that starts here, if one does."""
    head = _HEAD.match(code, at)
    if not (head and head[1]):
        return []
    start = closing(code, head.end())
    inner = start
    while (loop := _HEAD.match(code, inner)) and not loop[1]:
        inner = closing(code, loop.end())
    nested = branches(code, inner)
    stop = nested[-1].stop if nested else _statement_end(code, inner, with_else=False)
    if otherwise := _ELSE.match(code, stop):
        chain = branches(code, otherwise.end())
        end = chain[-1].stop if chain else _statement_end(code, otherwise.end(), with_else=False)
        return [range(start, stop), range(otherwise.end(), end)]
    return [range(start, stop)]


def blocks_without_list(code: str) -> Iterator[range]:
    """The span of the statement of each `always @*` and `always_comb`."""
    for found in _WITHOUT_LIST.finditer(code):
        yield range(found.end(), _statement_end(code, found.end()))


def loops(code: str, body: range) -> Iterator[range]:
    """The span of each loop in a block."""
    for found in _LOOP.finditer(code, body.start, body.stop):
        if found[0] != "`":
            yield range(found.start(), _statement_end(code, found.end()))


def _statement_end(code: str, at: int, *, with_else: bool = True) -> int:
    depth = 0
    while token := _NESTING.search(code, at):
        word = token[0]
        at = closing(code, token.start()) if word == "(" else token.end()
        depth += word.startswith(("begin", "case")) - word.startswith("end")
        if depth <= 0 and word != "(" and not (with_else and _ELSE.match(code, at)):
            break
    return at
