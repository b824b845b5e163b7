"""Bounds and splitting with no attack to find violations for them."""

from collections import Counter

import numpy as np
import pytest

from networks.attack import Best
from networks.input_set import InputSet
from networks.property import Property
from prover import attacker
from prover.search import narrowing, neurons
from tests.encoders.tiny import as_file, random_formula, random_network, shifted
from tests.prover.verdicts import checked

AUTO = ("auto", "highs", "lp")


@pytest.fixture(autouse=True)
def no_attack(monkeypatch):
    def stay_put(query, targets, *_):
        count = len(targets)
        return Best(np.ones(count), np.tile(query.input_set.anchor, (count, 1)))

    monkeypatch.setattr(attacker, "descend", stay_put)


def phases_either_side(seed, inputs, gap=2e-3, **options):
    """The truth is the minimum of the textbook model, which uses none of the tightened bounds."""
    random = np.random.default_rng(seed)
    network = as_file(random_network(random, inputs, width=6))
    prop = Property(InputSet([-0.5] * inputs, [0.5] * inputs), random_formula(random, seed % 3))
    truth = checked(network, prop, ("milp", "highs", "constant"), minimise=True).best
    for least, expected in ((-gap, "sat"), (gap, "unsat")):
        outcome = checked(network, shifted(prop, least - truth), AUTO, **options)
        assert outcome.verdict == expected, (seed, outcome.reason)
        assert outcome.bound is None or outcome.bound <= least + 1e-4
        yield outcome.phase


@pytest.mark.parametrize(("inputs", "unnarrowed"), [(3, 80), (20, 80), (20, 0)])
def test_verdicts_just_either_side_of_the_minimum(inputs, unnarrowed, monkeypatch):
    monkeypatch.setattr(neurons, "FEW_NEURONS", unnarrowed)
    monkeypatch.setattr(narrowing, "DEPTH", 0)
    phases = Counter(phase for seed in range(6) for phase in phases_either_side(seed, inputs))
    assert phases["splitting"]
