"""Dense classifiers trained with PyTorch: ordinarily, or in ways that change how they verify.

The cache knows these networks by this file's content, so nothing that it imports from this package
may shape them.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, linear, relu

from networks.arrays import Array

BATCH_SIZE = 128
NARROW = 1024  # Past this many inputs, a layer's steps shrink, since they all add up in a neuron.
RAMP = 0.5  # The share of the steps over which the radius and the l1 penalty rise from nothing.
ROBUST_SHARE = 0.4  # Of the loss. The rest is on the clean samples.
ASCENT_STEPS = 2
STABILITY = 0.001  # The loss for each ReLU that is clearly unstable.

Layers = list[tuple[Tensor, Tensor]]


def _scores(layers: Layers, x: Tensor) -> Tensor:
    for layer in layers[:-1]:
        x = relu(linear(x, *layer))
    return linear(x, *layers[-1])


def _ordinary(layers: Layers, x: Tensor, y: Tensor, *box: Tensor) -> Tensor:
    return cross_entropy(_scores(layers, x), y)


def _adversarial(layers: Layers, x: Tensor, y: Tensor, lower: Tensor, upper: Tensor) -> Tensor:
    """On points found by projected gradient ascent (Madry et al. 2018)."""
    points = torch.lerp(lower, upper, torch.rand_like(x))
    for _ in range(ASCENT_STEPS):
        [slopes] = torch.autograd.grad(_ordinary(layers, points.requires_grad_(), y), points)
        points = (points.detach() + slopes.sign() * (upper - lower) / 2).clamp(lower, upper)
    return torch.lerp(_ordinary(layers, x, y), _ordinary(layers, points, y), ROBUST_SHARE)


def _certified(layers: Layers, x: Tensor, y: Tensor, lower: Tensor, upper: Tensor) -> Tensor:
    """On the worst scores that interval bounds allow (Gowal et al. 2018).

    Each ReLU whose sign they leave open costs extra, since it is a binary (Xiao et al. 2019).
    """
    centre, reach, unstable = (upper + lower) / 2, (upper - lower) / 2, torch.zeros(())
    for weights, bias in layers[:-1]:
        x, centre = linear(torch.cat([x, centre]), weights, bias).float().chunk(2)
        reach = linear(reach, weights.abs()).float()
        unstable = unstable + torch.tanh(4 * relu(reach - centre.abs())).sum(1).mean()
        x, lower, upper = relu(x), relu(centre - reach), relu(centre + reach)
        centre, reach = (upper + lower) / 2, (upper - lower) / 2
    weights, bias = layers[-1]
    spreads = linear(reach, (weights[:, None] - weights).abs().flatten(0, 1))
    against_own = spreads.unflatten(1, (len(bias), -1))[torch.arange(len(y)), y]
    worst = cross_entropy(linear(centre, weights, bias).float() + against_own, y)
    clean = cross_entropy(linear(x, weights, bias), y)
    return torch.lerp(clean, worst, ROBUST_SHARE) + STABILITY * unstable


def _preserving_spread(outputs: int, inputs: int, is_inner: bool) -> Tensor:
    return torch.randn(outputs, inputs) * math.sqrt(2 / inputs)


def _preserving_intervals(outputs: int, inputs: int, is_inner: bool) -> Tensor:
    """Too small to widen intervals (Shi et al. 2021). Inner layers pass their inputs on as well."""
    weights = torch.randn(outputs, inputs) * math.sqrt(2 * math.pi) / inputs
    return weights / 4 + torch.eye(inputs) if is_inner else weights


@dataclass(frozen=True)
class Recipe:
    loss: Callable[..., Tensor]
    step_size: float = 0.001
    first_weights: Callable[[int, int, bool], Tensor] = _preserving_spread
    l1: float = 0.0
    prune_below: float = 0.0


RECIPES = {
    "ordinary": Recipe(_ordinary),
    "l1": Recipe(_ordinary, 0.003, l1=2e-4, prune_below=1e-3),
    "adversarial": Recipe(_adversarial),
    "certified": Recipe(_certified, 0.003, _preserving_intervals),
}


def train(
    inputs: Array, labels: Array, sizes: list[int], kind: str, radius: float, steps: int, seed: int
) -> list[tuple[Array, Array]]:
    """Weights and biases for layers of these sizes. Inputs lie from 0 to 1."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Sums, and so the weights, depend on the number of threads.
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            samples = torch.tensor(inputs, dtype=torch.float32)
            layers = _fit(samples, torch.tensor(labels), sizes, RECIPES[kind], radius, steps)
    finally:
        torch.set_num_threads(threads)
    return [(weights.detach().numpy(), bias.detach().numpy()) for weights, bias in layers]


def _fit(
    samples: Tensor, labels: Tensor, sizes: list[int], recipe: Recipe, radius: float, steps: int
) -> Layers:
    mean = samples.mean(0)
    matrices = [
        recipe.first_weights(outputs, inputs, 0 < layer < len(sizes) - 2)
        for layer, (inputs, outputs) in enumerate(pairwise(sizes))
    ]
    layers = [(w.requires_grad_(), torch.zeros(len(w), requires_grad=True)) for w in matrices]
    groups = [{"params": w, "lr": recipe.step_size * min(1, NARROW / w.shape[1])} for w in matrices]
    groups.append({"params": [bias for _, bias in layers], "lr": recipe.step_size})
    optimiser = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 20, 1, 2 * (1 - step / steps))
    )
    has_bfloat16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    for step in range(steps):
        rows = torch.randint(len(samples), (BATCH_SIZE,))
        x, ramp = samples[rows], min(1, (step + 1) / (RAMP * steps))
        box = [(x + sign * ramp * radius).clamp(0, 1) - mean for sign in (-1, 1)]
        with torch.autocast("cpu", enabled=has_bfloat16):
            loss = recipe.loss(layers, x - mean, labels[rows], *box)
        if recipe.l1:
            loss = loss + ramp * recipe.l1 * sum(w.abs().sum() for w in matrices)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        for weights in matrices:
            weights[weights.abs() < recipe.prune_below] = 0
        layers[0][1].sub_(matrices[0] @ mean)
    return layers
