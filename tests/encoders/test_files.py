import gzip
import re
import subprocess

import cbcbox
import highspy
import numpy as np
import pyscipopt
import pytest

from bench.solvers.conformance.models import every_kind_of_bound, knapsack, small_model
from encoders.files import read_milp, write_milp
from encoders.highs_model import run_highs
from networks.errors import InputError

MAXIMISE = """\\ A comment, with an accent: é
Maximize
 profit: 3 a + 2 b + 1
Subject To
 room: a + b <= 4.5
Bounds
 a <= 3
General
 b
End
"""
MODELS = {
    "knapsack": knapsack(),
    "bounds": every_kind_of_bound(),
    "no rows": (small_model(np.zeros((0, 2)), (0, 0), [1, -1], (-2, 3), offset=1), -4),
    "empty row": (small_model([[0, 0], [1, 1e-7]], (-1, 0.5), [-1, 0], offset=2), 2),
}


def by_scip(path):
    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(str(path))
    model.optimize()
    return model.getObjVal()


def by_highs(path):
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("threads", 1)
    highs.readModel(str(path))
    run_highs(highs)
    return highs.getObjectiveValue()


def by_cbc(path):
    log = subprocess.check_output([cbcbox.cbc_bin_path(), path, "-solve"], encoding="utf-8")
    return float(re.search(r"Objective value: +(\S+)", log)[1])


@pytest.mark.parametrize("minimum_by", [by_scip, by_highs, by_cbc])
@pytest.mark.parametrize("suffix", ["mps", "lp"])
@pytest.mark.parametrize("model", MODELS)
def test_solvers_own_readers_find_the_minimum(tmp_path, model, suffix, minimum_by):
    milp, minimum = MODELS[model]
    write_milp(milp, tmp_path / f"model.{suffix}")
    assert minimum_by(tmp_path / f"model.{suffix}") == pytest.approx(minimum, abs=1e-6)


@pytest.mark.parametrize("name", ["a.mps", "a.lp", "a.mps.gz", "my model.LP.GZ"])
def test_a_round_trip_keeps_every_bit(tmp_path, name):
    milp, _ = knapsack()
    write_milp(milp, tmp_path / name)
    assert read_milp(tmp_path / name).hash == milp.hash


@pytest.mark.parametrize(
    "content",
    [
        MAXIMISE.encode(),
        MAXIMISE.replace("\n", "\r\n").encode("utf-8-sig"),
        MAXIMISE.encode("cp1252"),
    ],
)
def test_a_maximisation_is_negated(tmp_path, content):
    (tmp_path / "a.lp").write_bytes(content)
    milp = read_milp(tmp_path / "a.lp")
    assert (milp.objective.tolist(), milp.offset) == ([-3, -2], -1)
    assert milp.integral.tolist() == [False, True]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "must end in"),
        ("a.mps", None, "No such file"),
        ("a.mps", b"", "no linear model"),
        ("a.lp", b"some notes", "no linear model"),
        ("a.mps", MAXIMISE.encode(), "no linear model"),
        ("a.lp", MAXIMISE[:-25].encode(), "no linear model"),
        ("a.lp.gz", gzip.compress(MAXIMISE.encode(), mtime=0)[:-9], "a.lp.gz"),
        ("a.lp", b"Minimize\n x + [ x^2 ] / 2\nEnd", "quadratic"),
        ("a.lp", b"Minimize\n x\nBounds\n 1 <= x <= 2\nSemi-continuous\n x\nEnd", "semi-cont"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_milp(tmp_path / name)
