"""The tables that explain a wall."""

from bench.analysis import causes
from bench.analysis.growth import FITTED_WIDTHS
from bench.analysis.labels import MISSING, count, number, percent
from bench.analysis.run import Run, limit_text
from bench.analysis.table import Table
from bench.analysis.walls import ORDINARY_PARAMETERS

NORMAL_95 = 1.96


def unstable(run: Run) -> Table:
    cells = causes.decided_by_unstable(run)
    bands = [band for band in causes.UNSTABLE_BANDS if band in cells.index.unique("band")]
    texts = {
        key: f"{percent(row['mean'])} of {count(row['size'])}" for key, row in cells.iterrows()
    }
    rows = [
        [method or MISSING, *(texts.get((method, band), MISSING) for band in bands)]
        for method in cells.index.unique("method")
    ]
    note = (
        f"Of the jobs that reached a solver, the share decided within {limit_text(run.ran)}, "
        "by the model's unstable ReLUs. All solvers together."
    )
    return Table("Decided, by unstable ReLUs", note, ["Method", *bands], rows)


def relaxation(run: Run) -> Table:
    rows = []
    for family, sweep in run.main_sweeps.items():
        for formulation, own in causes.model_strength(sweep).groupby("formulation", sort=False):
            columns = (own.depth, own.big_m, own.gap)
            cells = (" / ".join(map(number, column)) for column in columns)
            networks = f"{run.sweep_name(family)}, width {own.width.max():g}"
            rows.append([networks, str(formulation), *cells])
    note = "Medians at each depth. The gap is how far the LP relaxation's minimum lies below zero."
    header = ["Networks", "Formulation", "Depths", "Largest big-M", "Root gap"]
    return Table("Model strength against depth", note, header, rows, names=2)


def tightening(run: Run) -> Table:
    rows = [
        [step, count(row.pairs)]
        + [
            f"{number(row[f'{measure}_before'])} to {number(row[f'{measure}_after'])}"
            for measure in causes.STEP_MEASURES
        ]
        for step, row in causes.tightening_steps(run).iterrows()
    ]
    note = "Means before and after, over the pairs of instance and solver run with both."
    header = ["Step", "Pairs", *causes.STEP_MEASURES.values()]
    return Table("What each tightening buys and costs", note, header, rows)


def growth(run: Run) -> Table:
    rows = [
        [
            fit.sweep,
            fit.configuration,
            str(fit.depth),
            count(fit.largest),
            f"{fit.undecided} of {fit.jobs}",
            f"{fit.exponent:.1f} ± {NORMAL_95 * fit.error:.1f}",
            f"{fit.extrapolated:.0e}",
        ]
        for fit in run.growth
    ]
    note = (
        f"Time as a power of the parameter count, over the last {FITTED_WIDTHS} widths run, with "
        "a 95% interval. An undecided job counts as needing more than the limit. The last column "
        f"is an extrapolation to {count(ORDINARY_PARAMETERS)} parameters, not a measurement."
    )
    header = ["Sweep", "Configuration", "Depth", "Fitted up to", "Undecided", "Exponent"]
    return Table("Growth", note, [*header, "Extrapolated (s)"], rows, names=2)
