import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import datasets
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import circuitnet as cn
from circuitnet.learn import Classifier


def shop(rows, seed=0):
    """A table with every kind of column, and labels that depend on each."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "price": random.uniform(-3, 3, rows).round(2),
            "count": random.integers(1000, 1010, rows),
            "member": random.random(rows) < 0.5,
            "colour": random.choice(["red", "green", "blue"], rows),
            "size": pd.Categorical(random.choice([36, 40, 44], rows), [36, 40, 44, 48]),
        }
    )
    score = frame["price"] + 2 * frame["member"] - 3 * (frame["colour"] == "green")
    score += (frame["count"] - 1005) / 3 + (frame["size"] == 40)
    return frame, pd.Series(np.where(score > 0, "buy", "leave"), name="choice")


@pytest.mark.filterwarnings("ignore:Estimator Classifier does not inherit")
def test_scikit_learn_accepts_it_as_an_estimator():
    results = check_estimator(Classifier(16, epochs=4), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_needs_neither_scikit_learn_nor_pandas():
    script = """
import sys
sys.modules["sklearn"] = sys.modules["pandas"] = None
from circuitnet import CircuitError, learn
model = learn.Classifier(8, epochs=5)
try:
    model.predict([[1]])
except CircuitError as error:
    print(error)
print(model.fit({"t": [-3.0, -2, 2, 3]}, ["cold", "cold", "hot", "hot"]).predict([[5], [-9]]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.endswith("call fit first\n['hot' 'cold']\n"), done.stderr


@pytest.mark.parametrize(
    ("data", "least"),
    [
        (datasets.load_wine(return_X_y=True), 0.92),
        (datasets.load_digits(return_X_y=True), 0.95),
        (datasets.make_circles(600, noise=0.08, factor=0.5, random_state=0), 0.97),
    ],
)
def test_the_defaults_are_right_on_rows_that_were_not_seen(data, least):
    x, new_x, y, new_y = train_test_split(*data, random_state=0)
    assert Classifier().fit(x, y).score(new_x, new_y) >= least


def test_the_saved_circuit_is_the_whole_model(tmp_path):
    model = Classifier(32, epochs=20).fit(*shop(600))
    frame, labels = shop(300, seed=1)
    cn.save(model.circuit, tmp_path / "shop.cnet")
    simulated = cn.simulate(cn.load(tmp_path / "shop.cnet"), frame)["choice"]
    assert simulated.tolist() == model.predict(frame).tolist()
    assert model.score(frame, labels) == np.mean(simulated == labels) > 0.9


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from([bool, np.uint8, np.int16, np.float32, float]),
    st.sampled_from([1, 2, 9, 70]),
    st.sampled_from([None, 1, 2, 11]),
    st.integers(2, 12),
)
def test_predicting_is_simulating_with_a_value_on_each_port(kind, columns, bits, classes):
    random = np.random.default_rng(columns)
    x = random.uniform(0, 256, (80, columns))
    x = x > 128 if kind is bool else x.astype(kind)
    model = Classifier((6, 5), epochs=1, bits=bits).fit(x[:40], np.arange(40) % classes - 1)
    for rows in (x, x[:1], x[:columns]):
        ports = dict(zip(model.circuit.inputs, rows.T, strict=True))
        assert model.predict(rows).tolist() == cn.simulate(model.circuit, ports)["y"].tolist()


@pytest.mark.parametrize("hidden", [None, 8])
def test_the_first_layer_is_given_as_lines_over_the_measurements(hidden):
    x, y = datasets.make_moons(200, noise=0.1, random_state=0)
    x = x * [1000, 0.01] + [5000, -1]
    model = Classifier(hidden, epochs=3).fit(x, y)
    circuit, (weights, biases) = model.circuit, model.first_layer_
    for column, (name, width) in enumerate(circuit.inputs.items()):
        steps = circuit.encodings[name]
        x[:, column] = steps.decode(steps.encode(x[:, column], width), width)
    layer = cn.Simulator(circuit, probes="layer1").simulate(x1=x[:, 0], x2=x[:, 1])["layer1"]
    fired = [[int(bits) >> neuron & 1 for neuron in range(len(biases))] for bits in layer]
    assert np.array_equal(x @ weights + biases > 0, fired)


def test_the_held_back_accuracy_is_the_circuits_own():
    x, y = datasets.make_classification(500, weights=[0.8], flip_y=0.2, random_state=0)
    model = Classifier(16, epochs=5, held_back=0.25).fit(x, y)
    rows = model.held_back_rows_
    assert np.bincount(y[rows]).tolist() == (np.bincount(y) // 4).tolist()
    assert model.held_back_accuracy_ == model.score(x[rows], y[rows]) < 1


@pytest.mark.parametrize("seed", range(4))
def test_a_rare_class_is_not_given_up_for_a_first_epoch_that_is_sure_of_the_common_one(seed):
    x = np.zeros((4000, 1))
    x[:20, 0] = np.arange(10, 30) ** 2
    model = Classifier(epochs=8, random_state=seed).fit(x, x[:, 0] > 0)
    assert model.epoch_ > 4
    assert model.predict([[0], [400], [800]]).tolist() == [False, True, True]


def test_training_stops_when_it_only_memorises():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(400, 30)), random.integers(2, size=400)
    model = Classifier(64, epochs=40, held_back=0.3).fit(x, y)
    assert model.epoch_ < len(model.loss_curve_) == len(model.held_back_loss_curve_) < 20
    model = Classifier(64, epochs=40, held_back=0).fit(x, y)
    assert model.epoch_ == len(model.loss_curve_) == 40
    assert model.held_back_accuracy_ is None


def test_a_seed_repeats():
    first, again, other = (
        Classifier(8, epochs=2, random_state=seed).fit(*shop(100)) for seed in (1, 1, 2)
    )
    assert first.loss_curve_ == again.loss_curve_ != other.loss_curve_
    assert np.array_equal(first.first_layer_[0], again.first_layer_[0])


def test_pruning_leaves_the_number_of_weights_that_was_asked_for():
    x, y = datasets.load_digits(return_X_y=True)
    model = Classifier(100, epochs=20, weights=900).fit(x >= 8, y)
    weights = model.first_layer_[0]
    assert set(weights.flat) == {-1, 0, 1}
    assert 600 < np.count_nonzero(weights) <= 900
    assert model.held_back_accuracy_ > 0.85


@pytest.mark.parametrize(
    "labels", [(-1, 1), (False, True), ("x", "-"), ("a", " a"), (2.0, 7.0), ("two\nlines", "é")]
)
def test_any_labels_come_back_as_they_were_given(labels, tmp_path):
    x, y = [[-1], [1]] * 4, list(labels) * 4
    model = pickle.loads(pickle.dumps(Classifier(8, epochs=5).fit(x, y)))
    assert list(map(repr, model.predict(x).tolist())) == list(map(repr, y))
    cn.save(model.circuit, tmp_path / "model.cnet")
    assert cn.load(tmp_path / "model.cnet").encodings == model.circuit.encodings


def test_it_works_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), Classifier(32, epochs=10))
    assert cross_val_score(pipeline, *datasets.load_iris(return_X_y=True), cv=3).mean() > 0.9


def test_more_rows_take_less_memory_than_they_fill():
    def peak(rows):
        x = np.random.default_rng(0).integers(2, size=(rows, 200), dtype=np.uint8)
        tracemalloc.start()
        try:
            Classifier(4, epochs=1, held_back=0.01).fit(x, x[:, 0])
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(120_000) - peak(12_000) < 108_000 * 200 / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hidden": (8, 0)}, "each size in hidden"),
        ({"hidden": ()}, "each size in hidden"),
        ({"hidden": 10**9}, "too many"),
        ({"epochs": 2.5}, "epochs must be a whole number"),
        ({"bits": 40}, "bits can be at most 16"),
        ({"held_back": 1}, "held_back must be at least 0 and below 1"),
        ({"noise": float("nan")}, "noise must be"),
        ({"random_state": "a"}, "random_state must be"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(cn.CircuitError, match=message):
        Classifier(**options).fit([[0], [1]], [0, 1])


def test_columns_must_be_those_of_the_fit():
    frame, labels = shop(50)
    model = Classifier(4, epochs=1).fit(frame, labels)
    with pytest.raises(cn.CircuitError, match="another order"):
        model.predict(frame[frame.columns[::-1]])
    with pytest.raises(cn.CircuitError, match="'price' is missing"):
        model.predict(frame.rename(columns={"price": "cost"}))


@pytest.mark.parametrize(
    "skew", [lambda x: 10 ** (2 * x), lambda x: np.sinh(6 * x), lambda x: np.rint(300**x * 1e4)]
)
def test_columns_that_span_many_powers_of_ten_are_learned_as_well_as_their_logarithms(
    skew, tmp_path
):
    x, y = datasets.make_moons(1200, noise=0.12, random_state=0)
    x = skew(x)
    model = Classifier(epochs=20).fit(x[:800], y[:800])
    assert model.score(x[800:], y[800:]) > 0.97
    cn.save(model.circuit, tmp_path / "skewed.cnet")
    given = cn.simulate(cn.load(tmp_path / "skewed.cnet"), x1=x[:, 0], x2=x[:, 1])["y"]
    np.testing.assert_equal(given, model.predict(x))


@pytest.mark.parametrize(
    ("level", "noise", "unit"), [(1.0, 2.0**-52, 1.0), (0.0, 1e-300, 1.0), (2**60, 1, -(10**13))]
)
def test_a_column_that_is_constant_but_for_rounding_and_a_few_spikes_is_learned(level, noise, unit):
    x = level + noise * np.random.default_rng(0).integers(40, size=(4000, 1))
    x[:20, 0] += unit * np.arange(10, 30) ** 2
    y = np.arange(len(x)) < 20
    assert Classifier(epochs=10).fit(x, y).score(x, y) == 1


def test_a_column_that_is_nearly_all_one_value_keeps_its_other_values_apart():
    x = np.zeros((3000, 1))
    x[:300, 0] = np.resize([-1e4, -5, -1, 0.01, 0.1, 1, 10, 1e3, 1e5], 300)
    y = np.isin(x[:, 0], [0.1, 1, 10])
    model = Classifier().fit(x, y)
    assert model.score(x, y) == 1
    assert model.first_layer_ is None
