from collections import Counter

from tests.bench.analysis.simulated import World, simulate
from tests.bench.running.test_schedule import SUITE, RulePool, run, verdicts  # noqa: F401

NETWORKS = SUITE.replace("widths = [4, 8, 16, 32, 64]", "widths = [4, 8, 16, 32, 64]\nnetworks = 3")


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
    assert list(solvers.values()).count(2) > 0.9 * len(solvers)
