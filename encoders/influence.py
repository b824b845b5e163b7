"""How each neuron bears on z."""

from dataclasses import dataclass

import numpy as np

from encoders.bounds import Bounds
from networks.arrays import Array
from networks.network import Affine, Max, Network, Relu, Smooth, unsupported


@dataclass(frozen=True, eq=False)
class Influence:
    """For each tensor: which entries are needed, which can lower z by rising, and their gains.

    A gain estimates how far z moves when the entry moves by one. It adds paths in squares, as
    independent errors add, so it does not explode with depth as a worst case would.
    """

    needed: list[Array]
    rewarded: list[Array]
    gains: list[Array]

    @classmethod
    def of(cls, network: Network, bounds: Bounds, both_ways: bool = False) -> "Influence":
        """With `both_ways`, the outputs may also be pushed up, as in a user's own model."""
        needed = bounds.needed(network)
        # Rows: can raise z by rising, can lower z by rising, squared gain.
        effects = [np.zeros((3, size)) for size in network.sizes]
        effects[-1][:] = np.array([[1], [both_ways], [1]])
        for tensor, node in reversed(list(enumerate(network.nodes, 1))):
            effect = effects[tensor] * needed[tensor]
            signs = np.sign(effect[:2])
            match node:
                case Affine():
                    for source, weights in node.terms.items():
                        effects[source][:2] += signs @ (weights > 0) + signs[::-1] @ (weights < 0)
                        effects[source][2] += effect[2] @ weights**2
                case Relu():
                    effects[node.source] += effect
                case Max():
                    np.maximum.at(effects[node.source].T, node.groups, effect.T[:, None])
                case Smooth():
                    steepest = np.abs(node.curve.slopes(*bounds.of(node.source))).max(axis=0)
                    effects[node.source][:2] += signs.sum(axis=0)
                    effects[node.source][2] += effect[2] * steepest**2
                case _:
                    raise unsupported(node)
        gains = [np.sqrt(effect[2]) * mask for effect, mask in zip(effects, needed, strict=True)]
        return cls(needed, [effect[1] > 0 for effect in effects], gains)
