import numpy as np
import pytest

from networks.gradients import input_gradient
from tests.encoders.tiny import random_network


@pytest.mark.parametrize("seed", range(10))
def test_gradients_agree_with_finite_differences(seed):
    random = np.random.default_rng(seed)
    network = random_network(random, inputs=4, width=6)
    points, weights = random.normal(size=(2, 5, 4))
    weights = weights[:, :3]
    changes = [network(points + step) - network(points - step) for step in 1e-7 * np.eye(4)]
    expected = (np.array(changes) * weights).sum(axis=2).T / 2e-7
    found = input_gradient(network, network.activations(points), weights)
    assert found == pytest.approx(expected, abs=1e-5)
