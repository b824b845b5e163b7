"""Choosing an image, and a radius at which its robustness needs a proof."""

import math

import numpy as np

from networks.arrays import Array
from networks.attack import attack
from networks.datasets import DIGIT_CLASSES
from networks.errors import InputError
from networks.network import Network
from networks.property import Property

SMALLEST_RADIUS = 1e-5
PRECISION = 1.01


def ball(image: Array, label: int, radius: float) -> Property:
    return Property.robustness(image, radius, label, DIGIT_CLASSES, (0, 1))


def choose_image(correct: Array, index: int) -> int:
    """Image `index` if the network gets it right, so that sizes share images, or else a spare."""
    usable = np.flatnonzero(correct)
    if index >= len(usable):
        raise InputError(
            f"index {index} is too high: the network classifies {len(usable)} held-out images "
            "correctly"
        )
    return index if correct[index] else int(usable[-1 - np.count_nonzero(~correct[:index])])


def attack_radius(network: Network, image: Array, label: int, seed: int) -> float:
    """The smallest radius at which the attack succeeds, by bisection, to within 1%."""
    low, high = SMALLEST_RADIUS, math.inf
    radius = 0.1
    while high > low * PRECISION:
        if attack(network, ball(image, label, radius), seed) is not None:
            high = radius
        elif radius < 1:
            low = radius
        else:
            raise InputError("the attack changes this image's class at no radius; try another seed")
        radius = min(2 * low, 1.0) if high == math.inf else max(high / 2, math.sqrt(low * high))
    return high
