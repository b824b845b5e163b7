from dataclasses import replace

import numpy as np
import pytest

from bench.analysis import effects, wall_tables
from bench.analysis.run import Run
from bench.analysis.walls import find_walls
from benchmarks.wall_coverage import coverage
from tests.bench.analysis.simulated import World, simulate
from tests.bench.analysis.synthetic import rung

VERDICTS = {"u": "unsat", "t": "timeout", "s": "skipped", "e": "error"}
WIDTHS = (8, 12, 16, 24, 32, 48, 64, 96, 128)


def ladder(cells, **fields):
    """A word a width (4, 8, 16...), and a letter an instance."""
    return [
        rung(4 * 2**step, index, VERDICTS[letter], **fields)
        for step, cell in enumerate(cells.split())
        for index, letter in enumerate(cell)
    ]


def power_law(wall, widths=WIDTHS, **fields):
    """Time is the square of the width, and each of 4 networks has the same luck in every ladder."""
    records = []
    for width in widths:
        for network, luck in enumerate((0.7, 0.9, 1 / 0.9, 1 / 0.7)):
            seconds = min(10 * luck * (width / wall) ** 2, 10)
            verdict = "unsat" if seconds < 10 else "timeout"
            records.append(rung(width, f"n{network}-i0-r0.9", verdict, seconds, **fields))
    return records


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        ("uuu uuu", "≥ 8"),
        ("uuu sss", "≥ 4"),
        ("uuu eee", "≥ 4"),
        ("ttt sss", "< 4"),
        ("uuu ttt", "5.66 (0 to ∞)"),
        ("uuuuuu tttttt", "5.66 (4 to 8)"),
        ("sss", None),
        ("eee", None),
    ],
)
def test_without_a_fit_the_shares_speak(cells, text):
    assert [w.text_with_interval() for w in Run(ladder(cells)).walls] == ([text] if text else [])


def test_a_power_law_is_recovered_in_every_unit():
    (wall,) = Run(power_law(40, accuracy=0.9, binaries=7)).walls
    assert (wall.status, wall.replicated) == ("good", True)
    assert wall.low < 40 < wall.high < 1.5 * wall.low
    found = wall.width, wall.line.slope, wall.size("relus"), wall.size("network_parameters")
    assert found == pytest.approx((40, 2, 80, 74 * 40 + 40**2), rel=0.06)
    assert (wall.size("binaries"), wall.mean("accuracy")) == pytest.approx((7, 0.9))


def test_intervals_cover_the_truth():
    walls, ratios, fitted, span = coverage(World(network=1.0, image=1.0), runs=40)
    assert 0.88 <= walls < 1
    assert ratios >= 0.88
    assert fitted > 0.95
    assert span < 2


def test_extrapolation_is_said_and_limited():
    near, far = (Run(power_law(wall, WIDTHS[:5])).walls[0] for wall in (45, 90))
    assert (near.status, near.width) == ("extrapolated", pytest.approx(45, rel=0.06))
    assert far.text() == "≥ 32"


def test_a_fit_that_misses_the_shares_is_poor():
    records = simulate(World(walls=(("scip", 70.0),)), seed=0, networks=12)
    assert Run(records).walls[0].status == "good"
    stuck = [replace(r, verdict="timeout") if r.width == 32 else r for r in records]
    assert Run(stuck).walls[0].status == "poor"


def test_errors_and_violated_instances_do_not_move_the_wall():
    others = [rung(64, index, "sat", needs_proof=False) for index in range(9)]
    others += [rung(24, f"n{index}-i1-r0.9", "error") for index in range(4)]
    assert Run(power_law(40) + others).walls[0].width == Run(power_law(40)).walls[0].width


def test_the_share_decided_by_bounds():
    (wall,) = Run([rung(4, 0, "unsat", phase="bounds"), rung(4, 1, "unsat")]).walls
    assert wall.mean("by_bounds") == 0.5


def test_the_solver_is_not_blamed_for_time_spent_on_bounds():
    starved = rung(8, 0, "timeout", phase="bounds", phase_seconds={"bounds": 10.0})
    for records, status in (([*ladder("u"), starved], "at least"), (ladder("u t"), "no fit")):
        run = Run(records)
        assert run.walls[0].status == "no fit"
        assert find_walls(run.proofs, solver_alone=True)[0].status == status


def test_a_tenth_of_the_time_is_read_from_the_same_records():
    table = wall_tables.limits(Run(power_law(60)))
    assert table.header[-3:] == ["1 s", "10 s", "Last / first"]
    assert float(table.rows[0][-1].split()[0]) == pytest.approx(np.sqrt(10), rel=0.05)


def test_families_radii_and_training_have_walls_of_their_own():
    records = ladder("u") + ladder("u u", family="twin") + ladder("t", radius_fraction=0.99)
    records += ladder("u u u", training="certified")
    assert {wall.sweep: wall.text() for wall in Run(records).walls} == {
        "digits, radius fraction 0.9": "≥ 4",
        "digits, radius fraction 0.99": "< 4",
        "digits, certified training": "≥ 16",
        "twin": "≥ 8",
    }


def test_training_is_compared_with_its_accuracy():
    records = power_law(20, training="ordinary", accuracy=0.9)
    records += power_law(60, training="certified", accuracy=0.8)
    [row] = wall_tables.training(Run(records)).rows
    assert (row[0], row[-2]) == ("digits, certified training", "90% to 80%")
    assert float(row[-1].split()[0]) == pytest.approx(3, rel=0.06)


def test_each_axis_is_varied_with_the_others_held_fixed():
    walls = {"interval": 20, "lp": 60, "ideal": 30}
    records = [
        job
        for formulation, wall in walls.items()
        for solver in ("scip", "cbc")
        for job in power_law(wall, formulation=formulation, solver=solver)
    ]
    found = {(e.axis, e.before, e.after): e for e in effects.axis_effects(Run(records))}
    assert {key: each.ratio.value for key, each in found.items()} == pytest.approx(
        {
            ("bounds", "interval", "lp"): 3,
            ("rows", "scaled", "ideal"): 0.5,
            ("formulation", "interval", "ideal"): 1.5,
            ("solver", "scip", "cbc"): 1,
        },
        rel=0.06,
    )
    assert not found["solver", "scip", "cbc"].ratio.excludes_one
    assert found["rows", "scaled", "ideal"].ratio.excludes_one


def test_pairing_cancels_the_luck_that_solvers_share():
    first, second = Run(simulate(World(walls=(("scip", 70.0), ("cbc", 70.0)), job=0.1), 0)).walls
    assert effects.wall_ratio(first, second).margin < first.estimate.margin / 3
