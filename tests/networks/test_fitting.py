"""Queries about several networks, hidden tensors and two copies, against plain evaluation."""

import numpy as np
import pytest

from networks.deadline import NEVER
from networks.errors import InputError
from networks.fitting import bind, fit
from networks.formula import holds
from networks.network import Network
from networks.onnx import Runtime, read_onnx, write_onnx
from networks.query import Query
from networks.vnnlib import read_vnnlib
from prover.relaxation.back_substitution import BackSubstitution
from prover.relaxation.propagation import Propagation

F = "(declare-network f (declare-input A real [1,3]) {} (declare-output Y real [1,1]))"
G = "(declare-network g {} (declare-input B real [1,3]) (declare-output Z real [1,1]))"
BOX = "".join(f"(assert (<= -1 {name}[0,{i}] 1))" for name in "AB" for i in range(3))
SAME = "".join(f"(assert (== A[0,{i}] B[0,{i}]))" for i in (1, 2))


@pytest.fixture
def models(tmp_path):
    random = np.random.default_rng(0)
    shapes = [(12, 3), (12, 12), (1, 12)]
    layers = [(random.normal(size=shape), random.normal(size=shape[0])) for shape in shapes]
    write_onnx(Network.from_layers(layers), tmp_path / "f.onnx")
    write_onnx(
        Network.from_layers([(w * (abs(w) > 0.05), b) for w, b in layers]), tmp_path / "g.onnx"
    )
    return {name: read_onnx(tmp_path / f"{name}.onnx") for name in "fg"}


@pytest.fixture
def query(tmp_path):
    def read(assertions="", hidden="", relation="(isomorphic-to f)"):
        (tmp_path / "q.vnnlib").write_text(F.format(hidden) + G.format(relation) + BOX + assertions)
        return read_vnnlib(tmp_path / "q.vnnlib")

    return read


@pytest.mark.parametrize(("relation", "second"), [("(equal-to f)", "f"), ("", "g")])
def test_outputs_come_in_the_order_declared(models, query, relation, second):
    prop = query("(assert (<= H[0,4] Z[0,0]))", '(declare-hidden H real [1,12] "relu_1")', relation)
    network, prop = bind({name: models[name] for name in ("f", second)}, prop)
    prop.check_fits(network)
    point = np.linspace(-1, 1, 6)
    values = models["f"].activations(point[:3])
    expected = np.concatenate([values[2], values[-1], models[second](point[3:])])
    assert Runtime(network)(point) == pytest.approx(expected, abs=1e-4)
    assert prop.violation.outputs == ((4, 1), (13, -1))


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        ("f", {}, "--network g=FILE"),
        ("fgh", {}, "no network 'h'"),
        ("fg", {"relation": "(equal-to f)"}, "files differ"),
        ("fg", {"relation": "(equal-to h)"}, "declared before g"),
        ("fg", {"hidden": '(declare-hidden H real [1] "a b")'}, "tensor called 'a b'"),
    ],
)
def test_mistakes_are_named(models, query, names, options, cause):
    with pytest.raises(InputError, match=cause):
        bind({name: models.get(name, models["f"]) for name in names}, query(**options))


def test_the_restated_question_is_the_same(models, query):
    near = "(assert (<= -0.25 (- B[0,0] A[0,0]) 0.5)) (assert (>= (- Y[0,0] Z[0,0]) 0.1))"
    network, prop = bind(models, query(SAME + near))
    restated, tied = fit(network, prop)
    assert fit(restated, tied) == (restated, tied)
    box, random = tied.input_set, np.random.default_rng(0)
    assert (box.lower[3:].tolist(), box.upper[3:].tolist()) == ([-0.25, 0, 0], [0.5, 0, 0])
    points = random.uniform(-1, 1, (200, 6))
    assert restated(points) == pytest.approx(network(points))
    seen = set()
    for inputs in box.inputs(random.uniform(box.lower, box.upper, (200, 6))):
        violated = abs(inputs).max() <= 1 and holds(prop.violation, inputs, network(inputs))
        assert tied.is_violated(inputs, restated(inputs)) == violated
        seen.add(bool(violated))
    assert seen == {True, False}


def test_the_difference_is_bounded_more_tightly_than_the_copies(models, query):
    same = SAME + "(assert (== A[0,0] B[0,0])) (assert (>= Y[0,0] Z[0,0]))"
    network, prop = bind(models, query(same))
    restated, tied = fit(network, prop)
    gaps = []
    for each in (network, restated):
        box, margins = tied.input_set, Query.of(each, tied).margins
        bounded = Propagation(margins, box.lower, box.upper, [BackSubstitution(0, NEVER)])
        gaps.append(-bounded.bounds.lower[-1][0])
    assert 0 < gaps[1] < gaps[0] / 10
