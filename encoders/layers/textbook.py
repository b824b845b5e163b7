"""The big-M model as textbooks give it: one M, a binary for every choice, no rescaling."""

import numpy as np

from encoders.bounds import Bounds
from encoders.expression import Expression
from encoders.layers.maximum import choose_one
from encoders.model_builder import ModelBuilder
from networks.arrays import Array
from networks.network import Max, Network, Relu


def valid_big_m(network: Network, bounds: Bounds) -> float:
    """Covers |a| at every ReLU, and the gap between any two candidates of a maximum."""
    largest = 1.0
    for node in network.nodes:
        if isinstance(node, Relu | Max):
            lower, upper = bounds.lower[node.source], bounds.upper[node.source]
            largest = max(largest, upper.max(), -lower.min())
            if isinstance(node, Max):
                largest = max(largest, upper.max() - lower.min())
    return float(np.ceil(largest))


def encode_relu(builder: ModelBuilder, a: Expression, known: Array, big_m: float) -> Expression:
    m = np.full(len(known), big_m)
    b = builder.add_columns(known.clip(0), 0, big_m)
    d = builder.add_columns(known > 0, integral=True)
    builder.add_rows(b - a, lower=0)
    builder.add_rows(b - a + d.scaled(m), upper=big_m)
    builder.add_rows(b - d.scaled(m), upper=0)
    return b


def encode_max(
    builder: ModelBuilder, source: Expression, known: Array, node: Max, big_m: float
) -> Expression:
    pairs = np.unique(np.arange(len(node.groups))[:, None] * len(known) + node.groups)
    group, members = np.divmod(pairs, len(known))
    b = builder.add_columns(known[node.groups].max(axis=1), -big_m, big_m)
    d = choose_one(builder, group, known[members])
    gap = b.take(group) - source.take(members)
    builder.add_rows(gap, lower=0)
    builder.add_rows(gap + d.scaled(np.full(len(group), big_m)), upper=big_m)
    return b
