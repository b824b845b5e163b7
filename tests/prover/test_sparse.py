from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from networks.arrays import dense
from networks.deadline import NEVER
from networks.network import Network
from networks.onnx.values import layer_weights
from prover.relaxation import reduced
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.propagation import Propagation
from prover.search.inputs import _tighten


@pytest.fixture
def bounded():
    random = np.random.default_rng(0)
    shapes = (30, 2), (20, 30), (10, 20), (5, 10)
    layers = [
        (random.normal(size=shape) * (random.random(shape) < 0.5), random.normal(size=shape[0]))
        for shape in shapes
    ]
    return Propagation(Network.from_layers(layers), -np.ones(2), np.ones(2), [])


def thinned(network):
    return replace(network, weights=sparse.csr_array(network.weights))


def test_sparse_weights_give_the_same_bounds_on_each_box(bounded):
    results = []
    for network in (bounded.reduced, thinned(bounded.reduced)):
        lower, upper = (np.tile(side[:, None], 2) for side in (bounded.lower, bounded.upper))
        upper[0, 0], lower[1, 1] = -0.5, 0.2
        is_open = (lower < 0) & (upper > 0)
        spreads = _tighten(network, lower, upper)
        still_open = (lower < 0) & (upper > 0)
        assert still_open[2:].sum() < is_open[2:].sum()
        results.append([lower * still_open, upper * still_open, spreads * still_open[2:]])
    for ours, theirs in zip(*results, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


def test_sparse_weights_are_cut_down_alike(bounded, monkeypatch):
    monkeypatch.setattr(reduced, "_thin_or_dense", lambda matrix: matrix)
    kinds = np.random.default_rng(1).integers(3, size=bounded.reduced.neurons)
    theirs = bounded.reduced.keeping(kinds == 0, kinds == 1)
    ours = thinned(bounded.reduced).keeping(kinds == 0, kinds == 1)
    assert sparse.issparse(ours.weights)
    np.testing.assert_allclose(dense(ours.weights), theirs.weights, atol=1e-14)
    np.testing.assert_allclose(ours.bias, theirs.bias, atol=1e-14)
    np.testing.assert_allclose(ours.slack, theirs.slack, rtol=1e-6)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_layer_of_mostly_zeros_is_read_as_sparse(order):
    matrix = np.asarray(np.eye(300, 400, 7, np.float32) * np.arange(400), order=order)
    assert sparse.issparse(layer_weights(matrix))
    np.testing.assert_array_equal(dense(layer_weights(matrix)), matrix)


def test_sparse_objectives_get_the_same_bounds(bounded):
    value, tighten = bounded.outputs, BackSubstitution(0, NEVER)
    thin = replace(value, matrix=sparse.csr_array(value.matrix))
    ours = tighten(thinned(bounded.reduced), bounded.lower, bounded.upper, thin)
    theirs = tighten(bounded.reduced, bounded.lower, bounded.upper, value)
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)


def test_local_first_layers_give_the_same_bounds(monkeypatch):
    random = np.random.default_rng(2)
    local = np.eye(30, 40) + np.eye(30, 40, 1) * random.normal(size=40)
    weights = local, random.normal(size=(9, 30)), random.normal(size=(3, 9))
    network = Network.from_layers([(w, np.zeros(len(w))) for w in weights])
    results = []
    for inputs in (1000, 1):
        monkeypatch.setattr(reduced, "MANY_INPUTS", inputs)
        found = Propagation(network, -np.ones(40), np.ones(40), [BackSubstitution(0, NEVER)])
        assert len(found.reduced.from_inputs) == 1 + (inputs == 1)
        results.append(
            [*found.bounds.of(-1), found.reduced.evaluate(np.eye(40))[1].sum(axis=0)[:3]]
        )
    np.testing.assert_allclose(*results)
