"""One M for every ReLU, from interval arithmetic."""

import numpy as np

from encoders.bounds import Bounds
from networks.network import Network, Relu
from prover.bounds.interval import bounds

__all__ = ["bounds", "one_for_all"]


def one_for_all(network: Network, found: Bounds) -> Bounds:
    """What the rows are built from. Proofs and margins keep the bounds that M came from."""
    sources = {node.source for node in network.nodes if isinstance(node, Relu)}
    lower, upper = list(found.lower), list(found.upper)
    m = np.ceil(max([1.0, *(np.maximum(-lower[s], upper[s]).max() for s in sources)]))
    for source in sources:
        lower[source], upper[source] = (np.full(network.sizes[source], side) for side in (-m, m))
    return Bounds(lower, upper)
