import numpy as np
import pytest

from encoders.bounds import Overflow, interval_bounds
from networks.deadline import NEVER
from networks.errors import InputError
from networks.input_set import InputSet
from networks.network import Network
from prover.formulations import Formulation
from tests.encoders.tiny import SQUARE, WORKED, random_layers, random_network, sample_points

KINDS = ("interval", "symbolic", "lp")


def bounds(kind, network, box):
    return Formulation.named(kind).bound(network, box, NEVER)


def assert_contains(found, network, points):
    values = network.activations(points.astype(np.longdouble))
    for lower, value, upper in zip(found.lower, values, found.upper, strict=True):
        assert (lower <= value).all()
        assert (value <= upper).all()


@pytest.mark.parametrize("radius", [0, 1e-9, 0.05, 1, 1e9])
@pytest.mark.parametrize("seed", range(4))
def test_bounds_contain_sampled_activations(seed, radius):
    random = np.random.default_rng(seed)
    network, centre = random_network(random, inputs=3, width=8), random.normal(size=3)
    radii = radius * np.array([1, 1, seed % 2])
    box = InputSet(centre - radii, centre + radii)
    for kind in KINDS:
        assert_contains(bounds(kind, network, box), network, sample_points(box, random, 2000))


def test_each_kind_is_tighter_than_the_last_on_a_deep_network():
    network = Network.from_layers(random_layers(np.random.default_rng(0), 3, 10, 10, 10, 10, 1))
    found = [bounds(kind, network, InputSet([-1] * 3, [1] * 3)) for kind in KINDS]
    interval, symbolic, lp = (float((each.upper[-2] - each.lower[-2]).sum()) for each in found)
    assert lp < symbolic < interval


def test_thirty_layers_at_a_tiny_radius_stay_tight():
    random = np.random.default_rng(1)
    layers = [(weights / 5, bias) for weights, bias in random_layers(random, *[32] * 31, 1)]
    network, box = Network.from_layers(layers), InputSet(np.zeros(32), np.full(32, 1e-7))
    found = bounds("symbolic", network, box)
    assert_contains(found, network, sample_points(box, random, 500))
    assert found.upper[-1] - found.lower[-1] < 1e-4


def test_overflow_gives_infinite_bounds_and_leaves_neurons_needed():
    growing = [([[1e100, -1e100], [-1e100, 2e100]], [0, 0])] * 6
    network = Network.from_layers(growing)
    found = interval_bounds(network, SQUARE.lower, SQUARE.upper)
    assert found.lower[-1].tolist() == [-np.inf, -np.inf]
    assert found.upper[-1].tolist() == [np.inf, np.inf]
    assert all(needed.all() for needed in found.needed(network))
    with pytest.raises(Overflow):
        bounds("symbolic", network, SQUARE)


def test_an_unknown_formulation_is_named():
    with pytest.raises(InputError, match="'tight'"):
        bounds("tight", WORKED, SQUARE)
