"""`unsat` is about the model as it runs, and onnxruntime is the judge of that."""

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

import relubench as rb
from encoders.bounds import interval_bounds
from networks.deadline import NEVER
from networks.onnx import Runtime
from networks.rounding import ErrorModel, Rounding
from prover.bounds import slopes
from prover.relaxation.drift import Drift, allowance
from prover.relaxation.propagation import Propagation
from prover.search.goal import Goal
from prover.single_model import encode
from tests.encoders.tiny import as_file, random_layers, random_network, sample_points

STRATEGIES = pytest.mark.parametrize("strategy", ["auto", "milp"])
FLOAT32 = ErrorModel(np.float32)


@pytest.fixture
def chain_of(tmp_path):
    """A model that applies each (operator, constant) to its input in turn."""

    def build(inputs, *steps):
        nodes, constants = [], []
        for at, (operator, *constant) in enumerate(steps):
            names = [f"c{at}" for _ in constant]
            nodes.append(helper.make_node(operator, [f"t{at}", *names], [f"t{at + 1}"]))
            constants += [numpy_helper.from_array(np.float32(c), f"c{at}") for c in constant]
        source = helper.make_tensor_value_info("t0", onnx.TensorProto.FLOAT, [1, inputs])
        result = helper.make_tensor_value_info(f"t{len(steps)}", onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(nodes, "chain", [source], [result], constants)
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
        onnx.save(model, tmp_path / "chain.onnx")
        return rb.read_onnx(tmp_path / "chain.onnx")

    return build


def reaches(limit, lower, upper):
    return rb.Property(rb.InputSet(lower, upper), rb.at_most(limit, outputs={0: 1}))


@STRATEGIES
def test_absorption_is_a_violation_only_as_the_model_runs(chain_of, strategy):
    network, prop = chain_of(1, ("Add", [1e8]), ("Sub", [1e8])), reaches(0.5, [1], [2])
    outcome = rb.verify(network, prop, strategy=strategy)
    assert (outcome.verdict, outcome.outputs.tolist()) == ("sat", [0])
    real = rb.verify(network, prop, strategy=strategy, arithmetic="real")
    assert (real.verdict, real.arithmetic, real.rounding) == ("unsat", "real", None)
    wide = rb.verify(network, reaches(-100, [1], [2]), strategy=strategy)
    assert (wide.verdict, wide.arithmetic, wide.rounding) == ("unsat", "model", "worst-case")


@STRATEGIES
def test_without_a_witness_the_real_proof_is_reported_as_unknown(chain_of, strategy):
    network = chain_of(1, ("Add", [1e8]), ("Sub", [1e8]))
    outcome = rb.verify(network, reaches(-0.5, [1], [2]), strategy=strategy)
    assert outcome.verdict == "unknown"
    assert "holds over the real numbers" in outcome.reason
    assert f"could move z by {outcome.allowance:.3g}" in outcome.reason
    assert outcome.allowance > 2


@STRATEGIES
def test_a_long_sum_gets_the_probabilistic_bound_only_where_it_needs_it(chain_of, strategy):
    weights = np.random.default_rng(0).uniform(1, 2, (40_000, 1)).astype(np.float32) * 2**-15
    network = chain_of(40_000, ("MatMul", weights))
    lower, upper = np.ones(40_000), np.ones(40_000)
    upper[:20], least = 2, weights.sum(dtype=float)
    for margin, rounding in ((0.1, "worst-case"), (1e-3, "probabilistic"), (2e-5, None)):
        outcome = rb.verify(network, reaches(least - margin, lower, upper), strategy=strategy)
        assert outcome.rounding == rounding
        assert outcome.verdict == ("unsat" if rounding else "unknown")


@STRATEGIES
def test_an_input_that_the_type_cannot_hold_is_rounded(chain_of, strategy):
    network, fixed = chain_of(1, ("Sub", [2.0**24]), ("Relu",)), [2.0**24 + 0.9]
    outcome = rb.verify(network, reaches(0.1, fixed, fixed), strategy=strategy)
    assert (outcome.verdict, outcome.counterexample.tolist()) == ("sat", [2.0**24])


def test_the_model_is_the_same_in_both_arithmetics():
    network = as_file(rb.Network.from_layers(random_layers(np.random.default_rng(0), 4, 8, 8, 1)))
    prop = reaches(network(np.zeros(4))[0] - 0.5, -np.ones(4), np.ones(4))
    model, real = (encode(network, prop, arithmetic=name) for name in ("model", "real"))
    assert model.milp.hash == real.milp.hash
    assert model.cutoff > real.cutoff


@pytest.mark.parametrize("seed", range(12))
def test_both_bounds_on_rounding_cover_onnxruntime(seed):
    """In a box so small that rounding is all that moves the outputs."""
    random = np.random.default_rng(seed)
    network = as_file(random_network(random, 5, width=12))
    centre = random.uniform(-100, 100, 5).astype(np.float32).astype(float)
    box = rb.InputSet(centre - 1e-5, centre + 1e-5)
    points = sample_points(box, random, 50).astype(np.float32).astype(float)
    points = points[((box.lower <= points) & (points <= box.upper)).all(axis=1)]
    points = np.vstack([centre, points])
    run = np.array([Runtime(network)(point) for point in points])
    moved = allowance(
        network, interval_bounds(network, box.lower, box.upper), Drift(network.input_size, FLOAT32)
    )
    assert 0 < abs(run - network(points)).max() > moved.max() / 2000
    assert (abs(run - network(points)) <= moved).all()
    bounds = Propagation(network, box.lower, box.upper, [], errors=FLOAT32).bounds
    assert ((bounds.lower[-1] <= run) & (run <= bounds.upper[-1])).all()


def test_errors_do_not_compound_through_stable_layers():
    """Twelve rotations keep an error's length, where |W| would multiply it by 4 each time."""
    random = np.random.default_rng(0)
    turns = [np.linalg.qr(random.normal(size=(32, 32)))[0] for _ in range(12)]
    layers = [(turn, 10 - turn @ np.full(32, 10.0)) for turn in turns]
    network = as_file(rb.Network.from_layers(layers))
    lower, upper = np.full(32, 9.9), np.full(32, 10.1)
    real = Propagation(network, lower, upper, []).bounds
    assert allowance(network, real, Drift(network.input_size, FLOAT32)).max() < 0.05
    assert Propagation(network, lower, upper, [], errors=FLOAT32).outputs.slack.max() < 0.05


def test_relief_leaves_the_slack_that_smaller_values_need():
    random = np.random.default_rng(1)
    network = as_file(rb.Network.from_layers(random_layers(random, 2, 10, 10, 10, 1)))
    ones = np.ones(2)
    bounded = Propagation(network, -50 * ones, 50 * ones, slopes.tighteners(NEVER), errors=FLOAT32)
    goal = Goal.of(bounded, np.array([0]), np.zeros(1), relieved=True)
    for point in random.uniform(-0.02, 0.02, (20, 2)):
        values = network.activations(goal.box.at(point))
        needed = FLOAT32.error(
            network.nodes[-1].absolute, network.nodes[-1].rounding, {6: values[6]}
        )
        slack = goal.within(goal.network.evaluate(point[:, None])[1][:, 0]).slack[-1]
        assert needed[0] <= goal.unit * slack < goal.unit * goal.network.slack[-1] / 3


@pytest.mark.parametrize("kind", ["equal", "tiny weights", "tiny sources"])
def test_biased_sums_are_charged_in_full(kind):
    """Against the plainest order of summation, in which these errors all have one sign."""
    random, count = np.random.default_rng(0), 20_000
    weights, sources = random.uniform(1, 1.1, (2, count))
    if kind == "equal":
        weights, sources = np.full(count, 0.1), np.ones(count)
    else:
        (weights if kind == "tiny weights" else sources)[2000:] *= 2.0**-15 * 1.5
    terms = (weights * sources).astype(np.float32)
    missed = abs(np.cumsum(terms)[-1] - terms.sum(dtype=float))
    rounding = Rounding(count, np.zeros(1), np.zeros(1), (0, 0))
    error = ErrorModel(np.float32, True).error({0: abs(weights[None])}, rounding, {0: sources})
    assert 8 * count**0.5 * 2.0**-24 * terms.sum() < missed <= error[0]
