"""Optimisation over a trained regression network, as operations research uses one."""

import numpy as np
import onnx

from networks.arrays import Array
from networks.families.classifiers import fitted_layers
from networks.families.family import Asking, Family, Question
from networks.families.spec import Spec
from networks.formula import at_most
from networks.gradients import input_gradient
from networks.input_set import InputSet
from networks.network import Network
from networks.onnx import to_model
from networks.property import Property

INPUTS, WAVES = 5, 8
SAMPLES = 2048
EPOCHS = 60
BOX_WIDTH = 1.6  # Within the range from -1 to 1 that the network learns.
STARTS, STEPS = 64, 40


def _landscape(points: Array, rng: np.random.Generator) -> Array:
    """A random sum of plane waves, which has many local minima, with unit spread."""
    phases = points @ rng.normal(0, 1.5, (INPUTS, WAVES)) + rng.uniform(0, 2 * np.pi, WAVES)
    heights = np.cos(phases).sum(axis=1)
    return (heights - heights.mean()) / heights.std()


def _model(spec: Spec, rng: np.random.Generator) -> onnx.ModelProto:
    from sklearn.neural_network import MLPRegressor  # Slow to import.

    points = rng.uniform(-1, 1, (SAMPLES, INPUTS)).astype(np.float32)
    model = MLPRegressor(
        hidden_layer_sizes=[spec.width] * spec.depth,
        learning_rate_init=0.01,
        max_iter=EPOCHS,
        random_state=rng.integers(2**31),
    )
    layers = fitted_layers(model, points, _landscape(points, rng).astype(np.float32))
    return to_model(Network.from_layers(layers))


def _question(asking: Asking) -> Question:
    """No point of a box is much better than the best that local search finds."""
    network, rng, fraction = asking.network, asking.rng, asking.spec.radius_fraction
    lower = rng.uniform(-1, 1 - BOX_WIDTH, INPUTS)
    box = InputSet(lower, lower + BOX_WIDTH)
    points = rng.uniform(box.lower, box.upper, (SAMPLES, INPUTS))
    values = network(points)[:, 0]
    mean, best, points = values.mean(), values.min(), points[values.argsort()[:STARTS]]
    for step in np.geomspace(0.2, 0.002, STEPS):
        activations = network.activations(points)
        best = min(best, activations[-1].min())
        slopes = input_gradient(network, activations, np.ones((STARTS, 1)))
        points = (points - step * np.sign(slopes)).clip(box.lower, box.upper)
    # The slack keeps the best point a violation in single precision, and a flat network safe.
    threshold = mean - (mean - best) / fraction + (1e-4 if fraction >= 1 else -1e-4)
    prop = Property(box, at_most(threshold, outputs={0: 1}), 1)
    return Question(prop, "sat" if fraction >= 1 else None, BOX_WIDTH / 2)


SURROGATE = Family(_model, _question)
