"""Telling which neurons are *wide*, so that the engines add up their weights as arithmetic.

Most neurons are gates, and compile to one instruction or less. A neuron with hundreds of weights
would compile to five gates for every weight, so the engines keep it whole: `layers` multiplies
matrices, and `tape` and `jit` run a loop over tables. Only the weights decide which way is taken,
and both ways are exact.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import gcd

import numpy as np

from circuitnet.model.circuit import Circuit
from circuitnet.model.neuron import Neuron
from circuitnet.model.values import Array

# With fewer inputs, the loop would spend more time on each neuron than on its weights.
LEAST_INPUTS = 16
# Below this many terms in a whole circuit, gates compile within a blink and run sooner.
LEAST_TERMS = 4096
# The loop pays for each binary place. Weights such as 1, 2, 4, ... have too few ones in a place.
_LEAST_TERMS_A_PLACE = 4

# Every whole number below these has a float of its own, so sums that stay below are never rounded.
EXACT_IN_FLOAT32, EXACT_IN_FLOAT64 = 2**24, 2**53


@dataclass(frozen=True)
class WideNeurons:
    """A circuit's wide neurons, and for estimates of time their total size."""

    kinds: Array  # whether each of `circuit.neurons` is wide
    nodes: Array
    weights: int
    places: int  # the binary places of each one's weights, added up
    terms: int  # the ones in those places, about
    in_limbs: int  # the weights of those neurons whose sums no float can hold


def wide_neurons(circuit: Circuit) -> WideNeurons:
    """The neurons of a circuit that the engines do not turn into gates."""
    if wide_neurons not in circuit.derived:
        circuit.derived[wide_neurons] = _find(circuit)
    found: WideNeurons = circuit.derived[wide_neurons]
    return found


def _find(circuit: Circuit) -> WideNeurons:
    sizes = list(map(_size, circuit.neurons))
    if any(sizes):
        table = np.array([size or (0, 0, 0, 0) for size in sizes])
        totals = (np.bincount(circuit.kinds, minlength=len(sizes)) @ table).tolist()
        if totals[2] >= LEAST_TERMS:
            kinds = table[:, 0] > 0
            nodes = circuit.first_neuron + np.flatnonzero(kinds[circuit.kinds])
            return WideNeurons(kinds, nodes, *totals)
    return WideNeurons(np.zeros(len(sizes), bool), np.zeros(0, int), 0, 0, 0, 0)


def _size(neuron: Neuron) -> tuple[int, int, int, int] | None:
    """What a wide neuron adds to each total of `WideNeurons`. Any other has None."""
    if neuron.fan_in < LEAST_INPUTS:
        return None
    weights = summable_weights(neuron)
    sizes = np.abs(weights.compress(weights != 0))
    if len(sizes) < LEAST_INPUTS:
        return None
    total, balance, smallest = int(sizes.sum()), int(weights.sum()), int(sizes.min())
    least, most = (neuron.integer_bias + (balance + sign * total) // 2 for sign in (-1, 1))
    if -smallest < least <= 0 or 0 < most <= smallest:  # an OR or an AND, of any length
        return None
    unit = common_factor(sizes)
    sizes = sizes // unit if unit > 1 else sizes
    places = int(sizes.max()).bit_length()
    terms = int(np.bitwise_count(sizes).sum())
    if terms < _LEAST_TERMS_A_PLACE * places:
        return None
    return len(sizes), places, terms, neuron.fan_in * (neuron.reach >= EXACT_IN_FLOAT64)


def summable_weights(neuron: Neuron) -> Array:
    """A copy of the neuron's whole weights, in a type that holds any sum of them."""
    return neuron.integer_weights.astype(np.int64 if neuron.reach < 2**63 else object)


def common_factor(weights: Array) -> int:
    """The greatest common divisor, or 0 for zeros. A few weights usually settle it quickly."""
    guess = gcd(*weights[:LEAST_INPUTS].tolist())
    if guess == 1 or (guess and not (weights // guess * guess != weights).any()):
        return guess
    return gcd(*weights.tolist())
