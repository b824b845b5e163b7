"""Array types, and the few operations that differ between dense and sparse matrices."""

from typing import Any, TypeAlias

from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Array | sparse.csr_array


def dense(matrix: Matrix) -> Array:
    return matrix.toarray() if isinstance(matrix, sparse.sparray) else matrix
