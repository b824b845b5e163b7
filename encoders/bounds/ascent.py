import numpy as np
from encoders.bounds.dual import Relaxation
from networks.arrays import Array


class Adam:
    def __init__(self, like: Array, b1=0.6, b2=0.9) -> None:
        self.mean, self.square, self.count = np.zeros_like(like), np.full_like(like, 1e-30), 0
        self.b1, self.b2 = b1, b2

    def step(self, gradient: Array, rate: float) -> Array:
        self.count += 1
        b1, b2 = self.b1, self.b2
        self.mean *= b1
        self.mean += gradient
        gradient *= gradient
        self.square *= b2
        self.square += gradient
        np.sqrt(self.square, out=gradient)
        np.divide(self.mean, gradient, out=gradient)
        gradient *= (
            rate * (1 - b1) / (1 - b1**self.count) * ((1 - b2**self.count) / (1 - b2)) ** 0.5
        )
        return gradient


def optimised_slopes(network, lower, upper, objective, steps):
    relaxation = Relaxation(network.single, lower[:, None], upper[:, None])
    objective = objective.astype(np.float32)
    slopes = np.repeat(relaxation.default_slopes, objective.shape[1], axis=1)
    adam = Adam(slopes)
    for rate in np.geomspace(0.5, 0.08, steps).tolist():
        found = relaxation.substitute(objective, slopes)
        _, before = relaxation.minimiser(found, slopes)
        before *= np.maximum(found.on_outputs, 0)
        slopes += adam.step(before, rate)
        np.minimum(
            np.maximum(slopes, relaxation.least_slope, out=slopes),
            relaxation.most_slope,
            out=slopes,
        )
    return slopes.astype(float)
