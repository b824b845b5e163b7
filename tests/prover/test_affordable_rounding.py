"""What bounds prove at once over the reals, they also prove as it runs, given a wide margin."""

from itertools import pairwise

import numpy as np
import pytest

import relubench as rb


def robustness_of_random_network(sizes, radius, folder):
    random = np.random.default_rng(0)
    layers = [(random.normal(0, (2 / n) ** 0.5, (m, n)), np.zeros(m)) for n, m in pairwise(sizes)]
    rb.write_onnx(rb.Network.from_layers(layers), folder / "net.onnx")
    network, image = rb.read_onnx(folder / "net.onnx"), random.random(sizes[0])
    return network, rb.Property.robustness(image, radius, int(network(image).argmax()), sizes[-1])


@pytest.mark.parametrize(
    ("sizes", "radius", "rounding"),
    [
        ((50, *[200] * 6, 3), 1e-5, "worst-case"),
        ((50, *[100] * 12, 3), 1e-5, "worst-case"),
        ((784, 2048, 2048, 2048, 10), 1e-3, "probabilistic"),
    ],
)
def test_bounds_alone_prove_a_deep_or_wide_network(sizes, radius, rounding, tmp_path):
    outcome = rb.verify(*robustness_of_random_network(sizes, radius, tmp_path), timeout=60)
    assert (outcome.verdict, outcome.phase, outcome.rounding) == ("unsat", "bounds", rounding)
    assert 0 < outcome.bound <= outcome.best
