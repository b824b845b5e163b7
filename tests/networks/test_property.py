from contextlib import nullcontext

import numpy as np
import pytest

from networks.errors import InputError
from networks.formula import any_of, at_most, holds
from networks.input_set import InputSet
from networks.onnx import read_onnx
from networks.property import Property, Tensor
from tests.encoders.tiny import SQUARE, WORKED, reaches
from tests.networks.onnx.graphs import Graph


def test_robustness_clips_the_ball_and_counts_a_tie_as_a_violation():
    prop = Property.robustness([[0.125, 0.5]], 0.25, label=1, classes=3, valid_range=(0, 1))
    assert (prop.input_set.lower.tolist(), prop.input_set.upper.tolist()) == (
        [0, 0.25],
        [0.375, 0.75],
    )
    violated = [holds(prop.violation, [], scores) for scores in ([0, 2, 1], [0, 2, 2], [3, 2, 1])]
    assert violated == [False, True, True]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Property.robustness([0, 0], -1, 0, 2), "radius"),
        (lambda: Property.robustness([0, 0], np.nan, 0, 2), "radius"),
        (lambda: Property.robustness([0, 0], 1, 2, 2), "label 2"),
        (lambda: Property.robustness([0, 0], 1, 0, 5), "5 outputs but the network has 1"),
        (lambda: reaches(0, InputSet([0], [1])), "1 inputs but the network has 2"),
        (lambda: reaches(0, InputSet([0, 0], [1, np.inf])), "X_1 has no finite upper bound"),
        (lambda: reaches(0, InputSet([0, 2], [1, 1])), "X_1 has no possible value"),
        (lambda: Property(SQUARE, at_most(0, outputs={1: 1})), "Y_1"),
        (lambda: Property(SQUARE, at_most(0, inputs={-1: 1})), "X_-1"),
        (lambda: Property(([0, 0], [1, 1]), at_most(0)), "expected an InputSet"),
        (lambda: Property(SQUARE, "Y_0 <= 1"), "expected a formula"),
        (
            lambda: Property(SQUARE, any_of([at_most(0, outputs={0: 1}), True])),
            "expected a formula",
        ),
        (lambda: Property(SQUARE, at_most(np.nan, outputs={0: 1})), "finite"),
        (lambda: Property(SQUARE, at_most(0, outputs={0.5: 1})), "index: coefficient"),
        (lambda: Property(SQUARE, at_most(0, outputs=[1])), "index: coefficient"),
        (lambda: reaches(0, InputSet(["a", 0], [1, 1])), "must be numeric"),
        (lambda: reaches(0, InputSet([0], [1], deformation=WORKED)), "2 parameters"),
        (lambda: Property.robustness([0, 0], "wide", 0, 2), "radius"),
        (lambda: Property.robustness([0, 0], 1, 0.5, 2), "whole numbers"),
        (lambda: Property.robustness([0, 0], 1, 0, 2, valid_range=1), "valid range"),
    ],
)
def test_mistakes_are_named(build, cause):
    with pytest.raises(InputError, match=cause):
        build().check_fits(WORKED)


@pytest.mark.parametrize(
    ("inputs", "outputs", "fits"),
    [
        ((2, 3), (1, 2, 3), True),
        ((6,), (6,), True),
        ((3, 2), (2, 3), False),
        ((2, 3), (3, 2), False),
    ],
)
def test_declared_shapes_must_be_the_models(tmp_path, inputs, outputs, fits):
    graph = Graph([1, 2, 3])
    graph.add("Relu", "x")
    tensors = Tensor("input", "X", "float32", inputs), Tensor("output", "Y", "float32", outputs)
    prop = Property(InputSet(np.zeros(6), np.ones(6)), at_most(0), tensors=tensors)
    with nullcontext() if fits else pytest.raises(InputError, match=r"declared \[3, 2\]"):
        prop.check_fits(read_onnx(graph.save(tmp_path)))
