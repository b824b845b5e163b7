"""A dense network without the neurons that are off throughout a box.

It computes the same there. Screening thousands of images on a large network is far quicker on it.
"""

from collections.abc import Iterator
from itertools import pairwise, repeat

import numpy as np

from networks.arrays import Array
from networks.network import Affine, Network, Relu

BATCH = 128


def live_parts(network: Network, lower: Array, upper: Array) -> Iterator[Network]:
    """One for each row of the bounds. A network that is not plain dense layers stays whole."""
    if not (layers := _dense_layers(network)):
        yield from repeat(network, len(lower))
        return
    sizes = [abs(weights) for weights, _ in layers]
    for start in range(0, len(lower), BATCH):
        low, high = lower[start : start + BATCH], upper[start : start + BATCH]
        live = [np.ones(low.shape, bool)]
        for (weights, bias), size in zip(layers, sizes, strict=True):
            centre, reach = (high + low) / 2 @ weights.T + bias, (high - low) / 2 @ size.T
            low, high = (centre - reach).clip(0), (centre + reach).clip(0)
            live.append(high > 0)
            live[-1][:, 0] = True  # No layer may be empty.
        live[-1][:] = True
        for masks in zip(*live, strict=True):
            kept = zip(layers, pairwise(masks), strict=True)
            yield Network.from_layers(
                [
                    (weights[rows][:, columns], bias[rows])
                    for (weights, bias), (columns, rows) in kept
                ]
            )


def _dense_layers(network: Network) -> list[tuple[Array, Array]]:
    layers = []
    for source, node in enumerate(network.nodes):
        if source % 2 == 0 and isinstance(node, Affine) and list(node.terms) == [source]:
            if not isinstance(weights := node.terms[source], np.ndarray):
                return []
            layers.append((weights, node.bias))
        elif not (source % 2 and isinstance(node, Relu) and node.source == source):
            return []
    return layers if len(network.nodes) % 2 and not network.head else []
