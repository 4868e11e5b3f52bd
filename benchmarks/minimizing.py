"""Minimal sums of products, beside Espresso (through PyEDA) and SymPy's SOPform."""

import random
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import circuitnet as cn
from benchmarks.measure import Row, Unavailable, best, duration


def _random(inputs: int, ones: float, dont_cares: float = 0) -> str:
    weights = 1 - ones - dont_cares, ones, dont_cares
    return "".join(random.Random(0).choices("01-", weights, k=2**inputs))


# A function has a character for each row: 0, 1 or -.
FUNCTIONS = {
    "8 inputs, random": _random(8, 0.5),
    "9sym": "".join(str(int(3 <= row.bit_count() <= 6)) for row in range(512)),
    "10 inputs, random": _random(10, 0.5),
    "10 inputs, a third don't-cares": _random(10, 1 / 3, 1 / 3),
    "10 inputs, 80% ones": _random(10, 0.8),
}


def _ours(table: str, inputs: int) -> cn.Equations:
    cubes = "".join(f"{row:0{inputs}b} {value}\n" for row, value in enumerate(table))
    with warnings.catch_warnings(action="ignore", category=cn.CircuitWarning):
        return cn.minimize(cn.parse(f".i {inputs}\n.o 1\n{cubes}", format="pla"))


def _espresso(table: str, inputs: int) -> int:
    from pyeda.boolalg import espresso

    # A literal is 1 if it is inverted and 2 if it is plain, and a don't-care is 2.
    cover = {
        (tuple(1 + (row >> at & 1) for at in range(inputs)), ("01-".index(value),))
        for row, value in enumerate(table)
        if value != "0"
    }
    return len(espresso.espresso(inputs, 1, cover, intype=espresso.FTYPE | espresso.DTYPE))


def _sympy(table: str, inputs: int) -> int:
    from sympy import SOPform, symbols

    ones, dont_cares = ([row for row, v in enumerate(table) if v == value] for value in "1-")
    return len(SOPform(symbols(f"x:{inputs}"), ones, dont_cares).args)


def _timed(job: Callable[[], Any]) -> tuple[Any, str]:
    results = []
    seconds = best(lambda: results.append(job()), 1)
    return results[0], duration(seconds)


def rows() -> Iterator[Row]:
    try:
        for method in (_ours, _espresso, _sympy):  # so that no import is timed
            method("01111110", 3)
    except ImportError as error:
        raise Unavailable(f"{error.name} is not installed") from None
    for work, table in FUNCTIONS.items():
        inputs = len(table).bit_length() - 1
        found, time = _timed(partial(_ours, table, inputs))
        ours = f"{found.terms} terms, {'proved' if found.proved else 'not proved'}, {time}"
        # SymPy takes minutes on 9sym.
        peers = {"Espresso": _espresso} | ({"SymPy": _sympy} if inputs <= 8 else {})
        for name, peer in peers.items():
            terms, time = _timed(partial(peer, table, inputs))
            yield Row(work, ours, f"{name} {terms} terms, {time}", found.terms / terms, at_most=1)
