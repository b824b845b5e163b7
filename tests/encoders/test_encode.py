import numpy as np
import pytest
from scipy.optimize import LinearConstraint
from scipy.optimize import milp as scipy_milp

from encoders.files import read_milp, write_milp
from encoders.relaxation import certified_bound, root_bound
from networks.deadline import NEVER
from networks.formula import all_of, at_most
from networks.input_set import InputSet
from networks.network import Network
from networks.property import Property
from prover.conformance.checks import at_input
from prover.formulations import PRESETS
from prover.single_model import encode
from tests.encoders.tiny import (
    SQUARE,
    WORKED,
    random_formula,
    random_instance,
    random_layers,
    random_network,
    reaches,
    sample_points,
    true_minimum,
    z_at,
)


def minimum(milp):
    rows = LinearConstraint(milp.matrix, milp.row_lower, milp.row_upper)
    result = scipy_milp(
        milp.objective,
        integrality=milp.integral,
        bounds=(milp.column_lower, milp.column_upper),
        constraints=rows,
        options={"mip_rel_gap": 0},
    )
    assert result.success, result.message
    return result.fun + milp.offset


@pytest.mark.parametrize("formulation", PRESETS)
@pytest.mark.parametrize("seed", range(4))
def test_at_any_input_the_model_gives_the_true_z(seed, formulation):
    random = np.random.default_rng(seed)
    network = random_network(random, inputs=3, width=6)
    prop = Property(InputSet([-1, -0.5, 0], [1, 0.5, 0.25]), random_formula(random, 3))
    model = encode(network, prop, formulation, minimise=True).milp
    for point in sample_points(prop.input_set, random, 6):
        truth = z_at(prop.violation, point, network(point))
        assert minimum(at_input(model, point)) == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize("formulation", PRESETS)
@pytest.mark.parametrize("suffix", ["mps", "lp"])
def test_exported_files_keep_the_minimum(tmp_path, formulation, suffix):
    path = tmp_path / f"model.{suffix}"
    write_milp(encode(*random_instance(0), formulation, minimise=True).milp, path)
    assert minimum(read_milp(path)) == pytest.approx(true_minimum(0), abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_tighter_formulations_have_root_bounds_no_worse(seed):
    models = {name: encode(*random_instance(seed), name, minimise=True) for name in PRESETS}
    roots = {name: root_bound(encoding.milp) for name, encoding in models.items()}
    steps = ["constant interval", "interval symbolic", "lp partition", "lp ideal"]
    # A neuron that tighter bounds settle leaves the model, and takes its own rows along.
    if models["symbolic"].milp.columns == models["lp"].milp.columns:
        steps.append("symbolic lp")
    for looser, tighter in map(str.split, steps):
        assert roots[looser] <= roots[tighter] + 1e-6
    assert max(roots.values()) <= true_minimum(seed) + 1e-6


@pytest.mark.parametrize("formulation", PRESETS)
def test_the_hash_repeats_and_follows_the_instance(formulation):
    def digest(radius):
        network = Network.from_layers(random_layers(np.random.default_rng(0), 4, 12, 12, 1))
        return encode(network, reaches(0, InputSet([0] * 4, [radius] * 4)), formulation).milp.hash

    assert digest(1) == digest(1) != digest(1.001)


def test_only_the_textbook_model_gives_stable_relus_a_binary():
    prop = reaches(-3, InputSet([1, -0.5], [2, 0.5]))
    assert encode(WORKED, prop, "constant").milp.binaries == 2
    assert encode(WORKED, prop, "interval").milp.binaries == 0


def test_the_textbook_m_covers_the_negative_side():
    network = Network.from_layers([([[1]], [-9]), ([[1]], [0])])
    assert encode(network, reaches(0, InputSet([-2], [10])), "constant").big_m >= 11


def test_a_bound_on_shrunk_margins_is_still_a_bound_on_z():
    parts = [
        at_most(-3e6, outputs={0: 1e6}),
        at_most(0, inputs={1: 1e6}),
        at_most(1, inputs={1: 1}),
    ]
    encoding = encode(WORKED, Property(SQUARE, all_of(parts)))
    assert encoding.least_factor < 1
    assert minimum(encoding.milp) < 0
    assert encoding.bound_on_z(minimum(encoding.milp)) <= -3  # z at (2, -2)


@pytest.mark.parametrize("seed", range(4))
def test_duals_certify_the_root_bound_from_just_below(seed):
    model = encode(*random_instance(seed), minimise=True).milp
    assert 0 < root_bound(model) - certified_bound(model, NEVER) < 1e-6
