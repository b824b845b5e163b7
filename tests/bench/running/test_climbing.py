from collections import Counter

import pytest

from bench.running.jobs import plan
from bench.running.schedule import Dispatcher, Schedule
from bench.store import open_store, read_records
from bench.suites import load_suite
from tests.bench.analysis.simulated import World, simulate
from tests.bench.running.test_schedule import SETUP, SUITE, WALLS, RulePool, verdicts


def run(folder, pool):
    (folder / "suite.toml").write_text(SUITE.replace("depths = 2", "depths = 2\nnetworks = 3"))
    suite = load_suite(folder / "suite.toml")
    with open_store(folder) as store:
        Schedule(suite, Dispatcher(pool, SETUP), store, lambda *_: None).run(plan(suite))
    return pool.calls["decide"]


def test_only_a_widths_first_network_is_recorded_as_skipped(tmp_path):
    run(tmp_path, RulePool())
    records = [record for record in read_records(tmp_path) if record.formulation == "constant"]
    networks = {
        (width, skipped): {
            r.network for r in records if (r.width, r.verdict == "skipped") == (width, skipped)
        }
        for width in (2 * WALLS["constant"], 64)
        for skipped in (False, True)
    }
    assert list(map(len, networks.values())) == [3, 0, 0, 1]


@pytest.mark.parametrize("budget", [40, 130])
def test_an_interrupted_climb_ends_like_a_whole_one(tmp_path, budget):
    whole, expected = run(tmp_path, RulePool()), verdicts(tmp_path)
    (tmp_path / "records.jsonl").unlink()
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, RulePool(budget))
    done = len(verdicts(tmp_path))
    assert run(tmp_path, RulePool()) == whole - done
    assert verdicts(tmp_path) == expected


def test_the_budget_goes_near_each_wall():
    records = simulate(World(walls=(("scip", 200.0), ("cbc", 20.0))), seed=0, networks=12)
    for solver, wall in (("scip", 200), ("cbc", 20)):
        widths = Counter(record.width for record in records if record.solver == solver)
        near = sum(count for width, count in widths.items() if wall / 4 <= width <= wall * 2)
        assert near > 0.8 * widths.total()
        assert sum(count for width, count in widths.items() if width > wall) > 0.2 * near


def test_solvers_with_like_walls_run_the_same_instances():
    records = simulate(World(walls=(("scip", 70.0), ("cbc", 60.0))), seed=0, networks=12)
    solvers = Counter(record.instance for record in records)
    assert list(solvers.values()).count(2) > 0.85 * len(solvers)
