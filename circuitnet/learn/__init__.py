"""Circuits from examples: weights that are found instead of chosen, and then checked exactly."""

from circuitnet.learn.backpropagation import Epoch, mlp
from circuitnet.learn.examples import Examples, examples_of
from circuitnet.learn.fit import Fit, Progress, Update
from circuitnet.learn.perceptron_rule import perceptron
from circuitnet.learn.search import circuit
from circuitnet.learn.separation import Separation, separable

__all__ = [
    "Epoch",
    "Examples",
    "Fit",
    "Progress",
    "Separation",
    "Update",
    "circuit",
    "examples_of",
    "mlp",
    "perceptron",
    "separable",
]
