"""Handing a graph to Graphviz: users' text as labels, and DOT as a picture."""

from __future__ import annotations

import shutil

import graphviz

from circuitnet.model.errors import printable
from circuitnet.model.limits import limits
from circuitnet.system.child import OutOfTime, python, run_child

# Far more than a picture can show, and well within the longest string that Graphviz reads.
_LONGEST_LINE = 500

# The pygraphviz wheel holds Graphviz as a library, with no program to run it.
_BUNDLED_DOT = """
import sys, pygraphviz
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""


def label(*lines: str) -> str:
    """A label that shows each line as it is written: no escape, entity or tag in it has effect."""
    cut = (line[:_LONGEST_LINE] + "..." * (len(line) > _LONGEST_LINE) for line in lines)
    escaped = (printable(line).replace("\\", "\\\\").replace("&", "&amp;") for line in cut)
    text: str = graphviz.nohtml("\\n".join(escaped))
    return text


def render(source: str, format: str) -> bytes:
    """DOT text laid out as `svg`, `png` or `pdf`, by the installed Graphviz or the bundled one."""
    dot = shutil.which("dot")
    command = [dot, f"-T{format}"] if dot else python(_BUNDLED_DOT, format)
    try:
        return run_child(command, source.encode(), limits.layout_seconds, "Graphviz")
    except OutOfTime as error:
        raise OutOfTime(
            f"{error} (circuitnet.limits.layout_seconds); a .dot file needs no layout"
        ) from None
