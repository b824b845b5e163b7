import doctest
import subprocess
import sys
from pathlib import Path

import pytest

import relubench

PAGE = Path(__file__).parents[2] / "docs/python.md"


def test_the_documented_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False)
    assert attempted
    assert not failed


def test_every_public_name_exists():
    for name in relubench.__all__:
        assert getattr(relubench, name).__name__ == name
    assert not hasattr(relubench, "prove")


def test_importing_loads_no_numeric_library():
    script = "import relubench, sys; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_bad_input_is_named(tmp_path):
    with pytest.raises(relubench.InputError, match="unknown formulation 'tight'"):
        relubench.verify("a.onnx", "b.vnnlib", formulation="tight")
    with pytest.raises(relubench.InputError, match=r"a\.onnx"):
        relubench.verify(tmp_path / "a.onnx", tmp_path / "b.vnnlib")


@pytest.mark.parametrize(
    "options",
    [
        {"timeout": "5"},
        {"timeout": float("nan")},
        {"seed": -1},
        {"seed": 0.5},
        {"solver": None},
        {"parameters": "presolve"},
        {"arithmetic": "float"},
    ],
)
def test_a_bad_option_is_an_input_error(options):
    with pytest.raises(relubench.InputError, match=next(iter(options))):
        relubench.verify("a.onnx", "b.vnnlib", **options)


@pytest.mark.parametrize("function", [relubench.verify, relubench.encode, relubench.solve])
def test_an_object_of_the_wrong_kind_is_an_input_error(function):
    with pytest.raises(relubench.InputError, match="not list"):
        function(*([[1.0]] if function is relubench.solve else [[1.0], None]))


@pytest.mark.parametrize(
    ("hider", "arguments", "status"),
    [
        ("bench.py", ["-c", "import relubench"], 1),
        ("prover/__init__.py", ["-c", "import relubench"], 1),
        ("networks/__init__.py", ["-m", "bench", "--help"], 2),
    ],
)
def test_a_users_package_that_hides_ours_is_named(tmp_path, monkeypatch, hider, arguments, status):
    monkeypatch.setenv("PYTHONPATH", str(PAGE.parents[1]))
    (tmp_path / hider).parent.mkdir(exist_ok=True)
    (tmp_path / hider).touch()
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status
    assert f"{hider} hides relubench's own package" in done.stderr


@pytest.mark.parametrize(("shift", "verdict"), [(1, "unsat"), (-1, "sat")])
def test_several_networks_are_given_by_name(tmp_path, shift, verdict):
    models = {"f": tmp_path / "f.onnx", "g": tmp_path / "g.onnx"}
    for path, bias in zip(models.values(), (0, shift), strict=True):
        relubench.write_onnx(relubench.Network.from_layers([([[1]], [bias])]), path)
    (tmp_path / "query.vnnlib").write_text("""
        (vnnlib-version <2.0>)
        (declare-network f (declare-input A real [1,1]) (declare-output Y real [1,1]))
        (declare-network g (declare-input B real [1,1]) (declare-output Z real [1,1]))
        (assert (<= 0 A[0,0] 1)) (assert (<= 0 B[0,0] 1)) (assert (== A[0,0] B[0,0]))
        (assert (<= Z[0,0] Y[0,0]))
    """)
    assert relubench.verify(models, tmp_path / "query.vnnlib").verdict == verdict
