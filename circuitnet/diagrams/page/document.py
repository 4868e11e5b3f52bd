"""Assembling the picture, the data, the style sheet and the script into one HTML file.

A content security policy lets the browser run only that very script, and load nothing.
"""

from __future__ import annotations

import hashlib
import json
import zlib
from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template

from circuitnet.diagrams.layout.boxes import LabelledScene
from circuitnet.diagrams.page.data import page_data
from circuitnet.model.errors import printable
from circuitnet.simulation.simulator import Simulator

# These files are joined into one script, in this order, so each can use the names of the others.
_SCRIPTS = (
    *("simulator", "rows", "numbers", "values", "playback", "state", "hierarchy", "wiring"),
    *("elements", "fields", "viewport", "lettering", "picture", "explorer", "card", "pointing"),
    *("ports", "navigation", "search", "inspector", "timing", "memories", "clock", "controls"),
    *("address", "main"),
)
_NOTEBOOK_HEIGHT = 640  # pixels


def page(labelled: LabelledScene, simulator: Simulator | None) -> str:
    """Return the page's HTML.

    The page starts from the values in `labelled`, or else from zeros. `simulator` holds what
    earlier rows stored, if any were run.
    """
    data = page_data(labelled, simulator)
    first = data["levels"][0]["pictures"][0]
    svg = first.pop("svg")  # It stands in the HTML, so that it shows where scripts do not run.
    packed = zlib.compress(json.dumps(data, separators=(",", ":")).encode(), level=3)
    script = "\n".join(_resource(f"{name}.js") for name in _SCRIPTS)
    style = _resource("page.css")
    return Template(_resource("page.html")).substitute(
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)};"
        " img-src data:; base-uri 'none'; form-action 'none'",
        title=escape(printable(labelled.scene.title)),
        summary=escape(first["summary"]),
        svg=svg,
        data=b64encode(packed).decode(),  # Base 64 also keeps every name from being read as markup.
        script=script,
        style=style,
    )


def embedded(html: str, title: str, svg: str) -> str:
    """A page in a frame, for a notebook. The sandbox keeps its script away from the notebook.

    A notebook that is not trusted removes frames, and then shows the `svg` that lies behind it.
    """
    name, layer = escape(printable(title)), "grid-area:1/1"
    return (
        f'<div style="display:grid;grid-template-columns:100%"><img alt="{name}"'
        f' style="{layer};max-width:100%;max-height:{_NOTEBOOK_HEIGHT}px"'
        f' src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'
        f'<iframe title="{name}" sandbox="allow-scripts" width="100%" height="{_NOTEBOOK_HEIGHT}"'
        f' style="{layer};position:relative;box-sizing:border-box;border:1px solid #d5dae1"'
        f' srcdoc="{escape(html)}"></iframe></div>'
    )


def _resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    """The hash by which a content security policy allows exactly this text."""
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
