"""From two builds to one job's log and a standalone reproduction."""

import json
import shlex
import shutil
import subprocess

import cbcbox
import pytest
from click.testing import CliRunner

from bench.commands.reproduce import command
from bench.running.run import Settings, run_suite
from bench.store import log_path, read_records
from bench.suites import Overrides, load_suite
from networks.errors import InputError
from tests.bench.running.example import write_example

SUITE = """
instance = [{network = "net.onnx", property = "safe.vnnlib"}]
solver = "cbc"
configuration = [
    {name = "old", executable = "old", reference = true},
    {name = "new", executable = "new"},
]
"""


def build(path, remark):
    path.write_text(f'#!/bin/sh\n# {remark}\nexec {shlex.quote(cbcbox.cbc_bin_path())} "$@"\n')
    path.chmod(0o755)


def run(folder, logs=True):
    suite = load_suite(folder / "suite.toml", Overrides(formulations=["constant"]))
    return run_suite(suite, folder / "out", Settings(jobs=1, quiet=True, logs=logs)).records


def reproduce(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds")
    write_example(folder)
    (folder / "suite.toml").write_text(SUITE)
    for name in ("old", "new"):
        build(folder / name, name)
    run(folder)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def test_builds_of_one_version_stay_apart_and_a_rebuild_runs_again(folder):
    old, new = read_records(folder / "out")
    assert [(r.name, r.reference) for r in (old, new)] == [
        ("old constant", True), ("new constant", False),
    ]  # fmt: skip
    assert old.solver_version == new.solver_version
    assert old.solver_build != new.solver_build
    assert "Cbc" in log_path(folder / "out", new.key).read_text()

    build(folder / "new", "rebuilt")
    (folder / "suite.toml").write_text(SUITE.replace('name = "old"', 'name = "stable"'))
    kept, again = run(folder, logs=False)
    assert (kept.seconds, kept.name) == (old.seconds, "stable constant")
    assert again.solver_build != new.solver_build
    assert [log_path(folder / "out", r.key).exists() for r in (kept, again)] == [True, False]


def test_a_job_is_reproduced_with_and_without_relubench(folder):
    record = read_records(folder / "out")[1]
    (folder / "suite.toml").unlink()
    done = reproduce(folder / "out", record.key[:8], "--out", folder / "report")
    assert done.exit_code == 0
    assert "Cbc" in done.stdout
    assert f"Matches the record: verdict unsat, milp_hash {record.milp_hash}" in done.stdout
    assert "Note" not in done.stdout
    alone = subprocess.run(["sh", folder / "report/run.sh"], capture_output=True, text=True)
    assert "Result" in alone.stdout


def test_another_count_is_reported(folder):
    path = folder / "out/records.jsonl"
    record = json.loads(path.read_text().splitlines()[0])
    path.write_text(json.dumps(record | {"nodes": 99}))
    done = reproduce(folder / "out", record["key"])
    assert done.exit_code == 1
    assert f"nodes: 99 -> {record['nodes']}" in done.stdout


def test_what_cannot_be_found_is_named(folder):
    with pytest.raises(InputError, match="no records"):
        reproduce(folder / "out", "zz")
    (folder / "net.onnx").unlink()
    with pytest.raises(InputError, match=r"net\.onnx: no such file"):
        reproduce(folder / "out", read_records(folder / "out")[0].key)
