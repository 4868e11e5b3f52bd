"""The planes and curves of a `Classifier`.

With two measurements, its circuit is simulated at every pixel, so the regions are those that its
users get, rounding included.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from circuitnet.learn.classifier.estimator import Classifier
from circuitnet.learn.classifier.table import labels_of, table_of
from circuitnet.learn.plots import plane
from circuitnet.model.encodings import Steps
from circuitnet.model.errors import CircuitError, plural
from circuitnet.model.values import Array


def has_plane(model: Classifier) -> bool:
    """Whether the inputs are two measurements."""
    circuit = model.circuit
    measured = [isinstance(circuit.encodings.get(port), Steps) for port in circuit.inputs]
    return measured == [True, True]


def class_plane(model: Classifier, examples: tuple[Any, Any] | None) -> plane.Plane:
    """The region of each class, the first layer's lines, and any examples."""
    circuit = model.circuit
    ranges: list[Any] = [circuit.encodings[port] for port in circuit.inputs]
    ends = np.array([[each.low for each in ranges], [each.high for each in ranges]])
    points = np.empty((0, 4)) if examples is None else _points(model, *examples)
    shown = np.vstack([ends, points[:, :2]])
    # The margin is narrow, since beyond its ports' ends the circuit no longer follows its lines.
    centre, span = (shown.min(axis=0) + shown.max(axis=0)) / 2, np.ptp(shown, axis=0)
    area = plane.PlotArea(centre, 0.53 * span, [{}, {}], [False, False])
    pixels = np.stack(np.meshgrid(*area.steps[:, ::2]), axis=-1)
    regions = np.searchsorted(model.classes_, model.predict(pixels.reshape(-1, 2)))
    weights, biases = model.first_layer_ or (np.empty((2, 0)), np.empty(0))
    lines = [
        plane.DecisionBoundary("", pair, bias, touches_corner=False)
        for pair, bias in zip(weights.T, biases, strict=True)
        if pair.any()
    ]
    names = list(map(str, model.classes_))
    layers: list[plane.Layer] = [
        partial(
            plane.draw_classes, regions=regions.reshape(len(pixels), -1), names=names, points=points
        ),
        partial(plane.draw_faint_lines, lines=lines),
    ]
    title = f"Circuit: {plural(circuit.neuron_count, 'neuron')}"
    return plane.Plane(area, title, list(circuit.inputs), layers)


def loss_curves(model: Classifier) -> dict[str, Array]:
    """The cross-entropy in each epoch, by the rows that it was measured on."""
    curves = {"training rows": model.loss_curve_, "held-back rows": model.held_back_loss_curve_}
    return {label: np.array(losses) for label, losses in curves.items() if len(losses)}


def _points(model: Classifier, x: Any, y: Any) -> Array:
    given = model.predict(x)
    labels = labels_of(y, len(given))
    numbers = {label: number for number, label in enumerate(model.classes_.tolist())}
    if unknown := [label for label in labels.tolist() if label not in numbers]:
        raise CircuitError(f"the label {unknown[0]!r:.60} is not one of the classifier's classes")
    classes = [numbers[label] for label in labels.tolist()]
    return np.column_stack([*table_of(x).columns, classes, given != labels]).astype(float)
