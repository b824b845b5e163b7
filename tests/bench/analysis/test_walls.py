import pytest

from bench.analysis.run import Run
from tests.bench.analysis.synthetic import rung

VERDICTS = {"u": "unsat", "t": "timeout", "s": "skipped", "e": "error"}


def ladder(cells, **fields):
    """A word a width (4, 8, 16...), and a letter an instance."""
    return [
        rung(4 * 2**step, index, VERDICTS[letter], **fields)
        for step, cell in enumerate(cells.split())
        for index, letter in enumerate(cell)
    ]


@pytest.mark.parametrize(
    ("cells", "text"),
    [
        ("uuu uut utt sss", "8 (4 to ≥ 16)"),
        ("uuu ttt uuu", "4"),
        ("uuu eee", "≥ 4"),
        ("uuu uuu", "≥ 8"),
        ("uuu sss", "≥ 4"),
        ("uuu tss", "≥ 4 (4 to ≥ 4)"),
        ("uu ut tt", "8 (4 to 8)"),
        ("ttt sss", "< 4"),
        ("sss", "-"),
    ],
)
def test_the_wall_and_its_interval(cells, text):
    (wall,) = Run(ladder(cells)).walls
    assert wall.text_with_interval("width") == text


def test_units_and_the_share_decided_by_bounds():
    easy = [rung(4, index, "unsat", phase="bounds") for index in range(2)]
    harder = [rung(8, index, "unsat", binaries=5 + 2 * index) for index in range(2)]
    (wall,) = Run([*easy, *harder, rung(16, 0, "timeout")]).walls
    assert [wall.size(unit) for unit in ("relus", "binaries", "network_parameters")] == [16, 6, 656]
    assert wall.bounds_share == 0.5


def test_violated_instances_do_not_lift_the_wall():
    violated = [rung(8, index, "sat", needs_proof=False) for index in range(5, 9)]
    (wall,) = Run(ladder("u t") + violated).walls
    assert wall.text("width") == "4"


def test_an_interrupted_configuration_is_judged_on_the_same_instances():
    _, interrupted = Run(ladder("uuu utt") + ladder("uuu u", solver="cbc")).walls
    assert interrupted.text("width") == "≥ 4"


def test_the_solver_is_not_blamed_for_time_spent_on_bounds():
    starved = rung(8, 0, "timeout", phase="bounds", phase_seconds={"bounds": 10.0})
    (wall,) = Run([*ladder("u"), starved]).walls
    assert (wall.text("width"), wall.text("width", wall.solver_alone)) == ("4", "≥ 4")
    (wall,) = Run(ladder("u t")).walls
    assert wall.text("width", wall.solver_alone) == "4"


def test_families_and_radii_have_walls_of_their_own():
    records = ladder("u t") + ladder("u u", family="twin") + ladder("t s", radius_fraction=0.99)
    assert [wall.text("width") for wall in Run(records).walls] == ["4", "< 4", "≥ 8"]
