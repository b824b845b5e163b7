import numpy as np
import pytest

from networks.formula import FALSE, any_of, at_most
from networks.property import Property
from networks.query import Query
from tests.encoders.tiny import SQUARE, WORKED, random_formula, random_network, sample_points, z_at


@pytest.mark.parametrize("seed", range(20))
def test_max_layers_agree_with_direct_evaluation(seed):
    random = np.random.default_rng(seed)
    network, formula = random_network(random), random_formula(random, 8)
    query, points = Query.of(network, Property(SQUARE, formula)), sample_points(SQUARE, random, 20)
    expected = [z_at(formula, point, network(point)) for point in points]
    assert query.z(query.margins(points)) == pytest.approx(expected)


def test_a_bound_must_clear_float32_rounding_to_close_an_atom():
    first, second = at_most(-5, outputs={0: 1}), at_most(-6, outputs={0: 1})
    query = Query.of(WORKED, Property(SQUARE, any_of([first, second])))
    assert query.still_open(np.array([1e-3, 1e-3])) == FALSE
    assert query.still_open(np.array([1e-3, 1e-7])) == second
    assert query.still_open(np.array([np.nan, 1e-3])) == first
