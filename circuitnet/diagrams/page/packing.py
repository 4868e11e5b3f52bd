"""Numbers and signals in the forms that the page's script reads from JSON."""

from __future__ import annotations

from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from circuitnet.model.encodings import Encoding, Listed, Steps
from circuitnet.model.errors import printable
from circuitnet.model.indexing import Indices

Record = dict[str, Any]


def gaps(numbers: ArrayLike) -> Record:
    """An array as the differences between neighbours. Those repeat, so they compress well."""
    return {"gaps": np.diff(np.asarray(numbers, np.int64).ravel(), prepend=0).tolist()}


def digits(number: int) -> str:
    """An integer as text. JSON would round a large one, and `str` refuses a very large one."""
    return f"{Decimal(number):f}"


def signal(name: str, nodes: Indices, encoding: Encoding | None = None) -> Record:
    """Named nodes and, as values.js reads it, what their bits stand for."""
    record: Record = {"name": printable(name), "nodes": gaps(nodes)}
    if isinstance(encoding, Listed):
        record["encoding"] = {"items": list(map(printable, encoding.texts))}
    elif isinstance(encoding, Steps):
        fractions = [*map(digits, encoding.fractions(len(nodes)))]
        record["encoding"] = {"range": fractions, "places": encoding.places(len(nodes))}
    elif encoding:
        record["encoding"] = {"signed": True}
    return record
