from itertools import product

import numpy as np
import pytest

from networks.formula import FALSE, TRUE, all_of, any_of, at_most, disjuncts, holds, negate
from tests.encoders.tiny import random_formula, z_at


@pytest.mark.parametrize("seed", range(20))
def test_evaluation_negation_and_disjuncts_agree_with_margins(seed):
    random = np.random.default_rng(seed)
    formula = random_formula(random, 6)
    for inputs, outputs in zip(
        random.normal(size=(20, 2)), random.normal(size=(20, 3)), strict=True
    ):
        truth = z_at(formula, inputs, outputs) <= 0
        assert holds(formula, inputs, outputs) == truth
        assert holds(negate(formula), inputs, outputs) != truth
        for limit in (1, 3, 100):
            pieces = disjuncts(formula, limit)
            assert len(pieces) <= limit
            assert any(holds(piece, inputs, outputs) for piece in pieces) == truth


def test_evaluation_is_exact():
    atom = at_most(1, outputs={0: 1, 1: 1})
    assert not holds(atom, [], [1, 1e-30])
    assert holds(atom, [], [1, 0])
    assert not holds(negate(atom), [], [1, 0])
    assert not holds(at_most(1, outputs={0: 1}, strict=True), [], [1])


def test_infinite_outputs_are_judged_and_nan_satisfies_nothing():
    above, ordered = at_most(-5, outputs={0: -1}), at_most(0, outputs={0: 1, 1: -1})
    assert holds(above, [], [np.inf])
    assert not holds(above, [], [-np.inf])
    for pair in product((-np.inf, 1, np.inf, np.nan), repeat=2):
        assert holds(ordered, [], pair) == (pair[0] <= pair[1])
        assert holds(negate(ordered), [], pair) == (pair[0] > pair[1])


def test_constants_simplify():
    for limit, strict in product((-1, 0, 1), (False, True)):
        true = limit > 0 if strict else limit >= 0
        assert at_most(limit, outputs={0: 0}, strict=strict) == (TRUE if true else FALSE)
    atom = at_most(1, inputs={0: 1})
    assert all_of([atom, TRUE, atom]) == any_of([atom, FALSE]) == atom
    assert (all_of([atom, FALSE]), any_of([atom, TRUE])) == (FALSE, TRUE)


def test_pythons_connectives_cannot_drop_a_formula():
    atom = at_most(1, inputs={0: 1})
    for formula in (atom, TRUE, FALSE):
        with pytest.raises(TypeError, match="any_of"):
            assert formula or atom
