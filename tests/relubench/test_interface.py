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
