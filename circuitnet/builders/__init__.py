"""Ready-made circuits of two-input NANDs, each a plain function: `adder(32)`, `mux()`."""

from circuitnet.builders.adders import (
    adder,
    adder_with_carry,
    fast_adder,
    full_adder,
    half_adder,
    multiplier,
    popcount,
    subtractor,
)
from circuitnet.builders.codes import bcd, decoder, encoder, seven_segment
from circuitnet.builders.comparisons import comparator, equal
from circuitnet.builders.gates import and_reduce, dmux, mux, or_reduce, parity, parity_checker, xor
from circuitnet.builders.registers import counter, register
from circuitnet.builders.registry import Builder, catalogue

__all__ = [
    "Builder",
    "adder",
    "adder_with_carry",
    "and_reduce",
    "bcd",
    "catalogue",
    "comparator",
    "counter",
    "decoder",
    "dmux",
    "encoder",
    "equal",
    "fast_adder",
    "full_adder",
    "half_adder",
    "multiplier",
    "mux",
    "or_reduce",
    "parity",
    "parity_checker",
    "popcount",
    "register",
    "seven_segment",
    "subtractor",
    "xor",
]
