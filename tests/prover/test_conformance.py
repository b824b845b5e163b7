"""Every pair of bounds and rows against enumeration, and plug-ins through their entry points."""

import itertools

import pytest
from click.testing import CliRunner

from bench.commands.formulations import command
from bench.solvers import get_solver
from encoders.rows import ROWS
from networks import registry
from networks.errors import InputError
from prover.bounds import BOUNDS
from prover.conformance.checks import CHECKS
from prover.formulations import PRESETS, Formulation
from prover.options import Options
from tests.encoders.test_new_kinds import PADDED_BOUNDS, TWO_BINARIES

SENSELESS = [("constant", "partition"), ("constant", "ideal")]
PAIRS = [pair for pair in itertools.product(BOUNDS, ROWS) if pair not in SENSELESS]
PLUG_INS = {
    "bounds": {
        "padded": PADDED_BOUNDS,
        "narrow": PADDED_BOUNDS.replace("low - 30", "low + 0.1"),
        "misnamed": "def bound(network, box, deadline): ...",
    },
    "rows": {
        "two": TWO_BINARIES,
        "loose": TWO_BINARIES.replace(", integral=True", ""),
        "scaled": "raise ImportError('a plug-in took the place of our own')",
    },
}


@pytest.mark.parametrize(("bounds", "rows"), PAIRS)
def test_every_pair_conforms(bounds, rows):
    chosen, seed = Formulation.named(f"{bounds}+{rows}"), PAIRS.index((bounds, rows)) % 4
    solve = get_solver("highs").solve
    assert [fault for check in CHECKS for fault in check(chosen, solve, seed)] == []


@pytest.mark.parametrize(("bounds", "rows"), SENSELESS)
def test_a_senseless_pair_is_refused_with_the_reason(bounds, rows):
    with pytest.raises(InputError, match="would undo the one M"):
        Options(bounds=bounds, rows=rows)


def test_a_pair_has_one_label_however_it_is_spelled():
    assert Options(bounds="lp", rows="ideal") == Options(formulation="ideal")
    assert Options(formulation="lp+scaled").formulation == "lp"
    assert Options(formulation="ideal", bounds="slopes").formulation == "slopes+ideal"
    assert Options(rows="big-m").formulation == "branched+big-m"
    assert all(Formulation.named(name).label == name for name in PRESETS)


@pytest.mark.parametrize("wrong", [{"bounds": "tight"}, {"rows": ""}, {"formulation": "lp+tight"}])
def test_an_unknown_half_is_refused(wrong):
    with pytest.raises(InputError, match=r"unknown kind of .*; choose from"):
        Options(**wrong)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    metadata, lines = tmp_path / "mine-1.dist-info", []
    metadata.mkdir()
    for group, kinds in PLUG_INS.items():
        lines += [f"[relubench.{group}]", *(f"{name} = mine_{name}" for name in kinds)]
        for name, code in kinds.items():
            (tmp_path / f"mine_{name}.py").write_text(code)
    (metadata / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(tmp_path)
    registry._plug_ins.cache_clear()
    yield
    registry._plug_ins.cache_clear()


@pytest.mark.parametrize(
    ("pair", "status", "said"),
    [
        ("padded+two", 0, "passed 6 of 6"),
        ("padded+scaled", 0, "passed 6 of 6"),
        ("narrow+scaled", 1, "FAIL  bounds hold"),
        ("interval+loose", 1, "FAIL  minimum matches enumeration"),
    ],
)
def test_plug_ins_are_checked(installed, pair, status, said):
    done = CliRunner().invoke(command, ["--check", pair, "--instances", "2"])
    assert (done.exit_code, said in done.output) == (status, True), done.output


def test_plug_ins_are_listed_and_known_by_their_code(installed):
    assert "branched, misnamed, narrow, padded\n" in CliRunner().invoke(command).output
    prints = [Formulation(name, "scaled").fingerprint for name in ("lp", "padded", "narrow")]
    assert prints[0] == ""
    assert len(set(prints)) == 3
    with pytest.raises(InputError, match="offers `bounds`"):
        Options(bounds="misnamed")
