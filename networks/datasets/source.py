"""Data to train generated networks on, known by its content."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from networks.arrays import Array
from networks.datasets import Dataset, digits, spreadsheet
from networks.datasets.reading import Labelled, data_files, read_labelled
from networks.errors import InputError
from networks.files import blaming

NAMED = ("digits", "fashion-mnist")
HELD_OUT = 0.2
MAX_CLASSES = 1000


@dataclass(frozen=True)
class Source:
    """Make one with `at`. `inputs` is the size of a sample."""

    name: str
    digest: str
    inputs: int
    data: str = field(compare=False)
    label_column: str | None = field(default=None, compare=False)

    @classmethod
    def at(cls, data: str | Path, label_column: str | None = None) -> "Source":
        """`digits`, `fashion-mnist`, an .npz or CSV file, or IDX files. It is read, and checked."""
        if data == "digits":
            return DIGITS
        data = str(data if data in NAMED else Path(data).absolute())
        digest = _digest(data, label_column)
        training, _ = _parts(data, label_column, digest)
        name = re.sub(r"[^\w-]+", "_", Path(data).stem, flags=re.ASCII)[:40]
        return cls(name, digest, training.inputs.shape[1], data, label_column)

    @property
    def tag(self) -> str:
        """Its part of an instance's name."""
        return self.digest and f"{self.name}-{self.digest}"

    @property
    def files(self) -> list[Path]:
        return data_files(self.data)

    def parts(self) -> tuple[Dataset, Dataset]:
        """Training and held-out samples, with values from 0 to 1 and classes counted from 0."""
        return _parts(self.data, self.label_column, self.digest) if self.digest else digits()


DIGITS = Source("digits", "", 64, "digits")


def _digest(data: str, label_column: str | None) -> str:
    digest = hashlib.sha256(repr(label_column).encode())
    for path in data_files(data):
        with blaming(path), path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:10]


@lru_cache(maxsize=1)
def _parts(data: str, label_column: str | None, digest: str) -> tuple[Dataset, Dataset]:
    if _digest(data, label_column) != digest:
        raise InputError(f"{data} changed during the run; run it again")
    parts = read_labelled(data, partial(_columns, label_column))
    if len({part.inputs.shape[1:] for part in parts}) > 1:
        raise InputError(f"{data}: the training and the test samples differ in shape")
    inputs = _scaled(np.concatenate([part.inputs for part in parts]))
    whole = Dataset(inputs, _classes(data, parts))
    if len(parts) > 1:
        return whole[len(parts[0].labels) :], whole[: len(parts[0].labels)]
    return whole.split(max(1, round(HELD_OUT * len(whole))))


def _columns(label_column: str | None, table: spreadsheet.Table) -> tuple[list[int], int]:
    columns = list(range(table.values.shape[1]))[table.has_index :]
    if len(columns) < 2:
        raise InputError(f"{table.path} needs a column of labels and at least one of inputs")
    label = spreadsheet.named_column(table, columns, label_column)
    if label is None:
        ends = [end for end in (columns[0], columns[-1]) if _could_be_labels(table.values[:, end])]
        label = spreadsheet.only_end(table, ends, "the labels")
    return [column for column in columns if column != label], label


def _could_be_labels(values: Array) -> bool:
    return 1 < len(np.unique(values)) <= MAX_CLASSES and bool((values == values.round()).all())


def _classes(data: str, parts: list[Labelled]) -> Array:
    labels = np.concatenate([part.labels for part in parts])
    names, positions = np.unique(labels, return_inverse=True)
    if not _could_be_labels(positions if labels.dtype.kind == "U" else labels):
        raise InputError(
            f"{data}: the labels must be whole numbers or words, for 2 to {MAX_CLASSES} classes, "
            f"but they take {len(names)} values, such as {names[-1]}"
        )
    spellings: dict[str, str] = {}
    for name in map(str, names if labels.dtype.kind == "U" else ()):
        plain = unicodedata.normalize("NFKC", name).casefold().strip(".")
        if (other := spellings.setdefault(plain, name)) != name:
            raise InputError(f"{data}: {other!r} and {name!r} may be one class; spell them alike")
    return positions


def _scaled(inputs: Array) -> Array:
    """Flat, and from 0 to 1: pixels all on one scale, other features each on its own."""
    flat = inputs.reshape(len(inputs), -1)
    low, high = flat.min(), flat.max()
    if low >= 0 and high <= 1:
        return flat.astype(np.float32)
    if inputs.ndim <= 2 and (low, high) != (0, 255):
        low, high = flat.min(axis=0), flat.max(axis=0)
    low, high = np.asarray(low, float), np.asarray(high, float)
    return ((flat - low) / np.where(high > low, high - low, 1)).astype(np.float32)
