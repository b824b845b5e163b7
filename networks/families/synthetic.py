"""Random networks whose verdict is known by construction."""

from itertools import pairwise

import numpy as np
import onnx
from scipy.linalg import block_diag

from networks.arrays import Array
from networks.families.family import Asking, Family, Question
from networks.families.spec import Spec
from networks.formula import at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.onnx import to_model
from networks.property import Property

INPUTS = 8
TWIN_MARGIN = 0.5
SAMPLES = 1024


def live_layers(
    sizes: list[int], samples: Array, rng: np.random.Generator, mean: float = 0.0
) -> list[tuple[Array, Array]]:
    """Random layers whose neurons each have that mean and unit spread over the samples.

    Plain random layers die out when they are narrow and deep, and leave a constant function.
    """
    layers = []
    for inputs, outputs in pairwise(sizes):
        # Orthogonal rows or columns lose nothing of the signal.
        basis, _ = np.linalg.qr(rng.normal(size=(max(inputs, outputs), min(inputs, outputs))))
        weights = basis if outputs >= inputs else basis.T
        weights = weights / (samples @ weights.T).std(axis=0)[:, None]
        values = samples @ weights.T
        bias = mean - values.mean(axis=0)
        layers.append((weights, bias))
        samples = np.maximum(values + bias, 0)
    return layers


def _stream(width: int, depth: int, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    return live_layers([INPUTS, *[width] * depth, 1], rng.uniform(-1, 1, (SAMPLES, INPUTS)), rng)


def _box(radius: float, rng: np.random.Generator) -> InputSet:
    centre = rng.uniform(-0.5, 0.5, INPUTS)
    return InputSet(centre - radius, centre + radius)


def _random_model(spec: Spec, rng: np.random.Generator) -> onnx.ModelProto:
    return to_model(Network.from_layers(_stream(spec.width, spec.depth, rng)))


def _twin_model(spec: Spec, rng: np.random.Generator) -> onnx.ModelProto:
    """Two copies of one stream, subtracted, plus a margin (Bunel et al. 2018)."""
    (first, first_bias), *middle, (last, _) = _stream((spec.width + 1) // 2, spec.depth, rng)
    layers = [
        (np.vstack([first, first]), np.tile(first_bias, 2)),
        *((block_diag(weights, weights), np.tile(bias, 2)) for weights, bias in middle),
        (np.hstack([last, -last]), np.array([TWIN_MARGIN])),
    ]
    return to_model(Network.from_layers(layers))


def _twin_question(asking: Asking) -> Question:
    radius = float(asking.spec.radius_fraction)
    prop = Property(_box(radius, asking.rng), at_most(0, outputs={0: 1}), 1)
    return Question(prop, "unsat", radius)


def _planted_question(asking: Asking) -> Question:
    """The output stays above a threshold that the lowest of many sampled points just breaks."""
    radius = float(asking.spec.radius_fraction)
    box = _box(radius, asking.rng)
    lowest = asking.network(asking.rng.uniform(box.lower, box.upper, (SAMPLES, INPUTS))).min()
    # The slack keeps the planted point a violation in single precision.
    violation = at_most(lowest + 1e-3 * max(1, abs(lowest)), outputs={0: 1})
    return Question(Property(box, violation, 1), "sat", radius)


TWIN = Family(_twin_model, _twin_question)
PLANTED = Family(_random_model, _planted_question)
