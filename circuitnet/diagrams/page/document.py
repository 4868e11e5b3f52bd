"""Putting the picture, the data, the style and the script together in one HTML file."""

from __future__ import annotations

import hashlib
import json
import zlib
from base64 import b64encode
from html import escape
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

from circuitnet.diagrams.page.data import page_data
from circuitnet.model.errors import printable

if TYPE_CHECKING:
    from circuitnet.diagrams.diagram import Diagram

# They run as one module, in this order.
_SCRIPTS = (
    *("simulator", "numbers", "playback", "state"),
    *("elements", "viewport", "ports", "card", "picture", "pointing", "main"),
)


def page(diagram: Diagram) -> str:
    """The page's HTML. It starts from the diagram's inputs, or else from zeros."""
    scene, svg = diagram.scene, diagram.live_svg()
    data = json.dumps(page_data(diagram), separators=(",", ":"))
    script = "\n".join(_resource(f"{name}.js") for name in _SCRIPTS)
    style = _resource("page.css")
    return Template(_resource("page.html")).substitute(
        policy=f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)};"
        " img-src data:; base-uri 'none'; form-action 'none'",
        title=escape(printable(scene.title)),
        summary=escape(printable(scene.subtitle)),
        svg=svg[svg.index("<svg") :],
        # Base 64 also keeps every name from being read as markup.
        data=b64encode(zlib.compress(data.encode(), level=3)).decode(),
        script=script,
        style=style,
    )


def _resource(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    """How a content security policy allows exactly this text."""
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
