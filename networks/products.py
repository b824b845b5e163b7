"""Products as squares: x y = ((k x + y / k)^2 - (k x - y / k)^2) / 4, for any k."""

import numpy as np
from scipy import sparse

from networks.arrays import Array, Matrix
from networks.input_set import InputSet
from networks.network import Affine, Network, Node, Product, Smooth, renumbered
from networks.rounding import Rounding

SAMPLES = 16


def without_products(network: Network, box: InputSet) -> Network:
    """The same function. Relaxations are tightest where k x and y / k vary alike."""
    if not any(isinstance(node, Product) for node in network.nodes):
        return network
    shares = np.random.default_rng(0).random((SAMPLES, network.input_size))
    values = network.activations(box.lower + shares * (box.upper - box.lower))
    nodes: list[Node] = []
    numbers = [0]
    for node in network.nodes:
        if isinstance(node, Product):
            ratio = np.nan_to_num(
                np.log2(_spread(values[node.other]) / _spread(values[node.source]))
            )
            k = (
                2.0 ** (ratio.clip(-60, 60) / 2).round()
            )  # A power of two, so the identity is exact.
            nodes += _as_squares(numbers[node.source], numbers[node.other], k, len(nodes))
        else:
            nodes.append(renumbered(node, numbers.__getitem__))
        numbers.append(len(nodes))
    return Network(network.input_size, tuple(nodes))


def _spread(values: Array) -> Array:
    return np.ptp(values, axis=0) + 0.1 * abs(values).max(axis=0) + 1e-6 * abs(values).max() + 1e-30


def _as_squares(x: int, y: int, k: Array, last: int) -> list[Node]:
    def stacked(top: Array, bottom: Array) -> sparse.csr_array:
        return sparse.vstack([sparse.diags_array(top), sparse.diags_array(bottom)], format="csr")

    terms: dict[int, Matrix] = {x: stacked(k, k), y: stacked(1 / k, -1 / k)}
    if x == y:
        terms = {x: stacked(k + 1 / k, k - 1 / k)}  # Here k is 1.
    quarter, zeros = np.full(len(k), 0.25), np.zeros(len(k))
    # The squares' size is at least the product's, so this covers its one rounding.
    rounding = Rounding(1, zeros, zeros + np.finfo(np.float32).tiny, (0.0, 0.0))
    difference = Affine({last + 2: stacked(quarter, -quarter).T.tocsr()}, zeros, rounding)
    return [Affine(terms, np.zeros(2 * len(k))), Smooth(last + 1, "square"), difference]
