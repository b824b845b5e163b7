"""Each kind of training does what it is for, against ordinary training."""

from functools import cache

import numpy as np
import pytest

from networks.attack import attack
from networks.datasets import digits
from networks.network import Network
from networks.property import Property

torch_training = pytest.importorskip("networks.families.torch_training")
RADIUS = 0.1


@cache
def trained(kind):
    data, held_out = digits()
    layers = torch_training.train(data.inputs, data.labels, [64, 48, 48, 10], kind, RADIUS, 300, 0)
    assert held_out.correct(Network.from_layers(layers)(held_out.inputs)).mean() > 0.75
    return layers


def test_l1_prunes():
    def nonzero(kind):
        return sum(np.count_nonzero(weights) for weights, _ in trained(kind))

    assert nonzero("l1") < 0.9 * nonzero("ordinary")


def test_adversarial_training_withstands_the_attack():
    def unbroken(kind):
        network, data = Network.from_layers(trained(kind)), digits()[1][:100]
        balls = (
            Property.robustness(x, RADIUS, y, 10, (0, 1))
            for x, y in zip(data.inputs, data.labels, strict=True)
        )
        return sum(attack(network, ball) is None for ball in balls)

    assert unbroken("adversarial") > unbroken("ordinary")


def test_certified_training_leaves_fewer_signs_open():
    def unstable(kind):
        lower, upper = ((digits()[1].inputs + step).clip(0, 1) for step in (-RADIUS, RADIUS))
        count = 0
        for weights, bias in trained(kind)[:-1]:
            centre = (upper + lower) / 2 @ weights.T + bias
            reach = (upper - lower) / 2 @ abs(weights.T)
            count += np.sum(abs(centre) < reach)
            lower, upper = (centre - reach).clip(0), (centre + reach).clip(0)
        return count

    assert unstable("certified") < 0.5 * unstable("ordinary")
