import numpy as np
import pandas as pd
import pytest

import circuitnet as cn
from circuitnet.learn import Classifier


def fitted(x):
    rows = len(next(iter(x.values())) if isinstance(x, dict) else x)
    return Classifier(2, epochs=1).fit(x, np.arange(rows) % 2)


def test_each_kind_of_column_gets_its_kind_of_port():
    circuit = fitted(
        {
            "flag": [True, False, True, False],
            "sign": [-1, 1, 1, -1],
            "floor": [-2, 0, 4, 1],
            "town": ["Oslo", "Lima", "Pune", "Oslo"],
            "cap": ["x", " b", "x", "c"],
            "y": [7.5] * 4,
        }
    ).circuit
    assert circuit.inputs == {"flag": 1, "sign": 1, "floor": 3, "town": 2, "cap": 2, "y": 1}
    assert circuit.encodings == {
        "sign": cn.Steps(-1, 1),
        "floor": cn.Steps(-2, 5),
        "town": cn.Listed(["Lima", "Oslo", "Pune"]),
        "cap": cn.Listed(["b", "c", "(x)"]),
        "y": cn.Steps(7.5, 15),
        "y_label": cn.Listed([0, 1]),
    }


def test_a_column_that_varies_only_by_rounding_is_constant():
    assert fitted({"t": [0.3, 0.1 + 0.2] * 2}).circuit.encodings["t"] == cn.Steps(0.3, 1.3)


def test_a_wild_value_does_not_squeeze_the_rest():
    values = np.append(np.linspace(0, 1, 199), 1e9)
    assert fitted({"t": values}).circuit.encodings["t"].high < 5


@pytest.mark.parametrize(("unit", "offset"), [(1e-30, 0), (1e30, 0), (1, 1.7e9), (1e-3, -40)])
def test_the_units_of_a_measurement_do_not_matter(unit, offset):
    x = np.random.default_rng(0).normal(size=(300, 2))
    y = x.sum(axis=1) > 0
    x[:, 0] = x[:, 0] * unit + offset
    assert Classifier(16, epochs=8).fit(x, y).score(x, y) > 0.95


def test_a_measurement_among_many_columns_of_0_and_1_keeps_its_steps():
    x = np.random.default_rng(0).random((200, 500))
    x[:, 1:] = x[:, 1:].round()
    first, *rest = fitted(x).circuit.inputs.values()
    assert first >= 6
    assert set(rest) == {1}


def test_pixels_share_their_steps_and_get_more_bits_if_they_are_grey():
    random = np.random.default_rng(0)
    grey = random.integers(256, size=(300, 900), dtype=np.uint8)
    grey[:, :50] //= 100  # a border that hardly varies
    ink = np.where(grey > 150, 250, 0).astype(np.uint8) + grey % 6
    for images, bits in ((ink, 1), (grey, 2)):
        circuit = fitted(images).circuit
        assert set(circuit.inputs.values()) == {bits}
        assert {circuit.encodings[name] for name in circuit.inputs} == {cn.Steps(0, 255)}


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([1.5, 2, np.nan, 3], "is missing"),
        ([1.5, 2, np.inf, 3], "is inf, but the column takes finite numbers"),
        ([1.5, 2, "?", 3], r"is '\?', but the column takes finite numbers"),
        (["a", "b", None, "a"], "is missing"),
        (["a", "b", " ", "a"], "is missing"),
        (["a", "b", 4, "a"], "is 4, "),
        (pd.Categorical(["a", "b", None, "a"]), "is missing"),
        (pd.array([1, 2, None, 3], "Int64"), "is missing"),
        (pd.array([True, False, None, True], "boolean"), "is missing"),
    ],
)
def test_a_bad_cell_is_refused_by_row_and_column(column, message):
    frame = pd.DataFrame({"good": [1, 2, 3, 4], "bad": column})
    where = r"row 2 \(counting from 0\) of column 'bad' "
    with pytest.raises(cn.CircuitError, match=where + message):
        fitted(frame)
    with pytest.raises(cn.CircuitError, match=where + message):
        fitted(frame.drop(index=2).infer_objects()).predict(frame)


def test_the_first_bad_cell_of_a_long_table_is_found():
    x = np.random.default_rng(0).normal(size=(50_000, 3))
    x[[31_007, 44_000], 1] = np.nan
    with pytest.raises(cn.CircuitError, match=r"row 31007 .* column 1 is missing"):
        fitted(x)


def test_measurements_that_were_read_as_text_are_not_taken_for_categories():
    with pytest.raises(cn.CircuitError, match=r"row 30 .* is '\?', but the rest .* is numbers"):
        fitted({"power": [*map(str, range(30)), "?"]})
    with pytest.raises(cn.CircuitError, match="a number as text"):
        fitted({"power": [f"{number},5" for number in range(30)]})


def test_a_new_category_is_refused_unless_pandas_lists_it():
    new = pd.DataFrame({"town": ["Pune"]})
    with pytest.raises(cn.CircuitError, match=r"'Pune', which is not one of .*Lima, Oslo"):
        fitted({"town": ["Oslo", "Lima"]}).predict(new)
    towns = pd.Categorical(["Oslo", "Lima"], ["Lima", "Oslo", "Pune"])
    assert len(fitted({"town": towns}).predict(new)) == 1


def test_a_missing_label_is_refused_by_row():
    with pytest.raises(cn.CircuitError, match="label of row 1 "):
        Classifier().fit([[1], [2], [3]], ["a", None, "b"])


@pytest.mark.parametrize("mark", [-9999, 9999])
@pytest.mark.parametrize("share", [0.05, 0.6])
def test_a_far_mark_in_many_rows_leaves_the_measurements_their_steps(mark, share):
    random = np.random.default_rng(0)
    depths = np.where(random.random(400) < share, mark, random.uniform(0, 1, 400))
    circuit = fitted({"depth": depths}).circuit
    codes = circuit.encodings["depth"].encode([0, 0.1, 0.9, 1, mark], circuit.inputs["depth"])
    assert len(set(codes.tolist())) == 5
