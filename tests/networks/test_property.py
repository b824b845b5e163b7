import numpy as np
import pytest

from networks.errors import InputError
from networks.formula import at_most, holds
from networks.input_set import InputSet
from networks.property import Property
from tests.encoders.tiny import SQUARE, WORKED, reaches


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
    ],
)
def test_mistakes_are_named(build, cause):
    with pytest.raises(InputError, match=cause):
        build().check_fits(WORKED)
