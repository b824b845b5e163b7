import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from bench.result_file import read_result
from tests.bench.commands.example_files import VERSION_2, write_files
from tests.encoders.tiny import WORKED

SCRIPTS = Path(__file__).parents[2] / "vnncomp"


def write_program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def script(tmp_path):
    write_program(tmp_path / "venv/bin/python", f'exec {shlex.quote(sys.executable)} "$@"')

    def run(name, *arguments):
        environment = {**os.environ, "VENV": str(tmp_path / "venv"), "JOBS": "1"}
        command = [SCRIPTS / f"{name}.sh", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def test_a_proof_after_preparing(script, tmp_path):
    files = write_files(tmp_path, "(<= Y_0 -5)")
    assert script("prepare_instance", "v1", "any", *files).returncode == 0
    assert script("run_instance", "v1", "any", *files, "result", "60").returncode == 0
    assert (tmp_path / "result").read_text() == "unsat\n"


def test_a_witness_in_version_1(script, tmp_path):
    script("run_instance", "v1", "any", *write_files(tmp_path, "(<= Y_0 -3)"), "result", "60.5")
    assert (tmp_path / "result").read_text().startswith("sat\n((X_0 ")
    assert WORKED(np.array(read_result(tmp_path / "result")[1])) <= -3


def test_a_witness_in_version_2(script, tmp_path):
    files = write_files(tmp_path, "(<= cost[0,0] -4)", VERSION_2)
    script("run_instance", "v1", "any", *files, "result", "60")
    lines = ["sat", "state float32 [1,2]", "2.0", "0.0", "cost float32 [1,1]", "-4.0"]
    assert (tmp_path / "result").read_text().splitlines() == lines


@pytest.mark.parametrize(("assertion", "limit"), [("(<= Y_9 0)", "60"), ("(<= Y_0 0)", "soon")])
def test_bad_input_replaces_an_old_result_with_error(script, tmp_path, assertion, limit):
    (tmp_path / "result").write_text("unsat\n")
    done = script("run_instance", "v1", "any", *write_files(tmp_path, assertion), "result", limit)
    assert done.returncode == 2
    assert (tmp_path / "result").read_text() == "error\n"


@pytest.mark.parametrize("name", ["install_tool", "prepare_instance", "run_instance"])
@pytest.mark.parametrize("arguments", [[], ["v2"]])
def test_other_protocols_get_the_usage(script, name, arguments):
    done = script(name, *arguments)
    assert done.returncode == 2
    assert done.stderr.startswith("usage:")


def test_installing_hands_the_project_to_pip(script, tmp_path):
    write_program(tmp_path / "venv/bin/pip", "")
    write_program(tmp_path / "venv/bin/python", 'echo "$@"')
    done = script("install_tool", "v1")
    assert done.returncode == 0
    assert f"--editable {SCRIPTS.parent}" in done.stderr
