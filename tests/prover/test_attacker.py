import numpy as np
import pytest

import relubench as rb
from networks.fitting import fit
from networks.network import Affine, Network, Relu
from networks.twins import has_differences
from prover import attacker

INPUTS = 40
BOX = rb.InputSet(np.zeros(INPUTS), np.ones(INPUTS))
BELOW = rb.Property(BOX, rb.at_most(-1, outputs={0: 1}))


def copies_that_differ_in_a_corner():
    """Only the first neuron, which is on where the inputs add up to over 36, tells them apart."""
    weights = np.vstack([np.ones(INPUTS), np.random.default_rng(0).normal(size=(5, INPUTS))])
    layer = Affine({0: weights}, np.array([-36.0, 0, 0, 0, 0, 0]))
    first, second = np.ones((1, 6)), np.array([[2.0, 1, 1, 1, 1, 1]])
    difference = Affine({2: first, 4: -second}, np.zeros(1))
    return Network(INPUTS, (layer, Relu(1), layer, Relu(3), difference))


@pytest.mark.parametrize(("blurs", "is_found"), [(attacker.BLURS, True), ((0.0,), False)])
def test_a_blurred_attack_crosses_the_plateau_between_two_copies(blurs, is_found, monkeypatch):
    monkeypatch.setattr(attacker, "BLURS", blurs)
    outcome = rb.verify(copies_that_differ_in_a_corner(), BELOW)
    assert (outcome.verdict, outcome.phase == "attack") == ("sat", is_found)
    assert outcome.counterexample.sum() >= 37


def test_only_a_restated_network_has_differences():
    network = copies_that_differ_in_a_corner()
    assert not has_differences(network)
    assert has_differences(fit(network, BELOW)[0])
