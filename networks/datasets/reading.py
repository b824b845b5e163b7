"""Labelled samples as their files hold them: bundled, IDX, npz or CSV."""

import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from networks.arrays import Array
from networks.datasets import DIGIT_SHAPE, digits, idx
from networks.datasets.spreadsheet import Table, read_table
from networks.errors import InputError

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")  # Where Debian's package puts it.
ARRAY_NAMES = (
    ("x", "y"), ("inputs", "labels"), ("images", "labels"), ("data", "labels"), ("data", "target"),
    ("x_test", "y_test"), ("x_train", "y_train"), ("arr_0", "arr_1"),
)  # fmt: skip
# Picks a table's input columns, in order, and its label column.
Columns = Callable[[Table], tuple[list[int], int]]


@dataclass(frozen=True, eq=False)
class Labelled:
    """`inputs` are finite numbers. `labels` are numbers or words, or positions if `one_hot`."""

    origin: str
    inputs: Array
    labels: Array
    lines: list[int] | None = None
    one_hot: bool = False

    def __post_init__(self) -> None:
        if len(self.inputs) != len(self.labels) or not self.inputs.size:
            raise InputError(
                f"{self.origin} has {len(self.inputs)} samples and {len(self.labels)} labels"
            )
        flat = self.inputs.reshape(len(self.labels), -1)
        for row, column in np.argwhere(~np.isfinite(flat))[:1]:
            raise InputError(f"{self.place(row)}: {flat[row, column]} is not a finite number")

    def place(self, row: int) -> str:
        return f"{self.origin}, " + (f"line {self.lines[row]}" if self.lines else f"sample {row}")


def read_labelled(data: str, columns: Columns) -> list[Labelled]:
    """The samples to test on, and then those to train on, if the data has its own split."""
    if data == "digits":
        parts = reversed(digits())
        return [Labelled(data, p.inputs.reshape(-1, *DIGIT_SHAPE), p.labels) for p in parts]
    first, *others = files = data_files(data)
    if others:
        arrays = list(map(idx.read_idx, files))
        if data == "fashion-mnist":
            arrays[::2] = [images / np.float32(255) for images in arrays[::2]]
        return [
            Labelled(str(path), images, labels.ravel())
            for path, images, labels in zip(files[::2], arrays[::2], arrays[1::2], strict=True)
        ]
    if first.suffix.lower() == ".npz":
        return _read_npz(first)
    table = read_table(first)
    inputs, label = columns(table)
    table.check_numbers(inputs)
    labels = table.words.get(label, table.values[:, label])
    return [Labelled(data, table.values[:, inputs], labels, table.lines)]


def data_files(data: str) -> list[Path]:
    if data == "digits":
        return []
    path = FASHION_MNIST if data == "fashion-mnist" else Path(data)
    if path == FASHION_MNIST and not path.exists():
        raise InputError(
            f"Fashion-MNIST is not in {path}; install Debian's dataset-fashion-mnist, "
            "or name a folder that holds its four IDX files"
        )
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if path.is_dir() or idx.IMAGES.fullmatch(path.name):
        return [file for pair in idx.pairs(path) for file in pair]
    return [path]


def _read_npz(path: Path) -> list[Labelled]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            names = {name.lower(): name for name in archive}
            pairs = [pair for pair in ARRAY_NAMES if set(pair) <= set(names)]
            is_split = [x for x, _ in pairs[:2]] == ["x_test", "x_train"]
            parts = [
                (archive[names[x]].astype(float), archive[names[y]].astype(float))
                for x, y in pairs[: 1 + is_split]
            ]
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not an .npz file of numbers: {error}") from None
    if not parts:
        found = ", ".join(names.values()) or "nothing"
        raise InputError(f"{path} must hold arrays called x and y, but it holds {found}")
    return [_from_arrays(path, *map(np.atleast_1d, part)) for part in parts]


def _from_arrays(path: Path, inputs: Array, labels: Array) -> Labelled:
    if labels.ndim != 2 or labels.shape[1] == 1:
        return Labelled(str(path), inputs, labels.ravel())
    if not (np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all()):
        raise InputError(f"{path}: the labels have several columns but are not one-hot")
    return Labelled(str(path), inputs, labels.argmax(axis=1), one_hot=True)
