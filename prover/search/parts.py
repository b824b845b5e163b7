"""The open parts of a branch and bound, held as columns."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from networks.arrays import Array

# Named arrays whose last axis runs over the parts. "bound" is the proven lower bound on each.
Parts: TypeAlias = dict[str, Array]


def select(parts: Parts, which: Array) -> Parts:
    return {name: np.take(values, which, axis=-1) for name, values in parts.items()}


def doubled(parts: Parts, which: Array) -> Parts:
    """Each chosen part twice, side by side, ready to become its two children."""
    return select(parts, np.repeat(which, 2))


def joined(pieces: Sequence[Parts]) -> Parts:
    return {name: np.concatenate([piece[name] for piece in pieces], axis=-1) for name in pieces[0]}
