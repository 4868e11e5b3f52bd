"""`learn.Classifier` on MNIST: three long trainings, and the speed of their circuits on one thread.

Times are processor time. For an accuracy, the ratio column holds the lead in points. The test
images are used only to score the finished circuits.
"""

import time
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import product
from math import hypot

import numpy as np

import circuitnet as cn
from benchmarks.classifiers import lead
from benchmarks.measure import Row, Unavailable, best, corpus, faster, within
from benchmarks.networks import IN_CACHE, layers_of, rate_of_peer, with_onnx_runtime
from circuitnet.learn import Classifier

# These were chosen on the last 10,000 training images. Nothing is held back, since a row's shifted
# copies would still be learned from.
LARGE = {"hidden": (1024, 384), "weights": 2_000_000, "bits": 2, "noise": 0.7, "epochs": 14}
SMALL = {"hidden": (512, 176), "weights": 25_000, "noise": 0.1, "epochs": 36}


def images(part: str) -> tuple[np.ndarray, np.ndarray]:
    stored = np.load(corpus("networks/mnist/mnist.npz"))
    return stored[f"x_{part}"].reshape(-1, 784), stored[f"y_{part}"]


def with_shifted_copies(
    x: np.ndarray, y: np.ndarray, furthest: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each image as it is, and moved in every way by a distance of up to `furthest` pixels."""
    padded = np.pad(x.reshape(-1, 28, 28), ((0, 0), (2, 2), (2, 2)))
    corners = [(r, c) for r, c in product(range(5), repeat=2) if hypot(r - 2, c - 2) <= furthest]
    moved = [padded[:, r : r + 28, c : c + 28] for r, c in corners]
    return np.concatenate(moved).reshape(-1, 784), np.tile(y, len(moved))


def training_rows(
    work: str, model: Classifier, data: tuple[np.ndarray, np.ndarray], wanted: float, seconds: float
) -> Iterator[Row]:
    start = time.process_time()
    model.fit(*data)
    yield within(f"{work}: training", time.process_time() - start, "allowed", seconds, 1)
    yield lead(f"{work}: accuracy", 100 * model.score(*images("test")), "wanted", wanted, 0)


def packed_row(model: Classifier) -> Row:
    x, y = (np.concatenate([array] * 8)[: 8 * IN_CACHE] for array in images("test"))
    circuit = model.circuit
    words = cn.pack(circuit, dict(zip(circuit.inputs, x.T, strict=True)))
    simulator = cn.Simulator(circuit, "jit", 1)
    [digits] = cn.unpack(circuit, simulator.simulate_packed(words)).values()
    assert np.array_equal(digits, model.predict(x))
    ours = len(x) / best(partial(simulator.simulate_packed, words), 25, time.process_time) / 1e6
    theirs = rate_of_peer(with_onnx_runtime(layers_of("784-256-10, 8-bit")), x[:IN_CACHE])
    work = f"a circuit of {model.score(x[:10_000], y[:10_000]):.2%}, packed: millions a second"
    return Row(work, f"{ours:.3g}", f"ONNX Runtime int8 {theirs:.3g}", ours / theirs, 15)


def predict_row(model: Classifier) -> Row:
    try:
        from sklearn.neural_network import MLPClassifier
    except ImportError:
        raise Unavailable("install the `benchmark` extra for scikit-learn") from None
    x, y = images("test")
    with warnings.catch_warnings(action="ignore"):  # Its speed does not depend on its training.
        peer = MLPClassifier(max_iter=1, random_state=0).fit(x[:1000], y[:1000])
    ours, theirs = (best(partial(each.predict, x), 20, time.process_time) for each in (model, peer))
    return faster("`predict` on 10,000 rows of uint8", ours, "`MLPClassifier`", theirs, 3)


def rows() -> Iterator[Row]:
    model = Classifier()
    yield from training_rows("defaults", model, images("train"), 98, 300)
    yield predict_row(model)
    shifted = with_shifted_copies(*images("train"), 2)
    model = Classifier(**LARGE, held_back=0)
    yield from training_rows("shifted copies, large", model, shifted, 99, 900)
    shifted = with_shifted_copies(*images("train"), 1.5)
    model = Classifier(**SMALL, held_back=0)
    yield from training_rows("shifted copies, small", model, shifted, 98.5, 900)
    yield packed_row(model)
