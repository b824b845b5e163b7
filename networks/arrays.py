"""Array types, and the few operations that differ between the kinds of matrix."""

from typing import Any, TypeAlias

from numpy.typing import NDArray
from scipy import sparse

from networks.convolution import Convolution

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Array | sparse.csr_array
Weights: TypeAlias = Matrix | Convolution


def unrolled(weights: Weights) -> Matrix:
    return weights.unrolled() if isinstance(weights, Convolution) else weights


def dense(weights: Weights) -> Array:
    matrix = unrolled(weights)
    return matrix.toarray() if isinstance(matrix, sparse.sparray) else matrix
