"""Bounds that hold only at violations."""

import numpy as np
import pytest

from networks.deadline import NEVER
from networks.network import Network
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.propagation import Propagation
from prover.search import narrowing, neurons
from prover.search.goal import Goal
from prover.search.neurons import NeuronSplitting
from prover.search.proof import Proof
from tests.encoders.tiny import random_layers


@pytest.fixture(autouse=True)
def at_any_depth(monkeypatch):
    monkeypatch.setattr(narrowing, "DEPTH", 0)


def goal_and_points(seed, sizes, quantile, gap=0.0):
    """The output is at most a quantile of its samples, less `gap` times their range."""
    random = np.random.default_rng(seed)
    network, radius = Network.from_layers(random_layers(random, *sizes)), np.full(sizes[0], 0.3)
    points = random.uniform(-3, 3, (20_000, sizes[0])).clip(-1, 1)
    values = network(points * radius)[:, 0]
    limit = np.quantile(values, quantile) - gap * np.ptp(values)
    bounded = Propagation(network, -radius, radius, [BackSubstitution(10, NEVER)])
    return Goal.of(bounded, np.array([0]), np.array([limit]), False), points[values < limit].T


@pytest.mark.parametrize("seed", range(4))
def test_every_violation_stays_in_some_part(seed, monkeypatch):
    monkeypatch.setattr(neurons, "FEW_NEURONS", 0)
    goal, violations = goal_and_points(seed, (6, 14, 14, 1), 0.005)
    splitting, (_, before) = NeuronSplitting(goal), goal.network.evaluate(violations)
    splitting.bound(parts := splitting.root())
    widths = (goal.upper - goal.lower)[goal.network.inputs :]
    assert ((parts.upper - parts.lower)[:, 0] < 0.8 * widths).any()
    for _ in range(3):
        splitting.bound(parts := splitting.split(parts[np.flatnonzero(parts.choice >= 0)]))
        parts = parts[np.flatnonzero(parts.bound <= 0)]
        inside = (parts.lower[:, None] <= before[..., None]) & (
            before[..., None] <= parts.upper[:, None]
        )
        assert inside.all(axis=0).any(axis=1).all()


def test_narrowing_shrinks_the_tree(monkeypatch):
    goal, _ = goal_and_points(0, (20, 40, 40, 1), 0, gap=1.2)
    visited = []
    for few in (0, 10**6):
        monkeypatch.setattr(neurons, "FEW_NEURONS", few)
        (proof := Proof(NeuronSplitting(goal), -np.inf)).run(NEVER)
        assert not proof.leaves
        visited.append(proof.visited)
    assert 5 * visited[0] < visited[1]
