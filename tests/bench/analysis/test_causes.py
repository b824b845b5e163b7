from bench.analysis import cause_tables, causes
from bench.analysis.run import Run
from tests.bench.analysis.synthetic import record, rung


def test_tightening_compares_the_same_jobs():
    records = [record("a", formulation="constant", binaries=8), record("a", binaries=3)]
    step = causes.tightening_steps(Run([*records, record("b", binaries=90)])).loc["constant to lp"]
    assert (step.pairs, step.binaries_before, step.binaries_after) == (1, 8, 3)


def test_a_killed_job_counts_against_the_solver_and_its_model():
    model = {"milp_hash": "h", "phase": "solver"}
    solved = record(unstable=30, phase_seconds={"bounds": 0.5, "solver": 0.5}, **model)
    killed = record("a", "timeout", 10.5, solver="cbc", phase_seconds={"bounds": 0.5}, **model)
    run = Run([solved, killed])
    assert run.jobs.solver_seconds.tolist() == [0.5, 10]
    table = cause_tables.unstable(run)
    assert (table.header, table.rows) == (["Method", "11 to 30"], [["lp", "50% of 2"]])


def test_a_proof_by_bounds_counts_as_no_root_gap():
    records = [
        rung(8, 0, "unsat", depth=2, big_m=3, root_bound=-4),
        rung(8, 1, "unsat", depth=2, phase="bounds"),
        rung(8, 0, "timeout", depth=4, big_m=9, root_bound=-50),
    ]
    [row] = cause_tables.relaxation(Run(records)).rows
    assert row == ["digits, width 8", "lp", "2 / 4", "3 / 9", "2 / 50"]


def test_time_is_split_between_bounds_root_and_tree():
    records = [
        record("a", phase="bounds", phase_seconds={"bounds": 1.0}),
        record("b", seconds=3, nodes=1, phase_seconds={"encoding": 1.0, "solver": 2.0}),
        record("c", "timeout", 6, nodes=50, phase="solver", phase_seconds={"solver": 6.0}),
    ]
    [row] = cause_tables.stages(Run(records)).rows
    assert row == ["scip lp", "20% / 20% / 60%", "1 / 1 / 0", "0 / 0 / 1"]
