"""The least size of every small sum of products, by trying all cubes, prime or not.

A function is its truth table as an integer, and several outputs are their tables side by side.
"""

from functools import cache
from itertools import product

import numpy as np

import circuitnet as cn

TERM = 1000  # A size is so much for each term, and one for each literal.


@cache
def sizes(inputs, outputs=1):
    """The least size of each function, which is 16 bits at most."""
    rows, terms = 1 << inputs, []
    for cube in product((0, 1, None), repeat=inputs):
        fits = (all(bit in (None, v >> k & 1) for k, bit in enumerate(cube)) for v in range(rows))
        table = sum(fit << v for v, fit in enumerate(fits))
        for users in product((0, 1), repeat=outputs):
            tables = sum(table << rows * k for k, uses in enumerate(users) if uses)
            terms.append((tables, TERM + inputs - cube.count(None)))
    least = np.full(1 << rows * outputs, 10**9)
    least[0], functions = 0, np.arange(len(least))
    for tables, size in terms:
        np.minimum.at(least, functions | tables, least + size)
    return least


def least_size(inputs, ones, dont_cares=0, outputs=1):
    """The fewest terms and then literals, over every way to fill in the don't-cares."""
    least = sizes(inputs, outputs)
    return divmod(int(least[np.arange(len(least)) & ~dont_cares == ones].min()), TERM)


def pla_of(inputs, ones, dont_cares=0, outputs=1):
    """The function as a circuit, with a term for each row."""
    lines = [f".i {inputs}", f".o {outputs}"]
    for v in range(1 << inputs):
        places = [v + (k << inputs) for k in range(outputs)]
        marks = "".join("-" if dont_cares >> at & 1 else str(ones >> at & 1) for at in places)
        lines.append(f"{v:0{inputs}b}"[::-1] + " " + marks)
    return cn.parse("\n".join(lines), format="pla")
