"""`Classifier`: learning a circuit from a table, behind scikit-learn's interface.

scikit-learn is imported only by the method that it alone calls.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from inspect import signature
from numbers import Real
from typing import Any, Self

import numpy as np

from circuitnet.learn.classifier import sizes
from circuitnet.learn.classifier.assembly import Predictor, assemble
from circuitnet.learn.classifier.features import Features
from circuitnet.learn.classifier.ports import MOST_BITS, Encoder, choose_ports, listed_port
from circuitnet.learn.classifier.table import Table, classes_of, labels_of, table_of
from circuitnet.learn.classifier.training import BATCH, Data, Plan, split, train
from circuitnet.learn.matrix_threads import matrix_threads
from circuitnet.model.circuit import Circuit
from circuitnet.model.errors import CircuitError, listing, suggest
from circuitnet.model.values import Array, whole_number
from circuitnet.system.progress import ProgressBar

_CELLS_AT_ONCE = 2**23  # of a table, when predicting


class Classifier:
    """Learns a circuit that gives the label of a row of measurements, booleans and categories.

    It is a scikit-learn estimator, but does not need scikit-learn. An option that is None is chosen
    from the data.

    Args:
        hidden: The number of neurons in each hidden layer, or one number for a single layer.
        epochs: The most times to go through the rows.
        bits: The most bits for a measurement.
        weights: The most weights in the hidden layers. If they would have more, they are pruned to
            this many, and each is -1 or +1.
        noise: The deviation of the noise that training adds to a feature, as a share of its own.
        held_back: The share of each class that is not learned from, but decides when to stop.
        random_state: The seed. None gives a different circuit each time.

    Attributes:
        circuit: The whole model, with an input for each column and an output for the label.
        classes_: The labels, in the order of the output's codes.
        held_back_rows_: The numbers of the rows that were held back.
        held_back_accuracy_: The share of those on which the circuit is right, or None without any.
        loss_curve_: The mean cross-entropy in each epoch, on the training rows with their noise.
        held_back_loss_curve_: The same on the held-back rows, or an empty list without any.
        epoch_: The epoch, counted from 1, whose network became the circuit.
        first_layer_: Weights `[features, neurons]` and biases in the columns' own units. A neuron
            fires where `row @ weights + biases > 0`, once the row is rounded to its ports' steps.
            It is None if a column is so skewed that the neurons weigh its rank instead.

    >>> from circuitnet import learn
    >>> model = learn.Classifier().fit([[1.5], [1.7], [3.1], [3.4]], ["low", "low", "high", "high"])
    >>> model.predict([[1.0], [3.3]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        hidden: int | Sequence[int] | None = None,
        *,
        epochs: int | None = None,
        bits: int | None = None,
        weights: int | None = None,
        noise: float | None = None,
        held_back: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.hidden = hidden
        self.epochs = epochs
        self.bits = bits
        self.weights = weights
        self.noise = noise
        self.held_back = held_back
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from an array or DataFrame with a row for each example, and a label for each."""
        table = table_of(X)
        labels, classes = classes_of(labels_of(y, len(table)))
        self._check_options()
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        random = np.random.default_rng(seed)
        ports = choose_ports(table, self.bits, random)
        encoder, features = Encoder(ports), Features(ports)
        share = sizes.default_held_back(len(table)) if self.held_back is None else self.held_back
        data = Data(
            lambda rows: features.of(encoder.codes(table, rows)),
            features.spread,
            classes,
            *split(classes, share, random),
        )
        plan = self._plan(len(data.taught), len(features), len(labels))
        weights = sum(shape.inputs * shape.units for shape in plan.shapes)
        with ProgressBar() as bar, matrix_threads(BATCH, weights):
            outcome = train(data, plan, random, lambda done: bar.update("Training", done, 1))
        network = outcome.network
        output = listed_port(_output_name(y, [port.name for port in ports]), labels.tolist())
        self.circuit_, self._encoder = assemble(network, ports, output), encoder
        self._predictor = Predictor(self.circuit_)
        self.classes_, self.n_features_in_ = labels, len(ports)
        vars(self).pop("feature_names_in_", None)
        if table.names:
            self.feature_names_in_ = np.array(table.names, object)
        self.loss_curve_, self.held_back_loss_curve_ = outcome.losses, outcome.held_back_losses
        self.epoch_ = outcome.epoch
        self.first_layer_ = features.in_user_units(*next(network.layers()))
        self.held_back_rows_ = held = data.held_back
        right = self._simulated(table, held) == classes[held]
        self.held_back_accuracy_ = float(right.mean()) if len(held) else None
        return self

    @property
    def circuit(self) -> Circuit:
        """The learned circuit. Saved as a `.cnet` file, it is all that anyone needs."""
        self._require_fit(AttributeError)
        return self.circuit_

    def predict(self, X: Any) -> Array:
        """The label that the circuit gives for each row."""
        self._require_fit(CircuitError)
        table = table_of(X)
        self._check_columns(table)
        return self.classes_.take(self._simulated(table))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows for which the circuit gives the label in `y`."""
        predicted = self.predict(X)
        if not len(predicted):
            raise CircuitError("a score needs at least one row")
        return float(np.average(predicted == labels_of(y, len(predicted)), weights=sample_weight))

    def _simulated(self, table: Table, rows: Array | None = None) -> Array:
        """The circuit's output code for these rows, or for all."""
        count = len(table if rows is None else rows)
        codes = np.empty(count, np.intp)
        size = max(1024, _CELLS_AT_ONCE // max(128, self.n_features_in_))
        for start in range(0, count, size):
            piece = slice(start, start + size)
            inputs = self._encoder.codes(table, piece if rows is None else rows[piece])
            codes[piece] = self._predictor(inputs)
        return codes

    def _plan(self, rows: int, features: int, classes: int) -> Plan:
        hidden = None if self.hidden is None else np.ravel(self.hidden).tolist()
        return Plan(
            sizes.layer_shapes(rows, features, classes, hidden, self.weights),
            self.epochs or sizes.default_epochs(rows),
            sizes.default_noise(rows, features) if self.noise is None else float(self.noise),
        )

    def _check_options(self) -> None:
        if self.hidden is not None:
            layers: list[Any] = list(self.hidden) if np.iterable(self.hidden) else [self.hidden]
            for neurons in layers or [self.hidden]:
                whole_number(neurons, "each size in hidden", 1)
        for name in ("epochs", "bits", "weights"):
            if getattr(self, name) is not None:
                whole_number(getattr(self, name), name, 1)
        if self.bits and self.bits > MOST_BITS:
            raise CircuitError(f"bits can be at most {MOST_BITS}, not {self.bits}")
        if not isinstance(self.random_state, np.random.RandomState | None):
            whole_number(self.random_state, "random_state", 0)
        _check_below(self.held_back, "held_back", 1)
        _check_below(self.noise, "noise", 10)

    def _check_columns(self, table: Table) -> None:
        known = list(getattr(self, "feature_names_in_", ()))
        if known and table.names and table.names != known:
            unseen = [name for name in table.names if name not in known]
            absent = [name for name in known if name not in table.names]
            problem = "they are in another order"
            if unseen or absent:
                problem = f"{absent[0]!r} is missing" if absent else f"{unseen[0]!r} is new"
            raise CircuitError(f"X needs the columns of the fit ({listing(known)}), but {problem}")
        if len(table.columns) != self.n_features_in_:
            raise CircuitError(
                f"X has {len(table.columns)} features, but {type(self).__name__} is expecting"
                f" {self.n_features_in_} features as input"
            )

    def _require_fit(self, error: type[Exception]) -> None:
        if "circuit_" not in vars(self):
            error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", error)
            raise error("this Classifier has not learned anything yet; call fit first")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options, by name."""
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **options: Any) -> Self:
        """Change options, for the next `fit`."""
        known = self.get_params()
        for name in options.keys() - known.keys():
            raise CircuitError(f"a Classifier has no option {name!r}{suggest(name, known)}")
        vars(self).update(options)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def __getstate__(self) -> dict[str, Any]:
        # A simulator holds machine code, which cannot be pickled.
        return {name: value for name, value in vars(self).items() if name != "_predictor"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "circuit_" in state:
            self._predictor = Predictor(self.circuit_)

    def _repr_png_(self) -> bytes | None:
        from circuitnet.learn.plots import notebook_picture

        return notebook_picture(self)

    def __repr__(self) -> str:
        defaults = signature(type(self)).parameters
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"


def _check_below(value: Any, name: str, limit: float) -> None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) < limit):
        raise CircuitError(f"{name} must be at least 0 and below {limit}, not {value!r:.60}")


def _output_name(y: Any, taken: list[str]) -> str:
    """The name of a Series of labels, or else `y`, made different from the inputs' names."""
    name = getattr(y, "name", None)
    name = name if isinstance(name, str) and name else "y"
    while name in taken:
        name += "_label"
    return name
