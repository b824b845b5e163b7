"""How much float64 arithmetic can be off by."""

import numpy as np


def rounding_error(terms: int) -> float:
    """Relative to the sum of magnitudes, for a sum of products in any order, with room to spare."""
    return (terms + 16) * float(np.finfo(float).eps)
