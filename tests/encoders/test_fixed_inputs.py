"""With every input fixed, only outward rounding gives a neuron a range, or a model a column."""

import numpy as np
import pytest

import relubench
from bench.solvers import OPEN_SOLVERS
from encoders.files import read_milp, write_milp
from networks.formula import all_of, any_of, at_most
from networks.input_set import InputSet
from networks.network import Affine, Max, Network, Relu
from networks.property import Property
from prover.formulations import PRESETS
from prover.single_model import encode
from tests.encoders.tiny import WORKED, as_file, reaches

TIED = Network(
    2,
    (
        Affine({0: np.eye(2)}, np.zeros(2)),
        Max(1, np.array([[0, 1]])),
        Affine({2: np.array([[1.0], [-1.0]])}, np.array([-1.0, 1.0])),
        Relu(3),
        Affine({4: np.ones((1, 2))}, np.array([-2.0])),
    ),
)
POINT = InputSet([1, 1], [1, 1])
# Each network's output is -2 at the point.
CASES = {
    "a neuron is zero": (WORKED, POINT),
    "candidates tie": (TIED, POINT),
    "no neuron is zero": (WORKED, InputSet([1, 0], [1, 0])),
}


@pytest.mark.parametrize("formulation", PRESETS)
@pytest.mark.parametrize("case", CASES)
def test_verdicts_and_files(case, formulation, tmp_path):
    network, box = CASES[case]
    solver = OPEN_SOLVERS[[*PRESETS].index(formulation) % 3]
    for limit, verdict in ((-1, "sat"), (-3.5, "unsat")):
        alone = reaches(limit, box)
        parts = [alone.violation, at_most(2 * limit, outputs={0: 2})]
        for prop in (alone, Property(box, any_of(parts)), Property(box, all_of(parts))):
            for minimise in (False, True):
                chosen = {"formulation": formulation, "minimise": minimise}
                outcome = relubench.verify(
                    as_file(network), prop, strategy="milp", solver=solver, **chosen
                )
                assert outcome.verdict == verdict
        milp = encode(network, alone, formulation).milp
        for name in ("model.mps", "model.lp"):
            write_milp(milp, tmp_path / name)
            assert read_milp(tmp_path / name).offset == milp.offset
