"""The tables of walls."""

from bench.analysis import effects
from bench.analysis.labels import MISSING, count, number, percent
from bench.analysis.run import Run, limit_text
from bench.analysis.statistics import Estimate
from bench.analysis.table import Table
from bench.analysis.walls import Wall, find_walls

LIMITS = (1, 10, 60)
UNREPLICATED = (
    "With one network a width, intervals resample images, and add each width's distance from "
    "the fit. They are rough; `networks` in the sweep mends that."
)


def walls(run: Run) -> Table:
    rows = [
        (
            wall,
            [
                wall.text_with_interval(),
                wall.text("network_parameters"),
                percent(wall.mean("accuracy")),
                MISSING if wall.status in ("at least", "below") else wall.status,
            ],
        )
        for wall in run.walls
    ]
    note = (
        f"The width at which the median time to a proof reaches {limit_text(run.proofs)}, with a "
        "95% interval. ≥ and <: the wall lies beyond the widths run. The rows are no ranking."
    )
    return _table(run, "Walls", note, ["Width", "Parameters", "Accuracy", "Fit"], rows)


def walls_in_detail(run: Run) -> Table:
    ours = run.proofs[run.proofs.strategy == "milp"]
    alone = {wall.place: wall.text() for wall in find_walls(ours, solver_alone=True)}
    rows = [
        (
            wall,
            [
                wall.text_with_interval("relus"),
                wall.text("binaries"),
                wall.text_with_interval("network_parameters"),
                percent(wall.mean("accuracy")),
                f"{wall.line.slope:.1f}" if wall.line else MISSING,
                count(wall.cells.instances.sum()),
                alone.get(wall.place, MISSING),
                percent(wall.mean("by_bounds")),
            ],
        )
        for wall in run.walls
    ]
    note = (
        "Near the wall, time grows as the width to the power given. The last column is the share "
        "of the jobs decided at the wall that bounds settled without a solver."
    )
    header = ["ReLUs", "Binaries", "Parameters", "Accuracy", "Power", "Instances"]
    return _table(run, "Walls in detail", note, [*header, "Width, solver alone", "By bounds"], rows)


def wall_ratios(run: Run) -> Table:
    rows = [
        (
            after,
            [
                before.configuration,
                _doubted(ratio, before, after),
                ratio.ranked(after.configuration, before.configuration),
            ],
        )
        for before, after, ratio in effects.wall_ratios(run)
    ]
    note = "Ratios of widths with paired 95% intervals, for configurations that differ in one axis."
    return _table(run, "Walls against each other", note, ["Against", "Ratio", "Further"], rows, 1)


def axis_effects(run: Run) -> Table:
    rows = [
        [sweep, axis, f"{before} to {after}", count(pairs), str(ratio), ratio.ranked(after, before)]
        for sweep, axis, before, after, pairs, ratio in effects.axis_effects(run)
    ]
    note = (
        "The factor by which a change moves the wall's width, with all else held fixed: a "
        "geometric mean over pairs of fitted walls, with a paired 95% interval."
    )
    header = ["Sweep", "Axis", "Change", "Pairs", "Ratio", "Further"]
    return in_sweeps(run, Table("What each axis buys", note, header, rows, names=3))


def training(run: Run) -> Table:
    rows = [
        (
            after,
            [
                before.sweep,
                f"{before.text()} to {after.text()}",
                f"{percent(before.mean('accuracy'))} to {percent(after.mean('accuracy'))}",
                _doubted(ratio, before, after),
            ],
        )
        for before, after, ratio in effects.training_ratios(run)
    ]
    note = "Walls on networks that differ in their training alone, with the accuracy at each wall."
    header = ["Against", "Width", "Accuracy", "Ratio"]
    return _table(run, "What training buys", note, header, rows, 1)


def limits(run: Run) -> Table:
    """Every column is from the same jobs, cut short at its limit."""
    lower = [limit for limit in LIMITS if limit < run.proofs.timeout.min()]
    found = [{wall.place: wall for wall in find_walls(run.proofs, limit)} for limit in lower]
    rows = []
    for wall in run.walls if lower else ():
        steps = [*(each[wall.place] for each in found), wall]
        gain = _doubted(effects.wall_ratio(wall, steps[0]), wall, steps[0])
        rows.append((wall, [*(marked(s.text_with_interval(), s) for s in steps), gain]))
    header = [*(f"{number(limit)} s" for limit in lower), limit_text(run.proofs), "Last / first"]
    return _table(run, "What more time buys", "The wall's width at each limit.", header, rows)


def marked(text: str, *walls: Wall) -> str:
    doubts = sorted({wall.status for wall in walls} - {"good", "at least", "below"})
    return ", ".join([text, *("poor fit" if each == "poor" else each for each in doubts)])


def _doubted(ratio: Estimate | None, *walls: Wall) -> str:
    return marked(str(ratio), *walls) if ratio else MISSING


def _table(
    run: Run,
    title: str,
    note: str,
    header: list[str],
    rows: list[tuple[Wall, list[str]]],
    more_names: int = 0,
) -> Table:
    """Each row starts with its wall's place."""
    cells = [[*wall.place, *row] for wall, row in rows]
    header = ["Sweep", "Depth", "Configuration", *header]
    return in_sweeps(run, Table(title, note, header, cells, 3 + more_names))


def in_sweeps(run: Run, table: Table) -> Table:
    """Leave out the first column if the run has one sweep, and say what was resampled."""
    start = int(len({wall.sweep for wall in run.walls}) < 2)
    is_rough = any(wall.estimate and not wall.replicated for wall in run.walls)
    doubt = f" {UNREPLICATED}" * is_rough
    rows = [row[start:] for row in table.rows]
    return Table(table.title, table.note + doubt, table.header[start:], rows, table.names - start)
