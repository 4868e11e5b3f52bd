"""Training a classifier on a table of measurements, and judging it on rows that it never saw.

A fifth of each class is held out before training starts. Those rows do not even decide when to
stop, so the circuit's accuracy on them is a fair estimate for new ones.
"""

from __future__ import annotations

import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from circuitnet.formats.csv.columns import Column
from circuitnet.learn.classifier.estimator import Classifier
from circuitnet.learn.classifier.training import split
from circuitnet.learn.csv_examples import ROWS_PER_CLASS, Table, count_values, has_decimals
from circuitnet.model.circuit import Circuit
from circuitnet.model.encodings import Listed, with_encodings
from circuitnet.model.errors import listing, printable
from circuitnet.model.values import Array, whole_number

_HELD_OUT = 0.2
_MOST_INCOMPLETE = 0.1  # the share of rows that may be left out for their missing cells
_RARE = 4  # how many times rarer a spelling must be, to be a slip and not another label
_FEW_CLASSES = 10  # which even a short table may have


@dataclass(frozen=True)
class Evaluation:
    """`confusion[a, b]` counts the held-out rows of class `a` for which the circuit gives `b`."""

    model: Classifier
    circuit: Circuit
    x: dict[str, Array]  # every complete row
    y: Array
    confusion: Array
    incomplete: list[int]  # the lines that were left out

    def confusion_lines(self) -> list[str]:
        """The matrix as text, with a row for each true class."""
        names = [printable(str(label)) for label in self.model.classes_]
        counts = zip(names, self.confusion.tolist(), strict=True)
        rows = [["true \\ given", *(name[:16] for name in names)]]
        rows += [[name, *map(str, row)] for name, row in counts]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        return ["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows]


@dataclass(frozen=True)
class _NamedLabels:
    """Labels whose name becomes that of the output port, as a pandas Series's does."""

    name: str
    labels: Array

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return self.labels


def evaluate(table: Table, seed: int = 0, **options: Any) -> Evaluation:
    """Train `Classifier(**options)` on most of the table's complete rows, and try the rest."""
    output = _class_column(table)
    complete = _complete_rows(table)
    x = {column.name: _features(column)[complete] for column in table.inputs}
    y = _labels(output, complete)
    classes = np.unique(y, return_inverse=True)[1]
    random = np.random.default_rng(whole_number(seed, "seed", 0))
    held = np.isin(np.arange(len(y)), split(classes, _HELD_OUT, random)[1])
    for values in x.values():
        if values.dtype == object:  # A port can take only the categories that training has seen.
            held &= np.isin(values.astype(str), values[~held].astype(str))
    model = Classifier(random_state=seed, **options)
    model.fit(_rows(x, ~held), _NamedLabels(output.name, y[~held]))
    confusion = np.zeros((len(model.classes_),) * 2, int)
    if held.any():
        given = np.searchsorted(model.classes_, model.predict(_rows(x, held)))
        np.add.at(confusion, (classes[held], given), 1)
    circuit = replace(model.circuit, name=table.name)
    if output.numbers is not None and has_decimals(output):
        # They were learned as text, but in another table 2.50 and 2,5 are the same class as 2.5.
        numbers = dict(zip(y.tolist(), output.numbers[complete].tolist(), strict=True))
        listed = Listed(numbers[label] for label in model.classes_.tolist())
        circuit = with_encodings(circuit, dict.fromkeys(circuit.outputs, listed))
    return Evaluation(model, circuit, x, y, confusion, table.read.lines[~complete].tolist())


def _rows(x: dict[str, Array], chosen: Array) -> dict[str, Array]:
    return {name: values[chosen] for name, values in x.items()}


def _class_column(table: Table) -> Column:
    if len(table.outputs) > 1:
        raise table.error("a classifier has one output; name only one, or give --truth-table")
    [output] = table.outputs
    table.read.check(output, complete=False)
    if count_values(output) < 2:
        raise table.error(f"column {output.name!r} needs two classes or more, to learn them apart")
    if not _holds_classes(output):
        others = sorted(filter(_holds_classes, table.inputs), key=count_values)
        hint = f" (perhaps {listing(repr(other.name) for other in others[:3])})" if others else ""
        raise table.error(
            f"column {output.name!r} has {count_values(output):,} different values, too many to be"
            f" classes; name the column of labels with --outputs{hint}, or give --truth-table"
        )
    return output


def _holds_classes(column: Column) -> bool:
    count, most = count_values(column), len(column.cells) / ROWS_PER_CLASS
    if column.numbers is not None:  # Many different numbers are a quantity, however many rows.
        most = min(most, _FEW_CLASSES if has_decimals(column) else 10 * _FEW_CLASSES)
    return 2 <= count <= max(most, 0 if has_decimals(column) else _FEW_CLASSES)


def _complete_rows(table: Table) -> Array:
    columns = table.inputs + table.outputs
    for column in columns:
        table.read.check(column, complete=False)
        if column.numbers is None:
            _check_spelling(table, column)
    incomplete: Array = np.any([column.missing for column in columns], axis=0)
    if incomplete.mean() > _MOST_INCOMPLETE:
        worst = max(columns, key=lambda column: np.count_nonzero(column.missing))
        raise table.error(
            f"column {worst.name!r} has no value here, or in {worst.missing.sum() - 1:,} other"
            " rows, and too many rows are incomplete to leave them out; fill them in, or choose"
            " other columns with --inputs",
            int(worst.missing.argmax()),
        )
    return ~incomplete


def _check_spelling(table: Table, column: Column) -> None:
    """Refuse a rare `Setosa` or `setosa.` among `setosa`, which would become a class of its own."""
    uses, usual = Counter(column.labels[~column.missing].tolist()), dict[str, str]()
    for label, count in uses.most_common():
        plain = unicodedata.normalize("NFKC", label).casefold().removesuffix(".")
        other = usual.setdefault(plain, label)
        if len(plain) > 1 and _RARE * count <= uses[other]:
            raise table.error(
                f"column {column.name!r} is {label!r:.60} here, but {other!r:.60} in"
                f" {uses[other]:,} other rows; spell a label in one way",
                int(np.argmax(column.labels == label)),
            )


def _features(column: Column) -> Array:
    if column.numbers is None:
        return column.labels
    is_bit = np.isin(column.numbers[~column.missing], (0, 1)).all()
    return column.numbers == 1 if is_bit else column.numbers


def _labels(column: Column, rows: Array) -> Array:
    """The classes as the table spells them, so that `yes` stays `yes`."""
    if column.numbers is None:
        return column.labels[rows].astype(str)
    _, first, which = np.unique(column.numbers[rows], return_index=True, return_inverse=True)
    texts = column.labels[rows][first].astype(str)
    if has_decimals(column) or np.char.isalpha(texts).all():
        return np.asarray(texts[which])
    return np.asarray(column.numbers[rows].astype(np.int64))
