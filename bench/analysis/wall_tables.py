"""The tables of walls."""

from collections import defaultdict
from collections.abc import Callable

from bench.analysis.labels import MISSING, percent
from bench.analysis.run import Run, limit_text
from bench.analysis.table import Table
from bench.analysis.walls import Wall


def walls(run: Run) -> Table:
    depths = sorted({wall.depth for wall in run.walls})
    sweeps = _sweep_names(run)
    cells: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
    for wall in run.walls:
        cells[*sweeps(wall), wall.configuration][wall.depth] = wall.text("relus")
    rows = [[*key, *(row.get(d, MISSING) for d in depths)] for key, row in cells.items()]
    names = [*sweeps(None), "Configuration"]
    note = (
        "ReLUs at the last width before the first at which fewer than half the instances that "
        f"need a proof were decided within {limit_text(run.proofs)}. "
        "≥: the sweep did not reach the wall. <: the narrowest network already failed."
    )
    header = [*names, *(f"Depth {depth}" for depth in depths)]
    return Table("Walls, in ReLUs", note, header, rows, len(names))


def walls_in_detail(run: Run) -> Table:
    sweeps = _sweep_names(run)
    rows = [
        [
            *sweeps(wall),
            wall.configuration,
            str(wall.depth),
            wall.text_with_interval("width"),
            wall.text_with_interval("relus"),
            wall.text_with_interval("binaries"),
            wall.text_with_interval("network_parameters"),
            wall.text("width", wall.solver_alone),
            percent(wall.bounds_share),
        ]
        for wall in run.walls
    ]
    names = [*sweeps(None), "Configuration"]
    sizes = ["Depth", "Width", "ReLUs", "Binaries", "Parameters"]
    note = (
        "End to end, with 95% bootstrap intervals where resamples differ. For the solver alone, "
        "a time-out counts only if the solver had half the limit or more. The last column is the "
        "share of the jobs decided up to the wall that bounds settled without a solver."
    )
    header = [*names, *sizes, "Width, solver alone", "By bounds"]
    return Table("Walls in detail", note, header, rows, len(names))


def _sweep_names(run: Run) -> Callable[[Wall | None], list[str]]:
    """The cells that name a wall's sweep, or their heading; none if the run has one sweep."""
    if len({(wall.family, wall.radius_fraction) for wall in run.walls}) < 2:
        return lambda _: []
    return lambda wall: [f"{wall.family} at {wall.radius_fraction:g}" if wall else "Sweep"]
