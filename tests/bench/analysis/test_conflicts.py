import pytest

from bench.analysis.conflicts import find_conflicts
from tests.bench.analysis.synthetic import record


def test_undecided_jobs_conflict_with_nothing():
    verdicts = ("unsat", "timeout", "unknown", "error", "skipped")
    assert find_conflicts(record(verdict=each, expected="unsat") for each in verdicts) == []


def test_a_wrong_verdict_names_only_the_culprit():
    records = [record(expected="sat", solver="cbc"), record(verdict="sat", expected="sat")]
    (conflict,) = find_conflicts(records)
    assert str(conflict) == "wrong verdict on a: expected sat, but cbc lp says unsat"


def test_a_disagreement_names_both_sides():
    (conflict,) = find_conflicts([record(), record(verdict="sat", solver="cbc"), record("b")])
    assert str(conflict) == "disagreement on a: scip lp says unsat; cbc lp says sat"


@pytest.mark.parametrize(("other", "conflicts"), [(100.01, 0), (101.0, 1)])
def test_optima_must_agree(other, conflicts):
    optimal = [record(verdict="optimal", best=best) for best in (100.0, other)]
    assert len(find_conflicts(optimal)) == conflicts
    known = record(verdict="optimal", best=other, expected_optimum=100.0)
    assert len(find_conflicts([known])) == conflicts


@pytest.mark.parametrize(
    ("proof", "witness", "conflicts"),
    [("real", "model", 0), ("real", "real", 1), ("model", "model", 1), ("model", "real", 1)],
)
def test_rounding_may_violate_what_holds_over_the_reals(proof, witness, conflicts):
    records = [record(arithmetic=proof), record(verdict="sat", arithmetic=witness)]
    assert len(find_conflicts(records)) == conflicts


def test_a_contradicted_bound_is_a_conflict_on_its_own():
    (conflict,) = find_conflicts([record(verdict="unknown", phase="contradiction", reason="why")])
    assert str(conflict) == "contradiction on a: scip lp says unknown (why)"
