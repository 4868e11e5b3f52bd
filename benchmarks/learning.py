"""Learning, beside scikit-learn's `MLPClassifier` and the times that are allowed."""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from benchmarks.measure import Row, Unavailable, best, faster, within
from circuitnet import learn


def cube(bits: int) -> np.ndarray:
    return np.array(list(product([0, 1], repeat=bits)))


def classifier(x: np.ndarray, y: np.ndarray, hidden: int, epochs: int) -> None:
    """The same work: plain gradient descent on all rows at once, with no early stop."""
    try:
        from sklearn.neural_network import MLPClassifier
    except ImportError:
        raise Unavailable("install the `benchmark` extra for scikit-learn") from None
    model = MLPClassifier(
        (hidden,),
        "logistic",
        solver="sgd",
        alpha=0,
        batch_size=len(x),
        learning_rate_init=0.1,
        momentum=0,
        max_iter=epochs,
        n_iter_no_change=epochs,
        shuffle=False,
        random_state=0,
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(x, y)


def rows() -> Iterator[Row]:
    functions, x = cube(16), cube(4)
    seconds = best(lambda: [bool(learn.separable(x, y)) for y in functions], 1)
    yield within("`separable` on all 65,536 functions of 4 inputs", seconds, "allowed", 60, 1)
    random = np.random.default_rng(0)
    wide = random.integers(2, size=(10_000, 32))
    for work, x, y in [
        ("parity of 8", cube(8), cube(8).sum(axis=1) % 2),
        ("a random table of 8 inputs", cube(8), random.integers(2, size=256)),
        ("10,000 random rows of 32 inputs", wide, random.integers(2, size=len(wide))),
    ]:
        seconds = best(partial(learn.circuit, x, y), 1)
        yield within(f"`learn.circuit`, {work}", seconds, "allowed", 10, 1)
    for work, x, y, hidden, epochs, target in [
        ("XOR, 2-8-1", cube(2), cube(2).sum(axis=1) % 2, 8, 10_000, 2),
        ("majority, 11-32-1", cube(11), cube(11).sum(axis=1) > 5, 32, 3000, None),
    ]:
        theirs = best(partial(classifier, x, y, hidden, epochs), 2)
        ours = best(partial(learn.mlp, x, y, hidden, epochs), 2)
        work = f"`learn.mlp`, {work}, {epochs:,} epochs, with hardening"
        yield faster(work, ours, "scikit-learn", theirs, target)
