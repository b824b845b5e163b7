"""The open parts of a branch and bound, held as columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from networks.arrays import Array


@dataclass(eq=False)
class Parts:
    """The last axis of every array runs over the parts.

    `bound` is a proven lower bound on objective number `owner`, which `slopes` and `multipliers`
    gave. `choice` is the variable to split next, or -1 if no split would help.
    """

    owner: Array
    bound: Array
    choice: Array
    slopes: Array
    multipliers: Array

    def __len__(self) -> int:
        return len(self.bound)

    def __getitem__(self, which: Array) -> Self:
        return type(self)(*(np.take(values, which, axis=-1) for values in vars(self).values()))

    def __setitem__(self, which: Array, parts: Self) -> None:
        for values, new in zip(vars(self).values(), vars(parts).values(), strict=True):
            values[..., which] = new

    def stuck(self) -> Array:
        """The numbers of the open parts that no split would help."""
        return np.flatnonzero((self.choice < 0) & ~(self.bound > 0))

    def doubled(self) -> Self:
        """Each part twice, side by side, ready to become its two children."""
        return self[np.repeat(np.arange(len(self)), 2)]

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        columns = zip(*(vars(piece).values() for piece in pieces), strict=True)
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in columns))
