"""Inputs to learn from."""

from itertools import product

import numpy as np


def cube(bits):
    """Every row of so many bits, counting upward."""
    return np.array(list(product([0, 1], repeat=bits)))
