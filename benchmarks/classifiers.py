"""`learn.Classifier` with its defaults, beside scikit-learn's `MLPClassifier` on scaled columns.

Accuracies are means over five stratified folds, and times are processor time. For an accuracy, the
ratio column holds the lead in points.
"""

import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from statistics import mean
from typing import Any

import numpy as np

from benchmarks.measure import Row, Unavailable, within
from circuitnet.learn import Classifier

try:
    from sklearn import datasets
    from sklearn.model_selection import StratifiedKFold
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
except ImportError:
    datasets = None


def tables() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    return {
        "Iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "digits": datasets.load_digits(return_X_y=True),
        "two moons": datasets.make_moons(1000, noise=0.2, random_state=0),
    }


def peer() -> Any:
    return make_pipeline(StandardScaler(), MLPClassifier(max_iter=1000, random_state=0))


def five_folds(make: Callable[[], Any], x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The mean accuracy in percent, and the seconds of the slowest fit."""
    scores, times = [], []
    for taught, tested in StratifiedKFold(5, shuffle=True, random_state=0).split(x, y):
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            model = make().fit(x[taught], y[taught])
        times.append(time.process_time() - start)
        scores.append(100 * model.score(x[tested], y[tested]))
    return mean(scores), max(times)


def lead(work: str, ours: float, name: str, theirs: float, least: float) -> Row:
    """Two accuracies in percent, as the points by which ours is ahead."""
    points = round(ours, 2) - round(theirs, 2)
    return Row(work, f"{ours:.2f}%", f"{name} {theirs:.2f}%", points, at_least=least)


def memory_row() -> Row:
    """What a fit allocates at its peak, beyond its data, for two numbers of rows."""
    peaks, sizes = [], []
    for count in (50_000, 500_000):
        x = np.random.default_rng(0).integers(256, size=(count, 200), dtype=np.uint8)
        y = x[:, 0] > x[:, 1]
        tracemalloc.start()
        Classifier(32, epochs=1).fit(x, y)
        peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
        sizes.append(x.nbytes / 1e6)
        tracemalloc.stop()
    more, data = peaks[1] - peaks[0], sizes[1] - sizes[0]
    ours = f"{peaks[0]:.0f} MB, then {peaks[1]:.0f} MB"
    work = "ten times the rows: the fit's own memory, and its growth over the data's"
    return Row(work, ours, f"the data grows by {data:.0f} MB", more / data, at_most=0.25)


def rows() -> Iterator[Row]:
    if datasets is None:
        raise Unavailable("install the `benchmark` extra for scikit-learn")
    found = []
    for name, (x, y) in tables().items():
        (ours, seconds), (theirs, _) = five_folds(Classifier, x, y), five_folds(peer, x, y)
        found.append((ours, theirs, seconds))
        yield lead(name, ours, "`MLPClassifier`", theirs, -3)
    ours, theirs, seconds = zip(*found, strict=True)
    yield lead("the mean of those", mean(ours), "`MLPClassifier`", mean(theirs), -1)
    yield within("the slowest fit", max(seconds), "allowed", 10, 1)
    yield memory_row()
