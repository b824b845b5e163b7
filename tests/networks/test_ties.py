import numpy as np

from networks.formula import FALSE, all_of, any_of, at_most
from networks.network import Network, Relu
from networks.ties import without_ties

PLAIN = Network.from_layers([(np.eye(3), np.zeros(3))])
RECTIFIED = Network(3, (*PLAIN.nodes, Relu(1)))


def below(i, j, strict=True):
    return at_most(0, outputs={i: 1, j: -1}, strict=strict)


def test_a_cycle_with_a_strict_step_is_impossible():
    loose = [below(0, 1, False), below(1, 2, False)]
    assert without_ties(all_of([*loose, below(2, 0)]), PLAIN) == FALSE
    for possible in (all_of([*loose, below(2, 0, False)]), all_of([*loose, below(0, 2)])):
        assert without_ties(possible, PLAIN) == possible


def test_only_the_impossible_branch_goes():
    formula = all_of([below(0, 1), any_of([below(1, 0), below(1, 2)])])
    assert without_ties(formula, PLAIN) == all_of([below(0, 1), below(1, 2)])


def test_a_relu_is_never_below_zero_but_may_be_zero():
    negative, zero = (at_most(0, outputs={0: 1, 1: 2}, strict=strict) for strict in (True, False))
    assert without_ties(negative, RECTIFIED) == FALSE
    assert without_ties(negative, PLAIN) == negative
    assert without_ties(zero, RECTIFIED) == zero
    assert without_ties(below(0, 1), RECTIFIED) == below(0, 1)
