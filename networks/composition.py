"""New networks from old ones."""

from dataclasses import replace

import numpy as np

from networks.network import Affine, Network, Node


def chain(first: Network, second: Network) -> Network:
    """Feed the output of `first` to `second`. The tensors of `first` keep their numbers."""
    shift = len(first.nodes)

    def shifted(node: Node) -> Node:
        if isinstance(node, Affine):
            terms = {source + shift: weights for source, weights in node.terms.items()}
            return replace(node, terms=terms)
        return replace(node, source=node.source + shift)

    return Network(first.input_size, first.nodes + tuple(map(shifted, second.nodes)))


def in_single_precision(network: Network) -> Network:
    """A faster copy, for searches whose results are checked elsewhere."""

    def converted(node: Node) -> Node:
        if not isinstance(node, Affine):
            return node
        terms = {source: weights.astype(np.float32) for source, weights in node.terms.items()}
        return Affine(terms, node.bias.astype(np.float32))

    return Network(network.input_size, tuple(map(converted, network.nodes)))
