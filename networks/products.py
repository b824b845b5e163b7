"""Products as squares. See docs/method.md, "Curves"."""

import numpy as np
from scipy import sparse

from networks.arrays import Array
from networks.input_set import InputSet
from networks.network import Affine, Network, Node, Product, Smooth, renumbered
from networks.rounding import Rounding

SAMPLES = 16
LEAST_SPREAD = 2e-7  # Of a factor's magnitude. Rounding moves even a fixed factor about this far.


def without_products(network: Network, box: InputSet) -> Network:
    """The same function. Samples only choose the centres and scales, and any are exact."""
    if not any(isinstance(node, Product) for node in network.nodes):
        return network
    shares = np.random.default_rng(0).random((SAMPLES, network.input_size))
    values = network.activations(box.lower + shares * (box.upper - box.lower))
    nodes: list[Node] = []
    numbers = [0]
    for node in network.nodes:
        if not isinstance(node, Product):
            nodes.append(renumbered(node, numbers.__getitem__))
        elif node.source == node.other:
            nodes.append(Smooth(numbers[node.source], "square"))
        else:
            factors = {numbers[tensor]: values[tensor] for tensor in (node.source, node.other)}
            nodes += _as_squares(factors, len(nodes))
        numbers.append(len(nodes))
    return Network(network.input_size, tuple(nodes))


def _as_squares(factors: dict[int, Array], last: int) -> list[Node]:
    """x y = a y + b x - a b + ((p + q)^2 - (p - q)^2) / 4, with p = k (x - a), q = (y - b) / k."""
    (x, y), samples = factors, np.nan_to_num(np.array([*factors.values()])).clip(-1e30, 1e30)
    # Few bits in the centres and a power of two for k leave every constant below exact.
    a, b = samples.mean(axis=1).astype(np.float32).astype(float)
    # An entry that is still on the samples may move elsewhere, as far as its neighbours do.
    sizes, spreads = (
        each + 0.01 * each.max(axis=1, keepdims=True) + 1e-20
        for each in (abs(samples).max(axis=1), np.ptp(samples, axis=1))
    )
    spreads = np.maximum(spreads, LEAST_SPREAD * sizes)
    k = 2.0 ** (np.log2(spreads[1] / spreads[0]) / 2).round()
    zeros, quarters = np.zeros(len(k)), np.full(len(k), 0.25)
    p, q = Affine({x: _diagonals(k)}, -k * a), Affine({y: _diagonals(1 / k)}, -b / k)
    ones = np.ones(len(k))
    sums = Affine(
        {last + 1: _diagonals(ones, ones), last + 2: _diagonals(ones, -ones)}, np.tile(zeros, 2)
    )
    squares = Smooth(last + 3, "square", np.tile(100 * LEAST_SPREAD * sizes.prod(axis=0), 2))
    # These terms' magnitudes add up to at least the product's, so this covers its one rounding.
    rounding = Rounding(1, abs(a * b), zeros + np.finfo(np.float32).tiny, (0.0, 0.0))
    terms = {
        x: _diagonals(b),
        y: _diagonals(a),
        last + 4: _diagonals(quarters, -quarters).T.tocsr(),
    }
    return [p, q, sums, squares, Affine({**terms}, -a * b, rounding)]


def _diagonals(*diagonals: Array) -> sparse.csr_array:
    """One above another."""
    values, size = np.concatenate(diagonals), len(diagonals[0])
    places = np.arange(len(values) + 1)
    return sparse.csr_array((values, places[:-1] % size, places), (len(values), size))
