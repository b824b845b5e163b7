"""A long union of boxes, which `auto` takes a box at a time."""

import numpy as np
import pytest

from networks.cases import pieces
from networks.deadline import Deadline
from networks.formula import all_of, any_of, at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.onnx import Runtime
from networks.property import Property
from networks.rounding import ErrorModel
from prover import unions
from prover.clock import Clock
from prover.relaxation.boxes import least_of, linearise
from tests.encoders.tiny import as_file, random_network
from tests.prover.test_curves import curved
from tests.prover.verdicts import checked

ABSOLUTE = Network.from_layers([([[1], [-1]], [0, 0]), ([[1, 1]], [0])])


def union(slack):
    """In each of 18 boxes, y is at most the box's least |x| less its slack."""

    def branch(at):
        inside = at_most(-at, inputs={0: -1}), at_most(at + 0.5, inputs={0: 1})
        return all_of([*inside, at_most(min(abs(at), abs(at + 0.5)) - slack(at), outputs={0: 1})])

    return Property(InputSet([-9], [9]), any_of(map(branch, range(-9, 9))))


@pytest.mark.parametrize("strategy", ["auto", "milp"])
@pytest.mark.parametrize("broken", [None, -9, 7])
def test_one_violated_box_among_many(strategy, broken):
    prop = union(lambda at: -0.1 if at == broken else 0.1)
    assert len(pieces(prop)) == 18
    outcome = checked(ABSOLUTE, prop, (strategy, "highs", "symbolic"))
    assert outcome.verdict == ("unsat" if broken is None else "sat")
    assert broken is None or broken <= outcome.counterexample[0] <= broken + 0.5


def test_one_tie_among_many_leaves_the_whole_unsettled():
    prop = union(lambda at: 1e-9 if at == 7 else 0.1)
    assert checked(ABSOLUTE, prop, ("auto", "highs", "symbolic")).verdict == "unknown"


def test_a_time_out_in_the_first_pass_has_a_bound(monkeypatch):
    bound = unions._Halving._bound

    def last_batch(search, parts):
        monkeypatch.setattr(Clock, "check", lambda _: Deadline(0).check())
        return bound(search, parts)

    monkeypatch.setattr(unions._Halving, "_bound", last_batch)
    outcome = checked(ABSOLUTE, union(lambda _: -0.1), ("auto", "highs", "symbolic"))
    assert (outcome.verdict, outcome.phase) == ("timeout", "bounds")
    assert outcome.bound == pytest.approx(-0.1)


@pytest.mark.parametrize("kind", ["tanh", "product", "reciprocal", "square", 3, 12])
def test_each_box_bounds_what_onnxruntime_gives(kind):
    random = np.random.default_rng(0)
    network = as_file(curved(kind) if isinstance(kind, str) else random_network(random, kind))
    shape = network.input_size, 40
    radii = np.geomspace(1e-7, 0.3, 40) * random.integers(0, 3, shape) / 2
    centres = random.uniform(-0.7, 0.7, shape)
    lower, upper = (np.float32(centres + sign * radii).astype(float) for sign in (-1, 1))
    objective, run = random.normal(size=(network.output_size, 40)), Runtime(network)
    forms = linearise(network, ErrorModel(np.float32), lower, upper, 0 * lower)
    least, _ = least_of(network, forms, objective)
    points = lower + (upper - lower) * random.uniform(-1, 2, (30, *shape)).clip(0, 1)
    seen = (np.apply_along_axis(run, 1, points) * objective).sum(axis=1).min(axis=0)
    assert (least <= seen).all()
    assert (least > seen - 1e-3 * abs(seen).max())[:15].all()
