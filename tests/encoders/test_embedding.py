import doctest
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from bench.commands import export
from encoders.files import read_milp, write_milp
from networks.errors import InputError
from networks.input_set import InputSet
from networks.network import Affine, Network, Relu
from networks.onnx import write_onnx
from networks.vnnlib import write_vnnlib
from prover.formulations import PRESETS
from prover.single_model import encode
from tests.encoders.test_encode import minimum
from tests.encoders.tiny import SQUARE, WORKED, random_instance, reaches


@pytest.mark.parametrize("formulation", ["constant", "branched"])
@pytest.mark.parametrize(
    "network",
    [random_instance(0)[0], Network(2, (Affine({0: np.eye(2)}, np.ones(2)), Relu(1)))],
    ids=["max pooling", "a final ReLU"],
)
def test_a_files_first_columns_are_the_inputs_then_the_outputs(network, formulation, tmp_path):
    write_milp(PRESETS[formulation].embed(network, SQUARE).milp, tmp_path / "part.lp")
    milp, point = read_milp(tmp_path / "part.lp"), np.array([0.5, -1.5])
    lower, upper = milp.column_lower.copy(), milp.column_upper.copy()
    lower[:2] = upper[:2] = point
    for output, value in enumerate(network(point)):
        for sign in (1, -1):
            costs = sign * np.eye(milp.columns)[2 + output]
            fixed = replace(milp, column_lower=lower, column_upper=upper, objective=costs)
            assert sign * minimum(fixed) == pytest.approx(value, abs=1e-5)


def test_export_says_which_columns_are_which(tmp_path):
    files = [str(tmp_path / name) for name in ("net.onnx", "prop.vnnlib", "part.mps")]
    write_onnx(WORKED, files[0])
    write_vnnlib(reaches(-3), files[1])
    done = CliRunner().invoke(export.command, [*files[:2], "--out", files[2], "--embed"])
    assert "x0 to x1 are the inputs, and x2 to x2 the outputs" in done.output
    milp = read_milp(files[2])
    assert minimum(replace(milp, objective=np.eye(milp.columns)[2])) == pytest.approx(-4)


def test_the_manuals_example(tmp_path, monkeypatch):
    page = Path(__file__).parents[2] / "docs/formulations.md"
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted > failed == 0


def test_the_maps_follow_a_permutation():
    encoding = PRESETS["lp"].embed(WORKED, InputSet([0, 0], [2, 1]))
    order = np.arange(encoding.milp.columns)[::-1]
    milp = encoding.milp.reordered(np.arange(encoding.milp.rows), order)
    assert milp.parameters(encoding.known[order]).tolist() == [1, 0.5]
    assert milp.outputs(encoding.known[order]).tolist() == [-2]


def test_what_would_give_wrong_outputs_is_refused():
    encoding = encode(WORKED, reaches(-3))
    with pytest.raises(InputError, match="embed=True"):
        encoding.milp.outputs(encoding.known)
    with pytest.raises(InputError, match="final sigmoid"):
        PRESETS["lp"].embed(replace(WORKED, head="sigmoid"), SQUARE)
    with pytest.raises(InputError, match="1 inputs, the network 2"):
        PRESETS["lp"].embed(WORKED, InputSet([0], [1]))
