from dataclasses import replace

import numpy as np
from scipy import sparse

from networks.attack import attack
from networks.formula import FALSE, all_of, at_most
from networks.input_set import Constraints, InputSet
from networks.network import Network
from networks.property import Property
from tests.encoders.tiny import SQUARE, WORKED, reaches


def test_descent_finds_a_corner_that_sampling_would_miss():
    signs = np.random.default_rng(0).choice([-1, 1], 200)
    network = Network.from_layers([([signs], [200]), ([[1]], [0])])
    prop = reaches(1, InputSet(-np.ones(200), np.ones(200)))
    point = attack(network, prop)
    assert network(point) <= 1
    assert np.abs(point).max() <= 1
    assert (attack(network, prop) == point).all()


def test_nothing_is_found_where_the_property_holds():
    assert attack(WORKED, reaches(-4.001)) is None
    assert attack(WORKED, Property(SQUARE, FALSE)) is None
    assert attack(WORKED, Property(SQUARE, at_most(-3, inputs={0: 1}))) is None


def test_points_keep_to_a_branchs_own_box():
    formula = all_of([at_most(-1, inputs={0: 1}), at_most(-0.9, outputs={0: 1})])
    point = attack(WORKED, Property(SQUARE, formula))
    assert point[0] <= -1
    assert WORKED(point) <= -0.9


def test_points_keep_to_the_rows():
    limits = np.array([-np.inf]), np.array([1.0])
    rows = Constraints(sparse.csr_array([[1.0, 0]]), *limits, np.zeros(2, bool), np.zeros(2))
    box = replace(SQUARE, constraints=rows)
    assert attack(WORKED, reaches(-2, box))[0] <= 1
    assert attack(WORKED, reaches(-3.01, box)) is None
