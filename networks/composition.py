"""New networks from old ones."""

import numpy as np

from networks.network import Affine, Network, Node, renumbered


def chain(first: Network, second: Network) -> Network:
    """Feed the output of `first` to `second`. The tensors of `first` keep their numbers."""
    shift = len(first.nodes)
    nodes = (renumbered(node, lambda tensor: tensor + shift) for node in second.nodes)
    return Network(first.input_size, (*first.nodes, *nodes))


def in_single_precision(network: Network) -> Network:
    """A faster copy, for searches whose results are checked elsewhere."""

    def converted(node: Node) -> Node:
        if not isinstance(node, Affine):
            return node
        terms = {source: weights.astype(np.float32) for source, weights in node.terms.items()}
        return Affine(terms, node.bias.astype(np.float32))

    return Network(network.input_size, tuple(map(converted, network.nodes)))
