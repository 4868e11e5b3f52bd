"""Circuits from examples: weights that are found instead of chosen, and then checked exactly."""

from circuitnet.learn.examples import Examples, examples_of
from circuitnet.learn.fit import Fit, Progress

__all__ = ["Examples", "Fit", "Progress", "examples_of"]
