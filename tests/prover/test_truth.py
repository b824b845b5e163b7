"""Minima and verdicts against enumeration."""

import pytest

from tests.encoders.tiny import WORKED, random_instance, reaches, shifted, true_minimum
from tests.prover.verdicts import ALL_MILPS, TEXTBOOK, WAYS, checked, each_of, verdict


@each_of(ALL_MILPS)
def test_the_worked_example(way):
    least = checked(WORKED, reaches(0), way, minimise=True)
    assert (least.bound, least.best) == pytest.approx((-4, -4), abs=1e-5)
    assert verdict(WORKED, reaches(-5), way) == "unsat"
    assert verdict(WORKED, reaches(-3), way) == "sat"


@pytest.mark.parametrize("seed", range(5))
def test_every_solver_and_formulation_finds_the_enumerated_minimum(seed):
    truth = true_minimum(seed)
    for way in ALL_MILPS:
        outcome = checked(*random_instance(seed), way, minimise=True)
        assert (outcome.bound, outcome.best) == pytest.approx((truth, truth), abs=2e-4), way
        assert outcome.verdict == ("unsat" if truth > 0 else "sat"), way


@pytest.mark.parametrize("seed", range(8))
def test_verdicts_just_either_side_of_the_enumerated_minimum(seed):
    network, prop = random_instance(seed)
    for way in (*WAYS, TEXTBOOK[seed % 3]):
        for least, expected in ((-2e-3, "sat"), (2e-3, "unsat")):
            outcome = checked(network, shifted(prop, least - true_minimum(seed)), way)
            assert outcome.verdict == expected, (way, outcome.reason)
            assert outcome.bound is None or outcome.bound <= least + 1e-6
            assert outcome.best is None or outcome.best >= least - 1e-6
