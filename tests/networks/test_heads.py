import numpy as np
import pytest
from scipy import special

from networks.errors import InputError
from networks.formula import FALSE, all_of, at_most, disjuncts, holds, negate
from networks.heads import SIGMOID_ERROR, without_head
from networks.property import misclassified
from tests.networks.onnx.graphs import Graph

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


def run(operators, logits):
    graph = Graph(logits.shape, dtype=logits.dtype)
    for operator in operators:
        graph.add(operator, graph.last)
    return graph.run(logits)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_onnxruntime_sigmoid_is_within_the_stated_error(dtype):
    logits = np.random.default_rng(0).uniform(-40, 40, 200_000).astype(dtype)
    error = abs(run(["Sigmoid"], logits) - special.expit(logits.astype(np.longdouble)))
    assert error.max() <= SIGMOID_ERROR / 2 * np.finfo(dtype).epsneg


COMPARISONS = [
    at_most(0, outputs={0: 1, 1: -1}),
    at_most(0, outputs={0: 1, 1: -1}, strict=True),
    misclassified(1, 3),
    all_of(at_most(0, outputs={i: 1, 2: -1}) for i in (0, 1)),
]
EXTREMES = [
    at_most(0, outputs={0: 1}),
    at_most(-1, outputs={0: -1}),
    at_most(-1, outputs={0: 1, 1: -1}),
]
THRESHOLDS = [at_most(t, outputs={0: 1}) for t in (1e-5, 0.5, 0.999)]
RATIOS = [at_most(0, outputs={0: 1, 1: -r}) for r in (1e-9, 1e30)]
SUMS = [at_most(90, outputs={0: 1, 1: -1}), at_most(0, outputs={0: 2, 1: -1, 2: -1})]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("head", "operators", "formulas"),
    [
        ("sigmoid", ["Sigmoid"], [*EXTREMES, *THRESHOLDS, *map(negate, THRESHOLDS)]),
        ("softmax", ["Softmax"], EXTREMES + RATIOS),
        ("log_softmax", ["LogSoftmax"], SUMS),
        ("log_softmax", ["Softmax", "Log"], SUMS),
    ],
)
def test_every_violation_in_onnxruntime_is_kept(head, operators, formulas, dtype):
    random = np.random.default_rng(0)
    levels = [0, 0, 1e-5, 3, 7, 12, 15, 17, 34, 40, 87, 104, 720, 1e9, special.logit(0.999)]
    levels = np.array([*levels, *-np.array(levels), special.logit(1e-5)])
    centres = random.choice(levels, (500, 3))
    centres[::2, 1] = centres[::2, 0]
    logits = (
        centres + random.normal(size=(500, 3)) * 10 ** random.uniform(-9, 1, (500, 1))
    ).astype(dtype)
    outputs, missed_by_reals = run(operators, logits), 0
    for formula in COMPARISONS + formulas:
        as_run, real = without_head(formula, head, 3, dtype), without_head(formula, head)
        for before, after in zip(logits, outputs, strict=True):
            if holds(formula, [], after):
                assert holds(as_run, [], before), (formula, before)
                missed_by_reals += not holds(real, [], before)
    assert missed_by_reals


@pytest.mark.parametrize("head", HEADS)
def test_wide_margins_stay_provable(head):
    formula = without_head(misclassified(0, 3), head, 3, np.float32)
    for logits in ([0.01, 0, -200], [30, 9, 0], [-9, -10, -50]):
        assert not holds(formula, [], logits)


@pytest.mark.parametrize("head", ["softmax", "log_softmax"])
def test_the_common_forms_cost_no_more_cases(head):
    top = all_of(at_most(0, outputs={i: 1, 9: -1}) for i in range(9))
    for formula, cases in ((misclassified(3, 10), 9), (top, 1)):
        assert len(disjuncts(without_head(formula, head, 10, np.float32), 1000)) == cases


@pytest.mark.parametrize("head", ["sigmoid", "softmax"])
def test_values_beyond_the_range_stay_impossible(head):
    for formula in (at_most(-1.001, outputs={0: -1}), at_most(-0.001, outputs={0: 1})):
        assert without_head(formula, head, 3, np.float32) == FALSE
