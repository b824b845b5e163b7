"""The dual bound for objectives that each reach few neurons, as in a tree of minima and maxima."""

import numpy as np
from scipy import sparse

from encoders.rounding import rounding_error
from networks.arrays import Array, dense
from prover.relaxation.dual import Relaxation


def sparse_bound(
    relaxation: Relaxation, objectives: sparse.csr_array, domains: Array
) -> tuple[Array, Array]:
    """What `substitute` and `bound` give with default slopes, and the coefficients on the inputs.

    Each objective is a row, and has a domain of its own. The network has no curves.
    """
    network, count = relaxation.network, len(domains)
    slack = network.slack + 4 * rounding_error(network.variables) * (network.size + 1)
    slopes, total = relaxation.default_slopes, np.zeros(count)
    for layer, weights in zip(network.layers[::-1], network.incoming[::-1], strict=True):
        first = network.inputs + layer.start
        on = objectives[:, first:]
        rows = np.repeat(np.arange(count), np.diff(on.indptr))
        neurons = layer.start + on.indices
        at, negative = (neurons, 0, domains[rows]), np.minimum(on.data, 0)
        on.data = (on.data - negative) * slopes[at] + negative * relaxation.chord[at]
        terms = negative * relaxation.intercept[at] + on.data * network.bias[neurons]
        total += np.bincount(rows, terms - np.abs(on.data) * slack[neurons], count)
        on.eliminate_zeros()
        objectives = objectives[:, :first] + on @ sparse.csr_array(weights)
    on_inputs = dense(objectives).T
    centre, radius = relaxation.centre[:, 0, domains], relaxation.radius[:, 0, domains]
    return total + (centre * on_inputs - radius * np.abs(on_inputs)).sum(axis=0), on_inputs
