import numpy as np
import pytest
from scipy import special

from networks.errors import InputError
from networks.formula import at_most, holds
from networks.heads import without_head

HEADS = {"sigmoid": special.expit, "softmax": special.softmax, "log_softmax": special.log_softmax}


@pytest.mark.parametrize(
    ("head", "limit", "outputs"),
    [
        *[(head, 0, {0: 1, 2: -1}) for head in HEADS],
        *[("sigmoid", limit, {1: sign}) for limit in (-3, -0.6, 0, 0.7, 3) for sign in (-2, 1)],
        ("softmax", 0, {0: -3, 1: 2}),
        ("log_softmax", 0.5, {0: 1, 1: -1}),
    ],
)
def test_equivalent_on_logits(head, limit, outputs):
    formula = at_most(limit, outputs=outputs)
    restated = without_head(formula, head)
    for logits in np.random.default_rng(0).normal(size=(100, 3)):
        assert holds(restated, [], logits) == holds(formula, [], HEADS[head](logits))


@pytest.mark.parametrize("head", HEADS)
def test_refuses_what_does_not_survive(head):
    with pytest.raises(InputError, match=f"ends in {head}"):
        without_head(at_most(0.5, outputs={0: 1, 1: 1}), head)
