"""Array types, and the few operations that differ between the kinds of matrix."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from networks.convolution import Convolution

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Array | sparse.csr_array
Weights: TypeAlias = Matrix | Convolution


def unrolled(weights: Weights) -> Matrix:
    return weights.unrolled() if isinstance(weights, Convolution) else weights


def fan_in(weights: Weights) -> int:
    """The most terms in one entry of a product."""
    if isinstance(weights, Convolution):
        return weights.fan_in
    if isinstance(weights, np.ndarray):
        return weights.shape[1]
    return int(np.diff(weights.tocsr().indptr).max(initial=0))


def dense(weights: Weights) -> Array:
    matrix = unrolled(weights)
    return matrix.toarray() if isinstance(matrix, sparse.sparray) else matrix
