from itertools import product

import numpy as np
import pytest
from scipy.stats import gmean

from bench.analysis import comparison, tables
from bench.analysis.run import Run
from tests.bench.analysis.synthetic import record


def test_timeouts_count_as_the_limit_and_skipped_jobs_not_at_all():
    scip = [record("a", seconds=2), record("b", "timeout", 10.7), record("c", "skipped", 0)]
    cbc = [record(name, seconds=3, solver="cbc") for name in "abc"]
    table = comparison.standings(Run(scip + cbc))
    assert table.decided.to_dict() == {"scip lp": 1, "cbc lp": 3, "virtual best": 3}
    assert table.tried.tolist() == [2, 3, 3]
    assert table["mean"].tolist() == pytest.approx([gmean([3, 11]) - 1, 3, gmean([3, 4]) - 1])


def test_a_wrong_verdict_earns_nothing():
    row = comparison.standings(Run([record(expected="sat")])).iloc[0]
    assert (row.decided, row["mean"]) == (0, pytest.approx(10))


def test_ratios_are_paired():
    times = np.linspace(0.5, 4, 12)
    records = [
        record(f"i{index}", seconds=factor * seconds, solver=solver)
        for index, seconds in enumerate(times)
        for solver, factor in (("scip", 1), ("cbc", 2))
    ]
    [(_, other, instances, ratio)] = comparison.against_reference(
        Run([*records, record("unpaired", seconds=9)])
    )
    assert (other, instances) == ("scip lp", 12)
    assert ratio.value == pytest.approx((gmean(2 * times + 1) - 1) / (gmean(times + 1) - 1))
    low, high = ratio.interval
    assert 1.8 < low < ratio.value < high < 2


def test_a_solver_against_itself_seldom_differs():
    generator, differences = np.random.default_rng(0), 0
    for _ in range(4):
        records = [
            record(f"i{i}", seconds=usual * generator.lognormal(0, 0.4), solver=f"s{s}", seed=seed)
            for i, usual in enumerate(generator.lognormal(0, 0.7, 20))
            for s, seed in product(range(25), range(2))
        ]
        ratios = [each.ratio for each in comparison.against_itself(Run(records))]
        assert len(ratios) == 25
        differences += sum(ratio.excludes_one for ratio in ratios)
    assert 1 <= differences <= 10


def test_only_a_clear_difference_is_ranked():
    generator = np.random.default_rng(0)
    records = [
        record(f"i{i}", seconds=factor * generator.lognormal(0, 0.3), solver=s, formulation=None)
        for i in range(30)
        for s, factor in (("scip", 1), ("highs", 1), ("cbc", 2))
    ]
    rows = {(row[0], row[1]): row[-1] for row in tables.pairs(Run(records)).rows}
    assert rows == {
        ("highs", "scip"): "no clear difference",
        ("cbc", "scip"): "scip",
        ("cbc", "highs"): "highs",
    }


def test_names_label_and_the_reference_is_compared_with():
    old = [record(i, seconds=4, name="old build", reference=True) for i in "ab"]
    new = [record(i, seconds=2, name="new build", seed=1) for i in "ab"]
    table = tables.ratios(Run(old + new))
    assert (table.title, table.rows[0][:3]) == (
        "Time relative to old build",
        ["new build", "2", "0.5"],
    )


@pytest.mark.parametrize(("slowness", "least", "most"), [(1, 0.7, 1), (4, 0, 0.05)])
def test_seed_noise_is_told_from_a_real_difference(slowness, least, most):
    generator = np.random.default_rng(0)
    records = [
        record(f"i{i}", seconds=factor * generator.lognormal(0, 0.2), solver=solver, seed=seed)
        for i in range(100)
        for solver, factor in (("scip", 1), ("cbc", slowness))
        for seed in range(3)
    ]
    assert least <= comparison.seed_noise(Run(records)).noise_share["lp"] <= most


def test_an_error_is_no_time_out():
    broken = record("a", "error", 0.1, solver="cbc")
    table = comparison.standings(Run([record("a", seconds=2), record("b", "error", 0.1), broken]))
    assert table.tried.to_dict() == {"scip lp": 1, "cbc lp": 0}
    assert table["mean"].tolist() == pytest.approx([2, np.nan], nan_ok=True)
