"""The user's labelled samples, checked against the classifier."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from bench.robustness.classifier import Classifier, show_shape
from networks.arrays import Array
from networks.datasets import Dataset, spreadsheet
from networks.datasets.reading import Labelled, read_labelled
from networks.errors import InputError
from networks.features import Features
from networks.files import blaming


@dataclass(frozen=True)
class Reading:
    """How to read samples. After division, every value must lie from `low` to `high`.

    With `features`, every sample must also be valid for them, and headings may use their names.
    """

    low: float = 0.0
    high: float = 1.0
    divide_by: float = 1.0
    label_column: str | None = None
    features: Features | None = None

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise InputError(f"the range must rise, but it runs from {self.low} to {self.high}")
        if not 0 < self.divide_by < math.inf:
            raise InputError(f"--divide-by must be above zero, not {self.divide_by}")

    def outside(self, values: Array) -> Array:
        """In single precision, so that rounding pushes no value out of the range."""
        low, high = np.float32(self.low), np.float32(self.high)
        with np.errstate(over="ignore"):
            scaled = (values / self.divide_by).astype(np.float32)
        return ~np.isfinite(scaled) | (scaled < low) | (scaled > high)


@dataclass(frozen=True)
class Samples:
    """`shape` is that of one sample. `training` reads that part of data that has its own split."""

    data: Dataset
    shape: tuple[int, ...]
    training: Callable[[], Dataset] | None = None

    def split(self, count: int | None, share: float, seed: int) -> tuple[Dataset, Dataset]:
        """Training and held-out samples, from the first `count` of each part that the data has."""
        if self.training is not None:
            return self.training()[:count], self.data[:count]
        data = self.data[:count]
        held_out = max(1, round(share * len(data)))
        if held_out >= len(data):
            raise InputError(
                f"holding out {held_out} of {len(data)} samples leaves none to train on"
            )
        return data.split(held_out, seed)


def read_samples(data: str, classifier: Classifier, reading: Reading) -> Samples:
    """Of data that has its own split, `data` is the held-out part."""
    test, *others = read_labelled(data, partial(_columns, classifier, reading))
    training = partial(_checked, others[0], classifier, reading) if others else None
    shape = max(classifier.input_shape(), _shape(test), key=len)
    return Samples(_checked(test, classifier, reading), shape, training)


def _columns(
    classifier: Classifier, reading: Reading, table: spreadsheet.Table
) -> tuple[list[int], int]:
    size, width = classifier.network.input_size, table.values.shape[1]
    columns = list(range(width))[table.has_index and width == size + 2 :]
    if len(columns) != size + 1:
        raise InputError(
            f"{table.path} has {width} columns, but the network needs {size + 1}: "
            f"{size} inputs and a label"
        )
    sizes = {name: math.prod(shape) for name, shape in classifier.runtime.shapes.items()}
    if reading.features and {name.lower() for name in reading.features.names} & {*table.headings}:
        sizes = dict.fromkeys(reading.features.names, 1)
    label = spreadsheet.named_column(table, columns, reading.label_column, sizes)
    if label is None:
        label = _label_end(table, columns, classifier, reading)
    columns.remove(label)
    with blaming(table.path):
        order = spreadsheet.input_order(
            [table.headings[c] for c in columns if table.headings], sizes
        )
    return [columns[at] for at in order], label


def _label_end(
    table: spreadsheet.Table, columns: list[int], classifier: Classifier, reading: Reading
) -> int:
    """The first or the last column, if only one of them can be the labels."""
    ends, values = [columns[0], columns[-1]], table.values
    # A column that cannot be an input is the label, even if it is a bad one: that error is clearer.
    if not reading.outside(values[:, columns[1:-1]]).any():
        ends = [end for end in ends if reading.outside(values[:, end]).any()] or ends
    if len(ends) > 1:
        ends = [end for end in ends if classifier.positions(values[:, end]).min() >= 0]
    return spreadsheet.only_end(table, ends, f"the labels, {_classes(classifier)}")


def _classes(classifier: Classifier) -> str:
    is_plain = classifier.names == [str(n) for n in range(classifier.classes)]
    return f"0 to {classifier.classes - 1}" if is_plain else ", ".join(classifier.names[:20])


def _shape(part: Labelled) -> tuple[int, ...]:
    return tuple(n for n in part.inputs.shape[1:] if n != 1)


def _checked(part: Labelled, classifier: Classifier, reading: Reading) -> Dataset:
    given, wanted = _shape(part), classifier.input_shape()
    both_shaped = min(len(given), len(wanted)) > 1
    if math.prod(given) != classifier.network.input_size or (both_shaped and given != wanted):
        raise InputError(
            f"the samples of {part.origin} have shape {show_shape(given)}, "
            f"but the network takes {show_shape(wanted)}"
        )
    labels = part.labels if part.one_hot else classifier.positions(part.labels)
    for row in np.flatnonzero((labels < 0) | (labels >= classifier.classes))[:1]:
        label = part.labels[row].item()
        raise InputError(
            f"{part.place(row)}: the label {label if isinstance(label, str) else f'{label:g}'} "
            f"is not one of the network's classes, {_classes(classifier)}"
        )
    inputs = part.inputs.reshape(len(labels), -1).astype(float)
    for row, column in np.argwhere(reading.outside(inputs))[:1]:
        raise InputError(
            f"{part.place(row)}: {inputs[row, column] / reading.divide_by:g} is outside the "
            f"valid range, {reading.low:g} to {reading.high:g}. The file's values run from "
            f"{inputs.min():g} to {inputs.max():g}: scale them with --divide-by, or set --range"
        )
    inputs = (inputs / reading.divide_by).clip(reading.low, reading.high)
    if reading.features:
        for row, sample in enumerate(inputs):
            with blaming(part.place(row)):
                reading.features.check(sample)
    return Dataset(inputs, labels)
