"""Backpropagation."""

from collections import deque
from collections.abc import Iterator
from typing import assert_never

import numpy as np

from networks.arrays import Array
from networks.network import Affine, Max, Network, Product, Relu, Smooth


def input_gradient(
    network: Network, activations: list[Array], output_gradient: Array, blur: float = 0.0
) -> Array:
    """The gradient of `sum(output_gradient * outputs)`, for a batch with one input a row.

    With `blur`, a ReLU's slope rises gradually, over that share of its usual distance from zero.
    """
    tensor, gradient = deque(backpropagate(network, activations, output_gradient, blur), 1).pop()
    return gradient if tensor == 0 else np.zeros_like(activations[0])


def backpropagate(
    network: Network, activations: list[Array], output_gradient: Array, blur: float = 0.0
) -> Iterator[tuple[int, Array]]:
    """Each tensor that the outputs depend on, last first, with the gradient on it."""
    gradients = {len(network.nodes): output_gradient}

    def add(tensor: int, gradient: Array) -> None:
        gradients[tensor] = gradients[tensor] + gradient if tensor in gradients else gradient

    for tensor in range(len(network.nodes), 0, -1):
        if (gradient := gradients.pop(tensor, None)) is None:
            continue
        yield tensor, gradient
        match node := network.nodes[tensor - 1]:
            case Affine():
                for source, weights in node.terms.items():
                    add(source, gradient @ weights)
            case Relu() if blur:
                add(node.source, gradient * _blurred_slopes(activations[node.source], blur))
            case Relu():
                add(node.source, gradient * (activations[tensor] > 0))
            case Max():
                add(node.source, _to_winners(node, activations[node.source], gradient))
            case Smooth():
                add(node.source, gradient * node.curve.derivative(activations[node.source]))
            case Product():
                add(node.source, gradient * activations[node.other])
                add(node.other, gradient * activations[node.source])
            case _:
                assert_never(node)
    yield from gradients.items()


def _blurred_slopes(values: Array, blur: float) -> Array:
    width = blur * abs(values).mean(axis=0) + np.finfo(values.dtype).tiny
    return (1 + np.tanh(values / width)) / 2


def _to_winners(node: Max, candidates: Array, gradient: Array) -> Array:
    batch, size = candidates.shape
    places = candidates[:, node.groups].argmax(axis=2)
    winners = node.groups[np.arange(len(node.groups)), places] + size * np.arange(batch)[:, None]
    totals = np.bincount(winners.ravel(), gradient.ravel(), batch * size)
    return totals.reshape(batch, size).astype(gradient.dtype)
