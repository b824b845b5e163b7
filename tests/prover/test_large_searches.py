"""The paths of `auto` that only instances too hard for a short search reach."""

from dataclasses import replace

import numpy as np
import pytest

from bench.configuration import Configuration, verify
from networks.deadline import NEVER
from networks.formula import any_of, at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.property import Property
from prover import attacker, open_cases, rounds, scheduler
from prover.bounds.branched import Branching
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.propagation import Propagation
from prover.search.proof import Proof
from tests.encoders.tiny import random_layers


@pytest.fixture
def no_attack(monkeypatch):
    def miss(self, targets):
        self.least = dict.fromkeys(targets, 0.0) | self.least

    monkeypatch.setattr(attacker.Attacker, "strike", miss)


def absolute_pairs(pairs):
    """-sum(|x + y| + |x - y|) over pairs in [-1, 1]. The least is -2 a pair; an LP says -4."""
    block = np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]])
    unused = np.zeros((4 * pairs, open_cases.FEW_INPUTS))  # So that ReLUs are split, not the box.
    first = np.hstack([np.kron(np.eye(pairs), block), unused]), np.zeros(4 * pairs)
    return Network.from_layers([first, (-np.ones((1, 4 * pairs)), np.zeros(1))])


def reaches(network, value):
    ones = np.ones(network.input_size)
    return Property(InputSet(-ones, ones), at_most(value, outputs={0: 1}))


@pytest.mark.usefixtures("no_attack")
def test_independent_choices_go_to_the_solver():
    """Each input adds 2 relu(x) - relu(x), which is at least 0, though an LP says -0.5."""
    first = np.repeat(np.eye(100), 2, axis=0), np.zeros(200)
    network = Network.from_layers([first, (np.tile([2, -1], (1, 100)), [0])])
    proof = verify(network, reaches(network, -0.5), Configuration(timeout=60))
    assert (proof.verdict, proof.phase) == ("unsat", "solver")
    assert verify(network, reaches(network, 0.5), Configuration(timeout=60)).verdict == "sat"


@pytest.mark.usefixtures("no_attack")
@pytest.mark.parametrize(("value", "verdict"), [(-6.1, "unsat"), (-5.9, "sat")])
def test_two_processes_share_a_search(value, verdict, monkeypatch):
    monkeypatch.setattr(scheduler, "SECONDS_ALONE", 0)
    network = absolute_pairs(3)
    assert (
        verify(network, reaches(network, value), Configuration(jobs=2, timeout=60)).verdict
        == verdict
    )


@pytest.mark.usefixtures("no_attack")
@pytest.mark.parametrize(("value", "verdict"), [(0.05, "sat"), (-0.05, "unsat")])
def test_rounds_of_branching_keep_the_verdict(value, verdict, monkeypatch):
    """relu(6.5 - the pairs' sum) is at least 0.5, which needs exact bounds on a hidden neuron."""
    run = Proof.run
    calls = []

    def idle(proof):
        proof.batches += 10

    def branching(*arguments):
        calls.append(arguments)
        return Branching(*arguments)

    monkeypatch.setattr(rounds, "Branching", branching)
    monkeypatch.setattr(scheduler, "SOLVABLE", 0)
    monkeypatch.setattr(Proof, "run", lambda *given: run(*given) if calls else idle(given[0]))
    first, _, second = absolute_pairs(3).nodes
    layers = [(first.terms[0], first.bias), (second.terms[2], [6.5]), ([[1]], [-0.5])]
    network = Network.from_layers(layers)
    assert verify(network, reaches(network, value), Configuration(timeout=60)).verdict == verdict
    assert calls


def test_branching_reaches_the_true_range_where_an_lp_cannot():
    first, _, second = absolute_pairs(3).nodes
    layers = [(first.terms[0], first.bias), (second.terms[2], [3]), ([[1]], [0])]
    network, ones = Network.from_layers(layers), np.ones(first.terms[0].shape[1])
    slopes = [BackSubstitution(20, NEVER)]
    relaxed = Propagation(network, -ones, ones, slopes).bounds
    branched = Propagation(network, -ones, ones, slopes, None, [Branching(1e9, NEVER)]).bounds
    assert relaxed.lower[3] == pytest.approx(-9)
    assert -3.3 < branched.lower[3][0] <= -3
    assert branched.upper[3][0] >= 3


@pytest.mark.usefixtures("no_attack")
@pytest.mark.parametrize(("value", "verdict"), [(-6.1, "unsat"), (-5.9, "sat")])
@pytest.mark.parametrize("dear", [0, rounds.DEAR_WORK])
def test_cases_that_wait_for_memory_are_not_lost(value, verdict, dear, monkeypatch):
    monkeypatch.setattr(scheduler, "MOST_WEIGHTS", 0)
    monkeypatch.setattr(rounds, "DEAR_WORK", dear)
    network = absolute_pairs(3)
    limits = (at_most(limit, outputs={0: 1}) for limit in (-7, -6.5, value, -8))
    prop = replace(reaches(network, 0), violation=any_of(limits))
    assert verify(network, prop, Configuration(timeout=60)).verdict == verdict


def test_a_narrow_first_layer_is_kept_whole():
    random = np.random.default_rng(0)
    network = Network.from_layers(random_layers(random, 300, 12, 12, 12, 1))
    radius = np.full(300, 0.002)
    bounded = Propagation(network, -radius, radius, [BackSubstitution(5, NEVER)])
    assert bounded.reduced.input_readers == bounded.reduced.edges[1] < bounded.reduced.neurons
    corners = random.choice([-1.0, 1.0], (300, 50))
    variables, _ = bounded.reduced.evaluate(corners)
    outputs = network(corners.T * radius)
    assert (bounded.outputs.matrix @ variables).T + bounded.outputs.offset == pytest.approx(outputs)
    assert bounded.bounds.lower[-1] <= outputs.min() <= outputs.max() <= bounded.bounds.upper[-1]
