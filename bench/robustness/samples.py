"""The user's labelled samples, checked against the classifier."""

import math
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.robustness import spreadsheet
from bench.robustness.classifier import Classifier, show_shape
from networks.arrays import Array
from networks.datasets import DIGIT_SHAPE, Dataset, digits
from networks.errors import InputError
from networks.files import blaming

DIGITS = "digits"
ARRAY_NAMES = (
    ("x", "y"), ("inputs", "labels"), ("images", "labels"), ("data", "labels"), ("data", "target"),
    ("x_test", "y_test"), ("x_train", "y_train"), ("arr_0", "arr_1"),
)  # fmt: skip


@dataclass(frozen=True)
class Reading:
    """How to read samples. After division, every value must lie from `low` to `high`."""

    low: float = 0.0
    high: float = 1.0
    divide_by: float = 1.0
    label_column: str | None = None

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
    """`shape` is that of one sample. `training` comes only with data that has its own split."""

    data: Dataset
    shape: tuple[int, ...]
    training: Dataset | None = None

    def split(self, count: int | None, share: float, seed: int) -> tuple[Dataset, Dataset]:
        """Training and held-out samples, from the first `count` of each part that the data has."""
        if self.training is not None:
            return self.training[:count], self.data[:count]
        data = self.data[:count]
        held_out = max(1, round(share * len(data)))
        if held_out >= len(data):
            raise InputError(
                f"holding out {held_out} of {len(data)} samples leaves none to train on"
            )
        return data.split(held_out, seed)


def read_samples(source: str, classifier: Classifier, reading: Reading) -> Samples:
    """From a `.npz` or CSV file, or the bundled digits, of which `data` is the held-out part."""
    if source != DIGITS:
        read = _read_npz if source.lower().endswith(".npz") else _read_csv
        return read(Path(source), classifier, reading)
    training, held_out = (
        _checked(
            DIGITS, part.inputs.reshape(-1, *DIGIT_SHAPE), part.labels, classifier, reading, _sample
        )
        for part in digits()
    )
    return Samples(held_out.data, held_out.shape, training.data)


def _sample(row: int) -> str:
    return f"sample {row}"


def _read_npz(path: Path, classifier: Classifier, reading: Reading) -> Samples:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            names = {name.lower(): name for name in archive}
            pair = next((pair for pair in ARRAY_NAMES if set(pair) <= set(names)), ())
            arrays = [archive[names[name]].astype(float) for name in pair]
    except (ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not an .npz file of numbers: {error}") from None
    if not arrays:
        found = ", ".join(names.values()) or "nothing"
        raise InputError(f"{path} must hold arrays called x and y, but it holds {found}")
    inputs, labels = map(np.atleast_1d, arrays)
    if labels.ndim == 2 and labels.shape[1] > 1:
        if not (np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all()):
            raise InputError(f"{path}: the labels have several columns but are not one-hot")
        codes = dict(enumerate(classifier.codes.values()))
        labels = np.array([codes.get(position, np.nan) for position in labels.argmax(axis=1)])
    return _checked(path, inputs, labels.ravel(), classifier, reading, _sample)


def _read_csv(path: Path, classifier: Classifier, reading: Reading) -> Samples:
    size = classifier.network.input_size
    table = spreadsheet.without_index(spreadsheet.read_table(path, classifier.codes), size + 1)
    values = table.values
    if values.shape[1] != size + 1:
        raise InputError(
            f"{path} has {values.shape[1]} columns, but the network needs {size + 1}: "
            f"{size} inputs and a label"
        )
    sizes = {name: math.prod(shape) for name, shape in classifier.runtime.shapes.items()}
    column = spreadsheet.named_column(table, reading.label_column, sizes)
    if column is None:
        column = _label_end(path, values, classifier, reading)
    with blaming(path):
        order = spreadsheet.input_order(
            [*table.headings[:column], *table.headings[column + 1 :]], sizes
        )
    inputs, labels = np.delete(values, column, axis=1)[:, order], values[:, column]
    return _checked(path, inputs, labels, classifier, reading, lambda n: f"line {table.lines[n]}")


def _label_end(path: Path, values: Array, classifier: Classifier, reading: Reading) -> int:
    """The first or the last column, if only one of them can be the labels."""
    ends = [0, values.shape[1] - 1]
    # A column that cannot be an input is the label, even if it is a bad one: that error is clearer.
    if not reading.outside(values[:, 1:-1]).any():
        ends = [end for end in ends if reading.outside(values[:, end]).any()] or ends
    if len(ends) > 1:
        ends = [end for end in ends if np.isin(values[:, end], [*classifier.codes.values()]).all()]
    if len(ends) != 1:
        raise InputError(
            f"{path}: {'both' if ends else 'neither'} of the first and last columns could hold "
            f"the labels, {_classes(classifier)}; head one 'label', or give --label-column"
        )
    return ends[0]


def _classes(classifier: Classifier) -> str:
    is_plain = classifier.names == [str(n) for n in range(classifier.classes)]
    return f"0 to {classifier.classes - 1}" if is_plain else ", ".join(classifier.names[:20])


def _checked(
    source: Path | str,
    inputs: Array,
    labels: Array,
    classifier: Classifier,
    reading: Reading,
    place: Callable[[int], str],
) -> Samples:
    if len(inputs) != len(labels) or not len(labels):
        raise InputError(f"{source} has {len(inputs)} samples and {len(labels)} labels")
    given, wanted = tuple(n for n in inputs.shape[1:] if n != 1), classifier.input_shape()
    both_shaped = min(len(given), len(wanted)) > 1
    if math.prod(given) != classifier.network.input_size or (both_shaped and given != wanted):
        raise InputError(
            f"the samples of {source} have shape {show_shape(given)}, "
            f"but the network takes {show_shape(wanted)}"
        )
    matches = labels[:, None] == [*classifier.codes.values()]
    for row in np.flatnonzero(~matches.any(axis=1))[:1]:
        raise InputError(
            f"{source}, {place(row)}: the label {labels[row]:g} is not one of the network's "
            f"classes, {_classes(classifier)}"
        )
    inputs = inputs.reshape(len(labels), -1)
    for row, column in np.argwhere(~np.isfinite(inputs))[:1]:
        raise InputError(f"{source}, {place(row)}: {inputs[row, column]} is not a finite number")
    for row, column in np.argwhere(reading.outside(inputs))[:1]:
        raise InputError(
            f"{source}, {place(row)}: {inputs[row, column] / reading.divide_by:g} is outside the "
            f"valid range, {reading.low:g} to {reading.high:g}. The file's values run from "
            f"{inputs.min():g} to {inputs.max():g}: scale them with --divide-by, or set --range"
        )
    scaled = (inputs / reading.divide_by).clip(reading.low, reading.high)
    return Samples(Dataset(scaled, matches.argmax(axis=1)), max(wanted, given, key=len))
