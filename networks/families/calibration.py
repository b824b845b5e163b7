"""Choosing an image and a radius at which a classifier's robustness needs a proof."""

import hashlib
import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from networks.arrays import Array
from networks.attack import attack
from networks.datasets import Dataset
from networks.errors import InputError
from networks.families.cache import cached
from networks.families.family import Asking, Question
from networks.families.live_parts import live_parts
from networks.network import Network
from networks.property import Property

SMALLEST_RADIUS = 1e-5
PRECISION = 1.01
BATCH = 500


def robustness_question(asking: Asking) -> Question:
    spec, network = asking.spec, asking.network
    _, held_out = spec.source.parts()
    correct = _correct(network, held_out)
    if spec.number:
        order = np.random.default_rng(spec.entropy).permutation(len(held_out))
        held_out, correct = held_out[order], correct[order]
    accuracy = correct.mean().item()
    if spec.radius:
        row = _open_image(asking, held_out, correct)
        return Question(_ball(network, held_out, row, spec.radius), None, spec.radius, accuracy)
    row = choose_image(correct, spec.index)

    def write_radius(path: Path) -> None:
        path.write_text(str(attack_radius(network, held_out, row, spec.seed)))

    # Cached apart, so that a sweep over the fraction attacks each image once.
    attacked = float(cached(f"{spec.network_name}-i{spec.index}.txt", write_radius).read_text())
    radius = min(spec.radius_fraction * attacked, 1.0)
    expected = "sat" if spec.radius_fraction >= 1 else None
    return Question(_ball(network, held_out, row, radius), expected, radius, accuracy)


@lru_cache(maxsize=1)
def _correct(network: Network, data: Dataset) -> Array:
    batches = np.split(data.inputs, range(BATCH, len(data), BATCH))
    return data.correct(np.vstack([network(batch) for batch in batches]))


def _ball(network: Network, data: Dataset, row: int, radius: float) -> Property:
    label = int(data.labels[row])
    return Property.robustness(data.inputs[row], radius, label, network.output_size, (0, 1))


def choose_image(correct: Array, index: int) -> int:
    """Image `index` if the network gets it right, so that sizes share images, or else a spare."""
    usable = np.flatnonzero(correct)
    if index >= len(usable):
        raise InputError(
            f"index {index} is too high: the network classifies {len(usable)} held-out images "
            "correctly"
        )
    return index if correct[index] else int(usable[-1 - np.count_nonzero(~correct[:index])])


def _open_image(asking: Asking, data: Dataset, correct: Array) -> int:
    """Of the images that neither the attack nor the named bounds decide, the one at the index.

    The choice is cached by the network, not by our code, so that runs before and after a change to
    the attack or the bounds compare the same instances.
    """
    spec, network, proves = asking.spec, asking.network, asking.proves
    assert spec.radius
    assert network.onnx
    radius, row = spec.radius, -1

    def write_next(path: Path) -> None:
        rows = row + 1 + np.flatnonzero(correct[row + 1 :])
        boxes = ((data.inputs[rows].astype(float) + step).clip(0, 1) for step in (-radius, radius))
        for later, part in zip(rows.tolist(), live_parts(network, *boxes), strict=True):
            prop = _ball(network, data, later, radius)
            if spec.unproved_by:
                if not proves:
                    raise InputError("only a suite can set unproved_by")
                if proves(spec.unproved_by, part, prop):
                    continue
            if attack(part, prop, spec.seed) is None:
                path.write_text(str(later))
                return
        raise InputError(f"only {index} held-out images are left open at radius {radius:g}")

    key = hashlib.sha256(network.onnx).hexdigest()[:12]
    for index in range(spec.index + 1):
        row = int(cached(f"{replace(spec, index=index).name}.txt", write_next, key).read_text())
    return row


def attack_radius(network: Network, data: Dataset, row: int, seed: int) -> float:
    """The smallest radius at which the attack succeeds, by bisection, to within 1%."""
    low, high = SMALLEST_RADIUS, math.inf
    radius = 0.1
    while high > low * PRECISION:
        if attack(network, _ball(network, data, row, radius), seed) is not None:
            high = radius
        elif radius < 1:
            low = radius
        else:
            raise InputError("the attack changes this image's class at no radius; try another seed")
        radius = min(2 * low, 1.0) if high == math.inf else max(high / 2, math.sqrt(low * high))
    return high
