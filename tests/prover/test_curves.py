"""Smooth functions and products, against a dense grid."""

import numpy as np
import pytest

from networks.curves import CURVES
from networks.deadline import NEVER
from networks.input_set import InputSet
from networks.network import Affine, Network, Product, Relu, Smooth
from networks.query import Query
from prover import attacker, open_cases
from prover.formulations import PRESETS
from tests.encoders.tiny import as_file, reaches
from tests.prover.verdicts import checked

BOX = InputSet([-1, -1], [1, 1])
GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 301)] * 2), axis=-1).reshape(-1, 2)
POSITIVE = ("log", "sqrt", "reciprocal")


def curved(name, seed=0):
    random = np.random.default_rng(seed)
    shift = 5 if name in POSITIVE else 0
    first = Affine({0: random.uniform(-2, 2, (4, 2))}, random.uniform(-0.5, 0.5, 4) + shift)
    other = Affine({0: random.uniform(-200, 200, (4, 2))}, np.zeros(4))
    middle = Product(1, 2) if name == "product" else Smooth(1, name)
    mixed = Affine({3: random.normal(size=(4, 4))}, random.normal(size=4))
    last = Affine({5: random.normal(size=(1, 4)), 3: random.normal(size=(1, 4))}, np.zeros(1))
    return Network(2, (first, other, middle, mixed, Relu(4), last))


def either_side(network, way):
    network = as_file(network)
    values = network(GRID)
    for sign, expected in ((1, "sat"), (-1, "unsat")):
        limit = values.min() + sign * 0.01 * np.ptp(values)
        outcome = checked(network, reaches(limit, BOX), way, timeout=120)
        assert outcome.verdict == expected, outcome.reason
        assert outcome.bound is None or outcome.bound <= values.min() - limit + 1e-9


@pytest.mark.parametrize("formulation", ["interval", "symbolic", "lp", "branched"])
@pytest.mark.parametrize("name", ["sigmoid", "gelu", "exp", "reciprocal", "product"])
def test_bounds_hold_on_the_grid(name, formulation):
    margins = Query.of(curved(name), reaches(0, BOX)).margins
    bounds = PRESETS[formulation].bound(margins, BOX, NEVER)
    for tensor, values in enumerate(margins.activations(GRID[::7])):
        assert ((bounds.lower[tensor] <= values) & (values <= bounds.upper[tensor])).all()


@pytest.mark.parametrize("few_inputs", [12, 0], ids=["boxes", "ranges"])
@pytest.mark.parametrize("name", [*CURVES, "product"])
def test_splitting_alone_decides_either_side_of_the_minimum(name, few_inputs, monkeypatch):
    def miss(self, targets):
        self.least = dict.fromkeys(targets, 0.0)

    monkeypatch.setattr(attacker.Attacker, "strike", miss)
    monkeypatch.setattr(open_cases, "FEW_INPUTS", few_inputs)
    either_side(curved(name), ("auto", "highs", "lp"))


@pytest.mark.parametrize(
    ("name", "solver", "formulation"),
    [
        ("tanh", "scip", "branched"),
        ("silu", "highs", "constant"),
        ("product", "highs", "ideal"),
        ("log", "cbc", "interval"),
    ],
)
def test_enclosures_are_refined_until_the_solver_decides(name, solver, formulation):
    either_side(curved(name), ("milp", solver, formulation))


def test_the_least_z_of_a_curved_network():
    network = curved("tanh")
    outcome = checked(network, reaches(-100, BOX), ("milp", "highs", "lp"), minimise=True)
    assert outcome.bound <= network(GRID).min() + 100 <= outcome.bound + 0.01


def test_a_pole_that_only_loose_bounds_reach():
    """1 / (2 relu(x) - relu(x) + 0.1), whose relaxation lets the divisor fall to -0.4."""
    both = Affine({0: np.array([[1.0, 0], [1, 0]])}, np.zeros(2))
    divisor = Affine({2: np.array([[2.0, -1]])}, np.array([0.1]))
    network = Network(2, (both, Relu(1), divisor, Smooth(3, "reciprocal")))
    box = InputSet([-1, 0], [0.9, 0])
    assert checked(network, reaches(0.5, box), ("auto", "highs", "lp")).verdict == "unsat"
