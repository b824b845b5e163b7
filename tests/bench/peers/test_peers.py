"""The peers are installed in an environment of their own; elsewhere these tests are skipped."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from bench.peers.marabou import is_tie, restore_bounds
from bench.peers.milp_peer import read_cases
from bench.result_file import read_result
from networks.network import Network
from networks.onnx import read_onnx, write_onnx
from networks.vnnlib import read_vnnlib
from prover.witness import replay

PEERS = [
    pytest.param(peer, marks=pytest.mark.skipif(not find_spec(package), reason=f"no {package}"))
    for peer, package in (
        ("marabou", "maraboupy"),
        ("omlt_highs", "omlt"),
        ("pyscipopt_ml", "pyscipopt_ml"),
    )
]
# -relu(x0 + x1) - relu(x0 - x1) ranges over [-4, 0].
NETWORK = Network.from_layers([([[1, 1], [1, -1]], [0, 0]), ([[-1, -1]], [0])])
BOX = """(declare-const X_0 Real)\n(declare-const X_1 Real)\n(declare-const Y_0 Real)
(assert (>= X_0 -2))\n(assert (<= X_0 2))\n(assert (>= X_1 -2))\n(assert (<= X_1 2))\n"""


def enter(peer, folder, violation):
    files = [folder / name for name in ("net.onnx", "prop.vnnlib", "result.txt")]
    write_onnx(NETWORK, files[0])
    files[1].write_text(f"{BOX}(assert {violation})\n")
    subprocess.run([sys.executable, "-m", f"bench.peers.{peer}", *files, "100"], check=False)
    return files


@pytest.mark.parametrize("peer", PEERS)
@pytest.mark.parametrize(("limit", "expected"), [(-5, "unsat"), (-3, "sat")])
def test_decides_the_worked_example(peer, limit, expected, tmp_path):
    onnx, vnnlib, result = enter(peer, tmp_path, f"(or (and (>= Y_0 1)) (and (<= Y_0 {limit})))")
    verdict, inputs = read_result(result)
    assert verdict == expected
    if expected == "sat":
        assert replay(read_onnx(onnx), read_vnnlib(vnnlib), np.array(inputs))


@pytest.mark.parametrize("peer", PEERS)
def test_a_bad_file_is_an_error(peer, tmp_path):
    assert read_result(enter(peer, tmp_path, "(<= Y_7 0)")[2]) == ("error", None)


def test_each_disjunct_gets_its_own_box(tmp_path):
    either = "(or (and (<= X_0 -1) (<= Y_0 0)) (and (>= X_0 1) (<= Y_0 -1)))"
    (tmp_path / "prop.vnnlib").write_text(f"{BOX}(assert {either})")
    cases = read_cases(tmp_path / "prop.vnnlib")
    found = {(case.lower[0], case.upper[0], len(case.atoms)) for case in cases}
    assert found == {(-2, -1, 1), (1, 2, 1)}


def test_rounded_inputs_return_to_their_bounds():
    vnnlib = "(assert (<= X_0 0.12345678)) (assert (>= X_1 -1e-7)) (assert (<= X_2 1))"
    assert restore_bounds([0.123457, 0.0, 0.5], vnnlib) == [0.12345678, -1e-7, 0.5]


def test_a_witness_on_the_edge_is_a_tie():
    vnnlib = "(assert (<= X_0 1)) (assert (or (>= Y_1 Y_0) (<= Y_0 -2.5)))"
    assert is_tie([1.0, 1.000001], vnnlib)
    assert is_tie([-2.5, -9], vnnlib)
    assert not is_tie([1.0, 1.1], vnnlib)


def test_the_marabou_entry_imports_no_numeric_library():
    script = "import sys, bench.peers.marabou; sys.exit('numpy' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", script]) == 0
