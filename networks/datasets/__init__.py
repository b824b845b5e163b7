"""Labelled samples, and scikit-learn's bundled digits."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from networks.arrays import Array

DIGIT_SHAPE = (1, 8, 8)
DIGIT_CLASSES = 10
HELD_OUT_DIGITS = 397


@dataclass(frozen=True, eq=False)
class Dataset:
    """One flat input a row, and the index of its class."""

    inputs: Array
    labels: Array

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | Array) -> "Dataset":
        return Dataset(self.inputs[rows], self.labels[rows])

    def __add__(self, other: "Dataset") -> "Dataset":
        return Dataset(np.vstack([self.inputs, other.inputs]), np.append(self.labels, other.labels))

    def split(self, held_out: int, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """Training samples and `held_out` others, shuffled."""
        order = np.random.default_rng(seed).permutation(len(self))
        return self[order[held_out:]], self[order[:held_out]]

    def correct(self, scores: Array) -> Array:
        """For each sample, whether its own class scores strictly highest."""
        own = scores[np.arange(len(self)), self.labels]
        return (scores < own[:, None]).sum(axis=1) == scores.shape[1] - 1


@cache
def digits() -> tuple[Dataset, Dataset]:
    """The 1,400 training images and the last 397, held out, with pixels in [0, 1]."""
    from sklearn.datasets import load_digits  # Takes a second, which users' own data need not pay.

    pixels, labels = load_digits(return_X_y=True)
    images = Dataset(pixels / 16, labels)
    # Neighbours in the file look alike, so a random split would hold out near copies.
    order = np.random.default_rng(0).permutation(HELD_OUT_DIGITS)
    return images[:-HELD_OUT_DIGITS], images[-HELD_OUT_DIGITS:][order]
