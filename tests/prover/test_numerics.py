"""Scales and sizes at which floating point goes wrong."""

from functools import cache

import numpy as np
import pytest

from networks.formula import all_of, any_of, at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.property import Property
from tests.encoders.tiny import (
    SQUARE,
    WORKED,
    as_file,
    enumerated_minimum,
    random_layers,
    reaches,
    sample_points,
)
from tests.prover.verdicts import TEXTBOOK, WAYS, checked, each_of, verdict


@cache
def dense_example():
    layers = random_layers(np.random.default_rng(3), 2, 4, 4, 1)
    return layers, enumerated_minimum(Network.from_layers(layers), reaches(0))


def assert_threshold(network, least, gap, way, box=SQUARE):
    """The textbook model is unscaled, so it may give up, but it may not be wrong."""
    for limit, expected in ((least + gap, "sat"), (least - gap, "unsat")):
        outcome = checked(network, reaches(limit, box), way)
        assert outcome.verdict in (expected, "unknown" * (way in TEXTBOOK)), outcome.reason


@each_of(WAYS + TEXTBOOK)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_neurons_rescaled_by_up_to_1e12_keep_the_verdict(way, dtype):
    ((w0, b0), (w1, b1), (w2, b2)), least = dense_example()
    s, t = np.array([[1e-12, 1e12, 1e-5, 1], [1e12, 1e3, 1e-12, 1e-7]])
    layers = [(s[:, None] * w0, s * b0), (t[:, None] * w1 / s, t * b1), (w2 / t, b2)]
    assert_threshold(as_file(Network.from_layers(layers), dtype), least, 1e-2, way)


@each_of(WAYS + TEXTBOOK)
@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_rescaled_outputs_and_inputs_keep_the_verdict(way, scale):
    (first, middle, last), least = dense_example()
    network = Network.from_layers([first, middle, (last[0] * scale, last[1] * scale)])
    assert_threshold(as_file(network), least * scale, 1e-2 * scale, way)
    network = Network.from_layers([(first[0] / scale, first[1]), middle, last])
    box = InputSet(SQUARE.lower * scale, SQUARE.upper * scale)
    assert_threshold(as_file(network), least, 1e-2, way, box)


@each_of(TEXTBOOK)
def test_costs_that_solvers_take_for_zero_give_no_false_proof(way):
    network = Network.from_layers([([[1e-12, 1e-12]], [0])])
    assert_threshold(network, -2, 0.1, way, InputSet([-1e12] * 2, [1e12] * 2))


@each_of(TEXTBOOK)
def test_the_textbook_model_says_when_its_m_is_too_large(way):
    outcome = checked(WORKED, reaches(-5e8, InputSet([-2e8] * 2, [2e8] * 2)), way)
    assert outcome.verdict == "unknown"
    assert "M = 4e+08" in outcome.reason


@each_of(WAYS)
@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_atoms_of_very_different_scales(way, scale):
    network = Network.from_layers([([[1, 1], [1, -1]], [0, 0]), ([[-scale, -scale]], [0])])
    wedge = [at_most(1, inputs={0: 1, 1: 1}), at_most(1, inputs={0: 1, 1: -1})]
    for limit, expected in ((-1.9, "sat"), (-2.1, "unsat")):
        formula = all_of([*wedge, at_most(limit * scale, outputs={0: 1})])
        assert verdict(network, Property(SQUARE, formula), way) == expected


@each_of(WAYS)
def test_a_far_off_threshold_does_not_widen_the_margin(way):
    near = at_most(-4.1, outputs={0: 1})
    for join, far in ((all_of, 1e30), (any_of, -1e30)):
        formula = join([near, at_most(far, outputs={0: 1})])
        assert verdict(WORKED, Property(SQUARE, formula), way) == "unsat"


@each_of(WAYS + TEXTBOOK)
def test_decayed_weights_change_nothing(way):
    layers, least = dense_example()
    random, padded = np.random.default_rng(0), []
    for (weights, bias), shape in zip(layers, [(24, 2), (24, 24), (1, 24)], strict=True):
        noise = random.normal(size=shape) * 10.0 ** random.uniform(-44, -8, shape)
        noise[: len(bias), : weights.shape[1]] = weights
        padded.append((noise, np.append(bias, noise[len(bias) :, 0] / 2)))
    assert_threshold(as_file(Network.from_layers(padded)), least, 1e-2, way)


@each_of(WAYS + TEXTBOOK)
def test_a_violation_that_needs_many_tiny_weights_is_found(way):
    weights = np.append(1, 5e-9 * (-1) ** np.arange(4000))
    network = Network.from_layers([([weights], [0]), ([[-1]], [0])])
    box = InputSet(-np.ones(4001), np.ones(4001))
    assert verdict(network, reaches(-1 - 1.9e-5, box), way) != "unsat"


@each_of([way for way in WAYS if "interval" not in way])
def test_thirty_layers_at_a_tiny_radius(way):
    random = np.random.default_rng(1)
    layers = [(weights / 3, bias) for weights, bias in random_layers(random, *[16] * 31, 1)]
    network, box = Network.from_layers(layers), InputSet(np.zeros(16), np.full(16, 1e-6))
    assert_threshold(network, network(sample_points(box, random, 100)).min(), 1e-3, way, box)


@each_of(WAYS + TEXTBOOK)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_overflow_gives_neither_a_proof_nor_a_crash(way):
    for radius in (1e30, 1e200, 1.7e308):
        box = InputSet([-radius] * 2, [radius] * 2)
        assert verdict(WORKED, reaches(-radius / 2, box), way) in ("sat", "unknown")
    # Each layer maps (a, a) to itself, while intervals grow 200 times wider.
    loose = [([[101, -100], [-100, 101]], [0, 0])] * 150
    network = Network.from_layers([([[1], [1]], [2, 2]), *loose, ([[-1, 0]], [0])])
    assert verdict(network, reaches(-2.5, InputSet([-1], [1])), way) in ("sat", "unknown")
