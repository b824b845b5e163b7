from itertools import product

import numpy as np
import pytest

from networks.cases import cases
from networks.formula import all_of, any_of, at_most, holds
from networks.property import Property
from networks.query import Query
from tests.encoders.tiny import SQUARE, WORKED


def cases_of(formula):
    query = Query.of(WORKED, Property(SQUARE, formula))
    return cases(query, query.formula)


@pytest.mark.parametrize("seed", range(20))
def test_cases_hold_exactly_the_violations_even_on_their_edges(seed):
    random = np.random.default_rng(seed)

    def atom():
        side = {random.integers(2): random.choice([-3, -1, 1, 2])}
        limit, strict = random.integers(-3, 4), random.random() < 0.5
        return at_most(limit, inputs=side, strict=strict)

    formula = all_of(any_of([atom(), all_of([atom(), atom()])]) for _ in range(2))
    formula = all_of([formula, at_most(-(seed % 3), outputs={0: 1})])
    found = cases_of(formula)
    for point in map(np.array, product([-2, -1, -2 / 3, -1 / 3, 0, 1 / 3, 0.5, 1, 2], repeat=2)):
        inside = [case for case in found if (point.clip(case.lower, case.upper) == point).all()]
        covered = any(holds(case.formula, point, WORKED(point)) for case in inside)
        assert covered == holds(formula, point, WORKED(point))


def test_each_branch_gets_its_own_box_and_empty_ones_go():
    low = at_most(-3, outputs={0: 1})
    [case] = cases_of(any_of(all_of([at_most(limit, inputs={0: 1}), low]) for limit in (1, -3)))
    assert (case.upper.tolist(), case.formula) == ([1, 2], low)
